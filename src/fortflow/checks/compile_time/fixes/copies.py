"""Copies of large structures that are made once, by a statement of their own."""

from fortflow.analysis.accesses.storage import unseen_declarations
from fortflow.checks.compile_time.candidates import Statement
from fortflow.checks.compile_time.fixes.configurations import (
    check_form,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.preludes import Preludes
from fortflow.edit.edits import Refused
from fortflow.edit.patch import Patch
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.derived import HAS_POINTERS, type_traits
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.semantics.variation import name_varies
from fortflow.syntax.declarations import PROGRAM
from fortflow.syntax.expressions import Apply, Expr, Paren
from fortflow.syntax.walk import names_in


def hoist_copy(hoisting: Preludes, node: Expr, variable: Expr) -> None:
    """Put a copy of a variable in the place of a node that holds it."""
    scope, word = hoisting.scope, hoisting.word
    operand = describe(scope, variable)
    named = variable.base if isinstance(variable, Apply) else variable
    symbol = describe(scope, named).symbol
    if symbol is None or operand.rank < 0:
        raise Refused("fix-type", "the declaration of what is copied cannot be seen")
    check_form([variable], scope, types=True)
    check_plain_copy(scope, operand.type, assigns=False)
    hoisting.check_allocation()
    prelude = hoisting.prelude(node)
    kind = word("class" if operand.type.polymorphic else "type")
    type = f"{kind}({prelude.type_name(scope, symbol, operand.type)}), {word('allocatable')}"
    shape = f"({', '.join(':' * operand.rank)})" * (operand.rank > 0)
    name = prelude.declare(type, f"{symbol.name}_copy", shape)
    source = hoisting.text(variable.start, variable.end)
    if symbol.rank and variable is named:  # the bounds of a section start at 1, as a value's do
        source += shape
    prelude.allocate(scope, name, f", {word('source')}={source}")
    hoisting.replace(node.start, node.end, name)


def fix_parentheses(context: Context, patch: Patch, subject: tuple[Statement, list[Paren]]) -> str:
    at, copies = subject
    hoisting = Preludes(context, at)
    for node in sorted(copies, key=lambda each: each.end):
        inner = node.inner
        while isinstance(inner, Paren):
            inner = inner.inner
        hoist_copy(hoisting, node, inner)
    hoisting.add_to(patch)
    return ""


def is_private(hoisting: Preludes, variable: Expr, args: list[Expr]) -> bool:
    """Tell whether a callee can reach a variable only as an argument that names it."""
    caller, symbol = hoisting.caller, find(hoisting.scope, root_name(variable))
    if symbol is None or symbol.kind != sym.VARIABLE or symbol.scope.owner() is not caller.scope:
        return False
    shared = sym.POINTER | sym.POINTEE | sym.TARGET | sym.ASSOCIATE | sym.VOLATILE
    if caller.flow.is_pending(symbol) or unseen_declarations(caller.scope):
        return False
    if name_varies(hoisting.scope, symbol.name):
        return False
    saved = symbol.attributes & sym.SAVE or caller.scope.saves_all
    if (
        symbol.attributes & shared
        or extent_of(symbol)
        or type_traits(type_of(symbol)) & HAS_POINTERS
    ):
        return False
    aliases = [find(hoisting.scope, name.name) for name in names_in(args)]
    if any(each is not None and each.attributes & sym.ASSOCIATE for each in aliases):
        return False
    is_named = caller.unit.contains and is_named_inside(caller.scope, symbol.name)
    return not is_named and not (saved and caller.unit.kind != PROGRAM)
