"""What the fixes of one round share."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.draft import Draft
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.mentions import Search
from fortflow.edit.patch import Patch
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.source.lines import OPENMP
from fortflow.syntax.declarations import (
    PROGRAM,
)


class Context:
    def __init__(self, draft: Draft, limit: int) -> None:
        self.draft, self.program = draft, draft.program
        self.limit = limit
        self.writer = draft.writer
        self.search = Search(draft.program)
        self.names = self.search.names
        self.caller = cache(lambda unit: EditedRoutine(draft, unit))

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


def fix_each(fixer: Fixer, hits: list[Hit], plan: Callable[[Context, Patch, Any], str]) -> None:
    """Plan one fix for each subject. `plan` returns why it is unsafe, if it is."""
    context = Context(fixer.draft, fixer.size_threshold)
    groups: dict[object, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.data or id(hit.subject), []).append(hit)
    for group in groups.values():
        with fixer.fixing(*group) as fix:
            patch = Patch(fixer.draft, "fix")
            fix.unsafe = plan(context, patch, group[0].subject)
            fix.edits = patch.edits()


def _has_openmp(file: LoadedFile) -> bool:
    return bool(file.tree.dialect.openmp) or any(line.flags & OPENMP for line in file.tree.lines)


def outermost(analyses: Analyses) -> Analyses:
    """Return the outermost routine that a routine lies in."""
    while analyses.host is not None and analyses.host.scope.kind == sym.ROUTINE_SCOPE:
        analyses = analyses.host
    return analyses
