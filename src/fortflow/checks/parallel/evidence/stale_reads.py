"""Reports the reads of what only the other of host and device has.

Each variable that a routine puts on a device is a suspicion. `conclude` follows it through that
routine, and through the outermost callers if it may stay there when the routine returns.
"""

from typing import NamedTuple

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.sites import named_by
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.races import regions
from fortflow.analysis.races.devices import Devices, Stale, kept_by
from fortflow.analysis.races.locations import Paths
from fortflow.analysis.races.regions import Region
from fortflow.analysis.races.walk import Walk
from fortflow.checks.parallel.evidence.passes import Routines, directed
from fortflow.checks.rule import Hit, Inspection, note
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.source.lines import OPENACC

MAX_ROOTS = 4  # outermost callers that a variable is followed from


class _Suspicion(NamedTuple):
    unit: int  # tells its routine from others with the same key
    family: int
    name: str
    key: str
    stays: bool  # it may be on the device when the routine has returned


def find(inspection: Inspection) -> list[str]:
    """Return the routines that have directives for a device."""
    keys: list[str] = []
    for unit, routine in directed(inspection):
        found = kept_by(routine)
        keys += [] if found is None else [unit.scope.key]
        for kept in found or []:
            data = _Suspicion(routine.body.unit.first, kept.family, kept.name, kept.key, kept.stays)
            inspection.report(unit, kept.line, 0, kept.name, data=data)
    return keys


class _Search:
    def __init__(self, program: Program, facts: dict[str, list[str]]) -> None:
        self.routines = Routines(program)
        self._solver = program.solver
        self._with_directives = {key for keys in facts.values() for key in keys}
        self._leads: dict[str, bool] = {}

    def matters(self, flow: Flow, site: Site) -> bool:
        return any(map(self._leads_to_device, named_by(site.form)))

    def _leads_to_device(self, start: str) -> bool:
        """Tell whether a call may come to a directive. Any routine of the context may have one."""
        if start not in self._leads:
            pending, seen, found = [start], {start}, False
            while pending and not found:
                key = pending.pop()
                if self._leads.get(key) is False:
                    continue
                found = key in self._leads or key in self._with_directives or self._is_context(key)
                for node in self._solver.definitions(key):
                    new = {each for form in node.sketch.calls for each in named_by(form)} - seen
                    seen |= new
                    pending += new
            self._leads.update({start: True} if found else dict.fromkeys(seen, False))
        return self._leads[start]

    def _is_context(self, key: str) -> bool:
        found = self.routines.program.find(key)
        return any(own == key and path not in self.routines.checked for path, own in found)

    def outermost(self, start: str) -> list[Analyses]:
        callers, keys = self._solver.callers(), [start]
        seen, tops = {start}, []
        for key in keys:
            above = sorted({call.caller.key for call in callers.calls.get(key, [])})
            tops += [] if above or key == start else [key]
            keys += [each for each in above if each not in seen]
            seen.update(above)
        return [unit for key in tops[:MAX_ROOTS] if (unit := self.routines.defining(key))]

    def stale(self, unit: Analyses, family: int, keys: set[str] | None) -> list[Stale]:
        """Follow these variables through a routine, or with None, all."""
        region = Region(self.routines.of(unit), regions.SERIAL, None, family)
        if region.routine.structure.irregular:
            return []
        region.find_writes()
        wanted = Paths()
        for key in region.written.keys if keys is None else region.written.keys & keys:
            wanted.add(key, "")
        return list(
            Devices(Walk(region, wanted, self.routines.callee, self.matters)).found.values()
        )


def conclude(program: Program, hits: list[Hit], facts: dict[str, list[str]]) -> list[Hit]:
    groups: dict[tuple[str, str, int, int], dict[str, Hit]] = {}
    for hit in hits:
        where = (hit.origin, hit.unit, hit.data.unit, hit.data.family)
        groups.setdefault(where, {})[hit.data.name] = hit
    search, standing = _Search(program, facts), []
    from_roots: dict[tuple[Analyses, int], list[Stale]] = {}

    def forget() -> None:
        search.routines.forget()
        from_roots.clear()

    for (_, key, first, family), own in groups.items():
        program.shed(forget)
        unit = search.routines.holding(next(iter(own.values())), first)
        found = search.stale(unit, family, {hit.data.key for hit in own.values()})
        staying = [hit for hit in own.values() if hit.data.stays]
        for hit in staying:
            hit.rests_on_callers = True
        for root in search.outermost(key) if staying else []:
            if (root, family) not in from_roots:
                from_roots[root, family] = search.stale(root, family, None)
            names = {hit.data.name for hit in staying}
            found += [each for each in from_roots[root, family] if each.origin.name in names]
        for stale in found:
            is_own = search.routines.unit(stale.origin.frame) is unit
            chosen = own.pop(stale.origin.name, None) if is_own else None
            if chosen is not None and _bear_out(search.routines, chosen, stale):
                standing.append(chosen)
    return standing


def _bear_out(routines: Routines, hit: Hit, stale: Stale) -> bool:
    read, write, origin = stale.read, stale.write, stale.origin
    reader, writer = ("device", "host") if stale.on_device else ("host", "device")
    if hit.data.family == OPENACC:
        update = f"update {'device' if stale.on_device else 'self'}"
    else:
        update = f"target update {'to' if stale.on_device else 'from'}"
    hit.message = f"the {reader} reads `{read.name}`, but only the {writer} has its latest value"
    hit.message += f"; add `{update}` before it" if stale.is_present else "; a clause must copy it"
    hit.notes = routines.trail(write, f"the {writer} writes `{write.name}` here")
    hit.notes += [each for each in routines.trail(read, "")[:-1] if each not in hit.notes]
    line = origin.frame.routine.body.unit.body[origin.position // 2].line
    text = f"`{origin.name}` is on the device here"
    hit.notes.append(note(routines.unit(origin.frame).file, line, 0, text))
    file = routines.unit(read.frame).file
    if file.path in routines.checked:
        return routines.move(hit, read.frame, read.line, read.offset)
    hit.notes.append(note(file, read.line, read.offset, f"the {reader} reads it here"))
    return True
