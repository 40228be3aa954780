"""A value is read that only some paths have defined."""

from fortflow.checks.dataflow.evidence import undefined
from fortflow.checks.dataflow.evidence.callees import Fact, fact_of
from fortflow.checks.dataflow.evidence.passes import definitions_of, routines
from fortflow.checks.rule import Inspection, Rule

_FAULT = ", and some path leaves it without a value"

PAGE = """\
Some path to a read defines the variable, and some other does not: an IF without an ELSE, a loop
that may not run, or a callee that sets its argument on some paths only.

```fortran
subroutine show(wanted)
  logical, intent(in) :: wanted
  integer :: n
  if (wanted) n = 1
  print *, n
end subroutine show
```

The rule is off by default, because conditions are not compared: the path without a definition may
be one that no run takes. An array that is filled piece by piece is not reported. The path must
be one of the given cpp configuration, so a variable that is set and read under equal `#ifdef`s is
in order. What silences `uninitialised` silences this rule too.
"""


def find(inspection: Inspection) -> Fact:
    for unit in routines(inspection):
        found = definitions_of(inspection, unit, strict=True)
        undefined.report(inspection, unit, found.possible, [], _FAULT, found.missed)
    return fact_of(inspection)


RULE = Rule(
    name="maybe-uninitialised",
    group="dataflow",
    summary="A value is read that only some paths have defined.",
    page=PAGE,
    find=find,
    severity="risk",
    default=False,
    conclude=undefined.conclude,
)
