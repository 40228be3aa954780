"""The program unit that takes the copies: which names it has to spare, and where text goes.

Invariant: a name that is given out changes the meaning of nothing in the unit or its users.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Final

from fortflow.edit.cpp import check_guard, guarded
from fortflow.edit.draft import Draft
from fortflow.edit.occurrences import FileNames, Names, Occurrence, Role
from fortflow.edit.rows import Row
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import PERHAPS, exports, find, visible
from fortflow.semantics.symbols import Scope
from fortflow.source.branches import Branch, implies
from fortflow.source.lines import SENTINEL, VARIES, Line
from fortflow.source.reader import Source
from fortflow.syntax import declarations as d

_LONGEST_STEM: Final = 54  # leaves room for a suffix in the 63 characters of a name


def is_certain(unit: d.Unit, line: Line) -> bool:
    """Tell whether every configuration that has a unit has the line, just as it is."""
    return not line.flags & (SENTINEL | VARIES) and implies(unit.branch, line.branch)


def holder(start: Scope, word: str) -> Scope | None:
    """Return the innermost of a scope and its hosts that certainly declares or imports a name."""
    scope: Scope | None = start
    while scope is not None and all(symbol is PERHAPS for symbol in visible(scope, word)):
        scope = scope.host
    return scope


def by_word(family: list[Names]) -> dict[str, list[Occurrence]]:
    found: dict[str, list[Occurrence]] = {}
    for names in family:
        for word, occurrences in names.found.items():
            found.setdefault(word, []).extend(occurrences)
    return found


class Home:
    def __init__(self, draft: Draft, file: FileNames, top: Analyses) -> None:
        unit = top.body.unit
        self.draft, self.names = draft, draft.names(top)
        self.additions = draft.additions(top.file, unit)
        self.file = file
        self.loaded = file.loaded
        self.unit = unit
        self.writer = draft.writer(top.file)
        self.scope = file.scopes[unit]
        self.is_module = self.scope.kind == sym.MODULE_SCOPE
        self.family = file.family(unit)
        self.found = by_word(self.family)
        self.unread = file.unread_words(unit)

    def has(self, word: str) -> bool:
        """Tell whether a procedure in it would take a name from it, in any configuration."""
        if self.names.given.has(word) or find(self.scope, word) is not None:
            return True
        return word in self.unread or (not self.is_module and word in self.family[0].found)

    def is_reserved(self, word: str) -> bool:
        """Tell whether no declaration that is dropped could free a name."""
        is_taken = self.names.given.has(word) or word in self.names.in_submodules
        return is_taken or word in self.unread or word == self.unit.name.name

    def check_guard(self, source: Source, branch: Branch | None, within: Branch | None) -> None:
        """Refuse conditions of a file that would not hold alike all through the home."""
        for line in (self.unit.line, self.unit.end):
            start = within or self.unit.branch
            check_guard(source, branch, start, self.loaded.source, line.first, "localize-cpp")

    def check_own_guard(self, branch: Branch | None) -> None:
        self.check_guard(self.loaded.source, branch, None)

    def under(self, rows: list[Row], branches: Iterable[Branch | None]) -> list[Row]:
        """Put rows under the conditions of all these branches, which were checked."""
        kept: list[Branch | None] = []
        for branch in branches:
            if not any(implies(each, branch) for each in [self.unit.branch, *kept]):
                kept.append(branch)
        for branch in reversed(kept if rows else []):
            rows = guarded(rows, branch, self.unit.branch)
        return rows

    @cached_property
    def wants_externals(self) -> bool:
        rules = [stmt for stmt in self.unit.declarations if isinstance(stmt, d.Implicit)]
        return any("external" in stmt.line.text.lower() for stmt in rules)

    @cached_property
    def _has_submodules(self) -> bool:
        separate = any(symbol.attributes & sym.SEPARATE for symbol in self.scope.symbols.values())
        return separate or self.unit.kind == d.SUBMODULE

    def offers(self, word: str) -> bool:
        """Tell whether other units may rely on a name of its own scope."""
        return self.is_module and (exports(self.scope, word) or self._has_submodules)

    def is_spare(self, word: str) -> bool:
        """Tell whether it can gain a name that its procedures either declare or never write."""
        if self.has(word) or self.is_reserved(word):
            return False
        found = self.found.get(word, [])
        return all(each.role is Role.INNER or holder(each.scope, word) for each in found)

    def fresh(self, word: str, scopes: list[Scope], words: set[str]) -> str:
        """Return a name like `word` that is in none of `words`, and that no scope sees."""

        def suits(name: str) -> bool:
            return name not in words and all(find(each, name) in (None, PERHAPS) for each in scopes)

        return self.names.fresh(word[:_LONGEST_STEM] + "_local", suits)
