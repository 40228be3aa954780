"""Whether two boxes can meet in iterations that lie in given directions.

A direction vector has a character for each loop, outermost first: `<` if the source's iteration
runs before the sink's, `=`, `>`, or `*` for any. Invariant: "cannot" is certain for a program
that keeps its subscripts within bounds. Integer sets decide only what the cheap tests leave open.
"""

from typing import Final, final

from fortflow.analysis.loops import forms
from fortflow.analysis.loops.boxes import Box, Span
from fortflow.analysis.loops.conditions import Conditions
from fortflow.analysis.loops.exact import System
from fortflow.analysis.loops.forms import Form, form_of
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.values import Counter

MAX_EXACT: Final = 1000  # questions to islpy about one nest; later ones count as dependent

# What one dimension shows.
APART: Final = 0
SETTLED: Final = 1  # no other test would show more
OPEN: Final = 2


@final
class Directions:
    """Tests of a source in some loops against a sink in others, which are mostly the same.

    Both lie in one iteration of each loop above `depth`.
    """

    def __init__(
        self, known: Conditions, depth: int, sources: list[Context], sinks: list[Context]
    ) -> None:
        self.known = known
        self.depth = depth
        self.sources = sources
        self.sinks = sinks
        self.mine = [known.values.counter(loop) for loop in sources]
        self.theirs = [known.values.counter(loop) for loop in sinks]
        self.exact = 0

    def may_meet(self, one: Box, other: Box, positions: tuple[int, int], vector: str) -> bool:
        pairs: list[tuple[Span, Span]] = []
        is_open = False
        for part in range(min(len(one.parts), len(other.parts))):
            for dimension in range(min(len(one.parts[part]), len(other.parts[part]))):
                pair = (one.parts[part][dimension], other.parts[part][dimension])
                shown = self.compare(pair[0], pair[1], vector)
                if shown == APART:
                    return False
                is_open |= shown == OPEN
                pairs.append(pair)
        if not is_open or self.exact >= MAX_EXACT:
            return True
        self.exact += 1
        return not self.system(pairs, positions, vector).is_empty()

    def compare(self, one: Span, other: Span, vector: str) -> int:
        mine, theirs = one.point(), other.point()
        if (one.low is None and one.high is None) or (other.low is None and other.high is None):
            return SETTLED
        if mine is None or theirs is None:
            return OPEN
        slopes = [mine.terms.get(counter.atom, 0) for counter in self.mine]
        if slopes != [theirs.terms.get(counter.atom, 0) for counter in self.theirs]:
            return OPEN
        left, right = without(mine, self.mine, slopes), without(theirs, self.theirs, slopes)
        if max(left.level(), right.level()) >= self.depth:
            return SETTLED if self.is_sweep(mine, theirs) else OPEN
        gap, moving = left.minus(right), [n for n, slope in enumerate(slopes) if slope]
        if gap.terms or len(moving) > 1:
            return OPEN
        if not moving:
            return APART if gap.constant else SETTLED
        level = moving[0]
        return compare_steps(self.mine[level], slopes[level], gap.constant, vector[level])

    def is_sweep(self, one: Form, other: Form) -> bool:
        """Tell whether both are one counter of a deeper loop, whose range is fixed."""
        if len(one.terms) != 1 or not one.equals(other):
            return False
        atom = one.atoms()[0]
        is_deeper = atom.kind == forms.COUNTER and atom.level >= self.depth + len(self.mine)
        return is_deeper and all(end.level() < self.depth for end in atom.lows + atom.highs)

    def system(
        self, pairs: list[tuple[Span, Span]], positions: tuple[int, int], vector: str
    ) -> System:
        system = System(self.depth)
        system.constraints.append(f"{system.unknown()} = 0")  # so that it is never without any
        for level, counter in enumerate(self.mine):
            if relation := relation_of(vector[level], counter.stride):
                left, right = system.name(counter.atom, 0), system.name(self.theirs[level].atom, 1)
                system.constraints.append(f"{left} {relation} {right}")
        for one, other in pairs:
            system.meet(one, other)
        for side, position in enumerate([positions[0], positions[1]]):
            tests = self.known.tests(position, False)
            system.constraints += [system.condition(test, side) for test in tests]
        return system


def without(form: Form, counters: list[Counter], slopes: list[int]) -> Form:
    for level, counter in enumerate(counters):
        form = form.plus(form_of(counter.atom), -slopes[level])
    return form


def relation_of(direction: str, stride: int) -> str:
    """Return how the source's counter compares with the sink's."""
    if direction == "*" or direction == "=":
        return direction.strip("*")
    if stride == 0:
        return "!="
    return "<" if (direction == "<") == (stride > 0) else ">"


def compare_steps(counter: Counter, slope: int, gap: int, direction: str) -> int:
    """Compare `slope * i + gap` in the source with `slope * j` in the sink."""
    if gap % slope:
        return APART
    ahead, relation = gap // slope, relation_of(direction, counter.stride)
    holds = {"": True, "=": ahead == 0, "!=": ahead != 0, "<": ahead > 0, ">": ahead < 0}
    if not holds[relation]:
        return APART
    may_be_missed = abs(counter.stride) > 1 or 0 <= counter.trips() <= abs(ahead)
    return OPEN if ahead and may_be_missed else SETTLED
