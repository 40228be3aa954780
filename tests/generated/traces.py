"""Requires the ways that logged values took to be in fortflow's traces, back and forward.

The log links a write to a read, each with the calls that led to it. The text links a read to the
write that is computed from it. A way is a run of such links in which the calls agree, so it crosses
any number of statements and procedures.
"""

from collections import defaultdict
from functools import cache, partial
from random import Random
from unittest.mock import patch

import fortflow
from fortflow.analysis.tracing.ledger import ORDER_BUDGET, WORK_BUDGET
from fortflow.project.tracing import new_search

from .tree import Call, Read, Ref, Tagged, children, find

STARTS = 12  # in each direction; those whose values cross a call come first


def missed_steps(listing, project, flows, counts):
    sources, targets = links(listing, flows)
    (file,) = project.files

    @cache
    def statement(ref):
        """Return the first line of the statement that holds a designator."""
        line = listing.positions[ref][0]
        return fortflow.trace(project, file, line, name_of(ref), depth=0)[0].location.line

    missed = []
    for forward, following in ((False, sources), (True, targets)):
        ways = ways_from(listing, following, forward)
        starts = sorted(ways, key=listing.positions.get)
        Random(listing.program.seed).shuffle(starts)
        starts.sort(key=lambda start: not any(ways[start].values()))
        for start in starts[:STARTS]:
            line, way = listing.positions[start][0], "forward" if forward else "back"
            lines = lines_of(project, line, name_of(start), forward)
            counts[f"traces {way}"] += 1
            for end, crosses in ways[start].items():
                counts["traced steps"] += 1
                counts["traced steps across calls"] += crosses
                if statement(end) not in lines:
                    lacks = f"{name_of(end)} on line {listing.positions[end][0]}"
                    missed.append(f"{way} from {name_of(start)} on line {line} lacks {lacks}")
    return sorted(missed)


def lines_of(project, line, name, forward):
    """Return those of a trace that it also has if a budget is spent from the start."""
    ask = partial(fortflow.trace, project, project.files[0], line, name, forward=forward)
    lines = {step.location.line for step in ask()}
    for budget in (WORK_BUDGET, ORDER_BUDGET):
        with patch("fortflow.api.tracing.new_search", partial(spent_search, budget)):
            lines &= {step.location.line for step in ask()}
    return lines


def spent_search(budget, *arguments):
    search = new_search(*arguments)
    search.work = budget + 1
    return search


def name_of(ref):
    return ref.variable.name + ref.variable.suffix


def links(listing, flows):
    """Return what comes before and after each event: its calls, a Ref or a Call, and a verb."""
    bodies = [(e.prelude, listing.statements(e)) for e in set(listing.procedure_of.values()) if e]
    operands = defaultdict(list)
    values = defaultdict(set)
    for tagged in find(Tagged, bodies):
        values[tagged.ref].add(tagged)
    for ref, (tagged, *others) in values.items():
        # The log does not tell apart the components that one designator writes.
        operands[ref] = [] if others else operands_of(tagged.value)
    sources, targets = defaultdict(set), defaultdict(set)
    for shared, write, read in flows:
        if shared < 0:  # a string, or an initial value
            continue
        if read[-1] is None and write[: len(read) - 1] == read[:-1]:  # a function's result
            read = write[: len(read)]
        if write[-1] is None:
            actual = expression_read(read[len(write) - 1 :]) if shared == len(write) - 1 else ()
            pairs = [((*write[:-1], each, "read"), (*read, "read")) for each in operands_of(actual)]
        else:
            written = (*write, "write")
            pairs = [((*write[:-1], each, "read"), written) for each in operands[write[-1]]]
            pairs.append((written, (*read, "read")))
        for source, target in pairs:
            sources[target].add(source)
            targets[source].add(target)
    return sources, targets


def expression_read(path):
    """Return the actual of a path's first call that its designator stands for, if it is a value."""
    *calls, actual = path
    for call in reversed(calls):
        if not isinstance(actual, Ref) or actual.variable not in call.actuals:
            return ()
        actual = call.actuals[actual.variable]
    return actual if isinstance(actual, Tagged) else ()


def operands_of(parts):
    """Return the designators and the function calls that a value is computed from."""
    found, pending = [], [parts]
    while pending:
        node = pending.pop()
        if isinstance(node, Read | Call):
            found.append(node.ref if isinstance(node, Read) else node)
        elif not isinstance(node, str | int | Ref):
            pending += children(node)
    return found


def ways_from(listing, following, forward):
    """Return for each designator all that its values reached, and whether across a call."""
    first, last = ("write", "read") if forward else ("read", "write")
    ways = defaultdict(dict)
    for start in [each for each in following if each[-1] == first and is_placed(listing, each)]:
        reached = [start]
        seen = {start}
        for event in reached:
            fresh = following.get(event, set()) - seen
            seen |= fresh
            reached += fresh
        for end in [each for each in reached if each[-1] == last and is_placed(listing, each)]:
            way = ways[start[-2]]
            way[end[-2]] = way.get(end[-2], False) or end[:-2] != start[:-2]
    return ways


def is_placed(listing, event):
    return isinstance(event[-2], Ref) and event[-2] in listing.positions
