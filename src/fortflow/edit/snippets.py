"""Free-form text from a user, as rows, and the parts of a unit that they belong in.

Invariant: it is read by the same reader as any file, but never preprocessed: its cpp lines are
passed on as they stand.
"""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from fortflow.edit.edits import DECLARATION, IMPLICIT, IMPORT, START, USE, Refused
from fortflow.edit.rows import CODE, COMMENT, CPP, Row, code, shifted
from fortflow.edit.spelling import Spelling, between
from fortflow.project.errors import InputError
from fortflow.source.lines import MISSING_INCLUDE, Line
from fortflow.source.reader import Options, SourceError, read_source
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.parser import parse
from fortflow.syntax.walk import expressions, names_in, own_statements

_NAME: Final = "text.f90"
_CPP_LINE: Final = re.compile(r"(?m)^[ \t]*(#(?:.*\\\n)*.*)\n")
_CONTINUED: Final = re.compile(r"&\s*$")
_LEADING_BLANK_LINES: Final = re.compile(r"\A\s*\n")


_PREAMBLE: Final[dict[type, int]] = {d.Use: USE, d.Import: IMPORT, d.Implicit: IMPLICIT}
_ANYWHERE: Final = (d.Data, s.MissingInclude, s.Opaque)


class Piece(NamedTuple):
    """A statement, a definition or an `#if`, with the comments that lead to it."""

    rank: int | None  # of the part that it belongs in; None for any, or for several
    rows: list[Row]
    statements: list[s.Stmt]


class Snippet(NamedTuple):
    pieces: list[Piece]
    names: set[str]  # all that it holds
    labels: set[int]
    stray: Line | None  # its first statement that has no place in a specification part

    @property
    def rows(self) -> list[Row]:
        return [row for piece in self.pieces for row in piece.rows]


def rank_of(declaration: s.Stmt) -> int | None:
    """Return the part that one of a unit's `declarations` belongs in, unless any will do."""
    if isinstance(declaration, _ANYWHERE):
        return None
    return _PREAMBLE.get(type(declaration), DECLARATION)


@lru_cache(maxsize=256)
def snippet_of(text: str) -> Snippet:
    """The indentation that its lines share, and blank lines at its ends, do not count."""
    text = _LEADING_BLANK_LINES.sub("", text.replace("\r\n", "\n")).rstrip()
    parts = _CPP_LINE.split(text + "\n" * bool(text))
    read = _fortran(parts[0])
    for directive, fortran in zip(parts[1::2], parts[2::2], strict=True):
        read += [(Row(CPP, line), None) for line in directive.split("\n")] + _fortran(fortran)
    indents = [row.indent for row, _ in read if row.kind in (CODE, COMMENT)]
    rows = shifted([row for row, _ in read], -min(indents, default=0))
    lines = [line for _, line in read]
    (_, header), (_, end) = _fortran("subroutine s\nend\n")
    tree = parse([line for line in [header, *lines, end] if line is not None])
    unit, *others = tree.units
    stmts = own_statements(unit)
    names = {name.name for stmt in stmts for name in names_in(expressions(stmt))}
    names.update(stmt.name for stmt in stmts if isinstance(stmt, s.Opener))
    ends_unit = others or unit.dividers
    pieces = [Piece(None, rows, [])] if ends_unit else _pieces(unit, rows, lines)
    running = [stmt for stmt in unit.body if not isinstance(stmt, s.Directive)]
    strays = [stmt.line for stmt in [*tree.opaque, *running, *others]] + unit.dividers
    return Snippet(pieces, names, {row.label for row in rows}, next(iter(strays), None))


def _pieces(unit: d.Unit, rows: list[Row], lines: list[Line | None]) -> list[Piece]:
    starts = {stmt.line: (stmt, rank_of(stmt)) for stmt in unit.declarations}
    starts |= {stmt.line: (stmt, START) for stmt in reversed(unit.body)}
    groups: list[tuple[set[int | None], list[Row], list[s.Stmt]]] = [(set(), [], [])]
    depth, end = 0, None  # of the `#if`s that are open, and of the definition that is
    for row, line in zip(rows, lines, strict=True):
        ranks, own, stmts = groups[-1]
        own.append(row)
        keyword = row.text.lstrip("# \t") if row.kind == CPP and row.text[:1] == "#" else ""
        depth += keyword.startswith("if") - keyword.startswith("endif")
        if end is None and line in starts and line is not None:
            stmt, rank = starts[line]
            ranks.update([] if rank is None else [rank])
            stmts.append(stmt)
            end = getattr(stmt, "end", None) if rank == DECLARATION else None
        end = None if line is end else end
        if ranks and not depth and end is None:
            groups.append((set(), [], []))
    if depth:
        return [Piece(None, rows, [])]
    pieces = [Piece(r.pop() if len(r) == 1 else None, own, stmts) for r, own, stmts in groups]
    if len(pieces) > 1 and pieces[-1].rank is None:  # what trails stays with the last statement
        rest = pieces.pop()
        pieces[-1].rows.extend(rest.rows)
        pieces[-1].statements.extend(rest.statements)
    return pieces


def _fortran(text: str) -> list[tuple[Row, Line | None]]:
    rows: list[tuple[Row, Line | None]] = []
    reached = 0
    try:
        data = text.encode("utf-8", "surrogateescape")
        source = read_source(_NAME, data, Options(), lambda _: None)
        for line in source.lines:
            rows += [(row, None) for row in between(source, _NAME, reached, line.first)]
            reached = line.last
            if line.flags & MISSING_INCLUDE:
                written = source.physical(_NAME, line.first)
                rows.append((code(written.strip(), len(written) - len(written.lstrip())), line))
            else:
                rows.append((Spelling(source, line).row(), line))
    except (Refused, SourceError, UnicodeError):
        raise InputError(f"not whole lines of free-form Fortran: {text.strip()!r}") from None
    if source.lines and _CONTINUED.search(
        source.physical(_NAME, reached).removesuffix(rows[-1][0].comment)
    ):
        raise InputError(f"the last statement is continued, but has no end: {text.strip()!r}")
    return rows + [(row, None) for row in between(source, _NAME, reached, source.line_count + 1)]
