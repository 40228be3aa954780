"""An optional dummy is used where a caller leaves it out."""

from itertools import islice

from fortflow.checks.dataflow.evidence.callers import Callers
from fortflow.checks.dataflow.evidence.handles import unit_at
from fortflow.checks.dataflow.evidence.optionals import (
    MAX_CALLS,
    is_reached,
    omissions,
    unguarded_uses,
)
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.dataflow.evidence.paths import paths_of
from fortflow.checks.rule import Hit, Inspection, Rule
from fortflow.project.program import Program

PAGE = """\
An optional dummy is read, set, or passed to a dummy that is not optional, and some call gets there
without it. The notes show that call, and any that pass the absent argument on.

```fortran
module clipping
contains
  subroutine clip(t, top)
    real, intent(inout) :: t
    real, intent(in), optional :: top
    if (present(top) .and. t > top) t = 0
  end subroutine clip

  subroutine step(t)
    real, intent(inout) :: t
    call clip(t)
  end subroutine step
end module clipping
```

Fortran may evaluate both sides of `.and.`, and all arguments of MERGE, so PRESENT guards nothing in
its own expression. Nest the tests.

The constants and omissions of the call must decide the way to the use, apart from
[tests of data](check.md#paths). So a use under another flag, or under PRESENT of an argument that
always comes with it, is reported only if a call opens that guard. Uses in declarations and in
internal procedures are not looked at.
"""


def find(inspection: Inspection) -> None:
    for unit in routines(inspection):
        for access in unguarded_uses(unit):
            assert access.symbol is not None
            name, position = access.symbol.name, paths_of(unit).nesting.position(access)
            message = f"`{name}` is used here, but may be absent"
            data = (unit.body.unit.first, name, position)
            inspection.report(unit, access.stmt.line, access.offset, message, data=data)


def conclude(program: Program, hits: list[Hit], _: object) -> list[Hit]:
    callers, standing = Callers(program, wary=True), []
    for hit in hits:
        hit.rests_on_callers = True
        program.shed(callers.forget)
        first, name, position = hit.data
        unit = unit_at(program, hit, first)
        for given, notes in islice(omissions(callers, unit, name), MAX_CALLS):
            if is_reached(unit, position, given):
                hit.notes = notes
                standing.append(hit)
                break
    return standing


RULE = Rule(
    name="absent-optional",
    group="dataflow",
    summary="An optional dummy is used where a caller leaves it out.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
