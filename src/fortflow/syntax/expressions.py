"""Expression nodes.

Invariant: nodes never change once the parser has returned them. `start` and `end` are
offsets into the text of the statement's `Line`. Names are in lower case. Depth follows
the nesting of brackets and not the length of the text, so walks may recurse.
"""

from typing import Final, final

# Types of literals.
INTEGER: Final = "integer"
REAL: Final = "real"
LOGICAL: Final = "logical"
CHARACTER: Final = "character"  # Hollerith constants too
BOZ: Final = "boz"


class Expr:
    start: int
    end: int


@final
class Name(Expr):
    def __init__(self, start: int, end: int, name: str) -> None:
        self.start = start
        self.end = end
        self.name = name


@final
class Literal(Expr):
    """`text` has no kind: `1.5d0`, `.true.`, or a string's value without its quotes."""

    def __init__(self, start: int, end: int, type: str, text: str, kind: Expr | None) -> None:
        self.start = start
        self.end = end
        self.type = type
        self.text = text
        self.kind = kind


@final
class Apply(Expr):
    """`base(args)`: an element, section, substring, function call or structure constructor."""

    def __init__(self, start: int, end: int, base: Expr, args: list[Expr]) -> None:
        self.start = start
        self.end = end
        self.base = base
        self.args = args


@final
class Component(Expr):
    """`base%name`. The name ends at `end`."""

    def __init__(self, start: int, end: int, base: Expr, name: str) -> None:
        self.start = start
        self.end = end
        self.base = base
        self.name = name


@final
class Coindexed(Expr):
    """`base[args]`."""

    def __init__(self, start: int, end: int, base: Expr, args: list[Expr]) -> None:
        self.start = start
        self.end = end
        self.base = base
        self.args = args


@final
class Keyword(Expr):
    """`name=value` in a list. `%val(x)`, `%ref(x)` and `@x` have the names `%val`, `%ref`, `@`."""

    def __init__(self, start: int, end: int, name: str, value: Expr) -> None:
        self.start = start
        self.end = end
        self.name = name
        self.value = value


@final
class Range(Expr):
    """`low:high:step`, in subscripts, bounds and CASE lists. A lone `:` has no parts."""

    def __init__(
        self, start: int, end: int, low: Expr | None, high: Expr | None, step: Expr | None
    ) -> None:
        self.start = start
        self.end = end
        self.low = low
        self.high = high
        self.step = step


@final
class Mark(Expr):
    """Punctuation in the place of a value: `*`, `..` or `.nil.`."""

    def __init__(self, start: int, end: int, text: str) -> None:
        self.start = start
        self.end = end
        self.text = text


@final
class AlternateReturn(Expr):
    """`*10` as an actual argument."""

    def __init__(self, start: int, end: int, label: int) -> None:
        self.start = start
        self.end = end
        self.label = label


@final
class Paren(Expr):
    def __init__(self, start: int, end: int, inner: Expr) -> None:
        self.start = start
        self.end = end
        self.inner = inner


@final
class ComplexPair(Expr):
    def __init__(self, start: int, end: int, real: Expr, imaginary: Expr) -> None:
        self.start = start
        self.end = end
        self.real = real
        self.imaginary = imaginary


@final
class Unary(Expr):
    """`+`, `-`, `.not.` or a defined operator with its dots."""

    def __init__(self, start: int, end: int, operator: str, operand: Expr) -> None:
        self.start = start
        self.end = end
        self.operator = operator
        self.operand = operand


@final
class Operation(Expr):
    """A run of binary operators of one precedence: `a + b - c` is one node.

    `operators[i]` stands between `operands[i]` and `operands[i + 1]`. Comparisons have
    their symbolic spelling (`.eq.` is `==`). Runs group from the left, except `**`.
    """

    def __init__(self, start: int, end: int, operands: list[Expr], operators: list[str]) -> None:
        self.start = start
        self.end = end
        self.operands = operands
        self.operators = operators


@final
class Conditional(Expr):
    """`(c1 ? v1 : c2 ? v2 : v3)`: one value more than conditions."""

    def __init__(self, start: int, end: int, conditions: list[Expr], values: list[Expr]) -> None:
        self.start = start
        self.end = end
        self.conditions = conditions
        self.values = values


@final
class TypeSpec:
    """A type as written.

    `base` is `integer`, `real`, `complex`, `logical`, `character`, `double precision`,
    `double complex`, `type`, `class`, `typeof`, `classof` or `procedure`. `type(integer)`
    is `integer`, and `byte` is `integer*1`.
    """

    def __init__(self, base: str) -> None:
        self.base = base
        self.kind: Expr | None = None
        self.length: Expr | None = None  # of a character: a value, `Mark` or `Range`
        self.size = 0  # the 8 of `real*8` and the 16 of `complex*16`
        self.name: Name | None = None  # the derived type or interface; None for `class(*)`
        self.parameters: list[Expr] = []  # of a derived type, or the object of `typeof`
        self.result: TypeSpec | None = None  # the `real` of `procedure(real)`


@final
class ArrayConstructor(Expr):
    def __init__(self, start: int, end: int, type: TypeSpec | None, items: list[Expr]) -> None:
        self.start = start
        self.end = end
        self.type = type
        self.items = items


@final
class LoopControl:
    """`variable = low, high, step`, or `variable = low:high:step` in a concurrent header."""

    def __init__(self, variable: Name, low: Expr, high: Expr, step: Expr | None) -> None:
        self.variable = variable
        self.low = low
        self.high = high
        self.step = step


@final
class ImpliedDo(Expr):
    """`(items, i = 1, n)` in a constructor, an I/O list or DATA."""

    def __init__(
        self, start: int, end: int, items: list[Expr], control: LoopControl, type: TypeSpec | None
    ) -> None:
        self.start = start
        self.end = end
        self.items = items
        self.control = control
        self.type = type
