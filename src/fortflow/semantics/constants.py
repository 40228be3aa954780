"""Integer constants, and the declared types that depend on them.

Invariant: a value or kind that is not certain is None or 0, never a guess. In the view of every
configuration, one that varies is not certain. Kinds are numbered as gfortran and flang do, and
`kinds` gives the defaults. Arrays are never expanded.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.kinds import (
    default_type,
    defaults,
    from_origin,
    kind_in,
    kind_key,
    with_base,
)
from fortflow.semantics.lookup import PERHAPS, find, find_type, implicit_rule, outer, visible
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.semantics.variation import varies_at
from fortflow.syntax.expressions import (
    CHARACTER,
    INTEGER,
    LOGICAL,
    REAL,
    Apply,
    Expr,
    Keyword,
    Literal,
    Name,
    Operation,
    Paren,
    Range,
    TypeSpec,
    Unary,
)

MAX_DEPTH: Final = 120  # of expressions and the constants that they name; deeper ones are unknown
OTHER_SHAPE: Final = sym.OTHER_BOUNDS | sym.OTHER_RANK
MAX_VALUE: Final = 1 << 63
REAL_KINDS: Final = [(4, 6, 37), (8, 15, 307), (10, 18, 4931), (16, 33, 4931)]  # digits, range
INTEGER_KINDS: Final = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)]


def evaluate(expr: Expr, scope: Scope) -> int | None:
    if isinstance(expr, Literal):
        return int(expr.text) if expr.type == INTEGER and len(expr.text) < 20 else None
    library = scope.library
    if library.depth >= MAX_DEPTH:
        return None
    library.depth += 1
    value: int | None = None
    if isinstance(expr, Name):
        symbol = find(scope, expr.name)
        if symbol is not None and symbol.kind == sym.CONSTANT:
            value = None if library.has_guards and varies_at(scope, expr.name) else value_of(symbol)
    elif isinstance(expr, Paren):
        value = evaluate(expr.inner, scope)
    elif isinstance(expr, Unary):
        if expr.operator == "-" or expr.operator == "+":
            value = evaluate(expr.operand, scope)
            if value is not None and expr.operator == "-":
                value = -value
    elif isinstance(expr, Operation):
        value = arithmetic(expr, scope)
    elif isinstance(expr, Apply):
        value = intrinsic_value(expr, scope)
    library.depth -= 1
    return value


def value_of(symbol: Symbol) -> int | None:
    if symbol.varies & ~sym.ABSENT:
        return None
    details = symbol.details()
    if not details.evaluated:
        details.evaluated = True
        if symbol.initial is not None and symbol.rank == 0 and type_of(symbol).base == INTEGER:
            details.value = evaluate(symbol.initial, symbol.scope)
    return details.value


def arithmetic(expr: Operation, scope: Scope) -> int | None:
    value = evaluate(expr.operands[0], scope)
    for index, operator in enumerate(expr.operators):
        right = None if value is None else evaluate(expr.operands[index + 1], scope)
        if value is None or right is None:
            return None
        if operator == "+":
            value += right
        elif operator == "-":
            value -= right
        elif operator == "*":
            value *= right
        elif operator == "/" and right != 0:
            value = abs(value) // abs(right) * (1 if (value < 0) == (right < 0) else -1)
        elif operator == "**" and len(expr.operators) == 1 and 0 <= right < 64:
            value = int(value**right)
        else:
            return None
        if abs(value) >= MAX_VALUE:
            return None
    return value


def inquiry_name(expr: Apply, scope: Scope) -> str:
    """Return the name that a constant expression applies, unless a declaration hides it."""
    base = expr.base
    if not isinstance(base, Name) or not expr.args:
        return ""
    declared = find(scope, base.name)
    if declared is not None and declared.name and not declared.attributes & sym.INTRINSIC:
        return ""
    return base.name


def intrinsic_value(expr: Apply, scope: Scope) -> int | None:
    name = inquiry_name(expr, scope)
    if not name:
        return None
    if name == "kind" or name == "precision" or name == "range":
        type = simple_type(expr.args[0], scope)
        if name == "kind":
            return type.kind or None
        for kind, digits, exponent in REAL_KINDS:
            if type.base == REAL and type.kind == kind:
                return digits if name == "precision" else exponent
        return None
    values: dict[str, int] = {}
    for index, arg in enumerate(expr.args):
        value = evaluate(arg.value if isinstance(arg, Keyword) else arg, scope)
        if value is None:
            return None
        values[arg.name if isinstance(arg, Keyword) else str(index)] = value
    if name == "max" or name == "min":
        return max(values.values()) if name == "max" else min(values.values())
    if name == "selected_int_kind":
        for kind, exponent in INTEGER_KINDS:
            if exponent >= max(values.values()):
                return kind
    if name == "selected_real_kind":
        wanted = values.get("p", values.get("0", 0))
        for kind, digits, exponent in REAL_KINDS:
            if digits >= wanted and exponent >= values.get("r", values.get("1", 0)):
                return kind
    return None


def simple_type(expr: Expr, scope: Scope) -> Type:
    """Return the type of a literal or a name, which is what KIND is usually asked of."""
    while isinstance(expr, (Unary, Keyword)):
        expr = expr.operand if isinstance(expr, Unary) else expr.value
    if isinstance(expr, Literal):
        return literal_type(expr, scope)
    symbol = find(scope, expr.name) if isinstance(expr, Name) else None
    if symbol is None or not isinstance(expr, Name):
        return sym.UNKNOWN_TYPE
    return type_as_named(symbol, scope, expr.name)


def type_as_named(symbol: Symbol, scope: Scope, name: str) -> Type:
    """Return the type of the symbol that was found for a name, which may also mean another."""
    origin = varies_at(scope, name) if scope.library.has_guards else ""
    return varying(type_of(symbol), origin) if origin else type_of(symbol)


def varying(type: Type, origin: str) -> Type:
    """Return a type as one configuration gives it, marked as that which `origin` chooses."""
    marked = Type(type.base, 0, type.derived, type.polymorphic, type.name)
    marked.origin = origin
    marked.varies = type.base != CHARACTER  # of a string, only the length and kind are chosen
    return marked


def with_kind(base: str, selector: Expr, scope: Scope) -> Type:
    """Return the type whose kind an expression gives, with its origin if it has no one value."""
    while isinstance(selector, (Paren, Keyword)):
        selector = selector.inner if isinstance(selector, Paren) else selector.value
    value = evaluate(selector, scope)
    library = scope.library
    if value is not None or library.depth >= MAX_DEPTH:
        return Type(base, value or 0)
    library.depth += 1
    if isinstance(selector, Name):
        type = with_named_kind(base, selector.name, scope)
    elif isinstance(selector, Apply) and inquiry_name(selector, scope) == "kind":
        type = with_base(base, simple_type(selector.args[0], scope))
    else:
        type = Type(base, 0)
    library.depth -= 1
    return type


def with_named_kind(base: str, name: str, scope: Scope) -> Type:
    symbol = find(scope, name)
    origin = varies_at(scope, name)
    if origin or symbol is None or symbol.kind not in (sym.CONSTANT, sym.UNKNOWN):
        return from_origin(base, origin)
    if symbol is PERHAPS:
        return from_origin(base, unseen_key(scope, name))
    if symbol.initial is not None and not symbol.varies & ~sym.ABSENT:
        type = with_kind(base, symbol.initial, symbol.scope)
        if kind_key(type):
            return type
    return from_origin(base, symbol.key())


def unseen_key(start: Scope, name: str) -> str:
    """Return a key for a name that something missing may declare: where it first comes in."""
    scope: Scope | None = start
    while scope is not None and not visible(scope, name):
        scope = outer(scope, name)
    return "" if scope is None else f"{scope.key}::{name}"


def literal_type(literal: Literal, scope: Scope) -> Type:
    if literal.kind is not None:
        return with_kind(literal.type, literal.kind, scope)
    given = defaults(scope)
    if literal.type == INTEGER:
        return given.integer
    if literal.type == REAL:
        text = literal.text.lower()
        return given.double if "d" in text else Type(REAL, 16) if "q" in text else given.real
    if literal.type == LOGICAL:
        return given.logical
    return sym.DEFAULT_CHARACTER if literal.type == CHARACTER else sym.UNKNOWN_TYPE


def spec_type(spec: TypeSpec, scope: Scope) -> Type:
    base = spec.base
    if base == "type" or base == "class":
        if spec.name is None:
            return Type(sym.UNLIMITED, 0, None, True)
        symbol = find_type(scope, spec.name.name)
        type = named_type(symbol, base == "class")
        origin = varies_at(scope, spec.name.name)
        return varying(type, origin) if origin else type
    if base == "procedure":
        return sym.UNKNOWN_TYPE if spec.result is None else spec_type(spec.result, scope)
    if base == "typeof" or base == "classof":
        like = simple_type(spec.parameters[0], scope) if spec.parameters else sym.UNKNOWN_TYPE
        type = Type(like.base, like.kind, like.derived, base == "classof", like.name)
        type.by_build, type.origin, type.varies = like.by_build, like.origin, like.varies
        return type
    if spec.kind is not None:
        return with_kind(base, spec.kind, scope)
    if base == CHARACTER:
        return sym.DEFAULT_CHARACTER
    if spec.size:
        return Type(base, spec.size // 2 if base == "complex" else spec.size)
    return default_type(base, scope)


def named_type(symbol: Symbol, polymorphic: bool) -> Type:
    derived = None if symbol.more is None else symbol.more.derived
    return Type(sym.DERIVED, 0, derived, polymorphic, symbol.key())


def type_of(symbol: Symbol) -> Type:
    type = symbol.type
    if type is None:
        type = symbol.type = sym.UNKNOWN_TYPE  # what a declaration that names itself sees
        if symbol.spec is not None:
            type = spec_type(symbol.spec, symbol.scope)
        elif not symbol.scope.may_hide(symbol.name):
            governing, spec = implicit_rule(symbol.scope, symbol.name)
            if governing is None:
                given = defaults(symbol.scope)
                type = given.integer if "i" <= symbol.name[:1] <= "n" else given.real
            elif spec is not None:
                type = spec_type(spec, governing)
        is_implicit = symbol.spec is None and symbol.scope.library.has_guards
        if symbol.varies & sym.OTHER_TYPE or (
            is_implicit and implicit_type_varies(symbol.scope, symbol.name)
        ):
            is_component = symbol.scope.symbols.get(symbol.name) is not symbol  # it has no key
            type = varying(type, "" if is_component else symbol.key())
        symbol.type = type
    return type


def implicit_type_varies(start: Scope, name: str) -> bool:
    scope: Scope | None = start
    while scope is not None:
        if scope.guards is not None and name[:1] in scope.guards.letters:
            return True
        inherits = scope.kind == sym.ROUTINE_SCOPE or scope.kind == sym.CONSTRUCT_SCOPE
        scope = scope.host if inherits and name[:1] not in scope.implicit else None
    return False


def bounds(symbol: Symbol, dimension: int) -> tuple[int | None, int | None]:
    """Return a dimension's declared bounds, where they are constant."""
    if symbol.shape is None or dimension >= len(symbol.shape) or symbol.varies & OTHER_SHAPE:
        return None, None
    bound = symbol.shape[dimension]
    if not isinstance(bound, Range):
        return 1, evaluate(bound, symbol.scope)
    low = None if bound.low is None else evaluate(bound.low, symbol.scope)
    return low, None if bound.high is None else evaluate(bound.high, symbol.scope)


def element_count(symbol: Symbol) -> int:
    """Return the number of elements, or -1 if it is not constant."""
    count = 1
    for dimension in range(symbol.rank):
        low, high = bounds(symbol, dimension)
        if low is None or high is None:
            return -1
        count *= max(high - low + 1, 0)
    is_known = symbol.rank >= 0 and not symbol.varies & OTHER_SHAPE
    return count if is_known and count < MAX_VALUE else -1


def length_of(symbol: Symbol) -> Expr | None:
    """Return a character's length as written, or None if it is the default."""
    spec = symbol.spec or implicit_rule(symbol.scope, symbol.name)[1]
    return symbol.length or (None if spec is None else spec.length)


def element_width(symbol: Symbol) -> int:
    """Return the bytes of one element, or -1 if they are not known."""
    return width_with(symbol, type_of(symbol).kind)


def width_in(symbol: Symbol, build: int) -> int:
    """Return the same for one of `kinds.USUAL_BUILDS`."""
    return width_with(symbol, kind_in(type_of(symbol), build))


def width_with(symbol: Symbol, kind: int) -> int:
    if kind <= 0 or kind == 10:
        return -1
    base, length = type_of(symbol).base, length_of(symbol)
    if length is None:
        return kind * 2 if base == "complex" else kind
    value = evaluate(length, symbol.scope)
    return -1 if value is None else max(value, 0) * (kind if base == CHARACTER else 1)
