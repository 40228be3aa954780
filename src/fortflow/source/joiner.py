"""The text of one statement, gathered from its rows.

Invariant: each character is looked at once, in a state that says whether it is inside a
character or Hollerith constant. So `!`, `;`, `&` and blanks have their meaning only outside
one, and a Hollerith constant comes out as an ordinary quoted string.
"""

from typing import Final, final

from mypy_extensions import i64

from fortflow.source.branches import Branch, Group
from fortflow.source.lines import FIXED, Line
from fortflow.source.origins import MarkedText, Origins, pinned
from fortflow.source.rows import (
    AMPERSAND,
    BANG,
    BLANK,
    FORM_FEED,
    LOWER,
    NINE,
    TAB,
    ZERO,
    Rows,
    skip_blanks,
)

_QUOTE: Final = 34
_APOSTROPHE: Final = 39
_SEMICOLON: Final = 59
_H: Final = 104

_LABEL_DIGITS: Final = 5
_COUNT_DIGITS: Final = 6
_CONTEXT: Final = 12  # characters enough to tell whether a Hollerith count is one


@final
class Joiner:
    """Gathers statements, or else directives, and appends them to `lines`."""

    def __init__(self, origins: Origins, lines: list[Line], fixed: bool, directives: bool) -> None:
        self._origins = origins
        self._lines = lines
        self._fixed = fixed
        self._statements = not directives
        self._squeeze = fixed and not directives
        self._text = MarkedText()
        self.open = False  # a statement has begun
        self.continued = False  # its last row ended in `&`
        self.gap = False  # a blank is due before any more text
        self.quote = ""  # of the character constant that is open
        self.flags = 0
        self._hollerith = 0  # characters still owed to the Hollerith constant that is open
        self._label = 0
        self._path = ""
        self._first = 0
        self._last = 0
        self._address = 0
        self._branch: Branch | None = None
        self.passed: list[Group] = []  # those with a directive since its last row

    def begin(self, rows: Rows, start: i64, label: int) -> None:
        self.open = True
        self.flags = FIXED if self._squeeze else 0
        self._label = label
        self._path = rows.path
        self._first = self._last = rows.number
        self._address = rows.address(start)
        self._branch = rows.branch

    def finish(self) -> None:
        if not self.open:
            return
        out = self._text
        if self._hollerith:
            out.add("'", pinned(out.marks[-1]))
        elif self._label and not out.size:
            out.add("continue", pinned(self._address))  # jumps to the label must still land
        if out.size:
            text = out.joined()
            line = Line(text.rstrip(" \t\f") if self.quote else text, self._label, self.flags)
            line.file = self._path
            line.first = self._first
            line.last = self._last
            line.branch = self._branch
            line.attach(self._origins, out.marks)
            self._lines.append(line)
            out.clear()
        self.open = self.continued = self.gap = False
        self.quote = ""
        self._hollerith = 0

    def take(self, rows: Rows, start: i64, stop: i64, padding: int, flags: int) -> None:
        """Add one row's text to the open statement. A `;` finishes it and begins another."""
        text = rows.text
        self.continued = False
        self._touch(rows, flags)
        if self._hollerith:
            start = self._take_hollerith(rows, start, stop, padding)
        elif self.quote:
            start = self._take_string(rows, start, start, stop, padding)
        elif not self._text.size:
            start = self._take_label(text, start, stop)

        at = start  # text[start:at] is plain code that is yet to be added
        while at < stop:
            at = next_special(text, start, at, stop, self._fixed)
            if at == stop:
                break
            code = ord(text[at])
            if code == BANG:
                break
            if code == AMPERSAND:
                after = skip_blanks(text, at + 1, stop)
                if after == stop or ord(text[after]) == BANG:
                    self.continued = True
                    break
                at += 1
            elif code in (_APOSTROPHE, _QUOTE):
                quote = text[at]
                close = -1 if self._squeeze else text.find(quote, at + 1, stop)
                if close >= 0:
                    at = close + 1
                    continue
                self._take_code(rows, start, at)
                self._close_gap()
                self.quote = quote
                start = at = self._take_string(rows, at, at + 1, stop, padding)
            elif code in (TAB, FORM_FEED):
                self._take_code(rows, start, at)
                self.gap = True
                start = at = at + 1
            elif not self._statements:
                at += 1
            elif code == _SEMICOLON:
                self._take_code(rows, start, at)
                self.finish()
                self.begin(rows, at, 0)
                self._touch(rows, flags)
                start = at = self._take_label(text, at + 1, stop)
            else:
                self._take_code(rows, start, at)
                start = at
                at += 1
                if self._begin_hollerith(rows.address(start)):
                    start = at = self._take_hollerith(rows, at, stop, padding)
        self._take_code(rows, start, at)

    def _touch(self, rows: Rows, flags: int) -> None:
        self.flags |= flags
        if rows.path == self._path:
            self._last = max(self._last, rows.number + rows.extra)

    def _take_label(self, text: str, start: i64, stop: i64) -> i64:
        start = at = skip_blanks(text, start, stop)
        label = 0
        while at < stop and at - start < _LABEL_DIGITS and ZERO <= ord(text[at]) <= NINE:
            label = label * 10 + ord(text[at]) - ZERO
            at += 1
        if not label or self._label or not self._statements:
            return start
        if at < stop and ord(text[at]) not in (BLANK, TAB, AMPERSAND):
            return start
        self._label = label
        return at

    def _take_code(self, rows: Rows, start: i64, stop: i64) -> None:
        """Add text that starts and ends outside constants. Blanks at its ends become gaps."""
        text = rows.text
        while start < stop and ord(text[start]) == BLANK:
            start += 1
            self.gap = True
        if start == stop:
            return
        end = stop
        while ord(text[end - 1]) == BLANK:
            end -= 1
        self._close_gap()
        self._copy(rows, start, end, self._squeeze)
        self.gap = end < stop

    def _close_gap(self) -> None:
        out = self._text
        if self.gap and out.size and not self._squeeze:
            out.parts.append(" ")  # needs no mark: it takes the place just after the last text
            out.size += 1
        self.gap = False

    def _copy(self, rows: Rows, start: i64, stop: i64, squeeze: bool) -> None:
        if rows.marks is not None:
            self._text.copy(rows.text, rows.marks, start, stop, squeeze)
        else:
            part = rows.text[start:stop]
            self._text.add(part.replace(" ", "") if squeeze else part, rows.base + start)

    def _constant_stop(self, text: str, start: i64, stop: i64) -> i64:
        """Return where a constant that outlasts this row breaks off."""
        if not self._fixed:
            end = stop
            while end > start and ord(text[end - 1]) in (BLANK, TAB):
                end -= 1
            if end > start and ord(text[end - 1]) == AMPERSAND:
                self.continued = True
                return end - 1
        return stop

    def _take_string(self, rows: Rows, start: i64, inside: i64, stop: i64, padding: int) -> int:
        """Add the open string as far as this row has it, and return where the code goes on."""
        close = rows.text.find(self.quote, inside, stop)
        if close >= 0:
            self.quote = ""
            self._copy(rows, start, close + 1, False)
            return close + 1
        self._copy(rows, start, self._constant_stop(rows.text, inside, stop), False)
        self._text.add(" " * padding, pinned(rows.address(stop)))
        return stop

    def _begin_hollerith(self, address: int) -> bool:
        """At an `H`: if the text so far ends in a count, turn that into an opening quote."""
        out = self._text
        if not out.size or (self.gap and not self._fixed):
            return False
        tail = "".join([part[-_CONTEXT:] for part in out.parts[-_CONTEXT:]])
        before = tail.rstrip("0123456789")
        digits = len(tail) - len(before)
        if not 0 < digits <= _COUNT_DIGITS or not int(tail[-digits:]):
            return False
        head = "".join([part[:_CONTEXT] for part in out.parts[:_CONTEXT]])
        if not hollerith_may_follow(head, before, self._label != 0):
            return False
        self._hollerith = int(tail[-digits:])
        self.gap = False
        if before.endswith("'"):  # in a FORMAT; two strings side by side would read as one
            out.replace_tail(digits, ",")
            out.add("'", pinned(address))
        else:
            out.replace_tail(digits, "'")
        return True

    def _take_hollerith(self, rows: Rows, start: i64, stop: i64, padding: int) -> int:
        text = rows.text
        out = self._text
        end = start + self._hollerith
        if end >= stop or (not self._fixed and skip_blanks(text, end, stop) == stop):
            end = min(end, self._constant_stop(text, start, stop))
        self._hollerith -= end - start
        apostrophe = text.find("'", start, end)
        while apostrophe >= 0:
            self._copy(rows, start, apostrophe + 1, False)
            start = apostrophe  # so that it is copied twice
            apostrophe = text.find("'", start + 1, end)
        self._copy(rows, start, end, False)
        address = rows.address(end - 1)
        if self._hollerith and padding:
            blanks = min(self._hollerith, padding)
            address = pinned(rows.address(stop))
            out.add(" " * blanks, address)
            self._hollerith -= blanks
        if self._hollerith:
            return stop
        out.add("'", address)
        after = skip_blanks(text, end, stop)
        if after < stop and text[after] == "'":
            out.add(",", pinned(address))
        return end


def next_special(text: str, start: i64, at: i64, stop: i64, fixed: bool) -> i64:
    """Find the next quote, `!`, `;`, `&`, tab, form feed, or `H` that may follow a count."""
    while at < stop:
        code = ord(text[at])
        if code <= _APOSTROPHE:
            if code != BLANK and code in (BANG, AMPERSAND, _APOSTROPHE, _QUOTE, TAB, FORM_FEED):
                break
        elif code == _SEMICOLON:
            break
        elif code | LOWER == _H:
            before = at - 1
            while fixed and before >= start and ord(text[before]) == BLANK:
                before -= 1
            if before < start or ZERO <= ord(text[before]) <= NINE:
                break
        at += 1
    return at


def hollerith_may_follow(head: str, before: str, labelled: bool) -> bool:
    """Say whether digits and an `H` begin a constant, from the statement's start and their left."""
    head = head.replace(" ", "").lower()
    before = before.rstrip(" ").lower()
    last = before[-1:]
    if labelled and head.startswith("format("):
        return not last.isalpha() or last in "xp"  # commas are often left out
    if last == "*":  # a repeat count, unless it is a length, as in `REAL*8 HX`
        return head.startswith("data") or not before[:-1].rstrip(" ")[-1:].isalpha()
    return last != "" and last in "(),=/+-.<>["
