"""All the storage that a routine and its callees touch, numbered, and its names for people."""

from typing import Final, final

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.modes import bits_of
from fortflow.analysis.accesses.places import Place, Variable, make_variable, read_root
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.flow.storage_blocks import Blocks
from fortflow.semantics import symbols as sym
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope, Symbol

_REMEMBERED: Final = 8


def new_names(scope: Scope) -> dict[str, list[str]]:
    """Return the names that USE statements list, by the name that each is declared with."""
    if scope.new_names is None:
        scope.new_names = {}
        host: Scope | None = scope
        while host is not None:
            for name in host.imports:
                symbol = find(scope, name)
                if symbol is not None and symbol.name != name:
                    scope.new_names.setdefault(symbol.name, []).append(name)
            host = host.host
    return scope.new_names


def local_name(scope: Scope, variable: Variable) -> str:
    """Return a name by which the scope sees a variable that a callee touches, or ""."""
    for name in [variable.name, *new_names(scope).get(variable.name, [])]:
        symbol = find(scope, name)
        if symbol is not None and symbol.name == variable.name and is_same(symbol, variable):
            return name
    return ""


def is_same(symbol: Symbol, variable: Variable) -> bool:
    if variable.owner:
        return symbol.scope.key == variable.owner
    mine, theirs = extent_of(symbol), variable.extent
    if mine is None or theirs is None:
        return False
    return (mine.block, mine.low, mine.high) == (theirs.block, theirs.low, theirs.high)


def name_from(scope: Scope, variable: Variable) -> str:
    """Return what to call a variable in a scope: `module::name` where it is not visible."""
    extent = variable.extent
    owner = extent.block if extent is not None and not variable.owner else variable.owner
    return local_name(scope, variable) or f"{owner}::{variable.name}"


def own_blocks(body: Body) -> Blocks:
    """Return the routine's shared storage, with all the COMMON that it or a host declares."""
    scope: Scope | None = body.scope
    while scope is not None:
        for members in scope.commons.values():
            for symbol in members:
                if find(body.scope, symbol.name) is symbol:
                    body.variable(symbol, body.scope, symbol.name)
        scope = scope.host
    return Blocks(list(body.variables.values()))


@final
class Universe:
    def __init__(self, flow: Flow) -> None:
        body, table = flow.body, flow.solver.table
        for symbol in body.scope.symbols.values():
            if symbol.attributes & sym.DUMMY and symbol.kind == sym.VARIABLE:
                body.variable(symbol, body.scope, symbol.name)
        common = own_blocks(body)
        by_root = {variable.root(): variable for variable in body.variables.values()}
        self.unnamed: set[Variable] = set()  # other names for COMMON that the routine declares
        self.places: dict[int, Place] = {}  # by the table's numbers
        for index in bits_of(flow.touched):
            entry = table.entries[index]
            variable = by_root.get(entry.root)
            if variable is None:
                variable = by_root[entry.root] = self.foreign(flow, entry.root)
                extent = variable.extent
                if extent is not None and variable.data.symbol is None and common.covers(extent):
                    self.unnamed.add(variable)
            self.places[index] = variable.data.follow(entry.path)
        self.offsets: dict[Variable, int] = {}
        self.pieces: list[Place] = []
        # Copies, since a later question may add a place and number its variable afresh.
        self.masks: dict[Place, int] = {}
        self.rests: dict[Place, int] = {}
        # The next statement mostly has the same values live, or nearly.
        self.named: dict[int, list[str]] = {}
        self.last_named: dict[Variable, tuple[int, list[str]]] = {}
        # Two scopes may declare one member of COMMON alike, and so give it one root.
        for variable in dict.fromkeys([*body.variables.values(), *by_root.values()]):
            flow.complete(variable)
            self.offsets[variable] = len(self.pieces)
            self.pieces += [place for place in reversed(variable.places) if place.rest]
            for place in variable.places:
                self.masks[place], self.rests[place] = place.mask, place.rest

    def foreign(self, flow: Flow, root: str) -> Variable:
        """Return the variable for something that only callees name."""
        paths = [entry.path for entry in flow.solver.table.by_root[root]]
        markers = [path[0] for path in paths if path.startswith((">", "?"))]
        variable = read_root(root, markers[0] if markers else "")
        scope = flow.body.scope
        name = local_name(scope, variable)
        symbol = find(scope, name) if name else None
        if symbol is not None and make_variable(symbol, scope, scope).root() == root:
            return flow.body.variable(symbol, scope, name)
        for place in variable.places:
            place.name = name_from(scope, variable)
        return variable

    def mask(self, place: Place) -> int:
        return self.masks[place] << self.offsets[place.variable]

    def rest(self, place: Place) -> int:
        return self.rests.get(place, 0) << self.offsets[place.variable]

    def variables(self, mask: int) -> dict[Variable, int]:
        """Return those that have pieces in a mask, each with these, counted from its first."""
        found: dict[Variable, int] = {}
        while mask:
            variable = self.pieces[mask.bit_length() - 1].variable
            offset = self.offsets[variable]
            own = found[variable] = mask >> offset
            mask ^= own << offset
        return found

    def names(self, mask: int) -> list[str]:
        """Return the names of the largest places that the pieces make up."""
        known = self.named.get(mask)
        if known is None:
            found: set[str] = set()
            for variable, own in self.variables(mask).items():
                if variable not in self.unnamed:
                    found.update(self.names_in(variable, own))
            known = sorted(found)
            if len(self.named) > _REMEMBERED:
                self.named.clear()
            self.named[mask] = known
        return known.copy()

    def names_in(self, variable: Variable, own: int) -> list[str]:
        last = self.last_named.get(variable)
        if last is not None and last[0] == own:
            return last[1]
        found: list[str] = []
        for bit in bits_of(own):
            place = self.pieces[self.offsets[variable] + bit]
            outer = place.outer
            while outer is not None:
                if self.masks[outer] & ~own == 0 or self.rests[outer] & own:
                    place = outer
                outer = outer.outer
            found.append(place.name)
        self.last_named[variable] = (own, found)
        return found
