"""Where a trace stands: at which step, and inside which calls.

Invariant: what leaves a routine goes back only to the calls that its context lists. The free
context, in which a trace begins, has all callers.
"""

from typing import final

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.tracing.callees import Callee
from fortflow.analysis.tracing.holders import Holder
from fortflow.analysis.tracing.routines import Routine
from fortflow.analysis.tracing.steps import Step


@final
class Context:
    """One question put to a routine, whose answer serves each call that asks it."""

    def __init__(self, routine: Routine, is_free: bool, procedures: dict[str, str]) -> None:
        self.routine = routine
        self.is_free = is_free
        self.procedures = procedures  # by slot, what these calls give for a dummy procedure
        self.calls: dict[tuple[Context, Site, Callee], Call] = {}
        self.exits: dict[Holder, Cursor] = {}  # what has reached its far end


@final
class Cursor:
    def __init__(self, step: Step, context: Context, doubt: str) -> None:
        self.step = step
        self.context = context
        self.routine = context.routine
        self.doubt = doubt

    def doubting(self, doubt: str) -> "Cursor":
        return self if self.doubt or not doubt else Cursor(self.step, self.context, doubt)

    def abridge(self) -> None:
        self.step.is_abridged |= bool(self.step.doubt) or not self.doubt

    def ends(self, end: str) -> None:
        if not self.step.end and (self.step.doubt or not self.doubt):
            self.step.end = end


@final
class Call:
    """A call, with the cursor in the routine that makes it."""

    def __init__(self, cursor: Cursor, site: Site, callee: Callee) -> None:
        self.cursor = cursor
        self.is_free = False  # the trace did not go in by it
        self.site = site
        self.callee = callee

    def indexes_of(self, dummy: str) -> list[int]:
        """Return the actuals that may go to a dummy."""
        count = len(self.site.arguments)
        return [n for n in range(count) if dummy in [e.name for e in self.callee.dummies_of(n)]]
