"""Edits that put rows into a file.

Invariant: an edit covers only the physical lines of the statement that it is about. Where
statements share a line through `;`, the line is parted and the others keep their text.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Final

from fortflow.project.loaded import LoadedFile
from fortflow.rewrite.edits import LEADING, MARGIN, TRAILING, Edit, Refused
from fortflow.rewrite.printer import Printer
from fortflow.rewrite.rows import CODE, Row, code, shifted, with_flags
from fortflow.rewrite.sheet import sheet_of
from fortflow.rewrite.spelling import Replacements, Spelling, placed, row_of
from fortflow.rewrite.style import LONGEST, Style
from fortflow.rewrite.written import Piece, Written, in_macro, interrupted, unusual
from fortflow.source.lines import SENTINEL, Line
from fortflow.source.rows import DIRECTIVE, skip_blanks

_LOOK_AHEAD: Final = 20  # lines of directives


class Writer:
    """Each method raises `Refused` for a statement that cannot be edited."""

    def __init__(self, loaded: LoadedFile) -> None:
        self._source = loaded.source
        self._path = loaded.source.path
        self._sheet = sheet_of(loaded.source, self._path)
        self._style = Style(self._sheet)
        self._printer = Printer(self._style)
        self.fixed = loaded.source.fixed

    @property
    def step(self) -> int:
        return self._style.step

    @property
    def has_cpp(self) -> bool:
        return self._style.has_cpp

    def word(self, text: str) -> str:
        """Return lower-case keywords in the file's own case."""
        return self._style.case(text)

    # Whole statements.

    def replace(self, line: Line, rows: Sequence[Row]) -> list[Edit]:
        """Replace it and its label. Its comments go first, and its `!$` goes to the new code."""
        spelling = self._spelling(line)
        if line.flags & SENTINEL:
            rows = [
                with_flags(row, SENTINEL) if row.kind == CODE and not row.flags else row
                for row in rows
            ]
        lines = self._printer.lines(spelling.comments(), 0)
        lines += self._printer.lines(rows, self._indent(spelling.written))
        return self._overwrite(spelling.written, lines)

    def delete(self, line: Line) -> list[Edit]:
        """Remove it with its label and its comments."""
        return self._overwrite(self._spelling(line).written, [])

    def before(self, line: Line, rows: Sequence[Row]) -> list[Edit]:
        """Insert above it and its label."""
        written = self._neighbour(line)
        lines = self._printer.lines(rows, self._indent(written))
        if not lines:
            return []
        start = self._start(written)
        return [*self._part(written, written.before), self._edit(start, start, lines, LEADING)]

    def after(self, line: Line, rows: Sequence[Row]) -> list[Edit]:
        written = self._neighbour(line)
        lines = self._printer.lines(rows, self._indent(written))
        if not lines:
            return []
        end = self._end(written)
        return [*self._part(written, written.after), self._edit(end, end, lines, TRAILING)]

    def after_line(self, file: str, number: int, rows: Sequence[Row], indent: int) -> list[Edit]:
        """Insert after a physical line, which must not be continued."""
        self._check_file(file)
        lines = self._printer.lines(rows, indent)
        end = self._sheet.starts[number]
        return [self._edit(end, end, lines, TRAILING)] if lines else []

    # Parts of statements.

    def change(self, line: Line, replacements: Replacements) -> list[Edit]:
        """Replace parts of it in place. Two changes to one physical line overlap."""
        if not replacements:
            return []
        self._check_file(line.file)
        written = Written(self._source, line)
        if written.before >= 0 or written.after >= 0:
            row = self._spelling(line).row(replacements)
            rows = shifted([row], -row.indent)
            return self._overwrite(written, self._printer.lines(rows, written.indent))
        edits = []
        for first, last, group in _groups(written, placed(written, replacements)):
            self._check_certain(written, first, last, group)
            edits.append(self._change_pieces(written, first, last, group))
        return edits

    def _check_certain(self, written: Written, first: int, last: int, group: Replacements) -> None:
        """Refuse a change that some configuration would see only a part of, or misplace."""
        pieces, depths = written.pieces, self._sheet.depths
        if any(piece.barrier for piece in pieces[first + 1 : last + 1]):
            raise interrupted(written.line)
        if group[-1][0] == len(written.text):
            head, tail = pieces[0], pieces[-1]
            if (
                written.open_ended
                or tail.kind != head.kind
                or depths[tail.first] > depths[head.first]
            ):
                raise interrupted(written.line)

    def _change_pieces(self, written: Written, first: int, last: int, group: Replacements) -> Edit:
        sheet, pieces = self._sheet, written.pieces[first : last + 1]
        head, tail = pieces[0], pieces[-1]
        goes_on = last + 1 < len(written.pieces)
        end = written.pieces[last + 1].offset if goes_on else len(written.text)
        row = with_flags(row_of(written, pieces, head.offset, end, group), head.kind)
        start = sheet.starts[head.first - 1]
        margin = sheet.text[start : head.start]
        lines = self._in_place(margin, row.text, head) if head.first == tail.last else []
        if not lines:
            lines = self._printer.statement(row, written.indent, margin, goes_on)
        return self._edit(start, sheet.starts[tail.last], lines)

    def _in_place(self, margin: str, text: str, piece: Piece) -> list[str]:
        """Return the line with new code and all else as it was, or nothing if that is too long."""
        sheet, width = self._sheet, self._printer.width
        start = sheet.starts[piece.first - 1]
        old = sheet.file.physical(piece.first)
        line = margin + text.strip(" ")
        rest = old[piece.stop - start :]
        sheet.classify(piece.first)
        ignored = "" if piece.comment else old[sheet.layout.stop - start :]
        rest = rest[: len(rest) - len(ignored)]
        limit = self._style.limit
        if ignored.strip():  # sequence columns stay where they are
            line += rest.rstrip()
            return [line + " " * (limit - width(line)) + ignored] if width(line) <= limit else []
        mark = rest.lstrip(" ")
        column = len(old) - len(ignored) - len(mark)
        if mark and (rest.startswith("  ") or column + 1 == self._style.ampersand_column):
            rest = " " * max(column - len(line), 1) + mark
        if not self.fixed:
            limit = max(limit, min(width(old), self._source.line_length or LONGEST))
        code_end = width(line + rest.removesuffix(piece.comment.lstrip()).rstrip())
        fits = code_end <= limit and width((line + rest).rstrip()) <= max(limit, width(old))
        return [line + rest] if fits else []

    # Positions.

    def _check_file(self, file: str) -> None:
        if file != self._path:
            reason = f"the code is in the include file {file}; move it into {self._path}"
            raise Refused("edit-in-include", reason)

    def _spelling(self, line: Line) -> Spelling:
        self._check_file(line.file)
        spelling = Spelling(self._source, line)
        if spelling.has_macro and line.address(0) == line.address(len(line.text) - 1):
            raise in_macro()
        return spelling

    def _neighbour(self, line: Line) -> Written:
        """Return a statement that begins and ends at the same lines in every configuration."""
        self._check_file(line.file)
        written = Written(self._source, line)
        depths = self._sheet.depths[line.first : line.last + 1]
        if written.open_ended or not depths[0] == depths[-1] == min(depths):
            raise interrupted(line)
        return written

    def _indent(self, written: Written) -> int:
        """A directive at the left edge takes the indentation of the code that follows it."""
        sheet, number = self._sheet, written.line.last
        if written.indent or not written.line.flags & DIRECTIVE:
            return written.indent
        for _ in range(_LOOK_AHEAD):
            number = sheet.nearest_code(number, 1)
            if number and not sheet.classify(number):
                return sheet.column(number, sheet.layout.start)
            if not number:
                break
        return 0

    def _start(self, written: Written) -> int:
        return written.before + 1 or self._sheet.starts[written.line.first - 1]

    def _end(self, written: Written) -> int:
        return written.after + 1 or self._sheet.starts[written.line.last]

    def _overwrite(self, written: Written, lines: list[str]) -> list[Edit]:
        edit = self._edit(self._start(written), self._end(written), lines)
        return [*self._part(written, written.before), edit, *self._part(written, written.after)]

    def _part(self, written: Written, semicolon: int) -> list[Edit]:
        """Return the edits that end a line at this `;`, if there is one."""
        if semicolon < 0:
            return []
        sheet, text = self._sheet, self._sheet.text
        number = written.line.first if semicolon == written.before else written.line.last
        kind = sheet.classify(number)
        stop = sheet.layout.stop
        rest = text[semicolon:stop]
        # Moving text to the left would change what the end of the line means.
        open_string = self.fixed and (rest.count("'") % 2 or rest.count('"') % 2)
        if "!" not in rest and (open_string or text[stop : sheet.starts[number]].strip()):
            raise unusual(written.line)
        margin = self._printer.statement(code("", flags=kind), written.indent)[0]
        start = sheet.starts[number - 1]
        start += len(text[start:semicolon].rstrip(" \t;"))
        return [
            Edit(self._path, start, semicolon + 1, self._style.newline, LEADING, True),
            Edit(
                self._path,
                semicolon + 1,
                skip_blanks(text, semicolon + 1, stop),
                margin,
                MARGIN,
                True,
            ),
        ]

    def _edit(self, start: int, end: int, lines: list[str], rank: int = LEADING) -> Edit:
        newline = self._style.newline
        text = newline.join([*lines, ""])
        if end == len(self._sheet.text) and self._sheet.file.decoded[end - 1 : end] != "\n":
            # The last line has no end, and is to have none afterwards.
            text = newline * (start == end) + text.removesuffix(newline)
            start, end = min(start, end - 1), end - 1
        return Edit(self._path, start, end, text, rank)


def _groups(written: Written, replacements: Replacements) -> list[tuple[int, int, Replacements]]:
    """Return runs of pieces, by their first and last index, with the replacements in each."""
    offsets = [piece.offset for piece in written.pieces]
    groups: list[tuple[int, int, list[tuple[int, int, str]]]] = []
    for replacement in replacements:
        start, end, text = replacement
        first = bisect_right(offsets, start) - 1
        last = bisect_right(offsets, max(start, end - 1)) - 1
        if not text.strip():  # a line may be left without code, and then joins a neighbour
            following = offsets[last + 1] if last + 1 < len(offsets) else len(written.text)
            if not written.text[end:following].strip():
                last = min(last + 1, len(offsets) - 1) if start == offsets[first] else last
                first = max(first - 1, 0) if following == len(written.text) else first
        group = [replacement]
        while groups and groups[-1][1] >= first:
            earlier, reached, members = groups.pop()
            members += group
            first, last, group = min(first, earlier), max(last, reached), members
        groups.append((first, last, group))
    return list(groups)
