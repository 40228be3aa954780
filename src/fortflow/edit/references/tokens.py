"""One place where a name is written."""

from enum import IntEnum, auto
from typing import final

from fortflow.edit.references.entities import Denoted, Entity
from fortflow.project.loaded import Analyses
from fortflow.semantics.symbols import DerivedType, Scope
from fortflow.source.lines import Line, Position
from fortflow.source.macro_arguments import MacroArgument
from fortflow.syntax.expressions import Apply, Name
from fortflow.syntax.statements import Call, Stmt


def readings_of(line: Line) -> list[Line]:
    """Return a line, and all else that it may say."""
    return [line, *[each for row in line.others or [] for each in row]]


class Role(IntEnum):
    """What the name does there. The first is the best to show as the definition."""

    DEFINED = auto()  # a unit, a type, a generic or a construct begins, or a name gets its type
    INTERFACE = auto()  # an interface body begins
    DUMMY = auto()
    LOCAL = auto()  # the `a` of `use m, a => b`
    ATTRIBUTED = auto()  # in an attribute statement, COMMON or the like
    USED = auto()
    CALLED = auto()
    NAMELISTED = auto()  # the group, or one of its members
    BOUND = auto()  # the procedure of a binding
    SPECIFIC = auto()  # of a generic name or binding
    KEYWORD = auto()
    IMPORTED = auto()
    REMOTE = auto()  # the `b` of `use m, a => b`
    REPEATED = auto()  # after END
    UNPARSED = auto()  # in a statement that is not understood


@final
class Token:
    """`name` is a span of the statement's text. Without entities, its meaning is not known."""

    def __init__(
        self, routine: Analyses, stmt: Stmt, scope: Scope, name: Name, role: Role, denoted: Denoted
    ) -> None:
        self.routine = routine
        self.stmt = stmt
        self.line = stmt.line  # or that of its END
        self.scope = scope
        self.name = name
        self.role = role
        self.entities = denoted.entities
        self.symbols = denoted.symbols
        self.depth = denoted.depth
        self.is_scoped = True  # it is looked up in `scope`, as no member or keyword is
        self.derived: DerivedType | None = None  # the type that it gives a member
        self.call: Apply | Call | None = None  # the one whose procedure it names
        self.like: Entity | None = None  # the dummy that one of an interface body describes
        self.partner: Token | None = None  # the `a` for the `b` of `a => b`, even if it is implied
        self.argument: MacroArgument | None = None  # where it is written, if a macro takes it

    def is_made_up(self) -> bool:
        """Tell whether a macro brings it, so that it is not written where it is used."""
        line, name = self.line, self.name
        return self.argument is None and min(map(line.address, [name.start, name.end - 1])) < 0

    def position(self) -> Position:
        argument = self.argument
        if argument is None:
            return self.line.locate(self.name.start)
        file = self.routine.file
        start = file.source.files[file.path].line_starts()[argument.line - 1]
        return Position(file.path, argument.line, argument.offset - start + 1)

    def where(self) -> str:
        at = self.position()
        return f"{at.file}:{at.line}"
