"""Whether a new copy of a value only moves its bytes.

Invariant: a finaliser or a defined assignment counts, whichever configuration has it.
"""

from fortflow.edit.edits import Refused
from fortflow.edit.traits import is_plain_assignment
from fortflow.semantics.derived import HAS_FINALISER, HAS_UNKNOWN, type_traits
from fortflow.semantics.symbols import Scope, Type


def check_plain_copy(scope: Scope, type: Type, *, assigns: bool = True) -> None:
    """Refuse a type for which a new copy would run the user's code."""
    runs = type_traits(type) & (HAS_FINALISER | HAS_UNKNOWN) != 0
    runs = runs or (assigns and not is_plain_assignment(scope, type))
    if runs or (type.varies and type.derived is not None):
        reason = "its type may have a finaliser or a defined assignment, which a copy would run"
        raise Refused("fix-defined-copy", reason)
