"""Gives a trace the files of a program, each when it is first needed."""

from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.tracing.backward import Backward
from fortflow.analysis.tracing.forward import Forward
from fortflow.analysis.tracing.routines import Loader
from fortflow.analysis.tracing.search import Search
from fortflow.project.program import Analyses, LoadedFile, Program
from fortflow.semantics.symbols import Scope
from fortflow.syntax.aliases import aliases


class _Files:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._units: dict[Scope, Analyses] = {}
        self._in_file: dict[str, list[Scope]] = {}
        self._defining: dict[str, list[Scope]] = {}
        self._naming: dict[tuple[str, ...], list[str]] = {}

    def in_file(self, path: str) -> list[Scope]:
        if path not in self._in_file:
            files = self._program.readable([path]) if path and self._program.has(path) else []
            units = {unit.scope: unit for file in files for unit in file.units}
            self._units.update(units)
            self._in_file[path] = list(units)
        return self._in_file[path]

    def defining(self, key: str) -> list[Scope]:
        if key not in self._defining:
            self._defining[key] = [unit.scope for unit in self._program.definitions(key)]
        return self._defining[key]

    def naming(self, names: list[str]) -> list[str]:
        if tuple(names) not in self._naming:
            program, everything = self._program, self._program.files_naming(names)
            found: dict[str, None] = {}
            known, new = set(names), set(names)
            while new:
                found.update(dict.fromkeys(program.among(everything, new)))
                pairs = [
                    pair for file in program.readable(list(found)) for pair in file.shared(_renames)
                ]
                new = {alias for name, alias in pairs if name in known} - known
                known |= new
            self._naming[tuple(names)] = list(found)
        return self._naming[tuple(names)]

    def flow(self, scope: Scope) -> Flow:
        self.in_file(scope.file)
        return self._units[scope].flow


def _renames(file: LoadedFile) -> list[tuple[str, str]]:
    return aliases(file.tree)


def new_search(program: Program, forward: bool) -> Search:
    files = _Files(program)
    loader = Loader(files.defining, files.in_file, files.naming, files.flow)
    return (Forward if forward else Backward)(loader, program.solver, forward)
