"""A routine as accesses on a control-flow graph.

Invariant: every run of the routine is a path through the blocks, and does to variables no
more than the events on that path say. What a call does is left open: `Flow` fills it in.
Blocks are numbered, and filled, in the order of the text.
"""

from typing import Final, final

from fortflow.analysis.accesses.modes import (
    DATA,
    KILL,
    READ,
    STATUS,
    STATUS_SHIFT,
)
from fortflow.analysis.accesses.places import (
    ANY_LENGTH,
    TARGET,
    VOLATILE,
    WILD,
    Place,
    Variable,
    make_variable,
)
from fortflow.analysis.flow.dominance import Dominance
from fortflow.records import Aim, CallForm
from fortflow.semantics.constants import type_of
from fortflow.semantics.symbols import ASSOCIATE, UNKNOWN_TYPE, Scope, Symbol, Type
from fortflow.source.branches import Group
from fortflow.syntax.declarations import Unit
from fortflow.syntax.statements import Stmt

GUARD: Final = 8  # in a touch: the descriptor is read only to find the data


@final
class Touch:
    """What an access does to one place."""

    def __init__(self, place: Place, flags: int) -> None:
        self.place = place
        self.flags = flags & ~KILL if place.variable.traits & (VOLATILE | ANY_LENGTH) else flags


@final
class Access:
    def __init__(
        self, name: str, stmt: Stmt, offset: int, symbol: Symbol | None, place: Place | None
    ) -> None:
        self.name = name
        self.stmt = stmt
        self.offset = offset
        self.symbol = symbol
        self.place = place  # None for what has no storage, and for the marker of a call
        self.mode = 0
        self.whole = True  # it names all of its place
        self.implicit = False
        self.declares = ""
        self.site: Site | None = None  # the call that it is an argument or the marker of
        self.block = -1
        self.order = -1  # among the routine's events
        self.given: list[Touch] | None = None  # what it does, where a mode cannot say
        self.touches: list[Touch] | None = None  # remembered by `Flow`
        self.twin: Access | None = None  # a hidden event that continues it, both ways

    def type(self) -> Type:
        """Return the type of what it names, which a type guard may know better than its place."""
        symbol = self.symbol
        if symbol is not None and symbol.attributes & ASSOCIATE and "%" not in self.name:
            return type_of(symbol)
        return UNKNOWN_TYPE if self.place is None else self.place.type()


def own_touches(access: Access) -> list[Touch]:
    """Return what an access does, apart from what a callee does to it."""
    place = access.place
    if place is None:
        return []
    mode = access.mode
    touches: list[Touch] = []
    for guard in place.guards:
        if guard is not place.descriptor:
            touches.append(Touch(guard, READ | GUARD))
        elif mode & STATUS:
            flags = mode >> STATUS_SHIFT & DATA
            touches.append(Touch(guard, flags if access.whole else flags & ~KILL))
        elif mode & DATA:
            touches.append(Touch(guard, READ | GUARD))
    if mode & DATA:
        touches.append(Touch(place, mode & DATA if access.whole else mode & DATA & ~KILL))
    return touches


@final
class Site:
    """A call. Its arguments and its marker are consecutive events that happen at once."""

    def __init__(self, name: str, stmt: Stmt, offset: int, form: CallForm) -> None:
        self.name = name
        self.stmt = stmt
        self.offset = offset
        self.form = form
        self.arguments: list[Access | None] = []
        self.marker = Access(name, stmt, offset, None, None)  # stands for what it does unseen
        self.index = 0  # in `Body.calls`


@final
class Block:
    def __init__(self, label: str) -> None:
        self.label = label
        self.events: list[Access] = []
        self.successors: list[int] = []
        self.statements: list[Stmt] = []
        self.traits = 0  # its I/O and hidden state, and STOPS for a stop that is no failure


@final
class Point:
    """The moment before event `index` of a block."""

    def __init__(self, block: int, index: int) -> None:
        self.block = block
        self.index = index


@final
class Body:
    def __init__(self, scope: Scope, unit: Unit) -> None:
        self.scope = scope
        self.unit = unit
        self.accesses: list[Access] = []
        self.sites: list[Site] = []
        self.calls: list[Site] = []  # the sites, and what acts like a call without being one
        self.blocks: list[Block] = []
        self.entry = 0
        self.exit = 0
        self.variables: dict[Symbol, Variable] = {}
        self.starts: list[Point] = []  # of each statement of the unit's body
        self.ends: list[Point] = []
        self.scopes: list[Scope] = []  # the innermost one that each statement stands in
        self.branches: dict[int, Point] = {}  # where a statement branches, if not at its end
        self.conditionals: dict[Group, tuple[Point, Point]] = {}  # before and after each `#if`
        self.detours: set[tuple[int, int]] = set()  # edges that only other builds take
        self.bypasses: set[tuple[int, int]] = set()  # they only keep writes from being certain
        self.traits = 0  # I/O, STOP and hidden state
        self.effects: list[tuple[Stmt, int]] = []  # the traits of each statement that has any
        self.effect_blocks: list[int] = []  # where each of those is
        self.aims: dict[Aim, None] = {}
        self.escapes: list[str] = []  # internal procedures that an unknown call may reach
        self.bindings: list[tuple[str, str]] = []
        self.located: list[Place] = []  # what LOC makes a target, unknown to other routines
        self.has_wild_pointee = False  # then each variable is taken as a target
        self.dominators: Dominance | None = None

    def variable(self, symbol: Symbol, user: Scope, name: str) -> Variable:
        variable = self.variables.get(symbol)
        if variable is None:
            variable = self.variables[symbol] = make_variable(symbol, user, self.scope)
            for place in variable.places:
                place.name = name
            if self.has_wild_pointee or variable.traits & WILD:
                for each in [variable] if self.has_wild_pointee else list(self.variables.values()):
                    each.root()  # summaries go on knowing it by its declaration
                    each.traits |= TARGET
                self.has_wild_pointee = True
        return variable

    def dominance(self) -> Dominance:
        if self.dominators is None:
            self.dominators = Dominance([block.successors for block in self.blocks])
        return self.dominators
