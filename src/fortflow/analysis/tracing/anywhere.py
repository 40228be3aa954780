"""Follows a value where the order of the calls is not known, or is too costly to keep.

Invariant: every routine that may name the holder is visited, and goes on to all its callers.
"""

from functools import partial
from typing import TYPE_CHECKING

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.contexts import Cursor
from fortflow.analysis.tracing.holders import Holder
from fortflow.analysis.tracing.paths import has_pointer
from fortflow.analysis.tracing.walks import EVERYWHERE, SEEKING
from fortflow.semantics.lookup import lineage
from fortflow.semantics.symbols import DerivedType

if TYPE_CHECKING:
    from fortflow.analysis.tracing.search import Search


def go_outside(search: "Search", cursor: Cursor, holder: Holder) -> None:
    """Unseen code may call any routine, and give each the same structures."""
    place = holder.place
    if not cursor.routine.owns(holder):
        search.reach_beginning(cursor, holder)
        for routine in search.routines.naming(holder):
            visit_from_outside(search, search.free(cursor, routine), routine.adopt(holder))
    elif place.outer is not None and place.symbol is not None:
        for derived in declaring_type(place.outer, place.symbol.name):
            rest = place.path[place.path.rfind("%") :]
            if search.is_new(cursor, (derived.key, rest)):
                visit_components(search, cursor, derived, place.symbol.name, rest)
                search.reach_beginning(cursor, holder)


def visit_components(
    search: "Search", cursor: Cursor, derived: DerivedType, name: str, rest: str
) -> None:
    routines = search.routines.with_keys(search.sketches.naming_component(name))
    for routine in dict.fromkeys(routines + search.routines.in_files([derived.scope.file])):
        for holder in routine.components(derived, rest):
            if holder.variable.traits & places.OUTLIVES or has_pointer(holder.path):
                visit_from_outside(search, search.free(cursor, routine), holder)


def visit_from_outside(search: "Search", cursor: Cursor, holder: Holder) -> None:
    if not cursor.routine.is_main:
        search.walk(cursor, holder, None, SEEKING)
    if any(outcome.missing for outcome in cursor.routine.flow.outcomes):  # they may call back
        cursor = cursor.doubting(steps.UNKNOWN_CALL)
        search.later(cursor, partial(search.walk, cursor, holder, None, EVERYWHERE))


def anywhere(search: "Search", cursor: Cursor, holder: Holder) -> None:
    """Take every access to a variable that is wanted, in whatever order they run."""
    if not search.is_new(cursor, (holder.variable.root(), holder.path)):
        return
    search.reach_beginning(cursor, holder)
    for routine in search.routines.naming(holder):
        at, own = search.free(cursor, routine), routine.adopt(holder)
        search.walk(at, own, None, EVERYWHERE)
        if routine.owns(own):
            search.reach_boundary(at, own)
    if holder.is_addressable:
        any_alias(search, cursor, search.unnamed_for(holder))


def any_alias(search: "Search", cursor: Cursor, unnamed: Holder) -> None:
    if unnamed not in search.awaited:
        search.awaited.add(unnamed)
        cursor = cursor.doubting(steps.ALIAS)
        search.later(cursor, partial(visit_aliases, search, cursor, unnamed))


def visit_aliases(search: "Search", cursor: Cursor, unnamed: Holder) -> None:
    if unnamed is search.anything or search.anything not in search.awaited:
        for routine in search.routines.everything():
            search.walk(search.free(cursor, routine), unnamed, None, EVERYWHERE)


def any_unknown_call(search: "Search", cursor: Cursor, holder: Holder) -> None:
    for routine in search.routines.everything():
        for site in [each for each in routine.body.calls if routine.callees(each).lacks_one]:
            search.call_step(search.free(cursor, routine), holder, site).ends(steps.MISSING)


def assume_doubts(search: "Search", cursor: Cursor, holder: Holder) -> None:
    """Take all aliases and unknown calls of the program, which a coarse walk does not look for."""
    if holder.is_addressable:
        any_alias(search, cursor, search.anything)
    if (holder.is_exposed or holder.is_unnamed) and not search.awaits_unknown_calls:
        search.awaits_unknown_calls = True
        cursor = cursor.doubting(steps.UNKNOWN_CALL)
        search.later(cursor, partial(any_unknown_call, search, cursor, holder))


def widen(search: "Search", cursor: Cursor, holder: Holder, manner: int) -> None:
    """Follow the whole variable, in any order, at a cost that is linear in the program."""
    routine, variable = cursor.routine, holder.variable
    assume_doubts(search, cursor, holder)
    if holder.is_unnamed:
        return
    whole = holder if holder.path == "@" else routine.holder(variable.data, "")
    if not routine.owns(whole) or routine.is_shared_with_inner(whole):
        anywhere(search, cursor, whole)
    elif search.is_new(cursor, ("widen", cursor.context, whole, manner & SEEKING)):
        search.walk(cursor, whole, None, EVERYWHERE)
        if not manner & SEEKING:
            search.reach_boundary(cursor, whole)


def declaring_type(structure: Place, component: str) -> list[DerivedType]:
    derived = structure.type().derived
    return [] if derived is None else [e for e in lineage(derived) if component in e.components]
