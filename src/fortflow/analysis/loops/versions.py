"""Which write gave a place the value that it has at a position.

Invariant: a place has one value wherever it has one version, within an iteration of the loop
at that version's level.
"""

from typing import Final, final

from fortflow.analysis.accesses.places import VOLATILE, Place, read_root
from fortflow.analysis.loops.forms import Algebra, Atom
from fortflow.analysis.loops.history import History
from fortflow.analysis.loops.statements import Moment, moment_of
from fortflow.analysis.loops.structure import Context, Structure
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s

# Kinds of meaning.
VALUE: Final = "value"
ELEMENT: Final = "element"  # of a list, counted from 0
SIZE: Final = "size"  # and "lbound" and "ubound", of a dimension
PRESENT: Final = "present"  # 1 if an optional dummy is, and else 0


@final
class Meaning:
    """What an atom says of a place on entry to the routine."""

    def __init__(self, kind: str, place: Place, index: int) -> None:
        self.kind = kind
        self.place = place
        self.index = index


@final
class Versions:
    def __init__(self, history: History, structure: Structure) -> None:
        self.history = history
        self.structure = structure
        self.body = history.flow.body
        self.algebra = Algebra()
        self.moments: dict[int, Moment] = {}
        self.numbers: dict[Place, int] = {}
        self.meanings: dict[Atom, Meaning] = {}
        self.roots: dict[str, Place] = {}

    def outside(self, root: str) -> Place:
        """Return the variable that summaries know by a root, named here or not."""
        if not self.roots:
            self.roots = {each.root(): each.data for each in self.body.variables.values()}
        if root not in self.roots:
            paths = [each.path for each in self.history.flow.solver.table.by_root.get(root, [])]
            marker = max([each[:1] for each in paths if each.startswith((">", "?"))], default="")
            self.roots[root] = read_root(root, marker).data
        return self.roots[root]

    def on_entry(self, place: Place) -> Atom:
        atom = self.algebra.atom(f"{self.number(place)}@entry", 0)
        if atom not in self.meanings:
            self.meanings[atom] = Meaning(VALUE, place, 0)
        return atom

    def number(self, place: Place) -> int:
        return self.numbers.setdefault(place, len(self.numbers))

    def moment(self, position: int) -> Moment:
        found = self.moments.get(position)
        if found is None:
            found = self.moments[position] = moment_of(self.history, position)
        return found

    def changing_loop(self, place: Place, position: int) -> Context | None:
        """Return the innermost loop round a position in which the place may be written."""
        writes = self.history.writes(place)
        last, following = writes.before(position), writes.at_or_after(position)
        loop = self.structure.contexts[position].loop
        while loop is not None and last < loop.first and following > loop.last:
            loop = loop.outer_loop()
        return loop

    def is_reentered(self, place: Place, position: int) -> bool:
        """Tell whether a backward jump may bring a later value of the place to a position."""
        end = self.structure.knot_end(position)
        return end >= 0 and self.history.writes(place).at_or_after(position) <= end

    def definition(self, place: Place, position: int) -> int:
        """Return the position of the one write that certainly gave the value here, or -1."""
        structure, writes = self.structure, self.history.writes(place)
        last = writes.before(position)
        if last < 0 or writes.count_at(last) > 1 or not self.is_steady(place, position):
            return -1
        context, loop = structure.contexts[last], self.changing_loop(place, position)
        if not context.holds(position) or context.masked or (loop and not loop.holds(last)):
            return -1
        jumped = structure.label_before(position) > last
        if jumped and (structure.until(last) <= position or self.is_reentered(place, position)):
            return -1
        return -1 if structure.is_optional(structure.statement(last).line) else last

    def is_steady(self, place: Place, position: int) -> bool:
        """Tell whether the place has one value while a statement computes its expressions."""
        if place.variable.traits & VOLATILE:
            return False
        if self.history.writes(place).at_or_after(position) != position:
            return True
        stmt = self.structure.statement(position)
        sets_last = isinstance(stmt, s.Assignment) or isinstance(stmt, s.Do)
        return sets_last and not self.moment(position).has_calls

    def at(self, place: Place, position: int) -> Atom:
        """Return the atom for whatever the place holds at a position, or with -1 on entry."""
        if position < 0:
            return self.on_entry(place)
        if not self.is_steady(place, position):
            return self.algebra.fresh(self.structure.contexts[position].depth)
        last = self.history.writes(place).before(position)
        loop = self.changing_loop(place, position)
        label = self.structure.label_before(position) if self.is_reentered(place, position) else -1
        if last < 0 and loop is None and label < 0:
            return self.on_entry(place)
        key = f"{self.number(place)}@{last},{-1 if loop is None else loop.first},{label}"
        return self.algebra.atom(key, 0 if loop is None else loop.depth)

    def scope_depth(self, scope: Scope, position: int) -> int:
        """Return the number of loops round the construct that a scope belongs to."""
        loop = self.structure.contexts[position].loop if scope.kind == sym.CONSTRUCT_SCOPE else None
        while loop is not None and is_within(self.body.scopes[loop.index], scope):
            loop = loop.outer_loop()
        return 0 if loop is None else loop.depth


def is_within(inner: Scope, outer: Scope) -> bool:
    scope: Scope | None = inner
    while scope is not None and scope is not outer:
        scope = scope.host
    return scope is outer
