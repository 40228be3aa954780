"""Decides, for one loop, what becomes of each variable that it writes.

Invariant: each is shared without a dependence, or gets clauses under which any order of the
iterations leaves the serial values, or gives a reason.
"""

from typing import Final, final

from fortflow.analysis import modes, places
from fortflow.analysis.aliases import is_exposed, may_alias
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.coverage import Coverage
from fortflow.analysis.loops.dependence import Dependence, Tester
from fortflow.analysis.loops.facts import Fact
from fortflow.analysis.loops.forms import NO_FORMS
from fortflow.analysis.loops.history import may_be_aliased
from fortflow.analysis.loops.privacy import is_own
from fortflow.analysis.loops.reasons import Reason, Spot, reason_for, spot_of
from fortflow.analysis.loops.reductions import reduction_operator
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.loops.verdict import Verdict
from fortflow.analysis.places import Place, Variable
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count
from fortflow.semantics.lookup import find
from fortflow.syntax.statements import Do

MAX_DEPENDENCES: Final = 6  # that are listed for one variable
SMALL_ARRAY: Final = 1024  # elements that are worth copying to reduce into one of them
SCALAR_TYPES: Final = ("integer", "real", "complex", "logical")


@final
class Sharing:
    def __init__(self, routine: Routine, loop: Context, verdict: Verdict) -> None:
        self.routine = routine
        self.loop = loop
        self.verdict = verdict
        self.uses = routine.uses
        self.known = routine.known
        self.scope = routine.body.scopes[loop.index]
        self.tester = Tester(routine.uses, routine.known, loop)
        self.always_runs = self.tester.counter.trips() > 0
        self.aliased: dict[Place, Use] | None = None

    def decide(self) -> None:
        loop, routine = self.loop, self.routine
        assert loop.control is not None
        head = 2 * loop.index
        counter = routine.values.place_of(loop.control.variable, routine.versions.moment(head))
        if counter is None or counter.type().base not in ("integer", sym.NO_TYPE):
            self.refuse(Reason(reasons.NOT_COUNTED, "", self.head()))
            return
        self.check_bounds(counter)
        self.decide_counter(counter.variable)
        for variable in self.uses.written(loop.first, loop.last):
            if variable is not counter.variable:
                self.decide_variable(variable)

    def head(self) -> Spot:
        return Spot(self.routine.structure.body[self.loop.index].line, 0)

    def refuse(self, reason: Reason) -> None:
        self.verdict.reasons.append(reason)

    def check_bounds(self, counter: Place) -> None:
        """Each thread may compute the bounds for itself, after others have begun."""
        loop, history = self.loop, self.routine.history
        head = 2 * loop.index
        for event in history.within(head, head):
            for touch in history.flow.touches(event.access):
                place = touch.place
                if touch.flags & modes.READ:
                    changes = history.writes(place).at_or_after(head) <= loop.last
                else:
                    changes = event.access.site is not None
                if (
                    changes
                    and place.variable.name not in self.routine.independent
                    and (not self.verdict.reasons or place is counter)
                ):
                    self.refuse(Reason(reasons.BOUNDS, place.name, self.head()))

    def decide_counter(self, variable: Variable) -> None:
        loop, verdict = self.loop, self.verdict
        if not isinstance(self.routine.structure.body[loop.index], Do):
            return
        uses = self.uses.of(variable).within(2 * loop.index, loop.last)
        first = [use for use in uses if use.writes][0]
        name = self.routine.privacy.clause_name(variable, uses, self.scope)
        if not name or any(use.writes and use.position >= loop.first for use in uses):
            self.refuse(Reason(reasons.NOT_COUNTED, variable.data.name, self.head()))
        elif self.is_alone(variable, [first], True) and self.routine.is_live(variable, loop, False):
            verdict.lastprivate.append(name)
            verdict.may_skip_counter = not self.always_runs
        verdict.variables[name] = variable

    def decide_variable(self, variable: Variable) -> None:
        loop, symbol = self.loop, variable.data.symbol
        uses = self.uses.of(variable).within(loop.first, loop.last)
        is_local = not variable.traits & places.OUTLIVES
        if symbol is not None and is_local and is_own(symbol, self.scope):
            uses = [use for use in uses if use.place.pointer is not None]
        writes = [use for use in uses if use.writes]
        if not writes:
            return
        is_array = symbol is None or symbol.rank != 0 or variable.data.pointer is not None
        asserted = self.routine.is_independent(variable)
        if asserted and is_array:
            return
        if variable.traits & places.VOLATILE and not asserted:
            self.refuse(Reason(reasons.VOLATILE, variable.data.name, spot_of(writes[0])))
            return
        if not self.is_alone(variable, writes, not asserted) and not asserted:
            return
        # What lies behind a pointer is shared, even if the pointer is not.
        targets = [use for use in uses if use.place.pointer is not None]
        own = [use for use in uses if use.place.pointer is None] if targets else uses
        found = self.dependences(targets, uses)
        if not found:
            is_scalar = not is_array and not variable.data.parts
            if not is_scalar and not self.tester.dependences([u for u in own if u.writes], own, 1):
                return
            if self.give_copies(variable, own, uses):
                return
            found = self.unexplained(variable, own)
            if is_scalar and not found and self.counts(writes):
                found = [Dependence(writes[0], writes[0])]
        for dependence in [] if asserted else found:
            self.refuse(reason_for(dependence))

    def counts(self, writes: list[Use]) -> bool:
        """Tell whether it is an inner loop's counter, which OpenMP never lets threads share."""
        return any(isinstance(use.access.stmt, Do) for use in writes)

    def dependences(self, among: list[Use], others: list[Use]) -> list[Dependence]:
        writes = [use for use in among if use.writes]
        reads = [use for use in others if not use.writes]
        found = self.tester.dependences(writes, reads, MAX_DEPENDENCES)
        return found or self.tester.dependences(writes, [u for u in others if u.writes], 1)

    def unexplained(self, variable: Variable, uses: list[Use]) -> list[Dependence]:
        """Leave out the reads that their own iteration supplies, and so are not the trouble."""
        coverage = self.routine.coverages.get(variable)
        if coverage is None:
            return self.dependences(uses, uses)
        depth = self.loop.depth
        exposed = [use for use in uses if use.writes or not coverage.is_covered(use, depth)]
        found = self.dependences(exposed, exposed) or self.dependences(uses, uses)
        for dependence in found:
            box = self.uses.box(dependence.write)
            ends = [f for f in coverage.at_ends.get(self.loop, []) if not f.guards]
            if box.level() < depth and any(
                coverage.geometry.contains(f.box, box, NO_FORMS) for f in ends
            ):
                dependence.distance = dependence.distance or 1
        return found

    # Other ways to the same storage.

    def is_alone(self, variable: Variable, writes: list[Use], reports: bool) -> bool:
        """Tell whether the loop reaches what these write through this variable only."""
        for place, write in {use.place: use for use in reversed(writes)}.items():
            reason = self.alias_of(place, write) or self.hidden_read(place, write)
            if reason is not None:
                if reports:
                    self.refuse(reason)
                return False
        return True

    def alias_of(self, place: Place, write: Use) -> Reason | None:
        if not may_be_aliased(place):
            return None
        if self.aliased is None:
            self.aliased = {}
            events = self.routine.history.within(self.loop.first, self.loop.last)
            named = [event.access.place for event in events]
            variables = {each.variable: None for each in named if each is not None}
            for variable in [*variables, *self.uses.followed]:
                if any(may_be_aliased(each) for each in variable.places):
                    for use in self.uses.of(variable).within(self.loop.first, self.loop.last):
                        self.aliased.setdefault(use.place, use)
        for other, use in self.aliased.items():
            if (
                other.variable is not place.variable
                and may_alias(place, other)
                and not self.routine.is_independent(other.variable)
            ):
                dependence = Dependence(write, use)
                dependence.through_alias = True
                return reason_for(dependence)
        return None

    def hidden_read(self, place: Place, write: Use) -> Reason | None:
        history, flow = self.routine.history, self.routine.history.flow
        if not is_exposed(place) and not place.variable.traits & places.CAPTURED:
            return None
        for index in history.calls(2 * self.loop.index, self.loop.last):
            site = history.sites[index]
            outcome = flow.outcomes[site.index]
            if outcome.traits & modes.WRITES_ANYTHING:
                continue  # it is an obstacle already
            hit = flow.question(place).unseen(outcome)
            if hit.reads or hit.writes:
                sink = Spot(site.stmt.line, site.offset)
                reason = Reason(reasons.HIDDEN_READ, place.name, spot_of(write), sink)
                reason.other = site.name
                return reason
        return None

    # Copies.

    def give_copies(self, variable: Variable, own: list[Use], uses: list[Use]) -> bool:
        """Try each clause that gives a thread its own, and tell whether one is right."""
        routine, loop, verdict = self.routine, self.loop, self.verdict
        name = routine.privacy.clause_name(variable, uses, self.scope)
        if not name:
            return False
        coverage = routine.coverage(variable)
        writes = [use for use in own if use.writes]
        reshapes = any(use.place.is_descriptor for use in writes)
        exposed = [
            use
            for use in own
            if not use.writes
            and not coverage.is_covered(use, loop.depth)
            and (reshapes or not use.place.is_descriptor)
        ]
        is_fresh = all(self.sees_no_other_iteration(coverage, each, writes) for each in exposed)
        is_pointer = variable.data.pointer is not None
        keeps_status = reshapes and routine.is_live(variable, loop, True)
        is_live = keeps_status if is_pointer else routine.is_live(variable, loop, False)
        is_fresh &= is_pointer or not keeps_status
        if is_fresh and not is_live:
            (verdict.firstprivate if exposed else verdict.private).append(name)
        elif self.reduce(variable, name, own):
            pass
        elif is_fresh and not self.not_repeated(coverage, writes, coverage.at_ends.get(loop, [])):
            verdict.lastprivate.append(name)
            if exposed or not self.always_runs or not self.overwrites(coverage, variable):
                verdict.firstprivate.append(name)
        elif is_fresh and self.is_only_assigned(variable, writes):
            verdict.conditional.append(name)
            verdict.firstprivate += [name] if exposed else []
        else:
            return False
        verdict.variables[name] = variable
        return True

    def sees_no_other_iteration(self, coverage: Coverage, read: Use, writes: list[Use]) -> bool:
        """A write is harmless if each iteration first writes all of it, or all of the read."""
        depth, known = self.loop.depth, self.known
        options = [
            guards
            for covered, guards in coverage.unless.get(read, [])
            if covered >= depth and all(known.level(guard) < depth for guard in guards)
        ]
        for guards in options:
            writes = [w for w in writes if not all(known.is_under(w.position, g) for g in guards)]
        facts = [f for near, found in coverage.before.get(read, []) if near >= depth for f in found]
        return not self.tester.dependences(self.not_repeated(coverage, writes, facts), [read], 1)

    def not_repeated(self, coverage: Coverage, writes: list[Use], facts: list[Fact]) -> list[Use]:
        """Return the writes whose elements the facts do not have every iteration write."""
        depth, known = self.loop.depth, self.known
        steady = [
            fact
            for fact in facts
            if fact.box.level() < depth and all(known.level(g) < depth for g in fact.guards)
        ]
        found: list[Use] = []
        for write in writes:
            box, assumed = self.uses.box(write), known.assumptions(write.position)
            fitting = [f for f in steady if coverage.geometry.contains(f.box, box, assumed)]
            if not any(all(known.is_under(write.position, g) for g in f.guards) for f in fitting):
                found.append(write)
        return found

    def overwrites(self, coverage: Coverage, variable: Variable) -> bool:
        return coverage.is_whole(variable, coverage.at_ends.get(self.loop, []))

    def is_only_assigned(self, variable: Variable, writes: list[Use]) -> bool:
        """Only assignments to the name itself tell a compiler which iteration was the last."""
        symbol = variable.data.symbol
        if symbol is None or symbol.rank or variable.data.descriptor is not None:
            return False
        if variable.data.type().base not in SCALAR_TYPES:
            return False
        plain = [
            self.uses.is_assigned(w) and w.access.whole and w.access.symbol is symbol
            for w in writes
        ]
        return all(plain)

    def reduce(self, variable: Variable, name: str, uses: list[Use]) -> bool:
        place, symbol = variable.data, variable.data.symbol
        base = place.type().base
        if symbol is None or place.pointer is not None or base not in SCALAR_TYPES:
            return False
        operator = reduction_operator(self.uses, uses)
        if not operator or any(use.access.symbol is not symbol for use in uses):
            return False
        shadow = find(self.scope, operator)
        if shadow is not None and not shadow.attributes & sym.INTRINSIC:
            return False
        writes = [use for use in uses if use.writes]
        if symbol.attributes & sym.ALLOCATABLE:
            # It must be allocated even if the loop never updates it, and stay as it is.
            updates = {use.position for use in writes if not use.place.is_descriptor}
            if any(use.position not in updates for use in writes):
                return False
            if not self.routine.is_allocated(place, self.loop):
                return False
        if (
            symbol.rank
            and not 0 <= element_count(symbol) <= SMALL_ARRAY
            and all(self.is_one_element(use) for use in writes if use.place is place)
        ):
            return False
        if base in ("real", "complex") and operator in ("+", "*") and not self.routine.reassociates:
            self.refuse(Reason(reasons.ROUNDING, name, spot_of(writes[0])))
        self.verdict.reductions.append((operator, name))
        return True

    def is_one_element(self, use: Use) -> bool:
        box = self.uses.box(use)
        points = [span.point() is not None for spans in box.parts for span in spans]
        return bool(points) and all(points) and box.level() < self.loop.depth
