"""The variables of which gfortran passes each array as a copy, and writes it back whole.

It marks all of `h` once it has compiled `h%p => cells(:)%mass`, whether that ever runs or not, and
then whatever is aimed at a part of `h`. Invariant: a variable that is not marked here is not there.
"""

from typing import cast, final

from fortflow.analysis.accesses.body import Access, Body
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import root_name
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import Apply, Component, Expr
from fortflow.syntax.statements import Associate, PointerAssignment, Stmt
from fortflow.syntax.walk import action_of


@final
class Packing:
    """That of one routine. The statements of other routines are judged by their form alone."""

    def __init__(self, body: Body, lore: dict[str, object]) -> None:
        self.body = body
        self.lore = lore
        self.own: set[str] | None = None

    def is_marked(self, access: Access) -> bool:
        if self.own is None:
            self.own = self.marked_here()
        names = [access.name.partition("%")[0]]
        names += [] if access.place is None else [access.place.variable.name]
        return any(name in self.own or self.is_marked_outside(name) for name in names)

    def marked_here(self) -> set[str]:
        body, marks = self.body, Marks()
        for index, stmt in enumerate(body.unit.body):
            for name, value in views(stmt):
                is_marked = is_strided(body.scopes[index], value)
                marks.add(name, value, is_marked or self.is_marked_outside(root_name(value)))
        marks.add_units(body.unit.contains)
        return marks.closed()

    def is_marked_outside(self, name: str) -> bool:
        scope = self.body.scope
        symbol, host = find(scope, name), scope.host
        if symbol is None or symbol.scope is scope or host is None:
            return False
        while host.host is not None and host.kind != sym.MODULE_SCOPE:
            host = host.host
        if host.unit is None:
            return False
        key = f"packing {host.file} {host.unit.first}"
        if key not in self.lore:
            marks = Marks()
            marks.add_units([host.unit])
            self.lore[key] = marks.closed()
        return name in cast("set[str]", self.lore[key])


@final
class Marks:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.heirs: dict[str, list[str]] = {}  # what is aimed at a part of each

    def add(self, name: str, value: Expr, is_marked: bool) -> None:
        self.names += [name] if is_marked else []
        self.heirs.setdefault(root_name(value), []).append(name)

    def add_units(self, units: list[Unit]) -> None:
        pending = units.copy()
        for unit in pending:
            pending += unit.contains
            for stmt in unit.body:
                for name, value in views(stmt):
                    self.add(name, value, len(holders(value)) > 0)

    def closed(self) -> set[str]:
        for name in self.names:
            self.names += self.heirs.pop(name, [])
        return set(self.names)


def views(stmt: Stmt) -> list[tuple[str, Expr]]:
    """Return the first name of each pointer or associate name that it aims, with the target."""
    action = action_of(stmt)
    if isinstance(action, PointerAssignment):
        return [(root_name(action.target), action.value)]
    return [(x.name, value) for x, value in action.pairs] if isinstance(action, Associate) else []


def holders(expr: Expr) -> list[Expr]:
    """Return the parts of a designator that a component or a substring follows."""
    found: list[Expr] = []
    while isinstance(expr, (Apply, Component)):
        if isinstance(expr, Component) or isinstance(expr.base, Apply):
            found.append(expr.base)
        expr = expr.base
    return found


def is_strided(scope: Scope, value: Expr) -> bool:
    return any(describe(scope, each).rank != 0 for each in holders(value))
