"""Describes the parts of a call site: its possible targets, their dummies, and its actuals.

Invariant: nothing here needs a callee's body, so a file can be analysed before its callees.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.accesses.storage import has_any_length
from fortflow.records import Actual, CallForm, Dummy, Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import NO_OBJECT, Callee
from fortflow.semantics.constants import (
    OTHER_SHAPE,
    element_count,
    length_of,
    type_of,
    width_in,
)
from fortflow.semantics.derived import HAS_POINTERS, type_traits
from fortflow.semantics.matching import positions
from fortflow.semantics.procedures import Signature, interface_of, signature
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import CHARACTER, Mark, Range

NOT_PASSED: Final = -2  # the position of the object of a NOPASS binding; -1 is "unknown"
FEW_TARGETS: Final = 8  # calls with more share what they can with calls that are alike


@final
class Argument:
    """An actual argument. Its access is not yet recorded, and is None for an expression."""

    def __init__(self, access: Access | None) -> None:
        self.access = access
        self.keyword = ""
        self.procedure = ""
        self.mode = 0  # what happens to it whatever the callee does
        self.coarse = False


def describe_dummy(symbol: Symbol) -> Dummy:
    attributes = symbol.attributes
    type = type_of(symbol)
    traits = modes.POLYMORPHIC if type.polymorphic else 0
    last = symbol.shape[-1] if symbol.shape else None
    if attributes & (sym.ALLOCATABLE | sym.POINTER):
        traits |= modes.HAS_STATUS | modes.ADAPTS | modes.POLYMORPHIC
    elif symbol.rank == sym.ANY_RANK or (isinstance(last, Range) and last.high is None):
        traits |= modes.ADAPTS
    if symbol.varies & (OTHER_SHAPE | sym.OTHER_ATTRIBUTES):
        traits &= ~modes.ADAPTS
    if type.base == CHARACTER:
        is_fixed = not isinstance(length_of(symbol), (Mark, Range))
        traits |= modes.FIXED_LENGTH if is_fixed or symbol.varies & sym.OTHER_TYPE else 0
    return Dummy(symbol.name, traits, true_count(symbol), usual_width(symbol))


def usual_width(symbol: Symbol) -> int:
    """Return the bytes of an element in the usual build, which show a call that puns types."""
    return width_in(symbol, 0)


def true_count(symbol: Symbol) -> int:
    """Return the number of elements that it may reach, or -1 if that is not known."""
    return -1 if has_any_length(symbol) else element_count(symbol)


def covers(dummy: Dummy, actual: Actual, elemental: bool) -> bool:
    """Tell whether the dummy certainly spans all of the actual."""
    if not actual.traits & modes.WHOLE:
        return False
    if not elemental and not dummy.traits & modes.ADAPTS and not 0 <= actual.size <= dummy.size:
        return False
    if dummy.traits & modes.FIXED_LENGTH:
        return 0 <= actual.width <= dummy.width
    return dummy.width < 0 or dummy.width >= actual.width


def declared_mode(dummy: Symbol, pure_function: bool) -> int:
    """Return what an interface lets a procedure do to the actual argument of a dummy."""
    attributes = dummy.attributes
    if dummy.varies & (sym.OTHER_ATTRIBUTES | sym.OTHER_MEANING | sym.ABSENT):
        return modes.ANYTHING
    if attributes & sym.VALUE:
        return modes.READ | modes.BY_VALUE
    intent = attributes & (sym.INTENT_IN | sym.INTENT_OUT)
    if pure_function or intent == sym.INTENT_IN:
        mode = modes.READ
    else:
        mode = modes.SET if intent == sym.INTENT_OUT else modes.UPDATE
    if attributes & sym.ALLOCATABLE:
        return mode | mode << modes.STATUS_SHIFT
    if attributes & sym.POINTER:
        data = modes.READ if pure_function else modes.WRITE | mode & modes.READ
        return data | mode << modes.STATUS_SHIFT
    return mode


def describe_actual(argument: Argument) -> Actual:
    access = argument.access
    place = None if access is None else access.place
    if access is None or place is None:
        forwarded = argument.procedure.startswith(modes.SLOT)  # a pointer would have a place
        return Actual([], modes.FORWARDED if forwarded else 0, -1, -1, argument.procedure)
    type = access.type()
    traits = modes.VARIABLE | (modes.COARSE if argument.coarse else 0)
    traits |= modes.POLYMORPHIC if type.polymorphic else 0
    traits |= modes.HAS_STATUS if place.descriptor is not None else 0
    if type.base == sym.NO_TYPE or type_traits(type) & HAS_POINTERS:
        traits |= modes.HOLDS_POINTERS
    size = width = -1
    if access.whole and not argument.coarse:
        traits |= modes.WHOLE
        if place.symbol is not None:
            width = usual_width(place.symbol)
            size = whole_count(place)
    return Actual([], traits, size, width, argument.procedure)


def whole_count(place: Place) -> int:
    """Return the number of elements of `a%b%c`, one of whose parts may be an array."""
    count = 1
    part: Place | None = place
    while part is not None:
        factor = -1 if part.symbol is None else true_count(part.symbol)
        if factor < 0:
            return -1
        count *= factor
        part = part.outer
    return count


def describe_target(
    callee: Callee, arguments: list[Argument], actuals: list[Actual], bound: bool, trusted: bool
) -> Target:
    symbol = callee.symbol
    traits = 0
    if callee.indirect:
        supplied = symbol.attributes & (sym.DUMMY | sym.POINTER) == sym.DUMMY
        traits = modes.INDIRECT | (modes.CALLBACK if supplied else 0)
    if interface_of(symbol).kind == sym.UNKNOWN:
        traits |= modes.UNSEEN
    keywords = [argument.keyword for argument in arguments[int(bound) :]]
    has_body = symbol.attributes & (sym.DEFINED | sym.SEPARATE) == sym.DEFINED
    has_body = has_body and not callee.indirect
    if has_body and callee.passed == (0 if bound else NO_OBJECT) and not any(keywords):
        return Target(callee.key, callee.name, traits, [], [])  # as most are
    # A visible body decides, so its interface is needed only to place the arguments.
    interface = signature(symbol) if any(keywords) or not has_body else None
    placed = positions(interface, keywords, callee.passed)
    if bound:
        placed.insert(0, callee.passed)
    declared: list[int] = []
    if interface is not None and not has_body and trusted:
        traits |= modes.PURE if interface.pure else 0
        traits |= modes.FUNCTION if interface.result is not None else 0
        declared = [declared_for(interface, placed[i], actuals[i]) for i in range(len(actuals))]
    if bound and callee.passed < 0:
        placed[0] = NOT_PASSED
    in_order = placed == list(range(len(placed)))
    key = modes.SLOT + callee.key if callee.indirect else callee.key
    return Target(key, callee.name, traits, [] if in_order else placed, declared)


def shared_targets(targets: list[Target], known: dict[str, list[Target]]) -> list[Target]:
    """Return an equal list that is among those `known`, if it is long. Never change the result."""
    if len(targets) <= FEW_TARGETS:
        return targets
    key = f"{targets[0].key} {len(targets)}"
    if known.get(key) != targets:
        known[key] = targets
    return known[key]


def declared_for(interface: Signature, position: int, actual: Actual) -> int:
    if not 0 <= position < len(interface.dummies):
        return modes.ANYTHING
    dummy = interface.dummies[position]
    mode = declared_mode(dummy, interface.pure and interface.result is not None)
    if mode & modes.KILL:
        described = describe_dummy(dummy)
        sliced = actual.traits & ~described.traits & modes.POLYMORPHIC
        if sliced or not covers(described, actual, interface.elemental):
            mode &= ~modes.KILL
    return mode


def named_by(form: CallForm) -> list[str]:
    """Return the keys of the routines that a call reaches or is passed."""
    return [each.key for each in form.targets] + [a.procedure for a in form.actuals if a.procedure]
