"""Follows a variable down the call tree to a statement that reads or writes it.

Invariant: a witness is a statement of the given configuration, or a call whose interface declares
as much, and the arguments along the way do not keep it from running. Every routine that a call may
reach must have one.
"""

from collections.abc import Generator
from enum import Enum, auto
from itertools import islice
from typing import Final, NamedTuple

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import Place, Variable
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.effects.report import place_in
from fortflow.analysis.faults.arguments import (
    aimed_accesses,
    contains,
    has_bodies,
    is_declared,
    touched,
)
from fortflow.analysis.faults.definitions import Definitions
from fortflow.analysis.faults.steps import Steps
from fortflow.analysis.faults.tracking import INTENTS, add_unnamed, is_hidden, is_plain
from fortflow.checks.dataflow.evidence.actuals import dummy_of
from fortflow.checks.dataflow.evidence.callers import Callers, Given
from fortflow.checks.dataflow.evidence.course import ALWAYS, SOMETIMES
from fortflow.checks.dataflow.evidence.hidden_names import HiddenNames
from fortflow.checks.dataflow.evidence.passes import is_active
from fortflow.checks.rule import Hit, Note, note
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature

_SIMPLE: Final = ("integer", "real", "complex", "logical", "character")
MAX_NOTES: Final = 12
MAX_CONTEXTS: Final = 64  # the sets of arguments that one routine is followed with, below a call


class Seek(Enum):
    FIRST_READ = auto()  # one that no write in the callee can come before
    WRITE = auto()
    USE = auto()  # a read or a write


class Witness(NamedTuple):
    unit: Analyses
    access: Access
    level: int  # how surely the last statement runs
    below: "Witness | None"
    last: "Witness | None" = None


# Where an access of a checked file is, as plain data: where its unit begins, its call's number,
# its position there (-1 for the call's marker), and the root and path of a place.
Handle = tuple[int, int, int, str, str]
_Query = tuple[Seek, Analyses, Place, Given]
_Search = Generator[_Query, Witness | None, Witness | None]


def handle(unit: Analyses, access: Access, place: Place) -> Handle:
    site = access.site
    assert site is not None
    position = -1 if access is site.marker else site.arguments.index(access)
    return unit.body.unit.first, site.index, position, place.variable.root(), place.path


class Witnesses:
    """With `wary`, a guard on the state of the program is taken to be shut."""

    def __init__(self, program: Program, wary: bool) -> None:
        self._program = program
        self._wary = wary
        self._origin = ""
        self._callers = Callers(program, wary)
        self._forget()

    def _forget(self) -> None:
        self._found: dict[_Query, Witness | None] = {}
        self._callers.forget()
        self._accesses: dict[tuple[Seek, Place], list[tuple[Access, Place]]] = {}
        self._contexts: dict[Analyses, int] = {}
        self._hidden_names: dict[LoadedFile, HiddenNames] = {}
        self._events: dict[Analyses, dict[Variable, list[Access]]] = {}

    def open(self, hit: Hit, where: Handle) -> tuple[Analyses, Access, Place]:
        first, index, position, root, path = where
        if hit.origin != self._origin:
            self._origin = hit.origin
            self._program.shed(self._forget)
        units = self._program.load(hit.origin).routines[hit.unit]
        unit = next(each for each in units if each.body.unit.first == first)
        site = unit.body.calls[index]
        access = site.marker if position < 0 else site.arguments[position]
        assert access is not None
        if access.place is None:
            add_unnamed(unit.body)
            return unit, access, place_in(unit.flow, root, path)
        return unit, access, access.place.variable.data.follow(path)

    def find(self, seek: Seek, unit: Analyses, access: Access, place: Place) -> Witness | None:
        """Return the first statement below a call that bears out what it may do to a place."""
        if self._is_hidden(unit, place):
            return None
        found = self._search(seek, unit, None, access, place)
        if found is None or found.level == ALWAYS or not self._wary:
            return found
        # A guard may test what the routine only hands on, and all its callers may keep it shut.
        calls = islice(self._callers.arguments(unit), MAX_CONTEXTS)
        is_open = any(self._search(seek, unit, given, access, place) for given in calls)
        return found if is_open else None

    def first(self, seek: Seek, hit: Hit, handles: list[Handle]) -> Witness | None:
        """Return the witness of the first that has one."""
        for each in handles:
            if found := self.find(seek, *self.open(hit, each)):
                return found
        return None

    def _search(
        self, seek: Seek, unit: Analyses, given: Given | None, access: Access, place: Place
    ) -> Witness | None:
        stack: list[tuple[_Query | None, _Search]] = []
        stack.append((None, self._below(seek, unit, given, access, place)))
        result: Witness | None = None
        self._contexts.clear()
        while stack:
            asked, search = stack[-1]
            try:
                query = search.send(result)
            except StopIteration as done:
                result = done.value
                stack.pop()
                if asked is not None:
                    self._found[asked] = result
                continue
            result = self._found.get(query)
            if query not in self._found:
                count = self._contexts[query[1]] = self._contexts.get(query[1], 0) + 1
                if count <= MAX_CONTEXTS:
                    self._found[query] = None  # which ends a recursion
                    stack.append((query, self._within(*query)))
        return result if result and self._callers.course(unit, given).level(access) else None

    def _below(
        self, seek: Seek, unit: Analyses, given: Given | None, access: Access, place: Place
    ) -> _Search:
        site = access.site
        assert site is not None
        if is_declared(unit.flow, site) and _is_promised(seek, unit, access, place):
            return Witness(unit, access, ALWAYS, None)
        weakest: Witness | None = None
        for target in _reached(unit, site, given):
            callees = self._program.definitions(target.key)
            for callee in list(filter(is_active, callees)) or callees:
                inner = self._enter(seek, callee, target, access, place)
                if inner is None or not self._suspects(seek, callee, inner):
                    return None
                passed = self._callers.given(unit, given, site, callee, target, access)
                found = yield seek, callee, inner, passed
                if found is None:
                    return None
                if weakest is None or found.level < weakest.level:
                    weakest = found
        return weakest

    def _enter(
        self, seek: Seek, callee: Analyses, target: Target, access: Access, place: Place
    ) -> Place | None:
        """Return what a place is called in a callee."""
        actual, site = access.place, access.site
        if actual is None or site is None:
            callee.flow.place_named(place.variable.name)  # so that it gets its declaration
            return place_in(callee.flow, place.variable.root(), place.path)
        index = site.arguments.index(access)
        dummy = dummy_of(callee, target, index)
        if dummy is None or dummy.kind != sym.VARIABLE:
            return None
        if not target.positions and dummy_of(callee, target, len(site.arguments) - 1) is None:
            return None  # it takes fewer arguments, so it only stands in for the real one
        if site.form.actuals[index].traits & modes.COARSE:
            return None
        if seek is Seek.FIRST_READ and dummy.attributes & INTENTS == sym.INTENT_OUT:
            return None  # that read is the callee's own fault
        unallocated = actual.descriptor is not None and access.whole and place.pointer is None
        if seek is Seek.FIRST_READ and unallocated and dummy.attributes & sym.OPTIONAL:
            return None  # it may be absent
        if seek is not Seek.FIRST_READ and dummy.attributes & sym.VALUE:
            return None
        data = callee.body.variable(dummy, callee.scope, dummy.name).data
        if place is actual.descriptor:
            return data.descriptor or (data if seek is Seek.FIRST_READ else None)
        return data.follow(place.path[len(actual.path) :]) if contains(actual, place) else data

    def _suspects(self, seek: Seek, unit: Analyses, place: Place) -> list[tuple[Access, Place]]:
        """Return the accesses that may be witnesses or lead to one, whatever the arguments."""
        if (seek, place) not in self._accesses:
            if seek is Seek.FIRST_READ:
                found = self._first_reads(unit, place)
            else:
                flags = modes.WRITE if seek is Seek.WRITE else modes.UPDATE
                found = self._touches(unit, place, flags)
            self._accesses[seek, place] = found
        return self._accesses[seek, place]

    def _within(self, seek: Seek, unit: Analyses, place: Place, given: Given) -> _Search:
        course = self._callers.course(unit, given)
        best: Witness | None = None
        for access, part in self._suspects(seek, unit, place):
            level = course.level(access)
            if level < SOMETIMES or (best is not None and level <= best.level):
                continue
            below = None
            if access.site is not None and not _is_own(access, seek):
                narrow = place if contains(part, place) else part
                below = yield from self._below(seek, unit, given, access, narrow)
                if below is None:
                    continue
                level = min(level, below.level)
                below = None if below.access is access else below
            if best is None or level > best.level:
                best = Witness(unit, access, level, below, below and (below.last or below))
            if level == ALWAYS:
                break
        return best

    def _hidden(self, unit: Analyses) -> set[str]:
        if unit.file not in self._hidden_names:
            self._hidden_names[unit.file] = HiddenNames(unit.file)
        return self._hidden_names[unit.file].of(unit)

    def _is_hidden(self, unit: Analyses, place: Place) -> bool:
        """A directive may give the routine a private copy, and a branch another declaration."""
        data, hidden = place.variable.data, self._hidden(unit)
        if data.symbol is None:
            return data.name in hidden
        return is_hidden(data.symbol, data.name, unit.scope, hidden)

    def _first_reads(self, unit: Analyses, place: Place) -> list[tuple[Access, Place]]:
        variable = place.variable
        if variable.data.symbol and not is_plain(variable, unit.body, self._hidden(unit)):
            return []
        found = Definitions(Steps(unit.flow, [variable], True), False)
        steps = found.certain + (found.circular if not found.updaters else [])
        steps += [step for step in found.circular if found.updaters.get(variable) == [step]]
        reads = [(step.access, step.place) for step in steps if _overlap(step.place, place)]
        return sorted(reads, key=lambda read: read[0].order)

    def _touches(self, unit: Analyses, place: Place, flags: int) -> list[tuple[Access, Place]]:
        flow, variable = unit.flow, place.variable
        if self._is_hidden(unit, place):
            return []
        if unit not in self._events:
            events = self._events[unit] = {}
            live = unit.body.dominance().live
            for index, block in enumerate(unit.body.blocks):
                for event in block.events if live[index] else []:
                    if event.place is not None:
                        events.setdefault(event.place.variable, []).append(event)
        found = [
            (event, part)
            for event in self._events[unit].get(variable, [])
            for part in touched(flow, event, flags)
            if _overlap(part, place)
        ]
        is_aimed_at = variable.traits & places.TARGET and variable.traits & places.ESCAPED
        for event, aim in aimed_accesses(unit.body).items() if is_aimed_at else ():
            assert event.place is not None
            pointer = event.place.variable.data
            if contains(place, aim) and not self._is_hidden(unit, pointer):
                found += [(event, part) for part in touched(flow, event, flags, pointer)]
        for entry in flow.solver.table.by_root.get(variable.root(), []):
            part = variable.data.follow(entry.path)
            for site in unit.body.sites if _overlap(part, place) and not part.pointer else []:
                outcome = flow.outcomes[site.index]
                if (
                    outcome.writes | (outcome.reads if flags & modes.READ else 0)
                ) >> entry.index & 1:
                    found.append((site.marker, part))
        return found


def _reached(unit: Analyses, site: Site, given: Given | None) -> list[Target]:
    """Return the routines that a call may reach, or none if one is out of sight."""
    targets = site.form.targets
    if has_bodies(unit.flow, site):
        return targets
    if len(targets) != 1 or site.form.traits & modes.DOUBTFUL:
        return []
    slot = targets[0]
    key = dict(given or ()).get(slot.key)
    if not isinstance(key, str) or not slot.traits & modes.CALLBACK:
        return []
    return [Target(key, key.rpartition("::")[2], 0, slot.positions, slot.declared)]


def _overlap(one: Place, other: Place) -> bool:
    return contains(one, other) or contains(other, one)


def _is_promised(seek: Seek, unit: Analyses, access: Access, place: Place) -> bool:
    """Tell whether the interface of a routine without a body says that it does so."""
    site = access.site
    symbol = None if site is None else find(unit.scope, site.name)
    interface = None if symbol is None else signature(symbol)
    if site is None or interface is None or access.place is None:
        return False
    position = position_of(site.form.targets[0], site.arguments.index(access))
    if not 0 <= position < len(interface.dummies):
        return False
    dummy = interface.dummies[position]
    if seek is not Seek.FIRST_READ:
        return dummy.attributes & sym.INTENT_OUT != 0
    # An array or a structure is often there only to fill the place.
    plain = dummy.rank == 0 and type_of(dummy).base in _SIMPLE and place is access.place
    taken = dummy.attributes & (INTENTS | sym.ALLOCATABLE | sym.POINTER) == sym.INTENT_IN
    if dummy.attributes & sym.OPTIONAL and place.descriptor is not None:
        return False
    return plain and (taken or dummy.attributes & sym.VALUE != 0)


def _is_own(access: Access, seek: Seek) -> bool:
    """Tell whether an argument is written whatever is called, as by intrinsic assignment."""
    return seek is not Seek.FIRST_READ and access.mode & modes.WRITE != 0


def trail(witness: Witness, verb: str) -> list[Note]:
    """Return the calls that lead to the statement, and then the statement."""
    steps: list[Witness] = []
    step: Witness | None = witness
    while step is not None and len(steps) < MAX_NOTES - 1:
        steps.append(step)
        step = step.below
    steps += [] if step is None else [step.last or step]
    notes = []
    for each in steps:
        access, site = each.access, each.access.site
        routine = each.unit.body.unit.name.name
        if each.below is None and site is not None and not access.mode & modes.WRITE:
            text = f"the interface of `{site.name}` says that it {verb} it"
        elif each.below is None or site is None:
            text = f"`{routine}` {verb} it here" + (f", as `{access.name}`" if access.place else "")
        elif access.place is None:
            text = f"`{routine}` calls `{site.name}`"
        else:
            text = f"`{routine}` passes it on to `{site.name}`"
        notes.append(note(each.unit.file, access.stmt.line, access.offset, text))
    return notes
