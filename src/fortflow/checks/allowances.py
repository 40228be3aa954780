"""Finds the `! fortflow: allow(rule, ...)` comments of a statement.

Invariant: a comment covers the statement that it stands in or after, on any of its lines, or
else the statement that follows it with only comments between. Text in a string is no comment.
"""

import re
from collections.abc import Iterator
from typing import Final

from fortflow.source.lines import Line
from fortflow.source.reader import Source

_ALLOW: Final = re.compile(r"(?i)fortflow[ \t]*:[ \t]*allow[ \t]*\(([^()\n]*)\)")
_NONE: Final[frozenset[str]] = frozenset()


class Allowances:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_file: dict[str, dict[int, frozenset[str]]] = {}

    def at(self, line: Line) -> frozenset[str]:
        """Return the rules and groups that are allowed in a statement."""
        found = self._by_file.get(line.file)
        if found is None:
            found = self._by_file[line.file] = dict(self._read(line.file))
        if not found:
            return _NONE
        return _NONE.union(*[found.get(n, _NONE) for n in range(line.first, line.last + 1)])

    def _read(self, path: str) -> Iterator[tuple[int, frozenset[str]]]:
        text = self._source.files[path].text
        for match in _ALLOW.finditer(text):
            number = text.count("\n", 0, match.start()) + 1
            alone = text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip() == "!"
            yield number + alone, frozenset(match[1].lower().replace(",", " ").split())
