"""Puts the expansions of one statement's calls into the caller.

A function's body is hoisted out of the statement, which then uses its result. Invariant: a
placement holds all of its calls, or is not made.
"""

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.directives.regions import active_counters
from fortflow.edit.edits import Refused
from fortflow.edit.hoisting import Codes, Hoisting
from fortflow.edit.implicit import introduce
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import expressions
from fortflow.transforms.inline.callee import Callee
from fortflow.transforms.inline.callsite import CallSite, Statement
from fortflow.transforms.inline.expansion import Expansion, expand, substitute

_CODES = Codes("inline-position", "inline-order", "inline-labels", "inline-cpp")

Known = dict[tuple[object, ...], Expansion]  # of the calls that a routine may repeat


class SiteRefused(Exception):
    def __init__(self, site: Site, refused: Refused) -> None:
        self.site, self.refused = site, refused


class Placement:
    def __init__(
        self, statement: Statement, calls: list[tuple[Site, Callee]], known: Known
    ) -> None:
        caller, stmt = statement.caller, statement.stmt
        self.caller, self.stmt, self.line = caller, stmt, stmt.line
        self.statement = statement
        self.hoisting = Hoisting(caller, stmt, statement.position, _CODES)
        self.known = known
        self.learned: Known = {}
        self.has_scope = False  # some of the new code is a BLOCK or an ASSOCIATE
        for ordinal, (site, callee) in enumerate(calls):
            try:
                self._inline(CallSite(self.statement, site, callee), ordinal)
            except Refused as refused:
                raise SiteRefused(site, refused) from None
        self.sites = [site for site, _ in calls]
        if self.has_scope:
            self._introduce()
        self.hoisting.replacements = statement.replacements(expressions(stmt))
        self.hoisting.finish()

    def _inline(self, call: CallSite, ordinal: int) -> None:
        statement, node = self.statement, call.node
        call.is_confined = self.hoisting.is_confined(node)
        value = substitute(call) if isinstance(node, Expr) else None
        if isinstance(node, Expr) and value is not None:
            statement.replaced[node] = value
            return
        part = self.hoisting.move(node, statement.dissolved)
        expansion = self._expand(call, ordinal)
        self.has_scope |= expansion.has_scope
        part.add(expansion.opening, expansion.closing, expansion.depth)
        if isinstance(node, Expr) and expansion.value is not None:
            statement.replaced[node] = expansion.value
            statement.hoisted[node] = call.callee.result
        else:
            self.hoisting.is_replaced = True

    def _introduce(self) -> None:
        caller, statement = self.caller, self.statement
        if caller.scope.implicit_none:
            return
        stmts = caller.unit.body[statement.position : self.hoisting.last + 1]
        symbols = [each.symbol for stmt in stmts for each in caller.accesses.get(stmt, [])]
        rows = introduce(caller, [*symbols, *statement.borrowed], statement.position)
        self.hoisting.whole.opening[:0] = rows

    def _expand(self, call: CallSite, ordinal: int) -> Expansion:
        """A CALL that is written alike in like surroundings is worked out once."""
        statement = self.statement
        if isinstance(call.node, Expr) or statement.replaced:
            return expand(call, ordinal)
        nest, line = statement.nest, self.line
        regions = ((), False) if nest is None else (nest.regions, nest.concurrent)
        text = statement.spelling.slice(call.site.offset, len(line.text))
        condition = (
            line.branch,
            line.flags,
            self.caller.definitions_above(line.first),
            call.veils_constants,
        )
        key = (call.callee, text, statement.scope, regions, condition, *active_counters(nest))
        expansion = self.known.get(key) or expand(call, ordinal)
        if expansion.is_repeatable:
            self.learned[key] = expansion
        return expansion
