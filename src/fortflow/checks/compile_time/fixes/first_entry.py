"""Gives saved storage its value when a routine that uses it is first entered.

Invariant: the statements run once, and before any use. A routine's own variable is set in that
routine. A module's is set by a new subroutine, which each of its users calls as it begins, or
where one of them cannot, the main program. With OpenMP in the build or the sources, threads
take turns.
"""

from fortflow.checks.compile_time.candidates import Variable
from fortflow.checks.compile_time.fixes.configurations import (
    check_only_bounds_vary,
    check_same_macros,
    check_unconditional,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.exactness import check_ieee
from fortflow.checks.compile_time.fixes.preludes import Prelude
from fortflow.checks.compile_time.fixes.uses import Loss, Uses
from fortflow.edit.cpp import check_guard, guarded
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import
from fortflow.edit.new_names import derived_name
from fortflow.edit.patch import Patch
from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.units import may_be_pure
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import exports
from fortflow.semantics.modules import is_inside, top_scope
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import is_declared_in, name_varies
from fortflow.source.branches import Branch, implies, path_to
from fortflow.source.lines import OPENMP, SENTINEL, Line
from fortflow.syntax.declarations import BLOCK_DATA, MODULE, PROGRAM, Declaration, Use


class FirstEntry:
    """Add the statements to `prelude`, and then call `finish`. The array leads its `group`."""

    def __init__(
        self, context: Context, patch: Patch, owner: Analyses, group: list[Symbol], loss: Loss
    ) -> None:
        self._context, self._patch, self._owner = context, patch, owner
        self._group, self._loss = group, loss
        self.caller = caller = context.caller(owner)
        self._writer, self._word = caller.writer, caller.writer.word
        self.prelude = Prelude(caller)
        self.moved: list[Line] = []  # those whose text the statements repeat
        self._check_kind()
        variable = Variable(owner, group[0])
        self._block = variable.block()
        self.declared = variable.declarations()
        for stmt, _ in self.declared:
            check_unconditional(caller, stmt.line)
            check_only_bounds_vary(caller.unit, stmt)
        stmt, entity = self.declared[-1]
        self._anchor = stmt.line
        self.name = caller.spelling(stmt.line).slice(entity.name.start, entity.name.end)
        self._uses = Uses(context, owner, group, loss)
        specification = (self._block or caller.unit).declarations
        stmts = [each for each in specification if isinstance(each, Declaration)]
        saves = [each for each in stmts if "save" in each.attributes and not each.entities]
        for each in saves:
            check_unconditional(caller, each.line)
        self._saves_all = bool(saves)
        self._is_local = owner.scope.kind == sym.ROUTINE_SCOPE

    def _check_kind(self) -> None:
        caller, array = self.caller, self._group[0]
        if caller.unit.kind == BLOCK_DATA or any(
            symbol in members for members in array.scope.commons.values() for symbol in self._group
        ):
            reason = "any routine may see COMMON first; set it with a loop as the program begins"
            raise Refused("fix-common", reason)
        if array.scope.open:
            raise Refused("fix-unseen-use", "some declarations beside it cannot be seen or parsed")
        if any(symbol.attributes & (sym.THREADPRIVATE | sym.ON_DEVICE) for symbol in self._group):
            raise Refused("fix-directive", "a directive gives each thread or device a copy of it")
        if any(symbol.attributes & (sym.BIND | sym.COARRAY) for symbol in self._group):
            raise Refused("fix-unseen-use", "C or another image may read it before it is set")

    @property
    def save(self) -> list[str]:
        """The attribute that it must be given to stay saved, if any."""
        stated = self._saves_all or any("save" in stmt.attributes for stmt, _ in self.declared)
        return ["save"] if self._is_local and not stated else []

    @property
    def runs_once(self) -> bool:
        return self.caller.unit.kind == PROGRAM and self._block is None

    def check_ieee(self) -> None:
        """Refuse if the statements may run where IEEE modes are set or flags are read."""
        for user in [self._owner] if self._is_local else self._uses.routines:
            check_ieee(self._context.caller(user))

    def state(self, attributes: list[str]) -> None:
        """Give it attributes by statements of their own."""
        rows = [code(f"{self._word(each)} :: {self.name}") for each in attributes]
        self._patch.whole += self._writer.after(self._anchor, rows)

    def finish(self) -> str:
        """Return why the fix is unsafe, if it is."""
        caller, uses = self.caller, self._uses
        if not self._is_local:
            return self._in_module()
        if uses.refusal is not None:
            raise uses.refusal
        if self.runs_once:
            above = caller.additions.run_first(caller.scope, self.prelude.rows())
            check_same_macros(caller, self.moved, above)
            return ""
        if may_be_pure(caller.scope):
            raise stateless()
        declarations, rows = self._guarded()
        self._patch.whole += self._writer.after(self._anchor, declarations)
        position = None if self._block is None else caller.index[self._block]
        nest = None if position is None else caller.inside[position]
        if nest is not None and (nest.concurrent or nest.regions):
            raise Refused("fix-region", "its BLOCK runs in parallel; declare it in the routine")
        additions = caller.draft.additions(self._owner.file, caller.unit, position)
        check_same_macros(caller, self.moved, additions.run_first(caller.scope, rows))
        return f"the first call sets `{self.name}`, which only OpenMP's threads would wait for"

    def _guarded(self) -> tuple[list[Row], list[Row]]:
        """Return the declarations of the flags, and the statements under their tests."""
        declarations: list[Row] = []
        rows = self.prelude.rows()
        if self._loss is not Loss.SHAPE:  # an allocation tests for itself
            _, rows = self._once("{}_is_set", rows, declarations)
        if self._context.may_have_threads(self._owner.file):  # each thread takes the lock once
            word = self._word
            lock = self._context.draft.global_name(derived_name("{}_lock", self.name))
            critical = f"{word('critical')} ({lock})"
            ending = code(f"{word('end')} {critical}", flags=OPENMP)
            rows = [code(critical, flags=OPENMP), *rows, ending]
            flag, rows = self._once("{}_is_seen", rows, declarations)
            declarations.append(code(f"{word('threadprivate')}({flag})", flags=OPENMP))
        return declarations, rows

    def _once(self, name: str, rows: list[Row], declarations: list[Row]) -> tuple[str, list[Row]]:
        word, flag = self._word, self.caller.names.fresh(derived_name(name, self.name))
        type = "logical" if self._saves_all and self._is_local else "logical, save"
        declarations.append(code(f"{word(type)} :: {flag} = {word('.false.')}"))
        body = shifted([*rows, code(f"{flag} = {word('.true.')}")], self._writer.step)
        test = code(f"{word('if (.not.')} {flag}) {word('then')}")
        return flag, [test, *body, code(word("end if"))]

    def _in_module(self) -> str:
        context, scope = self._context, self._owner.scope
        users, refusal = list(self._uses.routines), self._uses.refusal
        for user in users:
            if may_be_pure(user.scope):
                refusal = Refused("fix-pure", f"`{user.scope.key}` is PURE, so it cannot set it")
        if len(context.program.find_module(scope.key)) > 1:
            raise Refused("fix-unseen-use", f"`{scope.key}` is defined twice; check one at a time")
        is_module = self.caller.unit.kind == MODULE
        is_public = is_module and any(exports(scope, symbol.name) for symbol in self._group)
        mains = context.main_programs if is_public or refusal else []
        if refusal is not None:
            if len(mains) != 1 or not is_module or not self._can_call(mains[0]):
                raise refusal
            users = mains
        elif is_public and not any(map(_is_given, mains)):
            reason = f"`{self.name}` is public, and the sources hold no main program; add its users"
            raise Refused("fix-unseen-use", reason)
        name = context.draft.global_name(derived_name("set_up_{}", self.name))
        outside = [user for user in users if not is_inside(user.scope, scope)]
        # gfortran 12 cannot link a submodule to a private procedure of its module.
        is_shared = any(top_scope(user.scope).key != scope.key for user in users)
        if is_module and (scope.private == is_shared or scope.guards is not None):
            self.caller.additions.give_access("public" if is_shared else "private", [name])
        self._define(name)
        for user in users:
            caller = context.caller(user)
            branch = None if refusal or user not in outside else self._branch_of(user)
            if user in outside and not _sees_all_of(caller, scope):
                caller.additions.use(name, [Import(scope.key, name.lower(), branch=branch)])
            rows = [code(f"{caller.writer.word('call')} {name}()")]
            caller.additions.run_first(caller.scope, guarded(rows, branch, caller.unit.branch))
        return f"`{self.name}` is then set at run time, by calls that code out of sight would lack"

    def _branch_of(self, user: Analyses) -> Branch | None:
        """Return the branch that holds a routine's uses, if only that one may have the module."""
        caller = self._context.caller(user)
        found = [each.occurrence for each in self._uses.routines[user]]
        lines = [each.stmt.line for each in found]
        for branch in [None, *path_to(lines[0].branch, caller.unit.branch)]:
            if not all(implies(line.branch, branch) for line in lines):
                break
            if all(
                is_declared_in(each.scope, each.name.name, branch)
                and not name_varies(each.scope, each.name.name, branch)
                for each in found
            ):
                source, unit = caller.source, caller.unit
                for line in (unit.line.last + 1, caller.points.first_statement.first):
                    check_guard(source, branch, unit.branch, source, line, "fix-cpp")
                return branch
        reason = f"only some configurations of `{user.scope.key}` import `{self.name}`"
        raise Refused("fix-cpp", f"{reason}; put its USE and its uses under one condition")

    def _can_call(self, main: Analyses) -> bool:
        """Tell whether a main program is always built, and always after the module."""
        caller = self._context.caller(main)
        is_certain = caller.unit.branch is None and self.caller.unit.branch is None
        return is_certain and self._owner.scope.key not in caller.later_modules

    def _define(self, name: str) -> None:
        caller, writer, word = self.caller, self._writer, self._word
        declarations, statements = self._guarded()
        rows = [
            code(f"{word('subroutine')} {name}()"),
            *shifted(declarations + statements, writer.step),
            code(f"{word('end subroutine')} {name}"),
        ]
        check_same_macros(caller, self.moved, [caller.unit.end.first])
        caller.additions.contain(rows)


def _is_given(main: Analyses) -> bool:
    unit = main.scope.unit
    return unit is not None and (unit.branch is None or unit.branch.active)


def stateless() -> Refused:
    return Refused("fix-pure", "a PURE routine can keep no state; declare the array in a module")


def _sees_all_of(user: EditedRoutine, module: Scope) -> bool:
    """Tell whether a routine or its host uses a module without ONLY, in every configuration."""
    units = [user.unit, None if user.scope.host is None else user.scope.host.unit]
    return any(
        isinstance(stmt, Use)
        and stmt.module == module.key
        and not stmt.only
        and user.is_certain(stmt.line)
        and not stmt.line.flags & SENTINEL
        for unit in units
        for stmt in (unit.declarations if unit else [])
    )
