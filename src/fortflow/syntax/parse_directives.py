"""Parses OpenMP, OpenACC and vendors' directives.

Invariant: every line gives a `Directive`. Blanks in and between its words do not count, as in
fixed form, so `paralleldo` and `parallel do` are the same.
"""

from typing import Final

from fortflow.source.lines import ANY_DIRECTIVE, OPENACC, OPENMP, VENDOR, Line
from fortflow.syntax import characters as ch
from fortflow.syntax import directive_table as table
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.parse_clauses import fill, give_up, item, mention, split
from fortflow.syntax.statements import Clause, Directive

_ASSOCIATIONS: Final = {
    OPENMP: table.OPENMP_DIRECTIVES,
    OPENACC: table.OPENACC_DIRECTIVES,
    VENDOR: table.VENDOR_DIRECTIVES,
}
_NAMES: Final = {
    family: table.by_first_letter(list(names)) for family, names in _ASSOCIATIONS.items()
}
_CLAUSES: Final = table.by_first_letter([*table.CLAUSES, *table.SYNONYMS])
_LISTING: Final = ("assume_aligned", "prefetch", "noprefetch", "cache_align", "ignore_tkr")


def directive(line: Line) -> Directive:
    s = Scanner()
    s.load(line)
    stmt = Directive(line, line.flags & ANY_DIRECTIVE)
    start = 0
    if stmt.family != OPENMP and stmt.family != OPENACC:
        stmt.family = VENDOR
        start = _sentinel_end(s.text)
        stmt.sentinel = s.text[:start]
    _parse(s, stmt, start, len(line.text))
    return stmt


def only_declares(statement: Directive) -> bool:
    return statement.association == table.DECLARATION


def _sentinel_end(text: str) -> int:
    at = ch.skip_letters(text, 1 if text.startswith("$") else 0)
    return at + 1 if text[at] in "$*" else at


def _match(text: str, at: int, phrase: str) -> int:
    """Return where a phrase ends, or -1. An underscore may stand for a blank in it."""
    for index in range(len(phrase)):
        char = ord(phrase[index])
        at = ch.skip_blanks(text, at)
        if ord(text[at]) == (ch.UNDERSCORE if char == ch.BLANK else char):
            at += 1
        elif char != ch.BLANK:
            return -1
    return at


def _longest(text: str, at: int, words: dict[str, list[str]]) -> tuple[str, int]:
    at = ch.skip_blanks(text, at)
    candidates = words.get(text[at])
    if candidates is not None:
        for word in candidates:
            end = _match(text, at, word)
            if end >= 0:
                return word, end
    return "", at


def _word(text: str, at: int, words: dict[str, list[str]], family: int) -> tuple[str, int]:
    """Take a known word, unless it is only the start of an unknown one."""
    word, end = _longest(text, at, words)
    if not word or not ch.in_name(ord(text[end])):
        return word, end
    follows = _longest(text, end, _CLAUSES)[0] or _longest(text, end, _NAMES[family])[0]
    return (word, end) if follows else ("", at)


def _parse(s: Scanner, stmt: Directive, at: int, stop: int) -> None:
    text, family = s.text, stmt.family
    begins = _match(text, at, "begin")
    ends = _match(text, at, "end")
    stmt.is_end = ends >= 0
    at = max(at, begins, ends)
    word, at = _word(text, at, _NAMES[family], family)
    stmt.known = word != ""
    if not word:
        start = ch.skip_blanks(text, at)
        at = ch.skip_name(text, start)
        word = text[start:at]
    stmt.constructs.append(word)
    while word in table.COMBINING and family != VENDOR:
        word, end = _word(text, at, _NAMES[family], family)
        if word in table.COMBINING:
            stmt.constructs.append(word)
            at = end
    stmt.name = " ".join(stmt.constructs)
    if family == VENDOR:
        at = _vendor_argument(s, stmt, ch.skip_blanks(text, at), stop)
    _clauses(s, stmt, at, stop)
    stmt.association = _association(stmt, begins >= 0)


def _association(stmt: Directive, begins: bool) -> int:
    found = _ASSOCIATIONS[stmt.family].get(stmt.constructs[-1], table.STATEMENT)
    name = stmt.name
    if found == table.DECLARATION:
        return found
    if begins or (name == "atomic" and stmt.named("capture")):
        return table.BLOCK
    if name == "ordered" and stmt.named("depend", "doacross"):
        return table.NOTHING
    if name == "metadirective":
        kinds = {form.association for form in stmt.forms()[1:] if form.name != "nothing"}
        return kinds.pop() if len(kinds) == 1 else found
    if stmt.family == VENDOR and name.endswith("inline"):
        # With a list of procedures it holds for the whole unit.
        return table.DECLARATION if any(each.mentions for each in stmt.clauses) else found
    return found


def _clauses(s: Scanner, stmt: Directive, at: int, stop: int) -> None:
    text = s.text
    first = True
    while True:
        at = ch.skip_blanks(text, at)
        if at >= stop:
            return
        char = ord(text[at])
        if char == ch.COMMA:
            at += 1
            continue
        word, end = _word(text, at, _CLAUSES, stmt.family)
        shape = _shape(stmt, table.SYNONYMS.get(word, word))
        if first and char == ch.OPEN:
            end, shape = at, table.ARGUMENTS.get(stmt.name, table.ANYTHING)
        elif not word and ch.is_letter(char) and stmt.family != VENDOR:
            end = ch.skip_name(text, at)
            word = text[at:end]
        elif not word:
            stmt.clauses.append(Clause(at, stop, "?"))
            give_up(s, stmt.clauses[-1], at, stop)
            return
        first = False
        clause = Clause(at, end, table.SYNONYMS.get(word, word))
        clause.understood = not word or clause.name in table.CLAUSES
        stmt.clauses.append(clause)
        at = ch.skip_blanks(text, end)
        if at < stop and ord(text[at]) == ch.OPEN:
            at = _bracket(s, stmt, clause, shape, at, stop)


def _shape(stmt: Directive, clause: str) -> int:
    if stmt.name == "update" and clause in ("self", "device"):
        return table.ITEMS
    if stmt.name == "metadirective" and clause == "default":
        return table.VARIANT
    if stmt.name == "routine" and clause == "bind":
        return table.NAMES
    return table.CLAUSES.get(clause, table.ANYTHING)


def _bracket(s: Scanner, stmt: Directive, clause: Clause, shape: int, at: int, stop: int) -> int:
    """Parse the bracket that opens at `at`, and return where the next clause may start."""
    after = min(ch.skip_brackets(s.text, at), stop)
    close = s.text.rfind(")", at, after)
    if close < 0 or ch.skip_blanks(s.text, close + 1) < after:
        clause.end = after
        give_up(s, clause, at + 1, after)
        return after
    clause.end = close + 1
    if shape != table.VARIANT:
        fill(s, clause, shape, at + 1, close)
    elif stmt.name != "metadirective" or s.text.count("metadirective", at, close):
        give_up(s, clause, at + 1, close)
    else:
        _variant(s, stmt, clause, at + 1, close)
    return after


def _variant(s: Scanner, stmt: Directive, clause: Clause, start: int, stop: int) -> None:
    if clause.name == "when":
        colon = split(s.text, start, stop, ch.COLON)[0][1]
        fill(s, clause, table.SELECTOR, start, colon)
        start = colon + 1
    else:
        clause.name = "otherwise"
    if ch.skip_blanks(s.text, start) < stop:
        clause.variants.append(Directive(stmt.line, stmt.family))
        _parse(s, clause.variants[0], start, stop)


def _vendor_argument(s: Scanner, stmt: Directive, at: int, stop: int) -> int:
    """Parse what follows a vendor's word without being a clause, and return where it ends."""
    text = s.text
    clause = Clause(at, stop, "")
    if at >= stop:
        return at
    try:
        if stmt.name == "attributes" and "::" in text:
            colons = text.index("::")
            for low, high in split(text, at, colons, ch.COMMA):
                low = ch.skip_blanks(text, low)
                clause.modifiers.append(text[low : min(ch.skip_name(text, low), high)])
            for low, high in split(text, colons + 2, stop, ch.COMMA):
                item(s, clause, low, high)
        elif stmt.name in _LISTING:
            for low, high in split(text, at, stop, ch.COMMA):
                low = ch.skip_blanks(text, low)
                if stmt.name == "ignore_tkr" and ord(text[low]) == ch.OPEN:
                    low = ch.skip_brackets(text, low)
                item(s, clause, low, split(text, low, high, ch.COLON)[0][1])
        elif stmt.name == "kernel do":
            return _launch(s, stmt, at, stop)
        elif not stmt.known:
            give_up(s, clause, at, stop)
        else:
            return at
    except ParseError:
        give_up(s, clause, at, stop)
    stmt.clauses.append(clause)
    return stop


def _launch(s: Scanner, stmt: Directive, at: int, stop: int) -> int:
    """Parse the `(2) <<<grid, block, stream=s>>>` of CUDA Fortran."""
    text = s.text
    if ord(text[at]) == ch.OPEN:
        stmt.clauses.append(Clause(at, at, "collapse"))
        at = _bracket(s, stmt, stmt.clauses[-1], table.VALUES, at, stop)
    close = text.find(">>>", at)
    if not text.startswith("<<<", at) or close < 0:
        return at
    clause = Clause(at, close + 3, "")
    clause.understood = False
    for low, high in split(text, at + 3, close, ch.COMMA):
        mention(s, clause, split(text, low, high, ch.EQUALS)[-1][0], high)
    stmt.clauses.append(clause)
    return clause.end
