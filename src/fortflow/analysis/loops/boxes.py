"""Rectangular parts of a variable, with symbolic corners.

Invariant: a box that has been handed out never changes.
"""

from typing import Final, final

from fortflow.analysis.accesses.places import Place
from fortflow.analysis.loops.forms import Atom, Form
from fortflow.analysis.loops.trails import Trail


@final
class Span:
    """The subscripts from `low` to `high` in one dimension. None is the array's edge."""

    def __init__(self, low: Form | None, high: Form | None) -> None:
        self.low = low
        self.high = high
        self.is_point = low is not None and high is not None and (low is high or low.equals(high))

    def point(self) -> Form | None:
        return self.low if self.is_point else None

    def shifted(self, amount: int) -> "Span":
        low, high = self.low, self.high
        return Span(low and low.shifted(amount), high and high.shifted(amount))

    def level(self) -> int:
        return max(
            0 if self.low is None else self.low.level(),
            0 if self.high is None else self.high.level(),
        )

    def atoms(self) -> list[Atom]:
        low, high = self.low, self.high
        return ([] if low is None else low.atoms()) + ([] if high is None else high.atoms())

    def key(self) -> str:
        low, high = self.low, self.high
        return f"{'' if low is None else low.key()}:{'' if high is None else high.key()}"


ALL: Final = Span(None, None)


@final
class Box:
    """`parts` has the spans of the variable and of each component. None of them means all."""

    def __init__(self, place: Place, parts: list[list[Span]], exact: bool) -> None:
        self.place = place
        self.parts = parts
        self.exact = exact
        self.spelled = ""
        self.anchor: Atom | None = None  # what the place's pointer points at, if it has one
        self.cause: Trail | None = None  # in the callee that touches it

    def span(self, part: int, dimension: int) -> Span:
        parts = self.parts
        return parts[part][dimension] if part < len(parts) and dimension < len(parts[part]) else ALL

    def level(self) -> int:
        level = 0 if self.anchor is None else self.anchor.level
        for spans in self.parts:
            for span in spans:
                level = max(level, span.level())
        return level

    def key(self) -> str:
        if not self.spelled:
            parts = "%".join([",".join([span.key() for span in spans]) for spans in self.parts])
            anchor = 0 if self.anchor is None else self.anchor.number
            self.spelled = f"{self.place.path}|{anchor}|{parts}"
        return self.spelled

    def with_span(self, part: int, dimension: int, span: Span) -> "Box":
        parts = self.parts + [[] for _ in range(part + 1 - len(self.parts))]
        spans = parts[part] + [ALL] * (dimension + 1 - len(parts[part]))
        spans[dimension] = span
        parts[part] = spans
        return self.moved(self.place, parts, self.exact)

    def moved(self, place: Place, parts: list[list[Span]], exact: bool) -> "Box":
        box = Box(place, parts, exact)
        box.anchor = self.anchor
        return box


def chain_of(place: Place) -> list[Place]:
    """Return the variable and each component on the way to a place."""
    chain = [place]
    outer = place.outer
    while outer is not None:
        chain.append(outer)
        outer = outer.outer
    chain.reverse()
    return chain
