"""The variables whose dependences need not keep their order: temporaries and reductions.

Invariant: an answer is about the variable's own storage, under its own name. What a pointer, an
alias or a callee does to it is a pair of the graph like any other.
"""

from typing import Final, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.dependences.graph import Pair
from fortflow.analysis.flow.aliases import holds
from fortflow.analysis.loops.privacy import NUMBERS, is_own
from fortflow.analysis.loops.reductions import reduction_operator
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.uses import Use

ROUNDED: Final = ("+", "*")


def variable_of(pair: Pair) -> Variable | None:
    """Return the variable in whose own storage both references lie, if there is one."""
    one, other = pair[0].use, pair[1].use
    if one is None or other is None or one.place.variable is not other.place.variable:
        return None
    is_own = one.place.pointer is None and other.place.pointer is None
    return one.place.variable if is_own else None


@final
class Temporaries:
    """Those of the positions from `first` to the end of `inner`, whose iterations are reordered.

    `outer` is the loop after which the order is the old one again. With `same_end`, the last
    iteration stays the last.
    """

    def __init__(
        self, routine: Routine, first: int, inner: Context, outer: Context, same_end: bool
    ) -> None:
        self.routine = routine
        self.first = first
        self.inner = inner
        self.outer = outer
        self.same_end = same_end
        self.private: dict[Variable, bool] = {}
        self.operators: dict[Variable, str] = {}

    def exempt(self, variables: set[Variable]) -> None:
        """Take these for neither temporaries nor reductions."""
        for variable in variables:
            self.private[variable], self.operators[variable] = False, ""

    def binding(self, pairs: list[Pair]) -> list[Pair]:
        """Return the pairs that are not those of a temporary or a reduction."""
        found: list[Pair] = []
        for pair in pairs:
            variable = variable_of(pair)
            if variable is None or not (self.is_private(variable) or self.is_reduced(variable)):
                found.append(pair)
        return found

    def uses(self, variable: Variable) -> list[Use]:
        found = self.routine.uses.of(variable).within(self.first, self.inner.last)
        return [use for use in found if use.place.pointer is None]

    def is_private(self, variable: Variable) -> bool:
        """Tell whether no value in it passes between iterations, or from any but the last."""
        if variable not in self.private:
            self.private[variable] = self.is_made_inside(variable) or (
                self.is_covered(variable) and self.ends_alike(variable)
            )
        return self.private[variable]

    def is_made_inside(self, variable: Variable) -> bool:
        symbol, scope = variable.data.symbol, self.routine.body.scopes[self.inner.index]
        return (
            symbol is not None and not variable.traits & places.OUTLIVES and is_own(symbol, scope)
        )

    def is_covered(self, variable: Variable) -> bool:
        uses = self.uses(variable)
        written = {use.place for use in uses if use.writes}
        is_pointer = variable.data.pointer is not None
        if variable.traits & (places.VOLATILE | places.PENDING):
            return False
        if not is_pointer and any(place.is_descriptor for place in written):
            return False
        coverage, depth = self.routine.coverage(variable), self.inner.depth
        exposed = {u.place for u in uses if not u.writes and not coverage.is_covered(u, depth)}
        return not any(holds(a, b) or holds(b, a) for a in exposed for b in written)

    def is_live(self, variable: Variable) -> bool:
        if self.is_made_inside(variable):
            return False
        return self.routine.is_live(variable, self.outer, variable.data.pointer is not None)

    def ends_alike(self, variable: Variable) -> bool:
        if not self.is_live(variable):
            return True
        coverage = self.routine.coverage(variable)
        return self.same_end and coverage.is_whole(variable, coverage.at_ends.get(self.inner, []))

    def operator(self, variable: Variable) -> str:
        """Return that of a variable which is only accumulated into, or ""."""
        if variable not in self.operators:
            uses, place = self.uses(variable), variable.data
            is_plain = place.type().base in NUMBERS and not variable.traits & places.VOLATILE
            is_plain &= place.pointer is None and not place.type().varies
            is_plain &= all(use.access.symbol is place.symbol for use in uses)
            is_plain &= not any(use.writes and use.place.is_descriptor for use in uses)
            found = reduction_operator(self.routine.uses, uses) if is_plain else ""
            self.operators[variable] = found
        return self.operators[variable]

    def rounds(self, variable: Variable) -> bool:
        """Tell whether it is a reduction whose result depends on the order."""
        is_real = variable.data.type().base in ("real", "complex")
        return is_real and self.operator(variable) in ROUNDED

    def is_reduced(self, variable: Variable) -> bool:
        is_allowed = self.routine.reassociates or not self.rounds(variable)
        return self.operator(variable) != "" and is_allowed
