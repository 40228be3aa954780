"""The edits of one candidate that changes parts of many statements.

Invariant: it applies whole, and changes each statement once.
"""

from fortflow.edit.draft import Draft
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.name_lists import without
from fortflow.edit.spelling import Replacement
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import Name


class Patch:
    """Gathers the changes to each statement, since two edits of one line would overlap.

    `family` begins the codes of its refusals.
    """

    def __init__(self, draft: Draft, family: str) -> None:
        self.draft, self.writer, self._family = draft, draft.writer, family
        self._changes: dict[tuple[LoadedFile, Line], list[Replacement]] = {}
        self._removed: dict[tuple[LoadedFile, Declaration], list[Name]] = {}
        self.whole: list[Edit] = []

    def change(self, file: LoadedFile, line: Line, *replacements: Replacement) -> None:
        self._changes.setdefault((file, line), []).extend(replacements)

    def remove(self, file: LoadedFile, stmt: Declaration, entity: Entity) -> None:
        """The statement must name the same entities in each of its readings."""
        self._removed.setdefault((file, stmt), []).append(entity.name)

    def refusal(self, kind: str, reason: str) -> Refused:
        return Refused(f"{self._family}-{kind}", reason)

    def edits(self) -> list[Edit]:
        edits = list(self.whole)
        for (file, stmt), names in self._removed.items():
            cuts = without(stmt, names)
            if cuts is None:
                edits += self.writer(file).replace(stmt.line, [], may_vary=True)
            else:
                self.change(file, stmt.line, *cuts)
        for (file, line), replacements in self._changes.items():
            edits += self.writer(file).change(line, sorted(replacements))
        return edits
