"""What a routine does with one variable through its whole call tree, as plain data.

Invariant: it reads nothing that it has not written outside `reads`, writes nothing outside
`writes`, and on each return has written all of `filled`.
"""

from collections.abc import Callable
from typing import final

from fortflow.analysis.loops.terms import Term
from fortflow.analysis.loops.trails import Trail

Ends = tuple[Term | None, Term | None]  # None is the array's edge


@final
class Section:
    """`parts` has the subscripts of the variable and of each component. A dummy's count from 0."""

    def __init__(self, path: str, parts: list[list[Ends]]) -> None:
        self.path = path
        self.parts = parts
        self.cause: Trail | None = None


@final
class Treatment:
    def __init__(self) -> None:
        self.reads: list[Section] | None = None  # None where sections cannot say
        self.writes: list[Section] | None = None
        self.filled: list[Section] = []
        self.reads_first = True  # it may read an element that it has not written
        self.fills = False  # it writes every element before it returns
        self.size: Term | None = None  # its elements, or without `fills` those that it may touch
        self.extents: list[Term | None] = []
        self.takes_in_place = False  # it is of assumed shape, so its actual may have gaps
        self.is_polymorphic = False
        self.operator = ""  # it only reduces into it by this
        self.base = ""  # its type


# By a routine's key, and a dummy's position or else the root of a variable from outside it.
Treatments = Callable[[str, int, str], Treatment | None]
