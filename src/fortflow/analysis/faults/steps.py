"""What a routine does to its tracked variables, as steps on small sets of pieces.

Variables are taken in batches that fit a machine word, in the order in which they first
appear, and a batch spans only the blocks that concern it. So a pass costs neither time nor
memory for variables times blocks. Invariant: a batch's steps are in the order of the text,
the reads of a call come before its writes, and no edge leads back into or out of its span.
"""

from bisect import bisect_left, bisect_right
from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import GUARD, Access, Body, Site, Touch
from fortflow.analysis.accesses.modes import KILL, READ, WRITE
from fortflow.analysis.accesses.places import Place, Variable, is_null
from fortflow.analysis.faults.arguments import has_bodies, is_declared
from fortflow.analysis.faults.threads import is_unordered
from fortflow.analysis.faults.tracking import (
    declared,
    is_shared,
    starts_undefined,
    undefined_pieces,
)
from fortflow.analysis.flow.queries import Flow
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration
from fortflow.syntax.expressions import Apply, Expr, Range
from fortflow.syntax.walk import action_of

WIDTH: Final = 60  # the pieces in a batch

# Beside READ, WRITE, KILL and GUARD.
CALLED: Final = 16  # a callee may do it
UNDEFINES: Final = 32  # the write leaves no value
UPDATES: Final = 64  # the write makes its value from this read
STORES: Final = 128  # the write is all that its statement is for
IDLE: Final = 256  # the read needs no value


@final
class Step:
    def __init__(self, access: Access, place: Place, mask: int, flags: int) -> None:
        self.access = access  # a call's marker, for what it is not passed
        self.place = place
        self.mask = mask
        self.flags = flags
        site = access.site
        self.order = 2 * (access.order if site is None else site.marker.order) + (not flags & READ)


def order_of(step: Step) -> int:
    return step.order


@final
class Batch:
    def __init__(self) -> None:
        self.width = 0
        self.steps: list[Step] = []
        self.first = 0  # it spans the blocks from `first` to `last`
        self.last = -1
        self.starts: list[int] = []  # where the steps of each begin, and where the last end
        self.undefined = 0  # on entry
        self.outlives = 0
        self.exposed = 0  # what an unknown call may read
        self.common = 0  # what any call may
        self.named: list[tuple[int, Place, int]] = []  # a bit of the table, its place and mask
        self.bits = 0  # all of those
        self.everywhere = False  # calls outside the span of its own accesses matter too
        self.unsorted = False


@final
class Slot:
    def __init__(self, batch: Batch, shift: int) -> None:
        self.batch = batch
        self.shift = shift


@final
class Steps:
    """With `fresh`, the variables count as undefined on entry whatever they are."""

    def __init__(self, flow: Flow, variables: list[Variable], fresh: bool) -> None:
        self.flow = flow
        self.body = flow.body
        self.loose = is_unordered(flow.body.unit)
        self.batches: list[Batch] = []
        self.slots: dict[Variable, Slot] = {}
        self.allocated: set[Place] = set()
        self.scoped: bool | None = None
        for variable in variables:
            self.add_variable(variable, fresh)
        if not variables:
            return
        for block in self.body.blocks:
            for event in block.events:
                place = event.place
                slot = None if place is None else self.slots.get(place.variable)
                if slot is not None:
                    self.add_event(event, slot)
        self.find_retained()
        firsts, lasts = cycles(self.body)
        marks = [site.marker.block for site in self.body.calls]
        for batch in self.batches:
            self.finish(batch, firsts, lasts, marks)

    def has_inner_scopes(self) -> bool:
        """Tell whether some construct may give a name another meaning."""
        if self.scoped is None:
            self.scoped = any(scope is not self.body.scope for scope in self.body.scopes)
        return self.scoped

    def add_variable(self, variable: Variable, fresh: bool) -> None:
        flow = self.flow
        shared = is_shared(variable, flow)
        if shared:
            flow.complete(variable)
        elif variable.width == 0:
            variable.number()
        if not self.batches or self.batches[-1].width + variable.width > WIDTH:
            self.batches.append(Batch())
        batch = self.batches[-1]
        shift = batch.width
        self.slots[variable] = Slot(batch, shift)
        batch.width += variable.width
        whole = ((1 << variable.width) - 1) << shift
        undefined = fresh or starts_undefined(variable, self.body)
        if undefined:
            batch.undefined |= undefined_pieces(variable) << shift
        batch.outlives |= whole if variable.traits & places.OUTLIVES else 0
        batch.exposed |= whole if variable.traits & places.EXPOSED else 0
        batch.common |= whole if variable.extent is not None else 0
        if shared:
            batch.everywhere |= undefined or not variable.traits & places.OUTLIVES
            for entry in flow.solver.table.by_root.get(variable.root(), []):
                place = variable.by_path(entry.path)
                if place is not None and place.pointer is None:
                    batch.named.append((1 << entry.index, place, place.mask << shift))
                    batch.bits |= 1 << entry.index

    def add_event(self, event: Access, slot: Slot) -> None:
        batch = slot.batch
        batch.unsorted |= event.site is not None
        own = event.place
        only_reads = event.mode == READ and event.site is None and event.given is None
        if only_reads and own is not None and not own.guards:  # as most events do
            batch.steps.append(Step(event, own, own.mask << slot.shift, READ))
            return
        for touch in self.flow.touches(event):
            place, flags = touch.place, touch.flags
            if place.pointer is not None:
                continue
            mask = place.mask << slot.shift
            if event.site is not None:
                self.add_call(batch, event, place, mask, flags)
            elif flags & WRITE:
                self.add_write(batch, event, touch, mask, flags)
            elif flags & READ:
                batch.steps.append(Step(event, place, mask, flags))

    def add_call(self, batch: Batch, event: Access, place: Place, mask: int, flags: int) -> None:
        symbol = place.symbol
        scalar = symbol is not None and symbol.rank == 0 and not place.parts and event.whole
        kind = CALLED | (UPDATES if scalar and flags & READ and flags & WRITE else 0)
        if flags & READ:
            batch.steps.append(Step(event, place, mask, flags & (READ | GUARD) | kind))
        if flags & WRITE:
            batch.steps.append(Step(event, place, mask, flags & modes.SET | kind))

    def add_write(self, batch: Batch, event: Access, touch: Touch, mask: int, flags: int) -> None:
        stmt, place, steps = action_of(event.stmt), touch.place, batch.steps
        if isinstance(stmt, s.ForallStatement):
            stmt = stmt.action
        # MOVE_ALLOC, MVBITS and their like take what is there without needing it.
        read, kind = READ | IDLE if flags & READ else 0, 0
        if isinstance(stmt, s.Assignment) and event.offset == stmt.target.start:
            if place.is_descriptor:  # it is allocated anew, whatever it was
                read, flags = 0, flags | (event.mode & KILL if event.whole else 0)
            kind = STORES | (UPDATES if mark_updated(steps, event, mask, stmt.target) else 0)
        elif isinstance(stmt, s.PointerAssignment):
            kind = 0 if is_null(stmt.value) else STORES
        elif isinstance(stmt, (s.Block, Declaration)):
            kind = UNDEFINES
        elif isinstance(stmt, s.Allocate):
            self.allocated.add(place)
            if event.mode & modes.STATUS_WRITE and not place.is_descriptor:
                kind = UNDEFINES if leaves_undefined(stmt, event, self.body.scope) else 0
        elif isinstance(stmt, s.Simple) and stmt.verb == "deallocate" and event.mode & modes.STATUS:
            symbol = declared(place)
            pointer = symbol is not None and symbol.attributes & sym.POINTER != 0
            # Without an ALLOCATE, it needs the assignment that has allocated.
            needs = pointer or place not in self.allocated
            read = READ | GUARD if needs and place.is_descriptor else 0
            kind = 0 if place.is_descriptor else UNDEFINES
        if read:
            steps.append(Step(event, place, mask, read))
        steps.append(Step(event, place, mask, flags & modes.SET | kind))

    def find_retained(self) -> None:
        """A library such as MPI or FFTW may keep an address, and read through it in later calls."""
        for site in self.body.calls:
            if has_bodies(self.flow, site):
                continue
            described = is_declared(self.flow, site)
            for access in site.arguments:
                place = None if access is None else access.place
                slot = None if place is None else self.slots.get(place.variable)
                if place is None or slot is None:
                    continue
                if not described or place.symbol is None or place.symbol.rank != 0:
                    slot.batch.exposed |= place.mask << slot.shift
                    slot.batch.everywhere = True

    def finish(self, batch: Batch, firsts: list[int], lasts: list[int], marks: list[int]) -> None:
        steps = batch.steps
        if batch.everywhere:
            batch.last = len(firsts) - 1
        elif steps:
            batch.first, batch.last = firsts[steps[0].access.block], lasts[steps[-1].access.block]
        if batch.named or batch.exposed:
            calls = self.body.calls
            for site in calls[bisect_left(marks, batch.first) : bisect_right(marks, batch.last)]:
                self.add_marker(batch, site)
            batch.unsorted = True
        if batch.unsorted and not is_sorted(steps):
            steps.sort(key=order_of)
        index = 0
        for block in range(batch.first, batch.last + 2):
            while index < len(steps) and steps[index].access.block < block:
                index += 1
            batch.starts.append(index)

    def add_marker(self, batch: Batch, site: Site) -> None:
        outcome, marker = self.flow.outcomes[site.index], site.marker
        unseen = batch.common | (batch.exposed if outcome.traits & modes.READS_ANYTHING else 0)
        if unseen:
            batch.steps.append(Step(marker, NOWHERE, unseen, READ | CALLED | IDLE))
        if not (outcome.reads & batch.bits or outcome.writes & batch.bits):
            return
        for bit, place, mask in batch.named:
            flags = (READ if outcome.reads & bit else 0) | (WRITE if outcome.writes & bit else 0)
            if outcome.kills & bit:
                flags |= modes.SET
            if flags:
                self.add_call(batch, marker, place, mask, flags)


NOWHERE: Final = Variable("", "", 0, "").data


def is_sorted(steps: list[Step]) -> bool:
    return all(steps[index - 1].order <= steps[index].order for index in range(1, len(steps)))


def mark_updated(steps: list[Step], write: Access, mask: int, target: Expr) -> bool:
    """Mark the reads from which an assignment certainly makes its target's new value."""
    if write.stmt.line.flags & VARIES:  # the reads may be those of another reading
        return False
    found = False
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        if step.access.stmt is not write.stmt:
            break
        if step.mask == mask and step.flags == READ and step.access.offset > write.offset:
            text, offset = write.stmt.line.text, step.access.offset
            if "merge" in text[:offset].lower():  # it may not be chosen
                continue
            if ":" in text and not step.access.whole:  # it may be empty while the target is not
                own = text[target.start : target.end].lower()
                if own[-1] != ")" or text[offset : offset + len(own)].lower() != own:
                    continue
            step.flags |= UPDATES
            found = True
    return found


def leaves_undefined(stmt: s.Allocate, event: Access, scope: Scope) -> bool:
    """Tell whether an object gets no value, and may have something to define."""
    if any(option.name == "source" for option in stmt.options):
        return False
    extents: list[Expr] = []
    if stmt.type is not None and stmt.type.length is not None:
        extents.append(stmt.type.length)
    for each in stmt.objects:
        if each.start == event.offset and isinstance(each, Apply):
            extents += each.args
    return not any(is_empty_extent(extent, scope) for extent in extents)


def is_empty_extent(extent: Expr, scope: Scope) -> bool:
    """Tell whether constants leave a range, or an upper bound, without elements."""
    low: int | None = 1
    step: int | None = 1
    if isinstance(extent, Range):
        if extent.low is None or extent.high is None:
            return False
        step = 1 if extent.step is None else evaluate(extent.step, scope)
        low, extent = evaluate(extent.low, scope), extent.high
    high = evaluate(extent, scope)
    return low is not None and high is not None and step is not None and (high - low) * step < 0


def cycles(body: Body) -> tuple[list[int], list[int]]:
    """Return for each block the first and the last of the run that backward edges tie it to."""
    count = len(body.blocks)
    firsts, lasts = [0] * count, [0] * count
    lowest = last = count
    for index in range(count - 1, -1, -1):
        if index < lowest:
            lowest = last = index
        for target in body.blocks[index].successors:
            if target < lowest:
                lowest = target
        lasts[index] = last
    for index in range(1, count):
        firsts[index] = firsts[index - 1] if lasts[index] == lasts[index - 1] else index
    return firsts, lasts
