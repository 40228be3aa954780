"""What all the planners of one change ask for, apart from the edits to their own statements.

Invariant: nothing is written until `edits` is called, so planners can follow each other in any
number, and a candidate that is refused leaves neither a name nor a request behind.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from fortflow.edit.additions import Additions, Place, Request
from fortflow.edit.edits import Edit
from fortflow.edit.journal import Journal
from fortflow.edit.new_names import GivenNames, NewNames, names_in_file, unused
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics.symbols import MODULE_SCOPE
from fortflow.syntax.declarations import Unit


class Mark(NamedTuple):
    names: int
    requests: int


class Draft:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.writer = cache(Writer)
        self._journal = Journal()
        self._globals = GivenNames(Journal())  # which stay taken
        self._given: dict[str, GivenNames] = {}
        self._names: dict[Analyses, NewNames] = {}
        self._additions: dict[tuple[Unit, int | None], Additions] = {}
        self._requests: dict[object, Request] = {}

    def names(self, unit: Analyses) -> NewNames:
        if unit not in self._names:
            outer = self._globals if unit.host is None else self.names(unit.host).given
            given = GivenNames(self._journal, outer)
            if unit.scope.kind == MODULE_SCOPE:  # a module and its submodules share theirs
                given = self._given.setdefault(unit.scope.key.partition(".")[0], given)
            self._names[unit] = NewNames(self._journal, self.program, unit, given)
        return self._names[unit]

    def global_name(self, wanted: str) -> str:
        """Return a name like this one that no file holds, and reserve it."""
        program = self.program

        def is_free(name: str) -> bool:
            if self._globals.has(name) or program.has_global(name):
                return False
            paths = program.among(program.files_naming([name]), [name])
            return not any(name in names_in_file(file) for file in program.readable(paths))

        name = unused(wanted, is_free)
        self._globals.add(name.lower())
        return name

    def additions(self, file: LoadedFile, unit: Unit, block: int | None = None) -> Additions:
        """Return those to a unit or an interface body, or to the BLOCK at `unit.body[block]`."""
        if (unit, block) not in self._additions:
            self._additions[unit, block] = Additions(
                self._ask, file, unit, self.writer(file), block
            )
        return self._additions[unit, block]

    def _ask(self, request: Request) -> None:
        if request.key not in self._requests:
            request.place.edits(self.writer(request.file), [request.item])  # to be refused now
            self._requests[request.key] = request

    def mark(self) -> Mark:
        return Mark(len(self._journal), len(self._requests))

    def undo(self, mark: Mark) -> None:
        """Take back the names, labels and requests that came after a mark."""
        self._journal.undo(mark.names)
        self.withdraw(mark)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Plan one candidate, which leaves no trace if it is given up."""
        mark = self.mark()
        try:
            yield
        except Exception:
            self.undo(mark)
            raise

    def withdraw(self, mark: Mark) -> list[Request]:
        """Return the requests that came after a mark, to `renew` later. Their names stay taken."""
        later = range(len(self._requests) - mark.requests)
        return [self._requests.popitem()[1] for _ in later][::-1]

    def renew(self, requests: Iterable[Request]) -> None:
        for request in requests:
            self._requests.setdefault(request.key, request)

    def edits(self) -> list[Edit]:
        """Settle all the requests."""
        items: dict[tuple[LoadedFile, Place], list[object]] = {}
        for file, _, place, item in self._requests.values():
            items.setdefault((file, place), []).append(item)
        settled = [place.edits(self.writer(file), own) for (file, place), own in items.items()]
        return [edit for edits in settled for edit in edits]
