"""Bounds memory, while keeping the cyclic garbage collector from doubling the time.

Invariant: the collector is left on or off, as it was found. Sizes are estimates, in bytes,
of a file's tree; the analyses of a file take about as much again.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

TREE_BUDGET = 200_000_000  # for the trees that one process keeps
LOAN_BUDGET = 180_000_000  # for those of the files that are loaded to follow up a sweep
LITTER_ALLOWANCE = 250_000_000  # what all processes together may drop without collecting
_LITTER_PER_BYTE = 10  # of source, at the least
_TREE_PER_BYTE = 15  # of source, as a rule
_LONG_PAUSE = 2_000  # new objects


def tree_size(source_bytes: int, statements: int, characters: int) -> int:
    """`characters` are those of the statements. The weights fit UKCA and LAPACK."""
    return 2 * source_bytes + 800 * statements + 9 * characters


def may_fit(source_bytes: int, budget: int) -> bool:
    """Tell whether the trees of so much source may all fit."""
    return source_bytes * _TREE_PER_BYTE <= budget


def litter_allowance(source_bytes: int, processes: int) -> int:
    """Return each one's. Files that would surely use it up are collected from the first."""
    hopeless = source_bytes * _LITTER_PER_BYTE > LITTER_ALLOWANCE
    return 1 if hopeless else LITTER_ALLOWANCE // processes


@contextmanager
def collector_paused() -> Iterator[None]:
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        _resume()


def without_collecting(ask: Callable[[A], T], argument: A) -> T:
    """The same for one of a great many questions, most of which take less than a `with`."""
    if not gc.isenabled():
        return ask(argument)
    gc.disable()
    try:
        return ask(argument)
    finally:
        _resume()


def _resume() -> None:
    young, _, passes = gc.get_count()
    # Or else the next allocation would visit all the new objects, or soon all the old ones.
    if young > _LONG_PAUSE or passes:
        age_everything()
    gc.enable()


def age_everything() -> None:
    """Leave all that exists to the next full collection, without visiting any of it."""
    if not gc.get_freeze_count():  # or else we would thaw what the caller froze
        gc.freeze()
        gc.unfreeze()


class Litter:
    """Scopes and bodies have cycles, so while the collector is paused they pile up.

    Most programs fit in the allowance, and are never collected. Beyond it each file's objects
    are collected at once, which is far cheaper while they are in the processor's cache.
    """

    def __init__(self, allowance: int) -> None:
        self.allowance = allowance
        self._dropped = 0
        self._collecting = False
        self._has_old = False

    def add(self, size: int) -> None:
        self._dropped += size

    def collect_if_due(self) -> None:
        if self._has_old:
            gc.collect()
            self._dropped, self._has_old = 0, False
        elif self._dropped and (self._collecting or not self.allowance):
            gc.collect(0)
            self._dropped = 0
        elif self._dropped > self.allowance:
            self._collecting = True
            self._dropped = 0
            age_everything()

    def add_old(self) -> None:
        """Note that much grew old before it was dropped. It is freed if more work follows."""
        self._has_old = self._collecting
