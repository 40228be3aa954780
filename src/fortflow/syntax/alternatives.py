"""Makes the lines of all cpp branches nest as one program.

Invariant: what remains has the units and constructs of the given configuration, and whole ones
from the other branches. A branch that opens or closes just what the chosen one does becomes
another reading of that one. Any other line that would upset the nesting is UNMATCHED.
"""

from typing import final

from fortflow.source.branches import Branch, implies, lies_in, path_to
from fortflow.source.lines import INACTIVE, UNMATCHED, VARIES, Line
from fortflow.syntax.cursor import NOT_FORTRAN
from fortflow.syntax.lexer import Scanner
from fortflow.syntax.structure import (
    DIVIDES,
    NOT_EXECUTED,
    OPENS,
    Turn,
    add_line,
    add_turn,
    are_alike,
    turn_of,
)


@final
class _Part:
    """A branch, as far as it has been seen."""

    def __init__(self, branch: Branch | None, start: int) -> None:
        self.branch = branch
        self.start = start  # its lines are `start:stop`
        self.stop = start
        self.unmatched: list[Turn] = []
        self.earlier: list[_Part] = []  # of its group

    def structure(self) -> list[Turn]:
        return [turn for turn in self.unmatched if turn.effect != DIVIDES]


@final
class _Nester:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.scanner = Scanner()
        self.parts = [_Part(None, 0)]
        self.folded: set[Line] = set()
        self.has_unmatched = False
        self.extra: list[Turn] = []  # in a run of lines that only a macro or a flag brings
        self.contexts: list[Turn] = []  # the open interface blocks, of any branch

    def run(self) -> list[Line]:
        for index, line in enumerate(self.lines):
            if line.branch is not self.parts[-1].branch:
                self.move_to(line.branch, index)
            self.take(line)
        self.move_to(None, len(self.lines))
        lines = [line for line in self.lines if line not in self.folded]
        if self.has_unmatched:
            _pair_up(self.scanner, lines)
        return lines

    def take(self, line: Line) -> None:
        branch = line.branch
        is_extra = line.flags & INACTIVE != 0 and (branch is None or branch.active)
        if self.extra and not is_extra:
            self.end_extra()
        if branch is None and not is_extra and not self.may_be_interface(line):
            return
        turns = self.extra if is_extra else [] if branch is None else self.parts[-1].unmatched
        turn = add_line(turns, self.scanner, line, bool(self.contexts))
        if turn is not None and turn.what == "interface":
            self.contexts = [turn] if turn.effect == OPENS else []

    def may_be_interface(self, line: Line) -> bool:
        return "nterface" in line.text or "NTERFACE" in line.text

    def end_extra(self) -> None:
        for turn in self.extra:
            turn.line.flags |= UNMATCHED
        self.extra = []

    def move_to(self, target: Branch | None, index: int) -> None:
        self.end_extra()
        parts = self.parts
        entered = path_to(target, parts[-1].branch)
        earlier: list[_Part] = []
        while not lies_in(target, parts[-1].branch):
            part = parts.pop()
            part.stop = index
            group = part.earlier
            group.append(part)
            if entered and part.branch is not None and entered[0].group is part.branch.group:
                earlier = group
            else:
                self.settle(group)
        for branch in entered:
            parts.append(_Part(branch, index))
            parts[-1].earlier, earlier = earlier, []

    def settle(self, group: list[_Part]) -> None:
        chosen = [part for part in group if part.branch is not None and part.branch.chosen]
        kept = chosen[0].structure() if chosen else []
        for part in group:
            if part in chosen:
                for turn in part.unmatched:
                    add_turn(self.parts[-1].unmatched, turn)
            elif kept and are_alike(part.structure(), kept):
                self.fold(part, kept)
            else:
                for turn in part.structure():
                    turn.line.flags |= UNMATCHED
                    self.has_unmatched = True
        self.parts[0].unmatched.clear()

    def fold(self, part: _Part, kept: list[Turn]) -> None:
        lines = [line for line in self.lines[part.start : part.stop] if line not in self.folded]
        self.folded.update(lines)
        pairs = dict(zip([turn.line for turn in part.structure()], kept, strict=True))
        reading: list[Line] = []
        _add_reading(kept[0].line, reading)
        for line in lines:  # each goes with the last structural line before it
            turn = pairs.get(line)
            if turn is not None and turn is not kept[0]:
                reading = []
                _add_reading(turn.line, reading)
            line.flags |= VARIES
            reading.append(line)
            for other in line.others or []:
                reading += other


def _pair_up(s: Scanner, lines: list[Line]) -> None:
    """Restore each IF or DO that opens in one inactive branch and closes in one just like it."""
    open_turns: list[Turn] = []
    hidden: set[Turn] = set()
    for line in lines:
        is_hidden = line.flags & UNMATCHED
        line.flags &= ~UNMATCHED
        turn = turn_of(s, line, False)
        line.flags |= is_hidden
        while line.label and open_turns and open_turns[-1].label == line.label:
            open_turns.pop()
        if turn is None or turn.what in NOT_EXECUTED:
            continue
        if turn.effect == OPENS:
            open_turns.append(turn)
            hidden.update([turn] if is_hidden else [])
            continue
        top = open_turns[-1] if open_turns else None
        if top is not None and top in hidden and _are_twins(top.line.branch, line.branch):
            if is_hidden and turn.what == top.what and turn.what in ("if", "do"):
                line.flags &= ~UNMATCHED
                open_turns.pop().line.flags &= ~UNMATCHED
        elif not is_hidden:
            while open_turns and open_turns[-1] in hidden:
                open_turns.pop()
            if turn.effect != DIVIDES and open_turns and open_turns[-1].what == turn.what:
                open_turns.pop()


def _are_twins(branch: Branch | None, other: Branch | None) -> bool:
    return implies(branch, other) and implies(other, branch)


def _add_reading(line: Line, reading: list[Line]) -> None:
    line.flags |= VARIES
    line.others = [*(line.others or []), reading]


def nest_branches(lines: list[Line]) -> list[Line]:
    return _Nester(lines).run()


def nests_alike(s: Scanner, line: Line, reading: list[Line]) -> bool:
    """Tell whether control can go no way in a reading that it cannot with the line itself."""
    own = turn_of(s, line, False)
    if own is not None and own.what in NOT_EXECUTED:
        return True
    unmatched: list[Turn] = []
    statements = 0
    for each in reading:
        turn = add_line(unmatched, s, each, False)
        statements += not each.flags & NOT_FORTRAN
        if turn is not None and turn.what == "do" and len(reading) > 1 and own is None:
            return False
    if own is None or not unmatched:
        return not unmatched and (own is None or own.effect != DIVIDES)
    return statements == 1 and are_alike(unmatched, [own])
