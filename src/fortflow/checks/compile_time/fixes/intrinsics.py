"""The intrinsics that new code calls. Invariant: none of them is hidden."""

from fortflow.edit.edits import Refused
from fortflow.edit.writer import Writer
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Scope
from fortflow.semantics.variation import meanings


def builtin(writer: Writer, scope: Scope, name: str) -> str:
    """Return the name of an intrinsic for new code to call."""
    symbols = filter(None, [find(scope, name), *meanings(scope, name)])
    if any(each is not PERHAPS and not each.attributes & sym.INTRINSIC for each in symbols):
        reason = f"the fix needs the intrinsic {name.upper()}, which `{name}` hides; rename that"
        raise Refused("fix-hidden-intrinsic", reason)
    return writer.word(name)
