"""Two ways to give an integer a value that no single assignment shows.

Invariant: each is recognised only where no jump, no cpp branch and no other write can upset it.
"""

from typing import Final, final

from fortflow.analysis.accesses.places import VOLATILE, Place
from fortflow.analysis.loops.statements import intrinsic_name
from fortflow.analysis.loops.structure import ARM, Context
from fortflow.analysis.loops.versions import Versions
from fortflow.semantics.constants import evaluate
from fortflow.semantics.lookup import find
from fortflow.syntax import expressions as x
from fortflow.syntax import statements as s

MAX_STEPS: Final = 32  # assignments to one counter in an iteration
MAX_STEP: Final = 2**31 - 1  # a clause spells it as a default integer


@final
class Inductions:
    """The counters that loops keep by hand, as in `k = k + 2`."""

    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.known: dict[tuple[Place, Context], int] = {}

    def step(self, place: Place, loop: Context) -> int:
        """Return what each iteration adds to a scalar, or 0 if that is not one constant."""
        if (place, loop) not in self.known:
            self.known[place, loop] = self.total(place, loop)
        return self.known[place, loop]

    def total(self, place: Place, loop: Context) -> int:
        structure, writes = self.versions.structure, self.versions.history.writes(place)
        if loop.control is None or not isinstance(structure.body[loop.index], s.Do):
            return 0
        if place.outer is not None or place.guards or place.variable.traits & VOLATILE:
            return 0
        if place.symbol is None or place.symbol.rank != 0:
            return 0
        if structure.irregular or structure.knots or place.type().base != x.INTEGER:
            return 0
        total, position = 0, writes.at_or_after(2 * loop.index)
        for _ in range(MAX_STEPS):
            if position > loop.last:
                return total if abs(total) <= MAX_STEP else 0
            is_sure = structure.contexts[position] is loop and structure.until(position) > loop.last
            step = self.increment(place, position) if is_sure else None
            if step is None or writes.count_at(position) > 1:
                return 0
            total, position = total + step, writes.at_or_after(position + 1)
        return 0

    def increment(self, place: Place, position: int) -> int | None:
        structure, moment = self.versions.structure, self.versions.moment(position)
        stmt = structure.statement(position)
        if not isinstance(stmt, s.Assignment) or structure.is_optional(stmt.line):
            return None
        value = stmt.value
        if moment.place_of(stmt.target) is not place or not isinstance(value, x.Operation):
            return None
        if moment.has_calls or value.operators not in (["+"], ["-"]):
            return None
        left, right = value.operands
        if value.operators == ["+"] and moment.place_of(right) is place:
            left, right = right, left
        amount = evaluate(right, moment.scope) if moment.place_of(left) is place else None
        return None if amount is None else amount * (1 if value.operators == ["+"] else -1)


@final
class PresenceTest:
    """An IF at `position`, with the write that gives the value each way, or -1 for none."""

    def __init__(self, dummy: Place, position: int, if_present: int, if_absent: int) -> None:
        self.dummy = dummy
        self.position = position
        self.if_present = if_present
        self.if_absent = if_absent


def presence_test(
    versions: Versions, place: Place, last: int, position: int
) -> PresenceTest | None:
    """Return the `if (present(a))` that holds the last write before a position, and has ended."""
    structure, writes = versions.structure, versions.history.writes(place)
    arm = structure.contexts[last]
    choice = arm.choice
    if arm.kind != ARM or arm.masked or choice is None or choice.end > position:
        return None
    first, head = choice.arms[0], 2 * choice.arms[0].index
    if first.condition is None or len(choice.arms) != 1 + int(choice.complete):
        return None
    loop = versions.changing_loop(place, position)
    if not arm.opening().holds(position) or (loop is not None and not loop.holds(head)):
        return None
    if structure.label_before(position) > head or structure.knots or structure.irregular:
        return None
    condition, is_negated = first.condition, False
    if isinstance(condition, x.Unary) and condition.operator == ".not.":
        condition, is_negated = condition.operand, True
    scope = versions.moment(head).scope
    if not isinstance(condition, x.Apply) or intrinsic_name(scope, condition) != "present":
        return None
    name = condition.args[0] if condition.args else None
    symbol = find(scope, name.name) if isinstance(name, x.Name) else None
    variable = None if symbol is None else versions.body.variables.get(symbol)
    lines = [structure.body[each.index].line for each in choice.arms]
    if variable is None or any(structure.is_optional(line) for line in lines):
        return None
    found = [-1, -1]
    for each in choice.arms:
        write = writes.before(each.last + 1)
        if write >= each.first:
            is_optional = structure.is_optional(structure.statement(write).line)
            if structure.contexts[write] is not each or writes.count_at(write) > 1 or is_optional:
                return None
            found[each.rank ^ int(is_negated)] = write
    return PresenceTest(variable.data, head, found[0], found[1])
