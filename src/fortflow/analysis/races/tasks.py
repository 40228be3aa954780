"""Which touches of tasks, and of the code that makes them, can be made at the same time.

Invariant: a wait counts even where it is conditional, and two dependences on one variable order
their tasks whatever their subscripts.
"""

from typing import Final, final

from fortflow.analysis.races import walk
from fortflow.analysis.races.directed import is_switched_off
from fortflow.analysis.races.frames import Entered, Loop
from fortflow.analysis.races.locks import Locks, exclude, exclusions
from fortflow.analysis.races.meetings import Relation
from fortflow.analysis.races.pairs import Race, races_among
from fortflow.analysis.races.walk import Step, Touch, Walk
from fortflow.semantics.directives import variable_of
from fortflow.syntax.statements import Directive

_NEVER: Final = 1 << 40
_ANYTHING: Final = "*"
_JOINING: Final = ("do", "single", "sections", "workshare", "parallel")


@final
class Task:
    """One task construct, or the code that makes the outermost ones."""

    def __init__(self, parent: "Task | None", number: int, made: int, position: int) -> None:
        self.parent = parent
        self.bit = 1 << number
        self.made = made  # these three count steps
        self.ended = _NEVER
        self.joined = _NEVER  # by when its own statements have all run
        self.position = position
        self.after = 0  # the bits of the siblings that it waits for
        self.is_ordered = False  # it waits for its own earlier instance
        self.loop: Loop | None = None  # which makes it again while it may be running
        self.running: list[Task] = []  # its children
        self.writers: dict[
            str, int
        ] = {}  # the children that depend on a name, with what they await
        self.readers: dict[str, int] = {}


@final
class Tasks:
    def __init__(self, walked: Walk) -> None:
        self.region = walked.region
        self.touches: list[Touch] = []
        self._task = Task(None, 0, 0, -1)
        self._all: list[Task] = []
        self._groups: list[int] = []  # for each open TASKGROUP, the tasks before it
        self._loops: list[int] = []  # likewise
        self._unfinished = 0  # the tasks before this one have met a barrier
        self._homes: dict[Touch, Task] = {}
        self._held: dict[Touch, list[str]] = {}
        self._locks = Locks(self.region.routine.flow.solver)
        for order, step in enumerate(walked.steps):
            self._take(step, order)

    def races(self) -> list[Race]:
        return races_among(self.region, self.touches, self.relate)

    def _take(self, step: Step, order: int) -> None:
        touch, entered = step.touch, step.entered
        if touch is not None:
            around = step.frame.around(step.position)
            if not touch.combines and not any(each.nest.has("target") for each in around):
                self.touches.append(touch)
                self._homes[touch] = self._task
                self._held[touch] = exclusions(around) + self._locks.held()
        elif entered is not None and entered.nest is not self.region.nest:
            if step.kind == walk.OPEN:
                self._open(entered, order)
            else:
                self._close(entered, order)
        elif step.kind == walk.DIRECTIVE:
            stmt = step.statement()
            assert isinstance(stmt, Directive)
            if stmt.name == "barrier":
                self._finish(0, order)
            elif stmt.name == "taskwait" or stmt.name == "flush":
                self._wait(self._awaited(stmt, 0) if stmt.named("depend") else -1, order)
        elif step.kind == walk.CALL or step.kind == walk.LOCK:
            self._locks.take(step)
        elif step.kind == walk.LOOP_START:
            self._loops.append(len(self._all))
        elif step.kind == walk.LOOP_END and self._loops:
            self._repeat(step, self._loops.pop())

    def _open(self, entered: Entered, order: int) -> None:
        directive = entered.directive
        if directive.name == "taskgroup":
            self._groups.append(len(self._all))
        elif directive.name == "task":
            parent = self._task
            position = 2 * entered.nest.first if entered.frame.caller is None else -1
            task = Task(parent, len(self._all) + 1, order, position)
            task.after = self._awaited(directive, task.bit)
            task.is_ordered = any("in" not in each.modifiers for each in directive.named("depend"))
            if is_switched_off(directive):
                self._wait(task.after, order)
            parent.running.append(task)
            self._all.append(task)
            self._task = task

    def _close(self, entered: Entered, order: int) -> None:
        directive, task = entered.directive, self._task
        if directive.name == "taskgroup" and self._groups:
            self._finish(self._groups.pop(), order)
        elif directive.name == "task" and task.parent is not None:
            task.ended, self._task = order, task.parent
            if is_switched_off(directive) or (
                task.parent.parent is not None and _is_final(entered)
            ):
                self._wait(task.bit, order)
        elif entered.nest.has(*_JOINING) and entered.frame.routine.waits(entered.nest):
            self._finish(0, order)

    def _awaited(self, directive: Directive, bit: int) -> int:
        """Return the siblings that dependences wait for, and note them for the task with a bit."""
        parent, found = self._task, 0
        names: list[tuple[str, bool]] = []
        for clause in directive.named("depend"):
            is_open = not clause.understood or "depobj" in clause.modifiers or not clause.items
            writes = "in" not in clause.modifiers
            names += (
                [(_ANYTHING, True)] if is_open else [(variable_of(e), writes) for e in clause.items]
            )
        for name, writes in names:
            found |= parent.writers.get(name, 0) | parent.writers.get(_ANYTHING, 0)
            found |= parent.readers.get(name, 0) if writes else 0
            found |= -1 if name == _ANYTHING else 0
        for name, writes in names if bit else []:
            known = parent.writers if writes else parent.readers
            known[name] = known.get(name, 0) | found | bit
        return found

    def _wait(self, bits: int, order: int) -> None:
        parent = self._task
        for task in parent.running:
            if task.bit & bits:
                task.joined = min(task.joined, order)
        parent.running = [task for task in parent.running if not task.bit & bits]

    def _finish(self, first: int, order: int) -> None:
        for task in self._all[max(first, self._unfinished) :]:
            task.joined = min(task.joined, order)
        self._unfinished = self._unfinished if first else len(self._all)

    def _repeat(self, step: Step, first: int) -> None:
        context = step.frame.routine.structure.contexts[step.position].loop
        made = self._all[first:]
        if context is None or context.control is None or any(e.joined < _NEVER for e in made):
            return
        for task in made:
            if task.loop is None and task.parent is self._task and not task.is_ordered:
                task.loop = None if task.after else step.frame.loop(context)

    def relate(self, first: Touch, second: Touch) -> Relation | None:
        if exclude(self._held[first], self._held[second]):
            return None
        mine, theirs = _lineage(self._homes[first]), _lineage(self._homes[second])
        relation = Relation()
        common = [loop for loop in first.way().loops if loop in second.way().loops]
        if _are_concurrent(mine, theirs, second.order):
            relation.is_one_thread = True
            relation.tied = dict.fromkeys(common, 0)
            return relation
        for task in mine:
            loop, copy = task.loop, first.location.copied_at
            if (
                loop is not None
                and task in theirs
                and loop in common
                and copy < max(task.position, 0)
            ):
                relation.apart = [(loop, loop)]
                relation.tied = dict.fromkeys(common[: common.index(loop)], 0)
                return relation
        return None


def _is_final(entered: Entered) -> bool:
    nests = entered.frame.around(2 * entered.nest.first)
    return any(each.directive.named("final") for each in nests)


def _lineage(task: Task) -> list[Task]:
    found = [task]
    while task.parent is not None:
        task = task.parent
        found.append(task)
    return found[::-1]


def _are_concurrent(mine: list[Task], theirs: list[Task], order: int) -> bool:
    """Tell whether the last of one line of tasks may still run at a later step of another."""
    shared = 0
    while shared < min(len(mine), len(theirs)) and mine[shared] is theirs[shared]:
        shared += 1
    if shared == len(mine):
        return False
    sibling = theirs[shared] if shared < len(theirs) else None
    moment = order if sibling is None else sibling.made
    for task in reversed(mine[shared:]):
        if task.joined > moment and not (sibling is not None and sibling.after & task.bit):
            return True
        if task.parent is not None and task.joined > task.parent.ended:
            return False  # a group or a barrier has ended it
    return False
