"""Matching the constructs of one unit's body.

Invariant: whatever statements arrive, the body is well nested once `finish` has run, and
each costs constant time. Where the nesting had to be guessed, the unit is `irregular`.
"""

from typing import Final, final

from fortflow.source.lines import INACTIVE, SENTINEL, Line
from fortflow.source.problems import SourceError
from fortflow.syntax.declarations import Data, Unit
from fortflow.syntax.lexer import ParseError
from fortflow.syntax.statements import (
    Arm,
    Associate,
    Block,
    Concurrent,
    Directive,
    Do,
    End,
    If,
    ImageConstruct,
    Opaque,
    Opener,
    Select,
    Stmt,
)
from fortflow.syntax.unparsed import opaque

# Analyses take time in proportion to the depth for each statement, so it needs a bound.
MAX_CONSTRUCT_DEPTH: Final = 2000

_CONSTRUCT_OF_ARM: Final = {
    "else": "if",
    "else if": "if",
    "else where": "where",
    "case": "case",
    "case default": "case",
    "type is": "type",
    "class is": "type",
    "class default": "type",
    "rank": "rank",
    "rank default": "rank",
}


def changes_meaning(stmt: Stmt) -> bool:
    """Tell whether it opens a scope, or a construct that takes only some statements."""
    if isinstance(stmt, Select):
        return stmt.what != "case"
    if isinstance(stmt, If):
        return stmt.masked
    return isinstance(stmt, (Block, Associate, Concurrent))


@final
class Problems:
    """The opaque statements of a file. Some are found long after their line was passed."""

    def __init__(self) -> None:
        self._found: dict[int, list[Opaque]] = {}

    def report(self, index: int, line: Line, reason: str) -> Opaque:
        statement = opaque(line, reason)
        self._found.setdefault(index, []).append(statement)
        return statement

    def in_order(self) -> list[Opaque]:
        return [statement for index in sorted(self._found) for statement in self._found[index]]


@final
class _Construct:
    def __init__(self, opener: Opener, index: int, label: int, outer: list[Stmt]) -> None:
        self.line = opener.line
        self.changes_meaning = changes_meaning(opener)
        self.index = index
        self.label = label  # that ends a DO, or 0
        self.outer = outer  # the declarations in force around it
        self.arms = ""  # which arms it still takes
        if isinstance(opener, If):
            self.arms = "where" if opener.masked else "if"
            self.ending = "end where" if opener.masked else "end if"
        elif isinstance(opener, Do):
            self.ending = "end do"
        elif isinstance(opener, Select):
            self.arms = opener.what
            self.ending = "end select"
        elif isinstance(opener, Concurrent):
            self.ending = "end forall" if opener.forall else "end do"
        elif isinstance(opener, ImageConstruct):
            self.ending = "end critical" if opener.verb == "critical" else "end team"
        else:
            self.ending = "end associate" if isinstance(opener, Associate) else "end block"


@final
class Body:
    """A unit while its statements arrive."""

    def __init__(self, unit: Unit, problems: Problems) -> None:
        self.unit = unit
        self.declarations = unit.declarations  # of the innermost BLOCK, or of the unit
        self.started = False  # an executable statement has been seen
        self.specifying = True  # none has been seen in the innermost BLOCK or the unit
        self._problems = problems
        self._open: list[_Construct] = []
        self._endings: dict[str, int] = {}  # how many open constructs wait for each
        self._labels: dict[int, int] = {}

    def arms(self) -> str:
        """Return which arms the innermost construct takes."""
        return self._open[-1].arms if self._open else ""

    def awaits(self, ending: str) -> bool:
        return self._endings.get(ending, 0) > 0

    def add(self, statement: Stmt) -> None:
        self.unit.body.append(statement)
        self.started = True
        self.specifying = False

    def declare(self, statement: Stmt) -> None:
        """Add a specification statement. Directives just before it are among the declarations."""
        body = self.unit.body
        if body and self.specifying:
            start = len(body)
            while start and isinstance(body[start - 1], Directive):
                start -= 1
            if not isinstance(statement, Data):  # which may stand anywhere
                self.declarations += body[start:]
                del body[start:]
        self.declarations.append(statement)

    def open(self, opener: Opener, index: int, label: int) -> None:
        if len(self._open) == MAX_CONSTRUCT_DEPTH:
            message = f"constructs nest more than {MAX_CONSTRUCT_DEPTH:,} deep"
            raise SourceError(opener.line.file, opener.line.first, message)
        self.add(opener)
        construct = _Construct(opener, index, label, self.declarations)
        self._open.append(construct)
        self._count(construct, 1)
        if isinstance(opener, Block):
            self.unit.blocks[len(self.unit.body) - 1] = opener
            self.declarations = opener.declarations
            self.specifying = True

    def arm(self, arm: Arm, verb: str) -> None:
        if self.arms() != _CONSTRUCT_OF_ARM[verb]:
            raise ParseError(f"{verb.upper()} matches no construct")
        is_certain = arm.line.branch is self._open[-1].line.branch and not arm.line.flags & INACTIVE
        if is_certain and not arm.values and verb.startswith("else"):
            self._open[-1].arms = ""
        self.add(arm)

    def close(self, end: End, ending: str) -> None:
        if not self.awaits(ending):
            raise ParseError(f"{ending.upper()} matches no construct")
        while self._open[-1].ending != ending:
            self._abandon(end.line)
        label = self._open[-1].label
        if label and label != end.line.label:
            self._report(self._open[-1])
        self._pop(end)

    def reach_label(self, line: Line) -> None:
        """End the loops whose last statement has just been added."""
        while self._labels.get(line.label, 0) > 0:
            if self._open[-1].label == line.label:
                self._pop(End(line, [], True))
            else:
                self._abandon(line)

    def finish(self, line: Line) -> None:
        while self._open:
            self._abandon(line)

    def _abandon(self, line: Line) -> None:
        self._report(self._open[-1])
        self._pop(End(line, [], True))

    def _report(self, construct: _Construct) -> None:
        missing = f"label {construct.label}" if construct.label else construct.ending.upper()
        self._problems.report(construct.index, construct.line, f"its {missing} is missing")
        self.unit.loose = True
        self.unit.irregular |= not construct.line.flags & INACTIVE

    def _pop(self, end: End) -> None:
        construct = self._open.pop()
        self._count(construct, -1)
        own = construct.line
        is_apart = own.branch is not end.line.branch and not own.others
        if construct.changes_meaning and (is_apart or own.flags & SENTINEL):
            self.unit.loose = self.unit.split = True
        self.declarations = construct.outer
        self.add(end)

    def _count(self, construct: _Construct, change: int) -> None:
        self._endings[construct.ending] = self._endings.get(construct.ending, 0) + change
        if construct.label:
            self._labels[construct.label] = self._labels.get(construct.label, 0) + change
