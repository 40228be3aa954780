"""What is kept of a statement that gets no tree.

Invariant: every name and label that such a line may refer to is listed. Extra ones are
allowed.
"""

from fortflow.source.lines import Line
from fortflow.syntax import characters as ch
from fortflow.syntax.expressions import Name
from fortflow.syntax.keywords import NO_PHRASE, keyword
from fortflow.syntax.lexer import Scanner, small_number
from fortflow.syntax.statements import Opaque


def words(text: str) -> list[Name]:
    """Return the identifiers outside strings, in lower case.

    The text need not be Fortran, so this errs toward more: the letters of `.and.` are a
    word, and a quote that is never closed hides nothing.
    """
    folded = ch.fold(text)
    found: list[Name] = []
    at = 0
    while at < len(text):
        char = ord(folded[at])
        if ch.is_quote(char):
            at = max(at, ch.closing_quote(folded, at)) + 1
        elif ch.is_digit(char):
            at = _skip_numeral(folded, at)
        elif ch.in_name(char):
            end = ch.skip_name(folded, at)
            if char == ch.UNDERSCORE and at > 0 and ord(folded[at - 1]) == ch.DOT:
                at += 1  # the kind of `.true._k`
            if end - at > 1 and ord(folded[end - 1]) == ch.UNDERSCORE:
                last = end - 1 if ch.is_quote(ord(folded[end])) else end  # the kind of `k_'a'`
            else:
                last = end
            if at < last and not ch.is_digit(ord(folded[at])):
                found.append(Name(at, last, folded[at:last]))
            at = end
        else:
            at += 1
    return found


def _skip_numeral(text: str, at: int) -> int:
    """Pass over a number with its exponent, and stop at the name of its kind."""
    at = ch.skip_digits(text, at)
    if ord(text[at]) == ch.DOT:
        at = ch.skip_digits(text, at + 1)
    at = ch.skip_exponent(text, at)
    return at + 1 if ord(text[at]) == ch.UNDERSCORE else at


def _previous(text: str, at: int) -> int:
    """Return the offset of the last non-blank before `at`, or -1."""
    at -= 1
    while at >= 0 and (ord(text[at]) == ch.BLANK or ord(text[at]) == ch.TAB):
        at -= 1
    return at


def is_component(text: str, name: Name) -> bool:
    at = _previous(text, name.start)
    return at >= 0 and ord(text[at]) == ch.PERCENT


def opaque(line: Line, reason: str) -> Opaque:
    s = Scanner()
    s.load(line)
    names: list[Name] = []
    for name in words(line.text):
        if is_component(s.text, name):
            continue
        names.append(name)
        # Without blanks, a keyword runs into the name after it.
        if s.fixed and (name.start == 0 or s.text[name.start - 1] in "):"):
            phrase = keyword(s, name.start)
            if phrase is not NO_PHRASE:
                at = ch.skip_digits(s.text, s.previous)
                if phrase.text == "assign" and s.text.startswith("to", at):
                    at += 2
                if at < name.end:
                    names.append(Name(at, name.end, s.text[at : name.end]))
    return Opaque(line, names, _labels(s.text, s.fixed), reason)


def _labels(text: str, fixed: bool) -> list[int]:
    labels: dict[int, None] = {}
    at = 0
    while at < len(text) - ch.PADDING:
        char = ord(text[at])
        if ch.is_quote(char):
            at = max(at, ch.closing_quote(text, at)) + 1
        elif ch.is_digit(char):
            end = ch.skip_digits(text, at)
            label = small_number(text, at, end)
            if label > 0:
                labels[label] = None
            at = end
        elif ch.in_name(char) and not fixed:
            at = ch.skip_name(text, at)
        else:
            at += 1
    return list(labels)
