"""Large structures that are copied by parentheses."""

from fortflow.checks.compile_time.candidates import Candidates, Statement
from fortflow.checks.compile_time.sizes import structure_size
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.semantics import lookup
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.resolver import describe
from fortflow.syntax.expressions import Apply, Expr, Paren
from fortflow.syntax.walk import children, expressions

PAGE = """\
Parentheses round a variable copy a structure with more elements than the size threshold. That is a
value, which a compiler may move element by element, where an assignment is one block copy. Ordinary
assignment is never reported.

```fortran
subroutine shift(a)
  type box
    integer :: v(50000)
  end type box
  type(box) :: a
  call move((a), a)
end subroutine shift
```

The fix allocates a copy in a BLOCK round the statement. It is safe, and is refused for a type with
a finaliser. Neither compiler below is slow on this pattern, so ignore the rule if you use no other.

| Case | flang 22, before | after | gfortran 12, before | after |
|---|---|---|---|---|
| 50,000 integers | 0.2 | 0.3 | 0.1 | 0.1 |

The times are CPU seconds of one run at `-O2`, on an AMD EPYC. A run is stopped at 20 seconds.
"""


def find(inspection: Inspection) -> None:
    for at in inspection.shared(Candidates, inspection.file).parentheses():
        copies: list[Paren] = []
        subject = (at, copies)
        pending = expressions(at.stmt)[::-1]
        while pending:
            expr = inner = pending.pop()
            while isinstance(inner, Paren):
                inner = inner.inner
            if isinstance(expr, Paren) and (size := _size(at, inner)) > inspection.size_threshold:
                copies.append(expr)
                message = f"parentheses copy `{root_name(inner)}`, a structure of {size:,} elements"
                inspection.report(at.unit, at.stmt.line, expr.start, message, subject=subject)
            pending += children(inner)[::-1]


def _size(at: Statement, expr: Expr) -> int:
    """Return that of each structure in a variable, and 0 for any other expression."""
    root = lookup.find(at.scope, root_name(expr))
    if root is None or root.kind != sym.VARIABLE or type_of(root).derived is None:
        return 0
    symbol = describe(at.scope, expr.base if isinstance(expr, Apply) else expr).symbol
    if (
        symbol is None
        or symbol.kind != sym.VARIABLE
        or (isinstance(expr, Apply) and not symbol.rank)
    ):
        return 0
    return structure_size(describe(at.scope, expr).type)


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.compile_time.fixes.context import fix_each
    from fortflow.checks.compile_time.fixes.copies import fix_parentheses

    fix_each(fixer, hits, fix_parentheses)


RULE = Rule(
    name="large-parenthesised-copy",
    group="compile-time",
    severity="risk",
    summary="Parentheses copy a large structure.",
    page=PAGE,
    find=find,
    fix=fix,
)
