"""A recipe's own insertions, replacements and deletions, turned into edits.

Invariant: all the requests about one line are planned together, and apply or are refused as
one. Text next to the action of `if (c) x = 1` stays under its condition, and no label that
could be a target is lost. No edit parts a directive from its statement.
"""

from typing import Final

from fortflow.edit.edits import (
    AFTER,
    BEFORE,
    DECLARATION,
    INSTEAD,
    TRAILING,
    BadEdits,
    Edit,
    Refused,
)
from fortflow.edit.hoisting import as_construct
from fortflow.edit.insertion_points import InsertionPoints
from fortflow.edit.labels import labels_named
from fortflow.edit.memos import memo
from fortflow.edit.rows import CODE, CPP, Row, code, shifted, with_label
from fortflow.edit.snippets import Snippet, rank_of
from fortflow.edit.spelling import Spelling, decoded
from fortflow.edit.writer import Writer
from fortflow.edit.written import Written
from fortflow.project.loaded import Analyses
from fortflow.source.lines import ANY_DIRECTIVE, Line
from fortflow.syntax import statements as syntax
from fortflow.syntax.declarations import Unit
from fortflow.syntax.walk import is_format, own_statements

Part = tuple[syntax.Stmt, int, int]  # a guard or an action, and its span in the line's text

WITHIN: Final = -1  # a place: among the declarations of the unit that is the only part


class Request:
    """`text` is to go at a `place` of `parts[part]`. With none, INSTEAD deletes it."""

    def __init__(
        self, owner: Analyses, parts: list[Part], part: int, place: int, text: Snippet
    ) -> None:
        self.owner = owner
        self.parts = parts
        self.part = part
        self.place = place
        self.text = text
        self.stmt = parts[0][0]
        self.line = self.stmt.line
        self.group: object = self if place == WITHIN else self.line  # is done or refused as one


class _Labels:
    """What the labels of one unit are for."""

    def __init__(self, unit: Unit) -> None:
        self.executable = {stmt.line for stmt in unit.body}
        self.ending_loops: set[int] = set()
        self.targets: set[int] = set()  # it errs toward too many
        for stmt in own_statements(unit):
            if isinstance(stmt, syntax.End) and stmt.implied:
                self.ending_loops.add(stmt.line.label)
            elif not isinstance(stmt, (syntax.Do, syntax.Concurrent)):
                self.targets.update(labels_named(stmt))


_labels = memo(64)(_Labels)
points_in = memo(64)(InsertionPoints)


class LinePlanner:
    """Each request comes with the rows that stay there. It raises `Refused` or `BadEdits`."""

    def __init__(self, writer: Writer, requests: list[tuple[Request, list[Row]]]) -> None:
        first = requests[0][0]
        assert first.owner.scope.unit is not None
        self._unit = first.owner.scope.unit
        self._owner = first.owner
        self._source = first.owner.file.source
        self._writer = writer
        self._line = line = first.line
        self._parts = first.parts
        self._rows: dict[tuple[int, int], list[Row]] = {}
        for request, rows in requests:
            key = (request.part, request.place)
            if request.place == INSTEAD and key in self._rows:
                start = self._source.files[line.file].line_starts()[line.first - 1]
                edit = Edit(line.file, start, start, "")
                raise BadEdits(
                    edit, decoded(self._source, line.file), "a statement is replaced twice"
                )
            if rows or request.place == INSTEAD:
                self._rows.setdefault(key, []).extend(rows)

    def edits(self, replaced: set[Line]) -> list[Edit]:
        """`replaced` has all the lines that the change replaces or deletes."""
        writer, line, stmt = self._writer, self._line, self._parts[0][0]
        inward = isinstance(stmt, (syntax.End, syntax.Arm)) or (
            line.label != 0 and line.text.lower() == "continue" and self._ends_loop()
        )
        above = self._rows.pop((0, BEFORE), [])
        edits = self._insert(BEFORE, shifted(above, writer.step * inward)) if above else []
        if len(self._parts) > 1:
            if self._rows:
                edits += writer.replace(line, self._labelled(self._construct(0)))
            return edits
        if (0, INSTEAD) in self._rows:
            self._check_governed(self._rows[0, INSTEAD], replaced)
            rows = self._labelled(self._rows[0, INSTEAD])
            edits += writer.replace(line, rows) if rows else writer.delete(line)
        if below := self._rows.get((0, AFTER)):
            inward = isinstance(stmt, (syntax.Opener, syntax.Arm))
            edits += self._insert(AFTER, shifted(below, writer.step * inward))
        return edits

    def _check_governed(self, rows: list[Row], replaced: set[Line]) -> None:
        """A directive that stays must get one statement, or a loop for its loop."""
        texts = [row.text for row in rows if row.kind == CODE and not row.flags & ANY_DIRECTIVE]
        is_loop = isinstance(self._parts[0][0], syntax.Do)
        if len(texts) == 1 or (is_loop and texts and texts[0].lower().startswith("do ")):
            return
        points = points_in(self._owner.file, self._owner.scope, self._unit)
        for directive in points.governing(self._line):
            if directive.line not in replaced:
                reason = f"the directive at line {directive.line.first} would govern something "
                raise Refused("edit-directive", reason + "else; replace or delete it too")

    def _insert(self, place: int, rows: list[Row]) -> list[Edit]:
        """Comments and other directives may stand between a directive and its statement."""
        line, writer, number = self._line, self._writer, None
        if any(row.kind == CODE and not row.flags & ANY_DIRECTIVE for row in rows):
            points = points_in(self._owner.file, self._owner.scope, self._unit)
            number = points.before(line) if place == BEFORE else points.after(line)
        if number is not None:
            return writer.after_line(line.file, number, rows, Written(self._source, line).indent)
        if place == BEFORE:
            return writer.before(line, rows)
        rank = rank_of(self._parts[0][0]) or DECLARATION
        return writer.after(line, rows, rank if rank < DECLARATION else TRAILING)

    def _construct(self, part: int) -> list[Row]:
        """Return a guard and its action as a construct, with all that was asked for in them."""
        stmt, start, end = self._parts[part]
        own = self._rows.get((part, INSTEAD))
        if own is None:
            own = [code(Spelling(self._source, self._line).slice(start, end))]
        before, after = self._rows.get((part, BEFORE), []), self._rows.get((part, AFTER), [])
        if part + 1 == len(self._parts):
            return before + own + after
        inner = after + self._construct(part + 1)
        if not own:
            return before + inner
        return [*before, *own[:-1], *as_construct(self._writer, stmt, own[-1].text, inner)]

    def _ends_loop(self) -> bool:
        return self._line.label in _labels(self._unit).ending_loops

    def _labelled(self, rows: list[Row]) -> list[Row]:
        """Give the statement's label to what replaces it."""
        label, stmt = self._line.label, self._parts[0][0]
        if not label or any(row.label == label for row in rows):
            return rows
        labels = _labels(self._unit)
        real = [i for i, row in enumerate(rows) if row.kind == CPP or row.kind == CODE]
        free = [i for i in real if rows[i].kind == CODE and not rows[i].flags and not rows[i].label]
        if not free and (is_format(stmt) or self._line not in labels.executable):
            return rows
        spare = code(self._writer.word("continue"), label=label)
        if self._ends_loop() and (len(real) > 1 or real != free):
            if label in labels.targets:
                reason = f"the label {label} ends a loop and is jumped to; end the loop with END DO"
                raise Refused("edit-label", reason)
            return [*rows, spare]
        last = isinstance(stmt, syntax.End) or is_format(stmt)
        if not free or (not last and free[0] != real[0]):
            return [spare, *rows]
        index = free[-1] if last else free[0]
        return [*rows[:index], with_label(rows[index], label), *rows[index + 1 :]]
