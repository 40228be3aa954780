"""Decides where tasks run: here, in our own worker processes, or in the caller's executor.

Invariant: the results are the same wherever they are computed. A small job starts nothing.
"""

import os
import sys
from bisect import bisect_left
from heapq import heapify, heapreplace
from itertools import accumulate, chain
from typing import TYPE_CHECKING

from fortflow.project.memory import LITTER_ALLOWANCE, collector_paused
from fortflow.project.stages import Workspace
from fortflow.project.tasks import Briefing, Deliver, Task

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from fortflow.project.workers import Workers

MIN_SHARE = 250_000  # bytes of source that repay starting a process
SPARE_FRACTION = 0.3  # of the source, held back to even out the processes
BATCHES_PER_JOB = 4  # for an executor


class Crew:
    """Runs one stage after another. A file's later stages go to the process that has its tree."""

    def __init__(self, workspace: Workspace, jobs: int, executor: "Executor | None") -> None:
        self._workspace = workspace
        self._jobs = jobs or _cores()
        self._executor = executor
        self._workers: Workers | None = None

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *error: object) -> None:
        if self._workers is not None:
            self._workers.close()

    def dismiss(self) -> None:
        """Let the workers end while this process goes on."""
        if self._workers is not None:
            self._workers.dismiss()

    def run(self, tasks: list[Task], briefing: Briefing, deliver: Deliver) -> None:
        """Deliver each result, in any order."""
        workspace = self._workspace
        owners = {} if self._workers is None else self._workers.owners
        bound: dict[int, list[Task]] = {}
        free: list[Task] = []
        for task in tasks:
            path = task.input.path
            owner = 0 if workspace.holds(path) or path in workspace.wanted else owners.get(path)
            (free if owner is None else bound.setdefault(owner, [])).append(task)
        free.sort(key=lambda task: -task.input.size)

        if self._executor is not None:
            from fortflow.project.executors import run_batches

            batches = _share(free, [[] for _ in range(self._jobs * BATCHES_PER_JOB)])
            run_batches(self._executor, batches, briefing, workspace, deliver)
            free = []
        else:
            self._hire(free, 0 in bound)

        with collector_paused():
            if self._workers is None:
                self._run_here(bound.get(0, []) + free, deliver)
            else:
                self._run_together(self._workers, bound, free, briefing, deliver)

    def _run_here(self, tasks: list[Task], deliver: Deliver) -> None:
        for task in tasks:
            deliver(task.input.path, self._workspace.run(task))

    def _run_together(
        self,
        workers: "Workers",
        bound: dict[int, list[Task]],
        free: list[Task],
        briefing: Briefing,
        deliver: Deliver,
    ) -> None:
        """Share out the large files at once, and leave the small to whoever is ready first."""
        sizes = list(accumulate([task.input.size for task in free], initial=0))
        cut = bisect_left(sizes, sizes[-1] * (1 - SPARE_FRACTION))
        shares = _share(free[:cut], [bound.get(n, []) for n in range(1 + workers.count())])
        self._workspace.litter.allowance = LITTER_ALLOWANCE // len(shares)
        spare = _chunks(free[cut:], 4 * len(shares))
        workers.begin([_chunks(tasks) for tasks in shares[1:]], spare, briefing)
        for chunk in chain(_chunks(shares[0]), iter(workers.take_spare, None)):
            self._run_here(chunk, deliver)
            workers.receive(deliver, False)
        workers.receive(deliver, True)

    def _hire(self, free: list[Task], busy: bool) -> None:
        """Start the processes that these tasks repay. `busy`: this one has tasks already."""
        size = sum([task.input.size for task in free])
        wanted = min(self._jobs, len(free) + busy, size // MIN_SHARE)
        if wanted > 1:
            from fortflow.project.workers import Workers

            self._workers = self._workers or Workers(self._workspace)
            self._workers.grow_to(wanted - 1)


def _share(tasks: list[Task], shares: list[list[Task]]) -> list[list[Task]]:
    """Add each task in turn to the share that is then the smallest."""
    loads = [(sum([task.input.size for task in each]), i) for i, each in enumerate(shares)]
    heapify(loads)
    for task in tasks:
        load, index = loads[0]
        shares[index].append(task)
        heapreplace(loads, (load + task.input.size + 1, index))
    return shares


def _chunks(tasks: list[Task], parts: int = 1) -> list[list[Task]]:
    """Group small tasks, so that each group repays a message.

    None gets more than one in `parts` of what is left, so that the last ones are short.
    """
    chunks: list[list[Task]] = []
    left = sum([task.input.size for task in tasks])
    room = 0
    for task in tasks:
        if task.input.size >= room:
            chunks.append([])
            room = min(MIN_SHARE // 2, left // parts)
        chunks[-1].append(task)
        room -= task.input.size
        left -= task.input.size
    return chunks


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
