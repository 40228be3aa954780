"""Passes the large VALUE arguments of a BIND(C) procedure by reference, and copies them once.

Invariant: the procedure works on a copy, as before. Where it could change the caller's variable
by another way, the caller passes a copy too, since a compiler may assume that it does not.
"""

from fortflow.checks.compile_time.candidates import Procedure
from fortflow.checks.compile_time.fixes.c_procedures import CProcedure, Reference, declarations_of
from fortflow.checks.compile_time.fixes.configurations import check_one_reading
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.copies import hoist_copy, is_private
from fortflow.checks.compile_time.fixes.declarations import redeclare, type_text
from fortflow.checks.compile_time.fixes.patch import Patch
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.preludes import Preludes
from fortflow.edit.call_effects import CallEffects
from fortflow.edit.edits import Refused
from fortflow.edit.new_names import derived_name
from fortflow.edit.occurrences import Role
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Spelling
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.resolver import describe
from fortflow.syntax import expressions as e
from fortflow.syntax.declarations import Declaration
from fortflow.syntax.walk import names_in


def fix_values(context: Context, patch: Patch, subject: tuple[Procedure, list[int]]) -> str:
    procedure, positions = subject
    binding = CProcedure(context, procedure)
    renamed: dict[int, str] = {}
    copies: list[Row] = []
    for each in binding.headers:
        for position in positions:
            if each is binding.definition:
                renamed[position] = _in_definition(context, patch, each, position, copies)
            else:
                _in_interface(context, patch, each, position)
    definition = context.caller(binding.definition.unit)
    definition.additions.run_first(definition.scope, copies)
    for at, references in binding.calls.items():
        hoisting = Preludes(context, at)
        for reference in sorted(references, key=lambda each: each.args[-1].end if each.args else 0):
            for position in positions:
                _in_call(hoisting, binding, reference, position, renamed[position])
        hoisting.add_to(patch)
    return f"it changes how C must call `{binding.label}`"


def _dummy(procedure: Procedure, position: int) -> sym.Symbol:
    dummies = procedure.header.dummies
    symbol = (
        procedure.scope.symbols.get(dummies[position].name) if position < len(dummies) else None
    )
    if symbol is None or not symbol.attributes & sym.VALUE or type_of(symbol).derived is None:
        where = f"{procedure.header.line.file}:{procedure.header.line.first}"
        raise Refused("fix-procedure", f"the interface at {where} differs from the others")
    return symbol


def _in_interface(context: Context, patch: Patch, procedure: Procedure, position: int) -> None:
    symbol, file = _dummy(procedure, position), procedure.unit.file
    add = [] if symbol.attributes & sym.INTENT_IN else ["intent(in)"]
    for stmt, entity in declarations_of(procedure, symbol.name):
        if stmt.type is not None:
            redeclare(context, patch, file, (stmt, entity), add, ["value"])
        elif "value" in stmt.attributes:
            patch.remove(file, stmt, entity)


def _in_definition(
    context: Context, patch: Patch, procedure: Procedure, position: int, copies: list[Row]
) -> str:
    """Make the dummy a local variable, and return the name of the new one."""
    symbol, file = _dummy(procedure, position), procedure.unit.file
    caller, dummy = context.caller(procedure.unit), procedure.header.dummies[position]
    check_plain_copy(procedure.scope, type_of(symbol))
    if procedure.scope.saves_all:
        raise Refused("fix-procedure", "a bare SAVE would keep the copy; list what is saved")
    old = caller.spelling(procedure.header.line).slice(dummy.start, dummy.end)
    new = caller.names.fresh(derived_name("{}_in", old))
    patch.change(file, procedure.header.line, (dummy.start, dummy.end, new))
    for stmt, entity in declarations_of(procedure, symbol.name):
        if stmt.type is not None:
            type = type_text(Spelling(file.source, stmt.line), stmt)
            row = code(f"{type}, {caller.writer.word('intent(in)')} :: {new}")
            patch.whole += caller.writer.before(stmt.line, [row])
            redeclare(context, patch, file, (stmt, entity), [], ["value", "intent"])
        elif {"value", "in"}.intersection(stmt.attributes):
            patch.remove(file, stmt, entity)
    for each in context.names(file).of(procedure.header).found[symbol.name]:
        if each.role is Role.MENTION and each.stmt in procedure.header.declarations:
            check_one_reading(each.stmt.line)
            if not isinstance(each.stmt, Declaration):
                raise Refused("fix-procedure", f"line {each.stmt.line.first} needs `{old}` itself")
            patch.change(file, each.stmt.line, (each.name.start, each.name.end, new))
    copies.append(code(f"{old} = {new}"))
    return new


def _in_call(
    hoisting: Preludes, binding: CProcedure, reference: Reference, position: int, new: str
) -> None:
    args = reference.args
    actual = args[position] if position < len(args) else None
    if actual is None or isinstance(actual, e.Keyword):
        header = binding.header_of(reference.callee)
        name = header.dummies[position].name
        keyword = next((a for a in args if isinstance(a, e.Keyword) and a.name == name), None)
        if keyword is None:
            raise Refused("fix-procedure", f"line {hoisting.line.first} does not pass `{name}`")
        if header is binding.definition.header:
            hoisting.replace(keyword.start, keyword.start + len(name), new)
        actual = keyword.value
    whole = actual.base if isinstance(actual, e.Apply) else actual
    symbol = describe(hoisting.scope, whole).symbol
    if symbol is None or symbol.kind != sym.VARIABLE or not root_name(actual):
        return  # it is a value
    others = [arg for arg in args if not arg.start <= actual.start < arg.end]
    is_passed_twice = any(name.name == root_name(actual) for name in names_in(others))
    caller = hoisting.caller
    writes = any(CallEffects(caller, site).has_any for site in caller.sites_of(hoisting.stmt))
    if writes and (is_passed_twice or not is_private(hoisting, actual, reference)):
        hoist_copy(hoisting, actual, actual)
