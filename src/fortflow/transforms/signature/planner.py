"""Plans changes to the arguments of routines.

Invariant: a routine changes with all its interfaces and calls, in every configuration, or not at
all.
"""

from typing import NamedTuple

from fortflow.edit.draft import Draft
from fortflow.edit.edits import Plan, Refused
from fortflow.project.loaded import Analyses
from fortflow.semantics.symbols import Symbol
from fortflow.transforms.signature.lists import ListPatch
from fortflow.transforms.signature.passing import pass_down
from fortflow.transforms.signature.removal import remove_dummy


class Job(NamedTuple):
    routine: Analyses
    dummy: str  # to remove
    variable: Symbol | None  # or to pass


def plan_signature(draft: Draft, jobs: list[Job]) -> Plan:
    plan, changed = Plan(), set[object]()
    for routine, dummy, variable in jobs:
        patch, unit = ListPatch(draft), routine.body.unit
        try:
            with draft.attempt():
                if variable is None:
                    remove_dummy(patch, routine, dummy)
                else:
                    pass_down(patch, routine, variable)
                if not changed.isdisjoint(patch.lines):
                    reason = "another change to a signature edits the same lines; apply that first"
                    raise patch.refusal("overlap", reason)
                plan.edits += patch.edits()
        except Refused as refused:
            plan.refuse(unit.line, unit.name.start, refused.code, refused.reason)
        else:
            changed.update(patch.lines)
            plan.stand_ins |= patch.stand_ins
            plan.done += 1
    return plan
