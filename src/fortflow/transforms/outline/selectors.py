"""What the names of ASSOCIATE and SELECT TYPE stand for, since they have no declarations."""

from functools import cached_property
from typing import NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import Place
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.traits import is_assumed_size
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.kinds import same_type
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import name_varies
from fortflow.semantics.varying_types import variation
from fortflow.source.lines import VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Expr, Mark, Name
from fortflow.syntax.walk import children, names_in


class Selector(NamedTuple):
    name: Name
    stmt: s.Associate
    expr: Expr
    scope: Scope  # that the statement stands in

    @property
    def root(self) -> Symbol | None:
        return find(self.scope, root_name(self.expr))


class Selectors:
    def __init__(self, caller: EditedRoutine) -> None:
        self.caller = caller
        self._changes: dict[s.Stmt, tuple[set[Place], list[Site]]] = {}

    @cached_property
    def of(self) -> dict[Symbol, Selector]:
        found, scopes = {}, self.caller.body.scopes
        for index, stmt in enumerate(self.caller.unit.body):
            if isinstance(stmt, s.Associate):
                for name, expr in stmt.pairs:
                    symbol = scopes[index + 1].declare(name.name)
                    found[symbol] = Selector(name, stmt, expr, scopes[index])
        return found

    @cached_property
    def _guards(self) -> dict[Scope, s.Arm]:
        arms = zip(self.caller.unit.body, self.caller.body.scopes[1:], strict=False)
        return {scope: stmt for stmt, scope in arms if isinstance(stmt, s.Arm) and stmt.type}

    @cached_property
    def _selections(self) -> dict[Scope, Symbol | None]:
        """The variable of each SELECT TYPE and SELECT RANK, by the scope of its associate name."""
        scopes = self.caller.body.scopes
        return {
            scopes[index + 1]: find(scopes[index], root_name(stmt.selector))
            for index, stmt in enumerate(self.caller.unit.body)
            if isinstance(stmt, s.Select) and stmt.what != "case"
        }

    @cached_property
    def _ranked(self) -> dict[Scope, Symbol | None]:
        """Those of SELECT RANK."""
        return {scope: each for scope, each in self._selections.items() if each and each.rank < 0}

    def attributes(self, symbol: Symbol) -> int:
        """Return its own, and those that SELECT RANK lets an associate name keep."""
        scope = symbol.scope.host if symbol.attributes & sym.ASSOCIATE else None
        variable = None if scope is None else self._ranked.get(scope)
        kept = 0 if variable is None else variable.attributes & (sym.ALLOCATABLE | sym.POINTER)
        return symbol.attributes | kept

    @cached_property
    def _starred(self) -> set[Scope]:
        """The scopes of the arms `RANK (*)`."""
        arms = zip(self.caller.unit.body, self.caller.body.scopes[1:], strict=False)
        return {
            scope
            for stmt, scope in arms
            if isinstance(stmt, s.Arm) and any(isinstance(each, Mark) for each in stmt.values)
        }

    def is_assumed_size(self, symbol: Symbol) -> bool:
        """Tell whether an associate name may stand for all of an array of assumed size."""
        variable = None if symbol in self.of or not symbol.rank else self.variable(symbol)
        if variable is None:
            return False
        is_whole = variable.rank == symbol.rank and is_assumed_size(variable)
        return is_whole or symbol.scope in self._starred

    def variable(self, symbol: Symbol) -> Symbol | None:
        """Return the variable that an associate name stands for a part of, unless it is a value."""
        if not symbol.attributes & sym.ASSOCIATE:
            return None
        scope = symbol.scope if symbol.scope in self._selections else symbol.scope.host
        if symbol in self.of:
            return None if symbol in self.caller.body.variables else self.of[symbol].root
        if scope is None or scope.symbols.get(symbol.name) in self.caller.body.variables:
            return None
        return self._selections.get(scope)

    def varies(self, symbol: Symbol) -> bool:
        """Tell whether another configuration may give an associate name another type or rank."""
        pending = [symbol]
        for each in pending:
            selector = self.of.get(each)
            if (each is symbol and type_of(each).varies) or variation(each) & sym.OTHER_RANK:
                return True
            if each.scope in self._guards and self._guards[each.scope].line.flags & VARIES:
                return True
            if selector is None:
                continue
            names = [name.name for name in names_in([selector.expr])]
            if selector.stmt.line.flags & VARIES or any(
                name_varies(selector.scope, name, selector.stmt.line.branch) for name in names
            ):
                return True
            parts = [selector.root, describe(selector.scope, selector.expr).symbol]
            pending += [part for part in parts if part is not None and part not in pending]
        return False

    def starts_at_one(self, symbol: Symbol) -> bool:
        """Tell whether it stands for a section or a value, and not for a whole array."""
        return symbol in self.of and not isinstance(self.of[symbol].expr, (Name, Component))

    def model(self, symbol: Symbol) -> Symbol | None:
        """Return something declared with its intrinsic type, whose kind may have a name."""
        wanted, scope = type_of(symbol), symbol.scope
        if scope.host is None or wanted.base in (sym.DERIVED, sym.UNLIMITED):
            return None
        if scope in self._guards:
            guard = Symbol(symbol.name, sym.VARIABLE, scope.host)
            guard.spec = self._guards[scope].type
            return guard
        found = [symbol if symbol in self.of else find(scope.host, symbol.name)]
        for each in found:
            if each is None or each is PERHAPS:
                continue
            type = type_of(each)
            if each.spec is not None and same_type(type, wanted):
                return each
            pending = [(self.of[each].scope, self.of[each].expr)] if each in self.of else []
            for home, expr in pending:
                if isinstance(expr, (Name, Component)):
                    found.append(describe(home, expr).symbol)
                else:
                    inner = [expr.base] if isinstance(expr, Apply) else children(expr)
                    pending += [(home, part) for part in inner]
        return None

    def accesses(self, selector: Selector) -> list[Access]:
        """Return what is read to find the variable that it stands for."""
        start, end = selector.expr.start, selector.expr.end
        return [a for a in self.caller.accesses.get(selector.stmt, []) if start <= a.offset < end]

    def is_steady(self, selector: Selector) -> bool:
        """Tell whether it selects the same storage anywhere in its construct."""
        flow, expr = self.caller.flow, selector.expr
        if selector.stmt.line.flags & VARIES:
            return False
        accesses = self.accesses(selector)
        if any(
            expr.start <= site.offset < expr.end for site in self.caller.sites_of(selector.stmt)
        ):
            return False
        touches = [touch for each in accesses for touch in flow.touches(each)]
        read = [flow.question(touch.place) for touch in touches if touch.flags & modes.READ]
        if not read:
            return True
        written, sites = self._changed_in(selector.stmt)
        return not any(
            any(map(question.overlap, written))
            or any(question.unseen(flow.outcomes[site.index]).writes for site in sites)
            for question in read
        )

    def _changed_in(self, opener: s.Associate) -> tuple[set[Place], list[Site]]:
        if opener not in self._changes:
            caller = self.caller
            last = caller.index[caller.constructs[opener].end or opener]
            stmts = caller.unit.body[caller.index[opener] + 1 : last]
            accesses = [each for stmt in stmts for each in caller.accesses.get(stmt, [])]
            touches = [touch for each in accesses for touch in caller.flow.touches(each)]
            self._changes[opener] = (
                {touch.place for touch in touches if touch.flags & modes.WRITE},
                [site for stmt in stmts for site in caller.sites_of(stmt)],
            )
        return self._changes[opener]
