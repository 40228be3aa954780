"""Rows to statements, in either source form.

Invariant: statements come out in the order in which they begin. A directive or a missing
include that interrupts a continued statement comes out after that statement. Rows may be
fed in any number of runs, from any files, so a statement can continue across both.
"""

from typing import Final, final

from fortflow.source.branches import Group
from fortflow.source.joiner import Joiner
from fortflow.source.lines import (
    INACTIVE,
    MISSING_INCLUDE,
    SENTINEL,
    VARIES,
    VENDOR,
    Line,
)
from fortflow.source.origins import Origins, pinned
from fortflow.source.patterns import Pattern
from fortflow.source.problems import Problem
from fortflow.source.rows import CODE, COMMENT, DIRECTIVE, LOWER, Layout, Rows, skip_blanks

_I: Final = 105
_N: Final = 110
_C: Final = 99
_INCLUDE: Final = Pattern(
    r"(?i)i\s*n\s*c\s*l\s*u\s*d\s*e\s*(?:\w+_)?(?:'([^']*)'|\"([^\"]*)\")[\s;]*(?:!.*)?"
)
_VENDOR_CONDITION: Final = Pattern(r"(?i)(?:dec|dir|ms)\$[ \t]*(?:if\b|ifdefined|(end)[ \t]*if)")


@final
class Include:
    """A request to read a file before the next row."""

    def __init__(self, name: str, rows: Rows, offset: int, flags: int, by_cpp: bool) -> None:
        self.name = name
        self.path = rows.path
        self.line = rows.number
        self.address = rows.address(offset)
        self.flags = flags  # for every statement in the file
        self.branch = rows.branch
        self.by_cpp = by_cpp
        self.angled = False  # as in `#include <name>`


@final
class Assembler:
    def __init__(self, origins: Origins, layout: Layout) -> None:
        self.layout = layout
        self.lines: list[Line] = []
        self.warnings: list[Problem] = []
        self.include: Include | None = None
        self._origins = origins
        self._held: list[Line] = []  # these wait for the open statement to finish
        self._code = Joiner(origins, self.lines, layout.fixed, False)
        self._directive = Joiner(origins, self._held, layout.fixed, True)
        self._vendor_depth = 0  # of `!DEC$ IF`, which only some compilers obey
        self.vendor_conditions = 0  # the rows that have opened or closed one
        self.intrusion: Problem | None = None  # the first row with text in the label field
        self.overflow: Problem | None = None  # the first with code past the line length
        self.debug_line: Problem | None = None  # the first that was taken for a comment

    def feed(self, rows: Rows, stop: int) -> None:
        """Take rows up to `stop`, or until one sets `include`."""
        text = rows.text
        layout = self.layout
        cut = rows.marks is None  # cpp's rows were cut before their macros made them longer
        start = rows.position
        while start < stop and self.include is None:
            end = text.find("\n", start)
            kind = layout.classify(text, start, end, cut)
            if kind != COMMENT:
                self._take(rows, kind, layout.padding if cut else rows.padding)
            elif layout.skipped_debug and self.debug_line is None:
                message = "a line with D in column 1 is taken for a comment; if the build "
                self.debug_line = Problem(
                    rows.path, rows.number, message + "reads it, give its flags"
                )
            start = end + 1
            rows.number += 1
        rows.position = start

    def finish(self) -> None:
        self._directive.finish()
        self._code.finish()
        self._release()

    def begun(self) -> int:
        """Return how many statements have begun."""
        return len(self.lines) + len(self._held) + self._code.open + self._directive.open

    def settle(self) -> bool:
        """Tell whether no statement is open. `lines` then has all that have begun."""
        if self._code.open or self._directive.open:
            return False
        self._release()
        return True

    def add_missing(self, include: Include) -> None:
        self.add_unread(include, MISSING_INCLUDE)
        if not include.flags & INACTIVE:
            message = f"cannot find the include file '{include.name}'; name its folder with -I"
            self.warnings.append(Problem(include.path, include.line, message))

    def add_unread(self, request: Include, flags: int) -> None:
        """Add a statement that stands for a line which cannot be obeyed."""
        self._directive.finish()
        line = Line(request.name, 0, request.flags | flags)
        line.file = request.path
        line.first = line.last = request.line
        line.branch = request.branch
        line.attach(self._origins, [0, pinned(request.address)])
        self._held.append(line)

    def pass_directive(self, group: Group) -> None:
        """Note that a statement which goes on from here is cut by this group."""
        for joiner in (self._code, self._directive):
            if joiner.open:
                joiner.passed.append(group)

    def open_quote(self, kind: int) -> str:
        """Return the quote of the string that the row just classified starts in, if any."""
        joiner = self._directive if kind & DIRECTIVE else self._code
        return joiner.quote if self._continues(joiner) else ""

    def _continues(self, joiner: Joiner) -> bool:
        return joiner.open and (self.layout.marked if self.layout.fixed else joiner.continued)

    def _take(self, rows: Rows, kind: int, padding: int) -> None:
        layout = self.layout
        start = layout.start
        flags = rows.flags | kind
        if kind & DIRECTIVE:
            joiner = self._directive
            if not joiner.flags & kind:
                joiner.finish()
        else:
            joiner = self._code
            self._directive.finish()
        continues = self._continues(joiner)
        if joiner.passed:
            for group in joiner.passed:
                group.cuts |= continues
            flags |= VARIES if continues else 0
            joiner.passed = []
        if self._vendor_depth and not kind & DIRECTIVE:
            flags |= VARIES
        if layout.overflows and self.overflow is None:
            message = f"code past column {layout.length} is ignored; if the build reads it, "
            self.overflow = Problem(rows.path, rows.number, message + "give --line-length")

        if kind == VENDOR:
            start = self._take_vendor(rows.text, continues)
        elif layout.marked:
            if not continues and not layout.fixed and not kind & DIRECTIVE:
                if kind == SENTINEL:
                    return
                start -= 1  # a stray `&` is kept, for the parser to report
        elif not kind & DIRECTIVE and not (continues and joiner.quote):
            if self._is_include(rows, flags):
                return
            if layout.intrudes and kind == CODE and rows.marks is None and self.intrusion is None:
                message = "text in the label field; if this file is in free form, use --form free"
                self.intrusion = Problem(rows.path, rows.number, message)

        if not continues:
            joiner.finish()
            self._release()
            joiner.begin(rows, start, layout.label)
        elif not layout.marked and not joiner.quote:
            joiner.gap = True
        joiner.take(rows, start, layout.stop, padding, flags)
        if layout.fixed:
            joiner.gap = joiner.gap or (padding > 0 and not joiner.quote)
        elif not joiner.continued:
            joiner.finish()

    def _release(self) -> None:
        if self._held and not self._code.open:
            self.lines.extend(self._held)
            self._held.clear()

    def _is_include(self, rows: Rows, flags: int) -> bool:
        text = rows.text
        start = self.layout.start
        stop = self.layout.stop
        if ord(text[start]) | LOWER != _I:
            return False
        at = skip_blanks(text, start + 1, stop)
        if at >= stop or ord(text[at]) | LOWER != _N:
            return False
        if ord(text[skip_blanks(text, at + 1, stop)]) | LOWER != _C:
            return False
        match = _INCLUDE.get().fullmatch(text, start, stop)
        if match is None or self.layout.label:
            return False
        name = match.group(1) or match.group(2)
        if not name:
            return False
        self.include = Include(name, rows, start, flags, False)
        return True

    def _take_vendor(self, text: str, continues: bool) -> int:
        """Return where the text of a vendor's directive starts or goes on."""
        layout = self.layout
        if continues:
            at = skip_blanks(text, layout.sentinel, layout.stop)
            return at + 1 if text[at] == "&" else at
        condition = _VENDOR_CONDITION.get().match(text, layout.start)
        if condition is not None:
            self.vendor_conditions += 1
            self._vendor_depth = max(self._vendor_depth + (-1 if condition.group(1) else 1), 0)
        return layout.start
