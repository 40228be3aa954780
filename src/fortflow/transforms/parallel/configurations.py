"""Verdicts that hold in every cpp configuration of a routine.

Invariant: the routine is read with all its branches switched on, and each branch is taken as
the arm of a choice that may go either way.
"""

import re
from bisect import bisect_left
from functools import cached_property

from fortflow.analysis.flow.chains import Chains
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.loops.structure import Branch
from fortflow.analysis.loops.verdicts import Loops, Options, Verdict
from fortflow.edit.branches import (
    conditional_lines,
    cpp_lines,
    declaring_words,
    every_branch,
    inactive_text,
)
from fortflow.edit.edits import Refused
from fortflow.project.loaded import Analyses
from fortflow.project.loops import options_for
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Declaration, Unit, Use
from fortflow.syntax.walk import expressions, names_in
from fortflow.transforms.parallel.modules import Modules, has_macro
from fortflow.transforms.parallel.settings import Settings

_KEYWORD = re.compile(r"\s*#\s*([a-z]+)")
_STORAGE = re.compile(r"\b(pointer|target|equivalence|volatile|common|threadprivate|namelist)\b")


def _varies(reason: str) -> Refused:
    return Refused("cpp-branches", reason)


class Stretch:
    """The lines between two conditional lines of one `#if`."""

    def __init__(self, first: int, condition: str, follows: "Stretch | None") -> None:
        self.first = self.last = first
        self.condition = condition  # the lines of its `#if`, as far as its own
        self.follows = follows
        self.is_default = False


class Configurations:
    """The loops of one routine."""

    def __init__(self, routine: Analyses, settings: Settings, modules: Modules) -> None:
        self.modules, self.macros = modules, modules.macros(routine.file)
        self.routine, self.settings = routine, settings
        self.unit, self.source, self.file = (
            routine.body.unit,
            routine.file.source,
            routine.file.path,
        )
        first, last = self.unit.line.first, self.unit.end.last
        is_own = self.unit.line.file == self.unit.end.file == self.file
        self.lines = conditional_lines(self.source, self.file, first, last) if is_own else []
        self._declared: dict[str, list[set[str]]] | None = None
        self.active = Loops(routine.flow, self._options(self.unit))

    def verdict(self, index: int) -> Verdict:
        """Raise `Refused` if a loop is parallel here, and another configuration may differ."""
        verdict = self.active.verdict(index)
        if not verdict.parallel:
            return verdict
        loops = self.active
        if any(self._has_macro(stmt.line) for stmt in self.unit.body[index : verdict.last + 1]):
            raise _varies("it uses a macro that has several definitions")
        if self.lines:
            if self._stretches is None:
                raise _varies("a cpp conditional cuts across its routine")
            loops, indexes = self._everything
            head = self.unit.body[index].line
            twin = indexes.get((head.first, head.text))
            if twin is None:
                raise _varies("cpp may change its DO statement")
            found, body = loops.verdict(twin), loops.structure.body
            if body[found.last].line.first != self.unit.body[verdict.last].line.first:
                raise _varies("cpp may change where it ends")
            if any(self._is_cut(stmt.line) for stmt in body[twin : found.last + 1]):
                raise _varies("a cpp conditional stands inside one of its statements")
            self._check_names(found, loops)
            moved = found.moved(verdict.first, verdict.last)
            moved.variables = {n: verdict.variables.get(n, v) for n, v in found.variables.items()}
            return moved
        self._check_names(verdict, loops)
        return verdict

    @cached_property
    def _stretches(self) -> list[Stretch] | None:
        """The branches in the order in which they open, or None if they do not match."""
        found: list[Stretch] = []
        open_: list[Stretch] = []
        for number in self.lines:
            text = self.source.physical(self.file, number)
            keyword = (_KEYWORD.findall(text) or [""])[0]
            before = None
            if not keyword.startswith("if"):
                if not open_:
                    return None
                before = open_.pop()
                before.last = number
            if keyword != "endif":
                condition = (before.condition if before else "") + "".join(text.split())
                found.append(Stretch(number, condition, before))
                found[-1].is_default = keyword == "else"
                open_.append(found[-1])
        return None if open_ else found

    def _is_cut(self, line: Line) -> bool:
        lines = self.lines
        own = line.file == self.file
        return own and bisect_left(lines, line.first) < bisect_left(lines, line.last)

    def _has_macro(self, line: Line) -> bool:
        return has_macro(self.routine.file, line, self.macros)

    def _options(self, unit: Unit) -> Options:
        options = options_for(
            self.routine.file,
            self.settings.independent,
            self.settings.reassociate,
            self.modules.constants_vary,
        )
        options.flows = self.modules.program.flows
        options.trusts_constants = not self._may_change_constants()
        if self.lines or self.macros:
            lines = [stmt.line for stmt in unit.body]
            options.optional = {
                each for each in lines if self._is_cut(each) or self._has_macro(each)
            }
        if not self.lines:
            return options
        numbers: list[int] = []  # an included statement counts as on the line before it
        for stmt in unit.body:
            is_own = stmt.line.file == self.file
            numbers.append(stmt.line.first if is_own else numbers[-1] if numbers else 0)
        first, last = self.unit.line.first, self.unit.end.last
        redefines = len(cpp_lines(self.source, self.file, first, last)) > len(self.lines)
        made: dict[Stretch | None, Branch] = {}
        for stretch in self._stretches or []:
            start, stop = bisect_left(numbers, stretch.first), bisect_left(numbers, stretch.last)
            is_plain = not redefines and not stretch.condition.endswith("\\")
            branch = made[stretch] = Branch(start, stop, stretch.condition if is_plain else "")
            branch.follows, branch.is_default = made.get(stretch.follows), stretch.is_default
        options.branches = list(made.values())
        return options

    @cached_property
    def _everything(self) -> tuple[Loops, dict[tuple[int, str], int]]:
        routine = self.routine
        body = every_branch(routine, self.unit, self.lines)[1]
        host = routine.host
        outer = host.body if host is not None and host.scope.kind == sym.ROUTINE_SCOPE else None
        loops = Loops(
            Flow(body, Chains(body), routine.flow.solver, outer), self._options(body.unit)
        )
        heads = {index: body.unit.body[index].line for index in loops.indexes()}
        return loops, {(line.first, line.text): index for index, line in heads.items()}

    # Declarations.

    @cached_property
    def _hidden_declarations(self) -> str:
        """What cpp switches off in its specification part, in its hosts', and in includes."""
        source = self.source
        texts = [each.text.lower() for each in source.inactive if each.file != self.file]
        routine: Analyses | None = self.routine if source.inactive else None
        while routine is not None and (unit := routine.scope.unit) is not None:
            following = [each.line for each in [*unit.body[:1], *unit.contains[:1]]] + [unit.end]
            texts.append(inactive_text(source, self.file, unit.line.first, following[0].first))
            routine = routine.host
        return "\n".join(texts)

    def _may_change_constants(self) -> bool:
        if self.modules.constants_vary(self.routine.body):
            return True
        text = self._hidden_declarations
        uses = "\n".join(re.findall(r"^\s*use\b(?:.*&.*\n)*.*", text, re.MULTILINE))
        symbols = [find(self.routine.scope, word) for word in declaring_words(uses)]
        lines = self.routine.file.tree.lines if self.macros else []
        if any("parameter" in each.text.lower() and self._has_macro(each) for each in lines):
            return True
        return "parameter" in text or any(each and each.kind == sym.CONSTANT for each in symbols)

    def _check_names(self, verdict: Verdict, loops: Loops) -> None:
        """Refuse variables that another configuration stores otherwise, or does not declare."""
        body, text = loops.structure.body, self._hidden_declarations
        if not verdict.parallel:
            return
        if words := declaring_words(text):
            stmts = body[verdict.first : verdict.last + 1]
            named = {name.name for stmt in stmts for name in names_in(expressions(stmt))}
            arrays = {
                n for n, v in verdict.variables.items() if v.data.symbol and v.data.symbol.rank
            }
            for name in sorted(words & (named if _STORAGE.search(text) else arrays)):
                symbol = find(loops.routine.body.scopes[verdict.first], name)
                if symbol is not None and symbol.kind == sym.VARIABLE:
                    raise _varies(f"a cpp branch declares '{name}' otherwise")
        events = loops.routine.history.within(2 * verdict.first, 2 * verdict.last)
        copied = {each.data.symbol for each in verdict.variables.values()}
        for symbol in dict.fromkeys(each.access.symbol for each in events):
            other = "" if symbol is None else self.modules.otherwise(symbol)
            if symbol and other and (_STORAGE.search(other) or (symbol.rank and symbol in copied)):
                raise _varies(f"a cpp branch declares '{symbol.name}' otherwise")
        round_loop = self._conditions(body[verdict.first].line)
        for name in verdict.variables if self.lines else []:
            given = self._declaring(loops.routine.body.unit).get(name, [])
            if len(given) == 1 and not given[0] <= round_loop:
                raise _varies(f"'{name}' needs a clause, and only some configurations declare it")

    def _conditions(self, line: Line) -> set[str]:
        stretches = self._stretches or [] if line.file == self.file else []
        return {each.condition for each in stretches if each.first < line.first < each.last}

    def _declaring(self, unit: Unit) -> dict[str, list[set[str]]]:
        """Return the conditions of each statement that gives a name its type, or imports it."""
        if self._declared is None:
            self._declared = {}
            for stmt in unit.declarations:
                names = [name for name, _ in stmt.items] if isinstance(stmt, Use) else []
                if isinstance(stmt, Declaration) and stmt.type is not None:
                    names = [entity.name for entity in stmt.entities]
                for name in names:
                    self._declared.setdefault(name.name, []).append(self._conditions(stmt.line))
        return self._declared
