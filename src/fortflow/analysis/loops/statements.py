"""Ties a statement's accesses to the expressions that make them."""

from collections.abc import Callable
from typing import final

from fortflow.analysis.accesses.body import Access, Body
from fortflow.analysis.accesses.conditionals import counts_alike
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.loops.forms import Form
from fortflow.analysis.loops.history import History, is_named_in
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import VARIES
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import (
    Apply,
    Coindexed,
    Component,
    Expr,
    ImpliedDo,
    Name,
    Paren,
    Range,
)
from fortflow.syntax.statements import Assignment, Stmt
from fortflow.syntax.walk import children, expressions


@final
class Moment:
    """Where an expression is computed. Without `accesses` it is a bound, computed on entry."""

    def __init__(self, position: int, body: Body, accesses: dict[int, Access] | None) -> None:
        self.position = position
        self.body = body
        self.scope = body.scope if accesses is None else body.scopes[position // 2]
        self.accesses = accesses  # by offset
        self.has_calls = False
        self.designators: dict[int, Expr] | None = None

    def access_of(self, expr: Expr) -> Access | None:
        names = isinstance(expr, Name) or isinstance(expr, Apply) or isinstance(expr, Component)
        return self.accesses.get(expr.start) if names and self.accesses is not None else None

    def place_of(self, expr: Expr) -> Place | None:
        """Return the place that an expression names all of."""
        if self.accesses is None and isinstance(expr, Name):
            symbol = find(self.scope, expr.name)
            variable = None if symbol is None else self.body.variables.get(symbol)
            return None if variable is None else variable.data
        if self.accesses is None and isinstance(expr, Component):
            outer = self.place_of(expr.base)
            is_single = outer is not None and outer.symbol is not None and outer.symbol.rank == 0
            return outer.known(expr.name) if outer is not None and is_single else None
        access = self.access_of(expr)
        return access.place if access is not None and access.whole else None


Evaluator = Callable[[Expr, Moment, bool], Form | None]  # see `Values.integer`


def intrinsic_name(scope: Scope, expr: Expr) -> str:
    """Return the name of the intrinsic function without effects that `expr` calls, or ""."""
    if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
        return ""
    name = expr.base.name
    symbol, builtin = find(scope, name), intrinsic(name)
    if symbol is not None and symbol is not PERHAPS and not symbol.attributes & sym.INTRINSIC:
        return ""
    return name if builtin is not None and builtin.standard and not builtin.effect else ""


def spelled(stmt: Stmt, expr: Expr) -> str:
    while isinstance(expr, Paren):
        expr = expr.inner
    text = stmt.line.text[expr.start : expr.end]
    return text if "'" in text or '"' in text else text.replace(" ", "").lower()


def moment_of(history: History, position: int) -> Moment:
    accesses: dict[int, Access] = {}
    for event in history.within(position, position):
        access = event.access
        if access.implicit:
            continue
        # The offsets of a statement that varies are those of several texts. Its own come last.
        is_plain = not access.stmt.line.flags & VARIES or access.stmt.line in history.settled
        if is_plain or (
            is_followed(history.flow.body.unit, access.stmt) and is_named_in(access.stmt, access)
        ):
            accesses[access.offset] = access
    moment = Moment(position, history.flow.body, accesses)
    moment.has_calls = len(history.calls(position, position)) > 0
    return moment


def designator(moment: Moment, stmt: Stmt, access: Access) -> Expr | None:
    if access.stmt is not stmt or access.implicit:
        return None
    if stmt.line.flags & VARIES:
        return shared_designator(moment, stmt, access)
    return written_at(moment, stmt, access.offset)


def always_assigns(unit: Unit, stmt: Stmt) -> bool:
    """Tell whether each reading is one assignment, whose accesses then say all that it may do."""
    others, readings = stmt.line.others, unit.readings.get(stmt.line, [])
    if not others or len(others) != len(readings) or any(len(each) != 1 for each in others):
        return False
    is_plain = all(isinstance(e, Assignment) and not e.line.label for e in [stmt, *readings])
    return is_plain and stmt.line.has_all_readings()


def is_followed(unit: Unit, stmt: Stmt) -> bool:
    """Tell whether the names in a statement that varies are tied to their accesses."""
    return always_assigns(unit, stmt) or counts_alike(unit, stmt)


def shared_designator(moment: Moment, stmt: Stmt, access: Access) -> Expr | None:
    """Return a designator of the given text that is spelt as the access is in its own reading."""
    unit = moment.body.unit
    if access.site is not None or not is_followed(unit, stmt):
        return None
    spellings: set[str] = set()
    for each in [stmt, *unit.readings[stmt.line]]:
        if is_named_in(each, access):
            expr = designators_in(each).get(access.offset)
            spellings.add("" if expr is None else spelled(each, expr))
    for expr in designators_in(stmt).values() if len(spellings) == 1 else []:
        if spelled(stmt, expr) in spellings:
            return expr
    return None


def written_at(moment: Moment, stmt: Stmt, offset: int) -> Expr | None:
    """Return all of the `a(i)%b(j)` that begins at an offset, unless an implied DO holds it."""
    if moment.designators is None:
        moment.designators = designators_in(stmt)
    return moment.designators.get(offset)


def designators_in(stmt: Stmt) -> dict[int, Expr]:
    found: dict[int, Expr] = {}
    pending = list(expressions(stmt))
    while pending:
        expr = pending.pop()
        if isinstance(expr, Name):
            found[expr.start] = expr
        elif isinstance(expr, Apply) or isinstance(expr, Component):
            found[expr.start] = expr
            while isinstance(expr, Apply) or isinstance(expr, Component):
                if isinstance(expr, Apply):
                    pending += expr.args
                expr = expr.base
        elif not isinstance(expr, ImpliedDo):
            pending += children(expr)
    return found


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
