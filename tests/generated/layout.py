"""Lays statements out in either source form, and says where each marked word ends up."""

import re

MARK = "\0"  # stands on both sides of a number, before the word that it marks
_PIECE = re.compile(r"\0(\d+)\0|\n(#.*)\n|(?:'[^']*'|[^\0\n '])+ *| +")
_CODE = re.compile(r"('[^']*')|[^']+")


def lay_out(rows, fixed, upper):
    """Return the text of (depth, label, text) rows, and the line and column of each mark."""
    lines, positions = [], {}
    width = 72 if fixed else 98
    for depth, label, text in rows:
        if text.startswith(("#", "!")):
            lines.append(text)
            continue
        indent = "  " * depth
        line = (
            f"{label or '':>5} {indent}"
            if fixed
            else (f"{label} " if label else "").ljust(len(indent))
        )
        marks = []
        for piece in _PIECE.finditer(text):
            if piece[1]:
                marks.append(int(piece[1]))
                continue
            if piece[2] or len(line) + len(piece[0]) > width:
                lines.append(line.rstrip() if fixed else line + "&")
                line = f"     &{indent}  " if fixed else f"{indent}    &"
            if piece[2]:
                lines.append(piece[2])
                continue
            while marks:
                positions[marks.pop()] = len(lines) + 1, len(line) + 1
            line += (
                _CODE.sub(lambda each: each[1] or each[0].upper(), piece[0]) if upper else piece[0]
            )
        lines.append(line)
    return "\n".join(lines) + "\n", positions
