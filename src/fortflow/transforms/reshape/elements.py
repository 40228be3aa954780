"""Turns the array expressions of one statement into those of one element.

Invariant: a scalar part that is costly, has effects or may change while the loop runs is computed
before it. Every other way in which the statement may see a target's new values is reported.
"""

from typing import NamedTuple

from fortflow.analysis.dependences.references import BARRING, ORDERED, Reference
from fortflow.analysis.loops.structure import NEVER
from fortflow.edit.edits import Refused
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Replacement
from fortflow.edit.terms import PRIMARY, Sum, Text, level_of
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate, type_of
from fortflow.semantics.intrinsics import Intrinsic
from fortflow.semantics.kinds import default_name, same_type
from fortflow.semantics.lookup import find, is_generic
from fortflow.semantics.procedures import Signature, signature
from fortflow.semantics.resolver import describe, resolve_name
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import expressions as x
from fortflow.syntax.expressions import Apply, Expr, Name, Range
from fortflow.syntax.walk import children, descendants, expressions, values_in
from fortflow.transforms.reshape.layout import NUMBERS, Layout
from fortflow.transforms.reshape.routine import refusal
from fortflow.transforms.reshape.sections import (
    Index,
    Run,
    Shape,
    allocated_bounds,
    chain_of,
    is_narrow,
    symbol_of,
)

_OPERATIONS = (x.Paren, x.Unary, x.Operation, x.Keyword)
_INQUIRING = ("inquire", "type", "kind")


class Section(NamedTuple):
    """A designator, and its one part that is an array: `part` without its subscripts."""

    expr: Expr
    part: Expr
    symbol: Symbol
    subscripts: list[Expr] | None


class Operand(NamedTuple):
    """A section as a loop reads it, and the uses of targets that it may overlap."""

    section: Section
    is_in_order: bool  # its first dimension goes with the first loop, and so on
    own: Reference
    target: Reference


class Elements:
    """Those of a statement's text from `start` to `end`. `targets` are what its loop writes."""

    def __init__(
        self, layout: Layout, index: int, targets: list[Reference], start: int, end: int = NEVER
    ) -> None:
        routine = layout.routine
        self.layout, self.routine, self.index = layout, routine, index
        self.line, self.scope = routine.stmts[index].line, routine.scopes[index]
        self.position = 2 * index + (start > 0)
        self.prelude: list[Row] = []
        self.reallocated: Expr | None = None  # the target, if it may get other bounds first
        self.operands: list[Operand] = []
        self.is_stale = False  # the prelude reads what an earlier statement of the loop writes
        own = [each for each in routine.single_references(index) if start <= each.spot.offset < end]
        depth = routine.structure.contexts[2 * index].depth + 1
        self.overlaps = dict.fromkeys(routine.conflicts(own, targets, depth))  # still unexplained
        history = routine.facts.history
        calls = [history.sites[n] for n in history.calls(2 * index, 2 * index + 1)]
        self._calls = {site: None for site in calls if start <= site.offset < end}
        self._effects = [each for each in own if each.effect is not None]
        self._names: dict[Expr, str] = {}
        self._runs: dict[Expr, list[Run]] = {}

    def unsupported(self, expr: Expr, why: str) -> Refused:
        text = self.line.text[expr.start : expr.end]
        text = text if len(text) < 60 else text[:56] + " ..."
        return refusal("not-elemental", f"`{text}` on line {self.line.first} {why}")

    def rank(self, expr: Expr) -> int:
        rank = describe(self.scope, expr).rank
        if rank < 0:
            raise self.unsupported(expr, "has an unknown rank; give its modules with -p")
        return rank

    def check_calls(self) -> None:
        """Refuse the calls that neither the prelude nor an elemental reference accounts for."""
        for site in self._calls:
            reason = f"line {self.line.first} calls {site.name}, which may differ for an element"
            raise refusal("not-elemental", reason)
        for each in self._effects:
            if each.effect and (each.effect.written or each.effect.traits & (ORDERED | BARRING)):
                reason = f"{each.name() or 'a call'} on line {self.line.first} has side effects"
                raise refusal("effect", reason)

    # Expressions.

    def element(self, expr: Expr, at: list[Index]) -> list[Replacement]:
        if self.rank(expr) == 0:
            if not self._is_masked(expr):
                return self.scalar(expr)
            return [each for part in self._elemental_parts(expr) for each in self.element(part, at)]
        if section := self.section(expr):
            return self._of_section(section, at)
        name = self._transformation(expr)
        if isinstance(expr, Apply) and name:
            spread = self._spread(expr) if name == "spread" else 0
            inner = at[::-1] if name == "transpose" else [*at[:spread], *at[spread + 1 :]]
            source = expr.args[0]
            text = self.text(source, self.element(source, inner))
            return [(expr.start, expr.end, Text(text, level_of(source)).above(PRIMARY - 1))]
        return [each for part in self._elemental_parts(expr) for each in self.element(part, at)]

    def _is_masked(self, expr: Expr) -> bool:
        """Tell whether a scalar operation, which may fail, is done only where a mask holds."""
        if not self.layout.is_masked:
            return False
        if isinstance(expr, _OPERATIONS):
            return not any(
                expr.start <= site.offset < expr.end
                and not any(e.start <= site.offset < e.end for e in children(expr))
                for site in self._calls
            )
        if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
            return False
        if chain_of(self.scope, expr) or self._is_generic(expr.base.name):
            return False
        function = self._builtin(expr) or self._interface(expr, expr.base.name)
        return function is not None and function.elemental

    def runs(self, expr: Expr) -> list[Run]:
        """Return those of an array expression's first array."""
        if expr not in self._runs:
            self._runs[expr] = self._find_runs(expr)
        return self._runs[expr]

    def _find_runs(self, expr: Expr) -> list[Run]:
        if section := self.section(expr):
            return self._runs_of(section)
        name = self._transformation(expr)
        if not isinstance(expr, Apply) or not name:
            return self.runs(next(e for e in self._elemental_parts(expr) if self.rank(e)))
        found = self.runs(expr.args[0]) if self.rank(expr.args[0]) else []
        if name == "transpose":
            return found[::-1]
        spread, copies = self._spread(expr), values_in(expr.args)[2]
        return [*found[:spread], Run(Sum(1), lambda: self.value(copies)), *found[spread:]]

    def conforming(self, expr: Expr) -> list[Section]:
        """Return the designators in an array expression that have its shape."""
        if not self.rank(expr) or self._transformation(expr):
            return []
        if section := self.section(expr):
            return [section]
        return [each for part in self._elemental_parts(expr) for each in self.conforming(part)]

    def _builtin(self, expr: Expr) -> Intrinsic | None:
        if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
            return None
        if chain_of(self.scope, expr):
            return None
        call = resolve_name(self.scope, expr.base.name, expr.args, True, self.line.branch)
        return None if call.doubtful or call.varies else call.intrinsic

    def _transformation(self, expr: Expr) -> str:
        builtin = self._builtin(expr)
        name = builtin.name if builtin and builtin.name in ("spread", "transpose") else ""
        if isinstance(expr, Apply) and builtin and name:
            for position, arg in enumerate(expr.args):
                keyword = arg.name if isinstance(arg, x.Keyword) else ""
                if keyword and (not position or keyword != builtin.keywords[position]):
                    raise self.unsupported(expr, "has its arguments in an unusual order")
        return name

    def _spread(self, expr: Apply) -> int:
        dimension = evaluate(values_in(expr.args)[1], self.scope)
        if dimension is None:
            raise self.unsupported(expr, "has a DIM that is not constant")
        return dimension - 1

    def _elemental_parts(self, expr: Expr) -> list[Expr]:
        if isinstance(expr, _OPERATIONS):
            return children(expr)
        builtin = self._builtin(expr)
        if not isinstance(expr, Apply) or not isinstance(expr.base, Name):
            raise self.unsupported(expr, "is not computed element by element")
        if builtin is None:
            self._check_function(expr, expr.base.name)
        elif not builtin.elemental:
            raise self.unsupported(expr, "is not computed element by element")
        if self._is_generic(expr.base.name):
            raise self.unsupported(expr, "is generic, and may call another function for an element")
        for arg in values_in(expr.args)[2 if builtin and builtin.variadic else 0 :]:
            self._check_present(arg, builtin is None or builtin.variadic or arg is not expr.args[0])
        self._forget_calls(expr.start, expr.base.end)
        return [arg for arg in expr.args if not (builtin and _is_asked(builtin, expr, arg))]

    def _is_generic(self, name: str) -> bool:
        symbol = find(self.scope, name)
        return symbol is not None and is_generic(symbol)

    def _interface(self, expr: Apply, name: str) -> Signature | None:
        call = resolve_name(self.scope, name, expr.args, True, self.line.branch)
        is_known = len(call.callees) == 1 and not call.varies and not call.unknown
        return signature(call.callees[0].symbol) if is_known else None

    def _check_function(self, expr: Apply, name: str) -> None:
        interface = self._interface(expr, name)
        if interface is None or not interface.elemental:
            raise self.unsupported(expr, "is not computed element by element")
        if any(each.attributes & sym.OPTIONAL for each in interface.dummies):
            for arg in values_in(expr.args):
                own = symbol_of(self.scope, arg)
                if own and own.rank and own.attributes & (sym.ALLOCATABLE | sym.POINTER):
                    raise self.unsupported(arg, "may stand for an absent argument")

    def _check_present(self, arg: Expr, may_be_absent: bool) -> None:
        own = symbol_of(self.scope, arg) if isinstance(arg, Name) and may_be_absent else None
        if own and own.rank and own.attributes & sym.OPTIONAL:
            raise self.unsupported(arg, "may be an absent argument")

    def _forget_calls(self, start: int, end: int) -> bool:
        inside = [site for site in self._calls if start <= site.offset < end]
        for site in inside:
            del self._calls[site]
        return bool(inside)

    # Scalars.

    def text(self, expr: Expr, replacements: list[Replacement]) -> str:
        spelling = self.routine.edited.spelling(self.line)
        return spelling.slice(expr.start, expr.end, sorted(replacements))

    def scalar(self, expr: Expr) -> list[Replacement]:
        if expr in self._names:
            return [(expr.start, expr.end, self._names[expr])]
        if isinstance(expr, x.Keyword):
            return self.scalar(expr.value)
        if isinstance(expr, (Name, x.Literal)) and not self.overlaps:
            return []
        inside = [pair for pair in self.overlaps if expr.start <= pair[0].spot.offset < expr.end]
        calls = self._forget_calls(expr.start, expr.end)
        if not calls and not inside and not any(map(self._is_costly, descendants([expr]))):
            return []
        for pair in inside:
            self.is_stale |= pair[1].positions[0] < 2 * self.index
            del self.overlaps[pair]
        effects = [each for each in self._effects if expr.start <= each.spot.offset < expr.end]
        if not self.layout.is_masked:  # compilers differ in how often a WHERE calls a function
            self._effects = [each for each in self._effects if each not in effects]
        self.is_stale |= bool(effects) and self.index > self.layout.first
        name = self._names[expr] = self.layout.scalar(
            self.routine.word("factor"), self.type_of(expr)
        )
        self.prelude.append(code(f"{name} = {self.text(expr, [])}"))
        return self.scalar(expr)

    def _is_costly(self, expr: Expr) -> bool:
        """Tell whether it reads a whole array, as SUM does."""
        builtin = self._builtin(expr)
        if builtin is None or not isinstance(expr, Apply):
            return False
        read = [arg for arg in expr.args if not _is_asked(builtin, expr, arg)]
        return any(describe(self.scope, arg).rank for arg in read)

    def type_of(self, expr: Expr) -> str:
        """Return the type of a temporary for an expression."""
        type = describe(self.scope, expr).type
        if type.base in NUMBERS and (name := default_name(type, self.scope)) and not type.varies:
            return self.routine.word(name)
        for part in descendants([expr, *expressions(self.routine.stmts[self.index])]):
            symbol = symbol_of(self.scope, part)
            if symbol and _has_kind(symbol, part) and same_type(type_of(symbol), type):
                return self.layout.type_like(symbol, self.text(part, []))
        reason = f"it needs a temporary for `{self.text(expr, [])}`, whose type cannot be spelt"
        raise refusal("temporary", f"{reason}; assign that to a variable")

    def value(self, expr: Expr) -> Sum:
        """Return a bound or a stride."""
        replacements = self.scalar(expr)
        if is_narrow(self.scope, expr):
            convert = self.routine.intrinsic("int", self.index)
            return Sum.of(f"{convert}({self.text(expr, replacements)})")
        if replacements:
            return Sum.of(replacements[0][2])
        return self.routine.sum(self.line, expr)

    # Designators.

    def section(self, expr: Expr) -> Section | None:
        chain = chain_of(self.scope, expr)
        for part, following in zip(chain, [*chain[1:], None], strict=False):
            symbol = symbol_of(self.scope, part)
            if symbol is None or not symbol.rank:
                continue
            if symbol.rank < 0 or symbol.varies & (sym.OTHER_RANK | sym.OTHER_MEANING):
                raise self.unsupported(part, "has no one rank")
            if not isinstance(following, Apply):
                return Section(expr, part, symbol, None)
            if any(isinstance(arg, Range) or self.rank(arg) for arg in following.args):
                return Section(expr, part, symbol, following.args)
        return None

    def scalars_in(self, expr: Expr, skipped: list[Expr] | None = None) -> list[Replacement]:
        """Return what becomes of a designator's other subscripts, and of its substring."""
        lists = [part.args for part in chain_of(self.scope, expr) if isinstance(part, Apply)]
        args = [arg for own in lists if own is not skipped for arg in own]
        parts = [e for arg in args for e in (children(arg) if isinstance(arg, Range) else [arg])]
        return [each for part in parts for each in self.scalar(part)]

    def _runs_of(self, section: Section) -> list[Run]:
        name = self.text(section.part, self.scalars_in(section.part))
        shape = Shape(self.layout, self.index, section.symbol, name)
        if section.expr is not self.reallocated:
            shape.allocated = allocated_bounds(self.routine, section.symbol, self.position)
        found: list[Run] = []
        for dimension, arg in enumerate(section.subscripts or [None] * section.symbol.rank):
            if arg is None or isinstance(arg, Range):
                found.append(self._run(section, shape, dimension, arg, len(found)))
            elif self.rank(arg):
                found += self.runs(arg)
        return found

    def _run(self, section: Section, shape: Shape, at: int, arg: Range | None, rank: int) -> Run:
        first, last, step = (arg.low, arg.high, arg.step) if arg else (None, None, None)
        low = shape.low(at)
        start = self.value(first) if first else low or shape.inquiry("lbound", at)
        stride = self.value(step) if step else Sum(1)
        given = self.value(last) if last else shape.high(at) if first or low else None

        def end() -> Sum:
            if given and (first or low):
                return given
            if not last and low:
                return low + shape.inquiry("size", at) - 1
            if not last and (not first or start.at_least(1)):
                return shape.inquiry("ubound", at)
            return start + (shape.inquiry("size", rank, self._whole(section)) - 1) * stride

        return Run(start, end, stride)

    def _whole(self, section: Section) -> str:
        """Return a section with the scalars in it that are computed first."""
        args = section.subscripts or []
        parts = [e for arg in args for e in (children(arg) if isinstance(arg, Range) else [arg])]
        own = [each for part in parts if not self.rank(part) for each in self.scalar(part)]
        return self.text(section.expr, own + self.scalars_in(section.expr, args))

    def _of_section(self, section: Section, at: list[Index]) -> list[Replacement]:
        expr, runs = section.expr, self.runs(section.expr)
        found = self.scalars_in(expr, section.subscripts)
        if len(runs) != len(at):
            raise self.unsupported(expr, "has another rank than the rest of its statement")
        subscripts = [str(index.into(run)) for index, run in zip(at, runs, strict=True)]
        if section.subscripts is None:
            found.append((section.part.end, section.part.end, f"({', '.join(subscripts)})"))
        taken = 0
        for arg in section.subscripts or []:
            if isinstance(arg, Range):
                found.append((arg.start, arg.end, subscripts[taken]))
            elif self.rank(arg):
                found += self.element(arg, at[taken : taken + 1])
            else:
                found += self.scalar(arg)
            taken += isinstance(arg, Range) or self.rank(arg)
        is_in_order = [index.dimension for index in at] == list(range(len(at)))
        for pair in [pair for pair in self.overlaps if pair[0].spot.offset == expr.start]:
            self.operands.append(Operand(section, is_in_order, *pair))
            del self.overlaps[pair]
        return found


def _is_asked(builtin: Intrinsic, call: Apply, arg: Expr) -> bool:
    """Tell whether the value of an intrinsic's argument is not read."""
    keyword = arg.name if isinstance(arg, x.Keyword) else ""
    return builtin.role(call.args.index(arg), keyword) in _INQUIRING


def _has_kind(symbol: Symbol, part: Expr) -> bool:
    """Tell whether a declaration can ask for the KIND of a name or a component."""
    is_data = symbol.kind in (sym.VARIABLE, sym.CONSTANT) and not symbol.attributes & sym.EXTERNAL
    return is_data and not any(isinstance(each, Apply) for each in descendants([part]))
