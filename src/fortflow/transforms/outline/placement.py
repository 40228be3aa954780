"""Puts new routines into their files.

A new routine goes into the old one's module. Where it needs what only the old one has, or there
is no module, it becomes an internal procedure.
Invariant: it is compiled under the cpp conditions of the statements that it holds.
"""

from typing import Final

from fortflow.edit.edits import Edit, Refused
from fortflow.edit.rows import BLANK, Row, code, shifted
from fortflow.edit.spelling import Spelling
from fortflow.edit.units import contains_line
from fortflow.semantics.symbols import Scope
from fortflow.source.branches import Branch
from fortflow.syntax.declarations import MODULE
from fortflow.transforms.outline.cut import Cut
from fortflow.transforms.outline.host import Host
from fortflow.transforms.outline.routine import Routine

_NAMES_TO_A_STATEMENT: Final = 30  # far within the limit on continuation lines


def containers(cuts: list[Cut]) -> list[Scope]:
    """Return where the routine may go, best first."""
    tops = {cut.host.outer or cut.host for cut in cuts}
    modules = {top.scope.host for top in tops}
    found = [scope for scope in modules if scope is not None and len(modules) == 1]
    if len(tops) == 1 and len({cut.host.outer for cut in cuts}) == 1:
        found.append(tops.pop().scope)
    if not found:
        raise Refused("outline-unlike", "the copies are not in one module")
    return found


class Placement:
    def __init__(self) -> None:
        self.contained: set[Host] = set()  # those that have been given a CONTAINS
        self.private: dict[tuple[Scope, Branch | None], tuple[Host, list[str]]] = {}

    def place(self, routine: Routine) -> list[Edit]:
        signature = routine.signature
        container, host, branch = signature.container, signature.anchor, signature.branch
        assert container.unit is not None
        inset = host.writer.step * (signature.is_internal and host.indents_bodies)
        rows = shifted(routine.rows, inset)
        rows = [Row(BLANK, ""), *host.in_branch(branch, rows, host.unit.branch, signature.line)]
        if signature.is_internal:
            return self._inside(host, rows)
        edits = host.writer.after(host.unit.end, rows)
        if container.unit.kind == MODULE and not container.private:
            self.private.setdefault((container, branch), (host, []))[1].append(routine.name)
        return edits

    def _inside(self, host: Host, rows: list[Row]) -> list[Edit]:
        writer, end, edits = host.writer, host.unit.end, []
        contains = contains_line(host.unit)
        if contains is None and host not in self.contained:
            rows = [code(writer.word("contains")), *rows]
            if end.label:  # not every compiler can jump past CONTAINS
                rows = [code(writer.word("continue"), label=end.label), *rows]
                text = Spelling(host.source, end).slice(0, len(end.text))
                edits = writer.replace(end, [code(text)])
        edits = writer.before(end, rows) + edits
        self.contained.add(host)
        return edits

    def finish(self) -> list[Edit]:
        """Keep the new names from the users of their modules, where they might clash."""
        edits: list[Edit] = []
        for (container, branch), (host, names) in self.private.items():
            try:
                edits += _private(host, container, branch, names)
            except Refused:
                continue  # the routines are right without it
        return edits


def _private(host: Host, module: Scope, branch: Branch | None, names: list[str]) -> list[Edit]:
    assert module.unit is not None
    line, size = contains_line(module.unit), _NAMES_TO_A_STATEMENT
    if line is None or line.file != host.file:
        return []
    above = [stmt.line for stmt in module.unit.declarations if stmt.line.file == host.file]
    lists = [", ".join(names[n : n + size]) for n in range(0, len(names), size)]
    rows = [code(f"{host.writer.word('private')} :: {listed}") for listed in lists]
    rows = shifted(rows, host.indent_of((above or [line])[0]) - host.indent_of(line))
    return host.writer.before(line, host.in_branch(branch, rows, line.branch, line.first))
