"""What the routines of one file do with their dummy arrays, section by section.

Effect summaries take an array as one value, so they cannot tell that a loop fills it. Only the
caller's own file is asked, since that is all that a worker holds.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.flow import Flow
from fortflow.analysis.loops.arguments import Treatment
from fortflow.analysis.loops.forms import ONE, Atom, Form
from fortflow.analysis.loops.routine import Options, Routine
from fortflow.analysis.loops.structure import NEVER
from fortflow.analysis.places import Variable
from fortflow.semantics import symbols as sym

MAX_DEPTH: Final = 6  # of calls that are followed


@final
class Callees:
    """`flows` gives the routine of the file that has a key."""

    def __init__(self, flows: Callable[[str], Flow | None]) -> None:
        self.flows = flows
        self.routines: dict[str, Routine | None] = {}
        self.known: dict[tuple[str, int], Treatment | None] = {}
        self.open: set[str] = set()

    def treatment(self, key: str, position: int) -> Treatment | None:
        if (key, position) not in self.known:
            if key in self.open or len(self.open) >= MAX_DEPTH:
                return None
            self.open.add(key)
            routine = self.routine(key)
            self.known[key, position] = None if routine is None else treatment_in(routine, position)
            self.open.remove(key)
        return self.known[key, position]

    def routine(self, key: str) -> Routine | None:
        if key not in self.routines:
            flow = self.flows(key)
            is_plain = flow is not None and not flow.body.unit.entries
            options = Options(set(), False, self.treatment)
            self.routines[key] = Routine(flow, options) if flow is not None and is_plain else None
        return self.routines[key]


def dummies_of(routine: Routine) -> list[Variable | None]:
    scope = routine.body.scope
    symbols = [scope.symbols.get(name.name) for name in (scope.header or routine.body.unit).dummies]
    return [None if symbol is None else routine.body.variables.get(symbol) for symbol in symbols]


def treatment_in(routine: Routine, position: int) -> Treatment | None:
    dummies = dummies_of(routine)
    variable = dummies[position] if 0 <= position < len(dummies) else None
    symbol = None if variable is None else variable.data.symbol
    if variable is None or symbol is None or routine.structure.irregular:
        return None
    if symbol.attributes & (sym.POINTER | sym.ALLOCATABLE | sym.VALUE | sym.VOLATILE):
        return None
    found, coverage = Treatment(), routine.coverage(variable)
    reads = [use for use in routine.uses.of(variable).uses if not use.writes]
    last = 2 * len(routine.structure.body) - 1
    # What its declarations read is read before any statement runs.
    is_bound = any(each.declares and each.symbol is symbol for each in routine.body.accesses)
    is_hidden = is_bound or routine.is_read_unseen(variable, 0, last)
    found.reads_first = is_hidden or not all(coverage.is_covered(use, 0) for use in reads)
    found.fills = coverage.is_whole(variable, [f for f in coverage.facts if f.until == NEVER])
    found.size = size_of(routine, variable, symbol.rank, dummies)
    return found


def size_of(
    routine: Routine, variable: Variable, rank: int, dummies: list[Variable | None]
) -> list[tuple[int, list[int]]] | None:
    size: Form | None = ONE if rank >= 0 else None
    for dimension in range(rank):
        low = routine.values.bounds.declared(variable.data, dimension, False, 0)
        high = routine.values.bounds.declared(variable.data, dimension, True, 0)
        if size is None or low is None or high is None:
            return None
        size = routine.values.algebra.times(size, high.minus(low).shifted(1))
    if size is None:
        return None
    positions: dict[Atom, int] = {}
    for position, dummy in enumerate(dummies):
        if dummy is not None:
            positions[routine.versions.at(dummy.data, -1)] = position
    if any(atom not in positions for atom in size.atoms()):
        return None
    terms: list[tuple[int, list[int]]] = [(size.constant, [])]
    for atom, factor in size.terms.items():
        terms.append((factor, [positions[each] for each in atom.factors or [atom]]))
    return terms
