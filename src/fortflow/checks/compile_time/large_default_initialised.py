"""Large saved arrays of a type with default initialisation."""

from fortflow.checks.compile_time.candidates import Candidates, is_given
from fortflow.checks.compile_time.sizes import INDIRECT, elements, stored_components
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import lineage
from fortflow.syntax.declarations import PROGRAM

PAGE = """\
An array with more elements than the size threshold has a type with default values, and is saved, or
belongs to a module or a main program. The compiler stores the defaults once for each element.

```fortran
subroutine tally(k)
  type cell
    integer :: count = 7
    real :: weights(3) = [1, 2, 3]
  end type cell
  type(cell), save :: cells(50000)
  cells(k)%count = cells(k)%count + 1
end subroutine tally
```

The fix makes it allocatable, and allocates it on first entry. It places that statement and is
graded as the fix of `large-initialiser` is. It is refused where a declaration needs the array or
its shape, and for a type with a finaliser.

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 50,000 cells, as above | over 20 | 0.2 | 0.1 | 0.06 |
| 50,000 cells, without `weights` | 0.2 | 0.2 | 0.06 | 0.05 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    for variable in inspection.shared(Candidates, inspection.file).arrays:
        symbol, scope = variable.symbol, variable.symbol.scope
        if symbol.attributes & (sym.INITIALISED | sym.RESULT | INDIRECT):
            continue
        is_static = scope.kind == sym.MODULE_SCOPE or (scope.unit and scope.unit.kind == PROGRAM)
        if not (is_static or scope.saves_all or symbol.attributes & sym.SAVE):
            continue
        count = elements(symbol)
        if count > inspection.size_threshold and _has_defaults(type_of(symbol)):
            message = f"`{symbol.name}` is saved, and its {count:,} elements have default values"
            for stmt, entity in variable.given_declarations()[:1]:
                inspection.report(
                    variable.unit, stmt.line, entity.name.start, message, subject=variable
                )


def _has_defaults(type: sym.Type) -> bool:
    found = [] if type.derived is None else [type.derived]
    for derived in found:
        components = [
            each for ancestor in lineage(derived) for each in ancestor.components.values()
        ]
        if any(each.attributes & sym.INITIALISED and is_given(each) for each in components):
            return True
        inner = [type_of(each).derived for each in stored_components(derived)]
        found += [each for each in dict.fromkeys(inner) if each is not None and each not in found]
    return False


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.context import fix_each
    from fortflow.checks.compile_time.fixes.initial_values import fix_default_values

    fix_each(fixer, hits, fix_default_values)


RULE = Rule(
    name="large-default-initialised",
    group="compile-time",
    severity="risk",
    summary="A large saved array has a type with default values.",
    page=PAGE,
    find=find,
    fix=fix,
)
