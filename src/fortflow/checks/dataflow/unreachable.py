"""No path leads to a statement."""

from fortflow.checks.dataflow.evidence.passes import doubts_of, reachability_of, routines
from fortflow.checks.dataflow.evidence.steadiness import UNSEEN, Fact, fact_of, steady_hits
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
STOP or jump that only makes sure of the one before it. A jump in an inactive cpp branch silences
the rule, and so does a RETURN or STOP that another configuration lacks.
"""


def find(inspection: Inspection) -> Fact:
    for unit in routines(inspection):
        doubts = doubts_of(inspection, unit)
        if doubts.loose or doubts.blind:
            continue
        found = reachability_of(inspection, unit)
        if any(site.name in doubts.words for site in found.halts):
            continue
        halts = [(target.key, UNSEEN) for site in found.halts for target in site.form.targets]
        for stmt, by_call in found.unreachable():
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
    conclude=steady_hits,
)
