"""The control-flow picture: the blocks that have something to show, and the ways between them."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import Canvas, statement_rows
from fortflow.syntax.statements import Arm, Directive, End, Simple, Stmt

if TYPE_CHECKING:
    from fortflow.api.views import View
    from fortflow.source.lines import Line

_ROWS = 10
# Each pass removes whole nests that lie in program order. More are needed only for GO TOs.
_PASSES = 4


def draw_control(view: View, name: str) -> str:
    canvas = Canvas(f"Control flow in {view.name}" + (f", around {name}" if name else ""))
    graph = _Graph(view, name)
    graph.bypass_empty_blocks()
    graph.join_straight_runs()
    graph.draw(canvas)
    return canvas.dot()


def _says_something(stmt: Stmt) -> bool:
    if isinstance(stmt, Simple):
        return stmt.verb not in ("continue", "format")
    if isinstance(stmt, Arm):
        return bool(stmt.values) or stmt.type is not None
    return not isinstance(stmt, (End, Directive))


class _Graph:
    def __init__(self, view: View, name: str) -> None:
        body = view.analyses.body
        self._view = view
        self._name = name
        self._entry, self._exit = body.entry, body.exit
        self._shown: dict[int, list[Stmt]] = {}
        self._edges: dict[int, dict[int, str]] = {}  # each successor, with its label
        self._last: dict[int, list[Stmt]] = {}  # shown if the block turns out to branch
        for index, block in enumerate(body.blocks):
            statements = [stmt for stmt in block.statements if _says_something(stmt)]
            self._last[index] = statements[-1:]
            self._shown[index] = [stmt for stmt in statements if self._matters(stmt.line)]
            self._edges[index] = {to: body.blocks[to].label for to in block.successors}

    def bypass_empty_blocks(self) -> None:
        """Remove each that has one way on. One with more stays, or its edges would multiply."""
        onward: dict[int, int | None] = {}

        def follow(index: int) -> int | None:
            passed = []
            at: int | None = index
            while at in onward:
                passed.append(at)
                at = onward[at]
            onward.update(dict.fromkeys(passed, at))
            return at

        def redirect(index: int) -> None:
            edges: dict[int, str] = {}
            for successor, label in self._edges[index].items():
                if (to := follow(successor)) is not None:
                    edges[to] = label if edges.get(to, label) == label else ""
            self._edges[index] = edges

        for _ in range(_PASSES):
            for index in reversed(list(self._edges)):
                redirect(index)
                others = [to for to in self._edges[index] if to != index]
                fixed = index in (self._entry, self._exit) or self._shown[index]
                if not fixed and len(others) <= 1:
                    onward[index] = others[0] if others else None
                    del self._edges[index]
        for index in self._edges:
            redirect(index)
            if len(self._edges[index]) > 1 and self._shown[index][-1:] != self._last[index]:
                self._shown[index] += self._last[index]

    def join_straight_runs(self) -> None:
        arriving = Counter(to for edges in self._edges.values() for to in edges)
        for index in list(self._edges):
            while index != self._entry and len(self._edges.get(index, ())) == 1:
                (to,) = self._edges[index]
                if to in (index, self._entry, self._exit) or arriving[to] > 1:
                    break
                self._shown[index] += self._shown[to]
                self._edges[index] = self._edges.pop(to)

    def draw(self, canvas: Canvas) -> None:
        canvas.tag("entry", ["entry"], look.ENTRY_FILL, shape="ellipse")
        canvas.tag("exit", ["exit"], look.EXIT_FILL, shape="ellipse")
        nodes = {index: f"b{index}" for index in self._edges}
        for index, end in ((self._entry, "entry"), (self._exit, "exit")):
            if not self._shown[index]:
                nodes[index] = end
            else:
                canvas.arrow(*((end, nodes[index]) if end == "entry" else (nodes[index], end)))
        for index, edges in self._edges.items():
            if self._shown[index]:
                self._box(canvas, nodes[index], self._shown[index], len(edges) > 1)
            elif index not in (self._entry, self._exit):
                canvas.point(nodes[index])
            for to, label in edges.items():
                style = (
                    {"style": "dashed", "color": look.ACCENT} if self._is_back(index, to) else {}
                )
                canvas.arrow(nodes[index], nodes[to], [label], **style)

    def _box(self, canvas: Canvas, node: str, statements: list[Stmt], branches: bool) -> None:
        lines = list(dict.fromkeys(stmt.line for stmt in statements))
        fill = look.BRANCH_FILL if branches else look.PLAIN_FILL
        if self._name and any(self._matters(line) for line in lines):
            fill = look.CALL_FILL
        canvas.box(node, statement_rows(self._view, lines, _ROWS), fill)

    def _is_back(self, tail: int, head: int) -> bool:
        if not self._shown[tail] or not self._shown[head]:
            return False
        index_of = self._view.index_of
        return index_of[self._shown[head][0].line] < index_of[self._shown[tail][-1].line]

    def _matters(self, line: Line) -> bool:
        return not self._name or bool(self._view.touching(line, self._name))
