"""Large implied DOs in the array constructors of executable statements."""

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.sizes import large_constructors
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.semantics.declare import root_name
from fortflow.syntax.statements import Assignment
from fortflow.syntax.walk import action_of, expressions

PAGE = """\
An array constructor in an executable statement has implied DOs with constant bounds that make more
items than the size threshold. Compilers work out and store each item.

```fortran
subroutine fill(a)
  integer :: a(500000), i
  a = [(mod(7*i, 101), i = 1, 500000)]
end subroutine fill
```

The fix writes DO loops, in a BLOCK that declares their counters. They store into the variable that
is assigned, where no item can see it, and otherwise into a temporary array. The fix is safe. It is
refused under WHERE, FORALL and WORKSHARE, and where real arithmetic that may round would move from
compile time to run time: `0.25*i` can move, but `0.1*i` and `sin(real(i))` cannot. Nor can a sum of
reals, where IEEE modes are set or flags are read. Bounds may differ between cpp configurations, and
are then taken to make at most 16 million items.

Every fix of this group that adds statements can be refused for these causes:

| Refusal | Cause |
|---|---|
| `fix-inexact` | Real arithmetic that may round, or meet IEEE state, would move to run time |
| `fix-position` | No statement can go there (a mask, a READ, a directive), or MPI keeps the value |
| `fix-order` | Another part of the statement must run first, or a function would run twice |
| `fix-label` | The statement ends a loop and is jumped to, and the DO cannot be given a new label |
| `fix-type` | A temporary has no stated type or goes to a CLASS array, or a counter overflows |
| `fix-rank` | An item is neither a scalar nor a vector |
| `fix-defined-copy` | A new copy would run a finaliser or a defined assignment |
| `fix-device` | A temporary would be allocated on a device |
| `fix-implicit` | A variable typed by IMPLICIT would first appear in the BLOCK |
| `fix-hidden-intrinsic` | A name hides an intrinsic that the new code calls |
| `fix-cpp` | A declaration, macro or branch would make it wrong in another configuration |
| `fix-standard` | It needs a BLOCK, and the file is built to a standard before Fortran 2008 |

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 500,000 integers | 1.2 | 0.2 | 6.5 | 0.05 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    for at in inspection.shared(Candidates, inspection.file).constructors():
        large = large_constructors(expressions(at.stmt), at.scope, inspection.size_threshold)
        action = action_of(at.stmt)
        for constructor, count in large.items():
            message = f"an implied DO builds an array of {count:,} elements"
            if isinstance(action, Assignment):
                message += f" for `{root_name(action.target)}`"
            inspection.report(at.unit, at.stmt.line, constructor.start, message, subject=at)


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.constructors import fix_statement
    from fortflow.checks.compile_time.fixes.context import fix_each

    fix_each(fixer, hits, fix_statement)


RULE = Rule(
    name="large-constructor",
    group="compile-time",
    severity="risk",
    summary="A statement builds a large array with an implied DO.",
    page=PAGE,
    find=find,
    fix=fix,
)
