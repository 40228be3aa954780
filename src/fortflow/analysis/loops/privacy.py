"""Which variables a directive may give each thread a copy of.

Invariant: a name is returned only if every use in the loop goes through that name, and OpenMP
allows it in a data-sharing clause.
"""

from typing import Final, final

from fortflow.analysis import places
from fortflow.analysis.body import Body
from fortflow.analysis.loops.uses import Use
from fortflow.analysis.places import Variable
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.lookup import declare_formulas, find, lineage
from fortflow.semantics.procedures import (
    HAS_FINALISER,
    HAS_POINTERS,
    HAS_UNKNOWN,
    contained_types,
    type_traits,
)
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.syntax.expressions import Mark, Range
from fortflow.syntax.walk import expressions, names_in

NEVER_PRIVATE: Final = sym.OPTIONAL | sym.ASSOCIATE | sym.COARRAY | sym.ASYNCHRONOUS | sym.POINTEE


@final
class Privacy:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.barred: dict[Scope, set[str]] = {}

    def clause_name(self, variable: Variable, uses: list[Use], scope: Scope) -> str:
        """Return the name by which a loop in this scope can have a variable to itself, or ""."""
        symbol = variable.data.symbol
        if symbol is None or not can_be_copied(symbol) or variable.traits & places.VOLATILE:
            return ""
        if variable.extent is not None and variable.owner:
            return ""  # it is in an EQUIVALENCE, or bound to C
        name = ""
        for use in uses:
            own = use.access.symbol
            if own is symbol and not use.access.implicit:
                if use.access.name != name and name not in ("", root_name(use)):
                    return ""
                name = name or root_name(use)
            elif own is None or own is symbol or not is_made_inside(own, scope):
                return ""
        name = name or variable.data.name
        is_barred = symbol.name in self.barred_in(symbol.scope) or name in self.barred_in(
            self.body.scope
        )
        return name if find(scope, name) is symbol and not is_barred else ""

    def barred_in(self, scope: Scope) -> set[str]:
        """Return the names in a scope's namelists and statement functions."""
        found = self.barred.get(scope)
        if found is None:
            found = self.barred[scope] = set()
            for symbol in scope.symbols.values():
                if symbol.kind == sym.NAMELIST:
                    found.update(symbol.details().members)
            for formula in declare_formulas(scope).values():
                dummies = {each.name for each in names_in([formula.target])}
                found.update({each.name for each in names_in(expressions(formula))} - dummies)
        return found


def root_name(use: Use) -> str:
    return use.access.name.partition("%")[0]


def is_made_inside(name: Symbol, loop: Scope) -> bool:
    """Tell whether it is an associate name that a construct within the loop binds."""
    return name.attributes & sym.ASSOCIATE != 0 and is_own(name, loop)


def is_own(symbol: Symbol, loop: Scope) -> bool:
    """Tell whether a construct within the loop that stands in this scope declares a symbol."""
    scope: Scope | None = loop
    while scope is not None and scope is not symbol.scope:
        scope = scope.host
    return scope is None and symbol.scope.kind == sym.CONSTRUCT_SCOPE


def can_be_copied(symbol: Symbol) -> bool:
    attributes, type = symbol.attributes, type_of(symbol)
    if symbol.kind != sym.VARIABLE or attributes & NEVER_PRIVATE or symbol.rank < 0:
        return False
    if type.base == sym.NO_TYPE or type.polymorphic or isinstance(length_of(symbol), Range):
        return False
    if attributes & sym.POINTER:
        return attributes & (sym.INTENT_IN | sym.INTENT_OUT) != sym.INTENT_IN
    last = symbol.shape[-1] if symbol.shape else None
    if isinstance(last.high if isinstance(last, Range) else last, Mark):
        return False
    unusual = type_traits(type) & (HAS_FINALISER | HAS_POINTERS | HAS_UNKNOWN)
    return not unusual and not holds_allocatables(type)


def holds_allocatables(type: Type) -> bool:
    """Compilers differ in how deeply they copy these."""
    for each in [] if type.derived is None else [type, *contained_types(type.derived)]:
        for ancestor in [] if each.derived is None else lineage(each.derived):
            if any(member.attributes & sym.ALLOCATABLE for member in ancestor.components.values()):
                return True
    return False
