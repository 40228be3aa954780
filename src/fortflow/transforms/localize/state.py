"""What a routine keeps between calls, and what else its copy would not share with it.

Invariant: a routine that passes has no state of its own, in any configuration or usual build.
"""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.storage import can_be_static, is_declared_saved
from fortflow.analysis.directives.regions import counter_of
from fortflow.analysis.effects.surroundings import restores_ieee
from fortflow.analysis.flow.ieee import Ieee
from fortflow.analysis.flow.unset import unset_reads
from fortflow.analysis.loops.verdicts import Loops
from fortflow.edit.edits import Refused
from fortflow.edit.memos import memo
from fortflow.edit.traits import common_of
from fortflow.project.loaded import Analyses
from fortflow.project.loops import options_for
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import VARIES
from fortflow.syntax.expressions import Apply, Name


def check_state(name: str, family: list[Analyses]) -> None:
    """Refuse saved variables that may be written, and writes that only the old host allows."""
    top = family[0]
    scopes = {each.scope for each in family}
    host = None if top.host is None else top.host.scope
    watched: dict[Symbol, Refused | None] = {}
    for each in family:
        for symbol in each.body.variables:
            if symbol not in watched:
                watched[symbol] = _if_written(name, symbol, scopes, host)
        for symbol in _kept_by_build(each):
            reason = f"{name} may read {symbol.name} before it sets it, and so keeps it between "
            reason += "calls if locals are static; set it first, or give the compiler's flags"
            watched[symbol] = watched.get(symbol) or Refused("localize-state", reason)
    for each in family if any(watched.values()) else []:
        for access in each.body.accesses:
            for touch in each.flow.touches(access):
                touched = touch.place.variable.data.symbol
                if touched is not None and (refused := watched.get(touched)):
                    if touch.flags & modes.WRITE and not access.declares:
                        raise refused
                    if touched.attributes & sym.TARGET and touched.scope is not host:
                        raise refused


@memo(1024)
def unset_locals(routine: Analyses) -> list[Symbol]:
    """Return the locals that the text shows to be read before they are set."""
    if not unset_reads(routine.body):
        return []
    reads = Loops(routine.flow, options_for(routine.file)).unset_reads()
    symbols = [each.place.variable.data.symbol for each in reads if each.place is not None]
    # The graph enters a loop without its DO where each branch of an `#if` has one of its own.
    counters = {counter_of(stmt) for stmt in routine.body.unit.body if stmt.line.flags & VARIES}
    return [each for each in symbols if each is not None and each.name not in counters]


def _kept_by_build(routine: Analyses) -> list[Symbol]:
    """Return the locals whose value a call may have from the one before, without a SAVE."""
    static = routine.scope.dialect.static_locals
    if static is None:
        return [each for each in unset_locals(routine) if can_be_static(each)]
    if not static or not routine.body.unit.body:
        return []
    live = {name.partition("%")[0] for name in routine.liveness.before(0)}
    own = [each for each in routine.body.variables if each.scope.owner() is routine.scope]
    return [e for e in own if e.name in live and can_be_static(e) and common_of(e) is None]


def _if_written(name: str, symbol: Symbol, own: set[Scope], host: Scope | None) -> Refused | None:
    scope = symbol.scope
    if symbol.kind != sym.VARIABLE and not symbol.attributes & sym.POINTER:
        return None
    if scope is host and symbol.attributes & sym.PROTECTED:
        reason = f"{name} writes {symbol.name}, which is PROTECTED; drop that attribute"
        return Refused("localize-private-name", reason)
    if scope.owner() not in own:
        return None
    if common_of(symbol) is not None and not symbol.varies & sym.OTHER_ATTRIBUTES:
        return None
    shares = scope.equivalences and any(
        is_declared_saved(other) and other.kind == sym.VARIABLE for other in scope.symbols.values()
    )
    if is_declared_saved(symbol) or (shares and symbol.name in _equivalenced(scope)):
        reason = f"{name} keeps {symbol.name} between calls; move it to a module, as public"
        return Refused("localize-state", reason)
    return None


@memo(64)
def _equivalenced(scope: Scope) -> set[str]:
    members = [member for group in scope.equivalences for member in group]
    roots = [each.base if isinstance(each, Apply) else each for each in members]
    return {each.name for each in roots if isinstance(each, Name)}


def check_ieee(name: str, routine: Analyses) -> None:
    """Refuse a routine whose copy would gain the USE that makes it restore IEEE state."""
    unit = routine.body.unit
    traits = 0 if restores_ieee(unit) else Ieee(routine.flow).traits(0, len(unit.body))
    if traits & ~modes.READS_MODES:
        reason = f"{name} shares IEEE flags or modes with its caller, as a copy may not; "
        raise Refused("localize-state", reason + "keep the call")
