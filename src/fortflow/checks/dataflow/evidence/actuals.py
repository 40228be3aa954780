"""The actual arguments of a call, as they are written."""

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.effects.outcomes import position_of
from fortflow.project.loaded import Analyses
from fortflow.records import Target
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of, children, expressions


def arguments_of(site: Site) -> list[e.Expr] | None:
    """Return the expression of each of a call's actuals, unless the language makes the call."""
    stmt = action_of(site.stmt)
    calls = [(stmt.callee, stmt.args)] if isinstance(stmt, s.Call) else []
    pending = list(expressions(site.stmt))
    while pending:
        expr = pending.pop()
        if expr.start <= site.offset < expr.end:
            pending += children(expr)
            calls += [(expr.base, expr.args)] if isinstance(expr, e.Apply) else []
    for callee, args in calls:
        given = [callee.base, *args] if isinstance(callee, e.Component) else args
        if callee.start == site.offset and len(given) == len(site.arguments):
            return [each.value if isinstance(each, e.Keyword) else each for each in given]
    return None


def dummy_of(callee: Analyses, target: Target, index: int) -> Symbol | None:
    """Return the dummy that gets an actual."""
    unit = callee.body.unit
    dummies = (callee.scope.header or unit).dummies
    for entry in unit.entries:
        dummies = entry.dummies if entry.name.name == target.name else dummies
    position = position_of(target, index)
    return (
        callee.scope.symbols.get(dummies[position].name) if 0 <= position < len(dummies) else None
    )
