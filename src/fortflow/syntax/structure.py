"""What one line does to the nesting of constructs, definitions and units, judged by itself."""

from typing import Final, final

from fortflow.source.lines import Line
from fortflow.syntax import characters as ch
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.cursor import NOT_FORTRAN
from fortflow.syntax.keywords import Phrase, after_construct_name, classify
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.parse_headers import header

OPENS: Final = 0
CLOSES: Final = 1
DIVIDES: Final = 2  # an arm

UNIT: Final = "unit"
NOT_EXECUTED: Final = (UNIT, "type", "interface", "enum", "enumeration type")


@final
class Turn:
    def __init__(self, line: Line, effect: int, what: str, label: int = 0) -> None:
        self.line = line
        self.effect = effect
        self.what = what  # as it follows END
        self.label = label  # that ends a DO


def turn_of(s: Scanner, line: Line, in_interface: bool) -> Turn | None:
    if line.flags & NOT_FORTRAN:
        return None
    s.load(line)
    phrase = classify(s, after_construct_name(s.text))
    code = phrase.code
    if code == kw.ASSIGNMENT:
        return None
    if code == kw.END_CONSTRUCT or code == kw.END_DEFINITION:
        return Turn(line, CLOSES, phrase.text.removeprefix("end "))
    if code == kw.END_UNIT:
        return Turn(line, CLOSES, UNIT)
    if code == kw.ARM:
        return Turn(line, DIVIDES, "")
    if code == kw.DO:
        return Turn(line, OPENS, "do", s.digits() if s.at_digit() else 0)
    what = _opened(s, phrase)
    if not what and code >= kw.INTRINSIC_TYPE and _is_header(s, in_interface):
        what = UNIT
    return Turn(line, OPENS, what) if what else None


def _opened(s: Scanner, phrase: Phrase) -> str:
    code = phrase.code
    if code == kw.IF or code == kw.WHERE or code == kw.FORALL:
        rest = s.line.text[ch.skip_brackets(s.text, s.start) :].strip().lower()
        return phrase.text if rest == ("then" if code == kw.IF else "") else ""
    if code == kw.SELECT:
        return "select"
    if code == kw.INTERFACE:
        return "interface"
    if code == kw.ASSOCIATE or code == kw.BLOCK or code == kw.IMAGE_CONSTRUCT or code == kw.ENUM:
        return phrase.text.removeprefix("change ")
    return "type" if phrase.text == "type" and s.kind != tk.OPEN else ""


def _is_header(s: Scanner, in_interface: bool) -> bool:
    s.load(s.line)
    try:
        unit = header(s, not s.text.startswith("moduleprocedure"))
    except ParseError:
        return False
    return unit is not None and not (in_interface and unit.kind == "module procedure")


def add_turn(unmatched: list[Turn], turn: Turn) -> None:
    """Add it to those that are unmatched so far, or take away the one that it matches."""
    top = unmatched[-1] if unmatched and unmatched[-1].effect == OPENS else None
    if top is None or turn.effect == OPENS:
        unmatched.append(turn)
    elif turn.effect == CLOSES:
        if top.what == turn.what:
            unmatched.pop()
        else:
            unmatched.append(turn)


def add_line(unmatched: list[Turn], s: Scanner, line: Line, in_interface: bool) -> Turn | None:
    """Add what a line does, which may be to end loops by its label."""
    turn = turn_of(s, line, in_interface)
    ended = False
    while line.label and unmatched and unmatched[-1].label == line.label:
        unmatched.pop()
        ended = True
    if turn is not None and not (ended and turn.effect == CLOSES):
        add_turn(unmatched, turn)
    return turn


def are_alike(turns: list[Turn], others: list[Turn]) -> bool:
    if len(turns) != len(others):
        return False
    for turn, other in zip(turns, others, strict=True):
        if turn.effect != other.effect or turn.what != other.what or turn.label != other.label:
            return False
    return True
