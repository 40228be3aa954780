"""How many statements a loop runs, where the text says."""

from fortflow.analysis.loops.boxes import chain_of
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.uses import Use
from fortflow.semantics.constants import element_count


def work_of(routine: Routine, loop: Context) -> int:
    """Return an upper bound, in which an element of a section counts as a statement, or -1."""
    history, contexts = routine.history, routine.structure.contexts
    if len(history.calls(loop.first, loop.last)):
        return -1
    total = 0
    for index in range(loop.index + 1, loop.last // 2 + 1):
        cost = 1
        inner = contexts[2 * index + 1].loop if index < loop.last // 2 else loop
        while inner is not None and inner.depth >= loop.depth and cost >= 0:
            trips = -1 if inner.control is None else routine.values.counter(inner).trips()
            cost = -1 if trips < 0 else cost * trips
            inner = inner.outer_loop()
        uses = [] if cost < 0 else routine.uses.split(history.within(2 * index, 2 * index + 1))
        sizes = [1] + [elements(routine, use) for use in uses if not use.place.is_descriptor]
        if cost < 0 or min(sizes) < 0:
            return -1
        total += cost * max(sizes)
    return total


def elements(routine: Routine, use: Use) -> int:
    box, count = routine.uses.box(use), 1
    for part, place in enumerate(chain_of(box.place)):
        symbol = place.symbol
        if symbol is None or symbol.rank < 0:
            return -1
        spans = [box.span(part, dimension) for dimension in range(symbol.rank)]
        if any(span.point() is None for span in spans):
            size = element_count(symbol)
            if size < 0:
                return -1
            count *= size
    return count
