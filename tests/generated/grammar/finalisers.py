"""A type with a finaliser, which leaves the order and the count of its calls in `trail`.

Invariant: a scope has at most one variable that its end finalises, since the order of several is
the compiler's choice. None is assigned whole or is a result, for gfortran 12 finalises neither.
"""

from ..tree import (
    FINAL,
    HANDLE,
    OUTPUT,
    Block,
    DerivedType,
    Either,
    Line,
    Procedure,
    Ref,
    Statement,
    Unseen,
    Variable,
    effects,
)
from .control import jumping, nested
from .expressions import one, store, store_line, value
from .scope import require


def handle(world, name, *attributes):
    whole = Variable(name, (), attributes, type=HANDLE, needs=[world.declared["handle"]])
    whole.components = [Variable(f"{name}%id", parent=whole)]
    return whole


def declare(rng, world, module):
    """Add the type, its finaliser and the trail to a module. The trail carries no marks."""
    final = Procedure("release", "subroutine", module, binding=FINAL)
    trail = Variable("trail", sort="trail", initial="1")
    trail.report.append(one(("print *, ", Ref(trail))))
    type = DerivedType("handle", lines=["integer :: id = 0"], bindings=[final], needs=[final])
    world.declared |= {"handle": type, "trail": trail}
    final.dummies = final.variables = [handle(world, "self", "intent(inout)")]
    number = Either("self%id", "unmarked(self%id)")
    step = (Ref(trail), " = mod(3*trail + ", number, " + 1, 997)")
    final.body.statements = [one(step), *[one(("print *, ", number))] * (rng.random() < 0.5)]
    module.procedures.append(final)


def effect(world, variable):
    """Return parts without text that have the effects of finalising a variable."""
    trail = world.declared["trail"]
    return Unseen([Ref(variable, writes=(OUTPUT, trail.storage))])


def first_uses(scope):
    """Return a statement that names a procedure's own handle, so that it is declared."""
    own = [each for each in scope.procedure.variables if each.sort == HANDLE and not each.mode]
    return [Statement([store_line(each.components[0], value(scope))]) for each in own]


def renewal(scope):
    variable = scope.pick([each for each in scope.writable(HANDLE) if each.has("allocatable")])
    number = value(scope)
    require(variable.storage not in effects(number)[0])
    ref = Ref(variable, writes=(variable.storage,))
    release = Line(("deallocate (", ref, ")", effect(scope.world, variable)))
    refill = [Line(("allocate (", Ref(variable), ")")), store_line(variable.components[0], number)]
    return Statement([release, *refill])


def handle_block(scope):
    """A BLOCK whose variable is finalised on each way out."""
    require("finalisers" in scope.world.features)
    serial = next(scope.serial)
    name, local = f"part{serial}", handle(scope.world, f"held{serial}")
    (number,) = local.components
    declaration = ("type(", Ref(local.needs[0]), f") :: {local.name}", effect(scope.world, local))
    first = Block([Statement([Line(declaration), Line(store(Ref(number), value(scope)))])])
    inner = scope.inner(variables=[*scope.variables, *[local, number] * 3], habits=None)
    inner.depth -= 1
    inner.defined.update([local, number])
    body = jumping(inner, f"exit {name}") if scope.chance(0.4) else nested(inner).block(1, 2)
    return Statement([Line(f"{name}: block"), first, body, Line(f"end block {name}")])
