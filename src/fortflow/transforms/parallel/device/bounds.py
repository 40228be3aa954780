"""The first and last values of a loop's counter, as text that means the same beside the loop.

Invariant: only a loop that counts up or down by one, between integers that call no procedure,
has a `Sweep`.
"""

from typing import NamedTuple

from fortflow.semantics.constants import evaluate
from fortflow.semantics.resolver import describe
from fortflow.source.lines import SENTINEL, VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr, Literal, Operation
from fortflow.transforms.parallel.device.routine import Routine

_UNCERTAIN = SENTINEL | VARIES


class Sweep(NamedTuple):
    counter: str
    start: Expr
    end: Expr
    step: int


class Sum(NamedTuple):
    """Some text, which may be empty, plus a constant."""

    text: str
    offset: int

    def plus(self, amount: int) -> "Sum":
        return Sum(self.text, self.offset + amount)

    def __str__(self) -> str:
        if not self.text or not self.offset:
            return self.text or str(self.offset)
        return f"{self.text} {'+' if self.offset > 0 else '-'} {abs(self.offset)}"


def sweep_of(routine: Routine, at: int) -> Sweep | None:
    stmt, scope = routine.stmts[at], routine.body.scopes[at]
    if (
        not isinstance(stmt, s.Do)
        or (control := stmt.control) is None
        or stmt.line.flags & _UNCERTAIN
    ):
        return None
    step = 1 if control.step is None else evaluate(control.step, scope)
    types = {describe(scope, each).type.base for each in (control.low, control.high)}
    calls = any(event.site for event in routine.events(at, at + 1))
    if step is None or abs(step) != 1 or types != {"integer"} or calls:
        return None
    return Sweep(control.variable.name, control.low, control.high, step)


def _number(expr: Expr) -> int | None:
    is_plain = isinstance(expr, Literal) and expr.kind is None and expr.text.isdigit()
    return int(expr.text) if isinstance(expr, Literal) and is_plain else None


def sum_of(routine: Routine, at: int, expr: Expr) -> Sum:
    """Return an integer expression of a statement, with its last constant taken apart."""
    spelled = routine.caller.spelling(routine.stmts[at].line).slice
    if (value := _number(expr)) is not None:
        return Sum("", value)
    if isinstance(expr, Operation) and expr.operators[-1] in ("+", "-"):
        value, sign = _number(expr.operands[-1]), int(f"{expr.operators[-1]}1")
        if value is not None:
            return Sum(spelled(expr.start, expr.operands[-2].end), sign * value)
    return Sum(spelled(expr.start, expr.end), 0)
