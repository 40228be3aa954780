"""The arrows of a data-flow picture, and ways to say the same with fewer.

Invariant: n writes and n reads can make n squared arrows, so work stops at a fixed number.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.analysis.effects.report import effect_report
from fortflow.source.lines import Line

if TYPE_CHECKING:
    from fortflow.analysis.accesses.body import Access
    from fortflow.api.views import View

# A statement, or a variable in one of three roles.
Node = Line | tuple[str, str]
ENTRY = "entry"
EXIT = "exit"
HUB = "hub"

_MOST_ARROWS = 2000
_READING = ("read", "readwrite", "inquiry")
_WRITING = ("write", "readwrite")


class Links:
    def __init__(self, view: View) -> None:
        self._view = view
        self.by_name: dict[str, dict[tuple[Node, Node], None]] = {}
        self.unseen: dict[Line, set[str]] = {}  # the names that a call touches implicitly
        self._count = 0

    def collect(self, accesses: list[Access]) -> bool:
        """Find the arrows, unless there are too many."""
        flow = self._view.analyses.flow
        inputs = {name.partition("%")[0] for name in effect_report(flow).reads}
        for access in accesses:
            kind, name, here = flow.kind(access), access.name, self._node(access)
            if kind in _READING:
                defs = flow.defs(access)
                for write in defs:
                    self._add(name, self._node(write), here)
                # Element writes never rule out a local array's undefined value on entry.
                if (not defs or name.partition("%")[0] in inputs) and flow.from_entry(access):
                    self._add(name, (ENTRY, name), here)
            if kind in _WRITING:
                for read in flow.uses(access):
                    self._add(read.name, here, self._node(read))
                if flow.to_exit(access):
                    self._add(name, here, (EXIT, name))
            if self._count > _MOST_ARROWS:
                return False
        return True

    def drop_constant_inputs(self) -> list[str]:
        """Remove and return the variables whose only value is that on entry."""
        names = [
            name
            for name, arrows in self.by_name.items()
            if all(tail == (ENTRY, name) for tail, _ in arrows)
        ]
        for name in names:
            del self.by_name[name]
        return names

    def route_through_hubs(self, spare: int) -> None:
        """Give a variable one node for all its values, where that saves over `spare` arrows."""
        for name, arrows in self.by_name.items():
            hub = (HUB, name)
            routed: dict[tuple[Node, Node], None] = {}
            for tail, head in arrows:
                routed[tail, hub] = routed[hub, head] = None
            if len(arrows) > len(routed) + spare:
                self.by_name[name] = routed

    def arrows(self) -> dict[tuple[Node, Node], set[str]]:
        """Return the names that pass between each pair of nodes."""
        found: dict[tuple[Node, Node], set[str]] = {}
        for name, arrows in self.by_name.items():
            for pair in arrows:
                found.setdefault(pair, set()).add(name)
        return found

    def _add(self, name: str, tail: Node, head: Node) -> None:
        arrows = self.by_name.setdefault(name, {})
        self._count += (tail, head) not in arrows
        arrows[tail, head] = None

    def _node(self, access: Access) -> Line:
        if access.implicit:
            self.unseen.setdefault(access.stmt.line, set()).add(access.name)
        return access.stmt.line


def group_alike(
    lines: list[Line], arrows: dict[tuple[Node, Node], set[str]]
) -> dict[Line, list[Line]]:
    """Group, under the first of each, the statements that have just the same arrows."""
    ends: dict[Node, set[object]] = {line: set() for line in lines}
    for (tail, head), names in arrows.items():
        ends.setdefault(tail, set()).add(("to", head, frozenset(names)))
        ends.setdefault(head, set()).add(("from", tail, frozenset(names)))
    groups: dict[frozenset[object], list[Line]] = {}
    for line in lines:
        groups.setdefault(frozenset(ends[line]), []).append(line)
    return {group[0]: group for group in groups.values()}
