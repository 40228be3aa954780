"""Turns a BIND(C) function with a large result into a subroutine whose last argument takes it.

Invariant: a call stores straight into the variable that was assigned only where the procedure
cannot see that variable otherwise.
"""

import re
from typing import Final

from fortflow.checks.compile_time.fixes.bindings import Binding, Reference, declarations_of
from fortflow.checks.compile_time.fixes.copies import is_private
from fortflow.checks.compile_time.fixes.declarations import redeclare
from fortflow.checks.compile_time.fixes.hoisting import Hoisting
from fortflow.checks.compile_time.fixes.workshop import (
    Patch,
    Workshop,
    builtin,
    check_plain_copy,
    named,
    unused,
)
from fortflow.checks.compile_time.suspects import Procedure
from fortflow.edit.edits import Refused
from fortflow.edit.occurrences import Role
from fortflow.edit.rows import code, shifted
from fortflow.edit.spelling import Spelling
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature
from fortflow.source.lines import CONDITIONAL, SENTINEL
from fortflow.syntax import declarations as d
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of, names_in, own_names

_FUNCTION: Final = re.compile(r"function\s*$", re.IGNORECASE)
_END: Final = re.compile(r"end\s*(function)", re.IGNORECASE)
_TYPE: Final = re.compile(r"type\s*\([^()]*\)\s*", re.IGNORECASE)
_RESULT: Final = re.compile(r"\s*result\s*\([^()]*\)", re.IGNORECASE)


def cure_result(shop: Workshop, patch: Patch, procedure: Procedure) -> str:
    binding = Binding(shop, procedure)
    names = {each.header: _convert(shop, patch, each) for each in binding.headers}
    for at, references in binding.calls.items():
        hoisting = Hoisting(shop, at)
        for reference in sorted(references, key=lambda each: getattr(each.node, "end", 0)):
            _call(hoisting, reference, binding, names)
        hoisting.add_to(patch)
    return f"it changes how C must call `{binding.label}`"


def _convert(shop: Workshop, patch: Patch, procedure: Procedure) -> str:
    """Change a definition or an interface body, and return the name of the new dummy."""
    header, file = procedure.header, procedure.unit.file
    line, word = header.line, shop.writer(file).word
    spelling, result = Spelling(file.source, line), header.result or header.name
    keyword = _FUNCTION.search(line.text, 0, header.name.start)
    if header.kind != d.FUNCTION or keyword is None:
        raise Refused("fix-procedure", f"the interface at {line.file}:{line.first} is no function")
    check_plain_copy(procedure.scope, type_of(procedure.scope.symbols[result.name]), assigns=False)
    name = spelling.slice(result.start, result.end)
    if header.result is None:
        name = _rename(shop, patch, procedure, name)
    close = line.text.index(")", header.name.end)
    start = keyword.start()
    if typed := _TYPE.search(line.text, 0, start):
        type = spelling.slice(typed.start(), len(typed[0].rstrip()) + typed.start())
        _declare(shop, patch, procedure, f"{type}, {word('intent(out)')} :: {name}")
        if typed.end() == start:
            start = typed.start()
        else:
            patch.change(file, line, (*typed.span(), ""))
    patch.change(file, line, (start, keyword.start() + len("function"), word("subroutine")))
    patch.change(file, line, (close, close + 1, f"{', ' * bool(header.dummies)}{name})"))
    if clause := _RESULT.search(line.text, close):
        patch.change(file, line, (*clause.span(), ""))
    if ending := _END.match(header.end.text):
        patch.change(file, header.end, (*ending.span(1), word("subroutine")))
    declared = declarations_of(shop, procedure, result.name, required=not typed)
    for stmt, entity in declared:
        if stmt.type is not None:
            redeclare(shop, patch, file, (stmt, entity), ["intent(out)"], name=name)
        elif header.result is None:
            patch.change(file, stmt.line, (entity.name.start, entity.name.end, name))
    return name


def _rename(shop: Workshop, patch: Patch, procedure: Procedure, old: str) -> str:
    """Give a result that has its function's name another, wherever it is used."""
    header, file = procedure.header, procedure.unit.file
    if procedure.scope is not procedure.unit.scope:
        return unused(named("{}_result", old), lambda name: name not in own_names(header))
    caller = shop.caller(procedure.unit)
    if header.name.name in caller.inactive_words:
        raise Refused("fix-cpp", f"an inactive cpp branch uses `{old}`; add a RESULT clause")
    new = caller.fresh(named("{}_result", old))
    for names in shop.names(file).family(header):
        symbol = find(names.scope, header.name.name)
        for each in names.found.get(header.name.name, []):
            if each.role is Role.MENTION and symbol is not None and symbol.attributes & sym.RESULT:
                patch.change(file, each.stmt.line, (each.name.start, each.name.end, new))
    return new


def _declare(shop: Workshop, patch: Patch, procedure: Procedure, text: str) -> None:
    """Add a declaration after the last one that is no DATA statement."""
    header, writer = procedure.header, shop.writer(procedure.unit.file)
    stmts = [stmt for stmt in header.declarations if not isinstance(stmt, d.Data)]
    line = getattr(stmts[-1], "end", stmts[-1].line) if stmts else header.line
    if line.flags & (CONDITIONAL | SENTINEL) != header.line.flags & CONDITIONAL:
        raise Refused("fix-cpp", "its last declaration is conditional; declare the result's type")
    patch.whole += writer.after(
        line, shifted([code(text)], 0 if stmts or writer.fixed else writer.step)
    )


def _call(
    hoisting: Hoisting, reference: Reference, binding: Binding, names: dict[d.Unit, str]
) -> None:
    node, callee, word = reference.node, reference.callee, hoisting.word
    interface = None if callee is None else signature(callee)
    own = binding.definition
    result = own.scope.symbols[(own.header.result or own.header.name).name]
    result = interface.result if interface is not None and interface.result else result
    if not isinstance(node, e.Apply):
        raise Refused("fix-procedure", f"line {hoisting.line.first} calls it as a subroutine")
    prelude, action = hoisting.prelude(node), action_of(hoisting.stmt)
    target = action.target if isinstance(action, s.Assignment) and action.value is node else None
    if isinstance(target, e.Name) and _is_free(hoisting, target, reference):
        name, symbol = hoisting.text(target.start, target.end), find(hoisting.scope, target.name)
        if symbol is not None and symbol.attributes & sym.ALLOCATABLE:
            test = f"{word('if (.not.')} {builtin(hoisting.writer, hoisting.scope, 'allocated')}"
            prelude.statements.append(code(f"{test}({name})) {word('allocate')}({name})"))
        hoisting.is_replaced = True
    else:
        hoisting.check_allocation()
        type = prelude.type_name(hoisting.scope, result, type_of(result))
        wanted = named("{}_value", hoisting.text(node.base.start, node.base.end))
        name = prelude.declare(f"{word('type')}({type}), {word('allocatable')}", wanted)
        prelude.statements.append(code(f"{word('allocate')}({name})"))
    arguments = [hoisting.text(arg.start, arg.end) for arg in node.args]
    by_keyword = any(isinstance(arg, e.Keyword) for arg in node.args)
    if by_keyword or len(node.args) < len(own.header.dummies):
        arguments.append(f"{names[binding.header_of(callee)]}={name}")
    else:
        arguments.append(name)
    called = hoisting.text(node.base.start, node.base.end)
    prelude.statements.append(code(f"{word('call')} {called}({', '.join(arguments)})"))
    hoisting.replace(node.start, node.end, name)


def _is_free(hoisting: Hoisting, target: e.Name, reference: Reference) -> bool:
    """Tell whether the target of an assignment can take the result as it is made."""
    symbol = find(hoisting.scope, target.name)
    if symbol is None or symbol.rank or type_of(symbol).polymorphic:
        return False
    is_defined = any(
        site.name == "assignment(=)" for site in hoisting.caller.sites_of(hoisting.stmt)
    )
    is_passed = any(name.name == target.name for name in names_in(reference.args))
    return not is_defined and not is_passed and is_private(hoisting, target, reference)
