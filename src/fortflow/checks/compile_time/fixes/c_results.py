"""Turns a BIND(C) function with a large result into a subroutine whose last argument takes it.

Invariant: a call stores straight into the variable that was assigned only where the procedure
cannot see that variable otherwise.
"""

from fortflow.checks.compile_time.candidates import Procedure
from fortflow.checks.compile_time.fixes.c_procedures import CProcedure, Reference, declarations_of
from fortflow.checks.compile_time.fixes.configurations import (
    check_one_reading,
    declared_otherwise,
    is_unconditional,
    varying_name,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.copies import is_private
from fortflow.checks.compile_time.fixes.declarations import redeclare
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.fixes.patch import Patch
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.preludes import Preludes
from fortflow.edit.edits import Refused
from fortflow.edit.new_names import derived_name, unused
from fortflow.edit.occurrences import Role
from fortflow.edit.rows import code, shifted
from fortflow.edit.spelling import Spelling
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature
from fortflow.semantics.variation import name_varies
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of, names_in, own_names


def fix_result(context: Context, patch: Patch, procedure: Procedure) -> str:
    binding = CProcedure(context, procedure)
    names = {each.header: _convert(context, patch, each) for each in binding.headers}
    for at, references in binding.calls.items():
        hoisting = Preludes(context, at)
        for reference in sorted(references, key=lambda each: getattr(each.node, "end", 0)):
            _call(hoisting, reference, binding, names)
        hoisting.add_to(patch)
    return f"it changes how C must call `{binding.label}`"


def _convert(context: Context, patch: Patch, procedure: Procedure) -> str:
    """Change a definition or an interface body, and return the name of the new dummy."""
    header, file = procedure.header, procedure.unit.file
    line, word = header.line, context.writer(file).word
    spelling, result = Spelling(file.source, line), header.result or header.name
    if header.kind != d.FUNCTION:
        raise Refused("fix-procedure", f"the interface at {line.file}:{line.first} is no function")
    check_plain_copy(procedure.scope, type_of(procedure.scope.symbols[result.name]), assigns=False)
    name = spelling.slice(result.start, result.end)
    if header.result is None:
        name = _rename(context, patch, procedure, name)
    close = line.text.index(")", header.name.end)
    start = keyword = _keyword(line, "function", header.name.start)
    if header.type is not None:
        first = _keyword(line, "type", (header.type.name or header.name).start)
        last = line.text.index(")", first) + 1
        type = spelling.slice(first, last)
        _declare(context, patch, procedure, f"{type}, {word('intent(out)')} :: {name}")
        last = len(line.text) - len(line.text[last:].lstrip())
        if last == start:
            start = first
        else:
            patch.change(file, line, (first, last, ""))
    patch.change(file, line, (start, keyword + len("function"), word("subroutine")))
    patch.change(file, line, (close, close + 1, f"{', ' * bool(header.dummies)}{name})"))
    if header.result is not None:
        first = len(line.text[: _keyword(line, "result", result.start)].rstrip())
        patch.change(file, line, (first, line.text.index(")", result.end) + 1, ""))
    check_one_reading(header.end)
    if (ending := header.end.text.lower().find("function")) >= 0:
        patch.change(file, header.end, (ending, ending + len("function"), word("subroutine")))
    declared = declarations_of(procedure, result.name, required=header.type is None)
    for stmt, entity in declared:
        if stmt.type is not None:
            redeclare(context, patch, file, (stmt, entity), ["intent(out)"], name=name)
        elif header.result is None:
            patch.change(file, stmt.line, (entity.name.start, entity.name.end, name))
    return name


def _keyword(line: Line, word: str, before: int) -> int:
    """Return where the keyword stands that leads to a part of the statement."""
    return line.text.lower().rindex(word, 0, before)


def _rename(context: Context, patch: Patch, procedure: Procedure, old: str) -> str:
    """Give a result that has its function's name another, wherever it is used."""
    header, file = procedure.header, procedure.unit.file
    if procedure.scope is not procedure.unit.scope:
        return unused(derived_name("{}_result", old), lambda name: name not in own_names(header))
    caller = context.caller(procedure.unit)
    new = caller.names.fresh(derived_name("{}_result", old))
    for names in context.names(file).family(header):
        symbol = find(names.scope, header.name.name)
        for each in names.found.get(header.name.name, []):
            if each.role is Role.MENTION and symbol is not None and symbol.attributes & sym.RESULT:
                check_one_reading(each.stmt.line)
                if name_varies(names.scope, header.name.name):
                    raise declared_otherwise(old)
                patch.change(file, each.stmt.line, (each.name.start, each.name.end, new))
    return new


def _declare(context: Context, patch: Patch, procedure: Procedure, text: str) -> None:
    """Add a declaration after the last one that is no DATA statement."""
    header, writer = procedure.header, context.writer(procedure.unit.file)
    stmts = [stmt for stmt in header.declarations if not isinstance(stmt, d.Data)]
    line = getattr(stmts[-1], "end", stmts[-1].line) if stmts else header.line
    if not is_unconditional(header, line):
        raise Refused("fix-cpp", "its last declaration is conditional; declare the result's type")
    patch.whole += writer.after(
        line, shifted([code(text)], 0 if stmts or writer.fixed else writer.step)
    )


def _call(
    hoisting: Preludes, reference: Reference, binding: CProcedure, names: dict[d.Unit, str]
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
        wanted = derived_name("{}_value", hoisting.text(node.base.start, node.base.end))
        name = prelude.declare(f"{word('type')}({type}), {word('allocatable')}", wanted)
        prelude.allocate(hoisting.scope, name)
    arguments = [hoisting.text(arg.start, arg.end) for arg in node.args]
    by_keyword = any(isinstance(arg, e.Keyword) for arg in node.args)
    if by_keyword or len(node.args) < len(own.header.dummies):
        arguments.append(f"{names[binding.header_of(callee)]}={name}")
    else:
        arguments.append(name)
    called = hoisting.text(node.base.start, node.base.end)
    prelude.statements.append(code(f"{word('call')} {called}({', '.join(arguments)})"))
    hoisting.replace(node.start, node.end, name)


def _is_free(hoisting: Preludes, target: e.Name, reference: Reference) -> bool:
    """Tell whether the target of an assignment can take the result as it is made."""
    symbol = find(hoisting.scope, target.name)
    if symbol is None or symbol.rank or type_of(symbol).polymorphic:
        return False
    if varying_name([target], hoisting.scope):
        return False
    is_defined = any(
        site.name == "assignment(=)" for site in hoisting.caller.sites_of(hoisting.stmt)
    )
    is_passed = any(name.name == target.name for name in names_in(reference.args))
    return not is_defined and not is_passed and is_private(hoisting, target, reference)
