"""Declares the implicitly typed variables that a new BLOCK would be the first to name.

gfortran 12 makes such a variable local to the BLOCK, although it belongs to the routine.
"""

from fortflow.rewrite.caller import Caller
from fortflow.rewrite.edits import Edit, Refused
from fortflow.rewrite.rows import code
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import implicit_rule
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import SENTINEL
from fortflow.syntax.walk import action_of


class Undeclared:
    """Those of one routine. `declared` is its scope, before any analysis added to it."""

    def __init__(self, caller: Caller, declared: Scope) -> None:
        self._caller = caller
        self._named: list[list[Symbol]] = []  # by each statement, and by no earlier one for sure
        known: set[Symbol] = set()
        for stmt, scope in zip(caller.unit.body, caller.body.scopes, strict=True):
            accesses = [
                a for each in {stmt, action_of(stmt)} for a in caller.accesses.get(each, [])
            ]
            own = [
                symbol
                for access in accesses
                if access.place is not None
                and (symbol := access.symbol) is not None
                and symbol.kind == sym.VARIABLE
                and symbol.scope is caller.scope
                and symbol.name not in declared.symbols
                and symbol not in known
            ]
            self._named.append(own)
            if scope is caller.scope and not (
                caller.cpp_depth(stmt.line) or stmt.line.flags & SENTINEL
            ):
                known.update(own)

    def within(self, first: int, last: int) -> set[Symbol]:
        """Return those that a BLOCK round these statements may be the first to name."""
        return {symbol for own in self._named[first : last + 1] for symbol in own}

    def declare(self, symbols: set[Symbol]) -> list[Edit]:
        caller, rows = self._caller, []
        point = caller.declaration_point
        for symbol in sorted(symbols, key=lambda each: each.name):
            has_rule = implicit_rule(caller.scope, symbol.name)[0] is not None
            if point is None or has_rule or symbol.name in caller.conditional_declarations:
                reason = f"`{symbol.name}` would first appear in a BLOCK; declare it"
                raise Refused("fix-implicit", reason)
            rows.append(code(f"{caller.writer.word(type_of(symbol).base)} :: {symbol.name}"))
        indent = caller.spelling(caller.first_statement).indent
        return caller.writer.after_line(caller.file, point or 0, rows, indent)
