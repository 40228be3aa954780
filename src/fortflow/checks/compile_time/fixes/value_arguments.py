"""Passes the large VALUE arguments of a BIND(C) procedure by reference, and copies them once.

Invariant: the procedure works on a copy, as before. Where it could change the caller's variable
by another way, the caller passes a copy too, since a compiler may assume that it does not.
"""

from fortflow.checks.compile_time.candidates import Statement
from fortflow.checks.compile_time.fixes.c_procedures import dummy_list
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.copies import hoist_copy, is_private
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.preludes import Preludes
from fortflow.edit.call_effects import CallEffects
from fortflow.edit.edits import Refused
from fortflow.edit.patch import Patch
from fortflow.edit.rows import code
from fortflow.edit.signatures.dummy_lists import Call
from fortflow.edit.signatures.headers import Header
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.resolver import describe
from fortflow.syntax import expressions as e
from fortflow.syntax.walk import names_in


def fix_values(context: Context, patch: Patch, subject: tuple[Header, list[int]]) -> str:
    header, positions = subject
    dummies = dummy_list(context, patch, header)
    definition, copies = context.caller(dummies.definition.routine), []
    if definition.scope.saves_all:
        raise Refused("fix-procedure", "a bare SAVE would keep the copy; list what is saved")
    for position in positions:
        local, dummy = dummies.pass_by_reference(position)
        symbol = definition.scope.symbols[definition.unit.dummies[position].name]
        check_plain_copy(definition.scope, type_of(symbol))
        copies.append(code(f"{local} = {dummy}"))
    definition.additions.run_first(definition.scope, copies)
    for at, calls in dummies.calls.items():
        hoisting = Preludes(context, Statement(*at))
        for call in calls:
            dummies.follow_keywords(call, hoisting)
            for position in positions:
                _in_call(hoisting, call, position)
        hoisting.add_to(patch)
    return f"it changes how C must call `{header.unit.binding}`"


def _in_call(hoisting: Preludes, call: Call, position: int) -> None:
    args, actual = call.node.args, call.argument(position)
    if actual is None:
        name = call.header.unit.dummies[position].name
        raise Refused("fix-procedure", f"line {hoisting.line.first} does not pass `{name}`")
    actual = actual.value if isinstance(actual, e.Keyword) else actual
    whole = actual.base if isinstance(actual, e.Apply) else actual
    symbol = describe(hoisting.scope, whole).symbol
    if symbol is None or symbol.kind != sym.VARIABLE or not root_name(actual):
        return  # it is a value
    others = [arg for arg in args if not arg.start <= actual.start < arg.end]
    is_passed_twice = any(name.name == root_name(actual) for name in names_in(others))
    caller = hoisting.caller
    writes = any(CallEffects(caller, site).has_any for site in caller.sites_of(hoisting.stmt))
    if writes and (is_passed_twice or not is_private(hoisting, actual, args)):
        hoist_copy(hoisting, actual, actual)
