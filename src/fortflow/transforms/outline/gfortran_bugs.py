"""Variables that the standard lets a new routine have, but that gfortran 12 then gets wrong.

Invariant: a reason is given only for what the statements of a cut do, so that the variable is an
ordinary argument of every other range.
"""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Body
from fortflow.edit.edits import Refused
from fortflow.edit.memos import memo
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.derived import HAS_RESET, type_traits
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import CHARACTER, Apply, Component, Expr, Mark, Range
from fortflow.syntax.walk import action_of
from fortflow.transforms.outline.host import Host
from fortflow.transforms.outline.values import Values


@memo(16)
def _strided_pointers(body: Body) -> set[Symbol | None]:
    """gfortran heeds such a stride only for the symbol that it saw in the pointer assignment."""
    pairs = zip(map(action_of, body.unit.body), body.scopes, strict=False)
    return {
        find(scope, root_name(stmt.target))
        for stmt, scope in pairs
        if isinstance(stmt, s.PointerAssignment) and _is_strided(scope, stmt.value)
    }


def _is_strided(scope: Scope, expr: Expr) -> bool:
    """Tell whether it is a component, a complex part or a substring of each element of an array."""
    while isinstance(expr, (Apply, Component)):
        is_part = isinstance(expr, Component) or isinstance(expr.base, Apply)
        if is_part and describe(scope, expr.base).rank > 0:
            return True
        expr = expr.base
    return False


def loses_length(home: Host, symbol: Symbol) -> bool:
    """Tell whether a call loses what the callee does to a dummy of deferred length."""
    if not symbol.attributes & sym.DUMMY or not isinstance(length_of(symbol), Range):
        return False
    is_own = symbol.scope in (home.scope, home.scope.interface)
    is_bound = is_own and bool((home.scope.header or home.unit).bind)
    return is_bound or symbol.attributes & sym.OPTIONAL != 0


def _has_stride(values: Values, symbol: Symbol) -> bool:
    host = values.host
    pointer = symbol if symbol in host.selectors.of else host.selectors.variable(symbol) or symbol
    hosts = [each for each in (host, host.outer) if each and pointer.rank]
    return any(pointer in _strided_pointers(each.body) for each in hosts)


def _is_deferred_array(symbol: Symbol | None) -> bool:
    return symbol is not None and symbol.rank > 0 and isinstance(length_of(symbol), Range)


def _is_bound_text(host: Host, symbol: Symbol) -> bool:
    is_dummy = symbol.attributes & sym.DUMMY and (host.scope.header or host.unit).bind
    return bool(is_dummy and symbol.rank and isinstance(length_of(symbol), Mark))


def _writes_shared_array(values: Values) -> bool:
    arrays = [each for each in values.accesses if each is not None and each.rank]
    return any(values.is_written(each) and values.is_aliased(each) for each in arrays)


def _is_local_procedure_pointer(symbol: Symbol) -> bool:
    """gfortran passes on the address of a dummy one, where it should pass its target."""
    roles = sym.POINTER | sym.DUMMY | sym.RESULT
    return symbol.kind == sym.PROCEDURE and symbol.attributes & roles == sym.POINTER


def why_garbled(values: Values, symbol: Symbol) -> str:
    """Return why a variable must not be an argument, or nothing."""
    attributes, passing = symbol.attributes, values.passing
    is_copy = attributes & sym.VALUE or not attributes & sym.DUMMY
    if type_of(symbol).base == CHARACTER and is_copy and symbol.name in passing.by_value:
        return "is a string that goes to a VALUE dummy, which gfortran garbles"
    if isinstance(length_of(symbol), Range) and symbol.name in passing.boxed:
        return "is a SOURCE of deferred length for CLASS(*), which gfortran garbles"
    is_aimed = attributes & sym.POINTER and _is_deferred_array(symbol)
    if is_aimed and any(place.is_descriptor for place in values.touched(symbol, modes.WRITE)):
        return "is an array pointer of deferred length, which gfortran loses in a call"
    if _is_bound_text(values.host, symbol):
        return "is an array of strings in a BIND(C) routine, whose stride gfortran loses in a call"
    hidden = None if symbol.scope.host is None else find(symbol.scope.host, symbol.name)
    if values.host.outer is not None and hidden is not None and hidden.kind == sym.TYPE:
        return "hides a type of its host, which gfortran would take it for"
    if _has_stride(values, symbol):
        return "points at a part of each element, whose stride gfortran loses in a call"
    if symbol.name in passing.joined and type_of(symbol).polymorphic and symbol.rank:
        return "is a polymorphic array in an array constructor, where gfortran crashes on a dummy"
    return ""


def check_named(values: Values, symbol: Symbol, is_internal: bool) -> None:
    """Refuse what the new routine would name without a declaration of its own."""
    attributes, host, what = symbol.attributes, values.host, ""
    if symbol.scope.kind != sym.ROUTINE_SCOPE and not attributes & sym.RESULT:
        return
    if attributes & sym.POINTEE and symbol.name in host.functions - host.subroutines:
        what = "a function behind a Cray pointer"
    elif symbol.name in values.passing.coindexed and type_traits(type_of(symbol)) & HAS_RESET:
        what = "a coarray whose components may be allocatable"
    elif type_of(symbol).polymorphic and _has_stride(values, symbol):
        what = "a polymorphic pointer to a part of each element"
    elif _is_local_procedure_pointer(symbol) and symbol.name in values.passing.by_target:
        what = "" if is_internal else "a procedure pointer that goes to a dummy procedure"
    elif symbol.kind == sym.PROCEDURE and attributes & sym.RESULT:
        if symbol.name in [host.unit.name.name] + [x.name.name for x in host.unit.entries]:
            what = "a procedure pointer with its function's name"
    elif attributes & sym.DEFINED and is_internal and (interface := signature(symbol)):
        if _is_deferred_array(interface.result):
            what = "an internal function that gives an array of deferred length"
        elif interface.elemental and interface.result and _writes_shared_array(values):
            what = "an elemental function that may read an array which the range assigns"
    if what:
        reason = f"{symbol.name} is {what}, which gfortran mishandles in a new routine"
        raise Refused("outline-variable", reason)
