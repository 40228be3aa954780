"""Turns a BIND(C) function with a large result into a subroutine whose last argument takes it.

Invariant: a call stores straight into the variable that was assigned only where the procedure
cannot see that variable otherwise.
"""

from fortflow.checks.compile_time.candidates import Statement
from fortflow.checks.compile_time.fixes.c_procedures import dummy_list
from fortflow.checks.compile_time.fixes.configurations import (
    varying_name,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.copies import is_private
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.preludes import Preludes
from fortflow.edit.edits import Refused
from fortflow.edit.new_names import derived_name
from fortflow.edit.patch import Patch
from fortflow.edit.rows import code
from fortflow.edit.signatures.dummy_lists import Call, DummyList
from fortflow.edit.signatures.headers import Header
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import find
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of, names_in


def fix_result(context: Context, patch: Patch, header: Header) -> str:
    dummies = dummy_list(context, patch, header)
    dummies.result_to_dummy()
    for each in dummies.headers:
        check_plain_copy(each.scope, type_of(_result(each)), assigns=False)
    for at, calls in dummies.calls.items():
        hoisting = Preludes(context, Statement(*at))
        for call in calls:
            _call(hoisting, call, dummies)
        hoisting.add_to(patch)
    return f"it changes how C must call `{header.unit.binding}`"


def _result(header: Header) -> sym.Symbol:
    return header.scope.symbols[(header.unit.result or header.unit.name).name]


def _call(hoisting: Preludes, call: Call, dummies: DummyList) -> None:
    node, word = call.node, hoisting.word
    if not isinstance(node, e.Apply):
        raise Refused("fix-procedure", f"line {hoisting.line.first} calls it as a subroutine")
    prelude, action = hoisting.prelude(node), action_of(hoisting.stmt)
    target = action.target if isinstance(action, s.Assignment) and action.value is node else None
    if isinstance(target, e.Name) and _is_free(hoisting, target, node.args):
        name, symbol = hoisting.text(target.start, target.end), find(hoisting.scope, target.name)
        if symbol is not None and symbol.attributes & sym.ALLOCATABLE:
            test = f"{word('if (.not.')} {builtin(hoisting.writer, hoisting.scope, 'allocated')}"
            prelude.statements.append(code(f"{test}({name})) {word('allocate')}({name})"))
        hoisting.is_replaced = True
    else:
        hoisting.check_allocation()
        result = _result(call.header)
        type = prelude.type_name(hoisting.scope, result, type_of(result))
        wanted = derived_name("{}_value", hoisting.text(node.base.start, node.base.end))
        name = prelude.declare(f"{word('type')}({type}), {word('allocatable')}", wanted)
        prelude.allocate(hoisting.scope, name)
    prelude.statements.append(code(dummies.call_statement(node, call.header, hoisting, name)))
    hoisting.replace(node.start, node.end, name)


def _is_free(hoisting: Preludes, target: e.Name, args: list[e.Expr]) -> bool:
    """Tell whether the target of an assignment can take the result as it is made."""
    symbol = find(hoisting.scope, target.name)
    if symbol is None or symbol.rank or type_of(symbol).polymorphic:
        return False
    if varying_name([target], hoisting.scope):
        return False
    is_defined = any(
        site.name == "assignment(=)" for site in hoisting.caller.sites_of(hoisting.stmt)
    )
    is_passed = any(name.name == target.name for name in names_in(args))
    return not is_defined and not is_passed and is_private(hoisting, target, args)
