"""Turns the boxes that a routine touches into the sections that its callers are told of.

Invariant: the sections of possible accesses hold all their elements, in every iteration. A section
of certain writes holds no element that they leave out.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.places import Place, Variable
from fortflow.analysis.accesses.sites import describe_dummy
from fortflow.analysis.loops.boxes import Box, Span, chain_of
from fortflow.analysis.loops.facts import Geometry
from fortflow.analysis.loops.forms import NO_FORMS, ZERO, Form
from fortflow.analysis.loops.terms import Exporter
from fortflow.analysis.loops.trails import Trail
from fortflow.analysis.loops.treatments import Ends, Section
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.loops.values import Values

MAX_SECTIONS: Final = 6  # of one place; more are taken as the box round them all


@final
class Sections:
    """Those of one variable. With `is_dummy`, its own subscripts are shifted to begin at 0."""

    def __init__(
        self, values: Values, exporter: Exporter, variable: Variable, is_dummy: bool
    ) -> None:
        self.values = values
        self.exporter = exporter
        self.geometry = Geometry(values)
        self.data = variable.data
        self.is_dummy = is_dummy

    def possible(self, uses: list[tuple[Use, Box]]) -> list[Section]:
        body = self.values.versions.body
        by_place: dict[Place, list[Box]] = {}
        for use, box in {each[1].key(): each for each in uses[::-1]}.values():
            wide, access = self.widened(box), use.access
            wide.cause = Trail(body, access.stmt.line, access.offset, box.cause)
            self.add(by_place.setdefault(box.place, []), wide)
        return [self.section(box)[0] for kept in by_place.values() for box in kept]

    def certain(self, boxes: list[Box]) -> list[Section]:
        found = [self.section(box) for box in boxes]
        return [section for section, is_exact in found if is_exact]

    def add(self, kept: list[Box], box: Box) -> None:
        contains = self.geometry.contains
        if not any(contains(each, box, NO_FORMS) for each in kept):
            kept[:] = [each for each in kept if not contains(box, each, NO_FORMS)] + [box]
        if len(kept) > MAX_SECTIONS:
            kept[:] = [self.hull(kept)]

    def hull(self, boxes: list[Box]) -> Box:
        parts: list[list[Span]] = []
        for part, spans in enumerate(boxes[0].parts):
            parts.append([])
            for dimension in range(len(spans)):
                across = [box.span(part, dimension) for box in boxes]
                low = self.outermost([each.low for each in across], False)
                parts[-1].append(Span(low, self.outermost([each.high for each in across], True)))
        hull = Box(boxes[0].place, parts, False)
        hull.cause = boxes[-1].cause
        return hull

    def outermost(self, ends: list[Form | None], upper: bool) -> Form | None:
        found, at_most = ends[0], self.values.algebra.at_most
        for end in ends[1:]:
            if found is None or end is None:
                return None
            if at_most(found, end, NO_FORMS):
                found = end if upper else found
            elif at_most(end, found, NO_FORMS):
                found = found if upper else end
            else:
                return None
        return found

    def widened(self, box: Box) -> Box:
        """Return a box round all iterations, whose ends a caller can compute."""
        parts = [
            [Span(self.bound(span.low, False), self.bound(span.high, True)) for span in spans]
            for spans in box.parts
        ]
        return Box(box.place, parts, False)

    def bound(self, end: Form | None, upper: bool) -> Form | None:
        found = [] if end is None else self.values.algebra.extremes(end, upper, 1, None, NO_FORMS)
        for each in found:
            if self.exporter.term(each) is not None:
                return each
        return None

    def section(self, box: Box) -> tuple[Section, bool]:
        """Return it, and whether no end had to be moved out to the edge."""
        parts: list[list[Ends]] = []
        is_exact = True
        for part, place in enumerate(chain_of(box.place)):
            parts.append([])
            is_own = part == 0 and self.is_dummy
            given = len(box.parts[part]) if part < len(box.parts) else 0
            for dimension in range(given if place.symbol is None else place.symbol.rank):
                span, origin = box.span(part, dimension), ZERO
                low, high = span.low, span.high
                if is_own:
                    origin = self.values.bounds.first_index(place, dimension, 0)
                    if high is None and not self.adapts():  # the actual may be longer
                        high = self.values.bounds.declared(place, dimension, True, 0)
                        is_exact &= high is not None
                first = self.exporter.term(low and low.minus(origin))
                last = self.exporter.term(high and high.minus(origin))
                is_exact &= (first is None) == (low is None) and (last is None) == (high is None)
                parts[-1].append((first, last))
        section = Section(box.place.path[len(self.data.path) :], parts)
        section.cause = box.cause
        return section, is_exact

    def adapts(self) -> bool:
        symbol = self.data.symbol
        return symbol is not None and describe_dummy(symbol).traits & modes.ADAPTS != 0
