"""Names that a construct brings in: associate names, type guards and concurrent indexes."""

from fortflow.analysis.accesses import aims, modes, places
from fortflow.analysis.accesses.actions import write
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.designators import use
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.references import designate, read, read_all, read_type
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate, spec_type
from fortflow.semantics.lookup import resolve
from fortflow.semantics.resolver import describe, shadow
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Expr, Name
from fortflow.syntax.statements import Arm, ConcurrentHeader
from fortflow.syntax.walk import control_parts


def associate(rec: Recorder, pairs: list[tuple[Name, Expr]]) -> list[Symbol]:
    """Open a scope in which each name stands for its variable, or holds its value."""
    outer = rec.scope
    selectors: list[Access | None] = []
    for _, selector in pairs:
        access = designate(rec, selector)
        if rec.derived or access is not None:
            aims.note_temporary(rec.body, outer, selector, access)
        if access is not None:
            use(rec, access, modes.READ if access.place is None else modes.STATUS_READ)
        selectors.append(access)
    scope = rec.open_scope()
    symbols: list[Symbol] = []
    for index, (name, selector) in enumerate(pairs):
        symbol = scope.declare(name.name)
        operand = describe(outer, selector)
        symbol.attributes |= sym.ASSOCIATE
        symbol.details().selector = selector
        symbol.type, symbol.rank = operand.type, operand.rank
        symbols.append(symbol)
        access = selectors[index]
        if access is None or access.place is None:
            write(rec, name, modes.SET)
            continue
        bound = rec.associations[symbol] = rec.copy(access)
        if access.place.pointer is not None:
            bound.whole = False
            bound.mode = modes.DETACHED
    return symbols


def narrow(rec: Recorder, alias: Symbol, arm: Arm) -> None:
    """Give the associate name of SELECT TYPE or SELECT RANK what one arm knows of it."""
    rec.scope = alias.scope
    scope = rec.open_scope()
    symbol = scope.declare(alias.name)
    symbol.attributes, symbol.type, symbol.rank = alias.attributes, alias.type, alias.rank
    symbol.details().selector = Name(0, 0, alias.name)
    if arm.type is not None:
        symbol.type = spec_type(arm.type, alias.scope)
    elif arm.values:
        rank = evaluate(arm.values[0], alias.scope)
        symbol.rank = 1 if rank is None else rank
    bound = rec.associations.get(alias)
    if bound is None:
        place = rec.body.variable(alias, alias.scope, alias.name).data
        bound = rec.access(alias.name, 0, alias, place)
    rec.associations[symbol] = bound


def concurrent_header(rec: Recorder, header: ConcurrentHeader) -> None:
    """Open the scope of FORALL or DO CONCURRENT, whose indexes and LOCALs are its own."""
    outer = rec.scope
    read_type(rec, header.type)
    for control in header.controls:
        read_all(rec, control_parts(control)[1:])
    copied = [read(rec, name) for kind, name in header.locality if kind == "local_init"]
    scope = rec.open_scope()
    for control in header.controls:
        index = shadow(outer, scope, control.variable.name)
        if header.type is not None:
            index.type = spec_type(header.type, outer)
        write(rec, control.variable, modes.SET)
    for kind, name in header.locality:
        if kind == "local" or kind == "local_init":
            own, like = shadow(outer, scope, name.name), resolve(outer, name.name)
            own.rank, own.attributes = like.rank, like.attributes & (sym.POINTER | sym.TARGET)
            mode = modes.SET if kind == "local_init" else modes.SET | modes.HIDDEN
            access = write(rec, name, mode)
            if copied and access is not None and access.place is not None:
                access.place.variable.traits &= ~places.TRACKED
    if header.mask is not None:
        read(rec, header.mask)
