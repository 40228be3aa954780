"""Where to break a statement that is too long for its line.

Invariant: a soft break is between two tokens, and outside every constant and macro call.
The work is proportional to the length of the line.
"""

import re
from typing import Final

from fortflow.edit.strings import HIDDEN

IN_MACRO: Final = "\1"

# A sign after `1e` may be an exponent's, and `*` or `/` may be a half of a token.
_MARKS: Final = re.compile(r"[][(),]| +|(?<=[\w)])(?:(?<![0-9.][deqDEQ])[-+]|\*(?!\*)|/(?=[\w(]))")
_BRACKET: Final = re.compile(r"[()]")
_OPERATOR: Final = re.compile(r"[-+]|\.(?:and|or)\.|//", re.IGNORECASE)


def hide_macros(mask: str, calls: re.Pattern[str]) -> str:
    """Cover the calls of macros, since cpp would take a continuation mark for an argument."""
    parts: list[str] = []
    copied = 0
    while call := calls.search(mask, copied):
        depth, end = 1, call.end()
        while depth and (bracket := _BRACKET.search(mask, end)):
            depth += 1 if bracket[0] == "(" else -1
            end = bracket.end()
        parts += (mask[copied : call.start()], IN_MACRO * (end - call.start()))
        copied = end
    return "".join(parts) + mask[copied:]


def soft_break(mask: str, start: int, room: int, next_room: int) -> int:
    """Return where the next line should begin, or 0 if a token must be cut at the line's end.

    It favours few open brackets, then commas and weak operators, then a full line.
    """
    edge = start + room
    best = last = depth = 0
    best_cost = (0, 0)
    for match in _MARKS.finditer(mask, start, edge + 2):
        mark, at = match[0][0], match.start()
        if mark in ")]":
            depth -= 1
            continue
        if mark in "([":
            depth += 1
            if mask[at + 1 : at + 2] in "/)":
                continue
        at += mark in "([,"
        if not start < at <= edge:
            continue
        last = at
        if 5 * (at - start) >= 2 * room:
            weak = mark == "," or _OPERATOR.match(mask, match.end() if mark == " " else at)
            cost = (depth, 0 if weak else 1)
            if not best or cost <= best_cost:
                best, best_cost = at, cost
    if best or not last or mask[edge] != HIDDEN:
        return best or last
    # A constant crosses the edge. Move it down if that spares cutting it.
    return (
        last if mask[edge : last + next_room].strip(HIDDEN) or len(mask) - last < next_room else 0
    )
