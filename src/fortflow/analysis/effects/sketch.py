"""Reduces a routine to what its callers need, with its own calls left open.

Going forward, what is certainly written only grows, so loops can be ignored, and all the
code between two calls becomes one step. Invariant: a place is listed as read unless it is
certainly overwritten first, and as killed only if every path to that step overwrites it.
"""

from typing import final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.aims import note_initial_values
from fortflow.analysis.accesses.body import Access, Body, own_touches
from fortflow.analysis.accesses.calling import summary_places
from fortflow.analysis.accesses.modes import KILL, READ, WRITE, bits_of
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.accesses.sites import declared_mode, describe_dummy
from fortflow.analysis.effects.surroundings import (
    mark_second_names,
    may_halt,
    restores_ieee,
    thread_traits,
)
from fortflow.records import CallForm, Dummy, Sketch, Step, Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import dummies_vary
from fortflow.semantics.procedures import entry_key
from fortflow.source.lines import VARIES
from fortflow.syntax.expressions import Name


@final
class State:
    """What is certainly written: all that is after `step`, and the places in `kills`."""

    def __init__(self, step: int, kills: int, traits: int = 0) -> None:
        self.step = step
        self.kills = kills
        self.traits = traits  # of the blocks that may have run since that step


@final
class Sketcher:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.bits: dict[Place, int] = {}
        self.inside: dict[Place, int] = {}
        self.steps = [Step([], [], -1, [])]
        self.reads = [0]
        self.writes = 0
        self.traits = body.traits
        self.calls: list[CallForm] = []
        self.counts: list[int] = []
        self.latest: dict[str, int] = {}  # among `calls`, by the names in them
        self.call_at = [self.add_call(site.form) for site in body.calls]

    def add_call(self, form: CallForm) -> int:
        names = [target.key for target in form.targets]
        for actual in form.actuals:
            names += actual.places
        key = " ".join(names)
        index = self.latest.get(key, -1)
        if index < 0 or self.calls[index] != form:
            index = self.latest[key] = len(self.calls)
            self.calls.append(form)
            self.counts.append(0)
        self.counts[index] += 1
        return index

    def bit(self, place: Place) -> int:
        index = self.bits.get(place)
        if index is None:
            index = self.bits[place] = len(self.bits)
        return 1 << index

    def all_inside(self, place: Place) -> int:
        mask = self.inside.get(place)
        if mask is None:
            mask = self.bit(place)
            for part in place.parts:
                if part.pointer is None:
                    mask |= self.all_inside(part)
            self.inside[place] = mask
        return mask

    def add_step(self, sources: list[State], call: int) -> State:
        kills = [bits_of(source.kills) for source in sources]
        before = 0
        for source in sources:
            before |= source.traits
        self.steps.append(Step([source.step for source in sources], kills, call, [], before))
        self.reads.append(0)
        return State(len(self.steps) - 1, 0)

    def meet(self, states: list[State]) -> State:
        first, last = states[0], states[-1]
        if len(states) <= 2 and first.step == last.step:
            return State(first.step, first.kills & last.kills, first.traits | last.traits)
        by_step: dict[int, int] = {}
        traits = 0
        for state in states:
            by_step[state.step] = by_step.get(state.step, -1) & state.kills
            traits |= state.traits
        merged = [State(step, kills, traits) for step, kills in by_step.items()]
        return merged[0] if len(merged) == 1 else self.add_step(merged, -1)

    def touch(self, state: State, place: Place, flags: int) -> None:
        if place.variable.traits & places.WILD:
            self.traits |= modes.READS_ANYTHING if flags & READ else 0
            self.traits |= modes.WRITES_ANYTHING if flags & WRITE else 0
        known = summary_places(place)
        if known is None:
            self.traits |= modes.target_traits(flags)
            return
        for each in known:
            if flags & READ:
                self.reads[state.step] |= self.bit(each) & ~state.kills
            if flags & WRITE:
                self.writes |= self.bit(each)
            if flags & KILL and each is place and is_identified(place):
                state.kills |= self.all_inside(place)

    def event(self, state: State, access: Access) -> State:
        place = access.place
        if place is None:
            site = access.site
            return state if site is None else self.add_step([state], self.call_at[site.index])
        if place.variable.traits & places.SUMMARISED or place.pointer is not None:
            for touch in access.given or own_touches(access):
                self.touch(state, touch.place, touch.flags)
        return state

    def run(self, start: State) -> None:
        body = self.body
        dominance = body.dominance()
        outs: list[State | None] = [None] * len(body.blocks)
        for index in dominance.order:
            arriving: list[State] = [start] if index == body.entry else []
            for source in dominance.predecessors[index]:
                if source != dominance.root and not dominance.dominates(index, source):
                    # A loop with two ways in has a source that is not yet done.
                    out = outs[source] or outs[dominance.parent[index]]
                    if out is not None:
                        arriving.append(out)
            state, block = self.meet(arriving), body.blocks[index]
            state.traits |= block.traits & ~modes.STOPS
            for access in block.events:
                state = self.event(state, access)
            outs[index] = state
            goes_back = False  # to a block that is done, which no step will record
            for successor in block.successors:
                goes_back |= outs[successor] is not None
            if block.traits & modes.STOPS or goes_back:
                self.steps[state.step].after |= state.traits | block.traits | modes.GOES_ON
        last = outs[body.exit]
        self.add_step([] if last is None else [last], -1)
        for index, step in enumerate(self.steps):
            step.reads = bits_of(self.reads[index])

    def declared(self, state: State, dummies: list[Name]) -> None:
        """Add what the declarations of a stub say that it does."""
        body, unit = self.body, self.body.unit
        pure = unit.kind == "function" and ("pure" in unit.prefixes or "elemental" in unit.prefixes)
        for name in dummies:
            symbol = body.scope.symbols.get(name.name)
            if symbol is None or symbol.kind != sym.VARIABLE:
                continue
            mode = declared_mode(symbol, pure)
            place = body.variable(symbol, body.scope, symbol.name).data
            if place.descriptor is not None:
                self.touch(state, place.descriptor, mode >> modes.STATUS_SHIFT & modes.DATA)
            self.touch(state, place, mode & modes.DATA)


def is_identified(place: Place) -> bool:
    """Tell whether a place's key means the same storage, whenever and wherever it is used."""
    extent = place.variable.extent
    return place.pointer is None and (extent is None or extent.exact or place.variable.owner != "")


def describe_dummies(body: Body, names: list[Name]) -> list[Dummy]:
    dummies: list[Dummy] = []
    for name in names:
        symbol = body.scope.symbols.get(name.name)
        dummy = Dummy(name.name, 0, -1, -1) if symbol is None else describe_dummy(symbol)
        variable = None if symbol is None else body.variables.get(symbol)
        if symbol is not None and symbol.attributes & sym.VALUE:
            dummy.traits |= modes.COPIED
        elif variable is not None and variable.traits & places.TARGET:
            dummy.traits |= modes.ESCAPES if variable.traits & places.ESCAPED else 0
        dummies.append(dummy)
    return dummies


def sketch(body: Body, stub: bool) -> Sketch:
    unit, scope = body.unit, body.scope
    header = scope.header or unit
    for site in body.calls if scope.library.every_build else []:
        mark_second_names(body, site)
    sketcher = Sketcher(body)
    start = State(0, 0)
    if stub:
        sketcher.declared(start, header.dummies)
    for place in body.located:
        sketcher.touch(start, place, modes.UPDATE)
    for key in body.escapes:
        # An internal procedure that is handed out may be called at any time.
        target = Target(key, key.rpartition(":")[2], 0, [], [])
        form = CallForm([target], [], modes.HANDED_OUT | modes.UNCERTAIN | modes.UNLISTED)
        start = sketcher.add_step([start], sketcher.add_call(form))
    sketcher.run(start)
    # Without dummies, a call may do anything to its actuals, wherever they stand.
    entries = {scope.key: [] if dummies_vary(header) else describe_dummies(body, header.dummies)}
    if unit.binding:
        entries["c:" + unit.binding] = entries[scope.key]
    for entry in unit.entries:
        dummies = [] if entry.line.flags & VARIES else describe_dummies(body, entry.dummies)
        entries[entry_key(scope, entry.name.name)] = dummies
        if entry.binding:
            entries["c:" + entry.binding] = dummies
    traits = sketcher.traits | (modes.HOST if unit.contains else 0) | (modes.STUB if stub else 0)
    traits |= modes.ELEMENTAL if "elemental" in header.prefixes else 0
    traits |= modes.RESTORES_IEEE if traits & modes.IEEE and restores_ieee(unit) else 0
    traits |= thread_traits(body) if scope.library.every_build else 0
    traits |= modes.MAY_HALT if body.detours and may_halt(body) else 0
    keys = [place.key() for place in sketcher.bits]
    writes = bits_of(sketcher.writes)
    steps, calls, counts = sketcher.steps, sketcher.calls, sketcher.counts
    note_initial_values(body)
    bindings, aims = body.bindings, list(body.aims)
    return Sketch(scope.key, entries, traits, keys, steps, writes, calls, bindings, counts, aims)
