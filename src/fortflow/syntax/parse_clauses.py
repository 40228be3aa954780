"""Parses what stands in the brackets of a directive.

Invariant: every name of the program that a bracket may refer to ends up among the clause's
items, blocks, values or mentions. What will not parse mentions all its words.
"""

from typing import Final

from fortflow.source.lines import Line
from fortflow.syntax import characters as ch
from fortflow.syntax import directive_table as table
from fortflow.syntax import lexer as tk
from fortflow.syntax.expressions import Expr, Name
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.parse_expressions import expression
from fortflow.syntax.statements import Clause
from fortflow.syntax.unparsed import is_component, words
from fortflow.syntax.walk import descendants

_OPEN_BRACE: Final = 123
_CLOSE_BRACE: Final = 125
_COMPUTED: Final = ("align", "allocator", "step", "condition", "device_num")  # as in `step(n)`
_RESERVED: Final = ("omp_all_memory", "omp_cur_iteration", "omp_fill", "source")


def split(text: str, start: int, stop: int, mark: int) -> list[tuple[int, int]]:
    """Return the parts of a span between the marks that stand outside brackets and strings."""
    parts: list[tuple[int, int]] = []
    depth = 0
    at = start
    while at < stop:
        char = ord(text[at])
        if char == ch.OPEN or char == ch.OPEN_SQUARE or char == _OPEN_BRACE:
            depth += 1
        elif char == ch.CLOSE or char == ch.CLOSE_SQUARE or char == _CLOSE_BRACE:
            depth -= 1
        elif ch.is_quote(char):
            at = max(at, ch.closing_quote(text, at))
        elif char == mark and depth == 0:
            parts.append((start, at))
            start = at + 1
        at += 1
    parts.append((start, stop))
    return parts


def squeeze(s: Scanner, start: int, stop: int) -> str:
    return "".join(s.text[start:stop].split())


def mention(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    for word in words(s.line.text[start:stop]):
        name = Name(start + word.start, start + word.end, word.name)
        dotted = ord(s.text[name.end]) == ch.DOT and s.text[name.start - 1] == "."
        if not dotted and not is_component(s.text, name):
            clause.mentions.append(name)


def give_up(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    clause.understood = False
    clause.items, clause.values, clause.mentions = [], [], []
    mention(s, clause, start, stop)


def fill(s: Scanner, clause: Clause, shape: int, start: int, stop: int) -> None:
    """Parse the text between a clause's brackets."""
    try:
        if shape == table.WORDS:
            clause.modifiers += [word.name for word in words(s.text[start:stop])]
        elif shape == table.NAMES:
            mention(s, clause, start, stop)
        elif shape == table.SELECTOR:
            _selector(s, clause, start, stop)
        elif shape == table.ANYTHING:
            give_up(s, clause, start, stop)
        else:
            _lists(s, clause, shape, split(s.text, start, stop, ch.COLON))
    except ParseError:
        give_up(s, clause, start, stop)


def _lists(s: Scanner, clause: Clause, shape: int, parts: list[tuple[int, int]]) -> None:
    lists = [split(s.text, start, stop, ch.COMMA) for start, stop in parts]
    if shape == table.ITEMS_THEN_VALUES:
        _stepped(s, clause, lists)
        return
    for spans in lists[:-1]:
        for start, stop in spans:
            _modifier(s, clause, start, stop)
    last = lists[-1]
    if shape == table.WORD_THEN_VALUES:
        clause.modifiers.append(squeeze(s, last[0][0], last[0][1]))
        last = last[1:]
    for start, stop in last:
        if shape == table.ITEMS and "sink" not in clause.modifiers:
            item(s, clause, start, stop)
        else:
            _value(s, clause, start, stop)


def _stepped(s: Scanner, clause: Clause, lists: list[list[tuple[int, int]]]) -> None:
    """Parse `a, b: 4`, `val(a, b): 4` or `a, b: val, step(4)`."""
    for start, stop in lists[0]:
        word, opening, closing = _applied(s, start, stop)
        if word in ("val", "ref", "uval"):
            clause.modifiers.append(word)
            for low, high in split(s.text, opening, closing, ch.COMMA):
                item(s, clause, low, high)
        else:
            item(s, clause, start, stop)
    for spans in lists[1:]:
        for start, stop in spans:
            word, opening, closing = _applied(s, start, stop)
            if word == "step":
                _value(s, clause, opening, closing)
            elif squeeze(s, start, stop) in ("val", "ref", "uval"):
                clause.modifiers.append(squeeze(s, start, stop))
                mention(s, clause, start, stop)  # it may also be a variable that holds the step
            else:
                _value(s, clause, start, stop)


def _applied(s: Scanner, start: int, stop: int) -> tuple[str, int, int]:
    """Return the word of `word(...)` and the inside of its bracket, or an empty word."""
    opening = s.text.find("(", start, stop)
    if opening < 0 or ch.skip_brackets(s.text, opening) < stop:
        return "", start, stop
    return squeeze(s, start, opening), opening + 1, s.text.rfind(")", opening, stop)


def _modifier(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    word, opening, closing = _applied(s, start, stop)
    text = squeeze(s, start, stop)
    follows_devnum = clause.modifiers == ["devnum"] and not clause.values
    if clause.name == "num_teams" or follows_devnum:
        _value(s, clause, start, stop)
    elif word == "iterator":
        _iterators(s, clause, opening, closing)
    elif word in _COMPUTED:
        _value(s, clause, opening, closing)
    elif word:
        clause.modifiers.append(word)
        mention(s, clause, opening, closing)
    elif text in table.MODIFIERS or clause.name == "if" or not text[:1].isalpha():
        clause.modifiers.append(text)
    elif all(each in table.MODIFIERS for each in s.text[start:stop].split()):
        clause.modifiers += s.text[start:stop].split()
    elif clause.name == "allocate":
        _value(s, clause, start, stop)
    else:
        clause.modifiers.append(text)
        mention(s, clause, start, stop)


def _iterators(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    """Parse `i = 1:n, integer :: j = 1:m:2`."""
    for low, high in split(s.text, start, stop, ch.COMMA):
        sides = split(s.text, low, high, ch.EQUALS)
        names = words(s.text[low : sides[0][1]])
        if len(sides) != 2 or not names:
            raise ParseError("an iterator is not understood")
        clause.iterators.append(names[-1].name)
        for first, last in split(s.text, sides[1][0], high, ch.COLON):
            _value(s, clause, first, last)


def _selector(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    """Take the values in a context selector. Its other words are no names of the program."""
    found = words(s.text[start:stop])
    reached = start
    for word in found:
        at = ch.skip_blanks(s.text, start + word.end)
        is_computed = word.name in _COMPUTED or word.name == "score"
        if is_computed and at >= reached and ord(s.text[at]) == ch.OPEN:
            reached = ch.skip_brackets(s.text, at)
            _value(s, clause, at + 1, s.text.rfind(")", at, reached))


def item(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    start = ch.skip_blanks(s.text, start)
    if ord(s.text[start]) == ch.SOLIDUS:
        first, last = ch.skip_blanks(s.text, start + 1), s.text.rfind("/", start + 1, stop)
        if last < 0:
            raise ParseError("a COMMON block's name is not closed")
        name = squeeze(s, first, last)
        clause.blocks.append(Name(first, first + len(s.text[first:last].rstrip()), name))
    elif start < stop:
        expr = _expression(s, start, stop)
        is_word = isinstance(expr, Name) and expr.name in _RESERVED
        if isinstance(expr, Name) and is_word and clause.name in ("depend", "doacross"):
            clause.modifiers.append(expr.name)
        else:
            clause.items.append(expr)


def _value(s: Scanner, clause: Clause, start: int, stop: int) -> None:
    text = squeeze(s, start, stop)
    if text == "*" or text == "omp_fill":
        clause.modifiers.append(text)
    elif text:
        clause.values.append(_expression(s, start, stop))


def _expression(s: Scanner, start: int, stop: int) -> Expr:
    s.brackets = s.depth = s.deepest = 0
    s.seek(start)
    expr = expression(s)
    if s.start == stop or (s.kind == tk.END and s.start <= stop):
        return expr
    return _without_blanks(s, start, stop)


def _without_blanks(s: Scanner, start: int, stop: int) -> Expr:
    """Parse as in fixed form, where a name may hold blanks or run across lines."""
    offsets = [at for at in range(start, stop) if ch.skip_blanks(s.text, at) == at]
    inner = Scanner()
    inner.load(Line("".join([s.line.text[at] for at in offsets])))
    inner.seek(0)
    expr = expression(inner)
    inner.finish()
    for each in descendants([expr]):
        each.start, each.end = offsets[each.start], offsets[each.end - 1] + 1
    return expr
