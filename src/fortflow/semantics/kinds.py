"""Default kinds, and how two kinds compare across the builds of a program.

Invariant: `SAME` and `DIFFERENT` hold in every build that the view covers. A question takes a
default that is not known to be the usual one. The view of every configuration allows each of
`USUAL_BUILDS`, and takes the files that leave it open to be built alike.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Defaults, Scope, Type
from fortflow.syntax.expressions import INTEGER, LOGICAL, REAL

# How two kinds compare.
DIFFERENT: Final = 0
VARIES: Final = 1  # or is not known
SAME: Final = 2

# The kinds of default REAL, DOUBLE PRECISION and default INTEGER. The first is the usual one.
USUAL_BUILDS: Final = [(4, 8, 4), (8, 8, 4), (8, 16, 4), (4, 8, 8), (8, 8, 8), (8, 16, 8)]
GIVE_FLAGS: Final = "say how the file is built, with `flags` in fortflow.toml"

_defaults: Final[dict[tuple[int, int, int, bool], Defaults]] = {
    (0, 0, 0, False): Defaults(
        sym.DEFAULT_INTEGER, sym.DEFAULT_LOGICAL, sym.DEFAULT_REAL, sym.DOUBLE
    )
}


def defaults(scope: Scope) -> Defaults:
    found = scope.defaults
    if found is None:
        dialect, every_build = scope.dialect, scope.library.every_build
        key = (dialect.real_kind, dialect.double_kind, dialect.integer_kind, every_build)
        found = _defaults.get(key)
        if found is None:
            found = _defaults[key] = make_defaults(key[0], key[1], key[2], every_build)
        scope.defaults = found
    return found


def make_defaults(real: int, double: int, integer: int, every_build: bool) -> Defaults:
    builds = USUAL_BUILDS if every_build else USUAL_BUILDS[:1]
    integers = [integer or build[2] for build in builds]
    return Defaults(
        from_builds(INTEGER, integers),
        from_builds(LOGICAL, integers),
        from_builds(REAL, [real or build[0] for build in builds]),
        from_builds(REAL, [double or (8 if real == 4 else build[1]) for build in builds]),
    )


def same_defaults(scope: Scope, other: Scope) -> bool:
    """Tell whether text that moves from one scope to the other keeps its kinds."""
    ours, theirs = defaults(scope), defaults(other)
    return (
        same_kind(ours.integer, theirs.integer)
        and same_kind(ours.real, theirs.real)
        and same_kind(ours.double, theirs.double)
    )


def default_type(base: str, scope: Scope) -> Type:
    """Return what the name of an intrinsic type means without a kind."""
    given = defaults(scope)
    if base == REAL:
        return given.real
    if base == INTEGER:
        return given.integer
    if base == LOGICAL:
        return given.logical
    if base == "double precision":
        return given.double
    if base == "complex" or base == "double complex":
        return with_base("complex", given.real if base == "complex" else given.double)
    return sym.DEFAULT_CHARACTER if base == "character" else Type(base, 4)


def from_builds(base: str, kinds: list[int]) -> Type:
    if min(kinds) == max(kinds):
        return Type(base, kinds[0])
    type = Type(base, 0)
    type.by_build = kinds
    return type


def from_origin(base: str, origin: str) -> Type:
    type = Type(base, 0)
    type.origin = origin
    return type


def with_base(base: str, like: Type) -> Type:
    """Return the intrinsic type that has another's kind."""
    type = Type(base, like.kind)
    type.by_build, type.origin = like.by_build, like.origin
    return type


def kind_in(type: Type, build: int) -> int:
    """Return the kind in one of `USUAL_BUILDS`, or 0 if it is not known there."""
    return type.by_build[build] if type.by_build else type.kind


def kind_range(type: Type) -> tuple[int, int]:
    """Return the least and the greatest kind that it may have, or zeros if they are not known."""
    return (min(type.by_build), max(type.by_build)) if type.by_build else (type.kind, type.kind)


def is_no_wider(one: Type, other: Type) -> bool:
    return same_kind(widest(other.base, one, other), other)


def kind_key(type: Type) -> str:
    """Return a text that only kinds that are `SAME` share, or "" if nothing is known of it."""
    if type.kind:
        return str(type.kind)
    return type.origin or ",".join([str(kind) for kind in type.by_build])


def compare_kinds(one: Type, other: Type) -> int:
    """Return `SAME`, `DIFFERENT` or `VARIES`. The bases take no part in it."""
    if one.kind and other.kind:
        return SAME if one.kind == other.kind else DIFFERENT
    if not (one.kind or one.by_build) or not (other.kind or other.by_build):
        return SAME if one.origin and one.origin == other.origin else VARIES
    equal = [kind_in(one, n) == kind_in(other, n) for n in range(len(USUAL_BUILDS))]
    return SAME if all(equal) else VARIES if any(equal) else DIFFERENT


def same_kind(one: Type, other: Type) -> bool:
    return compare_kinds(one, other) == SAME


def same_type(one: Type, other: Type) -> bool:
    """Tell whether two declared types and their kinds certainly agree, lengths and CLASS aside."""
    if one.base != other.base or one.name != other.name or one.base == sym.NO_TYPE:
        return False
    if one.varies or other.varies:
        return one.origin != "" and one.origin == other.origin
    return one.base == sym.DERIVED or one.base == sym.UNLIMITED or same_kind(one, other)


def widest(base: str, one: Type, other: Type) -> Type:
    """Return the type that has the larger of two kinds, as an operation on them does."""
    if one.kind and other.kind:
        return Type(base, max(one.kind, other.kind))
    left, right = kind_key(one), kind_key(other)
    if not left or not right:
        return Type(base, 0)
    if one.origin or other.origin:
        return from_origin(base, " ".join(sorted(set(left.split() + right.split()))))
    builds = range(len(USUAL_BUILDS))
    return from_builds(base, [max(kind_in(one, n), kind_in(other, n)) for n in builds])


def default_name(type: Type, scope: Scope) -> str:
    """Return the words, such as `double precision`, that alone give this type there, or ""."""
    for name in (type.base, "double precision"):
        if type.base != sym.DERIVED and same_type(type, default_type(name, scope)):
            return name
    return ""


def why_kinds_vary(types: list[Type]) -> str:
    """Return the end of a refusal that turns on these kinds, with what the user can do."""
    keys = [key for type in types for key in type.origin.split() if "::" in key]
    if keys:
        name = keys[0].rpartition("::")[2]
        return (
            f"the kind that {name} gives is not the same in every build, or is not known; "
            "use one kind parameter for both, or add its module"
        )
    if any(type.by_build for type in types):
        return f"the default kinds decide that; {GIVE_FLAGS}"
    return "a kind is not known; add its module"
