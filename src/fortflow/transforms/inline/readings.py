"""Compares the readings of a line that varies, and the declarations of a symbol that does.

Invariant: what passes here is right in every configuration once it is copied as it is written,
with its macros unexpanded.
"""

from fortflow.edit.labels import labels_named
from fortflow.edit.memos import memo
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Unit
from fortflow.syntax.expressions import Expr, Literal, Mark, Name, Range
from fortflow.syntax.walk import action_of, children, expressions, names_in, nested


def is_return(stmt: s.Stmt) -> bool:
    action = action_of(stmt)
    return isinstance(action, s.Simple) and action.verb == "return"


def is_made_up(line: Line, expr: Expr) -> bool:
    """Tell whether a macro gives either end of an expression."""
    return line.address(expr.start) < 0 or line.address(expr.end - 1) < 0


def macro_names(unit: Unit, stmt: s.Stmt) -> list[str]:
    """Return the names that macros put into any reading of a statement."""
    found: list[str] = []
    for each in [stmt, *unit.readings.get(stmt.line, [])]:
        found += [n.name for n in names_in(expressions(each)) if is_made_up(each.line, n)]
    return list(dict.fromkeys(found))


def differs_in_values(unit: Unit, stmt: s.Stmt, or_names: bool = False) -> bool:
    """Tell whether its readings are one statement but for the literals that macros give.

    With `or_names`, macros may also choose the names that a declaration depends on.
    """
    line = stmt.line
    if not line.flags & VARIES:
        return True
    others = unit.readings.get(line, [])
    if not line.others or not line.has_all_readings() or len(others) != len(line.others):
        return False
    if any([(o.first, o.last) for o in row] != [(line.first, line.last)] for row in line.others):
        return False
    return len({_outline(each, or_names) for each in [stmt, *others]}) == 1


def _outline(stmt: s.Stmt, or_names: bool) -> str:
    line = stmt.line
    declared = [each.name for each in stmt.entities] if isinstance(stmt, Declaration) else []
    holes: set[tuple[int, int, str]] = set()
    pending = list(expressions(stmt))
    for expr in pending:
        is_name = or_names and isinstance(expr, Name) and expr not in declared
        if (is_name or isinstance(expr, Literal)) and is_made_up(line, expr):
            holes.add((expr.start, expr.end, "" if or_names else _type_of(line, expr)))
        else:
            pending += children(expr)
    parts, reached = [], 0
    for start, end, type in sorted(holes):
        parts += [line.text[reached:start], f"#{type}"]
        reached = end
    return "".join([*parts, line.text[reached:]]).replace(" ", "")


def _type_of(line: Line, literal: Expr) -> str:
    assert isinstance(literal, Literal)
    kind = "" if literal.kind is None else line.text[literal.kind.start : literal.kind.end]
    exponent = [letter for letter in "dq" if letter in literal.text.lower()]
    return f"{literal.type} {kind} {exponent if literal.type == 'real' else ''}"


def jumps_alike(unit: Unit, stmt: s.Stmt) -> bool:
    """Tell whether all its readings are known, and no macro hides where one of them goes."""
    stmts = [stmt, *unit.readings.get(stmt.line, [])]
    if stmt.line.others is None or any(isinstance(each, s.Opaque) for each in stmts):
        return False
    if not any(is_return(e) or labels_named(e) or isinstance(action_of(e), s.Leave) for e in stmts):
        return True
    ends = {(type(action_of(each)), *labels_named(each)) for each in stmts}
    is_written = all(each.line.address(len(each.line.text) - 1) >= 0 for each in stmts)
    return len(ends) == 1 and is_written and all(stmt.line.others)


@memo(256)
def _declarations(unit: Unit) -> dict[str, list[s.Stmt]]:
    found: dict[str, list[s.Stmt]] = {}
    for stmt in unit.declarations:
        if isinstance(stmt, Declaration):
            names = [entity.name for entity in stmt.entities]
        else:
            names = names_in(expressions(stmt))
            names += [each.name for each in nested(stmt) if isinstance(each, Unit)]
        for name in names:
            found.setdefault(name.name, []).append(stmt)
    return found


def declarations_of(symbol: Symbol) -> list[s.Stmt]:
    """Return the statements of its own unit that say something of a symbol."""
    unit = symbol.scope.unit
    return [] if unit is None else _declarations(unit).get(symbol.name, [])


def can_repeat(symbol: Symbol) -> bool:
    """Tell whether one declaration serves wherever it has any."""
    if not symbol.varies & sym.ANY_VARIATION & ~sym.ABSENT:
        return True
    unit, stmts = symbol.scope.unit, declarations_of(symbol)
    if unit is None or symbol.spec is None or symbol.varies & sym.OTHER_ATTRIBUTES:
        return False
    if len({each.line.branch for each in stmts}) != 1:
        return False
    varying = [each for each in stmts if each.line.flags & VARIES]
    return bool(varying) and all(differs_in_values(unit, each, True) for each in varying)


def has_one_kind_of_shape(dummy: Symbol) -> bool:
    """Tell whether it has explicit shape in all configurations, or assumed shape, or size."""
    unit = dummy.scope.unit
    if unit is None:
        return False
    kinds: set[type] = set()
    for stmt in declarations_of(dummy):
        for each in [stmt, *unit.readings.get(stmt.line, [])]:
            if not isinstance(each, Declaration):
                continue
            for shape in [
                e.shape or each.shape for e in each.entities if e.name.name == dummy.name
            ]:
                for last in (shape or [])[-1:]:
                    high = last.high if isinstance(last, Range) else last
                    kinds.add(type(high) if high is None or isinstance(high, Mark) else Expr)
    return len(kinds) == 1
