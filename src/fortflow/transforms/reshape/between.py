"""The statements between the two loops of an interchange or a tiling, and where they go.

Invariant: one goes above the nest only if every iteration of the outer loop would do the same
again, and into the inner loop only if every iteration of that would.
"""

from fortflow.analysis.dependences.graph import Dependence
from fortflow.analysis.dependences.references import Reference
from fortflow.edit.edits import Refused
from fortflow.edit.rows import shifted
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import INTEGER, Name
from fortflow.syntax.walk import action_of
from fortflow.transforms.reshape.counted import Counted
from fortflow.transforms.reshape.layout import Layout
from fortflow.transforms.reshape.routine import refusal

_MOST = 100  # statements; each is compared with the whole nest


class Between:
    """Making one raises `Refused` if some statement can go to neither place."""

    def __init__(self, outer: Counted, inner: Counted) -> None:
        self.routine, self.outer, self.inner = outer.routine, outer, inner
        self.hoisted: list[int] = []
        self.sunk: list[int] = []
        indexes = outer.around(inner)
        for count, index in enumerate(indexes):
            stmt = self.routine.stmts[index]
            if not isinstance(action_of(stmt), s.Assignment) or count >= _MOST:
                raise self._stays(index, "")
            if not self.routine.is_movable(index, outer.line):
                raise self._stays(index, ", and is conditional, has a label or has a directive")
        self._nest = self.routine.references(outer.first, outer.last) if indexes else []
        for index in indexes:
            self._choose(index)

    def _choose(self, index: int) -> None:
        own = self.routine.references(index, index)
        pairs = self.routine.conflicts(own, self._nest, self.outer.context.depth)
        settled = set(self.hoisted)
        if all(_is_repeatable(*pair, settled) for pair in pairs):
            self.hoisted.append(index)
            return
        settled |= {self.outer.first, *self.sunk}
        for source, sink in pairs:
            is_bound = source.writes and 2 * self.inner.first in sink.positions
            if is_bound or not _is_repeatable(source, sink, settled):
                raise self._stays(index, f", with {Dependence(source, sink, '').described()}")
        if index > self.inner.first or not self._sets_scalar(index):
            raise self._stays(index, "")
        if not self.inner.runs and self._is_live(index):
            raise self._stays(index, ", and sets what may be read afterwards")
        self.sunk.append(index)

    def _sets_scalar(self, index: int) -> bool:
        stmt = self.routine.stmts[index]
        written = [each.use for each in self.routine.references(index, index) if each.writes]
        place = written[0].place if len(written) == 1 and written[0] else None
        is_name = isinstance(stmt, s.Assignment) and isinstance(stmt.target, Name)
        if not is_name or place is None or place is not place.variable.data or place.pointer:
            return False
        return place.symbol is not None and place.symbol.rank == 0

    def _is_live(self, index: int) -> bool:
        facts, position = self.routine.facts, 2 * index
        written = facts.uses.written(position, position)
        return any(facts.is_live(each, self.outer.context, False) for each in written)

    def _stays(self, index: int, why: str) -> Refused:
        reason = f"line {self.routine.stmts[index].line.first} stands between the two loops{why}"
        return refusal("not-nested", f"{reason}; split the outer loop first")

    def unhoisted(self, references: list[Reference]) -> list[Reference]:
        hoisted = set(self.hoisted)
        return [each for each in references if not hoisted.issuperset(_statements(each))]

    def needs_guard(self) -> bool:
        """Tell whether it matters that what is hoisted does not run if the outer loop does not."""
        return not self.outer.runs and not all(map(self._is_harmless, self.hoisted))

    def _is_harmless(self, index: int) -> bool:
        routine, position = self.routine, 2 * index
        places = [each.use and each.use.place for each in routine.references(index, index)]
        if not all(place and place.type().base == INTEGER for place in places):
            return False
        if not self._sets_scalar(index) or routine.facts.history.calls(position, position):
            return False
        return not routine.loops.may_fail(position) and not self._is_live(index)

    def hoist(self, layout: Layout) -> None:
        layout.flank([layout.take(index) for index in self.hoisted])

    def sink(self, layout: Layout) -> None:
        if rows := [layout.take(index) for index in self.sunk]:
            layout.edits += layout.writer.after(self.inner.line, shifted(rows, layout.writer.step))


def _statements(reference: Reference) -> list[int]:
    return [position // 2 for position in reference.positions]


def _is_repeatable(own: Reference, other: Reference, settled: set[int]) -> bool:
    """A statement reads only what is settled, and only later statements read what it writes."""
    if own.use is None:
        return False
    if not own.writes:
        return settled.issuperset(_statements(other))
    position = own.positions[0]
    if other.use is None:
        return False
    return other.positions == [position] if other.writes else other.positions[0] > position
