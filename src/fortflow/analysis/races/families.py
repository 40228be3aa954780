"""The families of directives that are checked. Importing this loads no analysis."""

from typing import Final

from fortflow.source.lines import OPENACC, OPENMP
from fortflow.syntax.declarations import Unit
from fortflow.syntax.statements import Directive

FAMILIES: Final = [OPENMP, OPENACC]


def has_directives(unit: Unit) -> bool:
    return any(isinstance(stmt, Directive) and stmt.family in FAMILIES for stmt in unit.body)
