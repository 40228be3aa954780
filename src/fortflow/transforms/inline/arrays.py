"""Binds an array dummy to an actual, without copying either.

Where the dummy's dimensions lie along the actual's, subscripts are shifted. Otherwise an
element's place in the sequence is divided by the actual's extents. Invariant: each subscript
that comes out is within its own bounds whenever the callee's was.
"""

from functools import cached_property

from fortflow.analysis.accesses.storage import has_any_length
from fortflow.edit.edits import Refused
from fortflow.edit.rows import code
from fortflow.edit.terms import Sum, Text
from fortflow.edit.traits import WIDE, is_assumed_size, is_contiguous, is_small
from fortflow.edit.typespecs import deferred_shape
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, type_of
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Apply, Expr, Mark, Range
from fortflow.transforms.inline.render import Binding, Renderer
from fortflow.transforms.inline.roles import Passing, Role
from fortflow.transforms.inline.views import ONE, Axis, View


class ArrayBinding(Binding):
    def __init__(self, renderer: Renderer, dummy: Symbol, view: View) -> None:
        super().__init__(Text(view.text))
        self.renderer, self.locals, self.dummy, self.view = renderer, renderer.locals, dummy, view
        self.shape = dummy.shape or []
        self.rank = dummy.rank
        self.adapts = not is_contiguous(dummy)  # it has assumed shape
        self.roles = renderer.callee.roles.of[dummy.name]
        is_constant = view.symbol is not None and view.symbol.kind == sym.CONSTANT
        self.is_table = is_constant and Role.ALL in self.roles
        self._bounds: dict[tuple[int, bool], Sum] = {}
        self._widened: set[str] = set()  # the factors in offsets that have a wide kind
        if self.adapts and (view.is_element or len(view.axes) != self.rank):
            raise Refused("inline-mismatch", f"the rank of the argument for {dummy.name} differs")

    def _written(self, dimension: int, upper: bool) -> Expr | None:
        bound = self.shape[dimension]
        low, high = (bound.low, bound.high) if isinstance(bound, Range) else (None, bound)
        return (None if isinstance(high, Mark) else high) if upper else low

    def _on_entry(self, dimension: int, upper: bool) -> tuple[Sum, bool]:
        expr = self._written(dimension, upper)
        return (ONE, True) if expr is None else self.renderer.on_entry(expr, self.shape[dimension])

    def bound(self, dimension: int, upper: bool = False) -> Sum:
        """Return a declared bound as it was on entry."""
        if (dimension, upper) not in self._bounds:
            value, stays = self._on_entry(dimension, upper)
            if upper and self.is_veiled:
                size = self.view.ask("size", self.view.text, dimension)
                value, stays = self.bound(dimension) + Sum.of(size) - 1, False
            if not stays:
                wanted = f"{self.dummy.name}_{'upper' if upper else 'lower'}"
                value = Sum.of(self.renderer.capture(wanted, str(value)))
            self._bounds[dimension, upper] = value
        return self._bounds[dimension, upper]

    @cached_property
    def is_veiled(self) -> bool:
        """Tell whether a variable must give the extents that the dummy takes from its actual."""
        optional = self.dummy.attributes & sym.OPTIONAL
        if not self.adapts or optional:
            return False
        if self.roles >= {Role.ASKED, Role.COUNTED}:
            return any(axis.known_extent() is not None for axis in self.view.axes)
        return self.renderer.call.veils_constants

    def extents(self) -> list[Sum | None]:
        if not self.adapts:
            return [self.known_extent(n) for n in range(self.rank)]
        return [None if self.is_veiled else axis.apparent_extent() for axis in self.view.axes]

    def extent(self, dimension: int) -> Sum:
        return self.bound(dimension, True) - self.bound(dimension) + 1

    def known_extent(self, dimension: int) -> Sum | None:
        if self._written(dimension, True) is None:
            return None
        return self._on_entry(dimension, True)[0] - self._on_entry(dimension, False)[0] + 1

    def same_extent(self, dimension: int) -> bool:
        mine, theirs = self.known_extent(dimension), self.view.axes[dimension].known_extent()
        return mine is not None and theirs is not None and mine.equals(theirs)

    @cached_property
    def aligned(self) -> int:
        """How many of the dummy's leading dimensions each lie along one axis."""
        axes = self.view.axes
        if self.adapts:
            return self.rank
        for dimension in range(min(self.rank, len(axes))):
            is_last, axis = dimension == self.rank - 1, axes[dimension]
            if is_last and dimension == len(axes) - 1:
                continue
            mine, theirs = self.known_extent(dimension), axis.known_extent()
            if mine is None or theirs is None or dimension == len(axes) - 1:
                return dimension
            if is_last:  # an extent of 1 is an old way to say "any"
                fits = (theirs - axis.offset).at_least(mine) and not mine.equals(1)
            else:
                fits = mine.equals(theirs) and axis.offset.equals(0)
            if not fits:
                return dimension
        return min(self.rank, len(axes))

    @property
    def is_direct(self) -> bool:
        return self.aligned == self.rank

    @cached_property
    def covers(self) -> bool:
        """Tell whether the dummy is exactly the actual's elements, in the actual's shape."""
        view = self.view
        if view.is_element or len(view.axes) != self.rank or self.is_veiled:
            return False
        return self.adapts or all(self.same_extent(n) for n in range(self.rank))

    def outruns_actual(self) -> bool:
        """Tell whether subscripts may pass the last bound of an actual that is declared `a(1)`."""
        view = self.view
        if self.adapts or view.symbol is None or not has_any_length(view.symbol):
            return False
        last = view.axes[-1]
        if last.dimension < view.symbol.rank - 1 or not last.is_full or has_any_length(self.dummy):
            return False
        return not self.is_direct or (
            self.rank == len(view.axes) and not self.same_extent(self.rank - 1)
        )

    def is_unshifted(self, dimension: int) -> bool:
        axis = self.view.axes[dimension]
        return axis.step.equals(1) and axis.subscript(Sum()).equals(self.bound(dimension))

    @cached_property
    def same_bounds(self) -> bool:
        """Tell whether the actual's text has the dummy's lower bounds."""
        lows = [self.view.declared(n)[0] if self.view.is_whole else ONE for n in range(self.rank)]
        return all(low is not None and low.equals(self.bound(n)) for n, low in enumerate(lows))

    def needs_pointer(self) -> bool:
        """Tell whether the callee does something that no subscripts on the actual can express."""
        roles = self.roles
        if not self.is_direct:
            linear = self.aligned == len(self.view.axes) - 1
            return bool(roles & {Role.ALL, Role.NAME, Role.SLAB if linear else Role.SECTION})
        if Role.SELECTED in roles and type_of(self.dummy).base == sym.UNLIMITED:
            # gfortran crashes on a section of such an array as a selector.
            return not (self.view.is_whole and self.covers and self.same_bounds)
        odd = any(not self.bound(n).equals(1) for n in range(self.rank))
        return Role.BOUNDS in roles and odd and not (self.covers and self.same_bounds)

    def whole(self, passing: Passing | None, assigned: bool) -> Text:
        view = self.view
        hides_size = self.is_veiled or (
            self.renderer.call.veils_constants and Role.SIZED in self.roles and self.is_direct
        )
        in_sequence = passing is Passing.SEQUENCE and (
            not hides_size or is_assumed_size(self.dummy)
        )
        if in_sequence and (view.is_contiguous or not view.is_element):
            return Text(view.text)  # the same sequence, from the same element
        symbol = view.symbol
        resizes = assigned and (
            not symbol or not symbol.name or symbol.attributes & sym.ALLOCATABLE
        )
        exact = Role.BOUNDS not in self.roles or self.same_bounds
        if self.covers and (not view.is_whole or (exact and not resizes)):
            return Text(view.text)
        if not self.is_direct or is_assumed_size(self.dummy):
            raise self.cannot()
        return view.element(self._padded([self._section(n, None) for n in range(self.rank)]))

    def cannot(self) -> Refused:
        return Refused(
            "inline-reshape",
            f"{self.dummy.name} has another shape or bounds than its actual, and is used as a "
            "whole; give the actual TARGET and make it contiguous, or pass that shape",
        )

    def _padded(self, subscripts: list[str]) -> list[str]:
        return subscripts + [
            str(axis.subscript(Sum())) for axis in self.view.axes[len(subscripts) :]
        ]

    def _along(self, dimension: int, index: Sum) -> str:
        return str(self.view.axes[dimension].subscript(index - self.bound(dimension)))

    def _index(self, dimension: int, expr: Expr) -> str:
        if self.is_unshifted(dimension):
            return self.renderer.text(expr).text
        return self._along(dimension, self._sum(expr))

    def _sum(self, expr: Expr) -> Sum:
        if self.renderer.callee.calls_something(expr):
            if not self.is_direct:
                raise self.renderer.callee.refuse(
                    "reshape", f"calls a function in a subscript of {self.dummy.name}"
                )
            return Sum.of(self.renderer.text(expr))
        return self.renderer.sum(expr)

    def _section(self, dimension: int, section: Range | None) -> str:
        axis = self.view.axes[dimension]
        low, high, step = (section.low, section.high, section.step) if section else (None,) * 3
        fills = self.adapts or (axis.start is None and self.same_extent(dimension))
        fills = fills and not self.is_veiled
        # For ALLOCATE's SOURCE, gfortran takes `a(:)` to have the bounds of `a`.
        bare = fills and axis.is_full and (Role.BOUNDS not in self.roles or self.same_bounds)
        first = "" if bare else self._along(dimension, self.bound(dimension))
        if high is not None:
            last = self._index(dimension, high)
        else:
            last = axis.last if fills else self._along(dimension, self.bound(dimension, True))
        stride = axis.step if step is None else axis.step * self._sum(step)
        text = f"{first if low is None else self._index(dimension, low)}:{last}"
        return text if stride.equals(1) else f"{text}:{stride}"

    def applied(self, reference: Apply, renderer: Renderer) -> Text | None:
        args = reference.args
        if len(args) != self.rank:
            raise renderer.callee.refuse(
                "unsupported", f"subscripts {self.dummy.name} in an unknown way"
            )
        subscripts = [
            self._section(n, arg) if isinstance(arg, Range) else self._index(n, arg)
            for n, arg in enumerate(args[: self.aligned])
        ]
        if not self.is_direct:
            rest = args[self.aligned :]
            if any(isinstance(arg, Range) for arg in rest):
                subscripts.append(self._line(args))
            else:
                subscripts += self._divided([self._sum(arg) for arg in rest])
        pairs = zip(self.view.axes, subscripts, strict=False)
        return self.view.element(self._padded([self._within(axis, text) for axis, text in pairs]))

    def _within(self, axis: Axis, subscript: str) -> str:
        """A compiler may reject a constant past the actual's bounds, even where it never runs."""
        symbol = self.view.symbol
        if symbol is None or not subscript.lstrip("-").isdigit():
            return subscript
        low, high = bounds(symbol, axis.dimension)
        value = int(subscript)
        is_outside = (low is not None and value < low) or (high is not None and value > high)
        if not is_outside or has_any_length(symbol):
            return subscript
        return self.renderer.capture(f"{self.dummy.name}_at", subscript)

    def _line(self, args: list[Expr]) -> str:
        """Return the triplet for a row or a column that lies along the actual's last axis."""
        firsts: list[Sum] = []
        lasts: list[Sum] = []
        strides: list[Sum] = []
        for n, arg in list(enumerate(args))[self.aligned :]:
            if not isinstance(arg, Range):
                firsts.append(self._sum(arg))
                lasts.append(firsts[-1])
                continue
            firsts.append(self.bound(n) if arg.low is None else self._sum(arg.low))
            lasts.append(self.bound(n, True) if arg.high is None else self._sum(arg.high))
            strides.append(self.view.axes[-1].step * (self._sum(arg.step) if arg.step else ONE))
            for earlier in range(self.aligned, n):
                strides[-1] = self._times(strides[-1], self.extent(earlier), self._fits)
        if len(strides) > 1 or self.aligned != len(self.view.axes) - 1:
            raise self.cannot()
        text = f"{self._divided(firsts)[0]}:{self._divided(lasts)[0]}"
        return text if strides[0].equals(1) else f"{text}:{strides[0]}"

    def _divided(self, indexes: list[Sum]) -> list[str]:
        """Return the subscripts of the axes after the aligned ones, carrying as digits do."""
        axes, first = self.view.axes, self.aligned
        positions = [index - self.bound(n) for n, index in enumerate(indexes, first)]
        subscripts: list[str] = []
        carry = Sum()
        for index in range(first, len(axes)):
            axis, is_last = axes[index], index == len(axes) - 1
            if len(positions) > 1 and (is_last or not self.same_extent(index)):
                for dimension in range(self.rank - 2, index - 1, -1):
                    later = positions.pop()
                    positions[-1] += self._times(later, self.extent(dimension), self._fits)
            total = (positions.pop(0) if positions else Sum()) + carry + axis.offset
            if is_last:
                carry = Sum()
            else:
                total, carry = self._split(total, axis.extent())
            subscripts.append(str(axis.origin + axis.step * total))
        return subscripts

    @cached_property
    def _fits(self) -> bool:
        """Tell whether default integers hold every offset that the dummy's subscripts give."""
        view = self.view
        if any(
            each and is_small(each) and not has_any_length(each)
            for each in (self.dummy, view.symbol)
        ):
            return True
        along_last = self.aligned == len(view.axes) - 1 and not self.renderer.is_wide
        return along_last and view.axes[-1].known_extent() is not None

    def _times(self, position: Sum, extent: Sum, fits: bool) -> Sum:
        """Multiply so that a place in a sequence of over 2**31 elements does not overflow."""
        if fits or position.equals(0) or position.equals(1) or not (position.terms or extent.terms):
            return position * extent
        if not extent.terms:
            position, extent = extent, position
        factor = f"{self.locals.intrinsic('int')}({extent}, {WIDE})"
        self._widened.add(factor)
        return position * Sum.of(factor)

    def _split(self, position: Sum, extent: Sum) -> tuple[Sum, Sum]:
        """Return the remainder and the quotient."""
        if position.equals(0) or extent.equals(1):
            return Sum(), position
        quotient = position.over(extent)
        if not quotient.terms and not extent.terms:
            return position - quotient * extent, quotient
        # MOD wants one kind, and the callee's subscripts may have another than the default.
        if self.renderer.has_odd_integers:
            return position - quotient * extent, quotient
        intrinsic, texts = self.locals.intrinsic, [str(position), str(extent)]
        if any(factor in texts[0] for factor in self._widened):
            texts[1] = f"{intrinsic('int')}({extent}, {WIDE})"
        return Sum.of(f"{intrinsic('mod')}({', '.join(texts)})"), quotient

    def inquiry(self, function: str, dimension: Sum | None) -> Text | None:
        # gfortran rejects UBOUND with DIM for some sections of an assumed-size array.
        symbol = self.view.symbol
        is_rejected = function == "ubound" and symbol is not None and is_assumed_size(symbol)
        if self.covers and not is_rejected and (function in ("size", "shape") or self.same_bounds):
            return None
        if dimension is not None and not dimension.terms and 0 < dimension.constant <= self.rank:
            return self._answer(function, dimension.constant - 1).text()
        answers = [self._answer(function, n) for n in range(self.rank)]
        if dimension is not None:
            chosen = answers.pop().text()
            for n in reversed(range(len(answers))):
                test = f"{dimension} == {n + 1}"
                chosen = Text(
                    f"{self.locals.intrinsic('merge')}({answers[n]}, {chosen.text}, {test})"
                )
            return chosen
        if function != "size":
            return Text(f"(/ {', '.join(map(str, answers))} /)")
        product = ONE
        for answer in answers:
            product *= answer
        return product.text()

    def _answer(self, function: str, dimension: int) -> Sum:
        low, intrinsic = self._default_kind(self.bound(dimension)), self.locals.intrinsic
        if not self.adapts and self._written(dimension, True) is None:
            return low
        if function == "lbound" and low.equals(1):
            return low
        size = self.view.axes[dimension].known_extent() if self.adapts else self.extent(dimension)
        if self.is_veiled:
            size = self._default_kind(self.extent(dimension))
        elif size is not None and not size.terms:
            size = Sum(max(size.constant, 0))
        elif size is None or self.adapts:
            size = Sum.of(f"{intrinsic('size')}({self.view.text}, {dimension + 1})")
        else:
            size = Sum.of(f"{intrinsic('max')}({self._default_kind(size)}, 0)")
        if function in ("size", "shape") or low.equals(1):
            return size
        value, empty = (low, 1) if function == "lbound" else (low + size - 1, 0)
        if not size.terms:
            return value if size.constant else Sum(empty)
        return Sum.of(f"{intrinsic('merge')}({value}, {empty}, {size} > 0)")

    def _default_kind(self, value: Sum) -> Sum:
        if value.terms and self.renderer.has_odd_integers:
            return Sum.of(f"{self.locals.intrinsic('int')}({value})")
        return value

    def as_pointer(self) -> Binding:
        """Point at the actual with the dummy's own bounds."""
        view, locals, dummy, word = self.view, self.locals, self.dummy, self.locals.word
        if (
            is_assumed_size(dummy)
            or Role.SEQUENCE in self.roles
            or not (self.adapts or view.is_contiguous)
        ):
            raise self.cannot()
        type = f"{locals.type_text(dummy, ':')}, {word('pointer')}"
        name = locals.temporary(dummy.name, type, deferred_shape(self.rank))
        target = view.text
        if view.is_element:
            if view.symbol is None or is_assumed_size(view.symbol):
                raise self.cannot()
            position = Sum()
            for axis in reversed(view.axes):
                if not position.equals(0):
                    position = self._times(position, axis.extent(), is_small(view.symbol))
                position += axis.offset
            target = view.array
            if not position.equals(0):
                flat = locals.temporary(f"{dummy.name}_all", type, "(:)")
                kind = "" if is_small(view.symbol) else f", {word('kind')}={WIDE}"
                size = f"{locals.intrinsic('size')}({view.array}{kind})"
                locals.prelude.append(code(f"{flat}(1:{size}) => {view.array}"))
                target = f"{flat}({position + 1}:)"
        bounds = [
            f"{self.bound(n)}:{'' if self.adapts else self.bound(n, True)}"
            for n in range(self.rank)
        ]
        locals.prelude.append(code(f"{name}({', '.join(bounds)}) => {target}"))
        return Binding(Text(name))
