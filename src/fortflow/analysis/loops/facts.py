"""Boxes that have certainly been written, and how they grow across statements and iterations.

Invariant: every element of a fact's box has been written since `since`, at any later position
before `until` at which its guards hold.
"""

from typing import Final, final

from fortflow.analysis.accesses.places import Place
from fortflow.analysis.flow.aliases import holds
from fortflow.analysis.loops.boxes import Box, Span, chain_of
from fortflow.analysis.loops.forms import COUNTER, NO_FORMS, Form
from fortflow.analysis.loops.values import Counter, Values

MAX_FACTS: Final = 24  # of one variable in one context; the oldest are forgotten
NO_GUARDS: Final[list[int]] = []


@final
class Fact:
    def __init__(self, box: Box, guards: list[int], since: int, until: int) -> None:
        self.box = box
        self.guards = guards
        self.since = since
        self.until = until

    def needs_no_more_than(self, other: "Fact") -> bool:
        return all(guard in other.guards for guard in self.guards)

    def joined(self, other: "Fact", box: Box, guards: list[int]) -> "Fact":
        """Return a fact that rests on both."""
        return Fact(box, guards, min(self.since, other.since), min(self.until, other.until))


@final
class Geometry:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.algebra = values.algebra

    def spans(self, outer: Span, inner: Span, assumed: list[Form]) -> bool:
        if outer.low is not None and (
            inner.low is None or not self.algebra.at_most(outer.low, inner.low, assumed)
        ):
            return False
        if outer.high is None:
            return True
        return inner.high is not None and self.algebra.at_most(inner.high, outer.high, assumed)

    def contains(self, outer: Box, inner: Box, assumed: list[Form]) -> bool:
        if outer.place is not inner.place and not holds(outer.place, inner.place):
            return False
        for part, spans in enumerate(outer.parts):
            for dimension, span in enumerate(spans):
                if not self.spans(span, inner.span(part, dimension), assumed):
                    return False
        return True

    def to_edges(self, box: Box, position: int) -> Box:
        """Return a written box in which each end that reaches its array's edge says so."""
        chain = chain_of(box.place) if box.parts else []
        for part, spans in enumerate(box.parts):
            for dimension, span in enumerate(spans):
                low, high = span.low, span.high
                if span.point() is not None and any(a.kind == COUNTER for a in span.atoms()):
                    continue  # it has yet to be swept
                for edge in (
                    [] if low is None else self.edges(chain, part, dimension, False, position)
                ):
                    low = None if low is None or self.algebra.at_most(low, edge, NO_FORMS) else low
                for edge in (
                    [] if high is None else self.edges(chain, part, dimension, True, position)
                ):
                    high = (
                        None if high is None or self.algebra.at_most(edge, high, NO_FORMS) else high
                    )
                if low is not span.low or high is not span.high:
                    box = box.with_span(part, dimension, Span(low, high))
        return box

    def edges(
        self, chain: list[Place], part: int, dimension: int, upper: bool, position: int
    ) -> list[Form]:
        """Return the ways to spell a bound of an array that is not empty."""
        place, values = chain[part], self.values
        declared = values.bounds.declared(place, dimension, upper, position)
        if declared is not None and not declared.terms:
            return [declared]
        if any(each.symbol is None or each.symbol.rank != 0 for each in chain[:part]):
            return []  # each element of the structure has bounds of its own
        asked = values.bounds.asked("ubound" if upper else "lbound", place, dimension, position)
        return [asked] if declared is None else [declared, asked]

    def add(self, facts: list[Fact], fact: Fact) -> None:
        """Add a fact, with what follows from it and the others."""
        for old in facts.copy() if fact.box.parts or fact.guards else []:
            larger = self.union(old, fact) or self.union(fact, old) or self.either(old, fact)
            if larger is not None:
                if not self.implies(larger, fact):
                    self.insert(facts, fact)
                fact = larger
        self.insert(facts, fact)

    def insert(self, facts: list[Fact], fact: Fact) -> None:
        if facts:
            facts[:] = [old for old in facts[-MAX_FACTS:] if not self.replaces(fact, old)]
        facts.append(fact)

    def replaces(self, new: Fact, old: Fact) -> bool:
        return new.until >= old.until and self.implies(new, old)

    def implies(self, one: Fact, other: Fact) -> bool:
        return one.needs_no_more_than(other) and self.contains(one.box, other.box, NO_FORMS)

    def either(self, one: Fact, other: Fact) -> Fact | None:
        """Return what holds because of two facts under opposite guards."""
        for guard in one.guards:
            if -guard in other.guards and self.contains(one.box, other.box, NO_FORMS):
                both = dict.fromkeys(one.guards + other.guards)  # repeats would double each time
                guards = [each for each in both if abs(each) != abs(guard)]
                return one.joined(other, other.box, guards)
        return None

    def union(self, lower: Fact, upper: Fact) -> Fact | None:
        """Return the box from the start of one to the end of another that leaves no gap."""
        one, other = lower.box, upper.box
        if one.place is not other.place or lower.guards != upper.guards:
            return None
        parts = [spans.copy() for spans in other.parts]
        joins = 0
        for part in range(max(len(one.parts), len(parts))):
            parts += [[]] if part == len(parts) else []
            count = max(len(parts[part]), len(one.parts[part]) if part < len(one.parts) else 0)
            spans: list[Span] = []
            for dimension in range(count):
                mine, theirs = one.span(part, dimension), other.span(part, dimension)
                if self.spans(mine, theirs, NO_FORMS):
                    spans.append(theirs)
                elif self.spans(theirs, mine, NO_FORMS):
                    spans.append(mine)
                elif not joins and self.leads_to(mine, theirs):
                    spans.append(Span(mine.low, theirs.high))
                    joins += 1
                else:
                    return None
            parts[part] = spans
        return lower.joined(upper, Box(one.place, parts, True), lower.guards) if joins else None

    def leads_to(self, lower: Span, upper: Span) -> bool:
        if lower.high is None or upper.low is None:
            return False
        if (
            lower.low is not None
            and upper.high is not None
            and self.algebra.at_most(upper.high, lower.low, NO_FORMS)
        ):
            return False  # they are the other way round
        return self.algebra.at_most(upper.low, lower.high.shifted(1), NO_FORMS)

    def swept(self, box: Box, counter: Counter, end: Form) -> Box | None:
        """Return what iterations up to `end` write, if each writes the next slice of a box."""
        depth, start = counter.atom.level, counter.start
        moving = [
            (part, dimension)
            for part, spans in enumerate(box.parts)
            for dimension, span in enumerate(spans)
            if span.level() >= depth
        ]
        if len(moving) != 1 or start is None or not counter.stride:
            return None
        part, dimension = moving[0]
        low, high = box.span(part, dimension).low, box.span(part, dimension).high
        if low is None or high is None or low.terms != high.terms:
            return None
        split = self.algebra.split(low, counter.atom)
        width = high.constant - low.constant + 1
        if split is None or split.slope.terms or split.rest.level() >= depth:
            return None
        slope = split.slope.constant
        if abs(slope * counter.stride) != width:
            return None
        first, last = (start, end) if slope * counter.stride > 0 else (end, start)
        span = Span(split.rest.plus(first, slope), split.rest.plus(last, slope).shifted(width - 1))
        return box.with_span(part, dimension, span)
