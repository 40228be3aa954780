"""Finds the arrays that a cut passes on from one element, as in `call f(a(1, j))`.

Invariant: an array is listed if an element of it goes to a dummy that is, or may be, an array.
The standard forbids that for an array of assumed shape, even a contiguous one.
"""

from fortflow.rewrite.outline.cut import Cut, action_of
from fortflow.semantics.lookup import find
from fortflow.semantics.matching import positions
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe, is_subscripted, resolve_binding, resolve_name
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Expr, Keyword, Name
from fortflow.syntax.walk import children, expressions


def sequence_starts(cut: Cut) -> set[Symbol | None]:
    found: set[Symbol | None] = set()
    for piece in cut.pieces:
        action, scope = action_of(piece.stmt), piece.scope
        if isinstance(action, s.Call):
            found.update(_passed_on(scope, action.callee, action.args, False))
        pending = list(expressions(piece.stmt))
        for expr in pending:
            pending += children(expr)
            if isinstance(expr, Apply) and _array_of(scope, expr) is None:
                found.update(_passed_on(scope, expr.base, expr.args, True))
    return found


def _array_of(scope: Scope, expr: Expr) -> Symbol | None:
    if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
        return None
    symbol = find(scope, expr.base.name)
    return symbol if symbol is not None and is_subscripted(symbol, expr) else None


def _passed_on(scope: Scope, callee: Expr, args: list[Expr], function: bool) -> list[Symbol]:
    values = [arg.value if isinstance(arg, Keyword) else arg for arg in args]
    elements = {
        index: array
        for index, value in enumerate(values)
        if (array := _array_of(scope, value)) and describe(scope, value).rank == 0
    }
    if elements and isinstance(callee, Name):
        call = resolve_name(scope, callee.name, args, function)
    elif elements and isinstance(callee, Component):
        call = resolve_binding(scope, describe(scope, callee.base), callee.name, args)
    else:
        return []
    keywords = [arg.name if isinstance(arg, Keyword) else "" for arg in args]
    found: list[Symbol] = []
    for each in call.callees:
        interface = signature(each.symbol)
        dummies = [] if interface is None else interface.dummies
        placed = positions(interface, keywords, each.passed)
        for index, array in elements.items():
            if not 0 <= placed[index] < len(dummies) or dummies[placed[index]].rank > 0:
                found.append(array)
    return found
