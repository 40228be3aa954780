"""Logical statements, and the way back from their text to the user's files."""

from typing import Final, final

# Bits of `Line.flags`.
FIXED: Final = 1  # fixed form: blanks outside character constants were removed
SENTINEL: Final = 2  # some part of it stands behind `!$`
CONDITIONAL: Final = 4  # some part of it stands under `#if`
OPENMP: Final = 8  # a directive; the text is what follows the sentinel
OPENACC: Final = 16
MISSING_INCLUDE: Final = 32  # stands where a file was not found; the text is that file's name


@final
class Position:
    """A place in a user's file. Lines and columns count from 1."""

    def __init__(self, file: str, line: int, column: int) -> None:
        self.file = file
        self.line = line
        self.column = column


@final
class Line:
    """One statement without its label, comments and continuation marks, in its original case."""

    def __init__(self, text: str, label: int = 0, flags: int = 0) -> None:
        self.text = text
        self.label = label  # 0 for none
        self.flags = flags
        self.file = ""
        self.first = 0  # the physical lines that it spans in `file`
        self.last = 0

    def locate(self, offset: int) -> Position:
        """Return the best position in the user's files for `text[offset]`."""
        return Position(self.file, self.first, offset + 1)
