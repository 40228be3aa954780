"""Which module each USE means, and a digest of all that can be seen through it.

Invariant: a file's digest changes whenever an interface changes that it uses, however
indirectly, or when a module that it uses appears, disappears or moves. It may also change
needlessly, but only if modules use each other in a cycle.
"""

from collections.abc import Callable, Iterator, Mapping

from fortflow.project.summaries import ABSENT, INTERFACES, Module, digest
from fortflow.records import ModuleInterface
from fortflow.semantics.modules import nearest


class ModuleGraph:
    """Built from each module with the path of its file."""

    def __init__(self, modules: list[tuple[str, Module]]) -> None:
        self.modules = modules
        self.by_name: dict[str, list[int]] = {}
        for index, (_, module) in enumerate(modules):
            self.by_name.setdefault(module.name, []).append(index)
        self._heights = [0] * len(modules)  # the longest chain of USEs below each
        self._digests = self._close()
        extending = [self._digests[i] for i, (_, module) in enumerate(modules) if module.extends]
        self._overrides = digest(b"".join(sorted(extending)))

    def digest(self, text: bytes, uses: list[str], user: str, overrides: bool) -> bytes:
        """Return the digest of a text together with the modules that it depends on."""
        parts = [self._digests[index] for index in self._resolve(uses, user)]
        return digest(b"".join([text, *parts, self._overrides if overrides else ABSENT]))

    def height(self, uses: list[str], user: str) -> int:
        """Return a number that is greater for a file than for those whose modules it uses."""
        return max([self._heights[index] + 1 for index in self._resolve(uses, user)], default=0)

    def _resolve(self, names: list[str], user: str) -> list[int]:
        found = []
        for name in names:
            candidates = self.by_name.get(name, [])
            if len(candidates) > 1:
                files = [self.modules[index][0] for index in candidates]
                found.append(candidates[nearest(files, user)])
            else:
                found += candidates
        return found

    def _close(self) -> list[bytes]:
        """Fold into each module's digest those of the modules that it uses, bottom-up."""
        digests = [digest(module.digest + ascii(file).encode()) for file, module in self.modules]
        used = [self._resolve(module.uses, file) for file, module in self.modules]
        users: list[list[int]] = [[] for _ in used]
        for user, indexes in enumerate(used):
            for index in indexes:
                users[index].append(user)

        def folded(index: int) -> bytes:
            return digest(digests[index] + b"".join([digests[each] for each in used[index]]))

        waiting = [len(indexes) for indexes in used]
        ready = [index for index, count in enumerate(waiting) if not count]
        while ready:
            index = ready.pop()
            digests[index] = folded(index)
            for user in users[index]:
                self._heights[user] = max(self._heights[user], self._heights[index] + 1)
                waiting[user] -= 1
                if not waiting[user]:
                    ready.append(user)

        # Fortran forbids cycles, so all that is in or above one may as well change together.
        stuck = [index for index, count in enumerate(waiting) if count]
        together = digest(b"".join([folded(index) for index in stuck]))
        for index in stuck:
            digests[index] = digest(digests[index] + together)
        return digests


class Interfaces(Mapping[str, list[tuple[str, ModuleInterface]]]):
    """A `Library`'s view of a graph. Nothing is read or decoded until a module is asked for.

    A missing module has an empty list: they are asked for often, and exceptions are slow.
    """

    def __init__(self, graph: Callable[[], ModuleGraph]) -> None:
        self._graph = graph
        self._decoded: dict[str, list[tuple[str, ModuleInterface]]] = {}

    def __getitem__(self, name: str) -> list[tuple[str, ModuleInterface]]:
        found = self._decoded.get(name)
        if found is None:
            graph = self._graph()
            modules = [graph.modules[index] for index in graph.by_name.get(name, [])]
            found = [(file, INTERFACES.decode(module.interface)) for file, module in modules]
            self._decoded[name] = found
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._graph().by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._graph().by_name)

    def __len__(self) -> int:
        return len(self._graph().by_name)
