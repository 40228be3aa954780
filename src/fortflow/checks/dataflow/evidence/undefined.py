"""Reports reads of undefined values, and bears out those that a callee is to make."""

from collections.abc import Container
from typing import NamedTuple

from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.arguments import has_bodies, is_declared
from fortflow.analysis.faults.steps import CALLED, Step
from fortflow.checks.dataflow.evidence.callees import (
    Callees,
    Fact,
    Reliance,
    Relied,
    reliances,
)
from fortflow.checks.dataflow.evidence.course import Course
from fortflow.checks.dataflow.evidence.handles import Handle, handle
from fortflow.checks.dataflow.evidence.witnesses import Seek, Witnesses, trail
from fortflow.checks.rule import Hit, Inspection
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program


class Suspicion(NamedTuple):
    relied: Relied
    takers: list[Reliance]  # the dummies that get it, if a callee is to read it
    reads: list[Handle]  # the parts that the callee may read; one is enough
    updates: list[Handle]  # other calls, each of which must read it before writing it
    strict: bool  # it rests on a callee's failing to set it on some path


def report(
    inspection: Inspection,
    unit: Analyses,
    reads: list[Step],
    updaters: list[Step],
    fault: str,
    missed: Container[Variable] = (),
) -> None:
    """Report each variable once for a statement. `fault` goes on from "`x` is read"."""
    suspicions: dict[object, Suspicion] = {}
    for step in sorted(reads, key=lambda step: step.order):
        access, place, site = step.access, step.place, step.access.site
        called = site is not None and step.flags & CALLED
        if site is not None and not (has_bodies(unit.flow, site) or is_declared(unit.flow, site)):
            continue
        if site is None and not inspection.shared(Course, unit, None, True, True).level(access):
            continue  # `conclude` judges the calls
        key = (access, place.variable) if called else (access.stmt, place)
        if key not in suspicions:
            relied = reliances(inspection, unit, place.variable)
            updates = [handle(unit, each.access, each.place) for each in updaters]
            suspicion = suspicions[key] = Suspicion(
                relied, [], [], updates, place.variable in missed
            )
            name = access.name if access.place is not None else place.variable.data.name
            by = f" by `{site.name}`" if site is not None else ""
            message = f"`{name}` is read{by}{fault}"
            if place.is_descriptor:
                message = f"`{name}` is used{by}{fault.replace('a value', 'an association')}"
            inspection.report(unit, access.stmt.line, access.offset, message, data=suspicion)
        if site is not None:
            where = handle(unit, access, place)
            suspicions[key].reads.append(where)
            if where.argument is not None:
                at, targets = where.argument.position, site.form.targets
                suspicions[key].takers[:] = [(each.key, position_of(each, at)) for each in targets]


def conclude(program: Program, hits: list[Hit], facts: dict[str, Fact]) -> list[Hit]:
    callees, witnesses = Callees(program, facts), Witnesses(program, wary=True)
    by_path = Callees(program, facts, strict=True) if any(h.data.strict for h in hits) else callees
    standing: list[Hit] = []
    for hit in hits:
        relied, takers, reads, updates, strict = hit.data
        hit.rest_on([key for key, _ in [*relied[0], *relied[1], *takers]])
        if any(callees.is_output(*each) for each in takers):
            continue
        if not (by_path if strict else callees).follow(relied):
            continue
        witness = witnesses.first(Seek.FIRST_READ, hit, reads)
        if reads and witness is None:
            continue
        if all(witnesses.first(Seek.FIRST_READ, hit, [each]) for each in updates):
            hit.notes = [] if witness is None else trail(witness, "reads")
            standing.append(hit)
    return standing
