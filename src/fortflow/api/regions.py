"""Runs of statements, and the values that pass into and out of them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import TYPE_CHECKING

from fortflow.api.accesses import Accesses

if TYPE_CHECKING:
    from fortflow.analysis.flow.liveness import RegionValues
    from fortflow.api.views import View


class Region:
    """The executable statements on a range of lines, with all that they call.

    Its lists hold names, or `module::name` for what the routine cannot see.
    """

    def __init__(self, view: View, indexes: range, lines: tuple[int, int] | None = None) -> None:
        self._view = view
        self._lines = lines  # as they were asked for, with their comments and cpp lines
        self._indexes = indexes

    @property
    def file(self) -> str:
        """The file that its first statement is in."""
        return self._place[0]

    @property
    def first(self) -> int:
        """The line on which its first statement begins."""
        return self._place[1]

    @property
    def last(self) -> int:
        """The line on which its last statement in `file` ends."""
        return self._place[2]

    @property
    def _place(self) -> tuple[str, int, int]:
        lines = [self._view.unit.body[index].line for index in self._indexes]
        own = [line for line in lines if line.file == lines[0].file]
        return own[0].file, own[0].first, own[-1].last

    @property
    def accesses(self) -> Accesses:
        """The accesses of its statements."""
        view = self._view
        lines = dict.fromkeys(view.unit.body[index].line for index in self._indexes)
        return Accesses(view, [a for line in lines for a in view.accesses_on.get(line, ())])

    @property
    def inputs(self) -> list[str]:
        """What it may read before certainly writing it, and outputs that it writes only in part."""
        return list(self._values.inputs)

    @property
    def outputs(self) -> list[str]:
        """What it may write that may be read afterwards."""
        return list(self._values.outputs)

    @property
    def locals(self) -> list[str]:
        """The rest of what it touches."""
        return list(self._values.locals)

    @property
    def unknown_calls(self) -> list[str]:
        """The routines without a body that it may reach. They can touch more than is listed."""
        return list(self._values.unknown_calls)

    @cached_property
    def _values(self) -> RegionValues:
        return self._view.analyses.liveness.region(self._indexes.start, self._indexes.stop)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Region):
            return NotImplemented
        return self._view is other._view and self._indexes == other._indexes

    def __hash__(self) -> int:
        return hash((self._view, self._indexes))

    def __repr__(self) -> str:
        body = self._view.unit.body
        first, last = body[self._indexes[0]].line, body[self._indexes[-1]].line
        return f"<Region of {self._view.name} at {first.file}:{first.first}-{last.last}>"


def statements_on(view: View, file: str, first: int, last: int) -> range:
    """Return the indexes in the body of what is on those lines, even in part or by INCLUDE."""
    body = view.unit.body
    own = view.indexes_in.get(file, [])
    low = bisect_left(own, first, key=lambda index: body[index].line.last)
    high = bisect_right(own, last, key=lambda index: body[index].line.first)
    # Between the nearest statements outside the range, what is not the file's own is included.
    outer = range(own[low - 1] + 1 if low else 0, own[high] if high < len(own) else len(body))
    if low >= high:
        return outer if _has_include(view, file, first, last) else range(0)
    start, stop = own[low], own[high - 1] + 1
    if outer.start < start and _has_include(view, file, first, body[start].line.first):
        start = outer.start
    if stop < outer.stop and _has_include(view, file, body[stop - 1].line.last, last):
        stop = outer.stop
    return range(start, stop)


def _has_include(view: View, file: str, first: int, last: int) -> bool:
    unit = view.unit
    if not file == unit.line.file == unit.end.file:
        return False
    for line in range(max(first, unit.line.first), min(last, unit.end.last) + 1):
        text = view.source.physical(file, line).lstrip("# \t").lower()
        if text.startswith("include") and text[7:].lstrip().startswith(("'", '"', "<")):
            return True
    return False
