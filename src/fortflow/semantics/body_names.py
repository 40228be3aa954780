"""Which names a unit shares with the procedures that it contains, judged by the text alone."""

from typing import Final

from fortflow.semantics.symbols import NAMELIST, Scope
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Data, Declaration, Interface, TypeDefinition, Unit, Use
from fortflow.syntax.expressions import Apply, ArrayConstructor, Expr, ImpliedDo, Name
from fortflow.syntax.walk import children, expressions, names_in, own_statements

ANY_NAME: Final = "*"


def formula_head(stmt: s.Stmt) -> tuple[str, list[str]]:
    """Return the name and dummies of what has the form of a statement function, or no name."""
    target = stmt.target if isinstance(stmt, s.Assignment) else None
    if not isinstance(target, Apply) or not isinstance(target.base, Name):
        return "", []
    dummies = [arg.name for arg in target.args if isinstance(arg, Name)]
    return (target.base.name, dummies) if len(dummies) == len(target.args) else ("", [])


def is_named_inside(scope: Scope, name: str) -> bool:
    """Tell whether a procedure after CONTAINS may use the name, if only through another."""
    if scope.inside is None:
        scope.inside = {ANY_NAME} if scope.unit is not None and scope.unit.unseen else set()
        for inner in [] if scope.unit is None else scope.unit.contains:
            for stmt in own_statements(inner):
                if isinstance(stmt, (s.Opaque, s.MissingInclude)):
                    scope.inside.add(ANY_NAME)
                scope.inside.update([each.name for each in names_in(expressions(stmt))])
        if scope.inside and scope.unit is not None:
            add_members(scope, scope.unit, scope.inside)
    return name in scope.inside or ANY_NAME in scope.inside


def add_members(scope: Scope, unit: Unit, names: set[str]) -> None:
    """Add the variables of the namelists and statement functions that are among the names."""
    parts: dict[str, list[str]] = {}
    for stmt in unit.body:
        name = formula_head(stmt)[0]
        symbol = scope.symbols.get(name)
        if name and (symbol is None or symbol.rank == 0):
            parts.setdefault(name, []).extend([each.name for each in names_in(expressions(stmt))])
    for group in scope.symbols.values():
        if group.kind == NAMELIST:
            parts[group.name] = list(group.details().members)
    pending = [name for name in parts if name in names]
    while pending:
        members = parts.pop(pending.pop(), [])
        names.update(members)
        pending += members


def free_names(scope: Scope, unit: Unit) -> set[str]:
    """Return the names that a unit uses and that no construct or statement in it makes its own.

    It shares only these with its contained procedures, where nothing declares them.
    """
    found: set[str] = set()
    hidden: dict[str, int] = {}
    constructs: list[list[str]] = []
    for stmt in unit.declarations + unit.body:
        if isinstance(stmt, (Interface, TypeDefinition)):
            continue
        own = bound_names(scope, stmt)
        parts = expressions(stmt)
        if isinstance(stmt, s.Associate):
            collect([selector for _, selector in stmt.pairs], False, hidden, found)
        elif isinstance(stmt, s.Select):
            collect([stmt.selector], False, hidden, found)
        elif isinstance(stmt, s.Block):
            parts = [part for inner in stmt.declarations for part in expressions(inner)]
        hide(hidden, own, 1)
        collect(parts, isinstance(stmt, Data), hidden, found)
        if isinstance(stmt, s.Opener):
            constructs.append(own)
        else:
            hide(hidden, constructs.pop() if isinstance(stmt, s.End) else own, -1)
    return found


def bound_names(scope: Scope, stmt: s.Stmt) -> list[str]:
    """Return the names that mean something else within a statement, or the construct it opens."""
    if isinstance(stmt, s.Guarded):
        return bound_names(scope, stmt.action)
    if isinstance(stmt, (s.Concurrent, s.ForallStatement)):
        return [control.variable.name for control in stmt.header.controls]
    if isinstance(stmt, s.Associate):
        return [name.name for name, _ in stmt.pairs]
    if isinstance(stmt, s.Select) and stmt.alias is not None:
        return [stmt.alias.name]
    names: list[str] = []
    for inner in stmt.declarations if isinstance(stmt, s.Block) else []:
        if isinstance(inner, Declaration):
            names += [entity.name.name for entity in inner.entities]
        elif isinstance(inner, Use):
            names += [name.name for name, _ in inner.items]
    name, dummies = formula_head(stmt)
    return dummies if scope.formulas and scope.formulas.get(name) is stmt else names


def hide(hidden: dict[str, int], names: list[str], change: int) -> None:
    for name in names:
        hidden[name] = hidden.get(name, 0) + change


def collect(parts: list[Expr], binding: bool, hidden: dict[str, int], found: set[str]) -> None:
    """With `binding`, an implied DO has a variable of its own, as it has not in an I/O list."""
    for expr in parts:
        if isinstance(expr, Name):
            if not hidden.get(expr.name):
                found.add(expr.name)
            continue
        own = [expr.control.variable.name] if binding and isinstance(expr, ImpliedDo) else []
        hide(hidden, own, 1)
        collect(children(expr), binding or isinstance(expr, ArrayConstructor), hidden, found)
        hide(hidden, own, -1)
