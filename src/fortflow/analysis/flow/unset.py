"""The locals that a routine reads before it has set them, as if they were static or zeroed.

Invariant: it asks what the text shows. Any write sets a variable, even to one element or in a
call, and a counted loop is taken to run. Conditions are not evaluated. The exception is what is
set under a test of the routine's own saved state, as on a first call: elsewhere only a write of
the whole sets that, and a call reads it.
"""

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Body
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.accesses.storage import is_declared_saved
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import HAS_RESET, HAS_UNKNOWN, type_traits
from fortflow.semantics.lookup import has_no_implicit_type
from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax.statements import Do, End, Guarded, If, Opener


def starts_unset(body: Body, variable: Variable) -> bool:
    symbol = variable.data.symbol
    if symbol is None or symbol.kind != sym.VARIABLE or symbol.scope is not body.scope:
        return False
    if variable.traits & (places.OUTLIVES | places.DUMMY | places.TARGET) or variable.extent:
        return False
    if variable.traits & places.CAPTURED and is_named_inside(body.scope, symbol.name):
        return False
    if symbol.spec is None and has_no_implicit_type(symbol.scope, symbol.name):
        return False  # a macro that only the build defines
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
    first_call = _on_first_call(body)
    prepared = {each.place.variable for each in first_call if each.place is not None}
    threaded: set[Variable] = set()  # written behind `!$`, as far as the walk has come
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
                is_threaded = event.stmt.line.flags & SENTINEL != 0
                may_write = event.mode & modes.WRITE != 0 or event.site is not None
                if may_write and place.variable in prepared and event not in first_call:
                    if event.mode & modes.KILL and event.whole:
                        mask &= ~bits[place.variable]
                    elif event.site is not None:
                        found.setdefault(place.variable, event)
                elif may_write:
                    mask &= ~bits[place.variable]
                    if is_threaded:
                        threaded.add(place.variable)
                elif event.mode & modes.READ and not (is_threaded and place.variable in threaded):
                    found.setdefault(place.variable, event)
            for following in [entered[index]] if index in entered else block.successors:
                if mask & ~unset[following] and (index, following) not in body.bypasses:
                    unset[following] |= mask
                    is_stale |= following <= index
    return list(found.values())


def _on_first_call(body: Body) -> set[Access]:
    """Return what may be written under an IF that tests a saved scalar which the routine sets."""
    flags: set[Variable] = set()
    for access in body.accesses:
        place, symbol = access.place, access.symbol
        if access.mode & modes.WRITE and place is not None and not access.declares:
            is_own = symbol is not None and symbol.scope is body.scope and symbol.rank == 0
            if is_own and symbol is not None and is_declared_saved(symbol):
                flags.add(place.variable)
    found: set[Access] = set()
    if not flags:
        return found
    tests: set[Line] = set()
    for access in body.accesses:
        if access.mode & modes.READ and access.place and access.place.variable in flags:
            tests.add(access.stmt.line)
    lines: set[Line] = set()
    depth = 0  # of the constructs that are open, from the outermost such IF on
    for stmt in body.unit.body:
        if isinstance(stmt, Opener) and (depth or (isinstance(stmt, If) and stmt.line in tests)):
            depth += 1
        if depth or (isinstance(stmt, Guarded) and stmt.line in tests):
            lines.add(stmt.line)
        if depth and isinstance(stmt, End):
            depth -= 1
    for access in body.accesses:
        if access.stmt.line in lines and (access.mode & modes.WRITE or access.site is not None):
            found.add(access)
    return found
