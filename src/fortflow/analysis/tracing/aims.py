"""Where a local pointer points at one access, of all that it is ever aimed at.

Invariant: a target is left out only if every path to the access aims the pointer elsewhere.
"""

from typing import final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.tracing.holders import Holder, part, resolved
from fortflow.analysis.tracing.paths import joined
from fortflow.analysis.tracing.routines import Routine
from fortflow.analysis.tracing.walks import Walk
from fortflow.syntax.statements import PointerAssignment
from fortflow.syntax.walk import action_of


@final
class Aims:
    def __init__(self) -> None:
        self.sources: dict[Access, list[Place]] = {}
        self.narrowed: dict[tuple[Holder, tuple[Place, ...]], Holder] = {}
        self.visited = 0

    def narrow(self, routine: Routine, holder: Holder, event: Access) -> Holder:
        """Return a holder with only the targets that it may have at an access to its pointer."""
        place = event.place
        if len(holder.targets) < 2 or place is None or place.variable is not holder.variable:
            return holder
        if event not in self.sources:
            self.sources[event] = self.reaching(routine, holder, event)
        sources = self.sources[event]
        if not sources or event.mode & modes.DETACHED:
            return holder
        key = (holder, tuple(sources))
        if key not in self.narrowed:
            found = self.narrowed[key] = Holder(holder.place)
            parts = [part(each.variable, joined(each.path, holder.rest())) for each in sources]
            found.targets = [target for each in parts for target in resolved(each)]
        return self.narrowed[key]

    def reaching(self, routine: Routine, holder: Holder, start: Access) -> list[Place]:
        found: dict[Place, None] = {}

        def visit(event: Access) -> bool:
            if event.place is not holder.variable.data or not event.mode & modes.STATUS_WRITE:
                return False
            action = action_of(event.stmt)
            if isinstance(action, PointerAssignment):
                named = routine.wiring(event.stmt).at.get(action.value.start, [])
                found.update({each.place: None for each in named if each.place is not None})
            return event.mode & modes.STATUS_KILL != 0

        walk = Walk(routine.body, routine.chain(holder), False, visit)
        if start.mode & modes.STATUS_READ or not visit(start):
            walk.from_event(start, False)
        self.visited += walk.visited
        return list(found)
