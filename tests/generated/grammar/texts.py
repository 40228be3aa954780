"""Character expressions, substrings and comparisons.

Invariant: every variable is at least LEAST long, and a substring lies within the length that it is
known to have. What decides a deferred length, or a dummy's, holds no whole variable of unknown
length, so no string doubles in a loop.
"""

from ..tree import TEXT, Line, Read, Statement, Value
from .expressions import designator, element, leaf, one, plus, renewed, store, subscript

LEAST = 4
# Some of these look like code: a name, a comment, a continuation or a second statement.
WORDS = ["x1", "t1", "d1", "i", "a", "Bo", "!", "&", ";", "(", ",", " ", " ", "'", "1", "48", "end"]


def literal(rng, length):
    text = "".join(rng.choices(WORDS, k=length))[:length]
    return "'" + text.replace("'", "''") + "'"


def part_of(scope, ref, length):
    """Give a designator a substring of this length."""
    first = subscript(scope, 1, ref.variable.length - length + 1)
    last = first + length - 1 if isinstance(first, int) else plus(renewed(first), length - 1)
    ref.substring = ("" if first == 1 and scope.chance(0.5) else first, ":", last)
    return ref


def any_string(scope):
    variables = scope.readable(TEXT)
    if scope.chance(0.35):
        variables = [each for each in scope.recent[-4:] if each in variables] or variables
    return element(scope, scope.pick(variables))


def bounded_piece(scope):
    """Return a string of no more than LEAST characters. It may be empty."""
    form = scope.rng.randrange(6) if scope.readable(TEXT) else 0
    if form <= 1:
        parts = ("achar(97 + modulo(", leaf(scope), ", 26))")
    elif form == 2:
        parts = (f"repeat({literal(scope.rng, 1)}, modulo(", leaf(scope), ", 3))")
    elif form == 3:
        ref = any_string(scope)
        ref.substring = (2, ":", ("modulo(", leaf(scope, scalars=True), f", {LEAST + 1})"))
        parts = Read(ref)
    else:
        parts = Read(part_of(scope, any_string(scope), scope.rng.randint(1, LEAST)))
    return Value(parts, "'p'")


def lengthy(scope):
    """Return a string whose length is bounded, and at least LEAST."""
    if scope.chance(0.2):
        return literal(scope.rng, scope.rng.randint(LEAST, 9))
    pieces = [bounded_piece(scope), literal(scope.rng, LEAST)]
    scope.rng.shuffle(pieces)
    return Value((pieces[0], " // ", pieces[1]), "'wxyz'")


def piece(scope):
    from .calls import pure_reference

    if scope.chance(0.3) and (call := scope.attempt(lambda each: pure_reference(each, (TEXT,)))):
        return Value(call, "'p'")
    if not scope.readable(TEXT) or scope.chance(0.5):
        return bounded_piece(scope)
    ref = any_string(scope)
    if scope.chance(0.2):
        ref.substring = (scope.rng.randint(2, LEAST), ":")
    name = scope.pick(["", "", "trim", "adjustl", "adjustr"])
    return Value((f"{name}(", Read(ref), ")") if name else Read(ref), "'p'")


def value(scope):
    """Return a string of any length, for an assignment to cut or to pad."""
    if scope.chance(0.35):
        return piece(scope) if scope.chance(0.7) else lengthy(scope)
    return Value((piece(scope), " // ", piece(scope)), "'p'")


def array_value(scope, extents):
    # It is not traced, since that crashes gfortran 12 in the actual of an optional dummy.
    array = designator(scope, scope.readable(TEXT), extents)
    return (literal(scope.rng, 1), " // ", array) if scope.chance(0.6) else ("adjustr(", array, ")")


def substring_store(scope):
    ref = element(scope, scope.pick([e for e in scope.writable(TEXT) if e in scope.defined]))
    return one(store(part_of(scope, ref, scope.rng.randint(1, LEAST)), value(scope)))


def comparison(scope):
    """An IF or a SELECT CASE that goes by a string."""
    from .control import arms

    subject = Read(any_string(scope))
    if scope.chance(0.5):
        header = ("if (", subject, scope.pick([" < ", " >= "]), value(scope), ") then")
        return Statement([*arms(scope, [header], False), Line("end if")])
    cases = arms(scope, ["case (:'B')", "case ('a':'m', 'x1')"], False)
    return Statement([Line(("select case (", subject, ")")), *cases, Line("end select")])
