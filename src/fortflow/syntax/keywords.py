"""Telling which statement a text is.

Invariant: the answer needs no symbols and no second try. No word is reserved, so whatever
has the shape `designator = ...` is an assignment, however it begins.
"""

from typing import Final, final

from fortflow.syntax import characters as ch
from fortflow.syntax.characters import (
    has_outer_comma,
    match_phrase,
    skip_blanks,
    skip_brackets,
    skip_name,
)
from fortflow.syntax.lexer import Scanner

# Statements that can follow IF (...), and IF and WHERE, which may also open a construct.
ASSIGNMENT: Final = 0  # anything that begins with no keyword
CALL: Final = 1
IF: Final = 2
WHERE: Final = 3
FORALL: Final = 4
GO_TO: Final = 5
ASSIGN: Final = 6
LEAVE: Final = 7
BARE: Final = 8  # a verb alone
STOP: Final = 9  # a verb, and perhaps a code
LISTED: Final = 10  # a verb and a bracket
ALLOCATE: Final = 11
IO: Final = 12
# The other statements of constructs.
DO: Final = 20
SELECT: Final = 21
ASSOCIATE: Final = 22
BLOCK: Final = 23
IMAGE_CONSTRUCT: Final = 24
ARM: Final = 25
END_CONSTRUCT: Final = 26
# Statements in a body that are not executed.
FORMAT: Final = 30
ENTRY: Final = 31
# Specifications.
INTRINSIC_TYPE: Final = 40
DERIVED_TYPE: Final = 41  # TYPE may also begin a definition
PROCEDURE: Final = 42
ATTRIBUTE: Final = 43
PARAMETER: Final = 44
USE: Final = 45
IMPORT: Final = 46
IMPLICIT: Final = 47
GROUPING: Final = 48
EQUIVALENCE: Final = 49
DATA: Final = 50
GENERIC: Final = 51
INTERFACE: Final = 52
ENUM: Final = 53
MEMBER: Final = 54  # allowed only in a type or an enumeration
END_DEFINITION: Final = 55
# The frame of a unit.
PREFIX: Final = 60
SUBPROGRAM: Final = 61
OUTER_UNIT: Final = 62
CONTAINS: Final = 63
END_UNIT: Final = 64

# A bracket at the end of a phrase must follow it, and is no part of it.
_PHRASES: Final = {
    CALL: "call",
    IF: "if(",
    WHERE: "where(",
    FORALL: "forall(",
    GO_TO: "go to",
    ASSIGN: "assign",
    LEAVE: "exit, cycle",
    BARE: "continue, fail image",
    STOP: "return, stop, error stop, pause",
    LISTED: "nullify(, deallocate(, sync all, sync images(, sync memory, sync team(, lock(, "
    "unlock(, event post(, event wait(, notify wait(, form team(",
    ALLOCATE: "allocate(",
    IO: "read, write(, print, open(, close(, inquire(, rewind, backspace, end file, flush, wait(",
    DO: "do",
    SELECT: "select case(, select type(, select rank(",
    ASSOCIATE: "associate(",
    BLOCK: "block",
    IMAGE_CONSTRUCT: "critical, change team(",
    ARM: "else, else if(, else where, case(, case default, type is(, class is(, class default, "
    "rank(, rank default",
    END_CONSTRUCT: "end if, end where, end forall, end do, end select, end associate, end block, "
    "end critical, end team",
    FORMAT: "format(",
    ENTRY: "entry",
    INTRINSIC_TYPE: "integer, real, complex, logical, character, double precision, "
    "double complex, byte",
    DERIVED_TYPE: "type, class(, typeof(, classof(",
    PROCEDURE: "procedure",
    ATTRIBUTE: "allocatable, asynchronous, automatic, attributes(, bind(, codimension, "
    "contiguous, dimension, external, intent(, intrinsic, optional, pointer, private, "
    "protected, public, save, static, target, value, volatile",
    PARAMETER: "parameter",
    USE: "use",
    IMPORT: "import",
    IMPLICIT: "implicit",
    GROUPING: "common, namelist",
    EQUIVALENCE: "equivalence(",
    DATA: "data",
    GENERIC: "generic",
    INTERFACE: "interface, abstract interface",
    ENUM: "enum, enumeration type",
    MEMBER: "sequence, final, enumerator",
    END_DEFINITION: "end type, end interface, end enum, end enumeration type",
    PREFIX: "pure, impure, simple, elemental, recursive, non_recursive, module",
    SUBPROGRAM: "subroutine, function",
    OUTER_UNIT: "program, submodule(, block data",
    CONTAINS: "contains",
    END_UNIT: "end, end subroutine, end function, end module, end submodule, end program, "
    "end procedure, end block data",
}


@final
class Phrase:
    """The keywords that begin a statement."""

    def __init__(self, code: int, text: str, needs_bracket: bool = False) -> None:
        self.code = code
        self.text = text
        self.needs_bracket = needs_bracket


NO_PHRASE: Final = Phrase(ASSIGNMENT, "")
_DO: Final = Phrase(DO, "do")


def _bucket(text: str, at: int) -> int:
    return (ord(text[at]) & 31) * 32 + (ord(text[at + 1]) & 31)


def _index() -> list[list[Phrase]]:
    """Group the phrases by their first two letters, longest first."""
    buckets: list[list[Phrase]] = [[] for _ in range(32 * 32)]
    phrases = [
        Phrase(code, text.rstrip("("), text.endswith("("))
        for code, texts in _PHRASES.items()
        for text in texts.split(", ")
    ]
    for phrase in sorted(phrases, key=_length, reverse=True):
        buckets[_bucket(phrase.text, 0)].append(phrase)
    return buckets


def _length(phrase: Phrase) -> int:
    return len(phrase.text)


_BUCKETS: Final = _index()


def _find(s: Scanner, at: int) -> Phrase:
    """Return the longest phrase at `at`, and leave its end in `s.end`."""
    text = s.text
    for phrase in _BUCKETS[_bucket(text, at)]:
        end = match_phrase(text, at, phrase.text, s.fixed)
        if end >= 0 and (not phrase.needs_bracket or ord(text[skip_blanks(text, end)]) == ch.OPEN):
            s.end = end
            return phrase
    s.end = at
    return NO_PHRASE


def keyword(s: Scanner, at: int) -> Phrase:
    """Take the phrase at `at`, in a place where no assignment can stand."""
    phrase = _find(s, skip_blanks(s.text, at))
    s.advance()
    return phrase


def classify(s: Scanner, at: int) -> Phrase:
    """Take the phrase that begins the statement at `at`. An assignment has none."""
    at = skip_blanks(s.text, at)
    phrase = _find(s, at)
    if phrase is not NO_PHRASE:
        equals = _assignment_sign(s.text, at)
        if equals >= 0:
            # Only the comma tells `DO10I=1,5` from `DO10I=1.5`.
            if not (s.fixed and has_outer_comma(s.text, equals)):
                s.end = at
                phrase = NO_PHRASE
            elif phrase.text.startswith("do"):
                s.end = at + len("do")
                phrase = _DO
    s.advance()
    return phrase


def _assignment_sign(text: str, at: int) -> int:
    """Return the offset of the `=` or `=>` after the designator at `at`, or -1."""
    at = skip_blanks(text, skip_name(text, at))
    while True:
        char = ord(text[at])
        if char == ch.OPEN or char == ch.OPEN_SQUARE:
            at = skip_brackets(text, at)
        elif char == ch.PERCENT:
            at = skip_blanks(text, skip_name(text, skip_blanks(text, at + 1)))
        else:
            return at if char == ch.EQUALS else -1


def after_construct_name(text: str) -> int:
    """Return the offset after a leading `name:`, or 0."""
    start = skip_blanks(text, 0)
    at = skip_blanks(text, skip_name(text, start))
    if ord(text[at]) == ch.COLON and at > start and not ch.is_double_colon(text, at):
        return at + 1
    return 0
