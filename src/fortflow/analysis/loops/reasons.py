"""Why a loop is serial, as data. Nothing is put into words until it is shown."""

from typing import Final, final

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
# The others.
UNKNOWN_CALL: Final = "unknown-call"
IO: Final = "io"
STOP: Final = "stop"
STATE: Final = "state"
LEAVES: Final = "leaves"
NOT_COUNTED: Final = "not-counted"
UNSTRUCTURED: Final = "unstructured"


@final
class Spot:
    def __init__(self, line: Line, offset: int) -> None:
        self.line = line
        self.offset = offset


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


def spot_of(use: Use) -> Spot:
    return Spot(use.access.stmt.line, use.access.offset)


def reason_for(dependence: Dependence) -> Reason:
    write, other, distance = dependence.write, dependence.other, dependence.distance
    kind = OUTPUT if other.writes else ANTI if distance < 0 else FLOW
    source, sink = (other, write) if distance < 0 else (write, other)
    reason = Reason(kind, write.place.name, spot_of(source), spot_of(sink))
    reason.distance = abs(distance)
    if dependence.through_alias:
        reason.kind, reason.other = ALIAS, other.place.name
    return reason
