"""The few statements and arrays of a file that the rules of this group need to look at.

Invariant: the sieves let too much through, never too little, and resolve no name. So a file
without hazards costs one pass over its declarations and one over its symbols, for all the rules.
"""

from functools import cached_property
from typing import Final, NamedTuple

from fortflow.edit.signatures.headers import Header, interface_bodies
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import INACTIVE, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.statements import Block, Stmt
from fortflow.syntax.walk import declared_in

_SCOPING: Final = frozenset([s.Block, s.Associate, s.Select, s.Concurrent, s.ForallStatement])


class Statement(NamedTuple):
    unit: Analyses
    stmt: Stmt
    position: int  # in the unit's body
    has_constructs: bool = True  # that routine may have some with names of their own

    @property
    def scope(self) -> Scope:
        """The innermost one. Only constructs need the routine to be analysed."""
        return self.unit.body.scopes[self.position] if self.has_constructs else self.unit.scope


class Variable(NamedTuple):
    unit: Analyses
    symbol: Symbol

    def block(self) -> Block | None:
        """Return the BLOCK construct that declares it, if one does."""
        if self.symbol.scope.kind != sym.CONSTRUCT_SCOPE:
            return None
        body = self.unit.body
        opener = body.unit.body[body.scopes.index(self.symbol.scope) - 1]
        return opener if isinstance(opener, Block) else None

    def declarations(self) -> list[tuple[Declaration, Entity]]:
        """Return the type and attribute statements that name it."""
        home = self.block() or self.unit.scope.unit
        return declared_in(home.declarations if home else []).get(self.symbol.name, [])

    def given_declarations(self) -> list[tuple[Declaration, Entity]]:
        """Return those that the given configuration compiles."""
        return [each for each in self.declarations() if not each[0].line.flags & INACTIVE]


def is_given(symbol: Symbol) -> bool:
    """Tell whether the given configuration declares it."""
    guards = symbol.details().guards if symbol.varies & sym.ABSENT else [None]
    return any(each is None or each.active for each in guards)


class Candidates:
    def __init__(self, file: LoadedFile) -> None:
        self._file = file
        self._units = [(each, each.scope.unit) for each in file.units if each.scope.unit]

    def _statements(self, lines: set[Line]) -> list[Statement]:
        found: list[Statement] = []
        lines = {line for line in lines if not line.flags & INACTIVE}
        for each, unit in self._units if lines else []:
            if not lines.isdisjoint(self._file.tree.lines[unit.first : unit.stop]):
                scoped = not _SCOPING.isdisjoint(map(type, unit.body))
                own = [(n, stmt) for n, stmt in enumerate(unit.body) if stmt.line in lines]
                found += [Statement(each, stmt, position, scoped) for position, stmt in own]
        return found

    def constructors(self) -> list[Statement]:
        """Return the statements that hold a constructor with an implied DO."""
        return self._statements(self._file.tree.implied_dos)

    def parentheses(self) -> list[Statement]:
        """Return the statements that may hold a variable in parentheses."""
        return self._statements(self._file.tree.parenthesised)

    @cached_property
    def scopes(self) -> list[tuple[Analyses, Scope, list[Stmt]]]:
        """Those of the units and of their BLOCK constructs, with their declarations."""
        found = [(each, each.scope, unit.declarations) for each, unit in self._units]
        for each, unit in self._units:
            for position, block in unit.blocks.items():
                if block.declarations:
                    found.append((each, each.body.scopes[position + 1], block.declarations))
        return found

    @cached_property
    def arrays(self) -> list[Variable]:
        """The arrays that have an initial value or a derived type, and are no dummies."""
        return [
            Variable(unit, symbol)
            for unit, scope, _ in self.scopes
            for symbol in scope.symbols.values()
            if symbol.rank > 0
            and not (bits := symbol.attributes) & sym.DUMMY
            and (bits & sym.INITIALISED or (symbol.spec is not None and symbol.spec.base == "type"))
        ]

    @cached_property
    def interoperable(self) -> list[Header]:
        """The procedures with BIND(C), in any configuration."""
        found = [Header(each) for each, unit in self._units if unit.binding]
        return found + [each for each in interface_bodies(self._file) if each.unit.binding]
