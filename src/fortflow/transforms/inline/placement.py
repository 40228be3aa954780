"""Puts the expansions of one statement's calls into the caller.

A function's body goes just before the statement, which then uses its result. Invariant: it
runs when, and as often as, the reference did, and in the same order as all that it affects.
"""

import re

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.directives.regions import active_counters, enclosing
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.implicit import introduce
from fortflow.edit.labels import ends_loop, label_references
from fortflow.edit.rows import CODE, Row, code, shifted
from fortflow.edit.spelling import action_start
from fortflow.source.lines import SENTINEL, VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Conditional, Expr, ImpliedDo
from fortflow.syntax.walk import action_of, expressions
from fortflow.transforms.inline.callee import Callee
from fortflow.transforms.inline.callsite import CallSite, Statement
from fortflow.transforms.inline.expansion import Expansion, expand, substitute

_WHILE = re.compile(r"\s*,?\s*while\s*\(\s*$", re.IGNORECASE)
_ORDERED = modes.IO | modes.STOPS | modes.STATE | modes.WRITES_ANYTHING | modes.WRITES_TARGETS

Known = dict[tuple[object, ...], Expansion]  # of the calls that a routine may repeat


class SiteRefused(Exception):
    def __init__(self, site: Site, refused: Refused) -> None:
        self.site, self.refused = site, refused


class Code:
    """The expansions that go round one part of a statement."""

    def __init__(self) -> None:
        self.opening: list[Row] = []
        self.closing: list[Row] = []
        self.depth = 0

    def round(self, rows: list[Row]) -> list[Row]:
        return self.opening + shifted(rows, self.depth) + self.closing


class Placement:
    def __init__(
        self, statement: Statement, calls: list[tuple[Site, Callee]], known: Known
    ) -> None:
        caller, stmt = statement.caller, statement.stmt
        self.caller, self.stmt, self.line = caller, stmt, stmt.line
        self.writer, self.word = caller.writer, caller.writer.word
        self.statement = statement
        self.first, self.second = Code(), Code()  # for the statement, and for the action of an IF
        self.known = known
        self.learned: Known = {}
        self.headers: list[Edit] = []  # to the DO statements that end on its label
        self.has_scope = False  # some of the new code is a BLOCK or an ASSOCIATE
        self.is_replaced = False  # its CALL is gone
        self.ends: list[Edit] = []  # at the END of its construct
        self.deeper: list[tuple[int, int, int]] = []  # lines that now lie further in, and how far
        for ordinal, (site, callee) in enumerate(calls):
            try:
                self._inline(CallSite(self.statement, site, callee), ordinal)
            except Refused as refused:
                raise SiteRefused(site, refused) from None
        self.sites = [site for site, _ in calls]
        if self.has_scope:
            self._introduce()
        self.edits = self._edits()

    def _inline(self, call: CallSite, ordinal: int) -> None:
        statement, node = self.statement, call.node
        reason = self._refusal(call)
        call.is_confined = reason != ""
        value = substitute(call) if isinstance(node, Expr) else None
        if isinstance(node, Expr) and value is not None:
            statement.replaced[node] = value
            return
        if reason:
            raise Refused("inline-position", reason)
        self._check_order(call)
        expansion = self._expand(call, ordinal)
        self.has_scope |= expansion.has_scope
        stmt = self.stmt
        in_action = isinstance(stmt, s.Guarded) and call.site.offset >= stmt.condition.end
        part = self.second if in_action else self.first
        part.opening += shifted(expansion.opening, part.depth) if part.depth else expansion.opening
        part.closing[:0] = shifted(expansion.closing, part.depth)
        part.depth += expansion.depth
        if isinstance(node, Expr) and expansion.value is not None:
            statement.replaced[node] = expansion.value
            statement.hoisted.append(node)
        else:
            self.is_replaced = True

    def _introduce(self) -> None:
        caller, statement, stmts = self.caller, self.statement, [self.stmt]
        if caller.scope.implicit_none:
            return
        construct = caller.constructs.get(self.stmt) if self.first.closing else None
        if construct is not None and construct.end is not None:
            stmts = caller.unit.body[statement.position : caller.index[construct.end]]
        symbols = [each.symbol for stmt in stmts for each in caller.accesses.get(stmt, [])]
        declarations, rows = introduce(caller, [*symbols, *statement.borrowed], statement.position)
        statement.needs.declarations.update(declarations)
        self.first.opening = rows + self.first.opening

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

    def _refusal(self, call: CallSite) -> str:
        """Return why no statement can go before a call, or nothing."""
        stmt, nest = self.stmt, self.statement.nest
        action = action_of(stmt)
        if self.line.flags & SENTINEL and isinstance(stmt, (s.Opener, s.Arm)):
            return "the call is behind !$; put it under #ifdef _OPENMP"
        masked = (nest is not None and nest.masked) or getattr(stmt, "masked", False)
        masked = masked or isinstance(action, (s.ForallStatement, s.Concurrent, s.Guarded))
        masked = masked or any(isinstance(each, (ImpliedDo, Conditional)) for each in call.outer)
        masked = masked or (isinstance(action, s.Io) and action.verb == "read")
        if isinstance(stmt, s.Arm):
            construct = self.caller.constructs[stmt]
            later = (
                construct.arms[construct.arms.index(stmt) + 1 :]
                if getattr(construct.opener, "name", "")
                else []
            )
            named = any(not arm.line.text.lower().endswith(("then", "else")) for arm in later)
            masked = masked or named or not isinstance(construct.opener, s.If)
        masked = masked or bool(self.caller.regions.holding(self.statement.position))
        if masked or isinstance(stmt, s.Directive):
            return "no statement can go before this reference; assign its result to a variable"
        return ""

    def _check_order(self, call: CallSite) -> None:
        """Refuse to move a body before something else in the statement that it conflicts with."""
        node, stmt, flow = call.node, self.stmt, self.caller.flow
        if not isinstance(node, Expr):
            return
        split = stmt.condition.end if isinstance(stmt, s.Guarded) else 0
        start, stop = (0, split) if node.start < split else (split, len(self.line.text))
        action = stmt.action if isinstance(stmt, s.Guarded) and start else stmt
        for item in action.items if isinstance(action, s.Io) else []:
            if item.start <= node.start < item.end:
                stop = item.end  # later items come after the call in any case
        moved = [node, *self.statement.hoisted]
        others = [
            site
            for site in self.caller.sites_of(stmt)
            if start <= site.offset < stop
            and site.index < call.site.index
            and site.offset not in self.statement.dissolved
            and not any(each.start <= site.offset < each.end for each in moved)
        ]
        inside = [
            site for site in self.caller.sites_of(stmt) if node.start <= site.offset < node.end
        ]
        active = any(self._has_effects(site) for site in inside)
        conflict = any(active or self._has_effects(site) for site in others)
        for access in self.statement.accesses if active else []:
            elsewhere = not any(each.start <= access.offset < each.end for each in moved)
            if elsewhere and start <= access.offset < stop:
                reads = [t for t in flow.touches(access) if t.flags & modes.READ]
                earlier = access.site is None or access.site.index < call.site.index
                conflict |= earlier and any(call.changes(t.place) for t in reads)
        if conflict:
            raise Refused(
                "inline-order",
                "the statement has other parts that this call affects; split it into several",
            )

    def _has_effects(self, site: Site) -> bool:
        outcome = self.caller.flow.outcomes[site.index]
        writes = any(flags & modes.WRITE for paths in outcome.arguments for flags in paths.values())
        return writes or bool(outcome.writes or outcome.traits & _ORDERED)

    def _text(self, start: int, end: int) -> str:
        changes = self.statement.replacements(expressions(self.stmt))
        inside = [change for change in changes if start <= change[0] < end]
        return self.statement.spelling.slice(start, end, inside)

    def _edits(self) -> list[Edit]:
        stmt, line, writer = self.stmt, self.line, self.writer
        changes = self.statement.replacements(expressions(stmt))
        first = self.first
        if not first.opening and not self.second.opening and not self.is_replaced:
            return writer.change(line, changes)
        if isinstance(stmt, s.Do) and stmt.condition is not None:
            return self._while(stmt.condition)
        if isinstance(stmt, s.Arm):
            return self._else_if(stmt)
        if isinstance(stmt, s.Opener) and first.closing:
            self._at_end(first.closing, False)
            first.closing, first.depth = [], 0
        marked = line.label or line.flags & SENTINEL
        if not (self.is_replaced or self.second.opening or marked or first.depth):
            return writer.before(line, self._safe(first.opening)) + writer.change(line, changes)
        rows = self._labelled(self._safe(first.round(self._core())))
        return self.headers + writer.replace(line, rows, may_vary=True)

    def _core(self) -> list[Row]:
        stmt, end, word = self.stmt, len(self.line.text), self.word
        if not isinstance(stmt, s.Guarded) or not (self.second.opening or self.is_replaced):
            return [] if self.is_replaced else [code(self._text(0, end))]
        split, start = self.line.text.index(")", stmt.condition.end) + 1, action_start(stmt)
        action = self.second.round([] if self.is_replaced else [code(self._text(start, end))])
        head = code(f"{self._text(0, split)} {word('then')}")
        return [head, *shifted(action, self.writer.step), code(word("end if"))]

    def _safe(self, rows: list[Row]) -> list[Row]:
        """A BLOCK straight after a directive would be all of its region."""
        position, body = self.statement.position, self.caller.unit.body
        first = next((row.text.lower() for row in rows if row.kind == CODE), "block")
        if position and isinstance(body[position - 1], s.Directive) and first.endswith("block"):
            return [code(self.word("continue")), *rows]
        return rows

    def _labelled(self, rows: list[Row]) -> list[Row]:
        label, body, position = self.line.label, self.caller.unit.body, self.statement.position
        if not label:
            return rows
        mark = code(self.word("continue"), 0, label)
        if not ends_loop(body, position):
            return [mark, *rows]
        if label not in self.caller.jumped_to:
            return [*rows, mark]
        return [mark, *rows, code(self.word("continue"), 0, self._relabel_loops(label))]

    def _relabel_loops(self, label: int) -> int:
        """Give the loops that end on a label a new one, so that jumps can keep the old."""
        caller = self.caller
        new = caller.label()
        for nest in enclosing(self.statement.nest):
            opener = nest.opener
            for start, end in label_references(opener):
                if int(opener.line.text[start:end]) != label:
                    continue
                if caller.sites_of(opener) or not self._goes_with(opener):
                    raise Refused(
                        "inline-labels", "its label ends a loop and is jumped to; add a CONTINUE"
                    )
                self.headers += self.writer.change(opener.line, [(start, end, str(new))])
        return new

    def _while(self, condition: Expr) -> list[Edit]:
        """`do while (c)` becomes `do`, and the test opens the loop's body."""
        line, word = self.line, self.word
        match = _WHILE.search(line.text, 0, condition.start)
        if match is None:
            raise Refused("inline-position", "the loop's header cannot be edited")
        test = (
            f"{word('if')} ({word('.not.')} ({self.statement.text(condition).text})) {word('exit')}"
        )
        rows = shifted(self.first.round([code(test)]), self.writer.step)
        header = self.writer.change(line, [(match.start(), len(line.text), "")])
        return header + self.writer.after(line, rows)

    def _else_if(self, stmt: s.Arm) -> list[Edit]:
        """`else if` becomes `else`, and the rest of the construct nests inside it."""
        word, first = self.word, self.first
        head = code(f"{word('if')} ({self.statement.text(stmt.values[0]).text}) {word('then')}")
        step = self.writer.step
        end = self._at_end(shifted([code(word("end if"), first.depth), *first.closing], step), True)
        self.deeper.append((self.line.last + 1, end.first, step + first.depth))
        rows = shifted([*first.opening, *shifted([head], first.depth)], step)
        return self.writer.replace(self.line, [code(word("else")), *rows])

    def _goes_with(self, other: s.Stmt) -> bool:
        """Tell whether each configuration has both parts of a construct, or neither."""
        is_whole = not self.caller.unit.loose and not other.line.flags & VARIES
        return is_whole and other.line.branch is self.line.branch

    def _at_end(self, rows: list[Row], before: bool) -> Line:
        """Put rows before or after the END of the statement's construct, and return that."""
        caller, end = self.caller, self.caller.constructs[self.stmt].end
        if not isinstance(end, s.End) or end.implied or end.line.file != caller.file:
            raise Refused(
                "inline-position", "the construct's end is shared; give it one of its own"
            )
        if not self._goes_with(end):
            raise Refused(
                "inline-cpp", "the construct is under a cpp condition; assign the result first"
            )
        self.ends += (self.writer.before if before else self.writer.after)(end.line, rows)
        return end.line
