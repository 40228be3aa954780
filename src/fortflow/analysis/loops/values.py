"""Integer expressions and conditions as forms, with scalar temporaries followed into them.

Invariant: two equal forms have one value within an iteration of the loop at their level, and
a form is the same in all iterations of any loop deeper than that. What is not certain is None.
"""

from typing import Final, final

from fortflow.analysis import modes
from fortflow.analysis.body import Access
from fortflow.analysis.loops import forms
from fortflow.analysis.loops.forms import ONE, ZERO, Atom, Form, constant, form_of
from fortflow.analysis.loops.statements import Moment, Reference
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.versions import Versions
from fortflow.analysis.places import Place
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, evaluate
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.syntax import expressions as x
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import INTEGER, Apply, Component, Expr, Name, Range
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


def intrinsic_name(scope: Scope, expr: Expr) -> str:
    """Return the name of the intrinsic function without effects that `expr` calls, or ""."""
    if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
        return ""
    name = expr.base.name
    symbol, builtin = find(scope, name), intrinsic(name)
    if symbol is not None and not symbol.attributes & sym.INTRINSIC:
        return ""
    return name if builtin is not None and builtin.standard and not builtin.effect else ""


@final
class Values:
    """With `trusts_constants` false, a named constant is an unknown value."""

    def __init__(self, versions: Versions, trusts_constants: bool) -> None:
        self.versions = versions
        self.history = versions.history
        self.structure = versions.structure
        self.body = versions.body
        self.trusts_constants = trusts_constants
        self.algebra = versions.algebra
        self.entry = Moment(-1, self.body.scope, None)
        self.counters: dict[Context, Counter] = {}
        self.assigned: dict[int, Form | None] = {}  # by the position of the assignment
        self.chain = 0

    # What a place holds.

    def held(self, place: Place, position: int) -> Form:
        """Return the value of an integer scalar."""
        last = -1 if position < 0 else self.history.writes(place).before(position)
        value = None
        if last >= 0 and self.chain < MAX_CHAIN:
            self.chain += 1
            loop = self.counting_loop(place, last, position)
            if loop is not None:
                value = form_of(self.counter(loop).atom)
            elif self.versions.definition(place, position) >= 0:
                value = self.assigned_at(place, last)
            self.chain -= 1
        return value or form_of(self.versions.at(place, position))

    def counting_loop(self, place: Place, write: int, position: int) -> Context | None:
        loop = self.structure.contexts[position].loop
        while loop is not None and 2 * loop.index >= write:
            control = loop.control
            if (
                2 * loop.index == write
                and control is not None
                and self.place_of(control.variable, self.versions.moment(write)) is place
            ):
                following = self.history.writes(place).at_or_after(position)
                return loop if following > loop.last else None
            loop = loop.outer_loop()
        return None

    def assigned_at(self, place: Place, position: int) -> Form | None:
        stmt, moment = self.structure.statement(position), self.versions.moment(position)
        if isinstance(stmt, s.Associate):
            for name, selector in stmt.pairs:
                if self.place_of(name, moment) is place:
                    return self.integer(selector, moment, False)
        if not isinstance(stmt, s.Assignment) or self.place_of(stmt.target, moment) is not place:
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
            if self.structure.is_optional(self.structure.body[loop.index].line):
                start = end = step = None
            atom = self.algebra.fresh(loop.depth, forms.COUNTER)
            counter = self.counters[loop] = Counter(atom, start, end, step)
        return counter

    # Expressions.

    def access_of(self, expr: Expr, moment: Moment) -> Access | None:
        names = isinstance(expr, Name) or isinstance(expr, Apply) or isinstance(expr, Component)
        return moment.accesses.get(expr.start) if names and moment.accesses is not None else None

    def place_of(self, expr: Expr, moment: Moment) -> Place | None:
        """Return the place that an expression names all of."""
        if moment.accesses is None and isinstance(expr, Name):
            symbol = find(moment.scope, expr.name)
            variable = None if symbol is None else self.body.variables.get(symbol)
            return None if variable is None else variable.data
        access = self.access_of(expr, moment)
        return access.place if access is not None and access.whole else None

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
        place = self.place_of(expr, moment)
        if place is not None and isinstance(expr, Name) and place.outer is None:
            type, rank = place.type(), 1 if place.symbol is None else place.symbol.rank
        else:
            operand = describe(moment.scope, expr)
            type, rank = operand.type, operand.rank
        if (type.base != INTEGER or rank != 0) and not (is_scalar and type.base == sym.NO_TYPE):
            return None
        if place is not None:
            return self.held(place, moment.position)
        if self.trusts_constants and self.access_of(expr, moment) is None:
            value = evaluate(expr, moment.scope) if self.is_literal(expr, moment) else None
            if value is not None:
                return constant(value)
        found = self.called(expr, moment, is_scalar) if isinstance(expr, Apply) else None
        atom = self.identity(expr, moment) if found is None else None
        return found if atom is None else form_of(atom)

    def is_literal(self, expr: Expr, moment: Moment) -> bool:
        """Tell whether no variable, such as a FORALL's index, hides a constant in it."""
        if isinstance(expr, Name):
            return self.access_of(expr, moment) is None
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
                total = self.quotient(total, right.constant)
            else:
                return None
        return total

    def quotient(self, form: Form, divisor: int) -> Form:
        size, sign = abs(divisor), 1 if divisor > 0 else -1
        if not form.terms:
            return constant(abs(form.constant) // size * (sign if form.constant > 0 else -sign))
        if form.constant % size == 0 and not any(f % size for f in form.terms.values()):
            terms = {atom: factor // divisor for atom, factor in form.terms.items()}
            return Form(form.constant // divisor, terms)
        return self.algebra.applied(forms.QUOTIENT, [form, constant(size)]).scaled(sign)

    def called(self, expr: Apply, moment: Moment, is_scalar: bool) -> Form | None:
        name = intrinsic_name(moment.scope, expr)
        if name == "size" or name == "lbound" or name == "ubound":
            return self.inquiry(name, expr.args, moment)
        if name not in EXTREMES and name not in REMAINDERS:
            return None
        operands: list[Form] = []
        for arg in expr.args:
            operand = self.integer(arg, moment, is_scalar)
            if operand is None:
                return None
            operands.append(operand)
        if name in EXTREMES:
            return self.extreme(EXTREMES[name], operands)
        if len(operands) != 2 or operands[1].terms or operands[1].constant <= 0:
            return None
        return self.algebra.applied(REMAINDERS[name], operands)

    def extreme(self, kind: int, operands: list[Form]) -> Form:
        if any(each.terms != operands[0].terms for each in operands):
            return self.algebra.applied(kind, operands)
        values = [each.constant for each in operands]
        return Form(min(values) if kind == forms.MINIMUM else max(values), operands[0].terms)

    def identity(self, expr: Expr, moment: Moment) -> Atom | None:
        """Return an atom for any expression whose value only its variables decide."""
        words: list[str] = []
        level = self.spell(expr, moment, words)
        return None if level < 0 else self.algebra.atom(" ".join(words), level)

    def spell(self, expr: Expr, moment: Moment, words: list[str]) -> int:
        """Add what tells its value from others. Return its level, or -1 if nothing does."""
        level = 0
        access = self.access_of(expr, moment)
        parts = children(expr)
        if access is not None and access.place is not None:
            level = self.spell_variable(access, access.place, moment, words)
            parts = [arg for args in Reference(expr).subscripts for arg in args]
            level = -1 if Reference(expr).has_substring or Reference(expr).is_remote else level
        elif isinstance(expr, Name):
            symbol, place = find(moment.scope, expr.name), self.place_of(expr, moment)
            if place is None and (symbol is None or symbol.kind != sym.CONSTANT):
                return -1
            words.append(f"{expr.name}:{'' if symbol is None else symbol.key()}")
        elif isinstance(expr, x.Literal):
            words.append(repr(expr.text) + expr.type)
        elif isinstance(expr, Apply) and intrinsic_name(moment.scope, expr):
            words.append(intrinsic_name(moment.scope, expr))
            parts = expr.args
        elif isinstance(expr, x.Operation) and not moment.has_calls:
            words += expr.operators
        elif isinstance(expr, x.Unary) and not moment.has_calls:
            words.append(expr.operator)
        elif isinstance(expr, x.Keyword) or isinstance(expr, Component):
            words.append(expr.name)
        elif isinstance(expr, Range):
            words.append(f"{expr.low is None}:{expr.high is None}")
        elif not isinstance(expr, x.Paren) and not isinstance(expr, Apply):
            return -1
        words.append("(")
        for part in parts:
            inner = -1 if level < 0 else self.spell_part(part, moment, words)
            if inner < 0:
                return -1
            level = max(level, inner)
        words.append(")")
        return level

    def spell_part(self, part: Expr, moment: Moment, words: list[str]) -> int:
        access = self.access_of(part, moment) if isinstance(part, Name) else None
        is_read = access is not None and access.mode & modes.READ != 0
        form = self.integer(part, moment, False) if is_read else None
        if form is None:
            return self.spell(part, moment, words)
        words.append(form.key())
        return form.level()

    def spell_variable(self, access: Access, place: Place, moment: Moment, words: list[str]) -> int:
        symbol = access.symbol
        if symbol is None or access.site is not None or access.mode & modes.CALL:
            return -1
        words += [symbol.key(), access.name]
        # A construct's name may have other bounds, or another selector, each time.
        level = self.versions.scope_depth(symbol.scope, moment.position)
        for each in [place] if access.mode & modes.READ else place.guards:
            atom = self.versions.at(each, moment.position)
            words.append(str(atom.number))
            level = max(level, atom.level)
        return level

    # The bounds of arrays.

    def declared(self, place: Place, dimension: int, upper: bool, position: int) -> Form | None:
        """Return a bound as its declaration, or the ALLOCATE that certainly made it, gives it."""
        symbol = place.symbol
        if symbol is None or symbol.shape is None or dimension >= len(symbol.shape):
            return None
        shape, moment = symbol.shape, self.entry
        if place.descriptor is not None and symbol.attributes & (sym.ALLOCATABLE | sym.POINTER):
            shape = self.allocated_shape(place, position)
            if dimension >= len(shape):
                return None
            moment = self.versions.moment(self.versions.definition(place.descriptor, position))
        elif symbol.scope is not self.body.scope or place.outer is not None:
            value = bounds(symbol, dimension)[1 if upper else 0]
            is_one = not upper and not isinstance(shape[dimension], Range)
            return (
                constant(value) if value is not None and (self.trusts_constants or is_one) else None
            )
        bound = shape[dimension]
        if not isinstance(bound, Range):
            return self.integer(bound, moment, True) if upper else ONE
        given = bound.high if upper else bound.low
        if given is None:
            return None if upper else ONE
        return self.integer(given, moment, True)

    def first_index(self, place: Place, dimension: int, position: int) -> Form:
        """Return the lower bound of an array that is not empty."""
        low = self.declared(place, dimension, False, position)
        return low or self.asked("lbound", place, dimension, position)

    def allocated_shape(self, place: Place, position: int) -> list[Expr]:
        """Return the bounds in the ALLOCATE that certainly made an array, if one did."""
        made = self.versions.definition(place.status(), position)
        stmt = None if made < 0 else self.structure.statement(made)
        if isinstance(stmt, s.Allocate) and not any(o.name == "stat" for o in stmt.options):
            moment = self.versions.moment(made)
            for each in stmt.objects:
                if isinstance(each, Apply) and self.place_of(each.base, moment) is place:
                    return each.args
        return []

    def inquiry(self, name: str, args: list[Expr], moment: Moment) -> Form | None:
        array = args[0] if args else None
        access = None if array is None else self.access_of(array, moment)
        place = None if array is None or isinstance(array, Apply) else self.place_of(array, moment)
        if place is None or place.symbol is None or len(args) > 2:
            return None
        if (
            access is not None
            and access.symbol is not None
            and access.symbol.attributes & sym.ASSOCIATE
        ):
            return None
        dimension: int | None = 1 if place.symbol.rank == 1 and name == "size" else None
        if len(args) == 2:
            given = args[1]
            is_dim = isinstance(given, x.Keyword) and given.name == "dim"
            value = self.integer(children(given)[0] if is_dim else given, moment, True)
            dimension = None if value is None or value.terms else value.constant
        if dimension is None or not 1 <= dimension <= place.symbol.rank:
            return None
        return self.asked(name, place, dimension - 1, max(moment.position, 0))

    def asked(self, name: str, place: Place, dimension: int, position: int) -> Form:
        """Return what SIZE, LBOUND or UBOUND gives, which for an empty array is not as declared."""
        low = self.declared(place, dimension, False, position)
        high = self.declared(place, dimension, True, position)
        if low is not None and low.equals(ONE) and name != "size":
            return ONE if name == "lbound" else self.asked("size", place, dimension, position)
        if low is not None and high is not None:
            extent = high.minus(low).shifted(1)
            if name == "size":
                return self.extreme(forms.MAXIMUM, [extent, ZERO])
            if not extent.terms and extent.constant > 0:
                return low if name == "lbound" else high
        key = f"{name} {self.versions.number(place)} {dimension}"
        root = place.variable.data.symbol
        level = 0 if root is None else self.versions.scope_depth(root.scope, position)
        for guard in place.guards:
            version = self.versions.at(guard, position)
            key, level = f"{key} {version.number}", max(level, version.level)
        return form_of(self.algebra.atom(key, level))
