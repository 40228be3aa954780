"""The picture of a trace. Its arrows point the way that the value goes."""

from __future__ import annotations

import os.path
from typing import TYPE_CHECKING

from fortflow.analysis.tracing.steps import CALL, CALLER, START
from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import Canvas, counted, faint, statement_row

if TYPE_CHECKING:
    from fortflow.analysis.tracing.steps import Step
    from fortflow.api.views import Views

_MOST_BOXES = 400  # more cannot be read, and take Graphviz minutes


def draw_trace(views: Views, steps: list[Step], forward: bool, doubts: bool) -> str:
    title = f"Where {steps[0].name} " + ("goes" if forward else "comes from")
    canvas = Canvas(title)
    wanted = [step for step in steps if doubts or not step.doubt]
    nodes = {step: f"s{number}" for number, step in enumerate(wanted[:_MOST_BOXES])}
    for step, node in nodes.items():
        view, line = views.of_scope(step.scope), step.stmt.line
        heading = ("", faint(f"{view.name}, {os.path.basename(line.file)}"))
        is_cut = (step.waiting if doubts else step.waiting_surely) > 0
        note = step.end or "... goes on" * is_cut
        style = "rounded,filled" + ",dashed" * bool(step.doubt)
        canvas.box(node, [heading, statement_row(view, line, note=note)], _fill(step), style=style)
        for other in [each for each in step.links if each in nodes]:
            tail, head = (node, nodes[other]) if forward else (nodes[other], node)
            canvas.arrow(tail, head, [other.name], style="dashed" if other.doubt else "solid")
    if len(nodes) < len(wanted):
        canvas.notes.append(f"{counted(len(wanted) - len(nodes), 'farther step')} not drawn")
    if len(wanted) < len(steps):
        canvas.notes.append(f"{counted(len(steps) - len(wanted), 'step')} in doubt not drawn")
    elif any(step.doubt for step in nodes):
        canvas.notes.append("dashed: rests on an unknown call, a possible alias or a subscript")
    return canvas.dot()


def _fill(step: Step) -> str:
    if step.kind == START:
        return look.EXIT_FILL
    if step.end:
        return look.ENTRY_FILL
    return look.CALL_FILL if step.kind in (CALL, CALLER) else look.PLAIN_FILL
