"""The places where a dummy would not do what the module variable does.

Invariant: each answer errs toward "it would not".
"""

from fortflow.analysis.accesses.storage import is_saved
from fortflow.edit.references.tokens import Token
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, ArrayConstructor, Component, Expr, ImpliedDo, Name
from fortflow.syntax.walk import action_of, descendants, expressions, names_in


def _around(token: Token) -> list[Expr]:
    """Return the expressions that hold a name, the outermost first."""
    every, name = descendants(expressions(token.stmt)), token.name
    return [x for x in every if x is not name and x.start <= name.start < x.end]


def own_names(token: Token) -> list[str]:
    """Return those that a FORALL, a constructor or a statement function has to itself there."""
    action = action_of(token.stmt)
    is_constructed = any(isinstance(each, ArrayConstructor) for each in _around(token))
    names = implied_counters(token) if is_constructed else []
    if isinstance(action, (s.ForallStatement, s.Concurrent)):
        names += [each.variable.name for each in action.header.controls]
    head, dummies = formula_head(token.stmt)
    formula = find(token.scope, head) if head else None
    return names + dummies if formula and formula.kind == sym.STATEMENT_FUNCTION else names


def precedes_declarations(token: Token) -> bool:
    """Tell whether it must have its type above the first place where that can be declared."""
    return isinstance(token.stmt, (d.Unit, d.Implicit))


def implied_counters(token: Token) -> list[str]:
    return [each.control.variable.name for each in _around(token) if isinstance(each, ImpliedDo)]


def is_element(token: Token) -> bool:
    around = _around(token)
    if not around or not isinstance(whole := around[-1], Apply) or whole.base is not token.name:
        return False
    has_part = any(isinstance(each, Component) and each.base is whole for each in around)
    return not has_part and describe(token.scope, whole).rank <= 0


def needs_fixed_shape(token: Token, rank: int) -> bool:
    """Tell whether an array's bounds must be constants there, or its elements known to adjoin."""
    stmt, around = action_of(token.stmt), _around(token)
    if isinstance(stmt, s.PointerAssignment):
        return rank > 1 and isinstance(stmt.target, Apply) and token.name in names_in([stmt.value])
    is_constant = isinstance(stmt, (d.Data, d.Grouping))
    if isinstance(stmt, d.Declaration):
        symbols = [token.scope.symbols.get(each.name.name) for each in stmt.entities]
        is_constant = any(each is None or is_saved(each) for each in symbols)
    inquiries = ("size", "shape", "ubound") if is_constant else ("c_sizeof",)
    return any(_calls(each, *inquiries) for each in around)


def _calls(expr: Expr, *names: str) -> bool:
    return isinstance(expr, Apply) and isinstance(expr.base, Name) and expr.base.name in names
