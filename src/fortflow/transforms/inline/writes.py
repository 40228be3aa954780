"""Which variables a callee writes, and which of them keep their values between calls.

Invariant: a variable that is not listed is not written, in any cpp configuration.
"""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.places import is_saved
from fortflow.analysis.accesses.storage import is_declared_saved
from fortflow.edit.targets import offered_to_externals
from fortflow.edit.traits import common_of
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.derived import type_traits
from fortflow.semantics.layout import extent_of
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import (
    Expr,
    ImpliedDo,
)
from fortflow.transforms.inline.refusals import refusal
from fortflow.transforms.inline.roles import Role, Roles


def find_writes(
    program: Program, routine: Analyses, roles: Roles
) -> tuple[set[Symbol], set[Symbol]]:
    """Return what it or its callees may write by name, and what a compiler wants definable."""
    flow, body = routine.flow, routine.body
    written: set[Symbol] = set()
    assigned: set[Symbol] = set()
    for access in body.accesses:
        for touch in flow.touches(access):
            symbol = touch.place.variable.data.symbol
            if touch.flags & modes.WRITE and symbol is not None:
                written.add(symbol)
                if touch.place.pointer is None and not _lacks_interface(access.site):
                    assigned.add(symbol)
    for site in body.sites:
        offered = filter(None, [each.symbol for each in offered_to_externals(program, site)])
        assigned.update(each for each in offered if not each.attributes & sym.POINTER)
    dummies = [each for each in body.scope.symbols.values() if each.attributes & sym.DUMMY]
    assigned.update(each for each in dummies if Role.DEFINED in roles.of[each.name])
    return written, assigned


def _lacks_interface(site: Site | None) -> bool:
    return site is not None and not any("::" in t.key or t.declared for t in site.form.targets)


def find_kept(routine: Analyses, written: set[Symbol], unset: set[Symbol]) -> dict[Symbol, None]:
    """Return the saved variables that no copy can stand for, with those that must go along."""
    body = routine.body
    unit, symbols = body.unit, body.scope.symbols
    kept = {
        symbol
        for symbol in symbols.values()
        if is_saved(symbol) and symbol.kind != sym.CONSTANT and common_of(symbol) is None
        if symbol in written or symbol.attributes & sym.TARGET
        if symbol in unset or not _is_scratch(routine, symbol)
    }
    for symbol in [each for each in symbols.values() if each.attributes & sym.THREADPRIVATE]:
        if common_of(symbol) is not None:
            raise refusal(unit, "directive", "has THREADPRIVATE COMMON; move it to a module")
        kept.add(symbol)
    data = [_initialised(body.scope, x.objects) for x in unit.declarations if isinstance(x, d.Data)]
    while joined := [each for each in data if not kept.isdisjoint(each)]:
        data = [each for each in data if kept.isdisjoint(each)]
        kept.update(*joined)
    return dict.fromkeys(symbol for symbol in symbols.values() if symbol in kept)


def _is_scratch(routine: Analyses, symbol: Symbol) -> bool:
    """Tell whether only the build saves it, and only a read could show that."""
    lasting = sym.TARGET | sym.ALLOCATABLE | sym.POINTER | sym.VOLATILE
    if is_declared_saved(symbol) or symbol.attributes & lasting or extent_of(symbol):
        return False
    return not (type_traits(type_of(symbol)) or routine.flow.is_pending(symbol))


def _initialised(scope: Scope, objects: list[Expr]) -> set[Symbol]:
    """Return the variables that the objects of a DATA statement are parts of."""
    pending = list(objects)
    for each in pending:
        pending += each.items if isinstance(each, ImpliedDo) else []
    return {scope.symbols[name] for name in map(root_name, pending) if name}
