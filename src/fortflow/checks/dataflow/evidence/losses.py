"""Finds the calls that get a value which only an INTENT(OUT) dummy that is partly set could keep.

Invariant: a dummy counts as partly set only with a reason that can be shown: a way out, a mask,
or subscripts that another argument confines.
"""

from bisect import bisect_left
from typing import Final, NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place, Variable
from fortflow.analysis.faults.arguments import contains, has_bodies, is_placeholder, may_write
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.steps import CALLED, Step, Steps
from fortflow.analysis.faults.tracking import is_plain, is_preset
from fortflow.checks.dataflow.evidence.assumptions import path_of, text_of
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.dataflow.evidence.nesting import NOWHERE
from fortflow.checks.dataflow.evidence.operands import Operands
from fortflow.checks.dataflow.evidence.outputs import Handover, Output, by_variable, is_given_value
from fortflow.checks.dataflow.evidence.paths import paths_of
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, evaluate
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration
from fortflow.syntax.walk import descendants, names_in

MAX_BETWEEN: Final = 4  # the calls before a read that are suspected


def refills(unit: Analyses, steps: Steps) -> list[tuple[Access, Access]]:
    """Return each actual that a call only writes, with the write before it, if a read follows.

    In a loop that does nothing else to it, that write is the call's own.
    """
    found: list[tuple[Access, Access]] = []
    actuals = [each for site in unit.body.sites for each in site.arguments if each is not None]
    filled = [x.place.variable for x in actuals if x.place is not None and may_write(unit.flow, x)]
    for own in [] if steps.loose else by_variable(steps, filled).values():
        data = [step for step in own if not step.place.is_descriptor]
        for index in range(len(data) - 1):
            step, following = data[index], data[index + 1]
            if not _is_refill(unit, step) or not following.flags & modes.READ:
                continue
            before = data[index - 1] if index else None
            if before is not None and before.access.stmt is step.access.stmt:
                continue
            if before is not None and is_given_value(before) and contains(before.place, step.place):
                found.append((step.access, before.access))
            elif _is_alone_in_loop(unit, step.access, before, following):
                found.append((step.access, step.access))
    return found


def _is_refill(unit: Analyses, step: Step) -> bool:
    access, site = step.access, step.access.site
    if site is None or step.flags & (CALLED | modes.DATA) != CALLED | modes.WRITE:
        return False
    return step.place is access.place and is_given_code(site.stmt) and has_bodies(unit.flow, site)


def _is_alone_in_loop(unit: Analyses, access: Access, before: Step | None, after: Step) -> bool:
    nesting = paths_of(unit).nesting
    loops = nesting.loops(nesting.position(access)) if access.whole else []
    others = [after] if before is None else [before, after]
    inside = [x for x in others if loops and nesting.holds(loops[0], nesting.position(x.access))]
    return bool(loops) and not inside


class Reset(NamedTuple):
    """A structure or an allocatable is passed between a write and a read of one of its parts."""

    actual: Access
    write: Access
    part: Place


def resets(unit: Analyses, steps: Steps) -> list[Reset]:
    passed: dict[Variable, list[Access]] = {}
    for site in [] if steps.loose else unit.body.sites:
        for access in site.arguments:
            place = None if access is None else access.place
            if access is None or place is None or not (place.parts or place.descriptor):
                continue
            if access.whole and place.variable in steps.slots and has_bodies(unit.flow, site):
                passed.setdefault(place.variable, []).append(access)
    found: dict[Access, Reset] = {}
    for variable, own in by_variable(steps, list(passed)).items():
        calls, written = passed[variable], dict[Place, Access]()
        orders = [each.order for each in calls]
        for step in own:
            part = step.place
            if not step.flags & CALLED and is_given_value(step):
                written[part] = step.access
            elif step.flags & CALLED and step.flags & modes.READ and is_preset(part):
                written.pop(part, None)  # it has served, and the default may be what is wanted
            elif step.flags & modes.READ and not step.flags & CALLED and part in written:
                write, stop = written.pop(part), bisect_left(orders, step.access.order)
                for call in calls[max(bisect_left(orders, write.order), stop - MAX_BETWEEN) : stop]:
                    whole = call.place
                    is_part = whole and whole is not part and contains(whole, part)
                    if is_part or (whole and part is whole.descriptor):
                        found.setdefault(call, Reset(call, write, part))
    return [each for each in found.values() if is_given_code(each.actual.stmt)]


def never_sets(callee: Analyses, dummy: sym.Symbol, path: str) -> bool:
    """Tell whether nothing but INTENT(OUT) itself writes a part of a dummy."""
    body, flow = callee.body, callee.flow
    variable = body.variable(dummy, callee.scope, dummy.name)
    if body.unit.contains or not is_plain(variable, body, hidden_names(callee)):
        return False
    part = variable.data.follow(path)
    for access in body.accesses:
        if access.place is not None and access.place.variable is variable and not access.declares:
            for touch in [] if isinstance(access.stmt, Declaration) else flow.touches(access):
                overlaps = contains(touch.place, part) or contains(part, touch.place)
                if touch.flags & modes.WRITE and overlaps:
                    return False
    is_for_defaults = not body.unit.body and is_preset(part) and not part.is_descriptor
    return not is_placeholder(body) and not is_for_defaults


class Limit(NamedTuple):
    """A dummy beyond which no element of an output is set."""

    dimension: int
    is_upper: bool
    dummy: str


def limits_of(output: Output) -> list[Limit]:
    symbol, operands = output.symbol, Operands(output.symbol.scope)
    if symbol.rank <= 0 or any(each.site is not None or each.whole for each in output.writes):
        return []
    common: list[Limit] | None = None
    for access in output.writes:
        own = operands.designator(access)
        found: list[Limit] = []
        for dimension, subscript in enumerate(own.args if isinstance(own, e.Apply) else []):
            for side, bound in enumerate(_range(output, access, subscript)):
                if isinstance(bound, e.Name) and _confines(output, bound.name):
                    found.append(Limit(dimension, side == 1, bound.name))
        common = [each for each in found if common is None or each in common]
    return common or []


def _range(output: Output, access: Access, subscript: e.Expr) -> list[e.Expr | None]:
    """Return the first and the last value of a subscript."""
    if isinstance(subscript, e.Range):
        return [subscript.low, subscript.high] if subscript.step is None else []
    nesting = output.paths.nesting
    for position in nesting.loops(nesting.position(access)):
        loop = nesting.statements[position]
        control = loop.control if isinstance(loop, s.Do) else None
        if control is not None and control.variable.name == path_of(subscript):
            return [control.low, control.high] if control.step is None else []
    return [subscript, subscript]


def _confines(output: Output, name: str) -> bool:
    symbol = output.symbol.scope.symbols.get(name)
    if symbol is None or not symbol.attributes & sym.DUMMY or symbol.attributes & sym.INTENT_OUT:
        return False
    declared = [each.name for each in names_in(output.symbol.shape or [])]
    return symbol.rank == 0 and name not in declared and name not in output.paths.nesting.counters


def falls_short(handover: Handover, limit: Limit, bound: e.Expr, is_repeated: bool) -> bool:
    """Tell whether what a call passes for a limit need not be the bound of its array."""
    actual, scope, nesting = handover.actual, handover.caller.scope, handover.paths.nesting
    names = {each.name for each in names_in([bound])}
    if is_repeated:
        loop = nesting.loops(handover.position)[0]
        return any(not names.isdisjoint(x) for x in _assigned(handover, loop))
    array = actual.symbol
    if array is None or not actual.whole or "%" in actual.name or handover.position == NOWHERE:
        return False
    value, declared = evaluate(bound, scope), bounds(array, limit.dimension)[int(limit.is_upper)]
    if value is not None and declared is not None:
        return value < declared if limit.is_upper else value > declared
    parts = [path_of(each) for each in descendants([bound])]
    if array.name in parts or (not limit.is_upper and value is not None):
        return False
    # Two sizes with different names are often equal, but a fixed one is meant to leave room.
    fixed = declared is not None and limit.is_upper
    return fixed and text_of(actual.stmt.line, bound) != str(declared)


def _assigned(handover: Handover, loop: int) -> list[list[str]]:
    nesting = handover.paths.nesting
    found: list[list[str]] = []
    for stmt in nesting.statements[loop : nesting.parts[loop][-1]]:
        if isinstance(stmt, s.Assignment):
            found.append([path_of(stmt.target)])
        elif isinstance(stmt, s.Do) and stmt.control is not None:
            found.append([stmt.control.variable.name])
    return found
