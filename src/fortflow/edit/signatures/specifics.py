"""Whether a generic can tell two dummies apart. It errs toward "it cannot"."""

from fortflow.semantics.constants import type_of
from fortflow.semantics.matching import NO, match_type
from fortflow.semantics.symbols import Symbol


def are_distinct(one: Symbol, other: Symbol, by_rank: bool = True) -> bool:
    if by_rank and one.rank != other.rank and min(one.rank, other.rank) >= 0:
        return True
    first, second = type_of(one), type_of(other)
    return match_type(first, second) == NO and match_type(second, first) == NO
