"""Free-form text from a user, as rows.

Invariant: it is read by the same reader as any file, but never preprocessed: its cpp lines are
passed on as they stand.
"""

import re
from functools import lru_cache
from typing import Final

from fortflow.edit.edits import Refused
from fortflow.edit.rows import CODE, COMMENT, CPP, Row, code, shifted
from fortflow.edit.spelling import Spelling, between
from fortflow.project.errors import InputError
from fortflow.source.lines import MISSING_INCLUDE
from fortflow.source.reader import Options, SourceError, read_source

_NAME: Final = "text.f90"
_CPP_LINE: Final = re.compile(r"(?m)^[ \t]*(#(?:.*\\\n)*.*)\n")
_CONTINUED: Final = re.compile(r"&\s*$")
_LEADING_BLANK_LINES: Final = re.compile(r"\A\s*\n")


@lru_cache(maxsize=256)
def rows_of(text: str) -> tuple[Row, ...]:
    """The indentation that its lines share, and blank lines at its ends, do not count."""
    text = _LEADING_BLANK_LINES.sub("", text.replace("\r\n", "\n")).rstrip()
    pieces = _CPP_LINE.split(text + "\n" * bool(text))
    rows = _fortran(pieces[0])
    for directive, fortran in zip(pieces[1::2], pieces[2::2], strict=True):
        rows += [Row(CPP, line) for line in directive.split("\n")] + _fortran(fortran)
    indents = [row.indent for row in rows if row.kind in (CODE, COMMENT)]
    return tuple(shifted(rows, -min(indents, default=0)))


def _fortran(text: str) -> list[Row]:
    rows: list[Row] = []
    reached = 0
    try:
        data = text.encode("utf-8", "surrogateescape")
        source = read_source(_NAME, data, Options(), lambda _: None)
        for line in source.lines:
            rows += between(source, _NAME, reached, line.first)
            reached = line.last
            if line.flags & MISSING_INCLUDE:
                written = source.physical(_NAME, line.first)
                rows.append(code(written.strip(), len(written) - len(written.lstrip())))
            else:
                rows.append(Spelling(source, line).row())
    except (Refused, SourceError, UnicodeError):
        raise InputError(f"not whole lines of free-form Fortran: {text.strip()!r}") from None
    if source.lines and _CONTINUED.search(
        source.physical(_NAME, reached).removesuffix(rows[-1].comment)
    ):
        raise InputError(f"the last statement is continued, but has no end: {text.strip()!r}")
    return rows + between(source, _NAME, reached, source.line_count + 1)
