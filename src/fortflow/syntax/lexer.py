"""Tokens, made one at a time.

Invariant: scanning never fails. What is no token has the kind `BAD`, which no rule accepts.
Fortran has no reserved words and fixed form has no blanks, so only the parser knows where a
keyword ends. It can therefore restart the scanner at any offset.
"""

from typing import Final, final

from mypy_extensions import i64

from fortflow.source.lines import FIXED, Line
from fortflow.syntax import characters as ch
from fortflow.syntax.characters import (
    closing_quote,
    fold,
    in_name,
    is_digit,
    is_double_colon,
    is_letter,
    is_quote,
    match_phrase,
    skip_blanks,
    skip_digits,
    skip_exponent,
    skip_letters,
    skip_name,
)
from fortflow.syntax.expressions import BOZ, CHARACTER, INTEGER, LOGICAL, REAL, Name

# Kinds of token.
END: Final = 0
BAD: Final = 1
NAME: Final = 2
LITERAL: Final = 3
OPEN: Final = 4
CLOSE: Final = 5
OPEN_SQUARE: Final = 6
CLOSE_SQUARE: Final = 7
CLOSE_ARRAY: Final = 8  # `/)`
CLOSE_CHEVRON: Final = 9  # `>>>`
COMMA: Final = 10
COLON: Final = 11
EQUALS: Final = 12
ARROW: Final = 13
PERCENT: Final = 14
QUESTION: Final = 15
AT: Final = 16
AMPERSAND: Final = 17
MARK: Final = 18  # `..` or `.nil.`
NOT: Final = 19
# The kind of a binary operator is its precedence, except that SLASH binds like STAR.
DEFINED: Final = 20
EQUIVALENT: Final = 21
OR: Final = 22
AND: Final = 23
COMPARE: Final = 24
CONCATENATE: Final = 25
SIGN: Final = 26
STAR: Final = 27
SLASH: Final = 28
POWER: Final = 29

MAX_LABEL: Final = 99999

_DOTTED: Final = {
    ".and.": (AND, ".and."),
    ".or.": (OR, ".or."),
    ".not.": (NOT, ".not."),
    ".eqv.": (EQUIVALENT, ".eqv."),
    ".neqv.": (EQUIVALENT, ".neqv."),
    ".xor.": (EQUIVALENT, ".xor."),
    ".eq.": (COMPARE, "=="),
    ".ne.": (COMPARE, "/="),
    ".lt.": (COMPARE, "<"),
    ".le.": (COMPARE, "<="),
    ".gt.": (COMPARE, ">"),
    ".ge.": (COMPARE, ">="),
    ".true.": (LITERAL, ".true."),
    ".false.": (LITERAL, ".false."),
    ".nil.": (MARK, ".nil."),
}


class ParseError(Exception):
    """The statement is not understood. The argument is the reason."""


@final
class Scanner:
    """The current token of the current statement."""

    def __init__(self) -> None:
        self.line = Line("")
        self.text = ""  # folded
        self.fixed = False
        self.kind: i64 = END
        self.start: i64 = 0
        self.end: i64 = 0
        self.previous: i64 = 0  # where the token before this one ended
        self.value = ""  # of a name, literal, operator or mark
        self.type = ""  # of a literal
        self.kind_start: i64 = 0  # the span of a literal's kind, which may be empty
        self.kind_end: i64 = 0
        # The expression parser's measures of nesting.
        self.brackets: i64 = 0
        self.depth: i64 = 0
        self.deepest: i64 = 0
        # One string for each name saves memory, and later look-ups reuse its hash.
        self.spellings: dict[str, str] = {}
        # What the rules about large arrays would otherwise search every tree for.
        self.implied_dos: set[Line] = set()
        self.parenthesised: set[Line] = set()

    def load(self, line: Line) -> None:
        """Turn to another statement. There is no token until `seek`."""
        self.line = line
        self.text = fold(line.text)
        self.fixed = line.flags & FIXED != 0
        self.brackets = 0
        self.depth = 0
        self.deepest = 0

    def seek(self, at: i64) -> None:
        self.end = at
        self.advance()

    def advance(self) -> None:
        text = self.text
        self.previous = self.end
        at = skip_blanks(text, self.end)
        char = ord(text[at])
        self.start = at
        self.end = at + 1
        if is_letter(char) or char == ch.DOLLAR:
            end = skip_name(text, at + 1)
            if is_quote(ord(text[end])) and self._prefixed_string(end):
                return
            self.kind = NAME
            self.end = end
            word = text[at:end]
            self.value = self.spellings.setdefault(word, word)
        elif char == ch.COMMA:
            self.kind = COMMA
        elif char == ch.OPEN:
            self.kind = OPEN
        elif char == ch.CLOSE:
            self.kind = CLOSE
        elif at == len(text) - ch.PADDING:
            self.kind = END
            self.end = at
        elif is_digit(char):
            self._number()
        elif char == ch.COLON:
            self.kind = COLON
        else:
            self._punctuation(char, ord(text[at + 1]))

    def _operator(self, kind: i64, value: str) -> None:
        self.kind = kind
        self.value = value
        self.end = self.start + len(value)

    def _punctuation(self, char: i64, following: i64) -> None:
        if char == ch.EQUALS:
            if following == ch.EQUALS:
                self._operator(COMPARE, "==")
            elif following == ch.GREATER:
                self._operator(ARROW, "=>")
            else:
                self.kind = EQUALS
        elif char == ch.ASTERISK:
            if following == ch.ASTERISK:
                self._operator(POWER, "**")
            else:
                self._operator(STAR, "*")
        elif char == ch.PLUS:
            self._operator(SIGN, "+")
        elif char == ch.MINUS:
            self._operator(SIGN, "-")
        elif char == ch.PERCENT:
            self.kind = PERCENT
        elif char == ch.DOT:
            self._dot(following)
        elif is_quote(char):
            self._string(self.start)
        elif char == ch.SOLIDUS:
            self._slash(following)
        elif char == ch.LESS:
            if following == ch.GREATER:
                self._operator(COMPARE, "/=")
            else:
                self._operator(COMPARE, "<=" if following == ch.EQUALS else "<")
        elif char == ch.GREATER:
            if following == ch.GREATER and ord(self.text[self.start + 2]) == ch.GREATER:
                self._operator(CLOSE_CHEVRON, ">>>")
            else:
                self._operator(COMPARE, ">=" if following == ch.EQUALS else ">")
        elif char == ch.OPEN_SQUARE:
            self.kind = OPEN_SQUARE
        elif char == ch.CLOSE_SQUARE:
            self.kind = CLOSE_SQUARE
        elif char == ch.QUESTION:
            self.kind = QUESTION
        elif char == ch.AT:
            self.kind = AT
        else:
            self.kind = AMPERSAND if char == ch.AMPERSAND else BAD

    def _slash(self, following: i64) -> None:
        if following == ch.SOLIDUS:
            self._operator(CONCATENATE, "//")
        elif following == ch.EQUALS:
            self._operator(COMPARE, "/=")
        elif self.peek() == ch.CLOSE:
            self.kind = CLOSE_ARRAY
            self.end = skip_blanks(self.text, self.end) + 1
        else:
            self._operator(SLASH, "/")

    def _dot(self, following: i64) -> None:
        if is_digit(following):
            self._number()
            return
        if following == ch.DOT:
            self._operator(MARK, "..")
            return
        text = self.text
        first = skip_blanks(text, self.end)
        last = skip_name(text, first)
        dot = skip_blanks(text, last)
        if not is_letter(ord(text[first])) or ord(text[dot]) != ch.DOT:
            self.kind = BAD
            return
        self.end = dot + 1
        word = text[self.start : self.end]
        if len(word) != last - first + 2:
            word = "." + text[first:last] + "."
        known = _DOTTED.get(word)
        if known is None:
            self.kind = DEFINED
            self.value = word
            return
        self.kind, self.value = known
        if self.kind == LITERAL:
            self.type = LOGICAL
            self._kind_suffix()

    def _number(self) -> None:
        text = self.text
        at = skip_digits(text, self.start)
        char = ord(text[at])
        if char == ch.UNDERSCORE and is_quote(ord(text[at + 1])):
            self._prefixed_string(at + 1)
            return
        self.type = INTEGER
        if char == ch.DOT:
            after = skip_letters(text, at + 1)
            if after == at + 1 or ord(text[after]) != ch.DOT:  # not `1.eq.2`
                self.type = REAL
                at = skip_digits(text, at + 1)
        self.kind = LITERAL
        self.end = skip_exponent(text, at)
        if self.end > at:
            self.type = REAL
        self.value = text[self.start : self.end]
        self._kind_suffix()

    def _kind_suffix(self) -> None:
        text = self.text
        self.kind_start = self.kind_end = 0
        if ord(text[self.end]) == ch.UNDERSCORE and in_name(ord(text[self.end + 1])):
            self.kind_start = self.end + 1
            self.end = self.kind_end = skip_name(text, self.kind_start)

    def _prefixed_string(self, quote: i64) -> bool:
        """Scan `kind_'text'` or `z'ff'`, if the word before the quote makes it one."""
        last = ord(self.text[quote - 1])
        if last == ch.UNDERSCORE:
            self._string(quote)
            self.kind_start = self.start
            self.kind_end = quote - 1
            return True
        if quote == self.start + 1 and _is_radix(last):
            self._string(quote)
            self._boz(chr(last))
            return True
        return False

    def _string(self, quote: i64) -> None:
        text = self.text
        close = closing_quote(text, quote)
        if close < 0:
            self.kind = BAD
            return
        self.kind = LITERAL
        self.type = CHARACTER
        self.kind_start = self.kind_end = 0
        self.end = close + 1
        doubled = "''" if ord(text[quote]) == ch.APOSTROPHE else '""'
        self.value = self.line.text[quote + 1 : close].replace(doubled, text[quote])
        if _is_radix(ord(text[close + 1])) and not in_name(ord(text[close + 2])):
            self.end += 1
            self._boz(text[close + 1])

    def _boz(self, radix: str) -> None:
        self.type = BOZ
        self.value = ("z" if radix == "x" else radix) + "'" + self.value.lower() + "'"

    def peek(self) -> int:
        """Return the first character of the next token."""
        return ord(self.text[skip_blanks(self.text, self.end)])

    def at_keyword_argument(self) -> bool:
        """Does `name =` stand here?"""
        if self.kind != NAME:
            return False
        at = skip_blanks(self.text, self.end)
        if ord(self.text[at]) != ch.EQUALS:
            return False
        following = ord(self.text[at + 1])
        return following != ch.EQUALS and following != ch.GREATER

    def accept(self, kind: i64) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def accept_phrase(self, phrase: str) -> bool:
        end = match_phrase(self.text, self.start, phrase, self.fixed)
        if end < 0:
            return False
        self.seek(end)
        return True

    def accept_double_colon(self) -> bool:
        if not is_double_colon(self.text, self.start):
            return False
        self.advance()
        self.advance()
        return True

    def expect(self, kind: i64) -> None:
        if self.kind != kind:
            raise self.unexpected()
        self.advance()

    def expect_phrase(self, phrase: str) -> None:
        if not self.accept_phrase(phrase):
            raise self.unexpected()

    def finish(self) -> None:
        if self.kind != END:
            raise self.unexpected()

    def word(self) -> str:
        """Take a name, and return its spelling."""
        value = self.value
        self.expect(NAME)
        return value

    def name(self) -> Name:
        name = Name(self.start, self.end, self.value)
        self.expect(NAME)
        return name

    def names(self) -> list[Name]:
        names = [self.name()]
        while self.accept(COMMA):
            names.append(self.name())
        return names

    def at_digit(self) -> bool:
        return is_digit(ord(self.text[self.start]))

    def digits(self) -> int:
        """Take a label or a size. It is no token, because `10d1` may be `10` and `d1`."""
        end = skip_digits(self.text, self.start)
        if end == self.start:
            raise self.unexpected()
        value = small_number(self.text, self.start, end)
        if value < 0:
            raise ParseError("a label or size has too many digits")
        self.seek(end)
        return value

    def unexpected(self) -> ParseError:
        if self.kind == END:
            return ParseError("the statement ends too soon")
        shown = self.line.text[self.start : min(self.end, self.start + 20)]
        return ParseError(f"unexpected {shown!r}")


def _is_radix(char: i64) -> bool:
    return char == ord("z") or char == ord("b") or char == ord("o") or char == ord("x")


def small_number(text: str, start: i64, end: i64) -> int:
    """Return the value of a run of digits, or -1 if it is too large for a label."""
    value = 0
    for at in range(start, end):
        value = value * 10 + ord(text[at]) - ord("0")
        if value > MAX_LABEL:
            return -1
    return value
