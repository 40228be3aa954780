"""Tells whether a procedure's or type's name may mean something else with other cpp definitions.

Invariant: it errs toward "may differ". A name is settled only if it is in no `Unit.unsettled` on
the way from its definition to its user.
"""

from typing import Final

from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import lineage, sources, visible
from fortflow.semantics.modules import host_of, module_scope
from fortflow.semantics.symbols import DerivedType, Scope, Type
from fortflow.syntax.rivals import MORE, WHOLE

ADDED: Final = 1
CHANGED: Final = 2


def is_unsettled(scope: Scope, name: str) -> bool:
    return scope.unit is not None and name in scope.unit.unsettled


def name_may_differ(start: Scope, name: str) -> bool:
    """Tell whether a name may stand for another procedure or type, or another set of specifics."""
    pending: list[tuple[Scope, str]] = []
    host: Scope | None = start
    while host is not None:
        pending.append((host, name))
        host = host_of(host)
    seen: set[tuple[Scope, str]] = set()
    for scope, wanted in pending:
        if is_unsettled(scope, wanted):
            return True
        for module, remote, listed in sources(scope, wanted):
            if (listed or visible(module, remote)) and (module, remote) not in seen:
                if not listed and is_unsettled(scope, WHOLE + module.key):
                    return True
                seen.add((module, remote))
                pending.append((module, remote))
    return False


def type_may_differ(type: Type, at_all: bool) -> bool:
    """Tell whether it, a parent or a component's type may declare a component otherwise.

    With `at_all`, a further component or another binding is a difference too.
    """
    derived = type.derived
    if derived is None:
        return False
    if derived.differences < 0:
        derived.differences = differences(derived)
    return derived.differences >= (ADDED if at_all else CHANGED)


def differences(start: DerivedType) -> int:
    worst = 0
    found = [start]
    seen = set(found)
    for derived in found:
        for ancestor in lineage(derived):
            if is_unsettled(ancestor.scope, ancestor.name):
                return CHANGED
            worst = ADDED if is_unsettled(ancestor.scope, MORE + ancestor.name) else worst
            for component in ancestor.components.values():
                inner = type_of(component).derived
                if inner is not None and inner not in seen:
                    seen.add(inner)
                    found.append(inner)
    return worst


def may_export_more(start: Scope) -> bool:
    """Tell whether a module, or one that it passes on whole, has any text switched off."""
    found = [start]
    seen = set(found)
    for scope in found:
        if scope.unit is not None and scope.unit.unsettled:
            return True
        for name in scope.wildcards:
            module = module_scope(scope.library, name, scope.file)
            if module not in seen:
                seen.add(module)
                found.append(module)
    return False
