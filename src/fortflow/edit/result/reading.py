"""One version of one unit: its statements, and what each name in them denotes.

Invariant: two meanings have one key if they are the same entity, also from one version of the
program to the next.
"""

from functools import cached_property
from typing import Final, NamedTuple

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.modes import SLOT
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import (
    PERHAPS,
    find,
    find_type,
    has_no_implicit_type,
    implicit_owner,
    is_generic,
)
from fortflow.semantics.procedures import is_indirect, procedure_key
from fortflow.semantics.resolver import is_only_typed
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Name, Range
from fortflow.syntax.walk import (
    action_of,
    descendants,
    expressions,
    names_in,
    nested,
    own_statements,
)

_NAMING_NOTHING: Final = (d.Use, d.Import, d.Binding, s.Opaque)


class Meaning(NamedTuple):
    key: tuple[str | Line, str]  # its scope, or the line that opens its construct, and its name
    symbol: Symbol | None  # None for a procedure that the name itself identifies

    def __str__(self) -> str:
        owner, name = self.key
        if not owner:
            return f"the external or intrinsic {name}"
        return f"{owner}::{name}" if isinstance(owner, str) else f"a construct's {name}"


class Said(NamedTuple):
    """A statement, or another reading of its line, with the names that it refers to."""

    stmt: s.Stmt
    scope: Scope
    names: list[str]


class Reading:
    def __init__(self, routine: Analyses) -> None:
        host = routine.host
        while host is not None:  # a body declares the variables that have implicit types
            _, host = host.body, host.host
        self.routine, self.body, self.scope = routine, routine.body, routine.scope
        self.unit = self.body.unit
        self.lines: dict[Line, list[Said]] = {}
        self.earlier: dict[Line, Line] = {}  # what each kept line was, in a new version
        self._openers: dict[Scope, Line] = {}
        self._meanings: dict[tuple[Scope, str], Meaning] = {}
        self._read()

    def _read(self) -> None:
        unit, scopes = self.unit, self.body.scopes
        if unit.kind != d.PROGRAM:
            self._add([unit], self.scope)
        self._add(unit.declarations, self.scope)
        for index, stmt in enumerate(unit.body):
            self._add([stmt], scopes[index])
            inner: Scope | None = scopes[index + 1] if index + 1 < len(scopes) else None
            if inner is not None and isinstance(stmt, s.Block):
                self._add(stmt.declarations, inner)
            while inner is not None and inner.kind == sym.CONSTRUCT_SCOPE:
                if self._openers.setdefault(inner, stmt.line) is not stmt.line:
                    break
                inner = inner.host

    def _add(self, stmts: list[s.Stmt], scope: Scope) -> None:
        for stmt in stmts:
            said = self.lines.setdefault(stmt.line, [])
            others = [] if said or stmt.line.others is None else self.unit.readings.get(stmt.line)
            said += [Said(each, scope, _names(each)) for each in [stmt, *(others or [])]]
            if isinstance(stmt, (d.TypeDefinition, d.Enumeration)):
                self._add(nested(stmt), scope)

    @cached_property
    def executable(self) -> set[Line]:
        return {stmt.line for stmt in self.unit.body}

    @cached_property
    def sites(self) -> dict[Line, list[Site]]:
        """The calls of each line, apart from those through a dummy or a pointer."""
        found: dict[Line, list[Site]] = {}
        for site in self.body.sites:
            said = self.lines.get(site.stmt.line)
            symbol = find(said[0].scope if said else self.scope, site.name)
            slots = [each for each in site.form.targets if each.key.startswith(SLOT)]
            if site.name == "final" and isinstance(action_of(site.stmt), s.Jump):
                continue  # the core lets any jump leave the BLOCKs round it
            direct = not slots and (symbol is None or not is_indirect(symbol))
            found.setdefault(site.stmt.line, []).extend([site] * direct)
        return found

    @cached_property
    def called(self) -> set[str]:
        return {site.name for site in self.body.sites}

    def meaning(self, scope: Scope, name: str) -> Meaning:
        found = self._meanings.get((scope, name))
        if found is None:
            found = self._meanings[scope, name] = self._find(scope, name)
        return found

    def _find(self, scope: Scope, name: str) -> Meaning:
        symbol = find(scope, name)
        if symbol is not None and is_generic(symbol):
            symbol = find_type(scope, name)
        if symbol is None and name not in self.called and intrinsic(name) is None:
            symbol = Symbol(name, sym.VARIABLE, implicit_owner(scope, name))  # as in an implied DO
        if symbol is None or symbol is PERHAPS or symbol.kind == sym.GENERIC:
            return Meaning(("", name), None)
        if symbol.attributes & sym.INTRINSIC or self._only_gives_a_type(symbol):
            return Meaning(("", symbol.name), None)
        if symbol.kind == sym.PROCEDURE and not is_indirect(symbol):
            owner, _, own = procedure_key(symbol).rpartition("::")
            return Meaning((owner, own), symbol if owner else None)
        is_bare = symbol.kind == sym.VARIABLE and not (symbol.spec or symbol.attributes)
        is_typeless = is_bare and has_no_implicit_type(symbol.scope, symbol.name)
        if is_typeless and symbol.scope.kind != sym.CONSTRUCT_SCOPE:
            return Meaning(("", symbol.name), symbol)  # a macro of the build belongs to no unit
        opener = self._openers.get(symbol.scope)
        home = symbol.scope.key if opener is None else self.earlier.get(opener, opener)
        return Meaning((home, symbol.name), symbol)

    def _only_gives_a_type(self, symbol: Symbol) -> bool:
        """Tell whether it is the `f` of `real f`, which is an external or intrinsic function."""
        if symbol.rank or not is_only_typed(symbol) or symbol in self.body.variables:
            return False
        is_applied = not symbol.attributes & sym.ASSOCIATE and symbol.name in self._applied
        return is_applied or symbol.name in self.called

    @cached_property
    def _applied(self) -> set[str]:
        """The names before a list that has no range, even in a statement function."""
        parts = descendants(
            [each for stmt in own_statements(self.unit) for each in expressions(stmt)]
        )
        lists = [each for each in parts if isinstance(each, Apply)]
        bases = [x.base for x in lists if not any(isinstance(arg, Range) for arg in x.args)]
        return {each.name for each in bases if isinstance(each, Name)}


def _names(stmt: s.Stmt) -> list[str]:
    """Return the names that a statement refers to, and not those that it declares."""
    if isinstance(stmt, _NAMING_NOTHING):
        return []
    parts = expressions(stmt)
    if isinstance(stmt, s.Directive):
        clauses = [each for each in stmt.clauses if not each.iterators]
        parts = [part for each in clauses for part in each.items + each.values]
    elif isinstance(stmt, d.Declaration):
        declared = {entity.name for entity in stmt.entities}
        parts = [part for part in parts if part not in declared]
    elif isinstance(stmt, s.Associate):
        parts = [selector for _, selector in stmt.pairs]
    elif isinstance(stmt, s.Select):
        parts = [stmt.selector]
    return [each.name for each in names_in(parts)]
