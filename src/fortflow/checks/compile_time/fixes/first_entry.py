"""Gives saved storage its value when a routine that uses it is first entered.

Invariant: the statements run once, and before any use. A routine's own variable is set in that
routine. A module's is set by a new subroutine, which each of its users calls as it begins, or
where one of them cannot, the main program. With OpenMP in the sources, threads take turns.
"""

from fortflow.checks.compile_time.fixes.declarations import check_unconditional
from fortflow.checks.compile_time.fixes.hoisting import Prelude
from fortflow.checks.compile_time.fixes.insertion_points import at_end, at_head, at_start, in_block
from fortflow.checks.compile_time.fixes.uses import Loss, Uses
from fortflow.checks.compile_time.fixes.workshop import Patch, Workshop, named
from fortflow.checks.compile_time.suspects import Variable
from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import, is_inside, use_statements
from fortflow.edit.rows import Row, code, shifted
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import exports
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import CONDITIONAL, OPENMP, SENTINEL
from fortflow.syntax.declarations import BLOCK_DATA, MODULE, PROGRAM, Declaration, Use


class FirstEntry:
    """Add the statements to `prelude`, and then call `finish`. The array leads its `group`."""

    def __init__(
        self, shop: Workshop, patch: Patch, owner: Analyses, group: list[Symbol], loss: Loss
    ) -> None:
        self._shop, self._patch, self._owner = shop, patch, owner
        self._group, self._loss = group, loss
        self.caller = caller = shop.caller(owner)
        self._writer, self._word = caller.writer, caller.writer.word
        self.prelude = Prelude(caller)
        self._check_kind()
        variable = Variable(owner, group[0])
        self._block = variable.block()
        self.declared = variable.declarations()
        for stmt, _ in self.declared:
            check_unconditional(caller, stmt.line)
        stmt, entity = self.declared[-1]
        self._anchor = stmt.line
        self.name = caller.spelling(stmt.line).slice(entity.name.start, entity.name.end)
        self._uses = Uses(shop, owner, group, loss)
        specification = (self._block or caller.unit).declarations
        stmts = [each for each in specification if isinstance(each, Declaration)]
        self._saves_all = any("save" in each.attributes and not each.entities for each in stmts)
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

    def state(self, attributes: list[str]) -> None:
        """Give it attributes by statements of their own."""
        rows = [code(f"{self._word(each)} :: {self.name}") for each in attributes]
        self._patch.whole += self._writer.after(self._anchor, rows)

    def finish(self) -> str:
        """Return why the fix is unsafe, if it is."""
        caller, uses = self.caller, self._uses
        if not self._is_local:
            return self._in_module()
        if uses.obstacle is not None:
            raise uses.obstacle
        if self.runs_once:
            self._patch.whole += at_start(caller, self.prelude.round([]))
            return ""
        if caller.is_pure:
            raise stateless()
        declarations, rows = self._guarded()
        self._patch.whole += self._writer.after(self._anchor, declarations)
        block = self._block
        self._patch.whole += in_block(caller, block, rows) if block else at_start(caller, rows)
        return f"the first call sets `{self.name}`, which only OpenMP's threads would wait for"

    def _guarded(self) -> tuple[list[Row], list[Row]]:
        """Return the declarations of the flags, and the statements under their tests."""
        declarations: list[Row] = []
        rows = self.prelude.round([])
        if self._loss is not Loss.SHAPE:  # an allocation tests for itself
            _, rows = self._once("{}_is_set", rows, declarations)
        if self._shop.has_openmp:  # each thread takes the lock once
            word = self._word
            critical = f"{word('critical')} ({self._shop.global_name(named('{}_lock', self.name))})"
            ending = code(f"{word('end')} {critical}", flags=OPENMP)
            rows = [code(critical, flags=OPENMP), *rows, ending]
            flag, rows = self._once("{}_is_seen", rows, declarations)
            declarations.append(code(f"{word('threadprivate')}({flag})", flags=OPENMP))
        return declarations, rows

    def _once(self, name: str, rows: list[Row], declarations: list[Row]) -> tuple[str, list[Row]]:
        word, flag = self._word, self.caller.fresh(named(name, self.name))
        type = "logical" if self._saves_all and self._is_local else "logical, save"
        declarations.append(code(f"{word(type)} :: {flag} = {word('.false.')}"))
        body = shifted([*rows, code(f"{flag} = {word('.true.')}")], self._writer.step)
        test = code(f"{word('if (.not.')} {flag}) {word('then')}")
        return flag, [test, *body, code(word("end if"))]

    def _in_module(self) -> str:
        shop, scope, word = self._shop, self._owner.scope, self._word
        users, obstacle = list(self._uses.routines), self._uses.obstacle
        for user in users:
            if shop.caller(user).is_pure:
                obstacle = Refused("fix-pure", f"`{user.scope.key}` is PURE, so it cannot set it")
        if len(shop.program.find_module(scope.key)) > 1:
            raise Refused("fix-unseen-use", f"`{scope.key}` is defined twice; check one at a time")
        is_module = self.caller.unit.kind == MODULE
        is_public = is_module and any(exports(scope, symbol.name) for symbol in self._group)
        mains = self._main_programs() if is_public or obstacle else []
        if obstacle is not None:
            if len(mains) != 1 or not is_module or self._follows(mains[0]):
                raise obstacle
            users = mains
        elif is_public and not mains:
            reason = f"`{self.name}` is public, and the sources hold no main program; add its users"
            raise Refused("fix-unseen-use", reason)
        name = shop.global_name(named("set_up_{}", self.name))
        outside = [user for user in users if not is_inside(user.scope, scope)]
        if is_module and scope.private == bool(outside):
            access = code(f"{word('public' if outside else 'private')} :: {name}")
            self._patch.whole += self._writer.after(self._anchor, [access])
        self._define(name)
        for user in users:
            caller = shop.caller(user)
            if user in outside and not _sees_all_of(user.scope, scope):
                rows = use_statements(caller.writer, [(Import(scope.key, name.lower()), name)])
                self._patch.whole += at_head(caller, rows)
            self._patch.whole += at_start(caller, [code(f"{caller.writer.word('call')} {name}()")])
        return f"`{self.name}` is then set at run time, by calls that code out of sight would lack"

    def _main_programs(self) -> list[Analyses]:
        units = [unit for file in self._shop.files for unit in file.units]
        return [unit for unit in units if unit.scope.unit and unit.scope.unit.kind == PROGRAM]

    def _follows(self, main: Analyses) -> bool:
        return self._owner.scope.key in self._shop.caller(main).later_modules

    def _define(self, name: str) -> None:
        caller, writer, word = self.caller, self._writer, self._word
        declarations, statements = self._guarded()
        rows = [
            code(f"{word('subroutine')} {name}()"),
            *shifted(declarations + statements, writer.step),
            code(f"{word('end subroutine')} {name}"),
        ]
        self._patch.whole += at_end(caller, rows)


def stateless() -> Refused:
    return Refused("fix-pure", "a PURE routine can keep no state; declare the array in a module")


def _sees_all_of(user: Scope, module: Scope) -> bool:
    """Tell whether a routine or its host uses a module without ONLY, in every configuration."""
    units = [user.unit, None if user.host is None else user.host.unit]
    return any(
        isinstance(stmt, Use)
        and stmt.module == module.key
        and not stmt.only
        and not stmt.line.flags & (CONDITIONAL | SENTINEL)
        for unit in units
        for stmt in (unit.declarations if unit else [])
    )
