"""Finds the stores to an element or section that a later statement of their block repeats.

Invariant: two targets are the same storage only if they have the same text, and nothing between
them can change what that text means.
"""

from bisect import bisect_left
from typing import Final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.modes import KILL, READ
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.faults.steps import STORES, Batch, Steps
from fortflow.syntax.statements import Assignment, Directive

MAX_DISTANCE: Final = 200  # the events that are looked at between two stores


def repeated_stores(steps: Steps, batch: Batch, index: int) -> list[Access]:
    """Return those of the batch's block number `index`, with no read of their array between."""
    found: list[Access] = []
    later: dict[int, dict[str, Access]] = {}  # by the mask, and then by the text
    unread = 0
    for position in range(batch.starts[index + 1] - 1, batch.starts[index] - 1, -1):
        step = batch.steps[position]
        store, stmt = step.access, step.access.stmt
        if step.flags & READ:
            if step.mask & unread:
                later = {mask: each for mask, each in later.items() if not mask & step.mask}
                unread &= ~step.mask
        elif step.flags & STORES and not store.whole and isinstance(stmt, Assignment):
            unread |= step.mask
            targets = later.setdefault(step.mask, {})
            text = stmt.line.text[stmt.target.start : stmt.target.end].replace(" ", "").lower()
            again = targets.get(text)
            if again is not None and _is_same(steps, store, again, stmt.target.end):
                found.append(store)
            if store.mode & KILL and not _has_inner_brackets(text):
                targets[text] = store
    return found


def _order(event: Access) -> int:
    return event.order


def _has_inner_brackets(text: str) -> bool:
    """Tell whether a subscript may call a function."""
    return any(part.count("(") > 1 for part in text.split(")"))


def _is_same(steps: Steps, store: Access, again: Access, end: int) -> bool:
    """Tell whether the subscripts of `store`, which stop at `end`, keep their values."""
    if again.order - store.order > MAX_DISTANCE:
        return False
    events = steps.body.blocks[store.block].events
    first = bisect_left(events, store.order, key=_order)
    subscripts: list[Variable] = []
    for position in range(first - 1, -1, -1):
        event = events[position]
        if event.stmt is not store.stmt:
            break
        if event.offset < end and event.place is not None:
            if event.place.variable.traits & places.VOLATILE:
                return False
            subscripts.append(event.place.variable)
    for event in events[first : bisect_left(events, again.order, key=_order)]:
        place = event.place
        if event.site is not None or isinstance(event.stmt, Directive):
            return False
        if place is not None and event.mode & (modes.WRITE | modes.STATUS_WRITE):
            if place.pointer is not None or place.variable not in steps.slots:
                return False
            if place.variable in subscripts:
                return False
    return not steps.has_inner_scopes()
