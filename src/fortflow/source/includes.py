"""Finds the file that an include names.

Invariant: the folders that the compiler searches come first, in its order. `load` is asked about
each path at most once. An include that further ways of building the file would find with other
contents counts as missing when every branch is read.
"""

import os.path
from collections.abc import Callable
from typing import final

from fortflow.source.assembler import Include
from fortflow.source.options import Options
from fortflow.source.origins import File, Origins
from fortflow.source.problems import SourceError


@final
class Includes:
    """Those of one main file."""

    def __init__(
        self, main: str, options: Options, origins: Origins, load: Callable[[str], bytes | None]
    ) -> None:
        self._main = main
        self._options = options
        self._origins = origins
        self._load = load
        self._absent: set[str] = set()
        self._copies: set[str] = set()  # each stands for equal files in several folders
        self.varies = False  # what some include holds depends on how the file is built

    def find(self, include: Include) -> File | None:
        file = self._first(include, self._folders(include, self._options.include))
        for folders in self._options.other_includes:
            other = self._first(include, self._folders(include, folders))
            if other is not None and (file is None or other.text != file.text):
                self.varies = True
                if self._options.every_branch:
                    return None
        search = self._options.search
        if file is None and search is not None:
            paths = search(include.name)
            if len(paths) > 1:
                self._copies.add(paths[0])
            if paths:
                return self._at(paths[0], include)
        return file

    def _folders(self, include: Include, given: list[str]) -> list[str]:
        """After the compiler's own come those that another would search."""
        if include.angled:
            return given
        main = [os.path.dirname(self._main)]
        own = [] if include.path in self._copies else [os.path.dirname(include.path)]
        compiler = self._options.compiler
        if compiler == "gnu" and not include.by_cpp:
            return main + given + own
        if include.by_cpp or compiler == "flang":
            return own + given + main
        return own + main + given

    def _first(self, include: Include, folders: list[str]) -> File | None:
        for folder in [""] if os.path.isabs(include.name) else folders:
            file = self._at(os.path.join(folder, include.name), include)
            if file is not None:
                return file
        return None

    def _at(self, path: str, include: Include) -> File | None:
        file = self._origins.files.get(path)
        if file is not None or path in self._absent:
            return file
        try:
            data = self._load(path)
        except OSError as error:
            message = f"the include file '{path}' cannot be read: {error.strerror}"
            raise SourceError(include.path, include.line, message) from None
        if data is None:
            self._absent.add(path)
            return None
        return self._origins.add(path, data)
