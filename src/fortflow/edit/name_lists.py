"""Takes names out of USE, PUBLIC, EXTERNAL, type and MODULE PROCEDURE lists, and interfaces.

Invariant: a list never stays behind empty, since a bare `use m` or `public` means much more.
"""

from collections.abc import Container, Iterable

from fortflow.edit.edits import Edit, Refused
from fortflow.edit.occurrences import Occurrence, Role
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.edit.writer import Writer
from fortflow.edit.written import Written, check_not_included, unusual, varies
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import FIXED, VARIES, Line
from fortflow.syntax import declarations as d
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Stmt


def _listed(stmt: Stmt) -> list[Name]:
    if isinstance(stmt, d.Declaration):
        return [entity.name for entity in stmt.entities]
    assert isinstance(stmt, (d.Use, d.Binding))
    return [name for name, _ in stmt.items]


def without(stmt: Stmt, gone: Container[Name]) -> list[Replacement] | None:
    """Return what takes entries out of a statement, or None if all of it must go."""
    text, names = stmt.line.text, _listed(stmt)
    kept = [index for index, name in enumerate(names) if name not in gone]
    if not kept and not (isinstance(stmt, d.Use) and not stmt.only):
        return None
    tail = kept[-1] + 1 if kept else 0
    cuts: list[Replacement] = []
    for index in range(tail):
        if names[index] in gone:
            start = names[index].start
            start = cuts.pop()[0] if cuts and cuts[-1][1] == start else start
            cuts.append((start, names[index + 1].start, ""))
    line = stmt.line
    for index, (start, end, _) in enumerate(cuts if line.flags & FIXED else []):
        # The text has no blanks, so those after the comma go only if the cut runs past them.
        if line.locate(end - 1).line == line.locate(end).line:
            cuts[index] = (start, end + 1, text[end])
    if tail < len(names):
        bracketed = isinstance(stmt, d.Declaration) and stmt.type is None
        bracketed = bracketed and text.lower().startswith("parameter")
        cuts.append((text.rindex(",", 0, names[tail].start), len(text) - bracketed, ""))
    return cuts


def combined(replacements: Iterable[Replacement]) -> list[Replacement]:
    """Sort cuts and new names. A cut that runs into a name that changes becomes part of that."""
    result: list[Replacement] = []
    for start, end, text in sorted(set(replacements)):
        if result and start < result[-1][1]:
            start = result.pop()[0]
        result.append((start, end, text))
    return result


class Deletions:
    """What dropping some entries comes to: runs of whole statements, and parts of others."""

    def __init__(self, entries: Iterable[Occurrence]) -> None:
        self.whole: list[tuple[Line, Line]] = []
        self.parts: dict[Line, list[Replacement]] = {}
        self.emptied: list[d.Interface] = []
        names: dict[Stmt, set[Name]] = {}
        blocks: dict[d.Interface, None] = {}
        for entry in entries:
            names.setdefault(entry.stmt, set()).add(entry.name)
            if entry.block is not None:
                blocks[entry.block] = None
        gone: dict[Stmt, None] = {}
        for stmt, listed in names.items():
            cuts = None if isinstance(stmt, d.Unit) else without(stmt, listed)
            if cuts is None:
                gone[stmt] = None
            else:
                self.parts[stmt.line] = cuts
        for block in blocks:
            if all(member in gone for member in block.members):
                self.emptied.append(block)
                for member in block.members:
                    del gone[member]
        for stmt in [*gone, *self.emptied]:
            last = stmt.end if isinstance(stmt, (d.Unit, d.Interface)) else stmt.line
            self.whole.append((stmt.line, last))

    def edits(self, loaded: LoadedFile, writer: Writer) -> list[Edit]:
        """Return those for the whole statements. A caller may have more to add to `parts`."""
        edits: list[Edit] = []
        for first, last in self.whole:
            if first is last:
                edits += writer.delete(first)
            else:
                check_run(loaded, first, last)
                edits.append(cut_lines(loaded, first.first, last.last))
        return edits


def check_entry(loaded: LoadedFile, entry: Occurrence) -> None:
    """Raise `Refused` if an entry cannot be dropped."""
    stmt, block = entry.stmt, entry.block
    check_line(loaded, stmt.line)
    if entry.role is Role.INTERFACE and isinstance(stmt, d.Unit):
        check_run(loaded, stmt.line, stmt.end)
    if block is not None:
        check_run(loaded, block.line, block.end)
        lines = [member.line for member in block.members]
        if any(e.branch is not block.line.branch or e.flags & VARIES for e in lines):
            reason = f"the interface block at line {block.line.first} has cpp branches; split it"
            raise Refused("edit-conditional-part", reason)


def check_line(loaded: LoadedFile, line: Line) -> None:
    check_not_included(line.file, loaded.path)
    if Spelling(loaded.source, line).has_macro:
        raise Refused("edit-in-macro", f"line {line.first} uses a macro; write it out in full")
    if line.flags & VARIES:
        raise varies(line)


def check_run(loaded: LoadedFile, first: Line, last: Line) -> None:
    """Raise `Refused` unless the statements have their lines, and any cpp groups, to themselves."""
    check_not_included(first.file, loaded.path)
    check_not_included(last.file, loaded.path)
    source = loaded.source
    start, end = Written(source, first), Written(source, last)
    if start.before >= 0 or end.after >= 0:
        raise unusual(first)
    if first.branch is not last.branch or start.open_ended or end.open_ended:
        reason = f"a cpp branch cuts lines {first.first}-{last.last}; let it hold all or none"
        raise Refused("edit-conditional-part", reason)


def cut_lines(loaded: LoadedFile, first: int, last: int) -> Edit:
    sheet = sheet_of(loaded.source, loaded.path)
    end = min(sheet.starts[last], len(sheet.file.decoded))
    return Edit(loaded.path, sheet.starts[first - 1], end, "")
