"""The few statements and arrays of a file that the rules of this group need to look at.

Invariant: the sieves let too much through, never too little, and resolve no name. So a file
without hazards costs one pass over its text and one over its symbols, for all the rules.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Final, NamedTuple

from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import declare_interface
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Declaration, Entity, Interface, Unit
from fortflow.syntax.statements import Block, Stmt
from fortflow.syntax.walk import own_statements

# These see statements without their blanks.
_SQUARE: Final = re.compile(r"\[[^\n=]*=")
_SLASHED: Final = re.compile(r"\(/[^\n=/)][^\n=]*=")
_DESIGNATOR: Final = r"[A-Za-z][\w$%]*+(?:\((?:[^()\n]|\([^()\n]*+\))*+\)[\w$%]*+)*+"
_PARENTHESISED: Final = re.compile(rf"\((?<=[(,=>]\(){_DESIGNATOR}\)(?![-+*/<>=])")
_BLOCK: Final = re.compile(r"[\n:](?:block|BLOCK|(?i:block))\n")
_BIND: Final = re.compile(r"\((?<=[dD]\()[cC][,)]")


class Statement(NamedTuple):
    unit: Analyses
    stmt: Stmt
    position: int  # in the unit's body

    @property
    def scope(self) -> Scope:
        """The innermost one. Only this needs the routine to be analysed."""
        return self.unit.body.scopes[self.position]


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
        stmts = home.declarations if home else []
        return [
            (stmt, entity)
            for stmt in stmts
            if isinstance(stmt, Declaration)
            for entity in stmt.entities
            if entity.name.name == self.symbol.name
        ]


class Procedure(NamedTuple):
    """A definition or an interface body. `unit` is the one that it is, or that it stands in."""

    unit: Analyses
    header: Unit
    scope: Scope


class Suspects:
    def __init__(self, file: LoadedFile) -> None:
        self._file = file
        self._text = "\n".join([line.text for line in file.tree.lines] + [""]).replace(" ", "")

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate([len(text) + 1 for text in self._text.split("\n")]))

    def _lines(self, *patterns: re.Pattern[str]) -> set[Line]:
        starts = [match.end() - 1 for pattern in patterns for match in pattern.finditer(self._text)]
        return {self._file.tree.lines[bisect_right(self._ends, start)] for start in starts}

    def _statements(self, *patterns: re.Pattern[str]) -> list[Statement]:
        lines = self._lines(*patterns)
        return [
            Statement(unit, stmt, position)
            for unit in (self._file.units if lines else [])
            if unit.scope.unit is not None
            for position, stmt in enumerate(unit.scope.unit.body)
            if stmt.line in lines
        ]

    def constructors(self) -> list[Statement]:
        """Return the executable statements that may hold a constructor with an implied DO."""
        return self._statements(_SQUARE, _SLASHED)

    def parentheses(self) -> list[Statement]:
        """Return those that may hold a variable in parentheses."""
        return self._statements(_PARENTHESISED)

    @cached_property
    def scopes(self) -> list[tuple[Analyses, Scope]]:
        """Those of the units and of their BLOCK constructs."""
        found = [(unit, unit.scope) for unit in self._file.units]
        for unit, stmt, position in self._statements(_BLOCK):
            if isinstance(stmt, Block) and stmt.declarations:
                found.append((unit, unit.body.scopes[position + 1]))
        return found

    @cached_property
    def arrays(self) -> list[Variable]:
        """The arrays that have an initial value or a derived type, and are no dummies."""
        return [
            Variable(unit, symbol)
            for unit, scope in self.scopes
            for symbol in scope.symbols.values()
            if symbol.rank > 0
            and not (bits := symbol.attributes) & sym.DUMMY
            and (bits & sym.INITIALISED or (symbol.spec is not None and symbol.spec.base == "type"))
        ]

    @cached_property
    def interoperable(self) -> list[Procedure]:
        """The procedures with BIND(C)."""
        if not _BIND.search(self._text):
            return []
        return [each for unit in self._file.units for each in _interoperable(unit)]


def _interoperable(unit: Analyses) -> Iterator[Procedure]:
    own = unit.scope.unit
    if own is None:
        return
    if own.binding:
        yield Procedure(unit, own, unit.scope)
    blocks = [stmt for stmt in own_statements(own) if isinstance(stmt, Interface)]
    for member in [member for block in blocks for member in block.members]:
        if isinstance(member, Unit) and member.binding:
            yield Procedure(unit, member, declare_interface(member, unit.scope))
