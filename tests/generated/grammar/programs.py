"""Whole programs: a module of data, a module of procedures, externals and a main program.

Invariant: a seed always gives the same program. Its global names hold the seed, so that many
programs can be compiled as one file.
"""

from random import Random

from ..tree import DATA, INTEGER, REAL, TEXT, DerivedType, Module, Procedure, Program, Ref
from . import finalisers, objects
from .actions import printing
from .procedures import fill, make_binding, make_procedure, set_up_any
from .scope import Scope, World
from .variables import BOUNDS, SMALL, TYPES, integer, scalar, structure, structure_array, typed
from .variations import make_shifts, vary_declarations

SPECIALS = ["structure", "allocatable", "pointer", "value", "target", "optional", "procedure"]
FEATURES = ["objects", "finalisers", "optional", "internal I/O"]
REALS = ["real", "real", "real(8)", "double precision", "real(wp)", "real(wp)"]


def make_world(rng, seed):
    features = {each for each in FEATURES if rng.random() < 0.8}
    specials = rng.sample(SPECIALS, 2) + [""] * rng.randint(2, 5)
    specials += ["object"] * ("objects" in features) + ["handle"] * ("finalisers" in features)
    sorts = [INTEGER, INTEGER] + [each for each in (REAL, TEXT) if rng.random() < 0.75]
    common = f"shared{seed}", rng.choice([0, 0, 0.7])
    real, optional = rng.choice(REALS), rng.getrandbits(32)
    world = World(rng.choice(list(TYPES)), specials, *common, sorts, real, features, optional)
    declared = [
        integer("wp", (), "parameter", initial="selected_real_kind(12)"),
        DerivedType("rec", lines=TYPES[world.flavour]),
        DerivedType("pair", lines=["integer :: a, b"]),
        *objects.make_types(),
    ]
    world.declared = {each.name: each for each in declared}
    return world


def module_variables(rng, world):
    size = rng.choice([4, 8])
    found = [
        integer("nz", (), *["parameter"] * rng.randrange(2), initial=str(size), value=size),
        integer("g1"),
        integer("g2", initial="17"),
        integer("ga", rng.choice(BOUNDS)),
    ]
    if {"pointer", "target"} & set(world.specials) or world.flavour == "pointer":
        found += [integer("gt", (), "target"), integer("gu", BOUNDS[0], "target")]
    if "pointer" in world.specials:
        found += [integer("gp", (), "pointer"), integer("gq", SMALL, "pointer")]
    if "allocatable" in world.specials:
        found.append(integer("gl", SMALL, "allocatable"))
    if "structure" in world.specials:
        found.append(structure("gs", world, *["target"] * (world.flavour == "plain")))
    if rng.random() < 0.2:
        found.append(structure_array("gr", world))
    if REAL in world.sorts:
        found += [
            typed(world, REAL, each) for each in (integer("gy"), integer("gya", rng.choice(BOUNDS)))
        ]
    if TEXT in world.sorts:
        found.append(scalar(world, TEXT, "gc", *["allocatable"] * (rng.random() < 0.4)))
    if "objects" in world.features:
        found.append(objects.make_object("go", "class", world.declared["base"], "allocatable"))
    if "finalisers" in world.features:
        found.append(finalisers.handle(world, "gh", "allocatable"))
    return found


def generate(seed):
    """Return a program. That of an odd seed is *varied*: it has macros and directives too."""
    rng = Random(seed)
    world, data = make_world(rng, seed), Module(f"data{seed}")
    if "finalisers" in world.features:
        finalisers.declare(rng, world, data)
    variables = module_variables(rng, world)
    data.variables = [*world.declared.values(), *variables]
    work = Module(f"work{seed}", uses=data if rng.random() < 0.5 else None)
    main = Procedure(f"main{seed}", "program")
    outer = Scope(rng, world, main, [], [], {})
    for variable in data.variables:
        variable.owner = data
    outer.variables += [each for each in data.variables if each.sort == "trail"]
    for variable in variables:
        outer.variables += [variable, *variable.components]
        if variable.initial:
            outer.defined.add(variable)
        else:
            set_up_any(outer, variable)
    if seed % 2:
        vary_declarations(rng, variables, may_save=False)
        world.shifts = make_shifts(rng, data)
    if "objects" in world.features:
        outer.callees += [make_binding(rng, world, data, outer)] * 2
    externals = []
    hosts = sorted(rng.choices([0, 1, 1, 1, 2], k=rng.randint(2, 3)))
    for index, place in enumerate(hosts):
        host = [data, work, None][place]
        name = f"proc{index}" if host else f"ext{index}_{seed}"
        procedure = make_procedure(rng, world, name, host, outer)
        (host.procedures if host else externals).append(procedure)
        outer.callees += [procedure] * (index + 1)
    scope = fill(rng, world, main, outer)
    for variable in data.variables + main.variables:
        for part in variable.components or [variable]:
            if part in scope.readable(*DATA) and (variable.setup or variable.initial):
                variable.report.append(printing(Ref(part)))
    procedures = data.procedures + work.procedures
    everything = [each for holder in [data, main, *procedures] for each in holder.variables]
    fixed, upper = rng.random() < 0.3, rng.random() < 0.3
    return Program(seed, [data, work], externals, main, fixed, upper, rng.sample(everything, 2))
