"""Reads one source file, with all that it includes, into logical statements.

Invariant: the result depends only on the arguments and on the answers of `load`, which is
asked about each path at most once. Unusable input raises `SourceError` and nothing else.
"""

import os.path
from collections.abc import Callable
from typing import Final, final

from fortflow.source.assembler import Assembler, Include
from fortflow.source.expander import Expander
from fortflow.source.includes import Includes
from fortflow.source.lines import Line
from fortflow.source.macros import C_COMMENT
from fortflow.source.options import Options
from fortflow.source.origins import File, Origins
from fortflow.source.preprocessor import Inactive, Preprocessor, find_directive
from fortflow.source.problems import (
    MAX_INCLUDE_DEPTH,
    MAX_INCLUDES,
    MAX_REPEATED_TEXT,
    PreprocessorError,
    Problem,
    SourceError,
)
from fortflow.source.rows import Layout, Rows

__all__ = ["Inactive", "Options", "Problem", "Source", "SourceError", "read_source"]

_FIXED_SUFFIXES: Final = (".f", ".for", ".ftn", ".f77", ".fpp")


@final
class Source:
    """The statements of a file, in one cpp configuration."""

    def __init__(
        self, main: Rows, origins: Origins, assembler: Assembler, inactive: list[Inactive]
    ) -> None:
        self.path = main.path
        self.fixed = assembler.layout.fixed
        self.lines: list[Line] = assembler.lines
        self.warnings: list[Problem] = assembler.warnings
        self.inactive = inactive
        self.line_count = main.number - 1
        self.line_length = assembler.layout.length  # 0 for unlimited
        self.files = origins.files  # itself and its includes
        self.intrudes = False  # it was read in fixed form, but has text in the label field
        self.overflows = False  # no line length was given, and it has code past column 72

    def has_one_reading(self) -> bool:
        """Tell whether reading every branch would give just the same statements."""
        return False

    def physical(self, file: str, line: int) -> str:
        """Return a line of this file or of an include without its end, or "" if there is none."""
        known = self.files.get(file)
        return "" if known is None else known.physical(line)


def read_source(
    path: str, data: bytes, options: Options, load: Callable[[str], bytes | None]
) -> Source:
    """`load` returns the bytes at a path where an include may be, or None if there is no file.

    It raises `OSError` for a file that is there but cannot be read.
    """
    return _Reader(path, options, load).read(data)


@final
class _Reading:
    """A file that is being read."""

    def __init__(self, rows: Rows, preprocessor: Preprocessor | None) -> None:
        self.rows = rows
        self.preprocessor = preprocessor


@final
class _Reader:
    def __init__(self, path: str, options: Options, load: Callable[[str], bytes | None]) -> None:
        self._path = path
        self._options = options
        fixed = options.form == "fixed" if options.form else path.lower().endswith(_FIXED_SUFFIXES)
        self._origins = Origins()
        self._assembler = Assembler(self._origins, Layout(fixed, options.line_length))
        self._expander: Expander | None = None
        self._inactive: list[Inactive] = []
        self._stack: list[_Reading] = []
        self._finder = Includes(path, options, self._origins, load)
        self._seen: set[str] = set()  # these two hold normalised paths
        self._once: set[str] = set()
        self._includes = 0
        self._repeated = 0

    def read(self, data: bytes) -> Source:
        assembler = self._assembler
        self._open(
            self._origins.add(self._path, data), 0, self._options.cpp or _asks_for_cpp(self._path)
        )
        main = self._stack[0].rows
        while self._stack:
            rows = self._stack[-1].rows
            preprocessor = self._stack[-1].preprocessor
            if rows.position == len(rows.text):
                if preprocessor is not None:
                    preprocessor.finish()
                self._stack.pop()
            elif preprocessor is None:
                assembler.feed(rows, len(rows.text))
            else:
                preprocessor.step()
                if preprocessor.once:
                    preprocessor.once = False
                    self._once.add(os.path.normpath(rows.path))
            include = assembler.include
            if include is not None:
                assembler.include = None
                self._include(include)
        assembler.finish()
        return Source(main, self._origins, assembler, self._inactive)

    def _open(self, file: File, flags: int, cpp: bool) -> None:
        assembler = self._assembler
        rows = Rows(file.path, file.text, file.base, flags)
        rows.position = file.start
        preprocessor = None
        if cpp or find_directive(file.text, file.start, assembler.layout.fixed) < len(file.text):
            preprocessor = Preprocessor(file, rows, self._macros(), assembler, self._inactive)
        self._stack.append(_Reading(rows, preprocessor))

    def _macros(self) -> Expander:
        if self._expander is None:
            self._expander = Expander(self._origins)
            for name, value in self._options.defines.items():
                text = f"{name} {value}".replace("\n", " ").replace("/**/", C_COMMENT)
                try:
                    self._expander.define(text)
                except PreprocessorError as error:
                    raise SourceError(self._path, 1, f"-D{name}: {error}") from None
            for name in self._options.undefines:
                self._expander.macros.pop(name, None)
        return self._expander

    def _include(self, include: Include) -> None:
        self._includes += 1
        if self._includes > MAX_INCLUDES:
            raise SourceError(include.path, include.line, f"more than {MAX_INCLUDES:,} includes")
        file = self._finder.find(include)
        if file is None:
            self._assembler.add_missing(include)
            return
        path = os.path.normpath(file.path)
        if path not in self._once:
            self._repeated += len(file.text) if path in self._seen else 0
            self._seen.add(path)
            self._check_limits(include)
            # gfortran does not preprocess what INCLUDE brings in.
            self._open(file, include.flags, include.by_cpp)

    def _check_limits(self, include: Include) -> None:
        """A file may include itself under a guard, so only a limit shows that a cycle is one."""
        if len(self._stack) > MAX_INCLUDE_DEPTH:
            message = f"includes nest more than {MAX_INCLUDE_DEPTH} deep"
        elif self._repeated > MAX_REPEATED_TEXT:
            message = f"repeated includes add more than {MAX_REPEATED_TEXT:,} characters"
        else:
            return
        paths = [os.path.normpath(reading.rows.path) for reading in self._stack]
        for index, path in enumerate(paths):
            if path in paths[:index]:
                message = "include cycle: " + " -> ".join(paths[paths.index(path) : index + 1])
                break
        raise SourceError(include.path, include.line, message)


def _asks_for_cpp(path: str) -> bool:
    suffix = os.path.splitext(path)[1]
    return suffix.isupper() or suffix == ".fpp"
