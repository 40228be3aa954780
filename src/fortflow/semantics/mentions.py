"""Whether a unit mentions a name. No call is resolved and no module is loaded.

Invariant: false means that the name can go. Directives and statements that could not be
parsed count, and so do all the cpp branches that the unit was read with.
"""

from fortflow.source.lines import FIXED, VARIES
from fortflow.syntax.declarations import Declaration, Unit, Use
from fortflow.syntax.expressions import Expr, Name, Operation, Unary
from fortflow.syntax.statements import Assignment, MissingInclude, Opaque, Stmt
from fortflow.syntax.walk import action_of, children, expressions, own_statements


def mentions(top: Unit, name: str) -> bool:
    """Tell whether the unit or a procedure in it mentions the name, other than to declare it."""
    pending = [top]
    while pending:
        unit = pending.pop()
        for stmt in own_statements(unit):
            if statement_mentions(stmt, name):
                return True
        pending += [inner for inner in unit.contains if not hides(inner, name)]
    return False


def hides(unit: Unit, name: str) -> bool:
    """Tell whether the name means something else inside a contained procedure."""
    if any(dummy.name == name for dummy in unit.dummies):
        return True
    for stmt in unit.declarations:
        typed = stmt.entities if isinstance(stmt, Declaration) and stmt.type is not None else []
        is_certain = stmt.line.branch is unit.branch and not stmt.line.flags & VARIES
        if is_certain and any(entity.name.name == name for entity in typed):
            return True
    return False


def statement_mentions(stmt: Stmt, name: str) -> bool:
    if isinstance(stmt, Use):
        return False
    if isinstance(stmt, MissingInclude):
        return True
    if isinstance(stmt, Opaque) and stmt.line.flags & FIXED:
        return name in stmt.line.text.lower()  # keywords and names are run together
    if name == "assignment(=)":
        return isinstance(action_of(stmt), Assignment)
    declared: list[Expr] = []
    if isinstance(stmt, Declaration):
        declared = [entity.name for entity in stmt.entities if entity.name.name == name]
    pending = list(expressions(stmt))
    while pending:
        expr = pending.pop()
        if isinstance(expr, Name):
            if expr.name == name and expr not in declared:
                return True
        elif (isinstance(expr, Unary) and name == f"operator({expr.operator})") or (
            isinstance(expr, Operation) and name[9:-1] in expr.operators
        ):
            return True
        pending += children(expr)
    return False
