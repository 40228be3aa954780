"""Decides whether a routine's body can move at all, whatever the call.

Invariant: the tree of an admitted routine holds all its cpp branches, and nothing in it that
the rest of the inliner cannot copy.
"""

import re
from collections import Counter
from typing import NamedTuple

from fortflow.analysis.accesses.body import Body
from fortflow.edit.branches import conditional_lines, cpp_lines, every_branch, inactive_text
from fortflow.edit.edits import Refused
from fortflow.edit.spelling import cpp_depths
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
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope
from fortflow.source.reader import Source
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.walk import expressions, names_in, own_names, own_statements

_ABOUT_CALLS = {
    *("inline", "forceinline", "noinline", "vector", "align", "dllexport", "alias", "decorate"),
    *("deprecated", "optimization_parameter"),
}
_UNSUPPORTED: dict[type, str] = {
    d.CrayPointer: "a Cray pointer",
    s.Entry: "an ENTRY",
    s.AssignLabel: "an ASSIGN statement",
}


class Admitted(NamedTuple):
    source: Source
    body: Body
    start: int  # the last line before the executable part
    varies: bool  # that part has cpp branches


def refusal(unit: d.Unit, code: str, reason: str) -> Refused:
    return Refused(f"inline-{code}", f"{unit.name.name} {reason}")


def admit(routine: Analyses) -> Admitted:
    """Raise `Refused` for whatever no call site could make up for."""
    admitted = _read_every_branch(routine)
    scope, unit = admitted.body.scope, admitted.body.unit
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
    return admitted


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
        what = "a type with SEQUENCE, BIND, parameters or bindings, or one that it tests for"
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


def _read_every_branch(routine: Analyses) -> Admitted:
    source, body = routine.file.source, routine.body
    unit, file = body.unit, body.unit.line.file
    elsewhere = inactive_text(source, file, 1, unit.line.first)
    elsewhere += inactive_text(source, file, unit.end.last, source.line_count)
    name = re.escape(unit.name.name)
    if re.search(rf"(subroutine|function|entry|define)\s*{name}\b", elsewhere):
        raise refusal(unit, "cpp", "may be another routine in another cpp configuration")
    conditionals = conditional_lines(source, file, unit.line.first, unit.end.first)
    if conditionals:
        source, body = every_branch(routine, unit, conditionals)
        unit = body.unit
    first = next((stmt.line for stmt in unit.body if stmt.line.file == file), unit.end).first
    ends = [getattr(stmt, "end", stmt.line) for stmt in unit.declarations]
    start = max([unit.line.last] + [e.last for e in ends if e.file == file and e.last < first])
    if cpp_lines(source, file, first, unit.end.first):
        raise refusal(unit, "cpp", "has #include or #define in its body; move them out")
    if conditionals:
        start = _check_branches(routine.file.source, body, conditionals, start, first)
    return Admitted(source, body, start, any(number > start for number in conditionals))


def _check_branches(source: Source, body: Body, numbers: list[int], start: int, first: int) -> int:
    """Return the line at which the declarations and their cpp branches have ended."""
    unit, file = body.unit, body.unit.line.file
    depths = cpp_depths(source, file)
    outside = depths[unit.line.first]
    while start < first and depths[start] != outside:
        start += 1
    lines = [stmt.line for stmt in own_statements(unit) if stmt.line.file == file]
    cut = any(line.first < n < line.last for line in lines for n in numbers)
    opens = re.match(r"\s*#\s*if", source.physical(file, numbers[0]))
    mixed = start == first and depths[start] != outside
    if cut or mixed or not opens or depths[unit.end.first] != outside:
        raise refusal(unit, "cpp", "has cpp branches that hold no whole executable statements")
    typed = [each for each in unit.declarations if isinstance(each, d.Declaration) and each.type]
    counts = Counter(entity.name.name for each in typed for entity in each.entities)
    for stmt in own_statements(unit)[1:]:
        if stmt in unit.body[:1]:
            break
        included = stmt.line.file != file
        conditional = numbers[0] < start if included else depths[stmt.line.first] != outside
        if conditional and not _is_harmless(body.scope, stmt, counts):
            raise refusal(unit, "cpp", "has declarations that depend on cpp; move them out")
    return start


def _is_harmless(scope: Scope, stmt: s.Stmt, counts: Counter[str]) -> bool:
    """Tell whether a declaration under `#if` could as well hold in every configuration."""
    if not isinstance(stmt, d.Declaration) or not _is_plain(stmt):
        return False
    host = scope.host
    if not (scope.implicit_none or (host and host.implicit_none and not scope.implicit)):
        return False
    for entity in stmt.entities:
        name = entity.name.name
        passed = scope.symbols[name].attributes & (sym.DUMMY | sym.RESULT)
        if passed or counts[name] > 1 or (host and find(host, name)):
            return False
    return all(find(scope, name.name) for name in names_in(expressions(stmt)))
