"""A generated program: Fortran text, with nodes where its twin or the shrinker needs a handle.

Invariant: every variable holds integers, and a tree stays legal when statements are taken out of
it, except that it may then read what was never set. The twin reports that.

*Parts* are a string, a number, a node, or a tuple or list of parts. A cpp line inside a
statement has a newline on each side.
"""

from dataclasses import dataclass, field

TARGETS = "targets"  # the one storage class of all that a pointer or a TARGET dummy may reach
OUTPUT = "output"  # the storage class that PRINT writes
SWITCHES = ("USE_A", "USE_B")  # a configuration defines some of these macros


@dataclass(eq=False)
class Variable:
    """A variable, a component or an associate name. Two may overlap only if `storage` is equal."""

    name: str
    bounds: tuple = ()  # the (low, high) that each dimension has in every run
    attributes: tuple = ()
    shape: str = ""  # as declared
    type: str = "integer"
    suffix: str = ""  # what follows the subscripts, as in `r(i)%a`
    initial: str = ""
    value: int | None = None  # what it always holds, if it is a size
    mode: str = ""  # what is done to a dummy, whatever its INTENT says: in, out or inout
    owner: object = None  # the procedure or module that declares it
    parent: "Variable | None" = None  # its structure, or its selector
    components: list = field(default_factory=list)
    needs: list = field(default_factory=list)  # the variables and procedures that it names
    specification: str = ""  # its COMMON, EQUIVALENCE or DATA statement
    guard: str = ""  # the `#if` line that its declaration stands under
    rival: dict | None = None  # the fields that differ in the declaration under `#else`
    setup: list = field(default_factory=list)  # statements that run first, if it is ever named
    report: list = field(default_factory=list)  # and those that run last
    storage: object = None
    status: object = None  # the storage class of its association, if it is a pointer

    def __post_init__(self):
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
    def is_associate_name(self):
        return self.parent is not None and self not in self.parent.components

    @property
    def root(self):
        return self.parent.root if self.parent else self

    @property
    def extents(self):
        return tuple(high - low + 1 for low, high in self.bounds)


@dataclass(eq=False)
class Ref:
    """A designator. Alone, it is not traced."""

    variable: Variable
    subscripts: tuple = ()
    writes: tuple = ()  # the storage classes that the statement may change through it


@dataclass(eq=False)
class Read:
    """The value of a designator. The twin logs which write supplied it."""

    ref: Ref
    moved_to: str = ""  # where the twin finds that value, if it is no longer there


@dataclass(eq=False)
class Tagged:
    """A value that `ref` writes, or a temporary. The twin marks it with where and when."""

    ref: Ref | None
    value: object


@dataclass(eq=False)
class Value:
    """A scalar expression that any small number could replace."""

    parts: object


@dataclass(eq=False)
class Either:
    """Text that differs between the program and its twin."""

    plain: object = ""
    twin: object = ""


@dataclass(eq=False)
class Macro:
    """A use of a macro. The twin does not log where the designators in its bodies stand."""

    bodies: tuple  # if two, the first is under the guard and the second under `#else`
    guard: str = ""


@dataclass(eq=False)
class Call:
    procedure: "Procedure"
    actuals: dict  # by dummy, in the order of the text: a Ref is passed by reference
    positional: int  # how many have no keyword
    through: Ref | None = None  # a dummy procedure or a procedure pointer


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
    types: dict = field(default_factory=dict)  # the lines that declare the components of each
    procedures: list = field(default_factory=list)
    uses: "Module | None" = None  # wholly; otherwise each procedure imports what it names


@dataclass(eq=False)
class Procedure:
    name: str
    kind: str  # program, subroutine or function
    host: "Procedure | Module | None" = None
    prefix: str = ""
    generic: str = ""  # the name that it is called by, if not its own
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
            return node.subscripts
        case Read():
            return (node.ref,)
        case Tagged():
            return (node.value,)
        case Value() | Line():
            return (node.parts,)
        case Either():
            return (node.plain, node.twin)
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
