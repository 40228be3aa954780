"""Everything that declares or calls one BIND(C) procedure.

Invariant: it refuses unless the procedure is defined once, is called, and is only ever called by
its name, from code that can be seen.
"""

import re
from pathlib import Path
from typing import Final, NamedTuple

from fortflow.checks.compile_time.candidates import Procedure, Statement
from fortflow.checks.compile_time.fixes.configurations import (
    check_one_reading,
    declared_otherwise,
    is_unconditional,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.mentions import Mention, Mentions, unseen
from fortflow.edit.edits import Refused
from fortflow.edit.hoisting import ancestors
from fortflow.edit.occurrences import Role
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import meanings, name_varies
from fortflow.source.lines import VARIES
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Entity, Unit
from fortflow.syntax.expressions import Apply, Expr
from fortflow.syntax.walk import action_of, expressions

_C_SUFFIXES: Final = frozenset([".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp"])


class Reference(NamedTuple):
    node: Apply | s.Call
    callee: Symbol | None  # as the caller sees it; None within an external procedure itself

    @property
    def args(self) -> list[Expr]:
        return self.node.args


class CProcedure:
    def __init__(self, context: Context, subject: Procedure) -> None:
        self.label = label = subject.header.binding
        self.name = name = subject.header.name.name
        files = context.files_naming([name, label.lower()])
        every = [each for file in files for each in context.candidates(file).interoperable]
        self.headers = [each for each in every if each.header.binding == label]
        bodies = [each for each in self.headers if each.scope is each.unit.scope]
        if len(bodies) != 1:
            how = "is defined more than once" if bodies else "has no Fortran body in the sources"
            raise Refused("fix-unseen-use", f"`{name}` {how}; change it and its callers by hand")
        self.definition = bodies[0]
        for each in self.headers:
            check_one_reading(each.header.line)
            if each.header.entries or "module" in each.header.prefixes or each.scope.open:
                reason = f"`{name}` has an ENTRY, a separate body or declarations out of sight"
                raise Refused("fix-procedure", reason)
        names = {each.header.name.name for each in self.headers}
        mentions = Mentions(context, names, self._means)
        self.calls: dict[Statement, list[Reference]] = {}
        for mention in mentions.found:
            self._add(context, mention)
        if not self.calls:
            raise unseen(name, "no Fortran", "calls it, so its callers must be in C")
        self._check_c_sources(context)

    def _means(self, scope: Scope, word: str) -> bool:
        symbol = find(scope, word)
        if symbol is None:
            units = [scope.unit, None if scope.host is None else scope.host.unit]
            return self.definition.header in units and word == self.definition.header.name.name
        return any(map(self._is_declared_by, [symbol, *meanings(scope, word)]))

    def _is_declared_by(self, symbol: Symbol) -> bool:
        if symbol.kind != sym.PROCEDURE or signature(symbol) is None:
            return False
        unit = symbol.details().unit
        return unit is not None and unit.binding == self.label

    def header_of(self, callee: Symbol | None) -> Unit:
        """Return the definition or the interface body that a caller sees."""
        if callee is None or callee.attributes & sym.DEFINED:
            return self.definition.header
        return next(each.header for each in self.headers if each.scope.key == callee.key())

    def _add(self, context: Context, mention: Mention) -> None:
        stmt, name, role, scope, block = mention.occurrence
        is_specific = block is not None and (block.name is not None or block.abstract)
        if role in (Role.IMPORT, Role.ACCESS, Role.INTERFACE) and not is_specific:
            symbol = find(scope, name.name)
            if symbol is None or not symbol.attributes & (sym.DUMMY | sym.POINTER):
                return
        check_one_reading(stmt.line)
        if name_varies(scope, name.name, guard_of(stmt.line)):
            raise unseen(self.name, mention.where, "may mean another procedure, as cpp decides")
        position = context.caller(mention.unit).index.get(stmt)
        if position is not None:
            action, outer = action_of(stmt), ancestors(expressions(stmt), name)
            node = outer[-1] if outer else action
            if (isinstance(node, Apply) and node.base is name) or (
                isinstance(node, s.Call) and node.callee is name
            ):
                at = Statement(mention.unit, stmt, position)
                self.calls.setdefault(at, []).append(Reference(node, find(at.scope, name.name)))
                return
        raise unseen(self.name, mention.where, "uses it other than by calling its name")

    def _check_c_sources(self, context: Context) -> None:
        named = re.compile(rf"\b{re.escape(self.label)}\b".encode())
        for root in context.program.roots:
            for path in sorted(Path(root).rglob("*")) if Path(root).is_dir() else []:
                if (
                    path.suffix in _C_SUFFIXES
                    and path.is_file()
                    and named.search(path.read_bytes())
                ):
                    raise unseen(self.name, str(path), "names it in C")


def declarations_of(
    procedure: Procedure, name: str, required: bool = True
) -> list[tuple[Declaration, Entity]]:
    """Return the statements that declare a dummy or a result, in every configuration."""
    header = procedure.header
    stmts = [stmt for stmt in header.declarations if isinstance(stmt, Declaration)]
    found = [(stmt, each) for stmt in stmts for each in stmt.entities if each.name.name == name]
    if required and all(stmt.type is None for stmt, _ in found):
        raise Refused("fix-type", f"`{name}` has an implicit type; declare it")
    lines = [stmt.line for stmt, _ in found]
    if any(not is_unconditional(header, line) or line.flags & VARIES for line in lines):
        raise declared_otherwise(name)
    return found
