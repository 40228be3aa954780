"""What keeps a directive off a parallel loop, whatever its target.

Invariant: a loop that passes means the same on several threads as its verdict says: nothing
in it or in its call tree depends on the team that runs it, or on a thread's own data.
"""

from functools import cached_property

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.directives.regions import Regions
from fortflow.analysis.loops.verdicts import Verdict
from fortflow.edit.edits import Refused
from fortflow.edit.units import is_pure
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count, element_width, length_of
from fortflow.semantics.directives import is_hint, unit_attributes
from fortflow.semantics.procedure_directives import has_variant
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import OPENMP
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Range
from fortflow.transforms.parallel.choices import Choice

STACK = 2 << 20  # bytes of copies for one thread; runtimes give it 4 MB or more by default
_STRUCTURE = 64  # bytes, where an element's size is not known


def _is_harmless(stmt: s.Directive) -> bool:
    """Tell whether it means the same on each thread of a team."""
    return is_hint(stmt) or (stmt.family == OPENMP and stmt.name == "simd")


class Surroundings:
    """The directives and constructs of one routine."""

    def __init__(self, routine: Analyses) -> None:
        self.routine, self.body = routine, routine.body.unit.body
        self.regions = Regions(routine.scope, routine.body.unit)
        self.inside = self.regions.inside

    def is_marked(self, first: int) -> bool:
        """Tell whether a directive governs a loop already."""
        nest = self.inside[first]
        if nest is not None and (nest.regions or nest.data_regions):
            return True
        return not all(map(is_hint, self.regions.holding(first)))

    @cached_property
    def _is_pure(self) -> bool:
        routine: Analyses | None = self.routine
        while routine is not None and (unit := routine.scope.header or routine.scope.unit):
            if is_pure(unit):
                return True
            routine = routine.host
        return False

    def check(self, verdict: Verdict) -> None:
        nest = self.inside[verdict.first]
        if self._is_pure:
            raise Refused("pure", "a PURE or ELEMENTAL procedure may hold no directive")
        if isinstance(self.body[verdict.first], s.Concurrent) or (nest and nest.concurrent):
            raise Refused("concurrent", "DO CONCURRENT takes no directive, and may hold none")
        for hint in self.regions.holding(verdict.first):
            raise Refused("marked", f"the directive on line {hint.line.first} must stay beside it")
        for stmt in self.body[verdict.first : verdict.last + 1]:
            if isinstance(stmt, s.Directive) and not _is_harmless(stmt):
                raise Refused("marked", f"it holds the directive on line {stmt.line.first}")
        sizes = {name: _stack_bytes(v.data.symbol) for name, v in verdict.variables.items()}
        if sum(sizes.values()) > STACK:
            largest = max(sizes, key=sizes.__getitem__)
            reason = f"a copy of '{largest}' may not fit a thread's stack; make it allocatable"
            raise Refused("stack", reason)


def _stack_bytes(symbol: Symbol | None) -> int:
    if symbol is None or symbol.attributes & (sym.ALLOCATABLE | sym.POINTER):
        return 0
    width = element_width(symbol)
    return max(element_count(symbol), 0) * (width if width >= 0 else _STRUCTURE)


def _reachable(sites: list[Site]) -> list[str]:
    """Return the keys of what the calls go to, and of the procedures that they pass."""
    keys = [target.key for site in sites for target in site.form.targets]
    return keys + [each.procedure for site in sites for each in site.form.actuals]


def _check_settled(scope: Scope, sites: list[Site]) -> None:
    for site in sites:
        if site.form.traits & modes.VARIES:
            raise Refused("cpp-branches", f"it calls {site.name}, whose meaning cpp decides")
        if has_variant(scope, site.name):
            raise _has_variant(site.name)


def _has_variant(name: str) -> Refused:
    return Refused("directive-in-callee", f"it calls {name}, whose variant a directive may choose")


class Callees:
    """The call trees of a program. Each routine is examined once."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._cleared: set[Analyses] = set()

    def check(self, choice: Choice) -> None:
        history, verdict = choice.loops.routine.history, choice.verdict
        first, last = 2 * verdict.first, 2 * verdict.last
        self._check_data([event.access for event in history.within(first, last)])
        sites = [history.sites[index] for index in history.calls(first, last)]
        _check_settled(choice.loops.routine.body.scope, sites)
        pending = _reachable(sites)
        seen: set[Analyses] = set()
        while pending:
            for callee in self.program.definitions(pending.pop()):
                if callee not in seen and callee not in self._cleared:
                    seen.add(callee)
                    self._examine(callee)
                    pending += _reachable(callee.body.calls)
        self._cleared |= seen

    def _examine(self, callee: Analyses) -> None:
        unit = callee.body.unit
        name = unit.name.name
        host = callee.host.scope.unit if callee.host else None
        if unit_attributes(name, unit, [host]) & sym.VARIANT:
            raise _has_variant(name)
        _check_settled(callee.scope, callee.body.sites)
        results = [each for each in callee.scope.symbols.values() if each.attributes & sym.RESULT]
        if any(isinstance(length_of(each), Range) for each in results):
            reason = f"it calls {name}, the length of whose result gfortran shares among threads"
            raise Refused("string-result", reason)
        for stmt, nest in zip(unit.body, Regions(callee.scope, unit).inside, strict=True):
            if isinstance(stmt, s.Directive) and not _is_harmless(stmt):
                outermost = (nest.regions[0].directive if nest and nest.regions else None) or stmt
                if outermost.constructs[0] != "parallel" or stmt.family != OPENMP:
                    place = f"{stmt.line.file}:{stmt.line.first}"
                    raise Refused(
                        "directive-in-callee", f"it calls {name}, with the directive at {place}"
                    )
        self._check_data(callee.body.accesses)

    def _check_data(self, accesses: list[Access]) -> None:
        for variable in dict.fromkeys(each.place.variable for each in accesses if each.place):
            symbol = variable.data.symbol
            if symbol is None or not variable.traits & places.EXPOSED:
                continue
            if symbol.attributes & sym.THREADPRIVATE:
                raise Refused("threadprivate", f"it uses '{symbol.name}', which is THREADPRIVATE")
