"""What one call may do to its caller, for planners that move the call or what surrounds it.

Invariant: each answer errs toward "it may".
"""

from functools import cached_property
from typing import Final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.places import Place
from fortflow.edit.edited_routine import EditedRoutine

_ORDERED: Final = (
    modes.IO | modes.STOPS | modes.STATE | modes.IEEE | modes.WRITES_ANYTHING | modes.WRITES_TARGETS
)


class CallEffects:
    def __init__(self, caller: EditedRoutine, site: Site) -> None:
        self._flow, self._site = caller.flow, site
        self._outcome = caller.flow.outcomes[site.index]

    @property
    def has_any(self) -> bool:
        """Tell whether it may do more than work out a value."""
        outcome = self._outcome
        writes = any(flags & modes.WRITE for paths in outcome.arguments for flags in paths.values())
        return writes or bool(outcome.writes or outcome.traits & _ORDERED)

    @cached_property
    def written(self) -> list[Place]:
        """The caller's places that it may write through its arguments."""
        given = [each for each in self._site.arguments if each and each.place is not None]
        touches = [touch for access in given for touch in self._flow.touches(access)]
        return [touch.place for touch in touches if touch.flags & modes.WRITE]

    def changes(self, place: Place, by_arguments: bool = True) -> bool:
        if place.variable.traits & (places.VOLATILE | places.PENDING):
            return True
        question = self._flow.question(place)
        unseen = question.unseen(self._outcome).writes
        written = self.written if by_arguments else []
        return bool(unseen) or any(question.overlap(other) for other in written)
