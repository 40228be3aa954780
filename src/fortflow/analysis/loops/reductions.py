"""Recognises a variable that a loop only accumulates into.

Invariant: an operator is returned only if every use is in an update by that one associative
operator, so that nothing sees a partial result.
"""

from typing import Final

from fortflow.analysis.loops.statements import intrinsic_name, spelled
from fortflow.analysis.loops.uses import Use, Uses
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import LOGICAL, Apply, Expr, Literal, Operation, Paren

FUNCTIONS: Final = {
    **dict.fromkeys(["max", "max0", "amax1", "dmax1"], "max"),
    **dict.fromkeys(["min", "min0", "amin1", "dmin1"], "min"),
    **{name: name for name in ["iand", "ior", "ieor"]},
}
OPERATORS: Final = {"*", ".and.", ".or.", ".eqv.", ".neqv."}
OVERLOADED: Final = {f"operator({each})" for each in ["+", "-", *OPERATORS]}
FLAGS: Final = {".true.": ".or.", ".false.": ".and."}
EXCEEDS: Final = {">": "max", ">=": "max", "<": "min", "<=": "min"}


def reduction_operator(uses: Uses, inside: list[Use]) -> str:
    """Return the operator, as OpenMP spells it, that all these uses reduce by, or ""."""
    data = [use for use in inside if not use.place.is_descriptor]
    operators: set[str] = set()
    reads: list[Use] = []
    for use in data:
        if use.access.stmt.line.flags & VARIES:
            return ""
        if not use.writes:
            reads.append(use)
        elif len(reads) > 1:
            return ""
        else:
            read = reads.pop() if reads else None
            is_own = uses.is_assigned(use)
            operators.add(
                update_operator(uses, use, read) if is_own else of_callee(uses, use, read)
            )
    return operators.pop() if len(operators) == 1 and not reads else ""


def of_callee(uses: Uses, write: Use, read: Use | None) -> str:
    """Return the operator by which a callee reduces into an argument, or ""."""
    access = write.access
    if access.site is None or (read is not None and read.access is not access):
        return ""
    treatment = uses.footprints.arguments.treatment(access)
    if treatment is None or treatment.base != write.place.type().base:
        return ""
    return treatment.operator


def update_operator(uses: Uses, write: Use, read: Use | None) -> str:
    structure, position = uses.structure, write.position
    stmt, scope = structure.statement(position), uses.history.flow.body.scopes[position // 2]
    assert isinstance(stmt, s.Assignment)
    if uses.written(position, position) != [write.place.variable]:
        return ""
    value = stmt.value
    base = write.place.type().base
    if read is None:
        is_flag = isinstance(value, Literal) and value.type == base == LOGICAL
        return FLAGS.get(value.text.lower(), "") if isinstance(value, Literal) and is_flag else ""
    if describe(scope, value).type.base != base:
        return ""
    sites = [uses.history.sites[index] for index in uses.history.calls(position, position)]
    if any(site.name in OVERLOADED for site in sites):
        return ""
    if read.position == position:
        return operator_in(stmt, value, spelled(stmt, stmt.target), scope)
    # `if (x > most) most = x`, on one line or on three.
    arm = structure.contexts[position]
    test, opener = arm.condition, structure.body[arm.index]
    is_alone = arm.last - arm.first <= 2 and arm.choice is not None and len(arm.choice.arms) == 1
    if not is_alone or read.position != 2 * arm.index or test is None:
        return ""
    test = conjunct_at(test, read.access.offset)
    if not isinstance(test, Operation) or len(test.operands) != 2:
        return ""
    if len(uses.history.calls(read.position, position)):
        return ""
    sides = [spelled(opener, each) for each in test.operands]
    wanted = [spelled(stmt, value), spelled(stmt, stmt.target)]
    found = EXCEEDS.get(test.operators[0], "") if base in ("integer", "real") else ""
    if sides == wanted:
        return found
    return {"max": "min", "min": "max"}.get(found, "") if sides == wanted[::-1] else ""


def conjunct_at(test: Expr, offset: int) -> Expr:
    """Return the operand of a condition's `.and.` that holds an offset, or else all of it."""
    while isinstance(test, Paren):
        test = test.inner
    if isinstance(test, Operation) and test.operators[0] == ".and.":
        for each in test.operands:
            if each.start <= offset < each.end:
                return conjunct_at(each, offset)
    return test


def operator_in(stmt: s.Stmt, value: Expr, target: str, scope: Scope) -> str:
    """Return the operator by which a value combines the target with other things, or ""."""
    while isinstance(value, Paren):
        value = value.inner
    operator = FUNCTIONS.get(intrinsic_name(scope, value), "")
    operands = value.args if isinstance(value, Apply) and operator else []
    if isinstance(value, Operation):
        operator, operands = value.operators[0], value.operands
        if operator == "+" or operator == "-":
            operator = "+"
            signs = ["+", *value.operators]
            operands = [each for index, each in enumerate(operands) if signs[index] == "+"]
        elif operator not in OPERATORS or len(set(value.operators)) > 1:
            return ""
    for operand in operands:
        if (
            spelled(stmt, operand) == target
            or operator_in(stmt, operand, target, scope) == operator
        ):
            return operator
    return ""
