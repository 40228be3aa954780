"""Which variables a directive may give each thread a copy of.

Invariant: a name is returned only if every use in the loop goes through that name, and OpenMP
allows it in a data-sharing clause.
"""

from typing import Final, cast, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.loops.uses import Use
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.derived import HAS_FINALISER, HAS_UNKNOWN, contained_types, type_traits
from fortflow.semantics.lookup import declare_formulas, find, formulas_of, lineage
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.syntax.declarations import Grouping
from fortflow.syntax.expressions import Mark, Range
from fortflow.syntax.statements import Directive, Do
from fortflow.syntax.walk import expressions, names_in

NUMBERS: Final = ("integer", "real", "complex", "logical")
NEVER_COPIED: Final = places.VOLATILE | places.PENDING | places.ANY_LENGTH
NEVER_PRIVATE: Final = sym.OPTIONAL | sym.ASSOCIATE | sym.COARRAY | sym.ASYNCHRONOUS | sym.POINTEE


@final
class Privacy:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.barred: dict[Scope, set[str]] = {}

    def clause_name(self, variable: Variable, uses: list[Use], scope: Scope) -> str:
        """Return the name by which a loop in this scope can have a variable to itself, or ""."""
        symbol = variable.data.symbol
        if symbol is None or not can_be_copied(symbol) or variable.traits & NEVER_COPIED:
            return ""
        if variable.extent is not None and variable.owner:
            return ""  # it is in an EQUIVALENCE, or bound to C
        name = ""
        for use in uses:
            own = use.access.symbol
            is_named = not use.access.implicit or isinstance(use.access.stmt, Directive)
            if own is symbol and is_named:
                if use.access.name != name and name not in ("", root_name(use)):
                    return ""
                name = name or root_name(use)
            elif own is None or own is symbol or not is_made_inside(own, scope):
                return ""
            elif use.writes and isinstance(use.access.stmt, Do):
                return ""  # a counter is private by its own name
        name = name or variable.data.name
        return "" if find(scope, name) is not symbol or self.is_barred(symbol, name) else name

    def is_barred(self, symbol: Symbol, name: str) -> bool:
        """Tell whether a namelist or a statement function names it, so that no clause may."""
        host: Scope | None = self.body.scope
        while host is not None and host is not symbol.scope:
            if name in self.barred_in(host):
                return True
            host = host.host
        return self.is_named_unseen(symbol)

    def is_named_unseen(self, symbol: Symbol) -> bool:
        """Tell whether a namelist or a statement function of its own scope names it."""
        return symbol.name in self.barred_in(symbol.scope)

    def barred_in(self, scope: Scope) -> set[str]:
        """Return the names in a scope's namelists and statement functions."""
        found = self.barred.get(scope)
        if found is None:
            found = self.barred[scope] = set()
            for symbol in scope.symbols.values():
                if symbol.kind == sym.NAMELIST:
                    found.update(symbol.details().members)
            for formula in [
                e for name in declare_formulas(scope) for e in formulas_of(scope, name)
            ]:
                dummies = {each.name for each in names_in([formula.target])}
                found.update({each.name for each in names_in(expressions(formula))} - dummies)
        return found


def is_listed_inside(symbol: Symbol, lore: dict[str, object]) -> bool:
    """Tell whether a procedure in its scope may have it in a namelist, which bars a clause too."""
    unit = symbol.scope.unit
    if unit is None or not unit.contains:
        return False
    key = f"namelists {symbol.scope.file} {unit.first}"
    if key not in lore:
        names: set[str] = set()
        pending = unit.contains.copy()
        for inner in pending:
            pending += inner.contains
            for stmt in inner.declarations:
                if isinstance(stmt, Grouping) and stmt.verb == "namelist":
                    names.update([x.name.name for _, members in stmt.groups for x in members])
        lore[key] = names
    return symbol.name in cast("set[str]", lore[key])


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
    if type_traits(type) & (HAS_FINALISER | HAS_UNKNOWN):
        return False
    # Compilers differ in how deeply they copy allocatable structures and strings.
    deep = [each for each in indirect_components(type) if each.attributes & sym.ALLOCATABLE]
    return all(type_of(each).base in NUMBERS and not each.attributes & sym.COARRAY for each in deep)


def indirect_components(type: Type) -> list[Symbol]:
    """Return the pointers and allocatables in a structure, at any depth."""
    found: list[Symbol] = []
    for each in [] if type.derived is None else [type, *contained_types(type.derived)]:
        for ancestor in [] if each.derived is None else lineage(each.derived):
            members = ancestor.components.values()
            found += [one for one in members if one.attributes & (sym.ALLOCATABLE | sym.POINTER)]
    return found
