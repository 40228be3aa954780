"""The names that new code declares and calls.

Invariant: a new name hides no intrinsic, and an intrinsic that is called is not hidden.
"""

from collections.abc import Callable
from itertools import count

from fortflow.edit.caller import MAX_NAME
from fortflow.edit.edits import Refused
from fortflow.edit.writer import Writer
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Scope
from fortflow.semantics.variation import meanings


def unused(wanted: str, is_free: Callable[[str], bool]) -> str:
    """Return the first free name like this one."""
    suffixes = (f"_{number}" if number else "" for number in count())
    names = (wanted[: MAX_NAME - len(suffix)] + suffix for suffix in suffixes)
    return next(name for name in names if is_free(name.lower()) and not intrinsic(name.lower()))


def named(pattern: str, name: str) -> str:
    """Return a name made from another, in its case."""
    return pattern.format(name).upper() if name.isupper() else pattern.format(name)


def builtin(writer: Writer, scope: Scope, name: str) -> str:
    """Return the name of an intrinsic for new code to call."""
    symbols = filter(None, [find(scope, name), *meanings(scope, name)])
    if any(each is not PERHAPS and not each.attributes & sym.INTRINSIC for each in symbols):
        reason = f"the fix needs the intrinsic {name.upper()}, which `{name}` hides; rename that"
        raise Refused("fix-hidden-intrinsic", reason)
    return writer.word(name)
