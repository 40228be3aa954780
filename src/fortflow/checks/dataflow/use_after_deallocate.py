"""An array or a pointer's target is used after it is deallocated."""

from typing import NamedTuple

from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import OUTLIVES
from fortflow.analysis.effects.outcomes import position_of
from fortflow.checks.dataflow.evidence.allocations import (
    Allocations,
    Freeing,
    deallocations,
    freeing_calls,
    path_from,
)
from fortflow.checks.dataflow.evidence.facts import ByKey, Facts
from fortflow.checks.dataflow.evidence.handles import Handle, handle
from fortflow.checks.dataflow.evidence.passes import is_active, routines
from fortflow.checks.dataflow.evidence.witnesses import Seek, Witnesses, trail
from fortflow.checks.rule import Hit, Inspection, Note, Rule, note
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics.symbols import ROUTINE_SCOPE

PAGE = """\
An allocatable or a pointer is deallocated, or given away by MOVE_ALLOC. Then its data or its shape
is used, it is passed to a dummy that needs data, or it is deallocated again. The DEALLOCATE may be
in a routine that is called, and so may the use of a module's variable, at any depth.

```fortran
subroutine finish(depth, top)
  real, allocatable, intent(inout) :: depth(:)
  real, intent(out) :: top
  deallocate (depth)
  top = depth(1)
end subroutine finish
```

A local pointer that has it for its only target counts as a use too. Asking ALLOCATED or ASSOCIATED
does not, nor does an assignment that allocates.

The [path](check.md#paths) between the two may turn on one setting. Whatever may allocate it again
ends the path, such as a call without a body for a module's variable. A callee counts as
deallocating only if it does so itself, under no test but ALLOCATED or ASSOCIATED. Components of an
array's elements are not followed.
"""

Storage = tuple[str | int, str]  # a variable's root or a dummy's position, and a descriptor's path


class Suspicion(NamedTuple):
    freers: list[tuple[str, Storage]]  # the routines that must each deallocate it
    call: Handle | None  # of those, if any. The path from it has not been sought yet
    use: int  # its order among the events
    user: Handle | None  # the call that must use it


def find(inspection: Inspection) -> ByKey:
    for unit in routines(inspection):
        found = deallocations(unit) + freeing_calls(unit)
        if not found:
            continue
        allocations = Allocations(unit, [each.descriptor for each in found])
        for freeing in found:
            is_call = freeing.access.site is not None
            for use in allocations.suspects(freeing) if is_call else _uses(allocations, freeing):
                _report(inspection, unit, freeing, use)
    return inspection.file.shared(_freed_in)


def _uses(allocations: Allocations, freeing: Freeing) -> list[Access]:
    return allocations.use_after(freeing, False) + allocations.use_after(freeing, True)


def _report(inspection: Inspection, unit: Analyses, freeing: Freeing, use: Access) -> None:
    access, descriptor = freeing
    site, user, name = access.site, None, use.name
    message = f"`{name}` is used after it is deallocated"
    if use.place is None:
        data = descriptor.variable.data.follow(descriptor.path[:-1])
        user = handle(unit, use, data)
        message = f"`{descriptor.name}` is used by `{name}` after it is deallocated"
    freers: list[tuple[str, Storage]] = []
    for target in [] if site is None else site.form.targets:
        storage: Storage = (descriptor.variable.root(), descriptor.path)
        if site is not None and access.place is not None:
            path = path_from(access.place, descriptor)
            storage = (position_of(target, site.arguments.index(access)), path)
        freers.append((target.key, storage))
    how = "it is deallocated here" if site is None else f"`{site.name}` is called here"
    notes = [note(unit.file, access.stmt.line, access.offset, how)]
    call = None if site is None else handle(unit, access, descriptor)
    suspicion = Suspicion(freers, call, use.order, user)
    inspection.report(unit, use.stmt.line, use.offset, message, notes=notes, data=suspicion)


def _freed_in(file: LoadedFile) -> ByKey:
    """Return what each definition leaves deallocated, if anything."""
    found: ByKey = {}
    for unit in [] if file.parsed.input.stub else file.units:
        if unit.scope.kind == ROUTINE_SCOPE and is_active(unit) and (freed := _freed_by(unit)):
            found.setdefault(unit.scope.key, []).append(freed)
    return found


def _freed_by(unit: Analyses) -> dict[Storage, Note]:
    own = [x for x in deallocations(unit) if x.descriptor.variable.traits & OUTLIVES]
    if not own:
        return {}
    allocations = Allocations(unit, [])
    dummies = [each.name for each in (unit.scope.header or unit.body.unit).dummies]
    found: dict[Storage, Note] = {}
    for freeing in own:
        if allocations.is_final(freeing):
            access, descriptor = freeing
            variable = descriptor.variable
            storage: Storage = (variable.root(), descriptor.path)
            if variable.owner == unit.scope.key and variable.name in dummies:
                path = path_from(variable.data, descriptor)
                storage = (dummies.index(variable.name), path)
            message = f"`{unit.body.unit.name.name}` deallocates it here"
            found[storage] = note(unit.file, access.stmt.line, access.offset, message)
    return found


def conclude(program: Program, hits: list[Hit], facts: dict[str, ByKey]) -> list[Hit]:
    freed, witnesses = Facts(program, facts, _freed_in), Witnesses(program, wary=True)
    standing = []
    for hit in hits:
        freers, call, use, user = hit.data
        notes = [_freeing(program, freed, key, storage) for key, storage in freers]
        if None in notes:
            hit.rest_on([key for key, _ in freers])
            continue
        hit.rest_on([hit.unit])
        if call is not None:
            unit, access, descriptor = witnesses.open(hit, call)
            uses = _uses(Allocations(unit, [descriptor]), Freeing(access, descriptor))
            if all(each.order != use for each in uses):
                continue
        witness = None if user is None else witnesses.first(Seek.USE, hit, [user])
        if user is None or witness is not None:
            hit.notes = [*hit.notes, *filter(None, notes[:1])]
            hit.notes += [] if witness is None else trail(witness, "uses")
            standing.append(hit)
    return standing


def _freeing(program: Program, freed: Facts, key: str, storage: Storage) -> Note | None:
    notes: list[Note] = [each[storage] for each in freed.of(key) if storage in each]
    return notes[0] if notes and len(notes) == len(program.solver.definitions(key)) else None


RULE = Rule(
    name="use-after-deallocate",
    group="dataflow",
    summary="An array or a pointer's target is used after it is deallocated.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
