"""Finds the uses of what is not allocated: not yet, or no longer.

Invariant: whatever may write a descriptor, under any name or in any call, counts as allocating it.
"""

from typing import Final, NamedTuple, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.actions import has_option
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place, Variable, read_root
from fortflow.analysis.faults.arguments import has_bodies
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.steps import Steps
from fortflow.analysis.faults.threads import is_unordered
from fortflow.analysis.faults.tracking import ELUSIVE, is_hidden, starts_undefined
from fortflow.checks.dataflow.evidence.assumptions import STATUS
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.dataflow.evidence.nesting import NOWHERE
from fortflow.checks.dataflow.evidence.operands import PART, PLAIN, UNNEEDED, Operands
from fortflow.checks.dataflow.evidence.paths import ANY_NUMBER, MAX_GOALS, Quest, paths_of
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of

_SHAPES: Final = ("size", "shape", "lbound", "ubound")
_AIMED: Final = places.TRACKED | places.FRESH
_TAKES_ANY_STATUS: Final = sym.ALLOCATABLE | sym.POINTER | sym.OPTIONAL


class Freeing(NamedTuple):
    """A DEALLOCATE, or a call that reads and writes a descriptor, as one that deallocates does."""

    access: Access  # a call's marker, if the callee reaches the variable by its name
    descriptor: Place


def is_deallocation(access: Access) -> bool:
    stmt = action_of(access.stmt)
    is_object = access.mode & modes.STATUS_WRITE != 0 and access.site is None
    if is_object and isinstance(stmt, s.Call):
        return access.mode & modes.ANYTHING == modes.ANYTHING  # the source of MOVE_ALLOC
    return is_object and isinstance(stmt, s.Simple) and stmt.verb == "deallocate"


def deallocations(unit: Analyses) -> list[Freeing]:
    found: list[Freeing] = []
    for access in unit.body.accesses:
        if access.mode & modes.STATUS_WRITE and access.whole and is_deallocation(access):
            descriptor = None if access.place is None else access.place.descriptor
            if descriptor is not None and is_given_code(access.stmt):
                found.append(Freeing(access, descriptor))
    return found


def _rewritten(_: LoadedFile) -> dict[str, list[str]]:
    return {}


def _rewritten_by(unit: Analyses, key: str) -> list[str]:
    """Return the descriptors that a routine's own statements both read and write."""
    known = unit.file.shared(_rewritten)
    if key not in known:
        known[key] = []
        for node in unit.flow.solver.definitions(key)[:1]:
            sketch = node.sketch
            written = [at for at in sketch.writes if sketch.places[at].endswith(STATUS)]
            read = {at for step in sketch.steps for at in step.reads} if written else set()
            known[key] = [sketch.places[at] for at in written if at in read]
    return known[key]


def freeing_calls(unit: Analyses) -> list[Freeing]:
    body, flow = unit.body, unit.flow
    found: list[Freeing] = []
    variables: dict[str, Variable] = {}
    for site in body.sites:
        keys = _rewritten_by(unit, site.form.targets[0].key) if site.form.targets else []
        if not keys or not has_bodies(flow, site) or not is_given_code(site.stmt):
            continue
        paths: set[str] = set()
        for key in keys:
            root, _, path = key.rpartition("=")
            if "l" in root.partition("|")[0] and "d" in root.partition("|")[0]:
                paths.add(path.lstrip(">"))
                continue
            if not variables:
                variables.update({each.root(): each for each in body.variables.values()})
            if root not in variables:
                variables[root] = read_root(root, ">" * path.startswith(">"))
            found.append(Freeing(site.marker, variables[root].data.follow(path)))
        for access in site.arguments if paths else []:
            if access is not None and access.place is not None and access.whole:
                for touch in flow.touches(access):
                    is_written = touch.place.is_descriptor and touch.flags & modes.WRITE != 0
                    if is_written and path_from(access.place, touch.place) in paths:
                        found.append(Freeing(access, touch.place))
    return found


def path_from(whole: Place, descriptor: Place) -> str:
    """Return the path to its own descriptor, or to that of one of its parts."""
    return STATUS if descriptor is whole.descriptor else descriptor.path[len(whole.path) :]


@final
class Allocations:
    """What one routine does to some descriptors, and to the data behind them."""

    def __init__(self, unit: Analyses, descriptors: list[Place]) -> None:
        self._unit = unit
        self._paths = paths_of(unit)
        self._operands = Operands(unit.scope)
        self._users: dict[Place, list[Access]] = {}
        self._writers: dict[Place, list[Access]] = {}
        self._namesakes: dict[str, list[Access]] = {}  # the writers of components' descriptors
        self._is_unordered: bool | None = None
        self._has_writers = False
        wanted = set(descriptors)
        for access in unit.body.accesses:
            if access.place is not None:
                for guard in access.place.guards:
                    if guard in wanted:
                        self._users.setdefault(guard, []).append(access)
        self._pointers: dict[Place, list[Variable]] = {}  # the locals with one target, by its guard
        for pointer in unit.body.variables.values():
            if len(pointer.sources) == 1 and pointer.traits & _AIMED == places.TRACKED:
                for guard in pointer.sources[0].guards:
                    self._pointers.setdefault(guard, []).append(pointer)

    def _add_writer(self, access: Access) -> None:
        for touch in self._unit.flow.touches(access):
            if touch.flags & modes.WRITE:
                self._writers.setdefault(touch.place, []).append(access)
                if touch.place.is_descriptor:
                    self._namesakes.setdefault(_last_name(touch.place), []).append(access)

    def writers(self, descriptor: Place) -> list[Access]:
        flow, variable = self._unit.flow, descriptor.variable
        for access in [] if self._has_writers else self._unit.body.accesses:
            if access.site is not None or access.mode & (modes.WRITE | modes.STATUS_WRITE):
                self._add_writer(access)
        self._has_writers = True
        found: list[Access] = []
        holder: Place | None = descriptor
        while holder is not None:
            found += self._writers.get(holder, [])
            holder = holder.outer
        for guard in descriptor.guards:
            found += self._writers.get(guard, [])
        is_remote = descriptor.pointer is not None or variable.traits & places.TARGET
        if is_remote:
            found += self._namesakes.get(_last_name(descriptor), [])
        if is_remote or variable.traits & (places.EXPOSED | places.CAPTURED):
            question, calls = flow.question(descriptor), self._unit.body.calls
            found += [x.marker for x in calls if question.unseen(flow.outcomes[x.index]).writes]
            self._paths.work -= len(calls) // 8
        return found

    def use_after(self, freeing: Freeing, in_callee: bool) -> list[Access]:
        """Return the first use that follows, or with `in_callee` the markers of some calls."""
        access, descriptor = freeing
        nesting = self._paths.nesting
        start = nesting.position(access)
        if start == NOWHERE or self._paths.work < 0:
            return []
        first = min([start, *nesting.loops(start)[:1]])
        users = self._callers(descriptor) if in_callee else self._users.get(descriptor, [])
        users = users if in_callee else users + self._dangling(freeing, start)
        users = [x for x in users if nesting.position(x) >= first and x.stmt is not access.stmt]
        if not users or not self._is_followed(descriptor):
            return []
        uses = {nesting.position(x): x for x in users if in_callee or self._needs(x, descriptor)}
        if first < start and access.site is None and self._needs(access, descriptor):
            uses[start] = access  # in the next turn
        writers = self.writers(descriptor) if uses else []
        if access.site and any(
            x.stmt is access.stmt and x.site is not access.site for x in writers
        ):
            return []  # as when a finaliser runs before an assignment
        ends = {nesting.position(each) for each in writers}
        quest = Quest(start, ends, set(uses) - (ends if in_callee else set()), 1)
        quest.doubts_data = True
        return self._search(quest, descriptor, uses)[: None if in_callee else 1]

    def suspects(self, freeing: Freeing) -> list[Access]:
        """Return the next few mentions in the text. Few such calls deallocate, so this is cheap."""
        access, descriptor = freeing
        users = [*self._users.get(descriptor, []), *self._callers(descriptor)]
        later = [x for x in users if x.order > access.order and x.stmt is not access.stmt]
        found: list[Access] = []
        for each in sorted(later, key=_order):
            if len(found) == MAX_GOALS or (each.mode & modes.STATUS_WRITE and found):
                break
            if each.place is None or self._needs(each, descriptor):
                found.append(each)
        return found

    def _dangling(self, freeing: Freeing, start: int) -> list[Access]:
        """Return the uses of each pointer that is aimed at it once, and has lost its target."""
        found: list[Access] = []
        nesting, descriptor = self._paths.nesting, freeing.descriptor
        is_moved = isinstance(action_of(freeing.access.stmt), s.Call)  # pointers may follow it
        for pointer in [] if is_moved else self._pointers.get(descriptor, []):
            aims = [nesting.position(each) for each in self.writers(pointer.data.status())]
            between = [nesting.position(each) for each in self.writers(descriptor)]
            is_sure = len(aims) == 1 and set(nesting.around(aims[0])) <= set(nesting.around(start))
            if is_sure and 0 <= aims[0] < start and not any(aims[0] < x < start for x in between):
                self._paths.work -= len(self._unit.body.accesses) // 8
                own = [
                    x for x in self._unit.body.accesses if x.place and x.place.variable is pointer
                ]
                found += [each for each in own if each.mode & modes.DATA]
        return found

    def use_before(self, descriptor: Place) -> list[Access]:
        """Return a use of a local that no statement can have allocated yet."""
        nesting, users = self._paths.nesting, self._users.get(descriptor, [])
        for access in users:
            if self._needs(access, descriptor):
                break
            if access.mode & modes.STATUS_WRITE or access is users[-1]:
                return []
        ends = {nesting.position(each) for each in self.writers(descriptor)} if users else set()
        first = min([nesting.end, *[min([end, *nesting.loops(end)]) for end in ends]])
        if not self._is_followed(descriptor) or any(at < first for at in nesting.labels.values()):
            return []
        early = [each for each in reversed(users) if NOWHERE < nesting.position(each) <= first]
        uses = {nesting.position(each): each for each in early if self._needs(each, descriptor)}
        return self._search(Quest(NOWHERE, ends, set(uses), ANY_NUMBER), descriptor, uses)[:1]

    def _search(self, quest: Quest, descriptor: Place, uses: dict[int, Access]) -> list[Access]:
        key = descriptor.name + STATUS
        quest.facts[key] = False
        quest.open.add(key)
        found = [] if NOWHERE in quest.ends else self._paths.find_some(quest)
        return [uses[path.goal] for path in found]

    def _is_followed(self, descriptor: Place) -> bool:
        data, unit = descriptor.variable.data, self._unit
        if self._is_unordered is None:
            self._is_unordered = is_unordered(unit.body.unit)
        if self._is_unordered or descriptor.variable.traits & places.VOLATILE:
            return False
        if data.symbol is None:
            return True
        hidden = is_hidden(data.symbol, data.name, unit.scope, hidden_names(unit))
        return not hidden and not data.symbol.attributes & ELUSIVE

    def _callers(self, descriptor: Place) -> list[Access]:
        """Return the calls that read the descriptor by its name."""
        flow, sites = self._unit.flow, self._unit.body.sites
        bit = flow.solver.table.numbers.get(descriptor.key())
        if bit is None or self._paths.work < 0 or not flow.touched >> bit & 1:
            return []
        self._paths.work -= len(sites) // 8
        return [x.marker for x in sites if flow.outcomes[x.index].reads >> bit & 1]

    def _needs(self, access: Access, descriptor: Place) -> bool:
        place, stmt = access.place, action_of(access.stmt)
        if place is None or not is_given_code(access.stmt) or access.implicit:
            return False
        is_own = place.descriptor is descriptor
        if is_own and is_deallocation(access):
            return isinstance(stmt, s.Simple) and not has_option(stmt.args, "stat")
        if is_own and access.mode & modes.STATUS_WRITE:
            return False
        role = self._operands.role(access)
        if role == UNNEEDED:
            return False
        if not is_own or role == PART or role in _SHAPES:
            return True
        if access.site is None:
            return access.mode & modes.DATA != 0 and (role != PLAIN or not isinstance(stmt, s.Call))
        attributes = self._operands.dummy_attributes(access, access.site)
        return attributes is not None and not attributes & _TAKES_ANY_STATUS

    def is_final(self, freeing: Freeing) -> bool:
        """Tell whether the routine returns with it deallocated, whatever its settings."""
        access, descriptor = freeing
        nesting, paths = self._paths.nesting, self._paths
        position = nesting.position(access)
        if position == NOWHERE or not self._is_followed(descriptor):
            return False
        exits = [each for each in nesting.exits if each < position and not nesting.loops(each)]
        for guard in [guard for each in [position, *exits] for guard in nesting.around(each)]:
            if not all(key.endswith(STATUS) for key in paths.tested(guard) or [""]):
                return False
        later = [x for x in self.writers(descriptor) if not 0 <= nesting.position(x) <= position]
        return all(_leaves_no_target(each) for each in later)


def _leaves_no_target(access: Access) -> bool:
    return isinstance(action_of(access.stmt), s.Simple) and access.site is None


def _order(access: Access) -> int:
    return access.order


def _last_name(place: Place) -> str:
    return place.name.rpartition("%")[2]


def unallocated_uses(unit: Analyses, steps: Steps) -> list[Access]:
    """Return, for each local allocatable, a use that comes before it can be allocated."""
    descriptors: list[Place] = []
    for variable in steps.slots:
        if starts_undefined(variable, unit.body):
            for place in variable.places:
                is_allocatable = place.symbol and place.symbol.attributes & sym.ALLOCATABLE
                if is_allocatable and place.pointer is None and place.descriptor is not None:
                    descriptors.append(place.descriptor)
    if not descriptors:
        return []
    allocations = Allocations(unit, descriptors)
    return list(dict.fromkeys([use for x in descriptors for use in allocations.use_before(x)]))
