"""Looking ahead in a statement's text without making tokens.

Invariant: every function takes text from `fold`, whose padding stops each loop, and returns
an offset that is at most the length of the original text.
"""

from typing import Final

from mypy_extensions import i64

PADDING: Final = 3  # the furthest that anything looks past the end

TAB: Final = 9
BLANK: Final = 32
QUOTE: Final = 34
DOLLAR: Final = 36
PERCENT: Final = 37
AMPERSAND: Final = 38
APOSTROPHE: Final = 39
OPEN: Final = 40
CLOSE: Final = 41
ASTERISK: Final = 42
PLUS: Final = 43
COMMA: Final = 44
MINUS: Final = 45
DOT: Final = 46
SOLIDUS: Final = 47
COLON: Final = 58
LESS: Final = 60
EQUALS: Final = 61
GREATER: Final = 62
QUESTION: Final = 63
AT: Final = 64
OPEN_SQUARE: Final = 91
CLOSE_SQUARE: Final = 93
UNDERSCORE: Final = 95

_LOWER: Final = {code: code + 32 for code in range(65, 91)}


def fold(text: str) -> str:
    """Return the text in lower case and padded, with every character at its old offset."""
    # Outside ASCII, `lower` can change the length.
    return (text.lower() if text.isascii() else text.translate(_LOWER)) + "\0\0\0"


def is_letter(char: i64) -> bool:
    return char >= 97 and char <= 122


def is_digit(char: i64) -> bool:
    return char >= 48 and char <= 57


def is_quote(char: i64) -> bool:
    return char == APOSTROPHE or char == QUOTE


def in_name(char: i64) -> bool:
    if char >= 97:
        return char <= 122
    return char == UNDERSCORE or (char >= 48 and char <= 57) or char == DOLLAR


def skip_blanks(text: str, at: i64) -> i64:
    char = ord(text[at])
    while char == BLANK or char == TAB:
        at += 1
        char = ord(text[at])
    return at


def skip_name(text: str, at: i64) -> i64:
    while in_name(ord(text[at])):
        at += 1
    return at


def skip_letters(text: str, at: i64) -> i64:
    while is_letter(ord(text[at])):
        at += 1
    return at


def skip_digits(text: str, at: i64) -> i64:
    while is_digit(ord(text[at])):
        at += 1
    return at


def skip_exponent(text: str, at: i64) -> i64:
    """Pass over `e5`, `d-3` or their like, if one stands here."""
    char = ord(text[at])
    if char != ord("e") and char != ord("d") and char != ord("q"):
        return at
    sign = ord(text[at + 1])
    digit = at + 2 if sign == PLUS or sign == MINUS else at + 1
    return skip_digits(text, digit) if is_digit(ord(text[digit])) else at


def closing_quote(text: str, at: i64) -> i64:
    """Return the offset of the quote that ends the string opened at `at`, or -1."""
    quote = ord(text[at])
    size: i64 = len(text) - PADDING
    at += 1
    while at < size:
        if ord(text[at]) == quote:
            if ord(text[at + 1]) != quote:
                return at
            at += 1
        at += 1
    return -1


def skip_brackets(text: str, at: i64) -> i64:
    """Return the offset of the first non-blank after the bracket that opens at `at`."""
    size: i64 = len(text) - PADDING
    depth: i64 = 0
    while at < size:
        char = ord(text[at])
        if char == OPEN or char == OPEN_SQUARE:
            depth += 1
        elif char == CLOSE or char == CLOSE_SQUARE:
            depth -= 1
            if depth == 0:
                return skip_blanks(text, at + 1)
        elif is_quote(char):
            at = closing_quote(text, at)
            if at < 0:
                break
        at += 1
    return size


def has_outer_comma(text: str, at: i64) -> bool:
    """Is there a comma from `at` on, outside brackets and strings?"""
    size: i64 = len(text) - PADDING
    while at < size:
        char = ord(text[at])
        if char == COMMA:
            return True
        if char == OPEN or char == OPEN_SQUARE:
            at = skip_brackets(text, at)
        elif is_quote(char):
            at = closing_quote(text, at) + 1
            if at == 0:
                break
        else:
            at += 1
    return False


def is_double_colon(text: str, at: i64) -> bool:
    return ord(text[at]) == COLON and ord(text[skip_blanks(text, at + 1)]) == COLON


def match_phrase(text: str, at: i64, phrase: str, fixed: bool) -> i64:
    """Return where `phrase` ends if it stands at `at`, or -1.

    The blanks in a phrase are optional. Only in fixed form may a name follow it directly.
    """
    for index in range(i64(len(phrase))):
        char = ord(phrase[index])
        if char == BLANK:
            at = skip_blanks(text, at)
        elif ord(text[at]) == char:
            at += 1
        else:
            return -1
    return at if fixed or not in_name(ord(text[at])) else -1
