"""Finds the statements that each directive of a body governs.

Invariant: an extent holds every statement that its directive governs in some configuration,
and never crosses a Fortran construct. One whose END is missing runs as far as it could.
"""

from typing import final

from fortflow.source.branches import Branch, cover, excludes, implies
from fortflow.syntax import directive_table as table
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit


@final
class Extent:
    def __init__(self, directive: s.Directive, first: int, branch: Branch | None, run: int) -> None:
        self.directive = directive
        self.first = first  # the position of the directive in the body
        self.last = -1  # that of its END directive, or else of the last statement that it governs
        self.branch = branch
        self.run = run  # equal for directives with no statement between them
        self.taken: list[Branch | None] = []  # the guards of the statements that it stands before
        self.ends: list[Branch | None] = []  # those of its END directives


@final
class _Level:
    """The statements of one arm of a construct, or the outermost ones."""

    def __init__(self) -> None:
        self.open: dict[tuple[int, str], list[Extent]] = {}  # an END directive may close these
        self.waiting: list[Extent] = []  # for the statement that they stand before
        self.running: list[Extent] = []  # they govern the latest statement or construct
        self.latest: list[Extent] = []  # the blocks that the previous line opened


def directives_at(unit: Unit, stmt: s.Stmt) -> list[s.Directive]:
    """Return what directives a line of the body is, in any configuration."""
    found = [stmt] if isinstance(stmt, s.Directive) else []
    if stmt.line.others is not None and not (isinstance(stmt, s.End) and stmt.implied):
        others = unit.readings.get(stmt.line, [])
        found += [each for each in others if isinstance(each, s.Directive)]
    return found


@final
class Extents:
    def __init__(self, unit: Unit) -> None:
        self.opened: dict[int, list[Extent]] = {}  # by the position of the directive
        self.held: dict[int, list[s.Directive]] = {}  # what no new line may part it from
        self._levels = [_Level()]
        self._run = 0
        for index, stmt in enumerate(unit.body):
            if isinstance(stmt, s.Directive):
                self._hold(index, stmt, self._levels[-1].waiting)
            else:
                self._statement(index, stmt)
            if isinstance(stmt, s.Directive) or stmt.line.others is not None:
                self._directives(index, stmt.line.branch, directives_at(unit, stmt))
        self._finish(self._levels[-1], len(unit.body) - 1)

    def _hold(self, index: int, stmt: s.Stmt, extents: list[Extent]) -> list[Extent]:
        found = [each for each in extents if not excludes(each.branch, stmt.line.branch)]
        if found:
            self.held.setdefault(index, []).extend([each.directive for each in found])
        return found

    def _statement(self, index: int, stmt: s.Stmt) -> None:
        self._run = index + 1
        level = self._levels[-1]
        if isinstance(stmt, (s.Arm, s.End)):
            self._finish(self._levels.pop(), index - 1)
            if isinstance(stmt, s.Arm):
                self._levels.append(_Level())
                return
            level = self._levels[-1]
        elif level.waiting or level.running or level.latest:
            level.running = self._hold(index, stmt, level.waiting)
            for each in level.running:
                each.taken.append(stmt.line.branch)
            level.waiting = [each for each in level.waiting if not cover(each.taken, each.branch)]
            if isinstance(stmt, s.Block):  # a BLOCK is all of the region, unless an END follows
                level.running += level.latest
            level.latest = []
        for each in level.running:
            each.last = index
        if isinstance(stmt, s.Opener):
            self._levels.append(_Level())

    def _finish(self, level: _Level, last: int) -> None:
        for each in level.waiting:
            each.last = max(each.last, each.first)
        for extents in level.open.values():
            for each in extents:
                if each.last < 0:
                    each.last = last

    def _directives(self, index: int, branch: Branch | None, found: list[s.Directive]) -> None:
        level = self._levels[-1]
        level.latest = []
        for name, family in dict.fromkeys([(x.name, x.family) for x in found if x.is_end]):
            self._close(level, index, branch, family, name)
        for directive in found:
            kind = directive.association
            if directive.is_end or kind not in (table.STATEMENT, table.LOOP, table.BLOCK):
                continue
            extent = Extent(directive, index, branch, self._run)
            self.opened.setdefault(index, []).append(extent)
            (level.latest if kind == table.BLOCK else level.waiting).append(extent)
            if kind == table.BLOCK or not directive.known:
                level.open.setdefault((directive.family, directive.name), []).append(extent)

    def _close(
        self, level: _Level, index: int, branch: Branch | None, family: int, name: str
    ) -> None:
        before = [
            each
            for each in level.running
            if each.directive.family == family and each.taken and each.directive.known
            if not excludes(each.branch, branch)
        ]
        optional = [each for each in before if each.directive.name == name]
        if not optional and not self._close_block(level, index, branch, family, name):
            optional = [each for each in before if each.directive.name.startswith(name)]
        for each in optional:
            each.last = index
            self.held.setdefault(index, []).append(each.directive)
            if each in level.waiting and implies(each.branch, branch):
                level.waiting.remove(each)

    def _close_block(
        self, level: _Level, index: int, branch: Branch | None, family: int, name: str
    ) -> bool:
        """Close the innermost block of this name, and those that other branches open for it."""
        stack = level.open.get((family, name), [])
        closed: list[Extent] = []
        for position in range(len(stack) - 1, -1, -1):
            extent = stack[position]
            if excludes(extent.branch, branch):
                continue
            if closed and not _stands_for(extent, closed, branch):
                break
            if extent.ends and (branch is None or any(implies(branch, x) for x in extent.ends)):
                del stack[position]
                continue
            extent.last = index
            extent.ends.append(branch)
            closed.append(extent)
            if cover(extent.ends, extent.branch):
                del stack[position]
        return len(closed) > 0


def _stands_for(extent: Extent, closed: list[Extent], end: Branch | None) -> bool:
    """Tell whether some configuration has this opener in the place of the closed ones."""
    if all(each.first == extent.first or excludes(each.branch, extent.branch) for each in closed):
        return True
    beside = extent.branch is not None and extent.run == closed[-1].run
    return beside and not cover([each.branch for each in closed], end)
