"""Expressions, the lists that hold them, and types, which can stand inside them.

Invariant: no expression that is returned is deeper than `MAX_DEPTH` nodes or `MAX_BRACKETS`
brackets, so that both this parser and later walks may recurse. Length costs no depth.
"""

from typing import Final

from fortflow.syntax import characters as ch
from fortflow.syntax import lexer as tk
from fortflow.syntax.expressions import (
    CHARACTER,
    INTEGER,
    AlternateReturn,
    Apply,
    ArrayConstructor,
    Coindexed,
    ComplexPair,
    Component,
    Conditional,
    Expr,
    ImpliedDo,
    Keyword,
    Literal,
    LoopControl,
    Mark,
    Name,
    Operation,
    Paren,
    Range,
    TypeSpec,
    Unary,
)
from fortflow.syntax.lexer import ParseError, Scanner

MAX_BRACKETS: Final = 100
MAX_DEPTH: Final = 200

# What a bracket that is no implied DO means in a list of items.
VALUES: Final = 0  # an expression
OUTPUTS: Final = 1  # an expression if it can be one, and else nothing
VARIABLES: Final = 2  # nothing

_INTRINSIC_TYPES: Final = {
    "integer": "integer",
    "real": "real",
    "complex": "complex",
    "logical": "logical",
    "character": "character",
    "doubleprecision": "double precision",
    "doublecomplex": "double complex",
}


def _descend(s: Scanner) -> None:
    """Note that what follows lies one node deeper."""
    s.depth += 1
    if s.depth > s.deepest:
        s.deepest = s.depth - 1
        _wrap(s)


def _wrap(s: Scanner) -> None:
    """Note that what has been parsed of this expression goes under a new node."""
    s.deepest += 1
    if s.deepest > MAX_DEPTH:
        raise ParseError(f"an expression is more than {MAX_DEPTH} levels deep")


def _open(s: Scanner, kind: int) -> None:
    s.expect(kind)
    s.brackets += 1
    if s.brackets > MAX_BRACKETS:
        raise ParseError(f"brackets are nested more than {MAX_BRACKETS} deep")


def _close(s: Scanner, kind: int) -> None:
    s.expect(kind)
    s.brackets -= 1


def _precedence(kind: int) -> int:
    return tk.STAR if kind == tk.SLASH else kind


def expression(s: Scanner, weakest: int = tk.DEFINED) -> Expr:
    """Parse as far as the operators bind at least as tightly as `weakest`."""
    beside = s.deepest
    s.deepest = s.depth
    _descend(s)
    left = designator(s) if s.kind == tk.NAME else _operand(s, weakest)
    level = _precedence(s.kind)
    while level >= weakest:
        _wrap(s)
        operators = [s.value]
        s.advance()
        operands = [left, expression(s, level + 1)]
        while _precedence(s.kind) == level:
            operators.append(s.value)
            s.advance()
            operands.append(expression(s, level + 1))
        left = Operation(left.start, s.previous, operands, operators)
        level = _precedence(s.kind)
    s.depth -= 1
    if beside > s.deepest:
        s.deepest = beside
    return left


def designator(s: Scanner) -> Expr:
    """Parse a name with its subscripts, image selectors and components."""
    node: Expr = s.name()
    while True:
        if s.kind == tk.OPEN:
            _wrap(s)
            args = arguments(s)
            node = Apply(node.start, s.previous, node, args)
        elif s.kind == tk.PERCENT:
            _wrap(s)
            s.advance()
            name = s.word()
            node = Component(node.start, s.previous, node, name)
        elif s.kind == tk.OPEN_SQUARE:
            _wrap(s)
            args = arguments(s, tk.OPEN_SQUARE, tk.CLOSE_SQUARE)
            node = Coindexed(node.start, s.previous, node, args)
        else:
            return node


def variable(s: Scanner) -> Expr:
    """Parse a designator that is part of no expression."""
    s.deepest = s.depth
    _descend(s)
    node = designator(s)
    s.depth -= 1
    return node


def _operand(s: Scanner, weakest: int) -> Expr:
    kind = s.kind
    start = s.start
    if kind == tk.LITERAL:
        literal = Literal(start, s.end, s.type, s.value, _literal_kind(s))
        s.advance()
        if s.kind != tk.OPEN or literal.type != CHARACTER:
            return literal
        _wrap(s)
        args = arguments(s)
        return Apply(start, s.previous, literal, args)
    if kind == tk.OPEN:
        if s.peek() == ch.SOLIDUS:
            return _constructor(s, tk.CLOSE_ARRAY)
        _open(s, tk.OPEN)
        return _finish_bracket(s, start, expression(s))
    if kind == tk.OPEN_SQUARE:
        return _constructor(s, tk.CLOSE_SQUARE)
    if kind == tk.PERCENT:
        s.advance()
        if s.kind != tk.NAME or s.value != "loc":
            raise s.unexpected()
        name = s.name()
        args = arguments(s)
        return Apply(start, s.previous, name, args)
    operator = s.value
    if kind == tk.MARK and operator == ".nil.":
        s.advance()
        return Mark(start, s.previous, operator)
    if kind == tk.SIGN:
        # After `*` or `**` a sign is an extension, and covers only the next power.
        weakest = tk.POWER if weakest > tk.STAR else tk.STAR
    elif kind == tk.NOT:
        weakest = max(weakest, tk.COMPARE)
    elif kind == tk.DEFINED or (kind == tk.EQUIVALENT and operator == ".xor."):
        weakest = tk.POWER + 1
    else:
        raise s.unexpected()
    s.advance()
    operand = expression(s, weakest)
    return Unary(start, s.previous, operator, operand)


def _literal_kind(s: Scanner) -> Expr | None:
    start = s.kind_start
    end = s.kind_end
    if start == end:
        return None
    text = s.text[start:end]
    if not ch.is_digit(ord(text[0])):
        return Name(start, end, text)
    if not text.isdigit():
        raise s.unexpected()
    return Literal(start, end, INTEGER, text, None)


def _finish_bracket(s: Scanner, start: int, first: Expr) -> Expr:
    if s.accept(tk.COMMA):
        second = expression(s)
        _close(s, tk.CLOSE)
        return ComplexPair(start, s.previous, first, second)
    if s.kind != tk.QUESTION:
        _close(s, tk.CLOSE)
        if isinstance(first, (Name, Apply, Component, Coindexed)):
            s.parenthesised.add(s.line)
        return Paren(start, s.previous, first)
    conditions: list[Expr] = []
    values: list[Expr] = []
    while s.accept(tk.QUESTION):
        conditions.append(first)
        values.append(expression(s))
        s.expect(tk.COLON)
        first = expression(s)
    values.append(first)
    _close(s, tk.CLOSE)
    return Conditional(start, s.previous, conditions, values)


def bracketed(s: Scanner) -> Expr:
    """Parse `(value)`, where the bracket belongs to the statement."""
    s.expect(tk.OPEN)
    value = expression(s)
    s.expect(tk.CLOSE)
    return value


def arguments(s: Scanner, opening: int = tk.OPEN, closing: int = tk.CLOSE) -> list[Expr]:
    """Parse a bracket of arguments, subscripts, bounds or options."""
    _open(s, opening)
    if s.kind == closing:
        args: list[Expr] = []
    else:
        args = [argument(s)]
        while s.accept(tk.COMMA):
            args.append(argument(s))
    _close(s, closing)
    return args


def argument(s: Scanner) -> Expr:
    start = s.start
    beside = s.deepest
    s.deepest = s.depth
    name = ""
    if s.at_keyword_argument():
        name = s.word()
        s.advance()
    elif s.accept(tk.AT):
        name = "@"
    if name:
        _descend(s)
    kind = s.kind
    if kind == tk.COLON:
        value = _range(s, None)
    elif kind == tk.STAR or kind == tk.AMPERSAND or kind == tk.MARK or kind == tk.PERCENT:
        value = _punctuated(s)
    else:
        value = expression(s)
        if s.kind == tk.COLON:
            _wrap(s)
            value = _range(s, value)
    if beside > s.deepest:
        s.deepest = beside
    if not name:
        return value
    s.depth -= 1
    return Keyword(start, s.previous, name, value)


def _punctuated(s: Scanner) -> Expr:
    """Parse `*`, `..`, `.nil.`, an alternate return, or `%val(x)` and its like."""
    start = s.start
    kind = s.kind
    if kind == tk.PERCENT:
        s.advance()
        if s.kind != tk.NAME or s.value not in ("val", "ref"):
            s.seek(start)
            return expression(s)
        name = "%" + s.word()
        _open(s, tk.OPEN)
        _descend(s)
        value = expression(s)
        s.depth -= 1
        _close(s, tk.CLOSE)
        return Keyword(start, s.previous, name, value)
    text = s.value
    s.advance()
    if kind == tk.AMPERSAND or (kind == tk.STAR and s.at_digit()):
        label = s.digits()
        return AlternateReturn(start, s.previous, label)
    return Mark(start, s.previous, text)


def _range(s: Scanner, low: Expr | None) -> Expr:
    start = s.start if low is None else low.start
    high: Expr | None = None
    step: Expr | None = None
    s.advance()
    _descend(s)
    kind = s.kind
    if kind == tk.STAR:
        high = Mark(s.start, s.end, "*")
        s.advance()
    elif kind != tk.COMMA and kind != tk.CLOSE and kind != tk.COLON and kind != tk.CLOSE_SQUARE:
        high = expression(s)
    if s.accept(tk.COLON):
        step = expression(s)
    s.depth -= 1
    return Range(start, s.previous, low, high, step)


def _constructor(s: Scanner, closing: int) -> Expr:
    start = s.start
    _open(s, s.kind)
    if closing == tk.CLOSE_ARRAY:
        s.expect(tk.SLASH)
    type = type_prefix(s)
    values = [] if s.kind == closing else items(s, VALUES)
    _close(s, closing)
    return ArrayConstructor(start, s.previous, type, values)


def items(s: Scanner, mode: int) -> list[Expr]:
    """Parse a list in which implied DOs may stand."""
    found: list[Expr] = []
    while True:
        _item(s, mode, found)
        if not s.accept(tk.COMMA):
            return found


def _item(s: Scanner, mode: int, found: list[Expr]) -> None:
    if s.kind == tk.OPEN and (mode == VARIABLES or _is_whole_item(s)):
        _group(s, mode, found)
    else:
        # A variable may be followed by the `/` of DATA.
        found.append(expression(s, tk.POWER + 1 if mode == VARIABLES else tk.DEFINED))


def _is_whole_item(s: Scanner) -> bool:
    """Is the bracket here neither an array constructor nor the first operand of something?"""
    if s.peek() == ch.SOLIDUS:
        return False
    text = s.text
    at = ch.skip_brackets(text, s.start)
    char = ord(text[at])
    if char == ch.SOLIDUS:
        return ord(text[ch.skip_blanks(text, at + 1)]) == ch.CLOSE
    return char == ch.COMMA or char == ch.CLOSE or char == ch.CLOSE_SQUARE or char == 0


def _group(s: Scanner, mode: int, found: list[Expr]) -> None:
    start = s.start
    inner: list[Expr] = []
    _open(s, tk.OPEN)
    _descend(s)
    _item(s, mode, inner)
    while s.accept(tk.COMMA):
        type = type_prefix(s) if s.kind == tk.NAME and s.value == "integer" else None
        if type is not None or s.at_keyword_argument():
            control = loop_control(s, tk.COMMA)
            _close(s, tk.CLOSE)
            found.append(ImpliedDo(start, s.previous, inner, control, type))
            if mode == VALUES:
                s.implied_dos.add(s.line)
            s.depth -= 1
            return
        _item(s, mode, inner)
    is_value = mode != VARIABLES and len(inner) <= 2
    if not is_value or isinstance(inner[0], ImpliedDo) or isinstance(inner[-1], ImpliedDo):
        if mode == VALUES:
            raise s.unexpected()
        _close(s, tk.CLOSE)
        found.extend(inner)
    elif len(inner) == 1:
        found.append(_finish_bracket(s, start, inner[0]))
    else:
        _close(s, tk.CLOSE)
        found.append(ComplexPair(start, s.previous, inner[0], inner[1]))
    s.depth -= 1


def loop_control(s: Scanner, separator: int) -> LoopControl:
    name = s.name()
    s.expect(tk.EQUALS)
    low = expression(s)
    s.expect(separator)
    high = expression(s)
    return LoopControl(name, low, high, expression(s) if s.accept(separator) else None)


def type_prefix(s: Scanner) -> TypeSpec | None:
    """Parse `type ::` if it stands here."""
    if s.kind != tk.NAME:
        return None
    text = s.text
    at = s.end
    char = ord(text[at])
    while ch.in_name(char) or char == ch.BLANK or char == ch.TAB or char == ch.ASTERISK:
        at += 1
        char = ord(text[at])
    if not ch.is_double_colon(text, ch.skip_brackets(text, at) if char == ch.OPEN else at):
        return None
    type = bare_type(s, "type")
    if not s.accept_double_colon():
        raise s.unexpected()
    return type


def bare_type(s: Scanner, base: str) -> TypeSpec:
    """Parse an intrinsic type, or a derived one without TYPE(...), which gets this base."""
    name = s.name()
    word = name.name
    if word == "double" and s.kind == tk.NAME:
        word += s.word()
        if word not in _INTRINSIC_TYPES:
            raise ParseError("unknown type")
    intrinsic = _INTRINSIC_TYPES.get(word)
    if intrinsic is not None:
        return intrinsic_type(s, intrinsic, True)
    type = TypeSpec(base)
    type.name = name
    if s.kind == tk.OPEN:
        type.parameters = arguments(s)
    return type


def intrinsic_type(s: Scanner, base: str, bracket_selects: bool) -> TypeSpec:
    """Parse the kind, length or size that follows the name of an intrinsic type."""
    type = TypeSpec(base)
    if base == "byte":
        type.base = "integer"
        type.size = 1
    elif s.accept(tk.STAR):
        star_selector(s, type)
    elif s.kind == tk.OPEN and bracket_selects:
        has_length = base == "character"
        for index, value in enumerate(arguments(s)):
            name = "len" if has_length and index == 0 else "kind"
            if isinstance(value, Keyword):
                name = value.name
                value = value.value
            if name == "kind" and type.kind is None:
                type.kind = value
            elif name == "len" and has_length and type.length is None:
                type.length = value
            else:
                raise ParseError("the type has no such parameter")
    return type


def star_selector(s: Scanner, type: TypeSpec) -> None:
    """Parse what follows the `*` of `real*8` or `character*8` into the type."""
    if type.base == "character":
        type.length = star_length(s)
    else:
        type.size = s.digits()


def star_length(s: Scanner) -> Expr:
    """Parse what follows the `*` of `character*8` or `c*(n)`."""
    if s.kind == tk.OPEN:
        values = arguments(s)
        if len(values) != 1:
            raise ParseError("a length is one value")
        return values[0]
    start = s.start
    end = ch.skip_digits(s.text, start)
    if end == start:
        raise s.unexpected()
    s.seek(end)
    return Literal(start, end, INTEGER, s.text[start:end], None)
