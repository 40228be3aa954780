"""Decides where tasks run: here, in our own worker processes, or in the caller's executor.

Invariant: the results are the same wherever they are computed. A small job starts nothing.
"""

import os
import sys
from typing import TYPE_CHECKING

from fortflow.project.memory import collector_paused, litter_allowance
from fortflow.project.schedule import Schedule, largest_first, share, size_of
from fortflow.project.stages import Workspace
from fortflow.project.tasks import Briefing, Deliver, Task

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from fortflow.project.workers import Workers

MIN_SHARE = 250_000  # bytes of source that repay starting a process
BATCHES_PER_JOB = 4  # for an executor


class Pool:
    """Runs one stage after another. A file's later stages go to the process that has its tree."""

    def __init__(self, workspace: Workspace, jobs: int, executor: "Executor | None") -> None:
        self._workspace = workspace
        self._jobs = jobs or cores()
        self._executor = executor
        self._workers: Workers | None = None

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *error: object) -> None:
        if self._workers is not None:
            self._workers.close()

    def is_alone(self) -> bool:
        """Tell whether this process has done all the work so far."""
        return self._workers is None and self._executor is None

    def dismiss(self) -> None:
        """Let the workers end while this process goes on."""
        if self._workers is not None:
            self._workers.dismiss()

    def run(self, tasks: list[Task], briefing: Briefing, deliver: Deliver) -> None:
        """Deliver each result, in any order."""
        workspace = self._workspace
        owners = {} if self._workers is None else self._workers.owners
        pinned: list[Task] = []
        bound: dict[int, list[Task]] = {}
        free: list[Task] = []
        for task in tasks:
            path = task.input.path
            owner = owners.get(path, 0 if workspace.holds(path) else None)
            if path in workspace.loaded or path in workspace.wanted:
                pinned.append(task)
            else:
                (free if owner is None else bound.setdefault(owner, [])).append(task)

        if self._executor is not None:
            from fortflow.project.executors import run_batches

            batches = share(largest_first(free), [[] for _ in range(self._jobs * BATCHES_PER_JOB)])
            run_batches(self._executor, batches, briefing, workspace, deliver)
            free = []
        else:
            self._hire(free, bool(pinned) or 0 in bound)

        processes = 1 if self._workers is None else 1 + self._workers.count()
        workspace.litter.allowance = litter_allowance(size_of(tasks), processes)
        with collector_paused():
            if self._workers is None:
                for task in pinned + bound.get(0, []) + largest_first(free):
                    deliver(task.input.path, workspace.run(task))
            else:
                shares = [bound.get(number, []) for number in range(processes)]
                self._workers.run(Schedule(pinned, shares, free), briefing, deliver)

    def _hire(self, free: list[Task], busy: bool) -> None:
        """Start the processes that these tasks repay. `busy`: this one has tasks already."""
        wanted = min(self._jobs, len(free) + busy, size_of(free) // MIN_SHARE)
        if wanted > 1:
            from fortflow.project.workers import Workers

            self._workers = self._workers or Workers(self._workspace)
            self._workers.grow_to(wanted - 1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
