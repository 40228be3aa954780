"""Source lines, as text output shows them beside accesses and findings."""

import re
from collections.abc import Iterable

import fortflow

_WIDTH = 88
_BEFORE = 30  # of a name, kept when its line is too long to show
_NAME = re.compile(r"[\w$%]+")


def excerpt(location: fortflow.Location) -> tuple[str, int]:
    """Return the line, cut to fit around the column, and how far its text moved to the left."""
    line = location.source_line.rstrip()
    start = len(line) - len(line.lstrip())
    if location.column - start > _WIDTH - _BEFORE // 2:
        start = location.column - 1 - _BEFORE
        text, start = "..." + line[start : start + _WIDTH], start - 3
    else:
        text = line[start : start + _WIDTH + 1]
    return (text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "..."), start


def width_at(location: fortflow.Location) -> int:
    """Return the length of the name that stands there, or else 1."""
    name = _NAME.match(location.source_line, location.column - 1)
    return len(name[0]) if name else 1


def underlined(locations: list[fortflow.Location], indent: str) -> list[str]:
    """Return the line that they all stand on, and one that marks their names."""
    text, shift = excerpt(locations[0])
    marks = [" "] * len(text)
    for location in locations:
        start = location.column - 1 - shift
        if 0 <= start < len(text):
            width = min(width_at(location), len(text) - start)
            marks[start : start + width] = "^" * width
    number = str(locations[0].line)
    return [f"{indent}{number} | {text}", f"{indent}{' ' * len(number)} | {''.join(marks)}"]


def in_context(access: fortflow.Access) -> str:
    """Return the access's line, after the start of its statement if that is on an earlier one."""
    location, opening = access.location, access.statement.location
    text = excerpt(location)[0].strip("& ")
    if (opening.file, opening.line) == (location.file, location.line):
        return text
    start = opening.source_line[opening.column - 1 :][:_BEFORE].rstrip("& ")
    return f"{start} ... {text}"


def label(accesses: Iterable[fortflow.Access]) -> str:
    """Return their kinds, such as `read, write` or `implicit write`."""
    return ", ".join(dict.fromkeys("implicit " * a.implicit + a.kind for a in accesses))


def table(rows: list[tuple[str, str, str]], indent: str) -> list[str]:
    """Align rows of a place, a label and a source line."""
    places = max((len(place) for place, _, _ in rows), default=0)
    labels = max((len(label) for _, label, _ in rows), default=0)
    return [f"{indent}{place:>{places}}  {label:{labels}} | {text}" for place, label, text in rows]
