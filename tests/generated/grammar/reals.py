"""Real expressions and reductions.

Invariant: every value is a small multiple of a quarter. So nothing is rounded, in either kind and
in any order of summing. A program has one real kind.
"""

from ..tree import REAL, Read, Value
from .expressions import condition, designator, element, holding, leaf, one, renewed, section, store


def is_single(scope):
    return scope.world.real == "real"


def literal(scope, number):
    return f"{number:.2f}{'' if is_single(scope) else 'd0'}"


def node(scope, parts):
    return Value(parts, literal(scope, 1.5))


def term(scope):
    from .calls import pure_reference

    variables = scope.readable(REAL)
    if scope.chance(0.15) and (call := scope.attempt(lambda each: pure_reference(each, (REAL,)))):
        return node(scope, call)
    if not variables or scope.chance(0.3):
        forms = [("real(" if is_single(scope) else "dble(", ")"), (f"{literal(scope, 0.25)}*", "")]
        opening, closing = scope.pick(forms)
        return node(scope, (opening, leaf(scope), closing))
    if scope.chance(0.1) and (arrays := holding(variables, (3,))):
        total = (scope.pick(["sum(", "minval("]), Read(section(scope, scope.pick(arrays), (3,))))
        return node(scope, (total, ")"))
    if scope.chance(0.35):
        variables = [each for each in scope.recent[-4:] if each in variables] or variables
    return node(scope, Read(element(scope, scope.pick(variables))))


def mixed(scope, first, second):
    """Return an expression that depends on both operands."""
    if scope.chance(0.1):
        return (scope.pick(["max(", "min(", "dim("]), first, ", ", second, ")")
    if not is_single(scope) and scope.chance(0.15):
        first = ("((", first, " + 2**26) - 2**26)")  # which single precision would round
    first = scope.pick([first, first, ("2*", first), ("aint(", first, ")/2"), ("abs(", first, ")")])
    offset = f" + {literal(scope, scope.rng.randint(1, 19) / 4)}" * scope.chance(0.5)
    joint = scope.pick([" + ", " + ", " - "])
    return ("mod(", first, joint, second, offset, f", {literal(scope, 250)})")


def value(scope):
    return term(scope) if scope.chance(0.2) else node(scope, mixed(scope, term(scope), term(scope)))


def array_value(scope, extents):
    def operand():
        return Read(designator(scope, scope.readable(REAL), extents))

    return mixed(scope, operand(), operand() if scope.chance(0.4) else term(scope))


def reduction(scope):
    variables = [each for each in scope.writable(REAL) if each in scope.defined]
    if scope.chance(0.85):
        variables = [each for each in variables if not each.bounds]
    ref = element(scope, scope.pick(variables))
    old, new = Read(renewed(ref)), ("mod(", term(scope), f", {literal(scope, 16)})")
    forms = [(old, " + ", new), (new, " + ", old), (old, " - ", new), (new, " - ", old)]
    forms += [(name, old, ", ", new, ")") for name in ("max(", "min(")]
    parts = store(ref, scope.pick(forms + forms[:1] * 3))
    return one(("if (", condition(scope), ") ", parts) if scope.chance(0.2) else parts)
