"""What the `! fortflow: allow(rule, ...)` comments of a file cover.

Invariant: covering the first statement of a module or routine covers all of it.
"""

from fortflow.semantics.symbols import Scope
from fortflow.source.lines import Line
from fortflow.source.reader import Source
from fortflow.source.remarks import Remarks


class Allowances:
    def __init__(self, source: Source) -> None:
        self._remarks = Remarks(source)
        allowing = [each for each in self._remarks.all if each.word == "allow"]
        self.names = [(each.file, each.line, name) for each in allowing for name in each.names]
        self._by_statement: dict[Line, set[str]] = {}

    def cover(self, scope: Scope | None, line: Line, *names: str) -> bool:
        """Return whether any of the names is allowed in a statement of this scope."""
        if not self.names:
            return False
        lines = [line]
        while scope is not None:
            unit = scope.unit
            if unit is not None and (unit.kind != "program" or _is_program(unit.line)):
                lines.append(unit.line)
            scope = scope.host
        return any(not self._allowed(each).isdisjoint(names) for each in lines)

    def _allowed(self, line: Line) -> set[str]:
        if line not in self._by_statement:
            allowing = [each for each in self._remarks.about(line) if each.word == "allow"]
            self._by_statement[line] = {name for each in allowing for name in each.names}
        return self._by_statement[line]


def _is_program(line: Line) -> bool:
    """A main program need not begin with a PROGRAM statement."""
    return line.text[:7].lower() == "program" and "=" not in line.text
