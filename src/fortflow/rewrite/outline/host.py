"""What is worked out once about a routine that regions are cut from.

Invariant: `is_uncertain` is true of every name whose liveness another cpp configuration
could change.
"""

import re
from collections import Counter
from functools import cached_property

from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.rewrite.branches import conditional_lines, cpp_lines, inactive_text
from fortflow.rewrite.edits import Edit, Refused
from fortflow.rewrite.inline.caller import Caller
from fortflow.rewrite.labels import label_references
from fortflow.rewrite.spelling import Spelling
from fortflow.rewrite.writer import Writer
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import MISSING_INCLUDE, OPENACC, OPENMP, SENTINEL, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Use
from fortflow.syntax.expressions import Component, Name
from fortflow.syntax.walk import entity_parts, expressions, names_in, nested, own_names, type_parts

JUMPS = re.compile(
    r"\b(go\s*to|exit|cycle|return|entry|format|end\s*=|eo?r\s*=|err\s*=)|^\s*\d", re.M
)


def labels_named(stmt: s.Stmt) -> list[int]:
    if isinstance(stmt, s.Opaque):
        return stmt.labels
    if isinstance(stmt, s.AssignLabel):
        return [stmt.label]
    return [int(stmt.line.text[start:end]) for start, end in label_references(stmt)]


def used_names(stmt: s.Stmt) -> list[str]:
    """Return the names in a statement and in what it holds, other than those that it declares."""
    parts = expressions(stmt)
    if isinstance(stmt, Declaration) and "save" not in stmt.attributes:
        parts = type_parts(stmt.type) + (stmt.shape or [])
        parts += [part for entity in stmt.entities for part in entity_parts(entity)]
    inner = [name for member in nested(stmt) for name in used_names(member)]
    return [name.name for name in names_in(parts)] + inner


def contains_line(routine: Analyses) -> Line | None:
    unit, lines = routine.body.unit, routine.file.tree.lines
    index = (unit.contains[0].first if unit.contains else unit.stop - 1) - 1
    while index > unit.first and lines[index].flags & (OPENMP | OPENACC | MISSING_INCLUDE):
        index -= 1
    return lines[index] if lines[index].text.lower() == "contains" else None


class Host:
    def __init__(self, program: Program, routine: Analyses, writer: Writer) -> None:
        self.routine, self.writer = routine, writer
        self.caller = Caller(program, routine, writer)
        self.body, self.scope, self.unit = routine.body, routine.scope, routine.body.unit
        self.source, self.file = routine.file.source, routine.file.path
        self.moved: Counter[str] = Counter()  # the mentions that have gone into new routines

    @cached_property
    def mentions(self) -> Counter[str]:
        unit = self.unit
        found = Counter(name for stmt in unit.declarations + unit.body for name in used_names(stmt))
        found.update(name for inner in unit.contains for name in own_names(inner))
        found.update(name.name for name in unit.dummies)
        found.update(self.caller.inactive_words)
        return found

    @cached_property
    def shared_with_internals(self) -> set[str]:
        return {name for inner in self.unit.contains for name in own_names(inner)}

    @cached_property
    def label_uses(self) -> Counter[int]:
        return Counter(label for stmt in self.unit.body for label in labels_named(stmt))

    @cached_property
    def formats(self) -> dict[int, s.Stmt]:
        simple = [stmt for stmt in self.unit.body if isinstance(stmt, s.Simple)]
        return {stmt.line.label: stmt for stmt in simple if stmt.verb == "format"}

    @cached_property
    def conditional_names(self) -> set[str]:
        """The names that may be declared otherwise, or not at all, in another configuration."""
        unit, caller = self.unit, self.caller
        text = inactive_text(self.source, self.file, unit.line.first, caller.first_statement.first)
        names = set(re.findall(r"[a-z][\w$]*", text))
        for stmt in unit.declarations:
            conditional = stmt.line.file == self.file and caller.cpp_depth(stmt.line)
            if conditional and isinstance(stmt, Declaration):
                names.update(entity.name.name for entity in stmt.entities)
            elif conditional and isinstance(stmt, Use):
                names.update(name.name for name, _ in stmt.items)
            elif stmt.line.flags & SENTINEL and isinstance(stmt, Declaration):
                names.update(entity.name.name for entity in stmt.entities)
        return names

    @cached_property
    def _uncertain(self) -> set[str] | None:
        """The names that cpp branches touch, or None if those branches may touch any."""
        caller = self.caller
        if JUMPS.search(caller.inactive) or self.scope.open and not self.scope.implicit_none:
            return None
        names = set(caller.inactive_words)
        for stmt in self.unit.body:
            if stmt.line.file == self.file and caller.cpp_depth(stmt.line):
                action = stmt.action if isinstance(stmt, s.Guarded) else stmt
                stops = isinstance(action, s.Simple) and action.verb.endswith(("return", "stop"))
                if stops or isinstance(action, (s.Jump, s.Leave)):
                    return None
                names.update(
                    access.name.partition("%")[0] for access in caller.accesses.get(stmt, [])
                )
        return names

    def is_uncertain(self, name: str) -> bool:
        return self._uncertain is None or name in self._uncertain

    @cached_property
    def functions(self) -> set[str]:
        """The names that it calls, with those of intrinsics that it gives a type."""
        return self.caller.called | self.intrinsics

    @cached_property
    def intrinsics(self) -> set[str]:
        typed = [each for each in self.scope.symbols.values() if each.kind == sym.VARIABLE]
        unused = [each for each in typed if each not in self.body.variables and not each.rank]
        return {each.name for each in unused if intrinsic(each.name) and not each.attributes}

    def is_external(self, symbol: Symbol) -> bool:
        called = symbol.kind == sym.PROCEDURE or symbol.name in self.caller.called
        return called and symbol.kind != sym.GENERIC and procedure_key(symbol) == symbol.name

    @cached_property
    def sections(self) -> set[Symbol]:
        """The associate names whose selectors are no whole arrays, and so start at 1."""
        found: set[Symbol] = set()
        for index, stmt in enumerate(self.unit.body):
            for name, selector in stmt.pairs if isinstance(stmt, s.Associate) else []:
                if not isinstance(selector, (Name, Component)):
                    found.add(self.body.scopes[index + 1].declare(name.name))
        return found

    @cached_property
    def contiguous(self) -> set[Symbol | None]:
        stmts = [each for each in self.unit.declarations if isinstance(each, Declaration)]
        entities = [e for each in stmts if "contiguous" in each.attributes for e in each.entities]
        return {self.scope.symbols.get(entity.name.name) for entity in entities}

    @cached_property
    def late_declarations(self) -> list[int]:
        """The lines of the DATA statements and the like that stand among executable ones."""
        lines = [stmt.line for stmt in self.unit.declarations if stmt.line.file == self.file]
        return [line.first for line in lines if line.first >= self.caller.first_statement.first]

    @cached_property
    def last_definition(self) -> int:
        """The last line of the routine on which cpp defines a macro or may do so."""
        first, last = self.unit.line.first, self.unit.end.last
        conditionals = conditional_lines(self.source, self.file, first, last)
        return max({0, *cpp_lines(self.source, self.file, first, last)} - {*conditionals})

    @cached_property
    def indents_bodies(self) -> bool:
        lines = [stmt.line for stmt in self.unit.declarations + self.unit.body]
        first = next(line for line in lines if line.file == self.file)
        return Spelling(self.source, first).indent > Spelling(self.source, self.unit.end).indent

    def action_text(self, stmt: s.Stmt) -> str:
        """Return a statement as it is written, without its IF."""
        text = stmt.line.text
        start = text.index(")", stmt.condition.end) + 1 if isinstance(stmt, s.Guarded) else 0
        return Spelling(self.source, stmt.line).slice(
            len(text) - len(text[start:].lstrip()), len(text)
        )

    def is_pure(self) -> bool:
        prefixes = (self.scope.header or self.unit).prefixes
        elemental = "elemental" in prefixes and "impure" not in prefixes
        return elemental or "pure" in prefixes or "simple" in prefixes

    def remove_declarations(self) -> list[Edit]:
        """Return the edits that take out the variables that nothing here names any more."""
        gone = {name for name, count in self.moved.items() if count == self.mentions[name]}
        edits: list[Edit] = []
        for stmt in self.unit.declarations if gone else []:
            if isinstance(stmt, Declaration) and any(e.name.name in gone for e in stmt.entities):
                try:
                    edits += self._without(stmt, gone)
                except Refused:
                    continue  # an unused declaration does no harm
        return edits

    def _without(self, stmt: Declaration, gone: set[str]) -> list[Edit]:
        entities, line = stmt.entities, stmt.line
        kept = [index for index, entity in enumerate(entities) if entity.name.name not in gone]
        if not kept:
            return self.writer.delete(line)
        starts = [entity.name.start for entity in entities]
        runs = zip([-1, *kept], kept, strict=False)
        changes = [(starts[last + 1], starts[next], "") for last, next in runs if next > last + 1]
        if kept[-1] + 1 < len(entities):
            changes.append((line.text.rindex(",", 0, starts[kept[-1] + 1]), len(line.text), ""))
        return self.writer.change(line, changes)
