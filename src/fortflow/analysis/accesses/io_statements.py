"""Collects the accesses and the branches of I/O statements.

Invariant: an item is certainly overwritten only on a path where the READ has succeeded, and
never by list-directed or namelist input, which may leave it as it was.
"""

from typing import Final

from fortflow.analysis.accesses import aims, modes, places
from fortflow.analysis.accesses.actions import write
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.accesses.calling import record_call, record_unknown
from fortflow.analysis.accesses.designators import named
from fortflow.analysis.accesses.modes import READ, SET, WRITE
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.references import designate, note_effect, read, read_all
from fortflow.analysis.accesses.sites import Argument
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, resolve_transfer
from fortflow.semantics.derived import contained_types
from fortflow.semantics.lookup import find, resolve
from fortflow.semantics.matching import Operand
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Symbol, Type
from fortflow.syntax.expressions import (
    CHARACTER,
    Expr,
    ImpliedDo,
    Literal,
    Mark,
    Name,
    Paren,
)
from fortflow.syntax.statements import Io
from fortflow.syntax.walk import control_parts

BRANCHES: Final = {"err", "end", "eor"}
ASKED: Final = {"unit", "file", "id"}  # what INQUIRE reads; it writes the rest


def transfer(rec: Recorder, stmt: Io) -> list[tuple[int, int]]:
    """Record the statement. Return its branches, each as a block and a label."""
    given = {control.name: control.value for control in stmt.controls}
    labels = [
        int(value.text)
        for name, value in given.items()
        if name in BRANCHES and isinstance(value, Literal) and value.text.isdigit()
    ]
    may_fail = bool(labels) or "iostat" in given
    group = namelist(rec, given.get("nml", given.get("fmt")))
    results: list[tuple[Expr, int]] = []
    internal = False
    for control in stmt.controls:
        name, value = control.name, control.value
        mode = result_mode(stmt.verb, name, may_fail)
        if name == "unit" and (stmt.verb == "read" or stmt.verb == "write"):
            unit = describe(rec.scope, value)
            internal = unit.type.base == CHARACTER
            if stmt.verb == "write" and internal:
                mode = SET if unit.rank == 0 and not may_fail else WRITE
            elif stmt.verb == "write" and unit.type.base == sym.NO_TYPE:
                mode = modes.UPDATE
        if mode:
            results.append((value, mode))
        elif name not in BRANCHES:
            read(rec, value)
    note_effect(rec, 0 if internal else modes.IO)
    before = rec.at
    if may_fail:
        rec.start([before])
    formatted = "formatted" if "fmt" in given or "nml" in given else "unformatted"
    generic = f"{'read' if stmt.verb == 'read' else 'write'}({formatted})"
    mode = READ
    if stmt.verb == "read":
        mode = WRITE if group is not None or isinstance(given.get("fmt"), Mark) else SET
    elif stmt.verb == "inquire":
        mode = modes.STATUS_READ
    pending = "asynchronous" in given
    if group is not None:
        offset = given.get("nml", given.get("fmt", stmt.controls[0])).start
        for member in group.details().members:
            symbol = resolve(group.scope, member)
            if symbol is not find(rec.scope, member):
                rec.body.variable(symbol, rec.scope, symbol.key())
            access = named(rec, Name(offset, offset, member), symbol)
            item(rec, access, sym.UNKNOWN_TYPE, mode, generic, pending)
    elif "nml" in given or (is_unseen(rec, given.get("fmt")) and not stmt.items):
        record_unknown(rec, "namelist", [])  # the group may be in a missing module
    items(rec, stmt.items, mode, generic, pending)
    if rec.asynchronous and not internal:
        record_unknown(rec, "asynchronous I/O", [])
    done = rec.at
    if "iostat" in given or (may_fail and results):
        if "iostat" not in given:
            # Only failure joins the two, so that success keeps its certain writes.
            failed = rec.start([before, done])
            written = [write(rec, value, result) for value, result in results]
            rec.start([done])
            for access in written:
                if access is not None:
                    rec.emit(rec.twin(access), access.mode)
            return [(failed, label) for label in labels]
        rec.start([before, done])
    for value, result in results:
        write(rec, value, result)
    if "iostat" in given:
        return [(rec.at, label) for label in labels]
    return [(block, label) for label in labels for block in (before, done)]


def result_mode(verb: str, name: str, may_fail: bool) -> int:
    """Return how a control is written, or 0 if it is not."""
    if name == "iostat":
        return SET
    if name == "iomsg":
        return WRITE
    if verb == "inquire":
        if name in ASKED or name in BRANCHES:
            return 0
        certain = name in ("exist", "opened", "iolength", "named", "number") and not may_fail
        return SET if certain else WRITE
    if name == "newunit" or name == "size" or (name == "id" and verb != "wait"):
        return WRITE if may_fail else SET
    return 0


def namelist(rec: Recorder, format: Expr | None) -> Symbol | None:
    symbol = find(rec.scope, format.name) if isinstance(format, Name) else None
    return symbol if symbol is not None and symbol.kind == sym.NAMELIST else None


def is_unseen(rec: Recorder, format: Expr | None) -> bool:
    return isinstance(format, Name) and resolve(rec.scope, format.name).kind == sym.UNKNOWN


def items(rec: Recorder, exprs: list[Expr], mode: int, generic: str, pending: bool) -> None:
    for expr in exprs:
        if isinstance(expr, ImpliedDo):
            read_all(rec, control_parts(expr.control)[1:])
            write(rec, expr.control.variable, SET)
            before = rec.at
            start = rec.start([before])
            items(rec, expr.items, mode, generic, pending)
            rec.edge(rec.at, start)
            rec.start([before, rec.at])
            continue
        while mode & WRITE and isinstance(expr, Paren):
            expr = expr.inner
        access = designate(rec, expr, mode & WRITE != 0)
        computed = access is None and rec.derived
        type = describe(rec.scope, expr).type if computed else sym.UNKNOWN_TYPE
        if rec.derived:
            aims.note_temporary(rec.body, rec.scope, expr, access)
        item(rec, access, type, mode, generic, pending)


def item(
    rec: Recorder, access: Access | None, type: Type, mode: int, generic: str, pending: bool
) -> None:
    place = None if access is None else access.place
    if access is not None and place is not None:
        type = access.type()
        if pending:
            # The transfer may happen at any time until it is waited for.
            place.variable.traits |= places.EXPOSED | places.VOLATILE
            rec.asynchronous = True
    if type.derived is not None:
        call = Resolution()
        for each in [type, *contained_types(type.derived)]:
            resolve_transfer(call, rec.scope, generic, Operand(each, 0))
        if call.callees:
            argument = Argument(access)
            argument.mode, argument.coarse, call.optional = mode & ~modes.KILL, True, True
            offset = 0 if access is None else access.offset
            record_call(rec, generic, offset, call, [argument], False)
            return
    if access is not None:
        rec.emit(access, mode)
