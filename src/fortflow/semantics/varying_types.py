"""What varies in a symbol or a derived type, counting all that its declaration depends on.

Invariant: it errs toward "varies". It speaks of cpp, not of default kinds, which `kinds`
compares. Chains of constants and of types are followed without recursion.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import implicit_type_varies, length_of, type_of
from fortflow.semantics.lookup import PERHAPS, find, implicit_rule, lineage
from fortflow.semantics.symbols import DerivedType, Scope, Symbol, Type
from fortflow.semantics.variation import name_varies
from fortflow.source.branches import Branch
from fortflow.syntax.expressions import Expr, Mark
from fortflow.syntax.walk import names_in

# How a derived type varies.
MEMBERS: Final = 1  # some configuration has a further component, or another binding
COMPONENTS: Final = 2  # a component that it always has is declared otherwise
OF_VALUE: Final = sym.OTHER_TYPE | sym.OTHER_BOUNDS | sym.OTHER_RANK | sym.OTHER_VALUE


def variation(start: Symbol) -> int:
    """Return `Symbol.varies`, with the bits that follow from the names in its declaration.

    So `x` in `real(wp) :: x(n)` has OTHER_TYPE if `wp` varies, and OTHER_BOUNDS if `n` does.
    What the members of its type do is left to `type_varies`.
    """
    if not start.scope.library.every_build:
        return 0
    pending: list[tuple[Symbol, list[tuple[int, Symbol]] | None]] = [(start, None)]
    while pending:
        symbol, needs = pending.pop()
        details = symbol.details()
        if needs is not None:
            for bit, other in needs:
                details.varies |= bit if other.details().varies & OF_VALUE else 0
        elif details.varies < 0:
            details.varies = symbol.varies  # which also ends a cycle
            needs = note_needs(symbol)
            pending.append((symbol, needs))
            pending += [(other, None) for _, other in needs]
    return start.details().varies


def note_needs(symbol: Symbol) -> list[tuple[int, Symbol]]:
    """Return what a declaration names, each with the bit that it decides, and note the rest."""
    details, scope = symbol.details(), symbol.scope
    needs: list[tuple[int, Symbol]] = []
    if symbol.kind != sym.VARIABLE and symbol.kind != sym.CONSTANT and symbol.spec is None:
        return needs
    spec, home = symbol.spec, scope
    if spec is None:
        governing, spec = implicit_rule(scope, symbol.name)
        home = governing or scope
        details.varies |= sym.OTHER_TYPE if implicit_type_varies(scope, symbol.name) else 0
    parts: list[tuple[int, Scope, Expr | None]] = [(sym.OTHER_TYPE, scope, length_of(symbol))]
    if spec is not None:
        parts += [(sym.OTHER_TYPE, home, each) for each in [spec.kind, spec.name, *spec.parameters]]
    parts += [(sym.OTHER_BOUNDS, scope, bound) for bound in symbol.shape or []]
    parts.append((sym.OTHER_VALUE, scope, symbol.initial))
    if isinstance(symbol.initial, Mark) and (scope.guards or scope.imports or scope.wildcards):
        details.varies |= sym.OTHER_VALUE  # an interface leaves out the values of a table
    for bit, where, part in parts:
        for name in [] if part is None else names_in([part]):
            other = find(where, name.name)
            if other is None or other is PERHAPS:
                continue
            if name_varies(where, name.name, guard_for(symbol)):
                details.varies |= bit
            else:
                needs.append((bit, other))
    return needs


def guard_for(symbol: Symbol) -> Branch | None:
    guards = symbol.details().guards
    return guards[0] if len(guards) == 1 else None


def value_varies(constant: Symbol) -> bool:
    return variation(constant) & (OF_VALUE | sym.OTHER_MEANING) != 0


def shape_varies(symbol: Symbol) -> bool:
    return variation(symbol) & (sym.OTHER_BOUNDS | sym.OTHER_RANK) != 0


def declared_type_varies(symbol: Symbol) -> bool:
    """Tell whether its type, kind or length varies, or a component that it always has."""
    return variation(symbol) & sym.OTHER_TYPE != 0 or type_varies(type_of(symbol), False)


def type_varies(type: Type, at_all: bool) -> bool:
    """Tell whether it, a parent or a component's type may declare a component otherwise.

    With `at_all`, a further component or another binding is a difference too.
    """
    derived = type.derived
    if type.varies or derived is None or not derived.scope.library.every_build:
        return type.varies
    if derived.varies < 0:
        derived.varies = type_variation(derived)
    return derived.varies >= (MEMBERS if at_all else COMPONENTS)


def type_variation(start: DerivedType) -> int:
    worst = 0
    found = [start]
    seen = set(found)
    for derived in found:
        for ancestor in lineage(derived):
            if definition_varies(ancestor):
                return COMPONENTS
            if any(binding.varies for binding in ancestor.bindings.values()):
                worst = MEMBERS
            for component in ancestor.components.values():
                bits = variation(component)
                if bits & ~sym.ABSENT:
                    return COMPONENTS
                worst = MEMBERS if bits else worst
                inner = type_of(component).derived
                if inner is not None and inner not in seen:
                    seen.add(inner)
                    found.append(inner)
    return worst


def definition_varies(derived: DerivedType) -> bool:
    """Tell whether its heading, its finalisers or its parent vary."""
    own = derived.scope.symbols.get(derived.name)
    if own is not None and own.varies & sym.OTHER_MEANING:
        return True
    guard = None if own is None else guard_for(own)
    return derived.parent_name != "" and name_varies(derived.scope, derived.parent_name, guard)
