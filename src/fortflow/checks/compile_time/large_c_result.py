"""Large structures that a BIND(C) function returns."""

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.sizes import structure_size
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.semantics.constants import type_of
from fortflow.syntax.declarations import FUNCTION

PAGE = """\
A BIND(C) function, or an interface to one, returns a structure with more elements than the size
threshold. flang copies it element by element.

```fortran
module boxes
  type, bind(c) :: box
    integer :: v(50000)
  end type box
contains
  function empty() result(r) bind(c)
    type(box) :: r
    r%v = 0
  end function empty
end module boxes
```

The fix makes it a subroutine whose last argument takes the result. `b = f(a)` becomes `call f(a,
b)` where `f` cannot see `b`. Any other reference, in a condition too, gets a temporary in a BLOCK.

The fix is unsafe, because the C prototype changes. It needs every caller in sight, as that of
`large-value-argument` does.

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 50,000 integers | over 20 | 0.3 | 0.1 | 0.1 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    for procedure in inspection.shared(Candidates, inspection.file).interoperable:
        header, name = procedure.unit, procedure.unit.name
        if header.kind != FUNCTION:
            continue
        size = structure_size(type_of(procedure.scope.symbols[(header.result or name).name]))
        if size > inspection.size_threshold:
            message = f"`{name.name}` returns {size:,} elements by value across BIND(C)"
            inspection.report(
                procedure.routine,
                header.line,
                name.start,
                message,
                data=header.binding,
                subject=procedure,
            )


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.c_results import fix_result
    from fortflow.checks.compile_time.fixes.context import fix_each

    fix_each(fixer, hits, fix_result)


RULE = Rule(
    name="large-c-result",
    group="compile-time",
    severity="risk",
    summary="A BIND(C) function returns a large structure.",
    page=PAGE,
    find=find,
    fix=fix,
)
