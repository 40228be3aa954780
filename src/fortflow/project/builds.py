"""Works out how each file is built.

Invariant: settings win over compile commands, and those over `fortflow.toml`. A file that is
compiled in several ways is read in the first, and only what they agree on is known of it.
"""

import os
from collections.abc import Iterable
from fnmatch import fnmatch
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from fortflow.project.build import Build, agreed
from fortflow.project.configuration import FILE_NAME, Configuration
from fortflow.project.discovery import repository_of
from fortflow.project.include_search import SourceTree
from fortflow.project.settings import Settings
from fortflow.project.summaries import Note

if TYPE_CHECKING:
    from fortflow.project.compile_commands import CompileCommands

T = TypeVar("T")

COMPILE_COMMANDS = "compile_commands.json"
_BUILD_FOLDERS = ("build*", "_build*", "*[-_.]build", "cmake-build-*", "bld", "out")


class Builds:
    """`root` is the folder of `fortflow.toml`."""

    def __init__(self, settings: Settings, configuration: Configuration, root: str) -> None:
        self._given = Build(
            defines=settings.defines,
            undefines=settings.undefines,
            include=settings.include,
            form=settings.form,
            line_length=settings.line_length,
        )
        self._configured = Build(
            defines={name: str(value) for name, value in configuration.defines.items()},
            include=configuration.include,
            form=configuration.form,
            fixed_length=configuration.line_length,
        )
        paths = settings.paths + settings.context + configuration.sources
        self._gaps: dict[Note, None] = {}
        self._databases: list[CompileCommands] = []
        if configuration.compile_commands is not None:
            found = [configuration.compile_commands] if configuration.compile_commands else []
        else:
            found = [] if settings.config is None else _find_databases(root, settings.paths)
        unlisted = self._given.over(self._configured)
        if found or configuration.compiler or configuration.flags is not None:
            from fortflow.project import commands, compile_commands  # most runs need neither

            self._databases = [compile_commands.CompileCommands(path) for path in found]
            place = settings.config or os.path.join(root, FILE_NAME)
            self._reader = commands.CommandReader(configuration, root, place, self._gaps)
            if (own := self._reader.configured()) is not None:
                unlisted = self._finished(self._configured.over(own[0]), own[1])
        self._unlisted = replace(unlisted, tree=SourceTree.given(paths))

    def ways(self, real_path: str) -> list[Build]:
        """A file that a database lists has all its folders, so no tree is searched for it."""
        return [
            self._finished(build.over(self._configured), complete)
            for database in self._databases
            for build, complete in self._reader.listed(database, real_path)
        ] or [self._unlisted]

    def of(self, real_path: str) -> Build:
        ways = self.ways(real_path)
        if len(ways) == 1:
            return ways[0]
        return replace(
            agreed(ways),
            other_defines=_others([way.macros() for way in ways]),
            other_includes=_others([way.include for way in ways]),
        )

    def listed(self) -> list[str]:
        """Return the real paths of the Fortran files that the databases list, and that exist."""
        return list({file: None for database in self._databases for file in database.files()})

    def warnings(self, real_paths: Iterable[str]) -> list[Note]:
        """Return what is amiss with the builds of these files, for which `of` has been called."""
        notes = list(self._gaps)
        if not any(each.lists(path) for path in real_paths for each in self._databases):
            message = (
                "it lists none of the files that are read, so its flags are not used; "
                "write it again, or set 'compile-commands' in fortflow.toml"
            )
            notes += [(database.path, 0, message) for database in self._databases]
        return notes

    def _finished(self, build: Build, complete: bool) -> Build:
        """Add the settings, and last of all the length that every compiler takes by default."""
        return self._given.over(build).over(Build(fixed_length=72 if complete else 0))


def _others(values: list[T]) -> list[T]:
    """Return those that differ from the first, each once."""
    return [value for index, value in enumerate(values) if value not in values[:index]][1:]


def _find_databases(root: str, paths: list[str]) -> list[str]:
    """Return the nearest one, or else all of those in the nearest build folders."""
    homes = [root, ""]
    for path in paths[:1]:
        homes.append(path if os.path.isdir(path) else os.path.dirname(path))
        homes.append(os.path.relpath(repository_of(path) or "."))
    homes = list(dict.fromkeys(os.path.normpath(home) for home in homes))
    for near in (homes[:2] if root else homes[:1], homes):
        for home in near:
            if found := _databases_in([home]):
                return found
        for home in near:
            folders = list(filter(_is_build_folder, _folders_in(home)))
            folders.append(os.path.join(home, "out", "build"))
            found = [
                path
                for folder in folders
                for path in _databases_in([folder]) or _databases_in(_folders_in(folder))
            ]
            if found:
                return found
    return []


def _databases_in(folders: list[str]) -> list[str]:
    paths = [os.path.normpath(os.path.join(folder, COMPILE_COMMANDS)) for folder in folders]
    return list(filter(os.path.isfile, paths))


def _is_build_folder(folder: str) -> bool:
    name = os.path.basename(folder).lower()
    return any(fnmatch(name, each) for each in _BUILD_FOLDERS) or any(
        os.path.exists(os.path.join(folder, mark)) for mark in ("CMakeCache.txt", "meson-info")
    )


def _folders_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir() and entry.name[0] != "."]
    except (OSError, ValueError):
        return []
    return [os.path.join(folder, name) for name in sorted(names)]
