"""What a loop would lose on other threads: IEEE flags and modes, and data that a thread owns.

Invariant: without a reason, an iteration does the same on whichever thread runs it.
"""

from typing import final

from fortflow.analysis.accesses import modes
from fortflow.analysis.flow.ieee import Ieee
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.reasons import Reason, worded
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.semantics import symbols as sym


@final
class Threads:
    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        self.ieee: Ieee | None = None

    def reasons(self, loop: Context) -> list[Reason]:
        reason = self.of_ieee(loop)
        if reason is None or self.routine.trust.waives(reason.kind):
            reason = self.of_data(loop) if self.routine.every_build else None
        return [] if reason is None else [reason]

    def of_ieee(self, loop: Context) -> Reason | None:
        routine, flow = self.routine, self.routine.history.flow
        if self.ieee is None:
            self.ieee = Ieee(flow)
        setting, query = self.ieee.setting_before(loop.index), self.ieee.query_after(loop.index)
        if setting is not None:
            return worded(reasons.IEEE, reasons.MODE_SET, setting.line)
        if query is not None:
            return worded(reasons.IEEE, reasons.FLAGS_READ, query.line)
        around = (
            flow.solver.callers().ieee_around(flow.body.scope.key) if routine.heeds_callers else 0
        )
        if not around:
            return None
        wording = reasons.MODE_INHERITED if around & modes.SETS_MODES else reasons.FLAGS_RETURNED
        return worded(reasons.IEEE, wording, routine.structure.body[loop.index].line)

    def of_data(self, loop: Context) -> Reason | None:
        history, waives = self.routine.history, self.routine.trust.waives
        for event in history.within(2 * loop.index, loop.last):
            access = event.access
            symbol = None if access.place is None else access.place.variable.data.symbol
            if symbol is None or not symbol.attributes & sym.THREADPRIVATE:
                continue
            if not waives(reasons.THREADPRIVATE, symbol.name):
                wording = reasons.OWN_THREAD_DATA
                return worded(reasons.THREADPRIVATE, wording, access.stmt.line, symbol.name)
        for index in history.calls(2 * loop.index, loop.last):
            site = history.sites[index]
            traits, line = history.flow.outcomes[site.index].traits, site.stmt.line
            if traits & modes.THREAD_DATA and not waives(reasons.THREADPRIVATE, site.name):
                return worded(
                    reasons.THREADPRIVATE, reasons.CALLEES_THREAD_DATA, line, "", site.name
                )
            if traits & modes.READS_UNSET and not waives(reasons.STORAGE, site.name):
                return worded(reasons.STORAGE, reasons.STATIC_LOCALS, line, "", site.name)
        return None
