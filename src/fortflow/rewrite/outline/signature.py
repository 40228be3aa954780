"""Chooses the new routine's arguments and locals, for one cut or for several that are alike.

Invariant: no two arguments, and no argument and variable that the routine or its callees
name directly, overlap where one is written, unless the standard allows it for targets.
"""

from __future__ import annotations

import re
from functools import cached_property

from fortflow.rewrite.edits import Refused
from fortflow.rewrite.outline.cut import Cut
from fortflow.rewrite.outline.likeness import Column, align
from fortflow.rewrite.outline.values import Values
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Scope, Symbol


class Slot:
    """One variable of the new routine, and what it is in each cut."""

    def __init__(self, name: str, spelled: str, symbols: list[Symbol], actuals: list[str]) -> None:
        self.name, self.spelled = name, spelled
        self.symbols, self.actuals = symbols, actuals
        self.intent = ""
        self.is_local = self.is_target = False


class Signature:
    """`container` is the scope that will hold the routine, whose names it sees for itself."""

    def __init__(self, cuts: list[Cut], values: list[Values], container: Scope) -> None:
        self.cuts, self.values, self.container = cuts, values, container
        self.is_internal = container is cuts[0].host.scope
        self.slots: dict[str, Slot] = {}
        self.others: dict[str, list[Symbol | None]] = {}  # what is neither passed nor local
        self.spelled: dict[str, str] = {}
        self.names, self.constants = align(cuts)
        for name, column in self.names.items():
            self.spelled[name] = column.texts[0]
            self._add(name, column)
        for word in dict.fromkeys(re.findall(r"[a-z][\w$]*", _without_comments(cuts[0].inactive))):
            symbol = find(cuts[0].scope, word)
            if word not in self.names and word in cuts[0].host.conditional_names:
                self._keep(word, [symbol], "is declared under a cpp condition")
            elif word not in self.names and symbol is not None and symbol is not PERHAPS:
                self._add(word, Column([word], [symbol], []))

    def _keep(self, name: str, symbols: list[Symbol | None], why: str) -> None:
        """Leave a variable to host association."""
        symbol = symbols[0]
        in_construct = symbol is not None and symbol.scope.kind == sym.CONSTRUCT_SCOPE
        if not self.is_internal or in_construct or len(set(symbols)) > 1 or self.cuts[0].regions:
            raise Refused("outline-variable", f"{name} {why}, so it cannot be an argument")
        self.others[name] = symbols

    def _add(self, name: str, column: Column) -> None:
        symbols = [symbol for symbol in column.symbols if symbol is not None]
        if any(name in cut.host.conditional_names for cut in self.cuts):
            self._keep(name, column.symbols, "is declared under a cpp condition or behind !$")
        elif not column.is_data or self._is_direct(column):
            self.others[name] = column.symbols
        elif why := self._obstacle(symbols):
            self._keep(name, column.symbols, why)
        else:
            self.add_slot(name, symbols, column.texts)

    def add_slot(self, name: str, symbols: list[Symbol], actuals: list[str]) -> Slot:
        slot = self.slots[name] = Slot(name, actuals[0], symbols, actuals)
        pairs = list(zip(self.values, symbols, actuals, strict=True))
        slot.is_local = all(values.can_be_local(symbol) for values, symbol, _ in pairs)
        slot.is_target = any(values.is_target(symbol) for values, symbol, _ in pairs)
        self.give_intent(slot)
        return slot

    def give_intent(self, slot: Slot) -> None:
        pairs = list(zip(self.values, slot.symbols, slot.actuals, strict=True))
        if slot.is_local:
            return
        if any(values.is_counter(actual.lower()) for values, _, actual in pairs):
            raise Refused("outline-directive", f"{slot.name} must stay private; list it in PRIVATE")
        intents = {values.intent(symbol, actual.lower()) for values, symbol, actual in pairs}
        if len(intents) == 1:
            slot.intent = intents.pop()
        else:
            slot.intent = "inout" if intents == {"out", "inout"} else ""
        if not slot.intent and self.is_pure:
            raise Refused("outline-variable", f"no intent suits {slot.name} in a pure routine")

    def _is_direct(self, column: Column) -> bool:
        """Tell whether every cut means one variable that the new routine can name itself."""
        for cut, values, symbol, text in zip(
            self.cuts, self.values, column.symbols, column.texts, strict=True
        ):
            assert symbol is not None and column.symbols[0] is not None
            if symbol.scope.owner() is cut.host.scope or symbol.key() != column.symbols[0].key():
                return False
            name = text.lower()
            counted = any(name in cut.caller.counters(region) for region in cut.regions)
            if counted or values.is_private(name):
                return False
        return True

    def _obstacle(self, symbols: list[Symbol]) -> str:
        for values, symbol in zip(self.values, symbols, strict=True):
            exotic = symbol.attributes & (sym.COARRAY | sym.POINTEE | sym.ASYNCHRONOUS)
            if exotic or symbol.rank == sym.ANY_RANK or symbol.name in symbol.scope.doubtful:
                return "is declared in a way that cannot be repeated"
            if symbol in values.unseen:
                return "is named by a statement function or a namelist"
            if not values.is_target(symbol) and values.is_aliased(symbol):
                return "shares its storage with something else that the range uses"
        return ""

    @property
    def has_globals(self) -> bool:
        symbols = [each[0] for each in self.others.values()]
        return any(symbol and symbol.kind in (sym.VARIABLE, sym.UNKNOWN) for symbol in symbols)

    @cached_property
    def is_pure(self) -> bool:
        return any(values.is_pure for values in self.values)


def _without_comments(text: str) -> str:
    return re.sub(r"'[^'\n]*'|\"[^\"\n]*\"|!(?!\$).*", " ", text)
