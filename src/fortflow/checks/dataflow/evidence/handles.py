"""What a call is given, as plain data that can leave a worker, and what that is in the callee."""

from typing import NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.accesses.sites import named_by
from fortflow.analysis.faults.arguments import contains, has_bodies
from fortflow.analysis.faults.tracking import INTENTS
from fortflow.checks.dataflow.evidence.actuals import dummy_of
from fortflow.checks.rule import Hit
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym


class Argument(NamedTuple):
    """A part of one actual of a call."""

    position: int
    last: int  # the position of the call's last actual
    path: str  # from the actual
    is_descriptor: bool  # the part is the actual's own
    is_coarse: bool
    may_be_unallocated: bool


class Handle(NamedTuple):
    """A place that a call in a checked file may touch."""

    unit: int  # where that begins
    call: int
    root: str
    path: str
    argument: Argument | None  # None if the callee reaches it by name
    targets: list[Target]  # none unless all have bodies
    reached: list[str]  # the keys of all that the call names


def handle(unit: Analyses, access: Access, place: Place) -> Handle:
    site = access.site
    assert site is not None
    targets = site.form.targets if has_bodies(unit.flow, site) else []
    root, first = place.variable.root(), unit.body.unit.first
    argument = argument_of(access, place)
    return Handle(first, site.index, root, place.path, argument, targets, named_by(site.form))


def unit_at(program: Program, hit: Hit, first: int) -> Analyses:
    """Return the routine of a hit, of which cpp may give several. `first` is where it begins."""
    units = program.load(hit.origin).routines[hit.unit]
    return next(each for each in units if each.body.unit.first == first)


def argument_of(access: Access, place: Place) -> Argument | None:
    actual, site = access.place, access.site
    if actual is None or site is None:
        return None
    position = site.arguments.index(access)
    return Argument(
        position,
        len(site.arguments) - 1,
        place.path[len(actual.path) :] if contains(actual, place) else "",
        place is actual.descriptor,
        site.form.actuals[position].traits & modes.COARSE != 0,
        actual.descriptor is not None and access.whole and place.pointer is None,
    )


def in_callee(callee: Analyses, target: Target, argument: Argument, unset: bool) -> Place | None:
    """Return the place that it becomes. With `unset`, the question is whether that is read."""
    dummy = dummy_of(callee, target, argument.position)
    if dummy is None or dummy.kind != sym.VARIABLE or argument.is_coarse:
        return None
    if not target.positions and dummy_of(callee, target, argument.last) is None:
        return None  # it takes fewer arguments, so it only stands in for the real one
    if unset and dummy.attributes & INTENTS == sym.INTENT_OUT:
        return None  # that read is the callee's own fault
    if unset and argument.may_be_unallocated and dummy.attributes & sym.OPTIONAL:
        return None  # it may be absent
    if not unset and dummy.attributes & sym.VALUE:
        return None
    data = callee.body.variable(dummy, callee.scope, dummy.name).data
    if argument.is_descriptor:
        return data.descriptor or (data if unset else None)
    return data.follow(argument.path)
