"""The locals of a callee that may need the value which a build gives them on entry.

Invariant: where the build is known to keep or to zero locals, every local that can be read before
it is set is listed. Where that is not known, one that the text shows to be is a refusal.
"""

from fortflow.analysis.accesses.storage import can_be_static, is_saved
from fortflow.analysis.flow.unset import unset_reads
from fortflow.analysis.loops.verdicts import Loops
from fortflow.project.loaded import Analyses
from fortflow.project.loops import options_for
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.kinds import GIVE_FLAGS
from fortflow.semantics.symbols import Symbol
from fortflow.transforms.inline.refusals import refusal


def read_on_entry(routine: Analyses) -> set[Symbol]:
    """Return them, if the build keeps or zeroes locals. It errs toward more."""
    scope, flow = routine.scope, routine.flow
    found: set[Symbol] = set()
    if not (scope.dialect.static_locals or scope.dialect.zeroed_locals):
        return found
    for access in routine.body.accesses:
        symbol = None if access.place is None else access.place.variable.data.symbol
        if symbol is None or symbol in found or symbol.attributes & sym.DUMMY:
            continue
        if symbol.scope.owner() is scope and flow.from_entry(access):
            found.add(symbol)
    unit = routine.body.unit
    for symbol in [each for each in found if each.scope is not scope and is_saved(each)]:
        reason = f"may keep {symbol.name} of a BLOCK between calls; move it to a module"
        raise refusal(unit, "saved", reason)
    results = [each for each in scope.symbols.values() if each.attributes & sym.RESULT]
    return found | {each for each in results if type_of(each).base != sym.DERIVED}


def check_unset_reads(routine: Analyses) -> None:
    dialect = routine.scope.dialect
    if dialect.static_locals is not None and dialect.zeroed_locals is not None:
        return
    if not unset_reads(routine.body):  # this is cheap, and leaves few for the exact test
        return
    for access in Loops(routine.flow, options_for(routine.file)).unset_reads():
        symbol = None if access.place is None else access.place.variable.data.symbol
        if symbol is None or is_saved(symbol):
            continue
        if dialect.zeroed_locals is None or can_be_static(symbol):
            reason = (
                f"may read {symbol.name} before it is set (line {access.stmt.line.first}), so it "
                f"matters whether locals are static or zeroed; set it first, or {GIVE_FLAGS}"
            )
            raise refusal(routine.body.unit, "unset", reason)
