"""What planners ask of the text of a program unit."""

import re
from functools import lru_cache
from typing import Final

from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.spelling import Spelling
from fortflow.edit.writer import Writer
from fortflow.semantics.directives import is_threadprivate
from fortflow.source.lines import ANY_DIRECTIVE, MISSING_INCLUDE, Line
from fortflow.source.reader import Source
from fortflow.syntax.declarations import Declaration, Tree, Unit
from fortflow.syntax.statements import Directive, Stmt

PRIVATE_ATTRIBUTE: Final = re.compile(r"(?i)\s*,\s*private\b")


def contains_line(file: Tree | Source, unit: Unit) -> Line | None:
    lines = file.lines
    index = (unit.contains[0].first if unit.contains else unit.stop - 1) - 1
    while index > unit.first and lines[index].flags & (ANY_DIRECTIVE | MISSING_INCLUDE):
        index -= 1
    return lines[index] if lines[index].text.lower() == "contains" else None


@lru_cache(maxsize=256)
def names_with(unit: Unit | None, attribute: str) -> frozenset[str]:
    """Return the names that a unit gives an attribute for which symbols have no bit."""
    stmts = [] if unit is None else unit.declarations
    giving = [s for s in stmts if isinstance(s, Declaration) and attribute in s.attributes]
    return frozenset(entity.name.name for stmt in giving for entity in stmt.entities)


def is_pure(unit: Unit) -> bool:
    prefixes = unit.prefixes
    elemental = "elemental" in prefixes and "impure" not in prefixes
    return elemental or "pure" in prefixes or "simple" in prefixes


def interface_rows(source: Source, body: Unit, writer: Writer, abstract: bool = False) -> list[Row]:
    """Return a new interface block round a copy of an interface body."""
    rows = [Spelling(source, line).row() for line in source.lines[body.first : body.stop]]
    opening = code(writer.word("abstract interface" if abstract else "interface"))
    closing = code(writer.word("end interface"))
    return [opening, *shifted(rows, writer.step - rows[0].indent), closing]


def is_threadprivate_directive(stmt: Stmt) -> bool:
    return isinstance(stmt, Directive) and is_threadprivate(stmt)
