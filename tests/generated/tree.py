"""A generated program: Fortran text, with nodes for its tracing copy and for the shrinker.

Invariant: a tree stays legal when statements are taken out of it, except that it may then read what
was never set. The tracing copy reports that.

*Parts* are a string, a number, a node, or a tuple or list of parts. A cpp line inside a
statement has a newline on each side.
"""

from dataclasses import dataclass, field

TARGETS = "targets"  # the one storage class of all that a pointer or a TARGET dummy may reach
OUTPUT = "output"  # the storage class that PRINT writes
FINAL = "final"
SWITCHES = ("USE_A", "USE_B")  # a configuration defines some of these macros

# The *sorts* of variable. An actual has the sort of its dummy.
INTEGER, REAL, TEXT = "integer", "real", "character"
STRUCTURE, OBJECT, HANDLE = "type(rec)", "object", "type(handle)"
NUMBERS = (INTEGER, REAL)
DATA = (*NUMBERS, TEXT)


@dataclass(eq=False)
class Variable:
    """A variable, a component or an associate name. Two may overlap only if `storage` is equal."""

    name: str
    bounds: tuple = ()  # the (low, high) that each dimension has in every run
    attributes: tuple = ()
    shape: str = ""  # as declared
    type: str = "integer"  # as declared; a namelist group has none
    sort: str = ""  # by default its type
    length: int = 0  # that a string has at least, in every run
    suffix: str = ""  # what follows the subscripts, as in `r(i)%a`
    initial: str = ""
    value: int | None = None  # what it always holds, if it is a size
    mode: str = ""  # what is done to a dummy, whatever its INTENT says: in, out or inout
    owner: object = None  # the procedure or module that declares it
    parent: "Variable | None" = None  # its structure, or its selector
    components: list = field(default_factory=list)
    extension: list = field(default_factory=list)  # the components that only SELECT TYPE shows
    needs: list = field(default_factory=list)  # the variables, types and procedures that it names
    specification: str = ""  # its COMMON, EQUIVALENCE, DATA or NAMELIST statement
    formula: object = ""  # the parts that define it, if it is a statement function
    guard: str = ""  # the `#if` line that its declaration stands under
    rival: dict | None = None  # the fields that differ in the declaration under `#else`
    setup: list = field(default_factory=list)  # statements that run first, if it is ever named
    report: list = field(default_factory=list)  # and those that run last
    storage: object = None
    status: object = None  # the storage class of its association, or of its dynamic type

    def __post_init__(self):
        self.sort = self.sort or self.type
        if self.has("pointer"):
            self.storage, self.status = TARGETS, self.parent.storage if self.parent else self
        elif self.parent:
            self.storage = self.parent.storage
        elif self.storage is None:
            self.storage = TARGETS if self.has("target") else self

    def has(self, attribute):
        return attribute in self.attributes

    @property
    def is_saved(self):
        return bool(self.initial) or self.specification.startswith("data")

    @property
    def is_deferred(self):
        return self.sort == TEXT and self.has("allocatable")

    @property
    def is_associate_name(self):
        whole = self.parent
        return whole is not None and self not in whole.components + whole.extension

    @property
    def root(self):
        return self.parent.root if self.parent else self

    @property
    def extents(self):
        return tuple(high - low + 1 for low, high in self.bounds)


@dataclass(eq=False)
class DerivedType(Variable):
    """It is declared, named and imported as a variable is. It needs its parent type first."""

    lines: tuple = ()  # that declare its components
    bindings: list = field(default_factory=list)  # procedures


@dataclass(eq=False)
class Ref:
    """A designator. Alone, it is not traced."""

    variable: Variable
    subscripts: tuple = ()
    writes: tuple = ()  # the storage classes that the statement may change through it
    substring: tuple = ()


@dataclass(eq=False)
class Unseen:
    """Designators that a namelist group or a statement function stands for. They have no text."""

    refs: list


@dataclass(eq=False)
class Read:
    """The value of a designator. The tracing copy logs which write supplied it."""

    ref: Ref
    moved_to: str = ""  # where the tracing copy finds that value, if it is no longer there


@dataclass(eq=False)
class Tagged:
    """A value that `ref` writes, or a temporary. The tracing copy marks it with where and when."""

    ref: Ref | None
    value: object


@dataclass(eq=False)
class Value:
    """A scalar expression that a constant could replace."""

    parts: object
    constant: object = 1


@dataclass(eq=False)
class Either:
    """Text that differs between the program and its tracing copy."""

    plain: object = ""
    traced: object = ""


@dataclass(eq=False)
class Macro:
    """A use of a macro. The tracing copy does not log where the designators in its bodies stand."""

    bodies: tuple  # if two, the first is under the guard and the second under `#else`
    guard: str = ""


@dataclass(eq=False)
class Call:
    procedure: "Procedure"
    actuals: dict  # by dummy, in the order of the text: a Ref is passed by reference
    positional: int  # how many have no keyword
    through: Ref | None = None  # a dummy procedure or a procedure pointer
    bound: bool = False  # it goes through the binding of its first actual
    by_entry: bool = False


@dataclass(eq=False)
class Line:
    parts: object
    label: int = 0


@dataclass(eq=False)
class Block:
    statements: list


@dataclass(eq=False)
class Statement:
    """Lines and blocks that stand or go together."""

    items: list


@dataclass(eq=False)
class Module:
    name: str
    variables: list = field(default_factory=list)
    procedures: list = field(default_factory=list)
    uses: "Module | None" = None  # wholly; otherwise each procedure imports what it names


@dataclass(eq=False)
class Procedure:
    name: str
    kind: str  # program, subroutine or function
    host: "Procedure | Module | None" = None
    prefix: str = ""
    generic: str = ""  # the name that it is called by, if not its own
    binding: str = ""  # its name in the type of its first dummy, or FINAL
    overrides: list = field(default_factory=list)  # its effects and its cost include theirs
    entry: str = ""  # the name in its ENTRY statement, which has the same dummies
    prelude: Block = field(default_factory=lambda: Block([]))  # what stands above that
    dummies: list = field(default_factory=list)
    result: Variable | None = None
    variables: list = field(default_factory=list)  # all that it declares
    visible: dict = field(default_factory=dict)  # by name
    body: Block = field(default_factory=lambda: Block([]))
    procedures: list = field(default_factory=list)
    reads: frozenset = frozenset()  # storage classes, other than through plain dummies
    writes: frozenset = frozenset()
    cost: int = 0  # a bound on the statements that one call runs

    @property
    def pure(self):
        return self.prefix in ("pure", "elemental")


@dataclass(eq=False)
class Program:
    seed: int
    modules: list
    externals: list
    main: Procedure
    fixed: bool
    upper: bool
    unused: list  # variables that are declared even if nothing names them


def children(node):
    match node:
        case tuple() | list():
            return node
        case Ref():
            return (*node.subscripts, *node.substring)
        case Unseen():
            return node.refs
        case Read():
            return (node.ref,)
        case Tagged():
            return (node.value,)
        case Value() | Line():
            return (node.parts,)
        case Either():
            return (node.plain, node.traced)
        case Macro():
            return node.bodies
        case Call():
            return (node.through, *node.actuals.values())
        case Block():
            return node.statements
        case Statement():
            return node.items
    return ()


def find(kind, node):
    """Return the nodes of a class in some parts, outermost first."""
    found, pending = [], [node]
    while pending:
        node = pending.pop()
        if not isinstance(node, (str, int)):
            if isinstance(node, kind):
                found.append(node)
            pending += reversed(children(node))
    return found


def effects(node):
    """Return the storage classes that some parts may touch, and those that they may write."""
    touched, written = set(), set()
    for each in find((Ref, Call), node):
        if isinstance(each, Call):
            touched |= each.procedure.reads | each.procedure.writes
            written |= each.procedure.writes
        else:
            touched |= {each.variable.storage, each.variable.status} - {None}
            written.update(each.writes)
    return touched, written
