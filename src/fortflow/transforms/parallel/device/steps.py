"""A routine's body as nested lists of steps, between which directives can be written.

Invariant: control passes from each step to the next, or through the arms of a construct,
unless a step is a `barrier` or `leaves` its loop. A step's masks hold all that the host may
do in it, in every cpp configuration.
"""

from bisect import bisect_left
from contextlib import suppress
from functools import reduce
from operator import or_

from fortflow.analysis.accesses import modes
from fortflow.edit.edits import Refused
from fortflow.edit.labels import ends_loop
from fortflow.source.lines import SENTINEL, VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of
from fortflow.transforms.parallel.device.calls import HostCalls
from fortflow.transforms.parallel.device.dialects import Moves, Text
from fortflow.transforms.parallel.device.kernels import Kernel
from fortflow.transforms.parallel.device.routine import Routine
from fortflow.transforms.parallel.device.sections import Section, sections_of
from fortflow.transforms.parallel.device.shapes import Shapes

HOST = 0  # statements with no kernel among them
KERNEL = 1
LOOP = 2
BRANCH = 3
SCOPE = 4  # a construct that gives names a new meaning
OPENING = 5  # new directives, which go above the next step
CLOSING = 6  # and those that go below the last one

DEEPEST = 40  # constructs round a kernel; the walks recurse on them


class Step:
    """The masks of a construct are those of its own statements, and not of its arms."""

    def __init__(self, kind: int, first: int, stop: int) -> None:
        self.kind = kind
        self.first, self.stop = first, stop
        self.lines: tuple[int, int] | None = None  # the cpp lines that begin and end it
        self.reads = self.writes = self.kills = 0
        self.forbidden = 0  # what may not be on the device while it runs
        self.barrier = False  # no data region can hold it
        self.drains = False  # no kernel may be running when it starts
        self.leaves = False  # it may be an EXIT or CYCLE of the innermost loop
        self.arms: list[list[Step]] = []
        self.complete = False  # one of its arms certainly runs
        self.repeats = False  # its own statement is evaluated before each pass
        self.sections: list[Section] = []  # all that it touches of some arrays
        self.kernel: Kernel | None = None
        self.moves: Moves = {}  # what a kernel's own clauses move
        self.present: Moves = {}
        self.texts: list[Text] = []

    @property
    def in_parts(self) -> int:
        return reduce(or_, [section.mask for section in self.sections], 0)

    def block(self) -> None:
        self.barrier = self.drains = True


def directives(kind: int, texts: list[Text], touched: int = 0) -> Step:
    step = Step(kind, 0, 0)
    step.texts, step.writes = texts, touched
    return step


class Builder:
    """`in_flight` is what a caller has left MPI using, which any call of MPI may then touch."""

    def __init__(
        self, routine: Routine, kernels: list[Kernel], calls: HostCalls, in_flight: int
    ) -> None:
        self.in_flight = in_flight
        self.routine, self.calls, self.stmts = routine, calls, routine.stmts
        self.kernels = {kernel.first: kernel for kernel in kernels}
        self.starts, self.shapes = sorted(self.kernels), Shapes(routine)
        self.file = routine.caller.file
        self.moved = shared = 0
        items = dict.fromkeys(item for kernel in kernels for item in kernel.items)
        for item in items:
            shared |= self.moved & item.reach
            self.moved |= item.reach
        self.arrays = {i.mask: i.name for i in items if i.is_simple and not i.reach & shared}

    def build(self) -> list[Step]:
        unit = self.routine.body.unit
        before = self.routine.caller.points.first_statement.first - 1
        last = unit.contains[0].line if unit.contains else unit.end
        return self._steps(0, len(self.stmts), (before, last.first), 0)

    def _has_kernel(self, first: int, stop: int) -> bool:
        return bisect_left(self.starts, first) < bisect_left(self.starts, stop)

    def _stop_of(self, first: int) -> int:
        return self.routine.ends.get(first, first) + 1

    def _steps(self, at: int, stop: int, lines: tuple[int, int], depth: int) -> list[Step]:
        """Return the steps of `stmts[at:stop]`, which lie strictly between two lines."""
        steps: list[Step] = []
        done, end = lines
        while True:
            line = self.stmts[at].line if at < stop else None
            upto = end if line is None else line.first if line.file == self.file else done
            if cpp := self.routine.cpp_between(done, upto)[:1]:
                step = self._branches(cpp[0], at, stop, end)
                done = step.lines[1] if step.lines else done
            elif line is None:
                return steps
            else:
                step = self._step(at, self._stop_of(at), depth)
                last = self.stmts[step.stop - 1].line
                done = last.last if last.file == self.file else done
            steps.append(step)
            at = step.stop

    def _branches(self, number: int, at: int, stop: int, end: int) -> Step:
        """Return an `#if` of host code as one step, and any other cpp line as a barrier."""
        branch = self.routine.sheet.branch_at(number)
        opens = branch is not None and branch.group.first == number and not branch.group.cuts
        closing = branch.group.last if branch is not None and opens else 0
        after = at
        while after < stop and self._ends_before(self._stop_of(after) - 1, closing):
            after = self._stop_of(after)
        line = self.stmts[after].line if after < stop else None
        whole = closing < end and (
            line is None or (line.file == self.file and line.first > closing)
        )
        if closing and whole and not self._has_kernel(at, after):
            return self._host(at, after, (number, closing))
        step = Step(HOST, at, at)
        step.lines = (number, number)
        step.block()
        return step

    def _ends_before(self, index: int, number: int) -> bool:
        line = self.stmts[index].line
        return line.file == self.file and line.last < number

    def _step(self, first: int, stop: int, depth: int) -> Step:
        stmt, kernel = self.stmts[first], self.kernels.get(first)
        if kernel is not None:
            step = Step(KERNEL, first, stop)
            step.kernel, step.reads, step.writes = (
                kernel,
                kernel.launch,
                kernel.substitutes.assigned,
            )
            step.kills = self.routine.fills(first, stop).whole
            step.barrier = ends_loop(self.stmts, stop - 1)
            return step
        choice = isinstance(stmt, s.Select) and stmt.what == "case"
        choice |= isinstance(stmt, s.If) and not stmt.masked
        if self._has_kernel(first, stop):
            kind = BRANCH if choice else LOOP if isinstance(stmt, s.Do) else SCOPE
            return self._construct(kind, first, stop, depth)
        if choice and depth < DEEPEST and self._is_regular(first, stop):
            return self._construct(BRANCH, first, stop, depth)
        return self._host(first, stop, None)

    def _is_regular(self, first: int, stop: int) -> bool:
        """Tell whether a construct's own statements are the same in every configuration."""
        routine = self.routine
        for at in [first, *routine.arms.get(first, []), stop - 1]:
            line = self.stmts[at].line
            if line.file != self.file or line.flags & (SENTINEL | VARIES):
                return False
            if line.branch is not self.stmts[first].line.branch:
                return False
            if routine.cpp_between(line.first, line.last):
                return False
        return True

    def _construct(self, kind: int, first: int, stop: int, depth: int) -> Step:
        routine, stmts, step = self.routine, self.stmts, Step(kind, first, stop)
        opener, end = stmts[first], stmts[stop - 1]
        heads = [first, *routine.arms.get(first, []), stop - 1]
        for at in heads:
            self._add_events(step, at, at + 1)
        step.forbidden |= step.writes
        step.repeats = isinstance(opener, s.Do) and opener.control is None
        for head, tail in zip(heads, heads[1:], strict=False):
            arm = stmts[head]
            step.complete |= isinstance(arm, s.Arm) and not arm.values and arm.type is None
            if isinstance(arm, s.Select):
                continue
            closer = stmts[tail].line
            if isinstance(end, s.End) and end.implied and self._only_ends(tail - 1):
                tail -= 1
            lines = (arm.line.last, closer.first)
            own = arm.line.file == closer.file == self.file
            step.arms.append(self._steps(head + 1, tail, lines if own else (0, 0), depth + 1))
        cut = any(
            each.lines and each.first == each.stop and each.barrier
            for arm in step.arms
            for each in arm
        )
        cut |= isinstance(opener, s.Select) and bool(
            routine.cpp_between(opener.line.last, stmts[heads[1]].line.first)
        )
        cut |= bool(routine.caller.regions.holding(first))
        if cut or not self._is_regular(first, stop) or any(at in routine.jumps for at in heads):
            step.block()
        step.barrier |= kind == SCOPE or ends_loop(stmts, stop - 1)
        return step

    def _only_ends(self, index: int) -> bool:
        is_continue = getattr(self.stmts[index], "verb", "") == "continue"
        return is_continue and index not in self.routine.jumps

    def _add_events(self, step: Step, first: int, stop: int) -> None:
        routine = self.routine
        for event in routine.events(first, stop):
            hit = routine.liveness.effect(event)
            moves = hit.writes & routine.descriptors and not self.shapes.is_kept(event.stmt)
            step.reads |= hit.reads
            step.writes |= hit.writes if moves else hit.writes & ~routine.descriptors
            step.forbidden |= hit.writes if moves else 0
            outcome = (
                None if event.site is None else routine.analyses.flow.outcomes[event.site.index]
            )
            if outcome is not None and outcome.traits & modes.USES_BUFFERS:
                step.reads |= self.in_flight
                step.writes |= self.in_flight
                step.forbidden |= self.in_flight
            if event.site is not None and self.calls.may_offload(event.site):
                step.forbidden |= routine.owners(hit.reads | hit.writes)

    def _host(self, first: int, stop: int, lines: tuple[int, int] | None) -> Step:
        routine, stmts, step = self.routine, self.stmts[first:stop], Step(HOST, first, stop)
        step.lines = lines
        self._add_events(step, first, stop)
        if lines is None and len(stmts) == 1 and first in routine.loops:
            step.leaves = routine.jumps[first] == [routine.loops[first]]
            step.forbidden |= step.writes
        if not step.leaves and not routine.is_closed(first, stop):
            step.block()
        if first < stop and routine.caller.regions.holding(first):
            step.block()
        for stmt in [each for at in range(first, stop) for each in routine.readings(at)]:
            if isinstance(stmt, s.Directive) or stmt.line.file != self.file:
                step.block()
            step.drains |= getattr(action_of(stmt), "verb", "").endswith("stop")
        step.barrier |= first < stop and ends_loop(self.stmts, stop - 1)
        if not self._is_whole(step):
            step.block()
        if lines is not None or step.barrier or stmts[0].line.flags & (SENTINEL | VARIES):
            return step
        if step.writes & self.moved:
            step.kills = routine.fills(first, stop).whole
            step.reads &= ~step.kills
            if isinstance(stmts[0], (s.Assignment, s.Call)):
                step.kills |= routine.liveness.summarise(routine.events(first, stop)).kills
        if (step.reads | step.writes) & self.moved and self._is_regular(first, first + 1):
            with suppress(Refused):  # its text cannot be copied, so whole arrays move
                sections = sections_of(routine, first, self.arrays)
                step.sections = [each for each in sections if not each.mask & step.kills]
        return step

    def _is_whole(self, step: Step) -> bool:
        """Tell whether each configuration that has the line above it has the line below it."""
        if step.lines is not None:
            return True
        top, bottom = self.stmts[step.first].line, self.stmts[step.stop - 1].line
        if top.file != self.file or bottom.file != self.file:
            return False
        branch_at = self.routine.sheet.branch_at
        return branch_at(top.first) is branch_at(bottom.last)
