"""Which variables of modules a compiler knows to be in a namelist, which bars them from clauses.

Invariant: it sees the namelists of one file, and of all modules that the file uses, however
indirectly.
"""

from collections.abc import Callable
from typing import final

from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.modules import host_of, module_scope
from fortflow.semantics.symbols import Scope, Symbol


@final
class Namelists:
    """`scopes` gives those of the file."""

    def __init__(self, scopes: Callable[[], list[Scope]]) -> None:
        self.scopes = scopes
        self.keys: set[str] | None = None

    def list_it(self, symbol: Symbol) -> bool:
        if symbol.scope.kind != sym.MODULE_SCOPE:
            return False
        if self.keys is None:
            self.keys = members(self.scopes())
        return symbol.key() in self.keys


def members(own: list[Scope]) -> set[str]:
    found: set[str] = set()
    pending, seen = own.copy(), set(own)
    for scope in pending:
        for name in scope.listed or set():
            symbol = find(scope, name)
            if symbol is not None:
                found.add(symbol.key())
        used = scope.wildcards + [module for each in scope.imports.values() for module, _ in each]
        for other in [host_of(scope)] + [module_scope(scope.library, x, scope.file) for x in used]:
            if other is not None and other not in seen:
                seen.add(other)
                pending.append(other)
    return found
