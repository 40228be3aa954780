"""The loops and the tests that lead to a position, through the calls of a walk.

Invariant: the position is reached, for given counters, if all the tests hold. A callee's test of
a module's setting is taken to fail, since the caller may run only where it does.
"""

from bisect import bisect_left
from typing import Final, final

from fortflow.analysis.loops.forms import ZERO, Form
from fortflow.analysis.loops.structure import ARM, Context
from fortflow.analysis.races import terms as t
from fortflow.analysis.races.assumptions import Assumptions
from fortflow.analysis.races.frames import Frame
from fortflow.analysis.races.regions import SERIAL
from fortflow.analysis.races.terms import Terms
from fortflow.source.lines import INACTIVE
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr, Range

MAX_ARMS: Final = 24  # before one that is taken
MAX_JUMPS: Final = 48  # before a position


@final
class Way:
    def __init__(self, frame: Frame, position: int) -> None:
        self.loops = frame.loops_at(position)[::-1]  # from the outside in
        self.tests: list[Form] = []
        self._add(frame, position)
        while frame.caller is not None:
            if frame.region.kind != SERIAL and any(map(frame.terms.tests_setting, self.tests)):
                self.tests = [ZERO]
            frame, position = frame.caller, frame.called_at
            self._add(frame, position)
        self.is_owned = frame.terms.tests_ownership(self.tests)  # perhaps by a single iteration
        nest = frame.region.nest
        for clause in [] if nest is None else nest.clauses("if"):
            self.tests += [frame.values.of(each, 2 * frame.region.first) for each in clause.values]
        self.tests = frame.terms.conjuncts(self.tests)
        self.fixed = [each for each in self.tests if each.level() == t.FIXED]
        self.is_shut = any(_is_never_granted(frame.terms, each) for each in self.tests)
        self.is_shut = self.is_shut or not Assumptions(frame.terms).all_hold(self.fixed)

    def _add(self, frame: Frame, position: int) -> None:
        structure = frame.routine.structure
        context = structure.contexts[position]
        while context.outer is not None and frame.is_inside(context.first):
            self.tests += _tests(frame, context, position)
            context = context.outer
        jumps = structure.jumps
        stop = bisect_left(jumps, (position, 0))
        for source, target in jumps[max(stop - MAX_JUMPS, 0) : stop]:
            if target > position and source >= 0 and frame.is_inside(source):
                self._pass(frame, source, position)

    def _pass(self, frame: Frame, source: int, position: int) -> None:
        """Add that a jump over the position is not made."""
        structure = frame.routine.structure
        stmt, context = structure.statement(source), structure.contexts[source]
        if not isinstance(stmt, (s.Jump, s.Leave, s.Simple)):
            return
        if isinstance(stmt, s.Jump) and stmt.selector is not None:
            self.tests.append(frame.terms.unknown("", t.PERSONAL))
            return
        tests: list[Form] = []
        while not context.holds(position):
            tests += _tests(frame, context, source)
            context = context.opening()
        is_passed = structure.label_before(position) > source
        if tests or not (stmt.line.flags & INACTIVE or is_passed):
            self.tests.append(t.negated(frame.terms.apply(t.ALL, tests)))


def _is_never_granted(terms: Terms, test: Form) -> bool:
    if test.level() < t.PERSONAL or any(terms.operators.get(e) == t.ALL for e in test.terms):
        return False
    return any(e.level == t.PERSONAL and e is not terms.thread for e in terms.leaves([test]))


def _tests(frame: Frame, context: Context, position: int) -> list[Form]:
    """Return what must hold for a position in an arm or a DO WHILE to be reached."""
    body, choice = frame.routine.structure.body, context.choice
    stmt, own = body[context.index], position == 2 * context.index
    if isinstance(stmt, s.Do) and stmt.condition is not None and not own:
        test = frame.values.of(stmt.condition, 2 * context.index)
        return [test] if test.level() == t.PERSONAL else []
    if context.kind != ARM or choice is None or context.branch is not None:
        return []
    if context.rank > MAX_ARMS:
        return [frame.terms.unknown("", t.PERSONAL)]
    opener = body[choice.arms[0].index]
    if isinstance(opener, s.Select):
        return _cases(frame, opener, context, choice.arms)
    found: list[Form] = []
    for arm in choice.arms[: context.rank + (0 if own else 1)]:
        if arm.condition is not None:
            test = frame.values.of(arm.condition, 2 * arm.index)
            found.append(test if arm is context else t.negated(test))
    return found


def _cases(frame: Frame, select: s.Select, taken: Context, arms: list[Context]) -> list[Form]:
    terms, body = frame.terms, frame.routine.structure.body
    selector = frame.values.of(select.selector, 2 * arms[0].index)
    if select.what != "case":
        kind = terms.apply("type", [selector])
        return [terms.apply(t.IS_ZERO, [kind.shifted(-taken.rank)])]
    found: list[Form] = []
    for arm in arms[1 : MAX_ARMS + 1]:
        stmt = body[arm.index]
        if isinstance(stmt, s.Arm) and stmt.values:
            cases = [_matches(frame, selector, each, 2 * arm.index) for each in stmt.values]
            found.append(terms.any_of(cases) if arm is taken else t.negated(terms.any_of(cases)))
    return found


def _matches(frame: Frame, selector: Form, case: Expr, position: int) -> Form:
    terms = frame.terms
    if not isinstance(case, Range):
        return terms.is_zero(selector.minus(frame.values.of(case, position)))
    gaps = [] if case.low is None else [selector.minus(frame.values.of(case.low, position))]
    gaps += [] if case.high is None else [frame.values.of(case.high, position).minus(selector)]
    return terms.apply(t.ALL, [terms.apply(t.NOT_NEGATIVE, [gap]) for gap in gaps])
