"""Takes unused names out of declarations and USE statements, and keeps the comments."""

from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.edits import Edit
from fortflow.edit.name_lists import check_line, without
from fortflow.edit.writer import Writer
from fortflow.edit.written import interrupted, written_of
from fortflow.project.loaded import LoadedFile
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Stmt


class _Group:
    """Findings that share statements, and so one fix."""

    def __init__(self, file: LoadedFile) -> None:
        self.file = file
        self.hits: list[Hit] = []
        self.gone: dict[Stmt, set[Name | None]] = {}  # None stands for the whole statement


def drop_entries(fixer: Fixer, hits: list[Hit]) -> None:
    """The subject of each hit is its file, and the statements that list its name."""
    groups: dict[Stmt, _Group] = {}
    for hit in hits:
        file, entries = hit.subject
        known = dict.fromkeys(groups[stmt] for stmt, _ in entries if stmt in groups)
        *smaller, group = sorted(known, key=lambda each: len(each.gone)) or [_Group(file)]
        for other in smaller:
            group.hits += other.hits
            group.gone |= other.gone
            groups.update(dict.fromkeys(other.gone, group))
        group.hits.append(hit)
        for stmt, name in entries:
            group.gone.setdefault(stmt, set()).add(name)
            groups[stmt] = group
    for group in dict.fromkeys(groups.values()):
        with fixer.fixing(*group.hits) as fix:
            for stmt, names in group.gone.items():
                fix.edits += _drop(group.file, fixer.draft.writer(group.file), stmt, names)


def _drop(file: LoadedFile, writer: Writer, stmt: Stmt, names: set[Name | None]) -> list[Edit]:
    line = stmt.line
    check_line(file, line)
    if written_of(file.source, line).open_ended:
        raise interrupted(line)
    cuts = None if None in names else without(stmt, set(filter(None, names)))
    return writer.replace(line, []) if cuts is None else writer.change(line, cuts)
