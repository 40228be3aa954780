"""What else in the program a routine's intents have to agree with.

Invariant: every name of a procedure that is not a plain call is found, in all files and all
configurations, as is every call that may reach it.
"""

from functools import cached_property

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.arguments import unseen_ways
from fortflow.analysis.faults.tracking import INTENTS
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of, has_vector_subscript
from fortflow.edit.edits import Refused
from fortflow.edit.imports import is_inside
from fortflow.edit.occurrences import FileNames, Occurrence, Role
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import is_separate
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.variation import name_varies
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import ImpliedDo
from fortflow.syntax.walk import descendants, expressions


def _where(line: Line) -> str:
    return f"{line.file}:{line.first}"


class Contracts:
    """`outputs` are the dummies of `routines` that are about to get OUT or INOUT."""

    def __init__(self, program: Program, routines: set[Analyses], outputs: set[sym.Symbol]) -> None:
        self._program = program
        self._outputs = outputs
        self._files: list[LoadedFile] = []
        self._bound: dict[str, str] = {}  # by key or bare name: why it has to match others
        self._specifics: set[str] = set()  # the keys of those in a generic interface
        self.interfaces: dict[str, list[tuple[LoadedFile, d.Unit]]] = {}
        self._loops: dict[Analyses, dict[s.Stmt, tuple[str, ...]]] = {}
        self._unreadable: list[str] = []
        units = [routine.body.unit for routine in routines]
        names = {name for unit in units for name in (unit.name.name, unit.binding) if name}
        for path in program.files_naming(names):
            try:
                self._files.append(program.load(path))
            except InputError:
                self._unreadable.append(path)
                continue
            self._scan(self._files[-1])

    def _scan(self, file: LoadedFile) -> None:
        names = FileNames(file)
        for unit in names.scopes:
            for word, occurrences in names.of(unit).found.items():
                symbol = find(names.scopes[unit], word)
                procedure = symbol is not None and symbol.kind == sym.PROCEDURE
                key = procedure_key(symbol) if symbol is not None and procedure else word
                for each in occurrences:
                    if procedure or each.role is Role.INNER:
                        self._classify(file, word if each.role is Role.INNER else key, each)

    def _classify(self, file: LoadedFile, key: str, each: Occurrence) -> None:
        stmt, block = each.stmt, each.block
        if block is not None and block.name is not None:
            self._specifics.add(key)
        if block is not None and block.name is not None and "(" in block.name.name:
            self._bound[key] = f"it defines {block.name.name} at {_where(stmt.line)}"
        elif isinstance(stmt, d.Unit) and block is not None:
            if not block.abstract:
                self.interfaces.setdefault(key, []).append((file, stmt))
        elif each.role in (Role.MENTION, Role.INNER) and not isinstance(stmt, (d.Use, s.Directive)):
            if (each.is_called or each.is_applied) and not isinstance(stmt, s.Opaque):
                return
            self._bound[key] = f"it is named at {_where(stmt.line)} without being called"

    def keys(self, routine: Analyses) -> list[str]:
        binding = routine.body.unit.binding
        return [routine.scope.key] + (["c:" + binding] if binding else [])

    def check_routine(self, routine: Analyses) -> None:
        """Raise `Refused` if its dummies must have the intents of some other routine's."""
        unit = routine.body.unit
        name = unit.name.name
        reason = next(filter(None, map(self._bound.get, [*self.keys(routine), name])), "")
        for path in self._unreadable:
            if self._program.may_hold(path, name):
                reason = f"{path} names it and cannot be read"
        if is_separate(unit):
            reason = "it is a separate module procedure"
        elif len(routine.file.routines[routine.scope.key]) > 1 and self._has_interface(routine):
            reason = "another configuration has another body for its interface"
        elif unit.entries:
            reason = "it has an ENTRY"
        elif "pure" in unit.prefixes or "elemental" in unit.prefixes:
            reason = "it is PURE, where an intent restricts what a pointer may be used for"
        if reason:
            reason = (
                f"the intents of {name} may have to match others, since {reason}; add them by hand"
            )
            raise Refused("intent-must-match", reason)

    def _has_interface(self, routine: Analyses) -> bool:
        return any(key in self.interfaces for key in self.keys(routine))

    def check_pointer_input(self, routine: Analyses, name: str) -> None:
        """Raise `Refused` if INTENT(IN) may make a generic ambiguous: any target then fits."""
        if not self._specifics.isdisjoint([*self.keys(routine), routine.body.unit.name.name]):
            reason = (
                f"INTENT(IN) on the pointer {name} may make a generic ambiguous; add it by hand"
            )
            raise Refused("intent-must-match", reason)

    def check_input(self, name: str, passed: list[Access]) -> None:
        """Raise `Refused` if a dummy that nothing writes goes where INTENT(IN) may not."""
        for access in passed:
            site = access.site
            assert site is not None
            if any(self._may_define(access, site, target) for target in site.form.targets):
                reason = (
                    f"{site.name} is declared to do more than read {name}, which it gets at "
                    f"{_where(site.stmt.line)}; correct that first"
                )
                raise Refused("intent-callee-writes", reason)

    def _may_define(self, access: Access, site: Site, target: Target) -> bool:
        index = site.arguments.index(access)
        pointed = access.place is not None and access.place.pointer is not None
        callees = self._program.definitions(target.key)
        for dummy in filter(None, [dummy_of(callee, target, index) for callee in callees]):
            writes = dummy.attributes & sym.INTENT_OUT or dummy in self._outputs
            # Of a pointer, only the association is protected.
            if dummy.kind == sym.PROCEDURE or (
                writes and (not pointed or dummy.attributes & sym.POINTER)
            ):
                return True
        position = position_of(target, index)
        interfaces = [unit for _, unit in self.interfaces.get(target.key, [])]
        if callees and not any(_is_written(unit, position) for unit in interfaces):
            return False
        declared = target.declared[index] if target.declared else 0
        return declared & (modes.STATUS_WRITE | (0 if pointed else modes.WRITE)) != 0

    @cached_property
    def _calls(self) -> dict[str, list[tuple[Analyses, Site, Target]]]:
        found: dict[str, list[tuple[Analyses, Site, Target]]] = {}
        for unit in [unit for file in self._files for unit in file.units]:
            for site in unit.body.sites:
                for target in site.form.targets:
                    found.setdefault(target.key, []).append((unit, site, target))
        return found

    def check_output(self, routine: Analyses, position: int) -> bool:
        """Raise `Refused` unless every caller passes a variable that it may define.

        Tell whether one of them lets the routine see that variable in another way too.
        """
        unit = routine.body.unit
        name = unit.dummies[position].name
        aliased = False
        for caller, site, target in [c for k in self.keys(routine) for c in self._calls.get(k, [])]:
            for index, access in enumerate(site.arguments):
                if position_of(target, index) not in (position, -1):
                    continue
                if fault := self._undefinable(caller, site, index):
                    reason = f"the call at {_where(site.stmt.line)} passes {fault} for {name}"
                    raise Refused("intent-actual-not-definable", reason + "; pass a variable")
                assert access is not None and access.place is not None
                variable = access.place.variable
                same = [a for a in site.arguments if a and a.place and a.place.variable is variable]
                aliased |= len(same) > 1 or bool(unseen_ways(caller.flow, site, variable))
        return aliased

    def _undefinable(self, caller: Analyses, site: Site, index: int) -> str:
        access, args = site.arguments[index], arguments_of(site)
        place = None if access is None else access.place
        symbol = None if place is None else place.variable.data.symbol
        if place is None or args is None or symbol is None or symbol.attributes & sym.ASSOCIATE:
            return "a constant or an expression"
        if symbol.kind != sym.VARIABLE:
            return f"{symbol.name}, which may be a constant,"
        if site.stmt.line.address(args[index].start) < 0:
            return "a macro, which may be a constant,"
        line = site.stmt.line
        if line.flags & VARIES and not (line.has_all_readings() and access and access.whole):
            return "text that cpp chooses"
        is_chosen = symbol.varies & (sym.OTHER_MEANING | sym.OTHER_VALUE | sym.OTHER_ATTRIBUTES)
        if is_chosen or name_varies(caller.scope, place.variable.data.name, guard_of(line)):
            return f"{symbol.name}, which may be a constant in another cpp configuration,"
        if symbol.attributes & INTENTS == sym.INTENT_IN and (
            place.pointer is None or place.pointer is place
        ):
            return f"the INTENT(IN) dummy {symbol.name}"
        if _may_be_protected(symbol, caller.scope):
            return f"{symbol.name}, which may be PROTECTED,"
        if self._is_counting(caller, site.stmt, symbol):
            return f"the DO variable {symbol.name}"
        return "a vector subscript" if has_vector_subscript(caller.scope, args[index]) else ""

    def _is_counting(self, caller: Analyses, stmt: s.Stmt, symbol: sym.Symbol) -> bool:
        """Tell whether it may be the variable of a loop that is running, in the host too."""
        if symbol.name in self._counters(caller).get(stmt, ()):
            return True
        host = caller.host
        loops = self._counters(host).values() if host and symbol.scope is host.scope else ()
        if any(symbol.name in names for names in loops):
            return True
        implied = [each for each in descendants(expressions(stmt)) if isinstance(each, ImpliedDo)]
        return any(each.control.variable.name == symbol.name for each in implied)

    def _counters(self, unit: Analyses) -> dict[s.Stmt, tuple[str, ...]]:
        """Return the variables of the loops round each statement."""
        if unit not in self._loops:
            found = self._loops[unit] = {}
            active: list[tuple[str, ...]] = [()]
            for stmt in unit.body.unit.body:
                found[stmt] = active[-1]
                controls = stmt.header.controls if isinstance(stmt, s.Concurrent) else []
                controls = [stmt.control] if isinstance(stmt, s.Do) and stmt.control else controls
                if isinstance(stmt, s.Opener):
                    active.append((*active[-1], *[each.variable.name for each in controls]))
                elif isinstance(stmt, s.End):
                    active.pop()
        return self._loops[unit]


def declared_intent(unit: d.Unit, position: int) -> str:
    """Return `in`, `out`, `inout` or `value` if a unit says so of a dummy, or else nothing."""
    name = unit.dummies[position].name if 0 <= position < len(unit.dummies) else ""
    for stmt in unit.declarations:
        if isinstance(stmt, d.Declaration) and any(x.name.name == name for x in stmt.entities):
            for word in ("in", "out", "inout", "value"):
                if word in stmt.attributes:
                    return word
    return ""


def _is_written(unit: d.Unit, position: int) -> bool:
    return declared_intent(unit, position).endswith("out")


def _may_be_protected(symbol: sym.Symbol, user: sym.Scope) -> bool:
    return symbol.attributes & sym.PROTECTED != 0 and not is_inside(user, symbol.scope)
