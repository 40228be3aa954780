"""The host or the device reads what only the other has."""

from fortflow.checks.parallel.group import GROUP, with_directives
from fortflow.checks.rule import Hit, Inspection, Rule
from fortflow.project.program import Program

PAGE = """\
While a variable is on a device it has two copies, and a write changes only one. Here the other copy
is read, with no UPDATE and no copying clause in between. The finding is at the read, and its notes
give the write and the calls that lead to both.

```fortran
subroutine step(t, n)
  integer :: n, i
  real :: t(n)
  !$acc data copy(t)
  !$acc parallel loop present(t)
  do i = 1, n
    t(i) = t(i) + 1
  end do
  print *, maxval(t)
  !$acc end data
end subroutine step
```

A variable is followed through calls from the directive that puts it on the device, and from ENTER
DATA and DECLARE through the callers too. A result that COPYIN or CREATE leaves behind is found, and
so is an input that CREATE or COPYOUT does not bring.

The write and the read must be shown to share an element. Any UPDATE of the variable silences the
rule, and so do a directive with an IF clause, a call of the runtime library, and a routine without
a body that may reach the variable. Components of structures are left out. A build with unified
memory has no stale data: ignore the rule there.
"""


def find(inspection: Inspection) -> list[str] | None:
    if not with_directives(inspection):
        return None
    from fortflow.checks.parallel.evidence import stale_reads

    return stale_reads.find(inspection)


def conclude(program: Program, hits: list[Hit], facts: dict[str, list[str]]) -> list[Hit]:
    if not hits:
        return []
    from fortflow.checks.parallel.evidence import stale_reads

    return stale_reads.conclude(program, hits, facts)


RULE = Rule(
    name="stale-data",
    group=GROUP,
    summary="The host or the device reads what only the other has.",
    page=PAGE,
    severity="bug",
    find=find,
    conclude=conclude,
)
