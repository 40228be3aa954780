"""The control-flow picture: the blocks that have something to show, and the ways between them."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import (
    Canvas,
    Row,
    abridged,
    counted,
    faint,
    statement_row,
    statement_text,
)
from fortflow.api.graphs.folding import choose_folds
from fortflow.api.statements import parts_of
from fortflow.syntax.statements import Arm, Directive, End, Guarded, Simple, Stmt

if TYPE_CHECKING:
    from fortflow.api.views import View
    from fortflow.source.lines import Line

_ROWS = 10
# Each pass removes the empty loops of one depth. The limit keeps the cost linear.
_PASSES = 12


def draw_control(view: View, name: str) -> str:
    canvas = Canvas(f"Control flow in {view.name}" + (f", around {name}" if name else ""))
    graph = _Graph(view, name)
    graph.bypass_empty_blocks()
    graph.join_straight_runs()
    graph.fold_deep_constructs()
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
        self._joined: dict[int, int] = {}  # the last block of each straight run
        self._folded: set[int] = set()
        for index, block in enumerate(body.blocks):
            statements = [stmt for stmt in block.statements if _says_something(stmt)]
            self._last[index] = block.statements[-1:]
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
            removed = len(onward)
            for index in reversed(list(self._edges)):
                redirect(index)
                others = [to for to in self._edges[index] if to != index]
                fixed = index in (self._entry, self._exit) or self._shown[index]
                if not fixed and len(others) <= 1:
                    onward[index] = others[0] if others else None
                    del self._edges[index]
            if len(onward) == removed:
                break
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
                self._joined[index] = self._joined.get(to, to)
                self._edges[index] = self._edges.pop(to)

    def fold_deep_constructs(self) -> None:
        index_of = self._view.index_of
        spans: dict[int, tuple[int, int]] = {}
        for block in self._edges:
            indexes = [index_of[stmt.line] for stmt in self._shown[block]]
            if indexes and block not in (self._entry, self._exit):
                spans[block] = (min(indexes), max(indexes))
        into: dict[int, int] = {}
        for first, *others in choose_folds(self._view.unit.body, spans):
            self._folded.add(first)
            for block in others:
                into[block] = first
                self._shown[first] += self._shown[block]
                self._edges[first].update(self._edges.pop(block))
                self._joined[first] = self._joined.get(block, block)
        for block, edges in self._edges.items():
            self._edges[block] = {into.get(to, to): label for to, label in edges.items()}
            if block in self._folded:
                self._edges[block] = {to: "" for to in self._edges[block] if to != block}

    def draw(self, canvas: Canvas) -> None:
        if self._folded:
            canvas.notes.append("a dashed box is the inside of a construct, folded to save room")
        canvas.tag("entry", ["entry"], look.ENTRY_FILL, shape="ellipse")
        canvas.tag("exit", ["exit"], look.EXIT_FILL, shape="ellipse")
        nodes = {index: f"b{index}" for index in self._edges}
        for index, end in ((self._entry, "entry"), (self._exit, "exit")):
            if not self._shown[index]:
                nodes[index] = end
            else:
                canvas.arrow(*((end, nodes[index]) if end == "entry" else (nodes[index], end)))
        for index, edges in self._edges.items():
            if index in self._folded:
                canvas.box(nodes[index], self._summary(self._shown[index]), style="rounded,dashed")
            elif self._shown[index]:
                self._box(canvas, nodes[index], self._shown[index], len(edges) > 1)
            elif index not in (self._entry, self._exit):
                canvas.point(nodes[index])
            for to, label in edges.items():
                if self._is_back(index, to):
                    canvas.arrow(nodes[index], nodes[to], style="dashed", color=look.ACCENT)
                else:
                    canvas.arrow(nodes[index], nodes[to], [label] * (len(edges) > 1))

    def _box(self, canvas: Canvas, node: str, statements: list[Stmt], branches: bool) -> None:
        fill = look.BRANCH_FILL if branches else look.PLAIN_FILL
        if self._name:
            touches = any(self._matters(stmt.line) for stmt in statements)
            fill = look.CALL_FILL if touches else look.PLAIN_FILL
        canvas.box(node, abridged(statements, self._row, _ROWS), fill)

    def _summary(self, statements: list[Stmt]) -> list[Row]:
        rest = counted(len(statements) - 1, "more statement")
        last = max(statements, key=lambda stmt: self._view.index_of[stmt.line])
        return [self._row(statements[0]), ("", faint(f"... {rest}, to line {last.line.last}"))]

    def _row(self, stmt: Stmt) -> Row:
        """A one-line IF is in two blocks: its condition in one, and its action in the next."""
        view, line = self._view, stmt.line
        whole = view.unit.body[view.index_of[line]]
        if isinstance(stmt, End) and stmt.implied:
            return statement_row(view, line, f"(end of loop {line.label or ''})")
        if not isinstance(whole, Guarded) or whole.masked:
            return statement_row(view, line)
        _, _, cut = parts_of(whole)[0]
        start, end = (0, cut) if stmt is whole else (cut, None)
        return statement_row(view, line, statement_text(view, line, start, end))

    def _is_back(self, tail: int, head: int) -> bool:
        """Blocks are numbered in the order of the text."""
        return head != self._exit and head <= self._joined.get(tail, tail)

    def _matters(self, line: Line) -> bool:
        return not self._name or bool(self._view.touching(line, self._name))
