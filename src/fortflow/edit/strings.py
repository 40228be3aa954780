"""Character and Hollerith constants in a statement as it is written.

Invariant: a Hollerith count is told from other digits by the reader's own rule.
"""

from typing import Final

from fortflow.source.joiner import hollerith_may_follow, next_special

HIDDEN: Final = "\0"  # no source file holds it
CONTEXT: Final = 40  # characters enough to tell whether a count is one


def hollerith_length(head: str, before: str, fixed: bool, labelled: bool) -> int:
    """Return the count that ends `before`, the text left of an `H`, or 0 if it is none.

    `head` is the start of the statement.
    """
    if fixed:
        before = before.replace(" ", "")
    left = before.rstrip("0123456789")
    if not 0 < len(before) - len(left) <= 6 or not hollerith_may_follow(head, left, labelled):
        return 0
    return int(before[len(left) :])


def masked(text: str, fixed: bool, labelled: bool) -> str:
    """Return the text with `HIDDEN` for each character of a constant, quotes included."""
    parts: list[str] = []
    copied = at = 0
    while (start := next_special(text, 0, at, len(text), True)) < len(text):
        at = start + 1
        if text[start] in "'\"":
            at = text.find(text[start], at) + 1 or len(text)
        elif text[start] not in "hH":
            continue
        else:
            before = text[max(start - CONTEXT, 0) : start]
            length = hollerith_length(text[:CONTEXT], before, fixed, labelled)
            if not length:
                continue
            at = min(at + length, len(text))
        parts += (text[copied:start], HIDDEN * (at - start))
        copied = at
    return "".join(parts) + text[copied:]
