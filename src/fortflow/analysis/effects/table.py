"""Numbers for the places that summaries name, so that a set of them is one integer."""

from typing import final


@final
class Entry:
    def __init__(self, index: int, key: str) -> None:
        self.index = index
        self.key = key
        self.root, _, self.path = key.rpartition("=")


@final
class Table:
    """It only grows. The keys are those of `Place.key`."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.numbers: dict[str, int] = {}
        self.by_root: dict[str, list[Entry]] = {}
        self.by_block: dict[str, list[str]] = {}  # the roots in each COMMON or EQUIVALENCE block
        self.by_owner: dict[str, int] = {}  # what ends with each routine
        self.indirect = 0  # what is reached through a pointer
        self.addressable = 0  # that, and targets

    def number(self, key: str) -> int:
        index = self.numbers.get(key)
        if index is not None:
            return index
        index = self.numbers[key] = len(self.entries)
        entry = Entry(index, key)
        self.entries.append(entry)
        fields = entry.root.split("|")
        if entry.root not in self.by_root:
            self.by_root[entry.root] = []
            if len(fields) > 3:
                self.by_block.setdefault(fields[3], []).append(entry.root)
        self.by_root[entry.root].append(entry)
        if "l" in fields[0]:
            self.by_owner[fields[1]] = self.by_owner.get(fields[1], 0) | 1 << index
        if is_indirect(entry.path) or ("t" in fields[0] and "d" in fields[0]):
            self.indirect |= 1 << index
        if is_indirect(entry.path) or "t" in fields[0]:
            self.addressable |= 1 << index
        return index


def is_indirect(path: str) -> bool:
    return ">" in path or "?" in path
