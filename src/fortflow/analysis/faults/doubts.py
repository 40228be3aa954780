"""What a routine may do in another configuration, or on lines that only some compilers read."""

from typing import final

from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import Line


@final
class Doubts:
    def __init__(self) -> None:
        self.words: set[str] = set()  # in its inactive branches, directives and uses of macros
        self.outer: set[str] = set()  # the same, in the specification parts of its hosts
        self.inactive = False  # some of it is switched off, and may call anything
        self.calls_inner = False  # that part names one of its internal procedures
        self.conditional = False  # some of what is active may be switched off
        self.loose = False  # its statements may run in an order that its graph lacks
        self.blind = False  # any of its variables may be declared or used out of sight
        self.replaceable = False  # another configuration has another routine of its name

    def covers(self, symbol: Symbol, name: str, user: Scope) -> bool:
        """Tell whether unseen text may use the symbol, which `user` knows as `name`."""
        if self.blind or name in self.words or symbol.name in self.words:
            return True
        return name in self.outer and (symbol.spec is None or symbol.scope.owner() is not user)

    def may_skip(self, line: Line) -> bool:
        return self.conditional and line.branch is not None
