"""Reads the `! fortflow: allow(rule, ...)` comments of a file.

Invariant: a comment after code covers the statements on that line. One on a line of its own
covers the next statement, or the continued one that it stands in. Covering the first statement
of a module or routine covers all of it. Text in a character constant is no comment.
"""

import re
from typing import Final

from fortflow.semantics.symbols import Scope
from fortflow.source.lines import Line
from fortflow.source.reader import Source
from fortflow.source.rows import COMMENT, DIRECTIVE, Layout

_ALLOW: Final = re.compile(r"(?i)fortflow[ \t]*:[ \t]*allow[ \t]*\(([^()\n]*)\)")


class Allowances:
    def __init__(self, source: Source) -> None:
        self.names: list[tuple[str, int, str]] = []  # each with its file and line
        self._source = source
        self._by_line: dict[tuple[str, int], set[str]] = {}
        self._by_statement: dict[Line, set[str]] = {}
        for path, file in source.files.items():
            if "fortflow" in file.text.lower():
                self._read(path)

    def cover(self, scope: Scope | None, line: Line, *names: str) -> bool:
        """Return whether any of the names is allowed in a statement of this scope."""
        if not self._by_line:
            return False
        lines = [line]
        while scope is not None:
            unit = scope.unit
            if unit is not None and (unit.kind != "program" or _is_program(unit.line)):
                lines.append(unit.line)
            scope = scope.host
        return any(not self._allowed(each).isdisjoint(names) for each in lines)

    def _allowed(self, line: Line) -> set[str]:
        if line not in self._by_statement:
            numbers = range(line.first, line.last + 1)
            found = [self._by_line.get((line.file, number), ()) for number in numbers]
            self._by_statement[line] = set().union(*found)
        return self._by_statement[line]

    def _read(self, path: str) -> None:
        source = self._source
        file = source.files[path]
        text, starts = file.text, file.line_starts()
        layout = Layout(source.fixed, source.line_length)
        quoted = {
            (number, match[0])
            for line in source.lines
            if line.file == path
            for match in _ALLOW.finditer(line.text)
            for number in range(line.first, line.last + 1)
        }
        waiting: set[str] = set()
        for number in range(1, len(starts)):
            start, end = starts[number - 1], starts[number] - 1
            for match in _ALLOW.finditer(text, start, end):
                if (number, match[0]) not in quoted:
                    names = match[1].lower().replace(",", " ").split()
                    self.names += [(path, number, name) for name in names]
                    waiting.update(names)
            if waiting and not text[start:end].lstrip().startswith("#"):
                kind = layout.classify(text, start, end, True)
                if kind != COMMENT and not kind & DIRECTIVE:
                    self._by_line[path, number], waiting = waiting, set()


def _is_program(line: Line) -> bool:
    """A main program need not begin with a PROGRAM statement."""
    return line.text[:7].lower() == "program" and "=" not in line.text
