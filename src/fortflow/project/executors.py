"""Runs tasks in the caller's executor, whether that has threads or processes.

Invariant: a batch shares nothing that changes with its caller or with another batch, so it
keeps no trees. The executor is the caller's, and is never shut down.
"""

from concurrent.futures import BrokenExecutor, Executor, as_completed

from fortflow.project.cache import Cache
from fortflow.project.catalog import join_sweep
from fortflow.project.errors import WorkerError
from fortflow.project.memory import collector_paused
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.stages import Workspace
from fortflow.project.tasks import Briefing, Deliver, Result, Task
from fortflow.timeline import Event, Timeline


def run_batches(
    executor: Executor,
    batches: list[list[Task]],
    briefing: Briefing,
    parent: Workspace,
    deliver: Deliver,
) -> None:
    futures = {}
    every_build = parent.library.every_build
    try:
        for batch in filter(None, batches):
            arguments = (batch, briefing, parent.cache, parent.trace.enabled, every_build)
            futures[executor.submit(run_batch, *arguments)] = batch
        for future in as_completed(futures):
            results, counts, events = future.result()
            parent.trace.absorb(counts, events)
            for task, result in zip(futures[future], results, strict=True):
                deliver(task.input.path, result)
    except BrokenExecutor as error:
        raise WorkerError(f"the executor stopped working: {error}") from None
    finally:
        for future in futures:
            future.cancel()


def run_batch(
    tasks: list[Task], briefing: Briefing, cache: Cache, timed: bool, every_build: bool
) -> tuple[list[Result], dict[str, int], list[Event]]:
    trace = Timeline(timed)
    graph = briefing.graph or ModuleGraph([])
    workspace = Workspace(cache, trace, lambda: graph, 0, every_build)
    if briefing.sweep is not None:
        join_sweep(workspace, briefing.sweep, graph)
    workspace.litter.allowance = 0  # there is no telling how many batches run at once
    with collector_paused():
        return [workspace.run(task) for task in tasks], trace.counts, trace.events
