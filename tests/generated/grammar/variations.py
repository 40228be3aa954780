"""What only a varied program has: declarations, constants and macros that vary, and threads.

Invariant: the program is well defined in every configuration, and prints the same on any number of
threads. A variable whose kind or shape varies is named only by the statements that are made here.
"""

from ..tree import TEXT, Block, Either, Line, Macro, Read, Ref, Statement, effects
from . import control
from .expressions import element, holding, known, mixed, one, plus, store, store_line, value
from .guards import GUARDS, OWN_GUARD, macro, short_scalars
from .loops import directive
from .scope import require
from .variables import SMALL, integer

RIVALS = [{"type": "integer(8)"}, {"type": "real(8)"}, {"shape": "(0:5)"}, {"shape": "(2, 3)"}]


def make_shifts(rng, module):
    """Return a constant of the module and a macro. Each is 0 or 1, by the configuration."""
    first, second = rng.sample(["0", "1"], 2)
    lag = integer("lag", (), "parameter", initial=first, owner=module)
    lag.guard, lag.rival = rng.choice(GUARDS), {"initial": second}
    module.variables.append(lag)
    return lag, macro(rng, *rng.sample([0, 1], 2))


def make_locals(rng):
    """Return a guarded variable, one with rival declarations, and one for threads."""
    some = integer("some", guard=OWN_GUARD)
    first = Block([Statement([store_line(some, rng.randint(1, 99))])])
    some.setup = [Statement([Line(OWN_GUARD), first, Line("#endif")])]
    either = integer("either", SMALL, guard=rng.choice(GUARDS), rival=rng.choice(RIVALS))
    return [some, either, integer("mine")]


def vary_declarations(rng, variables, may_save):
    """Give some variables a rival declaration, with another initial value, length or attribute."""
    for each in variables:
        if each.value is not None or rng.random() > 0.15:
            continue
        if each.initial.isdigit():
            each.rival = {"initial": str(rng.randint(1, 99))}
        elif each.sort == TEXT and each.type.endswith(f"{each.length})"):
            each.rival = {"type": f"character({each.length + 3})"}
        elif each.name in ("t1", "x1", "a1", "w1", "y1", "y2", "ya") and not each.needs:
            each.rival = {"attributes": (rng.choice(["target", *["save"] * may_save]),)}
        each.guard = rng.choice(GUARDS) if each.rival else each.guard


def rival_use(scope):
    """Set the variable with rival declarations, and use its kind, its bounds and its size."""
    either = scope.procedure.visible["either"]
    first = store_line(either, value(scope))
    kinds = Macro((4, 8 if "type" in either.rival else 4), either.guard)
    kind = Either(("kind(", Ref(either), ")"), kinds)
    total = ("int(sum(", Read(Ref(either)), ")) + lbound(", Ref(either), ", 1) + ", kind)
    target = element(scope, scope.pick(scope.writable()))
    return Statement([first, Line(store(target, ("mod(", total, ", 997)")))])


def macro_statement(scope):
    def body():
        target = scope.pick(short_scalars(scope.writable()))
        source = scope.pick(short_scalars(scope.readable()))
        return store(Ref(target), ("mod(", Read(Ref(source)), " + 7, 97)"))

    return one(macro(scope.rng, body(), body() if scope.chance(0.5) else "continue"))


def vector(scope):
    arrays = [each for each in holding(scope.writable(), (4,)) if each in scope.defined]
    return scope.pick([each for each in arrays if len(each.bounds) == 1])


def shifted_update(scope):
    """An update of an element, which is a recurrence where a constant or a macro is 1."""
    require(scope.counters)
    array, (counter, least, most) = vector(scope), scope.counters[0]
    ((low, high),) = array.bounds
    offset = scope.pick(range(low + 1 - least, high - most + 1))
    shift = scope.pick(scope.shifts)
    shift = shift if isinstance(shift, Macro) else Ref(shift)
    old = Read(Ref(array, ((plus(counter(), offset), " - ", shift),)))
    return one(store(Ref(array, (plus(counter(), offset),)), mixed(scope, old, counter())))


def threaded_loop(scope):
    """A loop that has an OpenMP directive already. Its private variables are used nowhere else."""
    require(not scope.procedure.pure)
    # gfortran 12 mistakes associate names and deferred lengths in a parallel region.
    variables = [e for e in scope.variables if not (e.is_associate_name or e.is_deferred)]
    callees = [e for e in scope.callees if not (e.result and e.result.is_deferred)]
    inner = scope.inner(variables=variables, callees=callees)
    array, mine = vector(inner), scope.procedure.visible["mine"]
    ((low, high),) = array.bounds
    inner.variables = [each for each in inner.variables if each.storage != array.storage]
    inner.counters, inner.habits = ((lambda: "m", low, high),), None
    inner.trips *= high - low + 1
    parts = value(inner)
    require(array.storage not in effects(parts)[0])
    update = mixed(inner, Read(Ref(array, ("m",))), Read(Ref(mine)))
    body = [store(Ref(mine), parts), store(Ref(array, ("m",)), update)]
    above = directive(scope, "!$omp parallel do private(mine)", "#ifdef _OPENMP")
    first = Line(("do ", Ref(scope.procedure.visible["m"]), f" = {low}, ", known(scope, high)))
    # The body is one statement, so that the shrinker never leaves the clause without its variable.
    return Statement([*above, first, Block([Statement([*map(Line, body)])]), Line("end do")])


MAKERS = {
    control.switched: 2.5,
    rival_use: 1,
    macro_statement: 1,
    shifted_update: 4,
    threaded_loop: 1.5,
}
