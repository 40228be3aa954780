"""Runs the stages over all files: heads, then summaries or shapes, then the job of a sweep.

Invariant: a cached record is used only if its digest matches what is on disk now, and
nothing is worked out before it is needed.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from fortflow.analysis.effects.solver import Solved, Solver
from fortflow.project.cache import Cache
from fortflow.project.catalog import Catalog
from fortflow.project.index import Index
from fortflow.project.memory import TREE_BUDGET, collector_paused, may_fit
from fortflow.project.notices import Notices
from fortflow.project.parsing import Parsed, is_current
from fortflow.project.plan import Input, Plan
from fortflow.project.pool import Pool
from fortflow.project.stages import Workspace
from fortflow.project.summaries import HEADS, SHAPES, TALLIES, FileShapes, Head, Tally, digest
from fortflow.project.tasks import Briefing, Goal, Job, Result, Sweep, Task
from fortflow.records import Shapes
from fortflow.timeline import Timeline

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from fortflow.project.answers import Answers, Sequels

Progress = Callable[[str, int, int], None]  # a phase, the steps done, and their total


class Pipeline:
    def __init__(
        self,
        plan: Plan,
        jobs: int,
        executor: "Executor | None",
        trace: Timeline,
        progress: Progress | None,
        notices: Notices,
    ) -> None:
        self.notices = notices
        self.heads: dict[str, Head] = {}
        self.sequels: Sequels = {}  # those of `_answers`, once they are this snapshot's
        self._others: list[Pipeline] = []  # those of the snapshot's other views
        # Checks and rewrites come back to their files, so keeping all of them is worth more room.
        size = sum([input.size for input in plan.inputs])
        budget = TREE_BUDGET * (2 if plan.every_build and may_fit(size, 2 * TREE_BUDGET) else 1)
        self.workspace = Workspace(
            Cache(plan.cache), trace, lambda: self.index().graph, budget, plan.every_build
        )
        self.catalog = Catalog(
            self.workspace, self.index, plan.externals, plan.distrust_intent, self._summarise_all
        )
        self.workspace.solver = self.catalog.solver
        self._plan = plan
        self._inputs = plan.inputs
        self._jobs = jobs
        self._executor = executor
        self._progress = progress
        self._index: Index | None = None
        self._answers: Answers | None = None  # of the last sweep that named its question
        reported = [input.path for input in plan.inputs if input.reported]
        if len(reported) == 1:  # the question will be about this file
            self.workspace.wanted.update(reported)

    def inherit(self, earlier: "Pipeline", changed: dict[str, Parsed | None]) -> None:
        """Start from what an earlier snapshot knows. Its summaries are checked like any other."""
        self.heads.update((p, head) for p, head in earlier.heads.items() if p not in changed)
        self.catalog.unchecked.update(earlier.catalog.unchecked | earlier.catalog.summaries)
        self.workspace.inherit(earlier.workspace, changed)
        self._answers = earlier._answers
        decoded = earlier.workspace.decoded
        for summary in self.catalog.unchecked.values():
            self.workspace.decoded.update((x, decoded[x]) for x in summary.sketches if x in decoded)

    def share_with(self, other: "Pipeline") -> None:
        """Let two views of one snapshot use each other's trees and heads, where they agree."""
        for one, another in ((self, other), (other, self)):
            one._others.append(another)
            one.workspace.others.append(another.workspace)

    def index(self) -> Index:
        """Run stage 1 for all files."""
        if self._index is not None:
            return self._index
        with self._pool() as pool:
            return self._survey(pool, "sketches")

    def read(self, inputs: list[Input]) -> dict[str, Head]:
        """Run stage 1 for files that are not yet part of the program."""
        with self._pool() as pool:
            self._read(pool, inputs, "sketches")
        return {input.path: self.heads.pop(input.path) for input in inputs}

    def add(self, inputs: list[Input], heads: dict[str, Head]) -> None:
        """Take in files on which nothing depends that has been worked out so far."""
        self._plan.inputs = self._inputs = self._inputs + inputs
        self.heads.update((input.path, heads[input.path]) for input in inputs)
        self._index = None if self._index is None else Index(self._inputs, self.heads)
        self.workspace.library.subtypes = None

    def analyze(self) -> Tally:
        """Build the summaries and chains of the usable files, and solve their effects.

        After an edit only the tally is renewed, if a sketch has changed. Effects then wait for
        a question.
        """
        cache = self.workspace.cache
        with self._pool() as pool:
            index = self._index or self._survey(pool, "chains")
            paths = self.usable()
            self._summarise(pool, paths, "chains")
            pool.dismiss()
            entries = "".join([index.inputs[path].entry("") for path in paths])
            name = digest(entries.encode()).hex() + ".tally"
            expected = self._effects_digest(index)
            tally = cache.get(name, TALLIES)
            if tally is None or tally.digest != expected:
                solver = self.catalog.solver if tally is None else self.catalog.counting_solver()
                tally = self._solve(solver, paths, expected)
                cache.put(name, TALLIES, tally)
        return tally

    def sweep(self, job: Job, question: object = None) -> dict[str, object]:
        """Return what the job says of each usable file. See `Program.sweep`."""
        from fortflow.project.answers import Answer, Answers, answer, versions_of

        catalog = self.catalog
        with self._pool() as pool:
            index = self._index or self._survey(pool, "bodies")
            paths, earlier = self.usable(), self._answers
            if earlier is not None and earlier.question != question:
                earlier = None
            job = job if question is None else partial(answer, job)
            found: dict[str, Answer] = {}
            if earlier is None and self.workspace.is_full and pool.is_alone():
                new = self._examine_in_turn(job, paths)
                versions = {} if question is None else versions_of(index, catalog.summaries)
            else:
                self._summarise(pool, paths, "bodies")
                versions = {} if question is None else versions_of(index, catalog.summaries)
                found = {} if earlier is None else earlier.standing(versions, catalog.solver)
                new = self._examine(pool, job, [path for path in paths if path not in found])
        if question is None:
            return {path: new[path] for path in paths}
        found.update(cast("dict[str, Answer]", new))
        self.sequels = {} if earlier is None else earlier.standing_sequels(versions, catalog.solver)
        self._answers = Answers(question, versions, found, self.sequels, Solved(catalog.solver))
        return {path: found[path].value for path in paths}

    def _examine_in_turn(self, job: Job, paths: list[str]) -> dict[str, object]:
        """Spare trees that do not fit a parse: take callees first, and each file just once."""
        catalog, workspace, graph = self.catalog, self.workspace, self.index().graph
        workspace.job = job
        results: dict[str, object] = {}
        with collector_paused():
            for path in sorted(paths, key=lambda path: graph.height(self.heads[path].uses, path)):
                if not catalog.known(path):
                    catalog.work_out(path, "turn")
                results[path] = workspace.run(catalog.task(path, "answer")).answer
                if self._progress is not None:
                    self._progress("examining", len(results), len(paths))
        return results

    def _examine(self, pool: Pool, job: Job, paths: list[str]) -> dict[str, object]:
        plan, catalog = self._plan, self.catalog
        trust = (plan.externals, plan.distrust_intent)
        heads = {path: head.for_calls() for path, head in self.heads.items()}
        sweep = Sweep(job, self._inputs, heads, catalog.summaries.copy(), *trust)
        tasks = [catalog.task(path, "answer") for path in paths]
        self.workspace.job = job
        results = self._run(pool, "examining", tasks, Briefing(self.index().graph, sweep))
        pool.dismiss()
        self.workspace.litter.add_old()  # the bodies that were kept for the job
        return {path: results[path].answer for path in paths}

    def shapes(self) -> dict[str, list[Shapes]]:
        """Return those of each usable file that has routines."""
        with self._pool() as pool:
            index = self._index or self._survey(pool, "shapes")
            found: dict[str, FileShapes | None] = {}
            for path in self.usable():
                if self.heads[path].keys:
                    cached = self.workspace.cache.get(index.inputs[path].entry("shapes"), SHAPES)
                    current = cached is not None and cached.digest == index.digest(path, False)
                    found[path] = cached if current else None
            tasks = [self.catalog.task(path, "shapes") for path in found if found[path] is None]
            for path, result in self._run(pool, "comparing", tasks, Briefing(index.graph)).items():
                found[path] = result.shapes
        return {path: shapes.routines for path, shapes in found.items() if shapes is not None}

    def usable(self) -> list[str]:
        """Return the reported files that do not fail. The index must have been built."""
        return [i.path for i in self._inputs if i.reported and not self.heads[i.path].failure]

    def _pool(self) -> Pool:
        return Pool(self.workspace, self._jobs, self._executor)

    def _survey(self, pool: Pool, goal: Goal) -> Index:
        """Run stage 1. `goal` is what will be asked of the reported files next."""
        self._read(pool, self._inputs, goal)
        self._index = Index(self._inputs, self.heads)
        for input in self._inputs:
            head = self.heads[input.path]
            self.notices.add_file(input, head.failure, head.warnings)
        self.notices.warn(self._index.duplicates())
        return self._index

    def _read(self, pool: Pool, inputs: list[Input], goal: Goal) -> None:
        """See that each of these files has its head."""
        workspace = self.workspace
        began = workspace.trace.begin()
        includes: dict[str, bytes] = {}
        tasks = []
        for input in inputs:
            if input.path in self.heads:  # from an earlier snapshot
                continue
            if (head := self._shared_head(input)) is not None:
                self.heads[input.path] = head
                continue
            head = workspace.cache.get(input.entry("head"), HEADS)
            loaded = workspace.loaded.get(input.path)
            if head is not None and (
                head.digest == loaded.parsed.digest if loaded else is_current(head, input, includes)
            ):
                self.heads[input.path] = head
            else:
                tasks.append(Task(input, goal if input.reported else "sketches"))
        workspace.trace.end("cache", "", began)
        self._run(pool, "reading", tasks, Briefing())

    def _shared_head(self, input: Input) -> Head | None:
        for other in self._others:
            head = other.heads.get(input.path)
            if head and (head.one_reading or other._plan.every_build == input.every_branch):
                return head
        return None

    def _summarise(self, pool: Pool, paths: list[str], goal: Goal) -> None:
        """Run stage 2 for those of the files that need it."""
        tasks = [self.catalog.task(path, goal) for path in paths if not self.catalog.known(path)]
        self._run(pool, "analysing", tasks, Briefing(self.index().graph))

    def _summarise_all(self) -> None:
        heads = self.index().heads
        paths = [each.path for each in self._inputs if heads[each.path].keys and not each.found]
        with self._pool() as pool:
            self._summarise(pool, paths, "sketches")

    def _effects_digest(self, index: Index) -> bytes:
        """Return a digest of all that the solver may see. The context is not summarised for it."""
        parts: list[object] = [self._plan.externals, self._plan.distrust_intent]
        for input in self._inputs:
            head = self.heads[input.path]
            if input.reported and not head.failure:
                sketches = self.catalog.summaries[input.path].sketches_digest
                parts += [sketches, head.uncallable, input.stub]
            else:
                parts += [input.entry(""), index.digest(input.path, True)]
        return digest(ascii(parts).encode())

    def _solve(self, solver: Solver, paths: list[str], digest: bytes) -> Tally:
        catalog, trace = self.catalog, self.workspace.trace
        began = trace.begin()
        with collector_paused():
            encoded = [data for path in paths for data in catalog.summaries[path].sketches]
            sketches = [catalog.decode(data) for data in encoded]
            tally = Tally(digest, solver.missing(sketches), solver.count_calls(sketches))
        trace.end("effects", "", began)
        return tally

    def _run(
        self, pool: Pool, phase: str, tasks: list[Task], briefing: Briefing
    ) -> dict[str, Result]:
        """Return the results by file, and remember the heads and summaries among them."""
        results: dict[str, Result] = {}
        solving = bool(tasks) and tasks[0].goal == "chains"

        def deliver(path: str, result: Result) -> None:
            results[path] = result
            if result.head is not None:
                self.heads[path] = result.head
            if result.summary is not None:
                alone = result.head is not None
                (self.catalog.unchecked if alone else self.catalog.summaries)[path] = result.summary
                if solving:  # now, while the other processes have work too
                    for data in result.summary.sketches:
                        self.catalog.decode(data)
            if self._progress is not None:
                self._progress(phase, len(results), len(tasks))

        if tasks:
            pool.run(tasks, briefing, deliver)
        return results
