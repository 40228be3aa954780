"""Which runs of a routine's statements hold only whole constructs and directive regions."""

import re

from fortflow.edit.regions import Nest, directive_name
from fortflow.syntax import statements as s

_DEPTH = re.compile(r"(?:collapse|ordered)\s*\(\s*(\d+)\s*\)", re.IGNORECASE)
_OTHER_DEPTH = re.compile(r"tile\s*\(|(?:collapse|ordered)\s*\(\s*[a-z]", re.IGNORECASE)
_PAIRED = re.compile(
    r"(?i)\s*(end)?\s*(?:(?:target\s*|host_)?data|ordered(?!.*(?:depend|doacross)))"
)
_TRIES = 4  # of runs inside a range, each of which costs its length to check


class Runs:
    def __init__(self, body: list[s.Stmt], inside: list[Nest | None]) -> None:
        self.body, self.inside = body, inside

    def with_directive_end(self, stop: int) -> int:
        """Take in the optional END directive of a loop directive that the run holds."""
        body, inside = self.body, self.inside
        after = body[stop] if stop < len(body) else None
        if isinstance(after, s.Directive) and isinstance(body[stop - 1], s.End):
            loop = inside[stop - 1]
            region = None if loop is None else loop.outer
            if (
                region
                and region.takes_loop
                and directive_name(after).startswith("end" + region.name)
            ):
                return stop + 1
        return stop

    def _nest_at(self, index: int) -> Nest | None:
        return self.inside[index] if index < len(self.inside) else None

    def is_whole(self, first: int, stop: int) -> bool:
        nest, body, inside = self._nest_at(first), self.body, self.inside
        if nest is not self._nest_at(stop) or (nest is not None and nest.masked):
            return False
        if nest is not None and nest.takes_loop:
            return False
        if isinstance(body[first], s.Do) and self._is_joined(first):
            return False
        opening = body[first]
        if isinstance(opening, s.Directive) and directive_name(opening).startswith("end"):
            return False
        depth = 0
        for index in range(first, stop):
            stmt = body[index]
            depth += _deepens(stmt)
            if depth < 0:
                return False
            if inside[index] is nest and (_is_section(stmt) or isinstance(stmt, (s.Arm, s.End))):
                return False
        return depth == 0

    def _is_joined(self, index: int) -> bool:
        """Tell whether a directive above takes this inner loop together with those round it."""
        top = index
        while top > 0 and isinstance(self.body[top], s.Do):
            top -= 1
        text = self.body[top].line.text if isinstance(self.body[top], s.Directive) else ""
        depth = max(map(int, _DEPTH.findall(text)), default=0)
        return 0 < index - top <= depth or _OTHER_DEPTH.search(text) is not None

    def inside_of(self, first: int, stop: int) -> list[tuple[int, int]]:
        """Return the longest whole runs inside this one, longest first."""
        starts: dict[Nest | None, int] = {}
        stops: dict[int, int] = {}
        for index in range(first, stop + 1):
            nest, stmt = self._nest_at(index), self.body[min(index, len(self.body) - 1)]
            ends = isinstance(stmt, s.Directive) and directive_name(stmt).startswith("end")
            parts_line = index and index < len(self.body) and stmt.line is self.body[index - 1].line
            if not parts_line and (nest in starts or not ends):
                stops[starts.setdefault(nest, index)] = index
            if isinstance(stmt, s.Arm) or _is_section(stmt):
                starts.pop(nest, None)
        found = sorted(stops.items(), key=lambda run: run[0] - run[1])[:_TRIES]
        return [(low, high) for low, high in found if low < high and self.is_whole(low, high)]

    def round(self, first: int, stop: int) -> list[tuple[int, int]]:
        """Return the smallest whole run round this one at each depth, smallest first."""
        levels = [self._nest_at(first)]
        while levels[-1] is not None:
            levels.append(levels[-1].outer)
        found = []
        for level in levels:
            low, high = first, stop
            while low > 0 and (self._nest_at(low) is not level or self._continues(low)):
                low -= 1
            while high < len(self.body) and (
                self._nest_at(high) is not level or self._shares_line(high)
            ):
                high += 1
            if self.is_whole(low, high := self.with_directive_end(high)):
                found.append((low, high))
        return found

    def _shares_line(self, index: int) -> bool:
        line, above = self.body[index].line, self.body[index - 1].line
        return line.file == above.file and line.first <= above.last

    def _continues(self, index: int) -> bool:
        return self._shares_line(index) or self.with_directive_end(index) > index


def _is_section(stmt: s.Stmt) -> bool:
    return isinstance(stmt, s.Directive) and directive_name(stmt) == "section"


def _deepens(stmt: s.Stmt) -> int:
    """Return 1 or -1 at the ends of a region that is no `Nest`, since it makes nothing private."""
    match = _PAIRED.match(stmt.line.text) if isinstance(stmt, s.Directive) else None
    return 0 if match is None else -1 if match[1] else 1
