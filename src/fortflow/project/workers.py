"""Our own worker processes. Each keeps its trees from one stage to the next.

Invariant: each pipe has one process at each end, so when either dies the other is told and
nothing hangs. Only the parent answers Ctrl-C, and it kills the workers.
"""

import gc
import pickle
import signal
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from fortflow.project.cache import Cache
from fortflow.project.catalog import join_sweep
from fortflow.project.errors import WorkerError
from fortflow.project.memory import TREE_BUDGET
from fortflow.project.stages import Workspace
from fortflow.project.tasks import Briefing, Deliver, Result, Task
from fortflow.trace import Trace

if sys.platform == "linux":
    from fortflow.project import forked as processes
else:
    from fortflow.project import spawned as processes

Chunk = list[Task]

_CHUNKS_IN_HAND = 2  # so that a worker need not wait for the parent to finish a chunk of its own


class _Worker:
    def __init__(self, number: int, child: processes.Child) -> None:
        self.number = number
        self.child = child
        self.pending: deque[Chunk] = deque()  # it answers each with one message, in order

    def send(self, message: object, chunks: list[Chunk]) -> None:
        self.pending += chunks
        try:
            self.child.channel.send(message)
        except OSError:
            self._lost()

    def receive(self) -> Any:
        try:
            return self.child.channel.recv()
        except (EOFError, OSError):
            self._lost()

    def _lost(self) -> NoReturn:
        code = self.child.join()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        raise WorkerError(f"a worker process {how}; if memory ran out, try fewer jobs") from None


class Workers:
    """They are numbered from 1, since the parent is 0."""

    def __init__(self, parent: Workspace) -> None:
        self.owners: dict[str, int] = {}  # which worker has a file's tree
        self._parent = parent
        self._workers: dict[processes.Child, _Worker] = {}
        self._spare: deque[tuple[int, Chunk]] = deque()

    def count(self) -> int:
        return len(self._workers)

    def grow_to(self, count: int) -> None:
        serve = partial(_serve, self._parent.cache, self._parent.trace.enabled)
        while len(self._workers) < count and processes.may_have_children():
            try:
                child = processes.Child(serve, list(self._workers))
            except OSError as error:
                message = f"cannot start a worker process: {error.strerror}; try fewer jobs"
                raise WorkerError(message) from None
            self._workers[child] = _Worker(len(self._workers) + 1, child)

    def begin(self, shares: list[list[Chunk]], spare: list[Chunk], briefing: Briefing) -> None:
        """Give each worker its share. The spare chunks go to whoever runs short.

        All get a copy of those now. A busy worker is then sent only numbers, which cannot fill
        its pipe while it is waiting to write to ours.
        """
        common = pickle.dumps((spare, briefing, self._parent.litter.allowance))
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

    def receive(self, deliver: Deliver, everything: bool) -> None:
        """Deliver the results that are ready, or wait for all."""
        while busy := [child for child, worker in self._workers.items() if worker.pending]:
            ready = processes.ready(busy, everything)
            if not ready:
                return
            for child in ready:
                self._receive_from(self._workers[child], deliver)
            self._top_up()

    def _receive_from(self, worker: _Worker, deliver: Deliver) -> None:
        results, counts, events = worker.receive()
        if isinstance(results, Exception):
            raise results
        self._parent.trace.absorb(counts, events)
        for task, result in zip(worker.pending.popleft(), results, strict=True):
            if result.kept:
                self.owners[task.input.path] = worker.number
            deliver(task.input.path, result)

    def dismiss(self) -> None:
        for child in self._workers:
            child.kill()  # it has nothing to save, and this spares it freeing its trees

    def close(self) -> None:
        self.dismiss()
        for child in self._workers:
            child.join()
            child.channel.close()


def _serve(cache: Cache, timed: bool, channel: processes.Channel) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    trace = Trace(timed)
    workspace = Workspace(cache, trace, lambda: briefing.graph, TREE_BUDGET)
    briefing: Any = None
    spare: list[Chunk] = []
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            message: Any = channel.recv()
            if isinstance(message, int):
                chunks = [spare[message]]
            else:
                chunks, common = message
                spare, briefing, workspace.litter.allowance = pickle.loads(common)
                join_sweep(workspace, briefing)
            for chunk in chunks:
                channel.send((_attempt(workspace, chunk), trace.counts, trace.events))
                trace.counts.clear()
                trace.events.clear()


def _attempt(workspace: Workspace, chunk: Chunk) -> list[Result] | Exception:
    try:
        return [workspace.run(task) for task in chunk]
    except Exception as error:
        from traceback import format_tb

        error.add_note("in a worker:\n" + "".join(format_tb(error.__traceback__)))
        return error
