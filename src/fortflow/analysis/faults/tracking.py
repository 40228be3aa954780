"""Chooses the variables whose every access a routine's events show.

Invariant: nothing reaches a tracked variable through a pointer, other storage, another
thread's or image's timing, a finaliser, a pending transfer, or another declaration of its name.
"""

from typing import Final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.places import Place, Variable
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.flow.storage_blocks import Blocks
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count, element_width, type_of
from fortflow.semantics.derived import HAS_FINALISER, HAS_RESET, HAS_UNKNOWN, type_traits
from fortflow.semantics.lookup import has_no_implicit_type, lineage
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import name_varies
from fortflow.semantics.varying_types import type_varies

ELUSIVE: Final = sym.VOLATILE | sym.ASYNCHRONOUS | sym.COARRAY | sym.POINTEE | sym.ASSOCIATE
INTENTS: Final = sym.INTENT_IN | sym.INTENT_OUT


def is_plain(variable: Variable, body: Body, hidden: set[str]) -> bool:
    """Tell whether only its name, and calls, can reach a variable. COMMON is not looked at."""
    symbol, traits = variable.data.symbol, variable.traits
    if symbol is None or symbol.kind != sym.VARIABLE or symbol.attributes & ELUSIVE:
        return False
    if traits & (places.VOLATILE | places.PENDING):
        return False
    if traits & places.TARGET and traits & places.ESCAPED:
        return False
    if symbol.scope.open or is_hidden(symbol, variable.data.name, body.scope, hidden):
        return False
    return symbol.spec is not None or not has_no_implicit_type(symbol.scope, symbol.name)


def is_hidden(symbol: Symbol, name: str, user: Scope, hidden: set[str]) -> bool:
    """Tell whether it is among the `hidden` names, or is another thing in some configuration.

    Another kind or other bounds do not count, since they change no flow of values.
    """
    if name in hidden or symbol.name in hidden:
        return True
    if not user.library.has_guards:
        return False
    if symbol.varies & (sym.OTHER_ATTRIBUTES | sym.OTHER_MEANING | sym.OTHER_RANK):
        return True
    type = type_of(symbol)
    if symbol.varies & sym.OTHER_TYPE or (type.base == sym.DERIVED and type_varies(type, False)):
        return True
    return name_varies(symbol.scope if symbol.scope.owner() is user else user, name)


def is_shared(variable: Variable, flow: Flow) -> bool:
    """Tell whether a call may touch a variable without being passed it."""
    symbol, body = variable.data.symbol, flow.body
    if symbol is None or variable.traits & places.EXPOSED or symbol.scope.owner() is not body.scope:
        return True
    return variable.traits & places.CAPTURED != 0 and variable.root() in flow.solver.table.by_root


def starts_undefined(variable: Variable, body: Body) -> bool:
    symbol = variable.data.symbol
    if symbol is None or variable.traits & places.EXPOSED or variable.extent is not None:
        return False
    if symbol.scope.owner() is not body.scope or symbol.attributes & sym.INITIALISED:
        return False
    if _is_zeroed(symbol):
        return False
    return not symbol.attributes & sym.DUMMY or symbol.attributes & INTENTS == sym.INTENT_OUT


def _is_zeroed(symbol: Symbol) -> bool:
    """Tell whether the build gives it a first value. Not every compiler does for a structure."""
    if not symbol.scope.dialect.zeroed_locals or type_of(symbol).base == sym.DERIVED:
        return False
    return not symbol.attributes & (sym.DUMMY | sym.RESULT | sym.POINTER | sym.ALLOCATABLE)


def add_unnamed(body: Body) -> None:
    """Give the body its outputs, and what only its internal procedures may name."""
    hosts = bool(body.unit.contains)
    for symbol in list(body.scope.symbols.values()):
        attributes = symbol.attributes
        output = attributes & sym.RESULT != 0 or attributes & INTENTS == sym.INTENT_OUT
        if symbol.kind == sym.VARIABLE and (output or hosts):
            body.variable(symbol, body.scope, symbol.name)


def tracked(flow: Flow, hidden: set[str]) -> list[Variable]:
    """Return the plain variables that start undefined, or that the routine itself writes."""
    body = flow.body
    add_unnamed(body)
    written: set[Variable] = set()
    for access in body.accesses:
        place = access.place
        if access.mode & (modes.WRITE | modes.STATUS_WRITE) and place is not None:
            written.add(place.variable)
    found: list[Variable] = []
    common: Blocks | None = None
    for symbol, variable in body.variables.items():
        if variable not in written and not starts_undefined(variable, body):
            continue
        if not is_plain(variable, body, hidden):
            continue
        if type_traits(type_of(symbol)) & (HAS_FINALISER | HAS_UNKNOWN):
            continue
        if variable.extent is not None:
            if common is None:
                common = Blocks(list(body.variables.values()))
            if variable.owner or len(common.overlapping(variable.extent)) != 1:
                continue
        found.append(variable)
    return found


def is_empty(symbol: Symbol) -> bool:
    """Tell whether it has nothing to define."""
    type = type_of(symbol)
    if symbol.rank > 0 and element_count(symbol) == 0:
        return True
    if type.derived is not None:
        return not any(ancestor.components for ancestor in lineage(type.derived))
    return type.base == "character" and element_width(symbol) == 0


def declared(place: Place) -> Symbol | None:
    """Return the symbol of a place. The descriptor of a pointer is made without one."""
    if place.symbol is not None or not place.is_descriptor:
        return place.symbol
    if place.outer is None:
        return place.variable.data.symbol
    target = place.outer.known(place.path[place.path.rfind("%") + 1 : -1] + ">")
    return None if target is None else target.symbol


def is_preset(place: Place) -> bool:
    """Tell whether some of a place's own piece has a value when its variable begins."""
    symbol = declared(place)
    if symbol is None or place.pointer is not None:
        return True
    if place.is_descriptor:
        if not symbol.attributes & sym.POINTER:
            return True
    elif type_traits(place.type()) & HAS_RESET or place.type().polymorphic or is_empty(symbol):
        return True
    part = place
    while part.outer is not None:
        holder, own = part.outer.symbol, declared(part)
        if own is None or own.attributes & sym.INITIALISED:
            return True
        if holder is None or (holder.rank > 0 and element_count(holder) == 0):
            return True
        part = part.outer
    return False


def undefined_pieces(variable: Variable) -> int:
    """Return the pieces of a numbered variable that nothing gives a first value."""
    mask = 0
    for place in variable.places:
        if place.rest and not is_preset(place):
            mask |= place.rest
    return mask
