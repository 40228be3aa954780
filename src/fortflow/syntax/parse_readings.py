"""Parses what a line that varies says in other configurations, one statement at a time."""

from fortflow.source.lines import ANY_DIRECTIVE, MISSING_INCLUDE, Line
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.alternatives import nests_alike
from fortflow.syntax.declarations import Unit
from fortflow.syntax.keywords import after_construct_name, classify
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.nesting import changes_meaning
from fortflow.syntax.parse_definitions import type_statement
from fortflow.syntax.parse_directives import directive
from fortflow.syntax.parse_executable import arm, end, executable, loop
from fortflow.syntax.parse_headers import entry, header
from fortflow.syntax.parse_specification import specification
from fortflow.syntax.statements import Associate, MissingInclude, Select, Simple, Stmt
from fortflow.syntax.unparsed import opaque


def add_readings(s: Scanner, unit: Unit, line: Line) -> None:
    found: list[Stmt] = []
    for reading in line.others or []:
        found += [_statement(s, each, line is unit.line) for each in reading]
        unit.loose |= not nests_alike(s, line, reading)
    unit.readings[line] = found
    unit.loose |= any(_gives_names(each) for each in found)
    if unit.loose and any(isinstance(each, Associate) for each in found):
        names = _associate_names(_statement(s, line, False))
        unit.split |= any(_associate_names(each) != names for each in found)


def _associate_names(stmt: Stmt) -> set[str]:
    return {name.name for name, _ in stmt.pairs} if isinstance(stmt, Associate) else set()


def splits(s: Scanner, line: Line) -> bool:
    """Tell whether an UNMATCHED line would change what the statements below it mean."""
    return changes_meaning(_statement(s, line, False))


def _gives_names(stmt: Stmt) -> bool:
    """A construct is read with one set of associate names, so one that has others is another."""
    return isinstance(stmt, Associate) or (isinstance(stmt, Select) and stmt.alias is not None)


def _statement(s: Scanner, line: Line, may_be_header: bool) -> Stmt:
    if line.flags & MISSING_INCLUDE:
        return MissingInclude(line)
    if line.flags & ANY_DIRECTIVE:
        return directive(line)
    try:
        s.load(line)
        unit = header(s, True) if may_be_header else None
        if unit is not None:
            return unit
        s.load(line)
        return _any_statement(s)
    except ParseError as error:
        return opaque(line, str(error))


def _any_statement(s: Scanner) -> Stmt:
    start = after_construct_name(s.text)
    phrase = classify(s, start)
    code, name = phrase.code, s.text[: start - 1].strip() if start else ""
    statement: Stmt
    if code == kw.FORMAT or code == kw.END_DEFINITION or code >= kw.CONTAINS:
        return Simple(s.line, "format" if code == kw.FORMAT else "continue", [])
    if code == kw.DO:
        if s.at_digit():
            s.digits()
        statement = loop(s, name)
    elif code < kw.ARM:
        statement = executable(s, phrase, name)
    elif code == kw.ARM:
        statement = arm(s, phrase.text)
    elif code == kw.END_CONSTRUCT:
        statement = end(s, phrase.text)
    elif code == kw.ENTRY:
        statement = entry(s)
    elif phrase.text == "type" and s.kind != tk.OPEN:
        statement = type_statement(s)
    else:
        statement = specification(s, phrase)
    s.finish()
    return statement
