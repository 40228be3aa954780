"""What directives say of a procedure. Its interface is parsed only when someone asks."""

from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import unit_attributes
from fortflow.semantics.lookup import find, find_all
from fortflow.semantics.procedures import interface_of, signature
from fortflow.semantics.symbols import Scope, Symbol


def procedure_attributes(symbol: Symbol) -> int:
    """Return a procedure's attributes, after adding ON_DEVICE and VARIANT where they hold."""
    signature(symbol)
    details = interface_of(symbol).more
    own = None if details is None else details.unit
    symbol.attributes |= unit_attributes(symbol.name, own, [symbol.scope.unit])
    return symbol.attributes


def has_variant(scope: Scope, name: str) -> bool:
    """Tell whether the constructs round a call by this name may choose what it reaches."""
    for symbol in find_all(scope, name):
        members = [] if symbol.more is None else symbol.more.members
        for each in [symbol, *[find(symbol.scope, member) for member in members]]:
            is_procedure = each is not None and each.kind == sym.PROCEDURE
            if each is not None and is_procedure and procedure_attributes(each) & sym.VARIANT:
                return True
    return False
