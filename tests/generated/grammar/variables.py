"""Declares variables, and gives each the statements that first define it."""

from ..tree import Either, Line, Ref, Statement, Tagged, Variable
from .actions import aiming, allocation
from .expressions import constant, store_line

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
STRUCTURE = "type(rec)"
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


def structure(name, flavour, *attributes, **fields):
    """Return a structure. `flavour` is the program's entry in TYPES."""
    whole = Variable(name, (), attributes, type=STRUCTURE, **fields)
    whole.components = [
        Variable(f"{name}%a", parent=whole),
        Variable(f"{name}%b", (), ("pointer",) * (flavour == "pointer"), parent=whole),
        Variable(f"{name}%v", SMALL, ("allocatable",) * (flavour == "allocatable"), parent=whole),
    ]
    return whole


def structure_array(name):
    """Return an array of structures. It is used only by component."""
    whole = Variable(name, shape="(4)", type="type(pair)")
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
    array, scalar = integer("ev", SMALL), integer("e1")
    scalar.specification = f"equivalence (e1, ev({rng.randint(1, 4)}))"
    scalar.storage, scalar.needs = array, [array]
    return [array, scalar]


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
    """Return the lines that define an integer variable for the first time."""
    if variable.has("pointer"):
        lines = scope.attempt(lambda scope: aiming(scope, variable))
        return lines or [*allocation(variable), store_line(variable, 7)]
    parts = constant(scope.rng, variable.extents, scope.procedure.visible.get("m"))
    lines = allocation(variable) if variable.has("allocatable") else []
    return [*lines, store_line(variable, parts)]


def set_up(scope, variable, flavour):
    """Make a variable defined from the start. Its setup names no variable that is set up later."""
    early = scope.inner(callees=[], frozen=frozenset())
    for part in variable.components or [variable]:
        if variable.type == STRUCTURE and flavour == "initialised":
            lines = [Line(Either(twin=(Ref(part), " = ", Tagged(None, part.name))))]
        else:
            lines = first_value(early, part)
        variable.setup.append(Statement(lines))
    scope.defined.update([variable, *variable.components])
