"""Our own worker processes. Each keeps its trees from one stage to the next.

Invariant: each pipe has one process at each end, so when either dies the other is told and
nothing hangs. Only the parent answers Ctrl-C, and it kills the workers.
"""

import gc
import multiprocessing
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import NoReturn

from fortflow.project.cache import Cache
from fortflow.project.errors import WorkerError
from fortflow.project.memory import TREE_BUDGET
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.stages import Result, Task, Workspace
from fortflow.trace import Trace

# A fork needs no imports, and does not run the user's script again.
if sys.platform == "linux":
    _Process = multiprocessing.get_context("fork").Process
else:
    _Process = multiprocessing.get_context("spawn").Process


class _Worker:
    def __init__(self, number: int, process: BaseProcess, connection: Connection) -> None:
        self.number = number
        self.process = process
        self.connection = connection
        self.pending: deque[str] = deque()  # the paths of its tasks, in order

    def lost(self) -> NoReturn:
        self.process.join(1)
        code = self.process.exitcode or 0
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        message = f"a worker process {how}; if memory ran out, try fewer jobs"
        raise WorkerError(message, self.pending[0] if self.pending else "") from None


class Workers:
    """They are numbered from 1, since the parent is 0."""

    def __init__(self, parent: Workspace) -> None:
        self.owners: dict[str, int] = {}  # which worker has a file's tree
        self._parent = parent
        self._workers: dict[object, _Worker] = {}  # by connection

    def count(self) -> int:
        return len(self._workers)

    def grow_to(self, count: int) -> None:
        if multiprocessing.current_process().daemon:  # it is not allowed children
            return
        while len(self._workers) < count:
            ours, theirs = multiprocessing.Pipe()
            inherited = [ours] + [worker.connection for worker in self._workers.values()]
            arguments = (theirs, inherited, self._parent.cache, self._parent.trace.enabled)
            process = _Process(target=_serve, args=arguments, daemon=True)
            with theirs:
                try:
                    process.start()
                except OSError as error:
                    message = f"cannot start a worker process: {error.strerror}; try fewer jobs"
                    raise WorkerError(message) from None
                self._workers[ours] = _Worker(len(self._workers) + 1, process, ours)

    def send(self, shares: list[list[Task]], graph: ModuleGraph | None) -> None:
        for worker, tasks in zip(self._workers.values(), shares, strict=True):
            if tasks:
                worker.pending += [task.input.path for task in tasks]
                try:
                    worker.connection.send((tasks, graph, self._parent.litter.allowance))
                except OSError:
                    worker.lost()

    def receive(self, deliver: Callable[[str, Result], None], everything: bool) -> None:
        """Deliver the results that are ready, or wait for all."""
        while busy := [worker.connection for worker in self._workers.values() if worker.pending]:
            ready = wait(busy, None if everything else 0)
            if not ready:
                return
            for connection in ready:
                worker = self._workers[connection]
                try:
                    result, counts, events = worker.connection.recv()
                except (EOFError, OSError):
                    worker.lost()
                if isinstance(result, Exception):
                    raise result
                path = worker.pending.popleft()
                if result.kept:
                    self.owners[path] = worker.number
                self._parent.trace.absorb(counts, events)
                deliver(path, result)

    def dismiss(self) -> None:
        for worker in self._workers.values():
            worker.process.kill()  # it has nothing to save, and this spares it freeing its trees

    def close(self) -> None:
        self.dismiss()
        for worker in self._workers.values():
            worker.process.join()
            worker.process.close()
            worker.connection.close()


def _serve(connection: Connection, inherited: list[Connection], cache: Cache, timed: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for other in inherited:
        other.close()
    gc.disable()
    trace = Trace(timed)
    workspace = Workspace(cache, trace, lambda: graph, TREE_BUDGET)
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            graph: ModuleGraph
            tasks, graph, workspace.litter.allowance = connection.recv()
            for task in tasks:
                connection.send((_attempt(workspace, task), trace.counts, trace.events))
                trace.counts.clear()
                trace.events.clear()


def _attempt(workspace: Workspace, task: Task) -> Result | Exception:
    try:
        return workspace.run(task)
    except Exception as error:
        error.add_note("in a worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return error
