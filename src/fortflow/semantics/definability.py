"""Whether a statement may give a variable a value, as the language and its compilers have it.

Invariant: a reason is certain in some configuration. What cannot be seen, such as a name from a
missing module, gets none.
"""

from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.modules import is_inside
from fortflow.semantics.procedures import is_pure
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import FUNCTION
from fortflow.syntax.expressions import Apply, Coindexed, Component, Expr, Name, Range


def has_vector_subscript(scope: Scope, expr: Expr) -> bool:
    """Such an actual is passed as a copy, and may not be defined."""
    while isinstance(expr, (Apply, Coindexed, Component)):
        if isinstance(expr, Apply):
            for arg in expr.args:
                if not isinstance(arg, Range) and describe(scope, arg).rank > 0:
                    return True
        expr = expr.base
    return False


def why_not_definable(user: Scope, expr: Expr, counters: list[str], aims: bool = False) -> str:
    """Return what an argument is that may not be defined, or else nothing.

    `counters` are the variables of the loops round the statement. With `aims`, what is to change
    of a pointer is its association.
    """
    scope, is_target = user, False
    while True:
        if has_vector_subscript(scope, expr):
            return "a vector subscript"
        while isinstance(expr, (Apply, Coindexed, Component)):
            part = describe(scope, expr).symbol if isinstance(expr, Component) else None
            is_target |= part is not None and part.attributes & sym.POINTER != 0 and not aims
            expr, aims = expr.base, False
        if not isinstance(expr, Name):
            return "a constant or an expression"
        symbol = find(scope, expr.name)
        if symbol is None:
            return f"the DO variable {expr.name}" if expr.name in counters else ""
        selector = None if symbol.more is None else symbol.more.selector
        if selector is None or symbol.scope.host is None or _counts(symbol, user, counters):
            is_target |= symbol.attributes & sym.POINTER != 0 and not aims
            return _why_not(symbol, user, counters, is_target)
        # gfortran judges by the selector alone, even what a pointer component of it aims at.
        scope, expr, aims, is_target = symbol.scope.host, selector, False, False


def why_read_only(symbol: Symbol, user: Scope, counters: list[str]) -> str:
    """The same for a whole variable. Of a pointer, it is about the association."""
    if symbol.more is None or symbol.more.selector is None or find(user, symbol.name) is not symbol:
        return _why_not(symbol, user, counters, False)
    return why_not_definable(user, Name(0, 0, symbol.name), counters)


def _counts(symbol: Symbol, user: Scope, counters: list[str]) -> bool:
    return any(name == symbol.name or find(user, name) is symbol for name in counters)


def _why_not(symbol: Symbol, user: Scope, counters: list[str], is_target: bool) -> str:
    """`is_target` says that what changes is reached through a pointer."""
    name, attributes = symbol.name, symbol.attributes
    if symbol.kind == sym.UNKNOWN:
        return f"the DO variable {name}" if name in counters else ""
    if symbol.kind != sym.VARIABLE:
        return "" if attributes & sym.POINTER or is_target else "a constant or an expression"
    if _counts(symbol, user, counters):
        return f"the DO variable {name}"
    is_input = attributes & (sym.INTENT_IN | sym.INTENT_OUT | sym.VALUE) == sym.INTENT_IN
    routine = user.owner()
    header = routine.header or routine.unit
    pure = header is not None and is_pure(header)
    if is_input and (pure or not is_target):
        return f"the INTENT(IN) dummy {name}"
    if attributes & sym.PROTECTED and not is_target and not is_inside(user, symbol.scope):
        return f"the PROTECTED variable {name}"
    if header is None or not pure:
        return ""
    is_own = symbol.scope.owner() is routine or symbol.scope is routine.interface
    is_given = header.kind == FUNCTION and attributes & (sym.DUMMY | sym.VALUE) == sym.DUMMY
    is_common = any(symbol in members for members in symbol.scope.commons.values())
    if is_own and not is_given and not is_common:
        return ""
    return f"{name}, which is not a PURE routine's own,"
