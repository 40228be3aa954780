"""The value of an `#if` expression whose macros are already expanded.

Invariant: arithmetic is C's, in 64 bits, and names are 0. Division by zero is an error only
where it decides the result. Two stacks stand in for recursion, so nesting has no limit.
"""

from typing import Final, final

from fortflow.source.patterns import Pattern
from fortflow.source.problems import PreprocessorError

_TOKEN: Final = Pattern(r"\w+|'(?:\\.[^']?[^']?|[^'])'|&&|\|\||<<|>>|[<>=!]=|\S")
_NUMBER: Final = Pattern(r"(?i)(0x[\da-f]{1,16}|0b[01]{1,64}|0[0-7]{0,22}|[1-9]\d{0,19})([ul]*)")

_LEVELS: Final = ", ?_: || && | ^ & ==_!= <_>_<=_>= <<_>> +_- *_/_%"
_PRECEDENCE: Final = {
    operator: level for level, group in enumerate(_LEVELS.split()) for operator in group.split("_")
}
_UNARY: Final = "unary "
_ESCAPES: Final = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_BITS: Final = 64
_MODULUS: Final = 1 << _BITS


@final
class _Value:
    def __init__(self, number: int, unsigned: bool = False, defined: bool = True) -> None:
        number %= _MODULUS
        self.number = number if unsigned or number < _MODULUS >> 1 else number - _MODULUS
        self.unsigned = unsigned
        self.defined = defined  # false once it depends on a division by zero


def is_true(expression: str) -> bool:
    values: list[_Value] = []
    operators: list[str] = []
    wants_value = True
    for token in _TOKEN.get().findall(expression):
        if not wants_value:
            _push_operator(token, operators, values)
            wants_value = token != ")"
        elif token == "(":
            operators.append(token)
        elif token in ("+", "-", "!", "~"):
            operators.append(_UNARY + token)
        else:
            values.append(_operand(token))
            wants_value = False
    if wants_value:
        raise _bad("a value is missing")
    _reduce(operators, values, 0)
    if operators:
        raise _bad(f"'{operators[-1]}' is not matched")
    if not values[0].defined:
        raise _bad("division by zero")
    return values[0].number != 0


def _bad(reason: str) -> PreprocessorError:
    return PreprocessorError(f"bad #if expression: {reason}")


def _operand(token: str) -> _Value:
    if token[0] == "'" and len(token) > 1:
        return _Value(_character(token[1:-1]))
    if token.isidentifier():
        return _Value(0)
    match = _NUMBER.get().fullmatch(token)
    if match is None:
        raise _bad(f"'{token}' is not an integer")
    digits = match.group(1)
    number = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    return _Value(number, "u" in match.group(2).lower() or number >= _MODULUS >> 1)


def _character(text: str) -> int:
    if len(text) == 1:
        return ord(text)
    if len(text) == 2 and not text[1].isdigit():
        return _ESCAPES.get(text[1], ord(text[1]))
    try:
        return int(text[2:], 16) if text[1] == "x" else int(text[1:], 8)
    except ValueError:
        raise _bad(f"'{text}' is not a character") from None


def _push_operator(token: str, operators: list[str], values: list[_Value]) -> None:
    if token in (")", ":"):
        _reduce(operators, values, 0)
        if not operators or operators.pop() != ("(" if token == ")" else "?"):
            raise _bad(f"'{token}' is not matched")
    elif token in _PRECEDENCE:
        _reduce(operators, values, _PRECEDENCE[token] + (1 if token == "?" else 0))
    else:
        raise _bad(f"'{token}' is not an operator")
    if token != ")":
        operators.append(token)


def _reduce(operators: list[str], values: list[_Value], level: int) -> None:
    """Apply the waiting operators of this precedence or higher, back to a `(` or `?`."""
    while operators and operators[-1] not in ("(", "?"):
        if _PRECEDENCE.get(operators[-1], level) < level:
            return
        operator = operators.pop()
        right = values.pop()
        if operator.startswith(_UNARY):
            values.append(_unary(operator[-1], right))
        elif operator == ":":
            left = values.pop()
            test = values.pop()
            chosen = left if test.number else right
            unsigned = left.unsigned or right.unsigned
            values.append(_Value(chosen.number, unsigned, test.defined and chosen.defined))
        else:
            values.append(_binary(operator, values.pop(), right))


def _unary(operator: str, value: _Value) -> _Value:
    if operator == "!":
        return _Value(int(not value.number), False, value.defined)
    number = {"+": value.number, "-": -value.number, "~": ~value.number}[operator]
    return _Value(number, value.unsigned, value.defined)


def _binary(operator: str, left: _Value, right: _Value) -> _Value:
    defined = left.defined and right.defined
    if operator in ("&&", "||"):
        if (left.number != 0) == (operator == "||"):
            return _Value(int(left.number != 0), False, left.defined)
        return _Value(int(right.number != 0), False, defined)
    if operator in ("<<", ">>"):
        count = min(abs(right.number), _BITS)
        leftward = (operator == "<<") == (right.number >= 0)
        number = left.number << count if leftward else left.number >> count
        return _Value(number, left.unsigned, defined)

    unsigned = left.unsigned or right.unsigned
    a = _Value(left.number, unsigned).number
    b = _Value(right.number, unsigned).number
    if operator in ("/", "%"):
        if b == 0:
            return _Value(0, unsigned, False)
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return _Value(quotient if operator == "/" else a - quotient * b, unsigned, defined)
    tests = {"==": a == b, "!=": a != b, "<": a < b, ">": a > b, "<=": a <= b, ">=": a >= b}
    if operator in tests:
        return _Value(int(tests[operator]), False, defined)
    results = {"+": a + b, "-": a - b, "*": a * b, "&": a & b, "|": a | b, "^": a ^ b, ",": b}
    return _Value(results[operator], unsigned, defined)
