"""The data flow of a routine that is too big to draw statement by statement.

The body is cut into a fixed number of sections, and each is asked for its inputs and outputs.
A value that a section writes only in part is one of its inputs too, so one arrow from the
nearest writer stands for the whole chain.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import (
    Canvas,
    Row,
    abridged,
    counted,
    faint,
    markup,
    statement_row,
)
from fortflow.syntax.statements import Arm, End, Opener

if TYPE_CHECKING:
    from fortflow.api.views import View
    from fortflow.source.lines import Line

_SECTIONS = 12
_LEAST_STATEMENTS = 6  # in a section, on average
_ROWS = 5
_VALUES = 3


def draw_overview(view: View, name: str, lines: list[Line], canvas: Canvas) -> str:
    """`lines` are the statements that matter: those that touch `name`, if there is one."""
    body = view.unit.body
    indexes = [view.index_of[line] for line in lines if line in view.index_of]
    canvas.notes.append(f"{counted(len(indexes), 'statement')}, in sections")
    canvas.notes.append("an arrow comes from the nearest section above that may write the value")
    if not name:
        canvas.notes.append("narrow the graph to one variable for more detail")

    writers: dict[str, str] = {}
    arrows: dict[tuple[str, str], set[str]] = {}
    nodes: list[str] = []
    for start, stop in pairwise(_cuts(view, indexes)):
        node = f"s{start}"
        nodes.append(node)
        values = view.analyses.liveness.region(start, stop)
        given: list[str] = []
        for value in _narrowed(values.inputs, name):
            if writer := writers.get(value) or writers.get(value.partition("%")[0]):
                arrows.setdefault((writer, node), set()).add(value)
            else:
                given.append(value)
        outputs = _narrowed(values.outputs, name)
        for value in outputs:
            writers[value] = writers[value.partition("%")[0]] = node

        inside = [body[index].line for index in indexes if start <= index < stop]
        span = f"lines {body[start].line.first}-{body[stop - 1].line.last}"
        rows = [("", f"<b>{markup(span)}</b> {faint(counted(len(inside), 'statement'))}")]
        rows += _value_row("on entry", given)
        rows += abridged(inside, lambda line: statement_row(view, line), _ROWS)
        canvas.box(node, rows + _value_row("writes", outputs), group="spine")

    for pair in pairwise(nodes):
        canvas.arrow(*pair, style="invis", weight="100")
    for (tail, head), names in arrows.items():
        width = 0.6 + 0.35 * (len(names).bit_length() - 1)
        labels = sorted(names) if len(names) < 3 else [f"{len(names)} values"]
        canvas.arrow(tail, head, labels, penwidth=f"{width:.2f}")
    return canvas.dot()


def _value_row(heading: str, values: list[str]) -> list[Row]:
    if not values:
        return []
    visible = [value for value in values if "::" not in value]
    shown = (visible or values)[:_VALUES]
    more = [f"+{len(values) - len(shown)} more"] * (len(values) > len(shown))
    text = markup(f"{heading}: {', '.join(shown + more)}")
    return [("", f'<font color="{look.ACCENT}">{text}</font>')]


def _narrowed(values: list[str], name: str) -> list[str]:
    if not name:
        return values
    return [v for v in values if f"{v}%".startswith(f"{name}%") or name.startswith(f"{v}%")]


def _cuts(view: View, indexes: list[int]) -> list[int]:
    """Return where sections begin, and the end. Each cut is as shallow as a nearby one can be."""
    if not indexes:
        return []
    depths: list[int] = []
    depth = 0
    for stmt in view.unit.body:
        depths.append(2 * depth + isinstance(stmt, (Arm, End)))
        depth += isinstance(stmt, Opener) - isinstance(stmt, End)
    count = max(1, min(_SECTIONS, len(indexes) // _LEAST_STATEMENTS))
    size = len(indexes) // count
    cuts = [0]
    for section in range(1, count):
        middle = section * len(indexes) // count
        nearby = range(indexes[middle - size // 3], indexes[middle + size // 3] + 1)
        cuts.append(min((depths[at], abs(at - indexes[middle]), at) for at in nearby)[2])
    return [*cuts, len(depths)]
