"""Finds the runs of statements that are repeated, and keeps those that are worth a routine.

Invariant: the copies of a repeat have the same shapes and their variables map one to one. No
statement is in two copies. The choice is greedy, so some repeats may be missed, and no two
copies are ever compared: they are sorted into classes by their patterns.
"""

from heapq import heappop, heappush
from typing import Final, final

from fortflow.analysis.clones.suffixes import maximal_repeats
from fortflow.analysis.clones.text import GAP, Text

SEED: Final = 6  # the statements that a token stands for, unless shorter repeats are wanted
SEED_LIMIT: Final = 24  # of a long construct, so that deep nesting costs no more than flat text
ARGUMENTS_PER_STATEMENT: Final = 6  # what a call's length costs: about one line
WORK_SHARE: Final = 3  # at least one action in this many must do some

# How much is known of a candidate.
SUSPECTED: Final = 0
MATCHED: Final = 1
SCORED: Final = 2


@final
class Repeat:
    """Copies of `size` statements, which begin at the statements `firsts`."""

    def __init__(self, firsts: list[int], size: int, saved: int) -> None:
        self.firsts = firsts
        self.size = size
        self.saved = saved


@final
class Candidate:
    """Runs of `length` items. `saved` is only an upper bound until it is scored."""

    def __init__(self, places: list[int], length: int, stage: int, saved: int) -> None:
        self.places = places
        self.length = length
        self.stage = stage
        self.saved = saved


def varies(column: tuple[str, ...]) -> bool:
    return column.count(column[0]) < len(column)


def saving(text: Text, firsts: list[int], size: int) -> int:
    """Return the statements that one routine for all these copies would save."""
    names = len([column for column in text.constant_columns(firsts, size) if varies(column)])
    for column in text.variable_columns(firsts, size):
        if varies(column) or "::" not in column[0]:  # else the routine can name it for itself
            names += 1
    copies = len(firsts)
    calls = copies + copies * names // ARGUMENTS_PER_STATEMENT
    return copies * size - calls - (size + names + 2)


def is_slice_of_list(text: Text, firsts: list[int], size: int, least: int) -> bool:
    """Tell whether the copies are cut from a longer list of entries too short to count."""
    shapes = text.shapes
    own = shapes[firsts[0] : firsts[0] + size]
    for period in range(1, min(least, size // 2 + 1)):
        if own[period:] == own[:-period]:
            for first in firsts:
                if shapes[first + size : first + size + period] == own[-period:]:
                    return True
    return False


def seeds(text: Text, size: int) -> list[int]:
    """Return a token for each item: the pattern of the first `size` statements from it on.

    So the suffix array already parts most of the copies whose variables map otherwise.
    """
    firsts, stops = text.firsts, text.stops
    numbers: dict[int, int] = {}
    tokens: list[int] = []
    for item, first in enumerate(firsts):
        last = item
        while firsts[last] != GAP and stops[last] - first < size:
            last += 1
        if firsts[last] == GAP:
            tokens.append(len(firsts) + item)  # like no other
        else:
            pattern = text.pattern(first, first, min(stops[last], first + SEED_LIMIT))
            tokens.append(numbers.setdefault(hash((stops[last] - first, pattern)), len(numbers)))
    return tokens


@final
class Search:
    def __init__(self, text: Text, least: int) -> None:
        self.text = text
        self.least = least
        self.taken = bytearray(len(text.shapes))
        self.queue: list[tuple[int, int, int]] = []
        self.candidates: list[Candidate] = []

    def run(self) -> list[Repeat]:
        seed = min(self.least, SEED)
        for places, length in maximal_repeats(seeds(self.text, seed)):
            self.suspect(places, length, length + seed - 1)
        found: list[Repeat] = []
        while self.queue:
            candidate = self.candidates[heappop(self.queue)[2]]
            places, length = candidate.places, candidate.length
            if candidate.stage == SUSPECTED:
                self.match(places, length)
                continue
            free = [place for place in places if self.is_free(place, length)]
            firsts = [self.text.firsts[place] for place in places]
            size = self.size(places[0], length)
            if len(free) < len(places):
                self.offer(free, length)
                self.offer_free_parts(places, length)
            elif candidate.stage == MATCHED:
                if not is_slice_of_list(self.text, firsts, size, self.least):
                    self.push(Candidate(places, length, SCORED, saving(self.text, firsts, size)))
            else:
                for first in firsts:
                    self.taken[first : first + size] = b"\1" * size
                found.append(Repeat(sorted(firsts), size, candidate.saved))
        return sorted(found, key=lambda repeat: (-repeat.saved, repeat.firsts[0]))

    def size(self, place: int, length: int) -> int:
        return self.text.stops[place + length - 1] - self.text.firsts[place]

    def is_free(self, place: int, length: int) -> bool:
        text = self.text
        return self.taken.find(1, text.firsts[place], text.stops[place + length - 1]) < 0

    def push(self, candidate: Candidate) -> None:
        if candidate.saved > 0:
            heappush(self.queue, (-candidate.saved, candidate.places[0], len(self.candidates)))
            self.candidates.append(candidate)

    def suspect(self, places: list[int], length: int, reach: int) -> None:
        """`length` tokens agree, and the last of them stands for items up to `reach`."""
        period = min([places[index] - places[index - 1] for index in range(1, len(places))])
        if period < reach:
            # The text repeats itself end to end. Its unit is one period, or as few as will do.
            unit, firsts = 1, self.text.firsts
            while firsts[places[0] + unit] != GAP and self.size(places[0], unit) < self.least:
                unit += 1
            reach = min(reach, (unit + period - 1) // period * period)
        apart = [places[0]]
        for place in places:
            if place >= apart[-1] + reach:
                apart.append(place)
        bound = self.size(places[0], min(length, reach)) + SEED
        self.push(Candidate(apart, reach, SUSPECTED, (len(apart) - 1) * bound))

    def match(self, places: list[int], reach: int) -> None:
        """Offer the copies that agree. Where all have come to differ, begin again."""
        start = 0
        while start < reach and len(places) > 1:
            length = max(self.refine(places, reach - start), 1)
            start += length
            firsts = self.text.firsts
            places = [at + length for at in places if GAP not in firsts[at : at + length]]

    def refine(self, places: list[int], reach: int) -> int:
        """Split the places into classes item by item, and return how far any two agree."""
        text = self.text
        classes = [places]
        for length in range(reach):
            finer: list[list[int]] = []
            for members in classes:
                parts: dict[tuple[int, ...], list[int]] = {}
                for place in members:
                    first = text.firsts[place + length]
                    if first != GAP and self.is_free(place + length, 1):
                        pattern = text.pattern(
                            text.firsts[place], first, text.stops[place + length]
                        )
                        parts.setdefault(pattern, []).append(place)
                kept = [part for part in parts.values() if len(part) > 1]
                if not kept or len(kept[0]) < len(members):
                    self.offer(members, length)
                finer += kept
            if not finer:
                return length
            classes = finer
        for members in classes:
            self.offer(members, reach)
        return reach

    def offer(self, places: list[int], length: int) -> None:
        if len(places) < 2 or not length:
            return
        text, size = self.text, self.size(places[0], length)
        first = text.firsts[places[0]]
        work = text.work[first + size] - text.work[first]
        actions = text.actions[first + size] - text.actions[first]
        if size >= self.least and work and work * WORK_SHARE >= actions:
            self.push(Candidate(places, length, MATCHED, (len(places) - 1) * size))

    def offer_free_parts(self, places: list[int], length: int) -> None:
        """Offer what better repeats have left of these copies."""
        start = 0
        for offset in range(length + 1):
            if offset == length or not all(self.is_free(place + offset, 1) for place in places):
                self.offer([place + start for place in places], offset - start)
                start = offset + 1


def find_repeats(text: Text, least: int) -> list[Repeat]:
    """Return the repeats of at least `least` statements that save any, the best first."""
    return Search(text, least).run()
