"""Spells out the allocation that an assignment to a whole allocatable array may make.

Invariant: after these statements the array has the shape and the bounds that the assignment
would have given it.
"""

from fortflow.analysis.dependences.references import reference_to, uses_in
from fortflow.analysis.loops.forms import Form
from fortflow.analysis.loops.statements import spelled
from fortflow.edit.rows import Row, code
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr, Name, Range
from fortflow.transforms.reshape.elements import Elements, Section
from fortflow.transforms.reshape.routine import refusal
from fortflow.transforms.reshape.sections import inquiry, symbol_of

_ENDS = (False, True)


def reallocation(elements: Elements, stmt: s.Assignment) -> list[Row]:
    """Return nothing if the allocation certainly stays. Ask before the target's bounds are."""
    symbol = symbol_of(elements.scope, stmt.target)
    if symbol is None or not symbol.attributes & sym.ALLOCATABLE or symbol.attributes & sym.COARRAY:
        return []
    if elements.scope.dialect.reallocates is False:
        return []
    if type_of(symbol).polymorphic or isinstance(length_of(symbol), Range):
        raise elements.unsupported(stmt.target, "may get another length or type")
    if not elements.rank(stmt.value):
        return []
    arrays = elements.conforming(stmt.value)
    if any(_is_alike(elements, stmt, each) for each in arrays):
        return []
    if symbol.varies & sym.OTHER_ATTRIBUTES:
        raise refusal("varies", f"{symbol.name} is allocatable in only some configurations")
    _check_unread(elements, stmt)
    elements.reallocated = stmt.target
    return _rows(elements, stmt, symbol_of(elements.scope, stmt.value))


def _is_alike(elements: Elements, stmt: s.Assignment, operand: Section) -> bool:
    """Tell whether an operand is known to have the shape of the target."""
    if operand.part is operand.expr and spelled(stmt, operand.expr) == spelled(stmt, stmt.target):
        return True
    mine, theirs = _extents(elements, stmt.target), _extents(elements, operand.expr)
    if mine is None or theirs is None or len(mine) != len(theirs):
        return False
    return all(one.equals(other) for one, other in zip(mine, theirs, strict=True))


def _extents(elements: Elements, expr: Expr) -> list[Form] | None:
    """Return those of a whole variable, less 1, as it was declared or certainly allocated."""
    facts, position = elements.routine.facts, elements.position
    place = facts.versions.moment(position).place_of(expr) if isinstance(expr, Name) else None
    if place is None or place.symbol is not symbol_of(elements.scope, expr) or not place.symbol:
        return None
    found: list[Form] = []
    for dimension in range(place.symbol.rank):
        low, high = (facts.values.bounds.declared(place, dimension, up, position) for up in _ENDS)
        if low is None or high is None:
            return None
        found.append(high.minus(low))
    return found


def _check_unread(elements: Elements, stmt: s.Assignment) -> None:
    routine, position = elements.routine, elements.position
    own = [reference_to(use) for use in uses_in(routine.facts, position, position)]
    own += routine.graph.references.effects(position, position)
    written = [each for each in own if each.writes and each.spot.offset == stmt.target.start]
    read = [each for each in own if each.spot.offset >= stmt.value.start]
    if routine.graph.pairs(written, read):
        raise elements.unsupported(stmt.target, "may be allocated anew from its own old values")


def _rows(elements: Elements, stmt: s.Assignment, whole: Symbol | None) -> list[Row]:
    routine, index = elements.routine, elements.index
    word, runs = routine.word, elements.runs(stmt.value)
    name = elements.text(stmt.target, elements.scalars_in(stmt.target))
    allocated = f"{routine.intrinsic('allocated', index)}({name})"
    differ = [
        f"{inquiry(elements.layout, 'size', name, number)} /= {run.extent()}"
        for number, run in enumerate(runs)
    ]
    keeps_bounds = whole is not None and whole.rank > 0
    bounds = [
        f"{run.start}:{run.end}" if keeps_bounds and not run.start.equals(1) else str(run.extent())
        for run in runs
    ]
    test = word(" .or. ").join(differ)
    return [
        code(f"{word('if')} ({allocated}) {word('then')}"),
        code(f"{word('if')} ({test}) {word('deallocate')}({name})", routine.writer.step),
        code(word("end if")),
        code(f"{word('if (.not.')} {allocated}) {word('allocate')}({name}({', '.join(bounds)}))"),
    ]
