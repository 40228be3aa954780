"""Binds procedure dummies.

Invariant: a compiler accepts each use of the actual in the copy, though it may know more of the
actual than it did of the dummy.
"""

from fortflow.edit.call_faults import arguments_fault
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import own_entry
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.matching import YES, match_type
from fortflow.semantics.procedures import Signature, is_indirect, procedure_key, signature
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Expr, Name, Range
from fortflow.transforms.inline.actuals import mismatch
from fortflow.transforms.inline.render import Binding, Renderer
from fortflow.transforms.inline.roles import Role
from fortflow.transforms.inline.scalars import presence

_EXPLICIT = sym.OPTIONAL | sym.VALUE | sym.ALLOCATABLE | sym.POINTER | sym.TARGET | sym.COARRAY
_EXPLICIT |= sym.VOLATILE | sym.ASYNCHRONOUS


def bind_procedure(renderer: Renderer, dummy: Symbol, actual: Expr) -> Binding:
    call = renderer.call
    symbol, roles = call.describe(actual).symbol, call.callee.roles
    if symbol is None or not isinstance(actual, Name) or Role.KEYWORDS in roles.of[dummy.name]:
        raise mismatch(dummy, "is a procedure that cannot be called in the same way here")
    if (symbol.attributes & ~dummy.attributes) & sym.POINTER and not call.is_stable(actual):
        raise mismatch(dummy, "is a procedure pointer that the callee may change")
    if signature(symbol) is None and not symbol.attributes & sym.INTRINSIC:
        typed = dummy.name in call.callee.functions
        if signature(dummy) is not None or (
            typed and match_type(type_of(dummy), type_of(symbol)) != YES
        ):
            raise mismatch(dummy, "lacks the dummy's type or interface here; declare it")
    if roles.references[dummy.name] and not is_indirect(symbol):
        call.check_recursion(procedure_key(symbol))
    interface = None if signature(dummy) else _visible_interface(renderer, symbol)
    if interface is not None:
        if Role.TARGETED in roles.of[dummy.name] and _must_be_explicit(interface):
            raise mismatch(dummy, "needs an explicit interface; give the dummy one")
        for scope, args in roles.references[dummy.name]:
            if fault := arguments_fault(interface, args, scope, None):
                raise mismatch(dummy, f"does not fit a call in {call.callee.name}: {fault}")
    binding = Binding(call.statement.text(actual))
    binding.present = presence(renderer, dummy, actual)
    return binding


def _visible_interface(renderer: Renderer, symbol: Symbol) -> Signature | None:
    """A compiler also checks the calls of an external against a body in the same file."""
    bodies = renderer.call.caller.routine.file.routines.get(procedure_key(symbol), [])
    own = own_entry(bodies[0].scope, symbol.name) if bodies else None
    return signature(symbol) or (own and signature(own.symbol))


def _must_be_explicit(interface: Signature) -> bool:
    result = interface.result
    if interface.elemental or (result and (result.rank or isinstance(length_of(result), Range))):
        return True
    return any(
        each.attributes & _EXPLICIT
        or each.rank == sym.ANY_RANK
        or type_of(each).polymorphic
        or any(isinstance(bound, Range) and bound.high is None for bound in each.shape or [])
        for each in [*interface.dummies, *filter(None, [result])]
    )
