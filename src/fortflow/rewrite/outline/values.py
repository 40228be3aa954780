"""What a cut does to each variable, and so whether it is a local or which intent it has.

Invariant: a variable is local or INTENT(OUT) only where its old value is dead in every
configuration, and INTENT(IN) only where nothing writes it or could be told to.
"""

from collections import defaultdict
from functools import cached_property

from fortflow.analysis import modes, places
from fortflow.analysis.body import Access
from fortflow.analysis.places import Place, is_saved
from fortflow.rewrite.imports import is_inside, is_protected
from fortflow.rewrite.inline.views import is_assumed_size
from fortflow.rewrite.outline.cut import Cut, action_of
from fortflow.rewrite.regions import PRIVATISING
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import HAS_FINALISER, HAS_UNKNOWN, signature, type_traits
from fortflow.semantics.resolver import describe, is_subscripted, resolve_name
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import PROGRAM
from fortflow.syntax.expressions import Apply, Expr, Keyword, Name
from fortflow.syntax.walk import children, expressions


class Values:
    def __init__(self, cut: Cut) -> None:
        self.cut, self.host, self.flow = cut, cut.host, cut.host.routine.flow
        self.accesses: defaultdict[Symbol | None, list[Access]] = defaultdict(list)
        self.unseen: set[Symbol | None] = set()  # what statement functions and namelists name
        start, end = self.host.body.starts[cut.first], self.host.body.ends[cut.stop - 1]
        self.start, self.end = start, end
        self.sites = [site for stmt in cut.stmts for site in cut.caller.sites_of(stmt)]
        for number in range(start.block, end.block + 1):
            events = self.host.body.blocks[number].events
            events = events[: end.index] if number == end.block else events
            for event in events[start.index if number == start.block else 0 :]:
                if event.place is not None:
                    self.accesses[event.symbol].append(event)
                    if event.implicit and event.site is None:
                        self.unseen.add(event.symbol)
        self.hidden = cut.caller.inactive_words if cut.inactive else set()
        directives = [piece for piece in cut.pieces if isinstance(piece.stmt, s.Directive)]
        self.directed = {
            leaf.name for p in directives for leaf in p.leaves if isinstance(leaf, Name)
        }

    def touched(self, symbol: Symbol, flags: int, descriptor: bool | None = None) -> list[Place]:
        found = [touch for each in self.accesses[symbol] for touch in self.flow.touches(each)]
        found = [touch for touch in found if touch.flags & flags]
        return [t.place for t in found if descriptor in (None, t.place.is_descriptor)]

    @cached_property
    def _live(self) -> tuple[int, int]:
        """What is live on the way in, and on any way out."""
        liveness, blocks = self.host.routine.liveness, self.host.body.blocks
        start, end = self.start, self.end
        leaving = liveness.live_at(end)
        for number in range(start.block, end.block):
            for target in blocks[number].successors:
                leaving |= 0 if start.block < target <= end.block else liveness.live_in[target]
        return liveness.live_at(start), leaving

    def liveness(self, symbol: Symbol) -> tuple[bool, bool]:
        """Tell whether any part of a variable may be live on the way in, and on the way out."""
        variable = self.host.body.variables.get(symbol)
        universe = self.host.routine.liveness.universe
        reachable = self.host.body.dominance().live[self.start.block]
        if variable is None or variable not in universe.offsets or not reachable:
            return True, True
        if self.host.is_uncertain(symbol.name) or symbol.name in self.host.shared_with_internals:
            return True, True
        mask = 0
        for place in variable.places:
            mask |= universe.rest(place)
        return bool(self._live[0] & mask), bool(self._live[1] & mask)

    def is_private(self, name: str) -> bool:
        """Tell whether a clause of a region round the cut gives each thread its own."""
        return any(name in region.clause(*PRIVATISING) for region in self.cut.regions)

    def is_counter(self, name: str) -> bool:
        """Tell whether it is private only because a loop in the cut counts with it."""
        loops = [stmt.control for stmt in self.cut.stmts if isinstance(stmt, s.Do)]
        counts = any(control is not None and control.variable.name == name for control in loops)
        return counts and bool(self.cut.regions) and not self.is_private(name)

    def can_be_local(self, symbol: Symbol) -> bool:
        cut, host, name = self.cut, self.host, symbol.name
        kept = sym.DUMMY | sym.RESULT | sym.TARGET | sym.VOLATILE | sym.ASYNCHRONOUS | sym.COARRAY
        is_index = not self.accesses[symbol] and name not in self.directed and symbol.rank == 0
        if is_index and name not in self.hidden and not type_traits(type_of(symbol)):
            return type_of(symbol).base == "integer"
        if symbol.scope is not host.scope or symbol.attributes & kept or extent_of(symbol):
            return False
        if is_saved(symbol) or symbol.attributes & sym.INITIALISED or name in self.hidden:
            return False
        variable = host.body.variables.get(symbol)
        if variable is not None and variable.traits & (places.TARGET | places.EXPOSED):
            return False
        if type_traits(type_of(symbol)) & (HAS_FINALISER | HAS_UNKNOWN):
            return False
        if symbol.rank and host.unit.kind == PROGRAM:
            return False  # a main program's arrays are static, and might not fit the stack
        if (
            cut.regions
            and cut.has_directives
            and not (self.is_private(name) or self.is_counter(name))
        ):
            return False  # threads pass values to each other through it
        if name in self.directed and not self.accesses[symbol]:
            return cut.mentions[name] == host.mentions[name]
        live_in, live_out = self.liveness(symbol)
        return not live_out and (not live_in or cut.mentions[name] == host.mentions[name])

    def is_definable(self, symbol: Symbol) -> bool:
        if symbol.attributes & (sym.INTENT_IN | sym.INTENT_OUT | sym.VALUE) == sym.INTENT_IN:
            return False
        if symbol.attributes & sym.ASSOCIATE or symbol.scope.kind == sym.CONSTRUCT_SCOPE:
            return bool(symbol.spec) or any(a.mode & modes.WRITE for a in self.accesses[symbol])
        nest = self.cut.nest
        while nest is not None:
            control = nest.opener.control if isinstance(nest.opener, s.Do) else None
            if control is not None and control.variable.name == symbol.name:
                return False
            nest = nest.outer
        return is_inside(self.cut.scope, symbol.scope) or not is_protected(symbol)

    @cached_property
    def _offered(self) -> set[str]:
        """The names that are passed to a dummy that is declared, or may be, as written."""
        found: set[str] = set()
        for piece in self.cut.pieces:
            action, pending = action_of(piece.stmt), list(expressions(piece.stmt))
            if isinstance(action, s.Call):
                found |= _offered(piece.scope, action.callee, action.args, False)
            while pending:
                expr = pending.pop()
                if isinstance(expr, Apply):
                    found |= _offered(piece.scope, expr.base, expr.args, True, expr)
                pending += children(expr)
        for site in self.sites:
            passed = [each for each in site.arguments if each and "(" in site.name]
            found.update(each.name.partition("%")[0] for each in passed[: "=" in site.name])
        return found

    def intent(self, symbol: Symbol, name: str) -> str:
        """Return `in`, `out`, `inout`, or nothing where only no intent at all will compile."""
        attributes, traits = symbol.attributes, type_traits(type_of(symbol))
        pointer = attributes & sym.POINTER
        written = bool(self.touched(symbol, modes.WRITE, True if pointer else None))
        offered = name in self._offered or name in self.hidden or name in self.directed
        if self.is_pure and (attributes & (sym.POINTER | sym.TARGET) or traits):
            offered = True  # a pure routine may not so much as copy a pointer out of INTENT(IN)
        aliased = self.is_target(symbol) and (self.is_aliased(symbol) or self._aims)
        if not (written or offered or aliased or attributes & sym.VOLATILE):
            return "in"
        if not self.is_definable(symbol):
            return "in" if self.is_pure else ""
        plain = not attributes & (sym.POINTER | sym.ALLOCATABLE | sym.OPTIONAL | sym.ASSOCIATE)
        plain = plain and not traits and not self.is_target(symbol) and not extent_of(symbol)
        plain = plain and not self.cut.regions and name not in self.directed
        if plain and written and not is_assumed_size(symbol) and not self.liveness(symbol)[0]:
            return "out"
        return "inout"

    @cached_property
    def _aims(self) -> bool:
        return any(isinstance(action_of(stmt), s.PointerAssignment) for stmt in self.cut.stmts)

    @cached_property
    def is_pure(self) -> bool:
        return self.host.is_pure() or (self.cut.nest is not None and self.cut.nest.concurrent)

    def is_target(self, symbol: Symbol) -> bool:
        if not symbol.attributes & sym.ASSOCIATE:
            return symbol.attributes & sym.TARGET != 0
        found = [access.place for access in self.accesses[symbol] if access.place is not None]
        return any(place.pointer or place.variable.traits & places.TARGET for place in found)

    def is_aliased(self, symbol: Symbol) -> bool:
        """Tell whether another name or a callee reaches it too, and one of the two writes."""
        mine = self.touched(symbol, modes.UPDATE)
        own = symbol.scope.owner() is self.host.scope and not extent_of(symbol)
        special = symbol.attributes & (sym.ASSOCIATE | sym.TARGET) or self._has_associates
        if own and not special and symbol.name not in self.host.shared_with_internals:
            if "recursive" not in self.host.unit.prefixes or not is_saved(symbol):
                return False
        writes = bool(self.touched(symbol, modes.WRITE))
        theirs = {
            place
            for other in list(self.accesses)
            if other is not None and other is not symbol
            for place in self.touched(other, modes.UPDATE if writes else modes.WRITE)
        }
        for place in dict.fromkeys(mine):
            if place.pointer is not None and not symbol.attributes & sym.ASSOCIATE:
                continue  # a pointer's target is no part of the argument
            question = self.flow.question(place)
            if any(question.overlap(other) for other in theirs):
                return True
            for site in self.sites:
                hit = question.unseen(self.flow.outcomes[site.index])
                if hit.writes or (writes and hit.reads):
                    return True
        return False

    @cached_property
    def _has_associates(self) -> bool:
        return bool(self.cut.outer_scopes)


def _offered(
    scope: Scope, callee: Expr, args: list[Expr], function: bool, reference: Apply | None = None
) -> set[str]:
    values = [arg.value if isinstance(arg, Keyword) else arg for arg in args]
    if not isinstance(callee, Name):
        whole = describe(scope, callee).symbol
        is_data = function and (whole is not None and whole.kind == sym.VARIABLE)
        return set() if is_data else {root_name(each) for each in [callee, *values]}
    symbol = find(scope, callee.name)
    if symbol is not None and reference is not None and is_subscripted(symbol, reference):
        return set()
    call = resolve_name(scope, callee.name, args, function)
    found: set[str] = set()
    for target in call.callees:
        interface = signature(target.symbol)
        for index, arg in enumerate(args if interface is not None else []):
            assert interface is not None
            position = interface.position(arg.name) if isinstance(arg, Keyword) else index
            dummy = interface.dummies[position] if position < len(interface.dummies) else None
            if dummy is not None and dummy.attributes & sym.INTENT_OUT:
                found.add(root_name(values[index]))
    return found
