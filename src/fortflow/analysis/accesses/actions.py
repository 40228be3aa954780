"""Collects the accesses of statements that neither branch nor transfer data."""

from typing import Final

from fortflow.analysis.accesses import aims, modes, places
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.calling import record_call, record_unknown
from fortflow.analysis.accesses.cleanup import component_assignments, finalise
from fortflow.analysis.accesses.designators import procedure_in, regrowth, take_address, use
from fortflow.analysis.accesses.modes import READ, SET, SET_STATUS, STATUS_READ, STATUS_WRITE, WRITE
from fortflow.analysis.accesses.places import is_null
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.references import (
    call_binding,
    call_by_name,
    designate,
    read,
    read_all,
    read_type,
)
from fortflow.analysis.accesses.sites import Argument
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, resolve_operator
from fortflow.semantics.constants import length_of
from fortflow.semantics.derived import HAS_RESET, HAS_UNKNOWN, type_traits
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.resolver import describe
from fortflow.semantics.results import is_intrinsic_assignment
from fortflow.syntax.expressions import Apply, Coindexed, Component, Expr, Keyword, Name, Range
from fortflow.syntax.statements import (
    Allocate,
    Assignment,
    Call,
    PointerAssignment,
    Simple,
)

ASSIGNMENT: Final = "assignment(=)"
OPTION_MODES: Final = {"stat": SET, "errmsg": WRITE, "acquired_lock": SET, "mold": STATUS_READ}


def write(rec: Recorder, expr: Expr, mode: int) -> Access | None:
    access = designate(rec, expr, True)
    if access is not None:
        rec.emit(access, mode | regrowth(access))
    return access


def assignment(rec: Recorder, stmt: Assignment) -> None:
    source = read(rec, stmt.value)
    derived = rec.derived
    target = designate(rec, stmt.target, True)
    if derived and (target is None or target.type().derived is None):
        aims.note_copy(rec.body, rec.scope, describe(rec.scope, stmt.value).type, stmt.value)
    if target is None:
        return
    place = target.place
    if place is None:
        rec.emit(target, WRITE)
        return
    type = target.type()
    mode = SET
    if place.descriptor is not None and may_reallocate(rec, stmt, target):
        mode |= STATUS_READ | STATUS_WRITE
    generic = find(rec.scope, ASSIGNMENT)
    structured = type.base == sym.DERIVED or type.base == sym.UNLIMITED
    if structured:
        aims.note_copy(rec.body, rec.scope, type, stmt.value)
    if derived or structured or (generic is not None and generic is not PERHAPS):
        operands = [describe(rec.scope, stmt.target), describe(rec.scope, stmt.value)]
        if is_intrinsic_assignment(operands[0], operands[1]):
            rec.emit(target, mode)
            return
        call = resolve_operator(rec.scope, ASSIGNMENT, operands)
        defined = bool(call.callees) or call.unknown
        if not defined or call.optional:
            finalise(rec, target, type, target.offset)
        if defined:
            aims.note_temporary(rec.body, rec.scope, stmt.value, source)
            take_address(rec, source, False)  # compilers pass the variable itself
            assign_by_call(rec, call, target, mode, False)
            return
        for_components = component_assignments(rec, type)
        if for_components is not None:
            assign_by_call(rec, for_components, target, mode, True)
            return
    rec.emit(target, mode)


def assign_by_call(
    rec: Recorder, call: Resolution, target: Access, mode: int, coarse: bool
) -> None:
    left, right = Argument(target), Argument(None)
    if call.callees:
        # The right side is passed as if it were in parentheses, so it is only ever read.
        rec.emit(rec.access(ASSIGNMENT, target.offset, None, None), modes.CALL)
    left.mode = mode & ~modes.KILL if call.optional else 0
    left.coarse = coarse
    site = record_call(rec, ASSIGNMENT, target.offset, call, [left, right], False)
    site.form.traits |= 0 if call.callees else modes.UNLISTED
    site.form.actuals[1].traits |= modes.HOLDS_POINTERS


def may_reallocate(rec: Recorder, stmt: Assignment, target: Access) -> bool:
    symbol = None if target.place is None else target.place.symbol
    if symbol is None or not symbol.attributes & sym.ALLOCATABLE:
        return False
    if isinstance(stmt.target, (Apply, Coindexed)):
        return False
    if isinstance(stmt.target, Name) and target.symbol is not symbol and symbol.rank >= 0:
        return False  # only SELECT RANK makes an associate name allocatable
    if symbol.rank == 0 or isinstance(length_of(symbol), Range):
        return True
    return describe(rec.scope, stmt.target).type.polymorphic or (
        describe(rec.scope, stmt.value).rank != 0
    )


def declare_intrinsic_target(rec: Recorder, stmt: PointerAssignment) -> None:
    """In `f => cos`, gfortran takes an undeclared name for the intrinsic."""
    value = stmt.value
    if not isinstance(value, Name) or find(rec.scope, value.name) is not None:
        return
    pointer = describe(rec.scope, stmt.target).symbol
    if pointer is not None and pointer.kind == sym.PROCEDURE and intrinsic(value.name) is not None:
        symbol = rec.scope.owner().declare(value.name)
        symbol.kind, symbol.attributes = sym.PROCEDURE, sym.INTRINSIC
        rec.scope.found[value.name] = symbol


def pointer_assignment(rec: Recorder, stmt: PointerAssignment) -> None:
    declare_intrinsic_target(rec, stmt)
    source = designate(rec, stmt.value)
    procedure = procedure_in(rec, source)
    if source is not None:
        use(rec, source, READ if source.place is None else STATUS_READ)
        take_address(rec, source, False)
    target = allocation_object(rec, stmt.target)
    if target is None:
        return
    rec.emit(target, SET_STATUS)
    slot = procedure_in(rec, target)
    if slot and (procedure or not is_null(stmt.value)):
        rec.body.bindings.append((slot, procedure or modes.SLOT))
    place = target.place
    if place is not None and not is_null(stmt.value):
        aims.note_pointer(rec.body, place, aims.kind_of_aim(rec.scope, stmt))
    if place is None or place is not place.variable.data or slot:
        return
    variable = place.variable
    if source is not None and source.place is not None:
        if variable.sources is places.NO_PLACES:
            variable.sources = []
        if source.place not in variable.sources[-8:]:
            variable.sources.append(source.place)
        if source.mode & modes.DETACHED:
            variable.traits &= ~places.TRACKED
    elif not is_null(stmt.value):
        variable.traits &= ~places.TRACKED


def allocation_object(rec: Recorder, expr: Expr) -> Access | None:
    """Return the access to an allocatable or pointer, after reading the bounds that follow it."""
    while isinstance(expr, (Apply, Coindexed)):
        read_all(rec, expr.args)
        expr = expr.base
    access = designate(rec, expr, True)
    if access is not None and access.place is not None:
        access.place.status()
    return access


def options(rec: Recorder, args: list[Expr], writing: bool) -> None:
    """Record the options that are read, or else those that are written."""
    for arg in args:
        if isinstance(arg, Keyword):
            mode = OPTION_MODES.get(arg.name, READ)
            if writing and mode & WRITE:
                write(rec, arg.value, mode)
            elif not writing and not mode & WRITE:
                access = designate(rec, arg.value)
                if access is not None:
                    use(rec, access, mode)


def has_option(args: list[Expr], name: str) -> bool:
    return any(isinstance(arg, Keyword) and arg.name == name for arg in args)


def allocate(rec: Recorder, stmt: Allocate) -> None:
    given: list[Expr] = [*stmt.options]
    read_type(rec, stmt.type)
    named = None if stmt.type is None else stmt.type.name
    chosen = None if named is None else find(rec.scope, named.name)
    if chosen is not None and chosen.kind == sym.TYPE:
        aims.note_defaults(rec.body, chosen.details().derived)
    options(rec, given, False)
    may_fail = has_option(given, "stat")
    for number, access in enumerate([allocation_object(rec, each) for each in stmt.objects]):
        if access is None:
            continue
        made = stmt.objects[number]
        aims.note_defaults(rec.body, access.type().derived)
        if not isinstance(made, Apply) or any(isinstance(each, Range) for each in made.args):
            aims.note_structure(rec.body, access.type(), aims.SHIFTED)
        mode = SET | SET_STATUS
        place = access.place
        for option in given:
            if isinstance(option, Keyword) and option.name == "source":
                aims.note_copy(rec.body, rec.scope, access.type(), option.value)
        if place is not None and place.pointer is place:
            aims.note_pointer(rec.body, place, aims.ALLOCATED)
            if place is place.variable.data:
                place.variable.traits |= places.FRESH
            # The new target is no one else's, and the old one keeps its value.
            rec.emit(access, STATUS_WRITE if may_fail else SET_STATUS)
            reset = type_traits(place.type()) & (HAS_RESET | HAS_UNKNOWN)
            if has_option(given, "source") or reset or place.path.endswith("?"):
                access.mode |= WRITE
            continue
        rec.emit(access, WRITE | STATUS_READ | STATUS_WRITE if may_fail else mode)
    options(rec, given, True)


def deallocate(rec: Recorder, stmt: Simple) -> None:
    for arg in stmt.args:
        access = None if isinstance(arg, Keyword) else allocation_object(rec, arg)
        if access is None:
            continue
        place = access.place
        mode = SET | SET_STATUS | STATUS_READ
        if place is not None:
            finalise(rec, access, place.type(), access.offset)
            if place.pointer is place and has_option(stmt.args, "stat"):
                mode &= ~(modes.KILL | modes.STATUS_KILL)
        rec.emit(access, mode)
    options(rec, stmt.args, True)


def image_control(rec: Recorder, verb: str, args: list[Expr]) -> None:
    """Other images may touch what they can reach before this one goes on."""
    options(rec, args, False)
    for arg in args:
        access = None if isinstance(arg, Keyword) else designate(rec, arg)
        if access is not None:
            rec.emit(access, READ if access.place is None else modes.UPDATE)
    record_unknown(rec, verb, [])
    options(rec, args, True)


def call(rec: Recorder, stmt: Call) -> None:
    callee = stmt.callee
    if isinstance(callee, Name):
        call_by_name(rec, callee, stmt.args, False)
    elif isinstance(callee, Component):
        call_binding(rec, callee, designate(rec, callee.base, True), stmt.args, False)
