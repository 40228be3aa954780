"""Replaces large constructors, in an executable statement or in an initial value, by loops."""

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.directives.regions import active_counters
from fortflow.checks.compile_time.candidates import Statement
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.exactness import Exactness, check_ieee
from fortflow.checks.compile_time.fixes.first_entry import FirstEntry
from fortflow.checks.compile_time.fixes.loops import Loops
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.preludes import Preludes
from fortflow.checks.compile_time.ranges import OF_SHAPE, intrinsic_name
from fortflow.checks.compile_time.sizes import large_constructors
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.edit.patch import Patch
from fortflow.edit.rows import code
from fortflow.edit.spelling import Spelling
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import collect
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.derived import HAS_POINTERS, type_traits
from fortflow.semantics.kinds import same_type
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.semantics.variation import meanings, name_varies
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of, control_parts, descendants, expressions, names_in


def fix_statement(context: Context, patch: Patch, at: Statement) -> str:
    hoisting = Preludes(context, at)
    scope, caller, action = hoisting.scope, hoisting.caller, action_of(at.stmt)
    parts = expressions(at.stmt)
    large = large_constructors(parts, scope, context.limit)
    target = action.target if isinstance(action, s.Assignment) else None
    value = action.value if isinstance(action, s.Assignment) else None
    if target and value and _source(scope, value) in large:
        _check_dynamic_type(scope, target)
    for part in parts:
        type = describe(scope, target).type if part is value and target else None
        exactness = Exactness(scope, large.__contains__, at.stmt.line)
        if exactness.check(part, type):
            check_ieee(caller, at.position)
    free = None if isinstance(at.stmt, (s.Opener, s.Arm)) else free_names(parts)
    if free is not None:
        free.update(active_counters(caller.inside[at.position]))
    calls = [site.offset for site in caller.sites_of(at.stmt)]
    for constructor in large:
        prelude = hoisting.prelude(constructor)
        loops = Loops(prelude, scope, hoisting.spelling, free, calls)
        into = target if value and _source(scope, value) is constructor and not calls else None
        is_apart = into is not None and not _is_passed_twice(caller, at.stmt)
        if into and is_apart and _stored(loops, scope, into, constructor, constructor is not value):
            hoisting.is_replaced = True
        else:
            hoisting.check_allocation()
            hoisting.replace(constructor.start, constructor.end, loops.temporary(constructor, into))
    hoisting.add_to(patch)
    return ""


def _check_dynamic_type(scope: Scope, target: e.Expr) -> None:
    """gfortran 12 may leave an array its old dynamic type when it is assigned a variable."""
    if describe(scope, target).type.polymorphic:
        reason = "a compiler may not give the polymorphic array the type of a temporary"
        raise Refused("fix-type", f"{reason}; use ALLOCATE with SOURCE")


def _is_passed_twice(caller: EditedRoutine, stmt: s.Stmt) -> bool:
    """Tell whether a visible caller gives one storage to what a statement writes and reads."""
    touches = [t for access in caller.accesses.get(stmt, []) for t in caller.flow.touches(access)]
    shared = [each for each in touches if each.place.variable.traits & places.SUMMARISED]
    return any(
        caller.flow.solver.callers().meetings(one.place.key(), other.place.key())
        for one in shared
        for other in shared
        if one.flags & modes.WRITE and one.place.variable is not other.place.variable
    )


def assign(
    context: Context,
    entry: FirstEntry,
    scope: Scope,
    spelling: Spelling,
    target: e.Name,
    value: e.Expr,
) -> None:
    """Add the statements that give a variable what was its initial value."""
    large = large_constructors([value], scope, context.limit)
    prelude, type = entry.prelude, describe(scope, target).type
    check_plain_copy(scope, type)
    if Exactness(scope, large.__contains__, spelling.line).check(value, type):
        entry.check_ieee()
    loops = Loops(prelude, scope, spelling, free_names([target, value]), [])
    changes = []
    for constructor in large:
        into = target if _source(scope, value) is constructor else None
        if into and _stored(loops, scope, into, constructor, constructor is not value):
            return
        changes.append((constructor.start, constructor.end, loops.temporary(constructor, into)))
    text = spelling.slice(value.start, value.end, changes)
    prelude.statements.append(code(f"{loops.text(target)} = {text}"))


def _stored(
    loops: Loops, scope: Scope, target: e.Expr, constructor: e.ArrayConstructor, reshaped: bool
) -> bool:
    """Store the items straight into the target, if that can be done."""
    if not _is_apart(scope, target, constructor):
        return False
    if reshaped:
        return loops.fill_nest(constructor, target)
    slots = loops.slots(target)
    if slots is not None:
        loops.fill(constructor, slots)
    return slots is not None


def free_names(parts: list[e.Expr]) -> set[str]:
    """Return the names in expressions that no implied DO of a constructor makes its own."""
    found: set[str] = set()
    collect(parts, False, {}, found)
    for loop in [each for part in parts for each in descendants([part])]:
        if isinstance(loop, e.ImpliedDo):
            own = loop.control.variable.name
            found.update(n.name for n in names_in(control_parts(loop.control)[1:]) if n.name == own)
    return found


def _source(scope: Scope, value: e.Expr) -> e.Expr:
    """Return the expression whose elements a value has."""
    if (
        isinstance(value, e.Apply)
        and intrinsic_name(value, scope) == "reshape"
        and len(value.args) == 2
    ):
        return value.args[0]
    return value


def _is_apart(scope: Scope, target: e.Expr, constructor: e.ArrayConstructor) -> bool:
    """Tell whether storing an item neither skips a conversion nor changes what is yet to come."""
    ours, theirs = describe(scope, target).type, describe(scope, constructor).type
    if constructor.type is not None and not _converts_alike(scope, target, constructor):
        return False
    if sym.DERIVED in (ours.base, theirs.base):
        check_plain_copy(scope, ours)
    root = root_name(target)
    read = {name.name for name in names_in([target])[1:]} | _data_names(scope, constructor)
    symbols = [each for name in read if (each := find(scope, name)) is not None]
    variables = [each for each in symbols if each.kind in (sym.VARIABLE, sym.UNKNOWN)]
    if any(name_varies(scope, name) and _may_share(scope, name) for name in {root, *read}):
        return False
    if root in read or any(each.kind == sym.STATEMENT_FUNCTION for each in symbols):
        return False
    own = find(scope, root)
    if own is None or own in symbols:
        return False
    return not variables or not any(_may_be_another(each) for each in [own, *variables])


def _may_share(scope: Scope, name: str) -> bool:
    return any(each.kind != sym.CONSTANT for each in meanings(scope, name))


def _converts_alike(scope: Scope, target: e.Expr, constructor: e.ArrayConstructor) -> bool:
    ours, theirs = describe(scope, target).type, describe(scope, constructor).type
    is_seen = ours.derived is not None or ours.base not in (sym.DERIVED, sym.UNLIMITED)
    return same_type(ours, theirs) and ours.base != e.CHARACTER and is_seen


def _data_names(scope: Scope, constructor: e.ArrayConstructor) -> set[str]:
    """Return the free names in it, less those that only stand in a question about bounds."""
    asked = [
        each.args[0]
        for each in descendants([constructor])
        if isinstance(each, e.Apply) and each.args and intrinsic_name(each, scope) in OF_SHAPE
    ]
    mentioned = {name.name for name in names_in([constructor]) if name not in asked}
    return free_names([constructor]) & mentioned


def _may_be_another(symbol: sym.Symbol) -> bool:
    indirect = symbol.attributes & (sym.POINTER | sym.POINTEE | sym.ASSOCIATE)
    shared = symbol.attributes & sym.TARGET and symbol.attributes & sym.DUMMY
    holds = symbol.kind == sym.UNKNOWN or type_traits(type_of(symbol)) & HAS_POINTERS
    return bool(indirect or shared or holds or extent_of(symbol) is not None)
