"""What the builds of a callee and of its caller mean for a copy of the body.

Invariant: the copy asks nothing of the caller's build that it is known not to give.
"""

from fortflow.edit.edits import Refused
from fortflow.transforms.inline.callsite import CallSite

CODE = "inline-build"


def check_dialects(call: CallSite) -> None:
    callee, caller = call.callee, call.caller
    own, theirs = callee.scope.dialect, caller.scope.dialect
    if own == theirs:
        return
    if theirs.reallocates is False and own.reallocates is not False and callee.may_reallocate:
        reason = f"may allocate by assignment, which the build of {caller.file} does not"
        raise callee.refuse("build", f"{reason}; build both alike")
    if theirs.standard and not 0 < own.standard <= theirs.standard:
        reason = f"may need a later standard than {caller.file} is built for; build both alike"
        raise callee.refuse("build", reason)
    if {own.openmp, theirs.openmp} == {True, False} and callee.has_sentinels:
        raise callee.refuse("build", f"and {caller.file} differ on OpenMP; build both alike")


def check_standard(call: CallSite, year: int, feature: str) -> None:
    if not call.caller.accepts(year):
        limit = call.caller.scope.dialect.standard
        reason = f"the copy needs {feature}, and the build accepts only Fortran {limit}"
        raise Refused(CODE, f"{reason}; keep the call")


def check_automatic(call: CallSite, name: str) -> None:
    """Refuse a new variable that each execution or thread must have for itself, if none can."""
    caller = call.caller
    if caller.scope.dialect.static_locals and "recursive" not in caller.unit.prefixes:
        reason = f"the build would make {name} static here; make the caller RECURSIVE"
        raise Refused(CODE, reason)
