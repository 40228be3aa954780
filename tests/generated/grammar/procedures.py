"""Procedures: their dummies, their locals and their bodies.

Invariant: a procedure calls only those made before it, and itself to a bounded depth. On return
its result and its `out` dummies are wholly defined.
"""

from ..tree import OUTPUT, Call, Line, Module, Procedure, Ref, Statement, effects, find
from . import actions, calls, control, loops, variations
from .expressions import designator, store, value
from .scope import Scope, require
from .variables import (
    BOUNDS,
    SMALL,
    common_block,
    equivalenced,
    integer,
    saved,
    set_up,
    stand_in,
    structure,
)

MAKERS = {
    actions.assignment: 7,
    actions.update: 5,
    actions.guarded_assignment: 2,
    actions.array_assignment: 3,
    actions.where: 1.5,
    actions.concurrent: 1,
    actions.structure_assignment: 1.5,
    actions.reallocation: 2,
    actions.pointer_assignment: 3,
    actions.output: 1.5,
    calls.call_statement: 9,
    calls.function_statement: 4,
    calls.elemental_statement: 2,
    control.if_construct: 3,
    control.select_case: 0.7,
    control.if_present: 20,
    control.jump: 2,
    control.go_to: 0.7,
    control.computed_go_to: 0.4,
    control.block_construct: 0.7,
    control.associate: 1.2,
    control.switched: 0.5,
    loops.counted_loop: 1.5,
    loops.uncounted_loop: 1,
    loops.regular_loop: 8,
}

CALLS = {calls.call_statement: 1, calls.function_statement: 1, calls.elemental_statement: 1}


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
    if special == "structure":
        mode = mode if mode != "out" or world.flavour == "initialised" else "inout"
        dummy = structure(name, world.flavour, *[f"intent({mode})"] * (stated or mode == "out"))
    elif special == "allocatable":
        dummy = integer(name, SMALL, special, *[f"intent({mode})"] * (stated or mode == "out"))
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
    return dummy


def passable(scope):
    """Return the procedures that a dummy procedure or a pointer may stand for."""
    able = [each for each in scope.callees if isinstance(each.host, Module)]
    return [each for each in able if each.prefix != "elemental"]


def make_dummies(rng, world, procedure, outer):
    dummies, size = [], None
    if procedure.prefix == "recursive":
        dummies.append(integer("depth", (), "intent(in)", type="integer(kind(1))", mode="in"))
    if procedure.prefix != "elemental" and rng.random() < 0.4:
        size = integer("n", (), "intent(in)", value=rng.choice([4, 8]), mode="in")
        dummies.append(size)
    explicit = procedure.host and not procedure.prefix
    if "procedure" in world.specials and explicit and (able := passable(outer)):
        dummies.append(stand_in("callback", rng.choice(able)))
    names = rng.sample(["d1", "d2", "d3", "x2", "a2", "g2"], rng.randint(1, 3))
    return dummies + [make_dummy(rng, world, procedure, name, size) for name in names]


def make_locals(rng, world, procedure, counter):
    """Return the locals that are defined from the start, and those that are not."""
    bare = [integer(name) for name in ("i", "j", "k", "t1", "t2")] + [integer("w1", SMALL)]
    ready = [integer("x1"), integer("a1", rng.choice(BOUNDS))]
    size = next((each for each in procedure.dummies if each.value), None)
    if size and rng.random() < 0.6:
        ready[1] = integer("a1", ((1, size.value),), shape="(n)", needs=[size])
    if procedure.pure:
        return ready, bare
    extras = [
        [integer("l1", SMALL, "allocatable")],
        [integer("u1", rng.choice([(), *BOUNDS[:4]]), "target"), integer("p1", (), "pointer")],
        [integer("u2", BOUNDS[0], "target"), integer("p2", SMALL, "pointer")],
        [structure("s1", world.flavour, *["target"] * (world.flavour == "plain"))],
        [saved(rng, counter)],
        [integer("x3" if procedure.kind == "program" else "g1")],  # it hides the module's
        equivalenced(rng),
    ]
    for extra in rng.sample(extras, rng.randint(0, 2)):
        ready += extra
    if procedure.kind == "program":
        ready += [integer("a3", rng.choice(BOUNDS)), *common_block(world.common, 0)]
    elif not isinstance(procedure.host, Procedure) and rng.random() < world.common_share:
        ready += common_block(world.common, rng.choice([0, 0, 1, 2]))
    return ready, bare


def open_scope(rng, world, procedure, outer):
    """Declare a procedure's variables. `outer` is the scope of its host or of the modules."""
    hidden = [integer("m"), integer("fuel")]  # only their own constructs use them
    ready, bare = make_locals(rng, world, procedure, hidden[0])
    if "procedure" in world.specials and not procedure.pure and (able := passable(outer)):
        bare.append(stand_in("pp", rng.choice(able), "pointer"))
    if world.shifts:
        variations.vary_declarations(rng, ready + bare, may_save=not procedure.prefix)
        hidden += variations.make_locals(rng)
    results = [procedure.result] if procedure.result else []
    procedure.variables = [*hidden, *procedure.dummies, *results, *ready, *bare]
    for variable in procedure.variables:
        variable.owner = procedure
    names = {variable.name for variable in procedure.variables}
    inherited = [each for each in outer.variables if each.root.name not in names]
    inherited = [] if procedure.prefix == "elemental" else list(dict.fromkeys(inherited))
    inherited = [each for each in inherited if each.root not in outer.absent]
    own = [part for each in procedure.variables[len(hidden) :] for part in (each, *each.components)]
    procedure.visible = {each.root.name: each.root for each in inherited + procedure.variables}
    callees = [each for each in outer.callees if each.pure or not procedure.pure]
    if procedure.prefix == "elemental":
        callees = [each for each in callees if each.prefix == "elemental"]
    favoured = [each for each in own if each.root.mode]
    scope = Scope(rng, procedure, inherited + own + favoured * 2, callees, MAKERS)
    scope.defined = outer.defined & set(inherited)
    if world.shifts:
        scope.shifts, scope.extra_makers = world.shifts, variations.MAKERS
        scope.makers = MAKERS | variations.MAKERS
        scope.defined.add(procedure.visible["some"])
    scope.absent = frozenset(each for each in procedure.dummies if each.has("optional"))
    constant = [e for e in procedure.dummies if e.mode == "in" and not e.has("value")]
    constant += [each for each in ready if each.has("parameter")]
    scope.frozen = outer.frozen | {each.storage for each in constant}
    if procedure.pure:
        scope.frozen |= {OUTPUT, *(key for e in inherited for key in (e.storage, e.status))}
    for variable in procedure.dummies + ready:
        shared = variable.storage == world.common and procedure.kind != "program"
        if variable.mode in ("in", "inout") or variable.is_saved or shared or variable.name == "e1":
            scope.defined.update([variable, *variable.components])
        elif variable in ready or variable.components or variable.has("allocatable"):
            set_up(scope, variable, world.flavour)
    return scope


def neglected_calls(scope):
    """Return calls of the latest procedures, if nothing calls them yet."""
    procedure, statements = scope.procedure, []
    latest = dict.fromkeys(scope.callees if procedure.kind == "program" else procedure.procedures)
    for callee in reversed(latest):
        bodies = [procedure.body, statements, [each.body for each in latest if each is not callee]]
        if callee not in [call.procedure for call in find(Call, bodies)]:
            inner = scope.inner(callees=[callee], makers=CALLS)
            statements += inner.block(1, 1).statements
    return statements


def finish(scope):
    """Return the statements that define what is still owed to the caller."""
    procedure, statements = scope.procedure, []
    owed = [each for each in procedure.dummies if each.mode == "out" and each not in scope.defined]
    for variable in filter(None, [*owed, procedure.result]):
        ref = designator(scope, [variable], variable.extents)
        statements.append(actions.one(store(ref, value(scope.inner(callees=[])))))
    scope.defined.update(owed)
    return statements


def recursion(scope):
    """Return a procedure's call of itself, which adds nothing to its effects."""
    procedure = scope.procedure
    depth = procedure.dummies[0]
    call = calls.invocation(scope.inner(), procedure)
    call.actuals[depth] = (Ref(depth), " - 1")
    touched, written = outward(procedure, call)
    require(touched <= procedure.reads and written <= procedure.writes)
    return Statement([Line(("if (", Ref(depth), " > 0) call ", call))])


def outward(procedure, parts):
    """Return the effects of some parts, less those on what only one call of a procedure has."""
    own = {each for each in procedure.variables if not each.is_saved}
    return tuple(frozenset(keys - own) for keys in effects(parts))


def fill(rng, world, procedure, outer):
    """Give a procedure its variables, its internal procedures and its body. Return its scope."""
    scope = open_scope(rng, world, procedure, outer)
    may_contain = not isinstance(procedure.host, Procedure) and not procedure.prefix
    if may_contain and rng.random() < (0.5 if procedure.kind == "program" else 0.15):
        inner = make_procedure(rng, world, "inner", procedure, scope)
        procedure.procedures.append(inner)
        scope.callees = [*scope.callees, *[inner] * 3]
    low, high = (4, 6) if procedure.kind == "program" else (0, 2) if procedure.pure else (2, 4)
    statements = procedure.body.statements = scope.block(low, high).statements
    statements += neglected_calls(scope) + finish(scope)
    setups = [each.setup for each in procedure.variables]
    procedure.reads, procedure.writes = outward(procedure, (statements, setups))
    if procedure.prefix == "recursive":
        for _ in range(5):
            if made := scope.attempt(recursion):
                statements.append(made)
                break
        procedure.cost *= 3
    return scope


def make_procedure(rng, world, name, host, outer):
    kind = rng.choice(["subroutine", "subroutine", "function"])
    prefixes = ["", "", "pure", "elemental"] if kind == "function" else [""] * 8 + ["recursive"]
    procedure = Procedure(name, kind, host, rng.choice(prefixes) if host else "")
    if isinstance(host, Module) and rng.random() < 0.15:
        procedure.generic = f"any_{name}"
    if kind == "function":
        procedure.result = integer(rng.choice([name, "res"]))
    procedure.dummies = make_dummies(rng, world, procedure, outer)
    fill(rng, world, procedure, outer)
    return procedure
