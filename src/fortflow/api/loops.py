"""DO loops."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fortflow.api.location import Location
from fortflow.api.statements import Statement, parts_of
from fortflow.syntax import statements as syntax

if TYPE_CHECKING:
    from fortflow.api.routines import Routine
    from fortflow.api.views import View


class Loop:
    """A DO loop of any kind: counted, WHILE, CONCURRENT or endless."""

    __slots__ = ("_index", "_inner", "_stop", "_view")

    def __init__(self, view: View, index: int) -> None:
        self._view = view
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
            loop = Loop(view, index)
            nest[-1].append(loop)
            nest.append(loop._inner)
            constructs.append(loop)
        elif isinstance(stmt, syntax.Opener):
            constructs.append(None)
        elif isinstance(stmt, syntax.End) and (ended := constructs.pop()) is not None:
            ended._stop = index
            nest.pop()
    return outermost


def loops_in(function: str, given: Routine | Loop | Iterable[Routine | Loop]) -> list[Loop]:
    """Return these loops, with the outermost ones of a routine in its place."""
    from fortflow.api.routines import Routine

    found: list[Loop] = []
    for each in given if isinstance(given, Iterable) else [given]:
        if not isinstance(each, (Routine, Loop)):
            raise TypeError(f"{function} takes a Project, or one or several Routines and Loops")
        found += each.loops if isinstance(each, Routine) else [each]
    return list(dict.fromkeys(found))
