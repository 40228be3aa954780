"""Whether the specifics of a generic can still be told apart when one gains or loses a dummy.

Invariant: it errs toward "they cannot".
"""

from fortflow.edit.edits import Refused
from fortflow.edit.signatures.specifics import are_distinct
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import NO_OBJECT
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Symbol
from fortflow.transforms.signature.usage import Usage


def check_generics(usage: Usage, dummies: list[Symbol]) -> None:
    """`dummies` are those that the routine is to have. The object of a binding has no place."""
    is_elemental = any("elemental" in each.unit.prefixes for each in usage.headers)
    header = usage.routine.scope.header or usage.routine.body.unit
    objects = [header.dummies[n].name for n in usage.passed if n >= 0]
    lists = [dummies, *[[each for each in dummies if each.name != name] for name in objects]]
    needed = sum(not each.attributes & sym.OPTIONAL for each in dummies)
    for token, count in usage.built_in:
        if needed <= count <= len(dummies):
            reason = f"`{usage.name}` might take over the call at {token.where()}"
            raise Refused("signature-generic", reason)
    for sibling in usage.siblings:
        interface = signature(sibling.symbol)
        every = [] if interface is None else interface.dummies
        others = [each for position, each in enumerate(every) if position != sibling.passed]
        by_rank = not is_elemental and not (interface and interface.elemental)
        for own in lists[1:] if objects and sibling.passed != NO_OBJECT else lists:
            is_apart = _stands_out(own, others, by_rank) or _stands_out(others, own, by_rank)
            if interface is None or not is_apart:
                reason = f"a generic might no longer tell `{usage.name}` from `{sibling.name}`"
                raise Refused("signature-generic", f"{reason}; change them by hand")


def _stands_out(own: list[Symbol], others: list[Symbol], by_rank: bool) -> bool:
    """Tell whether a call must give some dummy what the other takes by neither place nor name."""
    by_name = {each.name: each for each in others}
    for position, dummy in enumerate(own):
        rivals = [*others[position : position + 1], *filter(None, [by_name.get(dummy.name)])]
        if not dummy.attributes & sym.OPTIONAL and all(
            are_distinct(dummy, each, by_rank) for each in rivals
        ):
            return True
    return False
