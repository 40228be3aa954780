"""Which routine a call reaches, and whether the call would still compile beside its body.

Invariant: a call that passes here names one routine in the sources, by a name in its text.
"""

from functools import cached_property
from typing import NamedTuple

from fortflow.analysis.body import Site
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.rewrite.edits import Refused
from fortflow.rewrite.localize.kinds import varying_name
from fortflow.rewrite.targets import called_routine
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import own_entry
from fortflow.semantics.constants import element_count, type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.matching import NO, match_type, positions
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    CHARACTER,
    AlternateReturn,
    Apply,
    Component,
    Expr,
    Keyword,
    Name,
    Range,
)
from fortflow.syntax.walk import action_of, children, expressions


class Reference(NamedTuple):
    """A call as it is written."""

    stmt: s.Stmt
    name: Name
    args: list[Expr]
    is_function: bool


class Calls:
    """Those of one routine."""

    def __init__(self, program: Program, routine: Analyses) -> None:
        self._program = program
        self._routine = routine
        body = routine.body
        self._scopes = dict(zip(body.unit.body, body.scopes, strict=False))
        self._references: dict[s.Stmt, dict[int, Reference]] = {}

    def callee(self, site: Site) -> Analyses:
        return called_routine(self._program, self._routine, site, "localize")

    def reference(self, site: Site, callee: Analyses, in_module: bool) -> Reference:
        """Return the call to change, or raise `Refused` if the call cannot reach a copy."""
        reference = self._written(site.stmt).get(site.offset)
        if reference is not None and reference.name.name != site.name:
            found = self._in_formulas.get(site.name, [])
            reference = found[0] if len(found) == 1 else None
        if reference is None:
            reason = "is an operator, a binding or an indirect call; call its procedure by name"
            raise Refused("localize-call-form", f"{site.name} {reason}")
        scope = self._scopes.get(site.stmt)
        if scope is None and not in_module:
            reason = "is called in a declaration, as no internal function can be; use a module"
            raise Refused("localize-call-form", f"{site.name} {reason}")
        scope = scope or self._routine.scope
        if word := varying_name(self._program, scope, site.name, reference.args):
            reason = f"cpp decides what {word} is, and so what {site.name} calls; name the specific"
            raise Refused("localize-cpp", reason)
        if callee.host is None:
            fault = _fault(scope, reference, callee.scope)
            if fault:
                reason = f"the copy would have an explicit interface, and {fault}; mend the call"
                raise Refused("localize-arguments", reason)
        return reference

    @cached_property
    def _in_formulas(self) -> dict[str, list[Reference]]:
        """The site of a call in a statement function is where that function is used."""
        found: dict[str, list[Reference]] = {}
        for stmt in (self._routine.scope.formulas or {}).values():
            for each in self._written(stmt).values():
                found.setdefault(each.name.name, []).append(each)
        return found

    def _written(self, stmt: s.Stmt) -> dict[int, Reference]:
        if stmt not in self._references:
            found = self._references[stmt] = {}
            action = action_of(stmt)
            if isinstance(action, s.Call) and isinstance(action.callee, Name):
                found[action.callee.start] = Reference(stmt, action.callee, action.args, False)
            pending = list(expressions(stmt))
            while pending:
                expr = pending.pop()
                if isinstance(expr, Apply) and isinstance(expr.base, Name):
                    found[expr.base.start] = Reference(stmt, expr.base, expr.args, True)
                pending += children(expr)
        return self._references[stmt]


def _fault(scope: Scope, call: Reference, callee: Scope) -> str:
    """Return what a compiler would reject once it sees the body of an external routine."""
    own = own_entry(callee, callee.key)
    interface = None if own is None else signature(own.symbol)
    if interface is None:
        return ""
    if call.is_function != (interface.result is not None):
        return "one is a function and the other a subroutine"
    symbol = find(scope, call.name.name)
    declared = None if symbol is None else signature(symbol)
    if declared is not None and declared.pure and not interface.pure:
        return "only the old interface says that it is PURE"
    if interface.result is not None:
        expected = describe(scope, Apply(0, 0, call.name, call.args)).type
        if match_type(type_of(interface.result), expected) == NO:
            return "the caller gives the result another type"
    keywords = [arg.name if isinstance(arg, Keyword) else "" for arg in call.args]
    placed = dict(zip(positions(interface, keywords, -1), call.args, strict=True))
    if any(not 0 <= index < len(interface.dummies) for index in placed):
        return "an argument has no dummy"
    for index, dummy in enumerate(interface.dummies):
        actual = placed.get(index)
        if actual is None:
            fault = "" if dummy.attributes & sym.OPTIONAL else "is missing"
        else:
            fault = _mismatch(scope, actual.value if isinstance(actual, Keyword) else actual, dummy)
        if fault:
            return f"the argument for {dummy.name} {fault}"
    return ""


def _mismatch(scope: Scope, actual: Expr, dummy: Symbol) -> str:
    if dummy.name == "*" or isinstance(actual, AlternateReturn):
        return ""
    given = describe(scope, actual)
    if sym.PROCEDURE in (dummy.kind, given.symbol and given.symbol.kind):
        return ""
    if match_type(type_of(dummy), given.type) == NO:
        return "has another type or kind"
    whole = describe(scope, actual.base).symbol if isinstance(actual, Apply) else None
    if dummy.rank == 0 and given.rank > 0:
        return "is an array"
    if dummy.rank > 0 and given.rank == 0 and given.type.base != CHARACTER:
        if whole is None or not whole.rank:
            return "is a scalar"
        last = whole.shape[-1] if whole.shape else None
        if isinstance(last, Range) and last.high is None and not whole.attributes & sym.ALLOCATABLE:
            return "is an element of an assumed-shape or pointer array"
    array = (whole or given.symbol) if dummy.rank > 0 and given.type.base != CHARACTER else None
    if array is not None and array.rank and 0 <= element_count(array) < element_count(dummy):
        return "has too few elements"
    if dummy.attributes & sym.INTENT_OUT and not _is_definable(scope, actual):
        return "cannot be written"
    return ""


def _is_definable(scope: Scope, actual: Expr) -> bool:
    while isinstance(actual, (Apply, Component)):
        actual = actual.base
    if not isinstance(actual, Name):
        return False
    symbol = find(scope, actual.name)
    if symbol is None or symbol.attributes & sym.POINTER:
        return True
    read_only = symbol.attributes & (sym.INTENT_IN | sym.INTENT_OUT) == sym.INTENT_IN
    return symbol.kind in (sym.VARIABLE, sym.UNKNOWN) and not read_only
