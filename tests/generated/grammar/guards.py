"""The conditions of `#if` lines, and the parts of expressions that depend on one."""

from ..tree import SWITCHES, Macro, Read, Ref

A, B = SWITCHES
OWN_GUARD = f"#ifdef {A}"  # of the variable that only some configurations declare
GUARDS = [
    OWN_GUARD,
    OWN_GUARD,
    f"#ifdef {B}",
    f"#ifndef {A}",
    f"#if defined({A}) && !defined({B})",
    f"#if defined({A}) || defined({B})",
]


def macro(rng, first, second):
    """Return a macro with both definitions, or now and then with only the first."""
    return Macro((first,)) if rng.random() < 0.3 else Macro((first, second), rng.choice(GUARDS))


def short_scalars(variables):
    """Return those that are no longer than a macro's name, so that no line grows too long."""
    return [each for each in variables if not each.bounds and len(each.name) <= 6]


def macro_operand(scope):
    """Return a macro that stands for a number or a variable."""
    operands = [Read(Ref(each)) for each in short_scalars(scope.readable())]
    operands += [scope.rng.randint(1, 99) for _ in range(2)]
    return ("(", macro(scope.rng, *scope.rng.sample(operands, 2)), ")")


def interrupted(scope, operand):
    """Return a sum or an argument list with a conditional inside it."""
    opening, joint, closing = scope.pick([("mod(", " + ", ", 997)"), ("max(0, ", ", ", ")")])
    parts = [opening, operand(), f"\n{scope.pick(GUARDS)}\n", joint, operand()]
    if scope.chance(0.4):
        parts += ["\n#else\n", joint, operand()]
    return (*parts, "\n#endif\n", closing)
