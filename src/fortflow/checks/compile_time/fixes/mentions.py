"""Finds all that names a variable or a procedure, in every file and configuration.

Invariant: it follows every rename, and where a mention may be out of sight, it refuses. No call
is resolved.
"""

from collections.abc import Callable
from typing import NamedTuple

from fortflow.checks.compile_time.fixes.context import Context
from fortflow.edit.edits import Refused
from fortflow.edit.new_names import names_in_file
from fortflow.edit.occurrences import Occurrence, Role
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope
from fortflow.syntax.declarations import Use
from fortflow.syntax.statements import Opaque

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
    """`means` tells whether a name may stand for the subject in a scope.

    With `within`, the subject is local to that routine.
    """

    def __init__(
        self, context: Context, names: set[str], means: Means, within: Analyses | None = None
    ) -> None:
        self.found: list[Mention] = []
        self._context, self._means = context, means
        self._name = min(names)
        self._words = set(names)
        if within is not None:
            unit = within.scope.unit
            assert unit is not None
            for each in [unit, *unit.contains]:
                self._scan_unit(context.names(within.file).analyses[each], True)
            return
        program = context.program
        paths = program.files_naming(names)
        files = program.readable(paths)
        pairs = [pair for file in files for pair in context.aliases(file)]
        while new := {alias for name, alias in pairs if name in self._words} - self._words:
            self._words |= new
        for path in sorted(set(paths) - {file.path for file in files}):
            if any(program.may_hold(path, word) for word in self._words):
                raise unseen(self._name, path, "cannot be read")
        for file in files:
            for user in [] if self._words.isdisjoint(names_in_file(file)) else file.units:
                self._scan_unit(user, False)

    def _scan_unit(self, unit: Analyses, is_local: bool) -> None:
        assert unit.scope.unit is not None
        file = self._context.names(unit.file)
        names = file.of(unit.scope.unit)
        for line, words in file.unread(unit.scope.unit):
            for word in sorted(words & self._words):
                is_read = any(each.stmt.line is line for each in names.found.get(word, []))
                if not is_read and self._means(names.scope, word):
                    raise unseen(self._name, f"{line.file}:{line.first}", "passes it to a macro")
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
