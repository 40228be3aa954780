"""Calls, and references to functions.

Invariant: arguments overlap each other, or what the callee names itself, only where the standard
allows it: if neither is written, or if the dummy is a TARGET or a pointer.
"""

from itertools import combinations

from ..tree import Call, Read, Ref, Tagged, Value, effects, find
from .actions import array_target, check_overlap, is_target, one
from .expressions import (
    array_value,
    designator,
    element,
    holding,
    known,
    leaf,
    mixed,
    store,
    value,
)
from .scope import require


def expression(scope, extents):
    if extents:
        return Tagged(None, array_value(scope, extents))
    parts = value(scope)
    is_variable = isinstance(parts, Value) and isinstance(parts.parts, Read)
    return Tagged(None, ("(", parts, ")") if is_variable else parts)


def sequence(scope, variables, size):
    """Return a whole array or an element that starts a run of at least so many elements."""
    arrays = [each for each in holding(variables, (size,)) if len(each.bounds) == 1]
    arrays += [each for each in variables if len(each.bounds) == 2 and size <= 12]
    variable = scope.pick(
        [each for each in arrays if each.root is each and not each.has("parameter")]
    )
    if ":)" in variable.shape or variable.has("pointer") or scope.chance(0.5):
        return Ref(variable)
    if len(variable.bounds) == 2:
        return Ref(variable, tuple(low for low, _ in variable.bounds))
    low, high = variable.bounds[0]
    return Ref(variable, (scope.rng.randint(low, high - size + 1),))


def variable_actual(scope, dummy):
    variables = scope.usable(dummy.type) if dummy.mode == "in" else scope.writable(dummy.type)
    if dummy.mode != "out":
        variables = [each for each in variables if each in scope.defined]
    for attribute in ("pointer", "allocatable"):
        if dummy.has(attribute):
            alike = [e for e in variables if e.has(attribute) and e.bounds == dummy.bounds]
            # A pointer dummy may be left with any target that outlives the call.
            return Ref(scope.pick(alike))
    if dummy.has("target"):
        variables = [each for each in variables if is_target(each)]
    if dummy.components:
        return Ref(scope.pick(variables))
    takes_sequence = ":)" not in dummy.shape and not dummy.owner.generic
    if len(dummy.bounds) == 1 and takes_sequence and scope.chance(0.35):
        return sequence(scope, variables, dummy.extents[0])
    if not dummy.bounds and scope.chance(0.5):
        variables = [each for each in variables if not each.bounds] or variables
    ref = designator(scope, variables, dummy.extents)
    # gfortran 12 passes an associate name with a stride as if it were contiguous.
    require(not (dummy.bounds and ":)" not in dummy.shape and ref.variable.is_associate_name))
    return ref


def stand_in_for(scope, callee):
    """Return a dummy procedure or a pointer that stands for a procedure, or often None."""
    able = [each for each in scope.variables if each.needs == [callee]]
    return Ref(scope.pick(able)) if able and scope.chance(0.8) else None


def actual(scope, dummy, earlier):
    if dummy.value is not None:
        return known(scope, dummy.value)
    if dummy.name == "callback":
        return stand_in_for(scope, dummy.needs[0]) or dummy.needs[0].name
    if dummy.name == "depth":
        return scope.rng.randint(1, 2)
    if dummy.has("value"):
        return Tagged(None, value(scope))
    is_plain = not dummy.components and not dummy.has("allocatable")
    if dummy.mode == "in" and is_plain and scope.chance(0.3):
        return expression(scope, dummy.extents)
    if dummy.has("optional") and scope.chance(0.5):
        alike = [each for each in scope.variables if each in scope.absent]
        if alike := [e for e in alike if (e.mode, e.bounds) == (dummy.mode, dummy.bounds)]:
            return Ref(scope.pick(alike))
    if earlier and scope.chance(0.3):
        # Another part of an earlier argument, or the same again.
        again = scope.pick(earlier).variable
        kept = [e for e in scope.variables if e.root is again.root or not (e.bounds or e.parent)]
        scope = scope.inner(variables=kept, habits=None)
    return variable_actual(scope, dummy)


def is_element(ref):
    return all(isinstance(each, int) for each in ref.subscripts)


def is_disjoint(one, other):
    """Tell whether two actuals of one storage class are certainly apart."""
    first, second = one.variable, other.variable
    if first is second:
        return any(
            isinstance(left, int) and isinstance(right, int) and left != right
            for left, right in zip(one.subscripts, other.subscripts, strict=False)
        )
    siblings = first.parent is second.parent and "%" in first.name and "%" in second.name
    return siblings and not first.has("pointer") and not second.has("pointer")


def check_aliasing(call):
    callee, passed = call.procedure, []
    for dummy, ref in call.actuals.items():
        if isinstance(ref, Ref) and dummy.mode and dummy.value is None and not dummy.has("target"):
            storage = ref.variable.status if dummy.has("pointer") else ref.variable.storage
            require(storage not in callee.writes)
            require(dummy.mode == "in" or storage not in callee.reads)
            passed.append((dummy, ref, storage))
    for (left, first, storage), (right, second, same) in combinations(passed, 2):
        if storage == same and (left.mode, right.mode) != ("in", "in"):
            runs_on = any(d.bounds and is_element(r) for d, r in ((left, first), (right, second)))
            require(not runs_on and not left.has("pointer") and not right.has("pointer"))
            require(is_disjoint(first, second))


def invocation(scope, callee):
    scope.spend(callee.cost + 2)
    actuals, positional = {}, None
    for dummy in callee.dummies:
        skipped = dummy.has("optional") and scope.chance(0.4)
        if positional is None and (skipped or (callee.host and scope.chance(0.1))):
            positional = len(actuals)
        if not skipped:
            earlier = [each for each in actuals.values() if isinstance(each, Ref)]
            ref = actuals[dummy] = actual(scope, dummy, earlier)
            if dummy.mode in ("out", "inout") and isinstance(ref, Ref):
                variable = ref.variable
                ref.writes = (variable.status if dummy.has("pointer") else variable.storage,)
    order = list(actuals)
    positional = len(order) if positional is None else positional
    order[positional:] = scope.rng.sample(order[positional:], len(order) - positional)
    call = Call(callee, {dummy: actuals[dummy] for dummy in order}, positional)
    call.through = stand_in_for(scope, callee)
    check_aliasing(call)
    for dummy, ref in actuals.items():
        if dummy.mode == "out" and not ref.subscripts and ref.variable.extents == dummy.extents:
            scope.defined.add(ref.variable)
    return call


def call_statement(scope):
    callee = scope.pick([each for each in scope.callees if each.kind == "subroutine"])
    for _ in range(4):
        if call := scope.attempt(lambda scope: invocation(scope, callee)):
            return one(("call ", call))
    return require(False)


def pure_reference(scope):
    functions = [each for each in scope.callees if each.kind == "function" and each.pure]
    return invocation(scope, scope.pick(functions))


def impure_reference(scope):
    """Return a reference that may have side effects. Its statement needs `check_independent`."""
    functions = [each for each in scope.callees if each.kind == "function"]
    call = invocation(scope, scope.pick(functions))
    check_independent(call, call)
    return call


def check_independent(call, parts):
    """Require that what a function writes appears nowhere else in its statement."""
    written = effects(call)[1]
    for each in find((Ref, Call), parts):
        if isinstance(each, Call):
            require(each is call or not each.procedure.reads & written)
        elif not (each.writes and each in call.actuals.values()):
            require(not {each.variable.storage, each.variable.status} & written)


def function_statement(scope):
    ref, other = element(scope, scope.pick(scope.writable())), leaf(scope)
    call = impure_reference(scope)
    parts = store(ref, call if scope.chance(0.5) else ("mod(", other, " + ", call, ", 997)"))
    check_independent(call, parts)
    return one(parts)


def elemental_statement(scope):
    callee = scope.pick([each for each in scope.callees if each.prefix == "elemental"])
    ref, extents = array_target(scope)
    scope.spend(callee.cost * 12)
    first, *others = callee.dummies
    actuals = {first: designator(scope, scope.readable(), extents)}
    actuals |= {dummy: actual(scope, dummy, []) for dummy in others}
    call = Call(callee, actuals, len(actuals))
    check_overlap(ref, call)
    return one(store(ref, call if scope.chance(0.5) else mixed(scope, call, leaf(scope))))
