"""The BLOCKs in which fixes work out a value ahead of the statement that needs it.

Invariant: what a fix declares lies in a BLOCK, so it is private to each thread and to each call,
and no SAVE statement reaches it.
"""

from typing import Final

from fortflow.analysis.effects.buffers import is_mpi, kept_positions
from fortflow.checks.compile_time.candidates import Statement
from fortflow.checks.compile_time.fixes.configurations import check_only_bounds_vary
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.edit.hoisting import Codes, Hoisting, Wrapping, hoisted_edits
from fortflow.edit.implicit import introduce
from fortflow.edit.imports import find_imports, use_statements
from fortflow.edit.new_names import unused
from fortflow.edit.patch import Patch
from fortflow.edit.rows import Row, code
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import device_marks
from fortflow.semantics.lookup import find_type
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.syntax.expressions import Expr

_CODES: Final = Codes("fix-position", "fix-order", "fix-label", "fix-cpp")


class Prelude:
    """The head of one BLOCK."""

    def __init__(self, caller: EditedRoutine, taken: set[str] | None = None) -> None:
        self.caller = caller
        self.imports: list[Row] = []
        self.declarations: list[Row] = []
        self.statements: list[Row] = []
        self._taken = set() if taken is None else taken

    def declare(self, type: str, wanted: str, shape: str = "", shadows: bool = False) -> str:
        """Return a new variable. Unless it `shadows`, its name is none of the routine's."""
        check_standard(self.caller, "a BLOCK construct")
        name = self._fresh(wanted, shadows)
        self.declarations.append(code(f"{type} :: {name}{shape}"))
        return name

    def allocate(self, scope: Scope, name: str, rest: str = "") -> None:
        """Allocate one of its variables, which a build with static locals may have kept."""
        writer, word = self.caller.writer, self.caller.writer.word
        if scope.dialect.static_locals is not False:
            test = f"{word('if')} ({builtin(writer, scope, 'allocated')}({name}))"
            self.statements.append(code(f"{test} {word('deallocate')}({name})"))
        self.statements.append(code(f"{word('allocate')}({name}{rest})"))

    def _fresh(self, wanted: str, shadows: bool = False) -> str:
        if not shadows or wanted.lower() in self._taken:
            wanted = unused(wanted, lambda n: n not in self._taken and self.caller.names.is_free(n))
        self._taken.add(wanted.lower())
        return wanted

    def type_name(self, scope: Scope, like: Symbol, type: Type) -> str:
        """Return a name for the derived type that a symbol is declared with."""
        own = type.name.rpartition("::")[2]
        name = like.spec.name.name if like.spec and like.spec.name else own
        for known in (name, own):
            if find_type(scope, known).key() == type.name:
                return known
        if find_type(like.scope, name).key() != type.name:
            raise Refused("fix-type", f"the type of `{like.name}` has no name here; import it")
        imports = find_imports(like.scope, name, scope)
        name = self._fresh(name)
        self.imports += use_statements(self.caller.writer, [(each, name) for each in imports])
        return name

    def wrap(self, wrapping: Wrapping) -> Wrapping:
        """Add it to what goes round a part of a statement."""
        word, step = self.caller.writer.word, self.caller.writer.step
        if self.declarations:
            wrapping.add([code(word("block"))], [code(word("end block"))], step)
        wrapping.add(self.imports + self.declarations + self.statements, [], 0)
        return wrapping

    def rows(self) -> list[Row]:
        """Return it as code that stands alone."""
        return self.wrap(Wrapping()).round([])


def check_standard(caller: EditedRoutine, feature: str) -> None:
    """Refuse a feature of Fortran 2008 in a file that is built to an older standard."""
    if not caller.accepts(2008):
        year = caller.scope.dialect.standard
        reason = f"the fix needs {feature}, which Fortran {year} lacks; build with -std=f2008"
        raise Refused("fix-standard", reason)


def is_device_routine(scope: Scope) -> bool:
    """Tell whether a directive compiles a routine, or its host, for a device."""
    unit, host = scope.unit, scope.host
    if unit is None or scope.kind != sym.ROUTINE_SCOPE:
        return False
    marks = device_marks(unit.name.name, unit, [None if host is None else host.unit])
    return bool(marks) or (host is not None and is_device_routine(host))


class Preludes(Hoisting):
    """Those of one statement."""

    def __init__(self, context: Context, at: Statement) -> None:
        super().__init__(context.caller(at.unit), at.stmt, at.position, _CODES)
        check_only_bounds_vary(self.caller.unit, at.stmt)
        self.scope = at.scope
        taken: set[str] = set()
        self._preludes = {part: Prelude(self.caller, taken) for part in (self.whole, self.action)}

    def prelude(self, node: Expr) -> Prelude:
        """Return where the code goes that works out this node."""
        prelude = self._preludes[self.move(node)]
        for site in self.caller.sites_of(self.stmt):
            if is_mpi(site.name) and kept_positions(site.name):
                reason = "MPI may go on using the value after the call; assign it to a variable"
                raise Refused("fix-position", reason)
        return prelude

    def check_allocation(self) -> None:
        nest = self.caller.inside[self.position]
        regions = nest.regions if nest else ()
        if any(each.is_device for each in regions) or is_device_routine(self.caller.scope):
            raise Refused("fix-device", "the fix would allocate memory in code for a device")

    def add_to(self, patch: Patch) -> None:
        for part, prelude in self._preludes.items():
            prelude.wrap(part)
        self.finish()
        patch.whole += hoisted_edits(self.writer, [self])
        if self.whole.closing or self.action.closing:
            caller, stmts = self.caller, self.caller.unit.body[self.position : self.last + 1]
            symbols = [each.symbol for stmt in stmts for each in caller.accesses.get(stmt, [])]
            if introduce(caller, symbols, self.position):
                reason = "an implicitly typed variable would first appear in a BLOCK; declare it"
                raise Refused("fix-implicit", reason)
