"""Other ways by which a loop may reach what it writes: other names, and its callees.

Invariant: without a reason, the loop reaches what is written through that variable only.
"""

from typing import final

from fortflow.analysis import modes, places
from fortflow.analysis.aliases import is_exposed, may_alias
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.dependence import Dependence
from fortflow.analysis.loops.history import may_be_aliased
from fortflow.analysis.loops.reasons import Reason, Spot, reason_for, spot_of
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.places import Place


@final
class Overlaps:
    def __init__(self, routine: Routine, loop: Context) -> None:
        self.routine = routine
        self.loop = loop
        self.uses = routine.uses
        self.aliased: dict[Place, Use] | None = None

    def reason(self, writes: list[Use]) -> Reason | None:
        for place, write in {use.place: use for use in reversed(writes)}.items():
            reason = self.alias_of(place, write) or self.hidden_read(place, write)
            if reason is not None:
                return reason
        return None

    def alias_of(self, place: Place, write: Use) -> Reason | None:
        if not may_be_aliased(place):
            return None
        if self.aliased is None:
            self.aliased = {}
            events = self.routine.history.within(self.loop.first, self.loop.last)
            named = [event.access.place for event in events]
            variables = {each.variable: None for each in named if each is not None}
            for variable in [*variables, *self.uses.followed]:
                if any(may_be_aliased(each) for each in variable.places):
                    for use in self.uses.of(variable).within(self.loop.first, self.loop.last):
                        self.aliased.setdefault(use.place, use)
        for other, use in self.aliased.items():
            if (
                other.variable is not place.variable
                and may_alias(place, other)
                and not self.routine.is_independent(other.variable)
            ):
                dependence = Dependence(write, use)
                dependence.through_alias = True
                return reason_for(dependence)
        return None

    def hidden_read(self, place: Place, write: Use) -> Reason | None:
        history, flow = self.routine.history, self.routine.history.flow
        if not is_exposed(place) and not place.variable.traits & places.CAPTURED:
            return None
        for index in history.calls(2 * self.loop.index, self.loop.last):
            site = history.sites[index]
            outcome = flow.outcomes[site.index]
            if outcome.traits & modes.WRITES_ANYTHING:
                continue  # it is an obstacle already
            hit = flow.question(place).unseen(outcome)
            if hit.reads or hit.writes:
                sink = Spot(site.stmt.line, site.offset)
                reason = Reason(reasons.HIDDEN_READ, place.name, spot_of(write), sink)
                reason.other = site.name
                return reason
        return None
