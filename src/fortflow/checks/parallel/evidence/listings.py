"""A clause that a finding asks for."""

from typing import NamedTuple

from fortflow.project.loaded import LoadedFile
from fortflow.semantics.symbols import Scope
from fortflow.syntax.statements import Directive


class Listing(NamedTuple):
    """The subject of a finding that a clause fixes."""

    file: LoadedFile
    scope: Scope
    directive: Directive
    name: str
    clause: str
    operator: str = ""


def spelled(clause: str, operator: str, name: str) -> str:
    """Return a clause as a message quotes it."""
    return f"`{clause}({operator}:{name})`" if operator else f"`{clause}({name})`"
