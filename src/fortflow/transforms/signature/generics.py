"""Whether the specifics of a generic can still be told apart when one gains or loses a dummy.

Invariant: it errs toward "they cannot".
"""

from fortflow.edit.edits import Refused
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.matching import NO, match_type
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Symbol
from fortflow.transforms.signature.usage import Usage


def check_generics(usage: Usage, dummies: list[Symbol]) -> None:
    """`dummies` are those that the routine is to have."""
    for sibling in usage.siblings:
        interface = signature(sibling)
        others = None if interface is None else interface.dummies
        if others is None or not (_stands_out(dummies, others) or _stands_out(others, dummies)):
            reason = f"a generic might no longer tell `{usage.name}` from `{sibling.name}`"
            raise Refused("signature-generic", f"{reason}; change them by hand")


def _stands_out(own: list[Symbol], others: list[Symbol]) -> bool:
    """Tell whether a call must give some dummy what the other takes by neither place nor name."""
    by_name = {each.name: each for each in others}
    for position, dummy in enumerate(own):
        rivals = [*others[position : position + 1], *filter(None, [by_name.get(dummy.name)])]
        if not dummy.attributes & sym.OPTIONAL and all(_differ(dummy, each) for each in rivals):
            return True
    return False


def _differ(one: Symbol, other: Symbol) -> bool:
    if one.rank != other.rank and min(one.rank, other.rank) >= 0:
        return True
    first, second = type_of(one), type_of(other)
    return match_type(first, second) == NO and match_type(second, first) == NO
