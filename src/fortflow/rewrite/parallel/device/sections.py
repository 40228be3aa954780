"""The parts of arrays that one host statement touches, where an update can name just those.

Invariant: a section is contiguous, has the same meaning just before and just after its
statement, and belongs to an array that has no other name.
"""

from typing import NamedTuple

from fortflow.analysis.body import Access
from fortflow.rewrite.parallel.device.routine import Routine
from fortflow.rewrite.parallel.device.storage import is_contiguous
from fortflow.rewrite.spelling import Spelling
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr, ImpliedDo, Literal, Name, Operation, Range
from fortflow.syntax.walk import children, expressions


class Section(NamedTuple):
    mask: int  # of the whole array
    text: str
    written: bool


def _parts(exprs: list[Expr]) -> list[Expr]:
    found = list(exprs)
    for expr in found:
        found += children(expr)
    return found


def _is_simple(section: Apply, scope: Scope) -> bool:
    for part in _parts(section.args):
        if isinstance(part, Name):
            symbol = find(scope, part.name)
            if symbol is None or symbol.rank:
                return False
        elif not isinstance(part, (Literal, Operation, Range)):
            return False
    return is_contiguous(section)


def sections_of(routine: Routine, at: int, movable: dict[int, str]) -> list[Section]:
    """`movable` has the name of each array that may be moved in parts, by its mask."""
    stmt, scope = routine.stmts[at], routine.body.scopes[at]
    prints = isinstance(stmt, s.Io) and stmt.verb == "print"
    if not prints and not isinstance(stmt, s.Assignment):
        return []
    events, parts = routine.events(at, at + 1), _parts(expressions(stmt))
    if any(event.site for event in events) or any(isinstance(p, ImpliedDo) for p in parts):
        return []
    applied = {p.start: p for p in parts if isinstance(p, Apply) and isinstance(p.base, Name)}
    by_array: dict[int, list[Access]] = {}
    for event in events:
        if event.place is not None:
            by_array.setdefault(routine.universe.mask(event.place), []).append(event)
    found: list[Section] = []
    for mask, own in by_array.items():
        named = [e for e in own if e.name == movable.get(mask) and not e.implicit]
        written = [applied[e.offset] for e in named if e.offset in applied]
        if len(written) < len(own) or not all(_is_simple(each, scope) for each in written):
            continue
        spelling = Spelling(routine.caller.source, stmt.line)
        target = stmt.target if isinstance(stmt, s.Assignment) else None
        inside = target and any(e is not target and e.start == target.start for e in written)
        if not spelling.has_macro and not inside:
            found += [Section(mask, spelling.slice(e.start, e.end), e is target) for e in written]
    return found
