"""Finds the assignments whose value no path reads.

Invariant: whatever may read a piece keeps it live, and so does the end of the routine or of
the program for what outlives the routine.
"""

from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.modes import KILL, READ
from fortflow.analysis.faults.elements import repeated_stores
from fortflow.analysis.faults.steps import STORES, Batch, Steps


def dead_stores(steps: Steps) -> list[Access]:
    found: list[Access] = []
    for batch in steps.batches:
        if any(step.flags & STORES for step in batch.steps):
            solve(steps, batch, found)
    return found


def solve(steps: Steps, batch: Batch, found: list[Access]) -> None:
    body, first = steps.body, batch.first
    dominance = body.dominance()
    count = batch.last - first + 1
    always = 0
    if steps.loose:
        always = batch.outlives
        for step in batch.steps:
            always |= step.mask if step.flags & READ else 0
    live_out = [0] * count
    for index in range(count):
        successors = body.blocks[first + index].successors
        if not successors or any(target > batch.last for target in successors):
            live_out[index] = batch.outlives
    queue = list(range(count - 1, -1, -1))
    queued = [True] * count
    for index in queue:
        queued[index] = False
        live = live_out[index]
        for position in range(batch.starts[index + 1] - 1, batch.starts[index] - 1, -1):
            step = batch.steps[position]
            if step.flags & READ:
                live |= step.mask
            elif step.flags & KILL:
                live &= ~step.mask
        for block in dominance.predecessors[first + index]:
            source = block - first
            if 0 <= source < count and live & ~live_out[source]:
                live_out[source] |= live
                if not queued[source]:
                    queued[source] = True
                    queue.append(source)
    for index in range(count):
        if dominance.live[first + index]:
            known = len(found)
            if report(batch, index, live_out[index], always, found) and not steps.loose:
                dead = set(found[known:])
                found += [each for each in repeated_stores(steps, batch, index) if each not in dead]


def report(batch: Batch, index: int, live: int, always: int, found: list[Access]) -> bool:
    """Add a block's dead stores, and tell whether it stores twice into parts of one array."""
    steps = batch.steps
    unread = twice = 0
    previous: Access | None = None
    for position in range(batch.starts[index + 1] - 1, batch.starts[index] - 1, -1):
        step = steps[position]
        if step.flags & READ:
            live |= step.mask
            unread &= ~step.mask
            continue
        if step.flags & STORES and step.access is not previous:
            previous, mask = step.access, step.mask
            if position > 0 and steps[position - 1].access is previous:
                # It may allocate too, and that may be what it is for.
                mask |= steps[position - 1].mask if steps[position - 1].flags & STORES else 0
            if not mask & (live | always):
                found.append(previous)
            if not previous.whole:
                twice |= unread & mask
                unread |= mask
        if step.flags & KILL:
            live &= ~step.mask
    return twice != 0
