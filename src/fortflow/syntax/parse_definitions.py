"""Derived types and enumerations, which span statements.

Invariant: a definition starts after its first keywords and stops on its own last line. A member
that is not understood stays inside it as `Opaque`, so it never passes for a variable.
"""

from fortflow.source.lines import Line
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.cursor import Cursor
from fortflow.syntax.declarations import Declaration, Enumeration, TypeDefinition
from fortflow.syntax.expressions import Name, TypeSpec
from fortflow.syntax.keywords import Phrase, keyword
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.parse_expressions import arguments
from fortflow.syntax.parse_specification import (
    attribute_list,
    binding,
    entity_list,
    specification,
)
from fortflow.syntax.statements import Stmt


def type_definition(c: Cursor) -> TypeDefinition:
    s = c.scanner
    try:
        definition = type_statement(s)
        s.finish()
    except ParseError as error:
        # If the members were left outside, they would pass for variables.
        colons = s.text.find("::")
        if colons < 0:
            raise
        s.seek(colons + 2)
        definition = TypeDefinition(s.line, s.name(), [], None)
        definition.members.append(c.report(str(error)))
    definition.end = _members(c, definition.members, False)
    return definition


def enumeration(c: Cursor) -> Enumeration:
    definition = _enum_statement(c.scanner)
    c.scanner.finish()
    definition.end = _members(c, definition.members, True)
    return definition


def _members(c: Cursor, members: list[Stmt], enumerates: bool) -> Line:
    s = c.scanner
    first = c.index
    c.index += 1
    bound = False
    while c.next_statement(members):
        phrase = keyword(s, 0)
        code = phrase.code
        if phrase.text.startswith("end enum" if enumerates else "end type"):
            return c.end_definition(first, True)
        if code == kw.CONTAINS and not enumerates:
            bound = True
            c.index += 1
        elif code >= kw.END_DEFINITION or code == kw.INTERFACE:
            break
        elif enumerates != (phrase.text == "enumerator"):
            members.append(c.report("it cannot stand in this definition"))
            c.index += 1
        else:
            member(c, phrase, bound, members)
    return c.end_definition(first, False)


def member(c: Cursor, phrase: Phrase, bound: bool, members: list[Stmt]) -> None:
    s = c.scanner
    code = phrase.code
    word = phrase.text
    try:
        if word == "private" or word == "sequence":
            statement: Stmt = Declaration(s.line, None, [word], [])
        elif word == "enumerator":
            statement = _enumerator(s)
        elif bound and word in ("procedure", "generic", "final"):
            statement = binding(s, word)
        elif not bound and kw.INTRINSIC_TYPE <= code <= kw.PROCEDURE:
            statement = specification(s, phrase)
        else:
            raise ParseError("it cannot stand in this definition")
        s.finish()
    except ParseError as error:
        statement = c.report(str(error))
    members.append(statement)
    c.index += 1


def type_statement(s: Scanner) -> TypeDefinition:
    attributes: list[str] = []
    parent: Name | None = None
    while s.accept(tk.COMMA):
        word = s.word()
        if word == "extends":
            s.expect(tk.OPEN)
            parent = s.name()
            s.expect(tk.CLOSE)
        elif word == "bind":
            arguments(s)
        elif word not in ("abstract", "public", "private"):
            raise ParseError(f"unknown attribute {word!r}")
        attributes.append(word)
    s.accept_double_colon()
    definition = TypeDefinition(s.line, s.name(), attributes, parent)
    if s.accept(tk.OPEN):
        s.names()  # the members declare these again, as KIND or LEN
        s.expect(tk.CLOSE)
    return definition


def _enum_statement(s: Scanner) -> Enumeration:
    attributes = Declaration(s.line, None, [], [])
    attribute_list(s, attributes)
    s.accept_double_colon()
    definition = Enumeration(s.line, s.name() if s.kind == tk.NAME else None)
    definition.attributes = attributes.attributes
    return definition


def _enumerator(s: Scanner) -> Stmt:
    s.accept_double_colon()
    return Declaration(s.line, TypeSpec("integer"), ["parameter", "enumerator"], entity_list(s))
