"""Statements that change data: assignments, WHERE, FORALL, allocation and pointer assignment.

Invariant: between statements every allocatable is allocated and every pointer has a defined
target that will outlive it, always with the same bounds.
"""

from ..tree import (
    DATA,
    NUMBERS,
    OUTPUT,
    REAL,
    STRUCTURE,
    TARGETS,
    TEXT,
    Block,
    Either,
    Line,
    Module,
    Read,
    Ref,
    Statement,
    Tagged,
    effects,
    find,
)
from .expressions import (
    as_integer,
    condition,
    designator,
    element,
    holding,
    known,
    leaf,
    one,
    renewed,
    section,
    store,
    store_line,
    test,
)
from .scope import require
from .values import array_value_of, stored_value, updated


def scalar_store(scope, variables=None):
    ref = element(scope, scope.pick(variables or scope.writable(*DATA)))
    parts = stored_value(scope, ref.variable)
    if not ref.subscripts:
        scope.defined.add(ref.variable)
    return store(ref, parts)


def assignment(scope):
    return one(scalar_store(scope))


def guarded_assignment(scope):
    return one(("if (", condition(scope), ") ", scalar_store(scope.inner())))


def check_overlap(target, parts):
    """Avoid overlaps under another name, for which gfortran 12 omits the temporary."""
    for ref in find(Ref, parts):
        one, other = target.variable, ref.variable
        if one is not other and one.storage == other.storage:
            require(one.root is one and other.root is other and not (one.mode or other.mode))


def array_target(scope, *sorts):
    variable = scope.pick(holding(scope.writable(*sorts), (2,)))
    whole = scope.chance(0.6)
    extents = variable.extents if whole else (scope.rng.randint(2, max(variable.extents)),)
    return section(scope, variable, extents), extents


def array_assignment(scope):
    ref, extents = array_target(scope, *DATA)
    if scope.chance(0.6):
        parts = array_value_of(scope, ref.variable.sort, extents)
    else:
        parts = stored_value(scope, ref.variable)
    # gfortran 12 gives the temporary of overlapping strings the wrong length.
    require(ref.variable.sort != TEXT or ref.variable.storage not in effects(parts)[0])
    check_overlap(ref, parts)
    if extents == ref.variable.extents:
        scope.defined.add(ref.variable)
    return one(store(ref, parts))


def where(scope):
    _, extents = array_target(scope, *NUMBERS)
    tested = designator(scope, scope.readable(*NUMBERS), extents)
    mask = test(scope, as_integer(scope, tested.variable.sort, Read(tested)))

    def masked():
        ref = designator(scope, scope.writable(*NUMBERS), extents)
        sort = ref.variable.sort
        parts = array_value_of(scope, sort, extents) if scope.chance(0.6) else leaf(scope)
        check_overlap(ref, (mask, parts))
        # Where a masked assignment changes a subscript or a scalar, compilers disagree.
        scalars = [each for each in find(Ref, (mask, ref, parts)) if each is not ref]
        require(all(not each.subscripts for each in scalars if each.variable is ref.variable))
        return store(ref, parts)

    if scope.chance(0.5):
        return one(("where (", mask, ") ", masked()))
    items = [Line(("where (", mask, ")")), Block([one(masked())])]
    if scope.chance(0.6):
        items += [Line("elsewhere"), Block([one(masked())])]
    return Statement([*items, Line("end where")])


def concurrent(scope):
    """FORALL or DO CONCURRENT. Only the first may read the array that it writes."""
    variable = scope.pick(holding(scope.writable(*NUMBERS), (2,)))
    low, high = variable.bounds[0]
    low += scope.chance(0.3)
    inner = scope.inner(counters=((lambda: "m", low, high),), habits=None, callees=[])
    ref = Ref(variable, ("m", *(each for each, _ in variable.bounds[1:])))
    parts = stored_value(inner, variable)
    mask = (", ", test(inner, leaf(inner))) if scope.chance(0.3) else ""
    # gfortran 12 makes no temporary for a FORALL that reads its array under another name.
    reads = [each.variable for each in find(Ref, (parts, mask))]
    require(all(each is variable or each.storage != variable.storage for each in reads))
    header = ("(", Ref(scope.procedure.visible["m"]), f" = {low}:", known(scope, high), mask, ")")
    if variable.storage not in effects((parts, mask))[0] and scope.chance(0.5):
        first, last = "do concurrent ", "end do"
    elif scope.chance(0.5):
        return one(("forall ", header, " ", store(ref, parts)))
    else:
        first, last = "forall ", "end forall"
    return Statement([Line((first, header)), Block([one(store(ref, parts))]), Line(last)])


def moved(name, source, target):
    """Return the tracing copy's line for data that was just copied or moved into `name`."""
    return Line(Either(traced=(name, " = ", Tagged(target, Read(source, name)))))


def structure_assignment(scope):
    target, source = (scope.pick(each(STRUCTURE)) for each in (scope.writable, scope.readable))
    left, right = Ref(target, writes=(target.storage,)), Ref(source)
    lines = [Line((left, " = ", right))]
    for part in target.components:
        if not part.has("pointer"):
            lines.append(moved(part.name, right, left))
    return Statement(lines)


def allocation(variable):
    """Return the lines that allocate a variable, which the tracing copy then marks as undefined."""
    ref = Ref(variable, tuple(f"{low}:{high}" for low, high in variable.bounds))
    ref.writes = (variable.status or variable.storage,)
    return [Line(("allocate (", ref, ")")), Line(Either(traced=f"{variable.name} = undefined"))]


def reallocation(scope):
    variables = [each for each in scope.writable(*NUMBERS) if each.has("allocatable")]
    variable = scope.pick(variables)
    release = ("deallocate (", Ref(variable, writes=(variable.storage,)), ")")
    if scope.chance(0.3):
        release = ("if (allocated(", Ref(variable), ")) ", release)
    others = [
        each for each in variables if (each.sort, each.bounds) == (variable.sort, variable.bounds)
    ]
    others = [each for each in others if each.storage != variable.storage and each in scope.defined]
    automatic = variable.bounds[0][0] == 1 and scope.chance(0.3)
    if automatic:
        parts = array_value_of(scope, variable.sort, variable.extents)
    else:
        parts = stored_value(scope, variable)
    require(variable.storage not in effects(parts)[0])
    refill = [*([] if automatic else allocation(variable)), store_line(variable, parts)]
    if others and variable in scope.defined and scope.chance(0.6):
        other = scope.pick(others)
        source, target = (Ref(each, writes=(each.storage,)) for each in (variable, other))
        move = Line(("call move_alloc(", source, ", ", target, ")"))
        return Statement([move, moved(other.name, source, target), *refill])
    scope.defined.add(variable)
    return Statement([Line(release), *refill])


def is_lasting(variable):
    """Tell whether a target, or whatever a pointer is given, lasts as long as the program."""
    component = variable.has("pointer") and variable.parent is not None
    return component or isinstance(variable.root.owner, Module)


def is_target(variable):
    """Tell whether a pointer may be aimed at it. An associate name or `r(:)%a` is left out."""
    return variable.storage == TARGETS and not variable.is_associate_name and not variable.suffix


def aiming(scope, pointer):
    """Return the lines that give a pointer a target."""
    if scope.chance(0.15):
        return [*allocation(pointer), store_line(pointer, scope.rng.randint(1, 99))]
    targets = [each for each in scope.readable(pointer.sort) if is_target(each)]
    if pointer.parent or pointer.mode or pointer.owner is not scope.procedure:
        targets = [each for each in targets if is_lasting(each)]
    target = designator(scope, targets, pointer.extents)
    # A whole array would pass on its own lower bound.
    require(target.subscripts or all(low == 1 for low, _ in target.variable.bounds))
    return [Line((Ref(pointer, writes=(pointer.status,)), " => ", target))]


def pointer_assignment(scope):
    pointers = [each for each in scope.usable(*NUMBERS) if each.has("pointer")]
    return Statement(aiming(scope, scope.pick(pointers)))


def printing(ref):
    ref.writes = (OUTPUT,)
    opening, closing = {REAL: ("nint(4*", ")"), TEXT: ("'[' // ", " // ']'")}.get(
        ref.variable.sort, ("", "")
    )
    return one(("print *, ", opening, Read(ref), closing))


def output(scope):
    variable = scope.pick(scope.readable(*DATA))
    return printing(designator(scope, [variable], variable.extents))


def update(scope):
    """An assignment that keeps something of the old value, so that no earlier fault is hidden."""
    variable = scope.pick([each for each in scope.writable(*DATA) if each in scope.defined])
    ref = element(scope, variable)
    return one(store(ref, updated(scope, renewed(ref))))
