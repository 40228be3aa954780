"""The edits of one fix.

Invariant: a fix applies whole, and changes each statement once.
"""

from collections.abc import Callable
from typing import Any

from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.implicit import introduce
from fortflow.edit.name_lists import without
from fortflow.edit.spelling import Replacement
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import Name


class Patch:
    """Gathers the changes to each statement, since two edits of one line would overlap."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._changes: dict[tuple[LoadedFile, Line], list[Replacement]] = {}
        self._removed: dict[tuple[LoadedFile, Declaration], list[Name]] = {}
        self.whole: list[Edit] = []

    def change(self, file: LoadedFile, line: Line, *replacements: Replacement) -> None:
        self._changes.setdefault((file, line), []).extend(replacements)

    def remove(self, file: LoadedFile, stmt: Declaration, entity: Entity) -> None:
        """The statement must name the same entities in each of its readings."""
        self._removed.setdefault((file, stmt), []).append(entity.name)

    def enclose(self, unit: Analyses, first: int, last: int) -> None:
        """Note that a new BLOCK holds these statements of a routine."""
        caller = self._context.caller(unit)
        stmts = caller.unit.body[first : last + 1]
        symbols = [each.symbol for stmt in stmts for each in caller.accesses.get(stmt, [])]
        if introduce(caller, symbols, first):
            reason = "an implicitly typed variable would first appear in a BLOCK; declare it"
            raise Refused("fix-implicit", reason)

    def edits(self) -> list[Edit]:
        edits = list(self.whole)
        for (file, stmt), names in self._removed.items():
            cuts = without(stmt, names)
            if cuts is None:
                edits += self._context.writer(file).replace(stmt.line, [], may_vary=True)
            else:
                self.change(file, stmt.line, *cuts)
        for (file, line), replacements in self._changes.items():
            edits += self._context.writer(file).change(line, sorted(replacements))
        return edits


def fix_each(fixer: Fixer, hits: list[Hit], plan: Callable[[Context, Patch, Any], str]) -> None:
    """Plan one fix for each subject. `plan` returns why it is unsafe, if it is."""
    context = Context(fixer.draft, fixer.size_threshold)
    groups: dict[object, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.data or id(hit.subject), []).append(hit)
    for group in groups.values():
        with fixer.fixing(*group) as fix:
            patch = Patch(context)
            fix.unsafe = plan(context, patch, group[0].subject)
            fix.edits = patch.edits()
