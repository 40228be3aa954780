"""A way out of a routine skips an output that its caller then reads."""

from collections.abc import Iterator
from itertools import islice

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.faults.given import is_given_code
from fortflow.checks.dataflow.evidence.actuals import dummy_of
from fortflow.checks.dataflow.evidence.callers import Callers
from fortflow.checks.dataflow.evidence.handles import unit_at
from fortflow.checks.dataflow.evidence.outputs import Handover, Output, outputs_of
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.dataflow.evidence.witnesses import Witnesses
from fortflow.checks.rule import Hit, Inspection, Note, Rule, note
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym

MAX_CALLS = 32  # that are looked into for one finding

PAGE = """\
A RETURN, or the end of a routine, can be reached without setting a function's result, or an
INTENT(OUT) dummy that a caller then reads. The finding is at the way out. The notes show the last
test on the way there, the call and the read.

```fortran
real function albedo(surface)
  integer, intent(in) :: surface
  if (surface == 1) then
    albedo = 0.06
  else if (surface == 2) then
    albedo = 0.8
  end if
end function albedo
```

The [path](check.md#paths) may turn on one setting, and on dummies that no caller in sight checks.
So a list of cases is taken to be complete if it tests a module's variable or a component, and is
judged by the constants if the callers pass those. A loop that sets the output anywhere counts as
setting it, unless it is a search that may find nothing. So does a callee that may set it. The way
out for an empty array is in order.

A read does not count if the caller has tested what the way out turns on, or another output of the
call, such as a status. `intent-out-unset` finds the outputs that are never set at all.
"""


def find(inspection: Inspection) -> None:
    for unit in routines(inspection):
        for name, output in outputs_of(unit, inspection).items():
            what = "the result" if output.symbol.attributes & sym.RESULT else "the output"
            for path in output.ways_out():
                line = output.line(path.goal)
                is_last = path.goal == output.paths.nesting.end
                offset = 0 if is_last else max(line.text.lower().rfind("return"), 0)
                message = f"{what} `{name}` may have no value at this way out"
                data = (unit.body.unit.first, name, path.goal)
                inspection.report(unit, line, offset, message, data=data)


def conclude(program: Program, hits: list[Hit], _: object) -> list[Hit]:
    callers, witnesses, standing = Callers(program, wary=True), Witnesses(program, wary=True), []

    def forget() -> None:
        callers.forget()
        witnesses.forget()

    for hit in hits:
        hit.rests_on_callers = True
        program.shed(forget)
        first, name, goal = hit.data
        unit = unit_at(program, hit, first)
        output = outputs_of(unit)[name]
        if output.symbol.attributes & sym.RESULT:
            hit.notes = _for_result(callers, output, goal)
        else:
            hit.notes = _for_dummy(callers, witnesses, hit, output, goal)
        standing += [hit] if hit.notes else []
    return standing


def _given_calls(callers: Callers, unit: Analyses) -> Iterator[tuple[Analyses, Site, Target]]:
    """A call whose text a macro changes may be that of another configuration."""
    return islice((each for each in callers.calls(unit) if is_given_code(each[1].stmt)), MAX_CALLS)


def _for_result(callers: Callers, output: Output, goal: int) -> list[Note]:
    unit = output.paths.unit
    for given in islice(callers.arguments(unit), MAX_CALLS):
        if path := output.way_out({goal}, given, given is None):
            return [output.last_test(path)]
    for caller, site, target in _given_calls(callers, unit):
        given = callers.given(caller, None, site, unit, target, None)
        if callers.is_source(caller) and (path := output.way_out({goal}, given, True)):
            return [output.last_test(path)]
    return []


def _for_dummy(
    callers: Callers, witnesses: Witnesses, hit: Hit, output: Output, goal: int
) -> list[Note]:
    unit = output.paths.unit
    for caller, site, target in _given_calls(callers, unit):
        for index, actual in enumerate(site.arguments):
            if actual is None or actual.place is None:
                continue
            if dummy_of(unit, target, index) is not output.symbol:
                continue
            given = callers.given(caller, None, site, unit, target, None)
            path = output.way_out({goal}, given, callers.is_source(caller))
            if path is None:
                continue
            handover = Handover(caller, site, actual, actual.place)
            if handover.is_relayed(unit, target, path):
                continue
            barred = handover.barred(unit, target, path)
            if reads := handover.read_after(barred, False, hit, witnesses):
                message = f"`{caller.body.unit.name.name}` passes `{actual.name}` for it"
                call = note(caller.file, site.stmt.line, actual.offset, message)
                return [output.last_test(path), call, *reads]
    return []


RULE = Rule(
    name="maybe-unset-output",
    group="dataflow",
    summary="A way out of a routine skips an output that its caller then reads.",
    page=PAGE,
    find=find,
    severity="risk",
    conclude=conclude,
)
