"""One search along a chain.

Invariant: a walk carries the pieces of its place that are not yet overwritten. Once it has passed
a change of a pointer's association, writes through that pointer stop nothing.
"""

from typing import TYPE_CHECKING, Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site, Touch
from fortflow.analysis.accesses.modes import HIDDEN, KILL, READ, WRITE
from fortflow.analysis.flow.chains import Chain, Link
from fortflow.analysis.flow.question import Hit

if TYPE_CHECKING:
    from fortflow.analysis.flow.queries import Flow

FEW_TOUCHES: Final = 16  # an actual has one for each component that its callee may touch


@final
class Reached:
    """All that a walk passes if nothing stops it."""

    def __init__(self, events: list[Access]) -> None:
        self.sites = [each.site for each in events if each.place is None and each.site]
        self.named = [each for each in events if each.place is not None]  # and not yet found


@final
class Walk:
    """One search from an access along the chain of one of the places that it touches."""

    def __init__(self, flow: "Flow", start: Touch, wanted: int, forward: bool) -> None:
        self.flow = flow
        self.place = start.place
        self.writing = start.flags & WRITE != 0
        # Two reads are not related through a descriptor.
        self.wanted = wanted & WRITE if self.place.is_descriptor and not self.writing else wanted
        self.asked = wanted
        self.forward = forward
        self.question = flow.question(self.place)
        pointer = self.place.pointer
        self.guards = [] if pointer is None else [flow.question(each) for each in pointer.guards]
        self.chain: Chain = flow.chains.ready(self.place.variable)
        self.found: dict[Access, None] = {}
        self.moved = False
        self.passed: dict[Access, None] | None = None  # if so, it only notes the events

    def look_at(self, reaches: dict[Chain, Reached], access: Access) -> None:
        """Do as `run` does, for a place that nothing overwrites. All such walks go one way."""
        reached = reaches.get(self.chain)
        if reached is None:
            passed = self.passed = {}
            self.guards = []
            self.run(access)
            self.passed = None
            events = [each for each in passed if each.place is None or self.may_be_wanted(each)]
            reached = reaches[self.chain] = Reached(events)
        mask, count = self.place.mask, len(self.found)
        for event in reached.named:
            self.visit(event, mask)
        if len(self.found) > count:
            reached.named = [each for each in reached.named if each not in self.found]
        known = self.question.unseen_accesses.setdefault(self.wanted, {})
        for site in reached.sites:
            if site not in known:
                hit = self.question.unseen(self.flow.outcomes[site.index])
                known[site] = self.unseen_access(site, hit, mask)
            if (unseen := known[site]) is not None:
                self.found[unseen] = None

    def may_be_wanted(self, event: Access) -> bool:
        return any(touch.flags & self.asked for touch in self.flow.touches(event))

    def unseen_access(self, site: Site, hit: Hit, mask: int) -> Access | None:
        wanted = self.wanted
        if (wanted & READ and hit.reads & mask) or (wanted & WRITE and hit.writes & mask):
            return self.flow.unseen_access(site, self.place, hit)
        return None

    def run(self, access: Access) -> bool:
        """Walk, and tell whether some piece reaches the routine's exit or entry."""
        chain, body = self.chain, self.flow.body
        goal = body.exit if self.forward else body.entry
        reached = False
        pending: list[tuple[Link, int, int, bool]] = []
        for event in (access, access.twin):
            link = None if event is None else chain.by_block.get(event.block)
            if event is None or link is None or link.first == link.stop:
                continue
            index = chain.position(event)
            if chain.events[index] is event:
                detached = access.mode & modes.DETACHED != 0 or (
                    self.place.pointer is not None
                    and access.site is not None
                    and self.moves(self.group(link, index))
                )
                pending.append((link, self.past(link, index), self.place.mask, detached))
        chains = self.flow.chains
        walk = chains.walks = chains.walks + 1
        seen_moved: dict[Link, int] = {}
        while pending:
            link, index, mask, self.moved = pending.pop()
            mask = self.scan(link, index, mask)
            if not mask:
                continue
            reached = reached or link.block == goal
            for neighbour in link.targets if self.forward else link.sources:
                if self.moved:
                    seen = seen_moved.get(neighbour, 0)
                    seen_moved[neighbour] = seen | mask
                else:
                    seen = neighbour.seen if neighbour.walk == walk else 0
                    neighbour.walk, neighbour.seen = walk, seen | mask
                fresh = mask & ~seen
                if fresh:
                    index = neighbour.first if self.forward else neighbour.stop - 1
                    pending.append((neighbour, index, fresh, self.moved))
        return reached

    def past(self, link: Link, index: int) -> int:
        """Return the position after the events that happen at once with this one."""
        events, step = self.chain.events, 1 if self.forward else -1
        site = events[index].site
        index += step
        while site is not None and link.first <= index < link.stop and events[index].site is site:
            index += step
        return index

    def group(self, link: Link, index: int) -> list[Access]:
        events = self.chain.events
        first, stop, site = index, index + 1, events[index].site
        while site is not None and first > link.first and events[first - 1].site is site:
            first -= 1
        while site is not None and stop < link.stop and events[stop].site is site:
            stop += 1
        return events[first:stop]

    def scan(self, link: Link, index: int, mask: int) -> int:
        events, step = self.chain.events, 1 if self.forward else -1
        while mask and link.first <= index < link.stop:
            stop = self.past(link, index)
            if self.guards and not self.moved and self.moves(self.group(link, index)):
                self.moved = True
            killed = 0
            while index != stop:
                killed |= self.visit(events[index], mask)
                index += step
            if not self.moved:
                mask &= ~killed
        return mask

    def moves(self, events: list[Access]) -> bool:
        """Tell whether the events may change what the place's pointer points at."""
        for event in events:
            site = event.site if event.place is None else None
            for guard in self.guards:
                if site is not None and guard.unseen(self.flow.outcomes[site.index]).writes:
                    return True
                touches = self.flow.touches(event)
                if len(touches) > FEW_TOUCHES:
                    touches = guard.telling(event, touches, WRITE)
                for touch in touches:
                    if touch.flags & WRITE and guard.overlap(touch.place):
                        return True
        return False

    def visit(self, event: Access, mask: int) -> int:
        """Report the event if it is related. Return the pieces that it overwrites."""
        question, wanted = self.question, self.wanted
        site = event.site
        if self.passed is not None:
            self.passed[event] = None
            return 0
        if event.place is None and site is not None:
            hit = question.unseen(self.flow.outcomes[site.index])
            if (unseen := self.unseen_access(site, hit, mask)) is not None:
                self.found[unseen] = None
            return hit.kills
        killed, touches = 0, self.flow.touches(event)
        if len(touches) > FEW_TOUCHES:
            touches = question.telling(event, touches, wanted)
        for touch in touches:
            flags = touch.flags
            if not flags & (wanted | KILL) or not question.overlap(touch.place) & mask:
                continue
            if flags & KILL:
                killed |= question.killed(touch.place)
            if touch.place.is_descriptor and not self.writing:
                flags &= WRITE
            if flags & wanted:
                shown = event.twin if event.mode & HIDDEN else event
                if shown is not None:
                    self.found[shown] = None
        return killed
