"""What a copy can have of the module that it leaves: imports, and copies of private constants.

Invariant: a variable is only ever imported. Imports and constants keep the cpp conditions
that they have in the module.
"""

from functools import cached_property
from typing import NamedTuple

from fortflow.edit.cpp import check_moved, guarded_runs
from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import, depends_on, find_imports, meaning
from fortflow.edit.name_lists import combined, without
from fortflow.edit.occurrences import FileNames, Role
from fortflow.edit.rows import Row, unindented
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.edit.units import PRIVATE_ATTRIBUTE
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import WHOLE, WITH_OPENMP
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, exports, find
from fortflow.semantics.modules import module_scope
from fortflow.semantics.variation import is_always_public, is_declared_in, name_varies
from fortflow.source.branches import Branch
from fortflow.source.lines import SENTINEL, VARIES
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import Name
from fortflow.syntax.walk import entity_parts, expressions, names_in, type_parts
from fortflow.transforms.localize.home import Home


class Constant(NamedTuple):
    statements: list[d.Declaration]
    needs: list[str]


class Host:
    def __init__(self, file: FileNames, module: Analyses, home: Home) -> None:
        unit = module.scope.unit
        assert unit is not None
        self.unit = unit
        self._home = home
        self.occurrences = file.of(unit)
        self.source = file.loaded.source
        self.scope = self.occurrences.scope
        self.constants: dict[str, Constant] = {}
        self.imports: dict[str, list[Import]] = {}
        self.names: dict[str, str] = {}  # in the home, of the constants and what they need
        self.shared: set[str] = set()  # those that the home imports already

    def is_private_constant(self, word: str) -> bool:
        symbol = self.scope.symbols.get(word)
        return symbol is not None and symbol.kind == sym.CONSTANT and not exports(self.scope, word)

    def is_always_there(self, word: str) -> bool:
        return is_declared_in(self.scope, word, None)

    def provide(self, word: str) -> list[Import]:
        """Return the imports that give the home a name, in just the configurations that have it."""
        if word not in self.imports:
            found = self.origins(word)
            for each in found:
                if each.flags & VARIES or not self._is_exact(word, each):
                    raise self.varies(word)
                self._home.check_guard(self.source, each.branch, self.unit.branch)
            self.imports[word] = found
        return self.imports[word]

    def origins(self, word: str) -> list[Import]:
        """Return where a name comes from, each under the guard of its USE or declaration."""
        scope, own = self.scope, Import(self.scope.key, word)
        can_export = exports(scope, word) and not depends_on(scope, scope.key, self._home.scope.key)
        try:
            found = find_imports(scope, word, self._home.scope)
        except Refused as refused:
            if refused.code != "conditional-name":
                code = "cycle" if refused.code == "hidden-name" else refused.code
                raise Refused(f"localize-{code}", refused.reason) from None
            symbol, varying = scope.symbols.get(word), scope.guards and scope.guards.access
            access = word if word in scope.access else WHOLE
            if symbol is None or not can_export or (varying and access in varying):
                raise self.varies(word) from None
            return [
                own._replace(flags=SENTINEL) if each is WITH_OPENMP else own._replace(branch=each)
                for each in dict.fromkeys(symbol.details().guards)
            ]
        is_guarded = any(each.branch or each.flags for each in found)
        return [own] if is_guarded and can_export and is_always_public(scope, word) else found

    def _is_exact(self, word: str, origin: Import) -> bool:
        """Tell whether an import compiles wherever its guard holds."""
        if origin.branch is not None and not origin.branch.written:
            return False
        if origin.module == self.scope.key or origin.intrinsic or word in self.scope.imports:
            return True
        module = module_scope(self.scope.library, origin.module, self.scope.file)
        return is_declared_in(module, origin.name, origin.branch)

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
        if word in self.constants or meaning(home.scope, word) != meaning(self.scope, word):
            return False
        for scope in (home.scope, self.scope):
            if name_varies(scope, word) or not is_declared_in(scope, word, None):
                return False
        self.names[word] = word
        self.shared.add(word)
        return True

    def varies(self, word: str) -> Refused:
        reason = f"'{word}' of {self.scope.key} depends on cpp; make it public in all branches"
        return Refused("localize-cpp", reason)

    def guards(self, word: str) -> list[Branch | None]:
        """Return the branches in which the home has a name that it was given."""
        if word not in self.constants:
            found = [each.branch for each in self.imports[word]]
        else:
            found = [each.line.branch for each in self.constants[word].statements if each.type]
        return [None] if self.is_always_there(word) else list(dict.fromkeys(found))

    def _check_copy(self, word: str, stmt: d.Declaration) -> None:
        """Refuse a declaration whose text would not do for all configurations in the home."""
        line, home = stmt.line, self._home
        own = {each.name for each in names_in(expressions(stmt))}
        others = [names_in(expressions(each)) for each in self.unit.readings.get(line, [])]
        if line.flags & SENTINEL or any(each.name not in own for row in others for each in row):
            raise self.varies(word)
        home.check_guard(self.source, line.branch, self.unit.branch)
        there = home.additions.needed(home.additions.points.top, "a constant").number + 1
        target = home.loaded.source
        check_moved(self.source, line.file, line.first, line.last, target, there, "localize-cpp")

    def _constant(self, word: str) -> Constant:
        own = [each.stmt for each in self.occurrences.found[word] if each.role is Role.DECLARED]
        statements = [stmt for stmt in own if isinstance(stmt, d.Declaration)]
        if any(each.role is Role.IMPORT for each in self.occurrences.found[word]):
            raise self.varies(word)
        if all(stmt.type is None or "enumerator" in stmt.attributes for stmt in statements):
            reason = f"'{word}' of {self.scope.key} is private and has no type; make it public"
            raise Refused("localize-private-name", reason)
        needs: list[str] = []
        for stmt in statements:
            self._check_copy(word, stmt)
            for name in _mentioned(stmt, word):
                symbol = find(self.scope, name.name)
                if symbol is not None and not (symbol is PERHAPS and intrinsic(name.name)):
                    if name.name != word:
                        needs.append(name.name)
                elif find(self._home.scope, name.name) not in (None, PERHAPS):
                    reason = f"'{word}' needs the intrinsic {name.name}, which the caller hides; "
                    raise Refused("localize-capture", reason + "make the constant public")
        return Constant(statements, needs)

    @cached_property
    def _order(self) -> dict[object, int]:
        return {stmt: index for index, stmt in enumerate(self.occurrences.unit.declarations)}

    def rows(self) -> list[Row]:
        """Return the declarations of the constants that have been given `names`."""
        wanted = [self.constants[word] for word in self.names if word in self.constants]
        statements = {stmt for constant in wanted for stmt in constant.statements}
        rows: list[tuple[Branch | None, Row]] = []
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
            rows.append(
                (
                    stmt.line.branch,
                    unindented(Spelling(self.source, stmt.line).row(combined(edits))),
                )
            )
        return guarded_runs(rows, self.unit.branch)


def _mentioned(stmt: d.Declaration, word: str) -> list[Name]:
    own = [part for each in stmt.entities if each.name.name == word for part in entity_parts(each)]
    return names_in(type_parts(stmt.type) + (stmt.shape or []) + own)
