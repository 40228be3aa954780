"""Which of the names that a unit declares or imports anything uses.

Invariant: a name is unused only if no statement, contained procedure, directive or macro of any
configuration can refer to it, and no other program unit can see it.
"""

from fortflow.analysis.faults.names import ANYTHING, used_names
from fortflow.checks.dataflow.evidence.hidden_names import HiddenNames
from fortflow.checks.rule import Inspection
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import exports, find, is_final
from fortflow.source.lines import INACTIVE
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Block
from fortflow.syntax.walk import declared_in


class Usage:
    def __init__(self, analyses: Analyses, dropped: set[str], inner: list["Usage"]) -> None:
        unit = analyses.scope.unit
        assert unit is not None
        self.analyses = analyses
        self.scope = analyses.scope
        self.unit = unit
        self.inner = inner
        self.own = used_names(unit) | dropped
        self.names = self.own.union(*[each.free() for each in inner]) if inner else self.own
        self.is_known = ANYTHING not in self.names
        if self.scope.kind == sym.MODULE_SCOPE:
            self.is_known &= self._keeps_its_own()

    def _keeps_its_own(self) -> bool:
        """Tell whether PRIVATE is all that there is to know, and hides things from submodules."""
        if self.unit.kind == d.SUBMODULE or self.scope.open:
            return False
        blocks = [stmt for stmt in self.unit.declarations if isinstance(stmt, d.Interface)]
        members = [each for block in blocks for each in block.members]
        return not any(isinstance(each, d.Unit) and "module" in each.prefixes for each in members)

    def free(self) -> set[str]:
        """Return the names that it may take from its host, in some configuration."""
        scope = self.scope
        own = {name.name for name in self.unit.dummies}
        hidden = {
            name
            for name, each in scope.symbols.items()
            if (each.spec is not None or name in own) and not each.varies & sym.ABSENT
        }
        if scope.host is not None and scope.guards is None:
            for name in scope.imports.keys() & scope.host.imports.keys():
                symbol = find(scope, name)
                hidden.update([name] if symbol is not None and is_final(symbol) else [])
        return self.names - hidden

    def is_exported(self, name: str) -> bool:
        return self.scope.kind == sym.MODULE_SCOPE and exports(self.scope, name)

    def is_unused(self, name: str) -> bool:
        return name not in self.names and self.is_known and not self.is_exported(name)


def usages(inspection: Inspection) -> list[Usage]:
    """Return that of each unit of the file, in the order of the text."""
    file = inspection.file
    if file.parsed.input.stub:
        return []
    return file.shared(_usages)


def _usages(file: LoadedFile) -> list[Usage]:
    hidden = file.shared(HiddenNames)
    inner: dict[Analyses | None, list[Usage]] = {}
    found: list[Usage] = []
    for unit in reversed(file.units):
        assert unit.scope.unit is not None
        found.append(Usage(unit, hidden.dropped(unit.scope.unit), inner.pop(unit, [])[::-1]))
        inner.setdefault(unit.host, []).append(found[-1])
    return found[::-1]


Entry = tuple[d.Declaration, Name]


def entries_of(holder: d.Unit | Block) -> dict[str, list[Entry]]:
    """Return where type and attribute statements list each name.

    The active ones come first, and among those its type.
    """
    found: dict[str, list[Entry]] = {}
    for name, own in declared_in(holder.declarations).items():
        own.sort(key=lambda each: (each[0].line.flags & INACTIVE, each[0].type is None))
        found[name] = [(stmt, entity.name) for stmt, entity in own]
    return found
