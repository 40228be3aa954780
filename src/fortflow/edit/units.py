"""What planners ask of the text of a program unit."""

import re
from typing import Final

from fortflow.edit.edits import Refused
from fortflow.edit.memos import memo
from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.spelling import Spelling
from fortflow.edit.writer import Writer
from fortflow.edit.written import varies
from fortflow.project.loaded import LoadedFile
from fortflow.semantics.directives import is_threadprivate
from fortflow.semantics.procedures import is_pure
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import VARIES, Line
from fortflow.syntax.declarations import Declaration, Unit
from fortflow.syntax.statements import Directive, Stmt

PRIVATE_ATTRIBUTE: Final = re.compile(r"(?i)\s*,\s*private\b")


def contains_line(unit: Unit) -> Line | None:
    """Return its CONTAINS. Refuse one that only some of its configurations have."""
    for line in unit.dividers:
        if line.branch is not unit.branch or line.flags & VARIES:
            reason = f"the CONTAINS at {line.file}:{line.first} is conditional; move it out of #if"
            raise Refused("edit-conditional-part", reason)
    return unit.dividers[0] if unit.dividers else None


@memo(256)
def names_with(unit: Unit | None, attribute: str) -> frozenset[str]:
    """Return the names that a unit gives an attribute for which symbols have no bit."""
    stmts = [] if unit is None else unit.declarations
    giving = [s for s in stmts if isinstance(s, Declaration) and attribute in s.attributes]
    return frozenset(entity.name.name for stmt in giving for entity in stmt.entities)


def may_be_pure(scope: Scope) -> bool:
    """Tell whether its header, or that of its interface, may make it pure in some configuration."""
    unit = scope.header or scope.unit
    assert unit is not None
    others = [each for each in unit.readings.get(unit.line, []) if isinstance(each, Unit)]
    is_unread = unit.line.flags & VARIES and len(others) < len(unit.line.others or [[]])
    return bool(is_unread) or any(map(is_pure, [unit, *others]))


def interface_rows(
    file: LoadedFile, body: Unit, writer: Writer, abstract: bool = False
) -> list[Row]:
    """Return a new interface block round a copy of an interface body."""
    lines = file.tree.lines[body.first : body.stop]
    for line in lines:
        if line.branch is not body.line.branch or line.flags & VARIES:
            raise varies(line)
    rows = [Spelling(file.source, line).row() for line in lines]
    opening = code(writer.word("abstract interface" if abstract else "interface"))
    closing = code(writer.word("end interface"))
    return [opening, *shifted(rows, writer.step - rows[0].indent), closing]


def is_threadprivate_directive(stmt: Stmt) -> bool:
    return isinstance(stmt, Directive) and is_threadprivate(stmt)


def split_construct(code: str) -> Refused:
    """Return the refusal for new statements in a unit that is `split`."""
    reason = "only some configurations put statements of the routine into a BLOCK, ASSOCIATE, "
    return Refused(code, reason + "WHERE or the like; keep each construct in one branch")
