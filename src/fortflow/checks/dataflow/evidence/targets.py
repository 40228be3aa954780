"""Finds the reads of what a pointer's new target has never been given.

Invariant: a read is listed only if the chains lead from it to nothing but the ALLOCATE.
"""

from typing import Final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.steps import leaves_undefined
from fortflow.analysis.faults.threads import is_unordered
from fortflow.analysis.faults.tracking import is_empty, is_plain
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.dataflow.evidence.operands import UNNEEDED, Operands
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.syntax.statements import Allocate, Directive
from fortflow.syntax.walk import action_of

MAX_DISTANCE: Final = 2000  # the events that are looked at between the two


def unset_targets(unit: Analyses) -> list[Access]:
    """Return the first mention of each part of a new target, where that needs its value."""
    body = unit.body
    fresh: dict[Place, Access] = {}
    seen: set[Place] = set()
    found: list[Access] = []
    for access in body.accesses:
        place = access.place
        if place is None or place.pointer is None:
            continue
        if place.pointer is place and access.mode & modes.STATUS_WRITE:
            stmt = action_of(access.stmt)
            if (
                isinstance(stmt, Allocate)
                and access.whole
                and leaves_undefined(stmt, access, body.scope)
            ):
                fresh[place] = access
        elif fresh and place not in seen and not _is_only_asked(access):
            seen.add(place)
            holder = place.outer.pointer if place.pointer is place and place.outer else None
            start = fresh.get(holder or place.pointer)
            if start is not None and _is_unset(unit, start, access, place, holder is not None):
                found.append(access)
    return found


def _is_only_asked(access: Access) -> bool:
    place = access.place
    is_root = place is not None and place.outer is None
    return is_root and access.site is None and not access.mode & modes.DATA


def _is_unset(unit: Analyses, start: Access, read: Access, place: Place, is_pointer: bool) -> bool:
    if read.site is not None or read.mode & modes.STATUS_WRITE or not is_given_code(read.stmt):
        return False
    if is_pointer:
        is_needed = read.mode & modes.DATA != 0 or Operands(unit.scope).role(read) == "associated"
    else:
        is_simple = place.type().base not in (sym.DERIVED, sym.UNLIMITED, sym.NO_TYPE)
        is_needed = is_simple and read.mode & modes.DATA == modes.READ
        is_needed = is_needed and Operands(unit.scope).role(read) != UNNEEDED
    if not is_needed or start.place is None or _has_default(place, start.place):
        return False
    body = unit.body
    if is_unordered(body.unit) or not is_plain(place.variable, body, hidden_names(unit)):
        return False
    if not body.dominance().dominates(start.block, read.block):
        return False
    wanted = place.descriptor if is_pointer else place
    return wanted is not None and not _may_be_written(unit, start, read, wanted)


def _has_default(place: Place, target: Place) -> bool:
    part: Place | None = place
    while part is not None and part is not target:
        symbol = part.symbol
        if symbol is None or symbol.attributes & (sym.INITIALISED | sym.ALLOCATABLE):
            return True
        if symbol.varies or is_empty(symbol):
            return True
        part = part.outer
    return part is None


def _may_be_written(unit: Analyses, start: Access, read: Access, place: Place) -> bool:
    """Walk back from the read to the ALLOCATE, along every path."""
    flow, body = unit.flow, unit.body
    question, predecessors = flow.question(place), body.dominance().predecessors
    pending, seen, work = [(read.block, read.order)], set[int](), 0
    for block, limit in pending:
        for event in reversed(body.blocks[block].events):
            work += 1
            if event is start:
                break
            if event.order >= limit or event.stmt is start.stmt:
                continue
            site = event.site
            if site and event is site.marker and question.unseen(flow.outcomes[site.index]).writes:
                return True
            if work > MAX_DISTANCE or isinstance(event.stmt, Directive):
                return True
            for touch in flow.touches(event):
                if touch.flags & modes.WRITE and question.overlap(touch.place):
                    return True
        else:
            sources = [each for each in predecessors[block] if each not in seen]
            seen.update(sources)
            pending += [(each, sym.FAR) for each in sources if each < len(body.blocks)]
    return False
