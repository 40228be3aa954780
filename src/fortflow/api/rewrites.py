"""The rewrites. Each plans a `Change` and alters nothing. A planner is imported when first used."""

from collections.abc import Iterable

from fortflow.api.calls import Call
from fortflow.api.changes import Change, change_of, in_context
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused
from fortflow.rewrite.edits import Plan


def inline(calls: Call | Iterable[Call]) -> Change:
    """Replace calls by the bodies that they call, or refuse each with a reason.

    Give all the calls at once: the changes of two `inline`s in one routine do not know of each
    other's new names.
    """
    from fortflow.rewrite.inline.planner import plan_inline

    chosen = list(dict.fromkeys([calls] if isinstance(calls, Call) else calls))
    if not all(isinstance(call, Call) for call in chosen):
        raise TypeError("inline takes a Call or several, as from Routine.calls(name)")
    if not chosen:
        return Change()
    program = chosen[0]._view.views.program
    outside = Plan()
    sites = []
    for call in chosen:
        view, site = call._view, call._site
        if view.views.program is not program:
            raise InputError("the calls are from different snapshots")
        if refused := in_context(program, view.analyses.file.path):
            outside.refuse(site.stmt.line, site.offset, refused.code, refused.reason)
        else:
            sites.append((view.analyses, site))
    with collector_paused():
        return change_of(program, plan_inline(program, sites), outside)
