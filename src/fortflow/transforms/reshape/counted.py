"""A DO loop that can be reshaped at all, and the parts of its text.

Invariant: it counts an integer, no jump leaves it, and each configuration that has its DO has its
end, and the same constructs between them.
"""

from fortflow.analysis.accesses.conditionals import counts_alike
from fortflow.analysis.dependences.graph import Dependence
from fortflow.analysis.dependences.references import Reference
from fortflow.edit.labels import ends_loop, labels_named
from fortflow.edit.spelling import Replacement
from fortflow.edit.terms import SUM, Sum
from fortflow.edit.written import varies
from fortflow.semantics.kinds import same_kind
from fortflow.semantics.resolver import describe
from fortflow.source.lines import SENTINEL, VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import INTEGER, Expr
from fortflow.syntax.walk import control_parts
from fortflow.transforms.reshape.routine import Reshaped, refusal


def is_continue(stmt: s.Stmt) -> bool:
    return isinstance(stmt, s.Simple) and stmt.verb == "continue"


class Counted:
    """It is `stmts[first : last + 1]`. Making one raises `Refused` for any other loop."""

    def __init__(self, routine: Reshaped, index: int) -> None:
        stmt = routine.stmts[index]
        self.routine, self.first, self.line = routine, index, stmt.line
        if not isinstance(stmt, s.Do) or stmt.control is None:
            reason = f"the loop on line {self.line.first} is no DO with a counter and bounds"
            raise refusal("not-counted", reason)
        self.stmt, self.control = stmt, stmt.control
        self.context = routine.loops.contexts[index][0]
        self.last, self.scope = self.context.last // 2, routine.scopes[index]
        self.end = routine.stmts[self.last]
        self._check_text()
        place = routine.facts.versions.moment(2 * index).place_of(self.control.variable)
        if place is None or place.symbol is None or place.type().base != INTEGER:
            reason = f"the counter on line {self.line.first} is not known to be an integer"
            raise refusal("not-counted", reason)
        self.place, self.counter = place, routine.facts.values.counter(self.context)
        self.symbol, self.name = place.symbol, routine.text(self.line, self.control.variable)

    def _check_text(self) -> None:
        routine, line, end = self.routine, self.line, self.end.line
        routine.check_certain(self.context)
        if line.flags & VARIES and not counts_alike(routine.edited.unit, self.stmt):
            raise varies(line)
        if (line.flags | end.flags) & SENTINEL or end.branch is not line.branch:
            reason = f"the DO on line {line.first} or its end is conditional"
            raise refusal("varies", reason)
        if self.context.left >= 0:
            source = routine.stmts[self.context.left // 2].line
            raise refusal("jump", f"line {source.first} may leave the loop on line {line.first}")

    # Its text.

    @property
    def span(self) -> tuple[int, int]:
        """Where `i = 1, n` stands in its DO statement."""
        return self.control.variable.start, control_parts(self.control)[-1].end

    def slice(self, start: int, end: int) -> str:
        return self.routine.edited.spelling(self.line).slice(start, end)

    def opened_by(self, words: str) -> Replacement:
        """Return what puts other words, such as `do 10`, before its counter."""
        return 0, self.control.variable.end, f"{words.rstrip()} {self.name}"

    @property
    def low(self) -> Sum:
        return self.routine.sum(self.line, self.control.low)

    @property
    def high(self) -> Sum:
        return self.routine.sum(self.line, self.control.high)

    @property
    def step(self) -> Sum:
        step = self.control.step
        return Sum(1) if step is None else self.routine.sum(self.line, step)

    @property
    def is_bare(self) -> bool:
        """Whether it has neither a name nor a label to end on."""
        return not self.stmt.name and not labels_named(self.stmt)

    @property
    def stop(self) -> int:
        """The statement after its body, of which a CONTINUE that it ends on is no part."""
        stmts, last = self.routine.stmts, self.last
        return last - (ends_loop(stmts, last - 1) and is_continue(stmts[last - 1]))

    def has_own_kind(self, expr: Expr) -> bool:
        return same_kind(describe(self.scope, expr).type, self.place.type())

    def bound(self, expr: Expr) -> str:
        """Return a bound as an argument of MIN or MAX, beside a value of the counter."""
        text = self.routine.text(self.line, expr)
        return text if self.has_own_kind(expr) else self.converted(text)

    def converted(self, text: str) -> str:
        convert, kind = (self.routine.intrinsic(each, self.first) for each in ("int", "kind"))
        return f"{convert}({text}, {kind}({self.name}))"

    def condition(self) -> str:
        """Return what holds if it has an iteration."""
        low, high, step = self.low, self.high, self.step
        if self.counter.stride:
            return f"{high} {'>=' if self.counter.stride > 0 else '<='} {low}"
        return f"{(high - low + step).text().above(SUM)}/({step}) > 0"

    # What it does.

    @property
    def runs(self) -> bool:
        return self.counter.trips() > 0

    def may_fail(self) -> bool:
        """Tell whether its bounds may rely on an outer loop's having an iteration."""
        routine, head = self.routine, 2 * self.first
        return routine.loops.may_fail(head) or len(routine.facts.history.calls(head, head)) > 0

    def bounds(self) -> list[Reference]:
        """Return what computing its bounds does."""
        found = self.routine.references(self.first, self.first)
        return [each for each in found if not self.is_counting(each)]

    def is_counting(self, reference: Reference) -> bool:
        use = reference.use
        is_own = use is not None and use.place is self.place and use.access.site is None
        return is_own and reference.writes and reference.positions == [2 * self.first]

    def check_bounds(self, others: list[Reference], depth: int) -> None:
        """Refuse bounds that cannot be computed again after, or among, these references."""
        for bound, other in self.routine.conflicts(self.bounds(), others, depth):
            dependence = Dependence(bound, other, "").described()
            reason = f"the bounds on line {self.line.first} would be computed at another time"
            raise refusal("bounds", f"{reason}, against {dependence}")

    def cycles(self) -> list[int]:
        """Return the statements that jump to the end of an iteration."""
        first, stop, last = 2 * self.first, 2 * self.stop, self.context.last
        jumps = self.routine.jumps_from(first + 1, last)
        return [source // 2 for source, target in jumps if target >= stop]

    def inner(self) -> "Counted":
        """Return the first loop that stands directly in it."""
        contexts = self.routine.loops.contexts
        for index in range(self.first + 1, self.last):
            if index in contexts and contexts[index][0].outer is self.context:
                return Counted(self.routine, index)
        raise refusal("not-nested", f"no loop stands directly in the one on line {self.line.first}")

    def around(self, inner: "Counted") -> list[int]:
        """Return the statements that stand in it, beside an inner loop."""
        stmts = self.routine.stmts
        indexes = [*range(self.first + 1, inner.first), *range(inner.last + 1, self.last)]
        return [index for index in indexes if not is_continue(stmts[index])]


def live_counter(nest: list[Counted]) -> Counted | None:
    """Return a loop whose counter may be read after the nest."""
    facts, outermost = nest[0].routine.facts, nest[0].context
    return next((e for e in nest if facts.is_live(e.place.variable, outermost, False)), None)
