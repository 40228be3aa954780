"""What all the rewrites within one routine share: new names, labels and declarations.

Invariant: a name or label that it hands out occurs nowhere in the routine or in its internal
procedures, in any configuration.
"""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.directives.regions import Regions
from fortflow.analysis.flow.ieee import Ieee
from fortflow.edit.cpp import macros_of
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.imports import Import, guarded_uses
from fortflow.edit.labels import labels_named
from fortflow.edit.rows import BLANK, COMMENT, Row
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Spelling
from fortflow.edit.terms import Sum
from fortflow.edit.traits import bound_accesses, has_odd_integers, has_wide_integers
from fortflow.edit.units import is_pure
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.branches import Branch, implies, path_to
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import MODULE, PROGRAM, Implicit, Unit, Use
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import expressions, own_names, own_statements

MAX_NAME = 63
MAX_LABEL = 99999


class Needs(NamedTuple):
    """What one statement's expansions add outside it. Keys are the names that they declare."""

    imports: dict[str, list[Import]]
    declarations: dict[str, list[Row]]
    shared: dict[s.Stmt, dict[str, None]]  # the names to add to a directive

    def add_imports(self, local: str, imports: list[Import]) -> None:
        """One name may be needed under several conditions."""
        known = self.imports.get(local, [])
        if not known or any(each.branch or each.flags for each in known):
            self.imports[local] = list(dict.fromkeys([*known, *imports]))


class Caller:
    def __init__(self, program: Program, routine: Analyses, writer: Writer) -> None:
        self.program, self.routine, self.writer = program, routine, writer
        self.body, self.flow, self.scope = routine.body, routine.flow, routine.scope
        self.unit = unit = self.body.unit
        self.source, self.file = routine.file.source, routine.file.path
        self.index = {stmt: index for index, stmt in enumerate(unit.body)}
        self.regions = Regions(self.scope, unit)
        self.inside, self.constructs = self.regions.inside, self.regions.constructs
        self.needs = Needs({}, {}, {})
        self.names: dict[tuple[object, ...], str] = {}
        self._counters: dict[str, int] = {}
        self._label = 0
        self._reserved: list[tuple[str, str, int]] = []  # a name, its model, and that one's count
        self._spellings: dict[Line, Spelling] = {}
        self.bounds: dict[tuple[Expr, Scope], Sum | None] = {}  # remembered by `views`
        self.taken = self._taken()

    def _taken(self) -> set[str]:
        units = [self.unit, *self.unit.contains]
        taken = {name for unit in units for name in own_names(unit)}
        taken.update(s_.name for unit in units for s_ in unit.body if isinstance(s_, s.Opener))
        taken.update(unit.name.name for unit in units)
        taken.update(entry.name.name for entry in self.unit.entries)
        taken.update(self.scope.key.split("::"), self.scope.wildcards, self.scope.commons)
        taken.update(module for origins in self.scope.imports.values() for module, _ in origins)
        return taken | macros_of(self.source).names

    def is_free(self, name: str) -> bool:
        return name not in self.taken and find(self.scope, name) in (None, PERHAPS)

    def fresh(self, wanted: str) -> str:
        """Return a new name like this one, and reserve it."""
        name, count = wanted, self._counters.get(wanted, 0)
        while not self.is_free(name.lower()) or intrinsic(name.lower()) is not None:
            number = self._counters[wanted] = self._counters.get(wanted, 0) + 1
            suffix = f"_{number}"
            name = wanted[: MAX_NAME - len(suffix)] + suffix
        self.reserve(name.lower(), wanted, count)
        return name

    def reserve(self, name: str, wanted: str = "", count: int = 0) -> None:
        if name not in self.taken:
            self.taken.add(name)
            self._reserved.append((name, wanted, count))

    def mark(self) -> tuple[int, int, int]:
        return len(self._reserved), len(self.names), self._label

    def release(self, mark: tuple[int, int, int]) -> None:
        """Free the names and labels that were handed out since `mark`."""
        reserved, named, self._label = mark
        while len(self._reserved) > reserved:
            name, wanted, count = self._reserved.pop()
            self.taken.remove(name)
            self._counters[wanted] = count
        while len(self.names) > named:
            self.names.popitem()

    def spelling(self, line: Line) -> Spelling:
        if line not in self._spellings:
            self._spellings[line] = Spelling(self.source, line)
        return self._spellings[line]

    def named(self, key: tuple[object, ...], wanted: str) -> str:
        """Return the one new name for this purpose, which later calls use again."""
        if key not in self.names:
            self.names[key] = self.fresh(wanted)
        return self.names[key]

    def claim_module(self, module: str) -> None:
        """Make sure that it can USE a module, whose name nothing else in it may then have."""
        if ("module", module) in self.names:
            return
        is_own = module in self.taken and find(self.scope, module) not in (None, PERHAPS)
        if is_own or any(name == module for name, _, _ in self._reserved):
            raise Refused("hidden-name", f"'{module}' is needed as a module's name; rename it here")
        self.reserve(module)
        self.names["module", module] = module

    @cached_property
    def _labels(self) -> set[int]:
        lines = self.routine.file.tree.lines[self.unit.first : self.unit.stop]
        others = [each for line in lines for row in line.others or [] for each in row]
        return {line.label for line in lines + others}

    def label(self) -> int:
        if not self._label:
            self._label = max(self._labels) // 10 * 10 if max(self._labels) < 9000 else 0
        while True:
            self._label += 10 if self._label < 9000 else 1
            if self._label > MAX_LABEL:
                raise Refused("inline-labels", "the caller has no statement labels left; split it")
            if self._label not in self._labels:
                return self._label

    @cached_property
    def jumped_to(self) -> set[int]:
        """The labels that more than DO statements may name."""
        stmts = [stmt for stmt in own_statements(self.unit) if not isinstance(stmt, s.Do)]
        return {label for stmt in stmts for label in labels_named(stmt)}

    @cached_property
    def _sites(self) -> dict[s.Stmt, list[Site]]:
        sites: dict[s.Stmt, list[Site]] = {}
        for site in self.body.calls:
            sites.setdefault(site.stmt, []).append(site)
        return sites

    def sites_of(self, stmt: s.Stmt) -> list[Site]:
        """Return all that a statement calls, in the order in which it does."""
        return self._sites.get(stmt, [])

    @cached_property
    def called(self) -> set[str]:
        return {site.name for site in self.body.sites}

    @cached_property
    def declared(self) -> dict[Expr, Line]:
        """The line of each expression in the declarations, its hosts' included."""
        stmts = [stmt for unit in self._units for stmt in unit.declarations]
        return {expr: stmt.line for stmt in stmts for expr in expressions(stmt)}

    @cached_property
    def _units(self) -> list[Unit]:
        units: list[Unit] = []
        scope: Scope | None = self.scope
        while scope is not None and scope.unit is not None and scope.file == self.scope.file:
            if not scope.unit.line.file:
                break  # a submodule's host is read from an interface, whose lines are in no file
            units.append(scope.unit)
            scope = scope.host
        return units

    @cached_property
    def has_odd_bounds(self) -> bool:
        return has_odd_integers(bound_accesses(self.body.accesses))

    @cached_property
    def has_wide_bounds(self) -> bool:
        return has_wide_integers(bound_accesses(self.body.accesses))

    @cached_property
    def formulas(self) -> set[s.Stmt]:
        """The statements that define statement functions."""
        return {
            a.stmt for a in self.body.accesses if a.declares and isinstance(a.stmt, s.Assignment)
        }

    @cached_property
    def accesses(self) -> dict[s.Stmt, list[Access]]:
        found: dict[s.Stmt, list[Access]] = {}
        for access in self.body.accesses:
            found.setdefault(access.stmt, []).append(access)
        return found

    @cached_property
    def later_modules(self) -> set[str]:
        """Those that are compiled after the routine, because they follow it in its file."""
        units = self.routine.file.tree.units
        return {u.name.name for u in units if u.kind == MODULE and u.first >= self.unit.stop}

    @cached_property
    def is_pure(self) -> bool:
        return is_pure(self.scope.header or self.unit)

    def is_certain(self, line: Line) -> bool:
        """Tell whether every configuration that has the routine has the line, just as it is."""
        return not line.flags & VARIES and implies(self.unit.branch, line.branch)

    @cached_property
    def _anchors(self) -> list[int]:
        return sorted(each.anchor for each in self.source.definitions)

    def definitions_above(self, number: int) -> int:
        """Return how many `#define`s and `#undef`s come before a line."""
        return bisect_left(self._anchors, number)

    @cached_property
    def _ieee(self) -> Ieee:
        return Ieee(self.flow)

    def heeds_ieee(self, index: int) -> bool:
        """Tell whether it matters that a statement's arithmetic is done at run time."""
        return bool(self._ieee.setting_before(index) or self._ieee.query_after(index))

    def accepts(self, standard: int) -> bool:
        """Tell whether the build accepts what came with the standard of this year."""
        return not 0 < self.scope.dialect.standard < standard

    @cached_property
    def _written(self) -> set[places.Variable]:
        touches = [t for access in self.body.accesses for t in self.flow.touches(access)]
        return {touch.place.variable for touch in touches if touch.flags & modes.WRITE}

    def never_changes(self, symbol: Symbol) -> bool:
        """Tell whether a name has the value that it had when the routine's arrays were sized."""
        if symbol.kind == sym.CONSTANT:
            return True
        variable = self.body.variables.get(symbol)
        if variable is None or not symbol.attributes & sym.DUMMY or symbol.scope is not self.scope:
            return False
        reachable = variable.traits & (places.CAPTURED | places.TARGET | places.EXPOSED)
        hidden = symbol.attributes & sym.POINTER
        return not reachable and not hidden and variable not in self._written

    @cached_property
    def first_statement(self) -> Line:
        """FORMAT and ENTRY may stand among the declarations, and do not count."""
        for stmt in self.unit.body:
            if not isinstance(stmt, s.Entry) and getattr(stmt, "verb", "") != "format":
                return stmt.line
        return self.unit.end

    @cached_property
    def declaration_point(self) -> int | None:
        """The line after which new declarations go, or None if there is no safe one."""
        unit, first = self.unit, self.first_statement
        if first.file != self.file or unit.line.file != self.file or self.scope.open:
            return None
        if self.scope.saves_all or self.scope.header is not unit:
            return None
        sheet, top = sheet_of(self.source, self.file), first.first
        # The executable part may begin in any branch of an `#if`, or with another reading.
        for line in [first, *[row[0] for row in first.others or [] if row]]:
            for branch in path_to(line.branch, unit.branch)[:1]:
                if branch.group.file != self.file:
                    return None
                top = min(top, branch.group.first)
        point = top - 1
        while point > unit.line.last and sheet.row(point).kind in (BLANK, COMMENT):
            point -= 1
        ends = [unit.line] + [getattr(stmt, "end", stmt.line) for stmt in unit.declarations]
        early = [each for each in ends if each.file == self.file and each.first <= first.first]
        late = [stmt for stmt in unit.declarations if isinstance(stmt, (Use, Implicit))]
        is_late = any(each.last > point for each in early) or any(
            stmt.line.file == self.file and stmt.line.first > point for stmt in late
        )
        return None if is_late or sheet.branch_at(point) is not unit.branch else point

    @cached_property
    def import_point(self) -> Line | None:
        """The statement after which new USE statements go, or None if there is no safe one."""
        unit = self.unit
        headless = unit.kind == PROGRAM and any(
            stmt.line is unit.line for stmt in unit.declarations[:1] + unit.body[:1]
        )
        lines = [unit.line] * (not headless)
        lines += [stmt.line for stmt in unit.declarations if isinstance(stmt, Use)]
        lines = [line for line in lines if self._ends_alike(line)]
        stop = unit.first + len(unit.declarations) + 2
        following = self.routine.file.tree.lines[unit.first : stop]
        alone = [
            line
            for line in lines
            if sum(o.first == line.last for o in following if o is not line) == 0
        ]
        return alone[-1] if alone else None

    def _ends_alike(self, line: Line) -> bool:
        if line.file != self.file or line.branch is not self.unit.branch:
            return False
        return line.others is None or all(row and row[-1].last == line.last for row in line.others)

    def commit(self, needs: Needs) -> None:
        for local, imports in needs.imports.items():
            self.needs.add_imports(local, imports)
        for name, rows in needs.declarations.items():
            self.needs.declarations.setdefault(name, rows)
        for directive, names in needs.shared.items():
            self.needs.shared.setdefault(directive, {}).update(names)

    @cached_property
    def declaration_indent(self) -> int:
        declared = [stmt.line for stmt in self.unit.declarations if stmt.line.file == self.file]
        plain = [line for line in declared if not line.label] or [self.first_statement]
        return Spelling(self.source, plain[0]).indent

    def import_edits(self, imports: dict[str, list[Import]]) -> list[Edit]:
        if not imports or self.import_point is None:
            return []
        rows, last = use_rows(imports, self.writer, self.unit.branch), self.import_point.last
        return self.writer.after_line(self.file, last, rows, self.declaration_indent)

    def finish(self) -> list[Edit]:
        """Return the edits to the routine's imports, declarations and directives."""
        writer, needs = self.writer, self.needs
        edits = self.import_edits(needs.imports)
        if needs.declarations and self.declaration_point is not None:
            rows = [row for rows in needs.declarations.values() for row in rows]
            edits += writer.after_line(
                self.file, self.declaration_point, rows, self.declaration_indent
            )
        for directive, names in needs.shared.items():
            end = len(directive.line.text)
            clause = f" {writer.word('shared')}({', '.join(names)})"
            edits += writer.change(directive.line, [(end, end, clause)])
        return edits


def use_rows(
    imports: dict[str, list[Import]], writer: Writer, within: Branch | None = None
) -> list[Row]:
    """Return one USE statement for each module and branch, to stand in `within`."""
    pairs = [(origin, local) for local, origins in imports.items() for origin in origins]
    return guarded_uses(writer, pairs, within)
