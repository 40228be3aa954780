"""All the storage that a routine and its callees touch, numbered, and its names for people."""

from typing import final

from fortflow.analysis.flow import Flow
from fortflow.analysis.modes import bits_of
from fortflow.analysis.places import Place, Variable, read_root
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope


def local_name(scope: Scope, variable: Variable) -> str:
    """Return a name by which the scope sees a variable that a callee touches, or ""."""
    names = [variable.name]
    host: Scope | None = scope
    while host is not None:
        if host.renamed:
            names += [name for name, origins in host.imports.items() if origins[0][1] != name]
        host = host.host
    for name in names:
        symbol = find(scope, name)
        if symbol is not None and symbol.key() == f"{variable.owner}::{variable.name}":
            return name
    return ""


def name_from(scope: Scope, variable: Variable) -> str:
    """Return what to call a variable in a scope: `module::name` where it is not visible."""
    extent = variable.extent
    owner = extent.block if extent is not None and not variable.owner else variable.owner
    return local_name(scope, variable) or f"{owner}::{variable.name}"


@final
class Universe:
    def __init__(self, flow: Flow) -> None:
        body, table = flow.body, flow.solver.table
        scope: Scope | None = body.scope
        while scope is not None:
            for members in scope.commons.values():
                for symbol in members:
                    body.variable(symbol, body.scope, symbol.name)
            scope = scope.host if scope.kind == sym.ROUTINE_SCOPE else None
        by_root = {variable.root(): variable for variable in body.variables.values()}
        self.unnamed: set[Variable] = set()  # other names for COMMON that the routine declares
        self.places: dict[int, Place] = {}  # by the table's numbers
        common = [variable.extent for variable in by_root.values() if variable.extent is not None]
        for index in bits_of(flow.touched):
            entry = table.entries[index]
            variable = by_root.get(entry.root)
            if variable is None:
                variable = by_root[entry.root] = self.foreign(flow, entry.root)
                extent = variable.extent
                if extent is not None and any(mine.covers(extent) for mine in common):
                    self.unnamed.add(variable)
            self.places[index] = variable.data.follow(entry.path)
        self.offsets: dict[Variable, int] = {}
        self.pieces: list[Place] = []
        for variable in by_root.values():
            flow.complete(variable)
            self.offsets[variable] = len(self.pieces)
            self.pieces += [place for place in reversed(variable.places) if place.rest]

    def foreign(self, flow: Flow, root: str) -> Variable:
        """Return the variable for something that only callees name."""
        paths = [entry.path for entry in flow.solver.table.by_root[root]]
        markers = [path[0] for path in paths if path.startswith((">", "?"))]
        variable = read_root(root, markers[0] if markers else "")
        scope = flow.body.scope
        name = local_name(scope, variable)
        symbol = find(scope, name) if name else None
        if symbol is not None:
            return flow.body.variable(symbol, scope, name)
        for place in variable.places:
            place.name = name_from(scope, variable)
        return variable

    def mask(self, place: Place) -> int:
        return place.mask << self.offsets[place.variable]

    def names(self, mask: int) -> list[str]:
        """Return the names of the largest places that the pieces make up."""
        found: set[str] = set()
        for bit in bits_of(mask):
            place = self.pieces[bit]
            variable = place.variable
            if variable in self.unnamed:
                continue
            own = mask >> self.offsets[variable]
            outer = place.outer
            while outer is not None:
                if outer.mask & ~own == 0 or outer.rest & own:
                    place = outer
                outer = outer.outer
            found.add(place.name)
        return sorted(found)
