"""The values of the expressions of one frame, as forms.

Invariant: a value is FIXED only if no thread of the region can change it.
"""

from typing import TYPE_CHECKING, Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.loops.forms import ONE, ZERO, Form, constant, form_of
from fortflow.analysis.loops.statements import intrinsic_name
from fortflow.analysis.races import regions
from fortflow.analysis.races import terms as t
from fortflow.analysis.races.designators import MAX_CHAIN
from fortflow.analysis.races.directed import Directed
from fortflow.analysis.races.locations import (
    DESCRIPTOR,
    Location,
)
from fortflow.analysis.races.regions import Region
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.lookup import find
from fortflow.source.lines import VARIES
from fortflow.syntax import directive_table as table
from fortflow.syntax import expressions as x
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import children, values_in

if TYPE_CHECKING:
    from fortflow.analysis.races.frames import Frame

MAX_OPERANDS: Final = 16
_INQUIRIES: Final = ("size", "lbound", "ubound", "allocated", "associated", "len")
_COUNTS: Final = ("omp_get_num_threads", "omp_get_max_threads", "omp_get_num_teams")
_EXACT: Final = (x.INTEGER, x.LOGICAL)


@final
class Values:
    def __init__(self, frame: "Frame") -> None:
        self.frame = frame
        self.region: Region = frame.region
        self.routine: Directed = frame.routine
        self.terms: t.Terms = frame.terms
        self._values: dict[Expr, Form] = {}

    def of(self, expr: Expr, position: int) -> Form:
        found = self._values.get(expr)
        if found is None:
            if self.routine.structure.body[position // 2].line.flags & VARIES:
                found = self._unknown("", position, t.PERSONAL)
            else:
                found = self._value(expr, position)
            self._values[expr] = found
        return found

    def _unknown(self, key: str, position: int, level: int) -> Form:
        if self.region.is_one_thread():
            level = min(level, t.DATA)
        return self.terms.unknown(key, level if self.frame.is_inside(position) else t.FIXED)

    def _value(self, expr: Expr, position: int) -> Form:
        moment = self.routine.versions.moment(position)
        if isinstance(expr, x.Paren):
            return self.of(expr.inner, position)
        if isinstance(expr, x.Literal):
            return self._literal(expr, moment.scope)
        if isinstance(expr, x.Operation):
            return self._operation(expr, position)
        if isinstance(expr, x.Unary) and expr.operator in ("+", "-", ".not."):
            operand = self.of(expr.operand, position)
            if expr.operator == ".not.":
                return t.negated(operand)
            return operand if expr.operator == "+" else operand.scaled(-1)
        counter = self._counter(expr.name, position) if isinstance(expr, x.Name) else None
        if counter is not None:
            return counter
        access = moment.access_of(expr)
        if access is not None and access.place is not None and not access.mode & modes.CALL:
            return self._variable(expr, access, access.place, position)
        if isinstance(expr, x.Name):
            return self._constant(expr, moment.scope)
        return self._called(expr, position)

    def _literal(self, expr: x.Literal, scope: sym.Scope) -> Form:
        if expr.type == x.LOGICAL:
            return ONE if expr.text.lower() == ".true." else ZERO
        value = evaluate(expr, scope) if expr.type == x.INTEGER else None
        return self.terms.literal(expr.text) if value is None else constant(value)

    def _constant(self, expr: x.Name, scope: sym.Scope) -> Form:
        symbol = find(scope, expr.name)
        is_known = symbol is not None and symbol.kind == sym.CONSTANT and not symbol.varies
        initial = symbol.initial if symbol is not None and is_known else None
        if isinstance(initial, x.Literal) and initial.type == x.LOGICAL:
            return self._literal(initial, scope)
        value = evaluate(expr, scope)
        return self.terms.literal("=" + expr.name) if value is None else constant(value)

    def _operation(self, expr: x.Operation, position: int) -> Form:
        terms, first = self.terms, expr.operators[0]
        values = [self.of(each, position) for each in expr.operands]
        if len(values) > MAX_OPERANDS:
            return self._unknown("", position, max([each.level() for each in values]))
        if first == ".and." or first == ".or.":
            return terms.apply(t.ALL, values) if first == ".and." else terms.any_of(values)
        total = values[0]
        for operator, right in zip(expr.operators, values[1:], strict=True):
            if operator == "+" or operator == "-":
                total = total.plus(right, 1 if operator == "+" else -1)
            elif operator == "==" or operator == "/=":
                test = terms.is_zero(total.minus(right))
                total = test if operator == "==" else t.negated(test)
            elif operator in ("<", "<=", ">", ">="):
                excess = total.minus(right) if operator[0] == ">" else right.minus(total)
                total = terms.apply(t.NOT_NEGATIVE, [excess.shifted(len(operator) - 2)])
            else:
                total = terms.apply(operator, [total, right])
        return total

    def _counter(self, name: str, position: int) -> Form | None:
        loop = self.routine.structure.contexts[position].loop
        while loop is not None and self.frame.is_inside(loop.first):
            if loop.control is not None and loop.control.variable.name == name:
                return form_of(self.frame.loop(loop).counter)
            loop = loop.outer_loop()
        return None

    def _called(self, expr: Expr, position: int) -> Form:
        scope, terms = self.routine.body.scopes[position // 2], self.terms
        if not isinstance(expr, x.Apply):
            levels = [self.of(each, position).level() for each in children(expr)]
            return self._unknown("", position, max([t.FIXED, *levels]))
        name, args = intrinsic_name(scope, expr), values_in(expr.args)
        callee = expr.base.name if isinstance(expr.base, x.Name) else ""
        if callee in _COUNTS:
            return terms.threads
        if callee == self._thread_function(position):
            return form_of(terms.thread)
        if callee == "omp_get_thread_num" and self.region.kind == regions.ORPHAN:
            return terms.unknown("", t.PERSONAL)
        if name == "present" and self.frame.caller is not None and isinstance(args[0], x.Name):
            return self._presence(args[0], position)
        if name in _INQUIRIES and args:
            rest = [self.of(each, position) for each in args[1:]]
            return terms.apply(name, [self._descriptor(args[0], position), *rest])
        operands = [self.of(each, position) for each in args]
        symbol = find(scope, callee) if callee else None
        if name == "int" and operands and not operands[0].terms:
            return operands[0]
        if name or (symbol is not None and symbol.kind == sym.CONSTANT):
            return terms.apply(callee, operands)
        level = max([t.FIXED] + [each.level() for each in operands])
        return self._unknown("", position, t.PERSONAL if level == t.FIXED else max(level, t.DATA))

    def _thread_function(self, position: int) -> str:
        """Return the function that numbers the region's own threads at a position."""
        kind = self.region.kind
        if self.frame.is_inside(position) and kind == regions.TEAMS:
            return "omp_get_team_num"
        teams = [each for each in self.frame.around(position) if each.nest.has("parallel", "task")]
        return "omp_get_thread_num" if kind == regions.THREADS and len(teams) == 1 else "?"

    def _presence(self, name: x.Name, position: int) -> Form:
        symbol = find(self.routine.body.scopes[position // 2], name.name)
        caller, actual = (
            self.frame.caller,
            None if symbol is None else self.frame.actuals.get(symbol),
        )
        if actual is None or caller is None:
            is_own = symbol is not None and symbol.scope is self.routine.body.scope
            return ZERO if is_own and caller is not None else self.terms.fixed("has " + name.name)
        if isinstance(actual, x.Name):
            given = find(caller.routine.body.scopes[self.frame.called_at // 2], actual.name)
            if given is not None and given.attributes & sym.OPTIONAL:
                return caller.values._presence(actual, self.frame.called_at)
        return ONE

    def _descriptor(self, expr: Expr, position: int) -> Form:
        location = self.frame.designators.locate(expr, position)
        if location is None or not location.is_shared():
            return self._unknown("", position, t.DATA)
        path = f"{location.path()}%{DESCRIPTOR}"
        if (location.key, path) in self.region.written.exact:
            return self._unknown("", position, t.PERSONAL)
        return self.terms.apply(location.key + path, location.subscripts())

    def _variable(self, expr: Expr, access: Access, place: Place, position: int) -> Form:
        location, region = self.frame.designators.locate(expr, position), self.region
        is_exact = place.type().base in _EXACT
        if access.symbol is not None and access.symbol.attributes & sym.THREADPRIVATE:
            return self._unknown("", position, t.PERSONAL if is_exact else t.DATA)
        is_shared = location is not None and location.is_shared() and self.frame.is_inside(position)
        if location is not None and is_shared:
            if not region.written.overlap(location.key, location.path()):
                return self._steady(expr, location, place, position)
            if not region.is_one_thread():
                return self._unknown("", position, self._changing(location, place, position))
        if isinstance(expr, x.Name) and access.whole and self.frame.chain < MAX_CHAIN:
            self.frame.chain += 1
            found = self._held(place, is_exact, position)
            self.frame.chain -= 1
            return found
        return self._unknown("", position, self._doubt(is_exact, position))

    def _changing(self, location: Location, place: Place, position: int) -> int:
        """Return the level of shared data that the region writes. A flag or a ticket selects."""
        base = place.type().base
        if base != x.LOGICAL and (base != x.INTEGER or location.subscripts()):
            return t.DATA
        if (location.key, location.path()) not in self.region.written.exact:
            return t.DATA
        is_guarded = any(
            each.nest.has("critical", "atomic") for each in self.frame.around(position)
        )
        return t.PERSONAL if is_guarded or self.frame.caller is not None else t.DATA

    def _steady(self, expr: Expr, location: Location, place: Place, position: int) -> Form:
        """Return a value that the region does not change."""
        symbol, caller = place.symbol, self.frame.caller
        if isinstance(expr, x.Name) and symbol is not None and symbol.rank == 0:
            if caller is not None and symbol in self.frame.actuals:
                return caller.values.of(self.frame.actuals[symbol], self.frame.called_at)
            if caller is None and place.outer is None and self.frame.chain < MAX_CHAIN:
                self.frame.chain += 1
                found = self._defined(place, 2 * self.region.first)
                self.frame.chain -= 1
                if found is not None:
                    return found
                return self._version(place, 2 * self.region.first, t.FIXED)
        operator = location.key + location.path()
        if symbol is not None and symbol.rank == 1 and place.type().base == x.INTEGER:
            self.terms.tables.add(operator)
        found = self.terms.apply(operator, location.subscripts())
        if caller is not None and not place.variable.traits & places.TRANSIENT:
            self.terms.settings.update(found.terms)
        return found

    def _held(self, place: Place, is_exact: bool, position: int) -> Form:
        """Return the value of a variable that no other thread writes."""
        routine, symbol, caller = self.routine, place.symbol, self.frame.caller
        if self._is_linear(place.name, position):
            return self._unknown("", position, t.DATA)
        found = self._defined(place, position)
        if found is not None:
            return found
        writes = routine.history.writes(place)
        last, loop = writes.before(position), routine.versions.changing_loop(place, position)
        is_unchanged = loop is None or not self.frame.is_inside(loop.first)
        if not self.frame.is_inside(position) or (
            caller is None and is_unchanged and not self.frame.is_inside(last)
        ):
            return self._version(place, position, t.FIXED)
        actual = None if symbol is None else self.frame.actuals.get(symbol)
        if caller is not None and last < 0 and is_unchanged and actual is not None:
            return caller.values.of(actual, self.frame.called_at)
        level = self._doubt(
            is_exact, last if last >= 0 and self.frame.is_inside(last) else position
        )
        for write in [last, writes.before(last)] if is_exact else []:
            stmt = routine.structure.statement(max(write, 0))
            if write >= 0 and isinstance(stmt, s.Assignment):
                level = max(level, self.of(stmt.value, write).level())
        return self._version(place, position, level)

    def _version(self, place: Place, position: int, level: int) -> Form:
        number = self.routine.versions.at(place, position).number
        level = min(level, t.DATA) if self.region.is_one_thread() else level
        return self.terms.unknown(f"{self.frame.number}.{number}", level)

    def _is_linear(self, name: str, position: int) -> bool:
        nests = self.routine.around(position // 2, self.region.family)
        return any(name in self.routine.listed(each, "linear") for each in nests)

    def _defined(self, place: Place, position: int) -> Form | None:
        """Return what one assignment, which this thread has made, gave an integer or a logical."""
        routine, symbol = self.routine, place.symbol
        if symbol is None or symbol.rank or place.type().base not in _EXACT:
            return None
        made = routine.versions.definition(place, position)
        stmt = None if made < 0 else routine.structure.statement(made)
        if not isinstance(stmt, s.Assignment):
            return None
        if routine.versions.moment(made).place_of(stmt.target) is not place:
            return None
        nests = routine.around(made // 2, self.region.family)
        if nests and 2 * nests[-1].last + 1 < position:
            return None
        return self.of(stmt.value, made)

    def _doubt(self, is_exact: bool, position: int) -> int:
        """Return the level of what is computed here. Outside iterations it may name a thread."""
        if not is_exact or not self.region.is_team():
            return t.DATA
        is_shared_out = any(
            e.directive.association == table.LOOP for e in self.frame.around(position)
        )
        return t.DATA if is_shared_out else t.PERSONAL
