"""Procedures: their dummies, their locals and their bodies.

Invariant: a procedure calls only those made before it, and itself to a bounded depth. On return
its result and its `out` dummies are wholly defined.
"""

from random import Random

from ..tree import (
    HANDLE,
    OBJECT,
    OUTPUT,
    REAL,
    TEXT,
    Call,
    Line,
    Module,
    Procedure,
    Ref,
    Statement,
    effects,
    find,
)
from . import (
    actions,
    calls,
    control,
    finalisers,
    internal_io,
    loops,
    objects,
    reals,
    texts,
    variations,
)
from .dummies import is_measurable, make_signature, passable
from .expressions import designator, one, store
from .scope import Scope, require
from .values import stored_value
from .variables import (
    BOUNDS,
    SMALL,
    common_block,
    equivalenced,
    integer,
    namelist_group,
    saved,
    scalar,
    set_up,
    stand_in,
    statement_function,
    structure,
    typed,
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
    loops.regular_loop: 10,
    reals.reduction: 0.5,
    texts.substring_store: 2.5,
    texts.comparison: 1,
    objects.select_type: 5,
    objects.renewal: 2,
    finalisers.handle_block: 2,
    finalisers.renewal: 2.5,
    internal_io.formatting: 2.5,
    internal_io.round_trip: 2.5,
    internal_io.end_of_file: 0.7,
    internal_io.namelist: 6,
}

CALLS = {calls.call_statement: 1, calls.function_statement: 1, calls.elemental_statement: 1}
ABOVE_ENTRY = {actions.update: 3, actions.output: 1, calls.call_statement: 1}


def strings(rng, world, procedure, size):
    """Return a string, whose length may depend on a dummy, and an array or a deferred one."""
    lengths = [(f"len({each.name})", each) for each in procedure.dummies if is_measurable(each)]
    length, need = rng.choice([(5, None), (8, None), *lengths * 2, *[("n", size)] * bool(size)])
    first = typed(world, TEXT, integer("ch", needs=[need] * bool(need)), length)
    other = rng.choice([integer("cha", rng.choice(BOUNDS[:4])), integer("cd", (), "allocatable")])
    return [first, typed(world, TEXT, other)]


def make_locals(rng, world, procedure, counter):
    """Return the locals that are defined from the start, and those that are not."""
    bare = [integer(name) for name in ("i", "j", "k", "t1", "t2")] + [integer("w1", SMALL)]
    ready = [integer("x1"), integer("a1", rng.choice(BOUNDS))]
    size = next((each for each in procedure.dummies if each.value), None)
    if size and rng.random() < 0.6:
        ready[1] = integer("a1", ((1, size.value),), shape="(n)", needs=[size])
    if REAL in world.sorts:
        ready += [
            typed(world, REAL, each) for each in (integer("y1"), integer("ya", rng.choice(BOUNDS)))
        ]
        bare += [typed(world, REAL, each) for each in (integer("y2"), integer("yw", SMALL))]
    if TEXT in world.sorts:
        ready += strings(rng, world, procedure, size)
        bare.append(scalar(world, TEXT, "ct"))
    if rng.random() < 0.15:
        bare.append(statement_function(rng, *bare[3:5], ready[0]))
    if procedure.pure:
        return ready, bare
    extras = [
        [integer("l1", SMALL, "allocatable")],
        [integer("u1", rng.choice([(), *BOUNDS[:4]]), "target"), integer("p1", (), "pointer")],
        [integer("u2", BOUNDS[0], "target"), integer("p2", SMALL, "pointer")],
        [structure("s1", world, *["target"] * (world.flavour == "plain"))],
        [saved(rng, counter)],
        [integer("x3" if procedure.kind == "program" else "g1")],  # it hides the module's
        equivalenced(rng),
        namelist_group(),
    ]
    if REAL in world.sorts:
        aimed = [
            integer("yu", BOUNDS[0], "target"),
            integer("yp", rng.choice([(), SMALL]), "pointer"),
        ]
        extras.append([typed(world, REAL, each) for each in aimed])
        extras.append([typed(world, REAL, integer("yl", SMALL, "allocatable"))])
    if "objects" in world.features and rng.random() < (1 if procedure.kind == "program" else 0.4):
        ready.append(objects.any_object(rng, world, "o1"))
    # A main program's variables are never finalised, but the runner makes it a subroutine.
    if "finalisers" in world.features and procedure.kind != "program" and rng.random() < 0.25:
        ready.append(finalisers.handle(world, "h1", *["allocatable"] * (rng.random() < 0.4)))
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
    hidden += [typed(world, TEXT, integer("record"), 200), integer("junk")]
    for each in procedure.dummies + [dummy for callee in outer.callees for dummy in callee.dummies]:
        if each.name == "opt" and each.sort != TEXT:
            hidden.append(typed(world, each.sort, integer("none", each.bounds, "allocatable")))
            break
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
    own = [part for each in procedure.variables[len(hidden) :] for part in (each, *each.components)]
    procedure.visible = {each.root.name: each.root for each in inherited + procedure.variables}
    callees = [each for each in outer.callees if each.pure or not procedure.pure]
    if procedure.prefix == "elemental":
        callees = [each for each in callees if each.prefix == "elemental"]
    favoured = [each for each in own if each.root.mode]
    scope = Scope(rng, world, procedure, inherited + own + favoured * 2, callees, MAKERS)
    scope.defined = outer.defined & set(inherited)
    if world.shifts:
        scope.shifts, scope.extra_makers = world.shifts, variations.MAKERS
        scope.makers = MAKERS | variations.MAKERS
        scope.defined.add(procedure.visible["some"])
    scope.absent = outer.absent | {each for each in procedure.dummies if each.has("optional")}
    constant = [e for e in procedure.dummies if e.mode == "in" and not e.has("value")]
    constant += [each for each in ready if each.has("parameter")]
    scope.frozen = outer.frozen | {each.storage for each in constant}
    if procedure.pure:
        scope.frozen |= {OUTPUT, *(key for e in inherited for key in (e.storage, e.status))}
    for variable in procedure.dummies + ready + [e for e in results if e.has("allocatable")]:
        shared = variable.storage == world.common and procedure.kind != "program"
        if variable.mode in ("in", "inout") or variable.is_saved or shared or variable.name == "e1":
            scope.defined.update([variable, *variable.components])
        elif variable in ready or variable.components or variable.has("allocatable"):
            set_up_any(scope, variable)
    return scope


def set_up_any(scope, variable):
    if variable.sort == OBJECT and variable.has("allocatable"):
        objects.set_up(scope, variable)
    elif variable.sort != "group":
        set_up(scope, variable)
    if variable.sort == HANDLE:
        variable.setup.append(one(finalisers.effect(scope.world, variable)))


def one_call(scope, callees):
    """Return a statement that calls one of some procedures, unless none can be called here."""
    inner = scope.inner(callees=callees, makers=CALLS)
    return inner.block(1, 1).statements or inner.block(1, 1).statements


def neglected_calls(scope):
    """Return calls of a binding, and of the latest procedures if nothing calls them yet."""
    procedure, statements = scope.procedure, []
    latest = dict.fromkeys(scope.callees if procedure.kind == "program" else procedure.procedures)
    for callee in reversed(latest):
        bodies = [procedure.body, statements, [each.body for each in latest if each is not callee]]
        if callee.overrides or callee not in [call.procedure for call in find(Call, bodies)]:
            statements += one_call(scope, [callee])
    return statements


def forwarding_calls(scope):
    """Return a call that is likely to hand on the procedure's optional dummy."""
    able = [each for each in scope.callees if each.dummies[-1].name == "opt"]
    return one_call(scope, able) if able and scope.absent else []


def finish(scope):
    """Return the statements that define what is still owed to the caller."""
    procedure, statements = scope.procedure, []
    owed = [each for each in procedure.dummies if each.mode == "out" and each not in scope.defined]
    for variable in filter(None, [*owed, procedure.result]):
        ref = designator(scope, [variable], variable.extents)
        statements.append(one(store(ref, stored_value(scope.inner(callees=[]), variable))))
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
    if procedure.entry:
        given = [e for e in scope.variables if e.root.owner is not procedure or e.root.mode]
        above = scope.inner(variables=given, makers=ABOVE_ENTRY, shifts=())
        procedure.prelude = above.block(1, 2)
    may_contain = not isinstance(procedure.host, Procedure) and not procedure.prefix
    may_contain &= not procedure.binding
    if may_contain and rng.random() < (0.5 if procedure.kind == "program" else 0.15):
        inner = make_procedure(rng, world, "inner", procedure, scope)
        procedure.procedures.append(inner)
        scope.callees = [*scope.callees, *[inner] * 3]
    small = procedure.pure or procedure.binding
    low, high = (4, 6) if procedure.kind == "program" else (0, 2) if small else (2, 4)
    statements = procedure.body.statements = finalisers.first_uses(scope)
    statements += scope.block(low, high).statements
    statements += forwarding_calls(scope)
    statements += neglected_calls(scope) + finish(scope)
    setups = [each.setup for each in procedure.variables]
    procedure.reads, procedure.writes = outward(procedure, (procedure.prelude, statements, setups))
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
    make_signature(rng, world, procedure, outer)
    plain = kind == "subroutine" and not (procedure.prefix or procedure.generic)
    plain &= not any(e.components or e.has("value") or e.is_deferred for e in procedure.dummies)
    if plain and not isinstance(host, Procedure) and rng.random() < 0.2:
        procedure.entry = f"into_{name}"
    fill(rng, world, procedure, outer)
    return procedure


def make_binding(rng, world, module, outer):
    """Give the base type a procedure, and its extension an override, which may call that."""
    kind, seed, made = rng.choice(["subroutine", "function"]), rng.random(), []
    prefix = "pure" if kind == "function" and rng.random() < 0.6 else ""
    for type in ("base", "child"):
        procedure = Procedure(f"act_{type}", kind, module, prefix, binding="act")
        make_signature(Random(seed), world, procedure, outer, world.declared[type])
        fill(rng, world, procedure, outer.inner(callees=outer.callees + made))
        world.declared[type].bindings.append(procedure)
        made.append(procedure)
    base, child = made
    base.overrides, base.cost = [child], max(base.cost, child.cost)
    base.reads, base.writes = base.reads | child.reads, base.writes | child.writes
    module.procedures += made
    return base
