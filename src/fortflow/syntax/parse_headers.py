"""The first statements of units, and ENTRY.

Invariant: a header is looked for only where one may stand, or after all else has failed.
That is what tells the function `REALFUNCTIONS(N)` from the array in fixed form.
"""

from fortflow.syntax import characters as ch
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.declarations import (
    BLOCK_DATA,
    FUNCTION,
    MODULE,
    MODULE_PROCEDURE,
    PROGRAM,
    SUBMODULE,
    SUBROUTINE,
    Unit,
)
from fortflow.syntax.expressions import Name, TypeSpec
from fortflow.syntax.keywords import classify, keyword
from fortflow.syntax.lexer import Scanner
from fortflow.syntax.parse_expressions import arguments, star_selector
from fortflow.syntax.parse_specification import c_name, declared_type
from fortflow.syntax.statements import Entry
from fortflow.syntax.unparsed import words


def header(s: Scanner, may_be_module: bool) -> Unit | None:
    """Parse the whole statement as a header, or return None if it does not look like one."""
    phrase = classify(s, 0)
    if phrase.code == kw.OUTER_UNIT:
        return _outer_unit(s, phrase.text)
    if phrase.text == MODULE:
        if may_be_module and s.kind == tk.NAME and s.peek() == 0:
            return _outer_unit(s, MODULE)
        if s.accept_phrase("procedure"):
            return _outer_unit(s, MODULE_PROCEDURE)
    prefixes: list[str] = []
    type: TypeSpec | None = None
    while phrase.code != kw.SUBPROGRAM:
        if phrase.code == kw.PREFIX:
            prefixes.append(phrase.text)
        elif phrase.text == "attributes":
            s.expect(tk.OPEN)
            prefixes.extend([name.name for name in s.names()])
            s.expect(tk.CLOSE)
        elif type is None and (
            phrase.code == kw.INTRINSIC_TYPE
            or (phrase.code == kw.DERIVED_TYPE and s.kind == tk.OPEN)
        ):
            type = declared_type(s, phrase, True)
        elif prefixes and (s.accept_phrase("launch_bounds") or s.accept_phrase("cluster_dims")):
            arguments(s)
        else:
            return None
        phrase = keyword(s, s.start)
    if type is not None and (phrase.text == SUBROUTINE or s.kind != tk.NAME):
        return None
    unit = Unit(s.line, phrase.text, s.name())
    unit.prefixes = prefixes
    unit.type = type
    if type is not None and s.accept(tk.STAR):
        star_selector(s, type)
    if unit.kind == FUNCTION and s.kind != tk.OPEN:
        raise s.unexpected()
    signature = _signature(s, unit.name)
    unit.dummies = signature.dummies
    unit.result = signature.result
    unit.binding = signature.binding
    unit.bind = signature.bind
    return unit


def _outer_unit(s: Scanner, kind: str) -> Unit:
    ancestor = parent = ""
    if kind == SUBMODULE:
        s.expect(tk.OPEN)
        ancestor = s.word()
        if s.accept(tk.COLON):
            parent = s.word()
        s.expect(tk.CLOSE)
    unnamed = kind == BLOCK_DATA and s.kind == tk.END
    unit = Unit(s.line, kind, Name(s.start, s.start, "") if unnamed else s.name())
    unit.ancestor = ancestor
    unit.parent = parent
    if kind == PROGRAM and s.kind == tk.OPEN:
        arguments(s)  # the files of an old PROGRAM statement
    s.finish()
    return unit


def entry(s: Scanner) -> Entry:
    return _signature(s, s.name())


def _signature(s: Scanner, name: Name) -> Entry:
    signature = Entry(s.line, name, [], None)
    dummies = signature.dummies
    if s.accept(tk.OPEN) and not s.accept(tk.CLOSE):
        while not dummies or s.accept(tk.COMMA):
            if s.accept(tk.STAR) or s.accept(tk.AMPERSAND):
                dummies.append(Name(s.previous - 1, s.previous, "*"))
            else:
                dummies.append(s.name())
        s.expect(tk.CLOSE)
    while s.kind != tk.END:
        if s.accept_phrase("bind"):
            signature.bind = arguments(s)
            signature.binding = c_name(signature.bind, name.name)
        else:
            s.expect_phrase("result")
            s.expect(tk.OPEN)
            signature.result = s.name()
            s.expect(tk.CLOSE)
    return signature


def guess_header(s: Scanner) -> Unit | None:
    """Return the procedure that a statement which cannot be parsed seems to begin."""
    if classify(s, 0).code not in (
        kw.ASSIGNMENT,
        kw.PREFIX,
        kw.SUBPROGRAM,
        kw.INTRINSIC_TYPE,
        kw.DERIVED_TYPE,
        kw.ATTRIBUTE,
    ):
        return None
    found = words(s.line.text)
    for index, word in enumerate(found):
        for kind in (SUBROUTINE, FUNCTION):
            at = word.name.find(kind) if s.fixed else 0 if word.name == kind else -1
            if at < 0:
                continue
            s.seek(word.start + at + len(kind))
            if s.kind != tk.NAME:
                continue
            unit = Unit(s.line, kind, s.name())
            if s.kind == tk.OPEN:
                close = ch.skip_brackets(s.text, s.start)
                unit.dummies = [name for name in found[index:] if s.start < name.start < close]
            elif kind == FUNCTION:
                continue
            return unit
    return None
