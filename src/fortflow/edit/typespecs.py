"""Writes types and attributes for new declarations.

Invariant: a kind or a type name is never evaluated, so the copy holds wherever its names do.
"""

from collections.abc import Callable
from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import implicit_rule
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import CHARACTER, Expr, TypeSpec

Case = Callable[[str], str]  # as `Writer.word`

_ATTRIBUTES: Final = {
    sym.PARAMETER: "parameter",
    sym.ALLOCATABLE: "allocatable",
    sym.POINTER: "pointer",
    sym.CONTIGUOUS: "contiguous",
    sym.TARGET: "target",
    sym.VOLATILE: "volatile",
    sym.ASYNCHRONOUS: "asynchronous",
}


def spec_of(symbol: Symbol) -> TypeSpec:
    """Return the type that a declaration or an IMPLICIT rule gives, or else the default one."""
    spec = symbol.spec or implicit_rule(symbol.scope, symbol.name)[1]
    return spec or TypeSpec(type_of(symbol).base)


def can_write(spec: TypeSpec) -> bool:
    return not spec.parameters and spec.base not in ("typeof", "classof", "procedure")


def spec_text(spec: TypeSpec, word: Case, part: Callable[[Expr], str], length: str = "") -> str:
    """Return a type that `can_write` allows. `part` gives the text of its name or its kind."""
    if spec.base in ("type", "class"):
        return f"{word(spec.base)}({'*' if spec.name is None else part(spec.name)})"
    kind = "" if spec.kind is None else part(spec.kind)
    if spec.base == CHARACTER:
        return character_text(word, length, kind)
    return word(spec.base) + (f"({kind})" if kind else f"*{spec.size}" if spec.size else "")


def character_text(word: Case, length: str, kind: str) -> str:
    parts = [f"{word(key)}={value}" for key, value in (("len", length), ("kind", kind)) if value]
    return word(CHARACTER) + (f"({', '.join(parts)})" if parts else "")


def attribute_words(attributes: int, word: Case) -> list[str]:
    """Return the keywords for those of these bits that any variable or constant can have."""
    return [word(text) for bit, text in _ATTRIBUTES.items() if attributes & bit]


def deferred_shape(rank: int) -> str:
    """Return `(:, :)` and the like, or nothing for a scalar."""
    return f"({', '.join(':' * rank)})" if rank else ""


def initialiser(symbol: Symbol, value: str) -> str:
    """Return what follows an entity to give it a value, which may be written as `/1, 2/`."""
    if value.startswith("/"):
        value = f"({value})" if symbol.rank else value.strip("/ ")
    return f" {'=>' if symbol.attributes & sym.POINTER else '='} {value}"
