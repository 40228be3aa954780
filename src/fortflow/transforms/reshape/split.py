"""Splits a loop into as many as its dependences allow.

Invariant: each dependence stays within one of the new loops, or leads to a later one. A temporary
whose value passes from one of them to another gets an element for each iteration.
"""

from itertools import accumulate

from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.dependences.graph import Dependence, Pair
from fortflow.analysis.dependences.order import Order
from fortflow.analysis.dependences.references import Reference
from fortflow.analysis.dependences.temporaries import Temporaries, variable_of
from fortflow.analysis.loops.reasons import Spot
from fortflow.edit.edits import Refused
from fortflow.edit.labels import ends_loop
from fortflow.edit.moves import rearranged
from fortflow.edit.rows import Row, code, shifted
from fortflow.transforms.reshape.counted import Counted
from fortflow.transforms.reshape.expansion import Running, Web, expand, webs_of
from fortflow.transforms.reshape.layout import Layout
from fortflow.transforms.reshape.parts import Parts
from fortflow.transforms.reshape.routine import Reshaped, forbidden, refusal


class Split:
    """Making one raises `Refused` unless it gives two loops or more, whose parts are `groups`."""

    def __init__(self, routine: Reshaped, index: int) -> None:
        self.routine = routine
        self.loop = loop = Counted(routine, index)
        routine.check_unheld(index)
        self.parts = Parts(loop)
        if len(self.parts) < 2:
            raise refusal("one-statement", "it holds only one statement, construct or #if")
        routine.check_reorderable(index + 1, loop.last)
        loop.check_bounds(routine.references(index, loop.last), loop.context.depth)
        context = loop.context
        self.temporaries = Temporaries(routine.facts, context.first, context, context, True)
        self.order = Order(len(self.parts))
        self.webs: list[Web] = []
        self.running: dict[Variable, Running] = {}
        self._ties: list[Refused] = []  # why parts cannot be parted, other than by a dependence
        self._carried: list[Pair] = []  # the dependences that lead up the text
        body = routine.graph.references.within(context.first, context.last)
        self._follow_jumps()
        self._follow_dependences(body)
        self.groups = self._grouped(body)
        if len(self.groups) < 2:
            raise self._refusal()
        if self._order() != self.parts.every and (stuck := self.parts.why_fixed()):
            self.order.keep(self.parts.every, self.parts.every)
            self.groups = self._grouped(body)
            if len(self.groups) < 2:
                raise stuck

    def _grouped(self, body: list[Reference]) -> list[list[int]]:
        found = self.order.groups(self._light(body))
        return found if len(found) > 1 else self.order.groups(self.parts.idle())

    def _order(self) -> list[int]:
        return [part for group in self.groups for part in group]

    # What must stay together, or in order.

    def _follow_jumps(self) -> None:
        """The part that the loop's own name or label matters to stays in the last loop."""
        loop, parts, stmts = self.loop, self.parts, self.routine.stmts
        if loop.cycles() or (ends_loop(stmts, loop.stop - 1) and loop.stop == loop.last):
            self.order.precede(parts.every, parts.every[-1:])
        crossing = [0] * len(parts)
        for source, target in self.routine.jumps_from(loop.context.first, loop.context.last):
            first, last = sorted([parts.at(source), parts.at(target)])
            if first < last:
                crossing[first] += 1
                crossing[last] -= 1
                line = stmts[source // 2].line.first
                self._ties.append(refusal("jump", f"line {line} may jump over other statements"))
        for part, count in enumerate(accumulate(crossing)):
            if count:
                self.order.tie([part, part + 1])

    def _follow_dependences(self, body: list[Reference]) -> None:
        graph, parts = self.routine.graph, self.parts
        tests, private = graph.nest([self.loop.context]), dict[Variable, None]()
        owners = {each: sorted(set(map(parts.at, each.positions))) for each in body}
        for pair in graph.pairs(body, body):
            sources, sinks, variable = owners[pair[0]], owners[pair[1]], variable_of(pair)
            if len(sources) == 1 and sources == sinks:
                continue
            if variable is not None and self.temporaries.is_private(variable):
                private[variable] = None
            elif (variable is not None and self.temporaries.is_reduced(variable)) or (
                variable is not None and self._is_recordable(variable)
            ):
                continue
            elif sources[-1] > sinks[0] and graph.may_meet(*pair, tests, "<"):
                self.order.precede(sources, sinks)
                self._carried.append(pair)
            elif sources[0] < sinks[-1] and any(graph.may_meet(*pair, tests, v) for v in "=<"):
                self.order.keep(sources, sinks)
        for variable in private:
            webs = webs_of(self.loop, parts, self.temporaries, variable)
            for web in webs:
                self._follow_web(web)
            if webs[-1].is_live:  # its value must be the one that stays
                self.order.precede(
                    [part for web in webs[:-1] for part in web.parts], webs[-1].parts
                )

    def _is_recordable(self, variable: Variable) -> bool:
        """Tell whether it is a scalar whose later readers can be cut off, and order those."""
        if variable not in self.running:
            own = Running(self.loop, self.parts, self.temporaries.uses(variable))
            self.running[variable] = own
            if own.readers:
                self._ties.append(own.refusal())
                self.order.precede(own.kept, [*own.kept, *own.readers])
        return bool(self.running[variable].readers)

    def _follow_web(self, web: Web) -> None:
        if len(web.parts) < 2:
            return
        if web.spans is None:
            self.order.tie(web.parts)
            self._ties.append(web.refusal())
            return
        self.order.keep(web.writers, web.parts)
        self.order.keep(web.parts, web.writers)
        self.webs.append(web)

    def _light(self, body: list[Reference]) -> set[int]:
        """Return the parts that only set temporaries, and so deserve no loop of their own."""
        found = set(self.parts.every)
        for each in body:
            use = each.use
            if use is None or (
                use.writes
                and (use.place.pointer or not self.temporaries.is_private(use.place.variable))
            ):
                found.difference_update(map(self.parts.at, each.positions))
        return found

    def _refusal(self) -> Refused:
        for source, sink in self._carried:
            dependence = Dependence(self._latest(source), sink, "<")
            return forbidden("any split", dependence, self.temporaries)
        alone = refusal("one-statement", "only one of its statements does anything")
        return self._ties[0] if self._ties else alone

    def _latest(self, reference: Reference) -> Reference:
        """Return the last of the uses that a reference stands for."""
        position = reference.positions[-1]
        spot = Spot(self.routine.stmts[position // 2].line, 0)
        is_single = len(reference.positions) == 1
        return reference if is_single else Reference(spot, position, reference.use, None)

    # The text.

    def layout(self) -> Layout:
        loop, parts = self.loop, self.parts
        layout = Layout(self.routine, loop.first, loop.last)
        homes = {part: number for number, group in enumerate(self.groups) for part in group}
        cut = [web for web in self.webs if len({homes[part] for part in web.parts}) > 1]
        expand(loop, layout, cut)
        records: list[list[Row]] = [[] for _ in self.groups]
        for each in self.running.values():
            if later := [part for part in each.readers if homes[part] != homes[each.kept[0]]]:
                records[homes[each.kept[0]]].append(each.record(loop, layout, later))
        order, edits = self._order(), layout.changed()
        if order != parts.every:
            edits = rearranged(self.routine.edited.source, parts.line_ends(), order, edits)
        seams = list(accumulate(map(len, self.groups)))[:-1]
        for count, own in zip(seams, records, strict=False):
            rows = [*own, *self._seam(count == seams[-1])]
            layout.edits += parts.after(
                count - 1, shifted(rows, layout.writer.indent_of(loop.line))
            )
        layout.edits += edits
        if not loop.is_bare:
            layout.change(loop.line, loop.opened_by(self.routine.word("do")))
        return layout

    def _seam(self, is_last: bool) -> list[Row]:
        """Return an END DO and a DO. The last loop has the name and the label of the old one."""
        loop, word = self.loop, self.routine.word
        head = loop.slice(0, loop.span[1])
        if not is_last and not loop.is_bare:
            head = word("do ") + loop.slice(*loop.span)
        end = word("end do")
        if loop.is_bare:
            end = self.routine.edited.spelling(loop.end.line).slice(0, len(loop.end.line.text))
        return [code(end), code(head)]
