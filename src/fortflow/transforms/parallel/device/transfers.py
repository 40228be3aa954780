"""The clauses and updates of one data region.

Invariant: at each point, an item is known to be current on the host, on the device, or on
both. So an update never copies an old value over a new one, whichever path led to it. Before
a partial write the host fetches the item, unless an update can name just the part.
"""

from collections import Counter, defaultdict

from fortflow.analysis.accesses.modes import bits_of
from fortflow.transforms.parallel.device.dialects import (
    ASSOCIATE,
    IN,
    LONGEST,
    OUT,
    Clause,
    Dialect,
    chunks,
    length,
)
from fortflow.transforms.parallel.device.loads import Load, Loads
from fortflow.transforms.parallel.device.routine import Routine
from fortflow.transforms.parallel.device.steps import CLOSING, LOOP, OPENING, Step, directives
from fortflow.transforms.parallel.device.storage import Item


class Cursor:
    """A list of steps that is being written, and the state at its end."""

    def __init__(self, followed: int, on_device: int, on_host: int) -> None:
        self.steps: list[Step] = []
        self.followed = followed  # the items that this list must look after
        self.on_device = on_device  # those whose newest value may be only there
        self.on_host = on_host


def is_bare(steps: list[Step]) -> bool:
    """Tell whether a region is one kernel whose own clauses move its data."""
    kernel = steps[0].kernel
    return len(steps) == 1 and kernel is not None and not kernel.needs_region


class Region:
    def __init__(self, routine: Routine, dialect: Dialect, loads: Loads, steps: list[Step]) -> None:
        self.routine, self.dialect, self.loads, self.steps = routine, dialect, loads, steps
        self.load: Load = loads.of_list(steps)
        self.order = {item: index for index, item in enumerate(self.load.items)}
        self._left: defaultdict[Step, int] = defaultdict(int)  # `on_device` when a loop ends
        self.by_piece: defaultdict[int, list[Item]] = defaultdict(list)
        for item in self.load.items:
            for bit in bits_of(item.reach | item.mask):
                self.by_piece[bit].append(item)

    def _met(self, mask: int) -> list[Item]:
        bits = bits_of(mask & (self.load.reach | self.load.used))
        found = {item for bit in bits for item in self.by_piece[bit]}
        return sorted(found, key=self.order.__getitem__)

    def _widened(self, mask: int, kills: int = 0) -> int:
        """Return the items that a mask touches, less those that are wholly overwritten."""
        found = 0
        for item in self._met(mask):
            found |= item.mask if item.mask & ~kills or item.view else 0
        return found

    def _updates(self, kind: int, movement: int, items: list[Item]) -> list[Step]:
        touched = 0
        for item in items:
            touched |= item.reach
        texts = [self.dialect.update(movement, each) for each in chunks(i.name for i in items)]
        return [directives(kind, texts, touched)] if texts else []

    def _pull(self, cursor: Cursor, wanted: int) -> None:
        wanted &= cursor.on_device
        cursor.steps += self._updates(
            OPENING, OUT, [i for i in self._met(wanted) if i.mask & wanted]
        )
        cursor.on_device &= ~wanted

    def _push(self, cursor: Cursor, wanted: int) -> None:
        wanted &= cursor.on_host
        cursor.steps += self._updates(
            OPENING, IN, [i for i in self._met(wanted) if i.mask & wanted]
        )
        cursor.on_host &= ~wanted

    def _host(self, cursor: Cursor, reads: int, writes: int, kills: int, among: int) -> None:
        self._pull(cursor, (self._widened(reads) | self._widened(writes, kills)) & among)
        written = self._widened(writes) & among
        cursor.on_device &= ~written
        cursor.on_host |= written

    def _move_sections(self, cursor: Cursor, step: Step, movement: int, among: int) -> None:
        """Move only what a statement reads or writes, which leaves each array's state as it is."""
        sections = [each for each in step.sections if each.written == (movement == IN)]
        masks = {each.text: each.mask for each in sections if each.mask & among & cursor.followed}
        rounds: defaultdict[int, list[str]] = defaultdict(list)  # a directive names an array once
        counts: Counter[int] = Counter()
        for text, mask in masks.items():
            rounds[counts[mask]].append(text)
            counts[mask] += 1
        for names in [names for texts in rounds.values() for names in chunks(texts)]:
            update = self.dialect.update(movement, names)
            update += [Clause("if", [each.condition]) for each in sections[:1] if each.condition]
            cursor.steps.append(directives(OPENING, [update], step.in_parts))
            cursor.steps[-1].reads = step.reads

    def _next_pass(self, cursor: Cursor, loop: Step) -> None:
        self._push(cursor, cursor.followed)
        self._pull(cursor, self._widened(loop.reads) if loop.repeats else 0)
        self._left[loop] |= cursor.on_device

    def _walk(self, cursor: Cursor, steps: list[Step], loop: Step | None) -> Cursor:
        for step in steps:
            load = self.loads.of(step)
            self._host(
                cursor, step.reads, step.writes, step.kills, cursor.followed & ~step.in_parts
            )
            self._move_sections(cursor, step, OUT, cursor.on_device)
            if step.leaves and loop is not None:
                self._next_pass(cursor, loop)
            elif step.kernel is not None:
                self._push(cursor, self._widened(load.used, step.kills) & load.used)
                cursor.on_host &= ~load.used
                cursor.on_device |= load.changed
                self._mark_present(step)
            elif step.kind == LOOP:
                self._loop(cursor, step, load)
            elif step.arms:
                self._branch(cursor, step, load, loop)
            cursor.steps.append(step)
            self._move_sections(cursor, step, IN, ~cursor.on_host)
        return cursor

    def _loop(self, cursor: Cursor, step: Step, load: Load) -> None:
        """What no kernel in the loop uses is updated outside it."""
        used = self._widened(load.used) & cursor.followed
        self._host(cursor, load.host_reads, load.host_writes, 0, cursor.followed & ~used)
        self._push(cursor, used)
        again = self._widened(load.stale) & load.changed
        again &= ~self._widened(step.reads) if step.repeats else -1
        inner = Cursor(used, cursor.on_device & used | again, 0)
        self._next_pass(self._walk(inner, step.arms[0], step), step)
        step.arms = [inner.steps]
        cursor.on_device |= self._left[step]

    def _branch(self, cursor: Cursor, step: Step, load: Load, loop: Step | None) -> None:
        self._push(cursor, load.used)
        arms = [
            self._walk(Cursor(cursor.followed, cursor.on_device, cursor.on_host), arm, loop)
            for arm in step.arms
        ]
        if step.complete:
            cursor.on_device = cursor.on_host = 0
        for arm in arms:
            cursor.on_device |= arm.on_device
        for arm in arms:
            self._push(arm, cursor.on_device)
            cursor.on_host |= arm.on_host
        step.arms = [arm.steps for arm in arms]

    def _mark_present(self, step: Step) -> None:
        kernel = step.kernel
        assert kernel is not None
        present = {item.name: IN | OUT * kernel.writes_to(item) for item in kernel.items}
        if not self.dialect.lists_present or length(present) > LONGEST // 2:
            listed = [i for i in kernel.items if not i.is_found]
            present = {item.name: present[item.name] for item in listed}
        step.present = present

    def _movements(self, on_device: int) -> dict[Item, int]:
        routine, load = self.routine, self.load
        stop = self.steps[-1].stop
        fills = routine.fills(self.steps[0].first, stop)
        reads, kills = load.reads & ~fills.fresh, load.kills | fills.whole
        live = routine.live_after(stop)
        found: dict[Item, int] = {}
        for item in load.items:
            kept = item.mask & load.changed != 0 and item.reach & live != 0
            partial = item.mask & ~kills != 0 or item.view
            needed = item.reach & reads != 0 or (kept and partial)
            found[item] = IN * needed | OUT * (kept and item.mask & on_device != 0)
            if item.reach & load.shared:  # only the first clause on some storage moves it
                found[item] = IN | OUT * (item.reach & load.exclusive != 0)
        return found

    def planned(self) -> list[Step]:
        """Return the steps with their directives, within the scope of the items' new names."""
        pairs = [f"{item.name} => {item.selector}" for item in self.load.items if item.selector]
        opening = [[Clause(ASSOCIATE, names)] for names in chunks(pairs)]
        if not opening:
            return self._with_transfers()
        closing = [[Clause(f"end {ASSOCIATE}")]] * len(opening)
        touched = self.load.reach | self.load.guards
        return [
            directives(OPENING, opening),
            *self._with_transfers(),
            directives(CLOSING, closing, touched),
        ]

    def _with_transfers(self) -> list[Step]:
        cursor = self._walk(Cursor(self.load.used, 0, 0), self.steps, None)
        movements = self._movements(cursor.on_device)
        # The larger of two items that overlap is mapped first.
        items = sorted(movements, key=lambda item: -item.mask.bit_count() * bool(self.load.shared))
        moves = {item.name: movements[item] for item in items if not item.updated}
        if is_bare(self.steps):  # it moves whole items, however little of them it touches
            step = self.steps[0]
            step.moves, step.present = moves, {}
            step.reads |= self.load.reach
            for item in items:
                step.writes |= item.reach if movements[item] & OUT else 0
            return self.steps
        depth = max((len(item.holders) for item in items), default=0)
        levels = [{h: IN for i in items for h in i.holders[at : at + 1]} for at in range(depth)]
        texts = [text for level in [*levels, moves] for text in self.dialect.enter(level)]
        touched = self.load.reach | self.load.guards
        inward = [item for item in items if item.declared and movements[item] & IN]
        outward = [item for item in items if item.updated and movements[item] & OUT]
        return [
            directives(OPENING, texts, touched),
            *self._updates(OPENING, IN, inward),
            *cursor.steps,
            *self._updates(CLOSING, OUT, outward),
            directives(CLOSING, [self.dialect.leave()] * len(texts), touched),
        ]
