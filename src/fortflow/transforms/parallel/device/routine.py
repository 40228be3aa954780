"""What the planner asks of one routine: what its statements touch, and where they jump.

Invariant: the masks are those of the routine's liveness, and hold in every cpp configuration.
What a configuration could change is in `doubtful`, and is neither dead nor overwritten.
"""

import re
from bisect import bisect_left
from functools import cached_property

from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.modes import bits_of
from fortflow.analysis.accesses.places import Variable
from fortflow.edit.branches import cpp_lines
from fortflow.edit.caller import Caller
from fortflow.edit.conditions import Conditions, Varying, words_of
from fortflow.edit.labels import labels_named
from fortflow.edit.writer import Writer
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr
from fortflow.syntax.walk import action_of, expressions, names_in
from fortflow.transforms.parallel.choices import Choice
from fortflow.transforms.parallel.device.calls import VARIES, HostCalls
from fortflow.transforms.parallel.device.fills import Fills, fills_of
from fortflow.transforms.parallel.device.storage import Item, is_contiguous, is_plain

ANYWHERE = -1  # the other end of a jump that may leave or enter the routine

_WORD = re.compile(r"[A-Za-z][\w$]*")
_CONTINUATION = re.compile(r"&\s*\n\s*&?")
_FIXED_CONTINUATION = re.compile(r"\n     [^\s0]")
_APPLIED = re.compile(r"(?<![\w$%])([a-z][\w$]*)\s*\(")


class Routine:
    def __init__(self, program: Program, choice: Choice, writer: Writer, varying: Varying) -> None:
        self.analyses = unit = choice.routine
        self.writer, self._loops = writer, choice.loops
        self.body, self.flow, self.liveness = unit.body, unit.flow, unit.liveness
        self.universe, self.reach = self.liveness.universe, self.liveness.reach
        self.caller = Caller(program, unit, writer)
        self.conditions = Conditions(self.caller, varying)
        self.stmts = self.body.unit.body
        self.everything = (1 << len(self.universe.pieces)) - 1
        self.items: dict[tuple[object, ...], Item] = {}
        self.doubtful = 0
        self.ends: dict[int, int] = {}  # of each construct
        self.arms: dict[int, list[int]] = {}
        self.loops: dict[int, int] = {}  # for an EXIT or CYCLE of the innermost loop, that loop
        self.jumps: dict[int, list[int]] = {}  # the other ends of those from or to a statement
        self._find_structure()

    def _find_structure(self) -> None:
        labels = {stmt.line.label: at for at, stmt in reversed(list(enumerate(self.stmts)))}
        opened: list[int] = []
        loops: list[int] = []
        named: dict[str, int] = {}
        leaving: list[tuple[int, int]] = []
        for at, stmt in enumerate(self.stmts):
            action = action_of(stmt)
            if isinstance(stmt, s.Opener):
                opened.append(at)
                named[stmt.name] = at
                loops += [at] if isinstance(stmt, (s.Do, s.Concurrent)) else []
            elif isinstance(stmt, s.Arm):
                self.arms.setdefault(opened[-1], []).append(at)
            elif isinstance(stmt, s.End):
                self.ends[opened[-1]] = at
                if loops[-1:] == [opened.pop()]:
                    loops.pop()
            elif isinstance(action, s.Leave):
                inner = loops[-1] if loops else ANYWHERE
                target = named.get(action.construct, ANYWHERE) if action.construct else inner
                leaving.append((at, target))
                if target == inner != ANYWHERE:
                    self.loops[at] = inner
            elif isinstance(action, (s.Jump, s.Call, s.Io, s.AssignLabel, s.Opaque)):
                for label in labels_named(stmt) if not isinstance(action, s.AssignLabel) else []:
                    target = labels.get(label, ANYWHERE)
                    if target == ANYWHERE or getattr(self.stmts[target], "verb", "") != "format":
                        self._link(at, target)
                if isinstance(action, s.AssignLabel):
                    self._link(labels.get(action.label, at), ANYWHERE)
            label = stmt.line.label
            if _may_go_anywhere(action) or (label and label in self.conditions.numbers):
                self._link(at, ANYWHERE)
        for at, target in leaving:
            self.jumps.setdefault(at, []).append(target)

    def _link(self, one: int, other: int) -> None:
        self.jumps.setdefault(one, []).append(other)
        self.jumps.setdefault(other, []).append(one)

    def is_closed(self, first: int, stop: int) -> bool:
        """Tell whether statements are entered only at the top, and left only at the bottom."""
        ends = (end for at in range(first, stop) for end in self.jumps.get(at, ()))
        return all(first <= end < stop for end in ends)

    def events(self, first: int, stop: int) -> list[Access]:
        if first == stop:
            return []
        start, end = self.body.starts[first], self.body.ends[stop - 1]
        found = [e for block in self.body.blocks[start.block : end.block] for e in block.events]
        found += self.body.blocks[end.block].events[: end.index]
        return found[start.index :]

    def whole(self, variable: Variable) -> int:
        """Return all that can be reached through a variable."""
        mask = 0
        for place in variable.places:
            mask |= self.reach.touched(place) if place in self.universe.masks else 0
        return mask

    def owners(self, mask: int) -> int:
        """Widen a mask to whole variables, since a clause on a component may map its parent."""
        pieces = self.universe.pieces
        for variable in {pieces[bit].variable for bit in bits_of(mask)}:
            mask |= self.whole(variable) if variable.data.parts else 0
        return mask

    def unseen(self, event: Access) -> int:
        """Return what a call could touch through one of its events, whatever its effects say."""
        if event.place is not None:
            return self.whole(event.place.variable)
        return self.global_reach

    @cached_property
    def global_reach(self) -> int:
        """What a callee can touch without being given it."""
        host = self.analyses.host
        internal = host is not None and host.scope.kind == sym.ROUTINE_SCOPE
        return self.everything if internal or self.body.unit.contains else self.liveness.exposed

    @cached_property
    def _views(self) -> list[tuple[Symbol | None, Expr]]:
        """Each associate name and pointer, with what it is given."""
        found: list[tuple[Symbol | None, Expr]] = []
        for at, stmt in enumerate(self.stmts):
            action, scopes = action_of(stmt), self.body.scopes
            if isinstance(stmt, s.Associate):
                found += [(find(scopes[at + 1], name.name), value) for name, value in stmt.pairs]
            elif isinstance(action, s.PointerAssignment):
                found.append((find(scopes[at], names_in([action.target])[0].name), action.value))
        return found

    @cached_property
    def strided(self) -> set[Symbol | None]:
        return {symbol for symbol, value in self._views if not is_contiguous(value)}

    @cached_property
    def sections(self) -> set[Symbol | None]:
        """The associate names that may be less than all of a variable or component."""
        parts = {symbol for symbol, value in self._views if isinstance(value, Apply)}
        for symbol, value in self._views:
            outer = symbol.scope.host if symbol and symbol.attributes & sym.ASSOCIATE else None
            if outer and any(find(outer, name.name) in parts for name in names_in([value])):
                parts.add(symbol)
        return parts

    @cached_property
    def descriptors(self) -> int:
        return sum(1 << at for at, place in enumerate(self.universe.pieces) if place.is_descriptor)

    @cached_property
    def by_root(self) -> dict[str, Variable]:
        return {variable.root(): variable for variable in self.universe.offsets}

    @cached_property
    def spellings(self) -> dict[str, str]:
        unit = self.body.unit
        lines = self.analyses.file.tree.lines[unit.first : unit.stop]
        return {word.lower(): word for line in lines[::-1] for word in _WORD.findall(line.text)}

    @cached_property
    def cpp(self) -> list[int]:
        caller, unit = self.caller, self.body.unit
        return cpp_lines(caller.source, caller.file, unit.line.first, unit.end.last)

    def cpp_between(self, after: int, before: int) -> list[int]:
        return self.cpp[bisect_left(self.cpp, after + 1) : bisect_left(self.cpp, before)]

    def scopes(self, first: int, stop: int) -> list[Scope]:
        return list(dict.fromkeys(self.body.scopes[first : stop + 1])) or [self.body.scope]

    def hidden(self, first: int, last: int) -> str:
        """Return the code that cpp hides on these lines, with each statement on one."""
        continuation = _FIXED_CONTINUATION if self.writer.fixed else _CONTINUATION
        return continuation.sub(" ", self.conditions.hidden(first, last))

    def may_call(self, text: str, scopes: list[Scope]) -> bool:
        """Tell whether code that cpp hides may call a procedure."""
        if re.search(r"\bcall", text):
            return True
        for symbol in [find(scope, word) for word in _APPLIED.findall(text) for scope in scopes]:
            if symbol is not None and symbol.kind not in (sym.CONSTANT, sym.TYPE):
                scalar = symbol.rank == 0 and type_of(symbol).base != "character"
                if scalar or symbol.kind != sym.VARIABLE:
                    return True
        return False

    def named_in(self, words: list[str], scopes: list[Scope]) -> int:
        """Return what code with these words may touch, other than through calls."""
        mask = 0
        for symbol in [find(scope, word) for word in words for scope in scopes]:
            if symbol is None:
                continue
            variable = self.body.variables.get(symbol)
            if symbol.kind in (sym.NAMELIST, sym.STATEMENT_FUNCTION) or (
                symbol.attributes & sym.ASSOCIATE
            ):
                return self.everything
            if variable in self.universe.offsets:
                mask |= self.whole(variable)
            indirect = symbol.attributes & (sym.POINTER | sym.TARGET) or not is_plain(
                type_of(symbol)
            )
            if symbol.kind in (sym.VARIABLE, sym.UNKNOWN) and (indirect or extent_of(symbol)):
                mask |= self.everything
        return mask

    def find_doubts(self, calls: HostCalls) -> None:
        conditions, scopes = self.conditions, self.scopes(0, len(self.stmts))
        text = conditions.hidden(conditions.first, conditions.last)
        included = {stmt.line.file for stmt in self.stmts} - {self.caller.file}
        if conditions.is_uncertain("") or any(
            branch.file in included for branch in self.caller.source.inactive
        ):
            self.doubtful = self.everything
            return
        mask = self.named_in(words_of(text), scopes)
        mask |= self.global_reach if self.may_call(text, scopes) else 0
        for at, stmt in enumerate(self.stmts):
            if isinstance(stmt, s.Directive):
                mask |= self.named_in([name.name for name in names_in(expressions(stmt))], scopes)
            conditional = conditions.lines and self.caller.cpp_depth(stmt.line)
            for event in self.events(at, at + 1):
                mask |= self.liveness.effect(event).writes if conditional else 0
                if event.site is not None and calls.traits(event.site) & VARIES:
                    mask |= self.unseen(event)
        self.doubtful = mask

    def fills(self, first: int, stop: int) -> Fills:
        whole, fresh = fills_of(self._loops, self.reach, first, stop)
        return Fills(whole & ~self.doubtful, fresh & ~self.doubtful)

    def live_after(self, stop: int) -> int:
        return self.liveness.live_at(self.body.ends[stop - 1]) | self.doubtful


def _may_go_anywhere(action: s.Stmt) -> bool:
    if isinstance(action, s.Simple):
        return action.verb == "return"
    assigned = isinstance(action, s.Jump) and not action.labels
    return assigned or isinstance(action, (s.Entry, s.Opaque, s.MissingInclude))
