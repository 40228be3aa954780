"""The rewrites of calls, routines and regions. Each plans a `Change` and alters nothing.

A planner is imported when it is first used.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fortflow.api.calls import Call
from fortflow.api.changes import (
    Change,
    Planned,
    Planner,
    change_of,
    counterparts_of,
    one_or_several,
)
from fortflow.api.counterparts import is_given, refusing
from fortflow.api.regions import Region
from fortflow.api.routines import Routine
from fortflow.edit.edits import Plan
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused

if TYPE_CHECKING:
    from fortflow.analysis.accesses.body import Site
    from fortflow.api.project import Project
    from fortflow.project.program import Analyses
    from fortflow.source.lines import Position
    from fortflow.transforms.outline.planner import Job


def inline(calls: Call | Iterable[Call]) -> Change:
    """Replace calls by the bodies that they call, or refuse each with a reason."""
    from fortflow.transforms.inline.planner import plan_inline

    return _rewrite_calls("inline", calls, plan_inline)


def localize(calls: Call | Iterable[Call]) -> Change:
    """Copy the routines that are called into their callers' modules, and call the copies."""
    from fortflow.transforms.localize.planner import plan_localize

    return _rewrite_calls("localize", calls, plan_localize)


def _rewrite_calls(
    verb: str,
    calls: Call | Iterable[Call],
    planner: "Planner[tuple[Analyses, Site]]",
) -> Change:
    chosen = one_or_several(calls, Call, verb, "Routine.calls(name)")
    if not chosen:
        return Change()
    counterparts = counterparts_of([call._view.views for call in chosen], "calls")
    program, left, sites = counterparts.program, Plan(), []
    with collector_paused():
        for call in chosen:
            view, site = call._view, call._site
            with refusing(left, site.stmt.line, site.offset):
                sites.append((counterparts.analyses(view), counterparts.site(view, site)))
        return change_of(program, Planned(planner, sites, _place_of_call), left)


def remove(routines: Routine | Iterable[Routine]) -> Change:
    """Delete routines that nothing else mentions, with their PUBLIC, USE and interface entries.

    A mention inside another that goes in the same change does not count.
    """
    from fortflow.transforms.remove.planner import plan_removal

    chosen = one_or_several(routines, Routine, "remove", "Project.routine(name)")
    if not chosen:
        return Change()
    counterparts = counterparts_of([routine._view.views for routine in chosen], "routines")
    program, left, going = counterparts.program, Plan(), []
    with collector_paused():
        for view in [routine._view for routine in chosen]:
            with refusing(left, view.unit.line, view.unit.name.start):
                going.append(counterparts.analyses(view))
        return change_of(program, Planned(plan_removal, going, _place_of_routine), left)


def routines_to_rewrite(project: "Project") -> list[Routine]:
    """Return `project.routines` as a rewrite sees them, which spares analysing them twice."""
    project._program.twin.readable(project.files)  # here, or else workers would parse them too
    return [Routine(view) for view in project._views.counterparts().reported()]


def calls_to_rewrite(project: "Project") -> list[Call]:
    """Return `project.calls()` as a rewrite sees them."""
    calls = [call for routine in routines_to_rewrite(project) for call in routine.calls()]
    return [call for call in calls if is_given(call._site.stmt.line)]


def callees_in(project: "Project", calls: list[Call]) -> list[Routine]:
    """Return the routines of a snapshot that some calls, perhaps of an earlier one, name."""
    keys = {target.key: None for call in calls for target in call._site.form.targets}
    counterparts = project._views.counterparts()
    return [Routine(view) for key in keys for view in counterparts.definitions(key)]


def outline(regions: Region | Iterable[Region], names: str | Iterable[str]) -> Change:
    """Make a subroutine of each region, under the name that goes with it, or refuse it."""
    from fortflow.transforms.outline.planner import Copy, Job, plan_outline

    chosen = [regions] if isinstance(regions, Region) else list(regions)
    given = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(region, Region) for region in chosen):
        raise TypeError("outline takes a Region or several, as from Routine.region(first, last)")
    if len(chosen) != len(given) or not all(given):
        raise InputError("outline needs one name for each region")
    if not chosen:
        return Change()
    counterparts = counterparts_of([region._view.views for region in chosen], "regions")
    program, left, jobs = counterparts.program, Plan(), []
    with collector_paused():
        for region, name in zip(chosen, given, strict=True):
            view, lines = region._view, region._lines
            with refusing(left, view.unit.body[region._indexes.start].line):
                run = counterparts.run(view, region._indexes, lines)
                copy = Copy(counterparts.analyses(view), run.start, run.stop, lines)
                jobs.append(Job(name, [copy]))
        return change_of(program, Planned(plan_outline, jobs, place_of_job, named=True), left)


def _place_of_call(call: "tuple[Analyses, Site]") -> "Position":
    return call[1].stmt.line.locate(call[1].offset)


def _place_of_routine(routine: "Analyses") -> "Position":
    unit = routine.body.unit
    return unit.line.locate(unit.name.start)


def place_of_job(job: "Job") -> "Position":
    first = job.copies[0]
    return first.routine.body.unit.body[first.first].line.locate(0)
