"""The macros that a file defines, whichever of its cpp branches are switched on."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from fortflow.source.reader import Source

_DEFINITION: Final = re.compile(
    r"(?m)^[ \t]*#[ \t]*(define|undef)[ \t]+(\w+)(\([^)]*\))?((?:.*\\\r?\n)*.*)"
)


class Definition(NamedTuple):
    """A `#define`, or an `#undef`, whose `body` is None."""

    file: str
    line: int
    name: str
    arguments: str  # with their brackets
    body: str | None


@lru_cache(maxsize=256)
def definitions(source: Source) -> list[Definition]:
    """Return those of a file and of its includes."""
    found: list[Definition] = []
    for path, file in source.files.items():
        text, line, counted = file.decoded.removeprefix("\ufeff"), 1, 0
        for match in _DEFINITION.finditer(text) if "#" in text else ():
            line += text.count("\n", counted, match.start())
            counted = match.start()
            body = match[4] if match[1] == "define" else None
            found.append(Definition(path, line, match[2], match[3] or "", body))
    return found
