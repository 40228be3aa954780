"""Goes along a routine's chain, from one point to all that a holder's value may last to.

Invariant: the events of one call happen at once, so none of them hides another.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.accesses.body import Access, Body
from fortflow.analysis.flow.chains import Chain, Link

# Bits of a walk's manner.
VALUE: Final = 0
SEEKING: Final = 1
LASTING: Final = 2  # no write stops it
EVERYWHERE: Final = 4  # it takes all of a routine's own accesses, in any order
AGAIN: Final = 8  # it starts at a call that may repeat


@final
class Walk:
    """`visit` tells whether an event overwrites the holder. No link in `seen` is entered again."""

    def __init__(
        self, body: Body, chain: Chain, forward: bool, visit: Callable[[Access], bool]
    ) -> None:
        self.body = body
        self.chain = chain
        self.step = 1 if forward else -1
        self.visit = visit
        self.seen: set[Link] = set()
        self.visited = 0
        self.has_met_another = False  # it came to where only an earlier walk went on

    def visit_all(self, events: list[Access]) -> None:
        for event in events:
            self.visit(event)
        self.visited += len(events)

    def from_boundary(self) -> bool:
        """Start at the entry or the exit, and tell whether the other one is reached."""
        link = self.chain.by_block[self.body.entry if self.step > 0 else self.body.exit]
        return self.run(link, self.start_of(link))

    def from_event(self, event: Access, again: bool) -> bool:
        """Start past an event and the rest of its call, or with `again`, at that call."""
        link, events = self.chain.by_block.get(event.block), self.chain.events
        if link is None:
            self.visit_all(events)
            return True
        index = self.start_of(link)
        while link.first <= index < link.stop:
            other = events[index]
            if event.site is not None and other.site is event.site:
                if again:
                    break
            elif (other.order - event.order) * self.step > 0:
                break
            index += self.step
        return self.run(link, index)

    def start_of(self, link: Link) -> int:
        return link.first if self.step > 0 else link.stop - 1

    def run(self, start: Link, index: int) -> bool:
        goal = self.body.exit if self.step > 0 else self.body.entry
        reached = False
        own: set[Link] = set()
        links = [start]
        for number, link in enumerate(links):
            self.visited += 1
            if self.is_overwritten(link, self.start_of(link) if number else index):
                continue
            reached = reached or link.block == goal
            for neighbour in link.targets if self.step > 0 else link.sources:
                if neighbour not in self.seen:
                    self.seen.add(neighbour)
                    own.add(neighbour)
                    links.append(neighbour)
                elif neighbour not in own:
                    self.has_met_another = True
        return reached

    def is_overwritten(self, link: Link, index: int) -> bool:
        events, visit = self.chain.events, self.visit
        killer: Access | None = None
        while link.first <= index < link.stop:
            event = events[index]
            if killer is not None and (killer.site is None or event.site is not killer.site):
                break
            self.visited += 1
            if visit(event):
                killer = event
            index += self.step
        return killer is not None
