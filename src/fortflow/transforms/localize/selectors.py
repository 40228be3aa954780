"""Gives a structure that a copy returns to a variable, before a selector uses it.

gfortran reads an ASSOCIATE or a SELECT before it knows the type of a function further down.
Invariant: the variable serves one statement, and assigning it runs no procedure.
"""

from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.hoisting import Codes, Hoisting, hoisted_edits
from fortflow.edit.imports import find_imports, meaning
from fortflow.edit.rows import code
from fortflow.edit.spelling import Replacement
from fortflow.edit.traits import is_plain_assignment
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import name_varies
from fortflow.source.lines import VARIES
from fortflow.syntax.expressions import Apply, Name
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import children, expressions

_CODE = "localize-call-form"


def _unknown_type(name: str) -> Refused:
    reason = "is in a selector, where a compiler may not know the type of a later function"
    return Refused(_CODE, f"{name} {reason}; assign it first")


def check_hoisting(caller: EditedRoutine, stmt: Stmt, name: Name, callee: Analyses) -> None:
    """Raise `Refused` as `hoisted` would for one call, and leave no trace."""
    mark = caller.draft.mark()
    try:
        hoisted(caller, stmt, {name: callee}, [])
    finally:
        caller.draft.undo(mark)


def hoisted(
    caller: EditedRoutine, stmt: Stmt, calls: dict[Name, Analyses], changes: list[Replacement]
) -> list[Edit]:
    """Return the edits to a statement, with its other `changes`, or raise `Refused`."""
    position = caller.index[stmt]
    scope, nest = caller.body.scopes[position], caller.inside[position]
    hoisting = Hoisting(caller, stmt, position, Codes(_CODE, _CODE, _CODE, "localize-cpp"))
    hoisting.replacements = sorted(changes)
    is_shared = nest is not None and (nest.regions or nest.concurrent)
    parts = list(expressions(stmt))
    for part in parts:
        parts += children(part)
    for part in sorted(parts, key=lambda part: part.end):
        if not isinstance(part, Apply) or not isinstance(part.base, Name) or part.base not in calls:
            continue
        callee = calls[part.base]
        unit = callee.body.unit
        result = callee.scope.symbols[(unit.result or unit.name).name]
        is_certain = caller.is_certain(stmt.line) and not unit.line.flags & VARIES
        if is_shared or not is_certain or "elemental" in unit.prefixes:
            raise _unknown_type(part.base.name)
        type = _type_name(caller, scope, result, part.base.name)
        name = caller.names.fresh(f"{part.base.name[:56]}_value")
        caller.additions.declare(name, [code(f"{caller.writer.word('type')}({type}) :: {name}")])
        assignment = code(f"{name} = {hoisting.text(part.start, part.end)}")
        hoisting.move(part).add([assignment], [], 0)
        hoisting.replace(part.start, part.end, name)
    hoisting.finish()
    return hoisted_edits(caller.writer, [hoisting])


def _type_name(caller: EditedRoutine, scope: Scope, result: Symbol, function: str) -> str:
    """Return what the caller is to call the type of a result that a variable can stand for."""
    spec, type = result.spec, type_of(result)
    if spec is None or spec.name is None or spec.parameters or result.varies or result.rank:
        raise _unknown_type(function)
    name, is_held = spec.name.name, result.attributes & sym.POINTER or type.polymorphic
    if is_held or name_varies(result.scope, name) or not is_plain_assignment(scope, type):
        raise _unknown_type(function)
    wanted = meaning(result.scope, name)
    if meaning(caller.scope, name) == wanted and not name_varies(caller.scope, name):
        return name
    imports = find_imports(result.scope, name, caller.scope)
    for each in imports:
        if each.branch or each.flags or each.module in caller.scope.wildcards:
            raise _unknown_type(function)  # a rename would take the name from a USE without ONLY
        caller.names.claim_module(each.module)
    local = caller.names.named(("import", wanted), name)
    caller.additions.use(local, imports)
    return local
