"""From logical lines to the units of a file.

Invariant: a statement that is not understood becomes `Opaque` and costs only itself. `parse`
returns for every input but constructs nested beyond their limit, which are a `SourceError`.
Every loop here takes a line or ends a unit or a definition.
"""

import re
from bisect import bisect_left
from typing import Final, final

from fortflow.source.branches import lies_in
from fortflow.source.lines import INACTIVE, MISSING_INCLUDE, UNMATCHED, VARIES, Line
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.alternatives import nest_branches
from fortflow.syntax.cursor import NOT_FORTRAN, Cursor
from fortflow.syntax.declarations import (
    BLOCK_DATA,
    FUNCTION,
    MODULE,
    MODULE_PROCEDURE,
    PROGRAM,
    SUBMODULE,
    SUBROUTINE,
    Interface,
    Tree,
    Unit,
)
from fortflow.syntax.expressions import Name
from fortflow.syntax.keywords import Phrase, after_construct_name, classify, keyword
from fortflow.syntax.lexer import ParseError
from fortflow.syntax.nesting import Body
from fortflow.syntax.parse_definitions import enumeration, member, type_definition, type_statement
from fortflow.syntax.parse_directives import directive, only_declares
from fortflow.syntax.parse_executable import arm, end, executable, loop
from fortflow.syntax.parse_headers import entry, guess_header, header
from fortflow.syntax.parse_readings import add_readings, splits
from fortflow.syntax.parse_specification import generic_name, specification
from fortflow.syntax.statements import Directive, MissingInclude, Opaque, Opener, Simple

MAX_UNIT_DEPTH: Final = 20  # of contained procedures and interface bodies

_TOO_DEEP: Final = f"procedures are nested more than {MAX_UNIT_DEPTH} deep"

_STRUCTURE: Final = re.compile(r"(end)? *structure", re.IGNORECASE)
_DEC: Final = re.compile(r"(?:(structure)|record) */", re.IGNORECASE)

_TYPE: Final = Phrase(kw.DERIVED_TYPE, "type")
_ELSE: Final = Phrase(kw.ARM, "else")
_END_BLOCK: Final = Phrase(kw.END_CONSTRUCT, "end block")


def parse(lines: list[Line]) -> Tree:
    flags = 0
    for line in lines:
        flags |= line.flags
    parser = _Parser(nest_branches(lines) if flags & INACTIVE else lines)
    if flags & (VARIES | INACTIVE):
        parser.varying = [at for at, line in enumerate(parser.lines) if line.others is not None]
    return parser.file()


def _is_procedure(unit: Unit) -> bool:
    return unit.kind in (SUBROUTINE, FUNCTION, MODULE_PROCEDURE)


def _is_debris(unit: Unit) -> bool:
    """Is this main program nothing but stray lines between the real units?"""
    if not unit.irregular or unit.contains:
        return False
    return all(isinstance(x, (Opaque, Directive)) for x in unit.declarations + unit.body)


@final
class _Parser(Cursor):
    def __init__(self, lines: list[Line]) -> None:
        super().__init__(lines)
        self.endings: list[str] = []  # what would close each open unit and interface
        self.depth = 0
        self.drivers: list[Unit] = []  # main programs that a branch puts among procedures
        self.varying: list[int] = []  # the lines with other readings that no unit has taken yet

    def file(self) -> Tree:
        units: list[Unit] = []
        while self.next_statement(None):
            unit = self.header(True)
            if unit is not None:
                units.append(self.unit(unit, True))
                continue
            self.back_over_directives()
            unit = self.unit(Unit(self.lines[self.index], PROGRAM, Name(0, 0, "main")), False)
            if not _is_debris(unit):
                units.append(unit)
        tree = Tree(self.lines, units + self.drivers, self.problems.in_order())
        tree.implied_dos, tree.parenthesised = self.scanner.implied_dos, self.scanner.parenthesised
        return tree

    # Units.

    def header(self, outermost: bool) -> Unit | None:
        """Return the unit that the current statement begins, without taking the statement."""
        s = self.scanner
        reason = "the header is not understood"
        try:
            unit = header(s, outermost and not self.ends_like_procedure())
            if unit is not None:
                return unit
        except ParseError as error:
            reason = str(error)
        if outermost and self.parses_as_statement():
            return None
        unit = guess_header(s)
        if unit is not None:
            unit.body.append(self.report(reason))
            unit.irregular = True
        return unit

    def ends_like_procedure(self) -> bool:
        """Only its END tells a lone `MODULEPROCEDUREF` from a module in fixed form."""
        return self.index == 0 and self.lines[-1].text.lower().startswith("endprocedure")

    def parses_as_statement(self) -> bool:
        s = self.scanner
        s.load(s.line)
        try:
            phrase = classify(s, 0)
            if phrase.code == kw.ASSIGNMENT:
                executable(s, phrase, "")
            elif phrase.text == "type" and s.kind != tk.OPEN:
                type_statement(s)
            else:
                specification(s, phrase)
        except ParseError:
            return False
        return s.kind == tk.END

    def sure_header(self) -> Unit | None:
        s = self.scanner
        s.load(s.line)
        try:
            return header(s, True)
        except ParseError:
            return None

    def unit(self, unit: Unit, has_header: bool) -> Unit:
        unit.first = self.index
        if has_header:
            self.index += 1
        self.endings.append(
            "end procedure" if unit.kind == MODULE_PROCEDURE else "end " + unit.kind
        )
        self.depth += 1
        body = Body(unit, self.problems)
        while self.statements(body):
            body.finish(self.lines[min(self.index, len(self.lines) - 1)])
            if not self.contained(unit):
                break
        body.finish(self.lines[min(self.index, len(self.lines) - 1)])
        self.end_unit(unit, has_header)
        self.depth -= 1
        unit.stop = self.index
        unit.end = self.lines[self.index - 1]
        while unit.branch is not None and not lies_in(unit.end.branch, unit.branch):
            unit.branch = unit.branch.outer
        if self.varying:
            start, stop = (
                bisect_left(self.varying, unit.first),
                bisect_left(self.varying, unit.stop),
            )
            for index in self.varying[start:stop]:
                add_readings(self.scanner, unit, self.lines[index])
            del self.varying[start:stop]
        return unit

    def contained(self, host: Unit) -> bool:
        """Take procedures. Tell whether statements follow, as after one branch's CONTAINS."""
        s = self.scanner
        while self.next_statement(host.unseen):
            phrase = classify(s, 0)
            if self.ends_unit(phrase):
                return False
            if phrase.code == kw.CONTAINS and s.line.branch is not None:
                host.dividers.append(s.line)
                self.index += 1
                continue
            unit = self.header(False) if self.depth < MAX_UNIT_DEPTH else None
            if unit is not None and _is_procedure(unit):
                host.contains.append(self.unit(unit, True))
                continue
            if unit is not None and unit.kind == PROGRAM and unit.line.flags & INACTIVE:
                self.drivers.append(self.unit(unit, True))
                continue
            if self.depth < MAX_UNIT_DEPTH and self.sure_header() is not None:
                return False
            divider = host.dividers[-1] if host.dividers else s.line
            if not lies_in(s.line.branch, divider.branch):
                return True
            reason = "expected a procedure" if self.depth < MAX_UNIT_DEPTH else _TOO_DEEP
            host.declarations.append(self.report(reason))
            self.index += 1
        return False

    def ends_unit(self, phrase: Phrase) -> bool:
        """Does the statement close the current unit, or something around it?"""
        s = self.scanner
        if phrase.code == kw.END_UNIT:
            return s.kind == tk.END or (phrase.text != "end" and s.kind == tk.NAME and not s.peek())
        return phrase.code == kw.END_DEFINITION and phrase.text in self.endings

    def end_unit(self, unit: Unit, has_header: bool) -> None:
        expected = self.endings.pop()
        if self.index < len(self.lines):
            phrase = classify(self.scanner, 0)
            if self.ends_unit(phrase) and phrase.text not in ("end", expected):
                if phrase.text not in self.endings:
                    self.report(f"expected {expected.upper()}")
                    unit.irregular = True
                    self.index += 1
                    return
            elif self.ends_unit(phrase):
                self.index += 1
                return
        unit.irregular = True
        if has_header or not _is_debris(unit):
            self.problems.report(unit.first, unit.line, "its END is missing")

    # The statements of a unit.

    def statements(self, body: Body) -> bool:
        """Take statements up to the unit's end, and return whether procedures follow."""
        s = self.scanner
        while self.index < len(self.lines):
            line = self.lines[self.index]
            if line.flags & NOT_FORTRAN:
                self.aside(line, body)
                self.index += 1
                continue
            s.load(line)
            start = after_construct_name(s.text)
            phrase = self.in_context(classify(s, start), body)
            if phrase.code >= kw.END_DEFINITION and start == 0:
                if self.ends_unit(phrase):
                    return False
                if phrase.code == kw.CONTAINS and s.kind == tk.END:
                    body.unit.dividers.append(line)
                    self.index += 1
                    return True
            try:
                self.statement(phrase, s.text[: start - 1].strip() if start else "", body)
            except ParseError as error:
                unit = self.sure_header() if self.index > body.unit.first else None
                if unit is not None:
                    in_module = body.unit.kind in (MODULE, SUBMODULE) and _is_procedure(unit)
                    if in_module:
                        self.report("CONTAINS is missing before it")
                        body.unit.irregular = True
                    return in_module
                self.recover(phrase, str(error), body)
            if line.label:
                body.reach_label(line)
            self.index += 1
        return False

    def aside(self, line: Line, body: Body) -> None:
        if line.flags & MISSING_INCLUDE:
            (body.unit.body if body.started else body.declarations).append(MissingInclude(line))
        elif line.flags & UNMATCHED:
            body.unit.body.append(self.report("its cpp branch does not hold the whole construct"))
            body.unit.split |= splits(self.scanner, line)
            body.unit.loose = True
        else:
            statement = directive(line)
            if only_declares(statement) or body.unit.kind in (MODULE, SUBMODULE, BLOCK_DATA):
                body.declarations.append(statement)
            else:
                body.unit.body.append(statement)

    def in_context(self, phrase: Phrase, body: Body) -> Phrase:
        """Give back the last word of a phrase where it is really a name, or begins one."""
        if phrase.code != kw.ARM and phrase.code != kw.END_UNIT:
            return phrase
        s = self.scanner
        if phrase.text == "else where" and body.arms() == "if" and s.kind != tk.OPEN:
            s.seek(s.previous - len("where"))
            return _ELSE
        if phrase.text == "type is" and not body.awaits("end select") and body.specifying:
            s.seek(s.previous - len("is"))
            return _TYPE
        if phrase.text == "end block data" and body.awaits("end block"):
            s.seek(s.previous - len("data"))
            return _END_BLOCK
        return phrase

    def statement(self, phrase: Phrase, name: str, body: Body) -> None:
        """Add the current statement, and stop on its last line. An error adds nothing."""
        s = self.scanner
        code = phrase.code
        if code < kw.ARM:
            label = s.digits() if code == kw.DO and s.at_digit() else 0
            statement = loop(s, name) if code == kw.DO else executable(s, phrase, name)
            s.finish()
            if isinstance(statement, Opener):
                body.open(statement, self.index, label)
                return
            if not name:
                body.add(statement)
                return
        if name:
            raise ParseError("only a construct can have a name")
        if code == kw.END_CONSTRUCT:
            ending = end(s, phrase.text)
            s.finish()
            body.close(ending, phrase.text)
        elif code == kw.ARM:
            branch = arm(s, phrase.text)
            s.finish()
            body.arm(branch, phrase.text)
        elif code == kw.FORMAT:
            if not s.line.text.rstrip().endswith(")"):
                raise ParseError("the statement ends too soon")
            body.unit.body.append(Simple(s.line, "format", []))
        elif code == kw.ENTRY:
            point = entry(s)
            body.unit.body.append(point)
            body.unit.entries.append(point)
        elif code == kw.INTERFACE:
            body.declare(self.interface(phrase.text != "interface"))
        elif code == kw.ENUM:
            body.declare(enumeration(self))
        elif code == kw.DERIVED_TYPE and phrase.text == "type" and s.kind != tk.OPEN:
            body.declare(type_definition(self))
        else:
            statement = specification(s, phrase)
            s.finish()
            body.declare(statement)

    def recover(self, phrase: Phrase, reason: str, body: Body) -> None:
        statement = self.report(reason)
        dec = _DEC.match(statement.line.text)
        if body.specifying and (dec or kw.INTRINSIC_TYPE <= phrase.code <= kw.END_DEFINITION):
            body.declarations.append(statement)
            if dec is not None and dec.group(1):
                self.fields(body)
        else:
            body.unit.body.append(statement)
        # A lost arm or labelled DO leaves no unmatched END to show it.
        if kw.DO <= phrase.code <= kw.END_CONSTRUCT:
            body.unit.loose = True
            body.unit.irregular |= not statement.line.flags & INACTIVE

    def fields(self, body: Body) -> None:
        """Take the rest of a DEC STRUCTURE, whose fields only look like variables."""
        s, depth = self.scanner, 1
        while depth > 0 and self.index + 1 < len(self.lines):
            s.load(self.lines[self.index + 1])
            if not s.line.flags & NOT_FORTRAN and self.ends_unit(classify(s, 0)):
                return
            self.index += 1
            if (nested := _STRUCTURE.match(s.line.text)) is not None:
                depth += -1 if nested.group(1) else 1
            body.declarations.append(self.report("it is part of a STRUCTURE"))

    def interface(self, abstract: bool) -> Interface:
        """Parse an interface block, and stop on its last line."""
        s = self.scanner
        if self.depth >= MAX_UNIT_DEPTH:
            raise ParseError(_TOO_DEEP)
        first = self.index
        block = Interface(s.line, None, abstract)
        try:
            block.name = None if s.kind == tk.END else generic_name(s)
            s.finish()
        except ParseError as error:
            block.members.append(self.report(str(error)))
        self.index += 1
        self.endings.append("end interface")
        closed = False
        while self.next_statement(block.members):
            phrase = keyword(s, 0)
            closed = phrase.text == "end interface"
            if closed or phrase.code == kw.CONTAINS or self.ends_unit(phrase):
                break
            if phrase.code == kw.PROCEDURE or (
                phrase.text == MODULE and s.accept_phrase("procedure")
            ):
                member(self, Phrase(kw.PROCEDURE, "procedure"), True, block.members)
                continue
            unit = self.header(False)
            if unit is not None:
                block.members.append(self.unit(unit, True))
            else:
                block.members.append(self.report("expected a procedure"))
                self.index += 1
        self.endings.pop()
        block.end = self.end_definition(first, closed)
        return block
