"""Reads how each file is compiled from a `compile_commands.json`.

Invariant: no command is run, and every entry that compiles a file counts. An entry is taken
apart only when its file is asked about.
"""

import os.path
import re
from functools import cached_property

import msgspec

from fortflow.project.build import SUFFIXES, Command
from fortflow.project.command_lines import compiler_call, decoded, split
from fortflow.project.compilers import Compiler, is_compiler, of_cmake
from fortflow.project.errors import InputError

# What CMake's Ninja generator calls its preprocessed copy of a source.
_COPY = re.compile(r"(.+\.\w+)-pp\.\w+")


class _Entry(msgspec.Struct):
    directory: str
    file: str
    command: str = ""
    arguments: list[str] = []


class CompileCommands:
    def __init__(self, path: str) -> None:
        self.path = path
        self._folder = os.path.dirname(os.path.realpath(path))  # it is often linked from a build
        self._entries: dict[str, list[_Entry]] = {}
        self._real_folders: dict[str, str] = {}  # thousands of files share a few
        copies: list[tuple[str, _Entry]] = []
        home = self._folder if os.path.islink(path) else os.path.dirname(path)
        for entry in _read_entries(path):
            entry.directory = os.path.join(home, entry.directory)
            if "\0" in entry.directory + entry.file:
                raise InputError("a path contains a NUL character", path)
            if "-pp." in entry.file and (copy := _COPY.fullmatch(os.path.basename(entry.file))):
                copies.append((copy[1], entry))
            elif entry.command or entry.arguments:
                self._entries.setdefault(self._real(entry, entry.file), []).append(entry)
        listed = set(self._entries)
        for name, entry in copies:
            if (source := self._original(name, entry)) not in listed:
                self._entries.setdefault(source, []).append(entry)

    def files(self) -> list[str]:
        """Return the real paths of its Fortran files that exist."""
        named = [file for file in self._entries if os.path.splitext(file)[1].lower() in SUFFIXES]
        return list(filter(os.path.isfile, named))

    def lists(self, real_path: str) -> bool:
        return real_path in self._entries

    def commands(self, real_path: str) -> list[Command]:
        calls = [self._command(entry) for entry in self._entries.get(real_path, [])]
        if len(calls) > 1:  # `ninja -t compdb` also lists the steps that only read the file
            calls = [c for c in calls if is_compiler(c.compiler) or "-c" in c.arguments] or calls
        return list(dict.fromkeys(calls))

    @cached_property
    def cmake_compiler(self) -> tuple[str, Compiler]:
        return of_cmake(self._folder)

    @cached_property
    def preprocesses_all(self) -> bool:
        """CMake's Ninja generator does, though the commands that it records do not say so."""
        marks = ("build.ninja", "CMakeCache.txt")
        return all(os.path.isfile(os.path.join(self._folder, name)) for name in marks)

    def _command(self, entry: _Entry) -> Command:
        try:
            words = entry.arguments or split(entry.command)
        except ValueError as error:
            raise InputError(f"the command for {entry.file}: {error}", self.path) from None
        return compiler_call(words, entry.directory)

    def _real(self, entry: _Entry, path: str) -> str:
        folder, name = os.path.split(os.path.join(entry.directory, path))
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        file = os.path.join(self._real_folders[folder], name)
        return os.path.realpath(file) if os.path.islink(file) else file

    def _original(self, name: str, entry: _Entry) -> str:
        """Return the source of a preprocessed copy. CMake names its folder with `-I`."""
        for word in self._command(entry).arguments:
            path = os.path.join(word[2:], name)
            if word.startswith("-I") and os.path.isfile(os.path.join(entry.directory, path)):
                return self._real(entry, path)
        return self._real(entry, entry.file)


def _read_entries(path: str) -> list[_Entry]:
    try:
        with open(path, "rb") as stream:
            data = stream.read()
        if data[:1] >= b"\xef":  # a byte order mark
            data = decoded(data).encode("utf-8", "surrogateescape")
        return msgspec.json.decode(data, type=list[_Entry])
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        offset = re.search(r"\(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(offset[1])) + 1 if offset else 0
        raise InputError(f"not a compilation database: {error}", path, line) from None
