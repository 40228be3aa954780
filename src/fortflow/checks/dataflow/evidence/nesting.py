"""The statements of the given configuration as a list of positions, with their constructs.

Invariant: a one-line IF or WHERE takes three positions, as the construct that it stands for does.
"""

from typing import Final, final

from fortflow.analysis.accesses.body import Access
from fortflow.checks.dataflow.evidence.course import given_statements
from fortflow.project.loaded import Analyses
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr

NOWHERE: Final = -1


@final
class Nesting:
    def __init__(self, unit: Analyses) -> None:
        own = unit.body.unit
        self.statements: list[s.Stmt] = []
        self.parents: list[int] = []  # the opener round each. An arm and an END have their own
        self.parts: dict[int, list[int]] = {}  # the arms of each opener, and then its END
        self.labels: dict[int, int] = {}
        self.exits: list[int] = []  # jumps, EXIT, CYCLE and RETURN
        self.returns: list[int] = []
        self.stops: list[int] = []
        self.counters: set[str] = set()
        self.is_regular: bool = not (own.irregular or own.loose or own.entries)
        self._positions: dict[s.Stmt, int] = {}
        self._open = [NOWHERE]
        for stmt in given_statements(own.body) if self.is_regular else []:
            self._positions[stmt] = len(self.statements)
            if stmt.line.label and not (isinstance(stmt, s.End) and stmt.implied):
                self.labels[stmt.line.label] = len(self.statements)
            if isinstance(stmt, s.Guarded):
                self._add(s.If(stmt.line, "", stmt.condition, stmt.masked))
                self._add(stmt.action)
                self._add(s.End(stmt.line, [], True))
            else:
                self._add(stmt)
        self.end: int = len(self.statements)  # of the routine
        self.parents.append(NOWHERE)
        unguarded = [each for each in self.exits if self.parents[each] == NOWHERE]
        self.tail: int = min([self.end, *unguarded])  # only a jump gets past it
        if own.end.label:
            self.labels[own.end.label] = self.end

    def _add(self, stmt: s.Stmt) -> None:
        position, parent = len(self.statements), self._open[-1]
        self.statements.append(stmt)
        self.parents.append(parent)
        if isinstance(stmt, s.Opener):
            self._open.append(position)
            self.parts[position] = []
            if isinstance(stmt, s.Do) and stmt.control is not None:
                self.counters.add(stmt.control.variable.name)
        elif isinstance(stmt, (s.Arm, s.End)):
            self.parts[parent].append(position)
            if isinstance(stmt, s.End):
                self._open.pop()
        elif isinstance(stmt, (s.Jump, s.Leave)):
            self.exits.append(position)
        elif isinstance(stmt, s.Simple) and stmt.verb == "return":
            self.exits.append(position)
            self.returns.append(position)
        elif isinstance(stmt, s.Simple) and stmt.verb.endswith("stop"):
            self.stops.append(position)
        elif isinstance(stmt, (s.Opaque, s.MissingInclude)):
            self.is_regular = False

    def position(self, access: Access) -> int:
        """Return NOWHERE for one in a declaration or in another configuration."""
        stmt = access.stmt
        found = self._positions.get(stmt, NOWHERE)
        in_action = isinstance(stmt, s.Guarded) and access.offset >= stmt.condition.end
        return found + 1 if in_action and found != NOWHERE else found

    def around(self, position: int) -> list[int]:
        """Return the openers round a position, from the innermost outward."""
        found: list[int] = []
        while position != NOWHERE and self.parents[position] != NOWHERE:
            position = self.parents[position]
            found.append(position)
        return found

    def is_loop(self, position: int) -> bool:
        return isinstance(self.statements[position], (s.Do, s.Concurrent))

    def is_branch(self, position: int) -> bool:
        return position != NOWHERE and isinstance(self.statements[position], (s.If, s.Select))

    def is_where(self, position: int) -> bool:
        stmt = self.statements[position]
        return isinstance(stmt, s.If) and stmt.masked

    def loops(self, position: int) -> list[int]:
        return [each for each in self.around(position) if self.is_loop(each)]

    def holds(self, opener: int, position: int) -> bool:
        return opener in self.parts and opener < position <= self.parts[opener][-1]

    def tests(self, opener: int) -> list[Expr]:
        """Return all that decides which way a construct goes."""
        stmt = self.statements[opener]
        if isinstance(stmt, s.Select):
            return [stmt.selector]
        if isinstance(stmt, s.Do) and stmt.control is not None:
            return [stmt.control.high]
        if not isinstance(stmt, (s.If, s.Do)) or stmt.condition is None:
            return []
        arms = [self.statements[each] for each in self.parts[opener]]
        return [stmt.condition, *[x for arm in arms if isinstance(arm, s.Arm) for x in arm.values]]

    def target(self, position: int) -> int:
        """Return where a jump, an EXIT or a CYCLE goes, if that is one place further down."""
        stmt = self.statements[position]
        if isinstance(stmt, s.Jump) and stmt.selector is None and len(stmt.labels) == 1:
            found = self.labels.get(stmt.labels[0], NOWHERE)
            return found if found > position else NOWHERE
        if isinstance(stmt, s.Leave):
            for each in self.around(position):
                opener = self.statements[each]
                is_named = isinstance(opener, s.Opener) and opener.name == stmt.construct
                if is_named if stmt.construct else self.is_loop(each):
                    return self.parts[each][-1] + (0 if stmt.cycles else 1)
        return NOWHERE
