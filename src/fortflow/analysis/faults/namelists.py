"""Finds the members of a namelist that are overwritten straight after it is read.

Invariant: a member is listed only if no path reads what the input gave it, or lets that outlive
the routine.
"""

from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.modes import KILL, WRITE
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.steps import STORES, Step, Steps
from fortflow.syntax.statements import Io
from fortflow.syntax.walk import action_of


def overridden_settings(steps: Steps) -> list[tuple[Access, Access]]:
    """Return each such input, with the assignment."""
    found: list[tuple[Access, Access]] = []
    if steps.loose or not any(_is_namelist_input(action_of(x)) for x in steps.body.unit.body):
        return found
    flow = steps.flow
    for batch in steps.batches:
        latest: dict[Variable, Step] = {}
        for step in batch.steps:
            before, store = latest.get(step.place.variable), step.access
            latest[step.place.variable] = step
            if before is None or not before.flags & WRITE or before.place is not step.place:
                continue
            setting, stmt = before.access, action_of(before.access.stmt)
            if step.flags & (STORES | KILL) != STORES | KILL or not _is_namelist_input(stmt):
                continue
            is_member = isinstance(stmt, Io) and any(
                each.name in ("nml", "fmt") and each.value.start == setting.offset
                for each in stmt.controls
            )
            if is_member and is_given_code(setting.stmt) and is_given_code(store.stmt):
                is_next = store in flow.next(setting)
                if is_next and not flow.uses(setting) and not flow.to_exit(setting):
                    found.append((setting, store))
    return found


def _is_namelist_input(stmt: object) -> bool:
    return isinstance(stmt, Io) and stmt.verb == "read" and not stmt.items
