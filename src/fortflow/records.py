"""The summaries that cross processes and go into the cache.

Invariant: they hold plain data and, but for `Shapes`, no positions, so an edit that only moves
lines leaves them equal. This module is never compiled, because msgspec reads its annotations.
"""

from msgspec import Struct


class Record(Struct, array_like=True, gc=False):
    """Stored as a list, and free of cycles."""


class Dialect(Struct, array_like=True, gc=False, frozen=True, kw_only=True):
    """What the build of a file makes its statements mean. Empty, 0 and None are "not known"."""

    compiler: str = ""  # the family: `gnu`, `flang`, `intel`, `nvidia`, `cray`, `ibm` or `nag`
    real_kind: int = 0  # of default REAL and COMPLEX
    double_kind: int = 0
    integer_kind: int = 0  # of default INTEGER and LOGICAL
    static_locals: bool | None = None  # those of a routine that is not RECURSIVE are saved
    zeroed_locals: bool | None = None
    reallocates: bool | None = None  # an assignment allocates its left side
    standard: int = 0  # the year of the newest standard that is accepted, if that is limited
    openmp: bool | None = None
    openacc: bool | None = None


UNKNOWN_DIALECT = Dialect()


class ModuleInterface(Record):
    """What users of a module need of it, as Fortran statements, one to a line."""

    name: str  # `module.submodule` for a submodule
    fixed: bool
    text: str  # the header and the specification part
    procedures: dict[str, str]  # each one's header and the declarations of its arguments
    uses: list[str]
    extends: bool  # it extends a type
    incomplete: bool  # one of its includes is missing
    dialect: Dialect


class Actual(Record):
    """An actual argument."""

    places: list[str]  # what it may be, of all that outlives the caller
    traits: int
    size: int  # its number of elements, or -1 if unknown
    width: int  # the bytes of one element, or -1 if unknown
    procedure: str  # the key of the procedure that is passed, or the slot that holds it


class Target(Record):
    """A procedure that a call may reach."""

    key: str  # a routine's key, or with INDIRECT, the slot that holds the procedure
    name: str
    traits: int
    positions: list[int]  # the dummy that each actual goes to; empty if they go in order
    declared: list[int]  # what its interface lets it do to each actual; empty without one


class CallForm(Record):
    targets: list[Target]
    actuals: list[Actual]
    traits: int


class Dummy(Record):
    name: str
    traits: int
    size: int
    width: int


class Aim(Struct, array_like=True, gc=False, frozen=True):
    """A way in which a pointer component or dummy may get a target; see `accesses/aims.py`."""

    pointer: str
    callee: str
    position: int


class Step(Record):
    """A point in a routine, after a call or where paths that made different calls meet."""

    sources: list[int]  # earlier steps that lead here
    kills: list[list[int]]  # the places certainly written on the way from each source
    call: int  # an index into the sketch's calls, or -1
    reads: list[int]  # places read after this point that nothing since it has overwritten
    before: int = 0  # the I/O and hidden state on the way from the sources
    after: int = 0  # the same on a way to a good stop or round a loop, with GOES_ON if there is one


class Sketch(Record):
    """What one routine does to values that outlive it, with its calls left open."""

    key: str
    entries: dict[str, list[Dummy]]  # by every key that it can be called by
    traits: int
    places: list[str]
    steps: list[Step]  # in an order in which sources come first; the last is the exit
    writes: list[int]
    calls: list[CallForm]  # most calls repeat another, and are listed once
    bindings: list[tuple[str, str]]  # a slot, and the procedure or slot that is assigned to it
    counts: list[int]  # the sites of each call
    aims: list[Aim] = []


class Shapes(Record):
    """A routine's statements, as the search for repeats sees them."""

    unit: int  # its index among the file's units
    home: int  # that of its host, or its own: where a routine for its copies could go
    shapes: list[int] = []  # these six have an entry for each statement
    roles: list[int] = []
    first_lines: list[int] = []
    last_lines: list[int] = []
    variable_ends: list[int] = []
    constant_ends: list[int] = []
    variables: list[str] = []  # each mention, in order
    constants: list[str] = []  # each mention of one that may differ between copies
