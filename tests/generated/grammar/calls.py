"""Calls, and references to functions.

Invariant: arguments overlap each other, or what the callee names itself, only where the standard
allows it: if neither is written, or if the dummy is a TARGET or a pointer.
"""

from itertools import combinations

from ..tree import DATA, NUMBERS, OBJECT, TEXT, Call, Read, Ref, Tagged, Value, effects, find
from .actions import array_target, check_overlap, is_target
from .expressions import (
    as_integer,
    designator,
    element,
    holding,
    known,
    leaf,
    mixed,
    one,
    store,
)
from .scope import require
from .texts import LEAST, part_of
from .values import array_value_of, converted, value_of


def expression(scope, sort, extents):
    parts = array_value_of(scope, sort, extents) if extents else value_of(scope, sort)
    if isinstance(parts, Value) and isinstance(parts.parts, (Read, Ref)):
        parts = ("(", parts, ")")
    return parts if sort == TEXT else Tagged(None, parts)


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
    variables = scope.usable(dummy.sort) if dummy.mode == "in" else scope.writable(dummy.sort)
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
    takes_sequence = ":)" not in dummy.shape and not dummy.owner.generic and dummy.sort != TEXT
    if len(dummy.bounds) == 1 and takes_sequence and scope.chance(0.35):
        return sequence(scope, variables, dummy.extents[0])
    if not dummy.bounds and scope.chance(0.5):
        variables = [each for each in variables if not each.bounds] or variables
    ref = designator(scope, variables, dummy.extents)
    # gfortran 12 passes an associate name with a stride as if it were contiguous.
    require(not (dummy.bounds and ":)" not in dummy.shape and ref.variable.is_associate_name))
    if dummy.sort == TEXT and not dummy.bounds and scope.chance(0.3):
        return part_of(scope, ref, LEAST)
    return ref


def stand_in_for(scope, callee):
    """Return a dummy procedure or a pointer that stands for a procedure, or often None."""
    able = [each for each in scope.variables if each.needs == [callee]]
    return Ref(scope.pick(able)) if able and scope.chance(0.8) else None


def absent_actual(scope, dummy):
    """Return an optional dummy to hand on, or a variable that is never allocated, or None."""
    able = [each for each in scope.variables if each in scope.absent]
    able = [each for each in able if dummy.mode in ("in", each.mode)]
    able = [each for each in able if "*" not in each.shape or ":)" not in dummy.shape]
    if not able and scope.chance(0.2):
        able = [each for each in scope.procedure.variables if each.name == "none"]
    able = [each for each in able if (each.sort, each.bounds) == (dummy.sort, dummy.bounds)]
    return Ref(scope.pick(able)) if able else None


def actual(scope, dummy, earlier):
    if dummy.value is not None:
        return known(scope, dummy.value)
    if dummy.name == "callback":
        return stand_in_for(scope, dummy.needs[0]) or dummy.needs[0].name
    if dummy.name == "depth":
        return scope.rng.randint(1, 2)
    if dummy.has("value"):
        return Tagged(None, value_of(scope, dummy.sort))
    if dummy.has("optional") and scope.chance(0.9) and (ref := absent_actual(scope, dummy)):
        return ref
    is_plain = not dummy.components and not dummy.has("allocatable")
    # gfortran 12 crashes on many an actual that is an expression with an array of assumed length.
    assumed = [each for each in scope.variables if each.bounds and each.type.endswith("=*)")]
    is_plain &= not (dummy.sort == TEXT and dummy.bounds and assumed)
    if dummy.mode == "in" and is_plain and scope.chance(0.3):
        return expression(scope, dummy.sort, dummy.extents)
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
    return siblings and not any(e.has("pointer") or e.is_associate_name for e in (first, second))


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
        skipped = dummy.has("optional") and scope.chance(0.15 if scope.absent else 0.4)
        may_name = callee.host and dummy.name != "self"
        if positional is None and (skipped or (may_name and scope.chance(0.1))):
            positional = len(actuals)
        if not skipped:
            earlier = [each for each in actuals.values() if isinstance(each, Ref)]
            ref = actuals[dummy] = actual(scope, dummy, earlier)
            if dummy.mode in ("out", "inout") and isinstance(ref, Ref):
                variable = ref.variable
                ref.writes = (variable.status if dummy.has("pointer") else variable.storage,)
                if dummy.sort == OBJECT and dummy.has("allocatable"):
                    ref.writes += (variable.status,)
    order = list(actuals)
    positional = len(order) if positional is None else positional
    order[positional:] = scope.rng.sample(order[positional:], len(order) - positional)
    call = Call(callee, {dummy: actuals[dummy] for dummy in order}, positional)
    call.through = stand_in_for(scope, callee)
    call.bound = bool(callee.overrides) and not call.through and scope.chance(0.9)
    call.by_entry = bool(callee.entry) and not call.through and scope.chance(0.5)
    check_aliasing(call)
    for dummy, ref in actuals.items():
        whole = dummy.mode == "out" and not (ref.subscripts or ref.substring)
        if whole and ref.variable.extents == dummy.extents:
            scope.defined.add(ref.variable)
    return call


def call_statement(scope):
    callee = scope.pick([each for each in scope.callees if each.kind == "subroutine"])
    for _ in range(4):
        if call := scope.attempt(lambda scope: invocation(scope, callee)):
            return one(("call ", call))
    return require(False)


def pure_reference(scope, sorts=DATA):
    functions = [each for each in scope.callees if each.pure and each.result.sort in sorts]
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
    before = scope.inner()  # the function may define more
    call = impure_reference(scope)
    sort, alone = call.procedure.result.sort, scope.chance(0.5)
    sorts = (TEXT,) if sort == TEXT and alone else NUMBERS
    ref = element(before, scope.pick(scope.writable(*sorts)))
    total = ("mod(", leaf(before), " + ", as_integer(scope, sort, call), ", 997)")
    parts = store(ref, converted(call, sort, ref.variable) if alone else total)
    check_independent(call, parts)
    return one(parts)


def elemental_statement(scope):
    callee = scope.pick([each for each in scope.callees if each.prefix == "elemental"])
    ref, extents = array_target(scope, *NUMBERS)
    scope.spend(callee.cost * 12)
    first, *others = callee.dummies
    actuals = {first: designator(scope, scope.readable(first.sort), extents)}
    actuals |= {dummy: actual(scope, dummy, []) for dummy in others}
    call = Call(callee, actuals, len(actuals))
    check_overlap(ref, call)
    sort = callee.result.sort
    if scope.chance(0.5):
        return one(store(ref, converted(call, sort, ref.variable)))
    return one(store(ref, mixed(scope, as_integer(scope, sort, call), leaf(scope))))
