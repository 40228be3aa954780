"""Declares variables, and gives each the statements that first define it."""

from ..tree import REAL, STRUCTURE, TEXT, Either, Line, Ref, Statement, Tagged, Variable
from . import texts
from .actions import aiming, allocation
from .expressions import constant, one, store_line

BOUNDS = [
    ((1, 8),),
    ((1, 8),),
    ((0, 9),),
    ((1, 4),),
    ((-1, 16),),
    ((1, 4), (1, 4)),
    ((1, 8), (0, 2)),
]
SMALL = ((1, 4),)
TYPES = {
    "plain": ["integer :: a, b, v(4)"],
    "initialised": ["integer :: a = 3, b = 5", "integer :: v(4) = [2, 4, 6, 8]"],
    "allocatable": ["integer :: a, b", "integer, allocatable :: v(:)"],
    "pointer": ["integer :: a, v(4)", "integer, pointer :: b"],
}


def explicit(bounds):
    listed = ", ".join(str(high) if low == 1 else f"{low}:{high}" for low, high in bounds)
    return f"({listed})" if bounds else ""


def integer(name, bounds=(), *attributes, **fields):
    deferred = "pointer" in attributes or "allocatable" in attributes
    shape = f"({', '.join(':' * len(bounds))})" if deferred and bounds else explicit(bounds)
    return Variable(name, bounds, attributes, **{"shape": shape, **fields})


def typed(world, sort, variable, length=6):
    """Give an integer variable another sort. A length is a number, or else at least LEAST."""
    variable.sort = sort
    if sort == REAL:
        variable.type = world.real
        variable.needs = variable.needs + [world.declared["wp"]] * ("wp" in world.real)
    elif sort == TEXT:
        length = ":" if variable.has("allocatable") else length
        variable.type = f"character(len={length})"
        variable.length = length if isinstance(length, int) else texts.LEAST
    return variable


def scalar(world, sort, name, *attributes):
    return typed(world, sort, integer(name, (), *attributes))


def structure(name, world, *attributes):
    """Return a structure, whose type is the program's entry in TYPES."""
    flavour = world.flavour
    whole = Variable(name, (), attributes, type=STRUCTURE, needs=[world.declared["rec"]])
    whole.components = [
        Variable(f"{name}%a", parent=whole),
        Variable(f"{name}%b", (), ("pointer",) * (flavour == "pointer"), parent=whole),
        Variable(f"{name}%v", SMALL, ("allocatable",) * (flavour == "allocatable"), parent=whole),
    ]
    return whole


def structure_array(name, world):
    """Return an array of structures. It is used only by component."""
    whole = Variable(name, shape="(4)", type="type(pair)", needs=[world.declared["pair"]])
    whole.components = [Variable(name, SMALL, suffix=each, parent=whole) for each in ("%a", "%b")]
    return whole


def common_block(name, layout):
    """Return the members of a COMMON block. Each layout names its ten words differently."""
    members = [
        [integer("c1"), integer("c2"), integer("cv", ((1, 8),))],
        [integer("cv", ((1, 8),)), integer("c1"), integer("c2")],
        [integer("c1"), integer("cw", ((0, 8),))],
    ][layout]
    members[0].specification = f"common /{name}/ {', '.join(each.name for each in members)}"
    for member in members:
        member.storage, member.needs = name, members
    return members


def equivalenced(rng):
    array, word = integer("ev", SMALL), integer("e1")
    word.specification = f"equivalence (e1, ev({rng.randint(1, 4)}))"
    word.storage, word.needs = array, [array]
    return [array, word]


def namelist_group():
    """Return a group's members, and then the group."""
    members = [integer("n1"), integer("nv", SMALL)]
    group = Variable("grp", type="", sort="group", needs=members)
    group.specification = "namelist /grp/ n1, nv"
    return [*members, group]


def statement_function(rng, first, second, read):
    """Return one whose dummies are named as two locals are, and which reads a third."""
    third = (Either(traced="unmarked("), read.name, Either(traced=")"))
    total = (f"{rng.choice(['3*', '0.5*'])}{first.name} - {second.name} + ", third)
    formula = (f"sf({first.name}, {second.name}) = ", total)
    return Variable("sf", sort="formula", formula=formula, needs=[first, second, read])


def saved(rng, counter):
    """Return a variable that has an initial value, and so keeps its value between calls."""
    form = rng.randrange(4)
    if form == 0:
        return integer("kept", (), *["save"] * rng.randrange(2), initial=str(rng.randint(1, 99)))
    variable = integer("kept", BOUNDS[0], *["parameter"] * (form == 1))
    if form == 2:
        variable.specification = f"data kept(1:3), kept(4:8) /3*{rng.randint(1, 99)}, 5, 4*0/"
    else:
        variable.initial, variable.needs = f"[({rng.randint(2, 9)}*m, m = 1, 8)]", [counter]
    return variable


def stand_in(name, callee, *attributes):
    """Return a dummy procedure or a procedure pointer, which always stands for one procedure."""
    variable = Variable(name, (), attributes, type=f"procedure({callee.name})", needs=[callee])
    if variable.has("pointer"):
        variable.setup = [Statement([Line(f"{name} => {callee.name}")])]
    return variable


def first_value(scope, variable):
    """Return the lines that define a variable for the first time."""
    if variable.sort == TEXT:
        words = [
            texts.literal(scope.rng, 6)
            for _ in range(variable.extents[0] if variable.bounds else 1)
        ]
        listed = ", ".join(words)
        return [store_line(variable, f"[{listed}]" if variable.bounds else listed)]
    if variable.has("pointer"):
        lines = scope.attempt(lambda scope: aiming(scope, variable))
        return lines or [*allocation(variable), store_line(variable, 7)]
    parts = constant(scope.rng, variable.extents, scope.procedure.visible.get("m"))
    parts = ("0.25*", parts) if variable.sort == REAL else parts
    lines = allocation(variable) if variable.has("allocatable") else []
    return [*lines, store_line(variable, parts)]


def set_up(scope, variable):
    """Make a variable defined from the start. Its setup names no variable that is set up later."""
    early = scope.inner(callees=[], frozen=frozenset())
    if variable.components and variable.has("allocatable"):
        variable.setup.append(one(("allocate (", Ref(variable), ")")))
    for part in variable.components or [variable]:
        if variable.type == STRUCTURE and scope.world.flavour == "initialised":
            lines = [Line(Either(traced=(Ref(part), " = ", Tagged(None, part.name))))]
        else:
            lines = first_value(early, part)
        variable.setup.append(Statement(lines))
    scope.defined.update([variable, *variable.components])
