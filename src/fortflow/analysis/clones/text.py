"""All routines laid end to end, and cut into the items that a repeat is made of.

Invariant: an *item* is a statement or a whole construct, on lines of its own, with nothing
pinned in it. Items stand next to each other only if they do so in one block. So every run of
items is well nested and could be replaced by a call.
"""

from typing import Final, final

from fortflow.analysis.clones.shapes import (
    AFTER_CPP,
    CLOSES,
    MASKS,
    OPENS,
    PINNED,
    SHARES_LINE,
    WORKS,
)
from fortflow.records import Shapes

GAP: Final = -1  # in the place of an item's first statement, between runs


@final
class Level:
    """The block that is being read at one depth."""

    def __init__(self, masked: bool) -> None:
        self.masked = masked
        self.first = GAP  # of the item that is not yet complete
        self.run: list[int] = []  # the first statement and the stop of each item


@final
class Text:
    """Statements are numbered through all routines. Lists of offsets have one more entry."""

    def __init__(self, routines: list[Shapes]) -> None:
        self.routine_starts: list[int] = []
        self.shapes: list[int] = []
        self.actions = [0]  # how many statements before each one are no part of a construct
        self.work = [0]  # and how many of those do any
        self.variables: list[str] = []
        self.variable_starts = [0]
        self.back: list[int] = []  # how far back each variable was last named, or 0
        self.constants: list[str] = []
        self.constant_starts = [0]
        self.firsts: list[int] = []  # of the items
        self.stops: list[int] = []
        for routine in routines:
            self.add(routine)

    def add(self, routine: Shapes) -> None:
        self.routine_starts.append(len(self.shapes))
        self.add_items(routine.roles, len(self.shapes))
        self.shapes += routine.shapes
        for role in routine.roles:
            self.actions.append(self.actions[-1] + (0 if role & (OPENS | CLOSES) else 1))
            self.work.append(self.work[-1] + (1 if role & WORKS else 0))
        self.variable_starts += [len(self.variables) + end for end in routine.variable_ends]
        self.constant_starts += [len(self.constants) + end for end in routine.constant_ends]
        self.variables += routine.variables
        self.constants += routine.constants
        latest: dict[str, int] = {}
        for index, name in enumerate(routine.variables):
            self.back.append(index - latest.get(name, index))
            latest[name] = index

    def add_items(self, roles: list[int], base: int) -> None:
        levels = [Level(False)]
        spoilt = -1  # an item that begins here or earlier cannot go on
        for index, role in enumerate(roles):
            if role & AFTER_CPP:
                spoilt = max(spoilt, index - 1)
                self.end_run(levels[-1])
            if role & PINNED:
                spoilt = index
            masked = role & MASKS != 0
            if role & CLOSES:
                closed = levels.pop()
                masked = closed.masked
                self.end_run(closed)
            level = levels[-1]
            if level.first == GAP:
                level.first = index
            if role & OPENS:
                levels.append(Level(masked or level.masked))
            elif index + 1 == len(roles) or not roles[index + 1] & SHARES_LINE:
                if level.first <= spoilt or level.masked or roles[level.first] & SHARES_LINE:
                    self.end_run(level)
                else:
                    level.run += [base + level.first, base + index + 1]
                level.first = GAP
        self.end_run(levels[0])

    def end_run(self, level: Level) -> None:
        if level.run:
            self.firsts += level.run[::2] + [GAP]
            self.stops += level.run[1::2] + [GAP]
            level.run = []

    def pattern(self, origin: int, first: int, stop: int) -> tuple[int, ...]:
        """Return what some statements look like in a copy that begins at the statement `origin`.

        Two copies have equal patterns just if their shapes agree and their variables map one to
        one: each use of a variable is known only by the distance to its last use in the copy.
        """
        found = self.shapes[first:stop]
        back, floor = self.back, self.variable_starts[origin]
        for index in range(self.variable_starts[first], self.variable_starts[stop]):
            distance = back[index]
            found.append(distance if index - distance >= floor else 0)
        return tuple(found)

    def variable_columns(self, firsts: list[int], size: int) -> list[tuple[str, ...]]:
        return columns(self.variables, self.variable_starts, firsts, size)

    def constant_columns(self, firsts: list[int], size: int) -> list[tuple[str, ...]]:
        return columns(self.constants, self.constant_starts, firsts, size)


def columns(
    words: list[str], starts: list[int], firsts: list[int], size: int
) -> list[tuple[str, ...]]:
    """Return each distinct way in which the copies fill one place, in the order of the text."""
    rows = [words[starts[first] : starts[first + size]] for first in firsts]
    return list(dict.fromkeys(zip(*rows, strict=True)))
