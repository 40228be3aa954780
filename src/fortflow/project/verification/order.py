"""Which files must be compiled before which, in one snapshot.

Invariant: a file needs those that define the modules that it uses in any configuration, so it
may need more than its build does. The order has no cycle.
"""

import os.path
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from fortflow.project.mentions import Mentions
from fortflow.project.parsing import read_file
from fortflow.project.plan import Input
from fortflow.project.summaries import Head
from fortflow.semantics.modules import nearest

Files = dict[str, tuple[Input, Head]]


class Order:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._mentions = Mentions()
        self._by_real = {input.real: path for path, (input, _) in files.items()}
        # Those of `files` that each includes.
        self.included = {path: self._included(path) for path in files}
        self.modules = {path: self._modules(path) for path in files}
        self.homes: dict[str, list[str]] = {}
        for path, names in self.modules.items():
            for name in names:
                self.homes.setdefault(name, []).append(path)
        self.needs = {path: self._needs(path) for path in files}

    def dependents(self, changed: list[str]) -> list[str]:
        """Return these, and the files that use or include them, however indirectly."""
        users: dict[str, list[str]] = {}
        for path in self.files:
            for other in self.needs[path] + self.included[path]:
                users.setdefault(other, []).append(path)
        return [path for path in _reached(changed, users) if not self.files[path][0].stub]

    def sorter(self, wanted: Iterable[str]) -> TopologicalSorter[str]:
        """Return these and all that they need, ready to be taken in order."""
        paths = _reached(wanted, self.needs)
        while True:
            sorter = TopologicalSorter({path: self.needs[path] for path in paths})
            try:
                sorter.prepare()
            except CycleError as error:  # its USE lines are of different configurations
                cycle = error.args[1]
                pairs = list(zip(cycle, cycle[1:], strict=False))
                needed, user = min(pairs, key=lambda pair: self.files[pair[1]][1].one_reading)
                self.needs[user].remove(needed)
            else:
                return sorter

    def text(self, path: str) -> bytes:
        """Return what a file or an include holds in the snapshot."""
        own = self._by_real.get(os.path.realpath(path))
        data = None if own is None else self.files[own][0].data
        try:
            return read_file(path) if data is None else data
        except OSError:  # it is reported as failed, and defines nothing
            return b""

    def _included(self, path: str) -> list[str]:
        reals = map(os.path.realpath, self.files[path][1].includes)
        return [self._by_real[real] for real in reals if real in self._by_real]

    def _modules(self, path: str) -> list[str]:
        input, head = self.files[path]
        if head.failure:  # the compiler may read what fortflow cannot
            return sorted(self._mentions.modules(input) - {"procedure", "subroutine", "function"})
        return list({module.name: None for module in head.modules})

    def _needs(self, path: str) -> list[str]:
        input, head = self.files[path]
        # A head has its includes as they are on disk, and a snapshot may have changed them.
        names = [name for each in [path, *self.included[path]] for name in self.files[each][1].uses]
        if head.failure:
            names = [name for name in self.homes if self._mentions.holding([input], [name])]
        own = set(self.modules[path])
        names = [name for name in names if name in self.homes and name not in own]
        return list({self._home(name, path): None for name in names})

    def _home(self, name: str, user: str) -> str:
        homes = self.homes[name]
        if len(homes) == 1:
            return homes[0]

        def rank(path: str) -> tuple[bool, bool, bool]:
            input, head = self.files[path]
            lines = [module.line for module in head.modules if module.name == name]
            is_inactive = all(line in head.inactive for line in lines)
            return is_inactive, input.stub, input.found and not self.files[user][0].found

        best = min(map(rank, homes))
        homes = [path for path in homes if rank(path) == best]
        return homes[nearest(homes, user)]


def _reached(starts: Iterable[str], edges: dict[str, list[str]]) -> list[str]:
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for path in found:
        new = [other for other in dict.fromkeys(edges.get(path, [])) if other not in seen]
        seen.update(new)
        found += new
    return found
