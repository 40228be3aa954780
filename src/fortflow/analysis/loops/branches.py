"""The cpp branches of a routine, as the arms of choices that may go either way.

Invariant: the arms nest with the routine's constructs. An `#if` that holds only a part of a
construct gives no arms, and each of its statements is optional.
"""

from typing import final

from fortflow.analysis.accesses.conditionals import counts_alike
from fortflow.analysis.loops.statements import always_assigns
from fortflow.analysis.loops.structure import Branch
from fortflow.source import branches as cpp
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit


@final
class Branches:
    """`under` is a branch that is known to be taken."""

    def __init__(self, unit: Unit, under: cpp.Branch | None) -> None:
        self.settled: set[Line] = set()  # the DOs whose other readings it rules out
        self.arms: list[Branch] = []  # in the order in which they open
        self.optional: set[Line] = set()
        self.varying: list[int] = []  # the statements that are, or nest, otherwise in some build
        cutting = cutting_groups(unit)
        opened: list[tuple[cpp.Branch, Branch]] = []
        latest: dict[cpp.Group, list[Branch]] = {}
        base = current = unit.line.branch
        is_cut = False
        for index, stmt in enumerate(unit.body):
            line = stmt.line
            if line.branch is not current:
                while opened and not cpp.lies_in(line.branch, opened[-1][0]):
                    opened.pop()[1].stop = index
                for branch in cpp.path_to(line.branch, current):
                    if branch.group not in cutting:
                        arm = Branch(index, len(unit.body))
                        self.add(arm, branch, latest.setdefault(branch.group, []))
                        opened.append((branch, arm))
                current = line.branch
                path = [each for each in cpp.path_to(current, base) if each.group in cutting]
                is_cut = any(under is None or not cpp.implies(under, each) for each in path)
            if under is not None and cpp.implies(under, current) and has_only_rivals(stmt, under):
                self.settled.add(line)
            elif is_cut or (line.flags & VARIES and not counts_alike(unit, stmt)):
                self.optional.add(line)
                is_other = line.flags & VARIES and not always_assigns(unit, stmt)
                if is_other or isinstance(stmt, (s.Opener, s.Arm, s.End)):
                    self.varying.append(index)

    def add(self, arm: Branch, branch: cpp.Branch, earlier: list[Branch]) -> None:
        arm.follows = earlier[-1] if earlier else None
        earlier.append(arm)
        arm.is_default = branch.group.complete and len(earlier) == branch.group.size
        arm.tests = [(branch.test, branch.wanted)] if branch.test else []
        before = branch.previous
        while before is not None:
            arm.tests.append((before.test, not before.wanted))
            before = before.previous
        self.arms.append(arm)


def has_only_rivals(stmt: s.Stmt, branch: cpp.Branch | None) -> bool:
    """Tell whether it is a DO, and its other readings are all in branches that exclude one."""
    others = stmt.line.others
    if not isinstance(stmt, s.Do) or stmt.control is None or not others or branch is None:
        return False
    return all(len(row) == 1 and cpp.excludes(row[0].branch, branch) for row in others)


def cutting_groups(unit: Unit) -> set[cpp.Group]:
    found: set[cpp.Group] = set()
    openers: list[cpp.Branch | None] = []
    for stmt in unit.body:
        own = stmt.line.branch
        if isinstance(stmt, s.Opener):
            openers.append(own)
        elif isinstance(stmt, (s.Arm, s.End)):
            first = openers.pop() if isinstance(stmt, s.End) else openers[-1]
            if first is not own:
                found.update([b.group for b in cpp.path_to(own, first) + cpp.path_to(first, own)])
    return found
