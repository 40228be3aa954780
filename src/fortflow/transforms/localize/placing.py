"""Puts copies, constants and their imports into the home.

Invariant: all that is added is private, and stands under the conditions that it was given.
"""

from typing import NamedTuple

from fortflow.edit.edits import Edit, Refused
from fortflow.edit.imports import guarded_uses
from fortflow.edit.rows import BLANK, Row, code, shifted
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Spelling
from fortflow.edit.units import contains_line
from fortflow.edit.written import KINDS, Written
from fortflow.source.branches import Branch
from fortflow.source.lines import SENTINEL, VARIES
from fortflow.syntax import declarations as d
from fortflow.transforms.localize.home import Home, preamble_end
from fortflow.transforms.localize.hosts import Host

_GAP = Row(BLANK, "")


Conditions = tuple[Branch | None, ...]


class Addition(NamedTuple):
    """A copy of a routine, which is compiled if all its conditions hold."""

    name: str
    rows: list[Row]
    conditions: Conditions


def place(home: Home, hosts: dict[Host, Branch | None], copies: list[Addition]) -> list[Edit]:
    """Each host comes with the branch of the home in which its constants are needed."""
    unit, writer, source = home.unit, home.writer, home.loaded.source
    imports: list[Row] = []
    declarations: list[Row] = []
    names: dict[Conditions, list[str]] = {}
    for copy in copies:
        names.setdefault(copy.conditions, []).append(copy.name)
    for host, branch in hosts.items():
        added = {word: name for word, name in host.names.items() if word not in host.shared}
        wanted = [(x, added[w]) for w in added if w not in host.constants for x in host.imports[w]]
        within = host.unit.branch
        imports += home.under(guarded_uses(writer, wanted, within), branch, within)
        declarations += home.under(host.rows(), branch, within)
        for word, name in added.items():
            if any(each.flags & SENTINEL for each in host.imports.get(word, [])):
                raise host.varies(word)
            for guard in host.guards(word):
                names.setdefault((branch, guard or within), []).append(name)
    for conditions, own_names in names.items() if unit.kind == d.MODULE else []:
        row = code(f"{writer.word('private')} :: {', '.join(own_names)}")
        declarations += [] if home.scope.private else home.under([row], *conditions)
    own = [stmt.line for stmt in unit.declarations + unit.body]
    first = next((x for x in own if x.file == unit.line.file and not x.flags & KINDS), unit.line)
    indent, outer = Written(source, first).indent, Written(source, unit.end).indent
    edits: list[Edit] = []
    if imports:
        if unit.line is first and unit.kind == d.PROGRAM and own:  # it has no PROGRAM statement
            edits += writer.before(unit.line, imports)
        else:
            edits += writer.after(unit.line, shifted(imports, indent - outer))
    if declarations:
        edits += writer.after_line(
            unit.line.file, preamble_end(home.loaded, unit), declarations, indent
        )
    rows: list[Row] = []
    opens = not _has_contains(home)
    if opens:
        rows.append(code(writer.word("contains")))
    step = Written(source, unit.contains[-1].line).indent if unit.contains else indent
    sheet = sheet_of(source, unit.end.file)
    spaced = not rows and sheet.row(unit.end.first - 1).kind == BLANK
    for copy in copies:
        moved = home.under(shifted(copy.rows, step - outer), *copy.conditions)
        rows += [*moved, _GAP] if spaced else [_GAP, *moved]
    if opens and unit.end.label:  # not every compiler lets a jump pass CONTAINS
        target = code(writer.word("continue"), label=unit.end.label)
        end = code(Spelling(source, unit.end).slice(0, len(unit.end.text)))
        return edits + writer.replace(unit.end, [target, *rows, end])
    return edits + writer.before(unit.end, rows)


def _has_contains(home: Home) -> bool:
    unit = home.unit
    line = contains_line(unit)
    if (
        any(each.branch is not unit.branch for each in (unit.line, unit.end))
        or unit.end.flags & VARIES
    ):
        reason = f"the header or END of {unit.name.name} depends on cpp; move it out of the #if"
        raise Refused("localize-cpp", reason)
    return line is not None
