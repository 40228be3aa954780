"""Chooses the new routine's arguments and locals, for one cut or for several that are alike.

Invariant: no two arguments, and no argument and variable that the routine or its callees
name directly, overlap where one is written, unless the standard allows it for targets.
"""

from fortflow.analysis.directives.sharing import copies_unlisted
from fortflow.edit.edits import Refused
from fortflow.edit.traits import common_of
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.lookup import PERHAPS, find, has_no_implicit_type
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import Line
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr, Name
from fortflow.transforms.outline.cut import Cut, leaves_of
from fortflow.transforms.outline.host import Host
from fortflow.transforms.outline.likeness import Column, align
from fortflow.transforms.outline.values import Values

_SHARES = "shares its storage with something else that the range uses"


class Slot:
    """One variable of the new routine, and what it is in each cut."""

    def __init__(self, name: str, symbols: list[Symbol], actuals: list[str]) -> None:
        self.name, self.spelled = name, actuals[0]
        self.symbols, self.actuals = symbols, actuals
        self.intent = ""
        self.is_local = self.is_target = False
        self.is_overlapped = False  # a target that is also reached in another way
        self.is_common = False  # local, and in a COMMON statement that is repeated


class Signature:
    """`container` is the scope that will hold the routine, whose names it sees for itself.

    `kept` are the variables that cannot be declared anew, and must be left to host association.
    """

    def __init__(
        self, cuts: list[Cut], values: list[Values], container: Scope, kept: dict[str, Refused]
    ) -> None:
        self.cuts, self.values, self.container, self.kept = cuts, values, container, kept
        self.cut, self.host = cuts[0], cuts[0].host
        self.is_internal = container is self.host.scope
        self.is_pure = any(each.is_pure for each in values)
        self.slots: dict[str, Slot] = {}
        self.others: dict[str, Symbol | None] = {}  # what is neither passed nor local
        self.spelled: dict[str, str] = {}
        self.commons: dict[str, list[Symbol]] = {}  # what is repeated from the old routine
        self.namelists: list[Symbol] = []
        self.formulas: dict[s.Assignment, Symbol] = {}
        self._check_container()
        names, self.constants = align(cuts)
        self._pending = list(names.items())
        self._pending += [(word, self._column(word, word)) for word in self.cut.hidden]
        self._named = set(names)
        for selector in values[0].rebound.values():
            self._bring(selector.scope, selector.stmt.line, [selector.expr], [])
        for name, column in self._pending:
            if name not in self.spelled:
                self.spelled[name] = column.texts[0]
                self._add(name, column)
        for members in self.commons.values():
            for member in members:
                self._declare_too(member).is_common = True
        for stmt, function in self.formulas.items():
            self._declare_too(function)
            for name in [name for name in formula_head(stmt)[1] if name not in self.slots]:
                self._declare_too(_typed(function.scope, name))

    def _check_container(self) -> None:
        cut, host = self.cut, self.host
        if len(self.cuts) > 1 and any(each.rebound for each in self.values):
            raise Refused("outline-variable", f"an associate name {_SHARES}")
        left = [host] * (not self.is_internal)
        if host.outer is not None and host.outer.scope is not self.container:
            left.append(host.outer)
        self.left = left  # the routines whose names it no longer sees
        for each in left:
            if each.conditions.last_definition > cut.top:
                raise Refused("outline-cpp", "#define or #include stands after the range")
            implicit = not has_no_implicit_type(each.scope, "a") and each.conditions.lines
            if cut.hidden and (each.conditions.has_unlisted_names or implicit):
                raise Refused("outline-cpp", "code that cpp switches off may use undeclared names")

    def _column(self, name: str, text: str) -> Column:
        symbol = find(self.cut.scope, name)
        return Column([text], [symbol], [], self.host.is_data(symbol))

    def _bring(self, scope: Scope, line: Line, exprs: list[Expr], skip: list[str]) -> None:
        """Add the names of a statement that is repeated in the new routine."""
        for leaf in leaves_of(exprs):
            if isinstance(leaf, Name) and leaf.name not in skip:
                self._bring_name(scope, leaf.name, line.text[leaf.start : leaf.end])

    def _bring_name(self, scope: Scope, name: str, text: str) -> None:
        if find(scope, name) is not find(self.cut.scope, name):
            raise Refused("hidden-name", f"'{name}' would have two meanings in the new routine")
        self._named.add(name)
        self._pending.append((name, self._column(name, text)))

    def _declare_too(self, symbol: Symbol) -> Slot:
        """Give a declaration to what a repeated statement names."""
        name, slot = symbol.name, self.slots.get(symbol.name)
        if name in self.others or (slot and slot.symbols[0] is not symbol):
            raise Refused("hidden-name", f"'{name}' would have two meanings in the new routine")
        if self.is_conditional(name):
            raise Refused("outline-variable", f"{name} is declared under a cpp condition")
        copies, spelled = len(self.cuts), self.spelled.get(name, name)
        slot = self.slots[name] = Slot(name, [symbol] * copies, [spelled] * copies)
        slot.is_local, slot.is_target = True, bool(symbol.attributes & sym.TARGET)
        return slot

    def sees(self, symbol: Symbol) -> bool:
        """Tell whether the new routine can name it without being given it."""
        home = symbol.scope
        return home.kind != sym.CONSTRUCT_SCOPE and all(home is not h.scope for h in self.left)

    def is_conditional(self, name: str) -> bool:
        hosts = [*self.left, *(cut.host for cut in self.cuts)]
        return any(name in host.conditions.declared for host in hosts)

    def _keep(self, name: str, column: Column, why: str) -> None:
        """Leave a variable to host association."""
        symbol, values = column.symbols[0], self.values[0]
        seen = self.is_internal if symbol is None else self.sees(symbol)
        seen = seen and not any(name in each.conditions.declared for each in self.left)
        if column.is_data:
            seen = seen and len(set(column.symbols)) == 1 and not self._is_per_thread(column)
            seen = seen and not (self.is_pure and values.is_written(symbol))
        if not seen:
            refused = Refused("outline-variable", f"{name} {why}, so it cannot be an argument")
            raise self.kept.get(name, refused)
        self.others[name] = symbol

    def _add(self, name: str, column: Column) -> None:
        symbol = column.symbols[0]
        symbols = [each for each in column.symbols if each is not None]
        if symbol in self.values[0].rebound:
            return
        if name in self.kept or self.is_conditional(name):
            self._keep(name, column, "is declared under a cpp condition or behind !$")
        elif symbol is None and name in self.cut.indexes:
            if not has_no_implicit_type(self.host.scope, name):
                self._declare_too(_typed(self.host.scope, name))
        elif symbol in (None, PERHAPS) and name not in self._named:
            return  # a keyword in code that is switched off
        elif not column.is_data:
            self._add_other(name, symbol)
        elif self._is_direct(column):
            self.others[name] = symbol
        elif not (why := self._obstacle(symbols)):
            self.add_slot(name, symbols, column.texts)
        elif why != _SHARES or not self._repeats_common(symbols):
            self._keep(name, column, why)

    def _add_other(self, name: str, symbol: Symbol | None) -> None:
        if symbol is None or self.sees(symbol) or len(self.cuts) > 1:
            self.others[name] = symbol
        elif symbol.kind == sym.NAMELIST:
            self.namelists.append(symbol)
            for member in symbol.details().members:
                self._bring_name(symbol.scope, member, member)
        elif symbol.kind == sym.STATEMENT_FUNCTION and symbol.scope is self.host.scope:
            stmt = (symbol.scope.formulas or {})[name]
            if self.host.caller.cpp_depth(stmt.line):
                raise Refused("outline-cpp", f"{name} is included, or under a cpp condition")
            self.formulas[stmt] = symbol
            self._bring(symbol.scope, stmt.line, [stmt.value], formula_head(stmt)[1])
        else:
            self.others[name] = symbol

    def _repeats_common(self, symbols: list[Symbol]) -> bool:
        """Reach a variable through its COMMON block, as the callees that share it do."""
        symbol, host = symbols[0], self.host
        block = common_of(symbol)
        if block is None or self.sees(symbol) or len(self.cuts) > 1 or self.cut.regions:
            return False
        if symbol.scope is not host.scope or host.threads.declared or self.is_pure:
            return False
        if f"/{block}/" in host.bound_names or host.scope.open:
            return False
        self.commons[block] = symbol.scope.commons[block]
        return True

    def add_slot(self, name: str, symbols: list[Symbol], actuals: list[str]) -> Slot:
        slot = self.slots[name] = Slot(name, symbols, actuals)
        pairs = list(zip(self.values, symbols, strict=True))
        slot.is_local = all(values.can_be_local(symbol) for values, symbol in pairs)
        slot.is_target = any(values.is_target(symbol) for values, symbol in pairs)
        slot.is_overlapped = slot.is_target and any(v.is_aliased(symbol) for v, symbol in pairs)
        if not slot.is_local:
            self.make_argument(slot)
        return slot

    def make_argument(self, slot: Slot) -> None:
        slot.is_local = False
        rows = zip(self.values, slot.symbols, slot.actuals, strict=True)
        intents = {values.intent(symbol, actual.lower()) for values, symbol, actual in rows}
        if len(intents) == 1:
            slot.intent = intents.pop()
        else:
            slot.intent = "inout" if intents == {"out", "inout"} else ""
        if not slot.intent and self.is_pure:
            raise Refused("outline-variable", f"no intent suits {slot.name} in a pure routine")

    def _is_per_thread(self, column: Column) -> bool:
        """Tell whether a region round some cut may give each thread its own."""
        is_global = all(each and each.scope.kind == sym.MODULE_SCOPE for each in column.symbols)
        for cut, values, text in zip(self.cuts, self.values, column.texts, strict=True):
            name = text.lower()
            counted = any(name in region.counters for region in cut.regions)
            by_default = any(map(copies_unlisted, cut.regions))
            if counted or (by_default and not is_global) or values.is_private(name):
                return True
        return False

    def _is_direct(self, column: Column) -> bool:
        """Tell whether every cut means one variable that the new routine can name itself."""
        keys = {symbol.key() for symbol in column.symbols if symbol is not None}
        for values, symbol in zip(self.values, column.symbols, strict=True):
            assert symbol is not None
            if symbol.scope.owner() is values.host.scope or not self.sees(symbol):
                return False
            if self.is_pure and values.is_written(symbol):
                return False
        return len(keys) == 1 and not self._is_per_thread(column)

    def _obstacle(self, symbols: list[Symbol]) -> str:
        for values, symbol in zip(self.values, symbols, strict=True):
            exotic = symbol.attributes & (sym.COARRAY | sym.POINTEE | sym.ASYNCHRONOUS)
            unranked = symbol.rank == sym.ANY_RANK and symbol.shape is None
            if exotic or unranked or symbol.name in symbol.scope.doubtful:
                return "is declared in a way that cannot be repeated"
            is_pointer = symbol.attributes & sym.POINTER and values.host.caller.is_pure
            if is_pointer and not values.is_definable(symbol):
                return "is a pointer that a pure routine may not pass on"
            if symbol in values.unseen and (len(symbols) > 1 or self.sees(symbol)):
                return "is named by a statement function or a namelist"
            if values.cut.directives and _is_threadprivate(values.host, symbol):
                return "is named by THREADPRIVATE or DECLARE"
            if symbol in values.clashing or (
                not values.is_target(symbol) and values.is_aliased(symbol)
            ):
                return _SHARES
        return ""

    @property
    def has_globals(self) -> bool:
        kinds = {symbol.kind for symbol in self.others.values() if symbol is not None}
        return sym.VARIABLE in kinds or sym.UNKNOWN in kinds


def _is_threadprivate(host: Host, symbol: Symbol) -> bool:
    if symbol.scope.kind == sym.MODULE_SCOPE:
        return symbol.attributes & sym.THREADPRIVATE != 0
    return any(symbol.name in each.threads.declared for each in (host, host.outer) if each)


def _typed(scope: Scope, name: str) -> Symbol:
    """Return a scalar with the type that a name has, or would implicitly have, in a scope."""
    like = find(scope, name)
    known = like is not None and like is not PERHAPS and like.kind == sym.VARIABLE
    symbol = Symbol(name, sym.VARIABLE, like.scope if like and known else scope)
    if like and known:
        symbol.spec, symbol.length = like.spec, like.length
    return symbol
