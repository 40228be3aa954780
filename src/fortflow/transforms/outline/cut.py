"""A run of statements that can leave its routine: its lines, its names and its ways out.

Invariant: making one raises `Refused` unless it holds whole constructs, whole directive
regions and whole cpp branches, and control enters it only at its first statement.
"""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from fortflow.analysis.directives.regions import Nest, counter_of
from fortflow.analysis.directives.sharing import sharing_region
from fortflow.edit.branches import conditional_lines, cpp_lines
from fortflow.edit.conditions import JUMPS, words_of
from fortflow.edit.edits import Refused
from fortflow.edit.labels import labels_named
from fortflow.edit.rows import COMMENT, Row
from fortflow.edit.spelling import Spelling, between, cpp_depths
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import is_hint
from fortflow.semantics.procedure_directives import has_variant
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import CHARACTER, Expr, ImpliedDo, Literal, Name
from fortflow.syntax.walk import action_of, children, expressions, names_in
from fortflow.transforms.outline.host import Host, used_names
from fortflow.transforms.outline.runs import Runs
from fortflow.transforms.outline.threads import check_directive, check_waits

_ASSIGNED = re.compile(r"go\s*to\s*[a-z]", re.IGNORECASE)
_UNNAMED = re.compile(r"\b(exit|cycle)[ \t\r]*(;|$)", re.MULTILINE)


class Piece(NamedTuple):
    """A statement, or a declaration of a BLOCK, with its names and literals in order."""

    stmt: s.Stmt
    scope: Scope
    leaves: list[Name | Literal]


def parts_of(exprs: list[Expr]) -> list[Expr]:
    """Return the expressions and all that they are made of, outermost first."""
    found = list(exprs)
    for expr in found:
        found += children(expr)
    return found


def leaves_of(exprs: list[Expr]) -> list[Name | Literal]:
    found = [expr for expr in parts_of(exprs) if isinstance(expr, (Name, Literal))]
    return sorted(found, key=lambda leaf: (leaf.start, -leaf.end))


class Cut:
    def __init__(self, host: Host, first: int, stop: int, lines: tuple[int, int] | None) -> None:
        self.host, self.caller = host, host.caller
        runs = Runs(host.unit.body, self.caller.regions)
        self.first, self.stop = first, runs.with_directive_end(stop)
        if not runs.is_whole(first, self.stop):
            raise Refused("outline-cuts-construct", _advice(host, runs, first, self.stop))
        self.stmts = host.unit.body[first : self.stop]
        self.scope = host.body.scopes[first]
        self.nest = self.caller.inside[first]
        self.regions = () if self.nest is None else self.nest.regions
        self.team = sharing_region(self.regions)
        self.top, self.bottom = self._lines(lines)
        self.guards = host.conditions.guards(self.top)
        self.inactive = host.conditions.hidden(self.top, self.bottom)
        self.hidden = words_of(self.inactive)
        self.labels = {stmt.line.label for stmt in self.stmts} - {0}
        self.label_uses = Counter(label for stmt in self.stmts for label in labels_named(stmt))
        directives = [stmt for stmt in self.stmts if isinstance(stmt, s.Directive)]
        self.directives = [stmt for stmt in directives if not is_hint(stmt)]
        self.counters = set(map(counter_of, self.stmts))
        self._check_statements()
        self._check_cpp()

    def _neighbours(self) -> tuple[int, int]:
        """Return the nearest lines above and below it that hold a statement."""
        host, body = self.host, self.host.unit.body
        before, after = self.first - 1, self.stop
        while before >= 0 and body[before].line.file != host.file:
            before -= 1
        while after < len(body) and body[after].line.file != host.file:
            after += 1
        last = body[after].line if after < len(body) else host.contains
        floor = body[before].line.last if before >= 0 else host.last_declaration
        return floor, (last or host.unit.end).first

    def _lines(self, asked: tuple[int, int] | None) -> tuple[int, int]:
        """Return the physical lines that move, with the cpp lines that close its branches."""
        host = self.host
        lines = [stmt.line for stmt in self.stmts if stmt.line.file == host.file]
        if not lines or host.unit.line.file != host.file or host.unit.end.file != host.file:
            raise Refused(
                "edit-in-include", "the statements are in an include file; move them here"
            )
        floor, ceiling = self._neighbours()
        top, bottom = lines[0].first, lines[-1].last
        if top <= floor or bottom >= ceiling:
            raise Refused(
                "outline-cuts-construct", "it shares a line with another statement; part them"
            )
        if asked is not None:
            top, bottom = (
                max(min(top, asked[0]), floor + 1),
                min(max(bottom, asked[1]), ceiling - 1),
            )
        depths = cpp_depths(host.source, host.file)
        shallowest = min(depths[top - 1 : bottom + 1])
        while depths[top - 1] > shallowest and top - 1 > floor:
            top -= 1
        while depths[bottom] > depths[top - 1] and bottom + 1 < ceiling:
            bottom += 1
        base = depths[top - 1]
        for number in conditional_lines(host.source, host.file, top, bottom):
            opens = depths[number] > depths[number - 1]
            if depths[number - 1] == base and not opens:
                base = -1
        if depths[bottom] != base:
            raise Refused("outline-cpp", "the range cuts a cpp branch; take all of it or a part")
        return top, bottom

    def _check_statements(self) -> None:
        host = self.host
        is_concurrent = self.nest is not None and self.nest.concurrent
        for index, stmt in enumerate(self.stmts, self.first):
            action, nest = action_of(stmt), self.caller.inside[index]
            assigned = isinstance(action, s.Jump) and _ASSIGNED.search(stmt.line.text)
            if assigned or isinstance(action, (s.Opaque, s.MissingInclude, s.Entry, s.AssignLabel)):
                raise _stays(stmt, "cannot move")
            if stmt in host.formulas:
                raise _stays(stmt, "defines a statement function")
            if is_concurrent and _is_impure(self.scope, action):
                raise _stays(stmt, "is not pure, as a routine in DO CONCURRENT must be")
            if isinstance(stmt, s.Directive):
                check_directive(stmt, () if nest is None else nest.regions[len(self.regions) :])
            for site in self.caller.sites_of(stmt) if self.regions else []:
                if has_variant(host.body.scopes[index], site.name):
                    raise _stays(stmt, f"calls {site.name}, whose variant its region may choose")
        check_waits(self.stmts, self.caller.inside[self.first : self.stop])
        if host.unit.irregular:
            raise Refused("outline-statement", "the routine's constructs do not match; mend them")
        if any(self.top <= number <= self.bottom for number in host.late_declarations):
            raise Refused("outline-statement", "a declaration stands in the range; move it up")
        for label in sorted(self.labels - {self.stmts[0].line.label}):
            if label not in host.formats and self.is_wanted(label):
                raise Refused("outline-jump-in", f"a jump from outside reaches the label {label}")

    def is_wanted(self, label: int) -> bool:
        """Tell whether a statement that stays behind may name one of its labels."""
        hidden = label in self.host.conditions.numbers
        return hidden or self.host.label_uses[label] > self.label_uses[label]

    def _check_cpp(self) -> None:
        host = self.host
        if JUMPS.search(self.inactive) and self._has_hidden_way_out():
            raise Refused("outline-cpp", "a branch that cpp switches off has a jump or a label")
        if host.conditions.last_definition >= self.top:
            raise Refused("outline-cpp", "#define or #include stands in or after the range")

    def _has_hidden_way_out(self) -> bool:
        """Tell whether hidden code has a jump other than EXIT or CYCLE in one of its own loops."""
        hidden, reached, texts = self.host.conditions.hidden, self.top - 1, []
        for stmt in self.stmts:
            end = self.caller.constructs[stmt].end if isinstance(stmt, s.Do) else None
            if end is not None and stmt.line.first > reached and not self.is_included:
                texts.append(hidden(reached + 1, stmt.line.last))
                texts.append(_UNNAMED.sub("", hidden(stmt.line.last + 1, end.line.first - 1)))
                reached = end.line.first - 1
        return any(map(JUMPS.search, [*texts, hidden(reached + 1, self.bottom)]))

    @cached_property
    def formats(self) -> list[s.Stmt]:
        """The FORMAT statements that it may use, wherever they stand."""
        labels = {*self.label_uses, *map(int, re.findall(r"\b\d{1,5}\b", self.inactive))}
        return [self.host.formats[n] for n in sorted(labels) if n in self.host.formats]

    @cached_property
    def indexes(self) -> set[str]:
        """The variables of its implied loops, FORALLs and DO CONCURRENTs."""
        parts = parts_of([expr for piece in self.pieces for expr in expressions(piece.stmt)])
        controls = [part.control for part in parts if isinstance(part, ImpliedDo)]
        for action in map(action_of, self.stmts):
            if isinstance(action, (s.Concurrent, s.ForallStatement)):
                controls += action.header.controls
        return {control.variable.name for control in controls}

    @cached_property
    def pieces(self) -> list[Piece]:
        scopes, found = self.host.body.scopes, []
        for index, stmt in enumerate(self.stmts, self.first):
            if isinstance(stmt, s.Directive):
                found.append(Piece(stmt, scopes[index], [*names_in(expressions(stmt))]))
                continue
            declared = [name for name, _ in stmt.pairs] if isinstance(stmt, s.Associate) else []
            declared += [stmt.alias] if isinstance(stmt, s.Select) and stmt.alias else []
            parts = [expr for expr in expressions(stmt) if expr not in declared]
            found.append(Piece(stmt, scopes[index], leaves_of(parts)))
            for inner in stmt.declarations if isinstance(stmt, s.Block) else []:
                found.append(Piece(inner, scopes[index + 1], leaves_of(expressions(inner))))
        return found

    @cached_property
    def indent(self) -> int:
        own = [stmt for stmt in self.stmts if stmt.line.file == self.host.file]
        plain = [stmt for stmt in own if not isinstance(stmt, s.Directive)] or own
        return Spelling(self.host.source, plain[0].line).indent

    @cached_property
    def comments(self) -> list[Row]:
        host, rows, reached = self.host, [], self.top - 1
        for line in dict.fromkeys(piece.stmt.line for piece in self.pieces):
            rows += between(host.source, host.file, reached, line.first)
            reached = line.last
            if any(
                "!" in host.source.physical(host.file, n) for n in range(line.first, line.last + 1)
            ):
                rows += Spelling(host.source, line).comments()
        return [row for row in rows if row.kind == COMMENT]

    @property
    def has_cpp(self) -> bool:
        return bool(cpp_lines(self.host.source, self.host.file, self.top, self.bottom))

    @cached_property
    def is_included(self) -> bool:
        return any(stmt.line.file != self.host.file for stmt in self.stmts)

    @cached_property
    def outer_scopes(self) -> set[Scope]:
        """The scopes of the constructs that it stands in."""
        found, scope = set(), self.scope
        while scope.kind == sym.CONSTRUCT_SCOPE and scope.host is not None:
            found.add(scope)
            scope = scope.host
        return found

    @cached_property
    def mentions(self) -> Counter[str]:
        return Counter(name for stmt in self.stmts for name in used_names(stmt))

    @cached_property
    def departures(self) -> dict[s.Stmt, str]:
        """The RETURN, EXIT and CYCLE statements that leave it, each with its own text."""
        found: dict[s.Stmt, str] = {}
        for index, stmt in enumerate(self.stmts, self.first):
            action = action_of(stmt)
            leaves = isinstance(action, s.Simple) and action.verb == "return"
            if isinstance(action, s.Leave):
                nest = self.caller.inside[index]
                while nest is not self.nest and nest is not None and not _is_left(nest, action):
                    nest = nest.outer
                leaves = nest is self.nest
            if leaves:
                found[stmt] = self.host.action_text(stmt)
        return found

    @cached_property
    def outer_labels(self) -> list[int]:
        """The labels outside it that it jumps to."""
        return sorted(n for n in self.label_uses.keys() - self.labels if n not in self.host.formats)


def _is_left(nest: Nest, leave: s.Leave) -> bool:
    opener = nest.opener
    if leave.construct:
        return isinstance(opener, s.Opener) and opener.name == leave.construct
    return isinstance(opener, (s.Do, s.Concurrent))


def _stays(stmt: s.Stmt, why: str) -> Refused:
    return Refused("outline-statement", f"line {stmt.line.first} {why}; leave it out")


def _is_impure(scope: Scope, action: s.Stmt) -> bool:
    if isinstance(action, s.Io):
        units = [describe(scope, each.value) for each in action.controls if each.name == "unit"]
        return not units or units[0].type.base != CHARACTER
    return isinstance(action, s.Simple) and action.verb in ("stop", "pause")


def _advice(host: Host, runs: Runs, first: int, stop: int) -> str:
    """Name the largest range inside a run, and the smallest round it, that can be cut out."""
    ranges = []
    for candidates in (runs.inside_of(first, stop), runs.round(first, stop)):
        for low, high in candidates:
            try:
                cut = Cut(host, low, high, None)
            except Refused:
                continue
            ranges.append(f"{cut.top}-{cut.bottom}")
            break
    advice = f"lines {' or '.join(ranges)} would do" if ranges else "choose whole constructs"
    return f"the range cuts a construct; {advice}"
