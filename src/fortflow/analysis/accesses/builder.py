"""Builds a routine's body: its control-flow graph, with each statement's accesses on it.

Invariant: there is an edge for every way that control may go. A statement behind `!$`, or
one that varies, may be skipped. Where constructs do not match or a label is missing, any block
may follow any other and no write is certain.
"""

from typing import Final, final

from fortflow.analysis.accesses import actions, modes
from fortflow.analysis.accesses.associations import associate, concurrent_header, narrow
from fortflow.analysis.accesses.body import Access, Body
from fortflow.analysis.accesses.calling import finish_sites
from fortflow.analysis.accesses.clauses import Copies, directive
from fortflow.analysis.accesses.conditionals import Conditionals, counts_alike
from fortflow.analysis.accesses.designators import write_other_meanings
from fortflow.analysis.accesses.io_statements import transfer
from fortflow.analysis.accesses.lifetimes import enter, finalise_locals, forget_locals
from fortflow.analysis.accesses.modes import HIDDEN, SET
from fortflow.analysis.accesses.opaque import all_names, anything, opaque_names
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.references import (
    is_bad_status,
    note_effect,
    read,
    read_all,
    read_type,
)
from fortflow.analysis.accesses.specification import declarations, statement_function
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.declare import declare_all
from fortflow.semantics.lookup import declare_formulas
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.branches import implies
from fortflow.source.lines import INACTIVE, SENTINEL, VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import PROGRAM
from fortflow.syntax.expressions import AlternateReturn, Literal, LoopControl, Name
from fortflow.syntax.walk import control_parts, expressions, names_in, own_statements

MAX_EVENTS: Final = 256  # in a block, since liveness inside one is found by scanning it


@final
class Frame:
    """A construct that is open."""

    def __init__(self, opener: s.Opener, scope: Scope) -> None:
        self.opener = opener
        self.scope = scope  # the one round it
        self.exits: list[int] = []  # blocks that go on after its end
        self.cycles: list[int] = []
        self.head = -1  # where a loop repeats, or where the next arm is chosen; -1 after ELSE
        self.has_arm = False
        self.complete = False  # one of its arms certainly runs
        self.uncertain = 0
        self.counter: Access | None = None
        self.alias: Symbol | None = None
        self.block: Scope | None = None

    def is_loop(self) -> bool:
        opener = self.opener
        return isinstance(opener, s.Do) or (isinstance(opener, s.Concurrent) and not opener.forall)


@final
class Builder:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.rec = Recorder(body)
        self.frames: list[Frame] = []
        self.labels: dict[int, int] = {}
        self.jumps: list[tuple[int, int]] = []  # a block and a label
        self.guesses: list[tuple[int, int]] = []  # the same, for numbers that may be no labels
        self.assigned: list[int] = []
        self.assigned_jumps: list[int] = []
        self.returns: list[int] = []
        self.blocks = 0  # the BLOCK constructs that are open
        self.unseen_jumps: list[int] = []  # blocks that end in text that is missing
        self.conditionals = Conditionals(self.rec)
        self.copies: Copies | None = None  # made at the first directive

    def build(self) -> None:
        rec, body, unit = self.rec, self.body, self.body.unit
        host = body.scope.host
        for scope in [body.scope] if host is None else [host, body.scope]:
            for name in declare_formulas(scope):
                rec.formulas[name] = scope
        enter(rec)
        rec.start([body.entry])
        if unit.readings:
            self.declared_readings()
        for stmt in unit.body:
            self.statement(stmt)
        self.conditionals.move_to(None)
        rec.stmt = s.End(unit.end, [], False)
        self.labels[unit.end.label] = rec.start([rec.at, *self.returns])
        if body.scope.kind == sym.ROUTINE_SCOPE and unit.kind != PROGRAM:
            finalise_locals(rec, body.scope)
        irregular = not self.connect_jumps() or unit.irregular or unit.loose
        body.exit = rec.start([rec.at])
        self.connect_all(self.assigned_jumps, self.assigned)
        self.connect_all(self.unseen_jumps, list(self.labels))
        if irregular:
            self.connect_everything()
        if rec.stand_ins:
            write_other_meanings(rec)
        body.accesses = [access for access in body.accesses if not access.mode & HIDDEN]
        finish_sites(body)

    def connect_jumps(self) -> bool:
        """Add the edges to labels, and tell whether they all exist."""
        found = all(label in self.labels for _, label in self.jumps)
        for block, label in self.jumps + self.guesses:
            if label in self.labels:
                self.rec.edge(block, self.labels[label])
        return found

    def connect_all(self, blocks: list[int], labels: list[int]) -> None:
        """Lead each block to each label, through one more block so that the edges stay few."""
        if blocks:
            hub = self.rec.start(blocks)
            for label in sorted(self.labels.keys() & labels):
                self.rec.edge(hub, self.labels[label])

    def connect_everything(self) -> None:
        blocks = list(range(self.body.exit))
        hub = self.rec.start(blocks)
        self.body.blocks[hub].successors = [*blocks[1:], self.body.exit]

    def statement(self, stmt: s.Stmt) -> None:
        rec, line = self.rec, stmt.line
        if line.branch is not self.conditionals.branch:
            self.conditionals.move_to(line.branch)
        rec.stmt = stmt
        if isinstance(stmt, s.Arm):
            self.leave_arm()
        elif line.label and not (isinstance(stmt, s.End) and stmt.implied):
            self.labels[line.label] = rec.start([rec.at])
        elif len(rec.block.events) > MAX_EVENTS:
            rec.start([rec.at])
        self.body.starts.append(rec.point())
        self.body.scopes.append(rec.scope)
        rec.block.statements.append(stmt)
        optional = int(line.flags & (SENTINEL | VARIES) != 0)
        if line.others is not None:
            self.readings(self.body.unit.readings.get(line, []))
            if not line.flags & SENTINEL and counts_alike(self.body.unit, stmt):
                optional = 0
        rec.uncertain += optional
        if isinstance(stmt, s.Opener):
            if self.body.unit.split:  # without the construct, its names are those outside
                anything(rec, opaque_names(rec, stmt, _own_names(stmt)), True)
            self.open(stmt)
        elif isinstance(stmt, s.End):
            self.close(stmt)
        elif isinstance(stmt, s.Arm):
            self.arm(stmt)
            if line.flags & INACTIVE and not self.frames[-1].uncertain:
                self.body.detours.add((self.frames[-1].head, rec.at))
        elif optional:
            self.perhaps(stmt)
        else:
            self.action(stmt)
        rec.uncertain -= optional
        if self.copies is not None:
            self.copies.after(len(self.body.ends))
        self.body.ends.append(rec.point())

    def perhaps(self, stmt: s.Stmt) -> None:
        rec = self.rec
        before = rec.at
        inside = rec.start([before])
        self.action(stmt)
        after = rec.start([before, rec.at])
        if stmt is not rec.stmt or stmt.line.flags & INACTIVE:
            self.body.detours.add((before, inside))
        elif not stmt.line.flags & SENTINEL:
            self.body.detours.add((before, after))
        if stmt is rec.stmt and not stmt.line.flags & SENTINEL:
            self.body.bypasses.add((before, after))

    def readings(self, stmts: list[s.Stmt]) -> None:
        """Add what the current statement may be in other configurations, as accesses of its own."""
        rec = self.rec
        rec.uncertain += 1
        for stmt in stmts:
            if isinstance(stmt, s.Do) and stmt.control is not None:
                read_all(rec, control_parts(stmt.control)[1:])
                actions.write(rec, stmt.control.variable, SET)
            elif isinstance(stmt, (s.If, s.Do, s.Arm, s.End)):
                read_all(rec, expressions(stmt))
            elif isinstance(stmt, s.Opener):
                anything(rec, opaque_names(rec, stmt, names_in(expressions(stmt))), False)
            elif not isinstance(stmt, s.Entry):
                self.perhaps(stmt)
        rec.uncertain -= 1
        self.body.branches.pop(len(self.body.ends), None)

    def declared_readings(self) -> None:
        """Add those of the header and the declarations, before the first statement."""
        rec, unit = self.rec, self.body.unit
        executed = {stmt.line for stmt in unit.body}
        for stmt in own_statements(unit):
            others = unit.readings.get(stmt.line)
            if others is not None and stmt.line not in executed and stmt not in others:
                start = len(self.body.accesses)
                declarations(rec, [each for each in others if not isinstance(each, s.Opaque)])
                rec.stmt = stmt
                self.readings([each for each in others if not isinstance(each, s.Opaque)])
                for access in self.body.accesses[start:]:
                    access.stmt = stmt

    def branch(self) -> int:
        """Note that the statement branches here, and return the block that does."""
        self.body.branches[len(self.body.ends)] = self.rec.point()
        return self.rec.at

    def action(self, stmt: s.Stmt) -> None:
        rec = self.rec
        if isinstance(stmt, s.Assignment):
            if not rec.formulas or not statement_function(rec, stmt):
                actions.assignment(rec, stmt)
            return
        if isinstance(stmt, s.Directive):
            directive(rec, stmt)
            if self.copies is None and rec.scope.library.every_build:
                self.copies = Copies(rec)
            return
        if isinstance(stmt, s.Entry):
            rec.start([rec.at, self.body.entry])
            return
        if isinstance(stmt, s.Call):
            actions.call(rec, stmt)
            labels = [arg.label for arg in stmt.args if isinstance(arg, AlternateReturn)]
            self.jump([(rec.at, label) for label in labels], True)
        elif isinstance(stmt, s.Guarded):
            self.guarded(stmt)
        elif isinstance(stmt, s.Simple):
            self.simple(stmt)
        elif isinstance(stmt, s.Io):
            self.jump(transfer(rec, stmt), True)
        elif isinstance(stmt, s.Allocate):
            actions.allocate(rec, stmt)
        elif isinstance(stmt, s.PointerAssignment):
            actions.pointer_assignment(rec, stmt)
        elif isinstance(stmt, s.Jump):
            self.go_to(stmt)
        elif isinstance(stmt, s.Leave):
            self.leave(stmt)
        elif isinstance(stmt, s.AssignLabel):
            actions.write(rec, stmt.variable, SET)
            self.assigned.append(stmt.label)
        elif isinstance(stmt, s.ForallStatement):
            outer = rec.scope
            concurrent_header(rec, stmt.header)
            self.masked(stmt.action)
            rec.scope = outer
        elif isinstance(stmt, s.Opaque):
            anything(rec, opaque_names(rec, stmt, stmt.names), False)
            self.guesses += [(rec.at, label) for label in stmt.labels]
            self.go_anywhere()
        elif isinstance(stmt, s.MissingInclude):
            anything(rec, all_names(rec), True)
            self.unseen_jumps.append(rec.at)
            self.go_anywhere()

    def masked(self, action: s.Stmt) -> None:
        self.rec.uncertain += 1
        self.action(action)
        self.rec.uncertain -= 1

    def guarded(self, stmt: s.Guarded) -> None:
        rec = self.rec
        read(rec, stmt.condition)
        if stmt.masked:
            self.masked(stmt.action)
            return
        before = rec.at
        rec.start([before], "then")
        rec.block.statements.append(stmt.action)
        self.action(stmt.action)
        rec.start([before, rec.at])
        self.body.branches.pop(len(self.body.ends), None)

    def simple(self, stmt: s.Simple) -> None:
        rec, verb = self.rec, stmt.verb
        if verb == "continue" or verb == "format":
            return
        if verb == "deallocate":
            actions.deallocate(rec, stmt)
        elif verb == "nullify":
            for access in [actions.allocation_object(rec, arg) for arg in stmt.args]:
                if access is not None:
                    rec.emit(access, modes.SET_STATUS)
        elif verb == "pause":
            read_all(rec, stmt.args)
            note_effect(rec, modes.IO)
        elif verb == "return":
            read_all(rec, stmt.args)
            self.leave_blocks(0)
            self.returns.append(self.branch())
            rec.start([])
        elif verb in ("stop", "error stop", "fail image"):
            read_all(rec, stmt.args)
            note_effect(rec, modes.STOPS, verb == "error stop" or is_bad_status(rec, stmt.args))
            self.branch()
            rec.start([])
        else:
            actions.image_control(rec, verb, stmt.args)

    def leave_blocks(self, depth: int) -> None:
        """Finalise the variables of the BLOCKs that a jump may leave."""
        for frame in self.frames[depth:] if self.blocks else []:
            if frame.block is not None:
                finalise_locals(self.rec, frame.block)

    def jump(self, jumps: list[tuple[int, int]], falls_through: bool) -> None:
        if jumps:
            self.jumps += jumps
            source = self.branch()
            self.rec.start([source] if falls_through else [])

    def go_to(self, stmt: s.Jump) -> None:
        rec = self.rec
        if stmt.selector is not None:
            read(rec, stmt.selector)
        self.leave_blocks(0)
        self.jump([(rec.at, label) for label in stmt.labels], stmt.falls_through)
        if not stmt.labels:
            self.assigned_jumps.append(self.branch())
            rec.start([])

    def leave(self, stmt: s.Leave) -> None:
        for depth in range(len(self.frames) - 1, -1, -1):
            frame = self.frames[depth]
            if frame.opener.name == stmt.construct if stmt.construct else frame.is_loop():
                self.leave_blocks(depth)
                (frame.cycles if stmt.cycles else frame.exits).append(self.branch())
                self.rec.start([])
                return
        self.jump([(self.rec.at, -1)], True)  # its construct is lost, like a missing label

    def go_anywhere(self) -> None:
        here = self.branch()
        self.returns.append(here)
        for frame in self.frames:
            frame.exits.append(here)
            frame.cycles.append(here)
        self.rec.start([here])

    def open(self, stmt: s.Opener) -> None:
        rec = self.rec
        frame = Frame(stmt, rec.scope)
        self.frames.append(frame)
        if isinstance(stmt, s.If):
            read(rec, stmt.condition)
            frame.uncertain = int(stmt.masked)
            if not stmt.masked:
                frame.head, frame.has_arm = self.branch(), True
                rec.start([frame.head], "then")
        elif isinstance(stmt, s.Do):
            self.open_loop(frame, stmt)
        elif isinstance(stmt, s.Concurrent):
            concurrent_header(rec, stmt.header)
            frame.uncertain = int(stmt.forall)
            if not stmt.forall:
                frame.exits.append(self.branch())
                frame.head = rec.start([rec.at], "loop")
                if stmt.header.mask is not None:
                    frame.cycles.append(frame.head)
                    rec.start([frame.head])
        elif isinstance(stmt, s.Select):
            selector = stmt.selector
            alias = stmt.alias or (selector if isinstance(selector, Name) else None)
            if stmt.what == "case" or alias is None:
                read(rec, selector)
            else:
                frame.alias = associate(rec, [(alias, selector)])[0]
            frame.head = self.branch()
            rec.start([])
        elif isinstance(stmt, s.Associate):
            associate(rec, stmt.pairs)
        elif isinstance(stmt, s.Block):
            frame.block = rec.open_scope()
            self.blocks += 1
            declare_all(frame.block, stmt.declarations)
            forget_locals(rec, frame.block)
            declarations(rec, stmt.declarations)
        elif isinstance(stmt, s.ImageConstruct):
            actions.image_control(rec, stmt.verb, stmt.args)
        rec.uncertain += frame.uncertain

    def open_loop(self, frame: Frame, stmt: s.Do) -> None:
        rec, control = self.rec, stmt.control
        if control is not None:
            read_all(rec, control_parts(control)[1:])
            frame.counter = actions.write(rec, control.variable, SET)
            before = self.branch()
            if stmt.line.flags & VARIES or not certainly_runs(control, rec.scope):
                frame.exits.append(before)
            frame.head = rec.start([before], "loop")
            return
        frame.head = rec.start([rec.at])
        rec.block.statements.append(self.body.blocks[frame.head - 1].statements.pop())
        condition = stmt.condition
        if condition is not None:
            read(rec, condition)
        is_endless = condition is None or (
            isinstance(condition, Literal) and condition.text.lower() == ".true."
        )
        if stmt.line.flags & VARIES or not is_endless:
            frame.exits.append(rec.at)
        rec.start([self.branch()], "loop")

    def leave_arm(self) -> None:
        rec, frame = self.rec, self.frames[-1]
        if frame.uncertain:
            return
        previous = rec.at
        if frame.has_arm:
            frame.exits.append(previous)
        rec.start([frame.head] if frame.head >= 0 else [], "else")
        if rec.stmt.line.flags & SENTINEL:
            rec.edge(previous, rec.at)  # without OpenMP both arms run

    def arm(self, stmt: s.Arm) -> None:
        rec, frame = self.rec, self.frames[-1]
        frame.has_arm = True
        default = not stmt.values and stmt.type is None
        if default and not stmt.line.flags & (SENTINEL | VARIES):
            frame.complete |= implies(frame.opener.line.branch, stmt.line.branch)
        read_type(rec, stmt.type)
        read_all(rec, stmt.values)
        if frame.alias is not None:
            narrow(rec, frame.alias, stmt)
        elif isinstance(frame.opener, s.If) and not frame.uncertain and not default:
            frame.head = self.branch()
            rec.start([frame.head], "then")
        if isinstance(frame.opener, s.Select):
            rec.block.label = ""

    def close(self, stmt: s.End) -> None:
        rec, frame = self.rec, self.frames.pop()
        opener = frame.opener
        rec.uncertain -= frame.uncertain
        if frame.is_loop():
            self.close_loop(frame)
        else:
            if frame.block is not None:
                finalise_locals(rec, frame.block)
                self.blocks -= 1
            elif isinstance(opener, s.ImageConstruct):
                actions.image_control(rec, opener.verb, stmt.args)
            if frame.head >= 0 and not frame.complete:
                frame.exits.append(frame.head)
            if frame.exits:
                rec.start([*frame.exits, rec.at])
        rec.scope = frame.scope

    def close_loop(self, frame: Frame) -> None:
        rec, opener, counter = self.rec, frame.opener, frame.counter
        if frame.cycles:
            rec.start([rec.at, *frame.cycles])
        if counter is not None:
            rec.emit(rec.twin(counter), modes.WRITE)
        rec.edge(rec.at, frame.head)
        counted = not isinstance(opener, s.Do) or opener.control is not None
        if counted or opener.line.flags & SENTINEL:
            frame.exits.append(rec.at)
        rec.start(frame.exits)


def certainly_runs(control: LoopControl, scope: Scope) -> bool:
    high = evaluate(control.high, scope)
    low = None if high is None else evaluate(control.low, scope)
    step = 1 if control.step is None else evaluate(control.step, scope)
    if low is None or high is None or step is None:
        return False
    return low <= high if step > 0 else low >= high


def build_body(scope: Scope) -> Body:
    unit = scope.unit
    if unit is None:
        raise ValueError(f"{scope.key} has no source text")
    body = Body(scope, unit)
    Builder(body).build()
    return body


def _own_names(stmt: s.Opener) -> list[Name]:
    """Return those that a construct declares. They have no place on its first line."""
    found: list[Name] = []
    if isinstance(stmt, s.Associate):
        found = [name for name, _ in stmt.pairs]
    elif isinstance(stmt, s.Select) and stmt.alias is not None:
        found = [stmt.alias]
    elif isinstance(stmt, s.Block):
        found = [name for each in stmt.declarations for name in names_in(expressions(each))]
    return [Name(0, 0, each.name) for each in found]
