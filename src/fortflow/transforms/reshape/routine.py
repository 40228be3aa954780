"""What each reshaping asks about its routine: its dependences, and how to spell things in it.

Invariant: a check that passes holds in every configuration.
"""

from bisect import bisect_left
from collections import Counter
from functools import cached_property

from fortflow.analysis.dependences.graph import Dependence, Graph, Pair
from fortflow.analysis.dependences.references import Reference, reference_to, uses_in
from fortflow.analysis.dependences.temporaries import Temporaries, variable_of
from fortflow.analysis.loops import reasons
from fortflow.analysis.loops.routine import Options
from fortflow.analysis.loops.statements import intrinsic_name
from fortflow.analysis.loops.structure import Context
from fortflow.analysis.loops.variation import varying_loop
from fortflow.analysis.loops.verdicts import Loops
from fortflow.edit.draft import Draft
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.edit.terms import LOOSEST, Sum, Text, level_of, sum_of
from fortflow.edit.written import check_not_included
from fortflow.project.loaded import Analyses
from fortflow.semantics.directives import is_hint
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import OPENMP, VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import Apply, Expr, Literal, Name
from fortflow.syntax.walk import declared_in, expressions, names_in, own_statements


def refusal(kind: str, reason: str) -> Refused:
    return Refused(f"reshape-{kind}", reason)


class Reshaped:
    """Statements are known by their index in `stmts`."""

    def __init__(self, draft: Draft, routine: Analyses, options: Options) -> None:
        self.edited = EditedRoutine(draft, routine)
        self.loops = Loops(routine.flow, options)
        self.facts = self.loops.routine
        self.structure, self.graph = self.facts.structure, Graph(self.facts, self.loops.passing)
        self.stmts, self.scopes = self.edited.unit.body, routine.body.scopes
        self.writer, self.word = self.edited.writer, self.edited.writer.word

    def references(self, first: int, last: int) -> list[Reference]:
        """Return those of the statements from one to another."""
        return self.graph.references.within(2 * first, 2 * last + 1)

    def single_references(self, index: int) -> list[Reference]:
        """Return those of one statement, with one for each use of a value."""
        first, last = 2 * index, 2 * index + 1
        uses = [use for use in uses_in(self.facts, first, last) if not use.place.is_descriptor]
        return [*map(reference_to, uses), *self.graph.references.effects(first, last)]

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often each name is written in it, declarations and directives included."""
        stmts = own_statements(self.edited.unit)
        return Counter(name.name for stmt in stmts for name in names_in(expressions(stmt)))

    @cached_property
    def declarations(self) -> dict[str, list[tuple[Declaration, Entity]]]:
        return declared_in(self.edited.unit.declarations)

    def jumps_from(self, first: int, last: int) -> list[tuple[int, int]]:
        """Return the source and the target of each jump at these positions."""
        jumps = self.structure.jumps
        return jumps[bisect_left(jumps, (first, -1)) : bisect_left(jumps, (last + 1, -1))]

    # Checks.

    def check_certain(self, context: Context) -> None:
        """Refuse statements that some configuration nests, declares or expands otherwise."""
        first, last = self.stmts[context.index].line, self.stmts[context.last // 2].line
        for line in (first, last):
            check_not_included(line.file, self.edited.file)
        for reason in varying_loop(self.facts, context):
            raise refusal("varies", reasons.described(reason))
        if self.structure.irregular:
            raise refusal("jump", reasons.WORDINGS[reasons.UNSTRUCTURED])
        if self.edited.definitions_above(first.first) != self.edited.definitions_above(last.last):
            raise refusal("varies", "a macro is defined inside it; move the definition out")

    def is_movable(self, index: int, place: Line) -> bool:
        """Tell whether a statement is the same beside a line, whatever it does to variables."""
        line = self.stmts[index].line
        is_certain = line.branch is place.branch and not self.structure.is_optional(line)
        return is_certain and not line.label and not self.edited.regions.holding(index)

    def check_unheld(self, index: int) -> None:
        for directive in self.edited.regions.holding(index):
            reason = f"the directive on line {directive.line.first} applies to line "
            reason += f"{self.stmts[index].line.first} as it stands; reshape without it"
            raise refusal("directive", reason)

    def check_reorderable(self, first: int, last: int) -> None:
        """Refuse what has an order that the dependence graph does not show."""
        for stmt in self.stmts[first : last + 1]:
            if isinstance(stmt, s.Directive) and not _is_local(stmt):
                raise refusal("directive", f"it holds the directive on line {stmt.line.first}")
        if barrier := self.graph.barrier(2 * first, 2 * last + 1):
            who = f"the call of {barrier.name()} on line" if barrier.name() else "line"
            reason = f"{who} {barrier.spot.line.first} may stop the program, wait for other "
            reason += "images or use IEEE state, so nothing may move past it"
            raise refusal("effect", self._unseen(barrier) or reason)

    def _unseen(self, call: Reference) -> str:
        outcome = call.effect and call.effect.outcome
        if not outcome or not outcome.missing:
            return ""
        names = ", ".join(self.edited.flow.solver.names(outcome.missing)[:3])
        reason = f"the call of {call.name()} on line {call.spot.line.first} may do anything, "
        return reason + f"since {names} cannot be seen; give its source with -p"

    def conflicts(self, sources: list[Reference], sinks: list[Reference], depth: int) -> list[Pair]:
        """Return the pairs that may meet in any iterations of the loops at a depth and below."""
        graph, tests = self.graph, self.graph.unordered(depth)
        return [pair for pair in graph.pairs(sources, sinks) if graph.may_meet(*pair, tests, "")]

    # Spelling.

    def intrinsic(self, name: str, index: int) -> str:
        """Return the name of an intrinsic function that new code at a statement is to call."""
        if not intrinsic_name(self.scopes[index], Apply(0, 0, Name(0, 0, name), [])):
            reason = f"the new code needs the intrinsic {name.upper()}, which a name here hides"
            raise refusal("hidden-name", f"{reason}; rename that")
        return self.word(name)

    def reads_alike(self, kind: Expr | None, symbol: Symbol, index: int) -> bool:
        """Tell whether a symbol's kind can be copied to a statement, and to a new declaration."""
        edited = self.edited
        if kind is None:
            return True
        if kind not in edited.declared or edited.declared[kind].has_macro():
            return False
        if not isinstance(kind, Name):
            return isinstance(kind, Literal) and kind.kind is None
        scopes = (edited.scope, self.scopes[index])
        return all(find(each, kind.name) is find(symbol.scope, kind.name) for each in scopes)

    def text(self, line: Line, expr: Expr) -> str:
        return self.edited.spelling(line).slice(expr.start, expr.end)

    def sum(self, line: Line, expr: Expr) -> Sum:
        """Return an integer expression. One with a macro stays in one piece."""

        def term(part: Expr) -> Sum:
            level = LOOSEST if line.flags & VARIES else level_of(part)
            return Sum.of(Text(self.text(line, part), level))

        written = "".join(self.text(line, expr).split())
        has_macro = written != "".join(line.text[expr.start : expr.end].split())
        return term(expr) if has_macro else sum_of(expr, term)


def _is_local(stmt: s.Directive) -> bool:
    """Tell whether it bears only on the order of the inner loop that it governs."""
    return is_hint(stmt) or (stmt.family == OPENMP and stmt.name == "simd")


def forbidden(verb: str, dependence: Dependence, temporaries: Temporaries) -> Refused:
    """Return the refusal of a request that would turn a dependence round."""
    reason = f"{verb} would reverse {dependence.described()}"
    variable = variable_of((dependence.source, dependence.sink))
    if variable is not None and temporaries.rounds(variable):
        return refusal("rounding", f"{reason}; --reassociate allows it, and changes rounding")
    return refusal("dependence", reason)
