"""What a trace does alike in both directions: it walks, goes into calls, and comes out of them.

A *value* walk follows what a step reads or writes, and may leave its routine. A *seeking* one only
looks through a callee for a caller, whose own walk goes on past the call.

Invariant: work that adds a doubt is never done at once, but left to the agenda.
"""

from functools import partial
from typing import Final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.effects.outcomes import Outcome
from fortflow.analysis.effects.solver import Solver
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.anywhere import anywhere, assume_doubts, go_outside, widen
from fortflow.analysis.tracing.callees import MOVES, Callee, Sketches, flags_on
from fortflow.analysis.tracing.contexts import Call, Cursor
from fortflow.analysis.tracing.declarations import Declared, InitialValues
from fortflow.analysis.tracing.holders import NO_MATCH, Holder, Match
from fortflow.analysis.tracing.ledger import Ledger
from fortflow.analysis.tracing.paths import has_pointer, relate
from fortflow.analysis.tracing.routines import Loader, Routine, Routines
from fortflow.analysis.tracing.steps import Step
from fortflow.analysis.tracing.walks import AGAIN, EVERYWHERE, LASTING, SEEKING, VALUE, Walk
from fortflow.analysis.tracing.wiring import Node
from fortflow.records import Dummy
from fortflow.semantics.symbols import Symbol

FEW_PARTS: Final = 4  # of an actual that may be aliases; with more, it is followed as a whole


class Search(Ledger):
    def __init__(self, loader: Loader, solver: Solver, forward: bool) -> None:
        super().__init__()
        self.forward = forward
        self.wanted = modes.READ if forward else modes.WRITE
        self.solver = solver
        self.sketches = Sketches(solver, self.wanted)
        self.routines = Routines(loader, self.sketches)
        self.initial = InitialValues(loader)

    # What differs between the directions.

    def start_at(self, cursor: Cursor, access: Access, holder: Holder) -> None:
        raise NotImplementedError

    def follow_constant(self, cursor: Cursor, symbol: Symbol) -> None:
        raise NotImplementedError

    def meet(self, cursor: Cursor, holder: Holder, event: Access, match: Match) -> bool:
        """Take what the statement itself does to the holder. Tell whether it overwrites it."""
        raise NotImplementedError

    def through(self, cursor: Cursor, start: Node, rest: str) -> None:
        """Follow the wires of a statement."""
        raise NotImplementedError

    def pass_missing(self, cursor: Cursor, site: Site) -> None:
        raise NotImplementedError

    def may_touch(self, callee: Callee, dummy: Dummy, path: str) -> bool:
        raise NotImplementedError

    def reach_boundary(self, cursor: Cursor, holder: Holder) -> None:
        raise NotImplementedError

    def come_out(self, cursor: Cursor, call: Call, holder: Holder) -> None:
        """Go on in the caller from a dummy or a result."""
        raise NotImplementedError

    def lose_name(self, cursor: Cursor, holder: Holder, event: Access) -> None:
        """Take note that a pointer on the way to the holder may be aimed elsewhere."""

    def reach_beginning(self, cursor: Cursor, holder: Holder) -> None:
        """Take note that the holder may be as the program began with it."""

    def follow_declared(self, cursor: Cursor, found: list[Declared]) -> None:
        """Take these initial values."""

    # Walks.

    def walk(self, cursor: Cursor, holder: Holder, start: Access | None, manner: int) -> None:
        """Go from an event, or without one, from the routine's near end."""
        if start is not None and not self.is_coarse():
            holder = self.aims.narrow(cursor.routine, holder, start)
        routine, key = cursor.routine, (cursor.context, holder, manner & ~AGAIN)
        is_wide = self.is_wide(cursor.doubt)
        if is_wide and not manner & EVERYWHERE and (holder.variable.chain <= 0 or holder.path):
            widen(self, cursor, holder, manner)
            return
        if not self.is_new(cursor, (key, start)):
            return
        if self.is_coarse():
            assume_doubts(self, cursor, holder)
        visit = partial(self.visit, cursor, holder, manner)
        walk = Walk(routine.body, routine.chain(holder), self.forward, visit)
        is_alone = self.share_links(cursor, key, walk)
        reached = False
        if manner & EVERYWHERE:
            is_plain = not holder.is_unnamed and (is_wide or not holder.has_other_names)
            is_plain = is_plain and holder.variable.extent is None
            walk.visit_all(routine.events_of(holder) if is_plain else walk.chain.events)
        elif start is None:
            reached = walk.from_boundary()
        else:
            reached = walk.from_event(start, manner & AGAIN != 0)
        self.work += walk.visited
        if walk.has_met_another and not is_alone:
            cursor.abridge()
        if reached and not manner & SEEKING:
            for each in routine.with_equivalents(holder):
                self.reach_boundary(cursor, each)

    def walk_unnamed(
        self, cursor: Cursor, holder: Holder, start: Access | None, manner: int
    ) -> None:
        cursor = cursor.doubting(steps.ALIAS)
        self.later(cursor, partial(self.walk, cursor, self.unnamed_for(holder), start, manner))

    def visit(self, cursor: Cursor, holder: Holder, manner: int, event: Access) -> bool:
        place, site = event.place, event.site
        if place is None:
            if site is None or manner & EVERYWHERE:
                return False
            return self.meet_call(cursor, holder, site) and not manner & LASTING
        if place.variable is not holder.variable and not holder.has_other_names:
            return False
        heeds_aliases = holder.is_addressable and (holder.is_unnamed or not self.is_coarse())
        match = holder.match(place) if heeds_aliases else holder.named_match(place)
        if match.relations and self.points_elsewhere(cursor.routine, holder, event, place):
            return False
        kills = self.meet(cursor, holder, event, match) if event.mode else False
        if site is not None:
            if match.relations:
                kills = self.meet_argument(cursor, holder, event, site, match) or kills
            elif heeds_aliases:
                self.meet_aliased_argument(cursor, holder, event, site)
        return kills and not manner & LASTING

    def points_elsewhere(
        self, routine: Routine, holder: Holder, event: Access, place: Place
    ) -> bool:
        """Tell whether a local pointer that may be aimed at the holder is not, at this access."""
        if place.pointer is None or place.variable is holder.variable or self.is_coarse():
            return False
        own = routine.holder(place, "")
        narrowed = self.aims.narrow(routine, own, event)
        return narrowed is not own and all(holder.match(e) is NO_MATCH for e in narrowed.targets)

    # Into calls.

    def callees(self, cursor: Cursor, site: Site) -> list[Callee]:
        found, given = cursor.routine.callees(site).found, cursor.context.procedures
        return [e for e in found if given.get(e.target.key, e.key) == e.key] if given else found

    def meet_argument(
        self, cursor: Cursor, holder: Holder, event: Access, site: Site, match: Match
    ) -> bool:
        index, place = site.arguments.index(event), event.place
        assert place is not None
        marker = ">" if place.pointer is place else ""
        is_coarse = site.form.actuals[index].traits & modes.COARSE != 0
        paths = cursor.routine.flow.outcomes[site.index].arguments[index]
        for relation in match.relations:
            self.pass_argument(cursor, event, index, marker, "" if is_coarse else relation.rest)
        if not any(flags & modes.WRITE for flags in paths.values()):
            return False
        flags = flags_on(paths, marker + match.relations[0].rest)
        if flags & MOVES:
            self.lose_name(cursor, holder, event)
        is_certain = not is_coarse and not place.variable.traits & places.VOLATILE
        return is_certain and flags & modes.KILL != 0 and match.is_held()

    def meet_aliased_argument(
        self, cursor: Cursor, holder: Holder, event: Access, site: Site
    ) -> None:
        touches = cursor.routine.flow.touches(event)
        self.work += len(touches) // 4
        place = event.place
        assert place is not None
        rests: dict[str, None] = {}
        for touch in touches:
            if touch.flags & self.wanted and holder.match(touch.place).aliased:
                rests[relate(place.path, touch.place.path).rest] = None
                if holder is self.anything:
                    rests = {"": None}
                    break
        index = site.arguments.index(event) if rests else 0
        is_coarse = bool(rests) and site.form.actuals[index].traits & modes.COARSE != 0
        for rest in [""] if is_coarse or len(rests) > FEW_PARTS else list(rests):
            self.pass_argument(cursor.doubting(steps.ALIAS), event, index, "", rest)

    def pass_argument(
        self, cursor: Cursor, event: Access, index: int, marker: str, rest: str
    ) -> None:
        """Look into each callee that may touch this part of an actual."""
        site, place, routine = event.site, event.place, cursor.routine
        assert site is not None and place is not None
        for callee in self.callees(cursor, site):
            for dummy in callee.dummies_of(index):
                if self.forward and dummy.traits & modes.COPIED and not has_pointer(rest):
                    self.step_at(cursor, event, rest, steps.READ)
                if self.may_touch(callee, dummy, marker + rest):
                    at = self.step_at(cursor, event, rest, steps.CALL)
                    self.later(at, partial(self.enter_by, Call(at, site, callee), dummy.name, rest))
        if routine.callees(site).lacks_one:
            flags = flags_on(routine.flow.outcomes[site.index].arguments[index], marker + rest)
            if flags & self.wanted and (self.forward or not self.is_input(place)):
                is_plain = not rest and not site.form.traits & modes.UNLISTED
                cursor = cursor.doubting("" if is_plain else steps.UNKNOWN_CALL)
                self.reach_missing(self.step_at(cursor, event, rest, steps.CALL), site)

    def is_input(self, place: Place) -> bool:
        return not self.solver.distrust_intent and places.is_input(place.key())

    def reach_missing(self, cursor: Cursor, site: Site) -> None:
        cursor.ends(steps.MISSING)
        cursor = cursor.doubting(steps.UNKNOWN_CALL)
        self.later(cursor, partial(self.pass_missing_once, cursor, site))

    def pass_missing_once(self, cursor: Cursor, site: Site) -> None:
        if self.is_new(cursor, (cursor.context, site)):
            self.pass_missing(cursor, site)

    def meet_call(self, cursor: Cursor, holder: Holder, site: Site) -> bool:
        """Take what a call may do to a holder that it is not given."""
        routine, variable = cursor.routine, holder.variable
        if not holder.is_addressable and not variable.traits & (places.EXPOSED | places.CAPTURED):
            return False
        outcome = routine.flow.outcomes[site.index]
        callees = self.callees(cursor, site)
        touched = outcome.reads if self.forward else outcome.writes
        is_unknown = outcome.traits & (
            modes.READS_ANYTHING if self.forward else modes.WRITES_ANYTHING
        )
        if not holder.is_unnamed:
            self.meet_by_name(cursor, holder, site, callees, touched)
        heeds_doubts = holder.is_unnamed or not self.is_coarse()
        if heeds_doubts and ((is_unknown and holder.is_exposed) or is_pending(holder, outcome)):
            self.call_step(cursor.doubting(steps.UNKNOWN_CALL), holder, site).ends(steps.MISSING)
        bits = holder.bits(self.solver.table)
        by_pointer = outcome.traits & modes.target_traits(self.wanted) or touched & bits.aliased
        may_alias = heeds_doubts and holder.is_addressable and bool(callees)
        if may_alias and (by_pointer or outcome.missing or outcome.slots):
            at = self.call_step(cursor.doubting(steps.ALIAS), holder, site)
            self.later(at, partial(self.enter_for_aliases, at, holder, site))
        if outcome.writes & bits.moving:
            self.lose_name(cursor, holder, site.marker)
        return outcome.kills & bits.replacing != 0

    def meet_by_name(
        self, cursor: Cursor, holder: Holder, site: Site, callees: list[Callee], touched: int
    ) -> None:
        routine, sketches = cursor.routine, self.sketches
        for target in holder.targets:
            if not target.variable.traits & (places.SUMMARISED | places.CAPTURED):
                continue
            own = routine.holder(target, "")
            if routine.owns(own) and not routine.body.unit.contains:
                continue
            is_found = False
            for callee in callees:
                mask = sketches.touched(callee.effects) | sketches.touched_indirectly(callee) >> 1
                if mask & own.bits(self.solver.table).named:
                    is_found = True
                    at = self.call_step(cursor, own, site)
                    self.later(at, partial(self.enter_with, Call(at, site, callee), own))
            passes = site.form.traits & modes.PASSES_PROCEDURES != 0
            may_call_back = not is_found or (passes and routine.callees(site).lacks_one)
            if may_call_back and touched & own.bits(self.solver.table).named:
                at = self.call_step(cursor, own, site)
                self.later(at, partial(anywhere, self, at, own))

    def call_step(self, cursor: Cursor, holder: Holder, site: Site) -> Cursor:
        return self.step(cursor, site.stmt, site.offset, holder.place.name, steps.CALL)

    def enter_for_aliases(self, cursor: Cursor, holder: Holder, site: Site) -> None:
        unnamed = self.unnamed_for(holder)
        for callee in self.callees(cursor, site):
            effects = callee.effects
            if (
                effects.traits & modes.target_traits(self.wanted)
                or self.sketches.touched_indirectly(callee)
                or self.sketches.touched(effects) & holder.bits(self.solver.table).aliased
            ):
                self.enter_with(Call(cursor, site, callee), unnamed)

    def enter_with(self, call: Call, holder: Holder) -> None:
        routine = self.routines.called(call.callee)
        self.enter(call, routine, routine.adopt(holder))

    def enter_by(self, call: Call, dummy: str, rest: str) -> None:
        routine = self.routines.called(call.callee)
        symbol = routine.scope.symbols.get(dummy)
        if symbol is not None:
            self.enter(call, routine, routine.named(symbol, rest))

    def enter(self, call: Call, routine: Routine, holder: Holder) -> None:
        context = self.context_for(call, routine, holder)
        key = (call.cursor.context, call.site, call.callee)
        if key not in context.calls:
            context.calls[key] = call
            for leaving, inside in context.exits.items():
                self.go_back(call, call.cursor.step, inside.doubt, leaving)
        self.walk(Cursor(call.cursor.step, context, call.cursor.doubt), holder, None, SEEKING)

    # Out of calls.

    def leave(self, cursor: Cursor, holder: Holder) -> None:
        """Go on in the callers with what outlives the routine."""
        context = cursor.context
        if not self.is_new(cursor, (context, holder)):
            return
        if context.is_free:
            self.later(cursor, partial(self.leave_for_any_caller, cursor, holder))
            return
        is_first = context.exits.setdefault(holder, cursor) is cursor
        for number, call in enumerate(context.calls.values()):
            if number and not is_first:
                break
            self.go_back(call, call.cursor.step if number else cursor.step, cursor.doubt, holder)

    def go_back(self, call: Call, step: Step, doubt: str, holder: Holder) -> None:
        cursor = Cursor(step, call.cursor.context, call.cursor.doubt or doubt)
        call = Call(call.cursor.doubting(doubt), call.site, call.callee)
        self.later(cursor, partial(self.go_on, cursor, call, holder))

    def go_on(self, cursor: Cursor, call: Call, holder: Holder) -> None:
        if self.routines.called(call.callee).owns(holder):
            self.come_out(cursor, call, holder)
        else:
            self.walk_from_call(cursor, cursor.routine.adopt(holder), call.site.marker)

    def walk_from_call(self, cursor: Cursor, holder: Holder, event: Access) -> None:
        site = event.site
        repeats = site is not None and cursor.routine.flow.outcomes[site.index].repeats
        self.walk(cursor, holder, event, manner_at(event) | (AGAIN if repeats else 0))

    def leave_for_any_caller(self, cursor: Cursor, holder: Holder) -> None:
        routine = cursor.routine
        if routine.is_main:
            self.reach_beginning(cursor, holder)
            return
        for caller, site, callee in self.routines.calling(routine):
            at = self.free(cursor, caller)
            call = Call(at, site, callee)
            call.is_free = True
            self.go_on(at, call, holder)
        if not holder.is_unnamed and self.sketches.is_entered_unseen(routine.scope.key):
            unit = routine.body.unit
            at = self.step(cursor, unit, unit.name.start, holder.place.name, steps.BOUNDARY)
            at.ends(steps.NO_CALLER)
            self.later(at, partial(go_outside, self, at, holder))


def manner_at(event: Access) -> int:
    """A name that was bound to a pointer's target keeps it, whatever happens to the pointer."""
    return LASTING if event.mode & modes.DETACHED else VALUE


def is_pending(holder: Holder, outcome: Outcome) -> bool:
    return holder.variable.traits & places.PENDING != 0 and outcome.traits & modes.USES_BUFFERS != 0
