"""Lists what a region does in the order of the text, going into the calls that bear on it.

Invariant: a touch that is `certain` is made by a statement of the given configuration, to every
element of its location, whenever its way is open.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import GUARD, Access, Site
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.faults.arguments import has_bodies, is_declared
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.loops.statements import designator
from fortflow.analysis.races.directed import Directed, directive_of, is_left_out, is_understood
from fortflow.analysis.races.frames import Entered, Frame
from fortflow.analysis.races.locations import (
    DESCRIPTOR,
    Location,
    Part,
    Paths,
    key_of,
    plain_path,
)
from fortflow.analysis.races.regions import SERIAL, Region
from fortflow.analysis.races.ways import Way
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import INACTIVE, VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr

MAX_DEPTH: Final = 12  # of calls
MAX_STATEMENTS: Final = 60_000  # of callees, in one walk

# Kinds of step.
TOUCH: Final = 0
DIRECTIVE: Final = 1  # one that governs nothing
OPEN: Final = 2
CLOSE: Final = 3
CALL: Final = 4  # one that is not followed
LOOP_START: Final = 5
LOOP_END: Final = 6
LOCK: Final = 7  # a call of the library that takes or frees one

# Gives the one routine that a call reaches, with the actual of each dummy.
Callees = Callable[[Site], tuple[Directed, dict[Symbol, Expr]] | None]


@final
class Step:
    def __init__(self, kind: int, frame: Frame, position: int) -> None:
        self.kind = kind
        self.frame = frame
        self.position = position
        self.entered: Entered | None = None
        self.site: Site | None = None
        self.touch: Touch | None = None
        self.lock: tuple[str, Expr] | None = None  # the routine, and its argument
        self.is_cut_short = False  # of a call that matters, and could not be followed

    def statement(self) -> s.Stmt:
        return self.frame.routine.structure.body[self.position // 2]


@final
class Touch:
    def __init__(self, frame: Frame, position: int, location: Location, writes: bool) -> None:
        self.frame = frame
        self.position = position
        self.location = location
        self.writes = writes
        self.line: Line = frame.routine.structure.body[position // 2].line
        self.offset = 0
        self.name = ""
        self.order = 0  # among the steps
        self.certain = True  # else a callee that was not followed may make it
        self.combines = False  # a REDUCTION makes it
        self._way: Way | None = None

    def way(self) -> Way:
        if self._way is None:
            self._way = Way(self.frame, self.position)
        return self._way


def no_callees(site: Site) -> tuple[Directed, dict[Symbol, Expr]] | None:
    return None


def no_site(flow: Flow, site: Site) -> bool:
    return False


@final
class Walk:
    """`wanted` is what touches are listed of. `matters` names further calls to follow."""

    def __init__(
        self, region: Region, wanted: Paths, callees: Callees, matters: Callable[[Flow, Site], bool]
    ) -> None:
        self.region = region
        self.wanted = wanted
        self.steps: list[Step] = []
        self.root = Frame(region, region.routine)
        self._callees = callees
        self._matters = matters
        self._left = MAX_STATEMENTS
        self._bits = 0 if callees is no_callees else _entries(region, wanted)
        self._seen: set[tuple[str, int]] = set()  # callees that were passed nothing wanted
        self._visit(self.root, region.first, region.last)

    def _add(self, kind: int, frame: Frame, position: int) -> Step:
        self.steps.append(Step(kind, frame, position))
        return self.steps[-1]

    def _visit(self, frame: Frame, first: int, last: int) -> None:
        routine, family = frame.routine, self.region.family
        structure = routine.structure
        nests = routine.nests_in(first, last)
        opened = {each.first: each for each in nests if directive_of(each).family == family}
        homes: dict[Variable, tuple[str, str] | None] = {}
        for index in range(first, last + 1):
            stmt, position = structure.body[index], 2 * index
            if index in opened:
                self._add(OPEN, frame, position).entered = frame.enter(opened[index])
            elif isinstance(stmt, s.Directive):
                if stmt.family == family and not stmt.is_end:
                    self._add(DIRECTIVE, frame, position)
            elif isinstance(stmt, s.End):
                if structure.contexts[position].loop is not structure.contexts[position + 1].loop:
                    self._add(LOOP_END, frame, position)
            else:
                self._act(frame, position, homes)
                if isinstance(stmt, s.Guarded):
                    self._act(frame, position + 1, homes)
                elif isinstance(stmt, s.Do) or (isinstance(stmt, s.Concurrent) and not stmt.forall):
                    self._add(LOOP_START, frame, position + 1)
            for nest in routine.closing(index):
                if directive_of(nest).family == family and frame.is_inside(2 * nest.first):
                    self._close(frame.enter(nest))

    def _close(self, entered: Entered) -> None:
        frame, nest = entered.frame, entered.nest
        for name in nest.listed("reduction") if nest is not self.region.nest else []:
            location = frame.designators.named(name, 2 * nest.first)
            if location is not None and not location.is_own and location.key in self.wanted.keys:
                touch = self._touch(frame, 2 * nest.first, location, True)
                touch.name, touch.combines = name, True
                self.steps[-1].entered = entered
        self._add(CLOSE, frame, 2 * nest.first).entered = entered

    def _touch(self, frame: Frame, position: int, location: Location, writes: bool) -> Touch:
        touch = Touch(frame, position, location, writes)
        touch.order = len(self.steps)
        self._add(TOUCH, frame, position).touch = touch
        return touch

    def _act(
        self, frame: Frame, position: int, homes: dict[Variable, tuple[str, str] | None]
    ) -> None:
        history, lock = frame.routine.history, frame.routine.lock_call(position)
        if lock is not None:
            self._add(LOCK, frame, position).lock = lock
            return
        own: list[Access] = []
        passed: list[Access] = []
        for event in history.within(position, position):
            access, place = event.access, event.access.place
            if place is None or access.implicit:
                continue
            if place.variable not in homes:
                homes[place.variable] = self._home(frame, place.variable)
            home = homes[place.variable]
            if home is None:
                continue
            if access.site is not None:
                passed += [access] if self._effects(frame, access, home) else []
            elif self.wanted.overlap(home[0], home[1] + plain_path(place.path)):
                own.append(access)
        for access in own:
            if access.mode & modes.READ:
                self._access(frame, position, access, False)
        for index in history.calls(position, position):
            site = history.sites[index]
            self._call(frame, position, site, [each for each in passed if each.site is site], homes)
        for access in own:
            if access.mode & (modes.WRITE | modes.STATUS_WRITE):
                self._access(frame, position, access, True)

    def _home(self, frame: Frame, variable: Variable) -> tuple[str, str] | None:
        """Return the key and the path of a variable, if some of it is wanted."""
        key, path, symbol = key_of(variable), "", variable.data.symbol
        if symbol is not None and symbol in frame.actuals:
            location = frame.designators.passed(symbol)
            if location is None or location.is_own:
                return None
            key, path = location.key, location.path()
        elif variable.traits & places.TRANSIENT and frame.is_running(variable.owner):
            return None
        return (key, path) if self.wanted.overlap(key, path) else None

    def _effects(self, frame: Frame, access: Access, home: tuple[str, str]) -> int:
        """Return what a callee may do to the wanted parts of an argument."""
        flags = 0
        for touch in frame.routine.flow.touches(access):
            is_new = touch.flags & modes.UPDATE & ~flags and not touch.flags & GUARD
            if is_new and self.wanted.overlap(home[0], home[1] + plain_path(touch.place.path)):
                flags |= touch.flags & (modes.WRITE if touch.place.is_descriptor else modes.UPDATE)
        return flags

    def _access(self, frame: Frame, position: int, access: Access, writes: bool) -> Touch | None:
        routine = frame.routine
        stmt, action = routine.structure.body[position // 2], routine.structure.statement(position)
        expr = designator(routine.versions.moment(position), stmt, access)
        if expr is None:
            return None
        is_status = writes and access.site is None and _sets_status(action, access)
        if is_status and isinstance(expr, Apply):
            expr = expr.base
        location = frame.designators.locate(expr, position)
        if location is None or location.is_own:
            return None
        if is_status:
            location = location.with_parts([*location.parts, Part(DESCRIPTOR, [], [], False)])
        touch = self._touch(frame, position, location, writes)
        touch.offset, touch.name = access.offset, access.name
        touch.certain = _is_plain(frame, position)
        return touch

    def _call(
        self,
        frame: Frame,
        position: int,
        site: Site,
        passed: list[Access],
        homes: dict[Variable, tuple[str, str] | None],
    ) -> None:
        flow = frame.routine.flow
        if has_bodies(flow, site) and self._follow(frame, position, site, len(passed) > 0):
            return
        for access in passed:
            home = None if access.place is None else homes[access.place.variable]
            flags = 0 if home is None else self._effects(frame, access, home)
            touch = self._access(frame, position, access, flags & modes.WRITE != 0)
            if touch is not None:
                declared = site.form.targets[0].declared if is_declared(flow, site) else []
                mode = declared[site.arguments.index(access)] if declared else 0
                touch.certain &= mode & modes.KILL != 0
                self.steps[-1].site = site
        step = self._add(CALL, frame, position)
        step.site, step.is_cut_short = site, self._matters(flow, site)

    def _follow(self, frame: Frame, position: int, site: Site, is_passed: bool) -> bool:
        if self._callees is no_callees or frame.depth >= MAX_DEPTH or self._left <= 0:
            return False
        key = site.form.targets[0].key
        if frame.is_running(key) or not _is_plain(frame, position):
            return False
        if not is_passed and not self._matters(frame.routine.flow, site):
            outcome = frame.routine.flow.outcomes[site.index]
            if not (outcome.reads | outcome.writes) & self._bits:
                return False
            around = frame.around(position)
            seen = (key, id(around[-1]) if around else 0)
            if seen in self._seen and not self.region.is_one_thread():
                return False
            self._seen.add(seen)
        if self.region.kind != SERIAL and Way(frame, position).is_shut:
            return False
        found = self._callees(site)
        if found is None or found[0].structure.irregular:
            return False
        count = len(found[0].structure.body)
        self._left -= count + 1
        self._visit(frame.call(site, position, found[0], found[1]), 0, count - 1)
        return True


def _entries(region: Region, wanted: Paths) -> int:
    """Return the bits of what is wanted, in the effects of calls."""
    table, found = region.routine.flow.solver.table, 0
    for root, key in region.roots.items():
        for entry in table.by_root.get(root, []) if key in wanted.keys else []:
            found |= 1 << entry.index if wanted.overlap(key, plain_path(entry.path)) else 0
    return found


def _sets_status(action: s.Stmt, access: Access) -> bool:
    if isinstance(action, s.Assignment):
        return False
    return access.mode & modes.STATUS_WRITE != 0


def _is_plain(frame: Frame, position: int) -> bool:
    """Tell whether a statement does, in the given configuration, all that its accesses say."""
    routine = frame.routine
    stmt = routine.structure.statement(position)
    if stmt.line.flags & (INACTIVE | VARIES) or routine.structure.contexts[position].masked:
        return False
    if is_left_out(stmt.line, frame.region.family):
        return False
    if isinstance(stmt, (s.Opaque, s.ForallStatement, s.Concurrent, s.Associate)):
        return False
    nest = None if routine.regions is None else routine.regions.inside[position // 2]
    if nest is not None and nest.concurrent and _has_locality(frame, position):
        return False
    nests = routine.around(position // 2, frame.region.family)
    return all(is_understood(directive_of(each)) for each in nests)


def _has_locality(frame: Frame, position: int) -> bool:
    structure = frame.routine.structure
    loop = structure.contexts[position].loop
    while loop is not None:
        opener = structure.body[loop.index]
        if isinstance(opener, s.Concurrent) and opener.header.locality:
            return True
        loop = loop.outer_loop()
    return False
