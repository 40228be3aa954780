"""Moving regions into routines of their own."""

from collections.abc import Iterable

from fortflow.api.changes import Change, change_of, in_context
from fortflow.api.regions import Region
from fortflow.project.errors import InputError
from fortflow.rewrite.edits import Plan


def outline(regions: Region | Iterable[Region], names: str | Iterable[str]) -> Change:
    """Make a subroutine of each region, under the name that goes with it, or refuse it.

    Give all the regions of a routine at once: they then share one analysis of it, and one
    edit of its declarations.
    """
    from fortflow.rewrite.outline.planner import Copy, Job, plan_outline

    chosen = [regions] if isinstance(regions, Region) else list(regions)
    given = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(region, Region) for region in chosen):
        raise TypeError("outline takes a Region or several, as from Routine.region(first, last)")
    if len(chosen) != len(given) or not all(given):
        raise InputError("outline needs one name for each region")
    if not chosen:
        return Change()
    program = chosen[0]._view.views.program
    outside, jobs = Plan(), []
    for region, name in zip(chosen, given, strict=True):
        view, indexes = region._view, region._indexes
        if view.views.program is not program:
            raise InputError("the regions are from different snapshots")
        if refused := in_context(program, view.analyses.file.path):
            outside.refuse(view.unit.body[indexes.start].line, 0, refused.code, refused.reason)
        else:
            lines = region._lines
            jobs.append(Job(name, [Copy(view.analyses, indexes.start, indexes.stop, lines)]))
    return change_of(program, plan_outline(program, jobs), outside)
