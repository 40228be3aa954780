"""DO loops."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fortflow.api.location import Location
from fortflow.api.statements import Statement, parts_of
from fortflow.project.errors import InputError
from fortflow.syntax import statements as syntax

if TYPE_CHECKING:
    from fortflow.api.project import Project
    from fortflow.api.routines import Routine
    from fortflow.api.views import View


class Loop:
    """A DO loop of any kind: counted, WHILE, CONCURRENT or endless."""

    __slots__ = ("_depth", "_index", "_inner", "_stop", "_view")

    def __init__(self, view: View, index: int, depth: int) -> None:
        self._view, self._depth = view, depth
        self._index = self._stop = index  # where it begins and ends in the body
        self._inner: list[Loop] = []

    @property
    def location(self) -> Location:
        """Where its DO statement begins."""
        return self._view.locate(self._view.unit.body[self._index].line, 0)

    @property
    def variable(self) -> str | None:
        """The name of its counter, if it has one. For DO CONCURRENT, that of the first."""
        stmt = self._view.unit.body[self._index]
        if isinstance(stmt, syntax.Concurrent):
            return stmt.header.controls[0].variable.name
        assert isinstance(stmt, syntax.Do)
        return None if stmt.control is None else stmt.control.variable.name

    @property
    def statements(self) -> list[Statement]:
        """All its statements, from the DO to the one that ends it."""
        view = self._view
        body = view.unit.body[self._index : self._stop + 1]
        written = [each for each in body if not (isinstance(each, syntax.End) and each.implied)]
        return [Statement(view, *part) for stmt in written for part in parts_of(stmt)]

    @property
    def loops(self) -> list[Loop]:
        """The outermost loops within it."""
        return list(self._inner)

    def after(self, project: Project) -> list[Loop]:
        """Return the loops that stand in its place in a later snapshot.

        After a split they are its parts, after a fusion the joint loop, after tiling the loop over
        the tiles, and after an interchange the loop that is now at its depth.
        """
        view, body = self._view, self._view.unit.body
        file, head, end = view.source.path, body[self._index].line, body[self._stop].line
        if file not in project.files or head.file != file or end.file != file:
            raise InputError(f"{self!r} is not written in one of the project's files")
        old, revision = view.source.files[file], project._revisions.get(file)
        starts = old.line_starts()
        spans = [(starts[each.first - 1], starts[each.last]) for each in (head, end)]
        views = [e for e in project._views.of_file(file) if e.scope.key == view.scope.key]
        if revision is not None:
            spans = revision.moved(old.decoded, spans)
        elif views and views[0].source.files[file].decoded != old.decoded:
            raise InputError(f"the project does not descend from the snapshot of {self!r}")
        loops = [loop for each in views for loop in all_loops(each)]
        near = [loop for loop in loops if loop._overlaps(spans[0][0], spans[1][1])]
        # New loops round it, as round the inner loops of a tiled nest, make it deeper.
        kept = [e for e in near if e._head == head.text and e._begins_in(*spans[0])]
        depth = min([e._depth for e in kept if e._depth >= self._depth], default=self._depth)
        return [loop for loop in near if loop._depth == depth]

    @property
    def _head(self) -> str:
        return self._view.unit.body[self._index].line.text

    @property
    def _offsets(self) -> tuple[int, int]:
        """Where its first line begins in its file, and where its last one ends."""
        source, body = self._view.source, self._view.unit.body
        head, end = body[self._index].line, body[self._stop].line
        starts = source.files[source.path].line_starts()
        is_own = head.file == end.file == source.path
        return (starts[head.first - 1], starts[end.last]) if is_own else (-1, -1)

    def _overlaps(self, start: int, end: int) -> bool:
        return self._offsets[0] < end and start < self._offsets[1]

    def _begins_in(self, start: int, end: int) -> bool:
        return start <= self._offsets[0] < end

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loop) and (self._view, self._index) == (other._view, other._index)

    def __hash__(self) -> int:
        return hash((self._view, self._index))

    def __repr__(self) -> str:
        return f"<Loop{f' over {self.variable}' if self.variable else ''} at {self.location}>"


def outermost_loops(view: View) -> list[Loop]:
    outermost: list[Loop] = []
    nest = [outermost]  # the list that takes the loops at each depth
    constructs: list[Loop | None] = []
    for index, stmt in enumerate(view.unit.body):
        if isinstance(stmt, syntax.Do) or (isinstance(stmt, syntax.Concurrent) and not stmt.forall):
            loop = Loop(view, index, len(nest))
            nest[-1].append(loop)
            nest.append(loop._inner)
            constructs.append(loop)
        elif isinstance(stmt, syntax.Opener):
            constructs.append(None)
        elif isinstance(stmt, syntax.End) and (ended := constructs.pop()) is not None:
            ended._stop = index
            nest.pop()
    return outermost


def all_loops(view: View) -> list[Loop]:
    """Return them at any depth, in the order of the text."""
    found = outermost_loops(view)
    for loop in found:
        found += loop._inner
    return sorted(found, key=lambda loop: loop._index)


def loops_in(function: str, given: Routine | Loop | Iterable[Routine | Loop]) -> list[Loop]:
    """Return these loops, with the outermost ones of a routine in its place."""
    from fortflow.api.routines import Routine

    found: list[Loop] = []
    for each in given if isinstance(given, Iterable) else [given]:
        if not isinstance(each, (Routine, Loop)):
            raise TypeError(f"{function} takes a Project, or one or several Routines and Loops")
        found += each.loops if isinstance(each, Routine) else [each]
    return list(dict.fromkeys(found))
