"""What holds the traced value in one routine, and what an access has to do with it.

Invariant: two places that may share storage either match by name or are possible aliases. No
place is added to a variable, so a trace changes no other answer.
"""

from typing import Final, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Place, Variable, marker_of, read_root
from fortflow.analysis.effects.table import Table
from fortflow.analysis.flow.aliases import (
    is_addressable,
    is_exposed,
    is_indirect,
    is_leaf_component,
    may_alias,
    overwrites,
    share_extent,
    targets_of,
)
from fortflow.analysis.tracing.paths import (
    APART,
    DESCRIBED,
    HOLDS,
    SAME,
    UNRELATED,
    WITHIN,
    Relation,
    joined,
    name_in,
    relate,
)
from fortflow.semantics.lookup import find_component

UNNAMED: Final = "(pointer target)"
_UNNAMED_TRAITS: Final = places.TARGET | places.ESCAPED | places.OUTLIVES


@final
class Match:
    """How a touched place lies to a holder. Each relation is one way in which it may."""

    def __init__(self, own: Relation, others: list[Relation], aliased: bool) -> None:
        self.own = own  # by their own names. Only this one lets a write hide earlier ones
        self.relations = others if own.kind == APART else [own, *others]
        self.aliased = aliased  # no name shows it, but they may overlap

    def is_held(self) -> bool:
        return self.own.kind == HOLDS or self.own.kind == DESCRIBED


NO_MATCH: Final = Match(UNRELATED, [], False)
ALIASED: Final = Match(UNRELATED, [], True)


@final
class Bits:
    """The places of a solver's table that concern a holder."""

    def __init__(self, count: int) -> None:
        self.count = count  # of the table's entries, when these were worked out
        self.named = 0
        self.replacing = 0
        self.moving = 0
        self.aliased = 0


@final
class Holder:
    """A place, or with the name `UNNAMED`, whatever a pointer to such a place may reach."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.variable = place.variable
        self.path = place.path
        self.is_unnamed = place.variable.name == UNNAMED and not place.variable.owner
        self.is_addressable = is_addressable(place)
        self.is_exposed = is_exposed(place) and not self.is_unnamed
        self.has_other_names = self.is_addressable or place.variable.extent is not None
        self.targets = resolved(place)
        self.matches: dict[Place, Match] = {}
        self.known_bits = Bits(-1)

    def rest(self) -> str:
        """Return its path within its variable."""
        return "@" if self.path == "@" else self.path[len(self.variable.data.path) :]

    def named_match(self, touched: Place) -> Match:
        """Do as `match` does, but look for no aliases."""
        variable = touched.variable
        if (
            variable is not self.variable
            and (variable.extent is None or self.variable.extent is None)
            and not (variable.traits | self.variable.traits) & places.TRACKED
        ):
            return NO_MATCH
        return self.match(touched)

    def match(self, touched: Place) -> Match:
        if touched.variable is not self.variable and not self.has_other_names:
            return NO_MATCH
        found = self.matches.get(touched)
        if found is None:
            found = self.matches[touched] = self.compare(touched)
        return found

    def compare(self, touched: Place) -> Match:
        own = by_name(touched, self.place)
        if own.kind != APART:
            if touched.variable is self.variable:
                return Match(own, [], False)
            return Match(own if overwrites(touched, self.variable) else UNRELATED, [own], False)
        others: list[Relation] = []
        aliased = self.is_aimed_by(touched)
        for mine in resolved(touched):
            for theirs in self.targets:
                relation = by_name(mine, theirs)
                if relation.kind != APART:
                    others.append(relation)
                elif not aliased:
                    aliased = may_alias(mine, theirs) or (
                        may_have_moved(mine, theirs) and may_alias(touched, self.place)
                    )
        if others:
            return Match(UNRELATED, others, aliased)
        return ALIASED if aliased else NO_MATCH

    def is_aimed_by(self, touched: Place) -> bool:
        """Tell whether it may be, under another name, the descriptor of a pointer on the way."""
        if not touched.is_descriptor or touched.outer is None or not is_addressable(touched):
            return False
        name = name_in(touched.path.rpartition("%")[2])
        return any(f"%{name}>" in each.path for each in self.targets)

    def bits(self, table: Table) -> Bits:
        if self.known_bits.count != len(table.entries):
            self.known_bits = Bits(len(table.entries))
            for target in self.targets:
                add_bits(self.known_bits, table, target, target is self.place)
        return self.known_bits


def may_have_moved(one: Place, other: Place) -> bool:
    is_moved = (one.variable.traits | other.variable.traits) & places.MOVED != 0
    return is_moved and (one.variable is not other.variable or bool(one.guards and other.guards))


def by_name(touched: Place, asked: Place) -> Relation:
    if touched.variable is asked.variable:
        return relate(touched.path, asked.path)
    if not share_extent(touched.variable, asked.variable):
        return UNRELATED
    return SAME if overwrites(touched, asked.variable) else WITHIN


def add_bits(bits: Bits, table: Table, place: Place, is_own: bool) -> None:
    variable = place.variable
    may_replace = is_own and not variable.traits & places.VOLATILE
    reach = table.addressable if is_indirect(place) else table.indirect
    for entry in table.by_root.get(variable.root(), []):
        relation, bit = relate(entry.path, place.path), 1 << entry.index
        bits.named |= bit if relation.overlaps() or relation.replaces() else 0
        bits.replacing |= bit if may_replace and relation.replaces() else 0
        bits.moving |= bit if relation.moves() else 0
        if relation.kind != APART or not may_alias(part(variable, entry.path), place):
            reach &= ~bit
    bits.aliased |= reach if is_addressable(place) else 0
    extent = variable.extent
    for root in [] if extent is None else table.by_block.get(extent.block, []):
        neighbour = read_root(root, "")
        if root != variable.root() and share_extent(neighbour, variable):
            covers = may_replace and overwrites(neighbour.data, variable)
            for entry in table.by_root[root]:
                bits.named |= 1 << entry.index
                bits.replacing |= 1 << entry.index if covers and not entry.path else 0


def resolved(place: Place) -> list[Place]:
    """Return what a place may be if it lies behind a local pointer, and else the place."""
    data = place.variable.data
    targets = None if place.pointer is None else targets_of(data)
    if not targets:
        return [place]
    rest = relate(data.path, place.path).rest
    return [part(each.variable, joined(each.path, rest)) for each in targets]


def part(variable: Variable, path: str) -> Place:
    """Return the place at a path. One that the routine does not name is made, but not added."""
    place = variable.data
    for step in path.split("%")[1:]:
        name = name_in(step)
        known = place.known(name) or place.known(name + ">") or place.known(name + "?")
        place = known or new_component(place, name, step[len(name) :].rstrip("@"))
    if not path.endswith("@"):
        return place
    if place.descriptor is not None:
        return place.descriptor
    descriptor = Place(variable, joined(place.path, "@"), place.name, place.outer)
    descriptor.is_descriptor, descriptor.symbol = True, place.symbol
    return descriptor


def new_component(outer: Place, name: str, marker: str) -> Place:
    derived = outer.type().derived
    symbol = None if derived is None else find_component(derived, name)
    marker = marker if symbol is None else marker_of(symbol)
    place = Place(outer.variable, f"{outer.path}%{name}{marker}", f"{outer.name}%{name}", outer)
    place.symbol = symbol
    if marker:
        place.pointer = place
    return place


def unnamed_like(place: Place) -> Holder:
    """Return a holder that is an alias of all that the place may be an alias of."""
    traits = _UNNAMED_TRAITS | place.variable.traits & places.PUNNED
    data = Variable(UNNAMED, "", traits, ">" if is_indirect(place) else "").data
    if is_leaf_component(place):
        name = place.name.rpartition("%")[2]
        data = Place(data.variable, f"{data.path}%{name}", f"{UNNAMED}%{name}", data)
    data.symbol, data.is_descriptor = place.symbol, place.is_descriptor
    return Holder(data)


def unnamed_anything() -> Holder:
    return Holder(Variable(UNNAMED, "", _UNNAMED_TRAITS | places.PUNNED, ">").data)
