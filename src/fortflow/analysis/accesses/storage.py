"""How long a variable lives and how far it reaches, where its declaration does not say it all.

Invariant: the answers err toward storage that lives longer, is larger, or has other names.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import PROGRAM, Implicit, Import, Use
from fortflow.syntax.expressions import Literal, Name, Range
from fortflow.syntax.statements import Assignment, Call, MissingInclude
from fortflow.syntax.walk import action_of, names_in

# They declare only their library's own names.
KNOWN_HEADERS: Final = frozenset(
    [
        *["mpif.h", "mpiof.h", "netcdf.inc", "pnetcdf.inc", "omp_lib.h", "openacc_lib.h"],
        *["fftw3.f", "fftw3.f03", "fftw3l.f03", "fftw3q.f03", "fftw3-mpi.f03", "fftw_f77.i"],
    ]
)
NOT_OWN: Final = sym.DUMMY | sym.RESULT | sym.AUTOMATIC | sym.POINTEE | sym.ASSOCIATE


def has_any_length(symbol: Symbol) -> bool:
    """Tell whether it is a dummy such as `x(1)` or `a(lda, 1)`, the old spelling of `x(*)`."""
    if not symbol.shape or not symbol.attributes & (sym.DUMMY | sym.POINTEE):
        return False
    last = symbol.shape[-1]
    if isinstance(last, Range):
        low, high = last.low, last.high
        return isinstance(low, Literal) and isinstance(high, Literal) and low.text == high.text
    return isinstance(last, Literal) and last.text == "1"


def is_saved(symbol: Symbol) -> bool:
    """Tell whether its declaration or the build makes it keep its value between calls."""
    if is_declared_saved(symbol):
        return True
    scope = symbol.scope
    is_main = scope.unit is not None and scope.unit.kind == PROGRAM
    return scope.dialect.static_locals is True and not is_main and can_be_static(symbol)


def is_declared_saved(symbol: Symbol) -> bool:
    scope = symbol.scope
    if scope.unit is not None and scope.unit.kind == PROGRAM:
        return False  # it is never entered again
    if symbol.attributes & sym.SAVE:
        return True
    return scope.saves_all and not symbol.attributes & (sym.DUMMY | sym.RESULT | sym.AUTOMATIC)


def has_static_locals(routine: Scope) -> bool:
    """Tell whether the build makes all calls of a subprogram share its locals."""
    is_main = routine.unit is not None and routine.unit.kind == PROGRAM
    return routine.dialect.static_locals is True and not is_main and is_plain_routine(routine)


def is_plain_routine(scope: Scope) -> bool:
    header = scope.header
    return (
        scope.kind == sym.ROUTINE_SCOPE
        and header is not None
        and "recursive" not in header.prefixes
    )


def can_be_static(symbol: Symbol) -> bool:
    """Tell whether an option such as `-fno-automatic` would save it."""
    owner = symbol.scope.owner()
    is_declared = symbol.scope is owner or symbol.spec is not None  # and no construct's own index
    return is_plain_routine(owner) and is_declared and can_be_saved(symbol)


def can_be_saved(symbol: Symbol) -> bool:
    """Tell whether it is a variable with storage of its own, whose size no call decides."""
    if symbol.kind != sym.VARIABLE or symbol.attributes & NOT_OWN:
        return False
    length = length_of(symbol)
    for name in names_in((symbol.shape or []) + ([] if length is None else [length])):
        other = find(symbol.scope, name.name)
        is_variable = other is not None and other.kind == sym.VARIABLE
        if other is not None and is_variable and (not other.rank or other.attributes & sym.DUMMY):
            return False
    return True


def unseen_declarations(scope: Scope) -> MissingInclude | None:
    """Return a missing include that may put a routine's variables in COMMON, EQUIVALENCE or SAVE.

    A question takes it that none does.
    """
    unit = scope.unit
    if not scope.open or unit is None or not scope.library.every_build:
        return None
    if scope.unseen is None:
        scope.unseen = []
        for stmt in unit.declarations if scope.kind == sym.ROUTINE_SCOPE else []:
            if isinstance(stmt, MissingInclude):
                name = stmt.line.text.rpartition("/")[2].lower()
                if name not in KNOWN_HEADERS and not name.endswith(".intfb.h"):
                    scope.unseen.append(stmt)
            elif isinstance(stmt, (Use, Import, Implicit)) and stmt.line.branch is unit.line.branch:
                scope.unseen.clear()  # no such statement may come before this one
    return scope.unseen[0] if scope.unseen else None


def may_point_anywhere(pointee: Symbol) -> bool:
    """Tell whether a Cray pointer may hold an address that another routine took."""
    scope = pointee.scope
    pointer, unit = scope.declare(pointee.details().interface), scope.unit
    if unit is None or scope.kind != sym.ROUTINE_SCOPE or unit.contains:
        return True
    if pointer.attributes & sym.DUMMY or extent_of(pointer) is not None or is_saved(pointer):
        return True
    for stmt in unit.body:
        action = action_of(stmt)
        if isinstance(action, Assignment):
            if isinstance(action.target, Name) and action.target.name == pointer.name:
                names = {each.name for each in names_in([action.value])}
                if names.isdisjoint(["loc", "malloc", pointer.name]):
                    return True
        elif isinstance(action, Call):
            frees = isinstance(action.callee, Name) and action.callee.name == "free"
            if not frees and pointer.name in [each.name for each in names_in(action.args)]:
                return True
    return False
