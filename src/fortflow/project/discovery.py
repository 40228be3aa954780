"""Finds the Fortran files under a path.

Invariant: the order depends only on the names. A file that is named outright is always
taken, whatever its suffix and whatever is excluded.
"""

import os
import re
import stat
from fnmatch import translate
from operator import attrgetter

from fortflow.project.build import SUFFIXES
from fortflow.project.errors import InputError
from fortflow.source.problems import Problem


class Finder:
    """`exclude` holds glob patterns. Those with a slash start at the folder `root`."""

    def __init__(self, exclude: list[str], root: str, problems: list[Problem]) -> None:
        patterns = [pattern.rstrip("/") for pattern in exclude]

        self._root = os.path.abspath(root)
        self._names = _any_of([each for each in patterns if "/" not in each])
        self._paths = _any_of(
            [os.path.normpath(each.lstrip("/")) for each in patterns if "/" in each]
        )
        self._problems = problems

    def files(self, path: str) -> list[tuple[str, str]]:
        """Return each file as the user would spell it, and its real path."""
        try:
            mode = os.stat(path).st_mode
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise InputError("no such file or folder", path) from None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from None
        if stat.S_ISDIR(mode):
            return self._search(path)
        if not stat.S_ISREG(mode):
            raise InputError("not a regular file", path)
        return [(path, os.path.realpath(path))]

    def around(self, folder: str, deep: bool) -> list[tuple[str, str]]:
        """Return those of a folder that nobody named, which no link may lead out of."""
        if deep:
            return self._search(folder, False)
        children = self._children(folder, os.path.realpath(folder))
        return [(path, real) for path, real, is_folder in children if not is_folder]

    def leaves_out(self, path: str) -> bool:
        """Tell whether a file, or a folder between the root and it, is excluded."""
        if self._names is None and self._paths is None:
            return False
        while not os.path.join(self._root, "").startswith(os.path.join(path, "")):
            if self._excludes(os.path.basename(path), path):
                return True
            path = os.path.dirname(path)
        return False

    def _search(self, top: str, follows_links: bool = True) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        visited: set[str] = set()  # links can form cycles
        pending = [(top, os.path.realpath(top), True)]
        while pending:
            path, real, is_folder = pending.pop()
            if not is_folder:
                found.append((path, real))
            elif real not in visited and (follows_links or not os.path.islink(path)):
                visited.add(real)
                pending += reversed(self._children(path, real))
        return found

    def _children(self, folder: str, real_folder: str) -> list[tuple[str, str, bool]]:
        try:
            entries = sorted(os.scandir(folder), key=attrgetter("name"))
        except OSError as error:
            self._problems.append(Problem(folder, 0, f"cannot be read: {error.strerror}"))
            return []
        children = []
        prefix = "" if folder == "." else os.path.join(folder, "")
        real_prefix = os.path.join(real_folder, "")
        for entry in entries:
            name = entry.name
            is_link = entry.is_symlink()
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            if name[0] == "." or not (is_folder or name[name.rfind(".") :].lower() in SUFFIXES):
                continue
            if not self._excludes(name, prefix + name):
                real = os.path.realpath(entry) if is_link else real_prefix + name
                children.append((prefix + name, real, is_folder))
        return children

    def _excludes(self, name: str, path: str) -> bool:
        if self._names is not None and self._names.match(name):
            return True
        return self._paths is not None and bool(
            self._paths.match(os.path.relpath(path, self._root))
        )


def repository_of(path: str) -> str:
    """Return the absolute path of the repository that holds a path, or nothing."""
    folder = os.path.abspath(path)
    while not any(os.path.exists(os.path.join(folder, mark)) for mark in (".git", ".hg", ".svn")):
        folder, child = os.path.split(folder)
        if not child:
            return ""
    return folder


def _any_of(patterns: list[str]) -> re.Pattern[str] | None:
    return re.compile("|".join(map(translate, patterns))) if patterns else None
