"""Begins a search at an access or at a declaration."""

from functools import partial
from typing import TYPE_CHECKING

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import marker_of
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.anywhere import anywhere
from fortflow.analysis.tracing.contexts import Cursor
from fortflow.analysis.tracing.declarations import Declared
from fortflow.analysis.tracing.routines import Routine
from fortflow.analysis.tracing.steps import Step
from fortflow.analysis.tracing.walks import EVERYWHERE
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import DerivedType, Scope
from fortflow.syntax.statements import Stmt

if TYPE_CHECKING:
    from fortflow.analysis.tracing.search import Search


def start_step(search: "Search", routine: Routine, stmt: Stmt, offset: int, name: str) -> Cursor:
    step = search.agenda.add(Step(routine.scope, stmt, offset, name, steps.START), None, "")
    return Cursor(step, search.free_context(routine), "")


def begin_at_access(search: "Search", scope: Scope, access: Access, name: str) -> None:
    """`name` may be a component of what the access names."""
    routine, place = search.routines.of_scope(scope), access.place
    rest = name[len(access.name) :] if name.startswith(access.name + "%") else ""
    cursor = start_step(search, routine, access.stmt, access.offset, access.name + rest)
    if place is not None:
        holder = routine.holder(place, rest)
        search.later(cursor, partial(search.start_at, cursor, access, holder))
    elif access.symbol is not None and access.symbol.kind == sym.CONSTANT:
        search.later(cursor, partial(search.follow_constant, cursor, access.symbol))
    for site, node in routine.wiring(access.stmt).results.items():
        if access.mode & modes.CALL and site.offset == access.offset:
            search.later(cursor, partial(search.through, cursor, node, ""))


def begin_at_declaration(search: "Search", declared: Declared, name: str) -> None:
    routine = search.routines.of_scope(declared.scope)
    shown = declared.shown() if declared.type else name
    cursor = start_step(search, routine, declared.stmt, declared.offset, shown)
    search.later(cursor, partial(start_from, search, cursor, declared, name))


def start_from(search: "Search", cursor: Cursor, declared: Declared, name: str) -> None:
    """Take all the values that a variable, a component or a constant ever has."""
    routine, symbol = cursor.routine, find(declared.scope, declared.type or declared.name)
    derived = None if symbol is None or not declared.type else symbol.details().derived
    if derived is not None:
        anywhere_in_type(search, cursor, derived, declared.name)
        return
    in_blocks = [e for e in routine.body.variables if e.scope.kind == sym.CONSTRUCT_SCOPE]
    symbols = [e for e in in_blocks if e.name == declared.name and declared.is_in_block]
    for each in symbols or ([] if symbol is None else [symbol]):
        if each.kind == sym.CONSTANT:
            search.follow_constant(cursor, each)
        else:
            anywhere(search, cursor, routine.named(each, name[len(declared.name) :]))


def anywhere_in_type(search: "Search", cursor: Cursor, derived: DerivedType, name: str) -> None:
    rest = f"%{name}{marker_of(derived.components[name])}"
    search.follow_declared(cursor, search.initial.of_components(derived, name))
    for routine in search.routines.in_files(
        search.routines.loader.files_naming([name, derived.name])
    ):
        for holder in routine.components(derived, rest):
            search.walk(search.free(cursor, routine), holder, None, EVERYWHERE)
