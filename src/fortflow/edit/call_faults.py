"""What a compiler would reject in a call once it sees the interface or the body.

Invariant: a fault is reported only where the declarations make it certain.
"""

from typing import NamedTuple

from fortflow.analysis.directives.regions import Nest, active_counters
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import own_entry
from fortflow.semantics.constants import (
    bounds,
    element_count,
    element_width,
    evaluate,
    length_of,
    type_of,
)
from fortflow.semantics.definability import why_not_definable
from fortflow.semantics.kinds import kind_in
from fortflow.semantics.layout import byte_size
from fortflow.semantics.lookup import find
from fortflow.semantics.matching import IF_DEFAULTS, NO, match_type, positions
from fortflow.semantics.procedures import Signature, signature
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    CHARACTER,
    AlternateReturn,
    Apply,
    Expr,
    Keyword,
    Literal,
    Mark,
    Name,
    Range,
)


class Reference(NamedTuple):
    """A call as it is written."""

    stmt: s.Stmt
    name: Name
    args: list[Expr]
    is_function: bool


def fault_of(call: Reference, scope: Scope, nest: Nest | None, callee: Scope) -> str:
    """Return what is wrong with a call that stands in this scope and nest, or nothing."""
    own = own_entry(callee, callee.key)
    interface = None if own is None else signature(own.symbol)
    if interface is None:
        return ""
    if call.is_function != (interface.result is not None):
        return "one is a function and the other a subroutine"
    symbol = find(scope, call.name.name)
    declared = None if symbol is None else signature(symbol)
    if declared is not None and declared.pure and not interface.pure:
        return "only the old interface says that it is PURE"
    if interface.result is not None:
        expected = describe(scope, Apply(0, 0, call.name, call.args)).type
        if _clashes(type_of(interface.result), expected):
            return "the caller gives the result another type"
        widths = {element_width(each) for each in (interface.result, symbol) if each} - {-1}
        is_string = expected.base == CHARACTER and declared is None
        if isinstance(length_of(interface.result), Mark) or (is_string and len(widths) > 1):
            return "the caller decides the length of the result"
    return arguments_fault(interface, call.args, scope, nest)


def arguments_fault(interface: Signature, args: list[Expr], scope: Scope, nest: Nest | None) -> str:
    keywords = [arg.name if isinstance(arg, Keyword) else "" for arg in args]
    placed = dict(zip(positions(interface, keywords, -1), args, strict=True))
    if any(not 0 <= index < len(interface.dummies) for index in placed):
        return "an argument has no dummy"
    for index, dummy in enumerate(interface.dummies):
        actual = placed.get(index)
        if actual is None:
            fault = "" if dummy.attributes & sym.OPTIONAL else "is missing"
        else:
            value = actual.value if isinstance(actual, Keyword) else actual
            fault = _mismatch(scope, nest, value, dummy)
        if fault:
            return f"the argument for {dummy.name} {fault}"
    return ""


def _clashes(wanted: sym.Type, given: sym.Type) -> bool:
    """Where the default kinds are not known, those of the usual build decide."""
    match = match_type(wanted, given)
    return match == NO or (match == IF_DEFAULTS and kind_in(wanted, 0) != kind_in(given, 0))


def _mismatch(scope: Scope, nest: Nest | None, actual: Expr, dummy: Symbol) -> str:
    if dummy.name == "*" or isinstance(actual, AlternateReturn):
        return ""
    given = describe(scope, actual)
    if sym.PROCEDURE in (dummy.kind, given.symbol and given.symbol.kind):
        return ""
    if _clashes(type_of(dummy), given.type):
        return "has another type or kind"
    whole = describe(scope, actual.base).symbol if isinstance(actual, Apply) else None
    if dummy.rank == 0 and given.rank > 0:
        return "is an array"
    if dummy.rank > 0 and given.rank == 0 and given.type.base != CHARACTER:
        if whole is None or not whole.rank:
            return "is a scalar"
        last = whole.shape[-1] if whole.shape else None
        if isinstance(last, Range) and last.high is None and not whole.attributes & sym.ALLOCATABLE:
            return "is an element of an assumed-shape or pointer array"
    array = (whole or given.symbol) if dummy.rank > 0 and given.type.base != CHARACTER else None
    if array is not None and array.rank and 0 <= element_count(array) < element_count(dummy):
        return "has too few elements"
    if given.type.base == CHARACTER and 0 <= _characters(scope, actual, dummy) < byte_size(dummy):
        return "is too short"
    is_written = dummy.attributes & sym.INTENT_OUT
    if is_written and why_not_definable(scope, actual, active_counters(nest)):
        return "cannot be written"
    return ""


def _characters(scope: Scope, actual: Expr, dummy: Symbol) -> int:
    """Return the bytes of a character argument that the dummy can reach, or -1 if unknown."""
    if isinstance(actual, Literal):
        return len(actual.text.encode("utf-8", "surrogateescape")) if actual.kind is None else -1
    whole = describe(scope, actual.base if isinstance(actual, Apply) else actual).symbol
    if whole is None or whole.kind not in (sym.VARIABLE, sym.CONSTANT):
        return -1
    width, size = element_width(whole), byte_size(whole)
    if not isinstance(actual, Apply):
        return size
    first = actual.args[0] if len(actual.args) == 1 else None
    if isinstance(first, Range) and not whole.rank:
        low = 1 if first.low is None else evaluate(first.low, scope)
        high = width if first.high is None else evaluate(first.high, scope)
        if low is None or high is None or high < 0 or type_of(whole).kind != 1:
            return -1
        return max(high - low + 1, 0)
    if not whole.rank or not dummy.rank:
        return width if whole.rank else -1
    start, lowest = None if first is None else evaluate(first, scope), bounds(whole, 0)[0]
    return size if start is None or lowest is None or size < 0 else size - (start - lowest) * width
