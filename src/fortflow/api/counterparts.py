"""From what a user has chosen to the same code in the view that a rewrite plans on.

Invariant: a counterpart stands at the same position and is the same kind of thing, or the
answer is `Refused`. Each file is indexed once, so many candidates never cost a pass each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from fortflow.edit.edits import Plan, Refused, fragment_refusal
from fortflow.project.errors import InputError
from fortflow.source.lines import INACTIVE, Line
from fortflow.syntax.walk import own_statements

if TYPE_CHECKING:
    from fortflow.analysis.accesses.body import Site
    from fortflow.api.views import View, Views
    from fortflow.edit.draft import Draft
    from fortflow.project.program import Analyses, Program
    from fortflow.syntax.statements import Stmt

T = TypeVar("T")


def in_context(program: Program, file: str) -> Refused | None:
    """Return why a file cannot be changed, if it is not one of those that are reported on."""
    if program.input(file).reported:
        return None
    return Refused("edit-context-file", f"{file} is only context; give it as a PATH to change it")


@contextmanager
def refusing(plan: Plan, line: Line, offset: int = 0) -> Iterator[None]:
    """Give up one candidate, at the place where the user chose it."""
    try:
        yield
    except Refused as refused:
        plan.refuse(line, offset, refused.code, refused.reason)


class Counterparts:
    """Those in `views`, of the units of any view of the same snapshot."""

    def __init__(self, views: Views) -> None:
        self.program = views.program
        self._views = views
        self._units: dict[View, View | None] = {}
        self._indexes: dict[View, dict[int, int]] = {}
        self._declarations: dict[View, dict[Stmt, Stmt]] = {}
        self._sites: dict[View, dict[Site, Site]] = {}

    @cached_property
    def draft(self) -> Draft:
        """It only keeps the names and labels that recipes have asked this snapshot for."""
        from fortflow.edit.draft import Draft

        return Draft(self.program)

    def reported(self) -> list[View]:
        """Return the routines that the given configuration has in the reported files.

        Those of a file that fails only in another configuration are the first view's, so that
        they are refused and not overlooked. No other file is loaded there.
        """
        found: list[View] = []
        for file in self.program.files:
            try:
                found += self._views.of_file(file)
            except InputError:
                if file in self.program.failed_elsewhere:
                    found += self._views.first.of_file(file)
        return [view for view in found if view.is_routine and is_given(view.unit.line)]

    def definitions(self, key: str) -> list[View]:
        return [self._views.of_scope(each.scope) for each in self.program.definitions(key)]

    def analyses(self, view: View) -> Analyses:
        """Return those of a routine that is to be rewritten on the strength of them."""
        found = self.unit(view).analyses
        if self.program.is_fragment(found.file.path):
            raise fragment_refusal(found.file.path)
        return found

    def unit(self, view: View) -> View:
        """Return the counterpart of a routine or a module that is to be changed."""
        file = view.analyses.file.path
        if refused := in_context(view.views.program, file):
            raise refused
        if view.views is self._views:
            return view
        if view not in self._units:
            try:
                theirs = self._views.of_file(file)
            except InputError as error:
                reason = f"{file} cannot be read in every configuration: {error}"
                raise Refused("edit-unreadable", reason) from None
            own = view.views.of_file(file)
            self._units.update(dict.fromkeys(own) | _paired(_units(own), _units(theirs)))
        found = self._units[view]
        if found is None:
            raise _varies(view.name)
        return found

    def index(self, view: View, index: int) -> int:
        """Return where a statement of a unit's body is in its counterpart's."""
        other = self.unit(view)
        if other.unit is view.unit:
            return index
        if view not in self._indexes:
            self._indexes[view] = _paired(_body(view), _body(other))
        if index not in self._indexes[view]:
            raise _varies("this statement")
        return self._indexes[view][index]

    def run(self, view: View, indexes: range, lines: tuple[int, int] | None = None) -> range:
        """Return a run of statements with the inactive ones among them, and on `lines`."""
        start, stop = self.index(view, indexes[0]), self.index(view, indexes[-1]) + 1
        body, file = self.unit(view).unit.body, view.unit.body[indexes[0]].line.file

        def is_meant(line: Line) -> bool:
            on_lines = lines is not None and line.last >= lines[0] and line.first <= lines[1]
            return on_lines and line.file == file and not is_given(line)

        while start > 0 and is_meant(body[start - 1].line):
            start -= 1
        while stop < len(body) and is_meant(body[stop].line):
            stop += 1
        return range(start, stop)

    def statement(self, view: View, stmt: Stmt) -> Stmt:
        """Return the counterpart of a statement that has a line to itself."""
        other = self.unit(view)
        if other.unit is view.unit:
            return stmt
        if stmt.line in view.index_of:
            return other.unit.body[self.index(view, view.index_of[stmt.line])]
        if view not in self._declarations:
            self._declarations[view] = _paired(_statements(view), _statements(other))
        if stmt not in self._declarations[view]:
            raise _varies("this statement")
        return self._declarations[view][stmt]

    def site(self, view: View, site: Site) -> Site:
        other = self.unit(view)
        if other is view:
            return site
        if view not in self._sites:
            self._sites[view] = _paired(_sites(view), _sites(other))
        if site not in self._sites[view]:
            reason = f"{site.name} is not a call in every configuration, or with all its modules"
            raise Refused("edit-varies", reason)
        return self._sites[view][site]


def is_given(line: Line) -> bool:
    return not line.flags & INACTIVE


def _varies(what: str) -> Refused:
    reason = f"{what} reads otherwise when all cpp branches are taken together; change it by hand"
    return Refused("edit-varies", reason)


Placed = tuple[Line, object, T]  # where something is, what kind of thing, and itself


def _units(views: list[View]) -> list[Placed[View]]:
    return [(view.unit.line, view.scope.key, view) for view in views]


def _body(view: View) -> list[Placed[int]]:
    return [(stmt.line, type(stmt), index) for index, stmt in enumerate(view.unit.body)]


def _statements(view: View) -> list[Placed[Stmt]]:
    return [(stmt.line, type(stmt), stmt) for stmt in own_statements(view.unit)]


def _sites(view: View) -> list[Placed[Site]]:
    return [(site.stmt.line, (site.offset, site.name), site) for site in view.analyses.body.sites]


def _paired(own: list[Placed[T]], others: list[Placed[T]]) -> dict[T, T]:
    theirs = dict(_keyed(others))
    return {thing: theirs[key] for key, thing in _keyed(own) if key in theirs}


def _keyed(things: Iterable[Placed[T]]) -> Iterator[tuple[object, T]]:
    """A count tells apart those that share a line, or are included more than once."""
    seen: Counter[object] = Counter()
    for line, kind, thing in things:
        if is_given(line):
            key = (line.file, line.first, line.text, kind)
            seen[key] += 1
            yield (key, seen[key]), thing
