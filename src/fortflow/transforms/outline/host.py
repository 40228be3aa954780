"""What is worked out once about a routine that regions are cut from.

Invariant: after the first cut, no question here costs more than the size of its answer.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Point
from fortflow.analysis.flow.ieee import Ieee
from fortflow.analysis.flow.unset import unset_reads
from fortflow.edit.cpp import check_guard, guarded, macros_of, missing_headers
from fortflow.edit.draft import Draft
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.labels import labels_named
from fortflow.edit.name_lists import without
from fortflow.edit.rows import CPP, Row, unindented
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Spelling, action_start
from fortflow.edit.units import names_with
from fortflow.edit.written import varies
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.declare import root_name
from fortflow.semantics.directives import declaring
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import certain_formulas, has_no_implicit_type
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.branches import Branch, excludes, implies
from fortflow.source.lines import Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Unit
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
from fortflow.transforms.outline.varying import Varying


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

    def __init__(self, draft: Draft, routine: Analyses, outer: Host | None) -> None:
        self.caller = caller = EditedRoutine(draft, routine)
        self.routine, self.writer, self.outer = routine, caller.writer, outer
        self.varying, self.threads = Varying(caller), Threads(caller)
        self.selectors = Selectors(caller)
        self.body, self.scope, self.unit = routine.body, routine.scope, routine.body.unit
        self.source, self.file = routine.file.source, routine.file.path
        self.sheet = sheet_of(self.source, self.file)
        self.moved: Counter[str] = Counter()  # the mentions that have gone into new routines
        self.unnamed: Counter[str] = Counter()  # and those of names that may be implicit
        self._live: dict[int, dict[int, int]] = {}
        self._lines: dict[Scope, dict[Expr, Line]] = {}

    def with_readings(self, stmts: list[s.Stmt]) -> list[s.Stmt]:
        """Return the statements, and then what other configurations read on their lines."""
        readings = self.unit.readings
        lines = dict.fromkeys(stmt.line for stmt in stmts) if readings else {}
        return stmts + [other for line in lines for other in readings.get(line, [])]

    @cached_property
    def mentions(self) -> Counter[str]:
        unit = self.unit
        stmts = self.with_readings(unit.declarations + unit.body + unit.unseen)
        found = Counter(name for stmt in stmts for name in used_names(stmt))
        found.update(name for inner in unit.contains for name in own_names(inner))
        found.update(name.name for header in self.headers for name in header.dummies)
        return found

    @cached_property
    def missing_includes(self) -> list[Line]:
        return [stmt.line for stmt in self.unit.body if isinstance(stmt, s.MissingInclude)]

    @cached_property
    def headers(self) -> list[Unit]:
        return [each for each in self.with_readings([self.unit]) if isinstance(each, Unit)]

    @cached_property
    def first_mentions(self) -> dict[str, int]:
        """The first statement that names each name, or -1 where a declaration does."""
        stmts = self.with_readings(self.unit.declarations)
        found = {name: -1 for stmt in stmts for name in used_names(stmt)}
        for index, stmt in enumerate(self.unit.body):
            for each in self.with_readings([stmt]):
                for name in used_names(each):
                    found.setdefault(name, index)
        return found

    @cached_property
    def first_target(self) -> int:
        """The first statement that control may reach other than through those above it."""
        body = self.unit.body
        jumps = [s_ for s_ in self.with_readings(body) if not isinstance(s_, (s.Do, s.Concurrent))]
        labels = {label for stmt in jumps for label in labels_named(stmt)} - self.formats.keys()
        targets = [index for index, stmt in enumerate(body) if stmt.line.label in labels]
        return 0 if self.unit.loose else min(targets, default=len(body))

    def shares(self, name: str) -> bool:
        """Tell whether one of its internal procedures may use a name."""
        return is_named_inside(self.scope, name)

    @cached_property
    def _entries(self) -> list[tuple[set[str], set[int]]]:
        """The dummies of each way in, and the blocks that control may reach from there."""
        unit, body, found = self.unit, self.body, []
        ways = [(unit.dummies, body.starts[0])]
        ways += [(each.dummies, body.ends[self.caller.index[each]]) for each in unit.entries]
        for dummies, point in ways:
            pending, reached = [point.block], {point.block}
            for block in pending:
                pending += [n for n in body.blocks[block].successors if n not in reached]
                reached.update(body.blocks[block].successors)
            found.append(({name.name for name in dummies}, reached))
        return found

    def may_lack(self, dummy: Symbol, point: Point | None) -> bool:
        """Tell whether an ENTRY without this dummy may run the code at a point, or else any."""
        return bool(self.unit.entries) and any(
            dummy.name not in dummies and (point is None or point.block in reached)
            for dummies, reached in self._entries
        )

    @cached_property
    def formulas(self) -> set[s.Stmt]:
        """The statements that define statement functions."""
        return {*self.caller.formulas, *certain_formulas(self.scope)}

    @cached_property
    def label_uses(self) -> Counter[int]:
        stmts = self.with_readings(self.unit.body)
        return Counter(label for stmt in stmts for label in labels_named(stmt))

    @cached_property
    def labelled(self) -> dict[int, list[Line]]:
        """The lines that have each label. There are several only in different branches."""
        found: dict[int, list[Line]] = {}
        for line in dict.fromkeys([*(stmt.line for stmt in self.unit.body), self.unit.end]):
            if line.label:
                found.setdefault(line.label, []).append(line)
        return found

    @cached_property
    def formats(self) -> dict[int, list[Line]]:
        simple = [stmt for stmt in self.unit.body if isinstance(stmt, s.Simple)]
        labels = [stmt.line.label for stmt in simple if stmt.verb == "format"]
        return {label: self.labelled.get(label, []) for label in labels}

    @cached_property
    def assigned(self) -> set[str]:
        """The variables that ASSIGN gives a label."""
        actions = map(action_of, self.unit.body)
        return {each.variable.name for each in actions if isinstance(each, s.AssignLabel)}

    @cached_property
    def ieee(self) -> Ieee:
        return Ieee(self.routine.flow)

    @cached_property
    def cray_pointers(self) -> set[str]:
        pointees = [each for each in self.scope.symbols.values() if each.attributes & sym.POINTEE]
        return {each.details().interface for each in pointees}

    @cached_property
    def unchecked(self) -> set[str]:
        """The dummies that a vendor's directive lets take an actual of any type."""
        return {
            root_name(item)
            for stmt in declaring(self.unit)
            for clause in stmt.clauses
            if stmt.name == "ignore_tkr" or "no_arg_check" in clause.modifiers
            for item in clause.items
        }

    @cached_property
    def read_unset(self) -> set[Symbol | None]:
        """The locals that may rely on the build to save them, or to set them to zero."""
        dialect = self.scope.dialect
        if dialect.static_locals is False and dialect.zeroed_locals is False:
            return set()
        return {access.symbol for access in unset_reads(self.body)}

    def in_branch(
        self, branch: Branch | None, rows: list[Row], within: Branch | None, at: int
    ) -> list[Row]:
        """Put rows that will stand `within`, above the line `at`, under a branch's conditions."""
        if implies(within, branch):
            return rows
        if excludes(within, branch):
            return []
        check_guard(self.source, branch, within, self.source, at, "outline-cpp")
        return guarded(rows, branch, within)

    def copy(self, line: Line, within: Branch | None, at: int) -> list[Row]:
        """Return a statement as it is written, under its conditions."""
        spelling = Spelling(self.source, line)
        rows, written = [unindented(spelling.row())], spelling.written
        if written.is_padded and written.before < 0 and written.after < 0:
            numbers = range(line.first, line.last + 1)
            rows = [Row(CPP, self.source.physical(line.file, number)) for number in numbers]
        return self.in_branch(line.branch, rows, within, at)

    @cached_property
    def _boundaries(self) -> dict[int, set[int]]:
        found: defaultdict[int, set[int]] = defaultdict(set)
        round_groups = [point for pair in self.body.conditionals.values() for point in pair]
        for point in self.body.starts + self.body.ends + round_groups:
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
        calls = [
            stmt
            for stmt in map(action_of, self.with_readings(self.unit.body))
            if isinstance(stmt, s.Call)
        ]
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

    def is_undeclared(self, symbol: Symbol | None, spelled: str) -> bool:
        """Tell whether a name is no variable, as a macro that only the build defines is not."""
        if symbol is None or symbol.kind != sym.VARIABLE or symbol.scope.kind != sym.ROUTINE_SCOPE:
            return False
        if symbol.spec or symbol.attributes or symbol.rank or extent_of(symbol):
            return False
        if has_no_implicit_type(symbol.scope, symbol.name):
            return True
        if spelled not in self._tested and not missing_headers(self.source):
            return False
        return symbol.name not in self._assignable

    @cached_property
    def _tested(self) -> set[str]:
        """The words in the file's conditions."""
        macros, branches = macros_of(self.source), self.source.branches
        spans = [(b.group.file, b.first, b.first + len(b.written) - 1) for b in branches]
        return {word for span in spans for word in macros.words(*span)}

    @cached_property
    def _assignable(self) -> set[str]:
        """The names that a statement writes. A call may write even what is no variable."""
        return {a.name for a in self.body.accesses if a.mode & modes.WRITE and a.site is None}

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
        return [
            line.first for line in lines if line.first >= self.caller.points.first_statement.first
        ]

    @cached_property
    def last_declaration(self) -> int:
        """The last line before the executable part that is not the executable part's own."""
        first = self.caller.points.first_statement
        if (point := self.caller.declaration_point) is not None and point.shared is None:
            return point.number
        lines = self.routine.file.tree.lines[self.unit.first : self.unit.stop]
        above = [line.last for line in lines[: lines.index(first)] if line.file == self.file]
        return max([*above, first.first - 1 if first.file == self.file else 0])

    @cached_property
    def indents_bodies(self) -> bool:
        lines = [stmt.line for stmt in self.unit.declarations + self.unit.body]
        first = next(line for line in lines if line.file == self.file)
        return self.writer.indent_of(first) > self.writer.indent_of(self.unit.end)

    def spelling(self, line: Line) -> Spelling | None:
        """Return None for a statement that can be copied only as the lines that it fills."""
        try:
            spelling = self.caller.spelling(line)
        except Refused:
            return None
        # cpp takes the parts of a continued token for words of their own.
        is_split = any(piece.first < piece.last for piece in spelling.written.pieces)
        is_padded = spelling.written.is_padded  # which not every build does, or as far
        return None if is_padded or (spelling.has_macro and is_split) else spelling

    def action_text(self, stmt: s.Stmt) -> str:
        """Return a statement as it is written, without its IF."""
        return Spelling(self.source, stmt.line).slice(action_start(stmt), len(stmt.line.text))

    @property
    def is_recursive(self) -> bool:
        is_own = any("recursive" in header.prefixes for header in self.headers)
        return is_own or bool(self.outer and self.outer.is_recursive)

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
        names = [each.name.name for each in stmt.entities]
        for other in self.varying.readings(stmt):
            entities = other.entities if isinstance(other, Declaration) else []
            if [each.name.name for each in entities] != names:
                raise varies(stmt.line)
        cuts = without(stmt, {each.name for each in stmt.entities if each.name.name in gone})
        return (
            self.writer.delete(stmt.line) if cuts is None else self.writer.change(stmt.line, cuts)
        )
