"""The dummies and the result of a procedure.

Invariant: they depend only on the random numbers and on what can be called, so an override that is
made from the same seed has the same characteristics.
"""

from random import Random

from ..tree import TEXT, Module
from .finalisers import handle
from .objects import make_object
from .texts import LEAST
from .variables import SMALL, integer, stand_in, structure, typed


def array_dummy(rng, name, size, explicit_only, mode, attributes):
    """Return an array dummy, which has the same extents in every call."""
    extent = size.value if size and rng.random() < 0.6 else rng.choice([4, 4, 8])
    low = rng.choice([1, 1, 1, 0])
    bounds = ((low, low + extent - 1),)
    form = rng.random()
    if "target" in attributes or (form < 0.35 and not explicit_only):
        return integer(name, bounds, *attributes, shape="(:)" if low == 1 else "(0:)")
    if form < 0.45:
        return integer(name, ((1, 4), (1, 3)), *attributes)
    if form < 0.55 and mode != "out":
        return integer(name, bounds, *attributes, shape="(*)" if low == 1 else "(0:*)")
    if size and size.value == extent:
        return integer(name, bounds, *attributes, shape="(n)" if low else "(0:n - 1)", needs=[size])
    return integer(name, bounds, *attributes)


def make_dummy(rng, world, procedure, name, size):
    mode = "in" if procedure.pure else rng.choice(["in", "in", "inout", "inout", "out"])
    stated = procedure.pure or rng.random() < 0.65
    attributes = [f"intent({mode})"] * stated
    simple = procedure.host is None  # it has no explicit interface
    special = "" if simple or procedure.pure else rng.choice(world.specials)
    sort = any_sort(rng, world, procedure)
    if special == "object":
        mode = "inout" if mode == "out" else mode
        attributes = [f"intent({mode})"] * stated + ["allocatable"] * (rng.random() < 0.25)
        dummy = make_object(name, "class", world.declared["base"], *attributes)
    elif special == "handle":
        dummy = handle(world, name, *[f"intent({mode})"] * (stated or mode == "out"))
    elif special == "structure":
        mode = mode if mode != "out" or world.flavour == "initialised" else "inout"
        dummy = structure(name, world, *[f"intent({mode})"] * (stated or mode == "out"))
    elif special == "allocatable":
        bounds = () if sort == TEXT else SMALL
        dummy = integer(name, bounds, special, *[f"intent({mode})"] * (stated or mode == "out"))
    elif special == "pointer":
        mode, dummy = "inout", integer(name, rng.choice([(), SMALL]), special)
    elif special == "value":
        mode, dummy = "in", integer(name, (), special)
    else:
        if special == "target" or (special == "optional" and mode == "out"):
            mode, attributes = "inout", ["intent(inout)"] * stated
        attributes += [special] * (special in ("target", "optional"))
        if procedure.prefix != "elemental" and rng.random() < 0.5:
            dummy = array_dummy(rng, name, size, simple, mode, attributes)
        else:
            dummy = integer(name, (), *attributes)
    dummy.mode = mode
    if dummy.components or special in ("pointer", "target") or (special, sort) == ("value", TEXT):
        return dummy
    if sort == TEXT and len(dummy.bounds) > 1:
        return dummy
    fixed = mode != "out" and not dummy.bounds and rng.random() < 0.25  # the actual may be longer
    return typed(world, sort, dummy, LEAST if fixed else "*")


def any_sort(rng, world, procedure):
    return rng.choice([e for e in world.sorts if e != TEXT or procedure.prefix != "elemental"])


def handed_on(world, procedure):
    """Return the optional dummy that many procedures of a program have in the same form."""
    rng = Random(world.optional)
    sort, mode = rng.choice(world.sorts), rng.choice(["in", "inout"])
    bounds, shape = rng.choice([((), ""), ((), ""), (SMALL, "(:)"), (SMALL, "(4)")])
    mode = "in" if procedure.pure else mode
    dummy = integer("opt", bounds, f"intent({mode})", "optional", shape=shape, mode=mode)
    return typed(world, sort, dummy, "*")


def is_measurable(dummy):
    """Tell whether a declaration may use the length of a dummy."""
    return dummy.sort == TEXT and not dummy.has("optional") and not dummy.is_deferred


def make_result(rng, world, procedure):
    name = rng.choice([procedure.name, "res"])
    sort, explicit = any_sort(rng, world, procedure), procedure.host is not None
    if sort == TEXT and explicit and rng.random() < 0.3:
        return typed(world, sort, integer(name, (), "allocatable"))
    lengths = [each for each in procedure.dummies if explicit and is_measurable(each)]
    if sort == TEXT and lengths and not procedure.binding:
        return typed(world, sort, integer(name, needs=lengths[:1]), f"len({lengths[0].name}) + 1")
    return typed(world, sort, integer(name))


def passable(scope):
    """Return the procedures that a dummy procedure or a pointer may stand for."""
    able = [each for each in scope.callees if isinstance(each.host, Module)]
    # gfortran 12 crashes on a pointer to a function whose result has a deferred length.
    able = [each for each in able if not (each.result and each.result.is_deferred)]
    return [each for each in able if each.prefix != "elemental"]


def make_signature(rng, world, procedure, outer, bound_to=None):
    dummies, size = [], None
    if bound_to:
        mode = "in" if procedure.pure else rng.choice(["in", "inout", "inout"])
        dummies.append(make_object("self", "class", bound_to, f"intent({mode})"))
        dummies[0].mode = mode
    if procedure.prefix == "recursive":
        dummies.append(integer("depth", (), "intent(in)", type="integer(kind(1))", mode="in"))
    if procedure.prefix != "elemental" and rng.random() < 0.4:
        size = integer("n", (), "intent(in)", value=rng.choice([4, 8]), mode="in")
        dummies.append(size)
    explicit = procedure.host and not procedure.prefix
    if "procedure" in world.specials and explicit and (able := passable(outer)):
        dummies.append(stand_in("callback", rng.choice(able)))
    names = rng.sample(["d1", "d2", "d3", "x2", "a2", "g2"], rng.randint(1, 3) - bool(bound_to))
    dummies += [make_dummy(rng, world, procedure, name, size) for name in names]
    may_lack = procedure.host and procedure.prefix != "elemental"
    if "optional" in world.features and may_lack and rng.random() < 0.95:
        dummies.append(handed_on(world, procedure))
    procedure.dummies = dummies
    if procedure.kind == "function":
        procedure.result = make_result(rng, world, procedure)
