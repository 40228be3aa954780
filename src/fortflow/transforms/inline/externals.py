"""Makes a callee's external procedures and procedure pointers known to the caller.

Invariant: each has the type and the interface that the callee gave it, and no other.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.edit.edits import Refused
from fortflow.edit.rows import Row, code
from fortflow.edit.traits import have_same_type
from fortflow.edit.units import interface_rows
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.modules import top_scope
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.variation import is_declared_in
from fortflow.syntax.declarations import Import, Unit
from fortflow.syntax.walk import own_statements
from fortflow.transforms.inline.cpp import check_line

if TYPE_CHECKING:
    from fortflow.transforms.inline.locals import Locals


def need_external(locals: Locals, name: str, symbol: Symbol | None) -> None:
    """Make an external procedure known as the callee knows it."""
    there, spelled = find(locals.call.scope, name), locals.callee.spelled.get(name, name)
    interface = None if symbol is None or symbol.more is None else symbol.more.unit
    is_function = name in locals.callee.functions or (symbol is not None and symbol.spec)
    top = top_scope(locals.caller.scope).unit or locals.caller.unit
    own = [locals.caller.unit.name.name, top.name.name, *[e.name.name for e in top.entries]]
    if name in own:
        raise locals.callee.refuse("recursive", f"calls {name}, which it would be inlined into")
    if symbol is None and is_function:
        symbol = Symbol(name, sym.VARIABLE, locals.callee.scope)
    if there is not None and there is not PERHAPS:
        called = there.kind == sym.PROCEDURE or name in locals.caller.called
        builtin = there.attributes & sym.INTRINSIC
        same = called and procedure_key(there) == name and not builtin
        explicit = there.more is not None and there.more.unit is not None
        if interface is not None:
            same = same and explicit
        elif is_function and symbol is not None:
            same = same and not explicit and have_same_type(symbol, there)
        if (
            same
            and not there.varies & ~sym.ABSENT
            and is_declared_in(locals.call.scope, name, locals.statement.guard)
        ):
            return
    external = locals.word("external")
    if interface is not None:
        rows = _interface(locals, interface)
    elif is_function and symbol is not None:
        if type_of(symbol).base == sym.NO_TYPE:
            if locals.callee.file != locals.caller.file:
                raise Refused("missing-declaration", f"'{name}' has no type; give -D or -I")
            return  # a macro of another configuration, or of a missing header
        rows = [code(f"{locals.type_text(symbol)}, {external} :: {spelled}")]
    elif (symbol is not None and symbol.spec is None) or there is not None:
        rows = [code(f"{external} :: {spelled}")]
    else:
        _keep_undeclared(locals, name, code(f"{external} :: {spelled}"))
        return
    if symbol is not None:
        rows = locals.guarded_like(symbol, rows)
    owner = locals.caller.names.noted(("external", name))
    text = " ".join(row.text for row in rows).lower()
    if there is None and owner in (None, text) and (owner or locals.caller.names.is_free(name)):
        locals.caller.names.reserve(name)
        locals.caller.names.note(("external", name), text)
        locals.declare(name, rows, True)
    elif (
        there is not None
        or is_function
        or interface
        or intrinsic(name)
        or locals.callee.passes(name)
        or name not in locals.caller.called
    ):
        locals.shadow(name, rows)


def _keep_undeclared(locals: Locals, name: str, row: Row) -> None:
    """A subroutine that needs no declaration must not meet a new name, such as another import."""
    names = locals.caller.names
    if names.noted(("external", name)):
        return
    if names.given.has(name):
        locals.shadow(name, [row])
    else:
        names.reserve(name)
        names.note(("external", name), row.text.lower())


def procedure_pointer(locals: Locals, symbol: Symbol) -> str:
    """Declare a local one under a name of its own."""
    callee, word, spec = locals.callee, locals.word, symbol.spec
    if spec is None or spec.base != "procedure" or spec.result is not None:
        raise callee.refuse("unsupported", f"has the pointer {symbol.name}; name its interface")
    name = locals.names[symbol.name] = locals.own_name(symbol.name)
    interface = "" if spec.name is None else locals.renderer.specification(spec.name)
    row = code(f"{word('procedure')}({interface}), {word('pointer')} :: {name}")
    if not locals.can_hoist:  # gfortran 12 crashes on one in a BLOCK, if the routine has CONTAINS
        raise callee.refuse("unsupported", f"has the pointer {name}, which would need a BLOCK here")
    locals.declare(name, locals.guarded_like(symbol, [row]), True)
    return name


def _interface(locals: Locals, unit: Unit) -> list[Row]:
    callee, file = locals.callee, locals.callee.routine.file
    if any(isinstance(stmt, Import) for stmt in own_statements(unit)):
        raise callee.refuse("unsupported", f"imports names into the interface of {unit.name.name}")
    for line in file.tree.lines[unit.first : unit.stop]:
        check_line(locals.call, callee.spelling(line), False)
    return interface_rows(file, unit, locals.caller.writer)
