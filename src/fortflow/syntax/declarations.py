"""Specification statements and program units."""

from typing import Final, final

from fortflow.records import UNKNOWN_DIALECT
from fortflow.source.lines import Line
from fortflow.syntax.expressions import Expr, Name, TypeSpec
from fortflow.syntax.statements import Block, Entry, Opaque, Stmt

# Kinds of unit.
MODULE: Final = "module"
SUBMODULE: Final = "submodule"
PROGRAM: Final = "program"
SUBROUTINE: Final = "subroutine"
FUNCTION: Final = "function"
MODULE_PROCEDURE: Final = "module procedure"  # the short form of a separate module procedure
BLOCK_DATA: Final = "block data"


@final
class Entity:
    """One declared name.

    A bound in `shape` is a value (the upper bound), a `Range` or a `Mark`. A generic
    specification is named like `operator(==)`, `operator(.x.)`, `assignment(=)` or
    `read(formatted)`, here and everywhere, and a COMMON block like `/name/`.
    """

    def __init__(self, name: Name) -> None:
        self.name = name
        self.shape: list[Expr] | None = None
        self.coshape: list[Expr] | None = None
        self.length: Expr | None = None  # the 8 of `c*8`
        self.initial: Expr | None = None  # after `=` or `=>`; `/1, 2/` is an array constructor


@final
class Declaration(Stmt):
    """A type declaration, a PROCEDURE declaration, or without a type, an attribute statement.

    PARAMETER, DIMENSION, SAVE, PUBLIC and their like are attribute statements; a bare SAVE,
    PUBLIC or PRIVATE has no entities. An ENUMERATOR has the type `integer` and the
    attributes `parameter` and `enumerator`.

    Attributes are lower-case words without their brackets (`bind`, `pass`), except that an
    intent is `in`, `out` or `inout`, and DIMENSION, CODIMENSION and RANK go into the fields.
    """

    def __init__(
        self, line: Line, type: TypeSpec | None, attributes: list[str], entities: list[Entity]
    ) -> None:
        self.line = line
        self.type = type
        self.attributes = attributes
        self.entities = entities
        self.shape: list[Expr] | None = None
        self.coshape: list[Expr] | None = None
        self.rank: Expr | None = None
        self.passed = ""  # the dummy in PASS(dummy)
        self.binding = ""  # the NAME= of BIND, where that is a literal


@final
class Use(Stmt):
    def __init__(
        self, line: Line, module: str, nature: str, only: bool, items: list[tuple[Name, str]]
    ) -> None:
        self.line = line
        self.module = module
        self.nature = nature  # `intrinsic`, `non_intrinsic` or empty
        self.only = only
        self.items = items  # the local name, and the name in the module


@final
class Import(Stmt):
    def __init__(self, line: Line, mode: str, names: list[Name]) -> None:
        self.line = line
        self.mode = mode  # `only`, `none`, `all` or empty
        self.names = names


@final
class Implicit(Stmt):
    """IMPLICIT. Each rule has its letters spelled out. IMPLICIT NONE has no rules."""

    def __init__(self, line: Line, rules: list[tuple[TypeSpec, str]], no_types: bool) -> None:
        self.line = line
        self.rules = rules
        self.no_types = no_types  # false for IMPLICIT NONE (EXTERNAL)


@final
class Grouping(Stmt):
    """COMMON or NAMELIST. Blank COMMON has the empty name."""

    def __init__(self, line: Line, verb: str, groups: list[tuple[Name, list[Entity]]]) -> None:
        self.line = line
        self.verb = verb
        self.groups = groups


@final
class Equivalence(Stmt):
    def __init__(self, line: Line, sets: list[list[Expr]]) -> None:
        self.line = line
        self.sets = sets


@final
class Data(Stmt):
    """DATA, always among the declarations. A repeat `n*v` is an `Operation` with `*`."""

    def __init__(self, line: Line, objects: list[Expr], values: list[Expr]) -> None:
        self.line = line
        self.objects = objects
        self.values = values


@final
class CrayPointer(Stmt):
    def __init__(self, line: Line, pairs: list[tuple[Name, Entity]]) -> None:
        self.line = line
        self.pairs = pairs


@final
class Binding(Stmt):
    """A `procedure`, `generic` or `final` statement in a type, an interface or a scope.

    Each item is a name and what it stands for. `procedure :: a => b, c` gives (a, [b]) and
    (c, [c]); `generic :: g => a, b` gives (g, [a, b]). MODULE PROCEDURE is `procedure`.
    """

    def __init__(
        self, line: Line, verb: str, attributes: list[str], items: list[tuple[Name, list[Name]]]
    ) -> None:
        self.line = line
        self.verb = verb
        self.attributes = attributes
        self.items = items
        self.interface: Name | None = None  # of a deferred binding
        self.passed = ""


@final
class TypeDefinition(Stmt):
    """TYPE ... END TYPE. A bare PRIVATE or SEQUENCE is a member with no entities."""

    def __init__(self, line: Line, name: Name, attributes: list[str], parent: Name | None) -> None:
        self.line = line
        self.name = name
        self.attributes = attributes
        self.parent = parent
        self.members: list[Stmt] = []  # `Declaration`, `Binding`, `Opaque` or `MissingInclude`
        self.end = line


@final
class Enumeration(Stmt):
    """ENUM or ENUMERATION TYPE, with its ENUMERATOR statements."""

    def __init__(self, line: Line, name: Name | None) -> None:
        self.line = line
        self.name = name
        self.attributes: list[str] = []  # `bind`, `public` or `private`
        self.members: list[Stmt] = []
        self.end = line


@final
class Interface(Stmt):
    def __init__(self, line: Line, name: Name | None, abstract: bool) -> None:
        self.line = line
        self.name = name
        self.abstract = abstract
        self.members: list[Stmt] = []  # `Unit`, `Binding`, `Opaque` or `MissingInclude`
        self.end = line


@final
class Unit(Stmt):
    """A program unit, a contained procedure or an interface body.

    `lines[first:stop]` of its `Tree` are all its statements, from `line` to `end`. A main
    program without a PROGRAM statement is named `main`, and `line` is its first statement.
    """

    def __init__(self, line: Line, kind: str, name: Name) -> None:
        self.line = line
        self.kind = kind
        self.name = name
        self.prefixes: list[str] = []  # `pure`, `elemental`, `module` and so on
        self.type: TypeSpec | None = None
        self.dummies: list[Name] = []  # `*` is a name too
        self.result: Name | None = None
        self.binding = ""  # the C name under BIND(C): NAME= if it is a literal, or else the name
        self.bind: list[Expr] = []  # the bracket of its BIND: C, and perhaps NAME=
        self.ancestor = ""  # a submodule's module
        self.parent = ""  # a submodule's parent submodule, or empty
        self.declarations: list[Stmt] = []
        self.body: list[Stmt] = []
        self.entries: list[Entry] = []  # these are in the body too
        self.blocks: dict[int, Block] = {}  # and so are these, at these positions
        self.dividers: list[Line] = []  # its CONTAINS; each cpp branch may have its own
        self.contains: list[Unit] = []
        self.unseen: list[Stmt] = []  # each `MissingInclude` after CONTAINS
        self.end = line  # END; its label can be jumped to
        self.branch = line.branch  # the innermost that holds all of it
        self.first = 0
        self.stop = 0
        self.irregular = False  # its constructs did not match, so the body's nesting is a guess
        self.loose = False  # another configuration nests its statements otherwise
        self.split = False  # and that changes the scope of some, or whether they are masked
        self.readings: dict[Line, list[Stmt]] = {}  # what else each line that VARIES may say


@final
class Tree:
    """The units of one file."""

    def __init__(self, lines: list[Line], units: list[Unit], opaque: list[Opaque]) -> None:
        self.lines = lines
        self.units = units
        self.opaque = opaque  # all of them, in order
        self.dialect = UNKNOWN_DIALECT
        self.implied_dos: set[Line] = set()  # those with one in an array constructor
        self.parenthesised: set[Line] = set()  # those with a designator alone in parentheses
