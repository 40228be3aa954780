"""Plans any number of new routines from one analysis of each routine that they come from.

Invariant: a job is done whole or refused, and a refusal leaves no trace in the edits.
"""

from typing import NamedTuple

from fortflow.edit.draft import Draft
from fortflow.edit.edits import Plan, Refused
from fortflow.edit.new_names import NewNames, is_name
from fortflow.project.loaded import Analyses
from fortflow.project.memory import collector_paused
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.symbols import Scope
from fortflow.transforms.outline.cut import Cut
from fortflow.transforms.outline.declarations import Undeclarable
from fortflow.transforms.outline.host import Host
from fortflow.transforms.outline.placement import Placement, containers
from fortflow.transforms.outline.routine import Routine
from fortflow.transforms.outline.signature import Signature
from fortflow.transforms.outline.values import Values


class Copy(NamedTuple):
    """The statements `unit.body[first:stop]`, and the physical lines that were asked for."""

    routine: Analyses
    first: int
    stop: int
    lines: tuple[int, int] | None = None


class Job(NamedTuple):
    name: str  # empty to have one chosen
    copies: list[Copy]


def plan_outline(draft: Draft, jobs: list[Job]) -> Plan:
    planner = _Planner(draft)
    with collector_paused():
        for job in jobs:
            try:
                planner.job(job)
            except Refused as refused:
                first = job.copies[0]
                line = first.routine.body.unit.body[first.first].line
                planner.plan.refuse(line, 0, refused.code, refused.reason)
        planner.finish()
    return planner.plan


class _Planner:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.plan = draft, Plan()
        self.hosts: dict[Analyses, Host] = {}
        self.used: dict[Host, set[int]] = {}  # the lines that have moved
        self.placement = Placement()
        self.count = 0

    def host(self, routine: Analyses) -> Host:
        if routine not in self.hosts:
            above = routine.host
            outer = self.host(above) if above and above.scope.kind != sym.MODULE_SCOPE else None
            self.hosts[routine] = Host(self.draft, routine, outer)
        return self.hosts[routine]

    def names(self, host: Host) -> NewNames:
        """Return those of the program unit that it lies in."""
        top = host.routine
        while top.host is not None:
            top = top.host
        return self.draft.names(top)

    def name(self, wanted: str, cuts: list[Cut]) -> str:
        scopes = [self.names(cuts[0].host), *[cut.caller.names for cut in cuts]]

        def is_free(name: str) -> bool:
            return intrinsic(name) is None and all(each.is_free(name) for each in scopes)

        if wanted and not (is_name(wanted) and is_free(wanted.lower())):
            raise Refused("outline-name", f"'{wanted}' is in use or is no name; choose another")
        while not wanted or not is_free(wanted.lower()):
            self.count += 1
            wanted = f"{cuts[0].host.unit.name.name[:50]}_part{self.count}"
        return wanted

    def job(self, job: Job) -> None:
        cuts = [Cut(self.host(c.routine), c.first, c.stop, c.lines) for c in job.copies]
        for cut in cuts:
            if not self.used.setdefault(cut.host, set()).isdisjoint(range(cut.top, cut.bottom + 1)):
                raise Refused("outline-overlap", "it overlaps another range of the same change")
        name, values = self.name(job.name, cuts), [Values(cut) for cut in cuts]
        *better, last = containers(cuts)
        for container in better:
            try:
                return self.attempt(name, values, container)
            except Refused:
                continue
        return self.attempt(name, values, last)

    def attempt(self, name: str, values: list[Values], container: Scope) -> None:
        cuts = [each.cut for each in values]
        with self.draft.attempt():
            routine = _routine(self.draft, name, values, container)
            edits = [routine.call(index) for index in range(len(cuts))]
            counters = [(cut, routine.counters(index)) for index, cut in enumerate(cuts)]
            for cut, teams in counters:
                for directive, names in teams.items():
                    for each in names:
                        cut.caller.additions.list_in(directive, "private", each)
            self.placement.place(routine)
        self.plan.edits += edits
        self.plan.done += 1
        self.names(cuts[0].host).reserve(name)
        for each in routine.signature.perhaps_implicit:
            cuts[0].host.unnamed[each] += cuts[0].mentions[each]
        for index, (cut, teams) in enumerate(counters):
            self.used[cut.host].update(range(cut.top, cut.bottom + 1))
            for names in teams.values():
                cut.host.mentions.update(map(str.lower, names))
            for slot in routine.signature.slots.values():
                symbol = slot.symbols[index]
                if slot.is_local and symbol.scope is cut.host.scope:
                    cut.host.moved[symbol.name] += cut.mentions[symbol.name]
                elif symbol.name not in cut.mentions:
                    cut.host.mentions[symbol.name] += 1  # the call is the first to name it

    def finish(self) -> None:
        """Add what is done once for each routine and module."""
        for host in self.hosts.values():
            self.plan.edits += host.remove_declarations()
        self.placement.finish()


def _routine(draft: Draft, name: str, values: list[Values], container: Scope) -> Routine:
    """Write the routine, leaving to host association what cannot be declared in it."""
    kept: dict[str, Refused] = {}
    while True:
        try:
            with draft.attempt():
                return Routine(
                    name, Signature([each.cut for each in values], values, container, kept)
                )
        except Undeclarable as refused:
            if refused.name in kept or container.kind == sym.MODULE_SCOPE:
                raise
            kept[refused.name] = Refused(refused.code, refused.reason)
