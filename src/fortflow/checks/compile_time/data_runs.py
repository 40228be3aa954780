"""Deals the values of a DATA set out to its objects, as runs of one value.

Invariant: there are no more runs than objects and values together, whatever the counts.
"""

from math import prod
from typing import NamedTuple

from fortflow.checks.compile_time.data_sets import DataSet
from fortflow.checks.compile_time.ranges import dimensions, extent, number, progression
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.syntax import expressions as e


class Run(NamedTuple):
    offset: int  # among the elements of its object, in the order in which they are set
    length: int
    value: e.Expr


class Axis(NamedTuple):
    """The values of one subscript or index."""

    first: int
    step: int
    trips: int


class Section(NamedTuple):
    """The part of a designator that makes it an array. A scalar has no axes."""

    part: e.Expr  # a whole array, or one with its subscripts
    axes: list[Axis]


def section_of(designator: e.Expr, scope: Scope) -> Section | None:
    """Return None if its subscripts are not constant, or if one of them is a vector."""
    node = designator
    while isinstance(node, (e.Name, e.Component, e.Apply)):
        whole = node.base if isinstance(node, e.Apply) else node
        symbol = describe(scope, whole).symbol
        if symbol is not None and symbol.rank:
            bounds = dimensions(symbol)
            args = node.args if isinstance(node, e.Apply) else []
            if bounds is None or len(args) not in (0, len(bounds)):
                return None
            axes: list[Axis | None] = [
                Axis(each[0], 1, extent(each)) for each in bounds if not args
            ]
            for arg, (low, high) in zip(args, bounds, strict=False):
                if isinstance(arg, e.Range):
                    axes.append(_axis(arg, low, high, scope))
                elif describe(scope, arg).rank > 0:
                    return None
            if axes:
                return None if None in axes else Section(node, [each for each in axes if each])
        if isinstance(whole, e.Name):
            break
        node = whole.base if isinstance(whole, e.Component) else whole
    return Section(designator, [])


def _axis(triplet: e.Range, low: int, high: int, scope: Scope) -> Axis | None:
    first = low if triplet.low is None else number(triplet.low, scope)
    last = high if triplet.high is None else number(triplet.high, scope)
    step = 1 if triplet.step is None else number(triplet.step, scope)
    if first is None or last is None or not step:
        return None
    return Axis(first, step, max((last - first) // step + 1, 0))


def count_of(item: e.Expr, scope: Scope) -> int | None:
    """Return how many values an object takes."""
    if not isinstance(item, e.ImpliedDo):
        section = section_of(item, scope)
        return None if section is None else prod(axis.trips for axis in section.axes)
    steps = progression(item.control, scope)
    counts = [count_of(inner, scope) for inner in item.items]
    return None if steps is None or None in counts else steps[2] * sum(filter(None, counts))


def deal(data: DataSet, scope: Scope) -> list[list[Run]] | None:
    """Return the runs of each object, or None unless the counts are constant and agree."""
    pending: list[tuple[int, e.Expr]] = []
    for value in data.values[::-1]:
        repeat: int | None = 1
        if isinstance(value, e.Operation) and value.operators == ["*"]:
            repeat, value = number(value.operands[0], scope), value.operands[1]
        if repeat is None or repeat < 0:
            return None
        pending += [(repeat, value)] if repeat else []
    dealt: list[list[Run]] = []
    for item in data.objects:
        wanted, offset = count_of(item, scope), 0
        if wanted is None:
            return None
        dealt.append([])
        while offset < wanted:
            if not pending:
                return None
            repeat, value = pending.pop()
            length = min(repeat, wanted - offset)
            dealt[-1].append(Run(offset, length, value))
            pending += [(repeat - length, value)] if length < repeat else []
            offset += length
    return None if pending else dealt


def boxes(counts: list[int], offset: int, length: int) -> list[list[range]]:
    """Return a run of a nest of loops, the fastest first, as the trips of a few smaller nests."""
    found: list[list[range]] = []
    strides = [prod(counts[:level]) for level in range(len(counts))]
    while length > 0 and counts:
        level = max(k for k, size in enumerate(strides) if offset % size == 0 and size <= length)
        at = [offset // size % count for size, count in zip(strides, counts, strict=True)]
        trips = min(length // strides[level], counts[level] - at[level])
        box = [range(count) for count in counts[:level]] + [range(at[level], at[level] + trips)]
        found.append(box + [range(each, each + 1) for each in at[level + 1 :]])
        offset, length = offset + trips * strides[level], length - trips * strides[level]
    return found if counts else [[]]
