"""DATA for large COMMON arrays, unless it gives all of an array of numbers one value."""

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.data_runs import deal
from fortflow.checks.compile_time.data_sets import Initialised, is_composite, large_data, roots
from fortflow.checks.compile_time.sizes import elements
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.syntax.expressions import ImpliedDo

PAGE = """\
DATA sets a COMMON array that has more elements than the size threshold, beyond the values that are
written out. flang builds it element by element, unless one value fills all of an array of numbers.

```fortran
block data setup
  integer :: a(50000)
  common /blk/ a
  data a(1), a(2) /7, 77/
end block data setup
```

The fix splits the array, in the BLOCK DATA alone, into parts that are small, or get one value, or
get none: here `a(2)` and `a_2(49998)`. A long run of strings becomes one string. Every byte keeps
its place, so the fix is safe. It is refused outside a BLOCK DATA, with EQUIVALENCE, for a long run
of structures, and where one run is scattered over more than 500 places.

| Refusal | Cause |
|---|---|
| `fix-common` | It is not in a BLOCK DATA, is needed whole, or has a long run of structures |
| `fix-scattered` | One run is spread over too many places |
| `fix-cpp` | The places of the parts depend on the cpp configuration |

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 2 values in 50,000 integers | over 20 | 0.2 | 0.04 | 0.04 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    limit = inspection.size_threshold
    for data in inspection.shared(
        large_data, inspection.shared(Candidates, inspection.file), limit
    ):
        if data.in_common and not _is_uniform(data):
            message = (
                f"DATA makes the compiler set `{data.array.name}`, a COMMON array of "
                f"{elements(data.array):,} elements, one by one"
            )
            line, start = data.sets[0].stmt.line, data.first_object().start
            inspection.report(data.unit, line, start, message, subject=data)


def _is_uniform(data: Initialised) -> bool:
    array, first = data.array, data.sets[0]
    dealt = deal(first, array.scope)
    return not is_composite(array) and any(
        roots(item) == [array.name]
        and not isinstance(item, ImpliedDo)
        and [run.length for run in runs] == [elements(array)]
        for item, runs in zip(first.objects, dealt or [], strict=False)
    )


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.common_blocks import fix_common
    from fortflow.checks.compile_time.fixes.context import fix_each

    fix_each(fixer, hits, fix_common)


RULE = Rule(
    name="large-common-data",
    group="compile-time",
    severity="risk",
    summary="DATA gives a large COMMON array more than one value, or sets only a part of it.",
    page=PAGE,
    find=find,
    fix=fix,
)
