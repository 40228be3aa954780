"""Chooses the clause that gives each thread its own copy of a variable.

Invariant: a clause is given only if each read, in the loop and after it, then sees what it
would in the serial loop.
"""

from typing import Final, final

from fortflow.analysis.accesses.places import Place, Variable
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.arguments import is_contiguous
from fortflow.analysis.loops.coverage import Coverage
from fortflow.analysis.loops.dependence import Tester
from fortflow.analysis.loops.facts import Fact
from fortflow.analysis.loops.privacy import NUMBERS, indirect_components
from fortflow.analysis.loops.reasons import Reason, spot_of
from fortflow.analysis.loops.reductions import reduction_operator
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.loops.verdict import Verdict
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.syntax.statements import Assignment

SMALL_ARRAY: Final = 1024  # elements that are worth copying to write a few of them


@final
class Copies:
    def __init__(self, routine: Routine, loop: Context, tester: Tester, verdict: Verdict) -> None:
        self.routine = routine
        self.loop = loop
        self.tester = tester
        self.verdict = verdict
        self.uses = routine.uses
        self.known = routine.known
        self.scope = routine.body.scopes[loop.index]
        self.always_runs = tester.counter.trips() > 0

    def give(self, variable: Variable, own: list[Use], uses: list[Use]) -> bool:
        """Try each clause that gives a thread its own, and tell whether one is right."""
        routine, loop, verdict = self.routine, self.loop, self.verdict
        name = routine.clause_name(variable, uses, loop)
        if not name:
            return False
        coverage = routine.coverage(variable)
        writes = [use for use in own if use.writes]
        reshapes = any(use.place.is_descriptor for use in writes)
        exposed = [
            use
            for use in own
            if not use.writes
            and not coverage.is_covered(use, loop.depth)
            and (reshapes or not use.place.is_descriptor)
        ]
        is_fresh = all(self.sees_no_other_iteration(coverage, each, writes) for each in exposed)
        is_pointer = variable.data.pointer is not None
        keeps_status = reshapes and self.status_is_read(variable, writes)
        has_addresses = not is_pointer and len(indirect_components(variable.data.type())) > 0
        is_live = keeps_status if is_pointer else routine.is_live(variable, loop, False)
        is_fresh &= is_pointer or not keeps_status
        if is_fresh and not is_live:
            (verdict.firstprivate if exposed or has_addresses else verdict.private).append(name)
        elif self.reduce(variable, name, own):
            pass
        elif step := routine.values.inductions.step(variable.data, loop):
            verdict.linear.append((name, step))
        elif not is_fresh or has_addresses or not self.can_return(variable.data, writes):
            return False
        elif not self.not_repeated(coverage, writes, coverage.at_ends.get(loop, [])):
            verdict.lastprivate.append(name)
            if exposed or not self.always_runs or not self.overwrites(coverage, variable):
                verdict.firstprivate.append(name)
        elif self.is_only_assigned(variable, writes):
            verdict.conditional.append(name)
            verdict.firstprivate += [name] if exposed else []
        else:
            return False
        verdict.variables[name] = variable
        return True

    def give_on_trust(self, variable: Variable, uses: list[Use]) -> bool:
        """Give a copy that the user asks for, which starts as the original if it may be read."""
        routine, trust = self.routine, self.routine.trust
        if variable.data.name not in trust.private:
            return False
        name = routine.clause_name(variable, uses, self.loop)
        if name and trust.is_private(variable.data.name):
            self.verdict.firstprivate.append(name)
            self.verdict.variables[name] = variable
        return name != ""

    def status_is_read(self, variable: Variable, writes: list[Use]) -> bool:
        """An array that stays allocated, whatever its shape, can be deallocated afterwards."""
        routine, loop = self.routine, self.loop
        if not routine.is_live(variable, loop, True):
            return False
        if routine.is_reached_unseen(variable) or routine.coverage(variable).shape.cross(loop.last):
            return True
        for use in writes:
            assigns = isinstance(routine.structure.statement(use.position), Assignment)
            if use.place.is_descriptor and (not assigns or use.access.site is not None):
                return True
            if use.place.is_descriptor and use.place is not variable.data.descriptor:
                return True
        return variable.data.pointer is not None or not routine.is_allocated(variable.data, loop)

    def can_return(self, place: Place, writes: list[Use]) -> bool:
        """gfortran copies a last value back as bytes, without asking for strides or for status."""
        if place.pointer is not None:
            return True
        if self.is_wasteful(place, writes):
            return False
        if place.descriptor is None:
            return is_contiguous(place)
        for use in writes:
            if self.uses.is_assigned(use) and self.is_unconditional(use.position):
                return True
        return self.routine.is_allocated(place, self.loop)

    def is_unconditional(self, position: int) -> bool:
        structure = self.routine.structure
        context = structure.contexts[position]
        while context is not self.loop and self.known.of(context).decides:
            if self.known.of(context).guards:
                return False
            context = context.opening()
        is_optional = structure.is_optional(structure.statement(position).line)
        return context is self.loop and not is_optional and structure.until(position) > context.last

    def sees_no_other_iteration(self, coverage: Coverage, read: Use, writes: list[Use]) -> bool:
        """A write is harmless if each iteration first writes all of it, or all of the read."""
        depth, known = self.loop.depth, self.known
        options = [
            guards
            for covered, guards in coverage.unless.get(read, [])
            if covered >= depth and all(known.level(guard) < depth for guard in guards)
        ]
        for guards in options:
            writes = [w for w in writes if not all(known.is_under(w.position, g) for g in guards)]
        facts = [f for near, found in coverage.before.get(read, []) if near >= depth for f in found]
        return not self.tester.dependences(self.not_repeated(coverage, writes, facts), [read], 1)

    def not_repeated(self, coverage: Coverage, writes: list[Use], facts: list[Fact]) -> list[Use]:
        """Return the writes whose elements the facts do not have every iteration write."""
        depth, known = self.loop.depth, self.known
        steady = [
            fact
            for fact in facts
            if fact.box.level() < depth and all(known.level(g) < depth for g in fact.guards)
        ]
        found: list[Use] = []
        for write in writes:
            box, assumed = self.uses.box(write), known.assumptions(write.position)
            fitting = [f for f in steady if coverage.geometry.contains(f.box, box, assumed)]
            if not any(all(known.is_under(write.position, g) for g in f.guards) for f in fitting):
                found.append(write)
        return found

    def overwrites(self, coverage: Coverage, variable: Variable) -> bool:
        return coverage.is_whole(variable, coverage.at_ends.get(self.loop, []))

    def is_only_assigned(self, variable: Variable, writes: list[Use]) -> bool:
        """Only assignments to the name itself tell a compiler which iteration was the last."""
        symbol = variable.data.symbol
        if symbol is None or symbol.rank or variable.data.descriptor is not None:
            return False
        if variable.data.type().base not in NUMBERS:
            return False
        plain = [
            self.uses.is_assigned(w) and w.access.whole and w.access.symbol is symbol
            for w in writes
        ]
        return all(plain)

    def reduce(self, variable: Variable, name: str, uses: list[Use]) -> bool:
        place, symbol = variable.data, variable.data.symbol
        base = place.type().base
        if symbol is None or place.pointer is not None or base not in NUMBERS:
            return False
        plain = self.uses.plain(variable).within(self.loop.first, self.loop.last)
        operator = reduction_operator(self.uses, plain)
        if not operator or any(use.access.symbol is not symbol for use in uses):
            return False
        shadow = find(self.scope, operator)
        if shadow is not None and shadow is not PERHAPS and not shadow.attributes & sym.INTRINSIC:
            return False
        writes = [use for use in uses if use.writes]
        if symbol.attributes & sym.ALLOCATABLE:
            # It must be allocated even if the loop never updates it, and stay as it is.
            updates = {use.position for use in writes if not use.place.is_descriptor}
            if any(use.position not in updates for use in writes):
                return False
            if not self.routine.is_allocated(place, self.loop):
                return False
        if self.is_wasteful(place, writes):
            return False
        rounds = base in ("real", "complex") and operator in ("+", "*")
        routine = self.routine
        if rounds and not routine.reassociates and not routine.trust.waives(reasons.ROUNDING, name):
            self.verdict.reasons.append(Reason(reasons.ROUNDING, name, spot_of(writes[0])))
        self.verdict.reductions.append((operator, name))
        return True

    def is_wasteful(self, place: Place, writes: list[Use]) -> bool:
        """Tell whether a large array would be copied for the sake of a few fixed elements."""
        if place.symbol is None or 0 <= element_count(place.symbol) <= SMALL_ARRAY:
            return False
        return all(self.is_one_element(use) for use in writes if not use.place.is_descriptor)

    def is_one_element(self, use: Use) -> bool:
        box = self.uses.box(use)
        points = [span.point() is not None for spans in box.parts for span in spans]
        return bool(points) and all(points) and box.level() < self.loop.depth
