"""Looks through the source tree for an include that is in none of the file's folders.

Invariant: there is an answer only if all the files of that name have the same contents. The
tree is listed when the first such include turns up, and then once for a run in each process.
"""

import os
from functools import lru_cache

from msgspec import Struct

from fortflow.source.problems import MAX_FILE_BYTES


class SourceTree(Struct, frozen=True):
    folders: tuple[str, ...] = ()  # searched with all that is in them, but for hidden folders
    beside: tuple[str, ...] = ()  # the folders of files that were named; these only at the top
    run: bytes = b""  # tells it from the same tree at another time

    @classmethod
    def given(cls, paths: list[str]) -> "SourceTree":
        folders = {os.path.normpath(path): None for path in paths if os.path.isdir(path)}
        beside = {os.path.dirname(path): None for path in paths if not os.path.isdir(path)}
        return cls(tuple(folders), tuple(beside), os.urandom(8))

    def find(self, name: str) -> list[str]:
        """Return the paths that end in this name, or none if their contents differ."""
        return _listing(self).find(name)


NO_TREE = SourceTree()


class _Listing:
    def __init__(self, tree: SourceTree) -> None:
        self._beside = tree.beside
        self._folders: dict[str, list[str]] = {}  # those that hold a file of each name
        self._found: dict[str, list[str]] = {}
        visited: set[str] = set()  # links can form cycles
        for top in tree.folders:
            for folder, children, names in os.walk(top, followlinks=True):
                real = os.path.realpath(folder)
                if real in visited:
                    children.clear()
                    continue
                visited.add(real)
                children[:] = sorted(child for child in children if child[0] != ".")
                for name in names:
                    self._folders.setdefault(name, []).append(folder)

    def find(self, name: str) -> list[str]:
        if name not in self._found:
            paths = self._matches(os.path.normpath(name))
            self._found[name] = paths if len(paths) < 2 or _are_equal(paths) else []
        return self._found[name]

    def _matches(self, name: str) -> list[str]:
        if os.path.isabs(name) or name.startswith(".." + os.sep):
            return []
        base = os.path.basename(name)
        paths = [os.path.join(folder, base) for folder in self._folders.get(base, [])]
        paths = [path for path in paths if os.path.abspath(path).endswith(os.sep + name)]
        paths += [os.path.join(folder, name) for folder in self._beside]
        distinct: dict[str, str] = {}
        for path in filter(os.path.isfile, paths):
            distinct.setdefault(os.path.realpath(path), os.path.normpath(path))
        return list(distinct.values())


_listing = lru_cache(maxsize=4)(_Listing)


def _are_equal(paths: list[str]) -> bool:
    contents: set[bytes] = set()
    for path in paths:
        try:
            with open(path, "rb") as stream:
                contents.add(stream.read(MAX_FILE_BYTES + 1))
        except OSError:
            return False
        if len(contents) > 1:
            return False
    return True
