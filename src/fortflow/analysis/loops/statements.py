"""Ties a statement's accesses to the expressions that make them."""

from typing import final

from fortflow.analysis.body import Access
from fortflow.analysis.loops.history import History
from fortflow.semantics.symbols import Scope
from fortflow.syntax.expressions import Apply, Coindexed, Component, Expr, ImpliedDo, Name, Range
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import children, expressions


@final
class Moment:
    """Where an expression is computed. Without `accesses` it is a bound, computed on entry."""

    def __init__(self, position: int, scope: Scope, accesses: dict[int, Access] | None) -> None:
        self.position = position
        self.scope = scope
        self.accesses = accesses  # by offset
        self.has_calls = False
        self.designators: dict[int, Expr] | None = None


def moment_of(history: History, position: int) -> Moment:
    accesses: dict[int, Access] = {}
    for event in history.within(position, position):
        if not event.access.implicit:
            accesses[event.access.offset] = event.access
    moment = Moment(position, history.flow.body.scopes[position // 2], accesses)
    moment.has_calls = len(history.calls(position, position)) > 0
    return moment


def designator(moment: Moment, stmt: Stmt, access: Access) -> Expr | None:
    is_written = access.stmt is stmt and not access.implicit
    return written_at(moment, stmt, access.offset) if is_written else None


def written_at(moment: Moment, stmt: Stmt, offset: int) -> Expr | None:
    """Return all of the `a(i)%b(j)` that begins at an offset, unless an implied DO holds it."""
    if moment.designators is None:
        moment.designators = {}
        pending = list(expressions(stmt))
        while pending:
            expr = pending.pop()
            if isinstance(expr, Name):
                moment.designators[expr.start] = expr
            elif isinstance(expr, Apply) or isinstance(expr, Component):
                moment.designators[expr.start] = expr
                while isinstance(expr, Apply) or isinstance(expr, Component):
                    if isinstance(expr, Apply):
                        pending += expr.args
                    expr = expr.base
            elif not isinstance(expr, ImpliedDo):
                pending += children(expr)
    return moment.designators.get(offset)


@final
class Reference:
    """A designator taken apart: the subscripts of its name and of each component."""

    def __init__(self, expr: Expr) -> None:
        self.subscripts: list[list[Expr]] = []
        self.has_substring = False
        self.is_remote = False  # it is on another image
        args: list[Expr] = []
        while isinstance(expr, (Apply, Component, Coindexed)):
            if isinstance(expr, Apply):
                self.has_substring |= len(args) > 0
                args = expr.args
            elif isinstance(expr, Component):
                self.subscripts.append(args)
                args = []
            else:
                self.is_remote = True
            expr = expr.base
        self.subscripts.append(args)
        self.subscripts.reverse()

    def may_be_element(self) -> bool:
        last = self.subscripts[-1]
        return bool(last) and not any(isinstance(arg, Range) for arg in last)
