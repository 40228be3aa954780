"""Binds character dummies, whose length may be less than their actuals'.

Invariant: the text that stands for a dummy has the dummy's length, and is never reallocated.
"""

from fortflow.edit.edits import Refused
from fortflow.edit.imports import meaning
from fortflow.edit.terms import Sum, Text
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate, length_of
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.varying_types import variation
from fortflow.syntax.expressions import (
    Apply,
    ArrayConstructor,
    Expr,
    Literal,
    Mark,
    Name,
    Range,
)
from fortflow.syntax.walk import names_in
from fortflow.transforms.inline.render import Binding, Renderer
from fortflow.transforms.inline.roles import Passing, Role
from fortflow.transforms.inline.views import ONE, parts_of


def string_length(renderer: Renderer, dummy: Symbol, actual: Expr | None) -> tuple[Sum, Sum | None]:
    """Return the length that a dummy declares, and the actual's if it is known."""
    declared = length_of(dummy)
    mine, stays = (ONE, True) if declared is None else renderer.on_entry(declared, declared)
    if not stays:
        mine = Sum.of(renderer.capture(f"{dummy.name}_length", str(mine)))
    if isinstance(actual, Literal):
        plain = _can_count(actual) and not renderer.call.statement.spelling.has_macro
        return mine, Sum(len(actual.text)) if plain else None
    while isinstance(actual, Apply) and not _is_substring(renderer, actual):
        actual = actual.base
    symbol = None if actual is None else renderer.call.describe(actual).symbol
    if symbol is None or symbol.kind == sym.UNKNOWN or symbol.attributes & sym.ASSOCIATE:
        return mine, None
    if symbol.varies & sym.OTHER_TYPE:
        return mine, None
    length = length_of(symbol)
    if length is None:
        return mine, ONE
    value = evaluate(length, symbol.scope)
    if value is None:
        return mine, None
    if isinstance(length, Name) and isinstance(declared, Name):
        same = meaning(symbol.scope, length.name) == meaning(dummy.scope, declared.name)
        return mine, mine if same else None
    line = renderer.call.caller.declared.get(length)
    varies = names_in([length]) or (line and renderer.call.caller.spelling(line).has_macro)
    return mine, None if varies else Sum(value)


def is_deferred(renderer: Renderer, actual: Expr) -> bool:
    """Tell whether its length may come from a variable or a result of deferred length."""
    statement = renderer.call.statement
    parts = [each.place.symbol for each in statement.accesses_in(actual) if each.place]
    parts += [r for done, r in statement.hoisted.items() if actual.start <= done.start < actual.end]
    return any(each and isinstance(length_of(each), Range) for each in parts)


def own_length(renderer: Renderer, dummy: Symbol, actual: Expr) -> str:
    """Return the length for a copy of a value, where a deferred one would be lost."""
    call = renderer.call
    if is_deferred(renderer, actual) or call.has_call(actual) or call.has_restricted_names:
        raise loses_length(dummy)
    return f"{renderer.locals.intrinsic('len')}({call.statement.text(actual).text})"


def loses_length(dummy: Symbol) -> Refused:
    reason = "would have a deferred length, which gfortran loses; give it a fixed one"
    return Refused("inline-mismatch", f"the argument for {dummy.name} {reason}")


def _can_count(string: Literal) -> bool:
    """Some builds take a backslash for an escape."""
    return string.text.isascii() and "\\" not in string.text


def has_its_length(renderer: Renderer, dummy: Symbol, actual: Expr | None) -> bool:
    """Tell whether the elements of an array are certainly as long as the dummy's."""
    if isinstance(actual, ArrayConstructor) and actual.type is None and actual.items:
        actual = actual.items[0]
    mine, theirs = string_length(renderer, dummy, actual)
    if theirs is not None and mine.equals(theirs):
        return True
    parts = parts_of(renderer.locals, actual) if actual and theirs is None else []
    symbol = parts[-1].symbol if parts else None
    lengths = [length_of(each) for each in (dummy, symbol) if each is not None]
    if symbol is None or None in lengths or renderer.call.caller.writer.has_cpp:
        return False
    if (dummy.varies | symbol.varies) & sym.OTHER_TYPE:
        return False
    values = {
        evaluate(n, each.scope) for n, each in zip(lengths, (dummy, symbol), strict=True) if n
    }
    whole = not isinstance(actual, Apply) or not _is_substring(renderer, actual)
    return whole and len(values) == 1 and None not in values


def _is_substring(renderer: Renderer, expr: Apply) -> bool:
    whole = renderer.call.describe(expr.base)
    ranged = len(expr.args) == 1 and isinstance(expr.args[0], Range)
    return ranged and (isinstance(expr.base, Apply) or not whole.symbol or whole.symbol.rank <= 0)


class StringBinding(Binding):
    """A character scalar: `parent(first:last)`, or all of the parent."""

    def __init__(
        self, renderer: Renderer, dummy: Symbol, actual: Expr | None, text: Text, array: str = ""
    ) -> None:
        """`array` is what `text` is an element of, in the loops of an elemental call."""
        super().__init__(text)
        statement = renderer.call.statement
        self.parent, self.first, self.last = text.text, ONE, ""
        self.dummy, self.actual = dummy, actual
        if isinstance(actual, Apply) and actual not in statement.replaced:
            section = actual.args[0] if actual.args else None
            if isinstance(section, Range) and _is_substring(renderer, actual):
                self.parent = statement.text(actual.base).text
                self.first = ONE if section.low is None else statement.sum(section.low)
                self.last = "" if section.high is None else statement.text(section.high).text
        symbol = None if actual is None else renderer.call.describe(actual).symbol
        self.resizes = actual is None or bool(
            symbol and (symbol.attributes & sym.ALLOCATABLE or symbol.kind == sym.UNKNOWN)
        )
        if not isinstance(length_of(dummy), Mark):
            self._shorten(renderer)
        is_measured = Role.MEASURED in renderer.callee.roles.of[dummy.name]
        is_measured = is_measured and (not array or isinstance(length_of(dummy), Mark))
        if is_measured and not dummy.attributes & sym.OPTIONAL:
            length = Sum.of(f"{renderer.locals.intrinsic('len')}({array or self.text.text})")
            self.last = renderer.capture(f"{dummy.name}_end", str(self.first + length - 1))
            self.text, self.resizes = Text(f"{self.parent}({self.first}:{self.last})"), False

    def _shorten(self, renderer: Renderer) -> None:
        """Take only as many characters as the dummy declares."""
        dummy, actual, statement = self.dummy, self.actual, renderer.call.statement
        mine, theirs = string_length(renderer, dummy, actual)
        if theirs is not None and mine.equals(theirs):
            return
        if theirs is not None and (mine - theirs).at_least(1):
            raise Refused("inline-mismatch", f"the argument for {dummy.name} is too short; pad it")
        self.last, self.resizes = str(self.first + mine - 1), False
        self.text = Text(f"{self.parent}({self.first}:{self.last})")
        plain = not mine.terms and not statement.spelling.has_macro
        if plain and isinstance(actual, Literal) and actual.kind is None and _can_count(actual):
            value = actual.text[: max(mine.constant, 0)].replace("'", "''")
            self.parent, self.last = f"'{value}'", ""
            self.text = Text(self.parent)

    def whole(self, passing: Passing | None, assigned: bool) -> Text:
        return Text(f"{self.parent}(:)") if assigned and self.resizes else self.text

    def applied(self, reference: Apply, renderer: Renderer) -> Text | None:
        section = reference.args[0] if len(reference.args) == 1 else None
        if not isinstance(section, Range):
            raise renderer.callee.refuse("unsupported", "subscripts a string in an unknown way")
        low, high = [
            default if part is None else self._shifted(part, renderer)
            for part, default in (
                (section.low, "" if self.first.equals(1) else str(self.first)),
                (section.high, self.last),
            )
        ]
        if high.isdigit() and self._is_shorter(int(high), renderer):
            high = renderer.capture(f"{self.dummy.name}_end", high)
        return Text(f"{self.parent}({low}:{high})")

    def _is_shorter(self, end: int, renderer: Renderer) -> bool:
        """A compiler rejects a constant past the end, even in a branch that never runs."""
        parts = [] if self.actual is None else parts_of(renderer.locals, self.actual)
        symbol = parts[-1].symbol if parts else None
        length = None if symbol is None else length_of(symbol)
        value = 1 if length is None or symbol is None else evaluate(length, symbol.scope)
        if symbol is not None and variation(symbol) & sym.OTHER_TYPE:
            return True
        return symbol is not None and value is not None and value < end

    def _shifted(self, part: Expr, renderer: Renderer) -> str:
        if self.first.equals(1):
            return renderer.text(part).text
        pure = not renderer.callee.calls_something(part)
        return str(self.first + (renderer.sum(part) if pure else Sum.of(renderer.text(part))) - 1)
