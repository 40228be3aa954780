"""From a line of a file, as a user names it, to the statements that stand there."""

from __future__ import annotations

import os.path
from heapq import nsmallest
from typing import TYPE_CHECKING

from fortflow.api.accesses import Access
from fortflow.api.regions import Region, statements_on
from fortflow.project.errors import InputError

if TYPE_CHECKING:
    from fortflow.analysis.tracing.declarations import Declared
    from fortflow.api.views import View, Views
    from fortflow.source.lines import Line

_NEARBY_LINES = 6


class FileIndex:
    """The statements written in one file, in every unit that has them or includes them."""

    def __init__(self, views: Views, path: str) -> None:
        self._path = path
        self._on_line: dict[int, list[tuple[View, Line]]] = {}
        self._units: dict[View, list[Line]] = {}
        files = views.program.includers(path) or [views.program.file(path)]
        real = os.path.realpath(path)
        is_this_file: dict[str, bool] = {}
        for file in files:
            for view in views.of_file(file):
                for line in view.own_lines():
                    if line.file not in is_this_file:
                        is_this_file[line.file] = os.path.realpath(line.file) == real
                    if is_this_file[line.file]:
                        self._units.setdefault(view, []).append(line)
                        for number in range(line.first, line.last + 1):
                            self._on_line.setdefault(number, []).append((view, line))

    def accesses(self, number: int, name: str) -> list[Access]:
        found = [
            Access(view, access)
            for view, line in self._on_line.get(number, ())
            # An unknown call may touch anything, so it would answer for a mistyped component too.
            if "%" not in name or not view.misspelling(name)
            for access in view.touching(line, name)
        ]
        if not found:
            raise InputError(self._why_none(number, name), self._path, number)
        return found

    def declarations(self, number: int, name: str) -> list[Declared]:
        """Return the variables, components and constants of that name which a line declares."""
        from fortflow.analysis.tracing.declarations import declared_on

        found: list[Declared] = []
        for view, line in self._on_line.get(number, ()):
            declared = declared_on(view.scope, line, name)
            if declared is not None:
                if "%" in name and not declared.type and (problem := view.misspelling(name)):
                    raise InputError(problem, self._path, number)
                found.append(declared)
        return found

    def region(self, first: int, last: int) -> Region:
        if first > last:
            raise InputError(f"the range {first}-{last} runs backwards", self._path)
        found: dict[View, range] = {}
        for view, lines in self._units.items():
            if indexes := statements_on(view, lines[0].file, first, last):
                found[view] = indexes
        if not found:
            raise InputError(f"no executable statement is on lines {first}-{last}", self._path)
        if len(found) > 1:
            names = ", ".join(view.name for view in found)
            raise InputError(
                f"lines {first}-{last} are in more than one routine: {names}", self._path
            )
        return Region(*found.popitem(), (first, last))

    def _why_none(self, number: int, name: str) -> str:
        if not self._on_line:
            return "the file has no statements"
        nearest = min(self._on_line, key=lambda other: abs(other - number))
        view = self._on_line[nearest][0][0]
        is_declared = bool(self.declarations(number, name))
        if is_declared:
            problem = f"{name!r} is only declared on this line; `trace` can start from there"
        elif nearest == number:
            problem = f"{name!r} is not accessed on this line"
        else:
            problem = "no statement is on this line (it may be a comment, or switched off by cpp)"
        numbers = {
            line.locate(access.offset).line
            for line in self._units[view]
            for access in view.named(view.accesses_on.get(line, []), name)
        }
        if numbers:
            nearby = sorted(nsmallest(_NEARBY_LINES, numbers, key=lambda n: (abs(n - number), n)))
            where = f"line{'s' * (len(nearby) > 1)} {', '.join(map(str, nearby))}"
            return f"{problem}; nearby, {name!r} is on {where}"
        if nearest != number or is_declared:
            return problem
        return view.misspelling(name) or f"{problem}, nor by name elsewhere in {view.name}"
