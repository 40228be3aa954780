"""What a copy can have of the module that it leaves: imports, and copies of private constants.

Invariant: a variable is only ever imported. A constant is copied only if it has one
declaration for all configurations.
"""

from functools import cached_property
from typing import NamedTuple

from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import, find_imports, meaning
from fortflow.edit.inactive import WORD
from fortflow.edit.name_lists import combined, without
from fortflow.edit.occurrences import FileNames, Role
from fortflow.edit.rows import Row, unindented
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.edit.units import PRIVATE_ATTRIBUTE
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, exports, find
from fortflow.source.lines import CONDITIONAL, SENTINEL
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import Name
from fortflow.syntax.walk import entity_parts, names_in, type_parts
from fortflow.transforms.localize.home import Home
from fortflow.transforms.localize.refusals import check_macros


class Constant(NamedTuple):
    statements: list[d.Declaration]
    needs: list[str]


class Host:
    def __init__(self, file: FileNames, module: Analyses, home: Home) -> None:
        unit = module.scope.unit
        assert unit is not None
        self._module = module
        self._home = home
        self._names = file.of(unit)
        self._source = file.loaded.source
        self.scope = self._names.scope
        self.varying = set(WORD.findall(file.inactive(unit, unit.contains[0].line.first)))
        self.constants: dict[str, Constant] = {}
        self.imports: dict[str, list[Import]] = {}
        self.names: dict[str, str] = {}  # in the home, of the constants and what they need
        self.shared: set[str] = set()  # those that the home imports already

    def is_private_constant(self, word: str) -> bool:
        symbol = self.scope.symbols.get(word)
        return symbol is not None and symbol.kind == sym.CONSTANT and not exports(self.scope, word)

    def is_conditional(self, word: str) -> bool:
        own = [each for each in self._names.found.get(word, []) if each.role is not Role.MENTION]
        return word in self.varying or any(each.stmt.line.flags & CONDITIONAL for each in own)

    def provide(self, word: str) -> list[Import]:
        """Return the imports that give the home a name of this module."""
        if word not in self.imports:
            try:
                found = find_imports(self.scope, word, self._home.scope)
            except Refused as refused:
                code = "cycle" if refused.code == "hidden-name" else refused.code
                raise Refused(f"localize-{code}", refused.reason) from None
            if self.is_conditional(word) or any(each.flags & CONDITIONAL for each in found):
                if not exports(self.scope, word):
                    raise self._varies(word)
                found = [Import(self.scope.key, word)]
            self.imports[word] = found
        return self.imports[word]

    def closure(self, words: list[str]) -> list[str]:
        """Return some private constants and all that their declarations need."""
        found = dict.fromkeys(words)
        pending = list(found)
        while pending:
            word = pending.pop()
            if not self.is_private_constant(word):
                self.provide(word)
                continue
            if word not in self.constants:
                self.constants[word] = self._constant(word)
            pending += [need for need in self.constants[word].needs if need not in found]
            found.update(dict.fromkeys(self.constants[word].needs))
        return list(found)

    def share(self, word: str) -> bool:
        """Use the home's own import of a name, if it has one in every configuration."""
        home = self._home
        lines = [each.line for each in home.unit.declarations if isinstance(each, d.Use)]
        varies = word in home.inactive_words or any(
            x.flags & (CONDITIONAL | SENTINEL) for x in lines
        )
        if (
            word in self.constants
            or varies
            or meaning(home.scope, word) != meaning(self.scope, word)
        ):
            return False
        self.names[word] = word
        self.shared.add(word)
        return True

    def _varies(self, word: str) -> Refused:
        reason = f"the private '{word}' of {self.scope.key} depends on cpp; make it public"
        return Refused("localize-cpp", reason)

    def _constant(self, word: str) -> Constant:
        own = [each.stmt for each in self._names.found[word] if each.role is Role.DECLARED]
        statements = [stmt for stmt in own if isinstance(stmt, d.Declaration)]
        if self.is_conditional(word) or any(stmt.line.flags & SENTINEL for stmt in statements):
            raise self._varies(word)
        if all(stmt.type is None or "enumerator" in stmt.attributes for stmt in statements):
            reason = f"'{word}' of {self.scope.key} is private and has no type; make it public"
            raise Refused("localize-private-name", reason)
        needs: list[str] = []
        for stmt in statements:
            check_macros(self._module, word, stmt.line, stmt.line, self._home)
            for name in _mentioned(stmt, word):
                symbol = find(self.scope, name.name)
                if symbol is not None and not (symbol is PERHAPS and intrinsic(name.name)):
                    needs.append(name.name)
                elif find(self._home.scope, name.name) not in (None, PERHAPS):
                    reason = f"'{word}' needs the intrinsic {name.name}, which the caller hides; "
                    raise Refused("localize-capture", reason + "make the constant public")
        return Constant(statements, needs)

    @cached_property
    def _order(self) -> dict[object, int]:
        return {stmt: index for index, stmt in enumerate(self._names.unit.declarations)}

    def rows(self) -> list[Row]:
        """Return the declarations of the constants that have been given `names`."""
        wanted = [self.constants[word] for word in self.names if word in self.constants]
        statements = {stmt for constant in wanted for stmt in constant.statements}
        rows: list[Row] = []
        for stmt in sorted(statements, key=self._order.__getitem__):
            kept = [each.name for each in stmt.entities if each.name.name in self.names]
            kept = [name for name in kept if name.name in self.constants]
            edits: list[Replacement] = (
                without(stmt, {e.name for e in stmt.entities} - {*kept}) or []
            )
            if match := PRIVATE_ATTRIBUTE.search(stmt.line.text, 0, stmt.entities[0].name.start):
                edits.append((match.start(), match.end(), ""))
            for name in {*kept, *(each for own in kept for each in _mentioned(stmt, own.name))}:
                if self.names.get(name.name, name.name) != name.name:
                    edits.append((name.start, name.end, self.names[name.name]))
            rows.append(unindented(Spelling(self._source, stmt.line).row(combined(edits))))
        return rows


def _mentioned(stmt: d.Declaration, word: str) -> list[Name]:
    own = [part for each in stmt.entities if each.name.name == word for part in entity_parts(each)]
    return names_in(type_parts(stmt.type) + (stmt.shape or []) + own)
