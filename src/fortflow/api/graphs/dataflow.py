"""The data-flow picture: an arrow from each write to the reads that may see it.

A small routine is drawn in full and a larger one is simplified. One that would still be too
big to look at gets the overview instead.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import Canvas, Row, abridged, markup, name_list, statement_row
from fortflow.api.graphs.links import ENTRY, EXIT, HUB, Links, Node, group_alike
from fortflow.api.graphs.overview import draw_overview
from fortflow.semantics.symbols import CONSTANT
from fortflow.source.lines import Line
from fortflow.syntax.statements import Arm, Concurrent, Do, If, Select

if TYPE_CHECKING:
    from fortflow.analysis.accesses.body import Access
    from fortflow.api.views import View

_MOST_ACCESSES = 1000
_MOST_ARROWS_IN_FULL = 30
_MOST_ARROWS = 120
_MOST_BOXES = 50
_MOST_APART = 12  # statements, before those with the same arrows share a box
# A hub hides which write reaches which read, so it has to save this many arrows.
_SAVED_BY_A_HUB = 3
_SAVED_BY_THE_ONLY_HUB = 30
_BOXES_ABREAST = 3
_ROWS = 8
_FILLS = {ENTRY: look.ENTRY_FILL, EXIT: look.EXIT_FILL, HUB: "white"}
_MEANINGS = {ENTRY: "green: on entry", EXIT: "blue: on return", HUB: "white: any of its values"}


def draw_dataflow(view: View, name: str) -> str:
    title = f"Data flow of {name} in {view.name}" if name else f"Data flow in {view.name}"
    by_line = _variable_accesses(view, name)
    accesses = [access for on_line in by_line.values() for access in on_line]
    links = Links(view)
    if len(accesses) <= _MOST_ACCESSES and links.collect(accesses):
        picture = _Picture(view, links, list(by_line) if name else [])
        if len(picture.boxes) <= _MOST_BOXES and len(picture.arrows) <= _MOST_ARROWS:
            return picture.draw(Canvas(title))
    return draw_overview(view, name, list(by_line), Canvas(title))


def _variable_accesses(view: View, name: str) -> dict[Line, list[Access]]:
    found: dict[Line, list[Access]] = {}
    kind = view.analyses.flow.kind
    for line in view.own_lines():
        accesses = [
            access
            for access in (view.touching(line, name) if name else view.accesses_on.get(line, ()))
            if kind(access) not in ("call", "static")
            and (access.symbol is None or access.symbol.kind != CONSTANT)
        ]
        if accesses:
            found[line] = accesses
    return found


class _Picture:
    """`chosen` are the statements of the variable that was asked for, or none."""

    def __init__(self, view: View, links: Links, chosen: list[Line]) -> None:
        self._view = view
        self._links = links
        self._narrowed = bool(chosen)
        self._constants: list[str] = []
        self._crowded = len(links.arrows()) > _MOST_ARROWS_IN_FULL
        if self._crowded:
            self._constants = [] if chosen else links.drop_constant_inputs()
            links.route_through_hubs(_SAVED_BY_THE_ONLY_HUB if chosen else _SAVED_BY_A_HUB)
        arrows = links.arrows()
        shown = {node for pair in arrows for node in pair}.union(chosen)
        lines = [line for line in view.own_lines() if line in shown]
        many = len(lines) > (_MOST_APART // 2 if chosen else _MOST_APART)
        self.boxes = group_alike(lines, arrows) if many else {line: [line] for line in lines}
        self.arrows = {
            pair: names
            for pair, names in arrows.items()
            if all(node in self.boxes or not isinstance(node, Line) for node in pair)
        }
        self._order = {line: index for index, line in enumerate(self.boxes)}

    def draw(self, canvas: Canvas) -> str:
        nodes: dict[Node, str] = {}
        for line, group in self.boxes.items():
            nodes[line] = f"s{len(nodes)}"
            canvas.box(nodes[line], abridged(group, self._row, _ROWS), self._fill(group))
        if self._crowded:
            # Left alone, Graphviz puts all that are independent in one very wide row.
            boxes = list(nodes.values())
            for above, below in zip(boxes, boxes[_BOXES_ABREAST:], strict=False):
                canvas.arrow(above, below, style="invis")

        legend: dict[str, None] = {}
        for node in (node for pair in self.arrows for node in pair):
            if node not in nodes and not isinstance(node, Line):
                role, name = node
                nodes[node] = f"v{len(nodes)}"
                canvas.tag(nodes[node], [markup(name)], _FILLS[role], shape="ellipse")
                legend[_MEANINGS[role]] = None
        one_name = self._narrowed and len(self._links.by_name) == 1
        for (tail, head), names in self.arrows.items():
            style = self._style(tail, head)
            if style is not None:
                labelled = isinstance(tail, Line) and isinstance(head, Line) and not one_name
                canvas.arrow(nodes[tail], nodes[head], name_list(names) * labelled, **style)
                if "style" in style:
                    legend["dashed: from an earlier iteration"] = None

        if legend or not nodes:
            canvas.notes.append("; ".join(legend) or "no value flows here")
        if constants := ", ".join(name_list(self._constants, 8)):
            canvas.notes.append(f"only read, and not drawn: {constants}")
        return canvas.dot()

    def _style(self, tail: Node, head: Node) -> dict[str, str] | None:
        """Return nothing for an arrow that the opposite one covers."""
        if isinstance(tail, Line) and isinstance(head, Line):
            if self._order[head] > self._order[tail]:
                return {}
            colours = {"color": look.ACCENT, "fontcolor": look.ACCENT}
            return {"style": "dashed", "constraint": "false", **colours}
        if (head, tail) not in self.arrows:
            return {"color": look.FAINT}
        return None if isinstance(tail, Line) else {"color": look.FAINT, "dir": "both"}

    def _row(self, line: Line) -> Row:
        unseen = ", ".join(name_list(self._links.unseen.get(line, ())))
        return statement_row(self._view, line, note=unseen and f"implicit: {unseen}")

    def _fill(self, group: list[Line]) -> str:
        view = self._view
        if all(line in view.sites_on for line in group):
            return look.CALL_FILL
        for line in group:
            stmt = view.unit.body[view.index_of[line]] if line in view.index_of else None
            if not isinstance(stmt, (Arm, Concurrent, Do, If, Select)):
                return look.PLAIN_FILL
        return look.BRANCH_FILL
