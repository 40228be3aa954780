"""What a user can say about how loops are marked."""

from typing import NamedTuple

TARGETS = ("omp", "omp-target", "acc")


class Settings(NamedTuple):
    target: str
    small: bool  # loops that are too small to pay are marked too
    independent: frozenset[str]
    reassociate: bool
    asynchronous: bool
    data_regions: bool
