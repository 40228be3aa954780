"""The rewrites that copy and delete whole routines. Each plans a `Change` and alters nothing."""

from collections.abc import Iterable

from fortflow.api.calls import Call
from fortflow.api.changes import Change, change_of, in_context
from fortflow.api.project import Project
from fortflow.api.routines import Routine
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused
from fortflow.project.program import Program
from fortflow.rewrite.edits import Plan


def localize(calls: Call | Iterable[Call]) -> Change:
    """Copy the routines that are called into their callers' modules, and call the copies.

    Give all the calls at once: the changes of two `localize`s in one module do not know of each
    other's copies.
    """
    from fortflow.rewrite.localize.planner import plan_localize

    chosen = list(dict.fromkeys([calls] if isinstance(calls, Call) else calls))
    if not all(isinstance(call, Call) for call in chosen):
        raise TypeError("localize takes a Call or several, as from Routine.calls(name)")
    if not chosen:
        return Change()
    program = _program(chosen)
    outside = Plan()
    sites = []
    for call in chosen:
        analyses, site = call._view.analyses, call._site
        if refused := in_context(program, analyses.file.path):
            outside.refuse(site.stmt.line, site.offset, refused.code, refused.reason)
        else:
            sites.append((analyses, site))
    with collector_paused():
        return change_of(program, plan_localize(program, sites), outside)


def remove(routines: Routine | Iterable[Routine]) -> Change:
    """Delete routines that nothing else mentions, with their PUBLIC, USE and interface entries.

    Give them all at once: a mention inside another that goes does not count.
    """
    from fortflow.rewrite.removal.planner import plan_removal

    chosen = list(dict.fromkeys([routines] if isinstance(routines, Routine) else routines))
    if not all(isinstance(routine, Routine) for routine in chosen):
        raise TypeError("remove takes a Routine or several, as from Project.routine(name)")
    if not chosen:
        return Change()
    program = _program(chosen)
    with collector_paused():
        return change_of(program, plan_removal(program, [each._view.analyses for each in chosen]))


def callees_in(project: Project, calls: list[Call]) -> list[Routine]:
    """Return the routines of a snapshot that some calls, perhaps of an earlier one, name."""
    keys = {target.key: None for call in calls for target in call._site.form.targets}
    found = [each for key in keys for each in project._program.definitions(key)]
    return [Routine(project._views.of_scope(each.scope)) for each in found]


def _program(chosen: list[Call] | list[Routine]) -> Program:
    program = chosen[0]._view.views.program
    if any(each._view.views.program is not program for each in chosen):
        raise InputError("the calls or routines are from different snapshots")
    return program
