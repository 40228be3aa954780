"""The constructs and the regions of directives that each statement of a body lies in.

Invariant: a statement lies in every region that some configuration puts it in. Directives of
different branches that govern the same statements lie one inside the other.
"""

from typing import Final, final

from fortflow.analysis.directives.extents import Extents
from fortflow.semantics.directives import listed_names
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import OPENACC, VENDOR
from fortflow.syntax import directive_table as table
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import Literal

_DATA: Final = ("data", "host_data", "target data")
_SERIAL: Final = {*_DATA, *table.TRANSFORMING, "allocate", "allocators", "assume", "nothing"}
_ANY_DEPTH: Final = 1 << 20
_NO_DIRECTIVES: Final[list[s.Directive]] = []


def is_for_device(stmt: s.Stmt) -> bool:
    """Tell whether it is a directive that runs code on a device, or moves data for one."""
    if not isinstance(stmt, s.Directive):
        return False
    if stmt.family == OPENACC or stmt.sentinel == "$cuf":
        return True
    return any(form.name.startswith("target") for form in stmt.forms())


def is_parallel(stmt: s.Directive) -> bool:
    """Tell whether it may bear on which threads, lanes or devices run the code that it governs."""
    if stmt.family == VENDOR:
        return stmt.sentinel == "$cuf"
    return stmt.name not in _SERIAL


def loop_depth(stmt: s.Directive) -> int:
    """Return how many nested loops a directive takes. A depth that is no literal may be any."""
    forms = stmt.forms()
    if not any(form.association == table.LOOP or form.name == "fuse" for form in forms):
        return 0
    depth = 2 if any(form.name == "interchange" for form in forms) else 1
    for clause in stmt.named("collapse", "ordered", "tile", "sizes", "permutation"):
        if not clause.understood:
            return _ANY_DEPTH
        if clause.name != "collapse" and clause.name != "ordered":
            depth = max(depth, len(clause.values) + len(clause.modifiers))
            continue
        for value in clause.values:
            if not isinstance(value, Literal) or not value.text.isdigit():
                return _ANY_DEPTH
            depth = max(depth, int(value.text[:9]))
    return depth


@final
class Nest:
    """One construct, or the region of one directive, linked to the one round it."""

    def __init__(
        self,
        opener: s.Stmt,
        directive: s.Directive | None,
        first: int,
        outer: "Nest | None",
        scope: Scope,
    ) -> None:
        self.opener = opener  # the statement of the body
        self.directive = directive  # the opener, or another reading of its line
        self.outer = outer
        self.scope = scope
        self.first = first  # positions in the body: of the opener, and of the last line inside
        self.last = first
        self.name: str = "" if directive is None else directive.name
        self.end: s.Stmt | None = None  # of a construct
        self.arms: list[s.Arm] = []
        self.counters: set[str] = set()  # of the loops in a region
        self.is_device: bool = directive is not None and is_for_device(directive)
        # These include the nest itself, and go from the outside in.
        self.regions: tuple[Nest, ...] = () if outer is None else outer.regions  # parallel ones
        self.data_regions: tuple[Nest, ...] = () if outer is None else outer.data_regions
        self.masked: bool = outer is not None and outer.masked  # only assignments may stand in it
        self.concurrent: bool = outer is not None and outer.concurrent
        self.joining: list[tuple[s.Directive, int]] = []  # what takes that many more loops
        self._listed: dict[tuple[str, ...], list[str]] = {}
        if directive is not None:
            self._enter_region(directive)
        else:
            self.take_limits(opener)

    def take_limits(self, opener: s.Stmt) -> None:
        """Note what its opener, or another reading of that, forbids in the construct."""
        if isinstance(opener, s.Concurrent):
            self.masked |= opener.forall
            self.concurrent = True
        elif isinstance(opener, s.If):
            self.masked |= opener.masked

    def _enter_region(self, directive: s.Directive) -> None:
        if is_parallel(directive):
            self.regions = (*self.regions, self)
        if directive.family != VENDOR and any(form.name in _DATA for form in directive.forms()):
            self.data_regions = (*self.data_regions, self)
        self.masked |= self.has("workshare", "workdistribute", "atomic")

    def has(self, *constructs: str) -> bool:
        """Tell whether its directive is, or may become, one of these or a compound with one."""
        forms = _NO_DIRECTIVES if self.directive is None else self.directive.forms()
        return any(each in constructs for form in forms for each in form.constructs)

    def clauses(self, *names: str) -> list[s.Clause]:
        return [] if self.directive is None else self.directive.named(*names)

    def listed(self, *clauses: str) -> list[str]:
        """Return the variables in these clauses, with the members of COMMON blocks there."""
        found = self._listed.get(clauses)
        if found is None:
            found = self._listed[clauses] = []
            for clause in self.clauses(*clauses):
                found += listed_names(self.scope, clause)
        return found

    def defaults(self) -> set[str]:
        """Return the words of its DEFAULT clauses."""
        return {word for clause in self.clauses("default") for word in clause.modifiers}


def enclosing(nest: Nest | None) -> list[Nest]:
    """Return a nest and all those round it, from the inside out."""
    found: list[Nest] = []
    while nest is not None:
        found.append(nest)
        nest = nest.outer
    return found


def counter_of(stmt: s.Stmt) -> str:
    """Return the variable of a counted DO, and nothing for other statements."""
    if isinstance(stmt, s.Do) and stmt.control is not None:
        return stmt.control.variable.name
    return ""


def active_counters(nest: Nest | None) -> list[str]:
    """Return the variables that the loops round a statement count with, which it may not write."""
    names: list[str] = []
    for each in enclosing(nest):
        opener = each.opener
        if isinstance(opener, s.Concurrent):
            names += [control.variable.name for control in opener.header.controls]
        elif name := counter_of(opener):
            names.append(name)
    return names


@final
class Regions:
    def __init__(self, scope: Scope, unit: Unit) -> None:
        extents = Extents(unit)
        self.inside: list[Nest | None] = []  # for each statement; an opener is outside its own
        self.constructs: dict[s.Stmt, Nest] = {}  # that of each opener and arm
        self.opened: dict[int, list[Nest]] = {}  # the regions of the directive at each position
        self._held = extents.held
        nest: Nest | None = None
        for index, stmt in enumerate(unit.body):
            # Regions of two families may cross. The outer one then lasts as long as the inner.
            while nest is not None and nest.directive is not None and nest.last < index:
                nest.last, nest = index - 1, nest.outer
            self.inside.append(nest)
            if isinstance(stmt, s.Opener):
                nest = self.constructs[stmt] = Nest(stmt, None, index, nest, scope)
                for other in unit.readings.get(stmt.line, []):
                    nest.take_limits(other)
                self._join(nest)
            elif isinstance(stmt, s.Arm) and nest is not None:
                nest.arms.append(stmt)
                self.constructs[stmt] = nest
            elif isinstance(stmt, s.End) and nest is not None:
                nest.end, nest.last, nest = stmt, index, nest.outer
            if index in extents.opened:
                self.opened[index] = []
                for extent in extents.opened[index]:
                    nest = Nest(stmt, extent.directive, index, nest, scope)
                    nest.last = extent.last
                    self.opened[index].append(nest)
                    self._join(nest)
        for each in enclosing(nest):
            each.last = len(unit.body) - 1

    def _join(self, nest: Nest) -> None:
        """Tie the inner loops of COLLAPSE and its like to their directives."""
        around = [] if nest.outer is None else nest.outer.joining
        opener, directive = nest.opener, nest.directive
        if directive is not None:
            depth = loop_depth(directive)
            nest.joining = [*around, (directive, depth)] if depth else around
        elif isinstance(opener, (s.Do, s.Concurrent)):
            nest.joining = [(each, depth - 1) for each, depth in around if depth > 1]
            for each, _ in around:
                if each not in self._held.setdefault(nest.first, []):
                    self._held[nest.first].append(each)
            counter = counter_of(opener)
            for region in nest.regions if counter else ():
                region.counters.add(counter)
        elif isinstance(opener, s.Block):
            nest.joining = around

    def holding(self, index: int) -> list[s.Directive]:
        """Return the directives that a statement may not be parted from, by a line or a move."""
        return self._held.get(index, _NO_DIRECTIVES)
