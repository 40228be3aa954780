"""Which values may be read later, and what a region takes in and gives out.

Invariant: a value that may be read before it is certainly overwritten is live. Bit n of a
mask is the nth piece of all the variables that the routine or its callees touch.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Point, Touch
from fortflow.analysis.accesses.modes import KILL, READ, WRITE, bits_of
from fortflow.analysis.accesses.places import PENDING
from fortflow.analysis.effects.outcomes import Outcome
from fortflow.analysis.flow.aliases import (
    is_addressable,
    is_exposed,
    outlives,
)
from fortflow.analysis.flow.naming import Universe
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.flow.question import Hit
from fortflow.analysis.flow.reach import Reach

NOTHING: Final = Hit()


@final
class RegionValues:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.locals: list[str] = []
        self.unknown_calls: list[str] = []


@final
class Liveness:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.body = flow.body
        self.universe = Universe(flow)
        self.reach = Reach(self.universe)
        self.exposed = self.addressable = self.pending = at_exit = 0
        for variable in self.universe.offsets:
            for place in variable.places:
                rest = self.universe.rest(place)
                self.exposed |= rest if is_exposed(place) else 0
                self.addressable |= rest if is_addressable(place) else 0
                self.pending |= rest if variable.traits & PENDING else 0
                at_exit |= rest if outlives(place) else 0
        self.unseen: dict[tuple[int, int, int, int], Hit] = {}
        self.hits: dict[Touch, Hit] = {}
        self.live_out = [0] * len(self.body.blocks)
        self.live_in = [0] * len(self.body.blocks)
        pieces = [self.summarise(block.events) for block in self.body.blocks]
        self.live_out[self.body.exit] = at_exit
        self.solve(0, pieces, self.live_in, self.live_out)

    def solve(self, first: int, pieces: list[Hit], live_in: list[int], live_out: list[int]) -> None:
        """Propagate backward through the blocks from `first`, one for each piece."""
        predecessors = self.body.dominance().predecessors
        # A region's last block is cut short, and an edge to its first leaves it.
        sources = len(pieces) - 1 if first else len(pieces)
        pending = list(range(len(pieces)))
        queued = [True] * len(pieces)
        while pending:
            index = pending.pop()
            queued[index] = False
            live = live_in[index] = pieces[index].reads | live_out[index] & ~pieces[index].kills
            for block in predecessors[first + index]:
                source = block - first
                if 0 <= source < sources and index > 0 and live & ~live_out[source]:
                    live_out[source] |= live
                    if not queued[source]:
                        queued[source] = True
                        pending.append(source)

    def effect(self, event: Access) -> Hit:
        site = event.site
        if event.place is None and site is not None:
            outcome = self.flow.outcomes[site.index]
            key = (outcome.reads, outcome.writes, outcome.kills, outcome.traits)
            known = self.unseen.get(key)
            if known is None:
                known = self.unseen[key] = self.call_effect(outcome)
            return known
        touches = self.flow.touches(event)
        # No two lists share their last touch, and many accesses share a list.
        hit = self.hits.get(touches[-1]) if touches else NOTHING
        if hit is None:
            hit = self.hits[touches[-1]] = Hit()
            for touch in touches:
                hit.reads |= self.reach.touched(touch.place) if touch.flags & READ else 0
                hit.writes |= self.reach.touched(touch.place) if touch.flags & WRITE else 0
                hit.kills |= self.reach.overwritten(touch.place) if touch.flags & KILL else 0
        return hit

    def call_effect(self, outcome: Outcome) -> Hit:
        hit, places = Hit(), self.universe.places
        for bit in bits_of(outcome.reads):
            hit.reads |= self.reach.touched(places[bit])
        for bit in bits_of(outcome.writes):
            hit.writes |= self.reach.touched(places[bit])
        for bit in bits_of(outcome.kills):
            hit.kills |= self.reach.overwritten(places[bit])
        hit.reads |= self.exposed if outcome.traits & modes.READS_ANYTHING else 0
        hit.writes |= self.exposed if outcome.traits & modes.WRITES_ANYTHING else 0
        hit.reads |= self.addressable if outcome.traits & modes.READS_TARGETS else 0
        hit.writes |= self.addressable if outcome.traits & modes.WRITES_TARGETS else 0
        if outcome.traits & modes.USES_BUFFERS:
            hit.reads |= self.pending
            hit.writes |= self.pending
        return hit

    def summarise(self, events: list[Access]) -> Hit:
        """Return what the events read before overwriting it, write, and certainly overwrite."""
        total = Hit()
        settled = 0  # killed before the present call, whose parts happen at once
        for index, event in enumerate(events):
            if event.site is None or index == 0 or events[index - 1].site is not event.site:
                settled = total.kills
            hit = self.effect(event)
            if hit.reads:  # even `| 0` copies a long mask
                total.reads |= hit.reads & ~settled if settled else hit.reads
            if hit.writes:
                total.writes |= hit.writes
            if hit.kills:
                total.kills |= hit.kills
        return total

    def live_at(self, point: Point) -> int:
        rest = self.summarise(self.body.blocks[point.block].events[point.index :])
        return rest.reads | self.live_out[point.block] & ~rest.kills

    def before(self, statement: int) -> list[str]:
        return self.universe.names(self.live_at(self.body.starts[statement]))

    def after(self, statement: int) -> list[str]:
        point = self.body.branches.get(statement, self.body.ends[statement])
        return self.universe.names(self.live_at(point))

    def region(self, first: int, stop: int) -> RegionValues:
        """Return the values of `unit.body[first:stop]`."""
        values = RegionValues()
        if first >= stop:
            return values
        blocks, dominance = self.body.blocks, self.body.dominance()
        start, end = self.body.starts[first], self.body.ends[stop - 1]
        pieces: list[Hit] = []
        leaving: list[int] = []  # what is live on the edges out of the region
        written = touched = missing = 0
        for block in range(start.block, end.block + 1):
            events = blocks[block].events
            events = events[: end.index] if block == end.block else events
            events = events[start.index :] if block == start.block else events
            pieces.append(self.summarise(events))
            written |= pieces[-1].writes
            touched |= pieces[-1].reads | pieces[-1].writes
            for event in events:
                missing |= 0 if event.site is None else self.flow.outcomes[event.site.index].missing
            live = 0
            if block < end.block:
                for target in blocks[block].successors:
                    live |= 0 if start.block < target <= end.block else self.live_in[target]
            elif dominance.live[block] or not dominance.live[start.block]:
                live = self.live_at(end)
            leaving.append(live)
        outputs = 0
        for index, live in enumerate(leaving):
            leaving[index] = live & written
            outputs |= live & written
        live_in = [0] * len(pieces)
        self.solve(start.block, pieces, live_in, leaving)
        inputs = live_in[0]
        for index in range(1, len(pieces)):
            for source in dominance.predecessors[start.block + index]:
                if not start.block <= source < end.block and source != dominance.root:
                    inputs |= live_in[index]
        values.inputs, values.outputs = self.universe.names(inputs), self.universe.names(outputs)
        listed = {*values.inputs, *values.outputs}
        others = self.universe.names(touched & ~inputs & ~outputs)
        values.locals = [name for name in others if name not in listed]
        values.unknown_calls = self.flow.solver.names(missing)
        return values
