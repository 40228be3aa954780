"""Polymorphism: an extended type, objects of either type, SELECT TYPE and ALLOCATE with SOURCE.

Invariant: between statements every object is allocated, and all its components are defined. Nothing
changes the dynamic type of the selector within a SELECT TYPE.
"""

from ..tree import OBJECT, DerivedType, Either, Line, Ref, Statement, Tagged, Variable, effects
from .actions import moved
from .control import nested
from .expressions import value
from .scope import require
from .variables import SMALL


def make_types():
    base = DerivedType("base", lines=["integer :: a, v(4)"])
    child = DerivedType("child", (), ("extends(base)",), lines=["integer :: c"], needs=[base])
    return base, child, DerivedType("heir", (), ("extends(child)",), needs=[child])


def make_object(name, keyword, type, *attributes):
    """Return a variable that is declared with `keyword`, which is CLASS or TYPE."""
    whole = Variable(
        name, (), attributes, type=f"{keyword}({type.name})", sort=OBJECT, needs=[type]
    )
    whole.components = [
        Variable(f"{name}%a", parent=whole),
        Variable(f"{name}%v", SMALL, parent=whole),
    ]
    added = whole.extension if type.name == "base" else whole.components
    added.append(Variable(f"{name}%c", parent=whole))
    whole.status = object() if whole.has("allocatable") else None
    return whole


def any_object(rng, world, name):
    if rng.random() < 0.6:
        return make_object(name, "class", world.declared["base"], "allocatable")
    return make_object(name, "type", world.declared[rng.choice(["base", "child", "heir"])])


def constructed(scope, target, operand):
    """Return an ALLOCATE whose source is a structure constructor of any of the types."""
    type = scope.world.declared[scope.pick(["base", "child", "child", "heir"])]
    array = str([scope.rng.randint(0, 99) for _ in range(4)])
    values = [Tagged(target, operand()), ", ", Tagged(target, array)]
    values += [", ", Tagged(target, operand())] * (type.name != "base")
    return Line(("allocate (", target, ", source=", Ref(type), "(", values, "))"))


def set_up(scope, variable):
    first = constructed(scope, Ref(variable), lambda: scope.rng.randint(1, 99))
    variable.setup.append(Statement([first]))
    scope.defined.update([variable, *variable.components])


def renewal(scope):
    """Give an allocatable object a new value, which may have another type."""
    variable = scope.pick([each for each in scope.writable(OBJECT) if each.has("allocatable")])
    released, target = (Ref(variable, writes=(variable.storage, variable.status)) for _ in range(2))
    release = Line(("deallocate (", released, ")"))
    others = [each for each in scope.readable(OBJECT) if each.storage != variable.storage]
    if not others or scope.chance(0.4):
        operands = [value(scope), value(scope)]
        require(variable.storage not in effects(operands)[0])
        return Statement([release, constructed(scope, target, operands.pop)])
    source = Ref(scope.pick(others))
    lines = [release, Line(("allocate (", target, ", source=", source, ")"))]
    lines += [moved(each.name, source, target) for each in variable.components]
    child = Ref(scope.world.declared["child"])
    guard = [f"select type ({variable.name})", ("class is (", child, ")")]
    lines += [Line(Either(traced=each)) for each in guard]
    lines += [moved(variable.extension[0].name, source, target), Line(Either(traced="end select"))]
    return Statement(lines)


def selected(scope, whole, name, extended):
    """Return the scope of one block of a SELECT TYPE, where `name` stands for an object."""
    parts = whole.components + whole.extension * extended
    alias = Variable(name, type="type(selected)", sort=OBJECT, parent=whole)
    variables = [each for each in scope.variables if each is not whole or name != whole.name]
    if name != whole.name:
        parts = [Variable(name + e.name[len(whole.name) :], e.bounds, parent=e) for e in parts]
    frozen = scope.frozen | {whole.status} - {None}
    inner = nested(scope, variables=[*variables, *[alias, *parts] * 4], frozen=frozen)
    inner.habits = None if scope.habits is None else dict(scope.habits)  # new ones may name it
    inner.defined.update([alias, *parts])
    return inner


def select_type(scope):
    whole = scope.pick([each for each in scope.readable(OBJECT) if each.type == "class(base)"])
    name = whole.name if scope.chance(0.5) else f"as{next(scope.serial)}"
    items = [Line(("select type (", f"{name} => " * (name != whole.name), Ref(whole), ")"))]
    guards = [
        ("class is", "child"),
        ("type is", "child"),
        ("type is", "base"),
        ("class default", ""),
    ]
    for words, type in scope.rng.sample(guards, scope.rng.randint(1, 2)):
        header = (words, " (", Ref(scope.world.declared[type]), ")") if type else words
        items += [Line(header), selected(scope, whole, name, type == "child").block(1, 2)]
    return Statement([*items, Line("end select")])
