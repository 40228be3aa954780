"""Expressions of whichever sort a statement needs."""

from ..tree import INTEGER, REAL, TEXT, Either, Read
from . import expressions, reals, texts


def value_of(scope, sort):
    """Return a value of exactly this sort. A string is never too short for a dummy."""
    return {INTEGER: expressions.value, REAL: reals.value, TEXT: texts.lengthy}[sort](scope)


def array_value_of(scope, sort, extents):
    module = {INTEGER: expressions, REAL: reals, TEXT: texts}[sort]
    return module.array_value(scope, extents)


def converted(parts, sort, variable):
    """Return a value for an assignment to convert. The tracing copy must do so before it marks."""
    if (sort, variable.sort) == (REAL, INTEGER):
        return (Either(traced="int("), parts, Either(traced=")"))
    return parts


def stored_value(scope, variable):
    """Return a value to assign to a variable. Now and then a number is converted."""
    sort = variable.sort
    if sort == TEXT:
        return texts.lengthy(scope) if variable.is_deferred else texts.value(scope)
    if REAL in scope.world.sorts and scope.chance(0.07):
        sort = REAL if sort == INTEGER else INTEGER
    return converted(value_of(scope, sort), sort, variable)


def updated(scope, ref):
    """Return a value that depends on a designator, and has its sort."""
    if ref.variable.sort == TEXT:
        return (Read(texts.part_of(scope, ref, 3)), " // ", texts.bounded_piece(scope), " // '+'")
    if ref.variable.sort == REAL:
        return reals.mixed(scope, Read(ref), reals.term(scope))
    return expressions.mixed(scope, Read(ref), expressions.value(scope))
