"""The look that all pictures share.

Invariant: the user's text reaches DOT only through `markup`, so it is always shown as text.
"""

from __future__ import annotations

import html
import textwrap
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

import graphviz

from fortflow.api.location import written

if TYPE_CHECKING:
    from fortflow.api.views import View
    from fortflow.source.lines import Line

INK = "#334155"
FAINT = "#8391a5"
ACCENT = "#c2410c"
PLAIN_FILL = "#f8fafc"
CALL_FILL = "#fef3c7"
BRANCH_FILL = "#ede9fe"
ENTRY_FILL = "#dcfce7"
EXIT_FILL = "#dbeafe"

_FONT = "Courier"  # Graphviz knows its widths, so text fits its box in every viewer
_WIDTH = 56
_ROWS_OF_A_STATEMENT = 3
_LONGEST_TEXT = 3000  # enough to fill those rows, however many blanks are dropped
_NAMES_ON_AN_ARROW = 3
# Beyond this many arrows, curves and careful ordering take Graphviz minutes.
_HASTY_ABOVE = 1000

# XML cannot hold control characters, nor the surrogates that stand for bytes outside UTF-8.
_SHOWN = dict.fromkeys((*range(32), *range(127, 160), *range(56448, 56480)), " ")
_SHOWN |= {0xDC00 + byte: chr(byte) for byte in range(0xA0, 0x100)}
_SHOWN |= {0xFFFE: " ", 0xFFFF: " ", ord("\\"): "\\\\"}

T = TypeVar("T")
Row = tuple[str, str]  # a line number and what stands there, both as markup


def markup(text: str) -> str:
    return html.escape(text.translate(_SHOWN)).replace("]", "&#93;")


def faint(text: str) -> str:
    return f'<font color="{FAINT}">{markup(text)}</font>'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def statement_text(view: View, line: Line, start: int = 0, end: int | None = None) -> str:
    end = min(len(line.text) if end is None else end, start + _LONGEST_TEXT)
    label = f"{line.label} " if line.label and not start else ""
    return label + " ".join(written(view.source, line, start, end).split())


def statement_row(view: View, line: Line, text: str = "", note: str = "") -> Row:
    """`text` stands in for the whole statement."""
    parts = textwrap.wrap(
        text or statement_text(view, line),
        _WIDTH,
        subsequent_indent="  ",
        max_lines=_ROWS_OF_A_STATEMENT,
        placeholder=" ...",
    )
    shown = [markup(part) for part in parts] + [faint(note)] * bool(note)
    included = line.file != view.unit.line.file
    number = f"{line.file.rpartition('/')[2]}:{line.first}" if included else str(line.first)
    return faint(number), "<br/>".join(shown)


def abridged(statements: list[T], row: Callable[[T], Row], most: int) -> list[Row]:
    """Return at most that many rows. The last statement stays, because it may be a branch."""
    if len(statements) <= most:
        return [row(statement) for statement in statements]
    gap = ("", faint(f"... {counted(len(statements) - most + 1, 'more statement')}"))
    return [*map(row, statements[: most - 2]), gap, row(statements[-1])]


def name_list(names: Iterable[str], most: int = _NAMES_ON_AN_ARROW) -> list[str]:
    ordered = sorted(names)
    if len(ordered) <= most:
        return ordered
    return [*ordered[: most - 1], f"+{len(ordered) - most + 1} more"]


class Canvas:
    def __init__(self, title: str, direction: str = "TB") -> None:
        self.notes: list[str] = []  # they go under the title
        self._title = title
        self._arrows = 0
        self._graph = graphviz.Digraph(
            graph_attr={
                "fontname": _FONT,
                "labelloc": "t",
                "rankdir": direction,
                "nodesep": "0.25",
                "ranksep": "0.35",
                "pad": "0.2",
            },
            node_attr={
                "fontname": _FONT,
                "fontsize": "11",
                "shape": "box",
                "style": "rounded,filled",
                "color": FAINT,
                "height": "0.3",
                "margin": "0.1,0.04",
            },
            edge_attr={
                "fontname": _FONT,
                "fontsize": "10",
                "color": INK,
                "fontcolor": INK,
                "arrowsize": "0.7",
            },
        )

    def box(self, node: str, rows: list[Row], fill: str = PLAIN_FILL, **style: str) -> None:
        cells = "".join(
            f'<tr><td align="right" valign="top">{number}</td>'
            f'<td align="left" balign="left">{text}</td></tr>'
            for number, text in rows
        )
        label = f'<<table border="0" cellspacing="0" cellpadding="2">{cells}</table>>'
        self._graph.node(node, label, fillcolor=fill, **style)

    def tag(self, node: str, lines: list[str], fill: str, **style: str) -> None:
        """Add a node that holds centred lines of markup."""
        self._graph.node(node, f"<{'<br/>'.join(lines)}>", fillcolor=fill, **style)

    def point(self, node: str) -> None:
        self._graph.node(node, "", shape="point", height="0.08")

    def arrow(self, tail: str, head: str, labels: Iterable[str] = (), **style: str) -> None:
        label = "<br/>".join(f" {markup(text)} " for text in labels if text)
        self._graph.edge(tail, head, f"<{label}>" if label else None, **style)
        self._arrows += 1

    def dot(self) -> str:
        notes = [f'<br/><font point-size="10">{faint(note)}</font>' for note in self.notes]
        self._graph.attr(label=f"<<b>{markup(self._title)}</b>{''.join(notes)}<br/> >")
        if self._arrows > _HASTY_ABOVE:
            self._graph.attr(splines="line", nslimit="2", mclimit="0.2")
        return str(self._graph.source)
