"""Binds each dummy to its actual as Fortran does: once, at the call.

Invariant: an actual's text stands in for its dummy only where it means the same value or
storage at every use. Otherwise what could change is kept in a variable first.
"""

from functools import partial

from fortflow.analysis import places
from fortflow.rewrite.edits import Refused
from fortflow.rewrite.imports import is_inside, is_protected
from fortflow.rewrite.inline.arrays import ArrayBinding
from fortflow.rewrite.inline.render import Binding, Renderer
from fortflow.rewrite.inline.roles import Passing, Role
from fortflow.rewrite.inline.scalars import (
    AbsentBinding,
    StringBinding,
    bind_value,
    check_copy,
    string_length,
)
from fortflow.rewrite.inline.terms import Text
from fortflow.rewrite.inline.views import View, parts_of, view_of
from fortflow.rewrite.rows import code
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.layout import extent_of
from fortflow.semantics.matching import NO, YES, Operand, match_type
from fortflow.semantics.procedures import (
    HAS_FINALISER,
    HAS_RESET,
    HAS_UNKNOWN,
    signature,
    type_traits,
)
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    CHARACTER,
    AlternateReturn,
    Apply,
    Coindexed,
    Component,
    Conditional,
    Expr,
    Mark,
    Name,
    Range,
)
from fortflow.syntax.walk import names_in

_STATUS = sym.ALLOCATABLE | sym.POINTER


def bind_arguments(renderer: Renderer) -> None:
    call = renderer.call
    pairs = [(d, a) for d, a in zip(call.callee.dummies, call.actuals, strict=True) if d]
    for dummy, actual in pairs:
        renderer.bind[dummy.name] = partial(_bind, renderer, dummy, actual)
    for dummy, _ in pairs:
        renderer.binding(dummy.name)
    for dummy, actual in pairs:
        if (
            actual is not None
            and dummy.attributes & (sym.INTENT_IN | sym.INTENT_OUT) == sym.INTENT_OUT
        ):
            _reset(renderer, dummy, actual)


def _mismatch(dummy: Symbol, what: str) -> Refused:
    return Refused("inline-mismatch", f"the argument for {dummy.name} {what}")


def _bind(renderer: Renderer, dummy: Symbol, actual: Expr | None) -> Binding:
    call, callee = renderer.call, renderer.callee
    if actual is None:
        if not dummy.attributes & sym.OPTIONAL:
            raise _mismatch(dummy, "is missing")
        return AbsentBinding(renderer, dummy)
    if isinstance(actual, (AlternateReturn, Conditional)) or dummy.rank == sym.ANY_RANK:
        raise _mismatch(dummy, "is conditional or has assumed rank; keep the call")
    if dummy.kind == sym.PROCEDURE or dummy.name in callee.procedures:
        return _bind_procedure(renderer, dummy, actual)
    operand = call.describe(actual)
    _check_type(renderer, dummy, operand)
    if _is_variable(renderer, actual) and not dummy.attributes & sym.VALUE:
        binding = _bind_variable(renderer, dummy, actual, operand)
    elif dummy.attributes & _STATUS:
        raise _mismatch(dummy, "is no variable; assign it to one first")
    elif dummy.rank == 0:
        binding = bind_value(renderer, dummy, actual, operand)
    else:
        binding = _bind_array_value(renderer, dummy, actual, operand)
    if Role.NAME in callee.roles.of[dummy.name] or (
        callee.has_default_clause and callee.roles.counts[dummy.name]
    ):
        plain = binding.whole(None, False).text.replace("$", "_").isidentifier()
        if not plain or (isinstance(binding, ArrayBinding) and not binding.same_bounds):
            raise _mismatch(dummy, "must be a whole variable, for a loop or a directive")
    return binding


def _is_variable(renderer: Renderer, actual: Expr) -> bool:
    """Tell whether the actual is storage that the callee reaches, or an array constant."""
    call = renderer.call
    if call.variable(actual) is None:
        symbol = call.describe(actual).symbol if isinstance(actual, Name) else None
        hoisted = actual in call.statement.hoisted
        if not hoisted and any(a and a.offset == actual.start for a in call.site.arguments):
            raise Refused(
                "missing-declaration",
                "an argument may be a variable or a function's result; assign it to a variable first",
            )
        return symbol is not None and symbol.kind == sym.CONSTANT and symbol.rank > 0
    return not any(call.describe(e).rank != 0 for e in _subscripts(actual))


def _subscripts(actual: Expr) -> list[Expr]:
    found: list[Expr] = []
    while isinstance(actual, (Apply, Component, Coindexed)):
        if isinstance(actual, Coindexed):
            raise Refused("inline-mismatch", "an argument is on another image; copy it first")
        for arg in actual.args[::-1] if isinstance(actual, Apply) else []:
            found += (
                filter(None, [arg.step, arg.high, arg.low]) if isinstance(arg, Range) else [arg]
            )
        actual = actual.base
    return found[::-1]


def _check_type(renderer: Renderer, dummy: Symbol, operand: Operand) -> None:
    wanted, given = type_of(dummy), operand.type
    if match_type(wanted, given) == NO:
        raise _mismatch(dummy, "has another type or kind; mend the call")
    if dummy.rank == 0 and operand.rank != 0 and (operand.rank > 0 or renderer.callee.is_elemental):
        if not renderer.elementwise:
            raise Refused(
                "inline-elemental", f"the scalar {dummy.name} gets an array; call it in a loop"
            )
    roles = renderer.callee.roles.of[dummy.name]
    alike = (wanted.base, wanted.name) == (given.base, given.name) or given.base == sym.NO_TYPE
    selected = Role.BOUNDS in roles or Role.NAME in roles
    if wanted.polymorphic != given.polymorphic:
        alike = alike and wanted.polymorphic and not selected
    if not alike and roles & {Role.OBJECT, Role.SECTION, Role.SEQUENCE} or not alike and dummy.rank:
        raise _mismatch(dummy, "has another declared type, and the callee uses it as a whole")


def _bind_procedure(renderer: Renderer, dummy: Symbol, actual: Expr) -> Binding:
    call = renderer.call
    symbol = call.describe(actual).symbol
    if (
        symbol is None
        or not isinstance(actual, Name)
        or Role.KEYWORDS in call.callee.roles.of[dummy.name]
    ):
        raise _mismatch(dummy, "is a procedure that cannot be called in the same way here")
    if (symbol.attributes & ~dummy.attributes) & sym.POINTER and not call.is_stable(actual):
        raise _mismatch(dummy, "is a procedure pointer that the callee may change")
    if signature(symbol) is None and not symbol.attributes & sym.INTRINSIC:
        typed = dummy.name in call.callee.functions
        if signature(dummy) is not None or (
            typed and match_type(type_of(dummy), type_of(symbol)) != YES
        ):
            raise _mismatch(dummy, "lacks the dummy's type or interface here; declare it")
    binding = Binding(call.statement.text(actual))
    binding.present = _presence(renderer, dummy, actual)
    return binding


def _presence(renderer: Renderer, dummy: Symbol, actual: Expr) -> bool | str:
    """Return whether an argument that is given is present, or the test that tells."""
    call = renderer.call
    symbol = call.describe(actual).symbol
    if not dummy.attributes & sym.OPTIONAL or symbol is None:
        return True
    if symbol.kind == sym.UNKNOWN:
        raise Refused(
            "missing-declaration",
            f"{symbol.name} may be unallocated, and so absent; add its module",
        )
    tests = ["present"] * bool(symbol.attributes & sym.OPTIONAL)
    if not dummy.attributes & _STATUS:
        tests += ["allocated"] * bool(symbol.attributes & sym.ALLOCATABLE)
        tests += ["associated"] * bool(symbol.attributes & sym.POINTER)
    if len(tests) > 1 or (tests and dummy.attributes & sym.VALUE):
        raise _mismatch(dummy, "may be absent in a way that cannot be tested here")
    return not tests or f"{renderer.locals.intrinsic(tests[0])}({call.statement.text(actual).text})"


def _fix_subscripts(renderer: Renderer, dummy: Symbol, actual: Expr) -> None:
    """Keep each subscript that could change, or that calls something, in a variable."""
    call, word = renderer.call, renderer.locals.word
    for subscript in _subscripts(actual):
        if not call.is_stable(subscript):
            type = call.describe(subscript).type
            if type.base != "integer" or not type.kind:
                raise Refused(
                    "missing-declaration", "a subscript's kind is unknown; add its module"
                )
            declared = word("integer") + ("" if type.kind == 4 else f"({type.kind})")
            value = call.statement.text(subscript).text
            name = renderer.capture(f"{dummy.name}_at", value, declared)
            call.statement.replaced[subscript] = Text(name)


def _bind_variable(renderer: Renderer, dummy: Symbol, actual: Expr, operand: Operand) -> Binding:
    call, locals = renderer.call, renderer.locals
    access = call.variable(actual)
    place = None if access is None else access.place
    if dummy in call.callee.assigned and not _is_definable(renderer, actual):
        raise _mismatch(dummy, "may not be changed here, and the callee can change it")
    if any(name.name in call.caller.conditional_declarations for name in names_in([actual])[:1]):
        if dummy.rank or operand.type.base == CHARACTER or dummy.attributes & sym.OPTIONAL:
            raise Refused(
                "inline-cpp", f"the argument for {dummy.name} is declared under a cpp condition"
            )
    present = _presence(renderer, dummy, actual)
    _fix_subscripts(renderer, dummy, actual)
    moves = place is not None and _may_move(renderer, dummy, place)
    view = view_of(locals, actual) if dummy.rank and not dummy.attributes & _STATUS else None
    text = call.statement.text(actual)
    if moves:
        if present is not True or dummy.attributes & _STATUS or (view and view.is_element):
            raise _mismatch(dummy, "is reached through a pointer that the callee may change")
        name = call.caller.named((call.callee, dummy.name, "associate"), dummy.name)
        if view is not None:
            section = view.element([":"] * len(view.axes)).text if view.is_whole else text.text
            view, text = View(locals, name, None, len(view.axes)), Text(section)
            view.is_contiguous = False
        locals.associations.append(f"{name} => {text.text}")
        text = Text(name)
    if view is not None:
        binding = _bind_array(renderer, dummy, view, operand, actual)
    elif dummy.attributes & _STATUS:
        if operand.symbol is None or ~operand.symbol.attributes & dummy.attributes & _STATUS:
            raise _mismatch(dummy, "is not itself a pointer or an allocatable; make it one")
        binding = Binding(text)
    elif type_of(dummy).base == CHARACTER:
        binding = StringBinding(renderer, dummy, None if moves else actual, text)
    else:
        binding = Binding(text)
    if present is not True and dummy.name in call.callee.passed_on:
        if binding.whole(Passing.SHAPE, False) != text:
            raise _mismatch(dummy, "may be absent, and is passed on with other bounds")
    binding.present = present
    binding.changes = place is not None and call.changes(place)
    return binding


def _may_move(renderer: Renderer, dummy: Symbol, place: places.Place) -> bool:
    """Tell whether the callee may aim a pointer on the way to the actual somewhere else."""
    pointer = place.pointer
    if pointer is place and dummy.attributes & sym.POINTER:
        pointer = None if place.outer is None else place.outer.pointer
    return pointer is not None and any(map(renderer.call.changes, pointer.guards))


def _is_definable(renderer: Renderer, actual: Expr) -> bool:
    call = renderer.call
    access = call.variable(actual)
    if access is None or access.place is None:
        return False
    symbol = access.place.variable.data.symbol
    if symbol is None or access.place.pointer is not None:
        return True
    if symbol.attributes & (sym.INTENT_IN | sym.INTENT_OUT | sym.VALUE) == sym.INTENT_IN:
        return False
    nest = call.statement.nest
    while nest is not None:
        control = nest.opener.control if isinstance(nest.opener, s.Do) else None
        if control is not None and control.variable.name == access.name:
            return False
        nest = nest.outer
    return is_inside(call.scope, symbol.scope) or not is_protected(symbol)


def _bind_array(
    renderer: Renderer, dummy: Symbol, view: View, operand: Operand, actual: Expr | None
) -> Binding:
    if type_of(dummy).base == CHARACTER and not isinstance(length_of(dummy), Mark):
        mine, theirs = string_length(renderer, dummy, actual)
        if theirs is None or not mine.equals(theirs):
            raise _mismatch(dummy, "is an array of strings of another length")
    binding = ArrayBinding(renderer, dummy, view)
    if Role.SEQUENCE in binding.roles and not view.is_contiguous:
        raise _mismatch(dummy, "may not be contiguous, and its elements are passed on as arrays")
    if not binding.needs_pointer():
        return binding
    call = renderer.call
    if actual is not None:
        parts = [part.symbol for part in parts_of(renderer.locals, actual) if part.symbol]
        if not any(symbol.attributes & (sym.TARGET | sym.POINTER) for symbol in parts):
            root = parts[0]
            own = root.scope is call.caller.scope and root.kind == sym.VARIABLE
            borrowed = root.attributes & (sym.DUMMY | sym.RESULT | sym.POINTEE) or extent_of(root)
            if not own or borrowed or call.caller.declaration_point is None:
                raise binding.cannot()
            row = code(f"{renderer.locals.word('target')} :: {root.name}")
            call.statement.needs.declarations[f"target {root.name}"] = [row]
        if _presence(renderer, dummy, actual) is not True or "pure" in call.caller.unit.prefixes:
            raise binding.cannot()
    return binding.as_pointer()


def _bind_array_value(renderer: Renderer, dummy: Symbol, actual: Expr, operand: Operand) -> Binding:
    """Compute an array expression once, as the language does, by one whole assignment."""
    locals, word = renderer.locals, renderer.locals.word
    if operand.rank <= 0:
        raise _mismatch(dummy, "is not known to be an array; assign it to one first")
    check_copy(renderer, dummy)
    type = f"{locals.type_text(dummy, ':')}, {word('allocatable')}, {word('target')}"
    if not renderer.callee.roles.of[dummy.name] & {Role.BOUNDS, Role.ALL, Role.SECTION}:
        type = type.rpartition(",")[0]
    name = locals.temporary(dummy.name, type, f"({', '.join(':' * operand.rank)})")
    value = renderer.call.statement.text(actual)
    # Brackets give a variable's copy the lower bounds of an expression.
    locals.prelude.append(code(f"{name} = {f'({value.text})' if operand.symbol else value.text}"))
    return _bind_array(renderer, dummy, View(locals, name, None, operand.rank), operand, None)


def _reset(renderer: Renderer, dummy: Symbol, actual: Expr) -> None:
    """Do what INTENT(OUT) does on entry."""
    locals, word, type = renderer.locals, renderer.locals.word, type_of(dummy)
    binding = renderer.bindings[dummy.name]
    traits = type_traits(type)
    dynamic = renderer.call.describe(actual).type
    if dummy.attributes & sym.ALLOCATABLE:
        text = binding.whole(None, False).text
        row = f"{word('if')} ({locals.intrinsic('allocated')}({text})) {word('deallocate')}({text})"
    elif dummy.attributes & sym.POINTER or not (
        type.polymorphic or traits & (HAS_RESET | HAS_FINALISER | HAS_UNKNOWN)
    ):
        return
    elif type.polymorphic and (dynamic.polymorphic or dynamic.name != type.name):
        raise _mismatch(dummy, "is polymorphic, and INTENT(OUT) resets it; make it INTENT(INOUT)")
    else:
        check_copy(renderer, dummy)
        declared = locals.type_text(dummy).replace(word("class"), word("type"), type.polymorphic)
        fresh = locals.temporary(f"{dummy.name}_default", declared)
        row = f"{binding.whole(None, True).text} = {fresh}"
    if binding.present is True:
        locals.resets.append(code(row))
    else:
        step = renderer.call.caller.writer.step
        test = code(f"{word('if')} ({binding.present}) {word('then')}")
        locals.resets += [test, code(row, step), code(word("end if"))]
