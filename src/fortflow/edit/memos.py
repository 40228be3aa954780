"""Remembers what planners work out from a file or a routine, for as long as they plan.

Invariant: no memo outlasts the judging of a change, since each key holds its whole snapshot.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

F = TypeVar("F", bound=Callable[..., object])

_CLEARS: list[Callable[[], None]] = []


def memo(size: int) -> Callable[[F], F]:
    """Keep a function's latest results."""

    def remembering(function: F) -> F:
        cached = lru_cache(size)(function)
        _CLEARS.append(cached.cache_clear)
        return cast("F", cached)

    return remembering


def forget_all() -> None:
    for clear in _CLEARS:
        clear()
