"""What OpenMP and OpenACC regions do to the variables of a cut.

Invariant: a variable is private or shared in the new routine as it was in the old one, or the
cut is refused.
"""

import re
from functools import cached_property

from fortflow.edit.caller import Caller
from fortflow.edit.edits import Refused
from fortflow.edit.regions import PRIVATISING, Nest, counter_of, directive_name
from fortflow.source.lines import CONDITIONAL
from fortflow.syntax import statements as s
from fortflow.syntax.walk import expressions, names_in

_TEAMS = ("parallel", "teams", "target")
_NEEDS_ITS_REGION = ("task", "cancel", "scan", "mastertask", "maskedtask")
_ASYNC = re.compile(r"async(\([^)]*\))?")
_WAITS = ("taskwait", "taskyield", "taskgroup")


def sharing_region(regions: tuple[Nest, ...]) -> Nest | None:
    """Return the innermost region whose clauses decide what its threads share."""
    for region in reversed(regions):
        is_task = "task" in region.name and region.name != "taskgroup"
        if is_task or region.is_device or region.name.startswith(_TEAMS):
            return region
    return None


def is_private(regions: tuple[Nest, ...], name: str) -> bool:
    """Tell whether a clause gives each thread its own."""
    for region in regions:
        by_default = not PRIVATISING.isdisjoint(region.clause("default"))
        if name in region.clause(*PRIVATISING) or (
            by_default and name not in region.clause("shared")
        ):
            return True
    return False


def check_directive(stmt: s.Directive, inner: tuple[Nest, ...]) -> None:
    """Refuse what means something else without its region. `inner` are those that move too."""
    name = directive_name(stmt)
    in_team = any(region.name.startswith(_TEAMS) for region in inner)
    if name.startswith(_NEEDS_ITS_REGION) and not name.startswith(_WAITS) and not in_team:
        raise Refused(
            "outline-directive",
            f"the directive on line {stmt.line.first} needs its parallel region; take all of that",
        )


def check_waits(stmts: list[s.Stmt], inside: list[Nest | None]) -> None:
    """Refuse device work that could outlast the new routine, whose arguments it would still use.

    `inside` has what each statement of the cut lies in.
    """
    running: dict[str, s.Stmt] = {}  # by queue; OpenMP has one
    for stmt, nest in zip(stmts, inside, strict=True):
        if not isinstance(stmt, s.Directive):
            continue
        name, text = directive_name(stmt), stmt.line.text.lower().replace(" ", "")
        words = {word for word, _ in stmt.clauses}
        if "async" in words and (match := _ASYNC.search(text)):
            running[f"acc{match[1] or ''}"] = stmt
        elif name.startswith("target") and "nowait" in words:
            running["omp"] = stmt
        elif nest is inside[0] and not stmt.line.flags & ~stmts[0].line.flags & CONDITIONAL:
            done = "omp" if text in ("taskwait", "barrier") else text.replace("wait", "acc", 1)
            running = {queue: each for queue, each in running.items() if not queue.startswith(done)}
    for stmt in running.values():
        reason = f"the work that line {stmt.line.first} starts may go on; take its wait too"
        raise Refused("outline-directive", reason)


class Threads:
    """The regions of one routine."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller

    @cached_property
    def last_statements(self) -> dict[Nest, int]:
        inside = enumerate(self.caller.inside)
        return {region: index for index, nest in inside if nest for region in nest.regions}

    @cached_property
    def declared(self) -> set[str]:
        """The names in THREADPRIVATE and its like, with the members of COMMON blocks there."""
        stmts = [stmt for stmt in self.caller.unit.declarations if isinstance(stmt, s.Directive)]
        names = {name.name for stmt in stmts for name in names_in(expressions(stmt))}
        commons = self.caller.scope.commons
        return names | {member.name for name in names for member in commons.get(name, [])}

    @cached_property
    def device_directives(self) -> list[s.Directive]:
        """The directives that say that the whole routine runs on a device."""
        stmts = [stmt for stmt in self.caller.unit.declarations if isinstance(stmt, s.Directive)]
        return [each for each in stmts if {"routine", "target"} & {w for w, _ in each.clauses}]

    @cached_property
    def _loose(self) -> dict[tuple[Nest, str], tuple[int, int]]:
        """The first and last statement of a region that names a counter outside its loops."""
        found: dict[tuple[Nest, str], tuple[int, int]] = {}
        for index, stmt in enumerate(self.caller.unit.body):
            nest = self.caller.inside[index]
            region = None if nest is None else sharing_region(nest.regions)
            if region is None:
                continue
            names = {name.name for name in names_in(expressions(stmt))} - {counter_of(stmt)}
            while nest is not None and nest is not region:
                names.discard(counter_of(nest.opener))
                nest = nest.outer
            for name in names & self.caller.counters(region):
                found[region, name] = (found.get((region, name), (index, index))[0], index)
        return found

    def is_used_beyond(self, region: Nest, counter: str, first: int, stop: int) -> bool:
        """Tell whether other statements of the region rely on a loop to make this private."""
        low, high = self._loose.get((region, counter), (first, first))
        return low < first or high >= stop
