"""cpp for one file: obeys its directives and feeds the active rows to the assembler.

Invariant: every row is fed, is a directive, or is recorded in an `Inactive`. Rows that need
nothing from cpp go to the assembler in runs, straight from the file.
"""

from typing import Final, final

from fortflow.source.assembler import Assembler, Include
from fortflow.source.conditions import is_true
from fortflow.source.expander import Expander, Input, Supplier
from fortflow.source.lines import CONDITIONAL, SENTINEL
from fortflow.source.macros import C_COMMENT
from fortflow.source.origins import File, pinned
from fortflow.source.patterns import Pattern
from fortflow.source.problems import PreprocessorError, Problem, SourceError
from fortflow.source.rows import CODE, COMMENT, DIRECTIVE, Rows, skip_blanks
from fortflow.source.splicer import Splicer

_OPENERS: Final = ("if", "ifdef", "ifndef")
_ALTERNATIVES: Final = ("elif", "elifdef", "elifndef", "else")
_IGNORED: Final = ("", "line", "pragma", "ident", "sccs")
_OTHERS: Final = ("endif", "define", "undef", "include", "error", "warning")
_KNOWN: Final = frozenset(_OPENERS + _ALTERNATIVES + _IGNORED + _OTHERS) - {""}

_DIRECTIVE: Final = Pattern(r"[^#]*#[ \t\0]*(\w*)")
_NAME: Final = Pattern(r"\s*([A-Za-z_]\w*)")
_FILE_NAME: Final = Pattern(r"""\s*(?:"([^"]+)"|<([^>]+)>|'([^']+)')""")

_WINDOW: Final = 4096  # characters that are searched for macros at one time


@final
class Group:
    """An `#if`, with all its branches."""

    def __init__(self, line: int, start: int) -> None:
        self.line = line
        self.start = start  # `Source.lines[start:stop]` begin in it, as far as it has been read
        self.stop = start
        self.taken = False
        self.had_else = False


@final
class Inactive:
    """The lines of a branch that is switched off, between its directives, as written."""

    def __init__(self, file: str, first: int, last: int, text: str, group: Group) -> None:
        self.file = file
        self.first = first
        self.last = last
        self.text = text
        self.group = group
        self.before = group.stop  # the index in `Source.lines` of the next statement to begin


def find_directive(text: str, start: int, fixed: bool) -> int:
    """Return the start of the first directive at or after the row at `start`, or the end."""
    while True:
        mark = text.find("#", start)
        if mark < 0:
            return len(text)
        row = max(start, text.rfind("\n", start, mark) + 1)
        if row == mark:
            return row
        if skip_blanks(text, row, mark) == mark and not (fixed and text[row:mark] == "     "):
            match = _DIRECTIVE.get().match(text, mark)
            if match is not None and match.group(1) in _KNOWN:
                return row
        start = text.find("\n", mark) + 1


@final
class Preprocessor(Supplier):
    def __init__(
        self,
        file: File,
        rows: Rows,
        expander: Expander,
        assembler: Assembler,
        inactive: list[Inactive],
    ) -> None:
        self.once = False  # it has said `#pragma once`
        self._file = file
        self._rows = rows
        self._expander = expander
        self._assembler = assembler
        self._layout = assembler.layout
        self._inactive = inactive
        self._splicer = Splicer(rows)
        self._inherited = rows.flags
        self._groups: list[Group] = []
        self._directive = -1  # where the next one starts
        self._careful = 0  # up to here, rows are looked at one by one
        self._line = 0  # to blame for an error
        self._kind = CODE  # of the row being expanded
        self._flags = 0  # of all the rows in it

    def step(self) -> None:
        """Make some progress, but none past an include."""
        rows = self._rows
        self._line = rows.number
        try:
            if self._at_directive():
                self._obey()
            elif rows.position < self._careful:
                self._take_row()
            else:
                edge = min(rows.position + _WINDOW, self._directive - 1)
                stop = rows.text.find("\n", edge) + 1
                if self._needs_cpp(rows.text[rows.position : stop]):
                    self._careful = stop
                else:
                    self._assembler.feed(rows, stop)
        except PreprocessorError as error:
            raise SourceError(rows.path, self._line, str(error)) from None

    def finish(self) -> None:
        if self._groups:
            raise SourceError(self._rows.path, self._groups[-1].line, "#if without #endif")

    def _at_directive(self) -> bool:
        rows = self._rows
        if self._directive < rows.position:
            self._directive = find_directive(rows.text, rows.position, self._layout.fixed)
        return self._directive == rows.position

    def _needs_cpp(self, text: str) -> bool:
        return "\\" in text or "/*" in text or self._expander.may_occur(text)

    def _take_row(self) -> None:
        rows = self._rows
        text = rows.text
        layout = self._layout
        start = rows.position
        end = text.find("\n", start)
        kind = layout.classify(text, start, end, True)
        if kind != COMMENT and self._needs_cpp(text[start:end]):
            quote = self._assembler.open_quote(kind)
            # Column 6 may hold the start of a C comment, and not a continuation mark.
            opens_comment = layout.marked and not quote and text.startswith("/*", layout.start - 1)
            self._expand_row(kind, layout.start - (1 if opens_comment else 0), layout.stop, quote)
        elif kind == COMMENT and layout.fixed and self._expander.starts_with_macro(text, start):
            self._expand_row(CODE, start, end, "")
        else:
            self._assembler.feed(rows, end + 1)

    def _expand_row(self, kind: int, start: int, stop: int, quote: str) -> None:
        rows = self._rows
        first = rows.number
        self._kind = kind
        self._flags = rows.flags
        self._expander.move_to(rows.path, first)
        row = self._splicer.code(start, stop, quote)
        if quote:
            row.position = row.text.find(quote, row.position) + 1 or row.stop
        out = self._expander.expand_row(row, self)
        out.add("\n", pinned(rows.base + rows.position - 1))
        made = Rows(rows.path, out.joined(), 0, self._flags)
        made.marks = out.marks
        made.number = first
        made.extra = rows.number - 1 - first
        made.padding = self._layout.padding
        self._assembler.feed(made, len(made.text))

    def next_part(self, last: Input) -> Input | None:
        rows = self._rows
        layout = self._layout
        quote = self._splicer.quote
        if layout.fixed:
            # gfortran expands before it cuts, so a call may end where sequence numbers go.
            start = self._splicer.stop
            if rows.text.find(")", start, rows.position) >= 0:
                self._splicer.stop = rows.position
                return Input(rows.text[start : rows.position - 1], [0, rows.base + start])
        else:
            code = last.text[: last.stop].rstrip(" \t")
            if not code.endswith("&"):
                return None
            last.stop = len(code) - 1
        while rows.position < len(rows.text) and self._assembler.include is None:
            if self._at_directive():
                self._obey()
                self._flags |= CONDITIONAL
                continue
            end = rows.text.find("\n", rows.position)
            kind = layout.classify(rows.text, rows.position, end, True)
            if kind != COMMENT and kind & DIRECTIVE == self._kind & DIRECTIVE:
                if layout.fixed and not layout.marked:
                    return None
                self._flags |= kind & SENTINEL
                row = self._splicer.code(layout.start, layout.stop, quote)
                if not layout.marked and not quote and row.position:
                    row.position -= 1  # without a leading `&`, a blank parts the two rows
                return row
            if kind != COMMENT and self._kind & DIRECTIVE:
                return None
            rows.position = end + 1
            rows.number += 1
        return None

    def _next_directive(self) -> tuple[str, str]:
        """Consume the directive that is next, and return its keyword and the rest."""
        self._line = self._rows.number
        text = self._splicer.directive()
        match = _DIRECTIVE.get().match(text)
        assert match is not None
        return match.group(1), text[match.end() :]

    def _obey(self) -> None:
        rows = self._rows
        start = rows.position
        keyword, written = self._next_directive()
        rest = written.replace(C_COMMENT, " ").strip()
        if keyword in _OPENERS or keyword in _ALTERNATIVES or keyword == "endif":
            while not self._branch(keyword, rest):
                keyword, rest = self._skip_branch()
            rows.flags = self._inherited | (CONDITIONAL if self._groups else 0)
        elif keyword == "define":
            self._expander.define(written)
        elif keyword == "undef":
            self._expander.macros.pop(_macro_name(keyword, rest), None)
        elif keyword == "include":
            include = Include(self._file_name(rest), rows, start, rows.flags, True)
            include.line = self._line
            include.angled = rest.startswith("<")
            self._assembler.include = include
        elif keyword == "error":
            raise PreprocessorError(f"#error {rest}".rstrip())
        elif keyword == "warning":
            self._warn(f"#warning {rest}".rstrip())
        elif keyword == "pragma" and rest == "once":
            self.once = True
        elif keyword not in _IGNORED and not keyword.isdigit():
            self._warn(f"the unknown directive #{keyword} is ignored")

    def _warn(self, message: str) -> None:
        self._assembler.warnings.append(Problem(self._rows.path, self._line, message))

    def _branch(self, keyword: str, rest: str) -> bool:
        """Obey a conditional directive, and say whether the rows after it are active."""
        if keyword in _OPENERS:
            self._groups.append(Group(self._line, self._assembler.begun()))
        elif not self._groups:
            raise PreprocessorError(f"#{keyword} without #if")
        group = self._groups[-1]
        group.stop = self._assembler.begun()
        if keyword == "endif":
            self._groups.pop()
            return True
        if group.had_else:
            raise PreprocessorError(f"#{keyword} after #else")
        group.had_else = keyword == "else"
        if group.taken:
            return False
        if keyword.endswith("def"):
            defined = _macro_name(keyword, rest) in self._expander.macros
            group.taken = defined != keyword.endswith("ndef")
        else:
            group.taken = group.had_else or is_true(self._expand(rest, True))
        return group.taken

    def _skip_branch(self) -> tuple[str, str]:
        """Record the rows up to the directive that ends this branch, and return that."""
        rows = self._rows
        start = rows.position
        first = rows.number
        depth = 0
        while True:
            stop = find_directive(rows.text, rows.position, self._layout.fixed)
            if stop == len(rows.text):
                self.finish()
            rows.number += rows.text.count("\n", rows.position, stop)
            rows.position = stop
            keyword, rest = self._next_directive()
            if keyword in _OPENERS:
                depth += 1
            elif depth == 0 and (keyword == "endif" or keyword in _ALTERNATIVES):
                break
            elif keyword == "endif":
                depth -= 1
        if stop > start:
            text = self._file.decoded[start:stop].replace("\r\n", "\n")
            group = self._groups[-1]
            self._inactive.append(Inactive(rows.path, first, self._line - 1, text, group))
            self._assembler.pass_over(rows.text, start, stop)
        return keyword, rest.replace(C_COMMENT, " ")

    def _expand(self, text: str, condition: bool) -> str:
        self._expander.move_to(self._rows.path, self._line)
        return self._expander.expand_directive(text, condition)

    def _file_name(self, rest: str) -> str:
        pattern = _FILE_NAME.get()
        match = pattern.match(rest) or pattern.match(self._expand(rest, False))
        if match is None:
            raise PreprocessorError('#include needs "FILE" or <FILE>')
        return match.group(1) or match.group(2) or match.group(3)


def _macro_name(keyword: str, rest: str) -> str:
    match = _NAME.get().match(rest)
    if match is None:
        raise PreprocessorError(f"#{keyword} needs a macro's name")
    return match.group(1)
