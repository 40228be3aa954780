"""Chooses the constructs that a big control-flow picture shows as one box each."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.syntax.statements import End, Opener, Stmt

if TYPE_CHECKING:
    from collections.abc import Mapping

_MOST_BOXES = 300
_DEEPEST = 12  # anything deeper is folded, which keeps the search linear


def choose_folds(body: list[Stmt], spans: Mapping[int, tuple[int, int]]) -> list[list[int]]:
    """Return groups of blocks to merge: those inside each construct of one depth.

    `spans` gives each block's first and last statement. The depth is the greatest that leaves
    few enough boxes.
    """
    groups: dict[int, list[int]] = {}
    for depth in range(_DEEPEST, -1, -1) if len(spans) > _MOST_BOXES else ():
        openers = _enclosing(body, depth)
        groups = {}
        for block, (first, last) in spans.items():
            if openers[first] == openers[last] >= 0:
                groups.setdefault(openers[first], []).append(block)
        if len(spans) - sum(len(group) - 1 for group in groups.values()) <= _MOST_BOXES:
            break
    return [group for group in groups.values() if len(group) > 1]


def _enclosing(body: list[Stmt], depth: int) -> list[int]:
    """Return for each statement the opener, at that depth, of the construct round it, or -1."""
    found: list[int] = []
    opened: list[int] = []
    for index, stmt in enumerate(body):
        found.append(opened[depth] if len(opened) > depth else -1)
        if isinstance(stmt, Opener):
            opened.append(index)
        elif isinstance(stmt, End):
            opened.pop()
    return found
