"""Macro definitions.

Invariant: a body is taken apart once, when it is defined, so that a use only joins strings.
Both the traditional ways to paste and quote (`a/**/b`, `"a"`) and ISO C's (`##`, `#`) work.
"""

from functools import lru_cache
from typing import Final, final

from fortflow.source.patterns import Pattern
from fortflow.source.problems import PreprocessorError

# Stands where a directive had a C comment. No file holds a NUL, so it cannot be mistaken.
C_COMMENT: Final = "\0"

_HEAD: Final = Pattern(r"[\s\0]*([A-Za-z_]\w*)(\([^)]*\)?)?")
_PARAMETER: Final = Pattern(r"[A-Za-z_]\w*")
_TOKEN: Final = Pattern(r"(?s)\w+|##|\s+|.")
_VARIADIC: Final = "__VA_ARGS__"


@final
class Slot:
    """A place in a body for an argument, and the text that comes before it."""

    def __init__(self, before: str, index: int, quote: str, pasted: bool) -> None:
        self.before = before
        self.index = index
        self.quote = quote  # of the string that it stands in
        self.pasted = pasted  # to a neighbour, so that the argument is not expanded first


@final
class Macro:
    def __init__(self, name: str) -> None:
        self.name = name
        self.text = name  # its whole definition
        self.arity = -1  # for an object-like macro
        self.variadic = False
        self.slots: list[Slot] = []
        self.tail = ""  # what follows the last slot
        self.busy = False  # it is being expanded, and so stands for itself

    def copy(self) -> "Macro":
        macro = Macro(self.name)
        macro.text, macro.arity, macro.variadic = self.text, self.arity, self.variadic
        macro.slots, macro.tail = self.slots, self.tail
        return macro


def parse_definition(text: str) -> Macro:
    """Read what follows `#define`."""
    return _parsed(text).copy()


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Macro:
    """Every file that includes a header has the same ones, in each of its readings."""
    head = _HEAD.get().match(text)
    if head is None:
        raise PreprocessorError("a macro's name must be an identifier")
    macro = Macro(head.group(1))
    macro.text = " ".join(text.split())
    parameters: dict[str, int] = {}
    if head.group(2):
        parameters = _parse_parameters(macro, head.group(2).replace(C_COMMENT, " "))
    _parse_body(macro, parameters, text[head.end() :].strip(" \t" + C_COMMENT))
    return macro


def _parse_parameters(macro: Macro, text: str) -> dict[str, int]:
    names = [name.strip() for name in text[1:-1].split(",")] if text[1:-1].strip() else []
    if names and names[-1].endswith("..."):
        macro.variadic = True
        names[-1] = names[-1][:-3].strip() or _VARIADIC
    parameters = {name: i for i, name in enumerate(names) if _PARAMETER.get().fullmatch(name)}
    if not text.endswith(")") or len(parameters) != len(names):
        raise PreprocessorError(f"bad parameter list for the macro '{macro.name}'")
    macro.arity = len(names)
    return parameters


def _parse_body(macro: Macro, parameters: dict[str, int], body: str) -> None:
    if not parameters and "##" not in body and C_COMMENT not in body:
        macro.tail = body
        return
    literal: list[str] = []  # the tokens since the last slot
    quote = ""
    joint = ""  # the pasting token just passed
    for token in _TOKEN.get().findall(body):
        if not quote and token in ("##", C_COMMENT):
            if token == "##":
                _drop_blank(literal)
            if macro.slots and not literal:
                macro.slots[-1].pasted = True
            joint = token
            continue
        if joint == "##" and token.isspace():
            continue
        if token not in parameters:
            if token in ("'", '"') and quote in ("", token):
                quote = "" if quote else token
            literal.append(token)
        elif not quote and "".join(literal[-2:]).rstrip().endswith("#"):
            _drop_blank(literal)
            macro.slots.append(Slot("".join(literal[:-1]) + '"', parameters[token], '"', False))
            literal = ['"']
        else:
            macro.slots.append(Slot("".join(literal), parameters[token], quote, joint != ""))
            literal = []
        joint = ""
    macro.tail = "".join(literal)


def _drop_blank(tokens: list[str]) -> None:
    if tokens and tokens[-1].isspace():
        tokens.pop()
