"""Repeats the specification statements of a callee that declare more than one variable.

Invariant: COMMON, EQUIVALENCE, NAMELIST and statement functions, which no BLOCK may hold, join
the caller's own declarations, or the call is refused.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.analysis.accesses.places import is_saved
from fortflow.edit.edits import Refused
from fortflow.edit.rows import Row, code, shifted, unindented
from fortflow.edit.traits import common_of, have_same_type
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, element_count
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import Declaration, TypeDefinition
from fortflow.syntax.expressions import Expr
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import children, expressions, names_in
from fortflow.transforms.inline.formulas import Unrepeatable
from fortflow.transforms.inline.parallel import share
from fortflow.transforms.inline.readings import can_repeat

if TYPE_CHECKING:
    from fortflow.transforms.inline.locals import Locals


def from_common(locals: Locals, symbol: Symbol) -> str:
    callee, caller = locals.callee, locals.caller
    label = common_of(symbol) or ""
    block = f"/{label}/"
    scope: Scope | None = caller.scope
    while scope is not None and label not in scope.commons:
        scope = scope.host
    members = callee.scope.commons[label]
    twin = None if scope is None else _counterpart(symbol, members, scope.commons[label])
    theirs = [] if scope is None else scope.commons[label]
    if any((each.varies and not can_repeat(each)) or each.varies & sym.ABSENT for each in members):
        raise callee.refuse("cpp", f"lets cpp decide on the layout of COMMON {block}")
    certain = not any(each.varies for each in [*members, *theirs])
    if twin is not None and certain and find(locals.call.scope, twin.name) is twin:
        share(locals, twin, twin.name, locals.word(twin.name), True)
        return locals.word(twin.name)
    purpose = ("common", block)
    owner = caller.names.noted(purpose) or caller.names.note(purpose, callee.scope.key)
    taken = scope is not None or owner != callee.scope.key
    overlaid = any(member.name in callee.equivalences for member in members)
    if taken or overlaid or not locals.can_hoist:
        raise callee.refuse("common", f"lays out COMMON {block} otherwise than the caller can")
    for member in members:
        locals.names[member.name] = locals.variable(member)
    if not locals.can_hoist or locals.inside.intersection(locals.names[m.name] for m in members):
        raise callee.refuse("common", f"has COMMON {block}, which a BLOCK cannot declare")
    listed = ", ".join(locals.names[member.name] for member in members)
    share(locals, symbol, "", "", False)
    locals.declare(block, [code(f"{locals.word(f'common {block}')} {listed}")], True)
    return locals.names[symbol.name]


def statement_function(locals: Locals, symbol: Symbol) -> str:
    """Repeat it among the caller's declarations, once for all calls."""
    callee = locals.callee
    stmt = callee.statement_functions.get(symbol.name)
    names = [] if stmt is None else [name.name for name in names_in(expressions(stmt))]
    found = [callee.scope.symbols.get(name) for name in names]
    per_call = any(each and not callee.is_local(each) for each in found)
    if stmt is not None and not per_call:
        name = locals.names[symbol.name] = locals.own_name(symbol.name)
        locals.declare(name, [code(f"{locals.type_text(symbol)} :: {name}")], True)
        for each in names_in(children(stmt.target)[1:]):
            if find(callee.scope, each.name) is None and each.name not in locals.names:
                locals.variable(callee.scope.declare(each.name))
        locals.declare(*locals.copy_statement(stmt), True)
        is_hoisted = locals.can_hoist and locals.inside.isdisjoint(map(locals.name, names))
        if is_hoisted and locals.call.scope is locals.caller.scope:
            return name
    raise Unrepeatable(callee, symbol.name)


def equivalenced(locals: Locals, symbol: Symbol) -> str:
    """Declare a variable with those that share its storage, which no BLOCK may do."""
    callee = locals.callee
    name = locals.variable(symbol)
    for stmt in callee.equivalences[symbol.name]:
        key, rows = locals.copy_statement(stmt)
        if rows:
            locals.declare(key, rows, True)
    extent = extent_of(symbol)
    shared = extent is not None and "::" not in extent.block
    if shared or is_saved(symbol) or name in locals.inside or not locals.can_hoist:
        raise callee.refuse("unsupported", f"has an EQUIVALENCE for {symbol.name}")
    return name


def namelist(locals: Locals, group: Symbol) -> str:
    """Input and output show the names of the group and its members, so none may change."""
    callee, members = locals.callee, group.details().members
    if group.varies:
        raise callee.refuse("cpp", f"lets cpp decide on the namelist {group.name}")
    name = locals.names[group.name] = locals.own_name(group.name)
    for member in members:
        symbol = find(callee.scope, member)
        if symbol is not None and symbol.attributes & (sym.DUMMY | sym.RESULT):
            raise callee.refuse("unsupported", f"has the argument {member} in a namelist")
    listed = [locals.name(member) for member in members]
    for old, new in zip([group.name, *members], [name, *listed], strict=True):
        if new.lower() != old:
            raise Refused(
                "hidden-name", f"a namelist shows '{old}', which is in use here; rename it"
            )
    is_plain = locals.inside.isdisjoint(listed) and locals.call.scope is locals.caller.scope
    if not is_plain or not locals.can_hoist:
        raise callee.refuse("unsupported", f"has the namelist {name}, which a BLOCK cannot declare")
    locals.declare(name, [code(f"{locals.word('namelist')} /{name}/ {', '.join(listed)}")], True)
    return name


def own_type(locals: Locals, symbol: Symbol) -> str:
    """Repeat all its types, in their order, since an earlier one may point at a later one."""
    callee = locals.callee
    stmts = [each for each in callee.unit.declarations if isinstance(each, TypeDefinition)]
    # A forward reference would find an earlier copy in an outer scope, so each has its own name.
    depth, locals.has_types = len(locals.statement.hoisted), True
    locals.names.update({each.name.name: locals.own_name(each.name.name, depth) for each in stmts})
    for stmt in stmts:
        name, parent = locals.names[stmt.name.name], stmt.parent
        rows = [_type_row(locals, each, name) for each in [stmt, *stmt.members]]
        renames_parent = parent is not None and locals.name(parent.name).lower() != parent.name
        names = [n.name for each in stmt.members for n in names_in(_used(each))]
        if (
            renames_parent
            or locals.shadows
            or not locals.inside.isdisjoint(map(locals.name, names))
        ):
            raise callee.refuse("unsupported", f"has the type {stmt.name.name}, which cannot move")
        inner = shifted(rows[1:], locals.caller.writer.step)
        locals.declare(name, [rows[0], *inner, code(f"{locals.word('end type')} {name}")], False)
    return locals.names[symbol.name]


def _used(stmt: Stmt) -> list[Expr]:
    """Return the expressions of a type's statement, less the names of its components."""
    own = [each.name for each in stmt.entities] if isinstance(stmt, Declaration) else []
    return [expr for expr in expressions(stmt) if expr not in own]


def _type_row(locals: Locals, stmt: Stmt, name: str) -> Row:
    if stmt.line.branch is not locals.callee.unit.branch:
        raise locals.callee.refuse(
            "cpp", f"lets cpp decide on the type {name}; move it to a module"
        )
    spelling = locals.callee.spelling(stmt.line)
    locals.renderer.check_macros(spelling)
    changes = locals.renderer.changes(spelling, _used(stmt))
    if isinstance(stmt, TypeDefinition):
        changes.append((stmt.name.start, stmt.name.end, name))
    return unindented(spelling.row(changes))


def _counterpart(symbol: Symbol, mine: list[Symbol], theirs: list[Symbol]) -> Symbol | None:
    """Return the variable that is the same storage, type and shape in another view of a block."""
    count = mine.index(symbol) + 1
    if len(theirs) >= count and all(map(_same_array, mine[:count], theirs)):
        return theirs[count - 1]
    extent = extent_of(symbol)
    for member in theirs:
        other = extent_of(member)
        same = extent and other and extent.covers(other) and other.covers(extent)
        if same and _same_array(symbol, member):
            return member
    return None


def _same_array(one: Symbol, other: Symbol) -> bool:
    dimensions = range(one.rank)
    alike = one.rank == other.rank and all(bounds(one, n) == bounds(other, n) for n in dimensions)
    alike = alike and element_count(one) >= 0
    return alike and have_same_type(one, other)
