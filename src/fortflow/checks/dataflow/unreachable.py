"""No path leads to a statement."""

from fortflow.analysis.faults.threads import is_unordered
from fortflow.checks.dataflow.evidence.callees import UNSEEN, Fact, fact_of, followed_hits
from fortflow.checks.dataflow.evidence.passes import reachability_of, routines
from fortflow.checks.rule import Inspection, Rule

PAGE = """\
A statement follows RETURN, STOP, a jump, an endless loop or a call to a routine that never returns,
and nothing jumps to it. Only the first of a run of such statements is reported.

```fortran
subroutine finish(unit)
  integer, intent(in) :: unit
  write (unit, *) 'done'
  return
  close (unit)
end subroutine finish
```

Conditions are not evaluated, so code that a constant switches off is not reported. Nor is a RETURN,
STOP or jump that only makes sure of the one before it. Nor is a statement that some other cpp
configuration can reach.
"""


def find(inspection: Inspection) -> Fact:
    for unit in routines(inspection):
        found = reachability_of(inspection, unit)
        runs = found.unreachable()
        if not runs or is_unordered(unit.body.unit):
            continue
        halts = [(target.key, UNSEEN) for site in found.halts for target in site.form.targets]
        for stmt, by_call in runs:
            if stmt.line.file == inspection.file.path:
                why = "a call before it never returns" if by_call else "no path leads to it"
                message = f"this statement never runs: {why}"
                inspection.report(unit, stmt.line, 0, message, data=([], halts if by_call else []))
    return fact_of(inspection)


RULE = Rule(
    name="unreachable",
    group="dataflow",
    summary="No path leads to a statement.",
    page=PAGE,
    find=find,
    severity="risk",
    conclude=followed_hits,
)
