"""A routine as a walk enters it: what its designators name, and what its expressions are.

Invariant: a value is FIXED only if no thread of the region can change it, and a location is
shared only if all of them reach the same one.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import Place, Variable
from fortflow.analysis.directives.regions import Nest
from fortflow.analysis.loops.boxes import chain_of
from fortflow.analysis.loops.footprints import selector_of
from fortflow.analysis.loops.forms import ONE, ZERO, Atom, Form, constant, form_of
from fortflow.analysis.loops.statements import Reference, intrinsic_name
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.versions import is_within
from fortflow.analysis.races import regions
from fortflow.analysis.races import terms as t
from fortflow.analysis.races.directed import Directed, directive_of
from fortflow.analysis.races.locations import (
    DESCRIPTOR,
    Index,
    Location,
    Part,
    key_of,
    seen_through,
)
from fortflow.analysis.races.regions import Region
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import VARIES
from fortflow.syntax import directive_table as table
from fortflow.syntax import expressions as x
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import children, names_in, values_in

MAX_CHAIN: Final = 12  # temporaries and associate names that are followed, each through the next
MAX_OPERANDS: Final = 16
_INQUIRIES: Final = ("size", "lbound", "ubound", "allocated", "associated", "len")
_COUNTS: Final = ("omp_get_num_threads", "omp_get_max_threads", "omp_get_num_teams")
_EXACT: Final = (x.INTEGER, x.LOGICAL)
_OTHER_STORAGE: Final = sym.ABSENT | sym.OTHER_MEANING | sym.OTHER_ATTRIBUTES
_NO_ACTUALS: Final[dict[Symbol, Expr]] = {}


@final
class Loop:
    """A counted loop inside the region."""

    def __init__(self, name: str, counter: Atom, start: Form, end: Form, step: Form) -> None:
        self.name = name
        self.counter = counter
        self.start = start
        self.end = end
        self.step = step


@final
class Entered:
    """The region of a directive, in one frame."""

    def __init__(self, frame: "Frame", nest: Nest) -> None:
        self.frame = frame
        self.nest = nest
        self.directive = directive_of(nest)


@final
class Frame:
    def __init__(self, region: Region, routine: Directed) -> None:
        self.region = region
        self.routine = routine
        self.terms = region.terms
        self.number = region.frames
        region.frames += 1
        self.caller: Frame | None = None
        self.site: Site | None = None
        self.called_at = 0  # the position in the caller
        self.depth = 0
        self.actuals = _NO_ACTUALS
        self._values: dict[Expr, Form] = {}
        self._loops: dict[Context, Loop] = {}
        self._lows: dict[Symbol, list[Form]] = {}
        self._entered: dict[Nest, Entered] = {}
        self._passed: dict[Symbol, Location | None] = {}
        self._chain = 0

    def call(
        self, site: Site, position: int, callee: Directed, actuals: dict[Symbol, Expr]
    ) -> "Frame":
        frame = Frame(self.region, callee)
        frame.caller, frame.site, frame.called_at = self, site, position
        frame.depth, frame.actuals = self.depth + 1, actuals
        return frame

    def is_running(self, key: str) -> bool:
        """Tell whether a routine is one of the callees that lead to this frame."""
        frame: Frame = self
        while frame.caller is not None:
            if frame.routine.body.scope.key == key:
                return True
            frame = frame.caller
        return False

    def is_inside(self, position: int) -> bool:
        return self.caller is not None or position >= 2 * self.region.first

    # Directives and loops.

    def enter(self, nest: Nest) -> Entered:
        found = self._entered.get(nest)
        if found is None:
            found = self._entered[nest] = Entered(self, nest)
        return found

    def around(self, position: int) -> list[Entered]:
        """Return the directives of the region that govern a position, from the outside in."""
        nests = self.routine.around(position // 2, self.region.family)
        own = [self.enter(each) for each in nests if self.is_inside(2 * each.first)]
        return own if self.caller is None else self.caller.around(self.called_at) + own

    def loop(self, context: Context) -> Loop:
        found = self._loops.get(context)
        if found is None:
            control, position = context.control, 2 * context.index
            assert control is not None
            start, end = self.value(control.low, position), self.value(control.high, position)
            step = ONE if control.step is None else self.value(control.step, position)
            found = Loop(control.variable.name, self.terms.counter(), start, end, step)
            self._loops[context] = found
        return found

    def loops_at(self, position: int) -> list[Loop]:
        """Return the counted loops of the region round a position, from the inside out."""
        found: list[Loop] = []
        context = self.routine.structure.contexts[position].loop
        while context is not None and self.is_inside(context.first):
            found += [] if context.control is None else [self.loop(context)]
            context = context.outer_loop()
        return found if self.caller is None else found + self.caller.loops_at(self.called_at)

    # Locations.

    def locate(self, expr: Expr, position: int) -> Location | None:
        access = self.routine.versions.moment(position).access_of(expr)
        place, symbol = (None, None) if access is None else (access.place, access.symbol)
        if access is None or place is None or symbol is None:
            return None
        reference, names = Reference(expr), access.name.split("%")
        subscripts, chain = reference.subscripts, chain_of(place)
        if reference.is_remote or reference.has_substring or len(names) != len(subscripts):
            return None
        base = self.base(symbol, place.variable, names[0], position)
        if base is None or len(chain) < len(names):
            return None
        if base.is_own:
            return base
        found = base.with_parts(list(base.parts))
        last = self._select(found, symbol, self._indexes(found, subscripts[0], position))
        if last is None:
            return None
        found.parts[-1] = last
        for offset in range(1, len(names)):
            component = chain[len(chain) - len(names) + offset].symbol
            if component is None:
                return None
            indexes = self._indexes(found, subscripts[offset], position)
            found.parts.append(self._part(names[offset], component).with_indexes(indexes))
        return found

    def named(self, name: str, position: int) -> Location | None:
        """Return all of the variable that a clause names."""
        body = self.routine.body
        symbol = find(body.scopes[position // 2], name)
        variable = None if symbol is None else body.variables.get(symbol)
        if symbol is None or (variable is None and not symbol.attributes & sym.ASSOCIATE):
            return None
        if variable is None:
            return self._selected(name, position)
        return self.base(symbol, variable, name, position)

    def base(self, symbol: Symbol, variable: Variable, name: str, position: int) -> Location | None:
        """Return what the first name of a designator stands for."""
        attributes, region = symbol.attributes, self.region
        if symbol.kind != sym.VARIABLE or attributes & (sym.POINTEE | sym.COARRAY):
            return None
        if not variable.traits & places.TRANSIENT and symbol.varies & _OTHER_STORAGE:
            return None  # the given configuration may have another, which is THREADPRIVATE
        owner = self.routine.owner(name, variable, position // 2, region.family)
        is_copy = owner is not None and self.is_inside(2 * owner.first)
        if attributes & sym.ASSOCIATE and not is_copy:
            return self._selected(name, position)
        if symbol in self.actuals and not attributes & sym.VALUE and not is_copy:
            return self.passed(symbol)
        found = Location(key_of(variable), variable, [self._part(name, symbol)])
        found.is_own = attributes & sym.THREADPRIVATE != 0 or self._is_local(symbol, variable)
        if owner is not None and is_copy:
            found.copied_at = 2 * owner.first
            found.is_own |= self.caller is not None or region.kind != regions.TASKS
        return found

    def passed(self, dummy: Symbol) -> Location | None:
        if dummy not in self._passed:
            assert self.caller is not None
            found = self.caller.locate(self.actuals[dummy], self.called_at)
            self._passed[dummy] = None if found is None or found.is_strided else found
        return self._passed[dummy]

    def _is_local(self, symbol: Symbol, variable: Variable) -> bool:
        if not variable.traits & places.TRANSIENT and not variable.traits & places.UNSEEN_STORAGE:
            return False
        if self.caller is not None:
            return self.is_running(symbol.scope.owner().key)
        is_in_block = symbol.scope.kind == sym.CONSTRUCT_SCOPE
        return is_in_block and not is_within(
            self.routine.body.scopes[self.region.first], symbol.scope
        )

    def _selector(self, name: str, position: int) -> tuple[Expr | None, int]:
        structure = self.routine.structure
        context = structure.contexts[position]
        while context.outer is not None:
            made = 2 * (context if context.choice is None else context.choice.arms[0]).index
            if context.branch is None and made < position:
                selector = selector_of(structure.body[made // 2], name)
                if selector is not None:
                    return selector, made
            context = context.outer
        return None, 0

    def _selected(self, name: str, position: int) -> Location | None:
        selector, made = self._selector(name, position)
        if selector is None or self._chain >= MAX_CHAIN:
            return None
        self._chain += 1
        found = self.locate(selector, made)
        self._chain -= 1
        return None if found is None or found.is_strided else found

    def _select(self, base: Location, symbol: Symbol, indexes: list[Index]) -> Part | None:
        """Apply the subscripts of a designator's first name."""
        last = base.parts[-1]
        is_view = symbol.attributes & sym.ASSOCIATE != 0 or symbol in self.actuals
        keeps_bounds = symbol.attributes & (sym.ASSOCIATE | sym.ALLOCATABLE | sym.POINTER) != 0
        if not is_view or (keeps_bounds and not last.indexes):
            return last.with_indexes(indexes)
        if symbol.rank <= 0:
            return None if indexes or symbol.rank < 0 else last
        if indexes and len(indexes) != symbol.rank:
            return None
        lows = [ONE] * symbol.rank if keeps_bounds else self._lower_bounds(symbol)
        return seen_through(last, lows, indexes)

    def _part(self, name: str, symbol: Symbol) -> Part:
        return Part(name, [], self._lower_bounds(symbol), symbol.attributes & sym.POINTER != 0)

    def _lower_bounds(self, symbol: Symbol) -> list[Form]:
        found = self._lows.get(symbol)
        if found is None:
            found = self._lows[symbol] = []
            for dimension, bound in enumerate(symbol.shape or []):
                if symbol.attributes & (sym.ALLOCATABLE | sym.POINTER):
                    found.append(self.terms.fixed(f"lbound {symbol.key()} {dimension}"))
                elif isinstance(bound, x.Range) and bound.low is not None:
                    found.append(self._declared(bound.low, symbol))
                else:
                    found.append(ONE)
        return found

    def _declared(self, bound: Expr, array: Symbol) -> Form:
        value, caller = evaluate(bound, array.scope), self.caller
        if value is not None:
            return constant(value)
        level = t.FIXED
        for name in names_in([bound]):
            symbol = find(array.scope, name.name)
            if caller is not None and symbol is not None and symbol in self.actuals:
                given = caller.value(self.actuals[symbol], self.called_at)
                if name is bound:
                    return given
                is_number = symbol.type is None or symbol.type.base != sym.DERIVED
                level = t.DATA if given.level() and is_number else level
        return self.terms.unknown(f"bound {self.number} {id(bound)}", level)

    def _indexes(self, location: Location, args: list[Expr], position: int) -> list[Index]:
        found: list[Index] = []
        for arg in args:
            if not isinstance(arg, x.Range):
                point = self.value(arg, position)
                found.append(Index(point, point, False))
                continue
            low = None if arg.low is None else self.value(arg.low, position)
            high = None if arg.high is None else self.value(arg.high, position)
            if arg.step is None:
                found.append(Index(low, high, True))
            else:
                first = low or self.terms.unknown("", t.DATA)
                found.append(Index(first, first, False))
                location.is_strided = True
        return found

    # Values.

    def value(self, expr: Expr, position: int) -> Form:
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
        return self.terms.unknown(key, level if self.is_inside(position) else t.FIXED)

    def _value(self, expr: Expr, position: int) -> Form:
        moment = self.routine.versions.moment(position)
        if isinstance(expr, x.Paren):
            return self.value(expr.inner, position)
        if isinstance(expr, x.Literal):
            return self._literal(expr, moment.scope)
        if isinstance(expr, x.Operation):
            return self._operation(expr, position)
        if isinstance(expr, x.Unary) and expr.operator in ("+", "-", ".not."):
            operand = self.value(expr.operand, position)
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
        values = [self.value(each, position) for each in expr.operands]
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
        while loop is not None and self.is_inside(loop.first):
            if loop.control is not None and loop.control.variable.name == name:
                return form_of(self.loop(loop).counter)
            loop = loop.outer_loop()
        return None

    def _called(self, expr: Expr, position: int) -> Form:
        scope, terms = self.routine.body.scopes[position // 2], self.terms
        if not isinstance(expr, x.Apply):
            levels = [self.value(each, position).level() for each in children(expr)]
            return self._unknown("", position, max([t.FIXED, *levels]))
        name, args = intrinsic_name(scope, expr), values_in(expr.args)
        callee = expr.base.name if isinstance(expr.base, x.Name) else ""
        if callee in _COUNTS:
            return terms.threads
        if callee == self._thread_function(position):
            return form_of(terms.thread)
        if callee == "omp_get_thread_num" and self.region.kind == regions.ORPHAN:
            return terms.unknown("", t.PERSONAL)
        if name == "present" and self.caller is not None and isinstance(args[0], x.Name):
            return self._presence(args[0], position)
        if name in _INQUIRIES and args:
            rest = [self.value(each, position) for each in args[1:]]
            return terms.apply(name, [self._descriptor(args[0], position), *rest])
        operands = [self.value(each, position) for each in args]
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
        if self.is_inside(position) and kind == regions.TEAMS:
            return "omp_get_team_num"
        teams = [each for each in self.around(position) if each.nest.has("parallel", "task")]
        return "omp_get_thread_num" if kind == regions.THREADS and len(teams) == 1 else "?"

    def _presence(self, name: x.Name, position: int) -> Form:
        symbol = find(self.routine.body.scopes[position // 2], name.name)
        caller, actual = self.caller, None if symbol is None else self.actuals.get(symbol)
        if actual is None or caller is None:
            is_own = symbol is not None and symbol.scope is self.routine.body.scope
            return ZERO if is_own and caller is not None else self.terms.fixed("has " + name.name)
        if isinstance(actual, x.Name):
            given = find(caller.routine.body.scopes[self.called_at // 2], actual.name)
            if given is not None and given.attributes & sym.OPTIONAL:
                return caller._presence(actual, self.called_at)
        return ONE

    def _descriptor(self, expr: Expr, position: int) -> Form:
        location = self.locate(expr, position)
        if location is None or not location.is_shared():
            return self._unknown("", position, t.DATA)
        path = f"{location.path()}%{DESCRIPTOR}"
        if (location.key, path) in self.region.written.exact:
            return self._unknown("", position, t.PERSONAL)
        return self.terms.apply(location.key + path, location.subscripts())

    def _variable(self, expr: Expr, access: Access, place: Place, position: int) -> Form:
        location, region = self.locate(expr, position), self.region
        is_exact = place.type().base in _EXACT
        if access.symbol is not None and access.symbol.attributes & sym.THREADPRIVATE:
            return self._unknown("", position, t.PERSONAL if is_exact else t.DATA)
        is_shared = location is not None and location.is_shared() and self.is_inside(position)
        if location is not None and is_shared:
            if not region.written.overlap(location.key, location.path()):
                return self._steady(expr, location, place, position)
            if not region.is_one_thread():
                return self._unknown("", position, self._changing(location, place, position))
        if isinstance(expr, x.Name) and access.whole and self._chain < MAX_CHAIN:
            self._chain += 1
            found = self._held(place, is_exact, position)
            self._chain -= 1
            return found
        return self._unknown("", position, self._doubt(is_exact, position))

    def _changing(self, location: Location, place: Place, position: int) -> int:
        """Return the level of shared data that the region writes. A flag or a ticket selects."""
        base = place.type().base
        if base != x.LOGICAL and (base != x.INTEGER or location.subscripts()):
            return t.DATA
        if (location.key, location.path()) not in self.region.written.exact:
            return t.DATA
        is_guarded = any(each.nest.has("critical", "atomic") for each in self.around(position))
        return t.PERSONAL if is_guarded or self.caller is not None else t.DATA

    def _steady(self, expr: Expr, location: Location, place: Place, position: int) -> Form:
        """Return a value that the region does not change."""
        symbol, caller = place.symbol, self.caller
        if isinstance(expr, x.Name) and symbol is not None and symbol.rank == 0:
            if caller is not None and symbol in self.actuals:
                return caller.value(self.actuals[symbol], self.called_at)
            if caller is None and place.outer is None and self._chain < MAX_CHAIN:
                self._chain += 1
                found = self._defined(place, 2 * self.region.first)
                self._chain -= 1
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
        routine, symbol, caller = self.routine, place.symbol, self.caller
        if self._is_linear(place.name, position):
            return self._unknown("", position, t.DATA)
        found = self._defined(place, position)
        if found is not None:
            return found
        writes = routine.history.writes(place)
        last, loop = writes.before(position), routine.versions.changing_loop(place, position)
        is_unchanged = loop is None or not self.is_inside(loop.first)
        if not self.is_inside(position) or (
            caller is None and is_unchanged and not self.is_inside(last)
        ):
            return self._version(place, position, t.FIXED)
        actual = None if symbol is None else self.actuals.get(symbol)
        if caller is not None and last < 0 and is_unchanged and actual is not None:
            return caller.value(actual, self.called_at)
        level = self._doubt(is_exact, last if last >= 0 and self.is_inside(last) else position)
        for write in [last, writes.before(last)] if is_exact else []:
            stmt = routine.structure.statement(max(write, 0))
            if write >= 0 and isinstance(stmt, s.Assignment):
                level = max(level, self.value(stmt.value, write).level())
        return self._version(place, position, level)

    def _version(self, place: Place, position: int, level: int) -> Form:
        number = self.routine.versions.at(place, position).number
        level = min(level, t.DATA) if self.region.is_one_thread() else level
        return self.terms.unknown(f"{self.number}.{number}", level)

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
        return self.value(stmt.value, made)

    def _doubt(self, is_exact: bool, position: int) -> int:
        """Return the level of what is computed here. Outside iterations it may name a thread."""
        if not is_exact or not self.region.is_team():
            return t.DATA
        is_shared_out = any(e.directive.association == table.LOOP for e in self.around(position))
        return t.DATA if is_shared_out else t.PERSONAL
