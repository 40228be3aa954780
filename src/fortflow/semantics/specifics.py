"""Which specifics of a large generic are worth matching against a call, by its arguments' types.

Invariant: `matching.match` answers `NO` for each one that is left out.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import PERHAPS, find, is_incomplete, lineage
from fortflow.semantics.matching import Operand
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Specifics, Symbol, Type
from fortflow.semantics.variation import meanings

# The index needs every specific's interface, so it pays only for many of them and several calls.
FEW_SPECIFICS: Final = 8
FEW_CALLS: Final = 4
_ANY: Final = ""  # stands for a type that may match any other


def members_to_match(generic: Symbol, actuals: list[Operand]) -> list[str]:
    """Return the names of the specifics that may fit, in their order."""
    details = generic.details()
    members = details.members
    if len(members) <= FEW_SPECIFICS:
        return members
    index = details.specifics
    if index is None:
        details.calls += 1
        if details.calls <= FEW_CALLS:
            return members
        index = details.specifics = _index(generic)
    chosen = (1 << len(members)) - 1
    for position, actual in enumerate(actuals):
        types = _types_that_take(actual)
        if types:
            fitting = index.always
            for type in types:
                fitting |= index.by_dummy.get((actual.keyword or str(position), type), 0)
            chosen &= fitting
    found: list[str] = []
    while chosen:
        number = chosen.bit_length() - 1
        found.append(members[number])
        chosen ^= 1 << number
    found.reverse()
    return found


def _index(generic: Symbol) -> Specifics:
    index = Specifics()
    is_first = True
    for number, name in enumerate(generic.details().members):
        bit = 1 << number
        specific = find(generic.scope, name)
        interface = None if specific is None or specific is PERHAPS else signature(specific)
        if interface is None or len(meanings(generic.scope, name)) > 1:
            index.always |= bit
        elif is_first:  # so that a generic that has specifics never seems to have none
            index.always |= bit
            is_first = False
        else:
            for position, dummy in enumerate(interface.dummies):
                is_data = dummy.name != "*" and dummy.kind != sym.PROCEDURE
                type = _type_name(type_of(dummy)) if is_data else _ANY
                for key in [(str(position), type), (dummy.name, type)]:
                    index.by_dummy[key] = index.by_dummy.get(key, 0) | bit
    return index


def _type_name(type: Type) -> str:
    if type.varies or type.base == sym.NO_TYPE or type.base == sym.UNLIMITED:
        return _ANY
    if type.base != sym.DERIVED:
        return type.base
    return _ANY if type.derived is None else type.derived.name


def _types_that_take(actual: Operand) -> list[str]:
    """Return the types of the dummies that may take an actual, or none if any may."""
    name, symbol, derived = _type_name(actual.type), actual.symbol, actual.type.derived
    if name == _ANY or (symbol is not None and symbol.kind in (sym.UNKNOWN, sym.PROCEDURE)):
        return []
    if derived is None:
        return [_ANY, name]
    return [] if is_incomplete(derived) else [_ANY] + [each.name for each in lineage(derived)]
