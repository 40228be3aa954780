"""A caller relies on a value that an INTENT(OUT) dummy makes undefined."""

from typing import NamedTuple

from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.tracking import INTENTS
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of
from fortflow.checks.dataflow.evidence.assumptions import STATUS
from fortflow.checks.dataflow.evidence.callers import Callers
from fortflow.checks.dataflow.evidence.facts import ByKey, Facts
from fortflow.checks.dataflow.evidence.handles import Handle, handle, unit_at
from fortflow.checks.dataflow.evidence.losses import (
    falls_short,
    limits_of,
    never_sets,
    refills,
    resets,
)
from fortflow.checks.dataflow.evidence.outputs import Handover, Output, outputs_of
from fortflow.checks.dataflow.evidence.passes import is_active, routines, steps_of
from fortflow.checks.dataflow.evidence.paths import Path, paths_of
from fortflow.checks.dataflow.evidence.witnesses import Witnesses
from fortflow.checks.rule import Hit, Inspection, Note, Rule, note
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of

PAGE = """\
A variable is given a value, passed to an INTENT(OUT) dummy that the callee does not wholly set, and
then read. INTENT(OUT) makes all of it undefined, and optimisers do remove the earlier stores. The
dummy should be INTENT(INOUT).

```fortran
subroutine start(field, found)
  real, intent(out) :: field(8)
  integer, intent(in) :: found
  real :: buffer(8)
  buffer = 0
  call fetch(buffer, found)
  field = buffer
end subroutine start

subroutine fetch(buffer, found)
  real, intent(out) :: buffer(8)
  integer, intent(in) :: found
  buffer(1:found) = 1
end subroutine fetch
```

The earlier value may come from another call, or from the same one in a loop that fills an array in
chunks. A note shows why the callee leaves some of it out:

- It is a component, or an allocation, that the callee never sets.
- A way out skips it, as for `maybe-unset-output`.
- It is set under a mask, or under a test in a loop.
- Its subscripts stop at another argument, which is not the bound of the caller's array.

In the last two cases the caller must read the whole array.
"""


class Suspicion(NamedTuple):
    where: Handle
    earlier: int  # the position of the write before the call, which may be the call's own


def find(inspection: Inspection) -> ByKey:
    for unit in routines(inspection):
        steps = steps_of(inspection, unit)
        for actual, write in refills(unit, steps):
            assert actual.place is not None
            _report(inspection, unit, actual, write, actual.place)
        for each in resets(unit, steps):
            _report(inspection, unit, *each)
    return _partly_set(inspection.file, inspection)


def _report(
    inspection: Inspection, unit: Analyses, actual: Access, write: Access, part: Place
) -> None:
    assert actual.site is not None
    what = "status" if part.is_descriptor else "value"
    message = f"`{part.name}` loses its {what} to an INTENT(OUT) dummy of `{actual.site.name}`"
    how = "an earlier turn of the loop sets a part" if write is actual else "it is set here"
    notes = [note(unit.file, write.stmt.line, write.offset, how)]
    data = Suspicion(handle(unit, actual, part), paths_of(unit).nesting.position(write))
    inspection.report(unit, actual.stmt.line, actual.offset, message, notes=notes, data=data)


def _partly_set(file: LoadedFile, inspection: Inspection | None = None) -> ByKey:
    """Return the positions of the outputs that each routine may not wholly set."""
    found: ByKey = {}
    for unit in file.units:
        if unit.scope.kind == sym.ROUTINE_SCOPE and is_active(unit) and not file.parsed.input.stub:
            outputs = outputs_of(unit, inspection)
            for position, dummy in enumerate((unit.scope.header or unit.body.unit).dummies):
                output = outputs.get(dummy.name)
                is_partly_set = output and (output.may_be_skipped() or limits_of(output))
                if is_partly_set or _has_parts(unit.scope.symbols.get(dummy.name)):
                    found.setdefault(unit.scope.key, []).append(position)
    return found


def _has_parts(dummy: sym.Symbol | None) -> bool:
    if (
        dummy is None
        or dummy.varies
        or dummy.attributes & (INTENTS | sym.POINTER) != sym.INTENT_OUT
    ):
        return False
    return dummy.attributes & sym.ALLOCATABLE != 0 or type_of(dummy).base == sym.DERIVED


def conclude(program: Program, hits: list[Hit], facts: dict[str, ByKey]) -> list[Hit]:
    partly_set, standing = Facts(program, facts, _partly_set), []
    callers, witnesses = Callers(program, wary=True), Witnesses(program, wary=True)

    def forget() -> None:
        callers.forget()
        witnesses.forget()

    for hit in hits:
        where, earlier = hit.data
        target, index = where.targets[0], where.argument.position
        if len(where.targets) > 1 or position_of(target, index) not in partly_set.of(target.key):
            hit.rest_on(where.reached)
            continue
        program.shed(forget)
        caller, callees = unit_at(program, hit, where.unit), program.definitions(target.key)
        site = caller.body.calls[where.call]
        actual, dummy = site.arguments[index], dummy_of(callees[0], target, index)
        if len(callees) == 1 and actual and actual.place and dummy and earlier >= 0:
            part = actual.place.variable.data.follow(where.path)
            handover, notes = Handover(caller, site, actual, part), list[Note]()
            if part is not actual.place:
                notes = _reset(witnesses, hit, handover, callees[0], dummy)
            elif output := outputs_of(callees[0]).get(dummy.name):
                notes = _loss(callers, witnesses, hit, handover, target, output)
            if notes:
                hit.notes = [*hit.notes, *notes]
                standing.append(hit)
    return standing


def _reset(
    below: Witnesses, hit: Hit, handover: Handover, callee: Analyses, dummy: sym.Symbol
) -> list[Note]:
    argument = hit.data.where.argument
    path = STATUS if argument.is_descriptor else argument.path
    if argument.is_descriptor and not dummy.attributes & sym.ALLOCATABLE:
        return []
    if not never_sets(callee, dummy, path) or not handover.follows(hit.data.earlier):
        return []
    header = callee.body.unit
    message = f"`{header.name.name}` has `{dummy.name}` as INTENT(OUT), and does not set this anew"
    reads = handover.read_after(set(), False, hit, below)
    return reads and [note(callee.file, header.line, header.name.start, message), *reads]


def _loss(
    callers: Callers, below: Witnesses, hit: Hit, handover: Handover, target: Target, output: Output
) -> list[Note]:
    callee, is_repeated = output.paths.unit, hit.data.earlier == handover.position
    if not is_repeated and not handover.follows(hit.data.earlier):
        return []
    given = callers.given(handover.caller, None, handover.site, callee, target, None)
    path: Path | None = None
    for masked in [] if is_repeated else [False, True][: 1 + (output.symbol.rank != 0)]:
        if path := output.way_out(output.exits(), given, True, masked):
            reads = handover.read_after(handover.barred(callee, target, path), masked, hit, below)
            return reads and [output.last_test(path), *reads]
    if why := _confined(handover, callee, target, output, is_repeated):
        reads = handover.read_after(handover.barred(callee, target, None), True, hit, below)
        return reads and [why, *reads]
    return []


def _confined(
    handover: Handover, callee: Analyses, target: Target, output: Output, is_repeated: bool
) -> Note | None:
    args = list(enumerate(arguments_of(handover.site) or []))
    actuals = {dummy.name: arg for i, arg in args if (dummy := dummy_of(callee, target, i))}
    place = handover.actual.place
    if place is None or place.symbol is None or place.symbol.rank != output.symbol.rank:
        return None
    for limit in limits_of(output):
        bound = actuals.get(limit.dummy)
        if bound is not None and falls_short(handover, limit, bound, is_repeated):
            write, side = output.writes[0], "up to" if limit.is_upper else "from"
            message = f"`{callee.body.unit.name.name}` sets it only {side} `{limit.dummy}`"
            return note(callee.file, write.stmt.line, write.offset, message)
    return None


RULE = Rule(
    name="intent-out-loses-value",
    group="dataflow",
    summary="A caller relies on a value that an INTENT(OUT) dummy makes undefined.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
