"""Where a program could tell a copy from its original, though both do the same.

Invariant: a routine that passes hands out neither the address of a copy nor a type of its own,
unless nothing can compare these with the original's.
"""

from fortflow.edit.edits import Refused
from fortflow.edit.memos import memo
from fortflow.edit.occurrences import Occurrence, Role
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr, Name
from fortflow.syntax.walk import children, expressions, own_statements

_COMPARISONS = ["associated", "c_associated"]


def check_addresses(program: Program, name: str, copied: list[Occurrence]) -> None:
    """`copied` is where a routine names procedures for which copies will stand."""
    taken = next(filter(_is_address, copied), None)
    if taken is not None and (line := _comparison(program)) is not None:
        reason = (
            f"{name} would hand out a copy of {taken.name.name}, and {line.file}:{line.first} "
            "asks which procedure a pointer has; keep the call"
        )
        raise Refused("localize-identity", reason)


def check_types(name: str, family: list[Analyses]) -> None:
    """The copy defines another type, which SELECT TYPE does not take for the original's."""
    stmts = [stmt for each in family for stmt in own_statements(each.body.unit)]
    own = [stmt for stmt in stmts if isinstance(stmt, d.TypeDefinition)]
    extends = any(stmt.parent for stmt in own)
    for access in [access for each in family if own for access in each.body.accesses]:
        type = access.type()
        if access.place is not None and type.polymorphic and (extends or type.derived is None):
            reason = f"{name} defines a type that {access.name} may hold; move that to a module"
            raise Refused("localize-identity", reason)


def _is_address(each: Occurrence) -> bool:
    stmt = each.stmt
    if isinstance(stmt, d.Declaration) and stmt.entities:  # before these, it names an interface
        return each.name.start > stmt.entities[0].name.end and not each.is_applied
    is_mention = each.role is Role.MENTION and not isinstance(stmt, s.Directive)
    return is_mention and not each.is_called and not each.is_applied


@memo(1)
def _comparison(program: Program) -> Line | None:
    """Return a statement that compares the addresses of two procedures."""
    for file in program.readable(program.files_holding(_COMPARISONS)):
        for each in file.units:
            for stmt, scope in zip(each.body.unit.body, each.body.scopes, strict=False):
                pending = list(expressions(stmt))
                while pending:
                    if _compares(expr := pending.pop(), scope):
                        return stmt.line
                    pending += children(expr)
    return None


def _compares(expr: Expr, scope: Scope) -> bool:
    if not isinstance(expr, Apply) or not isinstance(expr.base, Name) or len(expr.args) != 2:
        return False
    return expr.base.name in _COMPARISONS and any(
        operand.type.name.endswith("c_funptr")
        or (operand.symbol is not None and operand.symbol.kind == sym.PROCEDURE)
        for operand in [describe(scope, each) for each in expr.args]
    )
