"""Solves the effects of routines, bottom-up and on demand.

Invariant: a routine's effects include all that its call tree may do. Recursive routines
start from "never returns" and are run again until nothing changes. Where several files
define one routine, a call may reach any of them. The table's numbers depend on the order of
the questions, so no answer may be ordered by them.
"""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.modes import SLOT, bits_of
from fortflow.analysis.accesses.sites import FEW_TARGETS, NOT_PASSED
from fortflow.analysis.effects.buffers import is_mpi, keep_buffers
from fortflow.analysis.effects.callers import Callers
from fortflow.analysis.effects.evaluation import Evaluation
from fortflow.analysis.effects.libraries import library_routine
from fortflow.analysis.effects.outcomes import (
    NO_PATHS,
    UNKNOWN_TRAITS,
    Effects,
    Outcome,
    are_inputs,
    either,
    in_library,
    position_of,
    through_body,
    through_mode,
    without_body,
    without_kills,
)
from fortflow.analysis.effects.table import Table
from fortflow.records import CallForm, Dummy, Sketch, Target


@final
class Node:
    """One definition of a routine."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.effects = Effects()
        self.callees: list[Node] = []
        self.number = -1  # in Tarjan's search
        self.low = 0
        self.next = 0
        self.solved = False
        self.component = -1  # the same for those that call each other


@final
class Solved:
    """What a solver has worked out and goes on to, without its way into the program."""

    def __init__(self, solver: "Solver") -> None:
        self.table, self.nodes, self.missing_names = (
            solver.table,
            solver.nodes,
            solver.missing_names,
        )


@final
class Solver:
    """Without `follows_data` it is quicker, and only `missing` and `count_calls` hold."""

    def __init__(
        self,
        load: Callable[[str], list[Sketch]],
        everything: Callable[[], list[Sketch]],
        externals: dict[str, str],
        distrust_intent: bool,
        follows_data: bool = True,
    ) -> None:
        self.follows_data = follows_data
        self.load = load
        self.everything = everything
        self.externals = externals
        self.distrust_intent = distrust_intent
        self.table = Table()
        self.nodes: dict[str, list[Node]] = {}
        self.missing_names: dict[str, int] = {}
        self.descriptions: dict[str, str] = {}
        self.supplied: dict[str, list[str]] | None = None
        self.escaped: dict[tuple[str, int], Effects] = {}  # by file and unit, holding no tree
        self.shared: dict[str, tuple[list[Target], Outcome]] = {}  # by `likeness`
        self.visits = 0
        self.lore: dict[str, object] = {}  # what others have learnt of these sketches
        self.known_callers: Callers | None = None
        self.further: list[Sketch] = []  # callers that `everything` leaves out
        self.further_keys: dict[str, list[Sketch]] = {}

    def adopt(self, earlier: Solved) -> None:
        """Go on from a solver with the same sketches, unless this one has begun its own numbers."""
        if not self.visits and not self.table.entries and not self.missing_names:
            self.table, self.missing_names = earlier.table, earlier.missing_names
            for key, nodes in earlier.nodes.items():
                if nodes and all(node.solved for node in nodes):
                    self.nodes[key] = nodes
                    self.visits = max([self.visits] + [node.number + 1 for node in nodes])

    def definitions(self, key: str) -> list[Node]:
        nodes = self.nodes.get(key)
        if nodes is None:
            sketches = [] if key.startswith(SLOT) else self.load(key)
            nodes = self.nodes[key] = [Node(sketch) for sketch in sketches]
        return nodes

    def effects(self, key: str) -> list[Effects]:
        """Return the effects of each definition of a routine."""
        nodes = self.definitions(key)
        for node in nodes:
            if not node.solved:
                self.solve(node)
        return [node.effects for node in nodes]

    def effects_of(self, sketch: Sketch) -> Effects:
        """Return the effects of one definition."""
        found = self.effects(sketch.key)
        for node in self.definitions(sketch.key):
            if len(found) == 1 or node.sketch == sketch:
                return node.effects
        node = Node(sketch)
        self.solve(node)
        return node.effects

    def call_each_other(self, one: str, other: str) -> bool:
        self.effects(one)
        self.effects(other)
        mine = [node.component for node in self.definitions(one)]
        return any(node.component in mine for node in self.definitions(other))

    def handed_out(self, host: Body) -> Effects:
        """Return what an unknown call may do through internal procedures that have escaped."""
        where = (host.scope.file, host.unit.first)
        total = self.escaped.get(where)
        if total is None:
            keys = set(host.escapes)
            for inner in host.unit.contains:
                for node in self.definitions(f"{host.scope.key}::{inner.name.name}"):
                    forms = [form for form in node.sketch.calls if form.traits & modes.HANDED_OUT]
                    keys.update([form.targets[0].key for form in forms])
            total = Effects()
            for key in sorted(keys):
                for effects in self.effects(key):
                    total.include(effects)
            self.escaped[where] = total
        return total

    def needed(self, form: CallForm) -> list[Node]:
        nodes: list[Node] = []
        for target in form.targets:
            nodes += self.definitions(target.key)
        for actual in form.actuals if form.traits & modes.PASSES_PROCEDURES else []:
            if actual.procedure:
                nodes += self.definitions(actual.procedure)
        return nodes

    def enter(self, node: Node, path: list[Node], open_nodes: list[Node]) -> None:
        node.number = node.low = self.visits
        self.visits += 1
        found: dict[Node, None] = {}
        for form in node.sketch.calls:
            for callee in self.needed(form):
                found[callee] = None
        node.callees = list(found)
        node.next = 0
        path.append(node)
        open_nodes.append(node)

    def solve(self, start: Node) -> None:
        """Solve each strongly connected component below a routine as the search leaves it."""
        path: list[Node] = []
        open_nodes: list[Node] = []
        try:
            self.enter(start, path, open_nodes)
            while path:
                node = path[-1]
                if node.next < len(node.callees):
                    callee = node.callees[node.next]
                    node.next += 1
                    if callee.number < 0:
                        self.enter(callee, path, open_nodes)
                    elif not callee.solved:
                        node.low = min(node.low, callee.number)
                    continue
                path.pop()
                if path:
                    path[-1].low = min(path[-1].low, node.low)
                if node.low == node.number:
                    first = len(open_nodes) - 1
                    while open_nodes[first] is not node:
                        first -= 1
                    self.solve_component(open_nodes[first:])
                    del open_nodes[first:]
        finally:
            for node in [start, *open_nodes]:  # an interrupt leaves nothing half done
                if not node.solved:
                    node.number = -1

    def solve_component(self, members: list[Node]) -> None:
        callers: dict[Node, list[Node]] = {member: [] for member in members}
        for member in members:
            for callee in member.callees:
                if not callee.solved:
                    callers[callee].append(member)
        pending = members[::-1]  # callees first
        queued = set(members)
        while pending:
            following: list[Node] = []
            for node in pending:
                queued.remove(node)
                outcomes: list[Outcome | None] = [self.for_summary(f) for f in node.sketch.calls]
                if self.follows_data:
                    found = Evaluation(node.sketch, self.table).run(outcomes)
                else:
                    found = unknowns_of(node.sketch, outcomes)
                if not callers[node]:
                    node.effects = found
                elif widen(node.effects, found):
                    for caller in callers[node]:
                        if caller not in queued:
                            queued.add(caller)
                            following.append(caller)
            pending = following
        for member in members:
            member.solved, member.component = True, members[0].number

    def outcome(self, form: CallForm) -> Outcome:
        """Return what a call does."""
        for node in self.needed(form):
            if not node.solved:
                self.solve(node)
        return self.apply(form, True)

    def for_summary(self, form: CallForm) -> Outcome:
        """Return what a call does to all but the locals. It may be shared, so never change it."""
        targets = form.targets
        if len(targets) <= FEW_TARGETS:
            return self.apply(form, False)
        key = likeness(form)
        known = self.shared.get(key)
        if known is not None and known[0] == targets:
            return known[1]
        outcome = self.apply(form, False)
        if all(node.solved for node in self.needed(form)):
            self.shared[key] = (targets, outcome)
        return outcome

    def apply(self, form: CallForm, locals_too: bool) -> Outcome:
        """A summary has no use for what happens to the caller's locals, which is most of it."""
        outcome = Outcome(len(form.actuals))
        for target in form.targets:
            nodes = self.definitions(target.key)
            for node in nodes:
                self.apply_body(outcome, form, target, node, locals_too)
            if not nodes:
                self.apply_missing(outcome, form, target, locals_too)
            if self.follows_data and is_mpi(target.name):
                keep_buffers(outcome, target, form.actuals)
        for actual in form.actuals if form.traits & modes.PASSES_PROCEDURES else []:
            if actual.procedure and not actual.procedure.startswith(SLOT):
                # Whoever gets a procedure may call it, with arguments that we do not follow.
                for node in self.definitions(actual.procedure):
                    outcome.include(node.effects)
                    if node.effects.slots:
                        self.make_unknown(outcome, node.sketch.key.rpartition(":")[2])
        if form.traits & modes.UNCERTAIN:
            outcome.arguments = [without_kills(paths) for paths in outcome.arguments]
            outcome.lasting |= 0 if form.traits & modes.FAILS else modes.GOES_ON
            outcome.kills = 0
            outcome.returns = True
        return outcome

    def apply_body(
        self, outcome: Outcome, form: CallForm, target: Target, node: Node, locals_too: bool
    ) -> None:
        effects, sketch = node.effects, node.sketch
        dummies: list[Dummy] = sketch.entries[target.key]
        elemental = sketch.traits & modes.ELEMENTAL != 0
        # Compiled code reads a record's fields by name, so each is read once.
        actuals, positions = form.actuals, target.positions
        arguments = [NO_PATHS] * len(actuals)
        for index, actual in enumerate(actuals if self.follows_data else []):
            traits = actual.traits
            reach = traits & (modes.VARIABLE | modes.WILD | modes.HOLDS_POINTERS)
            if reach == modes.VARIABLE and not locals_too and not actual.places:
                continue
            position = positions[index] if positions else index
            if not 0 <= position < len(dummies):
                if position != NOT_PASSED and traits & modes.VARIABLE:
                    arguments[index] = through_mode(modes.ANYTHING, actual)
                continue
            dummy = dummies[position]
            paths = effects.arguments.get(dummy.name, NO_PATHS)
            if traits & modes.VARIABLE:
                arguments[index] = through_body(paths, dummy, actual, elemental)
            else:
                for path, flags in paths.items():
                    if ">" in path or "?" in path:  # a value can hold pointers too
                        outcome.traits |= modes.target_traits(flags)
        outcome.include(effects)
        outcome.repeats |= elemental
        outcome.lasting |= modes.GOES_ON if elemental else 0
        for slot in effects.slots:
            self.supply(outcome, form, target, node, slot)
        # An elemental call on an empty array does nothing at all.
        outcome.alternative(
            arguments, 0 if elemental else effects.kills, effects.returns or elemental
        )

    def supply(
        self, outcome: Outcome, form: CallForm, target: Target, node: Node, slot: str
    ) -> None:
        """Account for a dummy procedure that the callee calls."""
        owner, _, name = slot.rpartition("::")
        if owner != SLOT + node.sketch.key:
            outcome.slots |= {slot}  # it is a host's
            return
        dummies = node.sketch.entries[target.key]
        for index, actual in enumerate(form.actuals):
            position = position_of(target, index)
            if position == -1 or (0 <= position < len(dummies) and dummies[position].name == name):
                if actual.traits & modes.FORWARDED:
                    outcome.slots |= {actual.procedure}
                elif not self.definitions(actual.procedure or SLOT):
                    self.make_unknown(outcome, actual.procedure.rpartition(":")[2] or name)

    def apply_missing(
        self, outcome: Outcome, form: CallForm, target: Target, locals_too: bool
    ) -> None:
        described = "nothing" if target.traits & modes.IF_DEFINED else self.description(target)
        known = (
            None if described or target.traits & modes.INDIRECT else library_routine(target.name)
        )
        if known is not None:
            fails = known.traits == modes.STOPS
            outcome.traits |= known.traits
            outcome.lasting |= 0 if fails else known.traits | modes.GOES_ON
            outcome.alternative(in_library(target, form.actuals, known), 0, True)
            return
        outcome.lasting |= 0 if form.traits & modes.FAILS else modes.GOES_ON
        arguments = without_body(
            outcome,
            target,
            form.actuals,
            described,
            self.distrust_intent,
            self.follows_data and not locals_too,
        )
        pure = target.traits & modes.PURE != 0 and not self.distrust_intent
        if target.traits & modes.CALLBACK:
            outcome.slots |= {target.key}
            outcome.traits |= 0 if pure else modes.IMPURE_SLOTS
        elif pure and not described:
            outcome.add_traits(modes.READS_ANYTHING)
        elif not described:
            self.make_unknown(outcome, target.name)
        if target.traits & modes.CALLBACK or described:
            for actual in form.actuals:
                if actual.procedure and not self.definitions(actual.procedure):
                    self.make_unknown(outcome, actual.procedure.rpartition(":")[2])
        outcome.alternative(arguments, 0, True)

    def make_unknown(self, outcome: Outcome, name: str) -> None:
        outcome.traits |= UNKNOWN_TRAITS
        outcome.lasting |= modes.WRITES_ANYTHING
        outcome.missing |= 1 << self.missing_names.setdefault(name, len(self.missing_names))

    def is_described(self, key: str) -> bool:
        """Tell whether a routine without a body is known to aim no pointer that it is given."""
        name = key.rpartition(":")[2]
        described = self.description(Target(key, name, 0, [], []))
        return described != "arguments" if described else library_routine(name) is not None

    def description(self, target: Target) -> str:
        if not self.externals or target.traits & modes.INDIRECT:
            return ""
        name = target.name
        if name not in self.descriptions:
            matches = [
                text for pattern, text in self.externals.items() if fnmatchcase(name, pattern)
            ]
            self.descriptions[name] = self.externals.get(name, matches[0] if matches else "")
        return self.descriptions[name]

    def names(self, missing: int) -> list[str]:
        known = list(self.missing_names)
        return sorted([known[index] for index in bits_of(missing)])

    def missing(self, sketches: list[Sketch]) -> list[tuple[str, int, int]]:
        """Return each missing routine, its call sites, and the routines that it leaves unknown."""
        sites: dict[str, int] = {}
        sets: dict[int, int] = {}
        for sketch in sketches:
            mask = self.effects_of(sketch).missing
            sets[mask] = sets.get(mask, 0) + 1
            for form, count in zip(sketch.calls, sketch.counts, strict=True):
                for target in form.targets:
                    if not target.traits & modes.INDIRECT and not self.definitions(target.key):
                        sites[target.name] = sites.get(target.name, 0) + count
        affected = [0] * len(self.missing_names)
        for mask, count in sets.items():
            for index in bits_of(mask):
                affected[index] += count
        costs = [
            (name, sites[name], affected[index])
            for name, index in self.missing_names.items()
            if name in sites and affected[index]
        ]
        return sorted(costs, key=lambda cost: (-cost[2], -cost[1], cost[0]))

    def count_calls(self, sketches: list[Sketch]) -> dict[str, int]:
        counts = {"total": 0, "resolved": 0, "several": 0, "missing": 0}
        for sketch in sketches:
            for form, count in zip(sketch.calls, sketch.counts, strict=True):
                if not form.traits & modes.UNLISTED:
                    counts["total"] += count
                    if not all(self.definitions(target.key) for target in form.targets):
                        counts["missing"] += count
                    else:
                        counts["resolved" if len(form.targets) == 1 else "several"] += count
        return counts

    def callees(self, form: CallForm) -> tuple[list[tuple[str, str]], bool]:
        """Return the key and name of what a call may reach, and whether that is certainly all."""
        found: dict[str, str] = {}
        complete = not form.traits & modes.DOUBTFUL
        for target in form.targets:
            if target.traits & (modes.INDIRECT | modes.UNSEEN):
                complete = False
            if not target.traits & modes.INDIRECT:
                found[target.key] = target.name
            elif target.key != SLOT:
                for key in self.held_by(target.key):
                    found[key] = key.rpartition(":")[2]
        return sorted(found.items(), key=lambda item: (item[1], item[0])), complete

    def callers(self) -> Callers:
        """Return who calls each routine. The first question needs the whole program."""
        if self.known_callers is None:
            self.known_callers = Callers(self.everything(), self.further, self.reached)
        return self.known_callers

    def add_caller(self, sketch: Sketch) -> None:
        """Count a routine's calls, though no call takes its effects from it."""
        self.further.append(sketch)
        for key in sketch.entries:
            self.further_keys.setdefault(key, []).append(sketch)
        self.known_callers = None

    def reached(self, start: str) -> list[tuple[Sketch, str]]:
        keys = [] if start == SLOT else self.held_by(start) if start.startswith(SLOT) else [start]
        found = [(node.sketch, key) for key in keys for node in self.definitions(key)]
        return found or [(each, start) for each in self.further_keys.get(start, [])]

    def held_by(self, start: str) -> list[str]:
        """Return the procedures that the program anywhere puts into a slot."""
        if self.supplied is None:
            self.supplied = self.find_supplied()
        found = {start: None}
        pending = [start]
        while pending:
            slot = pending.pop()
            # A constructor's positional argument may be for any component.
            unnamed = self.supplied.get(SLOT + "%", []) if slot.startswith(SLOT + "%") else []
            for key in self.supplied.get(slot, []) + unnamed:
                if key not in found:
                    found[key] = None
                    pending.append(key)
        return [key for key in found if not key.startswith(SLOT)]

    def find_supplied(self) -> dict[str, list[str]]:
        supplied: dict[str, list[str]] = {}
        for sketch in self.everything():
            for slot, procedure in sketch.bindings:
                supplied.setdefault(slot, []).append(procedure)
            for form in sketch.calls:
                for index, actual in enumerate(form.actuals):
                    for target in form.targets if actual.procedure else []:
                        for node in self.definitions(target.key):
                            dummies = node.sketch.entries[target.key]
                            position = position_of(target, index)
                            if 0 <= position < len(dummies):
                                slot = f"{SLOT}{node.sketch.key}::{dummies[position].name}"
                                supplied.setdefault(slot, []).append(actual.procedure)
                                if dummies[position].traits & modes.HAS_STATUS:
                                    supplied.setdefault(actual.procedure, []).append(slot)
        return supplied


def likeness(form: CallForm) -> str:
    """Return all that a call's outcome depends on, but for most of its targets."""
    parts = [f"{form.targets[0].key} {len(form.targets)} {form.traits}"]
    for each in form.actuals:
        places = f"{bool(each.places)} {are_inputs(each.places)}"
        parts.append(f"{each.traits} {each.size} {each.width} {each.procedure} {places}")
    return " ".join(parts)


def unknowns_of(sketch: Sketch, outcomes: list[Outcome | None]) -> Effects:
    """Return only the missing routines and dummy procedures that an `Evaluation` would find."""
    effects = Effects()
    for step in sketch.steps:
        call = step.call
        outcome = outcomes[call] if call >= 0 else None
        if outcome is not None:
            effects.missing |= outcome.missing
            effects.slots |= outcome.slots
    return effects


def widen(old: Effects, new: Effects) -> bool:
    """Make `old` allow what `new` does too, and tell whether that changed it."""
    before = (old.reads, old.writes, old.kills, old.traits, old.missing, old.slots, old.returns)
    arguments = {
        name: either(
            old.arguments.get(name, NO_PATHS),
            old.returns,
            new.arguments.get(name, NO_PATHS),
            new.returns,
        )
        for name in [*old.arguments, *new.arguments]
    }
    changed = arguments != old.arguments or new.lasting & ~old.lasting != 0
    old.arguments = arguments
    old.include(new)
    old.slots |= new.slots
    if new.returns:
        old.kills = old.kills & new.kills if old.returns else new.kills
        old.returns = True
    after = (old.reads, old.writes, old.kills, old.traits, old.missing, old.slots, old.returns)
    return changed or before != after
