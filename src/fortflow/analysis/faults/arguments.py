"""What a routine's calls may do to their arguments, where that may break a promise.

These are suspicions. They rest on what a callee may do, which its body has yet to bear out.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.body import GUARD, Access, Body, Site
from fortflow.analysis.accesses.modes import UPDATE, WRITE
from fortflow.analysis.accesses.places import Place, Variable, is_null
from fortflow.analysis.faults.tracking import INTENTS
from fortflow.analysis.flow.queries import Flow
from fortflow.semantics import symbols as sym
from fortflow.syntax.statements import PointerAssignment
from fortflow.syntax.walk import action_of

MAX_WAYS: Final = 64  # to one variable in one call, that each further way is compared with


def has_bodies(flow: Flow, site: Site) -> bool:
    """Tell whether it is known what a call reaches, and all of that can be seen."""
    form = site.form
    if form.traits & modes.DOUBTFUL or not form.targets:
        return False
    return all(flow.solver.definitions(target.key) for target in form.targets)


def is_declared(flow: Flow, site: Site) -> bool:
    """Tell whether a call reaches one routine that has no body, and whose interface is trusted."""
    targets, solver = site.form.targets, flow.solver
    if len(targets) != 1 or site.form.traits & modes.DOUBTFUL or solver.distrust_intent:
        return False
    return bool(targets[0].declared) and not solver.definitions(targets[0].key)


def is_placeholder(body: Body) -> bool:
    """Tell whether a routine ignores all of several inputs, as a stand-in for another does."""
    dummies = (body.scope.header or body.unit).dummies
    if len(dummies) < 2 or body.unit.contains:
        return False
    inputs = 0
    for dummy in dummies:
        own = body.scope.symbols.get(dummy.name)
        inputs += own is not None and own.attributes & INTENTS == sym.INTENT_IN
    for access in body.accesses:
        symbol = access.symbol
        if symbol is None or not symbol.attributes & sym.DUMMY or access.declares:
            continue
        if inputs < 2 or symbol.attributes & INTENTS == sym.INTENT_IN:
            return False
    return True


def protected_writes(flow: Flow) -> list[tuple[Access, list[Place]]]:
    """Return each INTENT(IN) argument that a callee may write, with the parts that it may."""
    found: list[tuple[Access, list[Place]]] = []
    aims: dict[Access, Place] | None = None
    for site in flow.body.sites:
        for access in site.arguments:
            place = None if access is None else access.place
            if access is None or place is None:
                continue
            if aims is None and place.variable.sources:
                aims = aimed_accesses(flow.body)
            aim = None if aims is None else aims.get(access)
            symbol = (aim or place).variable.data.symbol
            if symbol is None or symbol.attributes & INTENTS != sym.INTENT_IN:
                continue
            written = touched(flow, access, WRITE, None if aim is None else place.variable.data)
            if written and (has_bodies(flow, site) or is_declared(flow, site)):
                found.append((access, written))
    return found


def aimed_accesses(body: Body) -> dict[Access, Place]:
    """Return the accesses through a local pointer that has one target for certain, with that."""
    found: dict[Access, Place] = {}
    aimed: dict[Variable, int] = {}  # the block of its last pointer assignment so far
    for block in body.blocks:
        for event in block.events:
            pointer = None if event.place is None else event.place.variable
            if pointer is None or len(pointer.sources) != 1:
                continue
            kept = pointer.traits & (places.TRACKED | places.FRESH) == places.TRACKED
            stmt, target = action_of(event.stmt), pointer.sources[0]
            if not kept or target.pointer is not None:
                continue
            if event.mode & modes.STATUS_WRITE:
                aimed.pop(pointer, None)
                if isinstance(stmt, PointerAssignment) and not is_null(stmt.value):
                    aimed[pointer] = event.block
            elif pointer in aimed and body.dominance().dominates(aimed[pointer], event.block):
                found[event] = target
    return found


def touched(flow: Flow, access: Access, flags: int, pointer: Place | None = None) -> list[Place]:
    """Return the parts that an access may touch in these ways, of its own or `pointer`'s data."""
    return [
        touch.place
        for touch in flow.touches(access)
        if touch.flags & flags and not touch.flags & GUARD and touch.place.pointer is pointer
    ]


def may_write(flow: Flow, access: Access) -> bool:
    return any(touch.flags & WRITE for touch in flow.touches(access))


def contains(outer: Place, inner: Place) -> bool:
    place: Place | None = inner
    while place is not None and place is not outer:
        place = place.outer
    return place is not None


@final
class Overlap:
    """One callee may write `written` through one access, and use `used` through the other."""

    def __init__(self, writer: Access, written: Place, user: Access, used: Place) -> None:
        self.writer = writer  # either may be the call's marker
        self.written = written
        self.user = user
        self.used = used


def overlaps(flow: Flow) -> list[Overlap]:
    """Return the pairs of ways in which calls reach one variable, whatever the subscripts."""
    found: list[Overlap] = []
    for site in flow.body.sites:
        if not has_bodies(flow, site):
            continue
        earlier: dict[Variable, list[tuple[Access, Place, int]]] = {}
        for access in site.arguments:
            place = None if access is None else access.place
            if access is None or place is None:
                continue
            ways = earlier.get(place.variable)
            if ways is None:
                ways = earlier[place.variable] = unseen_ways(flow, site, place.variable)
            count = len(ways)
            for touch in flow.touches(access):
                here, flags = touch.place, touch.flags & UPDATE
                if here.pointer is not place.pointer or here.is_descriptor:
                    continue
                for index in range(max(count - MAX_WAYS, 0), count):
                    other, there, theirs = ways[index]
                    if here.pointer is not there.pointer:
                        continue
                    if contains(here, there) or contains(there, here):
                        if flags & WRITE:
                            found.append(Overlap(access, here, other, there))
                        if theirs & WRITE:
                            found.append(Overlap(other, there, access, here))
                ways.append((access, here, flags))
    return found


def unseen_ways(flow: Flow, site: Site, variable: Variable) -> list[tuple[Access, Place, int]]:
    """Return what a callee does to a variable under that variable's own name."""
    ways: list[tuple[Access, Place, int]] = []
    if variable.traits & (places.EXPOSED | places.CAPTURED):
        outcome = flow.outcomes[site.index]
        for entry in flow.solver.table.by_root.get(variable.root(), []):
            flags = (outcome.reads >> entry.index & 1) | (outcome.writes >> entry.index & 1) * WRITE
            if flags:
                place = variable.data.follow(entry.path)
                if place.pointer is None and not place.is_descriptor:
                    ways.append((site.marker, place, flags))
    return ways


@final
class Usage:
    """What a routine may do to one of its dummies."""

    def __init__(self) -> None:
        self.written = False  # its own storage, and for a pointer its association
        self.unknown = False  # something that we cannot see gets it
        self.passed: list[Access] = []  # as an argument


def usages(flow: Flow, dummies: list[Variable]) -> dict[Variable, Usage]:
    """Return what the routine's own statements, and the calls that get them, do to variables."""
    found = {variable: Usage() for variable in dummies}
    for block in flow.body.blocks:
        for event in block.events:
            place, site = event.place, event.site
            usage = None if place is None else found.get(place.variable)
            if usage is None:
                continue
            written = False
            for touch in flow.touches(event):
                written |= touch.flags & WRITE != 0 and touch.place.pointer is None
                usage.unknown |= touch.flags & WRITE != 0 and "?" in touch.place.path
            if site is not None:
                usage.passed.append(event)
            if written and site is not None and is_guessed(flow, site):
                usage.unknown = True
            else:
                usage.written |= written
    return found


def is_guessed(flow: Flow, site: Site) -> bool:
    """Tell whether what a call writes may come from knowing nothing of some routine."""
    if has_bodies(flow, site):
        outcome = flow.outcomes[site.index]
        return outcome.missing != 0 or bool(outcome.slots)
    return not all(
        target.declared and not target.traits & modes.UNSEEN for target in site.form.targets
    )
