"""What is known of a procedure from its declaration."""

from typing import final

from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import declare_interface, declare_unit, is_separate
from fortflow.semantics.interface_text import is_plain, parse_unit
from fortflow.semantics.lookup import find
from fortflow.semantics.modules import host_of
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax.declarations import FUNCTION, Unit


@final
class Signature:
    def __init__(self, dummies: list[Symbol], result: Symbol | None, prefixes: list[str]) -> None:
        self.dummies = dummies
        self.result = result
        self.elemental = "elemental" in prefixes
        self.pure = _makes_pure(prefixes)

    def position(self, keyword: str) -> int:
        for index, dummy in enumerate(self.dummies):
            if dummy.name == keyword:
                return index
        return -1


def interface_of(symbol: Symbol) -> Symbol:
    """Follow `procedure(name)` to the symbol that has the interface."""
    for _ in range(16):  # bounded, because invalid code can close a cycle
        spec = symbol.spec
        if spec is None or spec.base != "procedure" or spec.name is None:
            break
        named = find(symbol.scope, spec.name.name)
        if named is None:
            break
        symbol = named
    return symbol


def signature(procedure: Symbol) -> Signature | None:
    """Return a procedure's explicit interface, if it has one."""
    symbol = interface_of(procedure)
    details = symbol.more
    if details is None:
        return None
    if details.unit is None and details.stub:
        details.unit = parse_unit(details.stub, symbol.scope.fixed)
        for entry in details.unit.entries:
            if entry.name.name == symbol.name:
                details.entry = entry
    unit = details.unit
    if unit is None:
        return None
    inner = details.inner
    if inner is None:
        host = symbol.scope
        if symbol.attributes & sym.DEFINED:
            inner = details.inner = declare_unit(unit, host, host.library, host.file)
        else:
            inner = details.inner = declare_interface(unit, host)
    if details.entry is None:
        names, result = unit.dummies, unit.result or unit.name
    else:
        names, result = details.entry.dummies, details.entry.result or details.entry.name
    dummies = [inner.declare(name.name) for name in names]
    returned = inner.declare(result.name) if unit.kind == FUNCTION else None
    return Signature(dummies, returned, unit.prefixes)


def has_plain_stub(symbol: Symbol) -> bool:
    """Tell, without parsing it, whether a module procedure's header and dummies cannot vary."""
    details, module = symbol.more, symbol.scope
    if details is None or not details.stub or not is_plain(details.stub):
        return False
    return host_of(module) is None and (module.guards is None or not module.guards.letters)


def is_indirect(symbol: Symbol) -> bool:
    """Tell whether the procedure behind this name is chosen at run time."""
    return symbol.attributes & (sym.DUMMY | sym.POINTER) != 0


def procedure_key(symbol: Symbol) -> str:
    """Return the key of the routine that a name calls, or of the slot that holds it."""
    if symbol.attributes & sym.SEPARATE:
        return f"{symbol.scope.key.partition('.')[0]}::{symbol.name}"
    if symbol.attributes & sym.DEFINED or symbol.kind == sym.UNKNOWN or is_indirect(symbol):
        return symbol.key()
    if symbol.more is not None and symbol.more.binding:
        return "c:" + symbol.more.binding
    return symbol.name


def entry_key(scope: Scope, name: str) -> str:
    """Return the key of the routine of this scope, or of one of its ENTRY statements."""
    host, separator, _ = scope.key.rpartition("::")
    return host + separator + name


def separate_interface(scope: Scope) -> Symbol | None:
    """Return the interface that an ancestor gives the routine of this scope."""
    unit = scope.unit
    if unit is None or not is_separate(unit):
        return None
    host = scope.host
    while host is not None:
        symbol = host.symbols.get(unit.name.name)
        if symbol is not None and symbol.details().unit is not unit:
            return symbol
        host = host_of(host)
    return None


def is_pure(unit: Unit) -> bool:
    return _makes_pure(unit.prefixes)


def _makes_pure(prefixes: list[str]) -> bool:
    elemental = "elemental" in prefixes and "impure" not in prefixes
    return elemental or "pure" in prefixes or "simple" in prefixes
