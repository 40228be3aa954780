"""The program unit that takes the copies: which names it has to spare, and where text goes.

Invariant: a name that is given out changes the meaning of nothing in the unit or its users.
"""

from functools import cached_property
from itertools import count
from typing import Final

from fortflow.edit.cpp import check_guard, guarded, macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.occurrences import FileNames, Names, Occurrence, Role
from fortflow.edit.rows import Row
from fortflow.edit.sheet import sheet_of
from fortflow.edit.writer import Writer
from fortflow.project.loaded import LoadedFile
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


def preamble_end(loaded: LoadedFile, unit: d.Unit) -> int:
    """Return a line that follows every USE and IMPLICIT, and that a declaration may follow."""
    source, file, lines = loaded.source, unit.line.file, loaded.tree.lines
    kinds = (d.Use, d.Implicit, d.Import)
    preamble = [stmt.line for stmt in unit.declarations if isinstance(stmt, kinds)]
    last = preamble[-1] if preamble else unit.line
    index = lines.index(last, unit.first)
    following = next(line for line in lines[index + 1 : unit.stop] if line.file == file)
    number = last.last if last.file == file else following.first - 1
    if not preamble and unit.kind == d.PROGRAM and not last.text.lower().startswith("program"):
        number, following = last.first - 1, last
    number = max(
        [number, *(row[-1].last for row in last.others or [] if row and last.file == file)]
    )
    bare = [x for x in unit.declarations if isinstance(x, d.Declaration) and not x.entities]
    if (
        unit.kind == d.MODULE
        and following.first == number
        and any(each.line is following for each in bare)
    ):
        number = following.last  # as in `implicit none; private`
        following = next(x for x in lines[index + 2 : unit.stop] if x.file == file)
    sheet = sheet_of(source, file)
    while number < following.first and sheet.branch_at(number) is not unit.branch:
        number += 1
    if number >= following.first:
        reason = (
            f"no line follows the USE and IMPLICIT statements of {unit.name.name} in every "
            "configuration; give them lines and cpp branches of their own"
        )
        raise Refused("localize-cpp", reason)
    return number


class Home:
    def __init__(self, file: FileNames, unit: d.Unit, writer: Writer) -> None:
        self.file = file
        self.loaded = file.loaded
        self.unit = unit
        self.writer = writer
        self.scope = file.scopes[unit]
        self.is_module = self.scope.kind == sym.MODULE_SCOPE
        self.family = file.family(unit)
        self.found = by_word(self.family)
        self.unread = file.unread_words(unit)
        self.given: set[str] = set()  # the names of what is added to it

    def has(self, word: str) -> bool:
        """Tell whether a procedure in it would take a name from it, in any configuration."""
        if word in self.given or find(self.scope, word) is not None:
            return True
        return word in self.unread or (not self.is_module and word in self.family[0].found)

    def is_reserved(self, word: str) -> bool:
        """Tell whether no declaration that is dropped could free a name."""
        return word in self.given or word in self.unread or word == self.unit.name.name

    def check_guard(self, source: Source, branch: Branch | None, within: Branch | None) -> None:
        """Refuse conditions of a file that would not hold alike all through the home."""
        for line in (self.unit.line, self.unit.end):
            start = within or self.unit.branch
            check_guard(source, branch, start, self.loaded.source, line.first, "localize-cpp")

    def check_own_guard(self, branch: Branch | None) -> None:
        self.check_guard(self.loaded.source, branch, None)

    def under(self, rows: list[Row], *branches: Branch | None) -> list[Row]:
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
        stem = word[:_LONGEST_STEM] + "_local"
        macros = macros_of(self.loaded.source).names
        for number in count(1):
            name = stem + str(number) * (number > 1)
            used = self.is_reserved(name) or name in self.found or name in macros
            seen = (find(scope, name) not in (None, PERHAPS) for scope in [self.scope, *scopes])
            if not used and name not in words and not any(seen):
                break
        return name
