"""The edges that `#if` adds to a body in which every branch is read.

Invariant: any branch of a group may be taken, or none unless it has an `#else`. The edges are
those of jumps, so they hold too where a branch has only a part of a construct.
"""

from typing import final

from fortflow.analysis.accesses.body import Body, Point
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.source.branches import Branch, lies_in, path_to
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import LoopControl
from fortflow.syntax.statements import Do, Stmt


@final
class _Open:
    """A group that the current statement lies in."""

    def __init__(self, branch: Branch, before: Point) -> None:
        self.branch = branch
        self.before = before
        self.is_taken = False  # the given configuration takes one of its branches
        self.ends: list[int] = []  # the last block of each earlier branch


@final
class Conditionals:
    def __init__(self, rec: Recorder) -> None:
        self._rec = rec
        self._open: list[_Open] = []
        self.branch = rec.body.unit.branch  # of the latest statement

    def move_to(self, target: Branch | None) -> None:
        """Leave and enter branches, on the way to a statement in `target`."""
        rec = self._rec
        entered = path_to(target, self.branch)
        self.branch = target
        while self._open and not lies_in(target, self._open[-1].branch):
            top = self._open[-1]
            group = top.branch.group
            top.ends.append(rec.at)
            if entered and entered[0].group is group:
                top.branch = entered.pop(0)
                self._enter(top, "else")
                break
            self._open.pop()
            is_covered = group.complete and len(top.ends) == group.size
            rec.start(top.ends if is_covered else [top.before.block, *top.ends])
            if top.is_taken and not is_covered:
                rec.body.detours.add((top.before.block, rec.at))
            rec.body.conditionals[group] = (top.before, rec.point())
        for branch in entered:
            self._open.append(_Open(branch, rec.point()))
            self._enter(self._open[-1], "then")

    def _enter(self, top: _Open, label: str) -> None:
        rec = self._rec
        rec.start([top.before.block], label)
        top.is_taken |= top.branch.active
        if not top.branch.active:
            rec.body.detours.add((top.before.block, rec.at))


def counts_alike(unit: Unit, stmt: Stmt) -> bool:
    """Tell whether it is a DO in which macros change the first and last value, and no more."""
    line, readings = stmt.line, unit.readings.get(stmt.line, [])
    if not isinstance(stmt, Do) or stmt.control is None or not line.others:
        return False
    if not line.has_all_readings() or any(len(each) != 1 for each in line.others):
        return False
    for other in readings:
        if not isinstance(other, Do) or other.control is None:
            return False
        if other.line.first != line.first or other.line.last != line.last:
            return False
        if other.line.label != line.label or _frame(other.line, other.control) != _frame(
            line, stmt.control
        ):
            return False
    return True


def _frame(line: Line, control: LoopControl) -> str:
    return line.text[: control.variable.end] + "=" + line.text[control.high.end :]


def reached_as_given(body: Body, ends: set[int]) -> set[int]:
    """Return the blocks that the given configuration reaches, where paths stop in `ends`."""
    pending = [body.entry]
    reached = set(pending)
    for block in pending:
        for target in [] if block in ends else body.blocks[block].successors:
            if target not in reached and (block, target) not in body.detours:
                reached.add(target)
                pending.append(target)
    return reached
