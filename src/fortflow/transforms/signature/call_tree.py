"""The routines below one that need a module variable, and what each does to it.

Invariant: while the first routine runs, only they can reach the variable by its name. So it is
never used both as a dummy and as itself, which the language forbids.
"""

from collections.abc import Callable

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import make_variable
from fortflow.analysis.accesses.sites import named_by
from fortflow.analysis.directives.sharing import PRIVATISING
from fortflow.analysis.effects.buffers import is_mpi
from fortflow.analysis.effects.outcomes import position_of
from fortflow.edit.edits import Refused
from fortflow.edit.imports import depends_on
from fortflow.edit.references.tokens import Role, Token
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import Line
from fortflow.syntax.statements import Directive

_ANYTHING = modes.READS_ANYTHING | modes.WRITES_ANYTHING
_WRITES = modes.WRITE | modes.STATUS_WRITE


class CallTree:
    """An internal procedure goes with its host, whose dummies it sees."""

    def __init__(
        self,
        program: Program,
        root: Analyses,
        variable: Symbol,
        tokens: list[Token],
        kin: Callable[[Analyses], list[Analyses]],
    ) -> None:
        """`kin` gives the routines that must have the same dummies as one, as overrides must."""
        self._program, self._variable = program, variable
        self._root = make_variable(variable, variable.scope, root.scope).root()
        self._callers: dict[Analyses, set[Analyses]] = {}
        self._families: dict[Analyses, list[Analyses]] = {}
        users = [x.routine for x in tokens if x.role in (Role.USED, Role.CALLED, Role.NAMELISTED)]
        self._explore(root)
        known: set[Analyses] = set()
        while new := (needing := self._with_callers([root, *map(self.owner, users)])) - known:
            known |= new
            ordered = [each for each in self._callers if each in new]
            for one, other in [(x, y) for x in ordered for y in kin(x) if x is not y]:
                self._explore(other)
                self._callers[one].add(other)  # so that what holds for one holds for both
                self._callers[other].add(one)
        self.routines = [x for x in self._callers if x in needing and self.owner(x) is x]
        copying = [self.owner(x.routine) for x in tokens if self._is_private_pointer(x)]
        self.writers = self._with_callers([*filter(self._defines, self.routines), *copying])

    def _is_private_pointer(self, token: Token) -> bool:
        """OpenMP lets no pointer with INTENT(IN) be private."""
        stmt, is_pointer = token.stmt, bool(self._variable.attributes & sym.POINTER)
        return is_pointer and isinstance(stmt, Directive) and bool(stmt.named(*PRIVATISING))

    def _explore(self, start: Analyses) -> None:
        pending = [] if start in self._callers else [start]
        self._callers.setdefault(start, set())
        for routine in pending:
            for callee in self._callees(routine):
                pending += [] if callee in self._callers else [callee]
                self._callers.setdefault(callee, set()).add(routine)

    def owner(self, routine: Analyses) -> Analyses:
        """Return the routine whose dummy this one is to see."""
        return (
            routine.host if routine.host is not None and routine.host in self._callers else routine
        )

    def family(self, routine: Analyses) -> list[Analyses]:
        if routine not in self._families:
            units = routine.file.units if routine.body.unit.contains else []
            self._families[routine] = [routine, *[each for each in units if each.host is routine]]
        return self._families[routine]

    def _with_callers(self, routines: list[Analyses]) -> set[Analyses]:
        pending = list(dict.fromkeys(each for each in routines if each in self._callers))
        found = set(pending)
        for routine in pending:
            new = {self.owner(each) for each in self._callers[routine]} - found
            found |= new
            pending += new
        return found

    def mask(self, routine: Analyses, whole: bool = False) -> int:
        """Return the bits by which effects know the variable, or only all of it."""
        entries = routine.flow.solver.table.entries
        own = [n for n, x in enumerate(entries) if x.root == self._root and not (whole and x.path)]
        return sum(1 << bit for bit in own)

    def _callees(self, routine: Analyses) -> list[Analyses]:
        """Return all that it calls or passes on, since even an inquiry names the variable."""
        keys: dict[str, None] = {}
        for member in self.family(routine):
            for site in member.body.calls:
                keys.update(dict.fromkeys(named_by(site.form)))
                self._check_in_sight(member, site)
        return [each for key in keys for each in self._program.definitions(key)]

    def _check_in_sight(self, routine: Analyses, site: Site) -> None:
        targets = [] if site.form.traits & modes.HANDED_OUT else site.form.targets
        if all(self._program.definitions(each.key) or self._is_apart(each) for each in targets):
            return
        outcome, line = routine.flow.outcomes[site.index], site.stmt.line
        if outcome.traits & _ANYTHING or (outcome.reads | outcome.writes) & self.mask(routine):
            reason = (
                f"{line.file}:{line.first} calls `{site.name}`, whose body is missing or in doubt "
                f"and may use `{self._variable.name}`; add its source, or list it in [externals]"
            )
            raise Refused("signature-unseen-use", reason)

    def _is_apart(self, target: Target) -> bool:
        """Tell whether a missing routine cannot use the variable's module."""
        module, home = target.key.partition("::")[0], self._variable.scope
        is_below = "::" in target.key and depends_on(home, home.key, module)
        return is_below or is_mpi(target.name) or bool(target.traits & modes.IF_DEFINED)

    def _defines(self, routine: Analyses) -> bool:
        """Tell whether it may write the variable, or has it where INTENT(IN) is not allowed."""
        for member in self.family(routine):
            for access in member.body.accesses:
                if access.place is not None and access.place.variable.root() == self._root:
                    touches = member.flow.touches(access)
                    if any(each.flags & modes.WRITE for each in touches):
                        return True
                    if access.mode & _WRITES or self._is_given_out(member, access):
                        return True
        return False

    def _is_given_out(self, routine: Analyses, access: Access) -> bool:
        """An interface body may promise a write where the definition has no INTENT."""
        site, dummies = access.site, self._dummies(access)
        called = find(routine.scope, site.name) if site is not None and dummies else None
        interface = None if called is None else signature(called)
        if site is not None and interface is not None:
            position = position_of(site.form.targets[0], site.arguments.index(access))
            dummies += interface.dummies[position : position + 1]
        return any(x is None or x.attributes & sym.INTENT_OUT for x in dummies)

    def given_to_arrays(self, routine: Analyses) -> set[tuple[Line, int]]:
        """Return where a routine gives the variable, or a part of it, to a dummy with a rank."""
        name, body = self._variable.name, routine.body
        own = [x for x in body.accesses if x.site and x.symbol and x.symbol.name == name]
        given = [x for x in own if any(each and each.rank for each in self._dummies(x))]
        return {(each.stmt.line, each.offset) for each in given}

    def _dummies(self, access: Access) -> list[Symbol | None]:
        """Return that of each routine that it may be passed to, or None where none fits."""
        site, found = access.site, list[Symbol | None]()
        if site is None or access not in site.arguments:
            return found
        index = site.arguments.index(access)
        for target in site.form.targets:
            for callee in self._program.definitions(target.key):
                dummies = (callee.scope.header or callee.body.unit).dummies
                position = position_of(target, index)
                name = dummies[position].name if 0 <= position < len(dummies) else "*"
                found.append(callee.scope.symbols.get(name))
        return found

    def overwrites(self, routine: Analyses) -> bool:
        """Tell whether it sets all of the variable on every path, and reads none of it first."""
        effects = routine.flow.solver.effects_of(routine.sketch)
        is_read = effects.reads & self.mask(routine) or effects.traits & _ANYTHING
        return effects.returns and not is_read and bool(effects.kills & self.mask(routine, True))
