"""The maximal repeats of a list of integers, from its suffix array.

Invariant: no token is in more than a logarithmic number of the repeats that are returned,
counting a repeat's first tokens only. So periodic text cannot make their sizes quadratic.
"""

from typing import Final, final

_UNSET: Final = -1  # as a token, which is never negative
_MIXED: Final = -2
_GROWTH: Final = 8  # a shorter repeat must have at least one part in this many more places


def suffix_array(tokens: list[int]) -> list[int]:
    """Sort by prefixes of doubling length, touching only the suffixes that are still tied."""
    count = len(tokens)
    order = list(range(count))
    ranks = [0] * count
    tied = sort_ties(order, ranks, [(0, count)], [tokens])
    step = 1
    while tied:
        keys: list[list[int]] = []
        for low, high in tied:
            keys.append([ranks[at + step] if at + step < count else -1 for at in order[low:high]])
        tied = sort_ties(order, ranks, tied, keys)
        step *= 2
    return order


def sort_ties(
    order: list[int], ranks: list[int], tied: list[tuple[int, int]], keys: list[list[int]]
) -> list[tuple[int, int]]:
    """Sort each tied range by its keys, and return the ranges that are still tied."""
    still: list[tuple[int, int]] = []
    for (low, high), own in zip(tied, keys, strict=True):
        buckets: dict[int, list[int]] = {}
        for index in range(low, high):
            buckets.setdefault(own[index - low], []).append(order[index])
        for key in sorted(buckets):
            start = low
            for at in buckets[key]:
                order[low], ranks[at] = at, start
                low += 1
            if low - start > 1:
                still.append((start, low))
    return still


def shared_lengths(tokens: list[int], order: list[int]) -> list[int]:
    """Return how many tokens each suffix in the order shares with the next."""
    count = len(tokens)
    ranks, shared = [0] * count, [0] * count
    for rank, at in enumerate(order):
        ranks[at] = rank
    length = 0
    for at, rank in enumerate(ranks):
        if rank + 1 == count:
            length = 0
            continue
        other = order[rank + 1]
        room = count - max(at, other)
        while length < room and tokens[at + length] == tokens[other + length]:
            length += 1
        shared[rank] = length
        length = max(length - 1, 0)
    return shared


@final
class Interval:
    """The suffixes from `low` on that share `length` tokens."""

    def __init__(self, low: int, length: int) -> None:
        self.low = low
        self.length = length
        self.before = _UNSET  # the token that precedes them all
        self.reported = 0  # the most places of a longer repeat among them that was returned

    def absorb(self, before: int, reported: int) -> None:
        self.before = before if self.before == _UNSET or self.before == before else _MIXED
        self.reported = max(self.reported, reported)


def maximal_repeats(tokens: list[int]) -> list[tuple[list[int], int]]:
    """Return the places, in order, and the length of repeats that cannot grow at either end."""
    order = suffix_array(tokens)
    found: list[tuple[list[int], int]] = []
    stack = [Interval(0, 0)]
    for rank, length in enumerate(shared_lengths(tokens, order)):
        at = order[rank]
        low, before, reported = rank, tokens[at - 1] if at else _MIXED, 0
        while stack[-1].length > length:
            done = stack.pop()
            done.absorb(before, reported)
            low, before, reported = done.low, done.before, done.reported
            count = rank + 1 - low
            is_widest = length == 0 and len(stack) == 1
            if before == _MIXED and (is_widest or count >= reported + reported // _GROWTH):
                found.append((sorted(order[low : rank + 1]), done.length))
                reported = count
        if stack[-1].length < length:
            stack.append(Interval(low, length))
        stack[-1].absorb(before, reported)
    return found
