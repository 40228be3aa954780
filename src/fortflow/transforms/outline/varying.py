"""How the declarations of one routine can be written again, where cpp changes them.

Invariant: a declaration is repeated only if one text gives it in every configuration, by the same
macros or under the same condition. Any other variable is left to host association.
"""

from functools import cached_property
from typing import Final, NamedTuple

from fortflow.edit.edited_routine import EditedRoutine
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import guard_of
from fortflow.semantics.symbols import Symbol
from fortflow.source.branches import Branch, cover, implies
from fortflow.source.lines import VARIES, Line
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import Expr, Mark, Range
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import expressions

_BY_MACRO: Final = sym.OTHER_TYPE | sym.OTHER_BOUNDS | sym.OTHER_VALUE


class _Part(NamedTuple):
    """What one reading of a statement says of one name."""

    line: Line  # that stands in the tree
    stmt: Declaration
    entity: Entity

    @property
    def shape(self) -> list[Expr] | None:
        return self.stmt.shape if self.entity.shape is None else self.entity.shape

    @property
    def type_form(self) -> tuple[object, ...]:
        """All of the type but for the text of its kind, name and length."""
        spec = self.stmt.type
        assert spec is not None
        parts = (spec.kind, spec.name, self.entity.length or spec.length)
        return spec.base, spec.size, *map(_form, parts)


def _form(part: Expr | None) -> str:
    """Tell apart what is left out, assumed, deferred and given, in a bound or a length."""
    if isinstance(part, Range):
        return ":" if part.high is None else _form(part.high)
    return "" if part is None else "*" if isinstance(part, Mark) else "given"


def _is_legal(forms: tuple[str, ...], symbol: Symbol) -> bool:
    """Macros that are defined together can be read in mixtures that no compiler accepts."""
    may_be_open = symbol.attributes & (sym.DUMMY | sym.ALLOCATABLE | sym.POINTER)
    return ":" not in forms or (bool(may_be_open) and set(forms) == {":"})


class Varying:
    def __init__(self, caller: EditedRoutine) -> None:
        self.scope, self.unit = caller.scope, caller.unit

    def readings(self, stmt: Stmt) -> list[Stmt]:
        return self.unit.readings.get(stmt.line, [])

    @cached_property
    def _parts(self) -> dict[str, list[_Part]]:
        found: dict[str, list[_Part]] = {}
        for stmt in self.unit.declarations:
            for each in [stmt, *self.readings(stmt)]:
                if isinstance(each, Declaration):
                    for entity in each.entities:
                        part = _Part(stmt.line, each, entity)
                        found.setdefault(entity.name.name, []).append(part)
        return found

    def _parts_of(self, symbol: Symbol) -> list[_Part]:
        return self._parts.get(symbol.name, []) if symbol.scope is self.scope else []

    @cached_property
    def _others(self) -> dict[Expr, list[tuple[Line, Expr]]]:
        found: dict[Expr, list[tuple[Line, Expr]]] = {}
        for stmt in self.unit.declarations:
            others = [(each.line, expressions(each)) for each in self.readings(stmt)]
            own = expressions(stmt) if others else []
            if all(len(parts) == len(own) for _, parts in others):
                for index, expr in enumerate(own):
                    found[expr] = [(line, parts[index]) for line, parts in others]
        return found

    def others(self, expr: Expr) -> list[tuple[Line, Expr]]:
        """Return what the macros in a part of a declaration make of it in other configurations."""
        return self._others.get(expr, [])

    def _is_one_text(self, parts: list[_Part]) -> bool:
        """Tell whether these are all the readings of one statement, and line up."""
        if not parts or any(part.line is not parts[0].line for part in parts):
            return False
        line, others = parts[0].line, parts[0].line.others
        if not line.flags & VARIES or others is None or len(parts) != len(others) + 1:
            return False
        return parts[0].entity.name in self._others

    def shapes(self, symbol: Symbol) -> list[list[Expr]]:
        """Return the bounds that any configuration gives an array."""
        parts = self._parts_of(symbol) if symbol.varies & sym.OTHER_BOUNDS else []
        return [part.shape for part in parts if part.shape] or [symbol.shape or []]

    def has_one_shape(self, symbol: Symbol) -> bool:
        """Tell whether the text of its bounds is the same in every configuration."""
        shaped = [part for part in self._parts_of(symbol) if part.shape]
        return not symbol.varies & sym.OTHER_BOUNDS or self._is_one_text(shaped)

    def can_repeat(self, symbol: Symbol) -> bool:
        """Tell whether one declaration will do, in the configurations that have any."""
        bits, parts = symbol.varies & sym.ANY_VARIATION & ~sym.ABSENT, self._parts_of(symbol)
        typed = [part for part in parts if part.stmt.type is not None]
        if bits & ~_BY_MACRO or any(_has_macro_type(part) for part in typed):
            return False
        if bits & sym.OTHER_TYPE and not (
            self._is_one_text(typed) and len({part.type_form for part in typed}) == 1
        ):
            return False
        if bits & sym.OTHER_BOUNDS:
            forms = {tuple(map(_form, part.shape)) for part in parts if part.shape}
            if sum(_is_legal(form, symbol) for form in forms) != 1:
                return False
        if symbol.kind != sym.CONSTANT:
            return True
        valued = [part for part in parts if part.entity.initial is not None]
        is_one_value = not bits & sym.OTHER_VALUE or self._is_one_text(valued)
        return is_one_value and self.has_one_shape(symbol)

    def guard(self, symbol: Symbol) -> Line | None:
        """Return a statement that is compiled just where the symbol is declared, if one is."""
        unit = None if symbol.more is None else symbol.more.unit
        lines = [part.line for part in self._parts_of(symbol)] + ([unit.line] if unit else [])
        guards = symbol.details().guards
        for line in lines:
            own = guard_of(line)
            if cover(guards, own) and all(implies(each, own) for each in guards):
                return line
        return None


def is_absent(symbol: Symbol, branch: Branch | None) -> bool:
    """Tell whether some configuration that compiles the branch does not declare it."""
    return bool(symbol.varies & sym.ABSENT) and not cover(symbol.details().guards, branch)


def _has_macro_type(part: _Part) -> bool:
    """The build may give such a macro a value that no file shows."""
    return part.line.has_macro() and part.line.exact(0, 1) is None
