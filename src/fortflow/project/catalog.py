"""Gives a solver the sketches of a program: from memory, from the cache, or by working them out.

Invariant: a summary is used only if its digest matches the program as it is now, and none
is worked out before it is needed.
"""

from collections.abc import Callable

from fortflow.analysis.accesses.sites import shared_targets
from fortflow.analysis.effects.solver import Solver
from fortflow.project.index import Index
from fortflow.project.loaded import LoadedFile
from fortflow.project.memory import collector_paused
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.stages import Workspace
from fortflow.project.summaries import SKETCHES, SUMMARIES, Summary
from fortflow.project.tasks import Goal, Sweep, Task
from fortflow.records import Sketch, Target


class Catalog:
    """`prepare_all` may work out the summaries ahead, when all of them are about to be needed."""

    def __init__(
        self,
        workspace: Workspace,
        index: Callable[[], Index],
        externals: dict[str, str],
        distrust_intent: bool,
        prepare_all: Callable[[], None] = lambda: None,
    ) -> None:
        self.summaries: dict[str, Summary] = {}
        self.unchecked: dict[str, Summary] = {}  # made in stage 1, or for an earlier snapshot
        self.solver = Solver(self._callable, self._everything, externals, distrust_intent)
        self._workspace = workspace
        workspace.shelf = self
        self._index = index
        self._prepare_all = prepare_all
        self._looked_up: set[str] = set()
        self._decoded = workspace.decoded
        self._targets: dict[str, list[Target]] = {}

    def known(self, path: str) -> Summary | None:
        """Return the file's summary, unless it has still to be worked out."""
        if path not in self.summaries and path not in self._looked_up:
            index = self._index()
            self._looked_up.add(path)
            found = self.unchecked.pop(path, None)
            found = found or self._workspace.cache.get(
                index.inputs[path].entry("summary"), SUMMARIES
            )
            if found is not None and found.digest == index.digest(path, found.overrides):
                self.summaries[path] = found
        return self.summaries.get(path)

    def task(self, path: str, goal: Goal) -> Task:
        index = self._index()
        head = index.heads[path]
        return Task(index.inputs[path], goal, head.digest, head.uses)

    def files_with(self, key: str) -> list[str]:
        index = self._index()
        return index.files_with(key) or [path for path, _ in index.modules.get(key, [])]

    def borrow(self, path: str) -> tuple[LoadedFile, bool]:
        return self._workspace.borrow(self.task(path, "answer"))

    def decode(self, data: bytes) -> Sketch:
        found = self._decoded.get(data)
        if found is None:
            found = self._decoded[data] = SKETCHES.decode(data)
            for form in found.calls:
                form.targets = shared_targets(form.targets, self._targets)
        return found

    def counting_solver(self) -> Solver:
        """Return one that is good only for a tally."""
        externals, distrust = self.solver.externals, self.solver.distrust_intent
        return Solver(self._callable, self._everything, externals, distrust, False)

    def _callable(self, key: str) -> list[Sketch]:
        return self._sketches(key) if self._index().is_callable(key) else []

    def _everything(self) -> list[Sketch]:
        """Found files are left out, since which of them are known depends on earlier work."""
        self._prepare_all()
        inputs = self._index().inputs
        routines = self._index().routines.items()
        keys = [key for key, places in routines if not inputs[places[0][0]].found]
        found = {id(each): each for key in keys for each in self._sketches(key)}
        return list(found.values())

    def _sketches(self, key: str) -> list[Sketch]:
        sketches: list[Sketch] = []
        loaded = self._workspace.loaded
        for path in self._index().files_with(key):
            summary = self.known(path)
            if summary is None and path in loaded:
                sketches += [unit.sketch for unit in loaded[path].routines[key]]
            else:
                summary = summary or self.work_out(path, "sketches")
                sketches += [self.decode(summary.sketches[i]) for i in summary.keys.get(key, [])]
        return sketches

    def work_out(self, path: str, goal: Goal) -> Summary:
        with collector_paused():
            summary = self._workspace.run(self.task(path, goal)).summary
        assert summary is not None
        self.summaries[path] = summary
        return summary


def join_sweep(workspace: Workspace, sweep: Sweep, graph: ModuleGraph) -> None:
    """Give the workspace of a worker the job of a sweep, and a solver of its own."""
    index = Index(sweep.inputs, sweep.heads)
    index.graph = graph
    for path, module in graph.modules:
        index.modules.setdefault(module.name, []).append((path, module))
    catalog = Catalog(workspace, lambda: index, sweep.externals, sweep.distrust_intent)
    catalog.summaries.update(sweep.summaries)
    workspace.job, workspace.solver = sweep.job, catalog.solver
