"""Decides which process does which tasks of one stage, as the processes become free.

Invariant: each chunk is handed out once. A process is given its largest files first and at
once, and the small ones one chunk at a time, so that all finish together whatever their speed.
"""

from collections import deque
from heapq import heapify, heapreplace

from fortflow.project.tasks import Task

CHUNK_BYTES = 125_000  # of source, which repay a message
SPARE_FRACTION = 0.35  # of a share, held back to even out the processes
MIN_BACKLOG = 60_000  # bytes that a process must have waiting before another takes some
SWEEP_BACKLOG = 400_000  # the same in a sweep, where a move can cost the bodies too


class Schedule:
    """`bound` has the tasks whose trees each process holds. `pinned` must run in process 0."""

    def __init__(self, pinned: list[Task], bound: list[list[Task]], free: list[Task]) -> None:
        self.chunks: list[list[Task]] = []  # the rest of this class names them by position
        self._sizes: list[int] = []
        sweeping = any(tasks[0].goal in ("bodies", "answer") for tasks in bound if tasks)
        self._least = SWEEP_BACKLOG if sweeping else MIN_BACKLOG
        free = largest_first(free)
        cut = _cut(free)
        self._free = deque(self._add(free[cut:], 4 * len(bound)))
        shares = share(free[:cut], [[*pinned, *bound[0]], *[list(each) for each in bound[1:]]])
        self.first: list[list[int]] = []  # what each process begins with
        self._waiting: list[deque[int]] = []
        for process, tasks in enumerate(shares):
            fixed = pinned if process == 0 else []
            tasks = largest_first(tasks[len(fixed) :])
            cut = _cut(tasks) if bound[process] else len(tasks)
            self.first.append(self._add(fixed + tasks[:cut], 1))
            self._waiting.append(deque(self._add(tasks[cut:], 8)))
        self._backlogs = [sum([self._sizes[n] for n in queue]) for queue in self._waiting]

    def next(self, process: int, idle: bool) -> int | None:
        """Return the next chunk for a process. One that is idle may get another's."""
        if self._waiting[process]:
            return self._take(process, self._waiting[process].popleft())
        if self._free:
            return self._free.popleft()
        return self._steal() if idle else None

    def _steal(self) -> int | None:
        """Return a chunk of the busiest process, if parsing it again beats waiting."""
        backlog = max(self._backlogs)
        owner = self._backlogs.index(backlog)
        if backlog < self._least or backlog < 2 * self._sizes[self._waiting[owner][-1]]:
            return None
        return self._take(owner, self._waiting[owner].pop())

    def _take(self, owner: int, chunk: int) -> int:
        self._backlogs[owner] -= self._sizes[chunk]
        return chunk

    def _add(self, tasks: list[Task], parts: int) -> list[int]:
        """Group small tasks. No group gets over one in `parts` of what is left: they taper."""
        start = len(self.chunks)
        left = size_of(tasks)
        room = 0
        for task in tasks:
            size = task.input.size
            if size >= room:
                self.chunks.append([])
                self._sizes.append(0)
                room = min(CHUNK_BYTES, left // parts)
            self.chunks[-1].append(task)
            self._sizes[-1] += size
            room -= size
            left -= size
        return list(range(start, len(self.chunks)))


def size_of(tasks: list[Task]) -> int:
    return sum([task.input.size for task in tasks])


def largest_first(tasks: list[Task]) -> list[Task]:
    return sorted(tasks, key=lambda task: -task.input.size)


def share(tasks: list[Task], shares: list[list[Task]]) -> list[list[Task]]:
    """Add each task in turn to the share that is then the smallest."""
    loads = [(size_of(each), index) for index, each in enumerate(shares)]
    heapify(loads)
    for task in tasks:
        load, index = loads[0]
        shares[index].append(task)
        heapreplace(loads, (load + task.input.size + 1, index))
    return shares


def _cut(tasks: list[Task]) -> int:
    """Return where the spare tasks begin."""
    left = size_of(tasks) * (1 - SPARE_FRACTION)
    for index, task in enumerate(tasks):
        if left <= 0:
            return index
        left -= task.input.size
    return len(tasks)
