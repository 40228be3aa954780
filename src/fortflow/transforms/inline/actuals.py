"""What an actual argument is, and what may be done to it in the caller.

Invariant: an actual counts as a variable, definable or a target only where that is certain.
"""

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import is_saved
from fortflow.analysis.directives.regions import active_counters
from fortflow.edit.edits import Refused
from fortflow.edit.rows import code
from fortflow.edit.terms import Text
from fortflow.edit.traits import WIDE
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.definability import why_not_definable
from fortflow.semantics.kinds import default_name
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.matching import Operand
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.variation import name_varies
from fortflow.syntax.expressions import (
    CHARACTER,
    Apply,
    Coindexed,
    Component,
    Expr,
    Name,
    Range,
)
from fortflow.syntax.walk import names_in
from fortflow.transforms.inline.readings import has_one_kind_of_shape
from fortflow.transforms.inline.render import Renderer
from fortflow.transforms.inline.views import parts_of


def mismatch(dummy: Symbol, what: str) -> Refused:
    return Refused("inline-mismatch", f"the argument for {dummy.name} {what}")


def is_null(renderer: Renderer, actual: Expr) -> bool:
    base = actual.base if isinstance(actual, Apply) else None
    named = isinstance(base, Name) and base.name == "null"
    return named and find(renderer.call.scope, "null") in (None, PERHAPS)


def is_pointer_result(renderer: Renderer, actual: Expr, operand: Operand) -> bool:
    call = renderer.call
    if call.argument(actual) is None or call.variable(actual) is not None:
        return False
    if operand.type.base == sym.NO_TYPE:
        raise Refused(
            "missing-declaration",
            "an argument may be a variable or a function's result; add its module",
        )
    return True


def is_variable(renderer: Renderer, dummy: Symbol, actual: Expr) -> bool:
    """Tell whether the actual is storage that the callee reaches, or an array constant."""
    call = renderer.call
    if call.variable(actual) is None:
        symbol = call.describe(actual).symbol if isinstance(actual, Name) else None
        return symbol is not None and symbol.kind == sym.CONSTANT and symbol.rank > 0
    ranks = {call.describe(each).rank for each in _subscripts(actual, limits=False)} - {0}
    scalar = call.is_defined(actual) or not (dummy.rank or call.callee.is_elemental)
    if sym.ANY_RANK in ranks and not scalar:
        raise Refused("missing-declaration", "a subscript's rank is unknown; add its module")
    return ranks <= {sym.ANY_RANK}


def _subscripts(actual: Expr, limits: bool = True) -> list[Expr]:
    found: list[Expr] = []
    while isinstance(actual, (Apply, Component, Coindexed)):
        if isinstance(actual, Coindexed):
            raise Refused("inline-mismatch", "an argument is on another image; copy it first")
        for arg in actual.args[::-1] if isinstance(actual, Apply) else []:
            if not isinstance(arg, Range):
                found.append(arg)
            elif limits:
                found += filter(None, [arg.step, arg.high, arg.low])
        actual = actual.base
    return found[::-1]


def fix_subscripts(renderer: Renderer, dummy: Symbol, actual: Expr) -> None:
    """Keep each subscript that could change, or that calls something, in a variable."""
    call, word = renderer.call, renderer.locals.word
    for subscript in _subscripts(actual):
        if not call.is_stable(subscript):
            type = call.describe(subscript).type
            kind = type.kind if type.base == "integer" and type.kind else WIDE
            declared = word("integer") + (
                "" if default_name(type, call.scope) == "integer" else f"({kind})"
            )
            value = call.statement.text(subscript).text
            name = renderer.capture(f"{dummy.name}_at", value, declared)
            call.statement.replaced[subscript] = Text(name)


def check_variation(renderer: Renderer, dummy: Symbol, actual: Expr) -> None:
    """Refuse an actual that another configuration would have to bind in another way."""
    call = renderer.call
    if not call.scope.library.has_guards:
        return
    type = type_of(dummy)
    parts = [] if call.variable(actual) is None else parts_of(renderer.locals, actual)
    harmful = sym.OTHER_RANK * bool(dummy.rank or call.callee.is_elemental)
    harmful |= sym.OTHER_ATTRIBUTES * bool(dummy.attributes & sym.OPTIONAL)
    harmful |= sym.OTHER_TYPE * (type.polymorphic or type.base == sym.UNLIMITED)
    varies = False
    for symbol in [part.symbol for part in parts if part.symbol]:
        varies |= symbol.varies & harmful != 0
        if dummy.rank and symbol.attributes & sym.DUMMY and symbol.varies & sym.OTHER_BOUNDS:
            varies |= not has_one_kind_of_shape(symbol)
    if harmful or type.base == CHARACTER:
        # Of an expression, any operand may decide the rank.
        names = names_in([actual])[: 1 if parts else None]
        varies |= any(name_varies(call.scope, n.name, call.statement.guard) for n in names)
        symbols = [] if parts else [find(call.scope, name.name) for name in names]
        varies |= any(each and each.varies & harmful & sym.OTHER_RANK for each in symbols)
    if varies:
        reason = f"cpp decides how the argument for {dummy.name} is declared; keep the call"
        raise Refused("inline-cpp", reason)


def make_target(renderer: Renderer, actual: Expr) -> bool:
    """Tell whether a pointer may be aimed at a variable, if need be by giving it TARGET."""
    call = renderer.call
    parts = [part.symbol for part in parts_of(renderer.locals, actual) if part.symbol]
    if any(symbol.varies & sym.OTHER_ATTRIBUTES for symbol in parts):
        return False
    if any(symbol.attributes & (sym.TARGET | sym.POINTER) for symbol in parts):
        return True
    root = parts[0]
    own = root.scope is call.caller.scope and root.kind == sym.VARIABLE
    borrowed = root.attributes & (sym.DUMMY | sym.RESULT | sym.POINTEE) or extent_of(root)
    # gfortran ignores a TARGET statement that follows a CLASS declaration.
    certain = not root.varies & sym.ABSENT and not type_of(root).polymorphic
    # Where the routine is inlined too, its saved variables may move to a module.
    own = own and not (is_saved(root) and call.caller.routine in call.statement.sharing.callees)
    if not own or borrowed or not certain or call.caller.declaration_point is None:
        return False
    row = code(f"{renderer.locals.word('target')} :: {root.name}")
    call.caller.additions.declare(f"target {root.name}", [row])
    return True


def may_move(renderer: Renderer, dummy: Symbol, place: places.Place) -> bool:
    """Tell whether the callee may aim a pointer on the way to the actual somewhere else."""
    pointer = place.pointer
    if pointer is place and dummy.attributes & sym.POINTER:
        pointer = None if place.outer is None else place.outer.pointer
    if pointer is None:
        return False
    call = renderer.call
    holds_pointers = any(
        each.attributes & sym.POINTER or type_of(each).base in (sym.DERIVED, sym.UNLIMITED)
        for each in filter(None, call.callee.dummies)
    )
    return any(call.changes(guard, holds_pointers) for guard in pointer.guards)


def is_definable(renderer: Renderer, actual: Expr) -> bool:
    call = renderer.call
    access = call.variable(actual)
    if access is None or access.place is None:
        return False
    counters, aims = active_counters(call.statement.nest), access.place.pointer is None
    return not why_not_definable(call.scope, actual, counters, aims)
