"""A run of statements that can leave its routine: its lines, its names and its ways out.

Invariant: making one raises `Refused` unless it holds whole constructs, whole directive
regions and whole cpp branches, and control enters it only at its first statement.
"""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from fortflow.rewrite.branches import conditional_lines, cpp_lines, inactive_text
from fortflow.rewrite.edits import Refused
from fortflow.rewrite.inline.roles import directive_names
from fortflow.rewrite.outline.host import JUMPS, Host, contains_line, labels_named, used_names
from fortflow.rewrite.regions import Nest, directive_name
from fortflow.rewrite.rows import COMMENT, Row
from fortflow.rewrite.spelling import Spelling, between, cpp_depths
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr, Literal, Name
from fortflow.syntax.walk import children, expressions

_ASSIGNED = re.compile(r"go\s*to\s*[a-z]", re.IGNORECASE)


class Piece(NamedTuple):
    """A statement, or a declaration of a BLOCK, with its names and literals in order."""

    stmt: s.Stmt
    scope: Scope
    leaves: list[Name | Literal]


def leaves_of(exprs: list[Expr]) -> list[Name | Literal]:
    found: list[Name | Literal] = []
    pending = list(exprs)
    while pending:
        expr = pending.pop()
        if isinstance(expr, (Name, Literal)):
            found.append(expr)
        pending += children(expr)
    return sorted(found, key=lambda leaf: (leaf.start, -leaf.end))


def action_of(stmt: s.Stmt) -> s.Stmt:
    return stmt.action if isinstance(stmt, s.Guarded) else stmt


def depth_of(nest: Nest | None) -> list[Nest]:
    found = []
    while nest is not None:
        found.append(nest)
        nest = nest.outer
    return found[::-1]


class Cut:
    def __init__(self, host: Host, first: int, stop: int, lines: tuple[int, int] | None) -> None:
        self.host, self.caller = host, host.caller
        body = host.unit.body
        self.first, self.stop = first, self._with_directive_ends(stop)
        self.stmts = body[self.first : self.stop]
        self.scope = host.body.scopes[first]
        self.nest = self.caller.inside[first]
        self.regions = () if self.nest is None else self.nest.regions
        self._check_nesting()
        self.top, self.bottom = self._lines(lines)
        self.inactive = inactive_text(host.source, host.file, self.top, self.bottom)
        self.labels = {stmt.line.label for stmt in self.stmts} - {0}
        self.label_uses = Counter(label for stmt in self.stmts for label in labels_named(stmt))
        self.has_directives = any(isinstance(stmt, s.Directive) for stmt in self.stmts)
        self._check_statements()

    def _with_directive_ends(self, stop: int) -> int:
        """Take in the optional END directive of a loop directive that the run holds."""
        body, inside = self.host.unit.body, self.caller.inside
        after = body[stop] if stop < len(body) else None
        if isinstance(after, s.Directive) and isinstance(body[stop - 1], s.End):
            loop = inside[stop - 1]
            region = None if loop is None else loop.outer
            if (
                region
                and region.takes_loop
                and directive_name(after).startswith("end" + region.name)
            ):
                return stop + 1
        return stop

    def _nest_at(self, index: int) -> Nest | None:
        inside = self.caller.inside
        return inside[index] if index < len(inside) else None

    def _is_whole(self, first: int, stop: int) -> bool:
        nest, body, inside = self._nest_at(first), self.host.unit.body, self.caller.inside
        if nest is not self._nest_at(stop) or (nest is not None and nest.masked):
            return False
        if nest is not None and nest.takes_loop:
            return False
        if nest is not None and nest.regions and isinstance(body[first], s.Do):
            joined = nest.regions[-1].clause_words & {"collapse", "tile", "ordered"}
            if joined and isinstance(body[first - 1], s.Do):
                return False
        opening = body[first]
        if isinstance(opening, s.Directive) and directive_name(opening).startswith("end"):
            return False
        for index in range(first, stop):
            stmt = body[index]
            is_section = isinstance(stmt, s.Directive) and directive_name(stmt) == "section"
            if inside[index] is nest and (is_section or isinstance(stmt, (s.Arm, s.End))):
                return False
        return True

    def _check_nesting(self) -> None:
        if self._is_whole(self.first, self.stop):
            return
        body = self.host.unit.body
        ranges = [f"{body[a].line.first}-{body[b - 1].line.last}" for a, b in self._nearest()]
        advice = f"lines {' or '.join(ranges)} would do" if ranges else "choose whole constructs"
        raise Refused("outline-cuts-construct", f"the range cuts a construct; {advice}")

    def _nearest(self) -> list[tuple[int, int]]:
        """Return the largest whole run inside the range, and the smallest round it."""
        first, stop, count = self.first, self.stop, len(self.host.unit.body)
        starts: dict[Nest | None, int] = {}
        inner = (0, 0)
        for index in range(first, stop + 1):
            nest = self._nest_at(index)
            start = starts.setdefault(nest, index)
            if index - start > inner[1] - inner[0] and not (
                nest and (nest.masked or nest.takes_loop)
            ):
                inner = (start, index)
            if index < stop and isinstance(self.host.unit.body[index], s.Arm):
                del starts[nest]
        found = [inner] if inner[1] and self._is_whole(*inner) else []
        shared = depth_of(self._nest_at(first))
        for level in [*shared[::-1], None]:
            low, high = first, stop
            while low > 0 and self._nest_at(low) is not level:
                low -= 1
            while high < count and self._nest_at(high) is not level:
                high += 1
            high = self._with_directive_ends(high)
            if self._is_whole(low, high):
                return [*found, (low, high)]
        return found

    def _lines(self, asked: tuple[int, int] | None) -> tuple[int, int]:
        """Return the physical lines that move, with the cpp lines that close its branches."""
        host, body = self.host, self.host.unit.body
        lines = [stmt.line for stmt in self.stmts if stmt.line.file == host.file]
        if not lines or host.unit.line.file != host.file or host.unit.end.file != host.file:
            raise Refused(
                "edit-in-include", "the statements are in an include file; move them here"
            )
        before = (stmt.line for stmt in map(body.__getitem__, range(self.first - 1, -1, -1)))
        after = (stmt.line for stmt in map(body.__getitem__, range(self.stop, len(body))))
        floor = next((line.last for line in before if line.file == host.file), 0)
        floor = floor or (host.caller.declaration_point or lines[0].first - 1)
        ceiling = next((line.first for line in after if line.file == host.file), 0)
        ceiling = ceiling or (contains_line(host.routine) or host.unit.end).first
        top, bottom = lines[0].first, lines[-1].last
        if top <= floor or bottom >= ceiling:
            raise Refused("outline-cuts-construct", "it shares a line with another statement")
        if asked is not None:
            top, bottom = (
                max(min(top, asked[0]), floor + 1),
                min(max(bottom, asked[1]), ceiling - 1),
            )
        depths = cpp_depths(host.source, host.file)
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
        for stmt in self.stmts:
            action = action_of(stmt)
            assigned = isinstance(action, s.Jump) and _ASSIGNED.search(stmt.line.text)
            if assigned or isinstance(action, (s.Opaque, s.MissingInclude, s.Entry, s.AssignLabel)):
                raise Refused(
                    "outline-statement", f"line {stmt.line.first} cannot move; leave it out"
                )
            if stmt in self.caller.formulas:
                raise Refused(
                    "outline-statement", f"line {stmt.line.first} defines a statement function"
                )
        if host.unit.irregular:
            raise Refused("outline-statement", "the routine's constructs do not match; mend them")
        if any(self.top <= number <= self.bottom for number in host.late_declarations):
            raise Refused("outline-statement", "a declaration stands in the range; move it up")
        for label in self.labels - host.formats.keys() - {self.stmts[0].line.label}:
            hidden = re.search(rf"\b{label}\b", self.caller.inactive)
            if hidden or host.label_uses[label] > self.label_uses[label]:
                raise Refused("outline-jump-in", f"a jump from outside reaches the label {label}")
        if JUMPS.search(self.inactive):
            raise Refused("outline-cpp", "a branch that cpp switches off has a jump or a label")
        others = set(cpp_lines(host.source, host.file, self.top, self.bottom))
        others -= set(conditional_lines(host.source, host.file, self.top, self.bottom))
        if others or host.last_definition > self.top:
            raise Refused("outline-cpp", "#define or #include stands in or after the range")

    @cached_property
    def pieces(self) -> list[Piece]:
        scopes, found = self.host.body.scopes, []
        for index, stmt in enumerate(self.stmts, self.first):
            if isinstance(stmt, s.Directive):
                found.append(Piece(stmt, scopes[index], [*directive_names(stmt)]))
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

    @property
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
        return sorted(self.label_uses.keys() - self.labels - self.host.formats.keys())


def _is_left(nest: Nest, leave: s.Leave) -> bool:
    opener = nest.opener
    if leave.construct:
        return isinstance(opener, s.Opener) and opener.name == leave.construct
    return isinstance(opener, (s.Do, s.Concurrent))
