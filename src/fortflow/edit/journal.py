"""Entries in tables that can be taken back, so that a refused candidate leaves no trace."""

from typing import Any, Final, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_ABSENT: Final = object()


class Journal:
    def __init__(self) -> None:
        self._entries: list[tuple[dict[Any, Any], object, object]] = []

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, table: dict[K, V], key: K, value: V) -> None:
        self._entries.append((table, key, table.get(key, _ABSENT)))
        table[key] = value

    def undo(self, length: int) -> None:
        """Take back all but so many entries."""
        while len(self._entries) > length:
            table, key, old = self._entries.pop()
            if old is _ABSENT:
                del table[key]
            else:
                table[key] = old
