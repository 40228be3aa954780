"""The data-flow picture: an arrow from each write to the reads that may see it.

Invariant: n writes and n reads can make n squared arrows, so work stops at a fixed number of
them, and a routine that needs more gets the overview instead.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.analysis.report import effect_report
from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import Canvas, markup, name_list, statement_row
from fortflow.api.graphs.overview import draw_overview
from fortflow.semantics.symbols import CONSTANT
from fortflow.syntax.statements import Arm, Concurrent, Do, If, Select

if TYPE_CHECKING:
    from fortflow.analysis.body import Access
    from fortflow.api.views import View
    from fortflow.source.lines import Line

_MOST_STATEMENTS = 80
_MOST_ARROWS = 200
_MOST_ACCESSES = 2000
_READING = ("read", "readwrite", "inquiry")
_WRITING = ("write", "readwrite")


def draw_dataflow(view: View, name: str) -> str:
    title = f"Data flow of {name} in {view.name}" if name else f"Data flow in {view.name}"
    accesses = _variable_accesses(view, name)
    links = _Links(view)
    if not links.collect(accesses):
        return draw_overview(view, name, list(accesses), Canvas(title))
    canvas = Canvas(title)
    links.draw(canvas, list(accesses) if name else [])
    return canvas.dot()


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


class _Links:
    def __init__(self, view: View) -> None:
        self._view = view
        self._between: dict[tuple[Line, Line], set[str]] = {}
        self._entering: dict[tuple[str, Line], None] = {}
        self._leaving: dict[tuple[str, Line], None] = {}
        self._unseen: dict[Line, set[str]] = {}

    def collect(self, accesses: dict[Line, list[Access]]) -> bool:
        """Find the arrows, unless there are too many to look at."""
        if len(accesses) > _MOST_STATEMENTS or sum(map(len, accesses.values())) > _MOST_ACCESSES:
            return False
        flow = self._view.analyses.flow
        inputs = {name.partition("%")[0] for name in effect_report(flow).reads}
        for line, on_line in accesses.items():
            for access in on_line:
                kind = flow.kind(access)
                if kind in _READING:
                    defs = flow.defs(access)
                    for write in defs:
                        self._link(write, access)
                    # Element writes never rule out a local array's undefined value on entry.
                    given = access.name.partition("%")[0] in inputs
                    if (given or not defs) and flow.from_entry(access):
                        self._entering[access.name, line] = None
                if kind in _WRITING:
                    for read in flow.uses(access):
                        self._link(access, read)
                    if flow.to_exit(access):
                        self._leaving[access.name, line] = None
                self._note(access)
                if len(self._between) + len(self._entering) + len(self._leaving) > _MOST_ARROWS:
                    return False
        return True

    def draw(self, canvas: Canvas, always: list[Line]) -> None:
        view = self._view
        shown = {line for pair in self._between for line in pair}.union(always)
        shown.update(line for _, line in (*self._entering, *self._leaving))
        order = {line: index for index, line in enumerate(view.own_lines()) if line in shown}
        for line, index in order.items():
            unseen = ", ".join(name_list(self._unseen.get(line, ())))
            row = statement_row(view, line, unseen and f"implicit: {unseen}")
            canvas.box(f"s{index}", [row], self._fill(line))

        backward = False
        for (tail, head), names in self._between.items():
            style = {}
            if order[head] <= order[tail]:
                backward = True
                style = {"style": "dashed", "color": look.ACCENT, "fontcolor": look.ACCENT}
                style["constraint"] = "false"
            canvas.arrow(f"s{order[tail]}", f"s{order[head]}", name_list(names), **style)

        entries = self._tags(canvas, "in", self._entering, look.ENTRY_FILL)
        for name, line in self._entering:
            canvas.arrow(entries[name], f"s{order[line]}", color=look.FAINT)
        exits = self._tags(canvas, "out", self._leaving, look.EXIT_FILL)
        for name, line in self._leaving:
            canvas.arrow(f"s{order[line]}", exits[name], color=look.FAINT)

        legend = ["green: on entry"] * bool(entries) + ["blue: on return"] * bool(exits)
        legend += ["dashed: from an earlier iteration"] * backward
        if legend or not order:
            canvas.notes.append("; ".join(legend) or "no value flows here")

    def _link(self, write: Access, read: Access) -> None:
        self._between.setdefault((write.stmt.line, read.stmt.line), set()).add(read.name)
        self._note(write)
        self._note(read)

    def _note(self, access: Access) -> None:
        if access.implicit:
            self._unseen.setdefault(access.stmt.line, set()).add(access.name)

    def _fill(self, line: Line) -> str:
        view = self._view
        if line in view.sites_on:
            return look.CALL_FILL
        stmt = view.unit.body[view.index_of[line]] if line in view.index_of else None
        steers = isinstance(stmt, (Arm, Concurrent, Do, If, Select))
        return look.BRANCH_FILL if steers else look.PLAIN_FILL

    @staticmethod
    def _tags(
        canvas: Canvas, prefix: str, ends: dict[tuple[str, Line], None], fill: str
    ) -> dict[str, str]:
        nodes: dict[str, str] = {}
        for name, _ in ends:
            if name not in nodes:
                nodes[name] = f"{prefix}{len(nodes)}"
                canvas.tag(nodes[name], [markup(name)], fill, shape="ellipse", margin="0.04")
        return nodes
