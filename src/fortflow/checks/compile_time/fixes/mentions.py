"""Finds all that names a variable or a procedure, in every file and under every local name.

Invariant: where a mention may be out of sight, it refuses. No call is resolved.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fortflow.checks.compile_time.fixes.workshop import Workshop
from fortflow.edit.edits import Refused
from fortflow.edit.inactive import WORD
from fortflow.edit.macros import definitions
from fortflow.edit.occurrences import Occurrence, Role
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope
from fortflow.source.inactive import code_of
from fortflow.syntax.declarations import Use
from fortflow.syntax.statements import Opaque
from fortflow.syntax.walk import own_statements

Means = Callable[[Scope, str], bool]


class Mention(NamedTuple):
    unit: Analyses
    occurrence: Occurrence

    @property
    def where(self) -> str:
        at = self.occurrence.stmt.line.locate(self.occurrence.name.start)
        return f"{at.file}:{at.line}"


def unseen(name: str, where: str, how: str) -> Refused:
    return Refused("fix-unseen-use", f"not every use of `{name}` can be seen: {where} {how}")


class Mentions:
    """`means` tells whether a name stands for the subject in a scope.

    With `within`, the subject is local to that routine. `module` is the one that holds it.
    """

    def __init__(
        self,
        shop: Workshop,
        names: set[str],
        means: Means,
        within: Analyses | None = None,
        module: str = "",
    ) -> None:
        self.found: list[Mention] = []
        self.inactive: list[tuple[Analyses, str]] = []  # routines, and what cpp hides in them
        self._shop, self._means, self._module = shop, means, module
        self._name = min(names)
        self._words = set(names)
        if within is not None:
            self._scan_family(within)
            return
        self._add_renames()
        for path in shop.unreadable:
            if self._may_hold_words(path):
                raise unseen(self._name, path, "cannot be read")
        for file in shop.files:
            if not shop.words(file).isdisjoint(self._words):
                self._scan(file)

    def _may_hold_words(self, path: str) -> bool:
        try:
            return not self._words.isdisjoint(WORD.findall(Path(path).read_text("latin-1").lower()))
        except OSError:
            return True

    def _add_renames(self) -> None:
        known: set[str] = set()
        while new := self._words - known:
            known |= new
            files = [
                file for file in self._shop.files if not self._shop.words(file).isdisjoint(new)
            ]
            units = [each.scope.unit for file in files for each in file.units]
            for stmt in [stmt for unit in units if unit for stmt in own_statements(unit)]:
                if isinstance(stmt, Use):
                    self._words.update(name.name for name, remote in stmt.items if remote in new)

    def _check_macros(self, file: LoadedFile) -> None:
        for macro in definitions(file.source):
            named = self._words.intersection(WORD.findall((macro.body or "").lower()))
            if named.difference(WORD.findall(macro.arguments.lower())):
                raise unseen(self._name, f"{macro.file}:{macro.line}", "names it in a macro")

    def _scan_family(self, routine: Analyses) -> None:
        names, unit = self._shop.names(routine.file), routine.scope.unit
        assert unit is not None
        self._check_macros(routine.file)
        for each in [unit, *unit.contains]:
            self._scan_unit(names.analyses[each], True)
        text = names.inactive(unit)
        if not self._words.isdisjoint(WORD.findall(text)):
            self.inactive.append((routine, text))

    def _scan(self, file: LoadedFile) -> None:
        self._check_macros(file)
        for unit in file.units:
            self._scan_unit(unit, False)
        for branch in file.source.inactive:
            text = code_of(file.source, branch)
            words = set(WORD.findall(text))
            where = f"{branch.file}:{branch.first}"
            if {"use", self._module} <= words:
                raise unseen(self._name, where, "imports its module in an inactive cpp branch")
            for word in sorted(words & self._words):
                holders = [unit for unit in file.units if _holds(unit, branch.file, branch.first)]
                means = holders and self._means(holders[-1].scope, word)
                if means and holders[-1].scope.kind == sym.ROUTINE_SCOPE:
                    self.inactive.append((holders[-1], text))
                elif means or not holders or "use" in words:
                    raise unseen(self._name, where, "may name it in an inactive cpp branch")

    def _scan_unit(self, unit: Analyses, is_local: bool) -> None:
        assert unit.scope.unit is not None
        names = self._shop.names(unit.file).of(unit.scope.unit)
        for word in sorted(self._words & names.found.keys()):
            symbol = find(names.scope, word)
            missing = symbol is not None and symbol.kind == sym.UNKNOWN
            means = self._means(names.scope, word)
            for occurrence in names.found[word]:
                mention = Mention(unit, occurrence)
                imports = occurrence.role is Role.INNER and isinstance(occurrence.stmt, Use)
                if not is_local and (missing or imports or names.has_inner_wildcard):
                    raise unseen(self._name, mention.where, "may get it by a USE that is unclear")
                if means and isinstance(occurrence.stmt, Opaque):
                    raise unseen(self._name, mention.where, "cannot be parsed")
                if means and occurrence.role not in (Role.INNER, Role.OWN):
                    self.found.append(mention)


def _holds(analyses: Analyses, file: str, line: int) -> bool:
    unit = analyses.scope.unit
    assert unit is not None
    if file == unit.line.file:
        return unit.line.first <= line <= unit.end.last
    return any(each.file == file for each in analyses.file.tree.lines[unit.first : unit.stop])
