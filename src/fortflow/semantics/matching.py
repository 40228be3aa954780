"""Whether actual arguments fit a specific procedure, by type, kind and rank.

Invariant: `NO` and `YES` are certain. Whatever a missing module leaves open is `MAYBE`. A fit
that turns only on kinds that vary, or are not known, lies between.
"""

from typing import Final, final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import extends
from fortflow.semantics.kinds import DIFFERENT, SAME, compare_kinds, same_type
from fortflow.semantics.lookup import is_incomplete
from fortflow.semantics.procedures import Signature, signature
from fortflow.semantics.symbols import Symbol, Type

NO: Final = 0
MAYBE: Final = 1
IF_KINDS: Final = 2
IF_DEFAULTS: Final = 3  # those kinds are the defaults, which the flags of the build would settle
YES: Final = 4
HAS_STATUS: Final = sym.ALLOCATABLE | sym.POINTER


@final
class Operand:
    """The type and rank of an expression."""

    def __init__(self, type: Type, rank: int) -> None:
        self.type = type
        self.rank = rank
        self.size = -1  # of a vector that may be a shape, where that is evident
        self.keyword = ""
        self.symbol: Symbol | None = None  # if it is a whole variable, component or procedure


def positions(interface: Signature | None, keywords: list[str], passed: int) -> list[int]:
    """Return the dummy that each actual goes to, or -1. Dummy number `passed` is left out."""
    found: list[int] = []
    for index, keyword in enumerate(keywords):
        if keyword:
            found.append(-1 if interface is None else interface.position(keyword))
        else:
            found.append(index + 1 if 0 <= passed <= index else index)
    return found


def match(
    interface: Signature,
    actuals: list[Operand],
    receiver: Operand | None,
    passed: int,
    elemental: bool,
) -> int:
    dummies = interface.dummies
    given: list[Operand | None] = [None] * len(dummies)
    if receiver is None:
        passed = -1
    elif 0 <= passed < len(dummies):
        given[passed] = receiver
    for index, position in enumerate(positions(interface, [a.keyword for a in actuals], passed)):
        if not 0 <= position < len(dummies) or given[position] is not None:
            return NO
        given[position] = actuals[index]
    verdict = YES
    for index, dummy in enumerate(dummies):
        actual = given[index]
        if actual is None:
            if not dummy.attributes & sym.OPTIONAL:
                return NO
        else:
            verdict = min(verdict, match_argument(dummy, actual, elemental))
            if verdict == NO:
                break
    return verdict


def match_argument(dummy: Symbol, actual: Operand, elemental: bool) -> int:
    symbol = actual.symbol
    if dummy.name == "*" or (symbol is not None and symbol.kind == sym.UNKNOWN):
        return MAYBE
    if dummy.kind == sym.PROCEDURE or (symbol is not None and symbol.kind == sym.PROCEDURE):
        return match_procedure(dummy, actual)
    verdict = match_type(type_of(dummy), actual.type)
    if not elemental and dummy.rank != sym.ANY_RANK:
        if actual.rank == sym.ANY_RANK or dummy.varies & sym.OTHER_RANK:
            verdict = min(verdict, MAYBE)
        elif actual.rank != dummy.rank:
            return NO
    # Specifics may differ only in that one wants an allocatable and the other a pointer.
    if (dummy.varies | (0 if symbol is None else symbol.varies)) & sym.OTHER_ATTRIBUTES:
        return min(verdict, MAYBE) if dummy.attributes & HAS_STATUS else verdict
    held = 0 if symbol is None else symbol.attributes
    if dummy.attributes & sym.ALLOCATABLE and not held & sym.ALLOCATABLE:
        return min(verdict, MAYBE) if symbol is None else NO
    if dummy.attributes & sym.POINTER and held & sym.ALLOCATABLE:
        return min(verdict, MAYBE if held & sym.TARGET else NO)
    return verdict


def match_procedure(dummy: Symbol, actual: Operand) -> int:
    symbol = actual.symbol
    if symbol is None:
        return MAYBE if actual.type.base == sym.NO_TYPE else NO
    if dummy.kind != sym.PROCEDURE or symbol.kind != sym.PROCEDURE:
        return NO
    wanted, given = signature(dummy), signature(symbol)
    if wanted is None or given is None:
        return MAYBE
    if wanted.result is None or given.result is None:
        return YES if wanted.result is given.result else NO
    if wanted.result.rank != given.result.rank:
        return NO
    return match_type(type_of(wanted.result), type_of(given.result))


def match_kind(dummy: Type, actual: Type) -> int:
    verdict = compare_kinds(dummy, actual)
    if verdict == SAME or verdict == DIFFERENT:
        return YES if verdict == SAME else NO
    is_listed = (dummy.kind or dummy.by_build) and (actual.kind or actual.by_build)
    return IF_DEFAULTS if is_listed else IF_KINDS


def match_type(dummy: Type, actual: Type) -> int:
    if dummy.base == sym.UNLIMITED:
        return YES
    if dummy.base == sym.NO_TYPE or actual.base == sym.NO_TYPE:
        return MAYBE
    if dummy.varies or actual.varies:
        return YES if same_type(dummy, actual) else MAYBE
    if dummy.base != actual.base:
        return NO
    if dummy.base != sym.DERIVED:
        return match_kind(dummy, actual)
    if dummy.derived is None or actual.derived is None:
        if dummy.derived is not None and not dummy.polymorphic:
            return MAYBE
        return YES if dummy.name == actual.name else MAYBE
    if dummy.name == actual.name or (dummy.polymorphic and extends(actual.derived, dummy.name)):
        components = dummy.derived.components.values()
        return MAYBE if any(each.attributes & sym.TYPE_PARAMETER for each in components) else YES
    if dummy.derived.name == actual.derived.name:
        return MAYBE  # two definitions of a SEQUENCE or BIND(C) type are one type
    return MAYBE if dummy.polymorphic and is_incomplete(actual.derived) else NO
