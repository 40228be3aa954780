"""Whether anything reads what a routine leaves in a variable that only one file can name.

That is a host's variable, a saved local, or a private one of a module. Invariant: a value is not
`awaited` only if no routine can read it before it is written again, whoever calls it.
"""

from collections.abc import Callable
from typing import final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.effects.solver import Node
from fortflow.analysis.faults.names import used_names
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.loops.history import may_be_aliased
from fortflow.analysis.loops.privacy import Privacy, can_be_copied
from fortflow.analysis.loops.routine import Confined, Routine
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import is_hint
from fortflow.semantics.lookup import exports
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import PROGRAM, SUBMODULE
from fortflow.syntax.statements import Directive


@final
class Confinement:
    """`beside` gives the routines of the one file that holds a module or a routine."""

    def __init__(
        self, beside: Callable[[str], list[Flow]], routine_of: Callable[[Flow], Routine]
    ) -> None:
        self.beside = beside
        self.routine_of = routine_of
        self.known: dict[tuple[str, str], Confined | None] = {}
        self.naming: dict[str, dict[str, Variable]] = {}  # by owner and root

    def of(self, variable: Variable, writer: str) -> Confined | None:
        """`writer` is the key of the routine that leaves the value."""
        symbol, key = variable.data.symbol, (variable.root(), writer)
        if not variable.owner or (symbol is not None and not is_confined(variable, symbol)):
            return None
        if key not in self.known:
            self.known[key] = self.examine(variable, writer)
        return self.known[key]

    def examine(self, asked: Variable, writer: str) -> Confined | None:
        root, flows = asked.root(), self.beside(asked.owner)
        if asked.owner not in self.naming:
            self.naming[asked.owner] = {
                each.root(): each for flow in flows for each in flow.body.variables.values()
            }
        variable = self.naming[asked.owner].get(root)
        symbol = None if variable is None else variable.data.symbol
        if variable is None or symbol is None or not is_confined(variable, symbol):
            return None
        if Privacy(flows[0].body).is_named_unseen(symbol):
            return None
        found = Confined()
        found.is_allocatable = symbol.attributes & sym.ALLOCATABLE != 0
        found.suits_threads = can_be_copied(symbol) and is_declared_static(symbol)
        for flow in [each for each in flows if touches(each, root)]:
            directives = [stmt for stmt in flow.body.unit.body if isinstance(stmt, Directive)]
            found.suits_threads &= all(is_hint(each) for each in directives)
            found.is_awaited = found.is_awaited or self.awaits(flow, variable, writer, flows)
        return found

    def awaits(self, flow: Flow, asked: Variable, writer: str, flows: list[Flow]) -> bool:
        routine = self.routine_of(flow)
        variable = routine.versions.outside(asked.root()).variable
        series = routine.uses.with_callees(variable)
        if routine.structure.irregular or flow.body.unit.entries:
            return True
        if any(
            each.declares and each.symbol is variable.data.symbol for each in flow.body.accesses
        ):
            return True
        coverage = routine.coverage_with_callees(variable)
        reads = [use for use in series.uses if not use.writes and not use.place.is_descriptor]
        if not all(coverage.is_covered(use, 0) for use in reads):
            if flow.body.scope.key != asked.owner:
                if is_entered_unseen(flow, flows):
                    return True
            elif not asked.traits & places.TRANSIENT and flow.body.unit.kind != PROGRAM:
                return True  # its next call reads what it has saved
        history = routine.history
        cleared: set[Node] = set()
        for number, site in enumerate(history.sites):
            position = history.site_positions[number]
            is_read_later = coverage.data.cross(position) or coverage.data.cross(position - 1)
            if is_read_later and leads_to(flow, site, writer, cleared):
                return True
        return False


def is_confined(variable: Variable, symbol: Symbol) -> bool:
    home = symbol.scope
    if may_be_aliased(variable.data) or variable.data.pointer or symbol.varies or home.open:
        return False
    if variable.traits & (places.DUMMY | places.VOLATILE | places.PENDING | places.TARGET):
        return False
    if symbol.attributes & (sym.RESULT | sym.BIND | sym.COARRAY | sym.THREADPRIVATE):
        return False
    if home.kind == sym.ROUTINE_SCOPE:
        return True
    if home.kind != sym.MODULE_SCOPE or home.unit is None or home.unit.kind == SUBMODULE:
        return False
    has_submodules = any(each.attributes & sym.SEPARATE for each in home.symbols.values())
    return not has_submodules and not home.unit.unseen and not exports(home, symbol.name)


def is_declared_static(symbol: Symbol) -> bool:
    """A local that only the build's flags save is no such variable in another build."""
    is_saved = symbol.attributes & (sym.SAVE | sym.INITIALISED) != 0
    return is_saved or symbol.scope.kind == sym.MODULE_SCOPE


def touches(flow: Flow, root: str) -> bool:
    for entry in flow.solver.table.by_root.get(root, []):
        if flow.touched >> entry.index & 1:
            return True
    return any(each.root() == root for each in flow.body.variables.values())


def is_entered_unseen(flow: Flow, flows: list[Flow]) -> bool:
    """Tell whether anything but a call by its name, in its own file, may enter a routine."""
    scope, unit = flow.body.scope, flow.body.unit
    host: Scope | None = scope.host
    if host is None or host.unit is None or unit.binding:
        return True
    name = unit.name.name
    if host.kind == sym.MODULE_SCOPE and (exports(host, name) or name in used_names(host.unit)):
        return True
    for other in flows:
        passed = [each.procedure for site in other.body.calls for each in site.form.actuals]
        if scope.key in passed + other.body.escapes or any(
            key == scope.key for _, key in other.body.bindings
        ):
            return True
    return False


def leads_to(flow: Flow, site: Site, key: str, cleared: set[Node]) -> bool:
    """Tell whether a call may enter a routine. Those `cleared` are known not to."""
    if flow.outcomes[site.index].traits & modes.WRITES_ANYTHING:
        return True
    pending = flow.solver.needed(site.form)
    while pending:
        node = pending.pop()
        if node.sketch.key == key:
            return True
        if node not in cleared:
            cleared.add(node)
            pending += node.callees
    return False
