"""Symbols, scopes and types: the data that declarations build and name lookup reads."""

from collections.abc import Mapping
from typing import Final, final

from fortflow.records import UNKNOWN_DIALECT, Dialect, ModuleInterface, Target
from fortflow.semantics.intrinsics import Intrinsic
from fortflow.source.branches import Branch
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import Expr, TypeSpec
from fortflow.syntax.statements import Assignment, Directive, Entry, MissingInclude

# Kinds of symbol.
VARIABLE: Final = 0  # also a typed name that only its use shows to be a function
CONSTANT: Final = 1
PROCEDURE: Final = 2
GENERIC: Final = 3
TYPE: Final = 4
NAMELIST: Final = 5
STATEMENT_FUNCTION: Final = 6
UNKNOWN: Final = 7  # declared somewhere that we cannot see

# Bits of `Symbol.attributes`.
DUMMY: Final = 1 << 0
RESULT: Final = 1 << 1
INTENT_IN: Final = 1 << 2
INTENT_OUT: Final = 1 << 3
OPTIONAL: Final = 1 << 4
VALUE: Final = 1 << 5
ALLOCATABLE: Final = 1 << 6
POINTER: Final = 1 << 7
TARGET: Final = 1 << 8
SAVE: Final = 1 << 9
VOLATILE: Final = 1 << 10
ASYNCHRONOUS: Final = 1 << 11
COARRAY: Final = 1 << 12
EXTERNAL: Final = 1 << 13
INTRINSIC: Final = 1 << 14
PARAMETER: Final = 1 << 15
NOPASS: Final = 1 << 16
DEFERRED: Final = 1 << 17
NON_OVERRIDABLE: Final = 1 << 18
AUTOMATIC: Final = 1 << 19
BIND: Final = 1 << 20
POINTEE: Final = 1 << 21  # of a Cray pointer
ASSOCIATE: Final = 1 << 22
DEFINED: Final = 1 << 23  # a procedure whose body follows CONTAINS
SEPARATE: Final = 1 << 24  # a separate module procedure
TYPE_PARAMETER: Final = 1 << 25
INITIALISED: Final = 1 << 26
PROTECTED: Final = 1 << 27
CONTIGUOUS: Final = 1 << 28
THREADPRIVATE: Final = 1 << 29
ON_DEVICE: Final = 1 << 30  # by a directive that declares, or an attribute of CUDA Fortran
VARIANT: Final = 1 << 31  # DECLARE VARIANT may send a call of it to another procedure

# Bits of `Symbol.varies`: how its own declarations differ between configurations.
ABSENT: Final = 1  # some configurations that have its scope do not declare it
OTHER_TYPE: Final = 2  # its type, kind or length
OTHER_BOUNDS: Final = 4
OTHER_RANK: Final = 8
OTHER_ATTRIBUTES: Final = 16  # or the COMMON or EQUIVALENCE that it is in
OTHER_VALUE: Final = 32
OTHER_MEANING: Final = 64  # another procedure or kind of thing, other dummies, other specifics
ANY_VARIATION: Final = 127
OTHER_MEMBERS: Final = 128  # of a type: one of its components or bindings varies

# Kinds of scope.
MODULE_SCOPE: Final = 0
ROUTINE_SCOPE: Final = 1
INTERFACE_SCOPE: Final = 2
CONSTRUCT_SCOPE: Final = 3
MISSING_SCOPE: Final = 4

ANY_RANK: Final = -1  # unknown, or assumed
NO_TYPE: Final = ""  # the base of a type that is not known
DERIVED: Final = "type"
UNLIMITED: Final = "*"
NO_BUILDS: Final[list[int]] = []


@final
class Type:
    """A derived type from a missing module has no `derived`.

    `kind` is 0 where it is not known or varies, so equal numbers do not make one kind: compare
    with `kinds.same_kind`.
    """

    def __init__(
        self,
        base: str,
        kind: int,
        derived: "DerivedType | None" = None,
        polymorphic: bool = False,
        name: str = "",
    ) -> None:
        self.base = base
        self.kind = kind
        self.derived = derived
        self.polymorphic = polymorphic
        self.name = name  # the key of a derived type
        # At most one of these two says what a kind of 0 is.
        self.by_build = NO_BUILDS  # its value in each of `kinds.USUAL_BUILDS`
        self.origin = ""  # the key of what gives it; with blanks, the widest of several
        self.varies = False  # another configuration may give another type altogether


UNKNOWN_TYPE: Final = Type(NO_TYPE, 0)
DEFAULT_INTEGER: Final = Type("integer", 4)
DEFAULT_REAL: Final = Type("real", 4)
DEFAULT_LOGICAL: Final = Type("logical", 4)
DEFAULT_CHARACTER: Final = Type("character", 1)
DOUBLE: Final = Type("real", 8)


@final
class Defaults:
    """The types that are written without a kind."""

    def __init__(self, integer: Type, logical: Type, real: Type, double: Type) -> None:
        self.integer = integer
        self.logical = logical
        self.real = real
        self.double = double


@final
class Symbol:
    def __init__(self, name: str, kind: int, scope: "Scope") -> None:
        self.name = name
        self.kind = kind
        self.scope = scope
        self.attributes = 0  # those that any configuration gives it
        self.varies = 0
        self.rank = 0
        self.spec: TypeSpec | None = None
        self.shape: list[Expr] | None = None
        self.length: Expr | None = None
        self.initial: Expr | None = None
        self.type: Type | None = None  # remembered by `constants.type_of`
        self.more: Details | None = None

    def details(self) -> "Details":
        if self.more is None:
            self.more = Details()
        return self.more

    def key(self) -> str:
        """Return a name that means this symbol in the whole program."""
        return f"{self.scope.key}::{self.name}"


@final
class Details:
    """What few symbols have."""

    def __init__(self) -> None:
        self.unit: Unit | None = None  # a procedure's body or interface
        self.entry: Entry | None = None
        self.stub = ""  # its text, until it is needed
        self.inner: Scope | None = None
        self.members: list[str] = []  # the specifics of a generic, or the names in a namelist
        self.generic = False
        self.calls = 0  # these two are for `specifics.members_to_match`
        self.specifics: Specifics | None = None
        self.derived: DerivedType | None = None
        self.intrinsic: Intrinsic | None = None
        self.interface = ""  # what a binding stands for, or the Cray pointer of a pointee
        self.selector: Expr | None = None  # of an associate name, in the host of its scope
        self.passed = ""
        self.binding = ""
        self.guards: list[Branch | None] = []  # the branches that declare one that is ABSENT
        self.sometimes_allocatable = False  # and no other attribute of it varies
        self.varies = -1  # remembered by `varying_types.variation`
        self.evaluated = False
        self.value: int | None = None


@final
class Specifics:
    """Sets of the specifics of a generic. Bit n is for `Details.members[n]`."""

    def __init__(self) -> None:
        self.always = 0  # those that every call is matched against
        self.by_dummy: dict[tuple[str, str], int] = {}  # by its position or name, and its type


@final
class DerivedType:
    def __init__(self, name: str, scope: "Scope", parent_name: str) -> None:
        self.name = name
        self.scope = scope
        self.key = f"{scope.key}::{name}"
        self.parent_name = parent_name
        self.components: dict[str, Symbol] = {}
        self.bindings: dict[str, Symbol] = {}
        self.finals: list[str] = []
        self.incomplete = False  # it may have members that we cannot see
        self.lineage: list[DerivedType] | None = None  # itself, then its ancestors
        self.traits = -1
        self.varies = -1  # remembered by `varying_types.type_variation`


@final
class Scope:
    """The names of one unit or construct. `key` is unique in a valid program."""

    def __init__(self, kind: int, key: str, host: "Scope | None", library: "Library") -> None:
        self.kind = kind
        self.key = key
        self.host = host
        self.library = library
        self.file: str = "" if host is None else host.file
        self.dialect: Dialect = UNKNOWN_DIALECT if host is None else host.dialect
        self.defaults: Defaults | None = None  # remembered by `kinds.defaults`
        self.unit: Unit | None = None
        self.header: Unit | None = None  # what lists its arguments: the unit, or its interface
        self.interface: Scope | None = None  # that of the interface, if the header is there
        self.symbols: dict[str, Symbol] = {}
        self.found: dict[str, Symbol | None] = {}  # remembered by `lookup.find`
        self.visible: dict[str, list[Symbol]] = {}  # remembered by `lookup.visible`
        self.supplies: dict[str, Supply] = {}  # remembered by `variation`
        self.imports: dict[str, list[tuple[str, str]]] = {}  # local name: module and its name
        self.wildcards: list[str] = []  # modules used without ONLY
        self.renamed: set[tuple[str, str]] = set()  # what those do not give under its own name
        self.reach: Reach | None = None  # these two are remembered by `wildcards`
        self.offer: Reach | None = None
        self.access: dict[str, bool] = {}  # name: whether it is public
        self.private = False
        self.implicit: dict[str, TypeSpec] = {}
        self.implicit_none = False
        self.host_names: set[str] | None = None  # all that IMPORT lets through; None for all
        self.saves_all = False
        self.open = False  # it may have declarations that we cannot see
        self.lacks_only_mpi = False  # if so, they are all in MPI's header
        self.doubtful: set[str] = set()  # names in declarations that could not be parsed
        self.listed: set[str] | None = None  # the members of its namelists
        self.commons: dict[str, list[Symbol]] = {}
        self.equivalences: list[list[Expr]] = []
        self.layout: dict[str, Extent] | None = None
        self.free: set[str] | None = None  # remembered by `lookup.resolve`
        self.inside: set[str] | None = None  # remembered by `body_names.is_named_inside`
        self.new_names: dict[str, list[str]] | None = None  # remembered by `naming.new_names`
        self.formulas: dict[str, Assignment] | None = None  # what may be statement functions
        self.other_formulas: list[Assignment] | None = None  # of the same names, by cpp's choice
        self.unseen: list[MissingInclude] | None = None  # remembered by `unseen_declarations`
        self.fixed = False
        self.guards: Guards | None = None  # where its declarations depend on the configuration
        self.directives: list[Directive] = []  # those of its specification part

    def declare(self, name: str) -> Symbol:
        symbol = self.symbols.get(name)
        if symbol is None:
            symbol = self.symbols[name] = Symbol(name, VARIABLE, self)
        return symbol

    def may_hide(self, name: str) -> bool:
        """Tell whether a declaration that we cannot see may be of this name."""
        return self.open and (not self.lacks_only_mpi or "mpi" in name[:4])

    def owner(self) -> "Scope":
        """Return the scope of the unit that this one is, or is a construct of."""
        scope = self
        while scope.kind == CONSTRUCT_SCOPE and scope.host is not None:
            scope = scope.host
        return scope


@final
class Reach:
    """The modules whose names arrive through USE without ONLY, however indirectly."""

    def __init__(self, used: list[Scope]) -> None:
        self.used = used  # the module of each of `Scope.wildcards`
        self.renamed: set[str] = set()  # the names in `Scope.renamed`
        self.modules = 0  # bit n is for `Library.used_whole[n]`
        self.is_open = False  # one of them may declare any name
        self.before_open = 0  # those that a search meets no later than the first such one
        self.is_guarded = False  # one of them, or a USE on the way, is in a cpp branch
        self.has_cycle = False  # if so, the sets are incomplete


@final
class Guards:
    """What differs between configurations in a scope, beside `Symbol.varies`."""

    def __init__(self) -> None:
        # By local name, module, and the name in that module.
        self.uses: dict[tuple[str, str, str], list[Branch | None]] = {}
        self.letters = ""  # those whose IMPLICIT rule varies
        self.access: set[str] = set()  # the names that are public in only some


@final
class Supply:
    """All that a name may mean in a scope, apart from its host."""

    def __init__(self) -> None:
        self.symbols: list[Symbol] = []
        self.guards: list[list[Branch | None]] = []  # the branches that supply each
        self.origin = ""  # the first name on the way at which it varies


@final
class Extent:
    """The bytes of a COMMON block or an EQUIVALENCE group that a variable lies in.

    Where they depend on default kinds that are not known, `low` and `high` enclose those of
    every build, and only the methods tell what two variables share.
    """

    def __init__(self, block: str, low: int, high: int, exact: bool) -> None:
        self.block = block
        self.low = low
        self.high = high  # past the last byte; `FAR` if unknown
        self.exact = exact  # it fills them
        self.by_build: list[Extent] | None = None  # one for each of `kinds.USUAL_BUILDS`

    def in_build(self, build: int) -> "Extent":
        return self if self.by_build is None else self.by_build[build]

    def overlaps(self, other: "Extent") -> bool:
        if self.block != other.block or self.low >= other.high or other.low >= self.high:
            return False
        builds = self.by_build or other.by_build
        if builds is None:
            return True
        return any(self.in_build(n).overlaps(other.in_build(n)) for n in range(len(builds)))

    def covers(self, other: "Extent") -> bool:
        builds = self.by_build or other.by_build
        if builds is not None:
            return all(self.in_build(n).covers(other.in_build(n)) for n in range(len(builds)))
        inside = self.low <= other.low and other.high <= self.high
        return self.exact and self.block == other.block and inside


FAR: Final = 1 << 60


@final
class Library:
    """The interfaces of a program's modules, and the scopes built from them so far."""

    def __init__(
        self, interfaces: Mapping[str, list[tuple[str, ModuleInterface]]], every_build: bool = False
    ) -> None:
        self.every_build = every_build  # answers must hold however the files are built
        self.interfaces = interfaces  # by name, each with its file
        self.scopes: dict[tuple[str, str], Scope] = {}  # by name and file
        self.subtypes: dict[str, list[DerivedType]] | None = None
        self.asked_for_subtypes = False
        self.has_guards = False  # some scope has
        self.used_whole: list[Scope] = []  # these three are remembered by `wildcards`
        self.mentions: dict[str, int] = {}
        self.lacking_mpi = 0
        self.targets: dict[str, list[Target]] = {}  # remembered by `sites.shared_targets`
        self.depth = 0  # of constants that wait for other constants
