"""Puts new routines into their files.

A new routine goes into the old one's module. Where it needs what only the old one has, or there
is no module, it becomes an internal procedure.
Invariant: it is compiled under the cpp conditions of the statements that it holds.
"""

from typing import Final

from fortflow.edit.conditions import Guards, guarded
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.rows import BLANK, Row, code, shifted
from fortflow.edit.spelling import Spelling, cpp_depths
from fortflow.edit.units import contains_line
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope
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


def _guards(cut: Cut, container: Scope) -> Guards:
    outer, unit = cut.host.outer, cut.host.unit
    leaves = outer is not None and outer.scope is not container
    return outer.conditions.guards(unit.line.first) + cut.guards if outer and leaves else cut.guards


class Placement:
    def __init__(self) -> None:
        self.contained: set[Host] = set()  # those that have been given a CONTAINS
        self.private: dict[tuple[Scope, Guards], tuple[Host, list[str]]] = {}

    def place(self, routine: Routine) -> list[Edit]:
        container, cuts = routine.signature.container, routine.signature.cuts
        in_module = container.kind == sym.MODULE_SCOPE
        anchors = [(cut.host.outer or cut.host) if in_module else cut.host for cut in cuts]
        host, unit = anchors[0], anchors[0].unit
        depths = cpp_depths(host.source, host.file)
        assert container.unit is not None
        base = depths[container.unit.line.first]
        conditional = any(depths[each.unit.line.first] != base for each in anchors)
        all_guards = {_guards(cut, container) for cut in cuts}
        guards = () if () in all_guards else all_guards.pop()
        differ = (conditional and len(set(anchors)) > 1) or (guards and all_guards)
        if differ or depths[unit.end.first] != depths[unit.line.first]:
            raise Refused("outline-cpp", "no one place has the cpp conditions of all its calls")
        if routine.signature.is_internal:
            rows = shifted(routine.rows, host.writer.step * host.indents_bodies)
            return self._inside(host, [Row(BLANK, ""), *guarded(guards, rows)])
        edits = host.writer.after(unit.end, [Row(BLANK, ""), *guarded(guards, routine.rows)])
        if container.unit.kind == MODULE and not container.private and not conditional:
            self.private.setdefault((container, guards), (host, []))[1].append(routine.name)
        return edits

    def _inside(self, host: Host, rows: list[Row]) -> list[Edit]:
        writer, end, edits = host.writer, host.unit.end, []
        contains = host.contains
        if contains is not None and host.caller.cpp_depth(contains):
            raise Refused("outline-cpp", "CONTAINS is included, or under a cpp condition")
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
        for (container, guards), (host, names) in self.private.items():
            assert container.unit is not None
            line, size = (
                contains_line(host.routine.file.tree, container.unit),
                _NAMES_TO_A_STATEMENT,
            )
            if line is None or line.file != host.file:
                continue
            above = [d.line for d in container.unit.declarations if d.line.file == host.file]
            lists = [", ".join(names[n : n + size]) for n in range(0, len(names), size)]
            rows = guarded(guards, [code(f"{host.writer.word('private')} :: {n}") for n in lists])
            try:
                step = Spelling(host.source, (above or [line])[0]).indent
                edits += host.writer.before(
                    line, shifted(rows, step - Spelling(host.source, line).indent)
                )
            except Refused:
                continue  # the routine is right without it
        return edits
