"""Modules as other files see them.

A module's interface is Fortran text, as in a compiler's module file, so the one parser and
the one declarer serve for both. Invariant: USE always goes through the interface, even
within a file, so that an answer never depends on which process parsed what.
"""

from os.path import abspath, sep
from typing import Final

from fortflow.records import ModuleInterface
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import INTRINSIC_PREFIX, declare_unit, is_separate, unit_key
from fortflow.semantics.intrinsics import IntrinsicModule, intrinsic_module
from fortflow.semantics.symbols import DerivedType, Library, Scope, Symbol, Type
from fortflow.source.lines import FIXED, MISSING_INCLUDE, OPENACC, OPENMP, Line
from fortflow.syntax.declarations import (
    SUBMODULE,
    Data,
    Declaration,
    Enumeration,
    Implicit,
    Import,
    Interface,
    Tree,
    TypeDefinition,
    Unit,
    Use,
)
from fortflow.syntax.parser import parse
from fortflow.syntax.statements import Block, MissingInclude, Opaque, Stmt

UNSEEN: Final = "?"  # stands for a missing include, and comes back as an opaque statement


def used_modules(units: list[Unit]) -> list[str]:
    """Return the modules that the units or anything in them use, or are submodules of."""
    found: dict[str, None] = {}
    pending: list[Stmt] = [*units]
    while pending:
        stmt = pending.pop()
        if isinstance(stmt, Use):
            if stmt.nature != "intrinsic":
                found[stmt.module] = None
        elif isinstance(stmt, Unit):
            if stmt.kind == SUBMODULE:
                found[parent_name(stmt)] = None
            pending += stmt.declarations
            pending += stmt.contains
            pending += [inner for inner in stmt.body if isinstance(inner, Block)]
        elif isinstance(stmt, Block):
            pending += stmt.declarations
        elif isinstance(stmt, Interface):
            pending += stmt.members
    return sorted(found)


def parent_name(submodule: Unit) -> str:
    return f"{submodule.ancestor}.{submodule.parent}" if submodule.parent else submodule.ancestor


def statement_text(tree: Tree, unit: Unit, kept: list[Stmt]) -> str:
    """Return the unit's header, the given statements of it, and END."""
    texts = [unit.line.text]
    index = unit.first
    for stmt in kept:
        if not isinstance(stmt, (TypeDefinition, Interface, Enumeration)):
            texts.append(UNSEEN if isinstance(stmt, MissingInclude) else stmt.line.text)
            continue
        while tree.lines[index] is not stmt.line:
            index += 1
        while index < unit.stop:
            line = tree.lines[index]
            if line.flags & MISSING_INCLUDE:
                texts.append(UNSEEN)
            elif not line.flags & (OPENMP | OPENACC):
                texts.append(line.text)
            if line is stmt.end:
                break
            index += 1
    texts.append("end")
    return "\n".join(texts)


def procedure_text(tree: Tree, unit: Unit) -> str:
    wanted = {name.name for name in unit.dummies}
    wanted.add((unit.result or unit.name).name)
    for entry in unit.entries:
        wanted.update([name.name for name in [*entry.dummies, entry.result or entry.name]])
    for stmt in unit.declarations:
        if isinstance(stmt, Declaration) and stmt.type is None and "parameter" in stmt.attributes:
            wanted.update([entity.name.name for entity in stmt.entities])
    kept: list[Stmt] = []
    for stmt in unit.declarations:
        if isinstance(stmt, Declaration):
            keep = "parameter" in stmt.attributes and stmt.shape is None
            for entity in stmt.entities:
                keep = keep or entity.name.name in wanted
        else:
            keep = isinstance(stmt, (Use, Import, Implicit, Interface, TypeDefinition, Enumeration))
            keep = keep or isinstance(stmt, (Opaque, MissingInclude))
        if keep:
            kept.append(stmt)
    return statement_text(tree, unit, [*kept, *unit.entries])


def module_interface(tree: Tree, unit: Unit) -> ModuleInterface:
    kept = [
        stmt
        for stmt in unit.declarations
        if not isinstance(stmt, Data) and not stmt.line.flags & (OPENMP | OPENACC | MISSING_INCLUDE)
    ]
    procedures: dict[str, str] = {}
    for inner in unit.contains:
        if not is_separate(inner):
            text = procedure_text(tree, inner)
            for name in [inner.name] + [entry.name for entry in inner.entries]:
                procedures[name.name] = text
    return ModuleInterface(
        unit_key(unit, unit.name.name, ""),
        unit.line.flags & FIXED != 0,
        statement_text(tree, unit, kept),
        procedures,
        used_modules([unit]),
        any(isinstance(stmt, TypeDefinition) and stmt.parent is not None for stmt in kept),
        any(isinstance(stmt, MissingInclude) for stmt in unit.declarations),
    )


def parse_unit(text: str, fixed: bool) -> Unit:
    flags = FIXED if fixed else 0
    return parse([Line(line, 0, flags) for line in text.split("\n")]).units[0]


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
    index = 0 if len(candidates) == 1 else nearest([file for file, _ in candidates], user)
    file, interface = candidates[index]
    scope = library.scopes.get((name, file))
    if scope is None:
        unit = parse_unit(interface.text, interface.fixed)
        scope = library.scopes[name, file] = declare_unit(unit, None, library, file)
        scope.open |= interface.incomplete
        for procedure, text in interface.procedures.items():
            symbol = scope.declare(procedure)
            symbol.kind = sym.PROCEDURE
            symbol.attributes |= sym.DEFINED
            symbol.details().stub = text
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
