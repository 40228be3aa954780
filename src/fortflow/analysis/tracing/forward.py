"""Where a value goes.

Invariant: each read that may see the value at the start is a step, and so on from what it writes.
"""

from functools import partial
from typing import final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site, own_touches
from fortflow.analysis.flow.aliases import is_indirect
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.callees import COPIES_POINTER, Callee
from fortflow.analysis.tracing.contexts import Call, Cursor
from fortflow.analysis.tracing.declarations import all_declared
from fortflow.analysis.tracing.holders import NO_MATCH, Holder, Match
from fortflow.analysis.tracing.paths import DESCRIBED, HOLDS, has_pointer
from fortflow.analysis.tracing.search import Search, manner_at
from fortflow.analysis.tracing.starts import start_from
from fortflow.analysis.tracing.walks import VALUE
from fortflow.analysis.tracing.wiring import WRITES, Node
from fortflow.records import Dummy
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of


@final
class Forward(Search):
    def start_at(self, cursor: Cursor, access: Access, holder: Holder) -> None:
        site = access.site
        if site is not None and access.twin is site.marker:
            access = site.marker
        if access.mode & WRITES:
            self.follow_write(cursor, access, holder)
            if access.mode & modes.STATUS_WRITE and not holder.place.is_descriptor:
                self.follow_write(cursor, access, cursor.routine.holder(holder.place, "@"))
        if site is not None or not access.mode & modes.WRITE or access.mode & modes.READ:
            self.visit(cursor, holder, VALUE, access)
            self.walk(cursor, holder, access, manner_at(access))

    # Reads.

    def meet(self, cursor: Cursor, holder: Holder, event: Access, match: Match) -> bool:
        if match is not NO_MATCH and event.mode & (modes.READ | modes.STATUS_READ):
            self.meet_read(cursor, event, match)
        if not event.mode & WRITES or (match is NO_MATCH and not event.mode & modes.STATUS_WRITE):
            return False
        kills = False
        for touch in [e for e in event.given or own_touches(event) if e.flags & modes.WRITE]:
            own = holder.match(touch.place)
            kills = kills or (touch.flags & modes.KILL != 0 and own.own.replaces())
            if own.own.moves() or (own.aliased and touch.place.is_descriptor):
                self.lose_name(cursor, holder, event)
        return kills

    def meet_read(self, cursor: Cursor, event: Access, match: Match) -> None:
        shown = event.twin if event.mode & modes.HIDDEN else event
        if shown is None:
            return
        reads = shown.mode & modes.READ != 0
        aims = isinstance(action_of(shown.stmt), s.PointerAssignment) and not shown.mode & WRITES
        inquires = not reads and not aims and not shown.mode & (WRITES | modes.CALL)
        found: dict[str, str] = {"": steps.ALIAS} if match.aliased and reads else {}
        for relation in match.relations:
            if relation.kind == DESCRIBED:
                is_seen = inquires or aims or (reads and shown.whole)
            else:
                is_seen = reads or aims or (inquires and relation.kind != HOLDS)
            if is_seen:
                found[relation.rest] = ""
        for rest, doubt in found.items():
            self.read_step(cursor.doubting(doubt), shown, rest)

    def read_step(self, cursor: Cursor, read: Access, rest: str) -> None:
        at = self.step_at(cursor, read, rest, steps.READ)
        action = action_of(read.stmt)
        if isinstance(action, s.Io) and action.verb in ("print", "write") and not cursor.doubt:
            is_item = action is read.stmt or read.offset >= action.controls[0].start
            if is_item and cursor.routine.wiring(read.stmt).end == steps.INPUT:
                at.ends(steps.OUTPUT)
        self.later(at, partial(self.follow_read, at, read, rest))

    def follow_read(self, cursor: Cursor, read: Access, rest: str) -> None:
        routine = cursor.routine
        node = routine.wiring(read.stmt).reads.get(read)
        if node is not None:
            self.through(cursor, node, rest)
        for name in read.declares.split():
            symbol = routine.scope.symbols.get(name)
            if symbol is not None and read in routine.bounds().get(name, []):
                self.walk(cursor, routine.named(symbol, "@"), None, VALUE)

    def through(self, cursor: Cursor, start: Node, rest: str) -> None:
        pending = [(start, rest)]
        seen = set(pending)
        for node, rest in pending:
            if len(node.targets) > 8 and not self.is_new(cursor, (cursor.context, node, rest)):
                continue
            write = node.written
            if write is not None and write.place is not None:
                self.follow_write(cursor, write, cursor.routine.holder(write.place, rest))
            elif node.site is not None and node.index >= 0:
                self.pass_value(cursor, node.site, node.index, rest)
            for wire in node.targets:
                part = wire.forth(rest)
                if wire.doubt and not cursor.doubt:
                    doubtful = cursor.doubting(wire.doubt)
                    self.later(doubtful, partial(self.through, doubtful, wire.target, part))
                elif (wire.target, part) not in seen:
                    seen.add((wire.target, part))
                    pending.append((wire.target, part))

    def follow_write(self, cursor: Cursor, write: Access, holder: Holder) -> None:
        for event in (write, write.twin):
            if event is not None:
                self.walk(cursor, holder, event, manner_at(write))

    def lose_name(self, cursor: Cursor, holder: Holder, event: Access) -> None:
        if holder.is_unnamed:
            return
        if holder.place not in holder.targets:
            for target in holder.targets:
                own = cursor.routine.holder(target, "")
                self.later(cursor, partial(self.walk, cursor, own, event, VALUE))
        elif holder.is_addressable:
            self.walk_unnamed(cursor, holder, event, VALUE)

    # Constants.

    def follow_constant(self, cursor: Cursor, symbol: Symbol) -> None:
        key = symbol.key()
        if not self.is_new(cursor, key):
            return
        is_local = symbol.scope.kind != sym.MODULE_SCOPE
        files = (
            [symbol.scope.file] if is_local else self.routines.loader.files_naming([symbol.name])
        )
        for routine in self.routines.in_files(files):
            at, is_declaring = self.free(cursor, routine), False
            for access in routine.body.accesses:
                own = access.symbol
                if own is not None and own.name == symbol.name and own.key() == key:
                    is_declaring = (
                        is_declaring or bool(access.declares) or access.mode == modes.STATIC
                    )
                    if access.mode & modes.READ or routine.is_bound(access):
                        self.read_step(at, access, "")
            for declared in all_declared(routine.scope) if is_declaring else []:
                if key in [each.key() for each in declared.needs()]:
                    step = self.declaration_step(at, declared)
                    self.later(step, partial(start_from, self, step, declared, declared.name))

    # Calls.

    def may_touch(self, callee: Callee, dummy: Dummy, path: str) -> bool:
        if path == "@" or dummy.traits & (modes.ESCAPES | modes.COPIED):
            return True
        flags = self.sketches.on_dummy(callee.node, dummy.name, path)
        if flags & COPIES_POINTER and dummy.traits & modes.HAS_STATUS and "%" not in path:
            return True
        return self.sketches.touches_deeply(callee.node, dummy.name, path)

    def pass_value(self, cursor: Cursor, site: Site, index: int, rest: str) -> None:
        for callee in self.callees(cursor, site):
            for dummy in callee.dummies_of(index):
                if self.may_touch(callee, dummy, rest):
                    self.enter_by(Call(cursor, site, callee), dummy.name, rest)
        if cursor.routine.callees(site).lacks_one:
            self.reach_missing(cursor, site)

    def pass_missing(self, cursor: Cursor, site: Site) -> None:
        routine = cursor.routine
        self.through(cursor, routine.wiring(site.stmt).results[site], "")
        for index, paths in enumerate(routine.flow.outcomes[site.index].arguments):
            actual = site.arguments[index]
            place = None if actual is None else actual.place
            is_written = any(flags & modes.WRITE for flags in paths.values())
            if actual is not None and place is not None and is_written and not self.is_input(place):
                self.walk_from_call(cursor, routine.holder(place, ""), actual)

    def reach_boundary(self, cursor: Cursor, holder: Holder) -> None:
        routine = cursor.routine
        if routine.is_main:
            return
        for target in holder.targets:
            own = holder if target is holder.place else routine.holder(target, "")
            symbol = own.variable.data.symbol
            attributes = 0 if symbol is None else symbol.attributes
            is_passed = attributes & (sym.DUMMY | sym.VALUE) == sym.DUMMY or (
                attributes & sym.DUMMY != 0 and has_pointer(own.path)
            )
            if not routine.owns(own) or is_passed or attributes & sym.RESULT:
                self.leave(cursor, own)
            if routine.owns(own) and not is_passed and is_indirect(target):
                self.leave_in_doubt(cursor, self.unnamed_for(own))
        for symbol in routine.with_attribute(sym.DUMMY) if is_indirect(holder.place) else []:
            if symbol.attributes & sym.TARGET:  # whose actual need be no target
                dummy = routine.named(symbol, "")
                if holder.match(dummy.place).aliased:
                    self.leave_in_doubt(cursor, dummy)

    def leave_in_doubt(self, cursor: Cursor, holder: Holder) -> None:
        cursor = cursor.doubting(steps.ALIAS)
        self.later(cursor, partial(self.leave, cursor, holder))

    def come_out(self, cursor: Cursor, call: Call, holder: Holder) -> None:
        site, rest, routine = call.site, holder.rest(), cursor.routine
        if not holder.variable.traits & places.DUMMY:
            at = call.cursor
            if call.is_free:
                at = self.step(cursor, site.stmt, site.offset, site.name, steps.CALLER)
            self.later(at, partial(self.through, at, routine.wiring(site.stmt).results[site], rest))
            return
        for index in call.indexes_of(holder.variable.name):
            actual = site.arguments[index]
            if actual is None or actual.place is None:
                if has_pointer(holder.path):
                    self.walk_unnamed(cursor, holder, site.marker, VALUE)
                continue
            part = "" if site.form.actuals[index].traits & modes.COARSE else rest
            at = self.step_at(cursor, actual, part, steps.CALLER) if call.is_free else cursor
            own = routine.holder(actual.place, part)
            self.later(at, partial(self.walk_from_call, at, own, actual))
            if routine.flow.outcomes[site.index].writes & own.bits(self.solver.table).moving:
                self.lose_name(at, own, actual)
