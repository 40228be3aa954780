"""What a declaration says of a variable, as planners ask it."""

from fortflow.analysis.body import Access
from fortflow.semantics import symbols as sym
from fortflow.semantics.layout import extent_of
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Mark, Range


def is_contiguous(symbol: Symbol) -> bool:
    if symbol.attributes & sym.ALLOCATABLE:
        return True
    last = symbol.shape[-1] if symbol.shape else None
    return last is not None and not (isinstance(last, Range) and last.high is None)


def is_assumed_size(symbol: Symbol) -> bool:
    last = symbol.shape[-1] if symbol.shape else None
    return isinstance(last.high if isinstance(last, Range) else last, Mark)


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


def common_of(symbol: Symbol) -> str | None:
    """Return the name of the COMMON block that lists it, which is empty for blank COMMON."""
    extent = extent_of(symbol)
    name = "" if extent is None else extent.block.strip("/")
    return name if extent and symbol in symbol.scope.commons.get(name, []) else None
