"""Collects the accesses of declarations, and of what happens as a scope begins and ends."""

from fortflow.analysis import modes, places
from fortflow.analysis.body import Access, Block, Touch
from fortflow.analysis.cleanup import finalise
from fortflow.analysis.designators import named, procedure_in
from fortflow.analysis.modes import SET, STATIC
from fortflow.analysis.places import Place, is_saved
from fortflow.analysis.recorder import Recorder
from fortflow.analysis.references import read, read_all, read_formula, read_static, read_type
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.lookup import declare_formulas, find, lineage, resolve
from fortflow.semantics.procedures import HAS_RESET, HAS_UNKNOWN, type_traits
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import (
    Binding,
    CrayPointer,
    Data,
    Declaration,
    Entity,
    Enumeration,
    Equivalence,
    Grouping,
    Implicit,
    Import,
    Interface,
    TypeDefinition,
    Unit,
)
from fortflow.syntax.expressions import Apply, Component, Expr, ImpliedDo, Name
from fortflow.syntax.statements import Assignment, Opaque, Stmt
from fortflow.syntax.walk import control_parts, expressions, names_in, own_statements


def declarations(rec: Recorder, stmts: list[Stmt]) -> None:
    """Record what the declarations need. Variables in bounds and lengths are read now."""
    rec.declaring = True
    for stmt in stmts:
        rec.stmt = stmt
        declaration(rec, stmt, "")
    rec.declares = ""
    rec.declaring = False


def declaration(rec: Recorder, stmt: Stmt, owner: str) -> None:
    if isinstance(stmt, Declaration):
        rec.declares = owner or " ".join([entity.name.name for entity in stmt.entities])
        read_type(rec, stmt.type)
        read_all(rec, (stmt.shape or []) + (stmt.coshape or []))
        if stmt.rank is not None:
            read_static(rec, stmt.rank)
        for each in stmt.entities:
            entity(rec, each, owner)
    elif isinstance(stmt, Unit):
        rec.declares = (stmt.result or stmt.name).name
        read_type(rec, stmt.type)
    elif isinstance(stmt, (TypeDefinition, Enumeration)):
        definition(rec, stmt)
    elif isinstance(stmt, Grouping):
        for group, members in stmt.groups:
            for each in members:
                if stmt.verb == "namelist":
                    rec.declares = group.name
                    mention(rec, [each.name])
                entity(rec, each, "")
    elif isinstance(stmt, CrayPointer):
        for _, each in stmt.pairs:
            entity(rec, each, "")
    elif isinstance(stmt, Interface):
        interface(rec, stmt)
    else:
        rec.declares = owner
        rec.static += 1
        other_declaration(rec, stmt)
        rec.static -= 1


def other_declaration(rec: Recorder, stmt: Stmt) -> None:
    if isinstance(stmt, Implicit):
        for spec, _ in stmt.rules:
            read_type(rec, spec)
    elif isinstance(stmt, Data):
        for each in stmt.objects:
            subscripts(rec, each, [])
        read_all(rec, stmt.values)
    elif isinstance(stmt, Equivalence):
        for members in stmt.sets:
            for each in members:
                subscripts(rec, each, [])
    elif isinstance(stmt, Binding):
        deferred = "deferred" in stmt.attributes or (stmt.verb == "generic" and rec.declares)
        mention(
            rec,
            names_in(expressions(stmt))[: int(stmt.interface is not None) if deferred else None],
        )
    elif isinstance(stmt, Opaque):
        mention(rec, [name for name in stmt.names if find(rec.scope, name.name) is not None])


def mention(rec: Recorder, names: list[Name]) -> None:
    for name in names:
        rec.emit(rec.access(name.name, name.start, find(rec.scope, name.name), None), STATIC)


def subscripts(rec: Recorder, expr: Expr, indexes: list[str]) -> None:
    """Record the constants in an object of DATA or EQUIVALENCE, but not the object."""
    parts: list[Expr] = []
    if isinstance(expr, ImpliedDo):
        parts = control_parts(expr.control)[1:]
        for inner in expr.items:
            subscripts(rec, inner, [*indexes, expr.control.variable.name])
    while isinstance(expr, (Apply, Component)):
        parts += expr.args if isinstance(expr, Apply) else []
        expr = expr.base
    mention(rec, [name for name in names_in(parts) if name.name not in indexes])


def entity(rec: Recorder, declared: Entity, owner: str) -> None:
    name = declared.name.name
    rec.declares = owner or name
    if declared.shape is not None:
        read_all(rec, declared.shape)
    if declared.coshape is not None:
        read_all(rec, declared.coshape)
    if declared.length is not None:
        read(rec, declared.length)
    if declared.initial is not None:
        rec.static += 1
        procedure = procedure_in(rec, read(rec, declared.initial))
        rec.static -= 1
        target = find(rec.scope, root_name(declared.initial))
        if target is not None and target.attributes & sym.TARGET:
            rec.body.variable(
                target, rec.scope, root_name(declared.initial)
            ).traits |= places.ESCAPED
        if procedure:
            slot = f"%{name}" if owner else resolve(rec.scope, name).key()
            rec.body.bindings.append((modes.SLOT + slot, procedure))


def definition(rec: Recorder, stmt: TypeDefinition | Enumeration) -> None:
    outer = rec.scope
    owner = ""
    rec.static += 1
    if isinstance(stmt, TypeDefinition):
        owner = rec.declares = stmt.name.name
        mention(rec, [] if stmt.parent is None else [stmt.parent])
        derived = outer.declare(owner).details().derived
        for component in [] if derived is None else derived.components.values():
            if component.attributes & sym.TYPE_PARAMETER:
                rec.associations[rec.open_scope().declare(component.name)] = None
    for member in stmt.members:
        rec.stmt = member
        declaration(rec, member, owner)
    rec.static -= 1
    rec.scope = outer


def interface(rec: Recorder, stmt: Interface) -> None:
    """Record the specifics of a generic, and what interface bodies take from their host."""
    for member in stmt.members:
        if isinstance(member, Binding):
            rec.stmt, rec.declares = member, "" if stmt.name is None else stmt.name.name
            mention(rec, [name for name, _ in member.items])
        elif isinstance(member, Unit):
            rec.declares = member.name.name
            for inner in own_statements(member):
                if isinstance(inner, Import):
                    rec.stmt = inner
                    mention(rec, inner.names)


def statement_function(rec: Recorder, stmt: Assignment) -> bool:
    """Tell whether `f(x) = ...` defines a statement function, and list its accesses if so."""
    body, name = rec.body, formula_head(stmt)[0]
    symbol = body.scope.symbols.get(name)
    if symbol is None or symbol.kind != sym.STATEMENT_FUNCTION:
        return False
    if declare_formulas(body.scope)[name] is not stmt:
        return False
    # They happen at each reference and not here, so their events go to a block that is dropped.
    block, accesses, calls = rec.block, len(body.accesses), len(body.calls)
    rec.block, rec.declares, rec.declaring = Block(""), name, True
    read_formula(rec, stmt, body.scope)
    rec.block, rec.declares, rec.declaring = block, "", False
    del body.calls[calls:]
    for access in body.accesses[accesses:]:
        access.mode |= 0 if access.site is None else modes.READ
        access.place = access.site = access.twin = None
    return True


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
