"""The routines that a trace has come to, and the way to more of them.

Invariant: each has one holder for a place, so holders can be compared by identity.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import Place, Variable, make_variable, read_root
from fortflow.analysis.flow.chains import Chain
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.tracing.callees import Callee, Callees, Sketches
from fortflow.analysis.tracing.holders import Holder, part
from fortflow.analysis.tracing.paths import joined
from fortflow.analysis.tracing.wiring import Wiring
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.constants import length_of
from fortflow.semantics.derived import extends
from fortflow.semantics.layout import extent_of
from fortflow.semantics.symbols import DerivedType, Scope, Symbol
from fortflow.syntax.declarations import PROGRAM
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import present

_ON_THE_SHARED_CHAIN: Final = Variable("", "", 0, "")


@final
class Loader:
    """How a trace asks for more of the program. Each question may read files."""

    def __init__(
        self,
        defining: Callable[[str], list[Scope]],
        in_file: Callable[[str], list[Scope]],
        files_naming: Callable[[list[str]], list[str]],
        flow: Callable[[Scope], Flow],
    ) -> None:
        self.defining = defining  # the routines with a key
        self.in_file = in_file  # the modules and routines; none if it is no file of the program
        self.files_naming = files_naming  # those that may name any of these, also by a rename
        self.flow = flow


@final
class Routine:
    def __init__(self, flow: Flow, sketches: Sketches) -> None:
        self.flow = flow
        self.body = flow.body
        self.scope = flow.body.scope
        self.is_main = flow.body.unit.kind == PROGRAM
        self.sketches = sketches
        self.by_root = {variable.root(): variable for variable in flow.body.variables.values()}
        self.holders: dict[tuple[Variable, str], Holder] = {}
        self.by_statement: dict[Stmt, list[Access]] = {}
        self.by_variable: dict[Variable, list[Access]] = {}
        self.wirings: dict[Stmt, Wiring] = {}
        self.known_callees: dict[Site, Callees] = {}
        self.by_callee: dict[str, list[tuple[Site, Callee]]] | None = None
        self.known_bounds: dict[str, list[Access]] | None = None
        self.contexts = 0

    def holder(self, place: Place, rest: str) -> Holder:
        key = (place.variable, joined(place.path, rest))
        found = self.holders.get(key)
        if found is None:
            found = self.holders[key] = Holder(part(key[0], key[1]) if rest else place)
        return found

    def named(self, symbol: Symbol, rest: str) -> Holder:
        variable = self.body.variables.get(symbol)
        if variable is None:
            variable = make_variable(symbol, self.scope, self.scope)
            variable = self.by_root.setdefault(variable.root(), variable)
        return self.holder(variable.data, rest)

    def adopt(self, holder: Holder) -> Holder:
        """Return its own holder for what another routine has from a module, COMMON or a host."""
        if holder.is_unnamed:
            return holder
        root, data = holder.variable.root(), holder.variable.data
        variable = self.by_root.get(root)
        if variable is None:
            variable = self.by_root[root] = read_root(root, data.path)
            variable.data.symbol = data.symbol
        return self.holder(variable.data, holder.rest())

    def owns(self, holder: Holder) -> bool:
        """Tell whether it is a dummy, a result, or a local variable that is not saved."""
        variable = holder.variable
        is_transient = variable.traits & places.TRANSIENT != 0
        return is_transient and variable.owner.partition("#")[0] == self.scope.key

    def with_equivalents(self, holder: Holder) -> list[Holder]:
        """Add the saved variables that EQUIVALENCE gives the storage of a local one."""
        found, extent = [holder], holder.variable.extent
        if extent is not None and self.owns(holder):
            for symbol in self.with_attribute(sym.SAVE):
                theirs = extent_of(symbol)
                found += [self.named(symbol, "")] if theirs and theirs.overlaps(extent) else []
        return found

    def with_attribute(self, attribute: int) -> list[Symbol]:
        symbols = self.scope.symbols.values()
        return [
            each for each in symbols if each.attributes & attribute and each.kind == sym.VARIABLE
        ]

    def components(self, derived: DerivedType, rest: str) -> list[Holder]:
        """Return that part of each structure of a type that it names."""
        found: list[Holder] = []
        for variable in list(self.body.variables.values()):
            for place in variable.places:
                own = None if place.is_descriptor else place.type().derived
                if own is None:
                    continue
                if extends(own, derived.key) or (
                    place.known(rest[1:].rstrip("@")) is not None and extends(derived, own.key)
                ):
                    found.append(self.holder(place, rest))
        return found

    def chain(self, holder: Holder) -> Chain:
        is_private = holder.variable.chain > 0
        return self.flow.chains.ready(holder.variable if is_private else _ON_THE_SHARED_CHAIN)

    def events_of(self, holder: Holder) -> list[Access]:
        if not self.by_variable:
            for event in [event for block in self.body.blocks for event in block.events]:
                if event.place is not None:
                    self.by_variable.setdefault(event.place.variable, []).append(event)
        return self.by_variable.get(holder.variable, [])

    def is_shared_with_inner(self, holder: Holder) -> bool:
        variable = holder.variable
        is_host = bool(self.body.unit.contains)
        return is_host and (
            variable.extent is not None or is_named_inside(self.scope, variable.name)
        )

    def accesses(self, stmt: Stmt) -> list[Access]:
        """Return a statement's events, and its uses of constants."""
        if not self.by_statement:
            events = [event for block in self.body.blocks for event in block.events]
            for access in events + [each for each in self.body.accesses if each.block < 0]:
                self.by_statement.setdefault(access.stmt, []).append(access)
        return self.by_statement.get(stmt, [])

    def bounds(self) -> dict[str, list[Access]]:
        """Return what the declarations read for the bounds and the length of each variable."""
        if self.known_bounds is None:
            self.known_bounds = {}
            for access in [each for each in self.body.accesses if each.declares]:
                for name in access.declares.split():
                    symbol = self.scope.symbols.get(name)
                    if symbol is not None and is_in_bounds(symbol, access):
                        self.known_bounds.setdefault(name, []).append(access)
        return self.known_bounds

    def is_bound(self, access: Access) -> bool:
        return any(access in self.bounds().get(name, []) for name in access.declares.split())

    def wiring(self, stmt: Stmt) -> Wiring:
        found = self.wirings.get(stmt)
        if found is None:
            found = self.wirings[stmt] = Wiring(stmt, self.accesses(stmt))
        return found

    def callees(self, site: Site) -> Callees:
        found = self.known_callees.get(site)
        if found is None:
            found = self.known_callees[site] = self.sketches.callees(site.form)
        return found

    def calls_of(self, key: str) -> list[tuple[Site, Callee]]:
        if self.by_callee is None:
            self.by_callee = {}
            for site in self.body.calls:
                for callee in self.callees(site).found:
                    self.by_callee.setdefault(callee.node.sketch.key, []).append((site, callee))
        return self.by_callee.get(key, [])


def is_in_bounds(symbol: Symbol, access: Access) -> bool:
    parts = (symbol.shape or []) + present([length_of(symbol)])
    return symbol.kind == sym.VARIABLE and any(e.start <= access.offset < e.end for e in parts)


@final
class Routines:
    def __init__(self, loader: Loader, sketches: Sketches) -> None:
        self.loader = loader
        self.sketches = sketches
        self.known: dict[Scope, Routine] = {}

    def of_scope(self, scope: Scope) -> Routine:
        found = self.known.get(scope)
        if found is None:
            found = self.known[scope] = Routine(self.loader.flow(scope), self.sketches)
        return found

    def with_keys(self, keys: list[str]) -> list[Routine]:
        scopes = [scope for key in dict.fromkeys(keys) for scope in self.loader.defining(key)]
        return [self.of_scope(scope) for scope in scopes]

    def everything(self) -> list[Routine]:
        return self.with_keys([each.key for each in self.sketches.solver.everything()])

    def in_files(self, files: list[str]) -> list[Routine]:
        return [self.of_scope(scope) for file in files for scope in self.loader.in_file(file)]

    def called(self, callee: Callee) -> Routine:
        return self.of_scope(self.loader.defining(callee.key)[callee.number])

    def calling(self, routine: Routine) -> list[tuple[Routine, Site, Callee]]:
        key = routine.scope.key
        return [
            (caller, site, callee)
            for caller in self.with_keys(self.sketches.callers(key))
            for site, callee in caller.calls_of(key)
            if self.called(callee) is routine
        ]

    def naming(self, holder: Holder) -> list[Routine]:
        """Return those that may name the variable, and touch it in the way that is wanted."""
        variable, symbol = holder.variable, holder.variable.data.symbol
        if not variable.traits & places.TRANSIENT:
            return self.with_keys(self.sketches.naming(variable.root()))
        if symbol is None:
            return []
        key, scopes = symbol.scope.owner().key, self.loader.in_file(symbol.scope.file)
        inside = [e for e in scopes if e.key == key or (e.host is not None and e.host.key == key)]
        return [self.of_scope(scope) for scope in inside]
