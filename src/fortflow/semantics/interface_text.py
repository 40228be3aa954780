"""Statements as the text of an interface, and back.

Invariant: a line comes back with its flags, its cpp branch and its other readings, but without
its position. A line that has none of those is written as it is.
"""

from typing import Final, final

from fortflow.source.branches import Branch, Group
from fortflow.source.lines import ANY_DIRECTIVE, FIXED, INACTIVE, SENTINEL, UNTOLD, VARIES, Line
from fortflow.syntax.declarations import Unit
from fortflow.syntax.parser import parse

_MARK: Final = "\0"  # begins a row that is more than a statement. A letter follows:
_BRANCH: Final = "b"  # the next branch; they are numbered from 1
_LINE: Final = "l"
_READING: Final = "r"  # the start of another reading of the last line
_IN_READING: Final = "o"
_KEPT: Final = ANY_DIRECTIVE | INACTIVE | VARIES | UNTOLD | SENTINEL


@final
class InterfaceText:
    def __init__(self) -> None:
        self._rows: list[str] = []
        self._numbers: dict[Branch | None, int] = {None: 0}

    def add(self, line: Line, text: str) -> None:
        if line.branch is None and not line.flags & _KEPT:
            self._rows.append(text)
            return
        self._add(_LINE, line, text)
        for reading in line.others or []:
            self._rows.append(_MARK + _READING)
            for other in reading:
                self._add(_IN_READING, other, other.text)

    def add_to(self, unit: Unit, text: str) -> None:
        """Add a statement that is compiled whenever the unit is."""
        made = Line(text, 0, unit.line.flags & (INACTIVE | FIXED))
        made.branch = unit.branch
        self.add(made, text)

    def joined(self) -> str:
        return "\n".join(self._rows)

    def _add(self, letter: str, line: Line, text: str) -> None:
        number = self._number(line.branch)
        self._rows.append(f"{_MARK}{letter}{line.flags & (_KEPT | FIXED)} {number} {text}")

    def _number(self, start: Branch | None) -> int:
        numbers = self._numbers
        pending = [start]
        while pending:
            branch = pending[-1]
            if branch is None or branch in numbers:
                pending.pop()
            elif branch.outer not in numbers or branch.previous not in numbers:
                pending += [branch.outer, branch.previous]
            else:
                numbers[branch] = len(numbers)
                links = f"{numbers[branch.outer]} {numbers[branch.previous]} {branch.group.size}"
                bits = [branch.group.complete, branch.wanted, branch.chosen, branch.active]
                digits = "".join(["1" if bit else "0" for bit in bits])
                self._rows.append(f"{_MARK}{_BRANCH}{links} {digits} {branch.test}")
        return numbers[start]


def is_guarded(text: str) -> bool:
    """Tell whether only some configurations have the unit that a text holds."""
    return text.startswith(_MARK + _BRANCH)


def is_plain(text: str) -> bool:
    """Tell whether every configuration has each statement of a text, in one reading."""
    return _MARK not in text


def is_active(text: str) -> bool:
    """Tell whether the given configuration has that unit."""
    start = text.find(_MARK + _LINE) + 2
    return not is_guarded(text) or not int(text[start : text.find(" ", start)]) & INACTIVE


def parse_unit(text: str, fixed: bool) -> Unit:
    flags = FIXED if fixed else 0
    lines: list[Line] = []
    branches: list[Branch | None] = [None]
    reading: list[Line] = []
    for row in text.split("\n"):
        if not row.startswith(_MARK):
            lines.append(Line(row, 0, flags))
        elif row[1] == _BRANCH:
            branches.append(_branch(row[2:].split(" ", 4), branches))
        elif row[1] == _READING:
            reading = []
            lines[-1].others = [*(lines[-1].others or []), reading]
        else:
            own, number, rest = row[2:].split(" ", 2)
            line = Line(rest, 0, int(own))
            line.branch = branches[int(number)]
            (lines if row[1] == _LINE else reading).append(line)
    return parse(lines).units[0]


def _branch(fields: list[str], branches: list[Branch | None]) -> Branch:
    previous = branches[int(fields[1])]
    group = Group("", 0, branches[int(fields[0])]) if previous is None else previous.group
    branch = Branch(group, previous, 0)
    group.size = int(fields[2])
    group.complete, branch.wanted, branch.chosen, branch.active = [c == "1" for c in fields[3]]
    branch.test = fields[4]
    return branch
