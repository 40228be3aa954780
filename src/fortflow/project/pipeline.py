"""Gets each file's head and summary: from memory, from the cache, or by working them out.

Invariant: a cached record is used only if its digest matches what is on disk now, and
nothing is worked out before it is needed.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fortflow.project.cache import Cache
from fortflow.project.crew import Crew
from fortflow.project.index import Index
from fortflow.project.memory import TREE_BUDGET, collector_paused
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.notices import Notices
from fortflow.project.parsing import Parsed, is_current
from fortflow.project.plan import Input, Plan
from fortflow.project.stages import Result, Task, Workspace
from fortflow.project.summaries import (
    HEADS,
    SHAPES,
    SUMMARIES,
    TALLIES,
    FileShapes,
    Head,
    Summary,
    Tally,
    digest,
)
from fortflow.records import Shapes
from fortflow.trace import Trace

if TYPE_CHECKING:
    from concurrent.futures import Executor

Progress = Callable[[str, int, int], None]  # a phase, the steps done, and their total


class Pipeline:
    def __init__(
        self,
        plan: Plan,
        jobs: int,
        executor: "Executor | None",
        trace: Trace,
        progress: Progress | None,
    ) -> None:
        self.notices = Notices(plan.problems)
        self.heads: dict[str, Head] = {}
        self.workspace = Workspace(
            Cache(plan.cache), trace, lambda: self.index().graph, TREE_BUDGET
        )
        self._plan = plan
        self._inputs = plan.inputs
        self._jobs = jobs
        self._executor = executor
        self._progress = progress
        self._index: Index | None = None
        self._summaries: dict[str, Summary] = {}
        self._unchecked: dict[str, Summary] = {}  # made in stage 1
        self._looked_up: set[str] = set()
        self._shapes: dict[str, FileShapes] = {}
        reported = [input.path for input in plan.inputs if input.reported]
        if len(reported) == 1:  # the question will be about this file
            self.workspace.wanted.update(reported)

    def inherit(self, earlier: "Pipeline", changed: dict[str, Parsed]) -> None:
        """Start from what an earlier snapshot knows. Its summaries are checked like any other."""
        self.heads.update((p, head) for p, head in earlier.heads.items() if p not in changed)
        self._unchecked.update(earlier._unchecked | earlier._summaries)
        self.workspace.inherit(earlier.workspace, changed)

    def index(self) -> Index:
        """Run stage 1 for all files."""
        if self._index is not None:
            return self._index
        with self._crew() as crew:
            return self._survey(crew, False)

    def analyze(
        self, solve: Callable[[list[Summary], bytes], Tally]
    ) -> tuple[list[Summary], Tally]:
        """Run both stages, with chains, for the reported files that do not fail.

        `solve` is spared if no sketch has changed, as after most edits.
        """
        with self._crew() as crew:
            index = self._index or self._survey(crew, True)
            inputs = [i for i in self._inputs if i.reported and not self.heads[i.path].failure]
            tasks = [self._task(input, True) for input in inputs if not self.known_summary(input)]
            self._run(crew, "analysing", tasks, index.graph)
            crew.dismiss()
            summaries = [self._summaries[input.path] for input in inputs]
            name = digest("".join([input.entry("") for input in inputs]).encode()).hex() + ".tally"
            expected = self._effects_digest(index.graph)
            tally = self.workspace.cache.get(name, TALLIES)
            if tally is None or tally.digest != expected:
                tally = solve(summaries, expected)
                self.workspace.cache.put(name, TALLIES, tally)
        return summaries, tally

    def _effects_digest(self, graph: ModuleGraph) -> bytes:
        """Return a digest of all that the solver may see. The context is not summarised for it."""
        parts: list[object] = [self._plan.externals, self._plan.distrust_intent]
        for input in self._inputs:
            head = self.heads[input.path]
            if input.reported and not head.failure:
                parts += [self._summaries[input.path].sketches_digest, head.uncallable, input.stub]
            else:
                parts += [input.entry(""), graph.digest(head.digest, head.uses, input.path, True)]
        return digest(ascii(parts).encode())

    def summary(self, input: Input) -> Summary:
        """Run stage 2 for one file, without chains."""
        if self.known_summary(input) is None:
            with collector_paused():
                self._accept(input.path, self.workspace.run(self._task(input, False)))
        return self._summaries[input.path]

    def summarise_all(self) -> None:
        """Run stage 2, without chains, for every file that needs it, sharing out the work."""
        graph = self.index().graph
        inputs = [input for input in self._inputs if self.heads[input.path].keys]
        tasks = [self._task(input, False) for input in inputs if not self.known_summary(input)]
        with self._crew() as crew:
            self._run(crew, "analysing", tasks, graph)

    def shapes(self) -> dict[str, list[Shapes]]:
        """Return those of each reported file that does not fail."""
        with self._crew() as crew:
            graph = (self._index or self._survey(crew, False)).graph
            inputs = [i for i in self._inputs if i.reported and self.heads[i.path].keys]
            tasks = []
            for input in inputs:
                head = self.heads[input.path]
                found = self.workspace.cache.get(input.entry("shapes"), SHAPES)
                if found and found.digest == graph.digest(
                    head.digest, head.uses, input.path, False
                ):
                    self._shapes[input.path] = found
                else:
                    tasks.append(Task(input, False, head.digest, head.uses, True))
            self._run(crew, "comparing", tasks, graph)
        return {input.path: self._shapes.pop(input.path).routines for input in inputs}

    def known_summary(self, input: Input) -> Summary | None:
        """Return the file's summary, unless it has still to be worked out."""
        path = input.path
        if path not in self._summaries and path not in self._looked_up:
            graph = self.index().graph
            self._looked_up.add(path)
            head = self.heads[path]
            found = self._unchecked.pop(path, None)
            found = found or self.workspace.cache.get(input.entry("summary"), SUMMARIES)
            if found is not None:
                expected = graph.digest(head.digest, head.uses, path, found.overrides)
                if found.digest == expected:
                    self._summaries[path] = found
        return self._summaries.get(path)

    def _crew(self) -> Crew:
        return Crew(self.workspace, self._jobs, self._executor)

    def _task(self, input: Input, thorough: bool) -> Task:
        head = self.heads[input.path]
        return Task(input, thorough, head.digest, head.uses)

    def _survey(self, crew: Crew, thorough: bool) -> Index:
        workspace = self.workspace
        began = workspace.trace.begin()
        includes: dict[str, bytes] = {}
        tasks = []
        for input in self._inputs:
            if input.path in self.heads:  # from an earlier snapshot
                continue
            head = workspace.cache.get(input.entry("head"), HEADS)
            loaded = workspace.loaded.get(input.path)
            if head is not None and (
                head.digest == loaded.parsed.digest if loaded else is_current(head, input, includes)
            ):
                self.heads[input.path] = head
            else:
                tasks.append(Task(input, thorough and input.reported))
        workspace.trace.end("cache", "", began)
        self._run(crew, "reading", tasks, None)
        self._index = Index(self._inputs, self.heads)
        for input in self._inputs:
            head = self.heads[input.path]
            self.notices.add_file(input, head.failure, head.warnings)
        self.notices.warn(self._index.duplicates())
        return self._index

    def _run(self, crew: Crew, phase: str, tasks: list[Task], graph: ModuleGraph | None) -> None:
        done = 0

        def deliver(path: str, result: Result) -> None:
            nonlocal done
            done += 1
            self._accept(path, result)
            if self._progress is not None:
                self._progress(phase, done, len(tasks))

        if tasks:
            crew.run(tasks, graph, deliver)

    def _accept(self, path: str, result: Result) -> None:
        if result.head is not None:
            self.heads[path] = result.head
        if result.shapes is not None:
            self._shapes[path] = result.shapes
        if result.summary is not None:
            (self._summaries if result.head is None else self._unchecked)[path] = result.summary
