"""What OpenMP and OpenACC regions do to the variables of a cut.

Invariant: a variable is private or shared in the new routine as it was in the old one, or the
cut is refused.
"""

from functools import cached_property

from fortflow.analysis.directives.regions import Nest, counter_of, enclosing, is_for_device
from fortflow.analysis.directives.sharing import sharing_region
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.semantics.directives import (
    declaring,
    is_device_mark,
    is_hint,
    listed_names,
    names_common,
)
from fortflow.source.branches import implies
from fortflow.source.lines import OPENMP, VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.walk import expressions, names_in

_TEAMS = ("parallel", "teams", "target")
_NEEDS_ITS_REGION = {"task", "taskloop", "task iteration", "cancel", "cancellation point", "scan"}


def check_directive(stmt: s.Directive, inner: tuple[Nest, ...]) -> None:
    """Refuse what means something else without its region. `inner` are those that move too."""
    if names_common(stmt):
        reason = f"line {stmt.line.first} names a COMMON block; list its members in its place"
        raise Refused("outline-directive", reason)
    words = {word for form in stmt.forms() for word in form.constructs}
    in_team = not words.isdisjoint(_TEAMS) or any(region.has(*_TEAMS) for region in inner)
    if words & _NEEDS_ITS_REGION and not stmt.is_end and not in_team:
        raise Refused(
            "outline-directive",
            f"the directive on line {stmt.line.first} needs its parallel region; take all of that",
        )


def check_waits(stmts: list[tuple[s.Stmt, Nest | None]]) -> None:
    """Refuse device work that could outlast the new routine, whose arguments it would still use.

    Each statement of the cut comes with what it lies in.
    """
    running: list[tuple[str, s.Stmt]] = []  # each with its queue; OpenMP has one
    varying = {stmt.line for stmt, _ in stmts if stmt.line.flags & VARIES}
    others = {other for line in varying for row in line.others or [] for other in row}
    for stmt, nest in stmts:
        if not isinstance(stmt, s.Directive):
            continue
        if queues := stmt.named("async"):
            running.append((_queues(stmt, queues[0])[0], stmt))
        elif stmt.family == OPENMP and is_for_device(stmt) and stmt.named("nowait"):
            running.append(("omp", stmt))
        elif nest is stmts[0][1] and stmt.line not in varying and stmt.line not in others:
            done, branch = tuple(_awaited(stmt)), stmt.line.branch
            running = [
                (queue, each)
                for queue, each in running
                if not (queue.startswith(done) and implies(each.line.branch, branch))
            ]
    for _, stmt in running:
        reason = f"the work that line {stmt.line.first} starts may go on; take its wait too"
        raise Refused("outline-directive", reason)


def _queues(stmt: s.Directive, clause: s.Clause) -> list[str]:
    texts = [stmt.line.text[value.start : value.end].lower() for value in clause.values]
    return [f"acc({''.join(text.split())})" for text in texts] or ["acc()"]


def _awaited(stmt: s.Directive) -> list[str]:
    """Return how the names begin of the queues that a directive certainly waits for."""
    if stmt.family == OPENMP:
        return ["omp"] if stmt.name in ("taskwait", "barrier") and not stmt.clauses else []
    if stmt.name != "wait" or any(clause.name or clause.modifiers for clause in stmt.clauses):
        return []
    return _queues(stmt, stmt.clauses[0]) if stmt.clauses else ["acc"]


class Threads:
    """The regions of one routine."""

    def __init__(self, caller: EditedRoutine) -> None:
        self.caller = caller

    @cached_property
    def declared(self) -> set[str]:
        """The names in THREADPRIVATE and its like, with the members of COMMON blocks there."""
        stmts = [each for each in declaring(self.caller.unit) if not is_hint(each)]
        clauses = [clause for stmt in stmts for clause in stmt.clauses]
        return {name for clause in clauses for name in listed_names(self.caller.scope, clause)}

    @cached_property
    def device_directives(self) -> list[s.Directive]:
        """The directives that say that the whole routine runs on a device."""
        return [each for each in declaring(self.caller.unit) if is_device_mark(each)]

    @cached_property
    def _loose(self) -> dict[tuple[Nest, str], tuple[int, int]]:
        """The first and last statement of a region that names a counter outside its loops."""
        found: dict[tuple[Nest, str], tuple[int, int]] = {}
        readings = self.caller.unit.readings
        for index, stmt in enumerate(self.caller.unit.body):
            nest = self.caller.inside[index]
            if nest is None or sharing_region(nest.regions) is None:
                continue
            parts = [p for each in [stmt, *readings.get(stmt.line, [])] for p in expressions(each)]
            names = {name.name for name in names_in(parts)} - {counter_of(stmt)}
            for each in enclosing(nest):
                names.discard(counter_of(each.opener))
                for name in names & each.counters:
                    found[each, name] = (found.get((each, name), (index, index))[0], index)
        return found

    def is_used_beyond(self, region: Nest, counter: str, first: int, stop: int) -> bool:
        """Tell whether other statements of the region rely on a loop to make this private."""
        low, high = self._loose.get((region, counter), (first, first))
        return low < first or high >= stop
