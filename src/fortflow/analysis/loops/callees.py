"""What the routines of one file do with their dummy arrays, section by section.

Effect summaries take an array as one value, so they cannot tell that a loop fills it. Only the
caller's own file is asked, since that is all that a worker holds.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.places import VOLATILE, Variable
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.loops.arguments import Polynomial, Treatment, is_contiguous
from fortflow.analysis.loops.forms import ONE, ZERO, Atom, Form
from fortflow.analysis.loops.history import may_be_aliased
from fortflow.analysis.loops.reductions import reduction_operator
from fortflow.analysis.loops.routine import Options
from fortflow.analysis.loops.structure import NEVER
from fortflow.analysis.loops.verdicts import Loops
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.directives import listed_names
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import VARIES
from fortflow.syntax.statements import Directive

MAX_DEPTH: Final = 6  # of calls that are followed


@final
class Callees:
    """`flows` gives the routine of the file that has a key, if just one has it."""

    def __init__(self, flows: Callable[[str], Flow | None]) -> None:
        self.flows = flows
        self.callees: dict[str, Callee | None] = {}
        self.known: dict[tuple[str, int, str], Treatment | None] = {}
        self.open: set[str] = set()

    def treatment(self, key: str, position: int, root: str) -> Treatment | None:
        if (key, position, root) not in self.known:
            if key in self.open or len(self.open) >= MAX_DEPTH:
                return None
            self.open.add(key)
            callee = self.callee(key)
            found = None
            if callee is not None:
                found = callee.outside(root) if root else callee.treatment(position)
            self.known[key, position, root] = found
            self.open.remove(key)
        return self.known[key, position, root]

    def release(self) -> None:
        """They all refer back to this, and would otherwise wait for the collector."""
        for callee in self.callees.values():
            if callee is not None:
                callee.loops.release()
        self.callees.clear()

    def callee(self, key: str) -> "Callee | None":
        if key not in self.callees:
            flow = self.flows(key)
            self.callees[key] = None
            if flow is not None and has_one_header(flow.body):
                options = Options(set(), True, self.treatment).plain()
                self.callees[key] = Callee(Loops(flow, options))
        return self.callees[key]


def has_one_header(body: Body) -> bool:
    unit = body.scope.header or body.unit
    if body.unit.entries or unit.line.flags & VARIES:
        return False
    symbols = [body.scope.symbols.get(name.name) for name in unit.dummies]
    return not any(each.varies & ~sym.OTHER_BOUNDS for each in symbols if each is not None)


@final
class Callee:
    def __init__(self, loops: Loops) -> None:
        self.loops = loops
        self.routine = routine = loops.routine
        body = routine.body
        self.dummies: list[Variable | None] = []
        self.positions: dict[Atom, int] = {}  # by their values on entry
        for position, name in enumerate((body.scope.header or body.unit).dummies):
            symbol = body.scope.symbols.get(name.name)
            variable = None if symbol is None else body.variables.get(symbol)
            self.dummies.append(variable)
            if variable is not None:
                self.positions[routine.versions.at(variable.data, -1)] = position
        # What declarations read is read before any statement runs.
        self.in_bounds = {each.symbol for each in body.accesses if each.declares}
        self.copied: set[str] | None = None

    def treatment(self, position: int) -> Treatment | None:
        routine = self.routine
        variable = self.dummies[position] if 0 <= position < len(self.dummies) else None
        symbol = None if variable is None else variable.data.symbol
        if variable is None or symbol is None or routine.structure.irregular:
            return None
        if symbol.attributes & (sym.POINTER | sym.ALLOCATABLE | sym.VALUE | sym.VOLATILE):
            return None
        found, coverage = Treatment(), routine.coverage(variable)
        uses = routine.uses.of(variable).uses
        last = 2 * len(routine.structure.body) - 1
        is_hidden = symbol in self.in_bounds or routine.is_read_unseen(variable, 0, last)
        is_covered = all(use.writes or coverage.is_covered(use, 0) for use in uses)
        found.reads_first = is_hidden or not is_covered
        found.fills = coverage.is_whole(variable, [f for f in coverage.facts if f.until == NEVER])
        self.measure(found, variable, symbol.rank)
        if found.size is None and symbol.rank == 1 and is_contiguous(variable.data):
            found.size = None if found.fills else self.reach(variable, symbol)
        if self.shows_all_uses(variable, symbol):
            found.operator = reduction_operator(routine.uses, uses)
            found.base = variable.data.type().base
            if not found.fills:
                self.slice(found, variable, symbol, True)
            found.takes_in_place = len(found.slices) > 0 and not is_contiguous(variable.data)
        return found

    def outside(self, root: str) -> Treatment | None:
        """Return the slices of a module's or a host's array, if it alone touches that."""
        routine, flow = self.routine, self.routine.history.flow
        variable = routine.variable(root)
        symbol = None if variable is None else variable.data.symbol
        if variable is None or symbol is None or routine.structure.irregular:
            return None
        if symbol in self.in_bounds or may_be_aliased(variable.data):
            return None
        if variable.traits & VOLATILE or any(each.pointer for each in variable.places):
            return None
        for outcome in flow.outcomes:
            hit = flow.question(variable.data).unseen(outcome)
            if hit.reads or hit.writes:
                return None
        found = Treatment()
        self.slice(found, variable, symbol, False)
        return found

    def shows_all_uses(self, variable: Variable, symbol: Symbol) -> bool:
        """Tell whether only the statements that name a dummy touch it."""
        is_reset = symbol.attributes & (sym.INTENT_IN | sym.INTENT_OUT) == sym.INTENT_OUT
        return not is_reset and self.has_no_other_name(variable, symbol)

    def has_no_other_name(self, variable: Variable, symbol: Symbol) -> bool:
        body = self.routine.body
        if symbol in self.in_bounds or may_be_aliased(variable.data):
            return False
        return not body.unit.contains or not is_named_inside(body.scope, symbol.name)

    def measure(self, found: Treatment, variable: Variable, rank: int) -> None:
        values = self.routine.values
        size: Form | None = ONE if rank >= 0 else None
        for dimension in range(rank):
            low = values.bounds.declared(variable.data, dimension, False, 0)
            high = values.bounds.declared(variable.data, dimension, True, 0)
            extent = None if low is None or high is None else high.minus(low).shifted(1)
            found.extents.append(self.polynomial(extent))
            size = None if size is None or extent is None else values.algebra.times(size, extent)
        found.size = self.polynomial(size)

    def reach(self, variable: Variable, symbol: Symbol) -> Polynomial | None:
        """Return the elements up to the last that is touched, for a list of assumed size."""
        routine, values = self.routine, self.routine.values
        low = values.bounds.declared(variable.data, 0, False, 0)
        is_open = values.bounds.declared(variable.data, 0, True, 0) is None
        if low is None or not is_open or not self.has_no_other_name(variable, symbol):
            return None
        last: Form | None = None
        for use in routine.uses.of(variable).uses:
            high = routine.uses.box(use).span(0, 0).high
            assumed = routine.known.assumptions(use.position)
            tops = [] if high is None else values.algebra.extremes(high, True, 1, None, assumed)
            if not tops or (last is not None and last.terms != tops[0].terms):
                return None
            last = tops[0] if last is None or tops[0].constant > last.constant else last
        return None if last is None else self.polynomial(last.minus(low).shifted(1))

    def slice(self, found: Treatment, variable: Variable, symbol: Symbol, from_zero: bool) -> None:
        """Find the dimensions in which dummies decide all the subscripts."""
        routine = self.routine
        uses = routine.uses.of(variable).uses
        descriptor = variable.data.descriptor
        boxes = [routine.uses.box(use) for use in uses if use.writes or use.place is not descriptor]
        for dimension in range(symbol.rank if boxes else 0):
            bounds = routine.values.bounds
            origin = bounds.declared(variable.data, dimension, False, 0) if from_zero else ZERO
            spans = [box.span(0, dimension) for box in boxes]
            ends = [end for span in spans for end in (span.low, span.high) if end is not None]
            if origin is None or len(ends) < 2 * len(spans) or not ends[0].terms:
                continue
            if any(end.terms != ends[0].terms for end in ends):
                continue
            offsets = [end.constant for end in ends]
            first = self.polynomial(Form(min(offsets), ends[0].terms).minus(origin))
            last = self.polynomial(Form(max(offsets), ends[0].terms).minus(origin))
            if (
                first is not None
                and last is not None
                and not self.may_be_copied(variable.data.name)
            ):
                found.slices[dimension] = (first, last)

    def may_be_copied(self, name: str) -> bool:
        """Tell whether a directive, now or later, has a clause that moves all of an array."""
        if self.copied is None:
            self.copied = set()
            for index in self.loops.indexes():
                self.copied.update(self.loops.verdict(index).variables)
            for stmt in self.routine.structure.body:
                for form in stmt.forms() if isinstance(stmt, Directive) else []:
                    for clause in [each for each in form.clauses if each.name != "shared"]:
                        self.copied.update(listed_names(self.routine.body.scope, clause))
        return name in self.copied

    def polynomial(self, form: Form | None) -> Polynomial | None:
        if form is None or any(atom not in self.positions for atom in form.atoms()):
            return None
        terms: Polynomial = [(form.constant, [])]
        for atom, factor in form.terms.items():
            terms.append((factor, [self.positions[each] for each in atom.factors or [atom]]))
        return terms
