"""Puts statements where a routine begins to run, and USE statements and procedures in it.

Invariant: the statements come after every declaration and before every executable statement, in
every cpp configuration, and no jump within the routine reaches them.
"""

from collections.abc import Sequence

from fortflow.checks.compile_time.fixes.configurations import (
    check_one_reading,
    check_same_macros,
    check_unconditional,
)
from fortflow.edit.caller import Caller
from fortflow.edit.edits import LEADING, TRAILING, Edit, Refused
from fortflow.edit.rows import BLANK, COMMENT, Row, code, shifted
from fortflow.edit.sheet import sheet_of
from fortflow.edit.units import contains_line
from fortflow.edit.written import written_of
from fortflow.semantics.lookup import declare_formulas
from fortflow.source.branches import path_to
from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import PROGRAM, Data, Unit


def at_start(caller: Caller, rows: Sequence[Row], moved: Sequence[Line] = ()) -> list[Edit]:
    """Insert where the routine begins to run, and after each ENTRY among its statements.

    The rows hold text from the lines `moved`.
    """
    unit, writer = caller.unit, caller.writer
    formulas = declare_formulas(caller.scope)
    running = [
        stmt
        for stmt in unit.body
        if not isinstance(stmt, s.Entry)
        and getattr(stmt, "verb", "") != "format"
        and stmt not in formulas.values()
    ]
    first = running[0].line if running else (unit.dividers or [unit.end])[0]
    begun = caller.index[running[0]] if running else len(unit.body)
    if caller.scope.open or unit.irregular or (running and isinstance(running[0], s.Opaque)):
        reason = f"where `{unit.name.name}` begins to run cannot be seen; add its include files"
        raise Refused("fix-position", reason)
    for name in formulas.keys() - caller.scope.symbols.keys():
        reason = f"`{name}` may be an array or a statement function; add the missing modules"
        raise Refused("fix-position", reason)
    check_same_macros(caller, moved, first)
    declared = [stmt for stmt in unit.declarations if not isinstance(stmt, Data)]
    lines = [getattr(stmt, "end", stmt.line) for stmt in [*declared, *formulas.values()]]
    shift = 0 if running else writer.step
    edits = _ranked(_before_first(caller, first, lines, rows, shift), LEADING)
    for entry in unit.entries:
        if caller.index[entry] > begun:
            check_one_reading(entry.line)
            check_same_macros(caller, moved, entry.line)
            edits += writer.after(entry.line, rows)
    return edits


def in_block(
    caller: Caller, block: s.Block, rows: Sequence[Row], moved: Sequence[Line]
) -> list[Edit]:
    """Insert where a BLOCK construct begins to run."""
    nest = caller.inside[caller.index[block]]
    if nest is not None and (nest.concurrent or nest.regions):
        raise Refused("fix-region", "its BLOCK runs in parallel; declare it in the routine")
    last = getattr(block.declarations[-1], "end", block.declarations[-1].line)
    if last.branch is not block.line.branch:
        raise _unclear(caller)
    check_same_macros(caller, moved, last)
    return _ranked(caller.writer.after(last, rows), LEADING)


def _ranked(edits: list[Edit], rank: int) -> list[Edit]:
    """Order insertions among those of other fixes, which may add declarations at the same point."""
    return [e if e.weak else Edit(e.file, e.start, e.end, e.text, rank) for e in edits]


def _before_first(
    caller: Caller, first: Line, declared: list[Line], rows: Sequence[Row], shift: int
) -> list[Edit]:
    """Insert between the last lines of the declarations and the first statement that runs."""
    unit, file, lines = caller.unit, caller.file, caller.routine.file.tree.lines
    sheet, top = sheet_of(caller.source, file), first.first
    for line in [first, *[row[0] for row in first.others or [] if row]]:
        groups = [branch.group for branch in path_to(line.branch, unit.branch)[:1]]
        for each in {line.file, *[group.file for group in groups]} - {file}:
            raise Refused("edit-in-include", f"the first statement is in the include file {each}")
        top = min([top, line.first, *[group.first for group in groups]])
    index = lines.index(first, unit.first)
    previous = lines[index - 1]
    if index and previous.file == file and previous.last == first.first:
        if not caller.is_certain(first) or first.flags & SENTINEL:
            raise _unclear(caller)
        return caller.writer.before(first, rows)
    later = set(lines[index : unit.stop])
    for line in declared + [unit.line] * (not _is_headless(unit)):
        opened = [each.group for each in path_to(line.branch, unit.branch)[:1]]
        starts = [each.first for each in opened if each.file == file]
        if line in later or max([line.first * (line.file == file), *starts]) >= top:
            raise _unclear(caller)
    last = top - 1
    while last > unit.line.last and sheet.row(last).kind in (BLANK, COMMENT):
        last -= 1
    if sheet.branch_at(last) is not unit.branch:
        raise _unclear(caller)
    indent = written_of(caller.source, first).indent + shift
    return caller.writer.after_line(file, last, rows, indent)


def _unclear(caller: Caller) -> Refused:
    name = caller.unit.name.name
    reason = f"a cpp branch of `{name}` may hold both declarations and statements; split it"
    return Refused("fix-cpp", reason)


def _is_headless(unit: Unit) -> bool:
    first = unit.declarations[:1] + unit.body[:1]
    return unit.kind == PROGRAM and any(stmt.line is unit.line for stmt in first)


def at_end(caller: Caller, procedure: Sequence[Row], moved: Sequence[Line]) -> list[Edit]:
    """Add a procedure after CONTAINS."""
    writer, end = caller.writer, caller.unit.end
    rows = shifted(procedure, writer.step)
    check_unconditional(caller, end)
    check_one_reading(end)
    check_same_macros(caller, moved, end)
    if contains_line(caller.unit) is not None:
        return writer.before(end, rows)
    if end.label:
        raise Refused("fix-position", "its END has a label; move that to a CONTINUE")
    last = code(caller.spelling(end).slice(0, len(end.text)))
    # Replacing END makes a second fix wait for this CONTAINS.
    return writer.replace(end, [code(writer.word("contains")), *rows, last])


def at_head(caller: Caller, rows: Sequence[Row]) -> list[Edit]:
    """Insert where a USE statement may stand."""
    unit, writer = caller.unit, caller.writer
    if _is_headless(unit):
        return _ranked(writer.before(unit.line, rows), TRAILING)
    if caller.is_certain(unit.line):
        return writer.after(unit.line, shifted(rows, 0 if writer.fixed else writer.step))
    if caller.import_point is None:
        raise Refused("fix-cpp", f"`{unit.name.name}` has several headers, and no place for a USE")
    return writer.after_line(caller.file, caller.import_point.last, rows, caller.declaration_indent)
