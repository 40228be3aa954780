"""Turns the commands of a database, or the one in `fortflow.toml`, into builds.

Invariant: with each build comes whether all its options are known. If some are not, there is a
warning that says why. Those of a program that is no known compiler or wrapper are never all known.
"""

import os.path

from msgspec.structs import replace

from fortflow.project.build import Build, Command
from fortflow.project.command_lines import ResponseFiles, compiler_call, split
from fortflow.project.compile_commands import CompileCommands
from fortflow.project.compilers import Compiler, by_name, identify, is_compiler
from fortflow.project.configuration import Configuration, error_at
from fortflow.project.flags import interpret
from fortflow.project.summaries import Note


class CommandReader:
    """`path` is that of the configuration, and `root` its folder. Warnings go into `gaps`."""

    def __init__(
        self, configuration: Configuration, root: str, path: str, gaps: dict[Note, None]
    ) -> None:
        self._path = path
        self._gaps = gaps
        self._responses = ResponseFiles()
        self._compilers: dict[tuple[str, str], Compiler] = {}
        self._has_flags = configuration.flags is not None
        call = compiler_call(self._words("compiler", configuration.compiler), root or ".")
        flags = self._words("flags", configuration.flags or [])
        self._command = replace(call, arguments=(*call.arguments, *flags))
        self._compiler = self._identify(self._command)

    def configured(self) -> tuple[Build, bool] | None:
        if not self._command.compiler and not self._has_flags:
            return None
        words, complete = self._expand(self._command, self._path)
        is_known = not self._command.compiler or _is_known(self._command, self._compiler)
        complete = complete and self._has_flags and is_known
        return interpret(self._command, words, self._compiler, complete), complete

    def listed(self, database: CompileCommands, real_path: str) -> list[tuple[Build, bool]]:
        builds = []
        for command in database.commands(real_path):
            words, complete = self._expand(command, database.path)
            compiler = self._identify(command)
            path, noted = database.cmake_compiler
            if path == command.compiler and noted.family:  # CMake has run it, so it knows best
                is_same = compiler.family == noted.family
                compiler = noted._replace(name=compiler.name) if is_same else noted
            compiler = compiler if compiler.family else self._compiler
            complete = complete and _is_known(command, compiler)
            if database.preprocesses_all:
                words.insert(0, "-cpp")
            build = interpret(command, words, compiler, complete)
            if compiler.family in ("flang", "intel"):  # they search the folder in which they run
                build.include.insert(0, os.path.normpath(command.directory))
            builds.append((build, complete))
        return builds

    def _words(self, key: str, value: str | list[str]) -> list[str]:
        try:
            if isinstance(value, str):
                return split(value)
            # An item such as "-real-size 64" is two words, but "-DNAME=a b" is one.
            parts = [
                [w] if w.startswith(("-D", "-I", "@")) and w[2:3] != " " else w.split()
                for w in value
            ]
            return [word for part in parts for word in part]
        except ValueError as error:
            message = f"bad value for '{key}': {str(error).lower()}"
            raise error_at(self._path, key, message) from None

    def _identify(self, command: Command) -> Compiler:
        for word in command.arguments:
            if word.startswith(("-fc=", "-f90=", "-f77=")):  # as MPI's wrappers are told
                return by_name(word.partition("=")[2])
        key = (command.compiler, command.directory)
        if key not in self._compilers:
            self._compilers[key] = identify(*key)
        return self._compilers[key]

    def _expand(self, command: Command, place: str) -> tuple[list[str], bool]:
        words, gaps = self._responses.expand(command)
        for gap in gaps:
            self._gaps[place, 0, gap + ", so some flags are not known"] = None
        return words, not gaps


def _is_known(command: Command, compiler: Compiler) -> bool:
    """A script may add options, and another compiler may spell them otherwise."""
    return bool(compiler.family) or is_compiler(command.compiler)
