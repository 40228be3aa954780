"""An actual array as a sequence of elements: which of its subscripts run, from where, how far."""

from __future__ import annotations

from typing import NamedTuple

from fortflow.rewrite.edits import Refused
from fortflow.rewrite.inline.locals import Locals
from fortflow.rewrite.inline.terms import Sum, Text, level_of, sum_of
from fortflow.rewrite.spelling import Spelling
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Apply, Component, Expr, Mark, Name, Range
from fortflow.syntax.walk import names_in

ONE = Sum(1)


class Axis:
    """A subscript that runs. Position p along it is the subscript `origin + step*p`."""

    def __init__(self, view: View, dimension: int, section: Range | None) -> None:
        self.view, self.dimension, self.section = view, dimension, section
        statement = view.locals.statement
        self.step = ONE if section is None or section.step is None else statement.sum(section.step)
        self.start: Expr | None = None  # the subscript of the element that the sequence begins at

    @property
    def is_full(self) -> bool:
        section = self.section
        return section is None or (section.low, section.high, section.step) == (None, None, None)

    @property
    def origin(self) -> Sum:
        if self.section is None or self.section.low is None:
            return self.view.lower_bound(self.dimension)
        return self.view.locals.statement.sum(self.section.low)

    @property
    def offset(self) -> Sum:
        return (
            Sum()
            if self.start is None
            else self.view.locals.statement.sum(self.start) - self.origin
        )

    @property
    def last(self) -> str:
        """The section's upper limit as written, which may be nothing."""
        high = None if self.section is None else self.section.high
        return "" if high is None else self.view.locals.statement.text(high).text

    def known_extent(self) -> Sum | None:
        """Return the extent in the caller's own terms, for comparing."""
        view, section = self.view, self.section
        low, high = view.declared(self.dimension)
        if section is not None:
            low = low if section.low is None else view.locals.statement.sum(section.low)
            high = high if section.high is None else view.locals.statement.sum(section.high)
        return None if low is None or high is None or not self.step.equals(1) else high - low + 1

    def extent(self) -> Sum:
        known = self.known_extent()
        if known is not None and (not known.terms or self.view.may_name_bounds):
            return known
        size = self.view.locals.intrinsic("size")
        if self.is_full:
            return Sum.of(f"{size}({self.view.array}, {self.dimension + 1})")
        return Sum.of(f"{size}({self.view.text}, {self.view.axes.index(self) + 1})")

    def subscript(self, position: Sum) -> Sum:
        if self.start is not None:
            return self.view.locals.statement.sum(self.start) + position
        return self.origin + self.step * position


class Part(NamedTuple):
    name: Expr  # a `Name` or a `Component`
    symbol: Symbol | None
    subscripts: Apply | None


class View:
    """`array(subscripts)suffix`. For an element, the sequence goes on through all of the array."""

    def __init__(self, locals: Locals, text: str, symbol: Symbol | None, rank: int) -> None:
        self.locals = locals
        self.text = self.array = text  # all of the actual, and its array without subscripts
        self.suffix = ""
        self.symbol = symbol  # None for an array of ours, whose lower bounds are 1
        self.fixed: dict[int, str] = {}  # the subscripts that do not run
        self.axes = [Axis(self, dimension, None) for dimension in range(rank)]
        self.is_whole, self.is_element, self.is_contiguous = True, False, True
        nest = locals.statement.nest
        # In a parallel region another variable would need a clause of its own.
        self.may_name_bounds = nest is None or not nest.regions

    def declared(self, dimension: int) -> tuple[Sum | None, Sum | None]:
        """Return the bounds of a dimension, where they can be written here."""
        symbol = self.symbol
        if symbol is None:
            return ONE, None
        if symbol.shape is None or symbol.attributes & (sym.ALLOCATABLE | sym.POINTER):
            return None, None
        bound = symbol.shape[dimension]
        low, high = (bound.low, bound.high) if isinstance(bound, Range) else (None, bound)
        return (
            ONE if low is None else self._value(low, bound),
            None if high is None or isinstance(high, Mark) else self._value(high, bound),
        )

    def _value(self, expr: Expr, bound: Expr) -> Sum | None:
        symbol, caller = self.symbol, self.locals.caller
        assert symbol is not None
        names = names_in([expr])
        if not names:
            value = evaluate(expr, symbol.scope)
            return None if value is None else Sum(value)
        for name in names:
            meant = find(symbol.scope, name.name)
            there = find(self.locals.call.scope, name.name)
            if meant is None or there is None or meant.key() != there.key():
                return None
            if not caller.never_changes(there):
                return None
        line = caller.declared.get(bound)
        if line is None:
            return Sum.of(expr.name) if isinstance(expr, Name) else None
        spelling = Spelling(caller.source, line)
        return sum_of(expr, lambda t: Sum.of(Text(spelling.slice(t.start, t.end), level_of(t))))

    def lower_bound(self, dimension: int) -> Sum:
        low = self.declared(dimension)[0]
        if low is not None and (not low.terms or self.may_name_bounds):
            return low
        return Sum.of(f"{self.locals.intrinsic('lbound')}({self.array}, {dimension + 1})")

    def element(self, subscripts: list[str]) -> Text:
        """Return the designator with these subscripts for the axes."""
        listed = dict(self.fixed)
        listed.update(
            {axis.dimension: text for axis, text in zip(self.axes, subscripts, strict=True)}
        )
        return Text(f"{self.array}({', '.join(listed[n] for n in sorted(listed))}){self.suffix}")


def parts_of(locals: Locals, expr: Expr) -> list[Part]:
    """Return the parts of `a(i)%b(j)(1:2)` from the left, without the substring."""
    parts: list[Part] = []
    while isinstance(expr, (Name, Apply, Component)):
        subscripts = None
        while isinstance(expr, Apply):
            subscripts, expr = expr, expr.base
        symbol = locals.call.describe(expr).symbol
        parts.insert(0, Part(expr, symbol, subscripts if symbol and symbol.rank else None))
        if not isinstance(expr, Component):
            break
        expr = expr.base
    return parts


def is_contiguous(symbol: Symbol) -> bool:
    if symbol.attributes & sym.ALLOCATABLE:
        return True
    last = symbol.shape[-1] if symbol.shape else None
    return last is not None and not (isinstance(last, Range) and last.high is None)


def is_assumed_size(symbol: Symbol) -> bool:
    last = symbol.shape[-1] if symbol.shape else None
    return isinstance(last.high if isinstance(last, Range) else last, Mark)


def view_of(locals: Locals, actual: Expr) -> View:
    """Return the view of an actual that is an array, a section or an element."""
    statement = locals.statement
    parts = parts_of(locals, actual)
    if any(part.symbol is None or part.symbol.rank == sym.ANY_RANK for part in parts):
        raise Refused("missing-declaration", "an array argument's rank is unknown; add its module")
    running = [
        part
        for part in parts
        if part.symbol
        and part.symbol.rank
        and (part.subscripts is None or any(isinstance(a, Range) for a in part.subscripts.args))
    ]
    name, symbol, subscripts = running[0] if running else parts[-1]
    if symbol is None or symbol.rank == 0:
        raise Refused("inline-mismatch", "a scalar is passed for an array; pass an array")
    view = View(locals, statement.text(actual).text, symbol, symbol.rank)
    view.array = statement.text(name).text
    end = (subscripts or name).end
    inside = [each for each in statement.replacements([actual]) if each[0] >= end]
    view.suffix = statement.spelling.slice(end, actual.end, inside) if end < actual.end else ""
    view.is_contiguous = is_contiguous(symbol) and not view.suffix
    view.is_whole = subscripts is None and not view.suffix
    view.is_element = not running
    if subscripts is not None and view.is_element:
        for axis, start in zip(view.axes, subscripts.args, strict=False):
            axis.start = start
    elif subscripts is not None:
        view.axes = []
        for dimension, arg in enumerate(subscripts.args):
            if isinstance(arg, Range):
                follows = all(axis.is_full for axis in view.axes) and not view.fixed
                view.is_contiguous &= follows and arg.step is None
                view.axes.append(Axis(view, dimension, arg))
            else:
                view.fixed[dimension] = statement.text(arg).text
    return view
