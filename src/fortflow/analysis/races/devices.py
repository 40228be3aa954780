"""Reads of data that only the other of host and device has.

Invariant: a variable is followed only from a directive that puts it on the device. Whatever may
bring the two copies together, such as a call that is not followed, is taken to do so.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.directives import sharing
from fortflow.analysis.directives.regions import is_for_device
from fortflow.analysis.races import walk
from fortflow.analysis.races.directed import Directed, is_understood
from fortflow.analysis.races.families import FAMILIES
from fortflow.analysis.races.frames import Entered, Frame
from fortflow.analysis.races.locations import Location, key_of
from fortflow.analysis.races.meetings import Relation, meeting
from fortflow.analysis.races.walk import Step, Touch, Walk
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import variable_of
from fortflow.semantics.lookup import find
from fortflow.source.lines import INACTIVE, OPENACC, VARIES
from fortflow.syntax.expressions import Apply, Expr, Name
from fortflow.syntax.statements import Clause, Directive

MAX_WRITES: Final = 4  # to one variable, that a read is compared with
MAX_SEARCHES: Final = 200  # for one variable
_HOLDING: Final = ("present", "no_create")  # these put nothing on the device
_ADDRESSES: Final = (
    *("attach", "detach", "deviceptr", "device_resident", "use_device", "is_device_ptr"),
    *("has_device_addr", "use_device_ptr", "use_device_addr"),
)


@final
class Origin:
    """The directive that a variable is followed from. `name` is what its routine calls it."""

    def __init__(self, frame: Frame, position: int, name: str) -> None:
        self.frame = frame
        self.position = position
        self.name = name


@final
class Stale:
    def __init__(self, read: Touch, write: Touch, on_device: bool, origin: Origin) -> None:
        self.read = read
        self.write = write
        self.on_device = on_device  # where it is read
        self.origin = origin
        self.is_present = True  # there are two copies between the write and the read


@final
class Kept:
    """A variable that a routine has on a device."""

    def __init__(self, name: str, key: str, directive: Directive) -> None:
        self.name = name
        self.key = key
        self.line = directive.line
        self.family = directive.family
        self.stays = False  # it may be there when the routine has returned


@final
class State:
    """The two copies of one variable."""

    def __init__(self) -> None:
        self.count = 0  # the directives that keep it on the device
        self.origin: Origin | None = None
        self.since = 0  # the order of the last touch before it came there
        self.writes: list[Touch] = []  # those that only one side has
        self.by_device = False
        self.is_lost = False  # it may be on the device, or not
        self.is_aliased = False
        self.searches = MAX_SEARCHES


@final
class Listed:
    def __init__(self, name: str, location: Location, clause: Clause, action: int) -> None:
        self.name = name
        self.location = location
        self.clause = clause
        self.action = action


def is_kernel(directive: Directive) -> bool:
    if directive.family == OPENACC:
        return directive.constructs[0] in ("parallel", "kernels", "serial")
    return directive.constructs[0] == "target"


def kept_by(routine: Directed) -> list[Kept] | None:
    """Return None if the routine has no directive for a device."""
    body = routine.body
    found: dict[tuple[int, str], Kept] = {}
    has_any = False
    for index, stmt in enumerate(body.unit.body):
        if (
            not isinstance(stmt, Directive)
            or stmt.family not in FAMILIES
            or not is_for_device(stmt)
        ):
            continue
        has_any = True
        scope = body.scopes[index]
        names = [each.name for each in sharing.mapped(scope, stmt) if each.action & sharing.KEEPS]
        declared = _declared_in(routine, index) if is_kernel(stmt) else []
        for name in [] if _is_unsure(stmt) else names + declared:
            symbol = find(scope, name)
            variable = None if symbol is None else body.variables.get(symbol)
            if variable is not None:
                kept = found.setdefault((stmt.family, name), Kept(name, key_of(variable), stmt))
                is_lasting = stmt.name.endswith("enter data") or name in declared
                kept.stays |= is_lasting and variable.traits & places.OUTLIVES != 0
    return list(found.values()) if has_any else None


def _declared_in(routine: Directed, index: int) -> list[str]:
    """Return the variables of a kernel that a declaration keeps on the device."""
    found: dict[str, None] = {}
    for nest in routine.nests_in(index, index):
        for event in routine.history.within(2 * nest.first, 2 * nest.last + 1):
            symbol = event.access.symbol
            if symbol is not None and symbol.attributes & sym.ON_DEVICE:
                found[event.access.name.partition("%")[0]] = None
    return list(found)


@final
class Devices:
    def __init__(self, walked: Walk) -> None:
        self.found: dict[str, Stale] = {}  # the first of each variable
        self._states: dict[str, State] = {}
        self._kernel: Entered | None = None
        self._order = -1
        self._unsure = 0  # open regions that may run on either side
        self._follow(walked.steps)

    def _follow(self, steps: list[Step]) -> None:
        """An outermost loop is taken twice, since one turn may read what the last has left."""
        starts: list[int] = []  # of the open loops on the host
        for index, step in enumerate(steps):
            self._take(step)
            if step.kind == walk.LOOP_START and self._kernel is None:
                starts.append(index)
            elif step.kind == walk.LOOP_END and self._kernel is None and starts:
                first = starts.pop()
                for again in [] if starts else steps[first:index]:
                    self._take(again)

    def _state(self, location: Location) -> State:
        state = self._states.get(location.key)
        if state is None:
            state = self._states[location.key] = State()
            state.is_aliased = location.variable.traits & places.TARGET != 0
            state.is_aliased |= location.parts[0].is_pointer or location.variable.extent is not None
        return state

    def _take(self, step: Step) -> None:
        entered = step.entered
        if step.touch is not None:
            self._touch(step.touch)
        elif step.kind == walk.CALL and step.site is not None:
            self._call(step, step.site)
        elif step.kind == walk.DIRECTIVE:
            stmt = step.statement()
            assert isinstance(stmt, Directive)
            if is_for_device(stmt):
                self._move(step, stmt)
        elif entered is not None and is_for_device(entered.directive):
            self._region(step, entered, step.kind == walk.OPEN)

    def _region(self, step: Step, entered: Entered, opens: bool) -> None:
        directive = entered.directive
        if _is_unsure(directive) and is_kernel(directive):
            self._unsure += 1 if opens else -1
        if is_kernel(directive) and (self._kernel is None or self._kernel is entered):
            self._kernel = entered if opens else None
        for item in self._items(step, directive):
            if opens:
                self._enter(step, item)
            else:
                self._leave(item)

    def _move(self, step: Step, directive: Directive) -> None:
        for item in self._items(step, directive):
            if directive.name.endswith("enter data"):
                self._enter(step, item)
            elif directive.name.endswith("exit data"):
                self._leave(item)
            else:
                self._settle(self._state(item.location), item.action)

    def _items(self, step: Step, directive: Directive) -> list[Listed]:
        """Return the whole variables that it keeps or moves, and give up on the others."""
        found: list[Listed] = []
        for clause in directive.clauses:
            action = sharing.device_action(directive, clause)
            if action and (clause.blocks or not clause.understood):
                self._forget(False)
            for item in clause.items if action else []:
                name = variable_of(item)
                location = step.frame.designators.named(name, step.position)
                if location is None or self._state(location).is_aliased:
                    self._forget(True, "" if location is None else location.key)
                if location is None:
                    continue
                state = self._state(location)
                if (
                    _is_unsure(directive)
                    or not _is_variable(item)
                    or not _is_plain(clause)
                    or len(location.parts) > 1
                    or not location.is_shared()
                ):
                    state.writes, state.is_lost = [], True
                else:
                    found.append(Listed(name, location, clause, action))
        return found

    def _forget(self, only_aliased: bool, spared: str = "") -> None:
        for key, state in self._states.items():
            if key != spared and (state.is_aliased or not only_aliased):
                state.writes = []

    def _settle(self, state: State, action: int) -> None:
        """Move a variable. Either way, what the other side had is gone."""
        if action & (sharing.TO_DEVICE | sharing.FROM_DEVICE):
            state.writes = []

    def _enter(self, step: Step, item: Listed) -> None:
        state, location = self._state(item.location), item.location
        is_new = state.count == 0 and not _is_declared(location)
        if is_new:
            state.origin, state.since = Origin(step.frame, step.position, item.name), self._order
            is_empty = not item.action & sharing.TO_DEVICE and item.clause.name not in _HOLDING
            if not is_empty or state.by_device or location.variable.traits & places.OUTLIVES:
                state.writes = []
        elif _is_always(item.clause):
            self._settle(state, item.action)
        state.count += 1
        if item.clause.name in _HOLDING and is_new:
            state.count += 1  # a caller keeps it there

    def _leave(self, item: Listed) -> None:
        state = self._state(item.location)
        state.count = max(state.count - 1, 0)
        is_release = item.action & sharing.RELEASES != 0
        if is_release or state.count == 0 or _is_always(item.clause):
            self._settle(state, item.action & sharing.FROM_DEVICE)
        if is_release or (state.count == 0 and not state.by_device):
            state.count = 0
            state.writes = state.writes if state.by_device else []

    def _call(self, step: Step, site: Site) -> None:
        outcome = step.frame.routine.flow.outcomes[site.index]
        if site.name.startswith(("acc_", "omp_target_")):
            for state in self._states.values():
                state.writes, state.is_lost = [], True
        elif outcome.traits & modes.WRITES_ANYTHING or step.is_cut_short:
            for state in self._states.values():
                if state.writes and not _is_local(state.writes[0].location):
                    state.writes = []

    def _touch(self, touch: Touch) -> None:
        location, self._order = touch.location, touch.order
        if not location.is_shared():
            return
        state, on_device = self._state(location), self._kernel is not None
        if (
            self._unsure
            or not touch.certain
            or len(location.parts) > 1
            or state.is_lost
            or (on_device and not self._is_mapped(touch))
        ):
            state.writes = []
        elif touch.writes:
            if state.by_device != on_device:
                state.writes, state.by_device = [], on_device
            if on_device and state.origin is None:
                state.origin = Origin(touch.frame, touch.position, touch.name)
            state.writes = [*state.writes[1 - MAX_WRITES :], touch]
        elif state.by_device != on_device and location.key not in self.found:
            self._read(state, touch, on_device)

    def _is_mapped(self, touch: Touch) -> bool:
        """Tell whether a kernel uses the copy on the device, and no new one of its own."""
        location, kernel = touch.location, self._kernel
        if _is_declared(location):
            return True
        if kernel is None or not self._state(location).count:
            return False
        if not location.is_scalar():
            return True
        nests = kernel.frame.routine.around(kernel.nest.first, OPENACC)
        clauses = [c for e in [*nests, kernel.nest] if e.directive for c in e.directive.clauses]
        items = [variable_of(item) for each in clauses if _is_plain(each) for item in each.items]
        return touch.frame is kernel.frame and touch.name in items

    def _read(self, state: State, read: Touch, on_device: bool) -> None:
        origin = state.origin or Origin(read.frame, read.position, read.name)
        for write in reversed(state.writes):
            state.searches -= 1
            if state.searches < 0:
                return
            relation = Relation()
            relation.is_one_thread = True
            common = [loop for loop in write.way().loops if loop in read.way().loops]
            relation.tied = dict.fromkeys(common, 0)
            if write.order > read.order:
                if not common:
                    continue
                relation.tied = {common[0]: 1}
            if _may_both_run(write, read) and meeting(write, read, relation) is not None:
                stale = self.found[read.location.key] = Stale(read, write, on_device, origin)
                is_kept = state.count > 0 and state.since < write.order
                stale.is_present = is_kept or _is_declared(read.location)
                return


def _may_both_run(write: Touch, read: Touch) -> bool:
    """Two different tests may be what chooses between host code and device code."""
    mine = {each.key() for each in write.way().tests if each.terms and each.level() == 0}
    theirs = {each.key() for each in read.way().tests if each.terms and each.level() == 0}
    return mine <= theirs or theirs <= mine


def _is_unsure(directive: Directive) -> bool:
    if directive.line.flags & (INACTIVE | VARIES) or not is_understood(directive):
        return True
    return any(e.name == "if" or (e.name == "self" and not e.items) for e in directive.clauses)


def _is_variable(item: Expr) -> bool:
    return isinstance(item.base if isinstance(item, Apply) else item, Name)


def _is_plain(clause: Clause) -> bool:
    """Tell whether it is about the host's data and its copy, and not about an address."""
    return clause.name not in _ADDRESSES


def _is_always(clause: Clause) -> bool:
    return any(word.startswith("always") for word in clause.modifiers)


def _is_declared(location: Location) -> bool:
    symbol = location.variable.data.symbol
    return symbol is not None and symbol.attributes & sym.ON_DEVICE != 0


def _is_local(location: Location) -> bool:
    return not location.variable.traits & (places.EXPOSED | places.OUTLIVES | places.TARGET)
