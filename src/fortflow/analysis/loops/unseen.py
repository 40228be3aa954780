"""Calls that write a module's or a host's array, as `call update(i)` writes `field(:, i)`.

Invariant: they pass only if each such array has no other name, and all that the loop does to it,
in calls or by name, keeps within one iteration.
"""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.places import Place, Variable, read_root
from fortflow.analysis.loops.boxes import Box, Span
from fortflow.analysis.loops.dependence import Tester
from fortflow.analysis.loops.history import Event
from fortflow.analysis.loops.routine import Routine
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.uses import Use


def write_own_slices(routine: Routine, loop: Context) -> bool:
    history, flow = routine.history, routine.history.flow
    calls, entries = history.calls(2 * loop.index, loop.last), flow.solver.table.entries
    outcomes = [flow.outcomes[history.sites[index].index] for index in calls]
    written = 0
    for outcome in outcomes:
        if outcome.traits & modes.EFFECT_TRAITS:
            return False
        written |= outcome.writes | outcome.kills
    bits = modes.bits_of(written)
    if any(entries[bit].path == "@" for bit in bits):
        return False
    found: dict[Variable, list[Use]] = {}
    variables: dict[str, Variable] = {}
    for root in {entries[bit].root for bit in bits}:
        variable = variables[root] = routine.variable(root) or read_root(root, "")
        found[variable] = routine.uses.of(variable).within(loop.first, loop.last)
    for number, outcome in enumerate(outcomes):
        site, position = history.sites[calls[number]], history.site_positions[calls[number]]
        changes = outcome.writes | outcome.kills
        for bit in modes.bits_of(changes | outcome.reads):
            root = entries[bit].root
            if root in variables and entries[bit].path != "@":
                box = slice_of(routine, site, position, root, variables[root].data)
                if box is None or position < loop.first:
                    return False
                flags = modes.WRITE if changes >> bit & 1 else modes.READ
                use = Use(Event(site.marker, position), box.place, flags)
                found[variables[root]].append(use.seen_as(box))
    tester = Tester(routine.uses, routine.known, loop)
    return not any(
        tester.dependences([use for use in uses if use.writes], uses, 1) for uses in found.values()
    )


def slice_of(routine: Routine, site: Site, position: int, root: str, place: Place) -> Box | None:
    arguments, targets = routine.uses.footprints.arguments, site.form.targets
    if len(targets) != 1 or len(arguments.solver.definitions(targets[0].key)) != 1:
        return None
    treatment = arguments.treatments(targets[0].key, -1, root)
    if treatment is None:
        return None
    box = Box(place, [], False)
    for dimension, (first, last) in treatment.slices.items():
        span = Span(arguments.value(first, site, position), arguments.value(last, site, position))
        box = box.with_span(0, dimension, span)
    return box
