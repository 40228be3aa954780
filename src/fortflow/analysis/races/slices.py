"""The subscripts that give each iteration of a loop its own part of an array.

Invariant: two touches that share such a subscript have no witness, so none is searched for.
"""

from typing import final

from fortflow.analysis.loops.forms import Form, form_of
from fortflow.analysis.races.frames import Loop
from fortflow.analysis.races.locations import Index
from fortflow.analysis.races.terms import Side, Terms, number
from fortflow.analysis.races.walk import Touch


@final
class Slices:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._blocks: dict[str, bool] = {}

    def of(self, touch: Touch, loop: Loop) -> set[str]:
        found: set[str] = set()
        for depth, part in enumerate(touch.location.parts):
            for dimension, index in enumerate(part.indexes):
                key = self._key(touch, index, loop)
                if key:
                    found.add(f"{depth} {dimension} {key}")
        return found

    def _key(self, touch: Touch, index: Index, loop: Loop) -> str:
        low, high = index.low, index.high
        if low is None or high is None or not low.level():
            return ""
        if index.is_range:
            return self._block(low, high, loop)
        varying = [each for each in low.terms if each.level]
        if varying == [loop.counter]:
            return low.key()
        for inner in touch.frame.loops_at(touch.position) if len(varying) == 1 else []:
            if low.terms.get(inner.counter) == 1 and number(inner.step) == 1:
                offset = low.minus(form_of(inner.counter))
                return self._block(inner.start.plus(offset), inner.end.plus(offset), loop)
        return ""

    def _block(self, low: Form, high: Form, loop: Loop) -> str:
        """Return a key for a range that moves on by a distance that is not known."""
        key = f"{low.key()}:{high.key()}"
        memo = f"{loop.counter.number} {key}"
        if memo not in self._blocks:
            side = Side(self._terms, "next")
            side.give(loop.counter, form_of(loop.counter).plus(loop.step))
            gap = number(side.of(low).minus(high))
            moves = number(side.of(low).minus(low)) is None
            is_own = self._terms.leaves([low]) == {loop.counter}
            self._blocks[memo] = is_own and moves and (gap is None or gap > 0)
        return key if self._blocks[memo] else ""
