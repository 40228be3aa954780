"""Finds the text of the calls that are to reach a copy.

Invariant: a call that passes here names one routine in the sources, by a name in its text.
"""

from functools import cached_property

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.directives.regions import Nest, Regions
from fortflow.edit.call_faults import Reference, fault_of
from fortflow.edit.edits import Refused
from fortflow.edit.targets import called_routine
from fortflow.edit.written import varies
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import guard_of
from fortflow.semantics.kinds import same_defaults
from fortflow.semantics.lookup import find, is_generic
from fortflow.semantics.procedure_directives import has_variant
from fortflow.semantics.resolver import describe
from fortflow.semantics.variation import name_varies
from fortflow.source.lines import VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    Apply,
    Name,
)
from fortflow.syntax.walk import action_of, children, expressions


class Calls:
    """Those of one routine."""

    def __init__(self, program: Program, routine: Analyses) -> None:
        self._program = program
        self._routine = routine
        body = routine.body
        self._scopes = dict(zip(body.unit.body, body.scopes, strict=False))
        self._references: dict[s.Stmt, dict[int, Reference]] = {}

    def callee(self, site: Site) -> Analyses:
        return self._only_body(site) or called_routine(
            self._program, self._routine, site, "localize"
        )

    def _only_body(self, site: Site) -> Analyses | None:
        """Return a module procedure that is always the one called, though its dummies vary."""
        scope = self._scopes.get(site.stmt)
        if scope is None or not site.form.traits & modes.VARIES or site.stmt.line.flags & VARIES:
            return None
        symbol = find(scope, site.name)
        if symbol is None or symbol.kind != sym.PROCEDURE or is_generic(symbol):
            return None
        found = self._program.definitions(symbol.key())
        if len(found) != 1 or name_varies(scope, site.name, guard_of(site.stmt.line)):
            return None
        is_known = not found[0].file.parsed.input.stub and same_defaults(scope, found[0].scope)
        return found[0] if is_known else None

    def gives_selector(self, site: Site, call: Reference) -> bool:
        """Tell whether a function gives a structure to an ASSOCIATE or a SELECT."""
        if not isinstance(call.stmt, (s.Associate, s.Select)):
            return False
        value = describe(self._scopes[site.stmt], Apply(0, 0, call.name, call.args))
        return value.type.base == sym.DERIVED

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
        stmt = reference.stmt
        if has_variant(scope, site.name):
            reason = "has a variant that a directive chooses; keep the call"
            raise Refused("localize-unresolved", f"{site.name} {reason}")
        if stmt.line.flags & VARIES:
            self._check_readings(site, reference, callee)
        for each in [reference, *self._readings(reference)] if callee.host is None else []:
            fault = fault_of(each, scope, self._nests.get(site.stmt), callee.scope)
            if fault:
                reason = f"the copy would have an explicit interface, and {fault}; mend the call"
                raise Refused("localize-arguments", reason)
        return reference

    def _check_readings(self, site: Site, reference: Reference, callee: Analyses) -> None:
        """Refuse a call whose name or arguments may choose another routine elsewhere."""
        line, name = reference.stmt.line, reference.name
        if line.exact(name.start, name.end) is None or not (callee.host or line.has_macro()):
            raise varies(line)
        alike = [x for x in self._routine.body.sites if x.stmt is site.stmt and x.name == site.name]
        if len({tuple(target.key for target in each.form.targets) for each in alike}) > 1:
            raise varies(line)

    def _readings(self, reference: Reference) -> list[Reference]:
        """Return the calls of the same name in the other readings of its statement."""
        stmts = self._routine.body.unit.readings.get(reference.stmt.line, [])
        found = [each for stmt in stmts for each in self._written(stmt).values()]
        return [each for each in found if each.name.name == reference.name.name]

    @cached_property
    def _nests(self) -> dict[s.Stmt, Nest | None]:
        body = self._routine.body
        return dict(zip(body.unit.body, Regions(body.scope, body.unit).inside, strict=True))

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
