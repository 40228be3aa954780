"""The directives that compile a routine, and the module data that it uses, for the device.

Invariant: an edit is made only in a reported file, where every cpp configuration sees it.
"""

import re

from fortflow.analysis.accesses.body import Site
from fortflow.edit.branches import inactive_text
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.rows import Row
from fortflow.edit.spelling import cpp_depths
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics.declare import is_separate
from fortflow.semantics.lookup import find_all
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax import declarations as d
from fortflow.syntax.statements import Directive, MissingInclude, Opaque, Stmt
from fortflow.transforms.parallel.device.dialects import Dialect, Text
from fortflow.transforms.parallel.device.existing import Existing, mark_of

_COMES_FIRST = re.compile(r"\b(use|import|implicit|include)\b")
_EARLY = (d.Use, d.Import, d.Implicit, MissingInclude, Opaque)


def _settles(stmt: Stmt) -> bool:
    """Tell whether no USE or IMPLICIT can follow a specification statement."""
    parameter = isinstance(stmt, d.Declaration) and stmt.type is None
    return not parameter and not isinstance(stmt, (*_EARLY, Directive))


def specification_end(file: LoadedFile, unit: d.Unit, name: str = "") -> Line:
    """Return the statement that a new declaration can follow, after those of `name`."""
    depths = cpp_depths(file.source, file.path)
    stmts = [stmt for stmt in unit.declarations if not isinstance(stmt, d.Data)]
    headless = any(stmt.line is unit.line for stmt in unit.declarations[:1] + unit.body[:1])
    anchor = None if headless else unit.line
    settled = blocked = False
    for stmt in stmts if unit.line.file == file.path else []:
        line: Line = getattr(stmt, "end", stmt.line)
        own = line.file == file.path and depths[line.last] == depths[unit.line.first]
        if own and not line.flags & SENTINEL:
            anchor, blocked = line, False
            settled |= _settles(stmt)
        elif isinstance(stmt, d.Declaration):
            blocked |= any(entity.name.name == name for entity in stmt.entities)
        else:
            blocked |= not settled and isinstance(stmt, _EARLY)
    if anchor is not None and not settled:
        text = inactive_text(file.source, file.path, anchor.last, unit.end.first)
        blocked |= _COMES_FIRST.search(text) is not None
    if anchor is None or blocked:
        reason = f"the declarations of '{unit.name.name}' end in an include file or a cpp branch"
        raise Refused("device-place", f"{reason}; put a declaration after it")
    return anchor


def _hosts(routine: Analyses) -> list[Analyses]:
    return [routine] if routine.host is None else [routine, *_hosts(routine.host)]


class Marks:
    def __init__(self, program: Program, dialect: Dialect, existing: Existing) -> None:
        self.program, self.dialect, self.existing = program, dialect, existing
        self._writers: dict[str, Writer] = {}
        self._interfaces: dict[Analyses, dict[str, d.Unit]] = {}

    def writer(self, file: LoadedFile) -> Writer:
        if file.path not in self._writers:
            self._writers[file.path] = Writer(file)
        return self._writers[file.path]

    def of(self, routine: Analyses, flags: int = 0) -> Directive | None:
        """Return the directive that marks a routine already, if there is one."""
        unit = routine.body.unit
        hosts = [each.scope.unit for each in _hosts(routine)[1:]]
        return mark_of(unit.name.name, unit, hosts, flags or self.dialect.flags)

    def _insert(
        self, file: LoadedFile, unit: d.Unit, texts: list[Text], name: str = ""
    ) -> list[Edit]:
        if not self.program.input(file.path).reported:
            reason = (
                f"'{name or unit.name.name}' needs a directive, but {file.path} is only context"
            )
            raise Refused("device-context", f"{reason}; give it as a PATH")
        writer = self.writer(file)
        line = specification_end(file, unit, name)
        indent = writer.step * (line is unit.line)
        rows: list[Row] = [self.dialect.row(text, writer, {}, indent) for text in texts]
        return writer.after(line, rows)

    def routine(self, routine: Analyses, saved: list[str]) -> list[Edit]:
        return self._insert(routine.file, routine.body.unit, self.dialect.routine(saved))

    def variable(self, symbol: Symbol, how: str) -> list[Edit]:
        module = self.existing.module(symbol.scope)
        if module is None:
            raise Refused("device-context", f"the module of '{symbol.name}' is not in the sources")
        texts = [self.dialect.variable(symbol.name, how)]
        return self._insert(module.file, module.body.unit, texts, symbol.name)

    def _bodies(self, owner: Analyses) -> dict[str, d.Unit]:
        if owner not in self._interfaces:
            blocks = [s for s in owner.body.unit.declarations if isinstance(s, d.Interface)]
            units = [each for block in blocks for each in block.members if isinstance(each, d.Unit)]
            self._interfaces[owner] = {unit.name.name: unit for unit in units}
        return self._interfaces[owner]

    def interface(self, caller: Analyses, site: Site, callee: Analyses) -> dict[object, list[Edit]]:
        """Tell a caller that a procedure which is defined elsewhere is on the device."""
        flags = self.dialect.flags
        if callee.host is not None and not is_separate(callee.body.unit):
            return {}
        name = site.form.targets[0].name
        homes = [self.existing.module(each.scope) for each in find_all(caller.scope, site.name)]
        for owner in [*_hosts(caller), *filter(None, homes)]:
            body, unit = self._bodies(owner).get(name), owner.body.unit
            if body is None:
                continue
            if mark_of(name, body, [unit], flags):
                return {}
            if body.line.file == owner.file.path:
                return {body: self._insert(owner.file, body, self.dialect.routine([]))}
            return {(owner, name): self._after_all(owner, name)}
        if any(homes) or site.name != name:
            reason = f"the interface of '{name}' needs a directive, and was not found"
            raise Refused("device-call", f"{reason}; declare it in an interface block")
        if mark_of(name, None, [each.scope.unit for each in _hosts(caller)], flags):
            return {}
        return {
            (caller, name): self._insert(caller.file, caller.body.unit, self._named(name), name)
        }

    def _named(self, name: str) -> list[Text]:
        return [self.dialect.procedure(name)]

    def _after_all(self, owner: Analyses, name: str) -> list[Edit]:
        """Name a procedure whose interface is in an include file, which must come first."""
        unit, file = owner.body.unit, owner.file
        edits = self._insert(file, unit, self._named(name))
        lines, body = file.tree.lines, self._bodies(owner)[name]
        if specification_end(file, unit) in lines[body.stop : unit.stop]:
            return edits
        depths = cpp_depths(file.source, file.path)
        following = next(line for line in lines[body.stop :] if line.file == file.path)
        branches = inactive_text(file.source, file.path, unit.line.first, following.first)
        if branches or depths[following.first] != depths[unit.line.first]:
            reason = f"the interface of '{name}' is included beside a cpp branch"
            raise Refused("device-place", f"{reason}; put a declaration after it")
        writer = self.writer(file)
        return writer.before(following, [self.dialect.row(self._named(name)[0], writer, {})])
