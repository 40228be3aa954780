"""Designators and integer expressions.

Invariant: subscripts are within bounds, only defined variables are read, and every sum or product
is reduced by MOD before it is used again.
"""

from ..tree import DATA, REAL, TEXT, Line, Read, Ref, Statement, Tagged, Unseen, Value
from .guards import interrupted, macro_operand
from .scope import require

MODULUS = 997
FORMS = 12  # of `affine`; those from 6 on are the counter alone


def plus(parts, offset):
    return (parts, f" {'+' if offset > 0 else '-'} {abs(offset)}") if offset else parts


def known(scope, number):
    """Return an expression for a number, which fortflow may or may not be able to evaluate."""
    sizes = [each for each in scope.variables if each.value is not None]
    sizes = [each for each in sizes if abs(each.value - number) <= 2]
    if sizes and scope.chance(0.6):
        size = scope.pick(sizes)
        return plus(Ref(size), number - size.value)
    return number


def affine(scope):
    """Return a function of the loop counters, with its least and greatest values."""
    parts, low, high = scope.counters[0] if scope.chance(0.4) else scope.pick(scope.counters)
    i = parts()
    form = scope.form if scope.chance(0.7) else scope.rng.randrange(FORMS)
    if form == 0:
        return ("2*", i), 2 * low, 2 * high
    if form == 1:
        return (i, "/2"), int(low / 2), int(high / 2)
    if form == 2:
        return ("-", i), -high, -low
    if form == 3:
        return ("(", i, " + 1)/2"), int((low + 1) / 2), int((high + 1) / 2)
    if form == 4 and low >= 0:
        return ("mod(", i, ", 4)"), 0, 3
    if form == 5:
        other, least, most = scope.pick(scope.counters)
        factor = scope.pick([1, 2, most - least + 1])
        return (f"{factor}*", i, " + ", other()), factor * low + least, factor * high + most
    return i, low, high


def subscript(scope, low, high):
    if scope.counters and scope.chance(0.9):
        for _ in range(3):
            parts, least, most = affine(scope)
            offsets = range(low - least, high - most + 1)
            if offsets:
                offset = 0 if 0 in offsets and scope.chance(0.5) else scope.pick(offsets[:5])
                symbolic = known(scope, offset)
                return plus(parts, offset) if symbolic == offset else (parts, " + ", symbolic)
    if scope.chance(0.25):
        return plus(("modulo(", leaf(scope, scalars=True), f", {high - low + 1})"), low)
    return known(scope, scope.rng.randint(low, high))


def element(scope, variable):
    """Return a scalar designator. In a regular loop an array mostly keeps its subscripts."""
    habits = scope.habits
    if habits is not None and variable in habits and scope.chance(0.85):
        return Ref(variable, renewed(habits[variable]))
    subscripts = tuple(subscript(scope, *bounds) for bounds in variable.bounds)
    if habits is not None:
        habits.setdefault(variable, subscripts)
    return Ref(variable, subscripts)


def renewed(parts):
    """Return a copy of a subscript, since each Ref stands at one place in the text."""
    match parts:
        case tuple():
            return tuple(renewed(part) for part in parts)
        case Value():
            return Value(renewed(parts.parts))
        case Read():
            return Read(renewed(parts.ref))
        case Ref():
            return Ref(parts.variable, renewed(parts.subscripts), (), renewed(parts.substring))
    return parts


def triplet(scope, low, high, extent):
    strides = [step for step in (1, 1, 1, 2, -1) if (extent - 1) * abs(step) <= high - low]
    step = scope.pick(strides)
    span = (extent - 1) * abs(step)
    if scope.counters and step > 0 and scope.chance(0.6):
        first = subscript(scope, low, high - span)
        return (first, ":", plus(renewed(first), span), "" if step == 1 else f":{step}")
    first = scope.rng.randint(low, high - span)
    if step < 0:
        return (first + span, ":", first, ":-1")
    start = "" if first == low and scope.chance(0.3) else first
    return (start, ":", known(scope, first + span), "" if step == 1 else f":{step}")


def section(scope, variable, extents):
    """Return a designator with these extents. It has no subscripts if it is the whole array."""
    assumed_size = "*" in variable.shape
    if variable.extents == extents and not assumed_size and scope.chance(0.7):
        return Ref(variable)
    rank = len(variable.bounds)
    require(rank >= len(extents))
    kept = dict(zip(sorted(scope.rng.sample(range(rank), len(extents))), extents, strict=True))
    subscripts = []
    for dimension, (low, high) in enumerate(variable.bounds):
        if dimension not in kept:
            subscripts.append(subscript(scope, low, high))
        elif kept[dimension] == high - low + 1 and not assumed_size and scope.chance(0.6):
            subscripts.append(":")
        else:
            subscripts.append(triplet(scope, low, high, kept[dimension]))
    return Ref(variable, tuple(subscripts))


def holding(variables, extents):
    """Return those that have a section with these extents."""
    if len(extents) == 1:
        return [each for each in variables if max(each.extents, default=0) >= extents[0]]
    return [
        each
        for each in variables
        if len(each.bounds) == len(extents)
        and all(have >= want for have, want in zip(each.extents, extents, strict=True))
    ]


def designator(scope, variables, extents):
    if not extents:
        return element(scope, scope.pick(variables))
    return section(scope, scope.pick(holding(variables, extents)), extents)


def as_integer(scope, sort, parts):
    """Return an integer expression that depends on a value of any sort."""
    if sort == REAL:
        return (scope.pick(["nint(4*", "nint(4*", "int(", "floor("]), parts, ")")
    if sort == TEXT:
        forms = [("len_trim(", ")"), ("index(", ", '1')"), ("scan(", ", 'aeiou048', back=.true.)")]
        opening, closing = scope.pick(forms)
        return (opening, parts, closing)
    return parts


def read_integer(scope, ref):
    if ref.variable.sort == TEXT and not ref.variable.bounds and scope.chance(0.15):
        return ("len(", ref, ")")
    if ref.variable.sort == TEXT and scope.chance(0.6):
        first = subscript(scope, 1, ref.variable.length)
        ref.substring = (first, ":", renewed(first))
        return ("iachar(", Read(ref), ")")
    return as_integer(scope, ref.variable.sort, Read(ref))


def leaf(scope, scalars=False):
    variables = [each for each in scope.readable(*DATA) if not (scalars and each.bounds)]
    if not variables or scope.chance(0.08):
        return scope.rng.randint(1, 99)
    if scope.chance(0.35):
        variables = [each for each in scope.recent[-4:] if each in variables] or variables
    return Value(read_integer(scope, element(scope, scope.pick(variables))))


def formula_reference(scope):
    """Return a reference to a statement function. Its last need is the variable that it reads."""
    function = scope.pick(scope.usable("formula"))
    unseen = Unseen([Ref(function.needs[-1])])
    return (Ref(function), "(", leaf(scope), ", ", leaf(scope), ")", unseen)


def term(scope):
    from .calls import pure_reference

    if scope.varies(0.02):
        return Value(macro_operand(scope))
    if scope.varies(0.015):
        return Value(interrupted(scope, lambda: leaf(scope)))
    if scope.chance(0.1) and (reference := scope.attempt(pure_reference)):
        return Value(as_integer(scope, reference.procedure.result.sort, reference))
    if scope.chance(0.12) and (reference := scope.attempt(formula_reference)):
        return Value(reference)
    if scope.chance(0.05) and (absent := [e for e in scope.variables if e in scope.absent]):
        return Value(("merge(3, 8, present(", Ref(scope.pick(absent)), "))"))
    if scope.chance(0.03) and (trails := scope.usable("trail")):
        return Value(Ref(trails[0]))
    if scope.chance(0.06) and (arrays := holding(scope.readable(), (3,))):
        array = scope.pick(arrays)
        extents = array.extents if scope.chance(0.6) else (3,)
        name = scope.pick(["sum", "maxval"])
        return Value((f"mod({name}(", Read(section(scope, array, extents)), f"), {MODULUS})"))
    return leaf(scope)


def mixed(scope, first, second):
    """Return an expression that depends on both operands."""
    if scope.chance(0.1):
        return (scope.pick(["max(", "min(", "ieor("]), first, ", ", second, ")")
    factor = scope.pick(["", "", "2*", "3*", "7*"])
    total = ("mod(", factor, first, scope.pick([" + ", " + ", " - "]), second)
    return (plus(total, scope.pick([0, 0, 1, 11])), f", {MODULUS})")


def value(scope):
    return term(scope) if scope.chance(0.2) else Value(mixed(scope, term(scope), term(scope)))


def array_value(scope, extents):
    """Return an expression with these extents, which is more than a designator."""
    first = Read(designator(scope, scope.readable(), extents))
    second = Read(designator(scope, scope.readable(), extents)) if scope.chance(0.4) else None
    return mixed(scope, first, second or leaf(scope))


def constant(rng, extents, counter):
    if not extents:
        return str(rng.randint(1, 99))
    size = extents[0] * (extents[1] if len(extents) == 2 else 1)
    values = f"[{', '.join(str(rng.randint(0, 99)) for _ in range(size))}]"
    if counter and rng.random() < 0.3:
        values = ("[(mod(", rng.randint(2, 60), "*", Ref(counter), f", 97), m = 1, {size})]")
    return values if len(extents) == 1 else ("reshape(", values, f", {list(extents)})")


def test(scope, operand):
    """Return a comparison that is true about as often as not."""
    return ("mod(", operand, scope.pick([", 2) == 0", ", 3) /= 0", ", 5) < 2", ", 7) > 2"]))


def condition(scope):
    if scope.chance(0.15):
        joint = scope.pick([" .and. ", " .or. "])
        return (leaf(scope), " > ", leaf(scope), joint, test(scope, leaf(scope)))
    return test(scope, term(scope))


def store(ref, parts):
    """Return the parts of an assignment."""
    ref.writes = (ref.variable.storage,)
    return (ref, " = ", parts if ref.variable.sort == TEXT else Tagged(ref, parts))


def one(parts):
    return Statement([Line(parts)])


def store_line(variable, parts):
    return Line(store(Ref(variable), parts))
