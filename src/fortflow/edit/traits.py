"""What a declaration says of a variable, as planners ask it."""

from typing import Final

from fortflow.analysis.accesses.body import Access, Body
from fortflow.edit.memos import memo
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import resolve_operator
from fortflow.semantics.constants import element_count, element_width, type_of
from fortflow.semantics.derived import HAS_ASSIGNMENT, HAS_FINALISER, HAS_UNKNOWN, type_traits
from fortflow.semantics.kinds import defaults, is_no_wider, same_type
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import PERHAPS, find_all
from fortflow.semantics.matching import Operand
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.source.lines import Line
from fortflow.syntax.expressions import Expr, Mark, Name, Range

WIDE: Final = 8  # an integer kind that holds any subscript


def is_small(array: Symbol) -> bool:
    """Tell whether a default integer certainly counts its elements."""
    return 0 <= element_count(array) < 1 << 31


def is_contiguous(symbol: Symbol) -> bool:
    if symbol.attributes & sym.ALLOCATABLE:
        return True
    last = symbol.shape[-1] if symbol.shape else None
    return last is not None and not (isinstance(last, Range) and last.high is None)


def is_assumed_size(symbol: Symbol) -> bool:
    last = symbol.shape[-1] if symbol.shape else None
    return isinstance(last.high if isinstance(last, Range) else last, Mark)


def bound_accesses(accesses: list[Access]) -> list[Access]:
    """Return those to scalars in declarations."""
    return [each for each in accesses if each.declares and each.symbol and each.symbol.rank == 0]


def has_odd_integers(accesses: list[Access]) -> bool:
    """Tell whether an integer among the accesses may have another kind than the default."""
    symbols = {
        access.symbol if access.place is None else access.place.symbol for access in accesses
    }
    named = [s for s in symbols if s and s.kind in (sym.VARIABLE, sym.CONSTANT, sym.UNKNOWN)]
    return any(
        symbol.kind == sym.UNKNOWN
        or (
            symbol.spec and symbol.spec.base == "integer" and (symbol.spec.kind or symbol.spec.size)
        )
        for symbol in named
    )


def has_wide_integers(accesses: list[Access]) -> bool:
    """Tell whether one of them is known to be wider than the default, or may be in some build."""
    for access in accesses:
        symbol = access.symbol if access.place is None else access.place.symbol
        spec = None if symbol is None else symbol.spec
        if symbol is not None and spec is not None and spec.base == "integer":
            is_named = isinstance(spec.kind, Name) and symbol.kind == sym.VARIABLE
            if is_named or not is_no_wider(type_of(symbol), defaults(symbol.scope).integer):
                return True
    return False


def calls_in(body: Body, line: Line | None, expr: Expr) -> bool:
    """Tell whether a part of a declaration calls anything, if only as a defined operator."""
    return any(expr.start <= offset < expr.end for offset in _call_offsets(body).get(line, []))


@memo(16)
def _call_offsets(body: Body) -> dict[Line | None, list[int]]:
    found: dict[Line | None, list[int]] = {}
    for site in body.calls:
        found.setdefault(site.stmt.line, []).append(site.offset)
    return found


def common_of(symbol: Symbol) -> str | None:
    """Return the name of the COMMON block that lists it, which is empty for blank COMMON."""
    extent = extent_of(symbol)
    name = "" if extent is None else extent.block.strip("/")
    return name if extent and symbol in symbol.scope.commons.get(name, []) else None


def have_same_type(one: Symbol, other: Symbol) -> bool:
    return same_type(type_of(one), type_of(other)) and element_width(one) == element_width(other)


def is_plain_assignment(scope: Scope, type: Type, rank: int = 0, value_rank: int = 0) -> bool:
    """Tell whether assigning one value of a type to another there certainly runs no procedure."""
    if type.base != sym.DERIVED:
        return type.base != sym.UNLIMITED
    if type_traits(type) & (HAS_ASSIGNMENT | HAS_FINALISER | HAS_UNKNOWN):
        return False
    name = "assignment(=)"
    if type.polymorphic:
        return all(each is PERHAPS for each in find_all(scope, name))
    call = resolve_operator(scope, name, [Operand(type, rank), Operand(type, value_rank)])
    return not (call.callees or call.unknown or call.varies)
