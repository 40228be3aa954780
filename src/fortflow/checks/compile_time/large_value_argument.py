"""Large structures that a BIND(C) procedure takes by VALUE."""

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.sizes import structure_size
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.edit.signatures.headers import Header
from fortflow.semantics.constants import type_of
from fortflow.semantics.symbols import VALUE
from fortflow.source.lines import INACTIVE

PAGE = """\
A BIND(C) procedure, or an interface to one, takes by VALUE a structure with more elements than the
size threshold. flang copies it element by element. Without BIND(C) it does not, so that is not
reported.

```fortran
module boxes
  type, bind(c) :: box
    integer :: v(50000)
  end type box
contains
  subroutine poke(x) bind(c)
    type(box), value :: x
    x%v(1) = 0
  end subroutine poke
end module boxes
```

The fix passes it by reference as `x_in`, and copies that to `x` on entry. Interface bodies and
keywords follow. A caller whose variable the procedure could change meanwhile passes a copy.

The fix is unsafe, because C must then pass a pointer. It needs every caller in sight: it is refused
if the body is not in the sources, if no Fortran calls it, if a C file in a source folder names it,
and if it is passed, pointed at or part of a generic. Calls in every cpp branch are changed.

| Refusal | Cause |
|---|---|
| `fix-unseen-use` | Some caller may be out of sight |
| `fix-procedure` | It has an ENTRY, a separate body, a bare SAVE or an interface that differs |

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 50,000 integers | over 20 | 0.2 | 0.1 | 0.1 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    for procedure in inspection.shared(Candidates, inspection.file).interoperable:
        header = procedure.unit
        positions: list[int] = []
        subject = (procedure, positions)
        for position, dummy in enumerate(header.dummies):
            symbol = procedure.scope.symbols.get(dummy.name)
            size = structure_size(type_of(symbol)) if symbol and symbol.attributes & VALUE else 0
            if size > inspection.size_threshold and _is_value(procedure, position):
                positions.append(position)
                message = (
                    f"`{dummy.name}` of `{header.name.name}` passes {size:,} elements "
                    "by VALUE across BIND(C)"
                )
                inspection.report(
                    procedure.routine,
                    header.line,
                    dummy.start,
                    message,
                    data=header.binding,
                    subject=subject,
                )


def _is_value(header: Header, position: int) -> bool:
    """Tell whether the given configuration passes a dummy by VALUE."""
    return any(not stmt.line.flags & INACTIVE for stmt, _ in header.giving(position, "value"))


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.context import fix_each
    from fortflow.checks.compile_time.fixes.value_arguments import fix_values

    fix_each(fixer, hits, fix_values)


RULE = Rule(
    name="large-value-argument",
    group="compile-time",
    severity="risk",
    summary="A BIND(C) procedure takes a large structure by VALUE.",
    page=PAGE,
    find=find,
    fix=fix,
)
