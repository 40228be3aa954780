"""The places that give a procedure its dummies: its definitions, and interface bodies for it.

Invariant: those of every configuration and of every BLOCK are found.
"""

from functools import cached_property

from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics.declare import declare_interface, is_separate
from fortflow.semantics.procedures import is_indirect, procedure_key
from fortflow.semantics.symbols import Scope
from fortflow.syntax.declarations import Declaration, Entity, Interface, Unit
from fortflow.syntax.walk import declared_in

Declared = tuple[Declaration, Entity]


class Header:
    """The definition `routine`, or an interface body that stands in it, in the scope `host`."""

    def __init__(
        self,
        routine: Analyses,
        body: Unit | None = None,
        host: Scope | None = None,
        is_abstract: bool = False,
    ) -> None:
        unit = body or routine.scope.unit
        assert unit is not None
        self.routine, self.file, self.unit, self._host = routine, routine.file, unit, host
        self.is_definition, self._is_abstract = body is None, is_abstract
        self.where = f"{unit.line.file}:{unit.line.first}"

    @cached_property
    def scope(self) -> Scope:
        return (
            self.routine.scope if self._host is None else declare_interface(self.unit, self._host)
        )

    @property
    def key(self) -> str:
        """That of the procedure, or nothing for an abstract interface, a dummy or a pointer."""
        unit, label = self.unit, self.unit.binding and "c:" + self.unit.binding
        if self._host is None:
            return label or self.routine.scope.key
        symbol = self._host.symbols[unit.name.name]
        if self._is_abstract or is_indirect(symbol):
            return ""
        return label or (procedure_key(symbol) if is_separate(unit) else unit.name.name)

    @cached_property
    def declarations(self) -> dict[str, list[Declared]]:
        return declared_in(self.unit.declarations)

    def giving(self, position: int, *attributes: str) -> list[tuple[Declaration, str]]:
        """Return the statements that give a dummy one of some attributes, each with that."""
        dummies = self.unit.dummies
        name = dummies[position].name if 0 <= position < len(dummies) else ""
        stmts = [stmt for stmt, _ in self.declarations.get(name, [])]
        return [(stmt, word) for stmt in stmts for word in attributes if word in stmt.attributes]


def interface_bodies(file: LoadedFile) -> list[Header]:
    found: list[Header] = []
    for routine in file.units:
        unit = routine.scope.unit
        assert unit is not None
        holders = {position: block.declarations for position, block in unit.blocks.items()}
        for position, stmts in [(-1, unit.declarations), *holders.items()]:
            for block in [each for each in stmts if isinstance(each, Interface)]:
                host = routine.scope if position < 0 else routine.body.scopes[position + 1]
                bodies = [each for each in block.members if isinstance(each, Unit)]
                found += [Header(routine, body, host, block.abstract) for body in bodies]
    return found
