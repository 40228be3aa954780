"""What else in the program a routine's intents have to agree with.

Invariant: an intent that passes here suits every call, in all files and all configurations.
"""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.arguments import unseen_ways
from fortflow.analysis.faults.tracking import INTENTS
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of, has_vector_subscript
from fortflow.edit.edits import Refused
from fortflow.edit.imports import is_inside
from fortflow.edit.signatures.procedures import Procedure, Procedures
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import is_separate
from fortflow.semantics.guards import guard_of
from fortflow.semantics.variation import name_varies
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import ImpliedDo
from fortflow.syntax.walk import descendants, expressions


def _where(line: Line) -> str:
    return f"{line.file}:{line.first}"


def check_alone(procedure: Procedure) -> None:
    """Raise `Refused` if its dummies must have the intents of some other routine's."""
    unit, reason = procedure.definition.unit, procedure.tie
    if is_separate(unit) and not procedure.interfaces:
        reason = "it is a separate module procedure whose interface is out of sight"
    elif procedure.has_other_bodies and procedure.interfaces:
        reason = "its interface serves another body too"
    elif unit.entries:
        reason = "it has an ENTRY"
    elif "pure" in unit.prefixes or "elemental" in unit.prefixes:
        reason = "it is PURE, where an intent restricts what a pointer may be used for"
    if reason:
        reason = f"the intents of {procedure.name} may have to match others, since {reason}"
        raise Refused("intent-must-match", reason + "; add them by hand")


class Contracts:
    """`outputs` are the dummies of `procedures` that are about to get OUT or INOUT."""

    def __init__(self, program: Program, procedures: Procedures, outputs: set[sym.Symbol]) -> None:
        self._program, self._procedures, self._outputs = program, procedures, outputs
        self._loops: dict[Analyses, dict[s.Stmt, tuple[str, ...]]] = {}

    def check_input(self, name: str, passed: list[Access]) -> None:
        """Raise `Refused` if a dummy that nothing writes goes where INTENT(IN) may not."""
        for access in passed:
            site = access.site
            assert site is not None
            if any(self._may_define(access, site, target) for target in site.form.targets):
                reason = (
                    f"{site.name} is declared to do more than read {name}, which it gets at "
                    f"{_where(site.stmt.line)}; correct that first"
                )
                raise Refused("intent-callee-writes", reason)

    def _may_define(self, access: Access, site: Site, target: Target) -> bool:
        index = site.arguments.index(access)
        pointed = access.place is not None and access.place.pointer is not None
        callees = self._program.definitions(target.key)
        for dummy in filter(None, [dummy_of(callee, target, index) for callee in callees]):
            writes = dummy.attributes & sym.INTENT_OUT or dummy in self._outputs
            # Of a pointer, only the association is protected.
            if dummy.kind == sym.PROCEDURE or (
                writes and (not pointed or dummy.attributes & sym.POINTER)
            ):
                return True
        position = position_of(target, index)
        interfaces = self._procedures.interfaces.get(target.key, [])
        if callees and not any(each.giving(position, "out", "inout") for each in interfaces):
            return False
        declared = target.declared[index] if target.declared else 0
        return declared & (modes.STATUS_WRITE | (0 if pointed else modes.WRITE)) != 0

    def check_output(self, procedure: Procedure, position: int) -> bool:
        """Raise `Refused` unless every caller passes a variable that it may define.

        Tell whether one of them lets the routine see that variable in another way too.
        """
        name = procedure.definition.unit.dummies[position].name
        aliased = False
        for caller, site, target in self._procedures.sites(procedure):
            for index, access in enumerate(site.arguments):
                if position_of(target, index) not in (position, -1):
                    continue
                if fault := self._undefinable(caller, site, index):
                    reason = f"the call at {_where(site.stmt.line)} passes {fault} for {name}"
                    raise Refused("intent-actual-not-definable", reason + "; pass a variable")
                assert access is not None and access.place is not None
                variable = access.place.variable
                same = [a for a in site.arguments if a and a.place and a.place.variable is variable]
                aliased |= len(same) > 1 or bool(unseen_ways(caller.flow, site, variable))
        return aliased

    def _undefinable(self, caller: Analyses, site: Site, index: int) -> str:
        access, args = site.arguments[index], arguments_of(site)
        place = None if access is None else access.place
        symbol = None if place is None else place.variable.data.symbol
        if place is None or args is None or symbol is None or symbol.attributes & sym.ASSOCIATE:
            return "a constant or an expression"
        if symbol.kind != sym.VARIABLE:
            return f"{symbol.name}, which may be a constant,"
        if site.stmt.line.address(args[index].start) < 0:
            return "a macro, which may be a constant,"
        line = site.stmt.line
        if line.flags & VARIES and not (line.has_all_readings() and access and access.whole):
            return "text that cpp chooses"
        is_chosen = symbol.varies & (sym.OTHER_MEANING | sym.OTHER_VALUE | sym.OTHER_ATTRIBUTES)
        if is_chosen or name_varies(caller.scope, place.variable.data.name, guard_of(line)):
            return f"{symbol.name}, which may be a constant in another cpp configuration,"
        if symbol.attributes & INTENTS == sym.INTENT_IN and (
            place.pointer is None or place.pointer is place
        ):
            return f"the INTENT(IN) dummy {symbol.name}"
        if _may_be_protected(symbol, caller.scope):
            return f"{symbol.name}, which may be PROTECTED,"
        if self._is_counting(caller, site.stmt, symbol):
            return f"the DO variable {symbol.name}"
        return "a vector subscript" if has_vector_subscript(caller.scope, args[index]) else ""

    def _is_counting(self, caller: Analyses, stmt: s.Stmt, symbol: sym.Symbol) -> bool:
        """Tell whether it may be the variable of a loop that is running, in the host too."""
        if symbol.name in self._counters(caller).get(stmt, ()):
            return True
        host = caller.host
        loops = self._counters(host).values() if host and symbol.scope is host.scope else ()
        if any(symbol.name in names for names in loops):
            return True
        implied = [each for each in descendants(expressions(stmt)) if isinstance(each, ImpliedDo)]
        return any(each.control.variable.name == symbol.name for each in implied)

    def _counters(self, unit: Analyses) -> dict[s.Stmt, tuple[str, ...]]:
        """Return the variables of the loops round each statement."""
        if unit not in self._loops:
            found = self._loops[unit] = {}
            active: list[tuple[str, ...]] = [()]
            for stmt in unit.body.unit.body:
                found[stmt] = active[-1]
                controls = stmt.header.controls if isinstance(stmt, s.Concurrent) else []
                controls = [stmt.control] if isinstance(stmt, s.Do) and stmt.control else controls
                if isinstance(stmt, s.Opener):
                    active.append((*active[-1], *[each.variable.name for each in controls]))
                elif isinstance(stmt, s.End):
                    active.pop()
        return self._loops[unit]


def _may_be_protected(symbol: sym.Symbol, user: sym.Scope) -> bool:
    return symbol.attributes & sym.PROTECTED != 0 and not is_inside(user, symbol.scope)
