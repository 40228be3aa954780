"""The scopes of modules as other files see them, built from their interfaces.

Invariant: USE always goes through the interface, even within a file, so that an answer never
depends on which process parsed what.
"""

from os.path import abspath, sep
from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import INTRINSIC_PREFIX, declare_generic, declare_unit
from fortflow.semantics.interface_text import is_active, is_guarded, parse_unit
from fortflow.semantics.interfaces import parent_name
from fortflow.semantics.intrinsics import Intrinsic, IntrinsicModule, intrinsic_module
from fortflow.semantics.symbols import DerivedType, Library, Scope, Symbol, Type
from fortflow.syntax.declarations import (
    SUBMODULE,
)

ANYWHERE: Final = "?"  # the module of a name when we cannot tell which missing one has it


def nearest(files: list[str], user: str) -> int:
    """Return which of several files that define one module the file `user` means."""
    folders = abspath(user).split(sep)
    best, best_shared = 0, -1
    for index, file in enumerate(files):
        shared = 0
        for mine, theirs in zip(folders, abspath(file).split(sep), strict=False):
            if mine != theirs:
                break
            shared += 1
        if shared > best_shared:
            best, best_shared = index, shared
    return best


def module_scope(library: Library, name: str, user: str) -> Scope:
    """Return the module that `use name` means in the file `user`. It may be a missing one."""
    candidates = library.interfaces.get(name)
    if not candidates:
        return absent_module(library, name)
    file, interface = candidates[0]
    if len(candidates) > 1:
        given = [each for each in candidates if is_active(each[1].text)] or candidates
        file, interface = given[nearest([file for file, _ in given], user)]
    scope = library.scopes.get((name, file))
    if scope is None:
        unit = parse_unit(interface.text, interface.fixed)
        scope = library.scopes[name, file] = declare_unit(unit, None, library, file)
        scope.open |= interface.incomplete
        scope.dialect = interface.dialect
        for procedure, text in interface.procedures.items():
            symbol = scope.declare(procedure)
            symbol.kind = sym.PROCEDURE
            symbol.attributes |= sym.DEFINED
            symbol.details().stub = text
            symbol.details().unit = None  # the text above may have its header alone
        if len(candidates) > 1 and is_guarded(interface.text):  # cpp chooses the module
            library.has_guards = scope.open = True
            for symbol in scope.symbols.values():
                symbol.varies |= sym.ANY_VARIATION & ~sym.ABSENT
    return scope


def host_of(scope: Scope) -> Scope | None:
    """Return the host. That of a submodule is its parent, which is loaded on demand."""
    unit = scope.unit
    if scope.host is None and unit is not None and unit.kind == SUBMODULE:
        parent = module_scope(scope.library, parent_name(unit), scope.file)
        ancestor: Scope | None = parent
        while ancestor is not None and ancestor is not scope:
            ancestor = ancestor.host
        if ancestor is None:  # submodules that are each other's parents have no host
            scope.host = parent
    return scope.host


def absent_module(library: Library, name: str) -> Scope:
    name = name.removeprefix(INTRINSIC_PREFIX)
    scope = library.scopes.get((name, ""))
    if scope is None:
        standard = intrinsic_module(name)
        kind = sym.MISSING_SCOPE if standard is None else sym.MODULE_SCOPE
        scope = library.scopes[name, ""] = Scope(kind, name, None, library)
        scope.open = standard is None
        if standard is not None:
            declare_standard(scope, standard)
    return scope


def declare_standard(scope: Scope, module: IntrinsicModule) -> None:
    for name in module.types:
        symbol = scope.declare(name)
        symbol.kind = sym.TYPE
        symbol.details().derived = DerivedType(name, scope, "")
    for name in ["operator(==)", "operator(/=)"] if module.compared else []:
        details = declare_generic(scope, name).details()
        details.intrinsic = Intrinsic(name, "a b) logical elemental", False)
    for name, (base, value) in module.constants.items():
        symbol = scope.declare(name)
        symbol.kind = sym.CONSTANT
        symbol.rank = 1 if base.endswith("[]") else 0
        symbol.details().evaluated = True
        symbol.details().value = value
        if base.startswith("type:"):
            derived = scope.declare(base[5:]).details().derived
            symbol.type = Type(sym.DERIVED, 0, derived, False, f"{scope.key}::{base[5:]}")
        else:
            symbol.type = sym.DEFAULT_CHARACTER if base == "character" else sym.DEFAULT_INTEGER


def standard_procedure(scope: Scope, name: str) -> Symbol | None:
    """Return a procedure of an intrinsic module, or None for any other name or scope."""
    module = intrinsic_module(scope.key) if scope.unit is None else None
    procedure = None if module is None else module.procedure(name)
    if procedure is None:
        return None
    symbol = scope.declare(name)
    symbol.kind = sym.PROCEDURE
    symbol.attributes |= sym.INTRINSIC
    symbol.details().intrinsic = procedure
    return symbol


def top_scope(scope: Scope) -> Scope:
    """Return the scope of the program unit that a scope lies in."""
    while scope.kind != sym.MODULE_SCOPE and scope.host is not None:
        scope = scope.host
    return scope


def is_inside(scope: Scope, module: Scope) -> bool:
    """Tell whether a scope sees a module's private names, as a part or a submodule of it."""
    return top_scope(scope).key.partition(".")[0] == module.key.partition(".")[0]
