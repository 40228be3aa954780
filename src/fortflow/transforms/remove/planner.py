"""Plans the deletion of routines, with their comments and their entries in lists of names.

Invariant: a routine goes only if every mention of it goes too, in every cpp configuration.
"""

from fortflow.edit.draft import Draft
from fortflow.edit.edits import Edit, Plan, Refused
from fortflow.edit.name_lists import Deletions, check_entry, check_run, cut_lines
from fortflow.edit.occurrences import Occurrence, comments_above
from fortflow.edit.rows import BLANK
from fortflow.edit.sheet import sheet_of
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics.declare import is_separate
from fortflow.source.lines import VARIES, VENDOR
from fortflow.syntax import declarations as d
from fortflow.syntax.parse_directives import directive
from fortflow.syntax.walk import expressions, names_in
from fortflow.transforms.remove.survey import Survey


def plan_removal(draft: Draft, routines: list[Analyses]) -> Plan:
    program, plan = draft.program, Plan()
    going: dict[d.Unit, Analyses] = {}
    for routine in routines:
        unit = routine.scope.unit
        assert unit is not None
        try:
            _check(program, routine, unit)
        except Refused as refused:
            plan.refuse(unit.line, unit.name.start, refused.code, refused.reason)
        else:
            going[unit] = routine
    if going:
        survey = Survey(program, list(going.values()))
        _keep_mentioned(plan, going, survey)
        _delete(plan, going, survey)
    return plan


def _check(program: Program, routine: Analyses, unit: d.Unit) -> None:
    name, loaded = unit.name.name, routine.file
    if not loaded.parsed.input.reported:
        reason = f"{loaded.path} is only context; give it as a PATH to change it"
        raise Refused("edit-context-file", reason)
    if unit.kind not in (d.SUBROUTINE, d.FUNCTION) or is_separate(unit):
        reason = f"{name} is no ordinary subroutine or function; delete it by hand"
        raise Refused("remove-unsupported", reason)
    if unit.binding or unit.entries:
        what = "BIND(C)" if unit.binding else "an ENTRY"
        reason = f"{name} has {what}, so it can be called by another name; delete it by hand"
        raise Refused("remove-mentioned", reason)
    if len(program.definitions(routine.scope.key)) > 1:
        raise Refused("remove-unsupported", f"{name} is defined more than once; exclude the others")
    check_run(loaded, unit.line, unit.end)
    defines = any(unit.line.first < e.anchor < unit.end.last for e in loaded.source.definitions)
    if defines and unit.stop < len(loaded.tree.lines):
        reason = f"{name} defines macros that later code may use; move them out of it"
        raise Refused("remove-unsupported", reason)


def _keep_mentioned(plan: Plan, going: dict[d.Unit, Analyses], survey: Survey) -> None:
    """Refuse those that are mentioned, and then those that only a refused one mentions."""
    refusals: dict[str, list[tuple[Refused, tuple[d.Unit, ...]]]] = {}
    for key, mentions in survey.mentions.items():
        name = key.rpartition("::")[2]
        for where, how, within in mentions:
            reason = f"{name} is still mentioned at {where}, {how}; take that out first"
            refusals.setdefault(key, []).append((Refused("remove-mentioned", reason), within))
    for entry in survey.entries:
        try:
            check_entry(entry.loaded, entry.occurrence)
        except Refused as error:
            for key in entry.keys:
                refusals.setdefault(key, []).append((error, entry.within))
    pending = [
        (unit, refused, within)
        for unit, routine in reversed(going.items())
        for refused, within in reversed(refusals.get(routine.scope.key, []))
    ]
    waiting: dict[d.Unit, list[tuple[d.Unit, Refused, tuple[d.Unit, ...]]]] = {}
    while pending:
        unit, refused, within = item = pending.pop()
        if unit not in going:
            continue
        cover = next((each for each in within if each in going), None)
        if cover is not None:
            waiting.setdefault(cover, []).append(item)
            continue
        del going[unit]
        plan.refuse(unit.line, unit.name.start, refused.code, refused.reason)
        pending += waiting.pop(unit, [])


def _delete(plan: Plan, going: dict[d.Unit, Analyses], survey: Survey) -> None:
    keys = {routine.scope.key for routine in going.values()}
    entries: dict[LoadedFile, list[Occurrence]] = {}
    for entry in survey.entries:
        if entry.keys <= keys and not any(unit in going for unit in entry.within):
            entries.setdefault(entry.loaded, []).append(entry.occurrence)
    for loaded, found in entries.items():
        writer, deletions = Writer(loaded), Deletions(found)
        plan.edits += deletions.edits(loaded, writer)
        for line, cuts in deletions.parts.items():
            plan.edits += writer.change(line, cuts)
    plan.done = len(going)
    runs: dict[LoadedFile, set[int]] = {}
    for unit, routine in going.items():
        lines = runs.setdefault(routine.file, set())
        lines.update(range(_first_line(routine.file, unit), unit.end.last + 1))
    for host in dict.fromkeys(routine.host for routine in going.values()):
        if host is not None and host.scope.unit is not None:
            runs[host.file].update(_idle_contains(host.file, host.scope.unit, going))
    for loaded, lines in runs.items():
        plan.edits += _cuts(loaded, lines)


def _first_line(loaded: LoadedFile, unit: d.Unit) -> int:
    """Return where its comments begin, and the vendors' directives above it that name it."""
    first = comments_above(loaded.source, unit)
    for index in reversed(range(unit.first)):
        line = loaded.tree.lines[index]
        if not line.flags & VENDOR or (line.file, line.last) != (loaded.path, first - 1):
            break
        if all(each.name != unit.name.name for each in names_in(expressions(directive(line)))):
            break
        first = line.first
    return first


def _idle_contains(loaded: LoadedFile, host: d.Unit, going: dict[d.Unit, Analyses]) -> list[int]:
    """Return the line of a CONTAINS that nothing will follow in any configuration."""
    if host.unseen or len(host.dividers) != 1 or not all(unit in going for unit in host.contains):
        return []
    line = host.dividers[0]
    shares = line.first != line.last or ";" in loaded.source.physical(line.file, line.first)
    return [] if shares or line.file != loaded.path or line.flags & VARIES else [line.first]


def _cuts(loaded: LoadedFile, lines: set[int]) -> list[Edit]:
    """Cut lines. Where blank lines stand on both sides of a run, those after it go too."""
    sheet, count = sheet_of(loaded.source, loaded.path), loaded.source.line_count
    runs: list[list[int]] = []
    for number in sorted(lines):
        if runs and number <= runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
        first = runs[-1][0]
        if number + 1 not in lines and (first == 1 or sheet.row(first - 1).kind == BLANK):
            while runs[-1][1] < count and sheet.row(runs[-1][1] + 1).kind == BLANK:
                runs[-1][1] += 1
    return [cut_lines(loaded, first, last) for first, last in runs]
