"""Large arrays whose initial value the compiler must build element by element."""

from fortflow.checks.compile_time.candidates import Candidates, Variable
from fortflow.checks.compile_time.data_sets import is_composite
from fortflow.checks.compile_time.sizes import elements, large_constructors
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.project.loaded import Analyses
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import INACTIVE
from fortflow.syntax.declarations import Declaration, TypeDefinition
from fortflow.syntax.expressions import ArrayConstructor
from fortflow.syntax.walk import present

PAGE = """\
The initial value of an array, or of a PARAMETER array, has implied DOs that make more items than
the size threshold, or repeats one string or structure more often than that.

```fortran
integer function lookup(k)
  integer :: k, i
  integer, parameter :: table(500000) = [(mod(7*i, 101), i = 1, 500000)]
  lookup = table(k)
end function lookup
```

The fix makes it a saved variable, which DO loops fill when the routine is first entered. A module's
array gets a subroutine `set_up_NAME`, which each routine that uses the array calls as it begins. If
one of them is PURE, the main program calls it instead.

It is safe in a main program. Elsewhere it is unsafe, since the first call then writes shared
storage. With OpenMP in the build or anywhere in the sources, threads take turns at that. Uses in
every cpp branch count. A public array needs a main program among the sources, as a sign that all
its users are there.

A PURE routine can keep no state. If it only reads elements of its own PARAMETER, and one implied DO
gives them, the table becomes an internal function of the same name, which is safe.

The fix is refused for any other array of a PURE routine, for a PARAMETER that a constant expression
needs, for COMMON and components, for code on a device, and where real arithmetic that may round
would move from compile time to run time.

| Refusal | Cause |
|---|---|
| `fix-constant-expression` | A constant expression needs its value or its shape |
| `fix-needed-sooner` | A declaration reads it before any statement runs |
| `fix-unseen-use` | Some use may be out of sight, or in C |
| `fix-pure` | A PURE routine would have to set it |
| `fix-common` | It is in COMMON |
| `fix-component` | It is a component's default |
| `fix-directive` | A declarative directive, such as THREADPRIVATE, names it |
| `fix-region` | A parallel region would need a clause for it, or holds its BLOCK |
| `fix-shape` | Its bounds are implied by a value that is no plain constructor |
| `fix-shared-declaration` | Another name in its statement depends on it |

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| Variable, 500,000 integers | 1.3 | 0.2 | 8.5 | 0.05 |
| PARAMETER, 500,000 integers | 1.2 | 0.2 | 8.1 | 0.05 |
| Variable, 50,000 structures | over 20 | 0.2 | 2.1 | 0.06 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    candidates = inspection.shared(Candidates, inspection.file)
    loops = inspection.file.tree.implied_dos
    for unit, scope, declarations in candidates.scopes if loops else []:
        for stmt in declarations:
            members = stmt.members if isinstance(stmt, TypeDefinition) else [stmt]
            for each in members:
                if (
                    isinstance(each, Declaration)
                    and each.line in loops
                    and not each.line.flags & INACTIVE
                ):
                    _find_loops(inspection, unit, scope, each, each is not stmt)
    for variable in candidates.arrays:
        _find_copies(inspection, variable)


def _find_loops(
    inspection: Inspection, unit: Analyses, scope: Scope, stmt: Declaration, in_type: bool
) -> None:
    for entity in stmt.entities:
        name = entity.name
        large = large_constructors(present([entity.initial]), scope, inspection.size_threshold)
        if count := sum(large.values()):
            message = f"`{name.name}` is initialised by an implied DO of {count:,} elements"
            subject = None if in_type else Variable(unit, scope.symbols[name.name])
            inspection.report(unit, stmt.line, name.start, message, subject=subject)


def _find_copies(inspection: Inspection, variable: Variable) -> None:
    symbol, value, limit = variable.symbol, variable.symbol.initial, inspection.size_threshold
    if value is None or isinstance(value, ArrayConstructor) or not is_composite(symbol):
        return
    count = elements(symbol)
    if count <= limit or describe(symbol.scope, value).rank:
        return
    message = f"`{symbol.name}` is initialised with {count:,} copies of a string or structure"
    for stmt, entity in variable.given_declarations():
        if entity.initial is value:
            inspection.report(
                variable.unit, stmt.line, entity.name.start, message, subject=variable
            )


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.context import fix_each
    from fortflow.checks.compile_time.fixes.initial_values import fix_initial_value

    fix_each(fixer, hits, fix_initial_value)


RULE = Rule(
    name="large-initialiser",
    group="compile-time",
    severity="risk",
    summary="A large array gets its initial or PARAMETER value element by element.",
    page=PAGE,
    find=find,
    fix=fix,
)
