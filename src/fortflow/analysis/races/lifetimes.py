"""Where the value of a variable comes from inside a region, and whether it is wanted after it.

Invariant: whatever may write any part of the variable counts as giving it a value.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.directives.regions import Nest
from fortflow.analysis.faults.arguments import has_bodies
from fortflow.analysis.loops.structure import ARM, LOOP, NEVER, Choice, Context
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.races.directed import Directed, directive_of, is_left_out
from fortflow.source.lines import INACTIVE, VARIES
from fortflow.syntax import statements as s

MAX_LATER: Final = 12  # regions and statements after a region that are looked through
_GIVING: Final = ("lastprivate", "reduction", "linear", "in_reduction", "task_reduction")
_PASSING: Final = (*_GIVING, "firstprivate")


@final
class Written:
    """The contexts whose every run has written a variable so far."""

    def __init__(self, loops_run: bool) -> None:
        self._loops_run = loops_run  # else a loop may be empty, and an #if absent
        self._contexts: set[Context] = set()

    def add(self, context: Context) -> None:
        while context not in self._contexts:
            self._contexts.add(context)
            if context.kind == LOOP or context.branch is not None:
                if not self._loops_run:
                    return
            elif context.choice is not None and not self._is_settled(context.choice):
                return
            context = context.opening()

    def _is_settled(self, choice: Choice) -> bool:
        """Several arms with no ELSE are taken for all that can happen, if loops are to run."""
        arms = [arm for arm in choice.arms if not arm.diverges]
        is_whole = choice.complete or (self._loops_run and len(choice.arms) > 1)
        return is_whole and all(arm in self._contexts for arm in reversed(arms))

    def covers(self, context: Context) -> bool:
        while context not in self._contexts and context.outer is not None:
            context = context.outer
        return context in self._contexts


def value_uses(routine: Directed, variable: Variable, first: int, last: int) -> list[Use]:
    """Return the uses of its value, which for a pointer is its association."""
    is_pointer = variable.data.pointer is not None
    uses = routine.uses.split(routine.events(variable, first, last))
    own = [use for use in uses if use.place.is_descriptor == is_pointer]
    return sorted([use for use in own if use.writes or not use.access.implicit], key=_order)


def _order(use: Use) -> int:
    """An assignment and a DO read first. Other statements may read what they have written."""
    action = use.access.stmt
    action = action.action if isinstance(action, s.Guarded) else action
    is_last = isinstance(action, (s.Assignment, s.Do, s.PointerAssignment)) and not use.access.site
    return 3 * use.position + (1 if not use.writes else 2 if is_last else 0)


def is_sure_read(routine: Directed, use: Use, family: int) -> bool:
    """Tell whether the given configuration needs the value, or hands a scalar on as an input."""
    access, stmt = use.access, routine.structure.statement(use.position)
    if use.writes or stmt.line.flags & (INACTIVE | VARIES):
        return False
    if is_left_out(stmt.line, family):
        return False
    if isinstance(stmt, (s.Opaque, s.Directive, s.Associate)):
        return False
    if access.site is None:
        return access.mode & modes.DATA != 0
    symbol, touches = use.place.symbol, routine.flow.touches(access)
    is_input = not any(touch.flags & modes.WRITE for touch in touches)
    is_scalar = symbol is not None and symbol.rank == 0 and not use.place.is_descriptor
    return is_input and is_scalar and has_bodies(routine.flow, access.site)


def are_rivals(one: Context, other: int) -> bool:
    """Tell whether a position is in another arm of a choice round a context."""
    while one.outer is not None and not one.holds(other):
        choice = one.choice
        if choice is not None and choice.arms[0].first <= other < choice.end:
            return True
        one = one.outer
    return False


def given_by_clause(routine: Directed, name: str, first: int, last: int) -> int:
    """Return the first position between two at which a directive may write a variable."""
    for nest in routine.nests_in(first // 2, last // 2):
        if any(name in routine.listed(nest, clause) for clause in _GIVING):
            return 2 * nest.first
        end = routine.body.unit.body[nest.last]
        if isinstance(end, s.Directive) and end.named("copyprivate"):
            return 2 * nest.first
    return NEVER


def later_use(routine: Directed, nest: Nest, name: str, variable: Variable) -> Use | None:
    """Return the first use of the variable itself that can follow a region."""
    position, family = 2 * nest.last + 2, directive_of(nest).family
    context = routine.structure.contexts[2 * nest.first]
    outer = routine.owner(name, variable, nest.first, family)
    for _ in range(MAX_LATER):
        position = routine.next_event(variable, position)
        if position == NEVER:
            break
        uses = value_uses(routine, variable, position, position)
        owner = routine.owner(name, variable, position // 2, family)
        if owner is not None and owner is not outer and owner.first > nest.last:
            if uses and any(name in routine.listed(owner, each) for each in _PASSING):
                return uses[0]
            position = 2 * owner.last + 1
        elif uses and owner is outer and not are_rivals(context, position):
            return uses[0]
        position += 1
    return None


def is_rewritten(routine: Directed, nest: Nest, variable: Variable, position: int) -> bool:
    """Tell whether a call, another name or a jump may come between a region and a later read."""
    structure, start = routine.structure, 2 * nest.last + 2
    if routine.history.writes(variable.data).at_or_after(start) < position:
        own = routine.events(variable, start, position)
        if variable.traits & (places.EXPOSED | places.CAPTURED | places.TARGET) or not own:
            return True
    context = structure.contexts[2 * nest.first]
    while not context.holds(position):
        if context.kind == ARM and context.diverges:
            return True
        context = context.opening()
    return structure.knot_end(position) >= 0
