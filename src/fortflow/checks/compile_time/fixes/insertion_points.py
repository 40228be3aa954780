"""Puts statements where a routine begins to run, and USE statements and procedures in it.

Invariant: the statements come after every declaration and before every executable statement, in
every cpp configuration, and no jump within the routine reaches them.
"""

import re
from collections.abc import Sequence
from typing import Final

from fortflow.checks.compile_time.fixes.declarations import check_unconditional
from fortflow.edit.branches import conditional_lines, declaring_words
from fortflow.edit.caller import Caller
from fortflow.edit.edits import LEADING, TRAILING, Edit, Refused
from fortflow.edit.rows import BLANK, COMMENT, Row, code, shifted
from fortflow.edit.sheet import sheet_of
from fortflow.edit.units import contains_line
from fortflow.semantics.lookup import declare_formulas
from fortflow.source.inactive import code_of
from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import PROGRAM, Unit

_SPECIFICATION: Final = re.compile(
    r"\s*(?:$|#(?!\s*include)|[^=]*::|(?:use|implicit|parameter|data|common|save|external|intrinsic"
    r"|dimension|equivalence|namelist|integer|real|double|complex|logical|character|type)"
    r"(?:\s+[a-z/]|\s*$|\s*[,*]|\s*\(.*\)\s*(?:[a-z]|$)))"
)
_ASSIGNMENT: Final = re.compile(r"[\s\d]*[\w%]+\s*(?:\([^=]*\))?\s*=(?!.*::)")


def at_start(caller: Caller, rows: Sequence[Row]) -> list[Edit]:
    """Insert where the routine begins to run, and after each ENTRY among its statements."""
    unit, writer = caller.unit, caller.writer
    formulas = declare_formulas(caller.scope)
    running = [
        stmt
        for stmt in unit.body
        if not isinstance(stmt, s.Entry)
        and getattr(stmt, "verb", "") != "format"
        and stmt not in formulas.values()
    ]
    first = (
        running[0].line if running else contains_line(caller.routine.file.tree, unit) or unit.end
    )
    begun = caller.index[running[0]] if running else len(unit.body)
    _check_header(caller)
    if caller.scope.open or unit.irregular or re.search(r"\bentry\b", caller.inactive):
        reason = f"where `{unit.name.name}` begins to run cannot be seen; add its include files"
        raise Refused("fix-position", reason)
    for name in formulas.keys() - caller.scope.symbols.keys():
        reason = f"`{name}` may be an array or a statement function; add the missing modules"
        raise Refused("fix-position", reason)
    edits = _ranked(_before_first(caller, first, rows, 0 if running else writer.step), LEADING)
    for entry in unit.entries:
        if caller.index[entry] > begun:
            edits += writer.after(entry.line, rows)
    return edits


def in_block(caller: Caller, block: s.Block, rows: Sequence[Row]) -> list[Edit]:
    """Insert where a BLOCK construct begins to run."""
    position = caller.index[block]
    nest, first = caller.inside[position], caller.unit.body[position + 1].line
    if nest is not None and (nest.concurrent or nest.regions):
        raise Refused("fix-region", "its BLOCK runs in parallel; declare it in the routine")
    if conditional_lines(caller.source, caller.file, block.line.first, first.first):
        raise _unclear(caller)
    last = block.declarations[-1]
    return _ranked(caller.writer.after(getattr(last, "end", last.line), rows), LEADING)


def _ranked(edits: list[Edit], rank: int) -> list[Edit]:
    """Order insertions among those of other fixes, which may add declarations at the same point."""
    return [e if e.weak else Edit(e.file, e.start, e.end, e.text, rank) for e in edits]


def declaring_lines(text: str) -> str:
    """Return the lines of inactive code that may be declarations."""
    lines = [line for line in text.split("\n") if ";" in line or not _ASSIGNMENT.match(line)]
    return "\n".join(line for line in lines if declaring_words(line))


def _before_first(caller: Caller, first: Line, rows: Sequence[Row], shift: int) -> list[Edit]:
    source, file = caller.source, caller.file
    if first.file != file:
        raise Refused("edit-in-include", f"the first statement is in the include file {first.file}")
    sheet, indent = sheet_of(source, file), caller.spelling(first).indent + shift
    previous = source.lines[sheet.indices[first] - 1]
    if previous is not first and previous.file == file and previous.last == first.first:
        if caller.cpp_depth(first) or first.flags & SENTINEL:
            raise _unclear(caller)
        return caller.writer.before(first, rows)
    switches = set(conditional_lines(source, file, caller.unit.line.first, first.first))
    last = first.first - 1  # the last line that declares
    while last > caller.unit.line.last and (
        last in switches or last in sheet.inactive or sheet.row(last).kind in (BLANK, COMMENT)
    ):
        last -= 1
    level = sheet.depths[caller.unit.line.first]
    opening = last  # the last line before it that is in no cpp branch
    while sheet.depths[opening] > level:
        opening -= 1
    hidden = [b for b in source.inactive if b.file == file and opening < b.first < first.first]
    for branch in hidden:
        if declaring_lines(code_of(source, branch)):
            last = max(last, branch.last)
    while sheet.depths[last] > level:
        last += 1
    passed = "\n".join(code_of(source, branch) for branch in hidden if branch.first <= last)
    if last >= first.first or not all(map(_SPECIFICATION.match, passed.split("\n"))):
        raise _unclear(caller)
    return caller.writer.after_line(file, last, rows, indent)


def _unclear(caller: Caller) -> Refused:
    name = caller.unit.name.name
    reason = f"a cpp branch of `{name}` may hold both declarations and statements; split it"
    return Refused("fix-cpp", reason)


def _is_headless(unit: Unit) -> bool:
    first = unit.declarations[:1] + unit.body[:1]
    return unit.kind == PROGRAM and any(stmt.line is unit.line for stmt in first)


def _check_header(caller: Caller) -> None:
    """Refuse a routine that another configuration begins at another line."""
    source, unit = caller.source, caller.unit
    depths = sheet_of(source, caller.file).depths
    own = depths[unit.line.first : unit.end.last + 1] if unit.line.file == caller.file else [0]
    if min(own) < own[0]:
        raise _unclear(caller)


def at_end(caller: Caller, procedure: Sequence[Row]) -> list[Edit]:
    """Add a procedure after CONTAINS."""
    writer, end = caller.writer, caller.unit.end
    rows = shifted(procedure, writer.step)
    contains = contains_line(caller.routine.file.tree, caller.unit)
    if contains is not None:
        check_unconditional(caller, contains)
        return writer.before(end, rows)
    if "contains" in caller.inactive_words or end.label:
        raise Refused("fix-position", "its CONTAINS is in a cpp branch, or its END has a label")
    last = code(caller.spelling(end).slice(0, len(end.text)))
    # Replacing END makes a second fix wait for this CONTAINS.
    return writer.replace(end, [code(writer.word("contains")), *rows, last])


def at_head(caller: Caller, rows: Sequence[Row]) -> list[Edit]:
    """Insert where a USE statement may stand."""
    unit, writer = caller.unit, caller.writer
    if _is_headless(unit):
        return _ranked(writer.before(unit.line, rows), TRAILING)
    return writer.after(unit.line, shifted(rows, 0 if writer.fixed else writer.step))
