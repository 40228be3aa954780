"""Whether what a fix sees of a statement or a constant holds in every cpp configuration.

Invariant: it errs toward "varies". A fix may keep a bound that varies in its own words, but it
never writes down a number that follows from one.
"""

from collections.abc import Iterable

from fortflow.edit.cpp import check_moved
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import meanings, name_varies
from fortflow.semantics.varying_types import variation
from fortflow.source.branches import implies
from fortflow.source.lines import VARIES, Line
from fortflow.syntax.declarations import Declaration, Unit
from fortflow.syntax.expressions import Component, Expr, ImpliedDo
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import control_parts, descendants, expressions, names_in


def varying_name(parts: Iterable[Expr], scope: Scope) -> str:
    """Return a name in the expressions whose meaning or declaration varies, or nothing."""
    for name in names_in(list(parts)):
        symbol = find(scope, name.name)
        if symbol and (variation(symbol) & ~sym.ABSENT or name_varies(scope, name.name)):
            return name.name
    return ""


def check_constant(parts: Iterable[Expr], scope: Scope) -> None:
    """Refuse unless these constants have one value in every configuration."""
    if name := varying_name(parts, scope):
        reason = f"the fix would write down what follows from `{name}`, which cpp may vary"
        raise Refused("fix-cpp", reason)


def check_form(parts: list[Expr], scope: Scope, *, types: bool = False) -> None:
    """Refuse expressions whose rank may vary, or with `types`, whose type may."""
    for name in names_in(parts):
        symbols = meanings(scope, name.name)
        forms = {(each.kind, each.rank, type_of(each).base) for each in symbols}
        is_plain = all(each.kind in (sym.VARIABLE, sym.CONSTANT) for each in symbols)
        if name_varies(scope, name.name) and (len(forms) > 1 or not is_plain):
            raise declared_otherwise(name.name)
        for symbol in symbols:
            _check_symbol(symbol, types)
    for expr in descendants(parts):
        if isinstance(expr, Component) and (component := describe(scope, expr).symbol):
            _check_symbol(component, types)


def _check_symbol(symbol: Symbol, types: bool) -> None:
    is_data = symbol.kind in (sym.VARIABLE, sym.CONSTANT)
    if symbol.varies & sym.OTHER_RANK or (types and is_data and type_of(symbol).varies):
        raise declared_otherwise(symbol.name)


def declared_otherwise(name: str) -> Refused:
    return Refused("fix-cpp", f"cpp may declare `{name}` otherwise; declare it once")


def is_unconditional(unit: Unit, line: Line) -> bool:
    return implies(unit.branch, guard_of(line))


def check_unconditional(caller: EditedRoutine, line: Line) -> None:
    if not is_unconditional(caller.unit, line):
        reason = f"line {line.first} is not part of every configuration; move it out of its branch"
        raise Refused("fix-cpp", reason)


def check_one_reading(line: Line) -> None:
    if line.flags & VARIES:
        reason = f"{line.file}:{line.first} reads otherwise in another configuration; use no macro"
        raise Refused("fix-cpp", f"{reason} there")


def check_only_bounds_vary(unit: Unit, stmt: Stmt) -> None:
    """Refuse a statement that varies, unless macros only give it other bounds."""
    line = stmt.line
    if not line.flags & VARIES:
        return
    kept = _outside_bounds(stmt)
    others = unit.readings.get(line, [])
    texts = {"".join(x.line.text[n] for n in _outside_bounds(x)) for x in [stmt, *others]}
    is_alike = len(texts) == 1 and all(len(each) == 1 for each in line.others or [])
    if not line.has_all_readings():  # only the build knows the other values
        is_alike = line.has_macro() and all(line.address(offset) >= 0 for offset in kept)
    if not is_alike:
        check_one_reading(line)


def _outside_bounds(stmt: Stmt) -> list[int]:
    """Return the offsets that are in no bound of an array or of an implied DO, and no blanks."""
    loops = [each for each in descendants(expressions(stmt)) if isinstance(each, ImpliedDo)]
    bounds = [part for each in loops for part in control_parts(each.control)[1:]]
    if isinstance(stmt, Declaration):
        shapes = [stmt.shape, *[each.shape for each in stmt.entities]]
        bounds += [part for shape in shapes for part in shape or []]
    inside = {offset for each in bounds for offset in range(each.start, each.end)}
    return [n for n, char in enumerate(stmt.line.text) if n not in inside and char != " "]


def check_same_macros(caller: EditedRoutine, lines: Iterable[Line], above: list[int]) -> None:
    """Refuse to move the text of some lines to where their macros mean something else."""
    source = caller.source
    for line in lines:
        for number in above:
            check_moved(source, line.file, line.first, line.last, source, number, "fix-cpp")


def position_of(caller: EditedRoutine, stmt: Stmt) -> int | None:
    """Return the place in the body of a statement, or of the one that it is another reading of."""
    if stmt in caller.index:
        return caller.index[stmt]
    lines = [line for line, others in caller.unit.readings.items() if stmt in others]
    return (
        next((n for each, n in caller.index.items() if each.line in lines), None) if lines else None
    )
