"""What is worked out once about a routine that regions are cut from.

Invariant: after the first cut, no question here costs more than the size of its answer.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property

from fortflow.analysis.accesses.body import Point
from fortflow.analysis.directives.sharing import is_private_by_default
from fortflow.edit.caller import Caller
from fortflow.edit.conditions import Conditions, Varying
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.labels import labels_named
from fortflow.edit.name_lists import without
from fortflow.edit.spelling import Spelling, action_start
from fortflow.edit.units import contains_line, names_with
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration
from fortflow.syntax.expressions import Expr, Name, Range
from fortflow.syntax.walk import (
    action_of,
    entity_parts,
    expressions,
    names_in,
    nested,
    own_names,
    own_statements,
    type_parts,
)
from fortflow.transforms.outline.selectors import Selectors
from fortflow.transforms.outline.threads import Threads


def used_names(stmt: s.Stmt) -> list[str]:
    """Return the names in a statement and in what it holds, other than those that it declares."""
    parts = expressions(stmt)
    if isinstance(stmt, Declaration) and "save" not in stmt.attributes:
        parts = type_parts(stmt.type) + (stmt.shape or [])
        parts += [part for entity in stmt.entities for part in entity_parts(entity)]
    inner = [name for member in nested(stmt) for name in used_names(member)]
    return [name.name for name in names_in(parts)] + inner


class Host:
    """`outer` is the routine that contains it, if it is an internal procedure."""

    def __init__(
        self,
        program: Program,
        routine: Analyses,
        writer: Writer,
        varying: Varying,
        outer: Host | None,
    ) -> None:
        self.routine, self.writer, self.outer = routine, writer, outer
        self.caller = caller = Caller(program, routine, writer)
        self.conditions, self.threads = Conditions(caller, varying), Threads(caller)
        self.selectors = Selectors(caller)
        self.body, self.scope, self.unit = routine.body, routine.scope, routine.body.unit
        self.source, self.file = routine.file.source, routine.file.path
        self.contains = contains_line(routine.file.tree, self.unit)
        self.moved: Counter[str] = Counter()  # the mentions that have gone into new routines
        self._live: dict[int, dict[int, int]] = {}
        self._lines: dict[Scope, dict[Expr, Line]] = {}

    @cached_property
    def mentions(self) -> Counter[str]:
        unit = self.unit
        found = Counter(name for stmt in unit.declarations + unit.body for name in used_names(stmt))
        found.update(name for inner in unit.contains for name in own_names(inner))
        found.update(name.name for name in unit.dummies)
        found.update(self.conditions.words)
        return found

    @cached_property
    def first_mentions(self) -> dict[str, int]:
        """The first statement that names each name, or -1 where a declaration does."""
        found = {name: -1 for stmt in self.unit.declarations for name in used_names(stmt)}
        for index, stmt in enumerate(self.unit.body):
            for name in used_names(stmt):
                found.setdefault(name, index)
        return found

    @cached_property
    def first_target(self) -> int:
        """The first statement that control may reach other than through those above it."""
        body = self.unit.body
        jumps = [stmt for stmt in body if not isinstance(stmt, (s.Do, s.Concurrent))]
        labels = {label for stmt in jumps for label in labels_named(stmt)} - self.formats.keys()
        targets = [index for index, stmt in enumerate(body) if stmt.line.label in labels]
        return min(targets, default=len(body))

    @cached_property
    def shared_with_internals(self) -> set[str]:
        return {name for inner in self.unit.contains for name in own_names(inner)}

    @cached_property
    def formulas(self) -> set[s.Stmt]:
        """The statements that define statement functions."""
        stmts, symbols = self.scope.formulas or {}, self.scope.symbols.values()
        certain = [each.name for each in symbols if each.kind == sym.STATEMENT_FUNCTION]
        return {*self.caller.formulas, *map(stmts.__getitem__, certain)}

    @cached_property
    def internals(self) -> set[str]:
        return {inner.name.name for inner in self.unit.contains}

    @cached_property
    def label_uses(self) -> Counter[int]:
        return Counter(label for stmt in self.unit.body for label in labels_named(stmt))

    @cached_property
    def formats(self) -> dict[int, s.Stmt]:
        simple = [stmt for stmt in self.unit.body if isinstance(stmt, s.Simple)]
        return {stmt.line.label: stmt for stmt in simple if stmt.verb == "format"}

    @cached_property
    def _boundaries(self) -> dict[int, set[int]]:
        found: defaultdict[int, set[int]] = defaultdict(set)
        for point in self.body.starts + self.body.ends:
            found[point.block].add(point.index)
        return found

    def _live_at(self, point: Point) -> int:
        """One backward pass serves all the statements of a block."""
        if point.block not in self._live:
            liveness, events = self.routine.liveness, self.body.blocks[point.block].events
            found = self._live[point.block] = {}
            live, stop = liveness.live_out[point.block], len(events)
            for start in sorted(self._boundaries[point.block], reverse=True):
                part = liveness.summarise(events[start:stop])
                live = found[start] = part.reads | live & ~part.kills
                stop = start
        return self._live[point.block][point.index]

    def live_round(self, start: Point, end: Point) -> tuple[int, int]:
        """Return what is live on the way into a run of statements, and on any way out."""
        leaving, live_in = self._live_at(end), self.routine.liveness.live_in
        for number in range(start.block, end.block):
            for target in self.body.blocks[number].successors:
                leaving |= 0 if start.block < target <= end.block else live_in[target]
        return self._live_at(start), leaving

    def mask(self, symbol: Symbol | None) -> int:
        """Return a variable's bits in the masks of live values, without its pointers' targets."""
        variable = None if symbol is None else self.body.variables.get(symbol)
        universe, mask = self.routine.liveness.universe, 0
        for place in variable.places if variable and variable in universe.offsets else []:
            mask |= 0 if ">" in place.path else universe.rest(place)
        return mask

    @cached_property
    def _outlasting(self) -> set[str]:
        """The names that are read after a region in which each thread writes only its own."""
        found: set[str] = set()
        for region in self.threads.regions:
            live = self._live_at(self.body.ends[region.last])
            names = [*region.listed("private", "firstprivate"), *region.counters]
            if is_private_by_default(region):
                names = list(self.scope.symbols)
            found.update(name for name in names if live & self.mask(self.scope.symbols.get(name)))
        return found

    def is_uncertain(self, name: str) -> bool:
        """Tell whether another configuration could change where a name is live."""
        varies = bool(self.conditions.lines) and name in self.shared_with_internals
        return varies or name in self._outlasting or self.conditions.is_uncertain(name)

    def line_of(self, scope: Scope, expr: Expr) -> Line | None:
        """Return the statement that holds a part of one of a scope's declarations."""
        scope = scope.owner()
        if scope not in self._lines:
            lines = self._lines[scope] = {}
            units = [unit for unit in (scope.header, scope.unit) if unit is not None]
            for stmt in [stmt for unit in units for stmt in own_statements(unit)]:
                parts = expressions(stmt)
                ends = [
                    end for p in parts if isinstance(p, Range) for end in (p.low, p.high) if end
                ]
                lines.update(dict.fromkeys(parts + ends, stmt.line))
        return self._lines[scope].get(expr)

    @cached_property
    def subroutines(self) -> set[str]:
        calls = [stmt for stmt in map(action_of, self.unit.body) if isinstance(stmt, s.Call)]
        return {call.callee.name for call in calls if isinstance(call.callee, Name)}

    @cached_property
    def functions(self) -> set[str]:
        """The names that it calls, with those of intrinsics that it gives a type."""
        return self.caller.called | self.intrinsics

    @cached_property
    def intrinsics(self) -> set[str]:
        typed = [each for each in self.scope.symbols.values() if each.kind == sym.VARIABLE]
        unused = [each for each in typed if each not in self.body.variables and not each.rank]
        return {each.name for each in unused if intrinsic(each.name) and not each.attributes}

    def is_data(self, symbol: Symbol | None) -> bool:
        if symbol is None or symbol.kind != sym.VARIABLE:
            return False
        return symbol.rank != 0 or symbol.name not in self.functions

    def is_external(self, symbol: Symbol) -> bool:
        called = symbol.kind == sym.PROCEDURE or symbol.name in self.caller.called
        return called and symbol.kind != sym.GENERIC and procedure_key(symbol) == symbol.name

    @cached_property
    def bound_names(self) -> frozenset[str]:
        """The variables and COMMON blocks that have BIND(C)."""
        return names_with(self.unit, "bind")

    @cached_property
    def late_declarations(self) -> list[int]:
        """The lines of the DATA statements and the like that stand among executable ones."""
        lines = [stmt.line for stmt in self.unit.declarations if stmt.line.file == self.file]
        return [line.first for line in lines if line.first >= self.caller.first_statement.first]

    @cached_property
    def last_declaration(self) -> int:
        """The last line before the executable part that is not the executable part's own."""
        first = self.caller.first_statement
        if (point := self.caller.declaration_point) is not None:
            return point
        lines = self.routine.file.tree.lines[self.unit.first : self.unit.stop]
        above = [line.last for line in lines[: lines.index(first)] if line.file == self.file]
        return max([*above, first.first - 1 if first.file == self.file else 0])

    @cached_property
    def indents_bodies(self) -> bool:
        lines = [stmt.line for stmt in self.unit.declarations + self.unit.body]
        first = next(line for line in lines if line.file == self.file)
        return Spelling(self.source, first).indent > Spelling(self.source, self.unit.end).indent

    def action_text(self, stmt: s.Stmt) -> str:
        """Return a statement as it is written, without its IF."""
        return Spelling(self.source, stmt.line).slice(action_start(stmt), len(stmt.line.text))

    @property
    def is_recursive(self) -> bool:
        return "recursive" in self.unit.prefixes or bool(self.outer and self.outer.is_recursive)

    def remove_declarations(self) -> list[Edit]:
        """Return the edits that take out the variables that nothing here names any more."""
        gone = {name for name, count in self.moved.items() if count == self.mentions[name]}
        edits: list[Edit] = []
        for stmt in self.unit.declarations if gone else []:
            if isinstance(stmt, Declaration) and any(e.name.name in gone for e in stmt.entities):
                try:
                    edits += self._without(stmt, gone)
                except Refused:
                    continue  # an unused declaration does no harm
        return edits

    def _without(self, stmt: Declaration, gone: set[str]) -> list[Edit]:
        cuts = without(stmt, {each.name for each in stmt.entities if each.name.name in gone})
        return (
            self.writer.delete(stmt.line) if cuts is None else self.writer.change(stmt.line, cuts)
        )
