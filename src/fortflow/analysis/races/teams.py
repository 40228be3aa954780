"""Which touches two threads of a team, or two iterations of a loop, can make at the same time.

Invariant: whatever may be a barrier is taken for one. That includes a call that is not followed,
a FLUSH under a test, and a loop that may be waiting for a flag.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.directives.sharing import mapped
from fortflow.analysis.races import regions, walk
from fortflow.analysis.races import terms as t
from fortflow.analysis.races.directed import constant_in, directive_of
from fortflow.analysis.races.frames import Entered, Loop
from fortflow.analysis.races.locks import ATOMIC, Locks, exclude, exclusions
from fortflow.analysis.races.meetings import MAX_TURNS, Relation
from fortflow.analysis.races.pairs import Race, races_among
from fortflow.analysis.races.slices import Slices
from fortflow.analysis.races.walk import Step, Touch, Walk
from fortflow.syntax import statements as s

_SHARING: Final = {
    regions.THREADS: ("do", "loop", "sections", "single", "workshare", "master", "masked"),
    regions.TEAMS: ("distribute", "loop", "workdistribute"),
}
_LOOPS: Final = ("do", "loop", "distribute", "simd", "taskloop")
_PRIMARY: Final = ("master", "masked")


@final
class Role:
    """Which threads run a statement."""

    def __init__(self) -> None:
        self.work: Entered | None = None  # what shares it out; without that, all run it
        self.word = ""
        self.is_bound = True  # no other team has started round it
        self.loops: list[Loop] = []  # whose iterations are shared out


@final
class Situation:
    def __init__(self, role: Role, phase: int, section: int, held: list[str]) -> None:
        self.role = role
        self.phase = phase  # the barriers before it
        self.section = section
        self.held = held
        self.slices: list[set[str]] = []  # for each loop, what parts its iterations


@final
class Lap:
    """A loop that every thread runs, with a barrier in it."""

    def __init__(self, loop: Loop | None, phase: int) -> None:
        self.loop = loop
        self.first = phase
        self.last = phase


@final
class Team:
    def __init__(self, walked: Walk) -> None:
        self.region = walked.region
        self.touches: list[Touch] = []
        self._situations: dict[Touch, Situation] = {}
        self._roles: dict[Entered, Role] = {}
        self._slices = Slices(self.region.terms)
        self._phase = 0
        self._section = 0
        self._locks = Locks(self.region.routine.flow.solver)
        self._open: list[Lap] = []
        self._laps: dict[Loop, Lap] = {}
        self._by_key: dict[str, list[Touch]] = {}
        for step in walked.steps:
            self._take(step)

    def races(self) -> list[Race]:
        touches = [each for each in self.touches if self._is_shared(each)]
        found = races_among(self.region, touches, self.relate)
        for race in found:
            one, other = self._situations[race.write].role, self._situations[race.other].role
            race.no_barrier = one.work is not other.work
        return found

    # Following the walk.

    def _role(self, around: list[Entered]) -> Role:
        found = self._roles.get(around[-1]) if around else Role()
        if found is None:
            found = self._roles[around[-1]] = Role()
            kind = self.region.kind
            words = [(each, word) for each in around for word in each.directive.constructs]
            start = [word for _, word in words].index(kind) + int(self.region.is_team())
            for entered, word in words[start:]:
                if word in ("parallel", "teams", "target"):
                    found.is_bound = False
                elif found.is_bound and found.work is None and word in _SHARING.get(kind, (kind,)):
                    found.work, found.word = entered, word
            if found.work is not None and found.word in _LOOPS:
                frame = found.work.frame
                found.loops = [frame.loop(each) for each in frame.routine.loops_of(found.work.nest)]
        return found

    def _take(self, step: Step) -> None:
        around, entered = step.frame.around(step.position), step.entered
        role = self._role(around if entered is None else [*around, entered])
        is_common = role.work is None and role.is_bound
        if step.touch is not None:
            self._add(step.touch, role, around)
        elif step.kind == walk.CLOSE and entered is not None:
            has_barrier = self.region.kind == regions.THREADS and role.word not in _PRIMARY
            is_own = role.work is entered and role.is_bound
            self._phase += int(has_barrier and is_own and step.frame.routine.waits(entered.nest))
        elif step.kind == walk.DIRECTIVE:
            stmt = step.statement()
            assert isinstance(stmt, s.Directive)
            self._section += int(stmt.name == "section" and role.is_bound)
            self._phase += int(stmt.name == "barrier" and role.is_bound)
            self._phase += int(stmt.name == "flush" and _may_follow_a_flag(step))
        elif step.kind == walk.CALL or step.kind == walk.LOCK:
            self._locks.take(step)
            self._phase += int(is_common and _may_wait(step))
        elif step.kind == walk.LOOP_START:
            self._start_loop(step, is_common)
        elif step.kind == walk.LOOP_END and self._open:
            lap = self._open.pop()
            lap.last = self._phase
            if lap.loop is not None and lap.last > lap.first:
                self._laps[lap.loop] = lap

    def _start_loop(self, step: Step, is_common: bool) -> None:
        context = step.frame.routine.structure.contexts[step.position].loop
        is_counted = context is not None and context.control is not None
        self._phase += int(not is_counted)
        loop = (
            step.frame.loop(context) if context is not None and is_counted and is_common else None
        )
        self._open.append(Lap(loop, self._phase))

    def _add(self, touch: Touch, role: Role, around: list[Entered]) -> None:
        if not touch.location.is_shared():
            return
        held = exclusions(around) + self._locks.held()
        if self.region.kind == regions.TEAMS:
            held = [each for each in held if each == ATOMIC]  # the others hold within one team
        situation = self._situations[touch] = Situation(role, self._phase, self._section, held)
        situation.slices = [self._slices.of(touch, loop) for loop in role.loops]
        self._by_key.setdefault(touch.location.key, []).append(touch)
        self.touches.append(touch)

    def _is_shared(self, touch: Touch) -> bool:
        region, location, nest = self.region, touch.location, self.region.nest
        if region.is_team() or region.kind == regions.TASK_LOOP or nest is None:
            return True
        if region.kind == regions.ORPHAN:
            # Each thread has its own arguments and locals, which may choose its own elements.
            is_spread = any(len(each) > 0 for each in self._situations[touch].slices)
            if location.variable.traits & places.TRANSIENT:
                return is_spread and location.variable.traits & places.DUMMY != 0
            return is_spread or not any(each.terms for each in location.subscripts())
        is_carried = location.is_scalar() and _is_carried(self._by_key[location.key])
        if region.kind == regions.LANES:
            return is_carried or not location.is_scalar()  # a temporary gets a vector of its own
        name, routine = location.parts[0].name, region.routine
        outer = [*routine.around(nest.first, region.family), nest]
        has_lanes = len(nest.clauses("vector", "worker")) > 0
        if not has_lanes and any(name in routine.listed(each, "") for each in outer):
            return False
        if not location.is_scalar():
            return True
        if any(e.name == name for each in outer for e in mapped(each.scope, directive_of(each))):
            return True
        return is_carried and (has_lanes or not nest.clauses("gang"))

    # Two touches.

    def relate(self, first: Touch, second: Touch) -> Relation | None:
        one, other = self._situations[first], self._situations[second]
        if exclude(one.held, other.held):
            return None
        work = one.role.work
        if work is not None and work is other.role.work:
            return self._in_one_construct(first, second, work)
        if one.role.word in _PRIMARY and other.role.word in _PRIMARY:
            return None
        if first.combines and second.combines and work is not None:
            return None
        relation = self._across_barriers(first, second)
        if relation is None:
            return None
        relation.primary = (one.role.word in _PRIMARY, other.role.word in _PRIMARY)
        if not first.combines and not second.combines and _are_alike(one.role, other.role):
            relation.apart = list(zip(one.role.loops, other.role.loops, strict=True))
        return relation

    def _across_barriers(self, first: Touch, second: Touch) -> Relation | None:
        """Relate two touches with no barrier between them, in one turn of a loop or in two."""
        one, other = self._situations[first].phase, self._situations[second].phase
        if one != other and not self._laps:
            return None
        relation = Relation()
        is_met = one == other
        for loop in first.way().loops:
            lap = self._laps.get(loop)
            if loop not in second.way().loops:
                break
            if lap is not None and not is_met and (one, other) == (lap.first, lap.last):
                relation.tied[loop], is_met = -1, True
            elif lap is not None or self._is_shared_out(first) or self._is_shared_out(second):
                relation.tied[loop] = 0
        return relation if is_met else None

    def _is_shared_out(self, touch: Touch) -> bool:
        return self._situations[touch].role.work is not None

    def _in_one_construct(self, first: Touch, second: Touch, work: Entered) -> Relation | None:
        one, other = self._situations[first], self._situations[second]
        role, relation = one.role, Relation()
        if role.word == "sections":
            if one.section == other.section or one.phase != other.phase:
                return None
        elif (
            not role.loops
            or _is_pipeline(work)
            or _is_combined_by(first, second, work)
            or all(not a.isdisjoint(b) for a, b in zip(one.slices, other.slices, strict=True))
        ):
            return None
        relation.apart = [(loop, loop) for loop in role.loops]
        for loop in first.way().loops:
            if loop in role.loops or loop not in second.way().loops:
                break
            relation.tied[loop] = 0
        if self.region.kind == regions.LANES:
            if first is second or len(role.loops) > 1:
                return None
            # Lanes keep the order of the text, so only the later touch can be overtaken.
            relation.within = constant_in(work.nest, "safelen") or (
                2 if work.nest.clauses("safelen") else MAX_TURNS
            )
        return relation


def _is_carried(touches: list[Touch]) -> bool:
    """Tell whether an iteration begins by reading a scalar, which is then no temporary."""
    first = touches[0]
    is_updated = any(each.writes and each.line is first.line for each in touches[:4])
    return not first.writes and (is_updated or not first.way().tests)


def _may_wait(step: Step) -> bool:
    site = step.site
    if site is None or site.name.startswith("omp_") or site.form.traits & modes.UNLISTED:
        return False
    stmt = step.frame.routine.structure.statement(step.position)
    return isinstance(stmt, s.Call) and stmt.callee.start == site.offset


def _may_follow_a_flag(step: Step) -> bool:
    structure = step.frame.routine.structure
    context = structure.contexts[step.position]
    is_chosen = context.outer is not None and step.frame.is_inside(context.first)
    return is_chosen or len(structure.knots) > 0


def _is_pipeline(work: Entered) -> bool:
    """Tell whether a loop orders its iterations itself, with DOACROSS or SCAN."""
    if any(clause.values for clause in work.nest.clauses("ordered")):
        return True
    return any("inscan" in clause.modifiers for clause in work.nest.clauses("reduction"))


def _is_combined_by(first: Touch, second: Touch, work: Entered) -> bool:
    own = 2 * work.nest.first
    return any(e.combines and e.frame is work.frame and e.position == own for e in (first, second))


def _are_alike(one: Role, other: Role) -> bool:
    """Tell whether two loops may give the same iterations to the same threads."""
    if one.work is None or other.work is None or not one.loops:
        return False
    if len(one.loops) != len(other.loops):
        return False
    for work in (one.work, other.work):
        words = [word for clause in work.nest.clauses("schedule") for word in clause.modifiers]
        if "dynamic" in words or "guided" in words:
            return False
    for mine, theirs in zip(one.loops, other.loops, strict=True):
        if t.number(mine.end.minus(mine.start).minus(theirs.end).plus(theirs.start)):
            return False
    return one.word == other.word and one.word != "distribute"
