"""What is done on the paths that do not end in a failure, such as ERROR STOP.

Invariant: `lasting` traits hold all I/O, hidden state and unknown calls after which the routine may
still return or the program may end well. STOPS among them is such a good end.
"""

from typing import Final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Body
from fortflow.analysis.effects.outcomes import UNKNOWN_TRAITS, Outcome
from fortflow.records import Sketch

NO_CALL: Final = modes.GOES_ON


def lasting_traits(sketch: Sketch, outcomes: list[Outcome | None]) -> int:
    steps = sketch.steps
    calls: list[int] = []
    reached: list[bool] = []
    for step in steps:
        outcome = outcomes[step.call] if step.call >= 0 else None
        is_reached = not reached
        for source in step.sources:
            is_reached |= reached[source] and calls[source] & modes.GOES_ON != 0
        calls.append(NO_CALL if outcome is None else outcome.lasting)
        reached.append(is_reached)
    found = sketch.traits & (modes.READS_ANYTHING | modes.WRITES_ANYTHING)
    leads_on = [False] * len(steps)
    leads_on[-1] = True
    for index in range(len(steps) - 1, -1, -1):
        step, call = steps[index], calls[index]
        returns = call & modes.GOES_ON != 0
        if reached[index] and (call & modes.STOPS or (returns and (leads_on[index] or step.after))):
            found |= (call | step.before | (step.after if returns else 0)) & UNKNOWN_TRAITS
            for source in step.sources:
                leads_on[source] = True
    return found | (modes.GOES_ON if reached[-1] else 0)


def lasting_blocks(body: Body, outcomes: list[Outcome]) -> set[int]:
    """Return those from which the routine may return, or the program end well."""
    ends = [index for index, block in enumerate(body.blocks) if block.traits & modes.STOPS]
    ends += [site.marker.block for site in body.calls if outcomes[site.index].lasting & modes.STOPS]
    failing = {
        site.marker.block for site in body.calls if not outcomes[site.index].lasting & modes.GOES_ON
    }
    sources: list[list[int]] = [[] for _ in body.blocks]
    for index, block in enumerate(body.blocks):
        for successor in [] if index in failing else block.successors:
            sources[successor].append(index)
    pending = [body.exit, *ends]
    found = set(pending)
    while pending:
        for source in sources[pending.pop()]:
            if source not in found:
                found.add(source)
                pending.append(source)
    return found
