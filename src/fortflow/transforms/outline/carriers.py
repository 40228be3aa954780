"""Hands a string to the new routine through a local, where gfortran would lose its new length.

Invariant: the string is back in its variable before any other statement runs, and nothing could
have looked for it there meanwhile.
"""

from fortflow.edit.new_names import derived_name
from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.typespecs import character_text
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Symbol
from fortflow.transforms.outline.cut import Cut
from fortflow.transforms.outline.values import Values

_INTRINSICS = ("kind", "move_alloc", "present")
_REACHABLE = sym.POINTER | sym.TARGET | sym.VOLATILE | sym.ASYNCHRONOUS | sym.COARRAY


def can_carry(values: Values, symbol: Symbol) -> bool:
    cut, attributes = values.cut, symbol.attributes
    if symbol.rank or attributes & _REACHABLE or cut.scope is not cut.host.scope:
        return False
    if symbol.varies or symbol.scope not in (cut.scope, cut.scope.interface):
        return False
    if cut.regions or (cut.nest is not None and cut.nest.concurrent):
        return False
    if any(find(cut.scope, name) not in (None, PERHAPS) for name in _INTRINSICS):
        return False
    if attributes & (sym.INTENT_IN | sym.INTENT_OUT) == sym.INTENT_OUT:
        return True
    # Until the range writes the dummy, it may read the actual by another name.
    others = [each for each in values.accesses if each is not symbol]
    return not values.sites and not any(map(_may_hold_string, others))


def _may_hold_string(symbol: Symbol | None) -> bool:
    if symbol is None or symbol.attributes & sym.ALLOCATABLE:
        return True
    return type_of(symbol).base in (sym.DERIVED, sym.UNLIMITED, sym.NO_TYPE)


def carried_call(
    cut: Cut, name: str, arguments: list[tuple[str, str]], dummy: str, symbol: Symbol
) -> list[Row]:
    """Return the statements that call `name`. `arguments` has each dummy with its actual."""
    word, actual = cut.host.writer.word, dict(arguments)[dummy]
    local = cut.caller.names.named(("carrier", symbol), derived_name("{}_held", actual))
    kind = "" if symbol.spec is None or symbol.spec.kind is None else f"{word('kind')}({actual})"
    type = character_text(word, ":", kind)
    cut.caller.additions.declare(local, [code(f"{type}, {word('allocatable')} :: {local}")])
    position = [each for each, _ in arguments].index(dummy)
    before, after = [each for _, each in arguments[:position]], arguments[position + 1 :]

    def call(callee: str, actuals: list[str]) -> Row:
        return code(f"{word('call')} {callee}({', '.join(actuals)})")

    rows = [
        call(word("move_alloc"), [actual, local]),
        call(name, [*before, local, *[each for _, each in after]]),
        call(word("move_alloc"), [local, actual]),
    ]
    if not symbol.attributes & sym.OPTIONAL:
        return rows
    absent = call(name, before + [f"{keyword}={each}" for keyword, each in after])
    step = cut.host.writer.step
    return [
        code(f"{word('if')} ({word('present')}({actual})) {word('then')}"),
        *shifted(rows, step),
        code(word("else")),
        *shifted([absent], step),
        code(word("end if")),
    ]
