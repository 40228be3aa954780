"""Calls that the language makes for a derived type: finalisers and components' assignments."""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.calling import record_call
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.sites import Argument
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, callee_of, dispatch, generic_bindings
from fortflow.semantics.derived import (
    HAS_ASSIGNMENT,
    HAS_FINALISER,
    HAS_POINTERS,
    HAS_UNKNOWN,
    contained_types,
    subtypes,
    type_traits,
)
from fortflow.semantics.lookup import find_binding, is_incomplete, lineage, resolve
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import DerivedType, Symbol, Type


def stored_types(rec: Recorder, type: Type) -> list[Type]:
    """Return the derived types that an object of this one may be or hold, itself first."""
    found = [type]
    seen = {type.name + "*" * type.polymorphic}
    for each in found:
        if each.derived is None:
            continue
        more = contained_types(each.derived)
        if each.polymorphic:
            children = subtypes(rec.scope, each.derived)
            more += [Type(sym.DERIVED, 0, child, False, child.key) for child in children]
        for other in more:
            if other.name + "*" * other.polymorphic not in seen:
                seen.add(other.name + "*" * other.polymorphic)
                found.append(other)
    return found


def finalisers(derived: DerivedType, rank: int) -> list[Symbol]:
    """Return the FINAL procedures that an object of this rank may get, its parents' too."""
    found: list[Symbol] = []
    for ancestor in lineage(derived):
        exact: list[Symbol] = []
        general: list[Symbol] = []
        for name in ancestor.finals:
            symbol = resolve(ancestor.scope, name)
            interface = signature(symbol)
            if interface is None or not interface.dummies or rank == sym.ANY_RANK:
                general.append(symbol)
            elif interface.dummies[0].rank == rank:
                exact.append(symbol)
            elif interface.elemental or interface.dummies[0].rank == sym.ANY_RANK:
                general.append(symbol)
        found += exact or general
    return found


def finalise(rec: Recorder, access: Access | None, type: Type, offset: int) -> None:
    """Record what may run when an object ends. `access` names it, and is not recorded itself."""
    if not type_traits(type) & (HAS_FINALISER | HAS_UNKNOWN | HAS_POINTERS):
        return
    symbol = None if access is None or access.place is None else access.place.symbol
    rank = symbol.rank if symbol is not None and access and access.whole else sym.ANY_RANK
    call = Resolution()
    call.optional = True
    argument = Argument(None if access is None else rec.copy(access))
    for each in stored_types(rec, type):
        if each.derived is None or is_incomplete(each.derived):
            call.unknown = True
        if each.derived is not None:
            for procedure in finalisers(each.derived, rank if each is type else sym.ANY_RANK):
                call.add(callee_of(procedure))
                argument.coarse |= each is not type
    if call.callees or call.unknown:
        if argument.access is not None:
            argument.access.implicit = True
        site = record_call(rec, "final", offset, call, [argument], False)
        site.form.traits |= 0 if call.callees else modes.UNLISTED


def component_assignments(rec: Recorder, type: Type) -> Resolution | None:
    """Return the defined assignments that intrinsic assignment calls for components."""
    if not type_traits(type) & (HAS_ASSIGNMENT | HAS_POINTERS):
        return None
    call = Resolution()
    call.optional = True
    for each in stored_types(rec, type)[1:]:
        if each.derived is not None and find_binding(each.derived, "assignment(=)"):
            for binding in generic_bindings(each.derived, "assignment(=)"):
                dispatch(call, rec.scope, each, binding)
    for callee in call.callees:
        callee.passed = -1
    return call if call.callees else None
