"""A caller relies on a value that an INTENT(OUT) dummy makes undefined."""

from typing import NamedTuple

from fortflow.analysis.effects.outcomes import position_of
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of
from fortflow.checks.dataflow.evidence.callers import Callers
from fortflow.checks.dataflow.evidence.facts import ByKey, Facts
from fortflow.checks.dataflow.evidence.handles import Handle, handle, unit_at
from fortflow.checks.dataflow.evidence.losses import falls_short, limits_of, refills
from fortflow.checks.dataflow.evidence.outputs import Handover, Output, outputs_of
from fortflow.checks.dataflow.evidence.passes import is_active, routines, steps_of
from fortflow.checks.dataflow.evidence.paths import Path, paths_of
from fortflow.checks.dataflow.evidence.witnesses import Witnesses
from fortflow.checks.rule import Hit, Inspection, Note, Rule, note
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics.symbols import ROUTINE_SCOPE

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
        for actual, write in refills(unit, steps_of(inspection, unit)):
            assert actual.site is not None
            assert actual.place is not None
            message = f"`{actual.name}` loses its value, since `{actual.site.name}` has it as"
            message += " INTENT(OUT) and may not set all of it"
            how = "an earlier turn of the loop sets a part" if write is actual else "it is set here"
            notes = [note(unit.file, write.stmt.line, write.offset, how)]
            earlier = paths_of(unit).nesting.position(write)
            data = Suspicion(handle(unit, actual, actual.place), earlier)
            inspection.report(
                unit, actual.stmt.line, actual.offset, message, notes=notes, data=data
            )
    return _partly_set(inspection.file, inspection)


def _partly_set(file: LoadedFile, inspection: Inspection | None = None) -> ByKey:
    """Return the positions of the outputs that each routine may not wholly set."""
    found: ByKey = {}
    for unit in file.units:
        if unit.scope.kind == ROUTINE_SCOPE and is_active(unit) and not file.parsed.input.stub:
            outputs = outputs_of(unit, inspection)
            for position, dummy in enumerate((unit.scope.header or unit.body.unit).dummies):
                output = outputs.get(dummy.name)
                if output is not None and (output.may_be_skipped() or limits_of(output)):
                    found.setdefault(unit.scope.key, []).append(position)
    return found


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
            handover = Handover(caller, site, actual, actual.place)
            output = outputs_of(callees[0])[dummy.name]
            if notes := _loss(callers, witnesses, hit, handover, target, output):
                hit.notes = [*hit.notes, *notes]
                standing.append(hit)
    return standing


def _loss(
    callers: Callers, below: Witnesses, hit: Hit, handover: Handover, target: Target, output: Output
) -> list[Note]:
    callee, is_repeated = output.paths.unit, hit.data.earlier == handover.position
    if not is_repeated and not handover.follows(hit.data.earlier):
        return []
    given = callers.given(handover.caller, None, handover.site, callee, target, None)
    path: Path | None = None
    for masked in [] if is_repeated else [False, True][: 1 + (output.symbol.rank != 0)]:
        if path := output.way_out(output.exits(), given, masked):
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
