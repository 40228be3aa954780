"""An INTENT(OUT) dummy or a function's result is never set."""

from fortflow.checks.dataflow.evidence.passes import definitions_of, reachability_of, routines
from fortflow.checks.dataflow.evidence.steadiness import Fact, fact_of, reliances, steady_hits
from fortflow.checks.dataflow.evidence.usage import entries_of
from fortflow.checks.rule import Inspection, Rule
from fortflow.semantics import symbols as sym

PAGE = """\
Neither a routine nor its callees give a value to an INTENT(OUT) dummy, or to a function's result.
The caller's variable is undefined after the call, even if it had a value before.

```fortran
subroutine invert(x, y, status)
  real, intent(in) :: x
  real, intent(out) :: y
  integer, intent(out) :: status
  y = 1 / x
end subroutine invert
```

A dummy that INTENT(OUT) itself deallocates, finalises or gives a default value is not reported, nor
is anything in a routine that never returns. What silences `uninitialised` silences this rule too.
"""


def find(inspection: Inspection) -> Fact:
    for unit in routines(inspection):
        for variable in definitions_of(inspection, unit).unset:
            symbol, header = variable.data.symbol, unit.body.unit
            attributes = 0 if symbol is None else symbol.attributes
            if not attributes & (sym.DUMMY | sym.RESULT) or attributes & sym.ALLOCATABLE:
                continue
            if not reachability_of(inspection, unit).returns():
                break
            entries = inspection.shared(entries_of, header).get(variable.name)
            stmt, name = entries[0] if entries else (header, header.name)
            what = "the function's result" if attributes & sym.RESULT else "INTENT(OUT)"
            message = f"`{variable.name}` is {what}, but is never set"
            relied = reliances(inspection, unit, variable)
            inspection.report(unit, stmt.line, name.start, message, data=relied)
    return fact_of(inspection)


RULE = Rule(
    name="intent-out-unset",
    group="dataflow",
    summary="An INTENT(OUT) dummy or a function's result is never set.",
    page=PAGE,
    find=find,
    conclude=steady_hits,
)
