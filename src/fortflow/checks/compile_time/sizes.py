"""How many elements an array, a structure or an implied DO holds.

Invariant: what is not constant counts as nothing, so it is never called large. The cost follows
the text and never the count.
"""

from math import prod
from typing import Final

from fortflow.checks.compile_time.candidates import is_given
from fortflow.checks.compile_time.ranges import (
    NO_INDICES,
    Indices,
    dimensions,
    extent,
    progression,
)
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count
from fortflow.semantics.derived import structure_total
from fortflow.semantics.lookup import lineage
from fortflow.semantics.symbols import DerivedType, Scope, Symbol, Type
from fortflow.syntax.expressions import ArrayConstructor, Expr, ImpliedDo, Literal, Name
from fortflow.syntax.walk import children

_LEAVES: Final = (Literal, Name)
INDIRECT: Final = sym.POINTER | sym.ALLOCATABLE | sym.POINTEE


def elements(symbol: Symbol) -> int:
    count = element_count(symbol)
    if count >= 0:
        return count
    bounds = dimensions(symbol)
    return 0 if bounds is None else prod(map(extent, bounds))


def stored_components(derived: DerivedType) -> list[Symbol]:
    """Return those whose values lie inside the structure, its parents' first."""
    every = [each for type in lineage(derived)[::-1] for each in type.components.values()]
    return list(filter(_is_stored, every))


def _is_stored(component: Symbol) -> bool:
    is_data = component.kind == sym.VARIABLE and not component.attributes & INDIRECT
    return is_data and is_given(component)


def structure_size(type: Type) -> int:
    """Return the scalars in one structure of this type, or 0 if it is no structure."""
    if type.derived is None:
        return 0
    return structure_total(type.derived, lambda x: _is_stored(x) * elements(x), lambda _: 1)


def repetitions(expr: Expr, scope: Scope, indices: Indices = NO_INDICES) -> int:
    """Return how many items the implied DOs of a list make. A triangle is taken at its middle."""
    if isinstance(expr, ArrayConstructor):
        lists = [item for item in expr.items if type(item) in (ImpliedDo, ArrayConstructor)]
        return sum(repetitions(item, scope, indices) for item in lists)
    steps = progression(expr.control, scope, indices) if isinstance(expr, ImpliedDo) else None
    if steps is None or not isinstance(expr, ImpliedDo):
        return 0
    first, step, trips = steps
    middle = first + trips // 2 * step
    inner = {**indices, expr.control.variable.name: (middle, middle)}
    return trips * sum(max(repetitions(item, scope, inner), 1) for item in expr.items)


def large_constructors(parts: list[Expr], scope: Scope, limit: int) -> dict[ArrayConstructor, int]:
    """Return the outermost constructors whose implied DOs make more items than `limit`."""
    found = {}
    pending = parts[::-1]
    while pending:
        expr = pending.pop()
        if isinstance(expr, ArrayConstructor) and (count := repetitions(expr, scope)) > limit:
            found[expr] = count
        else:
            pending += [each for each in children(expr)[::-1] if type(each) not in _LEAVES]
    return found
