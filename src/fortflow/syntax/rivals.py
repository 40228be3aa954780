"""Finds the procedure and type names that a unit's inactive cpp branches may define otherwise.

Invariant: a name is listed if such a branch declares or imports it, changes its type or generic
interface, or may bring in anything as the alternative to what supplies it.
"""

from bisect import bisect_left, bisect_right
from typing import Final, final

from fortflow.source.inactive import code_of
from fortflow.source.lines import Line
from fortflow.source.patterns import Pattern
from fortflow.source.preprocessor import Inactive
from fortflow.source.reader import Source
from fortflow.syntax.declarations import Declaration, Interface, Tree, TypeDefinition, Unit, Use

WHOLE: Final = "*"  # before the name of a module: all that a USE takes from it
MORE: Final = "+"  # before the name of a type: it may have more components, or other bindings
ANY_BRANCH: Final = "#"  # the unit has one outside its code

_NAME: Final = Pattern(r"(?:operator|assignment)\([^)]*\)|[a-z_][\w$]*")
_USE: Final = Pattern(r"use\b(?:.*::)?\s*(\w+)\s*(,\s*only\b)?(.*)")
_HEADER: Final = Pattern(r"(?!end|call\b|print\b|write\b)[^=:]*?\b(?:subroutine|function)\s+(\w+)")
_TYPED_HEADER: Final = Pattern(r"(?!if\b).*\)[\s\w]*\bfunction\s+(\w+)\s*\(")
_END: Final = Pattern(r"end\s*(?:subroutine|function|procedure|$)")
_DECLARES: Final = Pattern(r"(?:interface|(?:module\s*)?procedure|generic|external)\b(.*)")
_TYPE: Final = Pattern(r"type\b(?!\s*\()(?:.*::)?(.*)")
_MAY_FINALISE: Final = Pattern(r"\b(?:final|include)\b|\b(?:type|class)\s*\(")
_INCLUDE: Final = Pattern(r"#?\s*include\b")
_DEFINE: Final = Pattern(r"(?m)^[ \t]*#[ \t]*define\b")


def note_rivals(tree: Tree, source: Source) -> None:
    """Fill in `Unit.unsettled`, before anything else sees the tree."""
    finder = _Finder(tree, source) if source.inactive else None
    units = tree.units.copy()
    for unit in units:
        units += unit.contains
        if finder is not None:
            finder.fill(unit)
        for stmt in unit.declarations:
            if isinstance(stmt, Interface):
                _note_labels(stmt, unit.unsettled)


def _note_labels(block: Interface, names: set[str]) -> None:
    """A macro in BIND(C, NAME=) may choose the procedure."""
    for member in block.members:
        if isinstance(member, Unit) and member.binding and member.line.has_macro():
            names.add(member.name.name)


@final
class _Finder:
    def __init__(self, tree: Tree, source: Source) -> None:
        self.source = source
        self.places = [branch.before for branch in source.inactive]
        self.index = {line: index for index, line in enumerate(tree.lines)}
        self.redefines = any(_DEFINE.get().search(branch.text) for branch in source.inactive)

    def between(self, first: int, last: int) -> list[Inactive]:
        """Return the branches that come after one statement has begun, and before another."""
        places = self.places
        return self.source.inactive[bisect_right(places, first) : bisect_right(places, last)]

    def outside_code(self, unit: Unit) -> list[Inactive]:
        """Return those of a unit that stand in neither its executable part nor a procedure."""
        found: list[Inactive] = []
        start = unit.first if unit.name.end else unit.first - 1  # a program may have no header
        if unit.body:
            found += self.between(start, self.index[unit.body[0].line])
            start = self.index[unit.body[-1].line]
        for inner in unit.contains:
            found += self.between(start, inner.first)
            start = inner.stop - 1
        return found + self.between(start, unit.stop - 1)

    def inside(self, head: Line, end: Line) -> list[Inactive]:
        return self.between(self.index[head], self.index[end])

    def changes_meaning(self, type: TypeDefinition) -> bool:
        """Tell whether its own components may be declared otherwise, or it may be finalised."""
        components = [each.line for each in type.members if isinstance(each, Declaration)]
        if self.redefines and any(line.has_macro() for line in components):
            return True
        for branch in self.inside(type.line, type.end):
            group = branch.group
            if any(group.start <= self.index[line] < group.stop for line in components):
                return True
            if any(line.first < branch.first < line.last for line in components):
                return True
            if _MAY_FINALISE.get().search(code_of(self.source, branch)):
                return True
        return False

    def fill(self, unit: Unit) -> None:
        names = unit.unsettled
        suppliers: list[tuple[int, list[str]]] = []  # by their places
        imported: set[tuple[str, str]] = set()
        for stmt in unit.declarations:
            if isinstance(stmt, Use):
                own = [name.name for name, _ in stmt.items]
                imported.update([(stmt.module, n.name) for n, r in stmt.items if n.name == r])
                own += [] if stmt.only else [WHOLE + stmt.module]
                suppliers.append((self.index[stmt.line], own))
            elif isinstance(stmt, (TypeDefinition, Interface)) and stmt.name is not None:
                suppliers.append((self.index[stmt.line], [stmt.name.name]))
                if isinstance(stmt, TypeDefinition) and self.changes_meaning(stmt):
                    names.add(stmt.name.name)
                if self.inside(stmt.line, stmt.end):
                    mark = MORE if isinstance(stmt, TypeDefinition) else ""
                    names.add(mark + stmt.name.name)
        suppliers += [(inner.first, [inner.name.name]) for inner in unit.contains]
        places = [place for place, _ in suppliers]
        for branch in self.outside_code(unit):
            names.add(ANY_BRANCH)
            if _read(code_of(self.source, branch), imported, names):
                group = branch.group
                for _, own in suppliers[
                    bisect_left(places, group.start) : bisect_left(places, group.stop)
                ]:
                    names.update(own)


def _read(code: str, imported: set[tuple[str, str]], names: set[str]) -> bool:
    """Add what a branch declares, and tell whether it may bring in names that it does not list."""
    unlisted = False
    depth = 0  # of its own procedures and interface bodies
    for row in code.replace(";", "\n").split("\n"):
        text = row.lstrip(" \t0123456789").rstrip()
        header = _HEADER.get().match(text) or _TYPED_HEADER.get().match(text)
        if header is not None:
            names.update([] if depth else [header.group(1)])
            depth += 1
        elif depth:
            depth -= _END.get().match(text) is not None
        elif (use := _USE.get().match(text)) is not None:
            unlisted |= use.group(2) is None
            listed = use.group(3).replace(" ", "")
            for name in _NAME.get().findall(listed):
                if "=>" in listed or (use.group(1), name) not in imported:
                    names.add(name)
        elif (other := _DECLARES.get().match(text) or _TYPE.get().match(text)) is not None:
            names.update(_NAME.get().findall(other.group(1).replace(" ", "")))
        else:
            unlisted |= _INCLUDE.get().match(text) is not None
    return unlisted
