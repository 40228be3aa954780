"""Keeps the cyclic garbage collector from walking trees, which would treble the time.

Invariant: the collector is left as it was found.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

COLLECT_AFTER = 1_000_000  # bytes of source whose analyses have been dropped


@contextmanager
def collector_paused() -> Iterator[None]:
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def spare_survivors() -> None:
    """Move all objects to the oldest generation unvisited, out of the way of `Litter`."""
    if not gc.get_freeze_count():  # or else we would thaw what the caller froze
        gc.freeze()
        gc.unfreeze()


class Litter:
    """Scopes and bodies have cycles, so while the collector is paused they pile up."""

    def __init__(self) -> None:
        self.dropped = 0  # both are bytes of source
        self.kept = 0

    def collect_if_due(self) -> None:
        if self.dropped > COLLECT_AFTER:
            self.dropped = self.kept = 0
            gc.collect(0)

    def spare_kept(self) -> None:
        """Save the next collection from walking the kept trees, if there are many."""
        if self.kept > COLLECT_AFTER:
            self.kept = 0
            spare_survivors()
