"""A value is assigned that no path reads."""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.namelists import overridden_settings
from fortflow.analysis.faults.stores import dead_stores
from fortflow.analysis.flow.queries import Flow
from fortflow.checks.dataflow.evidence.callees import Fact, fact_of, followed_hits, reliances
from fortflow.checks.dataflow.evidence.passes import routines, steps_of
from fortflow.checks.rule import Inspection, Rule, note
from fortflow.syntax.statements import Assignment, PointerAssignment, Stmt
from fortflow.syntax.walk import action_of

PAGE = """\
An assignment gives a variable a value that nothing reads: every path overwrites it first, here or
in a callee, or leaves the routine and the variable with it. Often the wrong variable is assigned,
or is read later on.

```fortran
subroutine area(width, height, a)
  real, intent(in) :: width, height
  real, intent(out) :: a
  real :: w
  w = abs(width)
  a = width * height
end subroutine area
```

Only assignments and pointer assignments are reported. STAT=, IOSTAT=, input items, DO variables
and a callee's outputs have to go somewhere, and so does the result of a function that is called
for its effects. An assignment that allocates is in use if the shape is asked for. An array counts
as one value, except that a store is dead if one with the same subscripts follows with no branch,
call or read of the array between.

One kind of input is reported: a member of a namelist that every path assigns anew before it is
read, so that the setting can have no effect. The finding is at that assignment.

Whatever may read the value silences the rule: a callee without a body, a pointer, EQUIVALENCE, a
finaliser, VOLATILE, a pending MPI call, a read in an inactive cpp branch, or the name in a
directive's list, here or in a callee. So does a callee that uses none of its several inputs, and is
taken for a placeholder. Statements in included files are not reported, since another includer may
read the value.
"""

_EFFECTS = modes.EFFECT_TRAITS & ~(modes.READS_ANYTHING | modes.READS_TARGETS)


def find(inspection: Inspection) -> Fact:
    for unit in routines(inspection):
        steps = steps_of(inspection, unit)
        for setting, store in overridden_settings(steps):
            assert store.place is not None
            message = f"`{store.name}` is overwritten before its value from the namelist is read"
            notes = [
                note(unit.file, setting.stmt.line, setting.offset, "the namelist is read here")
            ]
            relied = reliances(inspection, unit, store.place.variable)
            inspection.report(
                unit, store.stmt.line, store.offset, message, notes=notes, data=relied
            )
        stores = dead_stores(steps)
        if not stores:
            continue
        outermost = {site.stmt: site for site in unit.body.sites if _is_value(site)}
        with_effects = {stmt for stmt, _ in unit.body.effects}  # of an intrinsic, such as SYSTEM
        for store in [
            each for each in stores if is_given_code(each.stmt) and each.stmt not in with_effects
        ]:
            line = store.stmt.line
            if line.file != inspection.file.path or _takes_result(unit.flow, store, outermost):
                continue
            assert store.place is not None
            relied = reliances(inspection, unit, store.place.variable)
            message = f"`{store.name}` is given a value that is never read"
            inspection.report(unit, line, store.offset, message, data=relied)
    return fact_of(inspection)


def _is_value(site: Site) -> bool:
    stmt = action_of(site.stmt)
    return isinstance(stmt, (Assignment, PointerAssignment)) and site.offset == stmt.value.start


def _takes_result(flow: Flow, store: Access, outermost: dict[Stmt, Site]) -> bool:
    """Tell whether the statement is there to call a function that has effects."""
    site = outermost.get(store.stmt)
    if site is None:
        return False
    outcome = flow.outcomes[site.index]
    writes = any(flags & modes.WRITE for paths in outcome.arguments for flags in paths.values())
    return bool(writes or outcome.writes or outcome.slots or outcome.traits & _EFFECTS)


RULE = Rule(
    name="dead-store",
    group="dataflow",
    summary="A value is assigned that no path reads.",
    page=PAGE,
    find=find,
    severity="risk",
    conclude=followed_hits,
)
