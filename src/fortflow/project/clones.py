"""From each file's shapes to the groups of repeated statements in a program.

Invariant: finding and describing the groups needs only the shapes, and so no file is loaded.
"""

from bisect import bisect_right
from typing import NamedTuple

from fortflow.analysis.clones.repeats import Repeat, find_repeats, saving, varies
from fortflow.analysis.clones.text import Text
from fortflow.project.loaded import traced
from fortflow.records import Shapes
from fortflow.timeline import Timeline


class Occurrence(NamedTuple):
    """The statements `indexes` of `units[unit]` in a file, and the lines that they fill."""

    file: str
    unit: int
    home: int
    indexes: range
    first: int
    last: int


class Clones:
    """All the shapes of a program."""

    def __init__(self, files: dict[str, list[Shapes]], trace: Timeline) -> None:
        self._routines = [(file, each) for file, routines in files.items() for each in routines]
        self._trace = trace
        self.text = traced(trace, "items", "", Text, [each for _, each in self._routines])

    def groups(self, least: int) -> list["Group"]:
        repeats = traced(self._trace, "repeats", "", find_repeats, self.text, least)
        return [Group(self, repeat) for repeat in repeats]

    def occurrence(self, first: int, size: int) -> Occurrence:
        starts = self.text.routine_starts
        number = bisect_right(starts, first) - 1
        file, shapes = self._routines[number]
        indexes = range(first - starts[number], first - starts[number] + size)
        lines = shapes.first_lines[indexes[0]], shapes.last_lines[indexes[-1]]
        return Occurrence(file, shapes.unit, shapes.home, indexes, *lines)


class Group:
    def __init__(self, clones: Clones, repeat: Repeat) -> None:
        self._text = clones.text
        self._firsts = repeat.firsts
        self.size = repeat.size
        self.saved = repeat.saved
        self.copies = [clones.occurrence(first, repeat.size) for first in repeat.firsts]

    def differences(self) -> list[tuple[str, ...]]:
        """Return the variables, and then the constants, that are not spelled alike in all."""
        found = self._text.variable_columns(self._firsts, self.size)
        found += self._text.constant_columns(self._firsts, self.size)
        spelled = dict.fromkeys(tuple(map(_spelling, column)) for column in found)
        return [column for column in spelled if varies(column)]

    def families(self) -> list[tuple[list[Occurrence], int]]:
        """Return each set of copies that could share a routine, and what that would save."""
        homes: dict[tuple[str, int], list[int]] = {}
        for index, copy in enumerate(self.copies):
            homes.setdefault((copy.file, copy.home), []).append(index)
        return [
            (
                [self.copies[index] for index in members],
                saving(self._text, [self._firsts[index] for index in members], self.size),
            )
            for members in homes.values()
            if len(members) > 1
        ]


def _spelling(identity: str) -> str:
    is_string = "'" in identity or '"' in identity
    return identity if is_string else identity.rpartition("::")[2]
