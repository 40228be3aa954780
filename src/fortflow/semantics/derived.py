"""What is known of a derived type from its definition, and of the types that extend it."""

from collections.abc import Callable
from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import is_incomplete, lineage
from fortflow.semantics.modules import module_scope
from fortflow.semantics.symbols import DerivedType, Scope, Symbol, Type

# What a derived type has, in itself or in its components.
HAS_POINTERS: Final = 1
HAS_FINALISER: Final = 2
HAS_ASSIGNMENT: Final = 4  # a type-bound defined assignment
HAS_RESET: Final = 8  # a default value or an allocatable, which INTENT(OUT) resets
HAS_UNKNOWN: Final = 16


def is_stored_inside(component: Symbol) -> bool:
    return component.kind != sym.PROCEDURE and not component.attributes & sym.POINTER


def contained_types(derived: DerivedType) -> list[Type]:
    """Return the derived types of the components, at any depth, that are not pointers."""
    found: dict[str, Type] = {}
    pending = [derived]
    while pending:
        for ancestor in lineage(pending.pop()):
            for component in ancestor.components.values():
                spec = component.spec
                if spec is None or spec.base not in ("type", "class"):
                    continue
                type = type_of(component)
                key = type.name + ("*" if type.polymorphic else "")
                if is_stored_inside(component) and key not in found:
                    found[key] = type
                    if type.derived is not None:
                        pending.append(type.derived)
    return list(found.values())


def structure_total(
    derived: DerivedType, copies: Callable[[Symbol], int], weight: Callable[[Symbol], int]
) -> int:
    """Add up the `weight` of the components that are no structures, at any depth.

    `copies` says how often a component counts, as an array does for each element.
    """
    totals: dict[DerivedType, int] = {}
    pending = [derived]
    while pending:
        totals[pending[-1]] = total = 0  # which ends the cycles of invalid code
        waiting: DerivedType | None = None
        for ancestor in lineage(pending[-1]):
            for component in ancestor.components.values():
                count = copies(component)
                inner = type_of(component).derived if count else None
                if inner is None:
                    total += count * weight(component) if count else 0
                elif inner in totals:
                    total += count * totals[inner]
                else:
                    waiting = inner
        if waiting is None:
            totals[pending.pop()] = total
        else:
            pending.append(waiting)
    return totals[derived]


def own_traits(type: Type) -> int:
    if type.derived is None:
        return HAS_UNKNOWN | HAS_POINTERS
    traits = HAS_UNKNOWN | HAS_POINTERS if is_incomplete(type.derived) else 0
    traits |= HAS_POINTERS if type.polymorphic or type.derived.name == "c_ptr" else 0
    for ancestor in lineage(type.derived):
        traits |= HAS_FINALISER if ancestor.finals else 0
        traits |= HAS_ASSIGNMENT if "assignment(=)" in ancestor.bindings else 0
        for component in ancestor.components.values():
            traits |= HAS_POINTERS if component.attributes & sym.POINTER else 0
            traits |= HAS_RESET if component.attributes & (sym.INITIALISED | sym.ALLOCATABLE) else 0
    return traits


def type_traits(type: Type) -> int:
    if type.base != sym.DERIVED and type.base != sym.UNLIMITED:
        return 0
    derived = type.derived
    if derived is None:
        return own_traits(type)
    if derived.traits < 0:
        traits = own_traits(Type(sym.DERIVED, 0, derived))
        for inner in contained_types(derived):
            traits |= own_traits(inner)
        derived.traits = traits
    return derived.traits | (HAS_POINTERS if type.polymorphic else 0)


def extends(derived: DerivedType, key: str) -> bool:
    return any(ancestor.key == key for ancestor in lineage(derived))


def defined_types(scope: Scope) -> list[DerivedType]:
    details = [symbol.more for symbol in scope.symbols.values() if symbol.kind == sym.TYPE]
    return [each.derived for each in details if each is not None and each.derived is not None]


def subtypes(user: Scope, derived: DerivedType) -> list[DerivedType]:
    """Return the extensions of a type that any module, or the scopes round `user`, define."""
    library = user.library
    library.asked_for_subtypes = True
    if library.subtypes is None:
        index: dict[str, list[DerivedType]] = {}
        for name in sorted(library.interfaces):
            for file, interface in library.interfaces[name]:
                if interface.extends:
                    for child in defined_types(module_scope(library, name, file)):
                        for ancestor in lineage(child)[1:]:
                            index.setdefault(ancestor.key, []).append(child)
        library.subtypes = index
    found = list(library.subtypes.get(derived.key, []))
    scope: Scope | None = user
    while scope is not None and scope.kind != sym.MODULE_SCOPE:
        found += [child for child in defined_types(scope) if extends(child, derived.key)]
        scope = scope.host
    return found
