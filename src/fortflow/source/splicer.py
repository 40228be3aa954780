"""Rows as cpp sees them: joined at a final backslash, and without C comments.

Invariant: `/*` opens a comment only outside strings and Fortran comments, and only if a
`*/` follows somewhere, since `format(a/*(i3))` is Fortran. `//` never does.
"""

from typing import Final, final

from fortflow.source.expander import PARTING, Input
from fortflow.source.macros import C_COMMENT
from fortflow.source.origins import MarkedText, pinned
from fortflow.source.patterns import Pattern
from fortflow.source.rows import Rows

_IN_CODE: Final = Pattern(r"""['"!]|/\*""")
_IN_DIRECTIVE: Final = Pattern(r"""['"]|/\*""")


@final
class Splicer:
    """Takes one row at a time from a file, and moves past all the physical lines in it."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._last_closer = -2  # the offset of the file's last `*/`, once that is needed
        self.quote = ""  # of the string that was open at the end of the last row
        self.stop = 0  # where in the file that row was cut off

    def directive(self) -> str:
        rows = self._rows
        start, end = rows.position, rows.text.find("\n", rows.position)
        text = rows.text[start:end]
        if "/*" in text or "\\" in text:
            return self._splice(start, end, "", True).text
        self.quote, self.stop = "", end
        rows.position = end + 1
        rows.number += 1
        return text

    def code(self, start: int, stop: int, quote: str) -> Input:
        """Return the row, whose code is `[start:stop]` of the file and begins inside `quote`."""
        return self._splice(start, stop, quote, False)

    def _splice(self, start: int, stop: int, quote: str, directive: bool) -> Input:
        rows = self._rows
        text = rows.text
        pattern = (_IN_DIRECTIVE if directive else _IN_CODE).get()
        out = MarkedText()
        copied = rows.position
        at = start
        comment = -1
        while True:
            if quote:
                close = text.find(quote, at, stop)
                if close >= 0:
                    quote = ""
                    at = close + 1
            match = None if quote else pattern.search(text, at, stop)
            if match is None:
                part = text[copied:stop].rstrip(" \t")
                if not part.endswith("\\") or text[stop] != "\n" or stop + 1 == len(text):
                    break
                out.add(part[:-1], rows.base + copied)
                copied = at = stop + 1
                stop = text.find("\n", at)
            elif match.group() == "!":
                comment = out.size + match.start() - copied
                break
            elif match.group() != "/*":
                quote = match.group()
                at = match.end()
            elif self._is_closed(match.end()):
                out.add(text[copied : match.start()], rows.base + copied)
                if directive or text.startswith("*/", match.end()):
                    out.add(C_COMMENT if directive else PARTING, pinned(rows.base + match.start()))
                copied = at = text.find("*/", match.end()) + 2
                if at > stop:
                    stop = text.find("\n", at)
            else:
                at = match.end()
        out.add(text[copied:stop], rows.base + copied)

        row = Input(out.joined(), out.marks or [0, rows.base + copied])
        row.position = start - rows.position
        if comment >= 0:
            row.stop = comment
        self.quote = quote
        self.stop = stop
        end = text.find("\n", stop) + 1
        rows.number += text.count("\n", rows.position, end)
        rows.position = end
        return row

    def _is_closed(self, start: int) -> bool:
        if self._last_closer == -2:
            self._last_closer = self._rows.text.rfind("*/")
        return start <= self._last_closer
