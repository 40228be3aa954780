"""Whether two places that pointers may join are known, or said, to be different storage.

Invariant: "apart" is certain, if no code out of sight aims a pointer component.
"""

from typing import final

from fortflow.analysis.accesses import aims, places
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.effects.pointers import ALLOCATED, ANYWHERE, SLICED, UNSHARED, Pointers
from fortflow.analysis.flow.aliases import may_alias, targets_of
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.trust import Trust
from fortflow.semantics import symbols as sym
from fortflow.syntax.expressions import Range


@final
class Apart:
    def __init__(self, pointers: Pointers | None, trust: Trust) -> None:
        self.pointers = pointers
        self.trust = trust

    def are_apart(self, one: Place, other: Place) -> bool:
        """For two places that are not in one target, or in one variable beside it."""
        for mine, theirs in ((one, other), (other, one)):
            if self.is_allocated(mine) and self.is_elsewhere(mine, theirs):
                self.lean_on(mine)
                return True
        return self.trust.waives(reasons.ALIAS, one.name, other.name)

    def is_its_own(self, place: Place) -> bool:
        """Tell whether the elements of an array of structures each have a target to themselves."""
        if self.kind(place) == UNSHARED and place.outer and not place.outer.pointer:
            self.lean_on(place)
            return True
        return self.trust.waives(reasons.ALIAS, place.name)

    def are_in_step(self, one: Place, other: Place, key: str) -> bool:
        """Tell whether two components overlap only in like elements, in the routine `key`."""
        if self.kind(one) != SLICED or self.kind(other) != SLICED:
            return False
        mine, theirs = one.variable.data, other.variable.data
        if one.outer is not mine or other.outer is not theirs or mine.pointer or theirs.pointer:
            return False
        if mine is not theirs and not (
            self.counts_from_one(mine, key) and self.counts_from_one(theirs, key)
        ):
            return False
        self.lean_on(one)
        self.lean_on(other)
        return True

    def counts_from_one(self, array: Place, key: str) -> bool:
        """Tell whether its subscripts are those that its structures were allocated with."""
        symbol = array.symbol
        if symbol is None or symbol.rank != 1 or self.pointers is None:
            return False
        if symbol.attributes & sym.ALLOCATABLE:
            return True
        is_dummy = array.variable.owner == key and array.variable.traits & places.DUMMY != 0
        extent = symbol.shape[0] if symbol.shape else None
        starts_at_one = not isinstance(extent, Range) or extent.low is None
        return is_dummy and starts_at_one and self.pointers.gets_whole(key, symbol.name)

    def is_allocated(self, place: Place) -> bool:
        return self.kind(place) in (ALLOCATED, UNSHARED)

    def kind(self, place: Place) -> int:
        is_component = place.pointer is place and place.outer is not None
        return self.pointers.kind(place) if is_component and self.pointers else ANYWHERE

    def is_elsewhere(self, allocated: Place, other: Place) -> bool:
        if other.is_descriptor or other.variable.traits & places.PUNNED:
            return other.is_descriptor
        if other.pointer is not other:
            is_inside = other.outer is not None and other.type().derived is None
            is_named = other.pointer is None and not other.variable.traits & places.DUMMY
            return is_inside or is_named
        if other.outer is None:
            targets = targets_of(other)
            return targets is not None and all(self.is_elsewhere(allocated, x) for x in targets)
        if not self.is_allocated(other):
            return False
        if aims.pointer_key(other) != aims.pointer_key(allocated):
            self.lean_on(other)
            return True
        mine, theirs = allocated.status(), other.status()
        is_one = mine is theirs or may_alias(mine, theirs)
        if mine.variable is not theirs.variable:  # one structure may be passed twice
            is_one |= (mine.variable.traits | theirs.variable.traits) & places.DUMMY != 0
        return self.kind(other) != ALLOCATED and not is_one

    def lean_on(self, place: Place) -> None:
        self.trust.unaimed.add(aims.pointer_key(place))
