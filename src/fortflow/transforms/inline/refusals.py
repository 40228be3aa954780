"""Decides whether a routine's body can move at all, whatever the call.

Invariant: every configuration nests a movable routine's statements alike, and it holds nothing
that the rest of the inliner cannot copy.
"""

from fortflow.analysis.flow.ieee import Ieee
from fortflow.edit.edits import Refused
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import (
    declaring,
    is_device_mark,
    is_hint,
    is_threadprivate,
    names_common,
    unit_attributes,
)
from fortflow.semantics.guards import dummies_vary
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import VARIES
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.walk import own_names, own_statements
from fortflow.transforms.inline.readings import can_repeat, differs_in_values, jumps_alike

_ABOUT_CALLS = {
    *("inline", "forceinline", "noinline", "vector", "align", "dllexport", "alias", "decorate"),
    *("deprecated", "optimization_parameter"),
}
_UNSUPPORTED: dict[type, str] = {
    d.CrayPointer: "a Cray pointer",
    s.Entry: "an ENTRY",
    s.AssignLabel: "an ASSIGN statement",
}


def refusal(unit: d.Unit, code: str, reason: str) -> Refused:
    return Refused(f"inline-{code}", f"{unit.name.name} {reason}")


def check_movable(routine: Analyses) -> None:
    """Raise `Refused` for whatever no call site could make up for."""
    scope, unit = routine.scope, routine.body.unit
    if unit.loose and not unit.irregular:
        raise refusal(unit, "cpp", "has a construct that cpp splits; keep each in one branch")
    if scope.header is not unit:
        raise refusal(unit, "unsupported", "takes its arguments from an interface; repeat them")
    for stmt in own_statements(unit):
        _check_statement(unit, stmt)
    if unit_attributes(unit.name.name, unit, [scope.host and scope.host.unit]) & sym.VARIANT:
        raise refusal(unit, "directive", "has a variant that calls may reach; keep the call")
    for stmt in declaring(unit):
        is_allowed = is_device_mark(stmt) or is_threadprivate(stmt) or is_hint(stmt)
        if not is_allowed and stmt.name != "declare simd" and not _is_about_calls(stmt):
            reason = f"declares data on a directive (line {stmt.line.first}); move it to a module"
            raise refusal(unit, "directive", reason)
    for stmt in unit.body:
        if isinstance(stmt, s.Directive) and names_common(stmt):
            reason = f"names a COMMON block on line {stmt.line.first}; list its members"
            raise refusal(unit, "directive", reason)
        if stmt.line.file != unit.line.file:
            reason = f"has statements in {stmt.line.file}; move them into it"
            raise refusal(unit, "included", reason)
        if isinstance(stmt, s.Block) and not all(map(_is_plain, stmt.declarations)):
            raise refusal(unit, "unsupported", "has a BLOCK with more than plain variables")
    _check_symbols(unit, scope)
    _check_readings(unit, scope)
    if Ieee(routine.flow).traits(0, len(unit.body)):
        reason = "uses IEEE flags or modes, which a call may save and restore; keep the call"
        raise refusal(unit, "ieee", reason)


def _is_about_calls(stmt: s.Directive) -> bool:
    """Tell whether a vendor's attributes say only how the routine is compiled and linked."""
    words = {word for clause in stmt.clauses for word in clause.modifiers}
    return stmt.name == "attributes" and bool(words) and words <= _ABOUT_CALLS


def _is_plain(stmt: s.Stmt) -> bool:
    """Tell whether a statement declares only variables that are not saved, or constants."""
    if not isinstance(stmt, d.Declaration) or {"save", "external"} & set(stmt.attributes):
        return False
    constant = "parameter" in stmt.attributes
    return stmt.type is not None and (constant or not any(e.initial for e in stmt.entities))


def _can_be_copied(unit: d.Unit, type: d.TypeDefinition) -> bool:
    """Tell whether nothing can tell a copy of a type from the original."""
    is_plain = "bind" not in type.attributes and all(
        isinstance(each, d.Declaration) and each.type and not {"kind", "len"} & {*each.attributes}
        for each in type.members
    )
    specs = [each.type for each in type.members if isinstance(each, d.Declaration)]
    is_plain = is_plain and not any(spec and spec.base == "class" for spec in specs)
    tests = any(isinstance(stmt, s.Select) and stmt.what == "type" for stmt in unit.body)
    return is_plain and not tests and not own_names(unit) & {"same_type_as", "extends_type_of"}


def _check_statement(unit: d.Unit, stmt: s.Stmt) -> None:
    if isinstance(stmt, s.Opaque) or unit.irregular:
        raise refusal(unit, "opaque", f"has text that cannot be parsed (line {stmt.line.first})")
    if isinstance(stmt, s.MissingInclude):
        raise refusal(unit, "opaque", f"includes {stmt.line.text}, which is missing; give -I")
    what = _UNSUPPORTED.get(type(stmt))
    if isinstance(stmt, d.Enumeration) and stmt.name is not None:
        what = "an enumeration type"
    if isinstance(stmt, d.TypeDefinition) and not _can_be_copied(unit, stmt):
        what = "a type with SEQUENCE, BIND, CLASS, parameters or bindings, or one that it tests for"
    if what:
        raise refusal(unit, "unsupported", f"has {what}, which cannot move; keep the call")


def _check_symbols(unit: d.Unit, scope: Scope) -> None:
    for symbol in scope.symbols.values():
        restless = symbol.attributes & (sym.VOLATILE | sym.ASYNCHRONOUS)
        if symbol.attributes & sym.COARRAY or (restless and symbol.attributes & sym.DUMMY):
            reason = f"has a volatile argument or coarray, {symbol.name}"
            raise refusal(unit, "unsupported", reason)
    if scope.doubtful:
        raise refusal(unit, "unsupported", "makes a variable VOLATILE or ASYNCHRONOUS by statement")


def _check_readings(unit: d.Unit, scope: Scope) -> None:
    """Refuse a header, an argument or a statement that one copy cannot stand for."""
    if dummies_vary(unit) or not differs_in_values(unit, unit, True):
        raise refusal(unit, "cpp", "has a first statement that depends on cpp; keep the call")
    for symbol in scope.symbols.values():
        if symbol.attributes & (sym.DUMMY | sym.RESULT) and not can_repeat(symbol):
            raise refusal(
                unit, "cpp", f"lets cpp decide how {symbol.name} is declared; keep the call"
            )
    for stmt in unit.body:
        if stmt.line.flags & VARIES and not jumps_alike(unit, stmt):
            reason = f"has a statement that varies between builds (line {stmt.line.first})"
            raise refusal(unit, "cpp", reason)
        for each in stmt.declarations if isinstance(stmt, s.Block) else []:
            if each.line.branch is not stmt.line.branch:
                raise refusal(unit, "cpp", "has a BLOCK whose declarations depend on cpp")
