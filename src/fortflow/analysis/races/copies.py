"""Private copies that are read without a value, or whose value is wanted after their region.

Invariant: a read is reported only where the first iteration can come to it with no write before.
"""

from typing import Final, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.directives.regions import Nest
from fortflow.analysis.loops.structure import ARM, NEVER, Context
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.races import lifetimes
from fortflow.analysis.races.directed import Directed, directive_of, is_understood
from fortflow.analysis.races.lifetimes import Written, is_sure_read, value_uses
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import INACTIVE, OPENACC, VARIES
from fortflow.syntax import directive_table as table

MAX_READS: Final = 16  # of one copy, that no write certainly comes before
_FILLING: Final = ("firstprivate", "reduction", "in_reduction", "linear", "induction")


@final
class Copy:
    """A variable that a directive gives each thread, task or kernel for itself."""

    def __init__(
        self, routine: Directed, nest: Nest, name: str, symbol: Symbol, variable: Variable
    ) -> None:
        self.routine = routine
        self.nest = nest
        self.name = name
        self.symbol = symbol
        self.variable = variable
        self.is_listed = name in routine.listed(nest, "private")
        self.is_implied = not _is_owner(routine, nest, name)  # a kernel's scalar, with a value
        family, inside = directive_of(nest).family, 2 * nest.first + 2
        self.uses: list[Use] = []
        for use in value_uses(routine, variable, inside, 2 * nest.last + 1):
            owner = routine.owner(name, variable, use.position // 2, family)
            if owner is None or owner.first <= nest.first:
                self.uses.append(use)
        self.writes = [use for use in self.uses if use.writes]

    def has_clause(self, *clauses: str) -> bool:
        return any(self.name in self.routine.listed(self.nest, each) for each in clauses)

    def is_on_loop(self) -> bool:
        directive = directive_of(self.nest)
        return directive.association == table.LOOP and directive.family != OPENACC

    def is_set_before(self) -> bool:
        """Tell whether the variable itself has been given a value for the region."""
        routine, family = self.routine, directive_of(self.nest).family
        last = routine.history.writes(self.variable.data).before(2 * self.nest.first)
        for use in value_uses(routine, self.variable, last, last) if last >= 0 else []:
            if use.writes:
                is_own = routine.owner(self.name, self.variable, last // 2, family) is None
                context = routine.structure.contexts[last]
                return is_own and context.holds(2 * self.nest.first) and use.kills
        return self.symbol.attributes & (sym.INTENT_IN | sym.INITIALISED) != 0

    def is_always_set(self) -> bool:
        """Tell whether each iteration assigns all of it."""
        routine = self.routine
        loops = routine.loops_of(self.nest)
        for use in self.writes if loops else []:
            if use.kills and routine.structure.contexts[use.position] is loops[-1]:
                return routine.structure.until(use.position) > loops[-1].last
        return False


def _is_owner(routine: Directed, nest: Nest, name: str) -> bool:
    return name in routine.listed(nest, "") or "private" in nest.defaults()


def copies_of(routine: Directed) -> list[Copy]:
    found: list[Copy] = []
    for nest in [] if routine.structure.irregular else routine.nests:
        directive = directive_of(nest)
        if directive.line.flags & (INACTIVE | VARIES) or not is_understood(directive):
            continue
        for name in _copied_names(routine, nest):
            symbol = find(routine.body.scopes[nest.first], name)
            variable = None if symbol is None else routine.body.variables.get(symbol)
            if symbol is not None and variable is not None and _is_followed(symbol, variable):
                found.append(Copy(routine, nest, name, symbol, variable))
    return found


def _is_followed(symbol: Symbol, variable: Variable) -> bool:
    if symbol.kind != sym.VARIABLE or symbol.varies or symbol.attributes & sym.THREADPRIVATE:
        return False
    if variable.traits & (places.TARGET | places.VOLATILE) or symbol.attributes & sym.ASSOCIATE:
        return False
    is_equivalenced = variable.extent is not None and variable.owner != ""
    return not is_equivalenced and type_of(symbol).base not in (sym.DERIVED, sym.NO_TYPE)


def _copied_names(routine: Directed, nest: Nest) -> list[str]:
    directive, names = directive_of(nest), set(routine.listed(nest, ""))
    is_kernel = (
        nest.has("parallel", "serial") if directive.family == OPENACC else nest.has("target")
    )
    if "private" in nest.defaults():
        names |= _variables(routine, nest, False) - routine.listed(nest, "shared")
    elif is_kernel and not nest.clauses("defaultmap"):
        names |= {each for each in _variables(routine, nest, True) if not routine.is_mapped(each)}
    return sorted(names)


def _variables(routine: Directed, nest: Nest, local_scalars: bool) -> set[str]:
    found: set[str] = set()
    for event in routine.history.within(2 * nest.first + 2, 2 * nest.last + 1):
        place, symbol = event.access.place, event.access.symbol
        if place is not None and symbol is not None:
            is_local = place.variable.traits & places.TRANSIENT != 0 and place.descriptor is None
            if not local_scalars or (is_local and symbol.rank == 0):
                found.add(event.access.name.partition("%")[0])
    return found


def unset_read(copy: Copy) -> Use | None:
    """Return a read that a copy with no first value may come to before any write."""
    routine, nest = copy.routine, copy.nest
    if copy.is_implied or copy.has_clause(*_FILLING):
        return None
    if copy.name in nest.counters and not copy.is_listed:
        return None
    first, last = 2 * nest.first + 2, 2 * nest.last + 1
    given = lifetimes.given_by_clause(routine, copy.name, first, last)
    if _may_be_written_unseen(copy):
        return None
    written, earlier, tries = Written(True), 0, 0
    for use in copy.uses:
        context = routine.structure.contexts[use.position]
        if use.position >= given:
            return None
        if use.writes:
            written.add(context)
            earlier += 1
        elif is_sure_read(routine, use, directive_of(nest).family) and not written.covers(context):
            if not copy.writes:
                return use
            tries += 1
            if tries > MAX_READS or use.access.site is not None:
                return None
            if _is_exposed(copy, use, copy.writes[:earlier]):
                return use
    return None


def _may_be_written_unseen(copy: Copy) -> bool:
    """A callee may see the copy or the original, and a variable of a COMMON block has aliases."""
    if not copy.variable.traits & (places.EXPOSED | places.CAPTURED):
        return False
    routine, nest = copy.routine, copy.nest
    question = routine.flow.question(copy.variable.data)
    calls = routine.history.calls(2 * nest.first, 2 * nest.last + 1)
    outcomes = [routine.flow.outcomes[routine.history.sites[each].index] for each in calls]
    return any(question.unseen(each).writes for each in outcomes)


def _is_exposed(copy: Copy, read: Use, earlier: list[Use]) -> bool:
    structure = copy.routine.structure
    context = structure.contexts[read.position]
    if structure.knot_end(read.position) >= 0:
        return False
    earlier = [e for e in earlier if not lifetimes.are_rivals(context, e.position)]
    arm = _guarding_arm(copy, context, read.position)
    if not earlier:
        return arm is None or all(arm.holds(each.position) for each in copy.writes)
    # Only one IF may have set it. The value from before the region shows what was meant.
    guard = _guarding_arm(copy, structure.contexts[earlier[0].position], earlier[0].position)
    if arm is not None or guard is None or copy.symbol.rank or structure.jumps:
        return False
    return all(guard.holds(each.position) for each in earlier) and copy.is_set_before()


def _guarding_arm(copy: Copy, context: Context, position: int) -> Context | None:
    """Return the innermost arm inside the region that a position lies in."""
    while context.first > 2 * copy.nest.first:
        is_first_test = position == 2 * context.index and context.rank == 0
        if context.kind == ARM and context.branch is None and not is_first_test:
            return context
        context = context.opening()
    return None


@final
class Loss:
    def __init__(self, write: Use, read: Use | None) -> None:
        self.write = write
        self.read = read  # None if it is the routine's output


def lost_value(copy: Copy) -> Loss | None:
    routine, nest = copy.routine, copy.nest
    if copy.has_clause("lastprivate", *_FILLING) or copy.variable.data.pointer is not None:
        return None
    if nest.has("simd") and not copy.is_listed:
        return None  # its counters are LASTPRIVATE
    writes = [e for e in copy.writes if e.access.site is None or e.kills]
    writes = [e for e in writes if not e.access.stmt.line.flags & INACTIVE]
    if not writes or not _is_outermost(copy):
        return None
    is_shared_out = directive_of(nest).association == table.LOOP or nest.has("sections")
    if not is_shared_out and not copy.is_implied and copy.is_set_before():
        return None  # the copies may be there to spare that value
    read = lifetimes.later_use(routine, nest, copy.name, copy.variable)
    if read is None:
        return Loss(writes[-1], None) if _is_only_output(copy) else None
    if not is_sure_read(routine, read, directive_of(nest).family):
        return None
    if lifetimes.given_by_clause(routine, copy.name, 2 * nest.last + 2, read.position) < NEVER:
        return None
    if lifetimes.is_rewritten(routine, nest, copy.variable, read.position):
        return None
    return Loss(writes[-1], read) if _follows(copy, read) else None


def _is_outermost(copy: Copy) -> bool:
    """A kernel's own scalars are left to the directive that starts it."""
    directive = directive_of(copy.nest)
    outer = copy.routine.around(copy.nest.first, directive.family)
    return copy.is_listed or directive.family != OPENACC or not any(e.regions for e in outer)


def _follows(copy: Copy, read: Use) -> bool:
    """Tell whether no two separate tests choose between the region and the read."""
    contexts = copy.routine.structure.contexts
    sides = [(2 * copy.nest.first, read.position), (read.position, 2 * copy.nest.first)]
    guarded = 0
    for own, other in sides:
        context = contexts[own]
        while not context.holds(other) and context.kind != ARM:
            context = context.opening()
        guarded += int(not context.holds(other))
    return guarded < 2


def _is_only_output(copy: Copy) -> bool:
    attributes = copy.symbol.attributes
    is_output = attributes & sym.RESULT or attributes & places.INTENT_BITS == sym.INTENT_OUT
    if not is_output or copy.symbol.scope is not copy.routine.body.scope:
        return False
    writes = copy.routine.history.writes(copy.variable.data)
    return (
        writes.before(2 * copy.nest.first) < 0
        and writes.at_or_after(2 * copy.nest.last + 2) == NEVER
    )
