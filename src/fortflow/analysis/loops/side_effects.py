"""What keeps a loop serial whatever its own variables do: I/O, jumps, and calls with effects.

Invariant: a loop that it gives no reason has calls that write only their arguments.
"""

from bisect import bisect_left
from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.places import read_root
from fortflow.analysis.flow.naming import name_from
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.history import History
from fortflow.analysis.loops.reasons import Reason, Spot
from fortflow.analysis.loops.structure import ENDING_VERBS, Context, Structure
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of

MAX_REASONS: Final = 8  # that are listed for one loop
TRAIT_KINDS: Final = [
    (modes.IO, reasons.IO),
    (modes.STOPS, reasons.STOP),
    (modes.STATE, reasons.STATE),
]


@final
class SideEffects:
    """Those of one routine. `independent` names what is said to carry no dependence."""

    def __init__(self, history: History, structure: Structure, independent: set[str]) -> None:
        self.history = history
        self.structure = structure
        self.independent = independent
        self.indexes: list[int] = []  # of the statements that are reasons themselves
        self.own: list[Reason] = []
        self.of_sites: dict[Site, list[Reason]] = {}
        effects = dict(history.flow.body.effects)
        for index, stmt in enumerate(structure.body):
            if structure.contexts[2 * index].depth:
                kind = own_kind(action_of(stmt), effects.get(stmt, 0))
                if kind:
                    self.indexes.append(index)
                    self.own.append(Reason(kind, "", Spot(stmt.line, 0)))

    def of(self, loop: Context) -> list[Reason]:
        structure = self.structure
        head = Spot(structure.body[loop.index].line, 0)
        if structure.irregular or structure.is_optional(head.line):
            return [Reason(reasons.UNSTRUCTURED, "", head)]
        if loop.control is None:
            return [Reason(reasons.NOT_COUNTED, "", head)]
        first, stop = (
            bisect_left(self.indexes, loop.index),
            bisect_left(self.indexes, loop.last // 2 + 1),
        )
        found = self.own[first : min(stop, first + MAX_REASONS)]
        if loop.left >= 0:
            found.append(Reason(reasons.LEAVES, "", Spot(structure.body[loop.left // 2].line, 0)))
        for index in self.history.calls(2 * loop.index, loop.last):
            if len(found) >= MAX_REASONS:
                break
            found += self.of_call(self.history.sites[index])
        return found

    def of_call(self, site: Site) -> list[Reason]:
        found = self.of_sites.get(site)
        if found is None:
            found = self.of_sites[site] = []
            for kind, variable in self.effects(site):
                found.append(Reason(kind, variable, Spot(site.stmt.line, site.offset)))
                found[-1].other = site.name
        return found

    def effects(self, site: Site) -> list[tuple[str, str]]:
        flow = self.history.flow
        outcome = flow.outcomes[site.index]
        if outcome.traits & modes.WRITES_ANYTHING:
            return [(reasons.UNKNOWN_CALL, ", ".join(flow.solver.names(outcome.missing)[:3]))]
        found = [(kind, "") for trait, kind in TRAIT_KINDS if outcome.traits & trait]
        if outcome.traits & modes.WRITES_TARGETS:
            found.append((reasons.HIDDEN_WRITE, ""))
        entries = flow.solver.table.entries  # numbered in the order in which they were solved
        for root in sorted(
            {entries[b].root for b in modes.bits_of(outcome.writes | outcome.kills)}
        ):
            variable = read_root(root, "")
            written = (reasons.HIDDEN_WRITE, name_from(flow.body.scope, variable))
            if written[1].rpartition(":")[2] not in self.independent and written not in found:
                found.append(written)
            if len(found) >= MAX_REASONS:
                break
        return found


def own_kind(action: s.Stmt, traits: int) -> str:
    if isinstance(action, s.Io):
        return reasons.IO
    if isinstance(action, s.Simple) and action.verb != "return":
        if action.verb == "pause":
            return reasons.IO
        if action.verb in ENDING_VERBS:
            return reasons.STOP
    for trait, kind in TRAIT_KINDS if traits else []:
        if traits & trait:
            return kind
    return ""
