"""Loops of each kind, and regular loops: those that are parallel or nearly so.

Invariant: every loop ends. Nothing in its body can write its counter.
"""

from ..tree import DATA, NUMBERS, TEXT, Block, Either, Line, Read, Ref, Statement, Tagged
from . import actions, calls, control, finalisers, internal_io, objects, reals, texts
from .actions import scalar_store
from .control import jumping, nested, new_label
from .expressions import (
    FORMS,
    affine,
    condition,
    element,
    holding,
    known,
    leaf,
    one,
    plus,
    read_integer,
    renewed,
    store,
    store_line,
)
from .guards import GUARDS
from .scope import require
from .values import stored_value, updated

# gfortran rejects the first where no DO follows it.
VENDORS = ["!GCC$ unroll 2", "!GCC$ unroll 2", "!DIR$ NOVECTOR", "!OCL NOSIMD"]


def directive(scope, text, guard):
    """Return the lines of a directive, often under a guard. The tracing copy goes without."""
    texts = [guard, text, "#endif"] if scope.chance(0.4) else [text]
    return [Line(Either(plain=each)) for each in texts]


def free_counter(scope, names):
    counters = [scope.procedure.visible[name] for name in names]
    return scope.pick([each for each in counters if each.storage not in scope.frozen][:1])


def limits(scope):
    """Return a loop's control, its counter's range, and whether it certainly makes a trip."""
    low = scope.pick([1, 1, 1, 2, 0])
    high = scope.pick([3, 4, 4] if scope.counters else [4, 4, 6, 7, 8, 8])
    form = scope.rng.randrange(12)
    if form == 0:
        return (known(scope, high), f", {low}, -1"), low, high, True
    if form == 1:
        return (low, ", ", known(scope, high), ", 2"), low, high, True
    if form == 4:
        return (known(scope, high), f", {low}, ", plus(known(scope, 4), -5)), low, high, True
    if form == 2:
        return (low, ", modulo(", leaf(scope), f", {high + 1})"), low, high, False
    if form == 3 and scope.counters:
        outer, _, most = scope.counters[-1]
        return (low, ", ", outer()), low, max(low, most), False
    return (low, ", ", known(scope, high)), low, high, True


def counted(scope, fill, bounds=None, **changes):
    """Return a counted DO whose body is `fill(scope, counter, name)`, and the scope at its end."""
    counter = free_counter(scope, "ijk")
    parts, low, high, certain = bounds or limits(scope)
    inner = nested(scope, frozen=scope.frozen | {counter.storage}, **changes)
    inner.counters += ((lambda: Read(Ref(counter)), low, high),)
    inner.trips *= high - low + 1
    inner.defined.add(counter)
    name = f"loop{next(scope.serial)}" if scope.chance(0.25) else ""
    label = new_label(scope) if not name and scope.chance(0.2) else 0
    # A counter cannot carry a mark, so the tracing copy counts with another variable.
    own = counter.name + "_"
    opening = f"{name}: do " if name else f"do {label} " if label else "do "

    def opener(control):
        ref = Ref(counter, writes=(counter.storage,))
        copy = Line(Either(traced=(counter.name, " = ", Tagged(ref, own))))
        return Line((opening, Either(ref, own), " = ", control)), copy

    first, copy = opener(parts)
    head, tail = [first, copy], [copy]
    if not bounds and certain and scope.varies(0.12):
        guard, (rival, other) = scope.pick(GUARDS), opener((high, f", {low}, -1"))
        head = [Line(guard), *head, Line("#else"), rival, other, Line("#endif")]
        tail = [
            Line(Either(traced=each))
            for each in (guard, copy.parts, "#else", other.parts, "#endif")
        ]
    elif scope.varies(0.12):
        head = [*directive(scope, scope.pick(VENDORS), scope.pick(GUARDS)), *head]
    last = Line("continue", label) if label else Line(f"end do {name}".strip())
    body = fill(inner, counter, name)
    scope.defined.add(counter)
    return Statement([*head, body, last, *tail]), inner.defined if certain else set()


def counted_loop(scope):
    def fill(inner, counter, name):
        # The unnamed forms would be taken for those of a loop further in.
        inner.jumps = tuple(each for each in inner.jumps if each not in ("exit", "cycle"))
        inner.jumps += (f"cycle {name}".strip(), f"exit {name}".strip())
        return jumping(inner, inner.jumps[-1]) if inner.chance(0.3) else inner.block()

    return counted(scope, fill, habits=None)[0]


def uncounted_loop(scope):
    """DO WHILE, an endless DO, or a backward GO TO. Each runs on fuel."""
    fuel = free_counter(scope, ["fuel"])
    inner = nested(scope, frozen=scope.frozen | {fuel.storage}, trips=scope.trips * 3)
    start = store_line(fuel, scope.rng.randint(0, 3))
    burn = store_line(fuel, (Read(Ref(fuel)), " - 1"))
    left = (Read(Ref(fuel)), " > 0")
    form = scope.rng.randrange(3)
    if form == 0:
        label = new_label(scope)
        again = Line(("if (", left, f") go to {label}"))
        return Statement([start, Line("continue", label), inner.block(), burn, again])
    inner.jumps += ("exit", "cycle")
    if form == 1:
        more = (" .and. ", leaf(scope), " /= 5") if scope.chance(0.3) else ""
        head = [Line(("do while (", left, more, ")"))]
    else:
        head = [Line("do"), Line(("if (.not. ", left, ") exit"))]
    return Statement([start, *head, burn, inner.block(), Line("end do")])


def element_store(scope):
    arrays = holding(scope.writable(*DATA), (4,))
    require(arrays)
    parts = scalar_store(scope, arrays)
    return one(("if (", condition(scope), ") ", parts) if scope.chance(0.2) else parts)


def temporary(scope):
    """A scalar that is set and then used. Now and then it is set only on some trips."""
    scalars = [each for each in scope.writable(*DATA) if not each.bounds]
    usual = [each for each in scalars if each.name in ("t1", "t2", "x1", "y2", "ct", "cd")]
    variable = scope.pick(usual if scope.chance(0.7) else scalars)
    parts = store(Ref(variable), stored_value(scope, variable))
    if variable in scope.defined and scope.chance(0.15):
        parts = ("if (", condition(scope), ") ", parts)
    return then_used(scope, variable, one(parts))


def index_temporary(scope):
    """A scalar that holds a function of the counters, and then stands in subscripts."""
    variable = scope.pick([each for each in scope.writable() if each.name in ("t1", "t2")])
    parts, low, high = affine(scope)
    offset = scope.pick([0, 1, -1])
    inner = scope.inner(frozen=scope.frozen | {variable.storage}, form=-1, habits={})
    inner.counters = ((lambda: Read(Ref(variable)), low + offset, high + offset), *scope.counters)
    inner.defined.add(variable)
    scope.defined.add(variable)
    return Statement([store_line(variable, plus(parts, offset)), inner.block(1, 2)])


def then_used(scope, variable, first):
    scope.defined.add(variable)
    arrays = [each for each in holding(scope.writable(*DATA), (4,)) if each != variable]
    ref = element(
        scope, scope.pick([e for e in arrays if e.sort != TEXT or e.sort == variable.sort])
    )
    used = element(scope, variable)
    if ref.variable.sort == variable.sort:
        parts = updated(scope, used)
    else:
        parts = ("mod(", read_integer(scope, used), " + ", leaf(scope), ", 997)")
    return Statement([*first.items, Line(store(ref, parts))])


def work_array(scope):
    """An array that is filled, wholly or nearly, and then used."""
    arrays = [each for each in scope.writable(*NUMBERS) if len(each.bounds) == 1]
    usual = [each for each in arrays if each.name in ("w1", "yw")]
    variable = scope.pick(usual if scope.chance(0.7) else arrays)
    ((low, high),) = variable.bounds
    if variable in scope.defined and scope.chance(0.25):
        high -= 1
    if scope.chance(0.3):
        return then_used(
            scope, variable, one(store(Ref(variable, (f"{low}:{high}",)), leaf(scope)))
        )

    def fill(inner, counter, name):
        return Block(
            [one(store(Ref(variable, (Read(Ref(counter)),)), stored_value(inner, variable)))]
        )

    bounds = ((low, ", ", known(scope, high)), low, high, True)
    return then_used(scope, variable, counted(scope, fill, bounds, habits=None)[0])


def reduction(scope):
    variables = [each for each in scope.writable() if each in scope.defined]
    if scope.chance(0.85):
        variables = [each for each in variables if not each.bounds]
    ref = element(scope, scope.pick(variables))
    old, new = Read(renewed(ref)), ("mod(", leaf(scope), ", 97)")
    forms = [(old, " + ", new), (new, " + ", old), (old, " - ", new), (new, " - ", old)]
    forms += [(name, old, ", ", new, ")") for name in ("max(", "min(", "ieor(")]
    parts = store(ref, scope.pick(forms + forms[:1] * 3))
    return one(("if (", condition(scope), ") ", parts) if scope.chance(0.2) else parts)


def spelt_out(scope):
    """A string that is set in two parts and then used. Now and then one part keeps its value."""
    variable = scope.pick([each for each in scope.writable(TEXT) if each.name in ("ct", "ch")])
    cut = scope.rng.randint(1, variable.length - 1)
    parts = [("", ":", cut), (cut + 1, ":", "")]
    if variable in scope.defined and scope.chance(0.3):
        parts.remove(scope.pick(parts))
    lines = [Line(store(Ref(variable, substring=each), texts.value(scope))) for each in parts]
    return then_used(scope, variable, Statement(lines))


def skip(scope):
    return one(("if (", condition(scope), ") cycle"))


def regular_loop(scope):
    def fill(inner, counter, name):
        body = inner.block(1, 3)
        if inner.chance(0.1):
            inner.defined = set(scope.defined)
            body.statements.insert(0, skip(scope))
        return body

    habits = dict(scope.habits or {}) if scope.chance(0.3) else {}
    form = scope.rng.randrange(FORMS)
    makers = REGULAR | scope.extra_makers
    loop, defined = counted(scope, fill, habits=habits, form=form, makers=makers, jumps=())
    scope.defined |= defined
    return loop


REGULAR = {
    element_store: 10,
    temporary: 4,
    index_temporary: 1.5,
    reduction: 3,
    reals.reduction: 2,
    work_array: 2,
    spelt_out: 1,
    texts.substring_store: 1,
    internal_io.formatting: 0.7,
    internal_io.round_trip: 0.5,
    objects.select_type: 1,
    objects.renewal: 0.3,
    finalisers.handle_block: 0.3,
    regular_loop: 3,
    calls.call_statement: 2,
    control.if_construct: 1.5,
    actions.array_assignment: 1.5,
    actions.assignment: 0.5,
    actions.pointer_assignment: 0.5,
    calls.function_statement: 1,
    control.associate: 0.5,
    control.block_construct: 0.5,
    control.go_to: 0.3,
    control.switched: 0.3,
}
