"""A loop's body as the parts between which it can be cut.

Invariant: a part is a statement, a construct or a cpp conditional, with the directives that
govern it and the comments above it.
"""

from bisect import bisect_right

from fortflow.edit.edits import Edit, Refused
from fortflow.edit.rows import Row, shifted
from fortflow.edit.written import check_not_included, interrupted, unusual, written_of
from fortflow.source.branches import Group, path_to
from fortflow.source.lines import ANY_DIRECTIVE, Line
from fortflow.syntax.walk import is_format
from fortflow.transforms.reshape.counted import Counted, is_continue


class Parts:
    def __init__(self, loop: Counted) -> None:
        self.loop, self.routine = loop, loop.routine
        edited = loop.routine.edited
        nest = edited.constructs[loop.stmt]
        self.firsts: list[int] = []  # statements
        for index in range(loop.first + 1, loop.stop):
            group = self._group(index)
            is_free = edited.inside[index] is nest and not edited.regions.holding(index)
            if not self.firsts or (is_free and (not group or group is not self._group(index - 1))):
                self.firsts.append(index)
        self.every = list(range(len(self.firsts)))

    def __len__(self) -> int:
        return len(self.firsts)

    def at(self, position: int) -> int:
        return bisect_right(self.firsts, position // 2) - 1

    def idle(self) -> set[int]:
        stmts = [self.routine.stmts[index] for index in self.firsts]
        return {
            part
            for part, stmt in enumerate(stmts)
            if (is_continue(stmt) or is_format(stmt)) and self._last(part) == self.firsts[part]
        }

    def _group(self, index: int) -> Group | None:
        path = path_to(self.routine.stmts[index].line.branch, self.loop.line.branch)
        return path[0].group if path else None

    def _last(self, part: int) -> int:
        return (self.firsts[part + 1] if part + 1 < len(self) else self.loop.stop) - 1

    def after(self, part: int, rows: list[Row]) -> list[Edit]:
        """Insert rows, whose indents count from the margin, after a part."""
        writer, index = self.routine.writer, self._last(part)
        line, group = self.routine.stmts[index].line, self._group(index)
        if group is not None:
            return writer.after_line(group.file, group.last, rows, 0)
        if line.flags & ANY_DIRECTIVE:
            return writer.after_line(line.file, line.last, rows, 0)
        return writer.after(line, shifted(rows, -writer.indent_of(line)))

    def why_fixed(self) -> Refused | None:
        """Return why the parts cannot change places, if they cannot."""
        try:
            self.line_ends()
        except Refused as refused:
            return refused
        return None

    def line_ends(self) -> list[int]:
        """Return the last line of the DO, and then of each part. No other statement shares it."""
        found = [self._end(self.loop.line)]
        for part in range(len(self)):
            index = self._last(part)
            group = self._group(index)
            if group is not None:
                check_not_included(group.file, self.routine.edited.file)
            found.append(group.last if group else self._end(self.routine.stmts[index].line))
        return found

    def _end(self, line: Line) -> int:
        check_not_included(line.file, self.routine.edited.file)
        written = written_of(self.routine.edited.source, line)
        if written.open_ended:
            raise interrupted(line)
        if written.after >= 0:
            raise unusual(line)
        return line.last
