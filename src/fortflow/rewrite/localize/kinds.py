"""Whether a generic call may choose another specific procedure in another cpp configuration.

Invariant: it may if an inactive branch declares the generic, an argument, a dummy, or a constant
that one of their kinds is made of.
"""

import re
from functools import lru_cache
from typing import Final

from fortflow.project.loaded import LoadedFile
from fortflow.project.program import Program
from fortflow.rewrite.removal.names import WORD, code_of
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find, find_all, find_component, is_generic
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.expressions import Component, Expr, Name
from fortflow.syntax.walk import children, present

_DECLARING: Final = re.compile(
    r"(?m)^\s*(?:use\b[^:\n]*:?|(?:integer|real|double *precision|complex|logical|character|type"
    r"|class|parameter|dimension|external|interface|module|procedure)\b)(.*)"
)
_PARAMETER: Final = re.compile(r"(?m)^\s*parameter\s*\((.*)\)")
_BRACKETS: Final = re.compile(r"([()\[\]])")
_VALUE: Final = re.compile(r"=[^,]*")


def declared_in(code: str) -> set[str]:
    """Return the names that the code of inactive branches declares or lists in a USE."""
    found: set[str] = set()
    for text in _DECLARING.findall(_PARAMETER.sub(r"parameter \1", code)):
        depth = 0
        outside = []
        for part in _BRACKETS.split(text.rpartition("::")[2]):
            depth += (part in ("(", "[")) - (part in (")", "]"))
            outside += [part] if not depth else []
        found.update(WORD.findall(_VALUE.sub("", " ".join(outside))))
    return found


@lru_cache(maxsize=256)
def _varying(loaded: LoadedFile) -> set[str]:
    return declared_in("\n".join(code_of(loaded.source, each) for each in loaded.source.inactive))


def varying_name(program: Program, scope: Scope, name: str, args: list[Expr]) -> str:
    """Return a name that the choice depends on and that cpp may change, if there is one."""
    generics = [each for each in find_all(scope, name) if is_generic(each)]
    symbols: list[Symbol | None] = [*generics]
    for generic in generics:
        for member in generic.details().members:
            specific = find(generic.scope, member)
            interface = None if specific is None else signature(specific)
            symbols += [specific, *(interface.dummies if interface else [])]
    parts = [(scope, arg) for arg in args] if generics else []
    seen: set[Symbol] = set()
    while symbols or parts:
        if parts:
            user, expr = parts.pop()
            parts += [(user, child) for child in children(expr)]
            if isinstance(expr, Name):
                if _varies(program, user, expr.name):
                    return expr.name
                symbols.append(find(user, expr.name))
            elif isinstance(expr, Component):
                derived = describe(user, expr.base).type.derived
                symbols.append(derived and find_component(derived, expr.name))
        elif (symbol := symbols.pop()) is not None and symbol not in seen:
            seen.add(symbol)
            if _varies(program, symbol.scope, symbol.name):
                return symbol.name
            value = symbol.initial if symbol.kind == sym.CONSTANT else None
            kind = None if symbol.spec is None else symbol.spec.kind
            parts += [(symbol.scope, each) for each in present([kind, value])]
    return ""


def _varies(program: Program, scope: Scope, name: str) -> bool:
    return bool(scope.file) and name in _varying(program.load(scope.file))
