"""Where new statements go that are wanted just before or after one with directives.

Invariant: they never come between a directive and what it governs. They go round both, or the
insertion is refused.
"""

from fortflow.analysis.directives.regions import Regions, enclosing
from fortflow.edit.edits import Refused
from fortflow.project.loaded import LoadedFile
from fortflow.semantics.symbols import Scope
from fortflow.source.branches import lies_in, path_to
from fortflow.source.lines import Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit


class InsertionPoints:
    """Each answer is a physical line to insert after, or None for the place that was wanted."""

    def __init__(self, file: LoadedFile, scope: Scope, unit: Unit) -> None:
        self._body = unit.body
        self._regions = Regions(scope, unit)
        self._lines = file.tree.lines[unit.first : unit.stop]
        self._order = {line: index for index, line in enumerate(self._lines)}
        self._first: dict[Line, int] = {}  # a line that ends loops holds several statements
        self._last: dict[Line, int] = {}
        for index, stmt in enumerate(unit.body):
            self._first.setdefault(stmt.line, index)
            self._last[stmt.line] = index

    def before(self, line: Line) -> int | None:
        if line not in self._first:
            return None
        index = top = self._first[line]
        self._check_nest(index - 1)
        while holding := self._regions.holding(top):
            top = min(self._first[each.line] for each in holding)
            if not all(isinstance(each, s.Directive) for each in self._body[top:index]):
                raise _parted(holding[0])
        if top == index:
            return None
        directive = self._body[top]
        above = path_to(directive.line.branch, line.branch)[:1]
        start = above[0].group.first if above else directive.line.first
        self._check_gap(directive, line, -1, start)
        return start - 1

    def after(self, line: Line) -> int | None:
        if line not in self._last:
            return None
        index = last = self._last[line]
        self._check_nest(index)
        while holding := self._regions.holding(last + 1):
            following = self._body[last + 1]
            if not isinstance(following, s.Directive) or not following.is_end:
                raise _parted(holding[0])
            last += 1
        if last == index:
            return None
        directive = self._body[last]
        below = path_to(directive.line.branch, line.branch)[:1]
        end = below[0].group.last if below else directive.line.last
        self._check_gap(directive, line, 1, end)
        return end

    def block_round(self, line: Line, is_after: bool) -> int | None:
        """Return the position of the innermost BLOCK round the place just beside a statement."""
        index = self._last[line] + 1 if is_after else self._first[line]
        nests = enclosing(self._regions.inside[index]) if index < len(self._body) else []
        return next((each.first for each in nests if isinstance(each.opener, s.Block)), None)

    def governing(self, line: Line) -> list[s.Directive]:
        """Return the directives that would go to the next statement if this one were taken out."""
        index = self._first.get(line)
        if index is None or isinstance(self._body[index], s.Directive):
            return []
        return self._regions.holding(index)

    def _check_nest(self, index: int) -> None:
        """Refuse the place after the END of a loop that a directive has joined to its outer one."""
        inner = self._regions.inside[index] if index >= 0 else None
        outer = None if inner is None else inner.outer
        if inner and outer and inner.end is self._body[index] and outer.directive is None:
            for directive in self._regions.holding(inner.first):
                if directive in self._regions.holding(outer.first):
                    raise _parted(directive)

    def _check_gap(self, directive: s.Stmt, line: Line, step: int, edge: int) -> None:
        """Refuse to pass a directive and its `#if` if that passes other code or leaves a branch."""
        own = directive.line
        position = self._order[own] + step
        beyond = self._lines[position] if 0 <= position < len(self._lines) else line
        is_inside = min(edge, own.first) <= beyond.first <= max(edge, own.last)
        if own.file != line.file or not lies_in(own.branch, line.branch):
            raise _parted(directive)
        if beyond.file == line.file and is_inside:
            raise _parted(directive)


def _parted(directive: s.Stmt) -> Refused:
    reason = f"the text would part the directive at line {directive.line.first} from what it "
    return Refused("edit-directive", reason + "governs; insert it outside both")
