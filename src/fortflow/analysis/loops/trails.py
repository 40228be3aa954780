"""The statements that a section comes from, as plain data that holds no file."""

from typing import final

from fortflow.analysis.accesses.body import Body
from fortflow.source.lines import Line


@final
class Trail:
    """A statement, and if that is a call, the one in its callee."""

    def __init__(self, body: Body, line: Line, offset: int, below: "Trail | None") -> None:
        self.routine = body.scope.key
        self.position = line.locate(offset)
        self.below = below

    def steps(self) -> list["Trail"]:
        found: list[Trail] = [self]
        below = self.below
        while below is not None:
            found.append(below)
            below = below.below
        return found
