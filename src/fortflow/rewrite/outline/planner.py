"""Plans any number of new routines from one analysis of each routine that they come from.

A new routine goes beside the old one, into its module or host. Where it needs what only the
old one has, or there is no module, it becomes an internal procedure of the old one.
Invariant: a job is done whole or refused, and a refusal leaves no trace in the edits.
"""

import re
from typing import NamedTuple

from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.memory import collector_paused
from fortflow.project.program import Program
from fortflow.rewrite.edits import Edit, Plan, Refused
from fortflow.rewrite.outline.cut import Cut
from fortflow.rewrite.outline.host import Host, contains_line
from fortflow.rewrite.outline.routine import Routine
from fortflow.rewrite.outline.signature import Signature
from fortflow.rewrite.outline.values import Values
from fortflow.rewrite.rows import BLANK, Row, code, shifted
from fortflow.rewrite.spelling import Spelling, cpp_depths
from fortflow.rewrite.writer import Writer
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.symbols import Scope
from fortflow.syntax.declarations import MODULE
from fortflow.syntax.walk import own_names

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
        self.used: dict[Host, set[int]] = {}  # the statements that have moved
        self.contained: set[Host] = set()  # those that have been given a CONTAINS
        self.private: dict[Scope, tuple[Host, list[str]]] = {}
        self.count = 0

    def host(self, routine: Analyses) -> Host:
        if routine not in self.hosts:
            if routine.file not in self.writers:
                self.writers[routine.file] = Writer(routine.file)
            self.hosts[routine] = Host(self.program, routine, self.writers[routine.file])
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
            if not self.used.setdefault(cut.host, set()).isdisjoint(range(cut.first, cut.stop)):
                raise Refused("outline-overlap", "it overlaps another range of the same change")
        name, values = self.name(job.name, cuts), [Values(cut) for cut in cuts]
        containers = self.containers(cuts)
        for container in containers:
            try:
                routine = Routine(name, Signature(cuts, values, container))
                edits = [edit for index in range(len(cuts)) for edit in routine.call(index)]
                edits += self.place(routine)
                break
            except Refused:
                if container is containers[-1]:
                    raise
        self.plan.edits += edits
        self.plan.done += 1
        for cut, status, row in routine.hoisted:
            cut.caller.needs.declarations[status] = [row]
        self.taken(cuts[0].host).add(name.lower())
        for index, cut in enumerate(cuts):
            self.used[cut.host].update(range(cut.first, cut.stop))
            for slot in routine.signature.slots.values():
                symbol = slot.symbols[index]
                if slot.is_local and symbol.scope is cut.host.scope:
                    cut.host.moved[symbol.name] += cut.mentions[symbol.name]

    def containers(self, cuts: list[Cut]) -> list[Scope]:
        """Return where the routine may go, best first."""
        hosts = {cut.host for cut in cuts}
        outer = {host.scope.host for host in hosts}
        found = [scope for scope in outer if scope is not None and len(outer) == 1]
        scope = cuts[0].host.scope
        if len(hosts) == 1 and (scope.host is None or scope.host.kind == sym.MODULE_SCOPE):
            found.append(scope)
        if not found:
            raise Refused("outline-unlike", "the copies are not in one module")
        return found

    def place(self, routine: Routine) -> list[Edit]:
        host, container, writer = routine.host, routine.signature.container, routine.writer
        unit, blank = host.unit, Row(BLANK, "")
        depths = cpp_depths(host.source, host.file)
        if depths[unit.end.first] != depths[unit.line.first] or any(
            depths[cut.host.unit.line.first] != depths[host.unit.line.first]
            or (
                cut.host is not host
                and container.unit
                and depths[unit.line.first] != depths[container.unit.line.first]
            )
            for cut in routine.signature.cuts
        ):
            raise Refused("outline-cpp", "the routine is under a cpp condition of its own")
        if routine.signature.is_internal:
            rows = [blank, *shifted(routine.rows, writer.step * host.indents_bodies)]
            has_contains = contains_line(host.routine) is not None or host in self.contained
            edits = writer.before(
                unit.end, [code(writer.word("contains"))] * (not has_contains) + rows
            )
            self.contained.add(host)
            return edits
        edits = writer.after(unit.end, [blank, *routine.rows])
        if container.unit is not None and container.unit.kind == MODULE and not container.private:
            if depths[unit.line.first] == depths[container.unit.line.first]:
                self.private.setdefault(container, (host, []))[1].append(routine.name)
        return edits

    def finish(self) -> None:
        """Add what is done once for each routine and module."""
        for host in self.hosts.values():
            self.plan.edits += host.caller.finish() + host.remove_declarations()
        for container, (host, names) in self.private.items():
            assert host.routine.host is not None and container.unit is not None
            line = contains_line(host.routine.host)
            if line is not None and line.file == host.file:
                above = [d.line for d in container.unit.declarations if d.line.file == host.file]
                indent = Spelling(host.source, (above or [line])[0]).indent
                row = code(f"{host.writer.word('private')} :: {', '.join(names)}")
                self.plan.edits += host.writer.after_line(host.file, line.first - 1, [row], indent)
