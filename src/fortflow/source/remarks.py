"""Reads the `! fortflow: word(name, ...) ...` comments of a file.

Invariant: a comment after code is about the statements on that line. One on a line of its own is
about the next statement, or the continued one that it stands in. Text in a character constant is no
comment.
"""

import re
from typing import Final, final

from fortflow.source.lines import Line
from fortflow.source.reader import Source
from fortflow.source.rows import COMMENT, DIRECTIVE, Layout

_CLAUSE: Final = r"([a-z]+)[ \t]*\(([^()\n]*)\)"
_REMARK: Final = rf"(?i)fortflow[ \t]*:((?:[ \t,]*{_CLAUSE})+)"


@final
class Remark:
    def __init__(self, file: str, line: int, word: str, names: list[str]) -> None:
        self.file = file
        self.line = line
        self.word = word
        self.names = names


@final
class Remarks:
    def __init__(self, source: Source) -> None:
        self.all: list[Remark] = []
        self._source = source
        self._by_line: dict[tuple[str, int], list[Remark]] = {}
        for path, file in source.files.items():
            if "fortflow" in file.text.lower():
                self._read(path)

    def about(self, line: Line) -> list[Remark]:
        numbers = range(line.first, line.last + 1) if self._by_line else range(0)
        return [each for number in numbers for each in self._by_line.get((line.file, number), [])]

    def _read(self, path: str) -> None:
        source, pattern = self._source, re.compile(_REMARK)
        file = source.files[path]
        text, starts = file.text, file.line_starts()
        layout = Layout(source.fixed, source.line_length)
        quoted = {
            (number, match[0])
            for line in source.lines
            if line.file == path
            for match in pattern.finditer(line.text)
            for number in range(line.first, line.last + 1)
        }
        waiting: list[Remark] = []
        for number in range(1, len(starts)):
            start, end = starts[number - 1], starts[number] - 1
            for match in pattern.finditer(text, start, end):
                clauses = re.findall(_CLAUSE, match[1].lower())
                for word, names in [] if (number, match[0]) in quoted else clauses:
                    waiting.append(Remark(path, number, word, names.replace(",", " ").split()))
                    self.all.append(waiting[-1])
            if waiting and not text[start:end].lstrip().startswith("#"):
                kind = layout.classify(text, start, end, True)
                if kind != COMMENT and not kind & DIRECTIVE:
                    self._by_line[path, number], waiting = waiting, []
