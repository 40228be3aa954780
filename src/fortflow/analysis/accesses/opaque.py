"""Collects the accesses of text that was not parsed, or that is in a missing include.

Invariant: such text may read and write every variable that it could name, and call anything.
"""

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.calling import callable_key, record_unknown
from fortflow.analysis.accesses.designators import named, take_address
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.sites import Argument
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import free_names
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find, has_no_implicit_type, resolve
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import FIXED
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import (
    Stmt,
)


def opaque_names(rec: Recorder, stmt: Stmt, words: list[Name]) -> list[Name]:
    """Return the words that may be names. In fixed form, a keyword may run into one."""
    found: list[Name] = []
    for word in words:
        for skip in range(len(word.name) if stmt.line.flags & FIXED else 1):
            name = word.name[skip:]
            symbol = find(rec.scope, name)
            if (symbol is not None and (symbol is not PERHAPS or not skip)) or (
                not has_no_implicit_type(rec.scope, name) and (not skip or name in rec.names())
            ):
                found.append(Name(word.start + skip, word.end, name))
    return found


def anything(rec: Recorder, names: list[Name], hidden: bool) -> None:
    """Record a statement that may do anything to these names, and call anything."""
    arguments: list[Argument] = []
    for name in names:
        symbol = resolve(rec.scope, name.name)
        members = symbol.details().members if symbol.kind == sym.NAMELIST else []
        for member in [symbol] + [resolve(symbol.scope, each) for each in members]:
            access = named(
                rec, name if member is symbol else Name(name.start, 0, member.name), member
            )
            if access is not None:
                access.implicit |= hidden
                take_address(rec, access, False)
                arguments.append(Argument(access))
    for inner in rec.body.unit.contains:
        callable_key(rec, resolve(rec.body.scope, inner.name.name))
    rec.body.traits |= modes.IO | modes.STOPS
    record_unknown(rec, "missing include" if hidden else "opaque statement", arguments)


def all_names(rec: Recorder) -> list[Name]:
    """Return every variable that text we cannot see could name, as far as it matters here."""
    names = set(rec.names())
    scope: Scope | None = rec.scope
    while scope is not None and scope.kind != sym.MODULE_SCOPE:
        names.update(scope.symbols)
        if scope is not rec.body.scope and scope.unit is not None:
            names.update(free_names(scope, scope.unit))
        scope = scope.host
    found: list[Name] = []
    for name in sorted(names):
        symbol = find(rec.scope, name)
        if symbol is None:
            if not has_no_implicit_type(rec.scope, name) and intrinsic(name) is None:
                found.append(Name(0, 0, name))
        elif symbol.kind == sym.VARIABLE:
            found.append(Name(0, 0, name))
    return found
