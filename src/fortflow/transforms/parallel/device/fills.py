"""The storage whose old value a run of statements does not need.

Invariant: both masks err toward too little, in every configuration.
"""

from typing import NamedTuple

from fortflow.analysis.flow.reach import Reach
from fortflow.analysis.loops.coverage import Coverage
from fortflow.analysis.loops.structure import LOOP
from fortflow.analysis.loops.verdicts import Loops


class Fills(NamedTuple):
    whole: int  # it is fresh, and all of it is written
    fresh: int  # each element that is read has been written first


def fills_of(loops: Loops, reach: Reach, first: int, stop: int) -> Fills:
    routine, start, end = loops.routine, 2 * first, 2 * stop - 1
    base = loops.structure.contexts[start]
    if base.kind == LOOP and base.index == first:
        base = base.opening()
    whole = fresh = 0
    for variable in [] if loops.structure.irregular else routine.uses.written(start, end):
        if routine.is_read_unseen(variable, start, end):
            continue
        uses = routine.uses.of(variable).within(start, end)
        coverage = Coverage(routine.uses, routine.known, uses, base)
        facts = [fact for fact in coverage.facts if fact.until > end and not fact.guards]
        data = [use for use in uses if not use.place.is_descriptor]
        old = 0
        for use in data:
            old |= 0 if use.writes or coverage.is_covered(use, 0) else reach.touched(use.place)
        for place in {use.place for use in data if use.writes and use.place.pointer is None}:
            mask = reach.overwritten(place) & ~old
            fresh |= mask
            whole |= mask if coverage.covers_place(place, facts) else 0
    return Fills(whole, fresh)
