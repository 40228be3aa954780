"""What the fixes of one round share.

Invariant: a file has one writer and a unit one `Caller`, so no name is handed out twice.
"""

from collections.abc import Iterable
from functools import cache, cached_property

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.fixes.new_names import unused
from fortflow.edit.caller import Caller
from fortflow.edit.cpp import macros_of
from fortflow.edit.occurrences import FileNames
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.source.lines import OPENMP
from fortflow.syntax.aliases import aliases
from fortflow.syntax.declarations import (
    PROGRAM,
    Interface,
    TypeDefinition,
    Unit,
)
from fortflow.syntax.statements import Entry, Opener
from fortflow.syntax.walk import own_names, own_statements


class Context:
    def __init__(self, program: Program, limit: int) -> None:
        self.program = program
        self.limit = limit
        self.writer = cache(Writer)
        self.names = cache(FileNames)
        self.candidates = cache(Candidates)
        self.all_names = cache(lambda file: _all_names(self.names(file)))
        self.aliases = cache(lambda file: aliases(file.tree))
        self.caller = cache(lambda unit: Caller(program, unit, self.writer(unit.file)))
        self.declaring: set[tuple[Caller, str]] = set()  # what the fixes so far declare
        self._global_names: set[str] = set()

    def files_naming(self, names: Iterable[str]) -> list[LoadedFile]:
        """Return those that can be read, among the files that may refer to these names."""
        return self.program.readable(self.program.files_naming(names))

    @cached_property
    def _all_files(self) -> list[LoadedFile]:
        """A main program or a parallel region can reach an array without naming it."""
        return self.program.readable(self.program.all_files())

    @cached_property
    def main_programs(self) -> list[Analyses]:
        units = [unit for file in self._all_files for unit in file.units]
        return [unit for unit in units if unit.scope.unit and unit.scope.unit.kind == PROGRAM]

    def may_have_threads(self, file: LoadedFile) -> bool:
        """Tell whether OpenMP's threads may run the routines of a file."""
        return _has_openmp(file) or self._any_has_openmp

    @cached_property
    def _any_has_openmp(self) -> bool:
        return any(map(_has_openmp, self._all_files))

    def global_name(self, wanted: str) -> str:
        """Return a name that no file holds, and reserve it."""

        def is_free(name: str) -> bool:
            if name in self._global_names or self.program.has_global(name):
                return False
            return not any(name in self.all_names(file) for file in self.files_naming([name]))

        name = unused(wanted, is_free)
        self._global_names.add(name.lower())
        return name


def _has_openmp(file: LoadedFile) -> bool:
    return bool(file.tree.dialect.openmp) or any(line.flags & OPENMP for line in file.tree.lines)


def _all_names(file_names: FileNames) -> set[str]:
    """Return all that a file declares or refers to in any configuration, with its macros."""
    file = file_names.loaded
    names = set(macros_of(file.source).names)
    for unit in filter(None, [each.scope.unit for each in file.units]):
        names |= own_names(unit)
        for stmt in own_statements(unit):
            if isinstance(stmt, (Unit, Entry, Interface, TypeDefinition)) and stmt.name:
                names.add(stmt.name.name)
            elif isinstance(stmt, Opener):
                names.add(stmt.name)
        names.update(*[words for _, words in file_names.unread(unit)])
    return names


def outermost(analyses: Analyses) -> Analyses:
    """Return the outermost routine that a routine lies in."""
    while analyses.host is not None and analyses.host.scope.kind == sym.ROUTINE_SCOPE:
        analyses = analyses.host
    return analyses
