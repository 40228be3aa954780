"""What is known of a procedure from its declaration, and of a type from its definition."""

from typing import Final, final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import declare_interface, declare_unit, is_separate
from fortflow.semantics.lookup import find, is_incomplete, lineage
from fortflow.semantics.modules import host_of, module_scope, parse_unit
from fortflow.semantics.symbols import DerivedType, Scope, Symbol, Type
from fortflow.syntax.declarations import FUNCTION

# What a derived type has, in itself or in its components.
HAS_POINTERS: Final = 1
HAS_FINALISER: Final = 2
HAS_ASSIGNMENT: Final = 4  # a type-bound defined assignment
HAS_RESET: Final = 8  # a default value or an allocatable, which INTENT(OUT) resets
HAS_UNKNOWN: Final = 16


@final
class Signature:
    def __init__(self, dummies: list[Symbol], result: Symbol | None, prefixes: list[str]) -> None:
        self.dummies = dummies
        self.result = result
        self.elemental = "elemental" in prefixes
        self.pure = (
            "pure" in prefixes
            or "simple" in prefixes
            or (self.elemental and "impure" not in prefixes)
        )

    def position(self, keyword: str) -> int:
        for index, dummy in enumerate(self.dummies):
            if dummy.name == keyword:
                return index
        return -1


def interface_of(symbol: Symbol) -> Symbol:
    """Follow `procedure(name)` to the symbol that has the interface."""
    for _ in range(16):  # bounded, because invalid code can close a cycle
        spec = symbol.spec
        if spec is None or spec.base != "procedure" or spec.name is None:
            break
        named = find(symbol.scope, spec.name.name)
        if named is None:
            break
        symbol = named
    return symbol


def signature(procedure: Symbol) -> Signature | None:
    """Return a procedure's explicit interface, if it has one."""
    symbol = interface_of(procedure)
    details = symbol.more
    if details is None:
        return None
    if details.unit is None and details.stub:
        details.unit = parse_unit(details.stub, symbol.scope.fixed)
        for entry in details.unit.entries:
            if entry.name.name == symbol.name:
                details.entry = entry
    unit = details.unit
    if unit is None:
        return None
    inner = details.inner
    if inner is None:
        host = symbol.scope
        if symbol.attributes & sym.DEFINED:
            inner = details.inner = declare_unit(unit, host, host.library, host.file)
        else:
            inner = details.inner = declare_interface(unit, host)
    if details.entry is None:
        names, result = unit.dummies, unit.result or unit.name
    else:
        names, result = details.entry.dummies, details.entry.result or details.entry.name
    dummies = [inner.declare(name.name) for name in names]
    returned = inner.declare(result.name) if unit.kind == FUNCTION else None
    return Signature(dummies, returned, unit.prefixes)


def is_indirect(symbol: Symbol) -> bool:
    """Tell whether the procedure behind this name is chosen at run time."""
    return symbol.attributes & (sym.DUMMY | sym.POINTER) != 0


def procedure_key(symbol: Symbol) -> str:
    """Return the key of the routine that a name calls, or of the slot that holds it."""
    if symbol.attributes & sym.SEPARATE:
        return f"{symbol.scope.key.partition('.')[0]}::{symbol.name}"
    if symbol.attributes & sym.DEFINED or symbol.kind == sym.UNKNOWN or is_indirect(symbol):
        return symbol.key()
    if symbol.more is not None and symbol.more.binding:
        return "c:" + symbol.more.binding
    return symbol.name


def entry_key(scope: Scope, name: str) -> str:
    """Return the key of the routine of this scope, or of one of its ENTRY statements."""
    host, separator, _ = scope.key.rpartition("::")
    return host + separator + name


def separate_interface(scope: Scope) -> Symbol | None:
    """Return the interface that an ancestor gives the routine of this scope."""
    unit = scope.unit
    if unit is None or not is_separate(unit):
        return None
    host = scope.host
    while host is not None:
        symbol = host.symbols.get(unit.name.name)
        if symbol is not None and symbol.details().unit is not unit:
            return symbol
        host = host_of(host)
    return None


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
