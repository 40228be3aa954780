"""The device directives that a program has already.

Invariant: a data clause moves nothing if its variable is on the device. So every variable
that an existing directive may hold there, and every routine that may run meanwhile, is found.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from fortflow.analysis.accesses.modes import WRITE
from fortflow.analysis.directives.regions import Regions, is_for_device
from fortflow.analysis.directives.sharing import mapped
from fortflow.edit import disk
from fortflow.edit.branches import inactive_text
from fortflow.edit.conditions import words_of
from fortflow.edit.imports import top_scope
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import declares_device_data, device_marks, listed_names
from fortflow.semantics.lookup import exports
from fortflow.semantics.symbols import MODULE_SCOPE, Scope, Symbol
from fortflow.source.lines import OPENACC
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit
from fortflow.transforms.parallel.device.storage import INDIRECT

# How a directive declares a variable.
LINKED = "linked"  # data clauses move it, and device routines see that copy
RESIDENT = "resident"  # it is always on the device, so only updates move it
FIXED = "fixed"  # resident, and it keeps its initial value, so nothing moves it
UNUSABLE = "unusable"

_SENTINEL = re.compile(rb"\$(?:acc|omp)")
_WORD = re.compile(rb"[a-z][\w$]*")
_MAY_CHANGE = INDIRECT | sym.TARGET | sym.VOLATILE | sym.ASYNCHRONOUS | sym.BIND


def mark_of(
    name: str, own: Unit | None, others: list[Unit | None], flags: int
) -> s.Directive | None:
    """Return the directive that compiles a procedure for the device, in it or naming it."""
    return next((each for each in device_marks(name, own, others) if each.family == flags), None)


def _declared(scope: Scope, flags: int) -> dict[str, str]:
    found: dict[str, str] = {}
    for stmt in filter(declares_device_data, scope.directives):
        for clause in stmt.clauses:
            how = LINKED if clause.name == "link" else RESIDENT
            foreign = stmt.family != flags or clause.name in ("device_resident", "deviceptr")
            found.update(dict.fromkeys(listed_names(scope, clause), UNUSABLE if foreign else how))
    return found


class Existing:
    def __init__(self, program: Program, flags: int) -> None:
        self.program, self.flags = program, flags
        self._declared: dict[Scope, dict[str, str]] = {}
        self._passed: dict[str, bool] = {}
        self._fixed: dict[str, bool] = {}

    def _text(self, file: str) -> bytes:
        data = self.program.input(file).data
        return (disk.read(file) if data is None else data).lower()

    def _units(self, files: list[str]) -> Iterator[Analyses]:
        for file in files:
            try:
                yield from self.program.load(file).units
            except InputError:
                continue  # the program has reported it

    def module(self, scope: Scope) -> Analyses | None:
        """Return the module itself, given its scope or that of its interface."""
        if scope.kind != MODULE_SCOPE or not self.program.has(scope.file):
            return None
        return next((u for u in self._units([scope.file]) if u.scope.key == scope.key), None)

    def declared(self, symbol: Symbol) -> str:
        scope = symbol.scope
        if symbol.attributes & sym.THREADPRIVATE:
            return UNUSABLE
        if scope not in self._declared:
            found = _declared(scope, self.flags)
            local = scope.kind != MODULE_SCOPE
            self._declared[scope] = dict.fromkeys(found, UNUSABLE) if local else found
        return self._declared[scope].get(symbol.name, "")

    @cached_property
    def _directed(self) -> list[Analyses]:
        files = [each for each in self.program.all_files() if _SENTINEL.search(self._text(each))]
        return list(self._units(files))

    @cached_property
    def _offloading(self) -> list[Analyses]:
        return [
            each
            for each in self._directed
            if each.scope.unit is not None and any(map(is_for_device, each.scope.unit.body))
        ]

    @cached_property
    def offloaded(self) -> set[str]:
        """The variables of the routines that have device directives."""
        return {symbol.key() for each in self._offloading for symbol in each.body.variables}

    @cached_property
    def entered(self) -> dict[str, s.Stmt]:
        """The names that may be on the device anywhere, each with the directive to blame."""
        found: dict[str, s.Stmt] = {}
        for each in self._offloading:
            for stmt in each.body.unit.body:
                if isinstance(stmt, s.Directive) and stmt.name.endswith("enter data"):
                    found.update((entry.name, stmt) for entry in mapped(each.scope, stmt))
        for each in self._directed:
            for name, how in _declared(each.scope, self.flags).items():
                symbol = each.scope.symbols.get(name)
                resident = how == RESIDENT and each.scope.kind == MODULE_SCOPE
                if resident and symbol is not None and self.is_passed(symbol):
                    found[""] = each.scope.directives[0]
        return found

    @cached_property
    def enclosed(self) -> dict[str, s.Stmt]:
        """The routines that may run within a device construct, each with the call to blame."""
        pending: list[tuple[str, s.Stmt]] = []
        for each in self._directed:
            unit = each.scope.unit
            if unit is None or each.scope.kind == MODULE_SCOPE:
                continue
            whole = any(x.family == OPENACC and x.name == "declare" for x in each.scope.directives)
            if not whole and not any(map(is_for_device, unit.body)):
                continue
            held = {
                stmt.line
                for stmt, nest in zip(unit.body, Regions(each.scope, unit).inside, strict=True)
                if whole or (nest and (nest.data_regions or any(x.is_device for x in nest.regions)))
            }
            for site in each.body.calls:
                if site.stmt.line in held:
                    pending += [(key, site.stmt) for key, _ in each.flow.callees(site)[0]]
        found: dict[str, s.Stmt] = {}
        while pending:
            key, call = pending.pop()
            for each in self.program.definitions(key):
                if each.scope.key not in found:
                    found[each.scope.key] = call
                    for site in each.body.calls:
                        pending += [(inner, call) for inner, _ in each.flow.callees(site)[0]]
        return found

    @cached_property
    def _files_by_word(self) -> dict[bytes, list[str]]:
        found: defaultdict[bytes, list[str]] = defaultdict(list)
        for file in self.program.all_files():
            for word in set(_WORD.findall(self._text(file))):
                found[word].append(file)
        return found

    def is_fixed(self, symbol: Symbol) -> bool:
        """Tell whether a module variable is private, and keeps its initial value."""
        if symbol.key() not in self._fixed:
            self._fixed[symbol.key()] = self._is_fixed(symbol)
        return self._fixed[symbol.key()]

    def _is_fixed(self, symbol: Symbol) -> bool:
        module, name = self.module(symbol.scope), symbol.name
        if module is None or exports(module.scope, name) or symbol.attributes & _MAY_CHANGE:
            return False
        if self.declared(symbol) == LINKED:
            return False
        for unit in self._units([module.file.path, *self._files_by_word.get(name.encode(), [])]):
            is_kin = top_scope(unit.scope).key.partition(".")[0] == module.scope.key
            if is_kin and _may_change(unit, symbol):
                return False
        return True

    def is_passed(self, symbol: Symbol) -> bool:
        """Tell whether a loop may map a module variable under the name of a dummy argument."""
        key = symbol.key()
        if key not in self._passed:
            units = self._units(self._files_by_word.get(symbol.name.encode(), []))
            self._passed[key] = any(self._passes(each, symbol) for each in units)
        return self._passed[key]

    def _passes(self, routine: Analyses, symbol: Symbol) -> bool:
        for site in routine.body.calls:
            for argument in site.arguments:
                place = argument.place if argument else None
                root = place.variable.data.symbol if place else None
                if argument is None or root is None or root.key() != symbol.key():
                    continue
                touches = routine.flow.touches(argument)
                if symbol.rank or any(touch.flags & WRITE for touch in touches):
                    keys = [key for key, _ in routine.flow.callees(site)[0]]
                    callees = [each for key in keys for each in self.program.definitions(key)]
                    if any(_may_offload(each) for each in callees):
                        return True
        return False


def _may_change(unit: Analyses, symbol: Symbol) -> bool:
    own = unit.body.unit
    hidden = inactive_text(unit.file.source, own.line.file, own.line.first, own.end.last)
    if {symbol.name, "include", "public", "private"} & set(words_of(hidden)):
        return True
    for access in unit.body.accesses if unit.scope.kind != MODULE_SCOPE else []:
        root = access.place.variable.data.symbol if access.place else None
        named = root is not None and root.key() == symbol.key()
        if named and any(touch.flags & WRITE for touch in unit.flow.touches(access)):
            return True
    return False


def _may_offload(routine: Analyses) -> bool:
    body = routine.body
    return bool(body.calls) or any(isinstance(stmt, s.Do) for stmt in body.unit.body)
