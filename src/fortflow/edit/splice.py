"""Edits to new text, in one pass.

Invariant: every character outside the edits stays. Edits that overlap are an error, since no
order of applying them is the right one.
"""

from fortflow.edit.edits import BadEdits, Edit


def ordered(text: str, edits: list[Edit]) -> list[Edit]:
    """Return the edits of one file that take effect, from its start to its end."""
    result: list[Edit] = []
    weak: set[tuple[int, int]] = set()
    reached = 0
    replaced = {edit.start for edit in edits if edit.start < edit.end and not edit.weak}
    for edit in sorted(edits, key=lambda each: (each.start, each.start < each.end, each.rank)):
        if edit.weak:
            if edit.start < reached or edit.start in replaced or (edit.start, edit.end) in weak:
                continue
            weak.add((edit.start, edit.end))
        elif edit.start < reached:
            raise BadEdits(edit, text, "two edits overlap; apply one, and then make the other")
        result.append(edit)
        reached = edit.end
    return result


def splice(text: str, edits: list[Edit]) -> str:
    """Apply edits that are `ordered`."""
    parts: list[str] = []
    copied = 0
    for edit in edits:
        parts += (text[copied : edit.start], edit.text)
        copied = edit.end
    parts.append(text[copied:])
    return "".join(parts)
