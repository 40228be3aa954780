"""Whole programs: a module of data, a module of procedures, externals and a main program.

Invariant: a seed always gives the same program. Its global names hold the seed, so that many
programs can be compiled as one file.
"""

from dataclasses import dataclass
from random import Random

from ..tree import Module, Procedure, Program, Ref
from .actions import printing
from .procedures import fill, make_procedure
from .scope import Scope
from .variables import BOUNDS, SMALL, TYPES, integer, set_up, structure, structure_array
from .variations import make_shifts, vary_declarations

SPECIALS = ["structure", "allocatable", "pointer", "value", "target", "optional", "procedure"]


@dataclass
class World:
    """The choices that hold for a whole program. Each has a few features, so that they meet."""

    flavour: str  # of its derived type
    specials: list  # what a dummy may be, or "" for a plain one
    common: str
    common_share: float
    shifts: tuple = ()  # of a varied program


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
        found.append(structure("gs", world.flavour, *["target"] * (world.flavour == "plain")))
    if rng.random() < 0.2:
        found.append(structure_array("gr"))
    return found


def generate(seed):
    """Return a program. That of an odd seed is *varied*: it has macros and directives too."""
    rng = Random(seed)
    specials = rng.sample(SPECIALS, 2) + [""] * rng.randint(1, 4)
    world = World(rng.choice(list(TYPES)), specials, f"shared{seed}", rng.choice([0, 0, 0.7]))
    data = Module(f"data{seed}", module_variables(rng, world))
    data.types = {"rec": TYPES[world.flavour], "pair": ["integer :: a, b"]}
    work = Module(f"work{seed}", uses=data if rng.random() < 0.5 else None)
    main = Procedure(f"main{seed}", "program")
    outer = Scope(rng, main, [], [], {})
    for variable in data.variables:
        variable.owner = data
        outer.variables += [variable, *variable.components]
        if variable.initial:
            outer.defined.add(variable)
        else:
            set_up(outer, variable, world.flavour)
    if seed % 2:
        vary_declarations(rng, data.variables, may_save=False)
        world.shifts = make_shifts(rng, data)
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
            if part in scope.readable() and (variable.setup or variable.initial):
                variable.report.append(printing(Ref(part)))
    procedures = data.procedures + work.procedures
    everything = [each for holder in [data, main, *procedures] for each in holder.variables]
    fixed, upper = rng.random() < 0.3, rng.random() < 0.3
    return Program(seed, [data, work], externals, main, fixed, upper, rng.sample(everything, 2))
