"""Puts new statements in front of a part of an executable statement.

Invariant: they run when, and as often as, that part did. What they declare lies in a BLOCK, so
it is private to each thread and to each call, and no SAVE statement reaches it.
"""

from typing import Final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.effects.buffers import is_mpi, kept_positions
from fortflow.checks.compile_time.candidates import Statement
from fortflow.checks.compile_time.fixes.configurations import check_only_bounds_vary
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.new_names import builtin, unused
from fortflow.checks.compile_time.fixes.patch import Patch
from fortflow.edit.caller import Caller
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.imports import find_imports, use_statements
from fortflow.edit.labels import ends_loop
from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.spelling import Replacement
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import device_marks
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import declare_formulas, find_type
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.source.branches import implies
from fortflow.source.lines import SENTINEL, VARIES, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Data
from fortflow.syntax.expressions import Apply, Conditional, Expr, ImpliedDo
from fortflow.syntax.walk import action_of, children, expressions

_ORDERED: Final = (
    modes.IO | modes.STOPS | modes.STATE | modes.IEEE | modes.WRITES_ANYTHING | modes.WRITES_TARGETS
)


class Prelude:
    """The head of one BLOCK."""

    def __init__(self, caller: Caller, taken: set[str] | None = None) -> None:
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
            wanted = unused(wanted, lambda n: n not in self._taken and self.caller.is_free(n))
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

    def opening(self) -> list[Row]:
        if not self.declarations:
            return self.statements
        rows = self.imports + self.declarations + self.statements
        return [code(self.caller.writer.word("block")), *shifted(rows, self.caller.writer.step)]

    def closing(self) -> list[Row]:
        return [code(self.caller.writer.word("end block"))] if self.declarations else []

    def round(self, rows: list[Row]) -> list[Row]:
        depth = self.caller.writer.step if self.declarations else 0
        return self.opening() + shifted(rows, depth) + self.closing()


def check_standard(caller: Caller, feature: str) -> None:
    """Refuse a feature of Fortran 2008 in a file that is built to an older standard."""
    if not caller.accepts(2008):
        year = caller.scope.dialect.standard
        reason = f"the fix needs {feature}, which Fortran {year} lacks; build with -std=f2008"
        raise Refused("fix-standard", reason)


def ancestors(parts: list[Expr], node: Expr) -> list[Expr]:
    """Return the expressions round a node, the outermost first."""
    found: list[Expr] = []
    while node not in parts:
        found.append(next(each for each in parts if each.start <= node.start < each.end))
        parts = children(found[-1])
    return found


def is_device_routine(scope: Scope) -> bool:
    """Tell whether a directive compiles a routine, or its host, for a device."""
    unit, host = scope.unit, scope.host
    if unit is None or scope.kind != sym.ROUTINE_SCOPE:
        return False
    marks = device_marks(unit.name.name, unit, [None if host is None else host.unit])
    return bool(marks) or (host is not None and is_device_routine(host))


def has_effects(caller: Caller, site: Site) -> bool:
    outcome = caller.flow.outcomes[site.index]
    writes = any(flags & modes.WRITE for paths in outcome.arguments for flags in paths.values())
    return writes or bool(outcome.writes or outcome.traits & _ORDERED)


class Hoisting:
    """Parts are to be hoisted from the inside out, and then from left to right."""

    def __init__(self, context: Context, at: Statement) -> None:
        self.caller = caller = context.caller(at.unit)
        self.stmt, self.line, self.scope = at.stmt, at.stmt.line, at.scope
        self.spelling = caller.spelling(self.line)
        check_only_bounds_vary(caller.unit, at.stmt)
        self.writer, self.word = caller.writer, caller.writer.word
        self.is_replaced = False  # its action is gone
        self._position = at.position
        self._nest = caller.inside[at.position]
        taken: set[str] = set()
        self._first, self._second = Prelude(caller, taken), Prelude(caller, taken)
        self._split = (
            at.stmt.condition.end if isinstance(at.stmt, s.Guarded) else len(self.line.text)
        )
        self._replacements: list[Replacement] = []
        self._moved: list[Expr] = []

    def replace(self, start: int, end: int, text: str) -> None:
        kept = [each for each in self._replacements if not start <= each[0] < end]
        self._replacements = sorted([*kept, (start, end, text)])

    def text(self, start: int, end: int) -> str:
        inside = [each for each in self._replacements if start <= each[0] < end]
        return self.spelling.slice(start, end, inside)

    def prelude(self, node: Expr) -> Prelude:
        """Return where the code goes that works out this node."""
        outer = ancestors(expressions(self.stmt), node)
        if self._is_confined(outer):
            reason = "no statement can go in front of it here; assign it to a variable first"
            raise Refused("fix-position", reason)
        self._check_order(node, outer)
        self._check_lifetime()
        self._moved.append(node)
        return self._second if node.start >= self._split else self._first

    def check_allocation(self) -> None:
        regions = self._nest.regions if self._nest else ()
        if any(each.is_device for each in regions) or is_device_routine(self.caller.scope):
            raise Refused("fix-device", "the fix would allocate memory in code for a device")

    def _check_lifetime(self) -> None:
        for site in self.caller.sites_of(self.stmt):
            if is_mpi(site.name) and kept_positions(site.name):
                reason = "MPI may go on using the value after the call; assign it to a variable"
                raise Refused("fix-position", reason)

    def _is_confined(self, outer: list[Expr]) -> bool:
        stmt, nest, caller = self.stmt, self._nest, self.caller
        action = action_of(stmt)
        if isinstance(stmt, (s.Opener, s.Arm)):
            construct = caller.constructs.get(stmt)
            if construct is None or self.line.flags & SENTINEL:
                return True
            if isinstance(stmt, s.Arm) and not isinstance(construct.opener, s.If):
                return True
        if caller.regions.holding(self._position):
            return True
        return (
            (nest is not None and nest.masked)
            or getattr(stmt, "masked", False)
            or isinstance(action, (s.ForallStatement, s.Concurrent, s.Guarded, s.End))
            or (isinstance(action, s.Io) and action.verb == "read")
            or any(isinstance(each, (ImpliedDo, Conditional)) for each in outer)
            or stmt in declare_formulas(caller.scope).values()
            or caller.unit.irregular
            or caller.unit.split
        )

    def _check_order(self, node: Expr, outer: list[Expr]) -> None:
        """Refuse to move a node in front of a part of the statement that it affects or sees."""
        caller, action = self.caller, action_of(self.stmt)
        start = self._split if node.start >= self._split else 0
        moved = [node, *self._moved]

        def stays_before(offset: int) -> bool:
            inside = any(each.start <= offset < each.end for each in moved)
            return start <= offset < node.start and not inside

        sites = caller.sites_of(self.stmt)
        active = any(has_effects(caller, c) for c in sites if node.start <= c.offset < node.end)
        receivers = [each.base for each in outer if isinstance(each, Apply)]  # these come after
        receivers += [action.callee] if isinstance(action, s.Call) else []
        earlier = [
            site
            for site in sites
            if stays_before(site.offset)
            and site.name not in ("assignment(=)", "final")
            and not any(each.start <= site.offset < each.end for each in receivers)
        ]
        conflict = any(active or has_effects(caller, site) for site in earlier)
        if active and isinstance(action, s.Io):  # its items are taken one after another
            items = [item for item in action.items if item.end <= node.start]
            offsets = [each.offset for each in caller.accesses.get(self.stmt, [])]
            conflict |= bool(items) and any(
                stays_before(offset) and offset >= items[0].start for offset in offsets
            )
        if conflict:
            reason = "other parts of the statement must come first; split it into several"
            raise Refused("fix-order", reason)

    def add_to(self, patch: Patch) -> None:
        patch.whole += self._edits()
        if self._first.declarations or self._second.declarations:
            caller = self.caller
            construct = caller.constructs.get(self.stmt)
            last = caller.index[construct.end] if construct and construct.end else self._position
            patch.enclose(caller.routine, self._position, last)

    def _edits(self) -> list[Edit]:
        stmt, line, first = self.stmt, self.line, self._first
        if not first.statements and not self._second.statements:
            return self.writer.change(line, self._replacements)
        if isinstance(stmt, s.Do) and stmt.condition is not None:
            return self._while(stmt.condition)
        if isinstance(stmt, s.Arm):
            return self._else_if(stmt)
        if isinstance(stmt, s.Opener):
            end, step = self._end(), self.writer.step
            rows = self._labelled([*first.opening(), code(self.text(0, len(line.text)), step)])
            moved = self.writer.indenter([(line.last + 1, end.last + 1, step)]).edits()
            return self._replace_line(rows) + self.writer.after(end, first.closing()) + moved
        return self._replace_line(self._labelled(first.round(self._core())))

    def _replace_line(self, rows: list[Row]) -> list[Edit]:
        return self.writer.replace(self.line, rows, may_vary=True)

    def _core(self) -> list[Row]:
        text, word = self.line.text, self.word
        if not self._second.statements:
            return [] if self.is_replaced else [code(self.text(0, len(text)))]
        split = text.index(")", self._split) + 1
        start = len(text) - len(text[split:].lstrip())
        action = [] if self.is_replaced else [code(self.text(start, len(text)))]
        rows = shifted(self._second.round(action), self.writer.step)
        return [code(f"{self.text(0, split)} {word('then')}"), *rows, code(word("end if"))]

    def _labelled(self, rows: list[Row]) -> list[Row]:
        label, body, position = self.line.label, self.caller.unit.body, self._position
        mark = code(self.word("continue"), 0, label)
        if label and ends_loop(body, position):
            if label in self.caller.jumped_to:
                reason = "its label ends a loop and is jumped to; end the loop on a CONTINUE"
                raise Refused("fix-label", reason)
            rows = [*rows, mark]
        elif label:
            return [mark, *rows]
        # A BLOCK straight after a directive would be all of its region.
        while position and not isinstance(body[position - 1], s.Directive):
            if implies(guard_of(self.line), guard_of(body[position - 1].line)):
                break
            position -= 1
        after_directive = position and isinstance(body[position - 1], s.Directive)
        return [code(self.word("continue")), *rows] if after_directive else rows

    def _while(self, condition: Expr) -> list[Edit]:
        """`do while (c)` becomes `do`, and the test opens the loop's body."""
        line, word = self.line, self.word
        keyword = line.text.lower().rindex("while", 0, condition.start)
        start = len(line.text[:keyword].rstrip(" ,"))
        test = f"{word('if (.not.')} ({self.text(condition.start, condition.end)})) {word('exit')}"
        rows = shifted(self._first.round([code(test)]), self.writer.step)
        header = self.writer.change(line, [(start, len(line.text), "")])
        return header + self.writer.after(line, rows)

    def _else_if(self, arm: s.Arm) -> list[Edit]:
        """`else if` becomes `else`, and the rest of the construct nests inside it."""
        word, construct, condition = self.word, self.caller.constructs[arm], arm.values[0]
        later = construct.arms[construct.arms.index(arm) + 1 :]
        named = any(not each.line.text.lower().endswith(("then", "else")) for each in later)
        end = self._end()
        if named or end.label:
            reason = "the IF construct has names or labels on its later parts; remove them"
            raise Refused("fix-position", reason)
        head = code(f"{word('if')} ({self.text(condition.start, condition.end)}) {word('then')}")
        writer, step = self.writer, self.writer.step
        opening = shifted([*self._first.opening(), *shifted([head], step)], step)
        closing = shifted([code(word("end if"), step), *self._first.closing()], step)
        moved = writer.indenter([(self.line.last + 1, end.first, 2 * step)]).edits()
        rows = [code(word("else"), 0, self.line.label), *opening]
        return self._replace_line(rows) + writer.before(end, closing) + moved

    def _end(self) -> Line:
        """Return the statement that ends this one's construct in every configuration."""
        caller = self.caller
        construct = caller.constructs[self.stmt]
        end = construct.end
        if not isinstance(end, s.End) or end.line.file != caller.file:
            raise Refused("fix-position", "the construct's end is in another file")
        if end.implied and ends_loop(caller.unit.body, caller.index[end]):
            raise Refused("fix-position", "the loop's end is shared; give it one of its own")
        late = [each for each in caller.unit.declarations if isinstance(each, Data)]
        if any(self.line.first < each.line.first < end.line.first for each in late):
            raise Refused("fix-position", "a DATA statement is in the construct; move it up")
        ours, theirs = guard_of(self.line), guard_of(end.line)
        is_matched = implies(ours, theirs) and implies(theirs, ours)
        if not is_matched or end.line.flags & VARIES or caller.unit.loose:
            raise Refused("fix-cpp", "a cpp branch cuts the construct; assign the value first")
        return end.line
