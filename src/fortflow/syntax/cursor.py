"""The parser's place among the statements of a file.

Invariant: a problem is filed under the index of its line, so problems come out in file order.
"""

from typing import Final

from fortflow.source.lines import ANY_DIRECTIVE, MISSING_INCLUDE, OPENACC, OPENMP, UNMATCHED, Line
from fortflow.syntax.lexer import Scanner
from fortflow.syntax.nesting import Problems
from fortflow.syntax.parse_directives import directive, only_declares
from fortflow.syntax.statements import MissingInclude, Opaque, Stmt

NOT_FORTRAN: Final = ANY_DIRECTIVE | MISSING_INCLUDE | UNMATCHED


class Cursor:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.index = 0  # of the first line not yet taken
        self.scanner = Scanner()
        self.problems = Problems()

    def next_statement(self, members: list[Stmt] | None) -> bool:
        """Load the next Fortran statement, in a place where directives mean nothing."""
        while self.index < len(self.lines):
            line = self.lines[self.index]
            if not line.flags & NOT_FORTRAN:
                self.scanner.load(line)
                return True
            if members is not None and line.flags & MISSING_INCLUDE:
                members.append(MissingInclude(line))
            self.index += 1
        return False

    def back_over_directives(self) -> None:
        """Give back the executable directives that begin a main program with no header."""
        while self.index > 0:
            line = self.lines[self.index - 1]
            if not line.flags & (OPENMP | OPENACC) or only_declares(directive(line)):
                return
            self.index -= 1

    def report(self, reason: str) -> Opaque:
        return self.problems.report(self.index, self.lines[self.index], reason)

    def end_definition(self, first: int, closed: bool) -> Line:
        """Return the last line of the definition begun at `first`, and stop on it."""
        if not closed:
            self.problems.report(first, self.lines[first], "its END is missing")
            self.index -= 1
        return self.lines[self.index]
