"""The least and greatest values of integer expressions whose indices run over ranges.

Invariant: every value lies within the span that is returned, and None means unknown. A span of
constants and single values is one value. No range is ever walked.
"""

from collections.abc import Callable, Mapping
from math import prod
from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import MAX_VALUE, evaluate, type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe, is_subscripted, resolve_name
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import expressions as e
from fortflow.syntax.walk import names_in

Span = tuple[int, int]
Indices = Mapping[str, Span | None]

NO_INDICES: Final[Indices] = {}
# Intrinsics that ask nothing of their argument's value.
OF_TYPE: Final = frozenset(["kind", "len", "huge", "tiny", "epsilon", "bit_size", "digits"])
OF_SHAPE: Final = frozenset(["size", "lbound", "ubound", "shape"])
_FOLDS: Final[dict[str, Callable[[list[int]], int]]] = {
    "product": prod,
    "sum": sum,
    "maxval": max,
    "minval": min,
}
_FEW: Final = 15  # items in a list of extents, which is the greatest rank
_DEPTH: Final = 4  # of constants that are defined through SIZE, MOD and their like


def intrinsic_name(expr: e.Expr, scope: Scope) -> str:
    """Return the name of the standard intrinsic that an expression calls, or nothing."""
    if not isinstance(expr, e.Apply) or not isinstance(expr.base, e.Name):
        return ""
    symbol = find(scope, expr.base.name)
    if symbol is not None and (symbol.kind == sym.TYPE or is_subscripted(symbol, expr)):
        return ""
    call = resolve_name(scope, expr.base.name, expr.args, True)
    return call.intrinsic.name if call.intrinsic is not None and not call.callees else ""


def number(expr: e.Expr, scope: Scope, indices: Indices = NO_INDICES, depth: int = 0) -> int | None:
    found = span(expr, scope, indices, depth)
    return found[0] if found is not None and found[0] == found[1] else None


def dimensions(symbol: Symbol, depth: int = 0) -> list[Span] | None:
    """Return an array's bounds if they are all constant, and no bounds for a scalar."""
    found = []
    for bound in symbol.shape or []:
        low, high = (bound.low, bound.high) if isinstance(bound, e.Range) else (None, bound)
        first = 1 if low is None else number(low, symbol.scope, depth=depth)
        last = None if high is None else number(high, symbol.scope, depth=depth)
        if first is None or last is None:
            return None
        found.append((first, last))
    return found if symbol.rank == len(found) else None


def extent(bounds: Span) -> int:
    return max(bounds[1] - bounds[0] + 1, 0)


def span(expr: e.Expr, scope: Scope, indices: Indices, depth: int = 0) -> Span | None:
    if isinstance(expr, e.Name) and expr.name in indices:
        return indices[expr.name]
    if isinstance(expr, e.Paren):
        return span(expr.inner, scope, indices, depth)
    if isinstance(expr, e.Unary) and expr.operator in "+-":
        return _combined((0, 0), expr.operator, span(expr.operand, scope, indices, depth))
    if isinstance(expr, e.Operation):
        if expr.operators[1:2] == ["**"]:
            return None
        found = span(expr.operands[0], scope, indices, depth)
        for operator, operand in zip(expr.operators, expr.operands[1:], strict=True):
            found = _combined(found, operator, span(operand, scope, indices, depth))
        return found
    value = evaluate(expr, scope)
    if value is not None:
        return value, value
    if depth >= _DEPTH:
        return None
    if isinstance(expr, e.Name):
        symbol = find(scope, expr.name)
        if symbol is None or symbol.kind != sym.CONSTANT or symbol.initial is None or symbol.rank:
            return None
        is_integer = type_of(symbol).base == e.INTEGER
        return span(symbol.initial, symbol.scope, NO_INDICES, depth + 1) if is_integer else None
    return _intrinsic(expr, scope, indices, depth) if isinstance(expr, e.Apply) else None


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _combined(left: Span | None, operator: str, right: Span | None) -> Span | None:
    if left is None or right is None:
        return None
    if operator == "+":
        ends = [left[0] + right[0], left[1] + right[1]]
    elif operator == "-":
        ends = [left[0] - right[1], left[1] - right[0]]
    elif operator == "*":
        ends = [a * b for a in left for b in right]
    elif operator == "/" and not right[0] <= 0 <= right[1]:
        ends = [_quotient(a, b) for a in left for b in right]
    elif operator == "**" and left == (-1, -1):
        ends = [-1, 1]
    elif operator == "**" and right[0] >= 0 and right[1] < 64:
        ends = [a**b for a in left for b in right]
        if left[0] <= 0 and (left[0] < left[1] or right[0] < right[1]):
            most = max(1, *map(abs, ends))
            ends = [-most, most]
    else:
        return None
    return (min(ends), max(ends)) if max(map(abs, ends)) < MAX_VALUE else None


def _intrinsic(expr: e.Apply, scope: Scope, indices: Indices, depth: int) -> Span | None:
    name = intrinsic_name(expr, scope)
    if not name or name in _FOLDS:
        if any(each.name in indices for each in names_in(expr.args)):
            return None
        value = _from_list(name, expr, scope, depth + 1)
        return None if value is None or abs(value) >= MAX_VALUE else (value, value)
    if name in ("ishft", "shiftl") and len(expr.args) == 2:
        bits, shift = (number(arg, scope, indices, depth) for arg in expr.args)
        if bits is None or shift is None or not (bits >= 0 and 0 <= shift < 31):
            return None
        return (bits << shift, bits << shift) if bits << shift < 1 << 31 else None
    if name in ("size", "lbound", "ubound") and expr.args:
        return _inquiry(name, expr.args, scope, depth + 1)
    if name not in ("mod", "modulo", "iand", "int", "abs", "min", "max", "merge") or not expr.args:
        return (0, 1 << 21) if name in ("ichar", "iachar") else None
    spans = [
        span(arg, scope, indices, depth) for arg in expr.args[: 2 if name == "merge" else None]
    ]
    first, last = spans[0], spans[-1]
    if name in ("mod", "modulo") and last is not None and not last[0] <= 0 <= last[1]:
        if first is not None and first[0] == first[1] >= 0 and last[0] == last[1] > 0:
            return first[0] % last[0], first[0] % last[0]
        most = max(map(abs, last)) - 1
        return -most, most
    if name == "iand":
        masks = [each[1] for each in spans if each is not None and each[0] >= 0]
        return (0, min(masks)) if masks else None
    if name == "int" or first is None:
        return first
    if name == "abs":
        return 0 if first[0] < 0 < first[1] else min(map(abs, first)), max(map(abs, first))
    known = [each for each in spans if each is not None]
    if len(known) < len(spans) or name in ("mod", "modulo"):
        return None
    lows, highs = zip(*known, strict=True)
    return (max if name == "max" else min)(lows), (min if name == "min" else max)(highs)


def _from_list(fold: str, expr: e.Apply, scope: Scope, depth: int) -> int | None:
    """Return `dims(2)` or `product(dims)`, where a constant lists its integers one by one."""
    array = expr.args[0] if fold and expr.args else expr.base
    symbol = find(scope, array.name) if isinstance(array, e.Name) else None
    if symbol is None or symbol.kind != sym.CONSTANT or symbol.rank != 1 or len(expr.args) != 1:
        return None
    bounds, listed = dimensions(symbol, depth), symbol.initial
    if not bounds or not isinstance(listed, e.ArrayConstructor):
        return None
    if type_of(symbol).base != e.INTEGER or not 0 < len(listed.items) == extent(bounds[0]) <= _FEW:
        return None
    found = [number(item, symbol.scope, depth=depth) for item in listed.items]
    values = [value for value in found if value is not None]
    if len(values) < len(found):
        return None
    if fold:
        return _FOLDS[fold](values)
    index = number(expr.args[0], scope, depth=depth)
    first, last = bounds[0]
    return values[index - first] if index is not None and first <= index <= last else None


def _inquiry(name: str, args: list[e.Expr], scope: Scope, depth: int) -> Span | None:
    whole = isinstance(args[0], (e.Name, e.Component))
    symbol = describe(scope, args[0]).symbol if whole else None
    bounds = None if symbol is None else dimensions(symbol, depth)
    if not bounds or not all(map(extent, bounds)):
        return None
    if len(args) > 1:
        second = args[1]
        second = second.value if isinstance(second, e.Keyword) and second.name == "dim" else second
        which = number(second, scope, depth=depth)
        if which is None or not 1 <= which <= len(bounds):
            return None
        bounds = [bounds[which - 1]]
    elif name != "size":
        return None
    value = prod(map(extent, bounds)) if name == "size" else bounds[0][name == "ubound"]
    return value, value


def progression(
    control: e.LoopControl, scope: Scope, indices: Indices = NO_INDICES
) -> tuple[int, int, int] | None:
    """Return a loop's first value, its step and its number of trips, if they are constant."""
    first, last = number(control.low, scope, indices), number(control.high, scope, indices)
    step = 1 if control.step is None else number(control.step, scope, indices)
    if first is None or last is None or not step:
        return None
    return first, step, max((last - first) // step + 1, 0)


def within(control: e.LoopControl, scope: Scope, indices: Indices) -> Indices:
    """Return the indices of a loop's body."""
    first, last = span(control.low, scope, indices), span(control.high, scope, indices)
    own = None if first is None or last is None else (min(*first, *last), max(*first, *last))
    return {**indices, control.variable.name: own}
