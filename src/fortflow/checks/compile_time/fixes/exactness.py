"""Whether arithmetic that a fix takes away from the compiler gives the same bits at run time.

Invariant: real arithmetic passes only if it is proved to need no rounding. Then no library, no
fused multiply-add and no order of evaluation can change it. Arithmetic on variables was never
the compiler's, and that on scalar constants stays with it.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Final, NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.analysis.flow.ieee import Ieee
from fortflow.checks.compile_time.fixes.configurations import (
    varying_name,
)
from fortflow.checks.compile_time.ranges import (
    NO_INDICES,
    OF_SHAPE,
    OF_TYPE,
    Indices,
    intrinsic_name,
    span,
    within,
)
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import literal_type, spec_type, type_of
from fortflow.semantics.kinds import defaults, is_no_wider, kind_range
from fortflow.semantics.lookup import find, lineage
from fortflow.semantics.resolver import describe, is_subscripted
from fortflow.semantics.results import promote
from fortflow.semantics.symbols import Scope, Type
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import expressions as e
from fortflow.syntax.walk import children, control_parts

# When a value is worked out: by the compiler, by it until now, or at run time.
FOLDED, MOVED, RUN = 0, 1, 2

_BITS: Final = {4: 24, 8: 53, 10: 64, 16: 113}  # of a significand, by kind
_SMALLEST: Final = Fraction(1, 1 << 100)
_MOST_TRIPS: Final = 1 << 24  # of an implied DO that a compiler can still unroll
_DEPTH: Final = 4  # of real constants that name others
_CONVERSIONS: Final = frozenset(["real", "dble", "float", "sngl", "cmplx"])
# These give one of their arguments' values, or its sign changed.
_SELECTIONS: Final = frozenset(
    [
        *("reshape", "transpose", "spread", "pack", "cshift", "eoshift"),
        *("merge", "min", "max", "minval", "maxval", "sign"),
    ]
)
_TO_INTEGER: Final = frozenset(["int", "ifix", "nint", "floor", "ceiling", "minloc", "maxloc"])


class Value(NamedTuple):
    """A number is a multiple of `grain`, at most `size` from zero. `grain` is 0 if unknown."""

    stage: int
    type: Type
    size: Fraction = Fraction(0)
    grain: Fraction = Fraction(0)

    @property
    def is_real(self) -> bool:
        return self.type.varies or self.type.base in (e.REAL, "complex", sym.NO_TYPE)

    @property
    def fits(self) -> bool:
        bits = _BITS.get(kind_range(self.type)[0], _BITS[4])
        return self.grain >= _SMALLEST and self.size <= self.grain * (1 << bits)


class Exactness:
    """`moves` tells which constants are to be such no longer, in the statement on `line`."""

    def __init__(
        self, scope: Scope, moves: Callable[[e.Expr], bool], line: Line | None, depth: int = 0
    ) -> None:
        self._scope = scope
        self._moves = moves
        self._bounds_vary = line is not None and line.flags & VARIES != 0
        self._depth = depth
        self._meets_ieee = False

    def check(self, expr: e.Expr, target: Type | None = None) -> bool:
        """Return whether IEEE state may still show that it has moved.

        An exact sum of zero takes its sign from the rounding mode, and truncation may raise a flag.
        """
        value = self._value(expr, NO_INDICES)
        if target is not None:
            _converted(value, target)
            self._meets_ieee |= value.stage == MOVED and value.is_real and target.base == e.INTEGER
        return self._meets_ieee

    def _within(self, control: e.LoopControl, indices: Indices) -> Indices:
        """Return the indices of a loop's body, in every configuration."""
        scope, low, step = self._scope, control.low, control.step
        if not self._bounds_vary and not varying_name(control_parts(control)[1:], scope):
            return within(control, scope, indices)
        is_written = isinstance(low, e.Literal) and low.text in ("0", "1") and step is None
        return {**indices, control.variable.name: (0, _MOST_TRIPS) if is_written else None}

    def _value(self, expr: e.Expr, indices: Indices) -> Value:
        value = self._compute(expr, indices)
        if self._moves(expr):
            value = value._replace(stage=max(value.stage, MOVED))
        if value.type.base == e.INTEGER and not isinstance(expr, (e.Paren, e.Keyword)):
            is_index = isinstance(expr, e.Name) and expr.name in indices
            is_open = not is_index and varying_name([expr], self._scope)
            ends = None if is_open else span(expr, self._scope, indices)
            if ends is not None:
                size = max(map(abs, ends))
                grain = size & -size if ends[0] == ends[1] != 0 else 1
                return value._replace(size=Fraction(size), grain=Fraction(grain))
            if not value.grain and (kind := kind_range(value.type)[1]):
                return value._replace(size=Fraction(1 << 8 * kind - 1), grain=Fraction(1))
        return value

    def _compute(self, expr: e.Expr, indices: Indices) -> Value:
        if isinstance(expr, e.Literal):
            return _literal(expr, literal_type(expr, self._scope))
        if isinstance(expr, e.Name):
            is_index = expr.name in indices
            return Value(MOVED, defaults(self._scope).integer) if is_index else self._name(expr)
        if isinstance(expr, e.Operation):
            return self._operation(expr, indices)
        if isinstance(expr, e.ImpliedDo):
            inner = self._within(expr.control, indices)
            return _any_of([self._value(item, inner) for item in expr.items])
        if isinstance(expr, e.ArrayConstructor) and expr.items:
            value = _any_of([self._value(item, indices) for item in expr.items])
            value = value._replace(stage=max(value.stage, MOVED * self._moves(expr)))
            return _converted(value, spec_type(expr.type, self._scope)) if expr.type else value
        if isinstance(expr, e.Apply):
            return self._applied(expr, indices)
        parts = [self._value(part, indices) for part in children(expr)]
        if isinstance(expr, (e.Paren, e.Keyword, e.Unary)):
            return parts[0]
        stage = max([part.stage for part in parts], default=FOLDED)
        return Value(stage, describe(self._scope, expr).type)

    def _name(self, name: e.Name) -> Value:
        symbol = find(self._scope, name.name)
        if symbol is None or symbol.kind not in (sym.CONSTANT, sym.UNKNOWN):
            return Value(RUN, sym.UNKNOWN_TYPE)
        type = type_of(symbol)
        if symbol.initial is None or symbol.rank or type.base != e.REAL or self._depth >= _DEPTH:
            return Value(FOLDED, type)
        if varying_name([name], self._scope):
            return Value(FOLDED, type)
        inner = Exactness(symbol.scope, lambda _: False, None, self._depth + 1)
        try:
            return _converted(inner._value(symbol.initial, NO_INDICES), type)._replace(stage=FOLDED)
        except Refused:  # it stays with the compiler
            return Value(FOLDED, type)

    def _operation(self, expr: e.Operation, indices: Indices) -> Value:
        values = [self._value(operand, indices) for operand in expr.operands]
        left = values[0]
        for index, (operator, right) in enumerate(zip(expr.operators, values[1:], strict=True), 1):
            stage = max(left.stage, right.stage)
            reals = [each.type for each in (left, right) if each.is_real]
            if operator not in ("+", "-", "*", "/", "**"):
                left = Value(
                    stage, left.type if operator == "//" else defaults(self._scope).logical
                )
            elif not reals:
                left = Value(stage, left.type)
                if index + 1 < len(values) and values[index + 1].is_real:
                    so_far = e.Operation(0, 0, expr.operands[: index + 1], expr.operators[:index])
                    left = self._value(so_far, indices)
            else:
                type = promote(reals[0], reals[-1])
                if stage != RUN:
                    left, right = _converted(left, type), _converted(right, type)
                self._meets_ieee |= stage == MOVED and operator in "+-"
                if expr.operators == ["**"] and _is_two(expr.operands[1]):
                    operator, right = "*", left
                left = _checked(Value(stage, type, *_arithmetic(left, operator, right)))
        return left

    def _applied(self, expr: e.Apply, indices: Indices) -> Value:
        scope, name = self._scope, intrinsic_name(expr, self._scope)
        type = describe(scope, expr).type
        if name in OF_TYPE or name in OF_SHAPE:
            return Value(FOLDED, type)
        args = [self._value(arg, indices) for arg in expr.args]
        stage = max([arg.stage for arg in args], default=FOLDED)
        if name and args:
            self._meets_ieee |= stage == MOVED and name in _TO_INTEGER and args[0].is_real
            return _intrinsic(name, expr, args, Value(stage, type))
        symbol = find(scope, expr.base.name) if isinstance(expr.base, e.Name) else None
        if symbol is not None and symbol.kind == sym.TYPE and type.derived is not None:
            fields = {k: v for t in lineage(type.derived)[::-1] for k, v in t.components.items()}
            for arg, value, field in zip(expr.args, args, fields, strict=False):
                component = fields.get(arg.name if isinstance(arg, e.Keyword) else field)
                if component is not None:
                    _converted(value, type_of(component))
            return Value(stage, type)
        if isinstance(expr.base, e.Name) and not (symbol and is_subscripted(symbol, expr)):
            return Value(stage if symbol and symbol.kind == sym.UNKNOWN else RUN, type)
        return Value(max(stage, self._value(expr.base, indices).stage), type)


def check_ieee(caller: EditedRoutine, position: int | None = None) -> None:
    """Refuse if a mode may be set, or a flag read, round a statement or the routine's start."""
    if position is None:
        is_near = Ieee(caller.flow).traits(0, len(caller.unit.body)) & modes.READS_FLAGS != 0
    else:
        is_near = caller.heeds_ieee(position)
    if is_near or caller.flow.solver.callers().ieee_around(caller.scope.key):
        reason = "real arithmetic would move to where IEEE modes are set or flags are read"
        raise Refused("fix-inexact", f"{reason}; write the loop yourself if that is acceptable")


def _intrinsic(name: str, expr: e.Apply, args: list[Value], result: Value) -> Value:
    first = args[0]._replace(stage=result.stage)
    if name in _CONVERSIONS:
        two_parts = name == "cmplx" and len(args) > 1 and not isinstance(expr.args[1], e.Keyword)
        for part in args[: 1 + two_parts]:
            _converted(part, result.type)
        return result if name == "cmplx" else _converted(first, result.type)
    if name in _SELECTIONS or (name == "abs" and first.type.base != "complex"):
        alike = [arg for arg in args if arg.type.base == first.type.base]
        return _any_of(alike)._replace(stage=result.stage)
    if name in _TO_INTEGER or not any(arg.is_real for arg in args):
        return result
    return _checked(result._replace(type=next(arg.type for arg in args if arg.is_real)))._replace(
        type=result.type
    )


def _is_two(expr: e.Expr) -> bool:
    return isinstance(expr, e.Literal) and expr.text == "2"


def _literal(literal: e.Literal, type: Type) -> Value:
    text = literal.text.lower().replace("d", "e").replace("q", "e")
    if literal.type != e.REAL or len(text.partition("e")[2]) > 4 or len(text) > 100:
        return Value(FOLDED, type)
    number = Fraction(text)
    if number.denominator.bit_count() != 1:
        return Value(FOLDED, type)
    grain = Fraction(number.numerator & -number.numerator or 1, number.denominator)
    return _checked(Value(FOLDED, type, number, grain))


def _any_of(values: list[Value]) -> Value:
    sizes, grains = [each.size for each in values], [each.grain for each in values]
    return Value(max(each.stage for each in values), values[0].type, max(sizes), min(grains))


def _arithmetic(left: Value, operator: str, right: Value) -> tuple[Fraction, Fraction]:
    if operator in "+-":
        return left.size + right.size, min(left.grain, right.grain)
    if operator == "*":
        return left.size * right.size, left.grain * right.grain
    if operator == "/" and right.stage == FOLDED and right.size == right.grain > 0:
        return left.size / right.size, left.grain / right.size
    return Fraction(0), Fraction(0)


def _converted(value: Value, type: Type) -> Value:
    result = value._replace(type=type)
    if type.base not in (e.REAL, "complex") and not type.varies:
        return result if value.type.base == type.base else Value(value.stage, type)
    if value.type.by_build and not value.is_real and not result.fits and kind_range(type)[0] >= 8:
        return Value(value.stage, type)  # it is exact, or with wide defaults, rounded just once
    return result if value.is_real and is_no_wider(value.type, type) else _checked(result)


def _checked(value: Value) -> Value:
    if value.fits and value.size * _SMALLEST < 1:
        return value
    if value.stage == MOVED:
        raise Refused(
            "fix-inexact",
            "real arithmetic that may round would move from compile time to run time, where it "
            "can give other bits; write the loop yourself if that is acceptable",
        )
    return Value(value.stage, value.type)
