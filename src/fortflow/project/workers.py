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
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.schedule import Schedule
from fortflow.project.stages import Workspace
from fortflow.project.tasks import Briefing, Deliver, Result, Task
from fortflow.timeline import Timeline

if sys.platform == "linux":
    from fortflow.project import forked as processes
else:
    from fortflow.project import spawned as processes

_CHUNKS_IN_HAND = 2  # so that a worker need not wait for the parent to finish a chunk of its own


class _Worker:
    def __init__(self, number: int, child: processes.Child) -> None:
        self.number = number
        self.child = child
        self.has_graph = False
        self.pending: deque[int] = deque()  # it answers each chunk with one message, in order

    def give(self, chunks: list[int]) -> None:
        self.pending += chunks
        self.send(pickle.dumps(chunks))

    def send(self, data: bytes) -> None:
        try:
            self.child.channel.send_bytes(data)
        except OSError:
            self._lost()

    def receive(self) -> Any:
        try:
            data = self.child.channel.recv_bytes()
        except (EOFError, OSError):
            self._lost()
        return pickle.loads(data)

    def _lost(self) -> NoReturn:
        code = self.child.join()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        raise WorkerError(f"a worker process {how}; if memory ran out, try fewer jobs") from None


class Workers:
    """They are numbered from 1, since the parent is 0."""

    def __init__(self, parent: Workspace) -> None:
        self.owners: dict[str, int] = {}  # which process last kept a file's tree
        self._parent = parent
        self._workers: dict[processes.Child, _Worker] = {}

    def count(self) -> int:
        return len(self._workers)

    def grow_to(self, count: int) -> None:
        parent = self._parent
        serve = partial(_serve, parent.cache, parent.trace.enabled, parent.library.every_build)
        while len(self._workers) < count and processes.may_have_children():
            try:
                child = processes.Child(serve, list(self._workers))
            except OSError as error:
                message = f"cannot start a worker process: {error.strerror}; try fewer jobs"
                raise WorkerError(message) from None
            self._workers[child] = _Worker(len(self._workers) + 1, child)

    def run(self, schedule: Schedule, briefing: Briefing, deliver: Deliver) -> None:
        """Run one stage, and take a share of it.

        All get a copy of every chunk now. A busy worker is then sent only numbers, which cannot
        fill its pipe while it is waiting to write to ours.
        """
        stage = pickle.dumps((schedule.chunks, briefing.sweep, self._parent.litter.allowance))
        graph = b""
        for worker in self._workers.values():
            if briefing.graph is not None and not worker.has_graph:
                graph = graph or pickle.dumps(briefing.graph)
                worker.send(graph)
                worker.has_graph = True
            worker.send(stage)
            worker.give(schedule.first[worker.number])
        self._top_up(schedule)
        own = deque(schedule.first[0])
        while (chunk := own.popleft() if own else schedule.next(0, True)) is not None:
            for task in schedule.chunks[chunk]:
                self._accept(0, task, self._parent.run(task), deliver)
                self._receive(schedule, deliver, False)
        self._receive(schedule, deliver, True)

    def _top_up(self, schedule: Schedule) -> None:
        for level in range(_CHUNKS_IN_HAND):
            for worker in self._workers.values():
                if len(worker.pending) <= level:
                    chunk = schedule.next(worker.number, not worker.pending)
                    if chunk is not None:
                        worker.give([chunk])

    def _receive(self, schedule: Schedule, deliver: Deliver, everything: bool) -> None:
        """Deliver the results that are ready, or wait for all."""
        while busy := [child for child, worker in self._workers.items() if worker.pending]:
            ready = processes.ready(busy, everything)
            if not ready:
                return
            for child in ready:
                worker = self._workers[child]
                results, counts, events = worker.receive()
                if isinstance(results, Exception):
                    raise results
                self._parent.trace.absorb(counts, events)
                tasks = schedule.chunks[worker.pending.popleft()]
                for task, result in zip(tasks, results, strict=True):
                    self._accept(worker.number, task, result, deliver)
            self._top_up(schedule)

    def _accept(self, process: int, task: Task, result: Result, deliver: Deliver) -> None:
        if result.kept:
            self.owners[task.input.path] = process
        deliver(task.input.path, result)

    def dismiss(self) -> None:
        for child in self._workers:
            child.kill()  # it has nothing to save, and this spares it freeing its trees

    def close(self) -> None:
        self.dismiss()
        for child in self._workers:
            child.join()
            child.channel.close()


def _serve(cache: Cache, timed: bool, every_build: bool, channel: processes.Channel) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    trace = Timeline(timed)
    graph = ModuleGraph([])
    workspace = Workspace(cache, trace, lambda: graph, TREE_BUDGET, every_build)
    chunks: list[list[Task]] = []
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            message = pickle.loads(channel.recv_bytes())
            if isinstance(message, ModuleGraph):
                graph = message
            elif isinstance(message, tuple):
                chunks, sweep, workspace.litter.allowance = message
                if sweep is not None:
                    join_sweep(workspace, sweep, graph)
            else:
                for number in message:
                    results = _attempt(workspace, chunks[number])
                    channel.send_bytes(pickle.dumps((results, trace.counts, trace.events)))
                    trace.counts.clear()
                    trace.events.clear()


def _attempt(workspace: Workspace, chunk: list[Task]) -> list[Result] | Exception:
    try:
        return [workspace.run(task) for task in chunk]
    except Exception as error:
        from traceback import format_tb

        error.add_note("in a worker:\n" + "".join(format_tb(error.__traceback__)))
        return error
