"""How a callee uses each name, which decides what may stand in for it.

Invariant: a role that is absent certainly does not occur, in any cpp branch.
"""

from collections import Counter, defaultdict
from enum import Enum, auto

from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import Intrinsic
from fortflow.semantics.lookup import find, is_generic
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe, is_subscripted, resolve_name
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    Apply,
    Component,
    Expr,
    ImpliedDo,
    Keyword,
    Name,
    Operation,
    Range,
)
from fortflow.syntax.walk import children, expressions, names_in

SHAPE_INQUIRIES = {"size", "shape", "lbound", "ubound"}
# A constant argument of these is never an error at compile time.
_TOTAL = {"abs", "max", "min", "real", "dble", "merge", "trim", "len", "len_trim", "present"}
_KEYWORD_CLAUSES = {"default", "proc_bind", "critical", "order", "bind", "device_type"}


class Role(Enum):
    NAME = auto()  # only a plain variable name will do
    COUNTER = auto()  # it controls a loop
    INDEX = auto()  # of an implied DO or a concurrent header
    PARTS = auto()  # a component or a substring is taken of it
    ALL = auto()  # it is used as a whole, other than for its shape or as a sequence
    SECTION = auto()
    BOUNDS = auto()  # its lower bounds are passed on
    SEQUENCE = auto()  # an element of it is passed on as the start of an array
    RISKY = auto()  # a constant here may fail to compile in a branch that never runs
    DIVISOR = auto()  # the same, but only zero does
    REPEATED = auto()  # it is used in a loop
    KEYWORDS = auto()  # it is called with keywords
    OBJECT = auto()  # it is used other than through a data component


class Passing(Enum):
    """What the dummy does that gets an actual argument."""

    SEQUENCE = auto()
    SCALAR = auto()
    SHAPE = auto()
    BOUNDS = auto()
    UNKNOWN = auto()


def directive_names(stmt: s.Directive) -> list[Name]:
    """Return the words of a directive that may be variables, and not modifiers."""
    text = stmt.line.text
    found: list[Name] = []
    for clause, names in stmt.clauses:
        for index, name in enumerate([] if clause in _KEYWORD_CLAUSES else names):
            before, after = text[: name.start].rstrip(), text[name.end :].lstrip()
            leading = index == 0 and before.endswith("(") and clause == "schedule"
            modifier = after.startswith(":") and before.count("(") - before.count(")") == 1
            if not leading and not modifier and not before.endswith("."):
                found.append(name)
    return found


class Roles:
    def __init__(self) -> None:
        self.of: defaultdict[str, set[Role]] = defaultdict(set)
        self.counts: Counter[str] = Counter()
        self.passing: dict[Expr, Passing] = {}
        self.intrinsics: dict[Apply, Intrinsic] = {}  # by the reference
        self.subroutines: set[str] = set()  # the intrinsic ones
        self.optional: set[Expr] = set()  # arguments that their callee can do without
        self.calls: set[Apply] = set()  # references to other functions
        self.components: list[tuple[Scope, Component]] = []
        self.scope: Scope
        self.guarded = False  # the statement may not run
        self.repeated = False

    def statement(self, stmt: s.Stmt, scope: Scope) -> None:
        self.scope = scope
        if isinstance(stmt, s.Guarded):
            self.visit(stmt.condition)
            guarded, self.guarded = self.guarded, True
            self.statement(stmt.action, scope)
            self.guarded = guarded
        elif isinstance(stmt, s.Call):
            self.call(stmt.callee, stmt.args, None)
        elif isinstance(stmt, s.Directive):
            for name in directive_names(stmt):
                self.mark([name], Role.NAME)
        else:
            self.special(stmt)
            for expr in expressions(stmt):
                self.visit(expr)

    def special(self, stmt: s.Stmt) -> None:
        if isinstance(stmt, s.Do) and stmt.control is not None:
            self.mark([stmt.control.variable], Role.NAME, Role.COUNTER)
            self.risk(stmt.control.step, Role.DIVISOR)
        elif isinstance(stmt, (s.Concurrent, s.ForallStatement)):
            header = stmt.header
            self.mark([control.variable for control in header.controls], Role.NAME, Role.INDEX)
            self.mark([name for _, name in header.locality], Role.NAME)
            self.repeated = True
        elif isinstance(stmt, s.Select) and stmt.what != "case":
            self.mark([stmt.selector], Role.BOUNDS, *[Role.NAME] * (stmt.alias is None))
        elif isinstance(stmt, s.Associate):
            self.mark([selector for _, selector in stmt.pairs], Role.BOUNDS)
        elif isinstance(stmt, s.PointerAssignment):
            self.mark([stmt.value], Role.BOUNDS, Role.PARTS)
        elif isinstance(stmt, s.Allocate):
            self.mark([option.value for option in stmt.options], Role.BOUNDS)
        elif isinstance(stmt, s.Assignment) and not isinstance(stmt.target, Apply):
            symbol = describe(self.scope, stmt.target).symbol
            if symbol is None or symbol.kind == sym.UNKNOWN or symbol.attributes & sym.ALLOCATABLE:
                self.mark([stmt.value], Role.BOUNDS)

    def mark(self, exprs: list[Expr] | list[Name], *roles: Role) -> None:
        for expr in exprs:
            if isinstance(expr, Name):
                self.of[expr.name].update(roles)

    def risk(self, expr: Expr | None, role: Role = Role.RISKY) -> None:
        if expr is not None and self.guarded:
            self.mark(names_in([expr]), role if isinstance(expr, Name) else Role.RISKY)

    def use(self, name: Name, *roles: Role) -> None:
        self.counts[name.name] += 1
        self.of[name.name].update(roles, [Role.REPEATED] * self.repeated)

    def visit(self, expr: Expr) -> None:
        if isinstance(expr, Name):
            passed_on = self.passing.get(expr) is Passing.SEQUENCE
            self.use(expr, Role.OBJECT, *[Role.ALL] * (not passed_on))
        elif isinstance(expr, Apply):
            self.apply(expr)
        elif isinstance(expr, Component):
            self.components.append((self.scope, expr))
            if isinstance(expr.base, Name):
                self.use(expr.base, Role.PARTS, Role.ALL)
            else:
                self.visit(expr.base)
        else:
            if isinstance(expr, ImpliedDo):
                self.mark([expr.control.variable], Role.NAME, Role.COUNTER, Role.INDEX)
                self.risk(expr.control.step, Role.DIVISOR)
                self.repeated = True
            elif isinstance(expr, Range):
                self.risk(expr.step, Role.DIVISOR)
            elif isinstance(expr, Operation):
                for index, operator in enumerate(expr.operators):
                    if operator in ("/", "**"):
                        self.risk(expr.operands[index + 1], Role.DIVISOR)
                    if operator == "**" and not _is_small_literal(expr.operands[index + 1]):
                        self.risk(expr.operands[index])
            for child in children(expr):
                self.visit(child)

    def apply(self, expr: Apply) -> None:
        base = expr.base
        symbol = find(self.scope, base.name) if isinstance(base, Name) else None
        if isinstance(base, Name) and (symbol is None or not is_subscripted(symbol, expr)):
            self.call(base, expr.args, expr)
            return
        whole = describe(self.scope, base)
        if isinstance(base, Component) and (whole.symbol is None or whole.symbol.rank == 0):
            if not any(isinstance(arg, Range) for arg in expr.args):
                self.call(base, expr.args, expr)
                return
        is_substring = whole.rank == 0 or isinstance(base, Apply)
        if isinstance(base, Name):
            self.use(base, Role.PARTS)
            if not is_substring and describe(self.scope, expr).rank != 0:
                self.mark([base], Role.SECTION)
            elif self.passing.get(expr) in (Passing.SEQUENCE, Passing.UNKNOWN):
                self.mark([base], Role.SEQUENCE)
        else:
            self.visit(base)
        for arg in expr.args:
            self.risk(arg if is_substring else None)
            self.visit(arg)

    def call(self, callee: Expr, args: list[Expr], reference: Apply | None) -> None:
        values = [arg.value if isinstance(arg, Keyword) else arg for arg in args]
        dummies: list[Symbol | None] | None = None
        default = Passing.UNKNOWN
        if isinstance(callee, Name):
            self.use(callee, *[Role.KEYWORDS] * (values != args))
            call = resolve_name(self.scope, callee.name, args, reference is not None)
            if call.intrinsic is not None and not (call.callees and call.intrinsic.standard):
                self.intrinsic(call.intrinsic, values, reference)
                return
            symbol = find(self.scope, callee.name)
            if len(call.callees) == 1 and not call.unknown:
                target = call.callees[0].symbol
                interface = signature(target)
                if interface is None:
                    default = Passing.UNKNOWN if target.kind == sym.UNKNOWN else Passing.SEQUENCE
                elif interface.elemental or (symbol is not None and is_generic(symbol)):
                    default = Passing.SHAPE
                else:
                    by_name = {dummy.name: dummy for dummy in interface.dummies}
                    listed = [*interface.dummies, *[None] * len(args)]
                    dummies = [
                        by_name.get(arg.name) if isinstance(arg, Keyword) else listed[index]
                        for index, arg in enumerate(args)
                    ]
        else:
            self.visit(callee)
            self.mark([callee.base] if isinstance(callee, Component) else [], Role.OBJECT)
        if reference is not None:
            self.calls.add(reference)
        for index, value in enumerate(values):
            self.passing[value] = default if dummies is None else _passing(dummies[index])
            dummy = None if dummies is None else dummies[index]
            if dummy is not None and dummy.attributes & sym.OPTIONAL:
                self.optional.add(value)
            if self.passing[value] in (Passing.BOUNDS, Passing.UNKNOWN):
                self.mark([value], Role.BOUNDS)
            self.visit(value)

    def intrinsic(self, builtin: Intrinsic, values: list[Expr], reference: Apply | None) -> None:
        if reference is not None:
            self.intrinsics[reference] = builtin
        else:
            self.subroutines.add(builtin.name)
        for index, value in enumerate(values):
            asked = index == 0 and builtin.name in (*SHAPE_INQUIRIES, "present")
            if asked and isinstance(value, Name):
                self.use(value)
                continue
            if builtin.name in ("mod", "modulo"):
                self.risk(value if index else None, Role.DIVISOR)
            elif builtin.name not in _TOTAL:
                self.risk(value)
            self.visit(value)


def _is_small_literal(expr: Expr) -> bool:
    return expr.end - expr.start == 1 and not isinstance(expr, Name)


def _passing(dummy: Symbol | None) -> Passing:
    if dummy is None:
        return Passing.UNKNOWN
    if dummy.attributes & (sym.POINTER | sym.ALLOCATABLE) or dummy.rank == sym.ANY_RANK:
        return Passing.BOUNDS
    if not dummy.shape:
        return Passing.SCALAR
    last = dummy.shape[-1]
    return Passing.SHAPE if isinstance(last, Range) and last.high is None else Passing.SEQUENCE
