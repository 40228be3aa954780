"""Whether callees do to a variable in every configuration what they do in this one.

Invariant: a variable is steady only if no routine that may get it names it in an inactive
branch or a directive, writes it under `#if`, or only stands in for the real one. The call tree
is followed in sketches, so no checked file is read again.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.arguments import is_placeholder
from fortflow.analysis.faults.tracking import INTENTS, is_shared
from fortflow.checks.dataflow.evidence.variants import Variants
from fortflow.checks.rule import Hit, Inspection
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.records import CallForm, Sketch
from fortflow.semantics import symbols as sym

UNSEEN = -9  # in the place of a position: the callee may reach the variable by its name

Reliance = tuple[str, int]  # a routine's key, and the position at which it gets the variable
Relied = tuple[list[Reliance], list[Reliance]]


class Quirks(NamedTuple):
    """What a caller must know of a routine beyond its sketch."""

    outputs: frozenset[str]  # its INTENT(OUT) dummies
    names: frozenset[str]  # those that other configurations may treat otherwise
    varies: bool  # they may treat module variables otherwise
    unreliable: bool  # they may treat anything otherwise


Fact = dict[str, Quirks]


def fact_of(inspection: Inspection) -> Fact:
    return inspection.shared(_quirks, inspection.file, inspection.shared(Variants, inspection.file))


def _quirks(file: LoadedFile, variants: Variants) -> Fact:
    found: Fact = {}
    for unit in file.units:
        if unit.scope.kind != sym.ROUTINE_SCOPE:
            continue
        symbols, doubts = unit.scope.symbols, variants.of(unit)
        outputs = [n for n, each in symbols.items() if each.attributes & INTENTS == sym.INTENT_OUT]
        names = set(doubts.words)
        for access in unit.body.accesses if doubts.conditional or doubts.loose else []:
            may_write = access.site is not None or access.mode & (modes.WRITE | modes.STATUS_WRITE)
            if access.place and may_write and (doubts.loose or doubts.may_skip(access.stmt.line)):
                names.add(access.place.variable.name)
        varies = doubts.inactive or doubts.conditional
        if is_placeholder(unit.body):
            names.update(symbols)
            varies |= unit.body.traits & modes.STOPS != 0
        unreliable = doubts.blind or doubts.replaceable or file.parsed.input.stub
        if outputs or names or varies or unreliable:
            found[unit.scope.key] = Quirks(frozenset(outputs), frozenset(names), varies, unreliable)
    return found


class Reliances:
    """The calls of one routine that may get each of its variables."""

    def __init__(self, unit: Analyses) -> None:
        self._unit = unit
        self._passed: dict[Variable, dict[Reliance, None]] = {}
        self._found: dict[Variable, list[Reliance]] = {}
        keys: dict[Reliance, None] = {}
        for site in unit.body.calls:
            form = site.form
            keys.update(dict.fromkeys((key, UNSEEN) for key in _reached(form)))
            for index, access in enumerate(site.arguments):
                if access is not None and access.place is not None:
                    passed = self._passed.setdefault(access.place.variable, {})
                    for target in form.targets:
                        passed[target.key, position_of(target, index)] = None
        self._everything = list(keys)

    def of(self, variable: Variable) -> Relied:
        """Return the calls that are passed it, and those that may reach it unseen."""
        if variable not in self._found:
            self._found[variable] = list(self._passed.get(variable, ()))
        shared = is_shared(variable, self._unit.flow)
        return self._found[variable], self._everything if shared else []


def reliances(inspection: Inspection, unit: Analyses, variable: Variable) -> Relied:
    """Return, as plain data, what `Steadiness.holds` needs."""
    return inspection.shared(Reliances, unit).of(variable)


def _reached(form: CallForm) -> list[str]:
    return [each.key for each in form.targets] + [a.procedure for a in form.actuals if a.procedure]


# A routine's key, the key of the one that owns a dummy, and its name. Without an owner, it
# stands for the routine's whole call tree.
_State = tuple[str, str, str]


class _Onward:
    """Where a routine's calls lead."""

    def __init__(self, sketches: list[Sketch]) -> None:
        forms = [form for sketch in sketches for form in sketch.calls]
        self.callees = list(dict.fromkeys(key for form in forms for key in _reached(form)))
        self.inner = [key for key in self.callees if "::" in key]
        self.passed: dict[tuple[str, str], dict[Reliance, None]] = {}  # by owner and name
        for form in forms:
            for index, actual in enumerate(form.actuals):
                for place in actual.places:
                    _, owner, name, *_ = place.rpartition("=")[0].split("|")
                    takers = self.passed.setdefault((owner, name), {})
                    takers.update({(t.key, position_of(t, index)): None for t in form.targets})


class Steadiness:
    def __init__(self, program: Program, facts: dict[str, Fact]) -> None:
        self._program = program
        self._checked = set(program.files)
        self._quirks: dict[str, list[Quirks]] = {}
        self._read: set[str] = set()  # the keys that the context has been searched for
        self._verdicts: dict[_State, bool] = {}
        self._onward: dict[str, _Onward] = {}
        self._lists: dict[int, tuple[list[Reliance], bool]] = {}
        for fact in facts.values():
            self._add(fact)

    def _add(self, fact: Fact) -> None:
        for key, quirks in fact.items():
            self._quirks.setdefault(key, []).append(quirks)

    def quirks(self, key: str) -> list[Quirks]:
        """Return those of each definition that has any."""
        if key not in self._read:
            self._read.add(key)
            for path, found in self._program.find(key):
                if found == key and path not in self._checked:
                    self._checked.add(path)
                    try:
                        file = self._program.load(path)
                    except InputError:
                        continue
                    self._add(_quirks(file, Variants(file)))
        return self._quirks.get(key, [])

    def sketches(self, key: str) -> list[Sketch]:
        return [node.sketch for node in self._program.solver.definitions(key)]

    def holds(self, relied: Relied) -> bool:
        """Tell whether a variable is steady in the calls that `reliances` gave."""
        passed, unseen = relied
        return self._all_steady(passed) and self._all_steady(unseen)

    def is_output(self, key: str, position: int) -> bool:
        """Tell whether some definition of a routine declares a dummy INTENT(OUT)."""
        states = self._enter(key, position)
        return any(name in each.outputs for own, _, name in states for each in self.quirks(own))

    def _all_steady(self, calls: list[Reliance]) -> bool:
        if not calls:
            return True
        if id(calls) not in self._lists:  # many findings share one list
            starts = [state for key, position in calls for state in self._enter(key, position)]
            self._lists[id(calls)] = calls, all(self._is_steady(start) for start in starts)
        return self._lists[id(calls)][1]

    def _enter(self, key: str, position: int) -> Iterator[_State]:
        for sketch in self.sketches(key):
            dummies = sketch.entries[key]
            if position == UNSEEN:
                yield sketch.key, "", ""
            elif 0 <= position < len(dummies):
                yield sketch.key, sketch.key, dummies[position].name

    def _is_steady(self, start: _State) -> bool:
        parents: dict[_State, _State | None] = {start: None}
        pending = [start]
        while pending:
            state = pending.pop()
            verdict = self._verdicts.get(state)
            if verdict is False or (verdict is None and self._wavers(state)):
                above: _State | None = state
                while above is not None:
                    self._verdicts[above], above = False, parents[above]
                return False
            for following in self._following(state) if verdict is None else ():
                if following not in parents:
                    parents[following] = state
                    pending.append(following)
        self._verdicts.update(dict.fromkeys(parents, True))
        return True

    def _wavers(self, state: _State) -> bool:
        key, owner, name = state
        return any(
            quirks.unreliable or (name in quirks.names if owner else quirks.varies)
            for quirks in self.quirks(key)
        )

    def _following(self, state: _State) -> Iterator[_State]:
        key, owner, name = state
        if key not in self._onward:
            self._onward[key] = _Onward(self.sketches(key))
        onward = self._onward[key]
        if not owner:
            for callee in onward.callees:
                yield from self._enter(callee, UNSEEN)
            return
        yield from [(each, owner, name) for each in onward.inner if each.startswith(owner + "::")]
        for callee, position in onward.passed.get((owner, name), ()):
            yield from self._enter(callee, position)


def steady_hits(program: Program, hits: list[Hit], facts: dict[str, Fact]) -> list[Hit]:
    """Conclude a rule whose `data` is what `reliances` gave."""
    steadiness = Steadiness(program, facts)
    return [hit for hit in hits if steadiness.holds(hit.data)]
