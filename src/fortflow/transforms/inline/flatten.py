"""Gives callees without their internal procedures, whose calls are inlined in a scratch copy.

Invariant: such a callee behaves as the original does, and no file is changed for it.
"""

from collections.abc import Callable

from fortflow.analysis.accesses.body import Site
from fortflow.edit.edits import BadEdits, Edit, Plan, Refused
from fortflow.edit.name_lists import check_run, cut_lines
from fortflow.edit.revisions import Spliced
from fortflow.edit.units import contains_line
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.source.lines import VARIES
from fortflow.syntax.walk import own_names
from fortflow.transforms.inline.refusals import refusal

Inliner = Callable[[list[tuple[Analyses, Site]]], Plan]


def flattened(routines: list[Analyses], inline: Inliner) -> dict[Analyses, Analyses | Refused]:
    """The routines are of one file, which is parsed once for each level of their calls."""
    file = routines[0].file
    places = {routine: index for index, routine in enumerate(file.units)}
    results: dict[Analyses, Analyses | Refused] = {}
    done: dict[Analyses, None] = {}
    pending, levels = list(routines), 0
    try:
        while pending:
            edits: list[Edit] = []
            for routine in pending:
                try:
                    own = _next_level(file.units[places[routine]], inline, levels)
                except Refused as refused:
                    results[routine] = refused
                    continue
                edits += own
                if not own:
                    done[routine] = None
            pending = [each for each in pending if each not in results and each not in done]
            file, levels = _revised(file, edits), levels + 1
        file = _revised(file, [_cut(file.units[places[routine]]) for routine in done])
    except BadEdits as error:
        reason = f"internal procedures cannot move: {error.message}"
        return dict.fromkeys(routines, Refused("inline-unsupported", reason))
    return results | {routine: file.routines[routine.scope.key][0] for routine in done}


def _revised(file: LoadedFile, edits: list[Edit]) -> LoadedFile:
    if not edits:
        return file
    return LoadedFile(Spliced(file, edits).parse(), file.library, file.trace, file.solver)


def _next_level(routine: Analyses, inline: Inliner, levels: int) -> list[Edit]:
    """Return the edits that inline its calls to its internal procedures, if it has any."""
    unit, prefix = routine.body.unit, routine.scope.key + "::"
    for inner in unit.contains:
        if "recursive" in inner.prefixes or levels > len(unit.contains):
            raise refusal(unit, "recursive", f"has the recursive procedure {inner.name.name}")
    sites = [s for s in routine.body.sites if any(t.key.startswith(prefix) for t in s.form.targets)]
    if not sites:
        _cut(routine)
        return []
    if any(site.stmt.line.flags & VARIES for site in sites):
        raise refusal(unit, "cpp", "calls an internal procedure on a line that cpp changes")
    plan = inline([(routine, site) for site in sites])
    for each in plan.refusals:
        raise refusal(
            unit, "unsupported", f"has an internal procedure that must stay: {each.reason}"
        )
    return plan.edits


def _cut(routine: Analyses) -> Edit:
    """Return the edit that takes away its internal procedures, unless it still names one."""
    unit, file = routine.body.unit, routine.file
    first = contains_line(unit) or unit.contains[0].line
    last = unit.contains[-1].end
    check_run(file, first, last)
    for name in sorted(own_names(unit) & {inner.name.name for inner in unit.contains}):
        raise refusal(unit, "unsupported", f"passes on its procedure {name}; move that to a module")
    return cut_lines(file, first.first, unit.end.first - 1)
