"""Finds the text of a variable's uses, for writing something else in its place.

Invariant: the spans are all the ways in which these uses reach the variable, in every
configuration.
"""

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.loops.history import may_be_aliased
from fortflow.analysis.loops.statements import designator
from fortflow.analysis.loops.uses import Use
from fortflow.edit.edits import Refused
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr, Name
from fortflow.transforms.reshape.routine import Reshaped

Span = tuple[Line, Expr]


def spans_of(routine: Reshaped, variable: Variable, uses: list[Use]) -> list[Span] | None:
    """Return the name or the element of each use, or None if some use cannot be rewritten."""
    if may_be_aliased(variable.data) or variable.traits & (places.VOLATILE | places.TARGET):
        return None
    found: list[Span] = []
    for use in uses:
        span = _span(routine, use)
        if span is None or use.access.symbol is not variable.data.symbol:
            return None
        found.append(span)
    return found


def _span(routine: Reshaped, use: Use) -> Span | None:
    access, stmt = use.access, routine.stmts[use.position // 2]
    if stmt.line.flags & VARIES or isinstance(stmt, s.Directive) or access.declares:
        return None
    expr = designator(routine.facts.versions.moment(use.position), stmt, access)
    root = expr.base if isinstance(expr, Apply) else expr
    if expr is None or not isinstance(root, Name) or stmt.line.file != routine.edited.file:
        return None
    try:
        written = routine.text(stmt.line, root)
        routine.text(stmt.line, expr)
    except Refused:
        return None
    return (stmt.line, expr) if "".join(written.split()).lower() == root.name else None
