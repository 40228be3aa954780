"""An INTENT(IN) dummy is written by a callee."""

from fortflow.analysis.faults.arguments import protected_writes
from fortflow.checks.dataflow.evidence.handles import handle
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.dataflow.evidence.witnesses import Seek, Witnesses, trail
from fortflow.checks.rule import Hit, Inspection, Rule
from fortflow.project.program import Program

PAGE = """\
An INTENT(IN) dummy, or a part of one, is passed to a routine that writes it, at any depth. A
compiler sees this only where the callee declares an intent, and it optimises callers on the
promise. The finding is at the call, with the way to the write. That way may lead through a
procedure that is passed as an argument, or a local pointer that has no other target.

```fortran
subroutine report(count)
  integer, intent(in) :: count
  call bump(count)
end subroutine report

subroutine bump(n)
  integer :: n
  n = n + 1
end subroutine bump
```

The target of a pointer or of a pointer component may be written, and so may a VALUE dummy's copy.
A callee without a body counts only if its interface says OUT or INOUT. A write does not count
behind a guard that the call keeps shut with a constant or an absent argument, or may keep shut with
a value that the caller has fixed. Nor does a write in an inactive cpp branch. The name in a
directive's list, such as FIRSTPRIVATE, silences the rule.
"""


def find(inspection: Inspection) -> None:
    for unit in routines(inspection):
        for access, parts in protected_writes(unit.flow):
            assert access.site is not None
            assert access.place is not None
            subject = f"`{access.name}` is"
            for target in access.place.variable.sources if access.place.pointer else []:
                subject = f"`{access.name}` points at `{target.name}`, which is"
            message = f"{subject} INTENT(IN), but `{access.site.name}` writes it"
            data = [handle(unit, access, part) for part in parts]
            inspection.report(unit, access.stmt.line, access.offset, message, data=data)


def conclude(program: Program, hits: list[Hit], _: object) -> list[Hit]:
    witnesses = Witnesses(program, wary=False)
    standing = []
    for hit in hits:
        if witness := witnesses.first(Seek.WRITE, hit, hit.data):
            hit.notes = trail(witness, "writes")
            standing.append(hit)
    return standing


RULE = Rule(
    name="intent-violation",
    group="dataflow",
    summary="An INTENT(IN) dummy is written by a callee.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
