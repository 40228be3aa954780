"""Whether the effects of callees say all that they do to a variable.

Invariant: a variable is followed only if no routine that may get it hides it, as by a directive,
or only stands in for the real one. The call tree is walked in sketches, so no checked file is
read again.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.accesses.sites import named_by
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.arguments import is_placeholder
from fortflow.analysis.faults.tracking import INTENTS, is_shared
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.dataflow.evidence.passes import is_active
from fortflow.checks.rule import Hit, Inspection
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.records import Sketch
from fortflow.semantics import symbols as sym
from fortflow.source.branches import cover, excludes
from fortflow.source.lines import MISSING_INCLUDE

UNSEEN = -9  # in the place of a position: the callee may reach the variable by its name
_WRITES = modes.WRITE | modes.STATUS_WRITE

Reliance = tuple[str, int]  # a routine's key, and the position at which it gets the variable
Relied = tuple[list[Reliance], list[Reliance]]


class Caveats(NamedTuple):
    """What a caller must know of a routine beyond its sketch."""

    outputs: frozenset[str]  # its INTENT(OUT) dummies
    names: frozenset[str]  # those to which it may do more than its sketch says
    set_as_given: frozenset[str]  # the given configuration may set them on more paths than all do
    may_go_on: bool  # it stops, where the routine that it stands in for may not
    stands_in: bool  # the real routine may do anything


Fact = dict[str, list[Caveats]]


def fact_of(inspection: Inspection) -> Fact:
    return inspection.file.shared(_caveats)


def _caveats(file: LoadedFile) -> Fact:
    found: Fact = {}
    guarded = file.tree.lines if file.source.branches else []
    missing = {line.branch for line in guarded if line.flags & MISSING_INCLUDE}
    for unit in file.units:
        if unit.scope.kind != sym.ROUTINE_SCOPE:
            continue
        body, symbols, key = unit.body, unit.scope.symbols, unit.scope.key
        outputs = [n for n, each in symbols.items() if each.attributes & INTENTS == sym.INTENT_OUT]
        names, is_empty = hidden_names(unit), is_placeholder(body)
        names = names | symbols.keys() if is_empty else names
        branch, namesakes = body.unit.branch, file.routines[key]
        is_optional = unit.host is None and not cover([e.body.unit.branch for e in namesakes], None)
        may_go_on = (is_empty or is_optional) and body.traits & modes.STOPS != 0
        stands_in = file.parsed.input.stub or not any(map(is_active, namesakes))
        stands_in |= any(excludes(branch, each) for each in missing)
        more = _set_as_given(body) if body.detours or len(namesakes) > 1 else frozenset()
        if outputs or names or more or may_go_on or stands_in:
            caveats = Caveats(frozenset(outputs), frozenset(names), more, may_go_on, stands_in)
            found.setdefault(key, []).append(caveats)
    return found


def _set_as_given(body: Body) -> frozenset[str]:
    return frozenset(
        access.place.variable.name
        for access in body.accesses
        if access.place is not None and (access.site is not None or access.mode & _WRITES)
    )


class Reliances:
    """The calls of one routine that may get each of its variables."""

    def __init__(self, unit: Analyses) -> None:
        self._unit = unit
        self._passed: dict[Variable, dict[Reliance, None]] = {}
        self._found: dict[Variable, list[Reliance]] = {}
        keys: dict[Reliance, None] = {}
        for site in unit.body.calls:
            form = site.form
            keys.update(dict.fromkeys((key, UNSEEN) for key in named_by(form)))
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
    """Return, as plain data, what `Callees.follow` needs."""
    return inspection.shared(Reliances, unit).of(variable)


# A routine's key, the key of the one that owns a dummy, and its name. Without an owner, it
# stands for the routine's whole call tree.
_State = tuple[str, str, str]


class _Onward:
    """Where a routine's calls lead."""

    def __init__(self, sketches: list[Sketch]) -> None:
        forms = [form for sketch in sketches for form in sketch.calls]
        self.callees = list(dict.fromkeys(key for form in forms for key in named_by(form)))
        self.inner = [key for key in self.callees if "::" in key]
        self.passed: dict[tuple[str, str], dict[Reliance, None]] = {}  # by owner and name
        for form in forms:
            for index, actual in enumerate(form.actuals):
                for place in actual.places:
                    _, owner, name, *_ = place.rpartition("=")[0].split("|")
                    takers = self.passed.setdefault((owner, name), {})
                    takers.update({(t.key, position_of(t, index)): None for t in form.targets})


class Callees:
    """With `strict`, it also matters on which paths they set a variable."""

    def __init__(self, program: Program, facts: dict[str, Fact], strict: bool = False) -> None:
        self._strict = strict
        self._program = program
        self._checked = set(program.files)
        self._caveats: dict[str, list[Caveats]] = {}
        self._read: set[str] = set()  # the keys that the context has been searched for
        self._verdicts: dict[_State, bool] = {}
        self._onward: dict[str, _Onward] = {}
        self._lists: dict[int, tuple[list[Reliance], bool]] = {}
        for fact in facts.values():
            self._add(fact)

    def _add(self, fact: Fact) -> None:
        for key, caveats in fact.items():
            self._caveats.setdefault(key, []).extend(caveats)

    def caveats(self, key: str) -> list[Caveats]:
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
                    self._add(file.shared(_caveats))
        return self._caveats.get(key, [])

    def sketches(self, key: str) -> list[Sketch]:
        return [node.sketch for node in self._program.solver.definitions(key)]

    def follow(self, relied: Relied) -> bool:
        """Tell whether a variable can be followed through the calls that `reliances` gave."""
        passed, unseen = relied
        return self._all_followed(passed) and self._all_followed(unseen)

    def is_output(self, key: str, position: int) -> bool:
        """Tell whether some definition of a routine declares a dummy INTENT(OUT)."""
        states = self._enter(key, position)
        return any(name in each.outputs for own, _, name in states for each in self.caveats(own))

    def _all_followed(self, calls: list[Reliance]) -> bool:
        if not calls:
            return True
        if id(calls) not in self._lists:  # many findings share one list
            starts = [state for key, position in calls for state in self._enter(key, position)]
            self._lists[id(calls)] = calls, all(self._is_followed(start) for start in starts)
        return self._lists[id(calls)][1]

    def _enter(self, key: str, position: int) -> Iterator[_State]:
        for sketch in self.sketches(key):
            dummies = sketch.entries[key]
            if position == UNSEEN:
                yield sketch.key, "", ""
            elif 0 <= position < len(dummies):
                yield sketch.key, sketch.key, dummies[position].name

    def _is_followed(self, start: _State) -> bool:
        parents: dict[_State, _State | None] = {start: None}
        pending = [start]
        while pending:
            state = pending.pop()
            verdict = self._verdicts.get(state)
            if verdict is False or (verdict is None and self._hides(state)):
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

    def _hides(self, state: _State) -> bool:
        key, owner, name = state
        for each in self.caveats(key):
            if each.stands_in or (name in each.names if owner else each.may_go_on):
                return True
            by_name = not owner and each.set_as_given and "::" in key
            if self._strict and (by_name or name in each.set_as_given):
                return True
        return False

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


def followed_hits(program: Program, hits: list[Hit], facts: dict[str, Fact]) -> list[Hit]:
    """Conclude a rule whose `data` is what `reliances` gave."""
    callees = Callees(program, facts)
    return [hit for hit in hits if callees.follow(hit.data)]
