"""Notes each way in which a routine may aim a pointer component, other than by ALLOCATE.

Invariant: a component that no routine has an `Aim` for is only ever allocated, nullified or freed.
One with no `COPIED` aim either shares its target with no other pointer.
"""

from typing import Final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.effects.outcomes import position_of
from fortflow.records import Aim, Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.derived import HAS_POINTERS, contained_types, type_traits
from fortflow.semantics.lookup import lineage
from fortflow.semantics.symbols import DerivedType, Type

# In the place of a dummy's position.
AIMED: Final = -3
COPIED: Final = -4  # with its structure
ALLOCATED: Final = -5
WITHIN: Final = -6  # its structure goes to a routine that may have no body

UNKNOWN_TYPE: Final = "?"


def pointer_key(place: Place) -> str:
    """Return `type%name` for a component, `routine|name` for a dummy, and else ""."""
    outer = place.outer
    if place.pointer is not place:
        return ""
    if outer is None:
        variable = place.variable
        return f"{variable.owner}|{variable.name}" if variable.traits & places.DUMMY else ""
    name, derived = place.path[place.path.rfind("%") + 1 : -1], outer.type().derived
    for each in [] if derived is None else lineage(derived):
        if each.components.get(name) is place.symbol:
            return f"{each.name}%{name}"
    return f"{UNKNOWN_TYPE}%{name}"


def note_pointer(body: Body, place: Place, how: int) -> None:
    if key := pointer_key(place):
        body.aims[Aim(key, "", how)] = None


def note_structure(body: Body, type: Type, how: int, callee: str = "") -> None:
    if type.derived is not None and type_traits(type) & HAS_POINTERS:
        for each in [type, *contained_types(type.derived)]:
            if each.derived is not None:
                note_components(body, each.derived, how, callee)


def note_components(body: Body, derived: DerivedType, how: int, callee: str = "") -> None:
    for ancestor in lineage(derived):
        for name, component in ancestor.components.items():
            if component.attributes & sym.POINTER:
                body.aims[Aim(f"{ancestor.name}%{name}", callee, how)] = None


def note_actual(body: Body, place: Place, type: Type, targets: list[Target], index: int) -> None:
    """The callees decide, once it is known which of them have bodies."""
    for target in targets:
        mode = target.declared[index] if target.declared else modes.ANYTHING
        is_seen = "::" in target.key and not target.traits & (modes.UNSEEN | modes.INDIRECT)
        may_be_pointer = is_seen or bool(target.declared) or target.traits & modes.UNSEEN != 0
        if may_be_pointer and mode & modes.STATUS_WRITE and (key := pointer_key(place)):
            body.aims[Aim(key, target.key, position_of(target, index))] = None
        if mode & modes.WRITE and (target.declared or not is_seen):
            note_structure(body, type, WITHIN, target.key)
