"""Finds where an optional dummy is needed, and a call that leaves it out.

Invariant: a use counts only on a path that the call's own constants and omissions decide, apart
from tests of data. A guard on any other setting may be just what the callers rely on.
"""

from collections.abc import Iterator
from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.tracking import is_hidden
from fortflow.checks.dataflow.evidence.assumptions import PRESENCE, Known
from fortflow.checks.dataflow.evidence.callers import MAX_HEIGHT, Callers, Given
from fortflow.checks.dataflow.evidence.nesting import NOWHERE
from fortflow.checks.dataflow.evidence.operands import PART, UNNEEDED, Operands
from fortflow.checks.dataflow.evidence.paths import ANY_NUMBER, Paths, Quest, paths_of
from fortflow.checks.rule import Note, note
from fortflow.project.loaded import Analyses
from fortflow.records import CallForm, Target
from fortflow.semantics import symbols as sym
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Call, If
from fortflow.syntax.walk import action_of

MAX_CALLS: Final = 64  # that leave it out, and are followed


def unguarded_uses(unit: Analyses) -> list[Access]:
    """Return the uses that some path reaches while their dummy is absent."""
    scope = unit.scope
    if not any(each.attributes & sym.OPTIONAL for each in scope.symbols.values()):
        return []
    paths = paths_of(unit)
    found: list[Access] = []
    for symbol, uses in _uses(unit, paths).items():
        if symbol.varies or is_hidden(symbol, symbol.name, scope, set()):
            continue
        quest = Quest(NOWHERE, set(), set(uses), ANY_NUMBER)
        quest.facts[symbol.name + PRESENCE] = False
        found += [uses[path.goal] for path in paths.find_some(quest)]
    return found


def _uses(unit: Analyses, paths: Paths) -> dict[sym.Symbol, dict[int, Access]]:
    operands, nesting = Operands(unit.scope), paths.nesting
    found: dict[sym.Symbol, dict[int, Access]] = {}
    for access in unit.body.accesses:
        symbol = access.symbol
        if symbol is None or not symbol.attributes & sym.OPTIONAL or symbol.scope is not unit.scope:
            continue
        position = nesting.position(access)
        if position == NOWHERE or not is_given_code(access.stmt):
            continue
        if not _is_guarded(paths, position, symbol.name) and _needs(operands, access):
            found.setdefault(symbol, {}).setdefault(position, access)
    return found


def _is_guarded(paths: Paths, position: int, name: str) -> bool:
    """Tell the usual case, in which one IF round it insists on the dummy, without a search."""
    nesting, assumptions, key = paths.nesting, paths.assumptions, name + PRESENCE
    assumptions.barred = set()
    for opener in nesting.around(position):
        stmt = nesting.statements[opener]
        if (
            isinstance(stmt, If)
            and position < nesting.parts[opener][0]
            and key in paths.tested(opener)
        ):
            absent = assumptions.pinned(Known({}, []), key, 0.0)
            if not assumptions.assume(absent, stmt.line, stmt.condition, True, opener):
                return True
    return False


def _needs(operands: Operands, access: Access) -> bool:
    role, site = operands.role(access), access.site
    if role == UNNEEDED or role == "present":
        return False
    if role == PART or not isinstance(operands.designator(access), Name):
        return True
    if site is None:
        stmt = action_of(access.stmt)  # an intrinsic subroutine, or a dummy procedure
        if not isinstance(stmt, Call) or access.offset == stmt.callee.start:
            return access.place is not None or access.mode & modes.CALL != 0
        return bool(role) or operands.around(access)[0].start != access.offset
    attributes = operands.dummy_attributes(access, site)
    return attributes is not None and not attributes & sym.OPTIONAL


def is_reached(unit: Analyses, position: int, given: Given) -> bool:
    quest = Quest(NOWHERE, set(), {position}, 0)
    quest.given = given
    return paths_of(unit).find(quest) is not None


@final
class _Lacking:
    """Tells from a sketch whether a call may lack one argument."""

    def __init__(self, key: str, position: int) -> None:
        self.key = key
        self.position = position

    def index(self, form: CallForm, target: Target) -> int:
        """Return which actual the dummy gets: NOWHERE for none."""
        for index in range(len(form.actuals)):
            if position_of(target, index) == self.position:
                return index
        return NOWHERE

    def may_lack(self, form: CallForm) -> bool:
        if form.traits & (modes.DOUBTFUL | modes.VARIES):
            return False
        for target in form.targets:
            if target.key == self.key and -1 not in target.positions:
                index = self.index(form, target)
                places = [] if index == NOWHERE else form.actuals[index].places
                is_dummy = any("d" in key.partition("|")[0] and "%" not in key for key in places)
                return index == NOWHERE or is_dummy
        return False


def omissions(
    callers: Callers, unit: Analyses, name: str, height: int = MAX_HEIGHT
) -> Iterator[tuple[Given, list[Note]]]:
    """Yield what each call without a dummy passes, and the calls that its absence comes through."""
    names = [each.name for each in (unit.scope.header or unit.body.unit).dummies]
    if name not in names:
        return
    lacking = _Lacking(unit.scope.key, names.index(name))
    for caller, site, target in callers.calls(unit, lacking.may_lack):
        index, routine = lacking.index(site.form, target), caller.body.unit.name.name
        if index == NOWHERE:
            if callers.course(caller, None).level(site.marker):
                here = _note(caller, site, f"`{routine}` calls `{site.name}` without it")
                yield callers.given(caller, None, site, unit, target, None), [here]
            continue
        actual = site.arguments[index]
        own = None if actual is None else actual.symbol
        if own is None or not own.attributes & sym.OPTIONAL or own.scope is not caller.scope:
            continue
        position = paths_of(caller).nesting.position(site.marker)
        if height > 1 and position != NOWHERE:
            for given, notes in omissions(callers, caller, own.name, height - 1):
                if is_reached(caller, position, given):
                    here = _note(caller, site, f"`{routine}` passes on its absent `{own.name}`")
                    yield callers.given(caller, given, site, unit, target, None), [here, *notes]


def _note(caller: Analyses, site: Site, message: str) -> Note:
    return note(caller.file, site.stmt.line, site.offset, message)
