"""A value is read that no path has defined."""

from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.faults.steps import Step
from fortflow.checks.dataflow.evidence import undefined
from fortflow.checks.dataflow.evidence.allocations import unallocated_uses
from fortflow.checks.dataflow.evidence.callees import Fact, fact_of, reliances
from fortflow.checks.dataflow.evidence.passes import definitions_of, routines, steps_of
from fortflow.checks.dataflow.evidence.targets import unset_targets
from fortflow.checks.rule import Inspection, Rule
from fortflow.project.loaded import Analyses

_FAULT = " before it has a value"
MAX_UPDATERS = 8  # calls that are all followed to see that none of them defines a variable

PAGE = """\
A local variable, a function's result or an INTENT(OUT) dummy is read, and no path to that place
gives it a value. The read may be in a callee, at any depth: the finding is then at the call, with
the way to the read. Components are told apart, and an array is one value. ALLOCATE without SOURCE=
gives no value, and a pointer has no association until it is given one.

```fortran
subroutine report()
  integer :: total
  call show(total)
end subroutine report

subroutine show(n)
  integer :: n
  print *, n
end subroutine show
```

A sum that is never started, `s = s + x` in a loop, is found too, and so is a scalar that is passed
to a routine without a body whose interface says INTENT(IN) or VALUE. So is a local allocatable
that is used, or passed to a dummy that is neither allocatable nor optional, before anything can
have allocated it. So is a part of a pointer's new target that has no default, such as a pointer
component that ASSOCIATED asks about.

Whatever may define the variable silences the rule: a callee that writes it on some path or has no
body, a pointer to it, EQUIVALENCE, COMMON, SAVE, DATA, a write in an inactive cpp branch, or its
name in a directive's list, here or in a callee. So does a guard in the callee that the arguments
may keep shut, as in `call solve(.false., unused)`, also where the routine only hands on what all
its visible callers have fixed. So do bounds that make the array empty, and a guard or a bound that
is another component of the same structure. A read that constants keep from running is not reported.
Nor is a local that the build sets to zero, as with `-finit-local-zero`.
`maybe-uninitialised` finds the reads that only some paths define.
"""


def find(inspection: Inspection) -> Fact:
    for unit in routines(inspection):
        found = definitions_of(inspection, unit)
        early = unallocated_uses(unit, steps_of(inspection, unit))
        for access in early:
            _report(inspection, unit, access, "is used before it is allocated")
        for access in unset_targets(unit):
            _report(inspection, unit, access, "is used, but has not been set since ALLOCATE")
        if certain := [step for step in found.certain if step.access not in early]:
            undefined.report(inspection, unit, certain, [], _FAULT)
        circular: dict[Variable, list[Step]] = {}
        for step in found.circular:
            circular.setdefault(step.place.variable, []).append(step)
        for variable, reads in circular.items():
            updaters = found.updaters.get(variable, [])
            if len(updaters) <= MAX_UPDATERS:
                undefined.report(inspection, unit, reads, updaters, _FAULT)
    return fact_of(inspection)


def _report(inspection: Inspection, unit: Analyses, access: Access, fault: str) -> None:
    assert access.place is not None
    relied = reliances(inspection, unit, access.place.variable)
    data = undefined.Suspicion(relied, [], [], [], False)
    inspection.report(unit, access.stmt.line, access.offset, f"`{access.name}` {fault}", data=data)


RULE = Rule(
    name="uninitialised",
    group="dataflow",
    summary="A value is read that no path has defined.",
    page=PAGE,
    find=find,
    conclude=undefined.conclude,
)
