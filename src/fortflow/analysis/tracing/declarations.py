"""Finds the statements that declare a name, or give it a value before anything runs.

Invariant: a symbol that came from a module's interface leads to the module's own text.
"""

from typing import final

from fortflow.analysis.accesses.places import Place, Variable, is_null
from fortflow.analysis.tracing.routines import Loader
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import initialised_names, root_name
from fortflow.semantics.derived import contained_types
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find, formulas_of, lineage
from fortflow.semantics.symbols import DerivedType, Scope, Symbol
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import Expr, Literal, Name
from fortflow.syntax.statements import Entry, Stmt
from fortflow.syntax.walk import descendants, names_in, nested


@final
class Declared:
    """A name where a statement declares it."""

    def __init__(self, scope: Scope, stmt: Stmt, name: Name, values: list[Expr]) -> None:
        self.scope = scope
        self.stmt = stmt
        self.name = name.name
        self.offset = name.start
        self.values = values  # what it starts with
        self.type = ""  # that it is a component of
        self.has_value = bool(values)
        self.is_in_block = False

    def shown(self) -> str:
        return f"{self.type}%{self.name}" if self.type else self.name

    def needs(self) -> list[Symbol]:
        """Return the constants and the targets that its value names, other than as kinds."""
        parts = descendants(self.values)
        kinds = [each.kind for each in parts if isinstance(each, Literal)]
        skipped = set(names_in([each for each in kinds if each is not None]))
        found = [find(self.scope, e.name) for e in names_in(self.values) if e not in skipped]
        return [e for e in found if e is not None and e.kind in (sym.CONSTANT, sym.VARIABLE)]


def declared_by(scope: Scope, stmt: Stmt) -> list[Declared]:
    found: list[Declared] = []
    if isinstance(stmt, d.Declaration):
        for entity in stmt.entities:
            values = [] if entity.initial is None else [entity.initial]
            found.append(Declared(scope, stmt, entity.name, values))
            found[-1].has_value |= "enumerator" in stmt.attributes
    elif isinstance(stmt, d.Data):
        roots = set(initialised_names(stmt.objects))
        names = [each for each in names_in(stmt.objects) if root_name(each) in roots]
        found = [Declared(scope, stmt, each, stmt.values) for each in names]
    elif isinstance(stmt, d.Grouping):
        found = [Declared(scope, stmt, e.name, []) for _, group in stmt.groups for e in group]
    elif isinstance(stmt, d.Use):
        found = [Declared(scope, stmt, name, []) for name, _ in stmt.items]
    elif isinstance(stmt, d.Equivalence):
        members = [each for group in stmt.sets for each in group]
        found = [Declared(scope, stmt, Name(e.start, e.end, root_name(e)), []) for e in members]
    elif isinstance(stmt, (d.Unit, Entry)):
        names = [*stmt.dummies, stmt.result or stmt.name]
        found = [Declared(scope, stmt, each, []) for each in names]
    return found


def all_declared(scope: Scope) -> list[Declared]:
    """Return those of a unit and of its BLOCKs and types, but none in an interface block."""
    unit = scope.unit
    if unit is None:
        return []
    stmts: list[Stmt] = [unit, *unit.entries, *unit.declarations]
    in_blocks = [stmt for block in unit.blocks.values() for stmt in block.declarations]
    found = declared_in(scope, in_blocks)
    for each in found:
        each.is_in_block = True
    return declared_in(scope, stmts) + found


def declared_in(scope: Scope, stmts: list[Stmt]) -> list[Declared]:
    found: list[Declared] = []
    for stmt in stmts:
        found += declared_by(scope, stmt)
        for member in nested(stmt) if isinstance(stmt, (d.TypeDefinition, d.Enumeration)) else []:
            for each in declared_by(scope, member):
                each.type = stmt.name.name if isinstance(stmt, d.TypeDefinition) else ""
                found.append(each)
    return found


def declared_on(scope: Scope, line: Line, name: str) -> Declared | None:
    """Return the declaration on a line of the variable or component that a name starts with.

    A component may have its type, or any variable, in front.
    """
    parts = name.split("%")
    for each in all_declared(scope):
        if each.stmt.line is line and each.name == (parts[-1] if each.type else parts[0]):
            symbol = None if each.type else find(scope, each.name)
            if symbol is None or symbol.kind in (sym.VARIABLE, sym.CONSTANT, sym.UNKNOWN):
                return each
    return None


def has_data(symbol: Symbol) -> bool:
    return symbol.initial is None or not is_null(symbol.initial)


@final
class InitialValues:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.known: dict[Scope, dict[str, list[Declared]]] = {}

    def given(self, scope: Scope, name: str) -> list[Declared]:
        key = scope.owner().key
        found: list[Declared] = []
        for own in [each for each in self.loader.in_file(scope.file) if each.key == key]:
            if own not in self.known:
                self.known[own] = {}
                for each in [each for each in all_declared(own) if each.has_value]:
                    self.known[own].setdefault(each.shown(), []).append(each)
            found += self.known[own].get(name, [])
        return found

    def of_symbol(self, symbol: Symbol) -> list[Declared]:
        if symbol.kind != sym.STATEMENT_FUNCTION:
            return self.given(symbol.scope, symbol.name)
        formulas = formulas_of(symbol.scope, symbol.name)
        return [Declared(symbol.scope, e, Name(0, 0, symbol.name), [e.value]) for e in formulas]

    def of_variable(self, variable: Variable) -> list[Declared]:
        """Return its own, and those of all that shares its storage."""
        symbol, extent = variable.data.symbol, variable.extent
        if symbol is None:
            return []
        found = self.of_symbol(symbol) if has_data(symbol) else []
        if extent is None:
            return found
        scopes = [symbol.scope]
        if not variable.owner:
            files = self.loader.files_naming([extent.block.strip("/") or "common"])
            scopes = [scope for file in files for scope in self.loader.in_file(file)]
        for scope in [each for each in scopes if each.commons or each.equivalences]:
            for other in [e for e in scope.symbols.values() if e.attributes & sym.INITIALISED]:
                theirs = extent_of(other)
                if other is not symbol and theirs is not None and theirs.overlaps(extent):
                    found += self.of_symbol(other)
        return found

    def defaults(self, place: Place) -> list[Declared]:
        """Return the default values of the components on the way to a place, and inside it."""
        found: list[Declared] = []
        derived = None if place.is_descriptor else place.type().derived
        inside = (
            [] if derived is None else [derived, *[e.derived for e in contained_types(derived)]]
        )
        for each in inside:
            found += [] if each is None else self.of_components(each, "")
        while place.outer is not None:
            derived, symbol = place.outer.type().derived, place.symbol
            if derived is not None and symbol is not None:
                found += self.of_components(derived, symbol.name)
            place = place.outer
        return found

    def of_components(self, derived: DerivedType, only: str) -> list[Declared]:
        found: list[Declared] = []
        for ancestor in lineage(derived):
            for name in [only] if only else list(ancestor.components):
                symbol = ancestor.components.get(name)
                if symbol is not None and symbol.attributes & sym.INITIALISED and has_data(symbol):
                    found += self.given(ancestor.scope, f"{ancestor.name}%{name}")
        return found
