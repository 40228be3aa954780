"""Collects what happens to variables as a routine or a BLOCK begins and ends.

Invariant: what the language does unasked is an event like any other. That is INTENT(OUT)'s
deallocation and default values, the new start of a BLOCK's variables, and finalisation.
"""

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Touch
from fortflow.analysis.accesses.cleanup import finalise
from fortflow.analysis.accesses.designators import named
from fortflow.analysis.accesses.modes import SET
from fortflow.analysis.accesses.places import Place, is_saved
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.specification import declarations
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import HAS_RESET, HAS_UNKNOWN, type_traits
from fortflow.semantics.lookup import find, lineage
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import (
    Declaration,
)
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Stmt


def whole(rec: Recorder, symbol: Symbol, offset: int) -> Access | None:
    return named(rec, Name(offset, offset, symbol.name), symbol)


def enter(rec: Recorder) -> None:
    """Record the routine's declarations, and all that happens before its first statement."""
    unit, interface = rec.body.unit, rec.body.scope.interface
    if interface is not None and interface.unit is not None:
        # The arguments of `module procedure name` are declared elsewhere, but set up here.
        rec.scope, rec.stand_in = interface, unit.name.start
        declarations(rec, [interface.unit, *interface.unit.declarations])
        reset_arguments(rec, interface.unit.declarations)
        rec.scope, rec.stand_in = rec.body.scope, -1
        for event in rec.block.events:
            event.stmt = unit
        for site in rec.body.calls:
            site.stmt = unit
    declarations(rec, [unit, *unit.declarations])
    rec.uncertain += len(unit.entries)
    reset_arguments(rec, unit.declarations)
    rec.uncertain -= len(unit.entries)


def reset_arguments(rec: Recorder, stmts: list[Stmt]) -> None:
    """Record what INTENT(OUT) does on entry: finalise, deallocate and give default values."""
    for stmt in stmts:
        if not isinstance(stmt, Declaration) or "out" not in stmt.attributes:
            continue
        for each in stmt.entities:
            symbol = rec.scope.declare(each.name.name)
            type = type_of(symbol)
            has_status = symbol.attributes & (sym.ALLOCATABLE | sym.POINTER)
            if not has_status and not type_traits(type):
                continue
            rec.stmt = stmt
            access = whole(rec, symbol, each.name.start)
            if access is None or access.place is None:
                continue
            if symbol.attributes & sym.POINTER:
                rec.emit(access, modes.SET_STATUS)
                continue
            finalise(rec, access, type, access.offset)
            if has_status:
                rec.emit(access, SET | modes.SET_STATUS)
            elif type.polymorphic or type_traits(type) & (HAS_RESET | HAS_UNKNOWN):
                access.given = resets(access.place, 0)
                if type.polymorphic or type_traits(type) & HAS_UNKNOWN:
                    access.given.append(Touch(access.place, modes.WRITE))
                rec.emit(access, modes.WRITE)


def resets(place: Place, depth: int) -> list[Touch]:
    """Return the parts of a structure that get a default value or lose their allocation."""
    derived = place.type().derived
    touches: list[Touch] = []
    for ancestor in [] if derived is None else lineage(derived):
        for name, symbol in ancestor.components.items():
            attributes = symbol.attributes
            if attributes & sym.POINTER:
                if attributes & sym.INITIALISED:
                    touches.append(Touch(place.component(name, symbol).status(), SET))
            elif attributes & (sym.ALLOCATABLE | sym.INITIALISED):
                part = place.component(name, symbol)
                touches.append(Touch(part, SET))
                if part.descriptor is not None:
                    touches.append(Touch(part.descriptor, SET))
            elif type_traits(type_of(symbol)) & HAS_RESET:
                part = place.component(name, symbol)
                touches += resets(part, depth + 1) if depth < 2 else [Touch(part, modes.WRITE)]
    return touches


def is_local(symbol: Symbol) -> bool:
    borrowed = symbol.attributes & (sym.DUMMY | sym.RESULT | sym.POINTEE)
    return symbol.kind == sym.VARIABLE and not borrowed and not is_saved(symbol)


def forget_locals(rec: Recorder, scope: Scope) -> None:
    """Record that a BLOCK's variables begin anew, and that it may make others VOLATILE."""
    for name in sorted(scope.doubtful):
        outer = find(scope, name)
        if outer is not None and outer.kind == sym.VARIABLE:
            variable = rec.body.variable(outer, scope, name)
            variable.traits = variable.traits & ~places.TRACKED | places.EXPOSED | places.VOLATILE
    for symbol in list(scope.symbols.values()):
        access = whole(rec, symbol, 0) if is_local(symbol) else None
        if access is not None:
            data = 0 if symbol.attributes & sym.POINTER else SET
            rec.emit(access, modes.HIDDEN | modes.SET_STATUS | data)


def finalise_locals(rec: Recorder, scope: Scope) -> None:
    outer, rec.scope = rec.scope, scope
    for symbol in list(scope.symbols.values()):
        spec = symbol.spec
        if spec is None or (spec.base != "type" and spec.base != "class"):
            continue
        if is_local(symbol) and not symbol.attributes & sym.POINTER:
            finalise(rec, whole(rec, symbol, 0), type_of(symbol), 0)
    rec.scope = outer
