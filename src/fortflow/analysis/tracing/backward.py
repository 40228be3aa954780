"""Where a value comes from.

Invariant: each write whose value may be read at the start is a step, and so on from what it reads.
"""

from functools import partial
from typing import final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site, own_touches
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.callees import Callee
from fortflow.analysis.tracing.contexts import Call, Cursor
from fortflow.analysis.tracing.declarations import Declared
from fortflow.analysis.tracing.holders import NO_MATCH, Holder, Match
from fortflow.analysis.tracing.paths import AIMS, DESCRIBED, has_pointer, relate
from fortflow.analysis.tracing.search import Search, manner_at
from fortflow.analysis.tracing.walks import VALUE
from fortflow.analysis.tracing.wiring import WRITES, Node
from fortflow.records import Dummy
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Keyword
from fortflow.syntax.walk import action_of


@final
class Backward(Search):
    def start_at(self, cursor: Cursor, access: Access, holder: Holder) -> None:
        site, flow = access.site, cursor.routine.flow
        is_written = access.mode & WRITES != 0
        if site is not None:
            event = site.marker if access.twin is site.marker else access
            is_written = self.visit(cursor, holder, VALUE, event) and flow.kind(access) == "write"
            access = event
        elif is_written and access.place is not None:
            self.follow_write(cursor, access, relate(access.place.path, holder.path).rest)
        node = cursor.routine.wiring(access.stmt).reads.get(access)
        if node is not None and node.inquires:
            holder = cursor.routine.holder(holder.place, "@")
        if not is_written or access.mode & modes.READ:
            self.walk(cursor, holder, access, manner_at(access))

    # Writes.

    def meet(self, cursor: Cursor, holder: Holder, event: Access, match: Match) -> bool:
        if not event.mode & WRITES or (match is NO_MATCH and not event.mode & modes.STATUS_WRITE):
            return False
        kills = False
        shown = event.twin if event.mode & modes.HIDDEN else event
        found: dict[str, str] = {}  # the doubt, by the part of what is written
        for touch in event.given or own_touches(event):
            if not touch.flags & modes.WRITE:
                continue
            own = holder.match(touch.place)
            kills = kills or (touch.flags & modes.KILL != 0 and own.own.replaces())
            if own.aliased:
                found.setdefault("", steps.ALIAS)
            for relation in [each for each in own.relations if each.kind != DESCRIBED]:
                found[relation.rest] = ""
                if relation.kind == AIMS and isinstance(action_of(event.stmt), s.Call):
                    self.walk_unnamed(cursor, holder, event, VALUE)  # as after C_F_POINTER
        if leaves_no_value(event.stmt) and not holder.place.is_descriptor:
            return kills
        for rest, doubt in found.items():
            if shown is None:  # a BLOCK begins
                self.follow_declared(cursor.doubting(doubt), self.initial.defaults(holder.place))
            else:
                at = self.step_at(cursor.doubting(doubt), shown, rest, steps.WRITE)
                if not at.doubt and self.is_origin(at, shown, rest) and not is_structure(shown):
                    at = at.doubting(steps.SUBSCRIPT)  # nothing else is left to follow
                self.later(at, partial(self.follow_write, at, shown, rest))
        return kills

    def is_origin(self, cursor: Cursor, write: Access, rest: str) -> bool:
        """Tell whether nothing leads to a write, and if so, end the step."""
        wiring = cursor.routine.wiring(write.stmt)
        if write in wiring.writes and has_sources(wiring.writes[write], rest):
            return False
        cursor.ends(wiring.end)
        return True

    def follow_write(self, cursor: Cursor, write: Access, rest: str) -> None:
        wiring, place = cursor.routine.wiring(write.stmt), write.place
        is_new = self.is_origin(cursor, write, rest) and wiring.end != steps.INPUT
        if is_new and place is not None and is_structure(write):
            part = cursor.routine.holder(place, rest).place
            self.follow_declared(cursor, self.initial.defaults(part))
        if write in wiring.writes:
            self.through(cursor, wiring.writes[write], rest)

    def through(self, cursor: Cursor, start: Node, rest: str) -> None:
        pending = [(start, rest)]
        seen = set(pending)
        for node, rest in pending:
            if len(node.sources) > 8 and not self.is_new(cursor, (cursor.context, node, rest)):
                continue
            if node.read is not None:
                self.follow_read(cursor, node.read, "@" if node.inquires else rest)
            elif node.site is not None and node.index < 0:
                self.follow_result(cursor, node.site, rest)
            for wire in node.sources:
                part = wire.back(rest)
                if part is None or (wire.source, part) in seen:
                    continue
                if wire.doubt and not cursor.doubt:
                    doubtful = cursor.doubting(wire.doubt)
                    if wire.source.sources or wire.source.read is not None:
                        self.later(doubtful, partial(self.through, doubtful, wire.source, part))
                else:
                    seen.add((wire.source, part))
                    pending.append((wire.source, part))

    def follow_read(self, cursor: Cursor, read: Access, rest: str) -> None:
        if read.place is not None:
            self.walk_from_call(cursor, cursor.routine.holder(read.place, rest), read)
        elif read.symbol is not None:
            self.follow_constant(cursor, read.symbol)

    # Declarations.

    def follow_constant(self, cursor: Cursor, symbol: Symbol) -> None:
        found = self.initial.of_symbol(symbol)
        if not found:
            cursor.ends(steps.CONSTANT)
        self.follow_declared(cursor, found)

    def follow_declared(self, cursor: Cursor, found: list[Declared]) -> None:
        for declared in found:
            at, needs = self.declaration_step(cursor, declared), declared.needs()
            if not needs:
                at.ends(steps.CONSTANT)
            elif self.is_new(at, (declared.stmt, declared.name)):
                for symbol in needs:
                    self.later(at, partial(self.follow_constant, at, symbol))

    def reach_beginning(self, cursor: Cursor, holder: Holder) -> None:
        if not holder.is_unnamed:
            self.follow_declared(cursor, self.initial.of_variable(holder.variable))
            self.follow_declared(cursor, self.initial.defaults(holder.place))

    # Calls.

    def may_touch(self, callee: Callee, dummy: Dummy, path: str) -> bool:
        if dummy.traits & modes.COPIED and not has_pointer(path.lstrip(">?")):
            return False
        return self.sketches.touches_deeply(callee.node, dummy.name, path)

    def follow_result(self, cursor: Cursor, site: Site, rest: str) -> None:
        for callee in self.callees(cursor, site):
            routine = self.routines.called(callee)
            for symbol in routine.with_attribute(sym.RESULT):
                holder = routine.named(symbol, rest)
                self.enter(Call(cursor, site, callee), routine, holder)
                self.follow_declared(cursor, self.initial.defaults(holder.place))
        if cursor.routine.callees(site).lacks_one:
            self.reach_missing(cursor, site)

    def pass_missing(self, cursor: Cursor, site: Site) -> None:
        outcome = cursor.routine.flow.outcomes[site.index]
        for index, node in enumerate(cursor.routine.wiring(site.stmt).arguments[site]):
            is_read = any(flags & modes.READ for flags in outcome.arguments[index].values())
            if is_read or site.arguments[index] is None:
                self.through(cursor, node, "")

    def reach_boundary(self, cursor: Cursor, holder: Holder) -> None:
        routine, variable = cursor.routine, holder.variable
        if holder.path == "@":
            self.follow_bounds(cursor, holder)
        if not routine.owns(holder) or variable.traits & places.DUMMY:
            self.leave(cursor, holder)
        elif not holder.is_unnamed:
            self.reach_beginning(cursor, holder)
        if variable.traits & places.PUNNED and holder.is_addressable and not holder.is_unnamed:
            cursor = cursor.doubting(steps.ALIAS)
            self.later(cursor, partial(self.leave, cursor, self.unnamed_for(holder)))

    def follow_bounds(self, cursor: Cursor, holder: Holder) -> None:
        for access in cursor.routine.bounds().get(holder.variable.name, []):
            at = self.step(cursor, access.stmt, access.offset, holder.place.name, steps.DECLARATION)
            self.later(at, partial(self.follow_read, at, access, ""))

    def come_out(self, cursor: Cursor, call: Call, holder: Holder) -> None:
        site, rest = call.site, holder.rest()
        for index in call.indexes_of(holder.variable.name):
            node = cursor.routine.wiring(site.stmt).arguments[site][index]
            actual = site.arguments[index]
            part = "" if site.form.actuals[index].traits & modes.COARSE else rest
            if not call.is_free:
                self.through(call.cursor if actual is None else cursor, node, part)
                continue
            if actual is None:
                at = self.step(cursor, site.stmt, site.offset, holder.place.name, steps.CALLER)
            else:
                at = self.step_at(cursor, actual, part, steps.CALLER)
            if not has_sources(node, part):
                at.ends(steps.CONSTANT)
            self.later(at, partial(self.through, at, node, part))


def leaves_no_value(stmt: s.Stmt) -> bool:
    action = action_of(stmt)
    if isinstance(action, s.PointerAssignment):
        return places.is_null(action.value)
    if not isinstance(action, s.Simple) or action.verb not in ("deallocate", "nullify"):
        return False
    return not any(isinstance(each, Keyword) for each in action.args)


def is_structure(access: Access) -> bool:
    return access.place is not None and access.place.type().derived is not None


def has_sources(start: Node, rest: str) -> bool:
    """Tell whether a read or a result leads to that part of a value, without doubt."""
    pending = [(start, rest)]
    seen = {start}
    while pending:
        node, rest = pending.pop()
        if node.read is not None or (node.site is not None and node.index < 0):
            return True
        for wire in node.sources:
            part = None if wire.doubt or wire.source in seen else wire.back(rest)
            if part is not None:
                seen.add(wire.source)
                pending.append((wire.source, part))
    return False
