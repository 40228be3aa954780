"""Where a routine's statements depend on IEEE flags and modes, which each thread has for itself.

Invariant: a call counts with all that its call tree does, but for what a routine on the way saves
and restores. A routine without a body is taken to do none of it.
"""

from typing import final

from fortflow.analysis.accesses import modes
from fortflow.analysis.flow.queries import Flow
from fortflow.syntax.statements import Stmt


@final
class Ieee:
    """Statements are known by their index in the routine's body."""

    def __init__(self, flow: Flow) -> None:
        self.body = body = flow.body
        self.own: dict[Stmt, int] = {}  # the bits of `modes.IEEE` of each statement that has any
        found = [(site.stmt, flow.outcomes[site.index].traits) for site in body.calls]
        for stmt, traits in body.effects + found:
            if traits & modes.IEEE:
                self.own[stmt] = self.own.get(stmt, 0) | traits & modes.IEEE
        self.settings: dict[int, Stmt] = {}  # by block, a statement whose mode may hold in it
        self.queries: dict[int, Stmt] = {}  # and one that may see the flags that it raises
        if self.own:
            self.spread(self.settings, modes.SETS_MODES, [b.successors for b in body.blocks])
            self.spread(self.queries, modes.READS_FLAGS, body.dominance().predecessors)

    def spread(self, reached: dict[int, Stmt], trait: int, edges: list[list[int]]) -> None:
        body = self.body
        for index, stmt in enumerate(body.unit.body):
            pending = [body.starts[index].block] if self.own.get(stmt, 0) & trait else []
            for block in pending:
                if block not in reached and block < len(body.blocks):
                    reached[block] = stmt
                    pending += edges[block]

    def traits(self, first: int, stop: int) -> int:
        """Return the bits of `modes.IEEE` that say what `unit.body[first:stop]` may do."""
        traits = 0
        for stmt in self.body.unit.body[first:stop] if self.own else []:
            traits |= self.own.get(stmt, 0)
        return traits

    def setting_before(self, index: int) -> Stmt | None:
        """Return a statement that may have set a mode under which this one runs."""
        return self.settings.get(self.body.ends[index].block)

    def query_after(self, index: int) -> Stmt | None:
        """Return a statement that may see a flag which this one raises."""
        return self.queries.get(self.body.ends[index].block)
