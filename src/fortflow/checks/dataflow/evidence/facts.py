"""What a rule has noted of each routine, in the checked files and in their context.

Invariant: a file of the context is read only when a routine in it is asked about.
"""

from collections.abc import Callable
from typing import Any

from fortflow.project.loaded import LoadedFile
from fortflow.project.program import Program

ByKey = dict[str, list[Any]]


class Facts:
    """`make` gives those of one file, as the rule's `find` has done for the checked ones."""

    def __init__(
        self, program: Program, by_file: dict[str, ByKey], make: Callable[[LoadedFile], ByKey]
    ) -> None:
        self._program = program
        self._make = make
        self._files = set(program.files)
        self._asked: set[str] = set()
        self._known: ByKey = {}
        for fact in by_file.values():
            self._add(fact)

    def _add(self, fact: ByKey) -> None:
        for key, found in fact.items():
            self._known.setdefault(key, []).extend(found)

    def of(self, key: str) -> list[Any]:
        if key not in self._asked:
            self._asked.add(key)
            for path, found in self._program.find(key):
                if found == key and path not in self._files:
                    self._files.add(path)
                    for file in self._program.readable([path]):
                        self._add(file.shared(self._make))
        return self._known.get(key, [])
