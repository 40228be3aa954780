"""Plans any number of new routines from one analysis of each routine that they come from.

Invariant: a job is done whole or refused, and a refusal leaves no trace in the edits.
"""

import re
from typing import NamedTuple

from fortflow.edit.edits import Edit, Plan, Refused
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.memory import collector_paused
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s
from fortflow.syntax.walk import own_names
from fortflow.transforms.outline.cut import Cut
from fortflow.transforms.outline.declarations import Undeclarable
from fortflow.transforms.outline.host import Host
from fortflow.transforms.outline.placement import Placement, containers
from fortflow.transforms.outline.routine import Routine
from fortflow.transforms.outline.signature import Signature
from fortflow.transforms.outline.values import Values

_NAME = re.compile(r"[A-Za-z]\w{0,62}", re.ASCII)


class Copy(NamedTuple):
    """The statements `unit.body[first:stop]`, and the physical lines that were asked for."""

    routine: Analyses
    first: int
    stop: int
    lines: tuple[int, int] | None = None


class Job(NamedTuple):
    name: str  # empty to have one chosen
    copies: list[Copy]


def plan_outline(program: Program, jobs: list[Job]) -> Plan:
    planner = _Planner(program)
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
    def __init__(self, program: Program) -> None:
        self.program, self.plan = program, Plan()
        self.hosts: dict[Analyses, Host] = {}
        self.writers: dict[LoadedFile, Writer] = {}
        self.names: dict[Scope, set[str]] = {}  # all that a program unit mentions
        self.used: dict[Host, set[int]] = {}  # the lines that have moved
        self.counters: dict[s.Stmt, tuple[Host, dict[str, str]]] = {}  # to list as private
        self.placement = Placement()
        self.count = 0

    def host(self, routine: Analyses) -> Host:
        if routine not in self.hosts:
            file, above = routine.file, routine.host
            if file not in self.writers:
                self.writers[file] = Writer(file)
            outer = self.host(above) if above and above.scope.kind != sym.MODULE_SCOPE else None
            self.hosts[routine] = Host(self.program, routine, self.writers[file], outer)
        return self.hosts[routine]

    def taken(self, host: Host) -> set[str]:
        top = host.routine
        while top.host is not None:
            top = top.host
        if top.scope not in self.names:
            names = self.names[top.scope] = set()
            pending = [top.body.unit]
            for unit in pending:
                names |= own_names(unit) | {unit.name.name}
                pending += unit.contains
        return self.names[top.scope]

    def name(self, wanted: str, cuts: list[Cut]) -> str:
        taken = self.taken(cuts[0].host)

        def is_free(name: str) -> bool:
            unused = name not in taken and intrinsic(name) is None
            return unused and all(cut.caller.is_free(name) for cut in cuts)

        if wanted and not (_NAME.fullmatch(wanted) and is_free(wanted.lower())):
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
        routine = _routine(name, values, container)
        edits = [routine.call(index) for index in range(len(cuts))]
        counters = [(cut, routine.counters(index)) for index, cut in enumerate(cuts)]
        for cut, teams in counters:
            for directive, names in teams.items():
                _privatise(cut.host, directive, names)  # to be refused now, if at all
        edits += self.placement.place(routine)
        self.plan.edits += edits
        self.plan.done += 1
        self.taken(cuts[0].host).add(name.lower())
        for each in routine.signature.perhaps_implicit:
            cuts[0].host.unnamed[each] += cuts[0].mentions[each]
        for cut, declared, row in routine.hoisted:
            cut.caller.needs.declarations[declared] = [row]
        for index, (cut, teams) in enumerate(counters):
            self.used[cut.host].update(range(cut.top, cut.bottom + 1))
            for directive, names in teams.items():
                listed = self.counters.setdefault(directive, (cut.host, {}))[1]
                listed.update({each.lower(): each for each in names})
                cut.host.mentions.update(map(str.lower, names))
            for slot in routine.signature.slots.values():
                symbol = slot.symbols[index]
                if slot.is_local and symbol.scope is cut.host.scope:
                    cut.host.moved[symbol.name] += cut.mentions[symbol.name]
                elif symbol.name not in cut.mentions:
                    cut.host.mentions[symbol.name] += 1  # the call is the first to name it

    def finish(self) -> None:
        """Add what is done once for each directive, routine and module."""
        for directive, (host, names) in self.counters.items():
            self.plan.edits += _privatise(host, directive, list(names.values()))
        for host in self.hosts.values():
            self.plan.edits += host.caller.finish() + host.remove_declarations()
        self.plan.edits += self.placement.finish()


def _routine(name: str, values: list[Values], container: Scope) -> Routine:
    """Write the routine, leaving to host association what cannot be declared in it."""
    kept: dict[str, Refused] = {}
    while True:
        try:
            return Routine(name, Signature([each.cut for each in values], values, container, kept))
        except Undeclarable as refused:
            if refused.name in kept or container.kind == sym.MODULE_SCOPE:
                raise
            kept[refused.name] = Refused(refused.code, refused.reason)


def _privatise(host: Host, directive: s.Stmt, names: list[str]) -> list[Edit]:
    end, clause = len(directive.line.text), f" {host.writer.word('private')}({', '.join(names)})"
    return host.writer.change(directive.line, [(end, end, clause)])
