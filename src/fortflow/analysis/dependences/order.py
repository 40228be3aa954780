"""Puts the parts of a loop's body into the finest groups that can run one after another.

Invariant: whatever must come first is in the same group or an earlier one. Groups keep the order
of the text where they may. Many-to-many constraints go through joints, so edges stay few.
"""

from heapq import heapify, heappop, heappush
from typing import final


@final
class Order:
    """Constraints on parts that are numbered from 0. Later nodes are joints."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.successors: list[list[int]] = [[] for _ in range(count)]

    def joint(self) -> int:
        self.successors.append([])
        return len(self.successors) - 1

    def precede(self, sources: list[int], sinks: list[int]) -> None:
        """Let no sink run before any source."""
        joint = self.joint()
        self.successors[joint] += sinks
        for source in sources:
            self.successors[source].append(joint)

    def keep(self, sources: list[int], sinks: list[int]) -> None:
        """Let no sink run before a source that stands above it. Both lists rise."""
        joint, taken = -1, 0
        for sink in sinks:
            while taken < len(sources) and sources[taken] < sink:
                earlier, joint = joint, self.joint()
                for node in [sources[taken]] if earlier < 0 else [sources[taken], earlier]:
                    self.successors[node].append(joint)
                taken += 1
            if joint >= 0:
                self.successors[joint].append(sink)

    def tie(self, parts: list[int]) -> None:
        self.precede(parts, parts)

    def groups(self, light: set[int]) -> list[list[int]]:
        """A group of only `light` parts is put off, and joins the first group that needs it."""
        homes = self.components()
        members: dict[int, list[int]] = {home: [] for home in homes}
        after: dict[int, set[int]] = {home: set() for home in homes}
        for node, home in enumerate(homes):
            members[home] += [node] if node < self.count else []
            after[home].update([homes[each] for each in self.successors[node]])
            after[home].discard(home)
        order = sorted_components(members, after)
        heavy = [home for home in order if not light.issuperset(members[home])]
        if not heavy:
            return [list(range(self.count))]
        slots = {home: slot for slot, home in enumerate(heavy)}
        found, nearest = [list[int]() for _ in heavy], len(heavy) - 1
        for home in reversed(order):
            if home in slots:
                nearest = slots[home]
            else:
                slots[home] = min([slots[each] for each in after[home]], default=nearest)
            found[slots[home]] += members[home]
        return [sorted(each) for each in found]

    def finishing(self) -> list[int]:
        """Return the nodes as a depth-first search leaves them."""
        found: list[int] = []
        taken = [-1] * len(self.successors)
        for root in range(len(taken)):
            path = [root] if taken[root] < 0 else []
            while path:
                node = path[-1]
                taken[node] += 1
                if taken[node] == len(self.successors[node]):
                    found.append(path.pop())
                elif taken[self.successors[node][taken[node]]] < 0:
                    path.append(self.successors[node][taken[node]])
        return found

    def components(self) -> list[int]:
        """Return for each node one that stands for its cycle, by Kosaraju's algorithm."""
        predecessors: list[list[int]] = [[] for _ in self.successors]
        for node, successors in enumerate(self.successors):
            for successor in successors:
                predecessors[successor].append(node)
        homes = [-1] * len(predecessors)
        for root in reversed(self.finishing()):
            pending = [root]
            while pending:
                node = pending.pop()
                if homes[node] < 0:
                    homes[node] = root
                    pending += predecessors[node]
        return homes


def sorted_components(members: dict[int, list[int]], after: dict[int, set[int]]) -> list[int]:
    """Of those that are free to run, take the one that stands first."""
    waiting = dict.fromkeys(members, 0)
    for successors in after.values():
        for home in successors:
            waiting[home] += 1
    ready = [(min(members[home], default=-1), home) for home in members if not waiting[home]]
    heapify(ready)
    found: list[int] = []
    while ready:
        found.append(heappop(ready)[1])
        for home in after[found[-1]]:
            waiting[home] -= 1
            if not waiting[home]:
                heappush(ready, (min(members[home], default=-1), home))
    return found
