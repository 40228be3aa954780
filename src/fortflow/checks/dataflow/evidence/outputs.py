"""Finds the ways out of a routine that skip an output, and the reads that then follow in a caller.

Invariant: whatever may write an output counts as setting it. A caller's read counts only if the
caller has tested nothing that the way out turns on, and no other output of the call.
"""

from typing import final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import DUMMY, EXPOSED, Place, Variable
from fortflow.analysis.faults.arguments import contains, may_write
from fortflow.analysis.faults.definitions import Parts, needs_value
from fortflow.analysis.faults.given import is_given_code
from fortflow.analysis.faults.steps import CALLED, IDLE, UNDEFINES, Step, Steps
from fortflow.analysis.faults.tracking import INTENTS, is_empty, is_plain
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of
from fortflow.checks.dataflow.evidence.assumptions import PRESENCE, STATUS, path_of, text_of
from fortflow.checks.dataflow.evidence.callers import Given
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.dataflow.evidence.nesting import NOWHERE
from fortflow.checks.dataflow.evidence.operands import Operands
from fortflow.checks.dataflow.evidence.passes import steps_in, steps_of
from fortflow.checks.dataflow.evidence.paths import ANY_NUMBER, Path, Paths, Quest, paths_of
from fortflow.checks.dataflow.evidence.values import FREE
from fortflow.checks.dataflow.evidence.witnesses import Seek, Witnesses, trail
from fortflow.checks.rule import Hit, Inspection, Note, note
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import type_traits
from fortflow.source.lines import Line
from fortflow.syntax import statements as s
from fortflow.syntax.walk import expressions, names_in


def by_variable(steps: Steps, wanted: list[Variable]) -> dict[Variable, list[Step]]:
    found: dict[Variable, list[Step]] = {each: [] for each in wanted if each in steps.slots}
    for batch in dict.fromkeys([steps.slots[each].batch for each in found]):
        for step in batch.steps:
            own = found.get(step.place.variable)
            if own is not None:
                own.append(step)
    return found


def is_output(symbol: sym.Symbol | None) -> bool:
    """Tell whether it begins with no value at all, and the caller gets what it ends with."""
    if symbol is None or symbol.attributes & sym.ALLOCATABLE:
        return False
    if not symbol.attributes & sym.RESULT and symbol.attributes & INTENTS != sym.INTENT_OUT:
        return False
    if symbol.attributes & sym.POINTER:
        return True
    type = type_of(symbol)
    return not (type_traits(type) or type.polymorphic or is_empty(symbol))


@final
class Output:
    """An INTENT(OUT) dummy or a result that its routine sets somewhere."""

    def __init__(self, paths: Paths, symbol: sym.Symbol, writes: list[Access]) -> None:
        self.paths = paths
        self.symbol = symbol
        self.writes = writes
        self.ends = {paths.nesting.position(each) for each in writes}
        nesting = paths.nesting
        first = min([nesting.end, *nesting.exits[:1]])
        # Most are set before any branch can matter, and need no search.
        self._is_sure = any(
            end < first and all(nesting.is_loop(each) for each in nesting.around(end))
            for end in self.ends
        )

    def way_out(
        self, goals: set[int], given: Given | None, is_open: bool, masked: bool = False
    ) -> Path | None:
        """With `is_open`, a dummy that the caller does not fix may have any value.

        With `masked`, it is enough that one turn of a loop, or a WHERE, skips an element.
        """
        quest = self._quest(goals, given, masked)
        if not is_open:
            quest.open.clear()
        return self.paths.find(quest)

    def _quest(self, goals: set[int], given: Given | None, masked: bool) -> Quest:
        nesting, symbol = self.paths.nesting, self.symbol
        quest = Quest(NOWHERE, self.ends, goals, 0 if masked else 1)
        quest.given, quest.skips_in_loops = given, masked or self._is_search()
        if not masked:
            wheres = [at for end in self.ends for at in nesting.around(end) if nesting.is_where(at)]
            quest.ends = {*self.ends, *wheres}
        if symbol.attributes & sym.OPTIONAL:
            quest.facts[symbol.name + PRESENCE] = True
        dummies = [each.name for each in (symbol.scope.header or self.paths.unit.body.unit).dummies]
        values = dict(given or ())
        quest.open = {name for name in dummies if values.get(name, FREE) is FREE}
        quest.open.update([name + PRESENCE for name in dummies if given is None])
        if symbol.rank != 0:  # the way out may be that of an empty array
            quest.barred = {symbol.name, *[each.name for each in names_in(symbol.shape or [])]}
            quest.bars_zero_counts = True
        return quest

    def _is_search(self) -> bool:
        """Tell whether a loop sets it only as it finds something, and nothing checks for a miss."""
        nesting = self.paths.nesting
        if self.symbol.rank != 0 or nesting.stops or len(self.ends) != 1:
            return False
        end = min(self.ends)
        parent = nesting.parents[end]
        leaves = [at for at in nesting.exits if nesting.parents[at] == parent and at > end]
        cycles = [
            at
            for at in leaves
            if nesting.target(at) in nesting.parts.get(nesting.parents[parent], [])
        ]
        return nesting.is_branch(parent) and bool(leaves) and not cycles

    def ways_out(self) -> list[Path]:
        if self._is_sure or self.paths.work < 0:
            return []
        return self.paths.find_some(self._quest(self.exits(), None, False))

    def may_be_skipped(self) -> bool:
        """Tell whether it or an element may be, whatever the conditions."""
        if self._is_sure or self.paths.work < 0:
            return False
        quest = Quest(NOWHERE, self.ends, self.exits(), ANY_NUMBER)
        quest.skips_in_loops = self.symbol.rank != 0
        return self.paths.may_find(quest)

    def last_test(self, path: Path) -> Note:
        unit, name = self.paths.unit, self.symbol.name
        if not path.choices:
            return note(unit.file, self.line(path.goal), 0, f"`{name}` is not set on the way here")
        line = self.line(path.choices[-1].position)
        return note(unit.file, line, 0, f"this test may lead past all that sets `{name}`")

    def exits(self) -> set[int]:
        return {*self.paths.nesting.returns, self.paths.nesting.end}

    def line(self, position: int) -> Line:
        nesting = self.paths.nesting
        is_last = position == nesting.end
        return self.paths.unit.body.unit.end if is_last else nesting.statements[position].line


def _by_unit(_: LoadedFile) -> dict[Analyses, dict[str, Output]]:
    return {}


def outputs_of(unit: Analyses, inspection: Inspection | None = None) -> dict[str, Output]:
    """Return them by name, with a new budget for their searches."""
    known = unit.file.shared(_by_unit)
    if unit not in known:
        is_any = any(is_output(each) for each in unit.scope.symbols.values())
        steps = None if not is_any else steps_of(inspection, unit) if inspection else steps_in(unit)
        known[unit] = {} if steps is None else _outputs(unit, steps)
    if known[unit]:
        paths_of(unit)
    return known[unit]


def _outputs(unit: Analyses, steps: Steps) -> dict[str, Output]:
    found: dict[str, Output] = {}
    if steps.loose:
        return found
    paths = paths_of(unit)
    for variable, own in by_variable(
        steps, [x for x in steps.slots if is_output(x.data.symbol)]
    ).items():
        symbol = variable.data.symbol
        if symbol is not None and symbol.scope is unit.scope:
            writes = [step.access for step in own if step.flags & modes.WRITE]
            if writes and all(is_given_code(each.stmt) for each in writes):
                output = Output(paths, symbol, writes)
                if NOWHERE not in output.ends:
                    found[symbol.name] = output
    return found


@final
class Handover:
    """One call, and the variable of the caller that an output goes to."""

    def __init__(self, caller: Analyses, site: Site, actual: Access, place: Place) -> None:
        self.caller = caller
        self.site = site
        self.actual = actual
        self.paths = paths_of(caller)
        self.position: int = self.paths.nesting.position(site.marker)
        self.steps: list[Step] = []
        variable = place.variable
        if place.pointer is None and is_plain(variable, caller.body, hidden_names(caller)):
            steps = Steps(caller.flow, [variable], True)
            own = [] if steps.loose else by_variable(steps, [variable])[variable]
            self.steps = [x for x in own if contains(place, x.place) or contains(x.place, place)]

    def barred(self, callee: Analyses, target: Target, way_out: Path | None) -> set[str]:
        """Return the caller's keys that may tell it which way the callee goes."""
        keys = [key for each in (way_out.choices if way_out else []) for key in each.term.keys]
        found = set(keys)
        for index, arg in enumerate(arguments_of(self.site) or []):
            dummy, access = dummy_of(callee, target, index), self.site.arguments[index]
            for key in keys:
                root = key.partition("%")[0].rstrip(STATUS + PRESENCE)
                if dummy is not None and root == dummy.name:
                    found.add(path_of(arg) + key[len(root) :])
                    found.update(self.paths.assumptions.keys(arg))
            if access is not None and access is not self.actual:
                found.update([access.name] if may_write(self.caller.flow, access) else [])
        for access in callee.body.accesses:  # a status in a module
            place = access.place if access.mode & modes.WRITE else None
            if place is not None and place.variable.traits & EXPOSED:
                found.add(place.name)
        stmt = self.site.stmt.action if isinstance(self.site.stmt, s.Guarded) else self.site.stmt
        if isinstance(stmt, s.Assignment):
            found.add(path_of(stmt.target))
        return found

    def is_relayed(self, callee: Analyses, target: Target, way_out: Path) -> bool:
        """Tell whether it turns on a setting that the call itself may well depend on.

        That is so under any guard, and for a flag in a structure that the caller has been handed.
        """
        keys = [key for each in way_out.choices if each.is_setting for key in each.term.keys]
        nesting = self.paths.nesting
        if keys and any(nesting.is_branch(each) for each in nesting.around(self.position)):
            return True
        roots = {key.partition("%")[0] for key in keys if "%" in key}
        for index, access in enumerate(self.site.arguments):
            dummy = dummy_of(callee, target, index)
            if dummy is not None and dummy.name in roots and access is not None:
                return access.place is not None and access.place.variable.traits & DUMMY != 0
        return False

    def read_after(self, barred: set[str], whole: bool, hit: Hit, below: Witnesses) -> list[Note]:
        """Return the notes of a read that follows. With `whole`, it must read every element."""
        nesting = self.paths.nesting
        writes = [
            x.access for x in self.steps if x.flags & modes.WRITE and x.access.site is not self.site
        ]
        ends = {nesting.position(each) for each in writes}
        reads = {nesting.position(x.access): x for x in self.steps if self._needs(x, whole)}
        if NOWHERE in ends or self.position == NOWHERE:
            return []
        quest = Quest(self.position, ends, set(reads) - {NOWHERE, self.position}, 0)
        quest.barred = barred
        for path in self.paths.find_some(quest):
            step = reads[path.goal]
            access, routine = step.access, self.caller.body.unit.name.name
            if not step.flags & CALLED:
                message = f"`{routine}` then reads it here, as `{access.name}`"
                return [note(self.caller.file, access.stmt.line, access.offset, message)]
            witness = below.find(Seek.FIRST_READ, hit, self.caller, access, step.place)
            if witness is not None and not whole:
                message = f"`{routine}` then calls `{access.site.name if access.site else ''}`"
                here = note(self.caller.file, access.stmt.line, access.offset, message)
                return [here, *trail(witness, "reads")]
        return []

    def _needs(self, step: Step, whole: bool) -> bool:
        access, stmt = step.access, step.access.stmt
        if not step.flags & modes.READ or step.flags & IDLE or not is_given_code(stmt):
            return False
        if whole and self._is_masked(access):
            return False
        may_miss = not access.whole and (whole or not self.actual.whole)
        if may_miss and self._text(access) != self._text(self.actual):
            return False
        return needs_value(step, Parts(expressions(stmt)), self.caller.scope)

    def _is_masked(self, access: Access) -> bool:
        nesting = self.paths.nesting
        return any(nesting.is_where(each) for each in nesting.around(nesting.position(access)))

    def _text(self, access: Access) -> str:
        designator = Operands(self.caller.scope).designator(access)
        return "" if designator is None else text_of(access.stmt.line, designator)

    def follows(self, earlier: int) -> bool:
        """Tell whether the call may come after the statement at a position."""
        return self.paths.find(Quest(earlier, set(), {self.position}, ANY_NUMBER)) is not None


def is_given_value(step: Step) -> bool:
    return step.flags & modes.WRITE != 0 and not step.flags & UNDEFINES
