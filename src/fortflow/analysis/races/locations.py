"""The storage that a designator names, in the terms of the routine where a walk began.

Invariant: each element that a location stands for is one that the designator names.
"""

from typing import Final, final

from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.loops.forms import Form

DESCRIPTOR: Final = "@"  # the last part of a location that is an allocation or an association


def key_of(variable: Variable) -> str:
    """Return what all routines know a variable by."""
    extent = variable.extent
    if extent is not None and not variable.owner:
        return f"{extent.block}|{extent.low if extent.exact else variable.name}"
    return f"{variable.owner}|{variable.name}"


def plain_path(path: str) -> str:
    """Return a place's path as a location spells it."""
    return path.replace(">", "").replace("?", "").replace("@", "%@")


@final
class Index:
    """A subscript, which has two equal ends, or a range. An end of None is the array's edge."""

    def __init__(self, low: Form | None, high: Form | None, is_range: bool) -> None:
        self.low = low
        self.high = high
        self.is_range = is_range

    def point(self) -> Form | None:
        return None if self.is_range else self.low


@final
class Part:
    """The variable, or a component on the way. Without `indexes` it is all of that."""

    def __init__(self, name: str, indexes: list[Index], lows: list[Form], is_pointer: bool) -> None:
        self.name = name
        self.indexes = indexes
        self.lows = lows  # its lower bounds
        self.is_pointer = is_pointer

    def with_indexes(self, indexes: list[Index]) -> "Part":
        return Part(self.name, indexes, self.lows, self.is_pointer)


@final
class Location:
    def __init__(self, key: str, variable: Variable, parts: list[Part]) -> None:
        self.key = key
        self.variable = variable
        self.parts = parts
        self.is_own = False  # each thread has one, or each call
        self.copied_at = -1  # the position of the directive inside the region that makes it a copy
        self.is_strided = False  # it leaves out elements that the designator names

    def with_parts(self, parts: list[Part]) -> "Location":
        other = Location(self.key, self.variable, parts)
        other.is_own, other.copied_at = self.is_own, self.copied_at
        other.is_strided = self.is_strided
        return other

    def is_shared(self) -> bool:
        return not self.is_own and self.copied_at < 0

    def is_scalar(self) -> bool:
        return len(self.parts) == 1 and not self.parts[0].lows and not self.parts[0].is_pointer

    def path(self) -> str:
        return "".join(["%" + part.name for part in self.parts[1:]])

    def subscripts(self) -> list[Form]:
        ends = [
            end for part in self.parts for each in part.indexes for end in (each.low, each.high)
        ]
        return [end for end in ends if end is not None]


def seen_through(actual: Part, lows: list[Form], indexes: list[Index]) -> Part | None:
    """Return the part of an actual argument that subscripts of its dummy select.

    `lows` are the dummy's lower bounds. Where the ranks differ, its dimensions are the first ones.
    """
    outer = actual.indexes or [Index(None, None, True) for _ in actual.lows]
    free = [n for n, each in enumerate(outer) if each.is_range] or list(range(len(outer)))
    if len(outer) != len(actual.lows) or len(lows) > len(free):
        return None
    if not indexes and len(lows) == len(free):
        return actual
    found = list(outer)
    for rank, dimension in enumerate(free):
        old = outer[dimension]
        start = old.low or actual.lows[dimension]
        if rank >= len(lows):
            found[dimension] = Index(start, start, False)
        elif indexes:
            new, shift = indexes[rank], start.minus(lows[rank])
            low = old.low if new.low is None else new.low.plus(shift)
            high = old.high if new.high is None else new.high.plus(shift)
            found[dimension] = Index(low, high, new.is_range)
    return actual.with_indexes(found)


@final
class Paths:
    """Some parts of some variables."""

    def __init__(self) -> None:
        self.exact: set[tuple[str, str]] = set()
        self.keys: set[str] = set()
        self._holders: set[tuple[str, str]] = set()

    def add(self, key: str, path: str) -> None:
        self.keys.add(key)
        self.exact.add((key, path))
        while path:
            path = path.rpartition("%")[0]
            self._holders.add((key, path))

    def overlap(self, key: str, path: str) -> bool:
        """Tell whether one of them holds this part, or lies in it."""
        if key not in self.keys:
            return False
        if (key, path) in self._holders:
            return True
        while path and (key, path) not in self.exact:
            path = path.rpartition("%")[0]
        return (key, path) in self.exact
