"""How each unit lays out its COMMON blocks, as plain data to compare.

Invariant: two layouts differ only if they do so in the usual build, within the part of each whose
types and sizes are known.
"""

from typing import NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.checks.dataflow.evidence.interfaces import (
    Item,
    declared_item,
    is_parsed,
    proviso,
    spelled,
    type_clash,
)
from fortflow.checks.dataflow.evidence.passes import is_active
from fortflow.checks.rule import Spot, spot_of
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import width_in
from fortflow.semantics.layout import size_with
from fortflow.source.lines import INACTIVE, Line
from fortflow.syntax.declarations import Grouping


class Member(NamedTuple):
    item: Item
    start: int  # in bytes
    stop: int


class Layout(NamedTuple):
    members: tuple[Member, ...]
    is_complete: bool


class Declared(NamedTuple):
    """One block in one unit."""

    block: str
    layout: Layout
    spot: Spot
    unit: str
    inputs: frozenset[str]  # the members that the unit reads, and never sets itself


def statements_of(unit: Analyses) -> dict[str, tuple[Line, int]]:
    """Return where each block of a unit is first named."""
    found: dict[str, tuple[Line, int]] = {}
    own = unit.scope.unit
    if own is not None and unit.scope.commons and is_active(unit) and is_parsed(unit):
        for stmt in own.declarations:
            if isinstance(stmt, Grouping) and stmt.verb == "common":
                for name, _ in [] if stmt.line.flags & INACTIVE else stmt.groups:
                    found.setdefault(name.name, (stmt.line, name.start))
    return found


def declared_in(file: LoadedFile) -> list[Declared]:
    found: list[Declared] = []
    layouts: dict[Layout, Layout] = {}  # equal ones are sent once
    for unit in [] if file.parsed.input.stub else file.units:
        statements = statements_of(unit)
        inputs = _inputs(unit) if statements else frozenset()
        for block, (line, offset) in statements.items():
            layout = _layout(unit.scope, unit.scope.commons.get(block, []))
            layout = layouts.setdefault(layout, layout)
            found.append(
                Declared(block, layout, spot_of(file, line, offset), unit.scope.key, inputs)
            )
    return found


def _layout(scope: sym.Scope, symbols: list[sym.Symbol]) -> Layout:
    members: list[Member] = []
    start = 0
    for symbol in symbols:
        item, size = declared_item(symbol), size_with(symbol, width_in(symbol, 0))
        if not item.base or size < 0 or symbol.attributes & sym.POINTER or scope.doubtful:
            return Layout(tuple(members), False)
        if start % max(item.kinds[0], 1):  # compilers differ on whether to pad
            return Layout(tuple(members), False)
        members.append(Member(item, start, start + size))
        start += size
    return Layout(tuple(members), not scope.open and not scope.equivalences)


def _inputs(unit: Analyses) -> frozenset[str]:
    read: set[str] = set()
    written: set[str] = set()
    for access in unit.body.accesses:
        place = access.place
        if place is not None and place.variable.extent is not None and not access.declares:
            is_read = access.site is None and access.mode & modes.DATA == modes.READ
            (read if is_read else written).add(place.variable.name)
    return frozenset(read - written)


def difference(own: Declared, other: Declared) -> str:
    """Return how a declaration is at odds with another, or nothing."""
    ours, theirs = own.layout.members, other.layout.members
    others = {each.item.name for each in theirs}
    names = {each.item.name for each in ours}
    for one, two in _overlapping(ours, theirs):
        name, rival = one.item.name, two.item.name
        is_shared = name in others or rival in names or name in own.inputs or rival in other.inputs
        # Units that each fill a block for themselves may give it any types.
        if is_shared and type_clash(_as_real(one.item), _as_real(two.item)):
            types = spelled(one.item, two.item), spelled(two.item, one.item)
            found = f"has {types[0]} `{name}` where others have {types[1]} `{rival}`"
            return found + proviso(one.item, two.item)
        is_alike = (one.start, one.stop) == (two.start, two.stop)
        if is_alike and name != rival and name in others and rival in names:
            return f"has `{name}` where others have `{rival}`"
    has_size = own.block and own.layout.is_complete and other.layout.is_complete
    if has_size and ours and theirs and ours[-1].stop != theirs[-1].stop:
        return f"has {ours[-1].stop} bytes, where others have {theirs[-1].stop}"
    return ""


def _as_real(item: Item) -> Item:
    """A complex number is two reals."""
    return item._replace(base="real") if item.base == "complex" else item


def _overlapping(
    ours: tuple[Member, ...], theirs: tuple[Member, ...]
) -> list[tuple[Member, Member]]:
    found: list[tuple[Member, Member]] = []
    left = right = 0
    while left < len(ours) and right < len(theirs):
        one, two = ours[left], theirs[right]
        if max(one.start, two.start) < min(one.stop, two.stop):
            found.append((one, two))
        left += one.stop <= two.stop
        right += two.stop <= one.stop
    return found
