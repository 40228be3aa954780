"""The clause that ends a race.

Invariant: a clause is `certain` only if the loop then computes what it does with one thread.
"""

from typing import final

from fortflow.analysis.accesses import places
from fortflow.analysis.directives.regions import Nest
from fortflow.analysis.loops.history import may_write
from fortflow.analysis.loops.reductions import reduction_operator
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.races import lifetimes, regions
from fortflow.analysis.races.directed import directive_of
from fortflow.analysis.races.lifetimes import Written
from fortflow.analysis.races.pairs import Race
from fortflow.semantics.body_names import is_named_inside
from fortflow.source.lines import OPENACC
from fortflow.syntax import directive_table as table


@final
class Wanted:
    """A clause for the directive of a race's region."""

    def __init__(self, clause: str, operator: str, certain: bool) -> None:
        self.clause = clause
        self.operator = operator
        self.certain = certain


def wanted_clause(race: Race) -> Wanted | None:
    region, write = race.region, race.write
    nest, location, routine = region.nest, write.location, region.routine
    if nest is None or region.kind == regions.TASKS or race.no_barrier or len(location.parts) > 1:
        return None
    if write.frame.caller is not None or race.other.frame.caller is not None:
        return None
    variable, name = location.variable, location.parts[0].name
    if write.name != name or location.parts[0].is_pointer:
        return None
    uses = lifetimes.value_uses(routine, variable, 2 * nest.first + 2, 2 * nest.last + 1)
    inner = routine.nests_in(nest.first + 1, nest.last)
    is_alone = location.is_scalar() and not any(name in routine.listed(e, "") for e in inner)
    is_alone &= not variable.traits & (places.EXPOSED | places.TARGET)
    is_alone &= not is_named_inside(routine.body.scope, name) and not nest.clauses("map", "copy")
    is_loop = directive_of(nest).association == table.LOOP
    operator = reduction_operator(routine.uses, uses) if uses else ""
    if operator and race.meeting.is_same_subscript:
        return Wanted("reduction", operator, is_alone and is_loop and not inner)
    if not uses or not uses[0].writes or not race.meeting.is_same_subscript:
        return None
    return _private(race, nest, uses, is_alone)


def _private(race: Race, nest: Nest, uses: list[Use], is_alone: bool) -> Wanted | None:
    routine, location = race.region.routine, race.write.location
    variable, structure = location.variable, routine.structure
    later = lifetimes.later_use(routine, nest, location.parts[0].name, variable)
    is_output = variable.traits & places.OUTLIVES != 0 and variable.traits & places.TRANSIENT != 0
    is_wanted = is_output if later is None else not later.writes
    is_temporary = _is_temporary(race, nest, uses)
    if not is_wanted:
        is_dead = not variable.traits & places.OUTLIVES and not _is_live(race, nest)
        return Wanted("private", "", is_alone and is_temporary and is_dead)
    loops = routine.loops_of(nest) if directive_of(nest).association == table.LOOP else []
    if not loops or directive_of(nest).family == OPENACC or not location.is_scalar():
        return None
    first = uses[0].position
    if structure.contexts[first] is not loops[-1] or structure.until(first) <= loops[-1].last:
        return None
    return Wanted(
        "lastprivate", "", is_alone and is_temporary and nest.name.startswith("parallel do")
    )


def _is_live(race: Race, nest: Nest) -> bool:
    """Tell whether a statement outside the region may read what it has left in the variable."""
    routine, variable = race.region.routine, race.write.location.variable
    inside = routine.events(variable, 2 * nest.first, 2 * nest.last + 1)
    own = {event.access for event in inside}
    writes = [event.access for event in inside if may_write(event.access)]
    return any(read not in own for each in writes for read in routine.flow.uses(each))


def _is_temporary(race: Race, nest: Nest, uses: list[Use]) -> bool:
    """Tell whether each read follows a write by its own thread, in its own iteration."""
    routine, written = race.region.routine, Written(False)
    structure = routine.structure
    for use in uses:
        context = structure.contexts[use.position]
        if not use.writes and not written.covers(context):
            return False
        around = routine.around(use.position // 2, race.region.family)
        if any(e.first > nest.first and directive_of(e).association != table.LOOP for e in around):
            return False
        is_passed = structure.until(use.position) < min(context.last, 2 * nest.last)
        if use.kills and not is_passed and not structure.is_optional(use.access.stmt.line):
            written.add(context)
    return True
