"""Writes out the value of a callee's statement function, where the caller cannot repeat it.

Invariant: the expression has the function's type, and calls no procedure more often than it did.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from fortflow.edit.edits import Refused
from fortflow.edit.terms import PRIMARY, Text
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.constants import evaluate, type_of
from fortflow.semantics.kinds import same_type
from fortflow.semantics.resolver import describe
from fortflow.source.lines import VARIES
from fortflow.syntax.expressions import Apply, Expr, Name
from fortflow.syntax.walk import children, names_in
from fortflow.transforms.inline.callee import Callee
from fortflow.transforms.inline.roles import Role

if TYPE_CHECKING:
    from fortflow.transforms.inline.render import Renderer

_CONVERSIONS: Final = {"integer": "int", "real": "real", "complex": "cmplx", "logical": "logical"}
_DEEPEST, _LONGEST = 8, 2000  # functions that use one another can double the text at each level


class Unrepeatable(Refused):
    """A statement function cannot stand among the caller's declarations."""

    def __init__(self, callee: Callee, name: str) -> None:
        reason = f"{callee.name} has the statement function {name}; make it a module procedure"
        super().__init__("inline-unsupported", reason)


def value_of(renderer: Renderer, name: str, args: list[Expr]) -> Text:
    """Return what replaces a reference to it."""
    callee, locals = renderer.callee, renderer.locals
    stmt, symbol = callee.statement_functions[name], callee.scope.symbols[name]
    dummies = formula_head(stmt)[1]
    types = [type_of(symbol), *(describe(callee.scope, arg).type for arg in args)]
    used = [each.name for each in names_in([stmt.value])]
    # gfortran lets the dummy of one function capture a name in another that it uses.
    captured = any(each.keys() & {*used} - {*dummies} for each in renderer.formula_values)
    if (
        captured
        or len(dummies) != len(args)
        or len(renderer.formula_values) == _DEEPEST
        or any(type.base not in _CONVERSIONS for type in types)
        or symbol.varies
        or stmt.line.flags & VARIES
        or stmt.line.branch is not callee.unit.branch
    ):
        raise Unrepeatable(callee, name)
    values: dict[str, Text] = {}
    for dummy, arg in zip(dummies, args, strict=True):
        if used.count(dummy) != 1 and _calls_procedure(callee, arg):
            raise Unrepeatable(callee, name)
        if Role.DIVISOR in callee.roles.of[dummy] and evaluate(arg, callee.scope) == 0:
            raise Unrepeatable(callee, name)
        values[dummy] = Text(renderer.text(arg).above(PRIMARY - 1))
    outer, renderer.spelling = renderer.spelling, callee.spelling(stmt.line)
    renderer.check_macros(renderer.spelling)
    renderer.formula_values.append(values)
    value = renderer.text(stmt.value).text
    renderer.formula_values.pop()
    renderer.spelling = outer
    if len(value) > _LONGEST:
        raise Unrepeatable(callee, name)
    if same_type(types[0], describe(callee.scope, stmt.value).type):
        return Text(f"({value})")
    model = locals.temporary(name, locals.type_text(symbol), purpose="kind")
    kind = f"{locals.word('kind')}={locals.intrinsic('kind')}({model})"
    return Text(f"{locals.intrinsic(_CONVERSIONS[types[0].base])}({value}, {kind})")


def _calls_procedure(callee: Callee, expr: Expr) -> bool:
    pending, seen = [expr], set[str]()
    for each in pending:
        pending += children(each)
        if isinstance(each, Apply) and each in callee.roles.calls:
            name = each.base.name if isinstance(each.base, Name) else ""
            if name not in callee.statement_functions:
                return True
            pending += [callee.statement_functions[name].value] * (name not in seen)
            seen.add(name)
    return False
