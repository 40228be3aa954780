"""Gives a scalar that a split cuts an element for each iteration.

Invariant: no value of a temporary passes from one of its webs to another, so each web is kept
whole or expanded on its own.
"""

from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.dependences.temporaries import Temporaries
from fortflow.analysis.loops.uses import Use
from fortflow.edit.edits import Refused
from fortflow.edit.new_names import derived_name
from fortflow.edit.rows import Row, code
from fortflow.edit.terms import Sum
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Name
from fortflow.syntax.walk import action_of
from fortflow.transforms.reshape.counted import Counted
from fortflow.transforms.reshape.layout import NUMBERS, Layout
from fortflow.transforms.reshape.parts import Parts
from fortflow.transforms.reshape.renaming import Span, spans_of
from fortflow.transforms.reshape.routine import refusal


class Web:
    """The uses of a temporary between two places where it holds no value that is needed."""

    def __init__(self, loop: Counted, parts: Parts, uses: list[Use], is_live: bool) -> None:
        self.uses, self.is_live, self.variable = uses, is_live, uses[0].place.variable
        self.parts = sorted({parts.at(use.position) for use in uses})
        self.writers = sorted({parts.at(use.position) for use in uses if use.writes})
        self.spans = _spans(loop, self.variable, uses) if len(self.parts) > 1 else None

    def refusal(self) -> Refused:
        first, last = (self.uses[n].access.stmt.line.first for n in (0, -1))
        reason = f"{self.variable.data.name} carries a value from line {first} to line {last}, "
        return refusal("temporary", reason + "and is no plain scalar that could become an array")


class Running:
    """A scalar that passes values between iterations, and is read below all that sets it.

    It stays a scalar in the parts `kept`. Readers that are cut off get a record of its values.
    """

    def __init__(self, loop: Counted, parts: Parts, uses: list[Use]) -> None:
        self.variable = uses[0].place.variable
        last = max(parts.at(use.position) for use in uses if use.writes)
        self.kept = sorted({part for use in uses if (part := parts.at(use.position)) <= last})
        last_write = [use for use in uses if use.writes][-1]
        self._lines = [use.access.stmt.line.first for use in (last_write, uses[0])]
        self.readers: dict[int, list[Span]] = {}
        later = [use for use in uses if parts.at(use.position) > last]
        for use, span in zip(later, _spans(loop, self.variable, later) or [], strict=False):
            self.readers.setdefault(parts.at(use.position), []).append(span)

    def refusal(self) -> Refused:
        reason = f"{self.variable.data.name} passes a value from line {self._lines[0]} to line "
        return refusal("dependence", reason + f"{self._lines[1]} in a later iteration")

    def record(self, loop: Counted, layout: Layout, parts: list[int]) -> Row:
        """Let some readers use an array, and return the statement that fills it."""
        spans = [span for part in parts for span in self.readers[part]]
        old, name, allocation, freeing = _array_for(loop, layout, self.variable, spans)
        layout.flank([allocation], [freeing])
        return code(f"{name}({loop.name}) = {old}", layout.writer.step)


def webs_of(loop: Counted, parts: Parts, temporaries: Temporaries, variable: Variable) -> list[Web]:
    coverage, is_live = loop.routine.facts.coverage(variable), temporaries.is_live(variable)
    runs: list[list[Use]] = []
    for use in temporaries.uses(variable):
        part = parts.at(use.position)
        seam = 2 * parts.firsts[part] - 1
        is_joined = is_live or coverage.data.cross(seam) or coverage.status.cross(seam)
        is_joined &= not _sets_afresh(loop, use)
        if not runs or (parts.at(runs[-1][-1].position) < part and not is_joined):
            runs.append([])
        runs[-1].append(use)
    return [Web(loop, parts, uses, is_live and uses is runs[-1]) for uses in runs]


def _sets_afresh(loop: Counted, use: Use) -> bool:
    """Tell whether each iteration overwrites all of a scalar here."""
    facts, symbol = loop.routine.facts, use.place.symbol
    if not use.kills or use.place is not use.place.variable.data or not symbol or symbol.rank:
        return False
    is_always = facts.structure.contexts[use.position] is loop.context
    is_always &= facts.uses.until(use) > loop.context.last
    return is_always and use.access.site is None and facts.uses.certain(use) is not None


def _spans(loop: Counted, variable: Variable, uses: list[Use]) -> list[Span] | None:
    """Return the names to replace by an element, if a scalar can become one."""
    routine, symbol, type = loop.routine, variable.data.symbol, variable.data.type()
    if symbol is None or symbol.rank or type.base not in NUMBERS or type.varies:
        return None
    if variable.data.descriptor or symbol.attributes & sym.OPTIONAL:
        return None
    if symbol.varies or routine.facts.is_read_unseen(variable, 2 * loop.first, 2 * loop.last):
        return None
    for use in uses:
        stmt = routine.stmts[use.position // 2]
        if use.writes and (isinstance(stmt, (s.Do, s.AssignLabel)) or _may_be_copy(loop, use)):
            return None
        if isinstance(stmt, s.Associate) or _is_hidden(loop, use):
            return None
    spans = spans_of(routine, variable, uses)
    return spans if spans and all(isinstance(expr, Name) for _, expr in spans) else None


def _is_hidden(loop: Counted, use: Use) -> bool:
    """Tell whether the counter's name may mean something else at a use."""
    routine, name = loop.routine, loop.control.variable.name
    stmt, scope = routine.stmts[use.position // 2], routine.scopes[use.position // 2]
    if isinstance(action_of(stmt), (s.ForallStatement, s.Concurrent)):
        return True
    return find(scope, name) is not find(loop.scope, name)


def _may_be_copy(loop: Counted, use: Use) -> bool:
    """Tell whether a directive inside the loop may give each lane its own."""
    nest = loop.routine.edited.inside[use.position // 2]
    return nest is not None and any(region.first > loop.first for region in nest.regions)


def expand(loop: Counted, layout: Layout, webs: list[Web]) -> None:
    made: list[Row] = []
    after: list[Row] = []
    for web in webs:
        old, name, allocation, freeing = _array_for(loop, layout, web.variable, web.spans or [])
        made.append(allocation)
        after += [_last_value(loop, old, name), freeing] if web.is_live else [freeing]
    layout.flank(made, after)


def _array_for(
    loop: Counted, layout: Layout, variable: Variable, spans: list[Span]
) -> tuple[str, str, Row, Row]:
    """Put its elements in the spans. Return both names, and what allocates and frees it."""
    symbol, old = variable.data.symbol, loop.routine.text(*spans[0])
    assert symbol is not None
    wanted, type = derived_name("{}_all", old), layout.type_like(symbol, old)
    name, allocation, freeing = layout.array(wanted, type, [_bounds(loop)])
    for line, expr in spans:
        layout.change(line, (expr.start, expr.end, f"{name}({loop.name})"))
    return old, name, allocation, freeing


def _bounds(loop: Counted) -> str:
    if loop.counter.stride:
        return f"{loop.low}:{loop.high}" if loop.counter.stride > 0 else f"{loop.high}:{loop.low}"
    ends = f"{loop.bound(loop.control.low)}, {loop.bound(loop.control.high)}"
    return ":".join(
        f"{loop.routine.intrinsic(each, loop.first)}({ends})" for each in ("min", "max")
    )


def _last_value(loop: Counted, scalar: str, array: str) -> Row:
    last = loop.high if abs(loop.counter.stride) == 1 else Sum.of(loop.name) - loop.step
    guard = "" if loop.runs else f"{loop.routine.word('if')} ({loop.condition()}) "
    return code(f"{guard}{scalar} = {array}({last})")
