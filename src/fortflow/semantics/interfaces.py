"""Writes down what other files need of a module.

A module's interface is Fortran text, as in a compiler's module file, so the one parser and
the one declarer serve for both.
"""

from typing import Final

from fortflow.records import ModuleInterface
from fortflow.semantics.declare import initialised_names, is_separate, unit_key
from fortflow.semantics.interface_text import InterfaceText
from fortflow.source.lines import FIXED, INACTIVE, MISSING_INCLUDE, UNMATCHED, VARIES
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
from fortflow.syntax.statements import Block, Directive, MissingInclude, Opaque, Stmt

UNSEEN: Final = "?"  # stands for a missing include, and comes back as an opaque statement
LEFT_OUT: Final = ".nil."  # stands for an array's values, and evaluates to nothing
MIN_TABLE: Final = 100  # characters; a shorter list may be the extents of other arrays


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
            for others in stmt.readings.values():
                pending += others
            pending += stmt.blocks.values()
        elif isinstance(stmt, Block):
            pending += stmt.declarations
        elif isinstance(stmt, Interface):
            pending += stmt.members
    return sorted(found)


def parent_name(submodule: Unit) -> str:
    return f"{submodule.ancestor}.{submodule.parent}" if submodule.parent else submodule.ancestor


def without_tables(stmt: Stmt) -> str:
    """Return a statement without the values of its large arrays, or those of DATA."""
    text = stmt.line.text
    if isinstance(stmt, Data):
        return "save " + ", ".join(dict.fromkeys(initialised_names(stmt.objects)))
    if not isinstance(stmt, Declaration) or "pointer" in stmt.attributes:
        return text
    parts: list[str] = []
    start = 0
    for entity in stmt.entities:
        value = entity.initial
        is_array = entity.shape is not None or stmt.shape is not None
        if value is None or value.end - value.start < MIN_TABLE:
            continue
        if is_array and text[value.start] != "/":  # as in `a(2) /1, 2/`
            parts += [text[start : value.start], LEFT_OUT]
            start = value.end
    return "".join(parts) + text[start:] if parts else text


def statement_text(tree: Tree, unit: Unit, kept: list[Stmt], guarded: list[Unit]) -> str:
    """Return the unit's header, the given statements of it, some procedures' headers, and END."""
    text = InterfaceText()
    text.add(unit.line, unit.line.text)
    index = unit.first
    for stmt in kept:
        if not isinstance(stmt, (TypeDefinition, Interface, Enumeration)):
            text.add(
                stmt.line, UNSEEN if isinstance(stmt, MissingInclude) else without_tables(stmt)
            )
            continue
        while tree.lines[index] is not stmt.line:
            index += 1
        while index < unit.stop:
            line = tree.lines[index]
            text.add(line, UNSEEN if line.flags & (MISSING_INCLUDE | UNMATCHED) else line.text)
            if line is stmt.end:
                break
            index += 1
    if guarded:
        text.add_to(unit, "contains")
    for inner in guarded:
        text.add(inner.line, inner.line.text)
        text.add_to(inner, "end")
    text.add_to(unit, "end")
    return text.joined()


def procedure_text(tree: Tree, unit: Unit) -> str:
    headers = [unit, *unit.readings.get(unit.line, [])]
    wanted = {name.name for each in headers if isinstance(each, Unit) for name in each.dummies}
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
            keep = keep or stmt.line.others is not None
            for entity in stmt.entities:
                keep = keep or entity.name.name in wanted
        else:
            keep = isinstance(stmt, (Use, Import, Implicit, Interface, TypeDefinition, Enumeration))
            keep = keep or isinstance(stmt, (Opaque, MissingInclude, Directive))
        if keep:
            kept.append(stmt)
    return statement_text(tree, unit, [*kept, *unit.entries], [])


def exported_statements(module: Unit) -> list[Stmt]:
    """Return its declarations. DATA counts only where it may be all that declares a variable."""
    declared: set[str] = set()
    kept: list[Stmt] = []
    for stmt in module.declarations:
        if isinstance(stmt, Declaration) and stmt.type is not None:
            declared.update([entity.name.name for entity in stmt.entities])
        is_idle = isinstance(stmt, Data) and declared.issuperset(initialised_names(stmt.objects))
        if not is_idle and not stmt.line.flags & MISSING_INCLUDE:
            kept.append(stmt)
    return kept


def module_interface(tree: Tree, unit: Unit) -> ModuleInterface:
    kept = exported_statements(unit)
    procedures: dict[str, str] = {}
    guarded: list[Unit] = []
    blocks = [stmt for stmt in kept if isinstance(stmt, Interface)]
    bodies = {each.name.name for stmt in blocks for each in stmt.members if isinstance(each, Unit)}
    for inner in unit.contains:
        # gfortran allows the prefix MODULE on a procedure that has no interface.
        if is_separate(inner) and (unit.kind == SUBMODULE or inner.name.name in bodies):
            continue
        text = procedure_text(tree, inner)
        for name in [inner.name] + [entry.name for entry in inner.entries]:
            if name.name not in procedures or not inner.line.flags & INACTIVE:
                procedures[name.name] = text
        if inner.branch is not unit.branch or inner.line.flags & VARIES:
            guarded.append(inner)
    unseen = unit.declarations + unit.unseen
    return ModuleInterface(
        unit_key(unit, unit.name.name, ""),
        unit.line.flags & FIXED != 0,
        statement_text(tree, unit, kept, guarded),
        procedures,
        used_modules([unit]),
        any(isinstance(stmt, TypeDefinition) and stmt.parent is not None for stmt in kept),
        any(isinstance(stmt, MissingInclude) for stmt in unseen)
        or any(isinstance(stmt, (Opaque, MissingInclude)) for stmt in unit.body),
        tree.dialect,
    )
