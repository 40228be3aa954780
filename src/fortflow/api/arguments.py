"""Pairs the actual arguments of a call with the dummies that they go to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.api.statements import Expression
from fortflow.api.symbols import Argument, symbol_of
from fortflow.semantics.callees import NO_OBJECT, Resolution, operation_call, resolve_operator
from fortflow.semantics.matching import positions
from fortflow.semantics.procedures import Signature, signature
from fortflow.semantics.resolver import describe, operands_of, resolve_binding, resolve_name
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Expr, Keyword, Name, Operation, Unary
from fortflow.syntax.walk import action_of, descendants, expressions, values_in

if TYPE_CHECKING:
    from fortflow.analysis.accesses.body import Site
    from fortflow.api.views import View
    from fortflow.semantics.symbols import Scope


def arguments_of(view: View, site: Site) -> list[Argument]:
    """An argument has no dummy if the procedure is missing, or if several specifics may fit."""
    line, index = site.stmt.line, view.index_of.get(site.stmt.line)
    scope = view.scope if index is None else view.analyses.body.scopes[index]
    call, receiver, args = _written(scope, site)
    callee = call.callees[0] if call.callees else None
    interface = None
    if callee is not None and not (call.doubtful and len(call.callees) > 1):
        interface = signature(callee.symbol) or _of_definition(view, callee.key)
    passed = NO_OBJECT if callee is None or receiver is None else callee.passed
    keywords = [x.name if isinstance(x, Keyword) and x.name[0].isalpha() else "" for x in args]
    found = list(
        zip(values_in(args), keywords, positions(interface, keywords, passed), strict=True)
    )
    found[:0] = [(receiver, "", passed)] if receiver is not None and passed >= 0 else []
    dummies = dict(enumerate([] if interface is None else interface.dummies))
    named = {n: symbol_of(view.views, each) for n, each in dummies.items() if each.name != "*"}
    return [Argument(Expression(view, line, x), key or None, named.get(n)) for x, key, n in found]


def _of_definition(view: View, key: str) -> Signature | None:
    """Return the dummies of an external routine that is called without an interface."""
    for routine in view.views.program.definitions(key)[:1]:
        unit = routine.scope.unit
        assert unit is not None
        names = next((x.dummies for x in unit.entries if x.name.name == key), unit.dummies)
        return Signature([routine.scope.declare(each.name) for each in names], None, [])
    return None


def _written(scope: Scope, site: Site) -> tuple[Resolution, Expr | None, list[Expr]]:
    """Return what a site calls, the object of a binding, and its arguments or operands."""
    stmt, name = action_of(site.stmt), site.name
    if name == "assignment(=)" and isinstance(stmt, s.Assignment):
        sides = [stmt.target, stmt.value]
        return resolve_operator(scope, name, operands_of(scope, sides)), None, sides
    nodes: list[Expr | s.Stmt] = [stmt, *descendants(expressions(site.stmt))]
    for node in nodes:
        if isinstance(node, (Apply, s.Call)):
            base = node.base if isinstance(node, Apply) else node.callee
            if isinstance(base, Name) and (base.name, base.start) == (name, site.offset):
                return resolve_name(scope, name, node.args, node is not stmt), None, node.args
            if isinstance(base, Component) and _is_bound(base, site):
                call = resolve_binding(scope, describe(scope, base.base), base.name, node.args)
                return call, base.base, node.args
        elif operands := _operands(node, site.offset):
            operator = name.removeprefix("operator(")[:-1]
            call = operation_call(scope, operator, operands_of(scope, operands)) or Resolution()
            return call, None, operands
    return Resolution(), None, []


def _is_bound(callee: Component, site: Site) -> bool:
    return callee.start == site.offset and callee.name == site.name.rpartition("%")[2]


def _operands(node: Expr | s.Stmt, offset: int) -> list[Expr]:
    """Return those of an operator at an offset, unless one is only a part of a longer run."""
    if isinstance(node, Unary) and node.start == offset:
        return [node.operand]
    if isinstance(node, Operation):
        first = node.operands[-2:] if node.operators[0] == "**" else node.operands[:2]
        return first if first[0].end <= offset < first[1].start else []
    return []
