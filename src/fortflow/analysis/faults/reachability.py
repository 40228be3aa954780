"""Finds the statements that no path reaches, where a call that never returns ends a path."""

from typing import Final, final

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.flow.queries import Flow
from fortflow.source.lines import INACTIVE
from fortflow.syntax import statements as s

# They do nothing, or only make sure of what the statement before them has done.
IDLE_VERBS: Final = ("continue", "format", "return", "stop", "error stop")


@final
class Reachability:
    def __init__(self, flow: Flow) -> None:
        body = self.body = flow.body
        self.halts: list[Site] = []
        self.ends: dict[int, int] = {}  # by block, the last event that runs
        for site in body.calls:
            if not flow.outcomes[site.index].returns:
                self.halts.append(site)
                block = site.marker.block
                if block not in self.ends:
                    self.ends[block] = body.blocks[block].events.index(site.marker)
        self.reached = self.search() if self.halts else body.dominance().live

    def search(self) -> list[bool]:
        body = self.body
        reached = [False] * len(body.blocks)
        reached[body.entry] = True
        pending = [body.entry]
        for block in pending:
            for target in [] if block in self.ends else body.blocks[block].successors:
                if not reached[target]:
                    reached[target] = True
                    pending.append(target)
        return reached

    def returns(self) -> bool:
        return self.reached[self.body.exit]

    def unreachable(self) -> list[tuple[s.Stmt, bool]]:
        """Return the first active statement of each run, and whether a call is what ends it."""
        body = self.body
        found: list[tuple[s.Stmt, bool]] = []
        reported = False
        for index, stmt in enumerate(body.unit.body):
            start = body.starts[index]
            cut = bool(self.halts) and start.index > self.ends.get(start.block, start.index)
            if self.reached[start.block] and not cut:
                reported = False
            elif not reported and not is_idle(stmt) and not stmt.line.flags & INACTIVE:
                found.append((stmt, body.dominance().live[start.block]))
                reported = True
        return found


def is_idle(stmt: s.Stmt) -> bool:
    if isinstance(stmt, s.Simple):
        return stmt.verb in IDLE_VERBS
    if isinstance(stmt, s.Jump):
        return stmt.selector is None
    return isinstance(
        stmt, (s.End, s.Arm, s.Leave, s.Entry, s.Directive, s.Opaque, s.MissingInclude)
    )
