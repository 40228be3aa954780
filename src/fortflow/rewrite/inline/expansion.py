"""The code that replaces one call."""

from typing import NamedTuple

from fortflow.rewrite.edits import Refused
from fortflow.rewrite.imports import meaning, private_members
from fortflow.rewrite.inline.arguments import bind_arguments
from fortflow.rewrite.inline.caller import use_rows
from fortflow.rewrite.inline.callsite import CallSite
from fortflow.rewrite.inline.parallel import check_regions
from fortflow.rewrite.inline.render import Binding, Renderer
from fortflow.rewrite.inline.statements import Copier
from fortflow.rewrite.inline.terms import LOOSEST, PRIMARY, Text
from fortflow.rewrite.rows import Row, code, shifted
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.procedures import HAS_FINALISER, HAS_UNKNOWN, type_traits
from fortflow.semantics.resolver import describe
from fortflow.syntax.expressions import CHARACTER, Apply, Component, Mark, Name, Range


class Expansion(NamedTuple):
    """`opening` goes before the caller's statement, and `closing` after it."""

    opening: list[Row]
    closing: list[Row]
    depth: int  # how far the statement between them is indented
    value: Text | None  # what replaces a function reference


def _start(call: CallSite, elementwise: bool = False) -> Renderer:
    callee, caller = call.callee, call.caller
    check_regions(call)
    if callee.routine is caller.routine:
        raise callee.refuse("recursive", "would be inlined into itself")
    if callee.varies and callee.file != caller.file:
        if not caller.writer.has_cpp or callee.defines_macros or caller.defines_macros:
            raise callee.refuse(
                "cpp", "has cpp branches that would mean something else in this file"
            )
    if callee.name in caller.conditional_declarations:
        raise Refused(
            "inline-cpp", f"{callee.name} may be another routine in another configuration"
        )
    for derived, name in callee.members:
        hidden = private_members(derived, call.scope)
        if name in hidden or (not name and hidden):
            raise Refused(
                "private-name", f"{derived.name} has private parts that {callee.name} uses"
            )
    renderer = Renderer(call, elementwise)
    for name in callee.generics:
        renderer.locals.name(name)
    if callee.assigns_structures:
        if meaning(call.scope, "assignment(=)") - meaning(callee.scope, "assignment(=)"):
            raise Refused("hidden-name", "a defined assignment here could capture the callee's own")
    bind_arguments(renderer)
    return renderer


def substitute(call: CallSite) -> Text | None:
    """Return a function's one expression in the caller's terms, if that is all that it takes."""
    callee, statement = call.callee, call.statement
    formula, result = callee.formula, callee.result
    if formula is None or result is None or result.rank or result.attributes & sym.POINTER:
        return None
    wanted, given = type_of(result), describe(callee.scope, formula.value).type
    if (
        wanted.base == CHARACTER
        or not wanted.kind
        or (wanted.base, wanted.kind) != (given.base, given.kind)
    ):
        return None
    arrays = [a for a in call.actuals if a is not None and call.describe(a).rank != 0]
    elementwise = callee.is_elemental and bool(arrays)
    if elementwise and not all(
        callee.is_elementwise(dummy)
        for dummy, actual in zip(callee.dummies, call.actuals, strict=True)
        if actual in arrays
    ):
        return None
    replaced = dict(statement.replaced)
    renderer = _start(call, elementwise)
    renderer.spelling = callee.spelling(formula.line)
    renderer.check_macros(renderer.spelling)
    value, locals = renderer.text(formula.value), renderer.locals
    if locals.prelude or locals.outer or locals.inner or locals.imports or locals.associations:
        statement.replaced = replaced
        return None
    constant = all(actual is None or call.is_constant(actual) for actual in call.actuals)
    if constant and callee.is_fragile:
        return None
    if value.level == PRIMARY and isinstance(formula.value, Name | Apply | Component):
        if formula.value not in callee.roles.intrinsics:
            return Text(f"({value.text})")  # it is a value, and no longer a variable
    exact = wanted.base not in ("real", "complex") or value.level == PRIMARY
    return value if exact else Text(value.text, LOOSEST)


def expand(call: CallSite, ordinal: int) -> Expansion:
    """Return the callee's body for one call. `ordinal` tells apart the calls in a statement."""
    renderer = _start(call)
    locals, callee = renderer.locals, call.callee
    value, stays_open = None, False
    if callee.result is not None:
        value, stays_open = _result(renderer, ordinal)
    copier = Copier(renderer, not stays_open)
    body = copier.copy()
    for key, rows in locals.pending_data:
        if locals.inner or locals.outer:
            (locals.inner or locals.outer).extend(rows)
        else:
            call.statement.needs.declarations.setdefault(key, rows)
    if stays_open and (locals.shadows or callee.has_finalisers):
        raise callee.refuse("unsupported", "has a result and locals that cannot share one BLOCK")
    return _assemble(renderer, body, copier.block_name, stays_open)._replace(value=value)


def _result(renderer: Renderer, ordinal: int) -> tuple[Text, bool]:
    """Declare a function's result. Tell whether the BLOCK of its locals must outlast the body."""
    callee, locals = renderer.callee, renderer.locals
    result = callee.result
    assert result is not None
    if isinstance(length_of(result), Mark) or type_traits(type_of(result)) & (
        HAS_FINALISER | HAS_UNKNOWN
    ):
        raise callee.refuse(
            "unsupported", "has a result of assumed length, or one that may be finalised"
        )
    wanted = callee.spelled.get(result.name, result.name)
    wanted += "_value" * (result.name == callee.name)
    name = locals.caller.named((callee, "result", ordinal), wanted)
    renderer.bindings[result.name] = Binding(Text(name))
    stays_open = locals.declare_like(result, name)
    odd = any(isinstance(bound, Range) for bound in result.shape or [])
    return Text(f"({name})" if odd and not result.attributes & sym.POINTER else name), stays_open


def _assemble(renderer: Renderer, body: list[Row], name: str, stays_open: bool) -> Expansion:
    locals, writer = renderer.locals, renderer.call.caller.writer
    word, step = writer.word, writer.step
    outer = use_rows(locals.imports, writer) + locals.outer
    inner, prelude = locals.inner, locals.prelude + locals.resets
    is_function = renderer.callee.result is not None
    if not prelude and not locals.associations and not (is_function and not stays_open):
        outer, inner = [], outer + inner
    opening: list[Row] = []
    closers: list[str] = []

    def add(rows: list[Row]) -> None:
        opening.extend(shifted(rows, step * len(closers)) if closers else rows)

    def begin(header: str, closer: str, rows: list[Row]) -> None:
        add([code(header)])
        closers.append(closer)
        add(rows)

    def end() -> Row:
        closer = closers.pop()
        return code(closer, step * len(closers))

    if outer:
        begin(word("block"), word("end block"), outer)
    kept = len(closers)
    add(locals.prelude)
    if locals.associations:
        begin(f"{word('associate')} ({', '.join(locals.associations)})", word("end associate"), [])
    add(locals.resets)
    if inner or name:
        begin(
            f"{name}: " * bool(name) + word("block"), f"{word('end block')} {name}".strip(), inner
        )
    add(body)
    while len(closers) > (0 if not is_function else len(closers) if stays_open else kept):
        opening.append(end())
    depth = step * len(closers)
    return Expansion(opening, [end() for _ in range(len(closers))], depth, None)
