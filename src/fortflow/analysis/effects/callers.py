"""What the visible callers of a routine bring to it: overlapping arguments, and IEEE state.

It needs every sketch of the program, so only a rewrite asks. Invariant: each way in which the
calls may give one storage two names is found, unless it goes through a pointer that is not local.
"""

from collections.abc import Callable
from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.places import read_root
from fortflow.analysis.effects.evaluation import is_too_deep, tail
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.flow.aliases import share_extent
from fortflow.records import Actual, CallForm, Dummy, Sketch, Target

CROSSING: Final = modes.SETS_MODES | modes.READS_FLAGS  # what concerns the code of other routines


@final
class Call:
    """The calls of one form, as far as they go to one routine."""

    def __init__(
        self, caller: Sketch, form: CallForm, target: Target, dummies: list[Dummy]
    ) -> None:
        self.caller = caller
        self.form = form
        self.target = target
        self.dummies = dummies
        self.sides: dict[str, Side] = {}

    def side(self, key: str, owner: str) -> "Side":
        """`owner` is the callee."""
        found = self.sides.get(key)
        if found is None:
            found = self.sides[key] = Side(self, key, owner)
        return found

    def dummy(self, index: int) -> Dummy | None:
        """Return the dummy that stands for the storage of an actual."""
        position = position_of(self.target, index)
        if not 0 <= position < len(self.dummies) or self.dummies[position].traits & modes.COPIED:
            return None
        return self.dummies[position]

    def index(self, name: str) -> int:
        for index in range(len(self.form.actuals)):
            dummy = self.dummy(index)
            if dummy is not None and dummy.name == name:
                return index
        return -1


@final
class Side:
    """One of two places in a callee, as a call has it."""

    def __init__(self, call: Call, key: str, owner: str) -> None:
        self.path = tail(key).removeprefix(">")
        self.index = -1  # of its actual; -1 if the callee has it by name, or it is absent
        self.actual: Actual | None = None
        self.keys = [key]  # the caller's places that it may be
        self.is_whole = True
        self.adapts = False
        if dummy_owner(key) == owner:
            self.index, self.keys = call.index(key[: key.rfind("=")].split("|")[2]), []
        dummy = None if self.index < 0 else call.dummy(self.index)
        if dummy is not None:
            actual = self.actual = call.form.actuals[self.index]
            is_exact = not actual.traits & (modes.ALIASED | modes.COARSE)
            self.is_whole = is_exact and actual.traits & modes.WHOLE != 0
            self.adapts = dummy.traits & modes.ADAPTS != 0
            for place in actual.places:
                follows = is_exact and not is_too_deep(tail(place), self.path)
                self.keys.append(place + self.path if follows else place)
        self.keeps_shape = self._keeps_shape(call)

    def is_shared(self) -> bool:
        return self.actual is not None and self.actual.traits & modes.SHARED != 0

    def _keeps_shape(self, call: Call) -> bool:
        """Tell whether the callee's own declarations show how it numbers the elements."""
        if not self.is_whole or not self.adapts:
            return self.is_whole
        names = [key.split("|")[2].partition("=")[0] for key in self.keys if dummy_owner(key)]
        dummies = call.caller.entries[call.caller.key]
        return all(each.traits & modes.ADAPTS for each in dummies if each.name in names)


@final
class Meeting:
    """A call in which two places may be one. With two actuals, their subscripts decide."""

    def __init__(self, call: Call, one: Side, other: Side, aligned: bool) -> None:
        self.call = call
        self.one = one
        self.other = other
        self.aligned = aligned  # nothing on the way from this call shifts one against the other


@final
class Callers:
    """`reached` gives each routine that a target may be, with the key that it is called by.

    The calls of a `further` routine count only where they may lead to one of either list.
    """

    def __init__(
        self,
        given: list[Sketch],
        further: list[Sketch],
        reached: Callable[[str], list[tuple[Sketch, str]]],
    ) -> None:
        self.calls: dict[str, list[Call]] = {}  # by the callee
        self.callees: dict[str, set[str]] = {}
        self.bits: dict[str, int] = {}  # one for each storage that may get a second name
        self.origins: dict[str, int] = {}  # by dummy, the bits of what it may be
        self.forwarded: dict[str, set[str]] = {}  # by dummy, those that it is passed to
        self.around: dict[str, int] = {}
        self.known: dict[str, int] = {}  # the answers of `sources`
        sketches = given + further
        keys = {key for each in sketches for key in each.entries} if further else set()
        for number, sketch in enumerate(sketches):
            callees = self.callees.setdefault(sketch.key, set())
            for form in sketch.calls:
                for target in form.targets:
                    is_known = target.key in keys or target.key.startswith(modes.SLOT)
                    if number >= len(given) and not is_known:
                        continue
                    for callee, key in reached(target.key):
                        call = Call(sketch, form, target, callee.entries[key])
                        self.calls.setdefault(callee.key, []).append(call)
                        callees.add(callee.key)
                        self.note_actuals(call, callee.key)
                for actual in form.actuals if form.traits & modes.PASSES_PROCEDURES else []:
                    callees.update(
                        [each.key for each, _ in reached(actual.procedure or modes.SLOT)]
                    )
        spread(self.origins, self.forwarded)
        if any(sketch.traits & CROSSING for sketch in sketches):
            self.spread_ieee(sketches)

    # IEEE state.

    def ieee_around(self, key: str) -> int:
        """Return SETS_MODES if a mode may be set on entry, and READS_FLAGS if a caller may ask."""
        return self.around.get(key, 0)

    def spread_ieee(self, sketches: list[Sketch]) -> None:
        own: dict[str, int] = {}
        upward: dict[str, set[str]] = {}
        leaking = {each.key for each in sketches if not each.traits & modes.RESTORES_IEEE}
        for sketch in sketches:
            own[sketch.key] = own.get(sketch.key, 0) | sketch.traits & CROSSING
            for callee in self.callees[sketch.key] & leaking:
                upward.setdefault(callee, set()).add(sketch.key)
        spread(own, upward)
        for key, callees in self.callees.items():
            for callee in callees:
                self.around[callee] = self.around.get(callee, 0) | own[key]
        spread(self.around, self.callees)

    # Overlapping arguments.

    def bit(self, storage: str) -> int:
        return 1 << self.bits.setdefault(storage, len(self.bits))

    def note_actuals(self, call: Call, callee: str) -> None:
        caller = call.caller
        for index, actual in enumerate(call.form.actuals):
            dummy = call.dummy(index) if actual.places or actual.traits & modes.SHARED else None
            if dummy is None:
                continue
            name = f"{callee}|{dummy.name}"
            mask = self.bit(f"{caller.key}>{callee}") if actual.traits & modes.SHARED else 0
            for place in actual.places:
                owner = dummy_owner(place)
                if owner:
                    self.forwarded.setdefault(storage_of(place), set()).add(name)
                if owner != caller.key or caller.traits & modes.HOST:  # others can name it too
                    mask |= self.bit(storage_of(place))
            self.origins[name] = self.origins.get(name, 0) | mask

    def sources(self, key: str) -> int:
        """Return a mask, which for two places that may meet has a bit in common."""
        mask = self.known.get(key)
        if mask is None:
            storage = storage_of(key)
            own = self.bit(storage) if storage in self.bits else 0
            mask = self.known[key] = self.origins.get(storage, 0) | own
        return mask

    def meetings(self, first: str, second: str) -> list[Meeting]:
        """Return the calls that may make one storage of two places, given by their keys."""
        found: list[Meeting] = []
        pending = [(first, second, True)]
        seen = set(pending)
        for left, right, aligned in pending:
            owner = max(dummy_owner(left), dummy_owner(right))  # the inner one, if they differ
            for call in self.calls.get(owner, []):
                one, other = call.side(left, owner), call.side(right, owner)
                are_actuals = one.index >= 0 and other.index >= 0
                if one.is_shared() and other.is_shared():
                    found.append(Meeting(call, one, other, aligned))
                keeps = aligned and one.keeps_shape and other.keeps_shape
                for mine, theirs in [(a, b) for a in one.keys for b in other.keys]:
                    if not self.sources(mine) & self.sources(theirs):
                        continue
                    if storage_of(mine) != storage_of(theirs):
                        if (mine, theirs, keeps) not in seen:
                            seen.add((mine, theirs, keeps))
                            pending.append((mine, theirs, keeps))
                    elif not are_actuals and share_bytes(mine, theirs):
                        found.append(Meeting(call, one, other, keeps and mine == theirs))
        return found


def spread(masks: dict[str, int], edges: dict[str, set[str]]) -> None:
    """Give each key the bits of all from which edges lead to it."""
    pending = [key for key, mask in masks.items() if mask]
    queued = set(pending)
    for key in pending:
        queued.remove(key)
        for following in edges.get(key, set()):
            old = masks.get(following, 0)
            if masks[key] & ~old:
                masks[following] = old | masks[key]
                if following not in queued:
                    queued.add(following)
                    pending.append(following)


def dummy_owner(key: str) -> str:
    """Return the key of the routine whose dummy holds a place, or ""."""
    fields = key.split("|")
    return fields[1] if "d" in fields[0] else ""


def storage_of(key: str) -> str:
    """Return a name for the variable, or the COMMON or EQUIVALENCE block, that holds a place."""
    fields = key[: key.rfind("=")].split("|")
    return fields[3] if len(fields) > 3 else f"{fields[1]}|{fields[2]}"


def are_nested(one: str, other: str) -> bool:
    """Tell whether one of two paths in a variable leads into the other."""
    mine, theirs = one + "%", other + "%"
    return mine.startswith(theirs) or theirs.startswith(mine)


def share_bytes(one: str, other: str) -> bool:
    mine, theirs = one[: one.rfind("=")], other[: other.rfind("=")]
    if mine == theirs:
        return are_nested(tail(one), tail(other))
    return share_extent(read_root(mine, ""), read_root(theirs, ""))
