"""Swaps a loop with the one inside it.

Invariant: the body runs for the same pairs of values, and no dependence has the direction (<, >).
"""

from fortflow.analysis.dependences.temporaries import Temporaries
from fortflow.edit.edits import Edit
from fortflow.edit.labels import labels_named
from fortflow.edit.rows import unindented, with_label
from fortflow.edit.terms import Sum
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import action_of, control_parts, names_in
from fortflow.transforms.reshape.between import Between
from fortflow.transforms.reshape.counted import Counted, live_counter
from fortflow.transforms.reshape.empty import Empty
from fortflow.transforms.reshape.layout import Layout
from fortflow.transforms.reshape.routine import Reshaped, forbidden, refusal


class Interchange:
    """Making one raises `Refused` unless it is legal."""

    def __init__(self, routine: Reshaped, index: int) -> None:
        self.routine = routine
        self.outer = outer = Counted(routine, index)
        self.inner = inner = outer.inner()
        for loop in (outer, inner):
            routine.check_unheld(loop.first)
        self.is_skewed = any(self._counts(part) for part in control_parts(inner.control)[1:])
        self.between = Between(outer, inner)
        routine.check_reorderable(outer.first + 1, outer.last)
        self._check_bounds()
        self._check_dependences()
        if self.is_skewed and (live := live_counter([outer, inner])):
            raise refusal("counter", f"{live.name} may be read afterwards, and would differ")
        self.empty = Empty([outer, inner], self.between, is_swapped=True)
        self.controls = self._skewed_controls() if self.is_skewed else None

    def _counts(self, expr: Expr) -> int:
        """Return how often an inner bound names the outer counter."""
        return sum(each.name == self.outer.control.variable.name for each in names_in([expr]))

    def _check_bounds(self) -> None:
        outer, inner, depth = self.outer, self.inner, self.outer.context.depth
        nest = self.routine.references(outer.first, outer.last)
        outer.check_bounds(nest, depth)
        others = self.between.unhoisted(nest)
        if self.is_skewed and self._only_names_counter():
            others = [each for each in others if not outer.is_counting(each)]
        inner.check_bounds(others, depth)

    def _only_names_counter(self) -> bool:
        """Tell whether the inner bounds read the outer counter in no other way than by name."""
        own = self.routine.single_references(self.inner.first)
        counting = filter(self.outer.is_counting, self.routine.single_references(self.outer.first))
        reads = self.routine.conflicts(list(counting), own, self.outer.context.depth)
        return len(reads) == sum(map(self._counts, control_parts(self.inner.control)))

    def _check_dependences(self) -> None:
        routine, graph = self.routine, self.routine.graph
        outer, inner = self.outer.context, self.inner.context
        body = graph.references.within(inner.first, inner.last)
        temporaries = Temporaries(routine.facts, inner.first, inner, outer, not self.is_skewed)
        pairs = temporaries.binding(graph.pairs(body, body))
        for dependence in graph.dependences(pairs, graph.nest([outer, inner]), ["<>"], 1):
            raise forbidden("the swap", dependence, temporaries)

    def layout(self) -> Layout:
        outer, inner, routine = self.outer, self.inner, self.routine
        layout = Layout(routine, outer.first, outer.last)
        if self.controls:
            self._exchange(layout, *self.controls)
        elif self._can_move_whole():
            for one, other in [(outer.first, inner.first), (outer.last, inner.last)]:
                self._move(layout, one, other)
                self._move(layout, other, one)
        else:
            self._exchange(layout, inner.slice(*inner.span), outer.slice(*outer.span))
        self.between.sink(layout)
        self.empty.enclose(layout)
        return layout

    def _can_move_whole(self) -> bool:
        """Names and comments go with their loops, unless a jump or a label ties them down."""
        outer, inner, stmts = self.outer, self.inner, self.routine.stmts
        lines = [each for loop in (outer, inner) for each in (loop.line, loop.end.line)]
        spellings = [self.routine.edited.spelling(line) for line in lines]
        if any(each.written.before >= 0 or each.written.after >= 0 for each in spellings):
            return False
        if any(labels_named(loop.stmt) or loop.end.line.label for loop in (outer, inner)):
            return False
        actions = [action_of(stmt) for stmt in stmts[inner.first : inner.last]]
        named = {each.construct for each in actions if isinstance(each, s.Leave)}
        return not inner.stmt.name or inner.stmt.name not in named

    def _move(self, layout: Layout, source: int, target: int) -> None:
        old, new = self.routine.stmts[target].line, self.routine.stmts[source].line
        spelling = self.routine.edited.spelling
        row = with_label(unindented(spelling(new).row()), old.label)
        if row != unindented(spelling(old).row()):
            layout.substitute(old, [row])

    def _exchange(self, layout: Layout, first: str, second: str) -> None:
        loops = [(self.outer, first), (self.inner, second)]
        spans = [loop.line.exact(*loop.span) for loop, _ in loops]
        shares_line = self.outer.line.first == self.inner.line.last and not self.is_skewed
        for (loop, text), span in zip(loops, spans, strict=True):
            if span and shares_line and all(spans):  # the line keeps its length and its `;`
                layout.edits.append(Edit(span.file, span.start, span.end, text))
            else:
                layout.change(loop.line, (*loop.span, text))

    # Triangles and bands.

    def _skewed_controls(self) -> tuple[str, str]:
        outer, inner = self.outer, self.inner
        is_unit = outer.step.equals(1) and inner.step.equals(1)
        if not is_unit or not outer.has_own_kind(inner.control.variable):
            raise self._too_skewed()
        below, above = self._offset(inner.control.low), self._offset(inner.control.high)
        low = inner.low if below is None else outer.low + below
        high = inner.high if above is None else outer.high + above
        own = Sum.of(inner.name)
        first, last = str(outer.low), str(outer.high)
        if above is not None:
            first = self._extreme("max", outer.low, own - above, (low - above).at_least(outer.low))
        if below is not None:
            last = self._extreme("min", outer.high, own - below, outer.high.at_least(high - below))
        return f"{inner.name} = {low}, {high}", f"{outer.name} = {first}, {last}"

    def _extreme(self, name: str, fixed: Sum, moving: Sum, is_moving: bool) -> str:
        if is_moving:
            return str(moving)
        outer, both = self.outer, [str(fixed), str(moving)]
        parts = [*control_parts(outer.control), *control_parts(self.inner.control)]
        if not all(map(outer.has_own_kind, parts)):
            both = [outer.converted(each) for each in both]
        return f"{self.routine.intrinsic(name, outer.first)}({', '.join(both)})"

    def _offset(self, bound: Expr) -> Sum | None:
        """Return what an inner bound adds to the outer counter, if it names that."""
        if not self._counts(bound):
            return None
        total, name = self.routine.sum(self.inner.line, bound), self.outer.name
        if self._counts(bound) > 1 or total.terms.get(name.lower(), (0,))[0] != 1:
            raise self._too_skewed()
        return total - Sum.of(name)

    def _too_skewed(self) -> Exception:
        reason = f"the bounds on line {self.inner.line.first} depend on {self.outer.name}, "
        return refusal("bounds", reason + "and not just by an offset in steps of 1")
