"""The directives that compile a routine, and the module data that it uses, for the device.

Invariant: an edit is made only in a reported file, where every cpp configuration sees it.
"""

from fortflow.analysis.accesses.body import Site
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.rows import Row, code
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import is_separate
from fortflow.semantics.directives import device_marks
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import find, find_all
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.variation import is_declared_in
from fortflow.source.branches import implies
from fortflow.source.lines import OPENACC, SENTINEL, Line
from fortflow.syntax import declarations as d
from fortflow.syntax.statements import Directive, MissingInclude, Opaque, Stmt
from fortflow.transforms.parallel.device.dialects import Dialect, Text
from fortflow.transforms.parallel.device.existing import Existing, is_certain

_EARLY = (d.Use, d.Import, d.Implicit, MissingInclude, Opaque)


def _settles(stmt: Stmt) -> bool:
    """Tell whether no USE or IMPLICIT can follow a specification statement."""
    parameter = isinstance(stmt, d.Declaration) and stmt.type is None
    return not parameter and not isinstance(stmt, (*_EARLY, Directive))


def specification_end(file: LoadedFile, unit: d.Unit, name: str = "") -> Line:
    """Return the statement that a new declaration can follow, after those of `name`."""
    stmts = [stmt for stmt in unit.declarations if not isinstance(stmt, d.Data)]
    headless = any(stmt.line is unit.line for stmt in unit.declarations[:1] + unit.body[:1])
    anchor = None if headless or unit.line.branch is not unit.branch else unit.line
    settled = blocked = False
    for stmt in stmts if unit.line.file == file.path else []:
        line: Line = getattr(stmt, "end", stmt.line)
        own = line.file == file.path and line.branch is unit.branch
        if own and not line.flags & SENTINEL:
            anchor, blocked = line, False
            settled |= _settles(stmt)
        elif isinstance(stmt, d.Declaration):
            blocked |= any(entity.name.name == name for entity in stmt.entities)
        else:
            blocked |= not settled and isinstance(stmt, _EARLY)
    if anchor is None or blocked:
        reason = f"the declarations of '{unit.name.name}' end in an include file or a cpp branch"
        raise Refused("device-place", f"{reason}; put a declaration after it")
    return anchor


def mark_of(
    name: str, own: d.Unit | None, others: list[d.Unit | None], flags: int
) -> Directive | None:
    """Return the directive that compiles a procedure for the device, in it or naming it."""
    return next((each for each in device_marks(name, own, others) if each.family == flags), None)


def _is_marked(name: str, own: d.Unit | None, others: list[d.Unit | None], flags: int) -> bool:
    mark, unit = mark_of(name, own, others, flags), own or others[0]
    if mark is not None and unit is not None and not is_certain(mark, unit.branch):
        reason = f"only some configurations have the directive for '{name}'"
        raise Refused("device-call", f"{reason}; take it out of its #if")
    return mark is not None


def _hosts(routine: Analyses) -> list[Analyses]:
    return [routine] if routine.host is None else [routine, *_hosts(routine.host)]


class Marks:
    def __init__(self, program: Program, dialect: Dialect, existing: Existing) -> None:
        self.program, self.dialect, self.existing = program, dialect, existing
        self._writers: dict[str, Writer] = {}
        self._interfaces: dict[Analyses, dict[str, list[d.Unit]]] = {}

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

    def _bodies(self, owner: Analyses) -> dict[str, list[d.Unit]]:
        if owner not in self._interfaces:
            found = self._interfaces[owner] = {}
            for block in owner.body.unit.declarations:
                for each in block.members if isinstance(block, d.Interface) else []:
                    if isinstance(each, d.Unit):
                        found.setdefault(each.name.name, []).append(each)
        return self._interfaces[owner]

    def interface(self, caller: Analyses, site: Site, callee: Analyses) -> dict[object, list[Edit]]:
        """Tell a caller that a procedure which is defined elsewhere is on the device."""
        flags = self.dialect.flags
        if callee.host is not None and not is_separate(callee.body.unit):
            return {}
        name = site.form.targets[0].name
        homes = [self.existing.module(each.scope) for each in find_all(caller.scope, site.name)]
        for owner in [*_hosts(caller), *filter(None, homes)]:
            edits: dict[object, list[Edit]] = {}
            for body in self._bodies(owner).get(name, []):
                if _is_marked(name, body, [owner.body.unit], flags):
                    edits[body] = []
                elif body.line.file == owner.file.path:
                    edits[body] = self._insert(owner.file, body, self.dialect.routine([]))
                else:
                    edits[owner, name] = self._after_all(owner, body)
            if edits:
                return edits
        if any(homes) or site.name != name:
            reason = f"the interface of '{name}' needs a directive, and was not found"
            raise Refused("device-call", f"{reason}; declare it in an interface block")
        if _is_marked(name, None, [each.scope.unit for each in _hosts(caller)], flags):
            return {}
        return {(caller, name): self._external(caller, name)}

    def _external(self, caller: Analyses, name: str) -> list[Edit]:
        """Name a procedure that has no interface."""
        scope, unit = caller.scope, caller.body.unit
        if self.dialect.flags != OPENACC and scope.dialect.compiler == "flang":
            return []  # it takes such a name for a variable, and needs no directive here
        symbol = find(scope, name)
        is_declared = symbol is not None and (symbol.spec or symbol.attributes & sym.EXTERNAL)
        edits = self._insert(caller.file, unit, self._named(name), name)
        if not is_declared_in(scope, name, None):
            reason = f"only some configurations declare '{name}', which a directive must name"
            raise Refused("device-call", f"{reason}; declare it in all of them")
        if is_declared or self.dialect.flags != OPENACC:
            return edits
        if scope.open or intrinsic(name) is not None:
            reason = f"'{name}' must be declared before a directive can name it"
            raise Refused("device-call", f"{reason}; declare it EXTERNAL")
        writer, line = self.writer(caller.file), specification_end(caller.file, unit, name)
        row = code(f"{writer.word('external')} {name}", writer.step * (line is unit.line))
        return writer.after(line, [row]) + edits

    def _named(self, name: str) -> list[Text]:
        return [self.dialect.procedure(name)]

    def _after_all(self, owner: Analyses, body: d.Unit) -> list[Edit]:
        """Name a procedure whose interface is in an include file, which must come first."""
        unit, file, name = owner.body.unit, owner.file, body.name.name
        edits, lines = self._insert(file, unit, self._named(name)), file.tree.lines
        following = next(line for line in lines[body.stop :] if line.file == file.path)
        if implies(unit.branch, body.branch):
            if specification_end(file, unit) in lines[body.stop : unit.stop]:
                return edits
            if following.branch is unit.branch:
                writer = self.writer(file)
                row = self.dialect.row(self._named(name)[0], writer, {})
                return writer.before(following, [row])
        reason = f"the interface of '{name}' is included in or beside a cpp branch"
        raise Refused("device-place", f"{reason}; put it and a declaration outside")
