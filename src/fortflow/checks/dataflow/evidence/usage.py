"""Which of the names that a unit declares or imports anything uses.

Invariant: a name is unused only if no statement, contained procedure, directive, macro or
inactive branch can refer to it, and no other program unit can see it.
"""

from fortflow.analysis.faults.doubts import Doubts
from fortflow.analysis.faults.names import ANYTHING, used_names
from fortflow.checks.dataflow.evidence.variants import Variants
from fortflow.checks.rule import Inspection
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import exports, find, is_final
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Block


class Usage:
    def __init__(self, analyses: Analyses, doubts: Doubts, inner: list["Usage"]) -> None:
        unit = analyses.scope.unit
        assert unit is not None
        self.analyses = analyses
        self.scope = analyses.scope
        self.unit = unit
        self.inner = inner
        self.doubts = doubts
        self.own = used_names(unit) | doubts.words
        self.names = self.own.union(*[each.free() for each in inner]) if inner else self.own
        self.is_known = ANYTHING not in self.names and not doubts.blind
        if self.scope.kind == sym.MODULE_SCOPE:
            self.is_known &= self._keeps_its_own()

    def _keeps_its_own(self) -> bool:
        """Tell whether PRIVATE hides things in every configuration, and from any submodule."""
        if self.unit.kind == d.SUBMODULE or self.scope.open or "public" in self.doubts.words:
            return False
        for stmt in self.unit.declarations:
            if isinstance(stmt, d.Declaration):
                if "private" in stmt.attributes and self.doubts.may_skip(stmt.line):
                    return False
            elif isinstance(stmt, d.Interface) and any(
                isinstance(each, d.Unit) and "module" in each.prefixes for each in stmt.members
            ):
                return False
        return True

    def free(self) -> set[str]:
        """Return the names that it may take from its host."""
        scope = self.scope
        if self.doubts.conditional:
            return self.names
        hidden = {name for name, each in scope.symbols.items() if each.spec is not None}
        hidden.update([name.name for name in self.unit.dummies])
        if scope.host is not None:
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
    return (
        []
        if file.parsed.input.stub
        else inspection.shared(_usages, inspection.shared(Variants, file))
    )


def _usages(variants: Variants) -> list[Usage]:
    inner: dict[Analyses | None, list[Usage]] = {}
    found: list[Usage] = []
    for unit in reversed(variants.file.units):
        found.append(Usage(unit, variants.of(unit), inner.pop(unit, [])[::-1]))
        inner.setdefault(unit.host, []).append(found[-1])
    return found[::-1]


Entry = tuple[d.Declaration, Name]


def entries_of(holder: d.Unit | Block) -> dict[str, list[Entry]]:
    """Return where type and attribute statements list each name, with its type first."""
    found: dict[str, list[Entry]] = {}
    for stmt in holder.declarations:
        if isinstance(stmt, d.Declaration):
            for entity in stmt.entities:
                entries = found.setdefault(entity.name.name, [])
                entries.insert(len(entries) if stmt.type is None else 0, (stmt, entity.name))
    return found
