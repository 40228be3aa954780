"""The rest of the project: the Fortran files that are near those given, but were not named.

Invariant: nothing is listed or read before it is asked for, and nothing that is wrong with
these files or their folders is an error. All snapshots of a project share one `Rest`.
"""

import os
from collections.abc import Iterable
from functools import cached_property

from fortflow.project.discovery import Finder, repository_of
from fortflow.project.mentions import Mentions
from fortflow.project.plan import Input, Plan
from fortflow.project.summaries import Head

_SHARED = ("/", "/tmp", "/var/tmp", "/dev/shm", "/home", "/Users", "/scratch", "~")
_SHARED_VARIABLES = ("TMPDIR", "TEMP", "SCRATCH", "WORK")
_TOOLS = ["CMakeFiles", "node_modules", "site-packages"]  # folders that hold no one's sources


class Rest:
    def __init__(self, plan: Plan) -> None:
        self.mentions = Mentions()
        self.heads: dict[str, Head] = {}  # of those that have been parsed
        self._plan = plan

    @cached_property
    def inputs(self) -> list[Input]:
        plan = self._plan
        if plan.is_closed:
            return []
        given = {input.real for input in plan.inputs}
        finder = Finder(plan.exclude, plan.root, [])
        listed = plan.builds.listed()
        if given.isdisjoint(listed):
            files = self._search()
        else:
            files = {real: _spelled(real) for real in listed if not finder.leaves_out(real)}
        return [plan.found(path, real) for real, path in files.items() if real not in given]

    def _search(self) -> dict[str, str]:
        plan = self._plan
        files: dict[str, str] = {}
        for folder, deep in _places(plan.roots).items():
            finder = Finder(plan.exclude + _TOOLS, plan.root, [])
            for path, real in finder.around(_spelled(folder), deep):
                files.setdefault(real, path)
        return files

    def holding(self, names: Iterable[str]) -> list[Input]:
        """Return those that may hold any of the names."""
        return self.mentions.holding(self.inputs, names)

    @cached_property
    def by_module(self) -> dict[str, list[Input]]:
        """Those that may define each module."""
        found: dict[str, list[Input]] = {}
        for input in self.inputs:
            for name in self.mentions.modules(input):
                found.setdefault(name, []).append(input)
        return found

    @cached_property
    def by_include(self) -> dict[str, list[Input]]:
        """Those that may include a file of each name, and under "" those that may include any."""
        found: dict[str, list[Input]] = {}
        for input in self.inputs:
            for name in self.mentions.includes(input):
                found.setdefault(name, []).append(input)
        return found


def _places(roots: list[str]) -> dict[str, bool]:
    """Return the folders to search, each with whether its subfolders are searched too.

    That is a path's repository, or else the working folder if the path is in it. A folder that
    many projects share is neither, and then only the files beside the path count.
    """
    names = [*_SHARED, *filter(None, map(os.environ.get, _SHARED_VARIABLES))]
    shared = {os.path.realpath(os.path.expanduser(name)) for name in names}
    working = os.path.realpath(os.curdir)
    places: dict[str, bool] = {}
    folders = {root if os.path.isdir(root) else os.path.dirname(root): None for root in roots}
    for folder in map(os.path.realpath, folders):
        is_below = os.path.join(folder, "").startswith(os.path.join(working, ""))
        tops = [repository_of(folder), working if is_below else ""]
        top = next((each for each in tops if each and each not in shared), "")
        places[top or folder] = bool(top) or places.get(folder, False)
    return places


def _spelled(real: str) -> str:
    """Return a path from the working folder, unless the two have only the root in common."""
    working = os.path.realpath(os.curdir)
    is_near = real.split(os.sep)[:2] == working.split(os.sep)[:2]
    return os.path.relpath(real, working) if is_near else real
