"""DATA, outside COMMON, that the compiler must expand element by element."""

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.data_sets import is_composite, large_data, longest_loop
from fortflow.checks.compile_time.sizes import elements
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule

PAGE = """\
DATA sets an array that has more elements than the size threshold, beyond the values that are
written out, and that holds strings or structures, or is in an EQUIVALENCE, or is set by an implied
DO of that length. flang builds it element by element.

```fortran
subroutine label(k)
  character(4) :: names(50000)
  data names(1), names(2) /'ab', 'cd'/
  print *, names(k)
end subroutine label
```

The fix turns each run of one value into an assignment, or a few, that run on first entry. The other
variables of an EQUIVALENCE go with the array. It places them, is graded and is refused as the fix
of `large-initialiser` is. It is also refused for Hollerith constants and for pointers.

| Refusal | Cause |
|---|---|
| `fix-counts` | Objects and values cannot be counted, or do not agree |
| `fix-shared-data` | One implied DO sets several objects |
| `fix-type` | No assignment stores a value as DATA does |

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 2 values in 50,000 strings | over 20 | 0.2 | 0.05 | 0.05 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    limit = inspection.size_threshold
    for data in inspection.shared(
        large_data, inspection.shared(Candidates, inspection.file), limit
    ):
        if data.in_common:
            continue
        if len(data.group) > 1:
            what = "elements in an EQUIVALENCE"
        elif is_composite(data.array):
            what = "strings or structures"
        elif longest_loop(data) > limit:
            what = "elements, through an implied DO"
        else:
            continue
        message = f"DATA sets `{data.array.name}`, an array of {elements(data.array):,} {what}"
        line, start = data.sets[0].stmt.line, data.first_object().start
        inspection.report(data.unit, line, start, message, subject=data)


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.context import fix_each
    from fortflow.checks.compile_time.fixes.data_assignments import fix_data

    fix_each(fixer, hits, fix_data)


RULE = Rule(
    name="large-data",
    group="compile-time",
    severity="risk",
    summary="DATA sets a large array of strings or structures, or one in an EQUIVALENCE.",
    page=PAGE,
    find=find,
    fix=fix,
)
