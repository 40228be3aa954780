"""Decides where tasks run: here, in our own worker processes, or in the caller's executor.

Invariant: the results are the same wherever they are computed. A small job starts nothing.
"""

import os
import sys
from collections.abc import Callable
from heapq import heapify, heapreplace
from typing import TYPE_CHECKING

from fortflow.project.memory import LITTER_ALLOWANCE, collector_paused
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.stages import Result, Task, Workspace

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from fortflow.project.workers import Workers

MIN_SHARE = 250_000  # bytes of source that repay starting a process
BATCHES_PER_JOB = 4  # for an executor

Deliver = Callable[[str, Result], None]  # takes a file's path


class Crew:
    """Runs one or both stages. A file's second stage goes to the process that has its tree."""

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

    def run(self, tasks: list[Task], graph: ModuleGraph | None, deliver: Deliver) -> None:
        """Deliver each result, in any order. Stage 2 needs the graph."""
        workspace = self._workspace
        owners = {} if self._workers is None else self._workers.owners
        bound: dict[int, list[Task]] = {}
        free: list[Task] = []
        for task in tasks:
            path = task.input.path
            owner = 0 if workspace.holds(path) or path in workspace.wanted else owners.get(path)
            (free if owner is None else bound.setdefault(owner, [])).append(task)

        if self._executor is not None:
            from fortflow.project.executors import run_batches

            batches = share(free, [[] for _ in range(self._jobs * BATCHES_PER_JOB)])
            run_batches(self._executor, batches, graph, workspace, deliver)
            shares = [bound.get(0, [])]
        else:
            count = self._hire(free, len(bound.get(0, [])))
            shares = share(free, [bound.get(number, []) for number in range(count)])

        workers = self._workers
        if workers is not None:
            workspace.litter.allowance = LITTER_ALLOWANCE // len(shares)
            workers.send(shares[1:], graph)
        with collector_paused():
            for task in shares[0]:
                deliver(task.input.path, workspace.run(task))
                if workers is not None:
                    workers.receive(deliver, False)
            if workers is not None:
                workers.receive(deliver, True)

    def _hire(self, free: list[Task], busy: int) -> int:
        """Start the processes that these tasks repay. Return how many there are, with this one."""
        size = sum([task.input.size for task in free])
        wanted = min(self._jobs, len(free) + bool(busy), size // MIN_SHARE)
        if wanted > 1:
            from fortflow.project.workers import Workers

            self._workers = self._workers or Workers(self._workspace)
            self._workers.grow_to(wanted - 1)
        return 1 if self._workers is None else 1 + self._workers.count()


def share(free: list[Task], shares: list[list[Task]]) -> list[list[Task]]:
    """Add the free tasks, largest first, each to the share that is then the smallest."""
    loads = [(sum([task.input.size for task in tasks]), i) for i, tasks in enumerate(shares)]
    heapify(loads)
    for task in sorted(free, key=lambda task: -task.input.size):
        load, index = loads[0]
        shares[index].append(task)
        heapreplace(loads, (load + task.input.size + 1, index))
    return shares


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
