"""Collects the accesses of declarations and of statement functions."""

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Block
from fortflow.analysis.accesses.designators import procedure_in
from fortflow.analysis.accesses.modes import STATIC
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.references import (
    read,
    read_all,
    read_formula,
    read_static,
    read_type,
)
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.declare import root_name
from fortflow.semantics.lookup import find, formulas_of, resolve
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
    if stmt not in formulas_of(body.scope, name):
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
