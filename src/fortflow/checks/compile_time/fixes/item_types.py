"""The type of a constructor's items, as a declaration would state it.

Invariant: a kind is given in the words that the items use, so it follows them into every
configuration.
"""

from functools import partial, reduce

from fortflow.checks.compile_time.fixes.configurations import (
    check_form,
    declared_otherwise,
)
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.ranges import intrinsic_name
from fortflow.edit.edits import Refused
from fortflow.edit.spelling import Spelling
from fortflow.edit.writer import Writer
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import literal_type, type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.intrinsics import Intrinsic, intrinsic
from fortflow.semantics.kinds import (
    default_name,
    defaults,
    kind_key,
    same_kind,
    why_kinds_vary,
    widest,
)
from fortflow.semantics.lookup import find, implicit_rule
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe, resolve_binding, resolve_name
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.semantics.varying_types import variation
from fortflow.syntax import expressions as e
from fortflow.syntax.walk import children, names_in


class ItemTypes:
    def __init__(self, writer: Writer, scope: Scope, spelling: Spelling) -> None:
        self._writer, self._scope, self._spelling = writer, scope, spelling
        self._word = writer.word

    def _text(self, expr: e.Expr) -> str:
        return self._spelling.slice(expr.start, expr.end)

    def _call(self, name: str, arguments: str) -> str:
        return f"{builtin(self._writer, self._scope, name)}({arguments})"

    def of(self, constructor: e.ArrayConstructor, target: e.Expr | None) -> str:
        scope, word = self._scope, self._word
        type = describe(scope, constructor).type
        check_plain_copy(scope, type)
        if constructor.type is not None:
            text = self._spelling.line.text
            start = constructor.start + (1 if text[constructor.start] == "[" else 2)
            end = text.rindex("::", start, constructor.items[0].start)
            spec = self._spelling.slice(start, end).strip()
            return spec if type.base != sym.DERIVED else f"{word('type')}({spec})"
        check_form([constructor], scope, types=True)
        first = constructor.items[0]
        while isinstance(first, (e.ImpliedDo, e.ArrayConstructor)) and first.items:
            first = first.items[0]
        if type.derived is not None and not type.polymorphic:
            return f"{word('type')}({self._type_name(first, type)})"
        if type.base == e.CHARACTER and type.kind == 1 and target is not None:
            symbol = describe(scope, target).symbol if isinstance(target, e.Name) else None
            if symbol is not None and not symbol.attributes & sym.ALLOCATABLE:
                return f"{word('character')}({self._call('len', self._text(target))})"
        if type.base not in (e.INTEGER, e.REAL, e.LOGICAL, "complex") or not kind_key(type):
            reason = "the type of its items is not plain; begin the constructor with one"
            raise Refused("fix-type", reason)
        return word(type.base) + self._kind(first, type)

    def _type_name(self, item: e.Expr, type: Type) -> str:
        for name in names_in([item]):
            symbol = find(self._scope, name.name)
            if symbol is not None and symbol.kind == sym.TYPE and symbol.key() == type.name:
                return self._text(name)
        assert type.derived is not None
        symbol = find(self._scope, type.derived.name)
        if symbol is None or symbol.key() != type.name:
            raise Refused("fix-type", f"the type `{type.derived.name}` has no name here; import it")
        return symbol.name

    def _kind(self, item: e.Expr, type: Type) -> str:
        """Return the selector that gives an item's kind, in the words that the item uses."""
        scope = self._scope
        parts: list[tuple[str, Type]] = []  # each primary's kind, in its words if it has any
        pending = [item]
        while pending:
            expr = pending.pop()
            own = describe(scope, expr).type
            alike = (own.base == e.INTEGER) == (type.base == e.INTEGER)
            if not alike or (own.base == e.LOGICAL) != (type.base == e.LOGICAL):
                continue
            kind = self._own_kind(expr)
            if kind is None:
                pending += children(expr)[isinstance(expr, e.Apply) :]
            elif kind and same_kind(own, type):
                return f"({kind})"
            else:
                parts.append((kind, own))
        if default_name(type, scope) == type.base:
            return ""
        if kind := self._plain_kind(type):
            return f"({kind})"
        kinds = {kind or self._plain_kind(own): own for kind, own in parts}
        if len(kinds) > 1 and "" not in kinds:
            wide = reduce(partial(widest, type.base), kinds.values())
            if same_kind(wide, type):
                return f"({self._call('max', ', '.join(kinds))})"
        raise Refused("fix-type", f"its items' type cannot be written: {why_kinds_vary([type])}")

    def _plain_kind(self, type: Type) -> str:
        """Return a kind that no name is needed for, or nothing."""
        given = defaults(self._scope)
        literals = {"1.0": given.real, "1d0": given.double, "1": given.integer}
        if type.kind:
            return str(type.kind)
        alike = [text for text, each in literals.items() if same_kind(each, type)]
        return self._call("kind", alike[0]) if alike else ""

    def _own_kind(self, expr: e.Expr) -> str | None:
        """Return the kind that a primary states: nothing for the default, None if it has none."""
        if isinstance(expr, e.Literal):
            double = literal_type(expr, self._scope) is defaults(self._scope).double
            return self._text(expr.kind) if expr.kind else self._call("kind", "1d0") * double
        if not isinstance(expr, (e.Name, e.Apply, e.Component)):
            return None
        whole = expr.base if isinstance(expr, e.Apply) else expr
        called = intrinsic(intrinsic_name(expr, self._scope))
        if called is not None and isinstance(expr, e.Apply):
            return self._intrinsic_kind(called, expr)
        symbol = describe(self._scope, whole).symbol
        is_call = isinstance(expr, e.Apply) and not (symbol and symbol.rank > 0)
        if symbol and not is_call and not is_plain(symbol) and len(names_in([whole])) == 1:
            return self._call("kind", self._text(whole))
        for each in self._results(expr) if is_call else [symbol]:
            if each is not None and variation(each) & (sym.OTHER_TYPE | sym.OTHER_MEANING):
                raise declared_otherwise(each.name)  # its kind would be given as a number
        return ""

    def _intrinsic_kind(self, called: Intrinsic, expr: e.Apply) -> str | None:
        for position, arg in enumerate(expr.args):
            keyword, value = (arg.name, arg.value) if isinstance(arg, e.Keyword) else ("", arg)
            if called.role(position, keyword) == "kind":
                return self._text(value)
        if called.result.startswith("double"):
            return self._call("kind", "1d0")
        if called.result == "real_conversion":  # only a complex argument passes its kind on
            return None if describe(self._scope, expr.args[0]).type.base == "complex" else ""
        return "" if called.result in (e.INTEGER, e.REAL, e.LOGICAL, "complex") else None

    def _results(self, expr: e.Expr) -> list[Symbol | None]:
        """Return the results of the functions that a reference may call."""
        assert isinstance(expr, e.Apply)
        scope, base = self._scope, expr.base
        if isinstance(base, e.Component):
            call = resolve_binding(scope, describe(scope, base.base), base.name, expr.args)
        else:
            call = resolve_name(scope, root_name(base), expr.args, True)
        interfaces = [(each.symbol, signature(each.symbol)) for each in call.callees]
        return [interface.result if interface else symbol for symbol, interface in interfaces]


def is_plain(symbol: Symbol) -> bool:
    """Tell whether a symbol is declared with a default kind."""
    spec = symbol.spec or implicit_rule(symbol.scope, symbol.name)[1]
    type = type_of(symbol)
    stated = spec is not None and (spec.kind is not None or spec.size > 0)
    return not stated and default_name(type, symbol.scope) == type.base != e.CHARACTER
