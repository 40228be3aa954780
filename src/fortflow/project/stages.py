"""The work on one file, wherever it runs.

Invariant: a result depends only on the file, its flags and the module graph, and never on
what the workspace happens to hold. Kept trees save time and nothing else.
"""

from collections.abc import Callable

from msgspec import Struct

from fortflow.project.cache import Cache
from fortflow.project.errors import InputError
from fortflow.project.loaded import LoadedFile
from fortflow.project.memory import LITTER_ALLOWANCE, Litter
from fortflow.project.module_graph import Interfaces, ModuleGraph
from fortflow.project.parsing import Parsed
from fortflow.project.plan import Input
from fortflow.project.summaries import (
    ABSENT,
    HEADS,
    SHAPES,
    SKETCHES,
    SUMMARIES,
    FileShapes,
    Head,
    Summary,
    digest,
)
from fortflow.semantics.intrinsics import intrinsic_module
from fortflow.semantics.symbols import ROUTINE_SCOPE, Library
from fortflow.source.problems import SourceError
from fortflow.trace import Trace


class Task(Struct):
    """Stage 1 if there is no `digest` yet, and otherwise stage 2."""

    input: Input
    thorough: bool  # it is for `analyze`, which builds all chains
    digest: bytes = ABSENT  # these two are its head's
    uses: list[str] = []
    shapes: bool = False  # it is for `clones`, and gives shapes in the place of a summary


class Result(Struct):
    head: Head | None = None
    summary: Summary | None = None
    kept: bool = False  # the workspace has the tree
    shapes: FileShapes | None = None


class Workspace:
    """What one process holds between tasks. Only stage 2 calls `graph`."""

    def __init__(
        self, cache: Cache, trace: Trace, graph: Callable[[], ModuleGraph], budget: int
    ) -> None:
        self.cache = cache
        self.trace = trace
        self.library = Library(Interfaces(graph))
        self.loaded: dict[str, LoadedFile] = {}  # those that the user has asked about
        self.wanted: set[str] = set()  # those to keep whatever their size
        self.litter = Litter(LITTER_ALLOWANCE)
        self._graph = graph
        self._last: LoadedFile | None = None  # held only so that it is not freed
        self._kept: dict[str, Parsed] = {}
        self._room = budget

    def inherit(self, earlier: "Workspace", changed: dict[str, Parsed]) -> None:
        """Share an earlier snapshot's trees, but not its analyses, which depend on other files."""
        loaded = {path: file.parsed for path, file in earlier.loaded.items()}
        self._kept = earlier._kept | loaded | changed
        self._room = earlier._room

    def holds(self, path: str) -> bool:
        return path in self._kept or path in self.loaded

    def take(self, input: Input, expected: bytes) -> Parsed:
        """Return a file's tree. `expected` is the digest in its head, if it has one yet."""
        if input.path in self.loaded:
            return self.loaded[input.path].parsed
        if input.path in self._kept:
            return self._kept[input.path]
        parsed = Parsed(input, self.trace)
        if expected and expected != parsed.digest:
            raise InputError("it or one of its includes changed during the analysis", input.path)
        return parsed

    def run(self, task: Task) -> Result:
        self.litter.collect_if_due()
        try:
            return self._second_stage(task) if task.digest else self._first_stage(task)
        except SourceError as error:
            if task.digest:
                raise InputError(error.message, error.file, error.line) from None
            return Result(Head(ABSENT, [], failure=(error.file, error.line, error.message)))
        except Exception as error:
            error.add_note(f"while analysing {task.input.path}")
            raise

    def _first_stage(self, task: Task) -> Result:
        input = task.input
        parsed = self.take(input, ABSENT)
        head = parsed.head()
        self.cache.put(input.entry("head"), HEADS, head)
        if input.path in self.loaded:
            return Result(head)
        if task.thorough and _stands_alone(head):
            # Its own modules are all that it needs. If the whole program proves otherwise,
            # the summary's digest will not match.
            graph = ModuleGraph([(input.path, module) for module in head.modules])
            file = LoadedFile(parsed, Library(Interfaces(lambda: graph)), self.trace)
            return Result(head, self._summarise(file, graph, head.uses, True))
        return Result(head, None, self._keep(parsed))

    def _second_stage(self, task: Task) -> Result:
        file = self.loaded.get(task.input.path)
        if file is None:
            file = LoadedFile(self.take(task.input, task.digest), self.library, self.trace)
        if task.shapes:
            return Result(shapes=self._shapes(file, task.uses))
        summary = self._summarise(file, self._graph(), task.uses, task.thorough)
        if not task.thorough:  # the next question may be about this file
            self._keep(file.parsed)
        return Result(None, summary)

    def _shapes(self, file: LoadedFile, uses: list[str]) -> FileShapes:
        inputs = self._graph().digest(file.parsed.digest, uses, file.path, False)
        shapes = FileShapes(inputs, file.shapes())
        self.cache.put(file.parsed.input.entry("shapes"), SHAPES, shapes)
        if file.path not in self.loaded:
            self.litter.add(file.parsed.size)
        return shapes

    def _keep(self, parsed: Parsed) -> bool:
        path = parsed.input.path
        if not self.holds(path) and (parsed.size <= self._room or path in self.wanted):
            self._room -= parsed.size
            self._kept[path] = parsed
        return self.holds(path)

    def _summarise(
        self, file: LoadedFile, graph: ModuleGraph, uses: list[str], thorough: bool
    ) -> Summary:
        loaded = file.path in self.loaded
        # With one file to report on nothing else needs the room, and freeing takes time.
        keeps = loaded or (thorough and file.path in self.wanted)
        file.library.asked_for_subtypes = False
        accesses = 0
        sketches: list[bytes] = []
        keys: dict[str, list[int]] = {}
        for unit in file.units:
            accesses += len(unit.body.accesses)
            if unit.scope.kind != ROUTINE_SCOPE:
                continue
            if thorough:
                unit.complete_chains()
                if not keeps:
                    del unit.chains  # so that a long file needs room for only one routine's
            for key in unit.sketch.entries:
                keys.setdefault(key, []).append(len(sketches))
            sketches.append(SKETCHES.encode(unit.sketch))
        # A loaded file's bodies may have been built, and have asked, before now.
        overrides = loaded or file.library.asked_for_subtypes
        inputs = graph.digest(file.parsed.digest, uses, file.path, overrides)
        summary = Summary(inputs, overrides, accesses, sketches, keys, digest(b"".join(sketches)))
        self.cache.put(file.parsed.input.entry("summary"), SUMMARIES, summary)
        if keeps:
            self._last = file
        else:
            file.units.clear()
            self.litter.add(file.parsed.size * (1 if self.holds(file.path) else 2))
        return summary


def _stands_alone(head: Head) -> bool:
    own = {module.name for module in head.modules}
    return not head.extensible and all(
        name in own or intrinsic_module(name) is not None for name in head.uses
    )
