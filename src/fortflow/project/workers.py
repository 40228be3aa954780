"""Our own worker processes. Each keeps its trees from one stage to the next.

Invariant: each pipe has one process at each end, so when either dies the other is told and
nothing hangs. Only the parent answers Ctrl-C, and it kills the workers.
"""

import gc
import multiprocessing
import pickle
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

Chunk = list[Task]

_CHUNKS_IN_HAND = 2  # so that a worker need not wait for the parent to finish a chunk of its own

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
        self.pending: deque[Chunk] = deque()  # it answers each with one message, in order

    def send(self, message: object, chunks: list[Chunk]) -> None:
        self.pending += chunks
        try:
            self.connection.send(message)
        except OSError:
            self.lost()

    def lost(self) -> NoReturn:
        self.process.join(1)
        code = self.process.exitcode or 0
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        raise WorkerError(f"a worker process {how}; if memory ran out, try fewer jobs") from None


class Workers:
    """They are numbered from 1, since the parent is 0."""

    def __init__(self, parent: Workspace) -> None:
        self.owners: dict[str, int] = {}  # which worker has a file's tree
        self._parent = parent
        self._workers: dict[object, _Worker] = {}  # by connection
        self._spare: deque[tuple[int, Chunk]] = deque()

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

    def begin(
        self, shares: list[list[Chunk]], spare: list[Chunk], graph: ModuleGraph | None
    ) -> None:
        """Give each worker its share. The spare chunks go to whoever runs short.

        All get a copy of those now. A busy worker is then sent only numbers, which cannot fill
        its pipe while it is waiting to write to ours.
        """
        common = pickle.dumps((spare, graph, self._parent.litter.allowance))
        self._spare = deque(enumerate(spare))
        for worker, chunks in zip(self._workers.values(), shares, strict=True):
            worker.send((chunks, common), chunks)
        self._top_up()

    def take_spare(self) -> Chunk | None:
        return self._spare.popleft()[1] if self._spare else None

    def _top_up(self) -> None:
        for level in range(_CHUNKS_IN_HAND):
            for worker in self._workers.values():
                if self._spare and len(worker.pending) <= level:
                    number, chunk = self._spare.popleft()
                    worker.send(number, [chunk])

    def receive(self, deliver: Callable[[str, Result], None], everything: bool) -> None:
        """Deliver the results that are ready, or wait for all."""
        while busy := [worker.connection for worker in self._workers.values() if worker.pending]:
            ready = wait(busy, None if everything else 0)
            if not ready:
                return
            for connection in ready:
                self._receive_from(self._workers[connection], deliver)
            self._top_up()

    def _receive_from(self, worker: _Worker, deliver: Callable[[str, Result], None]) -> None:
        try:
            results, counts, events = worker.connection.recv()
        except (EOFError, OSError):
            worker.lost()
        if isinstance(results, Exception):
            raise results
        self._parent.trace.absorb(counts, events)
        for task, result in zip(worker.pending.popleft(), results, strict=True):
            if result.kept:
                self.owners[task.input.path] = worker.number
            deliver(task.input.path, result)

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
    graph: ModuleGraph
    spare: list[Chunk] = []
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            message = connection.recv()
            if isinstance(message, int):
                chunks = [spare[message]]
            else:
                chunks, common = message
                spare, graph, workspace.litter.allowance = pickle.loads(common)
            for chunk in chunks:
                connection.send((_attempt(workspace, chunk), trace.counts, trace.events))
                trace.counts.clear()
                trace.events.clear()


def _attempt(workspace: Workspace, chunk: Chunk) -> list[Result] | Exception:
    try:
        return [workspace.run(task) for task in chunk]
    except Exception as error:
        error.add_note("in a worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return error
