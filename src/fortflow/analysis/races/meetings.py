"""Looks for values of the counters at which two touches are of one element.

Invariant: a meeting that is found has been worked out. Its subscripts are equal whatever the
unknown values are, and it assumes only that loops run a few times and that open tests may pass.
"""

from typing import Final, final

from fortflow.analysis.loops.forms import COUNTER, Atom, Form, constant, form_of
from fortflow.analysis.races import terms as t
from fortflow.analysis.races.assumptions import Assumptions
from fortflow.analysis.races.frames import Loop
from fortflow.analysis.races.locations import DESCRIPTOR, Index, Location
from fortflow.analysis.races.terms import Side, Terms, number
from fortflow.analysis.races.walk import Touch
from fortflow.analysis.races.ways import Way

MAX_TRIES: Final = 120  # values of counters, for one order of two touches
MAX_TURNS: Final = 64  # that a loop whose length is not known is taken to make
_TESTS_COST: Final = 8  # in tries
_THREADS: Final = 3


@final
class Relation:
    """How the executions of two touches stand to each other."""

    def __init__(self) -> None:
        self.tied: dict[Loop, int] = {}  # the second is so many iterations after the first
        self.apart: list[tuple[Loop, Loop]] = []  # in one pair they are at different iterations
        self.within = 0  # if not 0, the first is at a later one there, by less than this
        self.is_one_thread = False  # they have the same unknown values
        self.primary = (False, False)  # which of them is made by thread 0


@final
class Meeting:
    def __init__(self, counter: str, values: tuple[int, int]) -> None:
        self.counter = counter  # empty, unless two known iterations meet
        self.values = values
        self.is_same_subscript = False  # all threads use the same elements, as in a work array


def facing(one: Location, other: Location) -> list[tuple[Index, Index]] | None:
    """Return the subscripts that must agree for two locations of a variable to overlap."""
    pairs: list[tuple[Index, Index]] = []
    for mine, theirs in zip(one.parts, other.parts, strict=False):
        if mine.name != theirs.name and mine is not one.parts[0]:
            return None
        if mine.indexes and theirs.indexes:
            if len(mine.indexes) != len(theirs.indexes):
                return None
            pairs += list(zip(mine.indexes, theirs.indexes, strict=True))
    shared = min(len(one.parts), len(other.parts))
    rest = one.parts[shared:] + other.parts[shared:]
    return None if any(e.is_pointer for e in rest) and rest[-1].name != DESCRIPTOR else pairs


def meeting(one: Touch, other: Touch, relation: Relation) -> Meeting | None:
    pairs = facing(one.location, other.location)
    if pairs is None:
        return None
    terms = one.frame.terms
    for mine, theirs in [] if relation.is_one_thread else pairs:
        if not mine.is_range and not theirs.is_range and _is_unknown(terms, [mine, theirs]):
            return None
    if not _can_both_run(terms, one.way(), other.way(), relation):
        return None
    if _differ_by_unknown(pairs, one.way().loops + other.way().loops):
        return None
    found = _Search(one, other, pairs, relation, False).run()
    if found is None and one is not other:
        found = _Search(one, other, pairs, relation, True).run()
    if found is not None:
        own = terms.leaves(one.location.subscripts() + other.location.subscripts())
        spread = [loop.counter for pair in relation.apart for loop in pair]
        found.is_same_subscript = own.isdisjoint([terms.thread, *spread])
    return found


def _can_both_run(terms: Terms, one: Way, other: Way, relation: Relation) -> bool:
    if one.is_shut or other.is_shut:
        return False
    if not relation.is_one_thread and one.is_owned and other.is_owned:
        return False
    return one is other or Assumptions(terms).all_hold(one.fixed + other.fixed)


def _is_unknown(terms: Terms, indexes: list[Index]) -> bool:
    points = [each.low for each in indexes if each.low is not None and each.low.level() >= t.DATA]
    return any(e.level >= t.DATA and e is not terms.thread for e in terms.leaves(points))


def _differ_by_unknown(pairs: list[tuple[Index, Index]], loops: list[Loop]) -> bool:
    """Tell whether two subscripts differ by a value that no choice of counters can cancel.

    Counters are tried only near the bounds of their loops, so it would have to be in one of those.
    """
    for mine, theirs in pairs:
        one, other = mine.point(), theirs.point()
        if one is None or other is None:
            continue
        offsets = [e for e in one.minus(other).terms if e.level == t.FIXED and not _parts(e)]
        if offsets:
            bounds = [each for loop in loops for each in (loop.start, loop.end, loop.step)]
            inner = [part for atom in [*one.terms, *other.terms] for part in _parts(atom)]
            if not _atoms_in(bounds + inner).issuperset(offsets):
                return True
    return False


def _parts(atom: Atom) -> list[Form]:
    return [*atom.operands, *[form_of(each) for each in atom.factors if each is not atom]]


def _atoms_in(forms: list[Form]) -> set[Atom]:
    found: set[Atom] = set()
    pending = list(forms)
    while pending:
        for atom in pending.pop().terms:
            if atom not in found:
                found.add(atom)
                pending += _parts(atom)
    return found


@final
class _Search:
    """Tries a few iterations for the leading touch, and solves for those of the other."""

    def __init__(
        self,
        one: Touch,
        other: Touch,
        pairs: list[tuple[Index, Index]],
        relation: Relation,
        swapped: bool,
    ) -> None:
        self.terms = terms = one.frame.terms
        self.pairs = pairs
        self.relation = relation
        self.ways = [one.way(), other.way()]
        self.sides = [Side(terms, "a"), Side(terms, "a" if relation.is_one_thread else "b")]
        self.lead = int(swapped)
        self.turns = [(n, loop) for n in (self.lead, 1 - self.lead) for loop in self.ways[n].loops]
        self.needs: list[Form] = []  # these are not negative
        self.tries = MAX_TRIES
        # A count or a temporary under `mask(i) == 1` is there for many iterations.
        is_worked_on = one.location.is_scalar() and not (one.writes and other.writes)
        self.distinct = not is_worked_on and not relation.is_one_thread
        forms = one.location.subscripts() + other.location.subscripts()
        forms += self.ways[0].tests + self.ways[1].tests
        forms += [bound for _, loop in self.turns for bound in (loop.start, loop.end)]
        self.used = terms.leaves(forms)
        self.spread = {loop for pair in relation.apart for loop in pair}

    def run(self) -> Meeting | None:
        relation = self.relation
        if self.terms.thread not in self.used or relation.is_one_thread:
            return self.choose(0)
        for mine in range(1 if relation.primary[0] else _THREADS):
            for theirs in range(1 if relation.primary[1] else _THREADS):
                self.sides[0].give(self.terms.thread, constant(mine))
                self.sides[1].give(self.terms.thread, constant(theirs))
                self.tries = MAX_TRIES // 2
                found = None if mine == theirs else self.choose(0)
                if found is not None:
                    return found
        return None

    def choose(self, at: int) -> Meeting | None:
        if at == len(self.turns):
            return self.verify()
        which, loop = self.turns[at]
        count = len(self.needs)
        values, limit = self.candidates(at)
        for value in values:
            self.tries -= 1
            if self.tries < 0:
                return None
            if self.is_run(self.sides[which], loop, value, limit):
                self.sides[which].give(loop.counter, value)
                found = self.choose(at + 1)
                if found is not None:
                    return found
            del self.needs[count:]
        return None

    def candidates(self, at: int) -> tuple[list[Form], int]:
        """Return the values to try for a counter, and how far into its loop they may lie."""
        which, loop = self.turns[at]
        side = self.sides[which]
        start, step = side.of(loop.start), side.of(loop.step)
        if which != self.lead:
            if loop in self.relation.tied:
                ahead = self.relation.tied[loop] * (1 if which else -1)
                return [self.sides[self.lead].values[loop.counter].plus(step, ahead)], MAX_TURNS
            later = {each.counter for _, each in self.turns[at + 1 :]}
            for pair in self.pairs:
                solved = self.solve(loop.counter, pair[which], pair[1 - which], later)
                if solved is not None:
                    return solved
        if loop.counter not in self.used:
            is_spread = loop in self.spread or self.relation.tied.get(loop, 0) != 0
            return [start, start.plus(step)] if is_spread else [start], 1
        found = [start, start.plus(step), side.of(loop.end)]
        found += [start.plus(step, 2)] if loop in self.spread else []
        found = self.selected(which, loop.counter) + found
        return list({each.key(): each for each in found}.values()), MAX_TURNS

    def solve(
        self, counter: Atom, own: Index, given: Index, later: set[Atom]
    ) -> tuple[list[Form], int] | None:
        mine, wanted = own.point(), given.point()
        factor = 0 if mine is None else mine.terms.get(counter, 0)
        if mine is None or wanted is None or not factor:
            return None
        rest = mine.plus(form_of(counter), -factor)
        others = self.terms.leaves([rest])
        if counter in others or not later.isdisjoint(others):
            return None
        gap = self.sides[self.lead].of(wanted).minus(self.sides[1 - self.lead].of(rest))
        if gap.constant % factor or any(each % factor for each in gap.terms.values()):
            return [], 0
        # Where counters add up to one subscript, their ranges are meant to fit together.
        return [self.terms.algebra.quotient(gap, factor)], 1 if others else MAX_TURNS

    def selected(self, which: int, counter: Atom) -> list[Form]:
        """Return the values at which a test on the way changes."""
        found: list[Form] = []
        pending = list(self.ways[which].tests)
        while pending and len(found) < 4:
            for atom in pending.pop().terms:
                operator = self.terms.operators.get(atom, "")
                if operator == t.ALL:
                    pending += atom.operands
                elif operator == t.SELECTS or operator == t.NOT_NEGATIVE:
                    factor = atom.operands[0].terms.get(counter, 0)
                    rest = atom.operands[0].plus(form_of(counter), -factor)
                    if abs(factor) == 1 and rest.level() == t.FIXED:
                        edge = rest.scaled(-factor)
                        found += [edge] if operator == t.SELECTS else [edge, edge.shifted(factor)]
        return found

    def is_run(self, side: Side, loop: Loop, value: Form, limit: int) -> bool:
        """Tell whether a loop comes to a value, if it is long enough."""
        start, end, step = side.of(loop.start), side.of(loop.end), side.of(loop.step)
        stride = number(step)
        if not stride:
            is_second = value.equals(start.plus(step)) and loop.end.level() == t.FIXED
            return value.equals(start) or is_second
        sign = 1 if stride > 0 else -1
        done, left = value.minus(start).scaled(sign), end.minus(value).scaled(sign)
        self.needs += [done, left]
        if not done.terms:
            if done.constant < 0 or done.constant % stride:
                return False
            most = limit if loop.end.level() == t.FIXED else 0
            return done.constant <= most * abs(stride) if left.terms else left.constant >= 0
        if left.terms or abs(stride) > 1:
            return False
        if loop.start.level() == t.FIXED:
            return 0 <= left.constant <= limit
        is_block = all(not each.level or each.kind == COUNTER for each in loop.start.atoms())
        return is_block and left.constant == 0

    def verify(self) -> Meeting | None:
        granted = Assumptions(self.terms, self.distinct)
        found = self.iterations(granted)
        if found is None or not all(self.overlap(granted, pair) for pair in self.pairs):
            return None
        least = self.terms.threads.shifted(-2)
        if not all(granted.not_negative(each) for each in [least, *self.needs]):
            return None
        tests = [self.sides[n].of(each) for n in (0, 1) for each in self.ways[n].tests]
        self.tries -= _TESTS_COST
        return found if granted.all_hold(tests) else None

    def iterations(self, granted: Assumptions) -> Meeting | None:
        """Return the first pair of loops in which the two are at different iterations."""
        first, second = self.sides[0], self.sides[1]
        for one, other in self.relation.apart:
            mine, theirs = first.values.get(one.counter), second.values.get(other.counter)
            if mine is None or theirs is None:
                return None
            gap = theirs.minus(mine)
            if one is not other:
                gap = gap.minus(second.of(other.start)).plus(first.of(one.start))
            if number(gap) == 0:
                continue
            if self.relation.within:
                stride = number(one.step)
                if (
                    gap.terms
                    or not stride
                    or not 0 < -gap.constant // stride < self.relation.within
                ):
                    return None
            if not granted.not_zero(gap):
                return None
            is_known = one is other and not mine.terms and not theirs.terms
            return Meeting(one.name if is_known else "", (mine.constant, theirs.constant))
        return None if self.relation.apart else Meeting("", (0, 0))

    def overlap(self, granted: Assumptions, pair: tuple[Index, Index]) -> bool:
        one, other = _seen(self.sides[0], pair[0]), _seen(self.sides[1], pair[1])
        if one.low is None and other.low is None:
            return True
        return _starts_in(granted, one, other) or _starts_in(granted, other, one)


def _seen(side: Side, index: Index) -> Index:
    low, high = index.low, index.high
    return Index(low and side.of(low), high and side.of(high), index.is_range)


def _starts_in(granted: Assumptions, one: Index, other: Index) -> bool:
    first, low, high = one.low, other.low, other.high
    if first is None:
        return False
    if one.high is not None and not granted.not_negative(one.high.minus(first)):
        return False
    ahead = None if low is None else number(first.minus(low))
    if high is None:
        return low is None or (ahead is not None and ahead >= 0)
    left = high.minus(first)
    if ahead is None:
        is_near = number(left) is not None and (low is None or low.level() == t.FIXED)
        return is_near and left.constant >= 0 and (low is None or left.constant <= 1)
    is_near = not left.terms or ahead <= (1 if high.level() == t.FIXED else 0)
    return ahead >= 0 and is_near and granted.not_negative(left)
