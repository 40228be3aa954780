"""Writes the inferred intents into a routine, and into the interface blocks for it."""

from fortflow.checks.dataflow.fixes.contracts import Contracts, check_alone
from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.edits import Refused
from fortflow.edit.mentions import Search
from fortflow.edit.patch import Patch
from fortflow.edit.signatures.attributes import add_attributes
from fortflow.edit.signatures.procedures import Procedure, Procedures
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import dummies_vary, guard_of
from fortflow.source.branches import cover

_PASSING = ("in", "out", "inout", "value")


def add_intents(fixer: Fixer, hits: list[Hit]) -> None:
    """The subject of each hit is its routine, dummy, intent, and the calls that get the dummy."""
    by_routine: dict[Analyses, list[Hit]] = {}
    for hit in hits:
        by_routine.setdefault(hit.subject[0], []).append(hit)
    procedures = Procedures(Search(fixer.program), by_routine)
    outputs = {hit.subject[1] for hit in hits if hit.subject[2] != "in"}
    contracts = Contracts(fixer.program, procedures, outputs)
    for routine, own in by_routine.items():
        procedure = procedures.of[routine]
        intents: dict[int, str] = {}
        fixed: list[Hit] = []
        for hit in own:
            with fixer.fixing(hit):
                check_alone(procedure)
                position, intent = _choose(contracts, procedure, hit)
                intents[position] = f"intent({intent})"
                fixed.append(hit)
        with fixer.fixing(*fixed) as fix:
            patch = Patch(fixer.draft, "fix")
            for header in [procedure.definition, *procedure.interfaces]:
                wanted = {n: each for n, each in intents.items() if not header.giving(n, *_PASSING)}
                add_attributes(patch, header, wanted)
            fix.edits = patch.edits()


def _choose(contracts: Contracts, procedure: Procedure, hit: Hit) -> tuple[int, str]:
    routine, symbol, intent, passed = hit.subject
    dummies = [name.name for name in routine.body.unit.dummies]
    position = dummies.index(symbol.name)
    if symbol.attributes & sym.POINTER and 0 < routine.scope.dialect.standard < 2003:
        reason = f"{symbol.name} is a pointer, which has no INTENT in Fortran 95; build for 2003"
        raise Refused("fix-standard", reason)
    promised = {
        word for each in procedure.interfaces for _, word in each.giving(position, *_PASSING)
    }
    if intent == "in":
        contracts.check_input(symbol.name, passed)
        if symbol.attributes & sym.POINTER and procedure.generic:  # any target would then fit
            reason = f"INTENT(IN) on the pointer {symbol.name} may make a generic ambiguous"
            raise Refused("intent-must-match", reason + "; add it by hand")
    elif promised == {"inout"} or (contracts.check_output(procedure, position) and not promised):
        intent = "inout"
    for header in procedure.interfaces:
        unit, given = header.unit, header.giving(position, *_PASSING)
        is_certain = not given or cover([guard_of(stmt.line) for stmt, _ in given], unit.branch)
        differs = len(unit.dummies) != len(dummies) or dummies_vary(unit)
        if differs or not is_certain or any(word != intent for _, word in given):
            reason = f"the interface at {header.where} disagrees with the routine; correct it first"
            raise Refused("intent-must-match", reason)
    return position, intent
