"""Integer expressions and conditions as forms, with scalar temporaries followed into them.

Invariant: two equal forms have one value within an iteration of the loop at their level, and
a form is the same in all iterations of any loop deeper than that. What is not certain is None.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.loops import forms
from fortflow.analysis.loops.bounds import Bounds
from fortflow.analysis.loops.forms import ONE, Atom, Form, constant, form_of
from fortflow.analysis.loops.identities import Identities
from fortflow.analysis.loops.idioms import Inductions, presence_test
from fortflow.analysis.loops.statements import Moment, intrinsic_name
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.versions import ELEMENT, PRESENT, Meaning, Versions
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.resolver import describe
from fortflow.source.lines import VARIES
from fortflow.syntax import expressions as x
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import INTEGER, Apply, Expr, Name, Range
from fortflow.syntax.walk import children

MAX_CHAIN: Final = 24  # temporaries that are followed, each through the one before
EXTREMES: Final = {
    **dict.fromkeys(["min", "min0"], forms.MINIMUM),
    **dict.fromkeys(["max", "max0"], forms.MAXIMUM),
}
REMAINDERS: Final = {"mod": forms.REMAINDER, "modulo": forms.MODULO}


@final
class Counter:
    """A counted loop's variable. Each part is None where it is not known."""

    def __init__(self, atom: Atom, start: Form | None, end: Form | None, step: Form | None) -> None:
        self.atom = atom
        self.start = start
        self.end = end
        self.step = step
        self.stride = 0 if step is None or step.terms else step.constant
        self.ordinal: Atom | None = None  # see `Values.ordinal`
        self.span: Form | None = None  # not negative exactly if the loop runs
        if self.stride and start is not None and end is not None:
            self.span = end.minus(start) if self.stride > 0 else start.minus(end)
        low, high = (start, end) if self.stride > 0 else (end, start)
        if self.stride:
            atom.lows, atom.highs = [] if low is None else [low], [] if high is None else [high]
        if start is not None and step is not None:
            atom.operands = [start, step]

    def trips(self) -> int:
        """Return the number of iterations, or -1 if it is not constant."""
        span = self.span
        return -1 if span is None or span.terms else max(span.constant // abs(self.stride) + 1, 0)

    def reached(self) -> Form | None:
        """Return its last value, or a little short of that. Without trips it is before `start`."""
        trips, stride = self.trips(), self.stride
        if trips >= 0 and self.start is not None:
            return self.start.shifted((trips - 1) * stride)
        return None if self.end is None else self.end.shifted((1 if stride > 0 else -1) - stride)


@final
class Values:
    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.history = versions.history
        self.structure = versions.structure
        self.algebra = versions.algebra
        self.bounds = Bounds(versions, self.integer)
        self.identities = Identities(versions, self.integer)
        self.counters: dict[Context, Counter] = {}
        self.assigned: dict[int, Form | None] = {}  # by the position of the assignment
        self.by_atom: dict[Atom, Context] = {}  # the loop of each counter
        self.inductions = Inductions(versions)
        self.chain = 0

    def release(self) -> None:
        """Break the cycle that would hold a routine's analyses until the collector runs."""
        self.bounds.integer = self.identities.integer = _unknown

    # What a place holds.

    def held(self, place: Place, position: int) -> Form:
        """Return the value of an integer scalar."""
        last = -1 if position < 0 else self.history.writes(place).before(position)
        value = None
        if position >= 0 and self.chain < MAX_CHAIN:
            self.chain += 1
            loop = None if last < 0 else self.counting_loop(place, last, position)
            if loop is not None:
                value = form_of(self.counter(loop).atom)
            elif last >= 0 and self.versions.definition(place, position) >= 0:
                value = self.assigned_at(place, last)
            elif self.versions.is_steady(place, position):
                value = self.stepped(place, last, position) or self.chosen(place, last, position)
            self.chain -= 1
        return value or form_of(self.versions.at(place, position))

    def stepped(self, place: Place, last: int, position: int) -> Form | None:
        """Return the value of a counter that is kept by hand, before this iteration steps it."""
        loop = self.versions.changing_loop(place, position)
        step = 0 if loop is None or last >= 2 * loop.index else self.inductions.step(place, loop)
        if loop is None or not step:
            return None
        return self.held(place, 2 * loop.index).plus(self.ordinal(loop), step)

    def chosen(self, place: Place, last: int, position: int) -> Form | None:
        """Return a value that an IF has chosen by whether an optional dummy is present."""
        test = None if last < 0 else presence_test(self.versions, place, last, position)
        if test is None:
            return None
        values: list[Form] = []
        for write in (test.if_present, test.if_absent):
            value = self.held(place, test.position) if write < 0 else self.assigned_at(place, write)
            if value is None:
                return None
            values.append(value)
        change = self.algebra.times(self.presence(test.dummy), values[0].minus(values[1]))
        return None if change is None else values[1].plus(change)

    def presence(self, dummy: Place) -> Form:
        """Return what is 1 if an optional dummy is present, and else 0."""
        atom = self.algebra.atom(f"present {self.versions.number(dummy)}", 0)
        atom.lows, atom.highs = [forms.ZERO], [ONE]
        self.versions.meanings[atom] = Meaning(PRESENT, dummy, 0)
        return form_of(atom)

    def element(self, place: Place, index: int, position: int) -> Form:
        """Return the value of an element of a list of integers, counted from 0."""
        version = self.versions.at(place, position)
        root = place.variable.data.symbol
        level = 0 if root is None else self.versions.scope_depth(root.scope, max(position, 0))
        atom = self.algebra.atom(f"element {index} {version.number}", max(level, version.level))
        if version in self.versions.meanings:
            self.versions.meanings[atom] = Meaning(ELEMENT, place, index)
        return form_of(atom)

    def ordinal(self, loop: Context) -> Form:
        """Return the number of the iterations that came before this one."""
        counter = self.counter(loop)
        if abs(counter.stride) == 1 and counter.start is not None:
            return form_of(counter.atom).minus(counter.start).scaled(counter.stride)
        if counter.ordinal is None:
            counter.ordinal = self.algebra.fresh(loop.depth)
            counter.ordinal.lows = [forms.ZERO]
        return form_of(counter.ordinal)

    def in_steps(self, distance: Form, step: Form) -> Form | None:
        """Return the quotient, if it is how far a counter has come over the step of its loop."""
        for atom in [each for each in distance.terms if each in self.by_atom]:
            counter = self.counter(self.by_atom[atom])
            if counter.start is not None and counter.step is not None and counter.step.equals(step):
                rest = distance.minus(form_of(atom)).plus(counter.start)
                first = next(iter(step.terms))
                more = rest.terms.get(first, 0) // step.terms[first]
                if rest.equals(step.scaled(more)):
                    return self.ordinal(self.by_atom[atom]).shifted(more)
        return None

    def counting_loop(self, place: Place, write: int, position: int) -> Context | None:
        loop = self.structure.contexts[position].loop
        while loop is not None and 2 * loop.index >= write:
            control = loop.control
            if (
                2 * loop.index == write
                and control is not None
                and self.versions.moment(write).place_of(control.variable) is place
            ):
                following = self.history.writes(place).at_or_after(position)
                return loop if following > loop.last else None
            loop = loop.outer_loop()
        return None

    def assigned_at(self, place: Place, position: int) -> Form | None:
        stmt, moment = self.structure.statement(position), self.versions.moment(position)
        if isinstance(stmt, s.Associate):
            for name, selector in stmt.pairs:
                if moment.place_of(name) is place:
                    return self.integer(selector, moment, False)
        if not isinstance(stmt, s.Assignment) or moment.place_of(stmt.target) is not place:
            return None
        if position not in self.assigned:
            self.assigned[position] = self.integer(stmt.value, moment, False)
        return self.assigned[position]

    def counter(self, loop: Context) -> Counter:
        counter = self.counters.get(loop)
        if counter is None:
            control, moment = loop.control, self.versions.moment(2 * loop.index)
            assert control is not None
            start = self.integer(control.low, moment, True)
            end = self.integer(control.high, moment, True)
            step = ONE if control.step is None else self.integer(control.step, moment, True)
            line = self.structure.body[loop.index].line
            if self.structure.is_optional(line):
                start = end = step = None
            elif line.flags & VARIES and line not in self.structure.settled:
                start = end = None
            atom = self.algebra.fresh(loop.depth, forms.COUNTER)
            counter = self.counters[loop] = Counter(atom, start, end, step)
            self.by_atom[atom] = loop
        return counter

    # Expressions.

    def integer(self, expr: Expr, moment: Moment, is_scalar: bool) -> Form | None:
        """Return an integer scalar's value. `is_scalar` says that nothing else may stand here."""
        if isinstance(expr, x.Literal):
            value = evaluate(expr, moment.scope)
            return None if value is None else constant(value)
        if isinstance(expr, x.Paren):
            return self.integer(expr.inner, moment, is_scalar)
        found = None
        if isinstance(expr, x.Unary) and (expr.operator == "-" or expr.operator == "+"):
            found = self.integer(expr.operand, moment, is_scalar)
            found = found.scaled(-1) if found is not None and expr.operator == "-" else found
        elif isinstance(expr, x.Operation):
            found = self.arithmetic(expr, moment, is_scalar)
        if found is not None:
            return found
        if isinstance(expr, Range) or isinstance(expr, x.Keyword) or isinstance(expr, x.Mark):
            return None
        place = moment.place_of(expr)
        if place is not None and isinstance(expr, Name) and place.outer is None:
            type, rank = place.type(), 1 if place.symbol is None else place.symbol.rank
        else:
            operand = describe(moment.scope, expr)
            type, rank = operand.type, operand.rank
        if (type.base != INTEGER or rank != 0) and not (is_scalar and type.base == sym.NO_TYPE):
            return None
        if place is not None:
            return self.held(place, moment.position)
        if moment.access_of(expr) is None:
            value = evaluate(expr, moment.scope) if self.is_literal(expr, moment) else None
            if value is not None:
                return constant(value)
        found = self.called(expr, moment, is_scalar) if isinstance(expr, Apply) else None
        atom = self.identities.of(expr, moment) if found is None else None
        return found if atom is None else form_of(atom)

    def is_literal(self, expr: Expr, moment: Moment) -> bool:
        """Tell whether no variable, such as a FORALL's index, hides a constant in it."""
        if isinstance(expr, Name):
            return moment.access_of(expr) is None
        return all(self.is_literal(each, moment) for each in children(expr))

    def arithmetic(self, expr: x.Operation, moment: Moment, is_scalar: bool) -> Form | None:
        total = self.integer(expr.operands[0], moment, is_scalar)
        for index, operator in enumerate(expr.operators):
            if total is None or len(total.terms) > forms.MAX_TERMS:
                return None
            right = self.integer(expr.operands[index + 1], moment, is_scalar)
            if right is None:
                return None
            if operator == "+" or operator == "-":
                total = total.plus(right, 1 if operator == "+" else -1)
            elif operator == "*":
                total = self.algebra.times(total, right)
            elif operator == "/" and not right.terms and right.constant:
                total = self.algebra.quotient(total, right.constant)
            elif operator == "/" and right.terms:
                total = self.in_steps(total, right)
            elif operator == "**" and len(expr.operands) == 2 and right.equals(constant(2)):
                total = self.algebra.times(total, total)
            else:
                return None
        return total

    def subscripted(self, expr: Apply, moment: Moment) -> Form | None:
        """Return an element at a fixed place in a list, such as a pair of bounds."""
        access = moment.access_of(expr) if isinstance(expr.base, Name) else None
        place = None if access is None or access.site is not None else access.place
        if access is None or place is None or access.symbol is not place.symbol or place.guards:
            return None
        if len(expr.args) != 1 or access.mode != modes.READ:
            return None
        low = self.bounds.declared(place, 0, False, moment.position)
        at = self.integer(expr.args[0], moment, False)
        if low is None or at is None or low.terms or at.terms:
            return None
        return self.element(place, at.constant - low.constant, moment.position)

    def called(self, expr: Apply, moment: Moment, is_scalar: bool) -> Form | None:
        name = intrinsic_name(moment.scope, expr)
        if not name:
            return self.subscripted(expr, moment)
        if name == "size" or name == "lbound" or name == "ubound":
            return self.bounds.inquiry(name, expr.args, moment)
        if name == "int" and expr.args:
            return self.integer(expr.args[0], moment, False)
        if name not in EXTREMES and name not in REMAINDERS:
            return None
        operands: list[Form] = []
        for arg in expr.args:
            operand = self.integer(arg, moment, is_scalar)
            if operand is None:
                return None
            operands.append(operand)
        if name in EXTREMES:
            return self.algebra.extreme(EXTREMES[name], operands)
        if len(operands) != 2 or operands[1].terms or operands[1].constant <= 0:
            return None
        return self.algebra.applied(REMAINDERS[name], operands)


def _unknown(expr: Expr, moment: Moment, exact: bool) -> Form | None:
    return None
