"""The names that a unit's statements use, other than to declare or import them.

Invariant: a name that is left out can lose its declaration, in every configuration. No name is
looked up, so one that a construct gives a meaning of its own still counts. Operators count as
they are spelled.
"""

from typing import Final

from fortflow.source.lines import FIXED
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr, Literal, Name, Operation, Unary
from fortflow.syntax.walk import children, entity_parts, expressions, nested, type_parts

ANYTHING: Final = "*any"  # some text is missing, or cannot be split into words
OPERATORS: Final = "*operators"  # a statement that was not parsed may use any of them


def used_names(unit: d.Unit) -> set[str]:
    """Return those of the unit itself, without the procedures that it is seen to contain."""
    found = {ANYTHING, OPERATORS} if unit.unseen else set()
    collect_all(type_parts(unit.type), found)
    for stmt in unit.declarations:
        declaration(stmt, found)
    for stmt in unit.body:
        if isinstance(stmt, s.Assignment):
            collect(stmt.target, found)
            collect(stmt.value, found)
        elif isinstance(stmt, (s.Block, s.Opaque, s.MissingInclude)):
            declaration(stmt, found)
        else:
            collect_all(expressions(stmt), found)
    for others in unit.readings.values():
        for stmt in others:
            other_reading(stmt, found)
    return found


def other_reading(stmt: s.Stmt, found: set[str]) -> None:
    """A name that it gives an attribute needs the type that another statement gives it."""
    declaration(stmt, found)
    if isinstance(stmt, d.Unit) or (isinstance(stmt, d.Declaration) and stmt.type is None):
        collect_all(expressions(stmt), found)


def declaration(stmt: s.Stmt, found: set[str]) -> None:
    if isinstance(stmt, d.Declaration):
        collect_all(type_parts(stmt.type), found)
        collect_all(stmt.shape or [], found)
        collect_all(stmt.coshape or [], found)
        if stmt.rank is not None:
            collect(stmt.rank, found)
        qualifies = stmt.type is None and (
            "volatile" in stmt.attributes or "asynchronous" in stmt.attributes
        )
        for entity in stmt.entities:
            collect_all(entity_parts(entity), found)
            if qualifies:
                found.add(entity.name.name)
    elif isinstance(stmt, d.Unit):
        interface_body(stmt, found)
    elif isinstance(stmt, (s.Opaque, s.MissingInclude)):
        collect_all(expressions(stmt), found)
        if isinstance(stmt, s.MissingInclude) or stmt.line.flags & FIXED:
            found.add(ANYTHING)
        found.add(OPERATORS)
    elif not isinstance(stmt, d.Use):
        collect_all(expressions(stmt), found)
        for inner in nested(stmt):
            declaration(inner, found)
        if isinstance(stmt, d.Interface) and stmt.name is not None:
            found.add(stmt.name.name)  # it extends the generic that it may import


def interface_body(unit: d.Unit, found: set[str]) -> None:
    """Only IMPORT, or being a separate procedure's, lets it see its host."""
    inside = used_names(unit)
    everything = "module" in unit.prefixes or ANYTHING in inside
    for stmt in unit.declarations:
        if isinstance(stmt, d.Import):
            found.update([name.name for name in stmt.names])
            everything |= not stmt.names
    if everything:
        found.update(inside)


def collect_all(exprs: list[Expr], found: set[str]) -> None:
    for expr in exprs:
        collect(expr, found)


def collect(expr: Expr, found: set[str]) -> None:
    if isinstance(expr, Name):
        found.add(expr.name)
    elif isinstance(expr, Apply):
        collect(expr.base, found)
        collect_all(expr.args, found)
    elif isinstance(expr, Operation):
        for operator in expr.operators:
            found.add(operator)
        collect_all(expr.operands, found)
    elif not isinstance(expr, Literal) or expr.kind is not None:
        if isinstance(expr, Unary):
            found.add(expr.operator)
        collect_all(children(expr), found)
