"""Whether a generic call may choose another specific procedure in another cpp configuration.

Invariant: it may if an inactive branch declares the generic, an argument, a dummy, or a constant
that one of their kinds is made of.
"""

from functools import lru_cache

from fortflow.edit.inactive import declared_in
from fortflow.project.loaded import LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find, find_all, find_component, is_generic
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.inactive import code_of
from fortflow.syntax.expressions import Component, Expr, Name
from fortflow.syntax.walk import children, present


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
