"""Builds the scope of a unit from its specification part.

Invariant: nothing here looks at another scope, so units can be declared in any order.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import declare_directives
from fortflow.semantics.guards import compare_declarations, has_guards, is_given
from fortflow.semantics.symbols import DerivedType, Library, Scope, Symbol
from fortflow.source.branches import Branch
from fortflow.source.lines import FIXED, INACTIVE, VARIES
from fortflow.syntax.declarations import (
    BLOCK_DATA,
    FUNCTION,
    MODULE,
    MODULE_PROCEDURE,
    PROGRAM,
    SUBMODULE,
    Binding,
    CrayPointer,
    Data,
    Declaration,
    Entity,
    Enumeration,
    Equivalence,
    Grouping,
    Implicit,
    Import,
    Interface,
    TypeDefinition,
    Unit,
    Use,
)
from fortflow.syntax.expressions import (
    INTEGER,
    Apply,
    Component,
    Expr,
    ImpliedDo,
    Literal,
    Mark,
    Name,
    Operation,
    TypeSpec,
)
from fortflow.syntax.statements import Directive, MissingInclude, Opaque, Stmt

ATTRIBUTES: Final = {
    "in": sym.INTENT_IN,
    "out": sym.INTENT_OUT,
    "inout": sym.INTENT_IN | sym.INTENT_OUT,
    "optional": sym.OPTIONAL,
    "value": sym.VALUE,
    "allocatable": sym.ALLOCATABLE,
    "pointer": sym.POINTER,
    "target": sym.TARGET,
    "save": sym.SAVE,
    "static": sym.SAVE,
    "volatile": sym.VOLATILE,
    "asynchronous": sym.ASYNCHRONOUS,
    "external": sym.EXTERNAL,
    "intrinsic": sym.INTRINSIC,
    "parameter": sym.PARAMETER,
    "nopass": sym.NOPASS,
    "deferred": sym.DEFERRED,
    "non_overridable": sym.NON_OVERRIDABLE,
    "automatic": sym.AUTOMATIC,
    "bind": sym.BIND,
    "kind": sym.TYPE_PARAMETER,
    "len": sym.TYPE_PARAMETER,
    "protected": sym.PROTECTED,
    "contiguous": sym.CONTIGUOUS,
    "device": sym.ON_DEVICE,
    "managed": sym.ON_DEVICE,
    "constant": sym.ON_DEVICE,
}
INTRINSIC_PREFIX: Final = "intrinsic "  # marks a module that USE, INTRINSIC names


def is_separate(unit: Unit) -> bool:
    return unit.kind == MODULE_PROCEDURE or "module" in unit.prefixes


def unit_key(unit: Unit, name: str, host_key: str) -> str:
    """Return the key of a unit or of one of its entries: `name`, or `host::name`."""
    if unit.kind == SUBMODULE:
        return f"{unit.ancestor}.{name}"
    if unit.kind == BLOCK_DATA and not name:
        return BLOCK_DATA
    if not host_key:
        return name
    return f"{host_key.partition('.')[0] if is_separate(unit) else host_key}::{name}"


def declare_unit(unit: Unit, host: Scope | None, library: Library, file: str) -> Scope:
    modular = unit.kind in (MODULE, SUBMODULE)
    key = unit_key(unit, unit.name.name, "" if host is None else host.key)
    scope = Scope(sym.MODULE_SCOPE if modular else sym.ROUTINE_SCOPE, key, host, library)
    scope.file = file
    fill_unit(scope, unit)
    return scope


def declare_interface(unit: Unit, host: Scope) -> Scope:
    scope = Scope(sym.INTERFACE_SCOPE, f"{host.key}::{unit.name.name}", host, host.library)
    if not is_separate(unit):
        scope.host_names = set()
    fill_unit(scope, unit)
    return scope


def fill_unit(scope: Scope, unit: Unit) -> None:
    scope.unit = scope.header = unit
    scope.fixed = unit.line.flags & FIXED != 0
    declare_header(scope, unit, unit.dummies, unit.result or unit.name, unit.type)
    for entry in unit.entries:
        declare_header(scope, unit, entry.dummies, entry.result or entry.name, None)
        if unit.kind == FUNCTION:  # all its results share their storage
            scope.equivalences.append([unit.result or unit.name, entry.result or entry.name])
    within = unit.branch
    varies = scope.library.every_build and (
        bool(unit.readings) or has_guards([*unit.declarations, *unit.contains], within)
    )
    for other in unit.readings.get(unit.line, []):
        if isinstance(other, Unit):
            declare_header(scope, unit, other.dummies, unit.result or unit.name, None)
    declare_statements(
        scope, given_last(unit, unit.declarations, within) if varies else unit.declarations
    )
    declare_statements(scope, unit.unseen)
    for inner in sorted(unit.contains, key=is_inactive) if varies else unit.contains:
        if inner.kind != MODULE_PROCEDURE:  # only an ancestor's interface describes that
            define_procedure(scope, inner)
    if varies:
        compare_declarations(scope, unit.declarations, unit.readings, within)
    if unit.kind == PROGRAM:
        scope.saves_all = False  # it is never entered again


def define_procedure(scope: Scope, unit: Unit) -> None:
    for entry in [None, *unit.entries]:
        symbol = scope.declare(unit.name.name if entry is None else entry.name.name)
        symbol.kind = sym.PROCEDURE
        symbol.attributes |= sym.DEFINED | (sym.SEPARATE if is_separate(unit) else 0)
        details = symbol.details()
        if details.unit is None:  # otherwise it is the interface of a separate procedure
            details.unit = unit
            details.entry = entry


def declare_header(
    scope: Scope, unit: Unit, dummies: list[Name], result: Name, spec: TypeSpec | None
) -> None:
    for dummy in dummies:
        if dummy.name != "*":
            scope.declare(dummy.name).attributes |= sym.DUMMY
    if unit.kind == FUNCTION:
        symbol = scope.declare(result.name)
        symbol.attributes |= sym.RESULT
        symbol.spec = spec or symbol.spec


def declare_all(scope: Scope, declarations: list[Stmt]) -> None:
    """Declare the names of a BLOCK."""
    unit = scope.owner().unit
    if unit is None or not scope.library.every_build or not has_guards(declarations, unit.branch):
        declare_statements(scope, declarations)
        return
    declare_statements(scope, given_last(unit, declarations, unit.branch))
    compare_declarations(scope, declarations, unit.readings, unit.branch)


def is_inactive(stmt: Stmt) -> bool:
    return stmt.line.flags & INACTIVE != 0


def given_last(unit: Unit, statements: list[Stmt], within: Branch | None) -> list[Stmt]:
    """Add their other readings, and order them so that the given configuration's prevail."""
    first: list[Stmt] = []
    others: list[Stmt] = []
    last: list[Stmt] = []
    for stmt in statements:
        if isinstance(stmt, Grouping) or is_given(stmt.line, within):
            (first if isinstance(stmt, Use) else last).append(stmt)
        elif not isinstance(stmt, Implicit) or stmt.rules:
            others.append(stmt)
        for other in unit.readings.get(stmt.line, []):
            if isinstance(other, Grouping):
                last.append(other)
            elif not isinstance(other, Opaque):
                others.append(other)
    for other in unit.readings.get(unit.line, []) if statements is unit.declarations else []:
        others += [] if isinstance(other, (Unit, Opaque)) else [other]
    return first + others + last


def declare_statements(scope: Scope, declarations: list[Stmt]) -> None:
    for stmt in declarations:
        if isinstance(stmt, Declaration):
            declare_entities(scope, stmt)
        elif isinstance(stmt, Use):
            declare_use(scope, stmt)
        elif isinstance(stmt, Implicit):
            scope.implicit_none |= stmt.no_types and not stmt.rules
            for spec, letters in stmt.rules:
                for letter in letters:
                    scope.implicit[letter] = spec
        elif isinstance(stmt, Interface):
            declare_interfaces(scope, stmt)
        elif isinstance(stmt, TypeDefinition):
            declare_type(scope, stmt)
        elif isinstance(stmt, Directive):
            scope.directives.append(stmt)
        else:
            declare_rare(scope, stmt)
    if scope.directives:
        declare_directives(scope)


def declare_rare(scope: Scope, stmt: Stmt) -> None:
    if isinstance(stmt, Data):
        for root in initialised_names(stmt.objects):
            scope.declare(root).attributes |= sym.SAVE | sym.INITIALISED
    elif isinstance(stmt, Grouping):
        declare_groups(scope, stmt)
    elif isinstance(stmt, Equivalence):
        scope.equivalences += stmt.sets
        for members in stmt.sets:
            for member in members:
                scope.declare(root_name(member))
    elif isinstance(stmt, Import):
        if stmt.mode == "all" or not (stmt.mode or stmt.names):
            scope.host_names = None
        elif stmt.mode or scope.host_names is not None:
            scope.host_names = (scope.host_names or set()) | {name.name for name in stmt.names}
    elif isinstance(stmt, Enumeration):
        declare_enumeration(scope, stmt)
    elif isinstance(stmt, CrayPointer):
        for pointer, entity in stmt.pairs:
            address = scope.declare(pointer.name)
            if address.spec is None:
                address.spec = TypeSpec(INTEGER)
                address.spec.size = 8
            pointee = scope.declare(entity.name.name)
            pointee.attributes |= sym.POINTEE
            pointee.details().interface = pointer.name
            give_shape(pointee, entity.shape)
    elif isinstance(stmt, Binding):
        for name, specifics in stmt.items:
            declare_generic(scope, name.name).details().members += [s.name for s in specifics]
            set_access(scope, name.name, stmt.attributes)
    elif isinstance(stmt, Opaque):
        scope.open, scope.lacks_only_mpi = True, False
        scope.doubtful.update([name.name for name in stmt.names])
    elif isinstance(stmt, MissingInclude):
        is_mpi = stmt.line.text.lower() in ("mpif.h", "mpiof.h")
        scope.lacks_only_mpi = is_mpi and (scope.lacks_only_mpi or not scope.open)
        scope.open = True


def root_name(expr: Expr) -> str:
    while isinstance(expr, (Apply, Component)):
        expr = expr.base
    return expr.name if isinstance(expr, Name) else ""


def initialised_names(objects: list[Expr]) -> list[str]:
    """Return the variables that the objects of a DATA statement belong to."""
    names: list[str] = []
    for item in objects:
        names += initialised_names(item.items) if isinstance(item, ImpliedDo) else [root_name(item)]
    return names


def attribute_bits(attributes: list[str]) -> int:
    bits = 0
    for attribute in attributes:
        bits |= ATTRIBUTES.get(attribute, 0)
    return bits


def set_access(scope: Scope, name: str, attributes: list[str]) -> None:
    for attribute in attributes:
        if attribute == "public" or attribute == "private":
            scope.access[name] = attribute == "public"


def give_shape(symbol: Symbol, shape: list[Expr] | None) -> None:
    if shape is not None:
        symbol.shape = shape
        first = shape[0] if shape else None
        symbol.rank = sym.ANY_RANK if isinstance(first, Mark) and first.text == ".." else len(shape)


def declare_entities(scope: Scope, stmt: Declaration) -> None:
    bits = attribute_bits(stmt.attributes)
    if not stmt.entities:
        scope.private |= "private" in stmt.attributes
        scope.saves_all |= bits & sym.SAVE != 0
    # These statements may name what another scope declares.
    declares = stmt.type is not None or not (
        "public" in stmt.attributes or "private" in stmt.attributes
    )
    elsewhere = stmt.type is None and bits & (sym.VOLATILE | sym.ASYNCHRONOUS) != 0
    for entity in stmt.entities:
        name = entity.name.name
        if scope.kind == sym.MODULE_SCOPE:
            set_access(scope, name, stmt.attributes)
        if elsewhere:
            scope.doubtful.add(name)
        elif declares and not name.startswith("/"):
            describe(scope.declare(name), stmt, entity, bits)


def describe(symbol: Symbol, stmt: Declaration, entity: Entity, bits: int) -> None:
    symbol.attributes |= bits
    spec = stmt.type
    if spec is not None:
        symbol.spec = spec
        symbol.length = entity.length
        if spec.base == "procedure":
            symbol.kind = sym.PROCEDURE
            symbol.details().passed = stmt.passed
    give_shape(symbol, entity.shape if entity.shape is not None else stmt.shape)
    if stmt.rank is not None and entity.shape is None:
        symbol.rank = sym.ANY_RANK
    if entity.coshape is not None or stmt.coshape is not None:
        symbol.attributes |= sym.COARRAY
    if entity.initial is not None:
        symbol.initial = entity.initial
        symbol.attributes |= sym.SAVE | sym.INITIALISED
    if bits & sym.PARAMETER:
        symbol.kind = sym.CONSTANT
    elif bits & (sym.EXTERNAL | sym.INTRINSIC):
        symbol.kind = sym.PROCEDURE
    if bits & sym.BIND:
        symbol.details().binding = stmt.binding or symbol.name


def declare_use(scope: Scope, stmt: Use) -> None:
    module = INTRINSIC_PREFIX + stmt.module if stmt.nature == "intrinsic" else stmt.module
    if not stmt.only and module not in scope.wildcards:
        scope.wildcards.append(module)
    for local, remote in stmt.items:
        sources = scope.imports.get(local.name)
        if sources is None:
            scope.imports[local.name] = [(module, remote)]
        else:
            sources.append((module, remote))
        if local.name != remote:
            scope.renamed.add((module, remote))


def declare_generic(scope: Scope, name: str) -> Symbol:
    symbol = scope.declare(name)
    if symbol.kind == sym.VARIABLE:
        symbol.kind = sym.GENERIC
    symbol.details().generic = True
    return symbol


def declare_interfaces(scope: Scope, stmt: Interface) -> None:
    specifics: list[str] = []
    for member in stmt.members:
        if isinstance(member, Unit):
            symbol = scope.declare(member.name.name)
            symbol.kind = sym.PROCEDURE
            symbol.attributes |= sym.SEPARATE if is_separate(member) else 0
            symbol.details().unit = member
            symbol.details().binding = member.binding
            specifics.append(member.name.name)
        elif isinstance(member, Binding):
            specifics += [name.name for name, _ in member.items]
            specifics += [] if member.line.others is None else [""]
        elif isinstance(member, (Opaque, MissingInclude)):
            specifics.append("")  # stands for the specifics that we cannot see
    if stmt.name is not None:
        declare_generic(scope, stmt.name.name).details().members += specifics


def declare_type(scope: Scope, stmt: TypeDefinition) -> None:
    symbol = scope.declare(stmt.name.name)
    symbol.kind = sym.TYPE
    # Where cpp chooses between definitions, the type has the members of all.
    derived = symbol.details().derived or DerivedType(symbol.name, scope, "")
    derived.parent_name = derived.parent_name if stmt.parent is None else stmt.parent.name
    symbol.details().derived = derived
    set_access(scope, derived.name, stmt.attributes)
    unit = scope.owner().unit
    members: list[Stmt] = []
    for member in stmt.members:
        if member.line.others is not None and unit is not None:
            members += [e for e in unit.readings.get(member.line, []) if type(e) is type(member)]
            derived.incomplete |= isinstance(member, Binding)
        members.append(member)
    for member in members:
        if isinstance(member, Declaration):
            bits = attribute_bits(member.attributes)
            for entity in member.entities:
                name = entity.name.name
                component = derived.components.get(name) or Symbol(name, sym.VARIABLE, scope)
                derived.components[name] = component
                describe(component, member, entity, bits)
        elif isinstance(member, Binding):
            declare_bindings(derived, member)
        elif isinstance(member, (Opaque, MissingInclude)):
            derived.incomplete = True


def declare_bindings(derived: DerivedType, stmt: Binding) -> None:
    for name, targets in stmt.items:
        if stmt.verb == "final":
            derived.finals.append(name.name)
            continue
        binding = derived.bindings.get(name.name)
        if binding is None:
            kind = sym.GENERIC if stmt.verb == "generic" else sym.PROCEDURE
            binding = derived.bindings[name.name] = Symbol(name.name, kind, derived.scope)
        binding.attributes |= attribute_bits(stmt.attributes)
        details = binding.details()
        details.members += [target.name for target in targets]
        details.interface = (stmt.interface or (targets or [name])[0]).name
        details.passed = stmt.passed


def declare_groups(scope: Scope, stmt: Grouping) -> None:
    for name, entities in stmt.groups:
        if stmt.verb == "namelist":
            group = scope.declare(name.name)
            group.kind = sym.NAMELIST
            group.details().members += [entity.name.name for entity in entities]
            scope.listed = scope.listed or set()
            scope.listed.update([entity.name.name for entity in entities])
            continue
        members = scope.commons.setdefault(name.name, [])
        for entity in entities:
            symbol = scope.declare(entity.name.name)
            give_shape(symbol, entity.shape)
            if (stmt.line.branch is None and not stmt.line.flags & VARIES) or symbol not in members:
                members.append(symbol)


def declare_enumeration(scope: Scope, stmt: Enumeration) -> None:
    if stmt.name is not None:
        scope.declare(stmt.name.name).kind = sym.TYPE
    start: Expr = Literal(0, 0, INTEGER, "0", None)
    count = 0
    for member in stmt.members:
        if isinstance(member, Declaration):
            declare_entities(scope, member)
            for entity in member.entities:
                if entity.initial is not None:
                    start, count = entity.initial, 0
                offset = Literal(0, 0, INTEGER, str(count), None)
                scope.symbols[entity.name.name].initial = Operation(0, 0, [start, offset], ["+"])
                count += 1
        else:
            declare_rare(scope, member)
