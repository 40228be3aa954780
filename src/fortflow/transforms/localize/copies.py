"""The text of a copy: the author's own, but for the names and declarations that must change."""

from collections.abc import Mapping

from fortflow.edit.cpp import guarded
from fortflow.edit.edits import Refused
from fortflow.edit.imports import guarded_uses
from fortflow.edit.name_lists import Deletions, combined
from fortflow.edit.occurrences import Occurrence, Role, comments_above
from fortflow.edit.rows import CPP, Row, code, shifted
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.edit.unit_points import UnitPoints
from fortflow.edit.writer import Point
from fortflow.edit.written import Written
from fortflow.project.loaded import Analyses
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.transforms.localize.home import holder
from fortflow.transforms.localize.original import Original
from fortflow.transforms.localize.shields import implicit_rows, shield_rows, written


def like(old: str, new: str) -> str:
    """Return a new name in the case of an old one."""
    if new.startswith(old.lower()) and not old.isupper():
        return old + new[len(old) :]
    return new.upper() if old.isupper() else new


class Copy:
    """`names` has the name of each routine that is copied; `redirected`, the words for them."""

    def __init__(
        self, original: Original, names: Mapping[Analyses, str], redirected: set[str]
    ) -> None:
        self._original = original
        self._source = original.file.loaded.source
        self._writer = original.home.writer
        self._changes: dict[Line, list[Replacement]] = {}
        self._additions: dict[int, list[Row]] = {}  # by the line that they follow
        entries: list[Occurrence] = []
        for word in redirected:
            targets = original.calls[word]
            for each in original.found.get(word, []):
                if each.name in targets:
                    self._rename(each, names[targets[each.name]])
                elif word not in original.required and each.role is not Role.MENTION:
                    entries.append(each)
        dropped = {use.line for use in original.own_uses}
        deletions = Deletions([each for each in entries if each.stmt.line not in dropped])
        self._gone = dict(deletions.whole) | {x: x for x in dropped}
        for line, cuts in deletions.parts.items():
            self._changes.setdefault(line, []).extend(cuts)
        host = original.host
        for word in dict.fromkeys(original.constants):
            assert host is not None
            for each in original.outer(word) if word not in original.imports else []:
                self._rename(each, host.names.get(word, word))
        for word, new in original.renamed.items():
            for each in original.found[word]:
                if each.role is not Role.INNER and holder(each.scope, word) is original.scope:
                    self._rename(each, new)
        bind = original.unit.bind
        if bind[1:] and not original.home.is_module:  # an internal one can have no NAME=
            self._changes.setdefault(original.unit.line, []).append((bind[0].end, bind[-1].end, ""))
        self._name_itself(names[original.routine])
        self._declare(redirected)

    def _rename(self, each: Occurrence, new: str) -> None:
        if new != each.name.name:
            change = (each.name.start, each.name.end, like(written(each.stmt, each.name), new))
            self._changes.setdefault(each.stmt.line, []).append(change)

    def _name_itself(self, new: str) -> None:
        original, unit = self._original, self._original.unit
        for each in [Occurrence(unit, unit.name, Role.OWN, original.scope), *original.own_name()]:
            self._rename(each, new)
        text, spelled = unit.end.text, like(written(unit, unit.name), new)
        rest = "".join(text.lower().split()).removeprefix("end")
        if not rest:  # before Fortran 2008, a contained procedure cannot end with a bare END
            kind = unit.kind.upper() if text.isupper() else unit.kind
            self._changes[unit.end] = [(len(text), len(text), f" {kind} {spelled}")]
        elif rest != unit.kind and new != original.name:
            self._changes[unit.end] = [(len(text) - len(original.name), len(text), spelled)]

    def _declare(self, redirected: set[str]) -> None:
        original, unit = self._original, self._original.unit
        imports = []
        for word, found in original.imports.items():
            outer = original.outer(word)
            spelled = written(outer[0].stmt, outer[0].name) if outer else word
            imports += [(each, spelled) for each in found if word not in redirected]
        if imports:
            rows = guarded_uses(self._writer, imports, unit.branch)
            self._add(self._points(unit).uses, rows)
        shields = shield_rows(original, redirected)
        shields[unit] = implicit_rows(original) + shields.get(unit, []) + self._marks()
        for each, rows in shields.items():
            if rows:
                self._add(self._points(each).top, rows)

    def _marks(self) -> list[Row]:
        """Return the device directives that name it in its module, in their form without a list."""
        rows: list[Row] = []
        for mark in self._original.marks:
            kept = [x for x in mark.clauses if x.name not in ("", "to", "enter", "link", "local")]
            clauses = [mark.line.text[each.start : each.end] for each in kept]
            row = code(" ".join([self._writer.word(mark.name), *clauses]), flags=mark.family)
            rows += guarded([row], mark.line.branch, self._original.unit.branch)
        return rows

    def _reads_alike(self) -> bool:
        """Tell whether lines that are copied as they stand have the same columns in the home."""
        ours, theirs = self._source.options, self._original.home.loaded.source.options
        same = (ours.line_length, ours.debug_lines) == (theirs.line_length, theirs.debug_lines)
        return same or not self._source.fixed

    def _points(self, unit: d.Unit) -> UnitPoints:
        return self._original.home.draft.additions(self._original.file.loaded, unit).points

    def _add(self, point: Point | None, rows: list[Row]) -> None:
        if point is None:
            raise self._original.refuse("cpp", "has no place for a declaration in every build")
        if point.shared is not None:
            reason = f"shares line {point.shared.first}; part it at the `;`"
            raise self._original.refuse("unsupported", reason)
        self._additions.setdefault(point.number, []).extend(shifted(rows, point.indent))

    def rows(self) -> list[Row]:
        """Return it with its comment block, indented from its first statement."""
        unit, loaded = self._original.unit, self._original.file.loaded
        sheet = sheet_of(self._source, loaded.path)
        rows: list[Row] = []
        reached = comments_above(self._source, unit) - 1
        until: Line | None = None  # the end of what is being left out
        verbatim = 0  # the last line that was copied as it stands
        for line in loaded.tree.lines[unit.first : unit.stop]:
            if line.file != loaded.path or line.last <= verbatim:
                continue
            for number in range(reached, line.first) if until is None else ():
                rows += [sheet.row(number)] if number > reached else []
                rows += self._additions.pop(number, [])
            reached = max(reached, line.last)
            until = until or self._gone.get(line)
            if until is not None:
                until = None if line is until else until
                continue
            changes = combined(self._changes.get(line, []))
            try:
                rows.append(Spelling(self._source, line).row(changes))
            except Refused as refused:
                texts = [sheet.file.physical(n) for n in range(line.first, line.last + 1)]
                is_cut = refused.code == "edit-line-length" or not self._reads_alike()
                if changes or is_cut or any(";" in text for text in texts):
                    raise
                rows += [Row(CPP, text, form=sheet.form) for text in texts]
                verbatim = line.last
        return shifted(rows, -Written(self._source, unit.line).indent)
