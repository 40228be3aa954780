"""Finds the reads that no definition reaches.

Invariant: whatever may write a piece defines it, so a read that is called certain has no
value on any path. An update such as `s = s + x` passes on the value that it got: it does not
excuse its own read on a later turn of a loop. A read is `possible` only by a path that the given
configuration has, and only the reads of that configuration are listed.
"""

from bisect import bisect_right
from typing import final

from fortflow.analysis.accesses.body import GUARD
from fortflow.analysis.accesses.conditionals import reached_as_given
from fortflow.analysis.accesses.modes import KILL, READ, WRITE
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.faults.given import Halts, is_given_code
from fortflow.analysis.faults.steps import (
    CALLED,
    IDLE,
    UNDEFINES,
    UPDATES,
    Batch,
    Step,
    Steps,
    is_empty_extent,
)
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import INACTIVE, VARIES
from fortflow.syntax.expressions import Apply, Expr, Keyword, Name, Range
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import children, expressions


@final
class Parts:
    """The expressions directly inside a statement or an expression, for search by offset."""

    def __init__(self, parts: list[Expr]) -> None:
        self.parts = sorted([part for part in parts if part.start < part.end], key=start_of)
        self.starts = [part.start for part in self.parts]
        self.inner: dict[int, Parts] = {}

    def around(self, offset: int) -> list[Expr]:
        """Return the expressions that hold an offset, from the outermost inward."""
        found: list[Expr] = []
        level = self
        while True:
            index = bisect_right(level.starts, offset) - 1
            if index < 0 or offset >= level.parts[index].end:
                return found
            found.append(level.parts[index])
            if index not in level.inner:
                level.inner[index] = Parts(children(found[-1]))
            level = level.inner[index]


def start_of(expr: Expr) -> int:
    return expr.start


@final
class Definitions:
    """With `strict`, only a certain write or one that we cannot follow rules out `possible`."""

    def __init__(self, steps: Steps, strict: bool) -> None:
        self.steps = steps
        self.strict = strict
        self.certain: list[Step] = []  # reads that no write reaches
        self.circular: list[Step] = []  # those of updates that only updates reach
        self.possible: list[Step] = []  # others that some path reaches without a write
        self.updaters: dict[Variable, list[Step]] = {}  # the calls that were taken for updates
        self.missed: set[Variable] = set()  # a callee was taken to set them on some paths only
        self.unset: list[Variable] = []  # no write to them reaches a return
        self.written = self.clean = self.fresh = 0  # on some path: at all, by no update, not
        self.wanted = self.partial = 0
        self.parts: dict[Stmt, Parts] = {}  # one statement may have thousands of reads
        self.halts: set[int] = set()
        self.given: set[int] | None = None  # the blocks on paths that count, unless all do
        if strict and any(batch.undefined for batch in steps.batches):
            halts = Halts(steps.flow)
            self.halts.update([site.marker.block for site in steps.body.calls if halts.at(site)])
            self.given = reached_as_given(steps.body, set()) if steps.body.detours else None
        at_exit: dict[Batch, int] = {}
        for batch in steps.batches:
            if batch.undefined:
                at_exit[batch] = self.solve(batch)
        for variable, slot in steps.slots.items():
            own = variable.data if variable.data.pointer is None else variable.data.status()
            mask = own.mask << slot.shift
            if at_exit.get(slot.batch, 0) & mask == mask:
                self.unset.append(variable)

    def solve(self, batch: Batch) -> int:
        """Report a batch's reads, and return the pieces that are never written."""
        body, first = self.steps.body, batch.first
        dominance = body.dominance()
        count = batch.last - first + 1
        self.wanted, self.partial, ever = batch.undefined, 0, 0
        for step in batch.steps:
            if step.flags & WRITE and not step.flags & UNDEFINES:
                ever |= step.mask
                self.partial |= 0 if step.access.whole and is_scalar(step) else step.mask
                if step.access.stmt.line.flags & (INACTIVE | VARIES):
                    self.partial |= step.mask  # the given macros may select none of its writes
                if step.flags & CALLED and step.flags & UPDATES:
                    self.updaters.setdefault(step.place.variable, []).append(step)
        if self.steps.loose:
            self.wanted &= ~ever
        written, clean, fresh = [0] * count, [0] * count, [0] * count
        queued = [False] * count
        queue: list[int] = []
        for index in range(count):
            if dominance.live[first + index]:
                queue.append(index)
                queued[index] = True
                for source in dominance.predecessors[first + index]:
                    if source == dominance.root or (
                        source < first and self.counts(source, first + index)
                    ):
                        fresh[index] = batch.undefined
        live = queue.copy()
        for index in queue:
            queued[index] = False
            self.written, self.clean, self.fresh = written[index], clean[index], fresh[index]
            self.run(batch, index, False)
            if self.strict and first + index in self.halts:
                self.fresh = 0
            for block in body.blocks[first + index].successors:
                target = block - first
                unset = self.fresh if self.counts(first + index, block) else 0
                if target < count and (
                    self.written & ~written[target]
                    or self.clean & ~clean[target]
                    or unset & ~fresh[target]
                ):
                    written[target] |= self.written
                    clean[target] |= self.clean
                    fresh[target] |= unset
                    if not queued[target]:
                        queued[target] = True
                        queue.append(target)
        for index in live:
            self.written, self.clean, self.fresh = written[index], clean[index], fresh[index]
            self.run(batch, index, True)
        return batch.undefined & ~ever

    def counts(self, source: int, target: int) -> bool:
        """Tell whether a variable that lacks a value on this edge may make a read `possible`."""
        given = self.given
        return given is None or (
            source in given and (source, target) not in self.steps.body.detours
        )

    def run(self, batch: Batch, index: int, reporting: bool) -> None:
        for position in range(batch.starts[index], batch.starts[index + 1]):
            step = batch.steps[position]
            mask, flags = step.mask, step.flags
            if flags & READ:
                if reporting and (not self.written & mask or self.fresh & mask == mask):
                    self.judge(step)
            elif not flags & UNDEFINES:
                self.written |= mask
                self.clean |= 0 if flags & UPDATES else mask
                if self.strict and self.may_miss(step):
                    self.missed.add(step.place.variable)
                else:
                    self.fresh &= ~mask
            elif flags & KILL:
                self.written &= ~mask
                self.clean &= ~mask
                self.fresh |= mask

    def may_miss(self, step: Step) -> bool:
        """Tell whether a write is one that a callee in full view makes on some paths only."""
        site = step.access.site
        if site is None or step.flags & (KILL | UPDATES) or self.partial & step.mask:
            return False
        return all(self.steps.flow.solver.definitions(each.key) for each in site.form.targets)

    def judge(self, step: Step) -> None:
        mask = step.mask
        if self.wanted & mask != mask or step.flags & IDLE:
            return
        if not self.written & mask:
            found = self.certain
        elif step.flags & UPDATES and not self.clean & mask:
            found = self.circular
        elif self.strict and not self.partial & mask:
            found = self.possible
        else:
            return
        stmt = step.access.stmt
        if is_given_code(stmt):
            if stmt not in self.parts:
                self.parts[stmt] = Parts(expressions(stmt))
            if needs_value(step, self.parts[stmt], self.steps.body.scope):
                found.append(step)


def is_scalar(step: Step) -> bool:
    """Tell whether a write leaves no part out: a callee may fill an array piecemeal."""
    symbol = step.place.symbol
    return not step.flags & CALLED or (symbol is not None and symbol.rank == 0)


def needs_value(step: Step, parts: Parts, scope: Scope) -> bool:
    """Tell a read from the mention of an empty section, or an inquiry into a type or a size."""
    offset = step.access.offset
    asks_status = step.place.is_descriptor and not step.flags & (GUARD | CALLED)
    for expr in parts.around(offset):
        if isinstance(expr, Apply) and expr.start == offset and not step.place.is_descriptor:
            ranges = [arg for arg in expr.args if isinstance(arg, Range)]
            if any(is_empty_extent(each, scope) for each in ranges):
                return False
        if isinstance(expr, Apply) and isinstance(expr.base, Name):
            builtin = None if expr.start == offset else intrinsic(expr.base.name)
            if builtin is None or builtin.variadic:  # those take values, and may take many
                continue
            for index, arg in enumerate(expr.args):
                if arg.start <= offset < arg.end:
                    role = builtin.role(index, arg.name if isinstance(arg, Keyword) else "")
                    if builtin.name == "associated":
                        return True
                    if role == "inquire" or role == "type":
                        return False
    return not asks_status
