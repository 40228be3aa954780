"""Finds the variables that lie in some bytes of a COMMON block or an EQUIVALENCE group."""

from bisect import bisect_left, bisect_right
from typing import final

from fortflow.analysis.accesses.places import Variable
from fortflow.semantics.symbols import Extent


@final
class Members:
    """The variables of one block, in the order in which they start."""

    def __init__(self, members: list[tuple[Extent, Variable]]) -> None:
        self.members = sorted(members, key=start_of)
        self.lows = [extent.low for extent, _ in self.members]
        self.reach: list[int] = []  # the furthest end so far
        for extent, _ in self.members:
            self.reach.append(max(extent.high, self.reach[-1]) if self.reach else extent.high)


def start_of(member: tuple[Extent, Variable]) -> int:
    return member[0].low


@final
class Blocks:
    def __init__(self, variables: list[Variable]) -> None:
        by_block: dict[str, list[tuple[Extent, Variable]]] = {}
        for variable in variables:
            if variable.extent is not None:
                by_block.setdefault(variable.extent.block, []).append((variable.extent, variable))
        self.blocks = {name: Members(members) for name, members in by_block.items()}

    def overlapping(self, wanted: Extent | None) -> list[Variable]:
        block = None if wanted is None else self.blocks.get(wanted.block)
        if wanted is None or block is None:
            return []
        first, stop = bisect_right(block.reach, wanted.low), bisect_left(block.lows, wanted.high)
        return [each for extent, each in block.members[first:stop] if extent.overlaps(wanted)]

    def covers(self, wanted: Extent) -> bool:
        """Tell whether the variables certainly fill these bytes between them."""
        extents = [each.extent for each in self.overlapping(wanted) if each.extent is not None]
        builds = max([len(each.by_build or []) for each in [wanted, *extents]])
        for build in range(max(builds, 1)):
            reached = wanted.in_build(build).low
            laid_out = [each.in_build(build) for each in extents]
            for low, high in sorted([(each.low, each.high) for each in laid_out if each.exact]):
                reached = max(reached, high) if low <= reached else reached
            if reached < wanted.in_build(build).high:
                return False
        return True
