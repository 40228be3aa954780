"""Where each routine and module is defined.

Invariant: definitions are in the order of the files. A stub counts only for a name that no
real file defines.
"""

from collections.abc import Iterator
from functools import cached_property

from fortflow.project.module_graph import ModuleGraph
from fortflow.project.plan import Input
from fortflow.project.summaries import Head, Module, Note


class Index:
    def __init__(self, inputs: list[Input], heads: dict[str, Head]) -> None:
        self.inputs = {input.path: input for input in inputs}
        self.heads = heads
        self._stubs = {input.path for input in inputs if input.stub}
        self.routines: dict[str, list[tuple[str, int]]] = {}  # by key: file and line
        self.modules: dict[str, list[tuple[str, Module]]] = {}
        for input in sorted(inputs, key=lambda input: input.stub):
            path, head = input.path, heads[input.path]
            for key, _, line in head.keys:
                routines = self.routines.setdefault(key, [])
                if not (input.stub and routines and routines[0][0] not in self._stubs):
                    routines.append((path, line))
            for module in head.modules:
                modules = self.modules.setdefault(module.name, [])
                if not (input.stub and modules and modules[0][0] not in self._stubs):
                    modules.append((path, module))

    @cached_property
    def graph(self) -> ModuleGraph:
        return ModuleGraph([each for found in self.modules.values() for each in found])

    @cached_property
    def keys_by_name(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for key in self.routines:
            if not _is_label(key):
                keys.setdefault(key.rpartition("::")[2], []).append(key)
        return keys

    def digest(self, path: str, overrides: bool) -> bytes:
        """Return a digest of a file and of the interfaces that it depends on."""
        head = self.heads[path]
        return self.graph.digest(head.digest, head.uses, path, overrides)

    def files_with(self, key: str) -> list[str]:
        return list(dict.fromkeys([path for path, _ in self.routines.get(key, [])]))

    def is_callable(self, key: str) -> bool:
        return any(key not in self.heads[path].uncallable for path in self.files_with(key))

    def duplicates(self) -> Iterator[Note]:
        """Give a warning for each second definition, but not for the routines within it.

        Only those in the given files and the given configuration count.
        """
        inactive = {(path, line) for path, head in self.heads.items() for line in head.inactive}
        for name, modules in self.modules.items():
            modules = [(path, each) for path, each in modules if not self.inputs[path].found]
            modules = [(path, each) for path, each in modules if (path, each.line) not in inactive]
            for path, module in modules[1:]:
                what = f"module '{name}' is also defined at {modules[0][0]}:{modules[0][1].line}"
                yield path, module.line, what + "; each USE takes the nearest"
        warned: set[tuple[str, int]] = set()  # a name and its binding label are one routine
        for key, places in self.routines.items():
            if len(places) > 1:
                places = [place for place in places if not self.inputs[place[0]].found]
                places = [place for place in places if place not in inactive]
                places = [place for place in places if self._stands_out(key, place[0])]
            for place in places[1:]:
                if place not in warned:
                    warned.add(place)
                    name = key.removeprefix("c:") if _is_label(key) else key
                    what = f"routine '{name}' is also defined at {places[0][0]}:{places[0][1]}"
                    yield *place, what + "; a call may reach either"

    def _stands_out(self, key: str, path: str) -> bool:
        """Is it callable, and not inside another unit of that file that shares its key?"""
        head = self.heads[path]
        host = key.rpartition("::")[0]
        if not host:
            return key not in head.uncallable
        hosts = self.modules.get(host, []) + self.routines.get(host, [])
        return len(hosts) < 2


def _is_label(key: str) -> bool:
    return key.startswith("c:") and not key.startswith("c::")
