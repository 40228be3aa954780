"""Turns a name, a component or a call's result into an access to its place.

Invariant: an access is `whole` only if it certainly names all of its place.
"""

from typing import Final

from fortflow.analysis.accesses import aims, modes, places
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.calling import callable_key
from fortflow.analysis.accesses.cleanup import finalise
from fortflow.analysis.accesses.modes import HIDDEN, READ, STATIC, STATUS_READ
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.sites import Argument
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, member_of
from fortflow.semantics.constants import bounds, evaluate, length_of, type_of
from fortflow.semantics.lookup import (
    find_component,
    parent_component,
)
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import (
    describe,
    returned,
)
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.variation import meanings, name_varies
from fortflow.syntax.expressions import (
    Apply,
    Component,
    Expr,
    Name,
    Range,
)

ROLE_MODES: Final = {
    "read": READ,
    "inquire": STATUS_READ,
    "address": STATUS_READ,
    "type": 0,
    "set": modes.SET,
    "write": modes.WRITE,
    "update": modes.UPDATE,
    "point": modes.SET_STATUS,
    "move_from": READ | modes.SET | STATUS_READ | modes.SET_STATUS,
    "move_to": modes.SET | modes.SET_STATUS,
}


def use(rec: Recorder, access: Access, mode: int) -> None:
    place = access.place
    if place is not None:
        base = access.type().base
        if place.symbol is not rec.anywhere:  # whose type the call has just noted
            rec.derived = base == sym.DERIVED or base == sym.UNLIMITED
        if mode == READ and place.symbol is not None and place.symbol.kind == sym.PROCEDURE:
            mode = STATUS_READ
    elif access.symbol is not None:
        rec.derived = access.symbol.kind == sym.CONSTANT and (
            type_of(access.symbol).base == sym.DERIVED
        )
        mode = STATIC if rec.declaring or access.symbol.kind == sym.TYPE else mode
    rec.emit(access, mode)


def named(rec: Recorder, name: Name, symbol: Symbol) -> Access | None:
    kind = symbol.kind
    if symbol.scope.kind == sym.CONSTRUCT_SCOPE and symbol in rec.associations:
        selector = rec.associations[symbol]
        if selector is None:
            rec.derived = type_of(symbol).base == sym.DERIVED
            return None
        access = rec.access(name.name, name.start, symbol, selector.place)
        access.whole = selector.whole
        access.mode = selector.mode & modes.DETACHED
        return access
    stored = kind == sym.VARIABLE or kind == sym.UNKNOWN or symbol.attributes & sym.POINTER
    if not stored or rec.static:
        if kind == sym.PROCEDURE and not symbol.attributes & sym.INTRINSIC:
            callable_key(rec, symbol)
        return rec.access(name.name, name.start, symbol, None)
    if symbol.attributes & sym.POINTEE:
        pointer = symbol.details().interface
        address = rec.body.variable(symbol.scope.declare(pointer), rec.scope, pointer)
        hidden = rec.access(pointer, name.start, address.data.symbol, address.data)
        hidden.implicit = True
        rec.emit(hidden, READ)
    variable = rec.body.variable(symbol, rec.scope, name.name)
    if rec.scope.library.has_guards and (symbol.varies or symbol.scope is not rec.scope):
        touch_other_meanings(rec, name, variable)
    return rec.access(name.name, name.start, symbol, variable.data)


def touch_other_meanings(rec: Recorder, name: Name, variable: Variable) -> None:
    """Where cpp chooses which variable a name is, any of them may be read."""
    others = rec.meanings.get(variable)
    if others is None:
        others = rec.meanings[variable] = []
        if name_varies(rec.scope, name.name):
            found = meanings(rec.scope, name.name)
            others += [e for e in found if e.kind == sym.VARIABLE and e is not variable.data.symbol]
    for other in others:
        variable.traits |= places.VOLATILE
        place = rec.body.variable(other, rec.scope, name.name).data
        hidden = rec.access(name.name, name.start, other, place)
        hidden.implicit = True
        rec.emit(hidden, READ)
        rec.stand_ins.setdefault(variable, []).append(hidden)


def write_other_meanings(rec: Recorder) -> None:
    """Let them be written too, if the routine may write that name anywhere."""
    for access in [each for block in rec.body.blocks for each in block.events]:
        may_write = access.site is not None or access.mode & (modes.WRITE | modes.STATUS_WRITE)
        if may_write and access.place is not None:
            for hidden in rec.stand_ins.pop(access.place.variable, []):
                hidden.mode |= modes.WRITE | (modes.STATUS_WRITE if access.place.descriptor else 0)


def component(rec: Recorder, expr: Component, access: Access | None) -> Access | None:
    if access is None:
        rec.derived = True
        return None
    place = access.place
    access.name = f"{access.name}%{expr.name}"
    if place is None:
        return access
    type = place.type()
    symbol = access.symbol
    if symbol is not None and symbol.attributes & sym.ASSOCIATE:
        type = describe(rec.scope, expr.base).type  # a type guard may have narrowed it
    member = None if type.derived is None else find_component(type.derived, expr.name)
    if member is None and type.derived is not None and parent_component(type.derived, expr.name):
        if access.whole:
            access.whole, rec.sliced = False, access
        return access
    if rec.sliced is access:
        access.whole, rec.sliced = True, None
    if member is None and type.base != sym.DERIVED and type.base != sym.NO_TYPE:
        access.whole = False
        if expr.name == "re" or expr.name == "im":
            return access
    elif member is None or not member.attributes & sym.TYPE_PARAMETER:
        if member is None and type.derived is not None:
            member = describe(rec.scope, expr).symbol
        access.place = place.component(expr.name, member)
        return access
    rec.emit(access, STATIC if expr.name == "kind" else STATUS_READ)
    rec.derived = False
    return None


def is_bound_call(
    rec: Recorder, receiver: Access, base: Component, expr: Apply, data: bool
) -> bool:
    place = receiver.place
    narrowed = receiver.symbol is None or receiver.symbol.attributes & sym.ASSOCIATE
    type = describe(rec.scope, base.base).type if place is None or narrowed else place.type()
    member = member_of(type, base.name)
    if member is not None:
        return member.kind != sym.VARIABLE
    return not data and not any(isinstance(arg, Range) for arg in expr.args)


def spans_all(rec: Recorder, access: Access, expr: Apply) -> bool:
    """Tell whether subscripts such as `(:, 1:10)` select the whole array."""
    symbol = None if access.place is None else access.place.symbol
    if symbol is None or isinstance(expr.base, Apply):
        return False
    for dimension, arg in enumerate(expr.args):
        if not isinstance(arg, Range) or arg.step is not None:
            return False
        if arg.low is None and arg.high is None:
            continue
        if access.symbol is not None and access.symbol.attributes & sym.ASSOCIATE:
            return False
        low, high = bounds(symbol, dimension)
        if arg.low is not None and (low is None or evaluate(arg.low, rec.scope) != low):
            return False
        if arg.high is not None and (high is None or evaluate(arg.high, rec.scope) != high):
            return False
    return True


def reclaim(rec: Recorder, access: Access | None, mode: int) -> Argument:
    """Turn a read that was recorded into an argument, since the operation is a call."""
    if access is None or access.place is None:
        return Argument(None)
    argument = Argument(rec.copy(access))
    argument.mode = mode
    if argument.access is not None:
        argument.access.mode = access.mode & (modes.DETACHED | HIDDEN)
    access.mode = HIDDEN
    return argument


def procedure_in(rec: Recorder, access: Access | None) -> str:
    """Return the key of the procedure or the slot that an access names, if it names one."""
    if access is None:
        return ""
    symbol = access.symbol if access.place is None else access.place.symbol
    if symbol is None or symbol.kind != sym.PROCEDURE:
        return ""
    if access.place is not None and access.place.outer is not None:
        return f"{modes.SLOT}%{symbol.name}"
    return callable_key(rec, symbol)


def result_of(rec: Recorder, call: Resolution, offset: int, args: list[Expr]) -> Access | None:
    is_pointer = False
    rec.derived = call.constructs is not None
    for callee in call.callees:
        interface = signature(callee.symbol)
        result = callee.symbol if interface is None else interface.result
        if result is not None and result.kind != sym.UNKNOWN:
            is_pointer |= interface is not None and result.attributes & sym.POINTER != 0
            rec.derived |= type_of(result).base == sym.DERIVED
    if is_pointer:
        return rec.unknown_target(offset)
    if rec.derived and call.callees:
        finalise(rec, None, returned(rec.scope, call, args, []).type, offset)
        rec.derived = True
    return None


def take_address(rec: Recorder, access: Access | None, even_without_target: bool) -> None:
    place = None if access is None else access.place
    if place is not None:
        place.variable.traits |= places.ESCAPED
        if even_without_target and place.pointer is None:
            if not place.variable.traits & places.TARGET:
                rec.body.located.append(place.variable.data)
            place.variable.root()  # summaries go on knowing it by its declaration
            place.variable.traits |= places.TARGET


def apply_role(rec: Recorder, role: str, access: Access) -> int:
    place = access.place
    if place is None:
        return STATIC if role == "type" or role == "inquire" else READ
    if role == "address":
        take_address(rec, access, True)
    elif role == "point":
        aims.note_pointer(rec.body, place, aims.AIMED)
        place.variable.traits = place.variable.traits & ~places.TRACKED | places.PUNNED
    elif role == "move_to":
        finalise(rec, access, place.type(), access.offset)
    if role == "move_from" or role == "move_to":
        # Pointers follow the allocation to its new owner.
        place.variable.traits |= places.ESCAPED | (places.MOVED if role == "move_from" else 0)
    return ROLE_MODES[role] | (regrowth(access) if role == "set" or role == "write" else 0)


def regrowth(access: Access) -> int:
    """Return what filling a text does to its descriptor, since Fortran 2023 reallocates it."""
    symbol = None if access.place is None else access.place.symbol
    if symbol is None or not symbol.attributes & sym.ALLOCATABLE or symbol.rank != 0:
        return 0
    return STATUS_READ | modes.STATUS_WRITE if isinstance(length_of(symbol), Range) else 0
