"""An INTENT(OUT) dummy or a function's result is never set."""

from fortflow.analysis.accesses import modes
from fortflow.checks.dataflow.evidence.callees import Fact, fact_of, followed_hits, reliances
from fortflow.checks.dataflow.evidence.passes import definitions_of, reachability_of, routines
from fortflow.checks.dataflow.evidence.usage import entries_of
from fortflow.checks.rule import Inspection, Rule
from fortflow.project.loaded import Analyses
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
is anything in a routine that never returns. Nor is an OPTIONAL dummy of one that may stop, or any
dummy of one that assigns nothing and whose callee may stop, as in `call report(fatal, 'to do')`.
What silences `uninitialised` silences this rule too.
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
            if _refuses_to_run(unit, symbol):
                continue
            entries = inspection.shared(entries_of, header).get(variable.name)
            stmt, name = entries[0] if entries else (header, header.name)
            what = "the function's result" if attributes & sym.RESULT else "INTENT(OUT)"
            message = f"`{variable.name}` is {what}, but is never set"
            relied = reliances(inspection, unit, variable)
            inspection.report(unit, stmt.line, name.start, message, data=relied)
    return fact_of(inspection)


def _refuses_to_run(unit: Analyses, symbol: sym.Symbol | None) -> bool:
    """Tell whether it may stop, and either sets nothing at all or may not get the dummy."""
    body = unit.body
    callee_stops = any(outcome.traits & modes.STOPS for outcome in unit.flow.outcomes)
    if symbol is not None and symbol.attributes & sym.OPTIONAL:
        return callee_stops or body.traits & modes.STOPS != 0
    return callee_stops and not any(each.mode & modes.WRITE for each in body.accesses)


RULE = Rule(
    name="intent-out-unset",
    group="dataflow",
    summary="An INTENT(OUT) dummy or a function's result is never set.",
    page=PAGE,
    find=find,
    conclude=followed_hits,
)
