"""The scopes and the callable names that one file defines."""

from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import declare_unit, fill_unit, unit_key
from fortflow.semantics.modules import host_of, module_scope
from fortflow.semantics.procedures import separate_interface
from fortflow.semantics.symbols import Library, Scope
from fortflow.syntax.declarations import MODULE, MODULE_PROCEDURE, SUBMODULE, Tree, Unit


def routine_keys(tree: Tree) -> list[tuple[str, str, int]]:
    """Return each key that a routine of the file can be called by, with its name and line."""
    found: list[tuple[str, str, int]] = []
    pending = [(unit, "") for unit in reversed(tree.units)]
    while pending:
        unit, host = pending.pop()
        key = unit_key(unit, unit.name.name, host)
        if unit.kind != MODULE and unit.kind != SUBMODULE:
            found.append((key, unit.name.name, unit.line.first))
            if unit.binding:
                found.append(("c:" + unit.binding, unit.name.name, unit.line.first))
            for entry in unit.entries:
                name = entry.name.name
                found.append((unit_key(unit, name, host), name, entry.line.first))
                if entry.binding:
                    found.append(("c:" + entry.binding, name, entry.line.first))
        pending += [(inner, key) for inner in reversed(unit.contains)]
    return found


def declare_file(tree: Tree, path: str, library: Library) -> list[Scope]:
    """Return the scope of every module and routine, in the order of the text."""
    scopes: list[Scope] = []
    pending: list[tuple[Unit, Scope | None]] = [(unit, None) for unit in reversed(tree.units)]
    while pending:
        unit, host = pending.pop()
        scope = declare_unit(unit, host, library, path)
        scope.dialect = tree.dialect
        scopes.append(scope)
        if unit.kind == MODULE_PROCEDURE:
            inherit_interface(scope, unit)
        elif host is not None:
            details = host.declare(unit.name.name).details()
            if details.unit is unit:
                details.inner = scope
        pending += [(inner, scope) for inner in reversed(unit.contains)]
    return scopes


def inherit_interface(scope: Scope, unit: Unit) -> None:
    """Give `module procedure name` the arguments that its interface declares."""
    symbol = separate_interface(scope)
    interface = None if symbol is None else symbol.details().unit
    if symbol is None or interface is None:
        scope.open, scope.lacks_only_mpi = True, False
        return
    declared = Scope(sym.ROUTINE_SCOPE, scope.key, symbol.scope, scope.library)
    fill_unit(declared, interface)
    for name, member in declared.symbols.items():
        if member.attributes & (sym.DUMMY | sym.RESULT):
            scope.symbols[name] = member
    scope.header, scope.interface = interface, declared


def visible_names(start: Scope) -> list[str]:
    """Return the names that a scope declares, imports directly or has from a host."""
    names: set[str] = set()
    scope: Scope | None = start
    while scope is not None:
        names.update(scope.symbols)
        names.update(scope.imports)
        for module in scope.wildcards:
            names.update(module_scope(scope.library, module, scope.file).symbols)
        scope = host_of(scope)
    return sorted(names)
