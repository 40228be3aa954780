"""The names of one file, with its includes.

Invariant: every branch and every reading of a line is searched, and so is what is passed to a
macro. Only the units that spell a word are analysed for it, and only once.
"""

from bisect import bisect_right
from functools import cached_property

from fortflow.edit.references.entities import Denoted, Entities, Entity
from fortflow.edit.references.statements import UNCLEAR, Placed, StatementReader, name_after_end
from fortflow.edit.references.tokens import Role, Token, readings_of
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics.declare import declare_interface
from fortflow.semantics.lookup import declare_formulas
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import ANY_DIRECTIVE, Line
from fortflow.source.macro_arguments import MacroArgument, macro_arguments
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Name
from fortflow.syntax.parse_directives import directive
from fortflow.syntax.walk import has_inner_scopes, nested


def file_tokens(file: LoadedFile) -> "FileTokens":
    return file.shared(FileTokens)


class FileTokens:
    def __init__(self, file: LoadedFile) -> None:
        self.file = file
        self.entities = Entities()
        self._tokens: dict[str, list[Token]] = {}
        self._placed: dict[Analyses, dict[Line, list[Placed]]] = {}

    def spelt(self, word: str) -> list[Token]:
        """Return those that are spelt so, in the order of the statements."""
        if word not in self._tokens:
            indexes = [index for index, text in enumerate(self._texts) if word in text]
            found = [token for index in indexes for token in self.read(index, word)]
            self._tokens[word] = self._as_written(found, word)
        return self._tokens[word]

    def words_on(self, path: str, number: int) -> set[str]:
        """Return the names in the statements on a physical line of it or of an include."""
        found: set[str] = set()
        for index in self.indexes_on(path, number):
            found.update([each.name.name for each in self.read(index)])
            if ended := name_after_end(self.file.tree.lines[index]):
                found.add(ended.name)
        arguments = self._arguments if path == self.file.path else []
        return found | {each.word for each in arguments if each.line == number}

    def indexes_on(self, path: str, number: int) -> list[int]:
        """Return which lines of the tree stand on a physical line."""
        return self._by_number.get((path, number), [])

    def statements(self, index: int) -> list[Placed]:
        """Return what a line of the tree says, in each reading."""
        if not self._owners:
            return []
        routine, line = self._owners[index], self.file.tree.lines[index]
        placed = self._statements_of(routine).get(line, [])
        if not placed and line.flags & ANY_DIRECTIVE:  # it stands between units or definitions
            return [Placed(routine, directive(line), routine.scope)]
        return placed

    def scope_at(self, path: str, number: int) -> Placed | None:
        """Return a statement whose scope holds a physical line, on which none need stand."""
        lines, starts = self.file.tree.lines, self._starts.get(path, [])
        count = bisect_right(starts, (number, len(lines)))
        if not count or not self._owners:
            return None
        above = starts[count - 1][1]
        routine = self._owners[above]
        for index in [above + (lines[above].last < number), above]:
            is_beside = index < len(lines) and self._owners[index] is routine
            if is_beside and (placed := self.statements(index)):
                return placed[0]
        return Placed(routine, s.Simple(lines[above], "continue", []), routine.scope)

    @cached_property
    def _starts(self) -> dict[str, list[tuple[int, int]]]:
        """For each file, the physical line on which each line of the tree begins."""
        found: dict[str, list[tuple[int, int]]] = {}
        for index, line in enumerate(self.file.tree.lines):
            found.setdefault(line.file, []).append((line.first, index))
        return {path: sorted(starts) for path, starts in found.items()}

    def read(self, index: int, word: str = "") -> list[Token]:
        """Return the names on a line of the tree, or only those that are spelt so."""
        readers = [StatementReader(self.entities, each, word) for each in self.statements(index)]
        return [token for reader in readers for token in reader.tokens()]

    @cached_property
    def _texts(self) -> list[str]:
        return [
            (" ".join([x.text for x in readings_of(line)]) if line.others else line.text).lower()
            for line in self.file.tree.lines
        ]

    @cached_property
    def _by_number(self) -> dict[tuple[str, int], list[int]]:
        found: dict[tuple[str, int], list[int]] = {}
        for index, line in enumerate(self.file.tree.lines):
            for each in readings_of(line):
                for number in range(each.first, each.last + 1):
                    found.setdefault((each.file, number), []).append(index)
        return found

    @cached_property
    def _owners(self) -> list[Analyses]:
        """The innermost unit of each line. One between units goes with the next."""
        units, count = self.file.units, len(self.file.tree.lines)
        owners = [units[-1]] * count if units else []
        reached = 0
        for routine in units:
            unit = routine.scope.unit
            assert unit is not None
            first = unit.first if routine.host else min(reached, unit.first)
            owners[first : unit.stop] = [routine] * (unit.stop - first)
            reached = max(reached, unit.stop)
        return owners

    def _statements_of(self, routine: Analyses) -> dict[Line, list[Placed]]:
        if routine not in self._placed:
            hosts = [routine]
            while (host := hosts[-1].host) is not None:
                hosts.append(host)
            for each in reversed(hosts):
                declare_formulas(each.scope)
            self._placed[routine] = _placed(routine)
        return self._placed[routine]

    # Macros.

    @cached_property
    def _arguments(self) -> list[MacroArgument]:
        return macro_arguments(self.file.source) if self.file.source.is_preprocessed else []

    def _as_written(self, tokens: list[Token], word: str) -> list[Token]:
        """Put a token for each argument of a macro in the place of those that it expands to."""
        arguments = [each for each in self._arguments if each.word == word]
        expanded: dict[int, list[Token]] = {each.use: [] for each in arguments}
        found: list[Token] = []
        for token in tokens:
            address = token.line.address(token.name.start) if arguments else 0
            (expanded.get(~address, found) if address < 0 else found).append(token)
        written = {each.line.address(each.name.start) for each in found} if arguments else set()
        base = self.file.source.files[self.file.path].base
        for argument in [each for each in arguments if base + each.offset not in written]:
            found += self._argument(argument, expanded[argument.use])
        return found

    def _argument(self, argument: MacroArgument, expanded: list[Token]) -> list[Token]:
        """One that every expansion drops means what it would if it stood there."""
        if not expanded and (at := self.scope_at(self.file.path, argument.line)) is not None:
            word = argument.word
            denoted = UNCLEAR if argument.is_component else self.entities.named(at.scope, word)
            expanded = [Token(at.routine, at.stmt, at.scope, Name(0, 0, word), Role.USED, denoted)]
            expanded[0].is_scoped = not argument.is_component
        entities = list(dict.fromkeys([x for each in expanded for x in each.entities]))
        return [_as_argument(each, argument, entities) for each in expanded]


def _as_argument(token: Token, argument: MacroArgument, entities: list[Entity]) -> Token:
    denoted = Denoted(entities if token.entities else [], token.symbols, token.depth)
    made = Token(token.routine, token.stmt, token.scope, token.name, token.role, denoted)
    made.line, made.is_scoped, made.derived = token.line, token.is_scoped, token.derived
    made.call, made.like, made.partner = token.call, token.like, token.partner
    made.argument = argument
    return made


def _placed(routine: Analyses) -> dict[Line, list[Placed]]:
    """Return the statements of a unit by their lines."""
    unit, scope = routine.scope.unit, routine.scope
    assert unit is not None
    found: dict[Line, list[Placed]] = {}
    pending = [(Placed(routine, stmt, scope), unit) for stmt in [unit, *unit.declarations]]
    pending += [(each, unit) for each in _body(routine, unit)]
    for placed, owner in pending:
        stmt = placed.stmt
        own = found.setdefault(stmt.line, [])
        others = [] if any(x.stmt is not owner for x in own) else owner.readings.get(stmt.line, [])
        own += [placed, *[_like(placed, each) for each in others]]
        for member in [] if stmt is unit else nested(stmt):
            inner = Placed(routine, member, placed.inner)
            inner.holder = stmt
            if isinstance(member, d.Unit):
                inner.scope = inner.inner = declare_interface(member, placed.inner)
            pending.append((inner, member if isinstance(member, d.Unit) else owner))
    return found


def _like(placed: Placed, stmt: s.Stmt) -> Placed:
    other = Placed(placed.routine, stmt, placed.scope)
    other.inner, other.holder, other.closes = placed.inner, placed.holder, placed.closes
    return other


def _body(routine: Analyses, unit: d.Unit) -> list[Placed]:
    scopes: list[Scope] = routine.body.scopes if has_inner_scopes(unit) else []
    found: list[Placed] = []
    opened: list[str] = []
    for index, stmt in enumerate(unit.body):
        placed = Placed(routine, stmt, scopes[index] if scopes else routine.scope)
        if isinstance(stmt, s.Opener):
            opened.append(stmt.name)
            placed.inner = scopes[index + 1] if index + 1 < len(scopes) else placed.scope
        elif isinstance(stmt, s.End) and opened:
            placed.closes = opened.pop()
            if stmt.implied:
                continue
        found.append(placed)
    return found
