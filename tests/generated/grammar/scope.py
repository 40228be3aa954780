"""What the generator knows at one point of a procedure.

Invariant: what is in `defined` has a value on every path to here, and no statement is kept that
may write a storage class in `frozen`.
"""

from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from ..tree import INTEGER, Block, Procedure, Ref, effects, find

MAX_COST = 1500


class Unfit(Exception):
    """What was chosen cannot be made here. Another choice is tried."""


def require(condition):
    if not condition:
        raise Unfit


@dataclass
class World:
    """The choices that hold for a whole program. Each has a few features, so that they meet."""

    flavour: str  # of its plain derived type
    specials: list  # what a dummy may be, or "" for a plain one
    common: str
    common_share: float
    sorts: list  # of its data, each as often as a dummy or a result should have it
    real: str  # how its real type is spelt
    features: set  # of `programs.FEATURES`
    optional: int  # the seed of the optional dummy that procedures hand on
    declared: dict = field(default_factory=dict)  # the types and constants of its module, by name
    shifts: tuple = ()  # of a varied program


@dataclass
class Scope:
    rng: Random
    world: World
    procedure: Procedure
    variables: list
    callees: list
    makers: dict  # functions from a scope to a statement, and their weights
    defined: set = field(default_factory=set)
    frozen: frozenset = frozenset()
    absent: frozenset = frozenset()  # optional dummies that are not known to be present
    counters: tuple = ()  # of the enclosing loops: (parts, lowest, highest)
    habits: dict | None = None  # the subscripts that each array keeps to in a regular loop
    form: int = -1  # the function of the counters that subscripts mostly use
    jumps: tuple = ()  # the statements that may leave from here
    recent: list = field(default_factory=list)  # what was written lately, to be read soon
    shifts: tuple = ()  # constants and macros that are 0 or 1; only a varied program has them
    extra_makers: dict = field(default_factory=dict)  # and these, even in a regular loop
    trips: int = 1
    depth: int = 0
    serial: count = field(default_factory=lambda: count(1))  # for labels and names

    def varies(self, probability):
        """Tell whether to write something that only a varied program has."""
        return bool(self.shifts) and self.chance(probability)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, options):
        require(options)
        return self.rng.choice(options)

    def inner(self, **changes):
        """Return the scope of a nested block. What that defines is not defined here."""
        return replace(self, defined=set(self.defined), depth=self.depth + 1, **changes)

    def usable(self, *sorts):
        sorts = sorts or (INTEGER,)
        return [
            each
            for each in self.variables
            if each.sort in sorts and each.value is None and each.root not in self.absent
        ]

    def readable(self, *sorts):
        return [each for each in self.usable(*sorts) if each in self.defined]

    def writable(self, *sorts):
        return [each for each in self.usable(*sorts) if each.storage not in self.frozen]

    def spend(self, cost):
        require(self.procedure.cost + cost * self.trips <= MAX_COST or cost == 1)
        self.procedure.cost += cost * self.trips

    def attempt(self, maker):
        """Return what a maker makes, or None and no trace of it."""
        defined, cost = set(self.defined), self.procedure.cost
        try:
            made = maker(self)
            require(not effects(made)[1] & self.frozen)
        except Unfit:
            self.defined, self.procedure.cost = defined, cost
            return None
        self.spend(1)
        self.recent += [ref.variable for ref in find(Ref, made) if ref.writes][-2:]
        return made

    def block(self, low=1, high=3):
        statements = []
        wanted = self.rng.randint(low, max(low, high - self.depth // 2))
        for _ in range(6 * wanted):
            (maker,) = self.rng.choices(list(self.makers), list(self.makers.values()))
            if made := self.attempt(maker):
                statements.append(made)
            if len(statements) == wanted:
                break
        return Block(statements)
