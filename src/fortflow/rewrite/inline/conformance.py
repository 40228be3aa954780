"""Finds array assignments whose sides a compiler would see to differ in shape, once inlined.

`if (size(x) == 3) x = [1, 2, 3]` is right for any `x`, but does not compile for `a(5)`.
Only constant extents are compared, since only those stop a compiler.
"""

from fortflow.rewrite.edits import Refused
from fortflow.rewrite.inline.render import Renderer
from fortflow.rewrite.terms import Sum
from fortflow.semantics.constants import evaluate
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.syntax.expressions import (
    Apply,
    ArrayConstructor,
    Expr,
    Mark,
    Name,
    Operation,
    Paren,
    Range,
    Unary,
)
from fortflow.syntax.statements import Assignment
from fortflow.syntax.walk import children


class Misfit(Refused):
    def __init__(self) -> None:
        super().__init__("inline-mismatch", "the callee combines arrays that differ in shape here")


def check_shapes(renderer: Renderer, stmt: Assignment) -> None:
    """The renderer must be at work on the statement."""
    seen: dict[int, int] = {}
    pending = [stmt.target, stmt.value]
    while pending:
        expr = pending.pop()
        builtin = renderer.callee.roles.intrinsics.get(expr) if isinstance(expr, Apply) else None
        if isinstance(expr, (Operation, Unary, Paren)):
            pending += children(expr)
        elif isinstance(expr, Apply) and builtin is not None:
            pending += expr.args if builtin.elemental else []
        else:
            for dimension, extent in enumerate(_extents(renderer, expr)):
                value = _constant(renderer, extent)
                if value is not None and seen.setdefault(dimension, value) != value:
                    raise Misfit


def _constant(renderer: Renderer, extent: Sum | None) -> int | None:
    if extent is None:
        return None
    total = extent.constant
    for name, (factor, _) in extent.terms.items():
        value = evaluate(Name(0, 0, name), renderer.call.scope) if name.isidentifier() else None
        if value is None:
            return None
        total += factor * value
    return max(total, 0)


def _extents(renderer: Renderer, expr: Expr) -> list[Sum | None]:
    if isinstance(expr, ArrayConstructor):
        size = describe(renderer.callee.scope, expr).size
        return [Sum(size) if size >= 0 else None]
    if isinstance(expr, Name):
        return _declared(renderer, expr)
    if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
        return []
    ranges = [arg for arg in expr.args if isinstance(arg, Range)]
    if not ranges or len(ranges) != describe(renderer.callee.scope, expr).rank:
        return []
    pairs = zip(expr.args, _declared(renderer, expr.base), strict=False)
    return [_section(renderer, arg, whole) for arg, whole in pairs if isinstance(arg, Range)]


def _section(renderer: Renderer, section: Range, whole: Sum | None) -> Sum | None:
    if section.step is not None:
        return None
    if section.high is None:
        return whole if section.low is None else None
    low = Sum(1) if section.low is None else renderer.sum(section.low)
    return renderer.sum(section.high) - low + 1


def _declared(renderer: Renderer, name: Name) -> list[Sum | None]:
    symbol, binding = find(renderer.callee.scope, name.name), renderer.bound_to(name)
    if symbol is None or not symbol.shape or name in renderer.callee.hiding:
        return []
    if binding is not None and (extents := binding.extents()):
        return extents
    found: list[Sum | None] = []
    for bound in symbol.shape:
        value = None if isinstance(bound, (Range, Mark)) else evaluate(bound, symbol.scope)
        if value is None and isinstance(bound, Name) and symbol.scope is renderer.callee.scope:
            given = renderer.binding(bound.name)
            found.append(None if given is None else given.sum)
        else:
            found.append(None if value is None else Sum(value))
    return found
