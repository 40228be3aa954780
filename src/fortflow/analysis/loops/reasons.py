"""Why a loop is serial, as data. Nothing is put into words until it is shown."""

from typing import Final, final

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.loops.dependence import Dependence
from fortflow.analysis.loops.uses import Use
from fortflow.source.lines import Line

# Kinds that concern a variable.
FLOW: Final = "flow"  # an iteration reads what an earlier one wrote
ANTI: Final = "anti"  # it overwrites what an earlier one read
OUTPUT: Final = "output"  # it overwrites what an earlier one wrote
ALIAS: Final = "alias"
HIDDEN_WRITE: Final = "hidden-write"
HIDDEN_READ: Final = "hidden-read"
ROUNDING: Final = "rounding"
BOUNDS: Final = "bounds"
VOLATILE: Final = "volatile"
OVERLAP: Final = "overlap"  # this and the next three occur only in the view of every configuration
THREADPRIVATE: Final = "threadprivate"
STORAGE: Final = "storage"
VARIES: Final = "varies"
# The others.
UNKNOWN_CALL: Final = "unknown-call"
IO: Final = "io"
STOP: Final = "stop"
STATE: Final = "state"
IEEE: Final = "ieee"
LEAVES: Final = "leaves"
NOT_COUNTED: Final = "not-counted"
UNSTRUCTURED: Final = "unstructured"

WORDINGS: Final = {
    FLOW: "{variable} is written on line {source} and {may} read on line {sink}, {later}",
    ANTI: "{variable} is read on line {source} and {may} overwritten on line {sink}, {later}",
    OUTPUT: "{variable} is written on line {source} and {may} written on line {sink}, {later}",
    ALIAS: "{variable} is written on line {source} and may overlap {other} on line {sink}",
    HIDDEN_WRITE: "{other} on line {source} may write {variable}",
    HIDDEN_READ: "{variable} is written on line {source}, and {other} on line {sink} may use it",
    ROUNDING: "reducing {variable} on line {source} in parallel would change its rounding",
    BOUNDS: "it may change {variable}, on which its bounds depend",
    VOLATILE: "{variable} is written on line {source}, and is volatile or of unknown layout",
    OVERLAP: "{variable} is written on line {source}, and a call in {caller} may make it overlap "
    "{other} on line {sink}",
    UNKNOWN_CALL: "{other} on line {source} may do anything, since {variable} cannot be seen",
    IO: "does input or output",
    STOP: "may stop the program",
    STATE: "uses hidden state, such as a clock or a random generator",
    LEAVES: "line {source} may leave the loop",
    NOT_COUNTED: "it does not count an integer from one bound to another",
    UNSTRUCTURED: "the constructs of its routine are jumped into, do not match, or nest too deep",
}
# The wordings of the kinds that have several.
MODE_SET: Final = "line {source} may set an IEEE mode, which other threads would not have"
MODE_INHERITED: Final = "a caller may set an IEEE mode, which other threads would not have"
FLAGS_READ: Final = "line {source} may ask for IEEE flags, and would miss those of other threads"
FLAGS_RETURNED: Final = "a caller may ask for IEEE flags, and would miss those of other threads"
OWN_THREAD_DATA: Final = "it uses '{variable}', which is THREADPRIVATE"
CALLEES_THREAD_DATA: Final = "{other} on line {source} uses THREADPRIVATE data"
UNSEEN_INCLUDE: Final = (
    "{other} was not found, and may put {variable} in COMMON, EQUIVALENCE or SAVE; "
    "give its folder with -I"
)
STATIC_LOCALS: Final = (
    "{other} on line {source} may read a local before it sets it, and so need static locals; "
    "give the build's `compiler` and `flags`"
)
OTHER_NESTING: Final = "the constructs of its routine nest otherwise in another configuration"
OTHER_TEXT: Final = "line {source} is another statement, or nests otherwise, in some configuration"
OTHER_DECLARATION: Final = "{variable} is declared otherwise in some configuration"
UNDECLARED: Final = "{variable} needs a clause, and only some configurations declare it"


@final
class Spot:
    def __init__(self, line: Line, offset: int) -> None:
        self.line = line
        self.offset = offset
        self.use: Use | None = None


@final
class Reason:
    """`source` comes first, and `sink` so many iterations later; 0 if that is not one number."""

    def __init__(self, kind: str, variable: str, source: Spot, sink: Spot | None = None) -> None:
        self.kind = kind
        self.variable = variable
        self.source = source
        self.sink = sink
        self.distance = 0
        self.other = ""  # the other name of an alias, or the routine that is called
        self.caller = ""
        self.site: Site | None = None  # the call that it is about
        self.root = ""  # of the variable that this call writes unseen
        self.wording = ""  # for a kind that has several


def worded(kind: str, wording: str, line: Line, variable: str = "", other: str = "") -> Reason:
    reason = Reason(kind, variable, Spot(line, 0))
    reason.wording, reason.other = wording, other
    return reason


def spot_of(use: Use) -> Spot:
    spot = Spot(use.access.stmt.line, use.access.offset)
    spot.use = use
    return spot


def reason_for(dependence: Dependence) -> Reason:
    write, other, distance = dependence.write, dependence.other, dependence.distance
    kind = OUTPUT if other.writes else ANTI if distance < 0 else FLOW
    source, sink = (other, write) if distance < 0 else (write, other)
    reason = Reason(kind, write.place.name, spot_of(source), spot_of(sink))
    reason.distance = abs(distance)
    if dependence.through_alias:
        reason.kind, reason.other = ALIAS, other.place.name
    return reason


def described(reason: Reason) -> str:
    """Return the reason as a clause about the loop. Lines are those of its own statements."""
    source = reason.source.line.locate(reason.source.offset).line
    sink = 0 if reason.sink is None else reason.sink.line.locate(reason.sink.offset).line
    count = reason.distance
    later = f"{count} iteration{'s' * (count > 1)} later" if count else "in another iteration"
    wording = reason.wording or WORDINGS[reason.kind]
    if reason.kind in (IO, STOP, STATE):
        wording = ("{other} on line {source} " if reason.other else "line {source} ") + wording
    elif reason.kind == NOT_COUNTED and reason.variable:
        wording = "its counter {variable} cannot be made private"
    variable = reason.variable or "what a pointer points at"
    return wording.format(
        variable=variable, other=reason.other, source=source, sink=sink, later=later,
        may="is" if count else "may be", caller=reason.caller,
    )  # fmt: skip
