"""Finds the text of a call: a CALL, a function reference, a defined operation or assignment.

Invariant: what is found calls one procedure, whatever the dynamic types are, and does no more.
"""

from fortflow.analysis.accesses.body import Site
from fortflow.edit.edits import Refused
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import (
    Resolution,
    generic_bindings,
    member_of,
    operation_call,
    resolve_operator,
)
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Expr, Name, Operation, Unary
from fortflow.syntax.walk import action_of, children, expressions

Reference = tuple[s.Stmt | Expr, list[Expr]]  # the arguments begin with the object of a binding


def reference(stmt: s.Stmt, scope: Scope, site: Site) -> Reference:
    action, wanted = action_of(stmt), (site.offset, site.name)
    if isinstance(action, s.Call) and _spelled(action.callee) == wanted:
        return action, _object(scope, action.callee) + action.args
    if isinstance(action, s.Assignment) and (action.target.start, "assignment(=)") == wanted:
        return action, _operands(scope, site, "=", [action.target, action.value])
    pending = list(expressions(stmt))
    while pending:
        expr = pending.pop()
        if isinstance(expr, Apply) and _spelled(expr.base) == wanted:
            return expr, _object(scope, expr.base) + expr.args
        if isinstance(expr, Unary) and (expr.start, f"operator({expr.operator})") == wanted:
            return expr, _operands(scope, site, expr.operator, [expr.operand])
        if isinstance(expr, Operation) and len(expr.operands) == 2:
            (left, right), operator = expr.operands, expr.operators[0]
            if left.end <= site.offset < right.start and site.name == f"operator({operator})":
                return expr, _operands(scope, site, operator, [left, right])
        if expr.start <= site.offset < expr.end:
            pending += children(expr)
    raise _implied(site)


def _implied(site: Site) -> Refused:
    return Refused("inline-implied-call", f"{site.name} is called implicitly; write a plain call")


def _overridable() -> Refused:
    return Refused("inline-dispatch", "the object is polymorphic, so overrides may run")


def _object(scope: Scope, procedure: Expr) -> list[Expr]:
    if not isinstance(procedure, Component):
        return []
    type = describe(scope, procedure.base).type
    binding = member_of(type, procedure.name)
    if type.polymorphic and not (binding and binding.attributes & sym.NON_OVERRIDABLE):
        raise _overridable()
    return [procedure.base]


def _operands(scope: Scope, site: Site, operator: str, exprs: list[Expr]) -> list[Expr]:
    operands = [describe(scope, each) for each in exprs]
    call: Resolution | None
    if operator == "=":
        call = resolve_operator(scope, site.name, operands)
    else:
        call = operation_call(scope, operator, operands)
    if call is None or call.optional or not call.callees:
        raise _implied(site)  # it may be intrinsic, or is for a component
    for type in [each.type for each in operands]:
        if type.polymorphic and type.derived and generic_bindings(type.derived, site.name):
            raise _overridable()
    return exprs


def _spelled(expr: Expr) -> tuple[int, str]:
    """Return where a procedure's designator starts, and its name without subscripts."""
    parts: list[str] = []
    while isinstance(expr, (Apply, Component)):
        parts += [expr.name] if isinstance(expr, Component) else []
        expr = expr.base
    return expr.start, "%".join([expr.name if isinstance(expr, Name) else "", *reversed(parts)])
