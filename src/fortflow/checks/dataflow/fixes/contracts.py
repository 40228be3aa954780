"""What else in the program a routine's intents have to agree with.

Invariant: an intent that passes here suits every call, in all files and all configurations.
"""

from functools import cache

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.directives.regions import Nest, Regions, active_counters, counter_of
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.arguments import unseen_ways
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of
from fortflow.edit.edits import Refused
from fortflow.edit.signatures.procedures import Procedure, Procedures
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import is_separate
from fortflow.semantics.definability import why_not_definable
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
        self._nests = cache(_nests)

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
        scope, nest = self._nests(caller).get(site.stmt, (caller.scope, None))
        parts = descendants(expressions(site.stmt))
        counters = [each.control.variable.name for each in parts if isinstance(each, ImpliedDo)]
        if caller.host is not None and symbol.scope is caller.host.scope:  # any loop may be running
            counters += map(counter_of, caller.host.body.unit.body)
        return why_not_definable(scope, args[index], counters + active_counters(nest), True)


def _nests(unit: Analyses) -> dict[s.Stmt, tuple[sym.Scope, Nest | None]]:
    """Return what each statement lies in."""
    body = unit.body
    places = zip(body.scopes, Regions(unit.scope, body.unit).inside, strict=True)
    return dict(zip(body.unit.body, places, strict=True))
