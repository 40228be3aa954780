"""Tiles a perfect nest: new loops step from tile to tile, and the old ones run through one.

Invariant: the body runs for the same values. With several loops, no dependence among them has
the direction `>`; one loop alone keeps its order.
"""

from itertools import pairwise

from fortflow.analysis.dependences.temporaries import Temporaries
from fortflow.edit.new_names import derived_name
from fortflow.edit.terms import Sum
from fortflow.semantics.kinds import defaults, same_kind
from fortflow.syntax.expressions import Name
from fortflow.transforms.reshape.between import Between
from fortflow.transforms.reshape.counted import Counted
from fortflow.transforms.reshape.empty import Empty
from fortflow.transforms.reshape.layout import Layout
from fortflow.transforms.reshape.routine import Reshaped, forbidden, refusal

_WIDEST = 1 << 30  # so that a default integer holds the end of a tile


class Tiling:
    """Making one raises `Refused` unless it is legal."""

    def __init__(self, routine: Reshaped, index: int, sizes: tuple[int, ...]) -> None:
        self.routine, self.sizes = routine, sizes
        self.nest = nest = [Counted(routine, index)]
        while len(nest) < len(sizes):
            nest.append(nest[-1].inner())
        self.between = Between(*nest) if len(nest) == 2 else None
        for outer, inner in pairwise([] if self.between else nest):
            for other in outer.around(inner):
                reason = f"line {routine.stmts[other].line.first} stands between two of the loops"
                raise refusal("not-nested", f"{reason}; split the outer one first")
        references = routine.references(index, nest[0].last)
        for loop, size in zip(nest, sizes, strict=True):
            routine.check_unheld(loop.first)
            loop.check_bounds(references, nest[0].context.depth)
            _check_steps(loop, size)
            references = self.between.unhoisted(references) if self.between else references
        if len(nest) > 1:
            routine.check_reorderable(index + 1, nest[0].last)
            self._check_dependences()
        self.empty = Empty(nest, self.between, is_swapped=False)

    def _check_dependences(self) -> None:
        graph, loops = self.routine.graph, [loop.context for loop in self.nest]
        inner, count = loops[-1], len(loops)
        body = graph.references.within(inner.first, inner.last)
        temporaries = Temporaries(self.routine.facts, inner.first, inner, loops[0], True)
        patterns = [
            ("=" * first + "<" + "*" * (second - first - 1) + ">").ljust(count, "*")
            for first in range(count)
            for second in range(first + 1, count)
        ]
        pairs = temporaries.binding(graph.pairs(body, body))
        for dependence in graph.dependences(pairs, graph.nest(loops), patterns, 1):
            raise forbidden("the tiles", dependence, temporaries)

    def layout(self) -> Layout:
        routine, first = self.routine, self.nest[0]
        layout = Layout(routine, first.first, first.last)
        types = [layout.type_like(loop.symbol, loop.name) for loop in self.nest]
        names = [
            layout.counter(derived_name("{}_tile", loop.name), type)
            for loop, type in zip(self.nest, types, strict=True)
        ]
        for loop, size, name in reversed([*zip(self.nest, self.sizes, names, strict=True)]):
            low, high = loop.control.low, loop.control.high
            layout.change(
                loop.line,
                (low.start, low.end, name),
                (high.start, high.end, _end(loop, name, size)),
            )
            bounds = ", ".join(routine.text(loop.line, each) for each in (low, high))
            step = loop.step.scaled(size)
            layout.enclose(f"{routine.word('do')} {name} = {bounds}, {step}", "end do")
        self.empty.enclose(layout)
        return layout


def _end(loop: Counted, start: str, size: int) -> str:
    """Return the last value of a tile. No part of it passes the loop's end, which may be HUGE."""
    if size == 1:
        return start
    high, sign = loop.control.high, 1 if loop.counter.stride > 0 else -1
    end = loop.high if loop.has_own_kind(high) else Sum.of(loop.bound(high))
    left, reach = (end - Sum.of(start)).scaled(sign), _reach(loop, (size - 1) * sign)
    nearer = f"{loop.routine.intrinsic('min', loop.first)}({reach}, {left})"
    return f"{start} {'+' if sign > 0 else '-'} {nearer}"


def _reach(loop: Counted, steps: int) -> str:
    """Return so many steps in the counter's own kind, which MIN needs."""
    reach, step, routine = loop.step.scaled(steps), loop.control.step, loop.routine
    is_default = same_kind(defaults(loop.scope).integer, loop.place.type())
    if is_default and (step is None or loop.has_own_kind(step)):
        return str(reach)
    kind = None if reach.terms else loop.symbol.spec and loop.symbol.spec.kind
    if isinstance(kind, Name) and routine.reads_alike(kind, loop.symbol, loop.first):
        return f"{reach}_{routine.text(routine.edited.declared[kind], kind)}"
    return loop.converted(str(reach))


def _check_steps(loop: Counted, size: int) -> None:
    where = f"the loop on line {loop.line.first}"
    if not loop.counter.stride:
        raise refusal("bounds", f"{where} has a step that is not constant")
    if 0 < loop.place.type().kind < 4 or size * abs(loop.counter.stride) > _WIDEST:
        raise refusal("counter", f"the end of a tile may overflow the counter of {where}")
