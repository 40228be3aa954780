"""The locals that a routine reads before it has set them, as if they were static or zeroed.

Invariant: it asks what the text shows. Any write sets a variable, even to one element or in a
call, and a counted loop is taken to run. Conditions are not evaluated.
"""

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Body
from fortflow.analysis.accesses.places import Variable
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import HAS_RESET, HAS_UNKNOWN, type_traits
from fortflow.syntax.statements import Do


def starts_unset(body: Body, variable: Variable) -> bool:
    symbol = variable.data.symbol
    if symbol is None or symbol.kind != sym.VARIABLE or symbol.scope is not body.scope:
        return False
    if variable.traits & (places.OUTLIVES | places.DUMMY | places.TARGET) or variable.extent:
        return False
    if variable.traits & places.CAPTURED and is_named_inside(body.scope, symbol.name):
        return False
    has_start = variable.data.descriptor is not None or symbol.attributes & sym.POINTEE
    return not has_start and not type_traits(type_of(symbol)) & (HAS_RESET | HAS_UNKNOWN)


def unset_reads(body: Body) -> list[Access]:
    """Return for each such local the first read that some path reaches before any write."""
    bits: dict[Variable, int] = {}
    for variable in body.variables.values():
        if starts_unset(body, variable):
            bits[variable] = 1 << len(bits)
    if not bits or body.unit.irregular or body.unit.loose:
        return []
    entered: dict[int, int] = {}  # the block of each counted DO, and the first of its loop
    for index, stmt in enumerate(body.unit.body):
        if isinstance(stmt, Do) and stmt.control is not None:
            entered[body.branches[index].block] = body.ends[index].block
    unset = [0] * len(body.blocks)
    unset[body.entry] = (1 << len(bits)) - 1
    found: dict[Variable, Access] = {}
    order = body.dominance().order
    is_stale = True
    while is_stale:  # only a loop with two ways in needs more than two rounds
        is_stale = False
        for index in order:
            block, mask = body.blocks[index], unset[index]
            for event in block.events if mask else []:
                place = event.place
                if place is None or not bits.get(place.variable, 0) & mask:
                    continue
                if event.mode & modes.WRITE or event.site is not None:
                    mask &= ~bits[place.variable]
                elif event.mode & modes.READ:
                    found.setdefault(place.variable, event)
            for following in [entered[index]] if index in entered else block.successors:
                if mask & ~unset[following]:
                    unset[following] |= mask
                    is_stale |= following <= index
    return list(found.values())
