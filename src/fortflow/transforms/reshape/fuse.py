"""Joins a loop with the next one.

Invariant: both run over the same values, and no iteration of the second depends on a later one
of the first. Both counters have their old values afterwards.
"""

from fortflow.analysis.dependences.directions import Directions
from fortflow.analysis.dependences.graph import Dependence
from fortflow.analysis.dependences.temporaries import Temporaries
from fortflow.analysis.directives.regions import active_counters, counter_of
from fortflow.analysis.loops.forms import Form
from fortflow.edit.rows import code, shifted
from fortflow.semantics.kinds import same_kind
from fortflow.syntax import statements as s
from fortflow.syntax.walk import spelled_names
from fortflow.transforms.reshape.contraction import contract
from fortflow.transforms.reshape.counted import Counted, is_continue
from fortflow.transforms.reshape.layout import Layout
from fortflow.transforms.reshape.renaming import Span, spans_of
from fortflow.transforms.reshape.routine import Reshaped, forbidden, refusal

_MOST_BETWEEN = 100  # statements; each is compared with both loops
_SHARING = ("parallel", "teams", "task", "taskloop")


class Fusion:
    """Making one raises `Refused` unless it is legal."""

    def __init__(self, routine: Reshaped, index: int) -> None:
        self.routine = routine
        self.one = one = Counted(routine, index)
        routine.check_unheld(index)
        self.two = two = Counted(routine, self._next())
        routine.check_unheld(two.first)
        self._check_joint()
        routine.check_reorderable(one.first + 1, two.last)
        self.raised, self.lowered = self._sort_between()
        self._check_bounds()
        self.renamed = self._renamed()
        is_live = routine.facts.is_live(two.place.variable, two.context, False)
        self.is_copied = is_live and one.place is not two.place  # to the second counter, at the end
        self._check_private()
        self._check_dependences()

    def _next(self) -> int:
        routine, one = self.routine, self.one
        for index in range(one.last + 1, min(one.last + _MOST_BETWEEN, len(routine.stmts))):
            stmt = routine.stmts[index]
            if index in routine.loops.contexts:
                return index
            if isinstance(stmt, (s.End, s.Arm)):
                break
            if isinstance(stmt, s.Directive):
                raise refusal("directive", f"the directive on line {stmt.line.first} follows it")
            if not isinstance(stmt, s.Assignment) or not routine.is_movable(index, one.line):
                reason = f"line {stmt.line.first} follows it, and is no loop or plain assignment"
                raise refusal("not-adjacent", reason)
        raise refusal("not-adjacent", "no loop follows it in its block")

    def _check_joint(self) -> None:
        one, two, edited = self.one, self.two, self.routine.edited
        if one.line.branch is not two.line.branch:
            raise refusal("varies", "the two loops are in different cpp branches")
        if edited.definitions_above(one.line.first) != edited.definitions_above(two.line.last):
            raise refusal("varies", "a macro is defined between the loops; move it out")
        if two.line.label in edited.jumped_to:
            raise refusal("jump", f"the DO on line {two.line.first} is jumped to")
        for source in one.cycles():
            line = self.routine.stmts[source].line.first
            raise refusal("jump", f"line {line} may skip the rest of an iteration")

    def _sort_between(self) -> tuple[list[int], list[int]]:
        """Return the statements that go above both loops, and those that go below."""
        routine, one, two = self.routine, self.one, self.two
        passed, depth = routine.references(one.first, one.last), one.context.depth
        raised, lowered = list[int](), list[int]()
        for index in range(one.last + 1, two.first):
            own = routine.references(index, index)
            if not routine.conflicts(own, passed, depth):
                raised.append(index)
                continue
            for source, sink in routine.conflicts(own, routine.references(*_ends(two)), depth):
                reason = f"line {routine.stmts[index].line.first} must stay between the loops, for "
                raise refusal("not-adjacent", reason + Dependence(source, sink, "").described())
            lowered.append(index)
            passed += own
        return raised, lowered

    def _check_bounds(self) -> None:
        one, two = self.one, self.two
        two.check_bounds(self.routine.references(one.first, one.last), one.context.depth)
        for each in two.bounds():
            if each.writes or each.effect is not None:
                raise refusal("bounds", f"the bounds on line {two.line.first} have side effects")
        pairs = [
            (one.counter.start, two.counter.start, one.low.equals(two.low)),
            (one.counter.end, two.counter.end, one.high.equals(two.high)),
            (one.counter.step, two.counter.step, one.step.equals(two.step)),
        ]
        changes = any(each.writes or each.effect is not None for each in one.bounds())
        if changes or not all(is_same or _equal(left, right) for left, right, is_same in pairs):
            reason = f"the loops on lines {one.line.first} and {two.line.first} may run over "
            raise refusal("bounds", reason + "different values")
        if not same_kind(one.place.type(), two.place.type()):
            raise refusal("counter", f"{one.name} and {two.name} may be of different kinds")

    def _check_dependences(self) -> None:
        routine, graph = self.routine, self.routine.graph
        one, two = self.one.context, self.two.context
        sources = graph.references.within(one.first, one.last)
        sinks = graph.references.within(two.first, two.last)
        temporaries = Temporaries(routine.facts, one.first, two, two, True)
        pairs = graph.pairs(sources, sinks)
        # A statement between the loops would see the value that the first one ends with.
        between = routine.references(self.one.last + 1, self.two.first - 1)
        temporaries.exempt({each.use.place.variable for each in between if each.use})
        tests = Directions(routine.facts.known, one.depth, [one], [two])
        for dependence in graph.dependences(temporaries.binding(pairs), tests, [">"], 1):
            raise forbidden("the fusion", dependence, temporaries)

    def _renamed(self) -> list[Span] | None:
        """Return where the second counter becomes the first, or None if it must be assigned."""
        routine, one, two = self.routine, self.one, self.two
        if one.place is two.place:
            return []
        _check_unused(one, two)
        variable = two.place.variable
        own = routine.facts.uses.of(variable).within(two.context.first, two.context.last)
        spans = spans_of(routine, variable, own)
        names = spelled_names(routine.stmts[two.first + 1 : two.last])
        is_hidden = one.control.variable.name in names or self._has_blocks()
        is_unseen = routine.facts.is_read_unseen(variable, two.context.first, two.context.last)
        if spans is not None and not is_hidden and not is_unseen:
            return spans
        _check_unused(two, one)
        return None

    def _check_private(self) -> None:
        """Refuse if the second counter stays in a region, where only its DO makes it private."""
        routine, two = self.routine, self.two
        nest, name = routine.edited.inside[two.first], two.control.variable.name
        if nest is None or not nest.regions or self.one.place is two.place:
            return
        start = max((n for n, each in enumerate(nest.regions) if each.has(*_SHARING)), default=0)
        regions = nest.regions[start:]
        if any(name in each.listed("private", "firstprivate") for each in regions):
            return
        first, last = regions[0].first, regions[0].last
        uses = routine.facts.uses.of(two.place.variable).within(2 * first + 2, 2 * last + 1)
        is_used = any(
            name != counter_of(routine.stmts[index])
            and name not in active_counters(routine.edited.inside[index])
            for index in {use.position // 2 for use in uses}
        )
        if is_used or self.is_copied or self.renamed is None:
            reason = f"without its DO, {two.name} would be shared in the region on line "
            reason += f"{routine.stmts[first].line.first}; name it in a PRIVATE clause"
            raise refusal("counter", reason)

    def _has_blocks(self) -> bool:
        return any(
            isinstance(each, s.Block) for each in self.routine.stmts[slice(*_ends(self.two))]
        )

    def layout(self) -> Layout:
        routine, one, two, writer = self.routine, self.one, self.two, self.routine.writer
        layout = Layout(routine, one.first, two.last)
        if self._ends_alone():
            layout.edits += writer.replace(one.end.line, [])
        copy = [code(f"{two.name} = {one.name}")]
        kept = shifted(copy, writer.step) if self.renamed is None else []
        layout.edits += writer.replace(two.line, kept, may_vary=True)
        if not (one.is_bare and two.is_bare):
            layout.change(one.line, one.opened_by(two.slice(0, two.span[0])))
        for line, expr in self.renamed or []:
            layout.change(line, (expr.start, expr.end, one.name))
        contract(one, two, layout)
        after = copy if self.is_copied else []
        before = [layout.take(index) for index in self.raised]
        layout.flank(before, [*after, *[layout.take(index) for index in self.lowered]])
        return layout

    def _ends_alone(self) -> bool:
        """Tell whether the first loop's last statement does nothing but end it."""
        one = self.one
        assert isinstance(one.end, s.End)
        return not one.end.implied or is_continue(self.routine.stmts[one.last - 1])


def _ends(loop: Counted) -> tuple[int, int]:
    return loop.first, loop.last


def _equal(one: Form | None, other: Form | None) -> bool:
    return one is not None and other is not None and one.equals(other)


def _check_unused(loop: Counted, other: Counted) -> None:
    """Refuse if the other loop's body uses this one's counter."""
    routine = loop.routine
    counting = filter(loop.is_counting, routine.references(loop.first, loop.first))
    body = routine.references(other.first + 1, other.last)
    for _, use in routine.conflicts(list(counting), body, loop.context.depth):
        reason = f"line {use.spot.line.first} uses {loop.name}, which is the counter of the loop "
        raise refusal("counter", reason + f"on line {loop.line.first}")
