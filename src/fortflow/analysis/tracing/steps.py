"""The steps of a trace, and the work that is still to be done on them.

Invariant: all work without doubt is done before any with it, and nearer work before farther. So
what is first found in doubt stays so, unless it was found beside work that had none.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Final, final

from fortflow.semantics.symbols import Scope
from fortflow.syntax.statements import Stmt

# Kinds of step.
START: Final = "start"
WRITE: Final = "write"
READ: Final = "read"
CALL: Final = "call"  # the trace goes into the callee
CALLER: Final = "caller"  # it comes out here, having begun inside
DECLARATION: Final = "declaration"
BOUNDARY: Final = "boundary"  # of a routine that nothing calls

# Why a step is in doubt.
UNKNOWN_CALL: Final = "unknown call"
ALIAS: Final = "alias"
SUBSCRIPT: Final = "subscript"

# How a trace ends.
INPUT: Final = "input"
OUTPUT: Final = "output"
CONSTANT: Final = "constant"
ALLOCATION: Final = "allocation"
MISSING: Final = "missing routine"
NO_CALLER: Final = "no caller"


@final
class Step:
    """One statement, as far as it concerns one name."""

    def __init__(self, scope: Scope, stmt: Stmt, offset: int, name: str, kind: str) -> None:
        self.scope = scope
        self.stmt = stmt
        self.offset = offset
        self.name = name
        self.kind = kind
        self.parent: Step | None = None
        self.depth = 0
        self.doubt = ""
        self.end = ""
        self.links: dict[Step, None] = {}
        self.is_abridged = False  # some of its links are listed only under other steps
        self.waiting = 0  # its tasks
        self.waiting_surely = 0  # those of them without doubt
        self.order = 0


@final
class Agenda:
    def __init__(self) -> None:
        self.steps: dict[tuple[Scope, Stmt, str], Step] = {}
        self.tasks: list[tuple[int, int, int]] = []  # a heap: whether in doubt, depth and number
        self.work: dict[int, tuple[Step, Callable[[], None]]] = {}
        self.count = 0
        self.sure = 0  # the steps that are not in doubt

    def add(self, new: Step, parent: Step | None, doubt: str) -> Step:
        """Return the one step for that statement and name, which now follows `parent` too."""
        step = self.steps.setdefault((new.scope, new.stmt, new.name), new)
        if step is new or (step.doubt and not doubt):
            step.parent, step.doubt, step.kind, step.offset = parent, doubt, new.kind, new.offset
            step.depth = 0 if parent is None else parent.depth + 1
            step.end = ""
            step.order = self.count = self.count + 1
            self.sure += 0 if doubt else 1
        elif step.kind == CALL and (not doubt or step.doubt):
            step.kind = new.kind
        if parent is not None and parent is not step:
            parent.links[step] = None
        return step

    def later(self, step: Step, doubt: str, work: Callable[[], None]) -> None:
        self.count += 1
        self.work[self.count] = (step, work)
        step.waiting += 1
        step.waiting_surely += 0 if doubt else 1
        heappush(self.tasks, (1 if doubt else 0, step.depth, self.count))

    def run(self, depth: int, limit: int, follows_doubts: bool) -> None:
        """Go on from steps nearer than `depth`, until `limit` are found. -1 is no bound."""
        while self.tasks and not 0 <= limit <= self.sure:
            doubtful, distance, number = heappop(self.tasks)
            if doubtful and (not follows_doubts or 0 <= limit <= len(self.steps)):
                break
            step, work = self.work.pop(number)
            if not 0 <= depth <= distance:
                step.waiting -= 1
                step.waiting_surely -= 0 if doubtful else 1
                work()

    def result(self) -> list[Step]:
        """Return the steps, the nearest first, without the calls in which nothing was found."""
        steps = list(self.steps.values())
        kept, sure = leading_somewhere(steps, False), leading_somewhere(steps, True)
        for step in steps:
            if step not in sure and not step.doubt:
                step.doubt = next(iter([e.doubt for e in step.links if e.doubt]), ALIAS)
        steps = [step for step in steps if step in kept]
        for step in steps:
            step.links = {each: None for each in step.links if each in kept}
        return sorted(steps, key=nearness)


def nearness(step: Step) -> tuple[bool, int, int]:
    return bool(step.doubt), step.depth, step.order


def leading_somewhere(steps: list[Step], surely: bool) -> set[Step]:
    """Return the steps that are more than a way in, or that lead to one which is."""
    steps = [step for step in steps if not (surely and step.doubt)]
    before: dict[Step, list[Step]] = {}
    pending: list[Step] = []
    for step in steps:
        for each in step.links:
            before.setdefault(each, []).append(step)
        waits = step.waiting_surely if surely else step.waiting
        if step.kind != CALL or step.end or step.is_abridged or waits:
            pending.append(step)
    found = set(pending)
    while pending:
        for step in before.get(pending.pop(), []):
            if step not in found:
                found.add(step)
                pending.append(step)
    return found
