"""What one call does, given the effects of the routines that it may reach.

Invariant: reads and writes are those of any target, and kills those of every target. A
target without a body does what its interface allows, and without an interface, anything.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.modes import KILL, READ, WRITE
from fortflow.analysis.accesses.places import is_input
from fortflow.analysis.accesses.sites import NOT_PASSED, covers
from fortflow.analysis.effects.libraries import Known
from fortflow.analysis.effects.table import is_indirect
from fortflow.records import Actual, Dummy, Target

# What `fortflow.toml` can say of a missing routine, and what it then does to its arguments.
DESCRIPTIONS: Final = {"arguments": modes.ANYTHING, "reads-arguments": READ | modes.STATUS_READ}
UNKNOWN_TRAITS: Final = (
    modes.READS_ANYTHING | modes.WRITES_ANYTHING | modes.IO | modes.STOPS | modes.STATE
)
NO_PATHS: Final[dict[str, int]] = {}
NO_SLOTS: Final[frozenset[str]] = frozenset()


class Outside:
    """What is done to things other than arguments. The bits are those of a `Table`."""

    def __init__(self) -> None:
        self.reads = 0  # before they are certainly written
        self.writes = 0
        self.kills = 0
        self.traits = 0
        self.lasting = 0  # see `failures.py`
        self.missing = 0  # the routines without a body that make it unknown
        self.slots = NO_SLOTS  # the dummy procedures that are called
        self.returns = False

    def add_traits(self, traits: int) -> None:
        self.traits |= traits
        self.lasting |= traits

    def include(self, other: "Outside") -> None:
        """Add what the other may do."""
        self.reads = self.reads | other.reads if self.reads else other.reads  # spares a copy
        self.writes = self.writes | other.writes if self.writes else other.writes
        self.traits |= other.traits
        self.lasting |= other.lasting
        self.missing |= other.missing


@final
class Effects(Outside):
    """What a routine does. Paths are relative to the dummy, with "" for its data."""

    def __init__(self) -> None:
        super().__init__()
        self.arguments: dict[str, dict[str, int]] = {}


@final
class Merged:
    """What one of several targets does to an actual. Adding one costs only its own paths."""

    def __init__(self, first: dict[str, int]) -> None:
        self.paths = first.copy()
        self.killed = [path for path, flags in first.items() if flags & KILL]

    def add(self, other: dict[str, int], returns: bool) -> None:
        """Do as `either` does, given that one of the earlier targets returns."""
        paths = self.paths
        for path, flags in other.items():
            paths[path] = paths.get(path, 0) | flags & ~KILL
        if returns and self.killed:
            for path in self.killed:
                if not other.get(path, 0) & KILL:
                    paths[path] &= ~KILL
            self.killed = [path for path in self.killed if paths[path] & KILL]


@final
class Outcome(Outside):
    """What a call does. Paths are relative to the actual."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.arguments = [NO_PATHS] * count
        self.repeats = False  # it may run once for each element
        self.merges: dict[int, Merged] | None = None  # by argument; most calls have one target

    def alternative(self, arguments: list[dict[str, int]], kills: int, returns: bool) -> None:
        """Add one target's effects on the arguments. One that never returns spoils no kill."""
        for index, paths in enumerate(arguments):
            mine = self.arguments[index]
            if mine is paths:
                continue
            if self.returns:
                self.merged(index).add(paths, returns)
            else:
                self.arguments[index] = either(mine, False, paths, returns)
        if returns:
            self.kills = self.kills & kills if self.returns else kills
            self.returns = True

    def merged(self, index: int) -> Merged:
        if self.merges is None:
            self.merges = {}
        merged = self.merges.get(index)
        if merged is None or merged.paths is not self.arguments[index]:
            merged = self.merges[index] = Merged(self.arguments[index])
            self.arguments[index] = merged.paths
        return merged


def either(one: dict[str, int], counts: bool, other: dict[str, int], too: bool) -> dict[str, int]:
    """Return what happens if one or the other does. Only those that count decide the kills."""
    if not one and too and not counts:
        return other
    merged: dict[str, int] = {}
    for path in [*one, *other]:
        left, right = one.get(path, 0), other.get(path, 0)
        kill = (left if counts else KILL) & (right if too else KILL) & KILL if counts or too else 0
        merged[path] = (left | right) & ~KILL | kill
    return merged


def has_kills(paths: dict[str, int]) -> bool:
    for flags in paths.values():
        if flags & KILL:
            return True
    return False


def without_kills(paths: dict[str, int]) -> dict[str, int]:
    return {path: flags & ~KILL for path, flags in paths.items()}


def through_body(
    paths: dict[str, int], dummy: Dummy, actual: Actual, elemental: bool
) -> dict[str, int]:
    """Return a dummy's effects as effects on its actual. They may be `paths` itself."""
    traits, own = actual.traits, dummy.traits
    found = paths
    if has_kills(paths):
        if not covers(dummy, actual, elemental):
            found = without_kills(paths)
        elif traits & ~own & modes.POLYMORPHIC and "" in paths:
            found = paths | {"": paths[""] & ~KILL}  # the dummy is only the parent part of it
    if own & modes.COPIED:
        found = {path: flags for path, flags in found.items() if is_indirect(path)}
        found[""] = READ
    if not traits & modes.HAS_STATUS:
        if "@" in found:
            found = {path: flags for path, flags in found.items() if path != "@"}
    elif not own & modes.HAS_STATUS:
        found = found.copy()
        found["@"] = READ
    return found


def through_mode(mode: int, actual: Actual) -> dict[str, int]:
    paths = {"": mode & modes.DATA} if mode & modes.DATA else {}
    if actual.traits & modes.HAS_STATUS:
        status = mode >> modes.STATUS_SHIFT & modes.DATA or READ
        paths["@"] = status if actual.traits & modes.WHOLE else status & ~KILL
    return paths


def position_of(target: Target, index: int) -> int:
    return target.positions[index] if target.positions else index


def are_inputs(keys: list[str]) -> bool:
    return len(keys) > 0 and all(is_input(key) for key in keys)


def without_body(
    outcome: Outcome,
    target: Target,
    actuals: list[Actual],
    described: str,
    distrust: bool,
    for_summary: bool,
) -> list[dict[str, int]]:
    """Return what a routine that we cannot see does to each actual, and add its traits.

    A summary believes the caller's own INTENT(IN), where no interface says otherwise.
    """
    pure = target.traits & modes.PURE != 0 and not distrust
    arguments: list[dict[str, int]] = []
    for index, actual in enumerate(actuals):
        mode = modes.ANYTHING if target.traits & modes.UNSEEN else modes.UPDATE
        if target.declared:
            mode = target.declared[index]
            if distrust and not mode & modes.BY_VALUE:
                mode = modes.ANYTHING if mode & modes.STATUS else modes.UPDATE
        elif for_summary and not distrust and are_inputs(actual.places):
            mode &= READ | modes.STATUS_READ
        allowed = DESCRIPTIONS.get(described, 0) if described else modes.ANYTHING
        if allowed != modes.ANYTHING:
            mode &= allowed
        if position_of(target, index) == NOT_PASSED:
            mode = 0
        if actual.traits & modes.HOLDS_POINTERS and mode:
            writes = allowed & WRITE and not (pure and target.traits & modes.FUNCTION)
            outcome.traits |= modes.target_traits(modes.UPDATE if writes else READ)
        arguments.append(through_mode(mode, actual) if actual.traits & modes.VARIABLE else NO_PATHS)
    return arguments


def in_library(target: Target, actuals: list[Actual], known: Known) -> list[dict[str, int]]:
    """Return what a library's routine does to each actual."""
    arguments: list[dict[str, int]] = []
    for index, actual in enumerate(actuals):
        mode = known.mode(position_of(target, index))
        if actual.size != 1 or not actual.traits & modes.WHOLE:
            mode &= ~KILL
        arguments.append(through_mode(mode, actual) if actual.traits & modes.VARIABLE else NO_PATHS)
    return arguments
