"""A private copy is read before it has a value."""

from fortflow.analysis.races.copies import unset_read
from fortflow.analysis.races.directed import directive_of
from fortflow.checks.parallel.clauses import Listing, add_clauses, spelled
from fortflow.checks.parallel.passes import GROUP, copies
from fortflow.checks.rule import Inspection, Rule, note
from fortflow.source.lines import OPENACC

PAGE = """\
A PRIVATE or LASTPRIVATE copy starts with no value, whatever the variable held before the directive.
This one is read before the region writes it, so the result differs from that of a serial build.

```fortran
subroutine advance(x, v, n, dt)
  integer :: n, i
  real :: x(n), v(n), dt
  !$omp parallel do private(dt)
  do i = 1, n
    x(i) = x(i) + dt*v(i)
  end do
end subroutine advance
```

A copy that only one IF sets is reported too, if the variable was given a value before the region.
An array is one value, a pointer's value is its association, and structures are left out.

With `--unsafe-fixes`, a variable that the region never writes moves to a FIRSTPRIVATE clause.
"""


def find(inspection: Inspection) -> None:
    for unit, copy in copies(inspection):
        read = unset_read(copy)
        if read is None:
            continue
        directive, name = directive_of(copy.nest), copy.name
        has_clause = directive.family != OPENACC or copy.nest.has("parallel", "serial")
        has_clause &= copy.nest.name not in ("simd", "loop")
        message = f"the private copy of `{name}` is read before it has a value"
        subject = None
        if has_clause and (not copy.writes or copy.is_set_before()):
            message += f"; use {spelled('firstprivate', '', name)}"
            if copy.is_listed and not copy.writes:
                subject = Listing(unit.file, copy.nest.scope, directive, name, "firstprivate")
        notes = [note(unit.file, directive.line, 0, "this directive makes the copy")]
        line, offset = read.access.stmt.line, read.access.offset
        inspection.report(unit, line, offset, message, notes=notes, subject=subject)


RULE = Rule(
    name="private-uninitialised",
    group=GROUP,
    summary="A private copy is read before it has a value.",
    page=PAGE,
    severity="bug",
    find=find,
    fix=add_clauses,
)
