"""Finds the file that an include names.

Invariant: `load` is asked about each path at most once.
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

    def find(self, include: Include) -> File | None:
        folders = [os.path.dirname(include.path), os.path.dirname(self._main)]
        for folder in folders + self._options.include:
            path = os.path.join(folder, include.name)
            file = self._origins.files.get(path)
            if file is not None:
                return file
            if path not in self._absent:
                try:
                    data = self._load(path)
                except OSError as error:
                    message = f"the include file '{path}' cannot be read: {error.strerror}"
                    raise SourceError(include.path, include.line, message) from None
                if data is not None:
                    return self._origins.add(path, data)
                self._absent.add(path)
        return None
