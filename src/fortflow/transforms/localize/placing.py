"""Puts copies, constants and their imports into the home.

Invariant: all that is added is private, and is there in every cpp configuration.
"""

from fortflow.edit.edits import Edit, Refused
from fortflow.edit.imports import use_statements
from fortflow.edit.rows import BLANK, Row, code, shifted
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Spelling
from fortflow.edit.units import contains_line
from fortflow.edit.written import KINDS, Written
from fortflow.syntax import declarations as d
from fortflow.transforms.localize.home import Home, preamble_end
from fortflow.transforms.localize.hosts import Host

_GAP = Row(BLANK, "")


def place(home: Home, hosts: list[Host], names: list[str], copies: list[list[Row]]) -> list[Edit]:
    """`names` are those of all that is added."""
    unit, writer, source = home.unit, home.writer, home.loaded.source
    imports = [
        (each, local)
        for host in hosts
        for word, local in host.names.items()
        if word not in host.constants and word not in host.shared
        for each in host.imports[word]
    ]
    declarations = [row for host in hosts for row in host.rows()]
    if unit.kind == d.MODULE and not home.scope.private:
        declarations.append(code(f"{writer.word('private')} :: {', '.join(names)}"))
    own = [stmt.line for stmt in unit.declarations + unit.body]
    first = next((x for x in own if x.file == unit.line.file and not x.flags & KINDS), unit.line)
    indent, outer = Written(source, first).indent, Written(source, unit.end).indent
    edits: list[Edit] = []
    if imports:
        rows = use_statements(writer, imports)
        if unit.line is first and unit.kind == d.PROGRAM and own:  # it has no PROGRAM statement
            edits += writer.before(unit.line, rows)
        else:
            edits += writer.after(unit.line, shifted(rows, indent - outer))
    if declarations:
        edits += writer.after_line(
            unit.line.file, preamble_end(home.loaded, unit), declarations, indent
        )
    rows = []
    opens = not _has_contains(home)
    if opens:
        rows.append(code(writer.word("contains")))
    step = Written(source, unit.contains[-1].line).indent if unit.contains else indent
    sheet = sheet_of(source, unit.end.file)
    spaced = not rows and sheet.row(unit.end.first - 1).kind == BLANK
    for copy in copies:
        moved = shifted(copy, step - outer)
        rows += [*moved, _GAP] if spaced else [_GAP, *moved]
    if opens and unit.end.label:  # not every compiler lets a jump pass CONTAINS
        target = code(writer.word("continue"), label=unit.end.label)
        end = code(Spelling(source, unit.end).slice(0, len(unit.end.text)))
        return edits + writer.replace(unit.end, [target, *rows, end])
    return edits + writer.before(unit.end, rows)


def _has_contains(home: Home) -> bool:
    unit = home.unit
    line = contains_line(home.loaded.tree, unit)
    depths = sheet_of(home.loaded.source, unit.line.file).depths
    depth = depths[unit.line.first]
    if line is not None:
        varies = line.file == unit.line.file and depths[line.first] != depth
    else:
        varies = "contains" in home.inactive_words
    if varies or depths[unit.end.first] != depth:
        reason = f"the CONTAINS or END of {unit.name.name} depends on cpp; move it out of the #if"
        raise Refused("localize-cpp", reason)
    return line is not None
