"""Picks, for each shared part of a variable, the first two touches that race.

Invariant: the work for one part has a budget, so a race may be missed but none is made up.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.races.meetings import Meeting, Relation, meeting
from fortflow.analysis.races.regions import Region
from fortflow.analysis.races.walk import Touch

MAX_SEARCHES: Final = 24  # for one part of a variable
MAX_PAIRS: Final = 4000

# Says how two touches can run at the same time, if they can. The first is the earlier.
Relate = Callable[[Touch, Touch], Relation | None]


@final
class Race:
    def __init__(self, region: Region, write: Touch, other: Touch, found: Meeting) -> None:
        self.region = region
        self.write = write
        self.other = other
        self.meeting = found
        self.no_barrier = False  # they are in different constructs of a team

    def is_certain(self) -> bool:
        return self.write.certain and self.other.certain


def races_among(region: Region, touches: list[Touch], relate: Relate) -> list[Race]:
    """A race that is not certain is returned only for a part that has no certain one."""
    parts: dict[tuple[str, int, str], list[Touch]] = {}
    for touch in touches:
        location = touch.location
        parts.setdefault((location.key, location.copied_at, location.path()), []).append(touch)
    found: list[Race] = []
    for (key, copy, path), own in parts.items():
        others = list(own)
        while path:
            path = path.rpartition("%")[0]
            others += parts.get((key, copy, path), [])
        certain = [[each for each in group if each.certain] for group in (own, others)]
        race = _first(region, certain[0], certain[1], relate, True)
        if race is None and len(certain[1]) < len(others):
            race = _first(region, own, others, relate, False)
        found += [] if race is None else [race]
    return found


def _first(
    region: Region, own: list[Touch], others: list[Touch], relate: Relate, certain: bool
) -> Race | None:
    searches, pairs = MAX_SEARCHES, MAX_PAIRS
    reads = [each for each in others if not each.writes]
    writes = [each for each in others if each.writes]
    own_reads = [each for each in own if not each.writes]
    count = len(own) - len(own_reads)
    for index, write in enumerate(writes):
        is_own = index < count
        for other in reads + writes[index:] if is_own else own_reads:
            pairs -= 1
            if pairs < 0 or searches <= 0:
                return None
            if not certain and write.certain and other.certain:
                continue
            first, second = (write, other) if write.order <= other.order else (other, write)
            relation = relate(first, second)
            if relation is not None and write.way().is_shut:
                break
            if relation is not None and not other.way().is_shut:
                searches -= 1
                found = meeting(first, second, relation)
                if found is not None:
                    return Race(region, write, other, found)
    return None
