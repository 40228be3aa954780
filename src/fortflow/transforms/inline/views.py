"""An actual array as a sequence of elements: which of its subscripts run, from where, how far."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from fortflow.edit.edits import Refused
from fortflow.edit.terms import Sum, Text, level_of, sum_of
from fortflow.edit.traits import WIDE, is_contiguous
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, evaluate, type_of
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.variation import is_declared_in, varies_at
from fortflow.syntax.expressions import CHARACTER, Apply, Component, Expr, Mark, Name, Range
from fortflow.syntax.walk import names_in
from fortflow.transforms.inline.callsite import CallSite
from fortflow.transforms.inline.locals import Locals
from fortflow.transforms.inline.parallel import can_name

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

    @cached_property
    def origin(self) -> Sum:
        if self.section is None or self.section.low is None:
            return self.view.lower_bound(self.dimension)
        return self.view.locals.statement.sum(self.section.low)

    @cached_property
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
        if known is not None:
            return known
        if self.is_full:
            return Sum.of(self.view.ask("size", self.view.array, self.dimension))
        return Sum.of(self.view.ask("size", self.view.text, self.view.axes.index(self)))

    def apparent_extent(self) -> Sum | None:
        """Return the extent as a compiler sees it, with a mere name for a constant that we lack."""
        known, view, section = self.known_extent(), self.view, self.section
        if known is not None or view.symbol is None:
            return known
        low, high = bounds(view.symbol, self.dimension)
        if self.is_full:
            return None if low is None or high is None else Sum(high - low + 1)
        assert section is not None
        if high is None and section.high is None:
            return None
        limits = [section.low, section.high, section.step]
        texts = [view.locals.statement.text(each).text if each else "" for each in limits]
        return Sum.of(f"({':'.join(texts)}:{high or 0})")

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
        self._declared: dict[int, tuple[Sum | None, Sum | None]] = {}
        self.fixed: dict[int, str] = {}  # the subscripts that do not run
        self.axes = [Axis(self, dimension, None) for dimension in range(rank)]
        self.is_whole, self.is_element, self.is_contiguous = True, False, True
        self.keeps_lower_bounds = False  # in variables, where they must be asked for

    def declared(self, dimension: int) -> tuple[Sum | None, Sum | None]:
        """Return the bounds of a dimension, where they can be written here."""
        if dimension not in self._declared:
            self._declared[dimension] = self._find_bounds(dimension)
        return self._declared[dimension]

    def _find_bounds(self, dimension: int) -> tuple[Sum | None, Sum | None]:
        symbol = self.symbol
        if symbol is None:
            return ONE, None
        if not symbol.shape or symbol.attributes & (sym.ALLOCATABLE | sym.POINTER | sym.ASSOCIATE):
            return None, None
        if symbol.varies & sym.OTHER_BOUNDS:
            return None, None
        bound = symbol.shape[dimension]
        low, high = (bound.low, bound.high) if isinstance(bound, Range) else (None, bound)
        return (
            ONE if low is None else self._value(low, bound),
            None if high is None or isinstance(high, Mark) else self._value(high, bound),
        )

    def _value(self, expr: Expr, bound: Expr) -> Sum | None:
        call, symbol = self.locals.call, self.symbol
        assert symbol is not None
        key, remembered = (expr, call.scope), call.caller.bounds
        if key not in remembered:
            remembered[key] = _bound_here(call, symbol, expr, bound)
        value = remembered[key]
        for name in names_in([expr]) if value is not None else []:
            there = find(call.scope, name.name)
            hidden = name.name in call.callee.procedures or intrinsic(name.name) is not None
            if there is None or hidden or not can_name(call, there, name.name):
                return None
        return value

    def lower_bound(self, dimension: int) -> Sum:
        low = self.declared(dimension)[0]
        if low is not None:
            return low
        asked, capture = self.ask("lbound", self.array, dimension), self.locals.renderer.capture
        return Sum.of(capture("first", asked) if self.keeps_lower_bounds else asked)

    def ask(self, function: str, array: str, dimension: int) -> str:
        """Return an inquiry whose answer has a kind that holds it."""
        kind = f", {WIDE}" * (self.locals.renderer.is_wide and self.locals.caller.accepts(2003))
        return f"{self.locals.intrinsic(function)}({array}, {dimension + 1}{kind})"

    def element(self, subscripts: list[str]) -> Text:
        """Return the designator with these subscripts for the axes."""
        listed = dict(self.fixed)
        listed.update(
            {axis.dimension: text for axis, text in zip(self.axes, subscripts, strict=True)}
        )
        return Text(f"{self.array}({', '.join(listed[n] for n in sorted(listed))}){self.suffix}")


def _bound_here(call: CallSite, array: Symbol, expr: Expr, bound: Expr) -> Sum | None:
    """Return a declared bound, if its text still has that value at the call."""
    caller, names = call.caller, names_in([expr])
    for name in names:
        meant, there = find(array.scope, name.name), find(call.scope, name.name)
        if meant is None or there is None or meant.key() != there.key():
            return None
        if varies_at(array.scope, name.name) != varies_at(call.scope, name.name):
            return None
        if not is_declared_in(call.scope, name.name, None) or not caller.never_changes(there):
            return None
    line = caller.declared.get(bound)
    if line is not None:
        spelling = caller.spelling(line)
        if spelling.has_macro:
            return None
        return sum_of(expr, lambda t: Sum.of(Text(spelling.slice(t.start, t.end), level_of(t))))
    if isinstance(expr, Name):
        return Sum.of(expr.name)
    # A number in another module's declaration may have come from a macro.
    value = None if names or caller.writer.has_cpp else evaluate(expr, array.scope)
    return None if value is None else Sum(value)


def parts_of(locals: Locals, expr: Expr) -> list[Part]:
    """Return the parts of `a(i)%b(j)(1:2)` from the left, without the substring."""
    parts: list[Part] = []
    while isinstance(expr, (Name, Apply, Component)):
        subscripts = None
        while isinstance(expr, Apply):
            subscripts, expr = expr, expr.base
        symbol = locals.call.describe(expr).symbol
        parts.insert(0, Part(expr, symbol, subscripts if not symbol or symbol.rank else None))
        if not isinstance(expr, Component):
            break
        expr = expr.base
    return parts


def _inferred(locals: Locals, actual: Expr, part: Part, dummy: Symbol) -> Part:
    """Return the last part of an actual from a missing module, with the rank that it must have."""
    args = [] if part.subscripts is None else part.subscripts.args
    symbol = Symbol("", sym.UNKNOWN, locals.call.scope)
    symbol.rank = len(args)
    if any(isinstance(arg, Range) for arg in args):
        known = len(args) > 1 or type_of(dummy).base != CHARACTER
    elif args:
        # Were it a function with a pointer result, asking for its extents would not compile.
        known = len(args) > 1 and is_contiguous(dummy) and locals.call.is_defined(actual)
    else:
        symbol.rank = dummy.rank
        known = isinstance(actual, Name) and dummy.rank > 0 and not is_contiguous(dummy)
    if not known:
        raise Refused("missing-declaration", "an array argument's rank is unknown; add its module")
    return part._replace(symbol=symbol)


def view_of(locals: Locals, actual: Expr, dummy: Symbol) -> View:
    """Return the view of an actual that is an array, a section or an element."""
    statement = locals.statement
    parts = parts_of(locals, actual)
    if parts[1:] and parts[-2].symbol and type_of(parts[-2].symbol).base == "complex":
        parts.pop()  # `%re` or `%im`
    if any(part.symbol is None or part.symbol.rank == sym.ANY_RANK for part in parts):
        parts = [_inferred(locals, actual, parts[-1], dummy)]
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
    view.is_contiguous = (is_contiguous(symbol) or not (running or symbol.name)) and not view.suffix
    if symbol.varies & sym.OTHER_ATTRIBUTES and symbol.attributes & sym.POINTER:
        view.is_contiguous = False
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
