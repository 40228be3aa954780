"""Each statement of a routine as a hash of its text without its variables and constants.

Invariant: two statements with one shape differ only in blanks, case, variables that are
declared alike, and constants in whose place a variable could stand. The hash is the same in
every process. What cannot move into another routine is marked `PINNED`.
"""

from hashlib import blake2b
from typing import Final, final

from fortflow.analysis.directives.regions import Regions
from fortflow.records import Shapes
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import literal_type, type_of
from fortflow.semantics.intrinsics import Intrinsic, intrinsic
from fortflow.semantics.kinds import kind_key
from fortflow.semantics.lookup import PERHAPS, declare_formulas, find
from fortflow.semantics.resolver import is_subscripted
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.source.lines import SENTINEL, VENDOR
from fortflow.source.preprocessor import find_directive
from fortflow.source.reader import Source
from fortflow.source.rows import Layout
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit
from fortflow.syntax.walk import action_of, children, expressions, names_in, type_parts

# Bits of a statement's role.
OPENS: Final = 1
CLOSES: Final = 2  # an arm has both
MASKS: Final = 4  # no call may stand in the construct that it opens
PINNED: Final = 8
AFTER_CPP: Final = 16  # a cpp line parts it from the statement before
SHARES_LINE: Final = 32  # with the statement before
WORKS: Final = 64  # it computes, calls or transfers, where others only set, copy or steer

_CARRIED: Final = sym.ALLOCATABLE | sym.POINTER | sym.OPTIONAL | sym.TARGET | sym.VOLATILE
_LABEL_CONTROLS: Final = ["fmt", "err", "end", "eor"]


@final
class Meaning:
    """What a name stands for. `mark` takes its place in the shape, if it may differ."""

    def __init__(self, symbol: Symbol, identity: str, mark: str) -> None:
        self.symbol = symbol
        self.identity = identity
        self.mark = mark


@final
class Shaper:
    def __init__(self, scope: Scope, found: Shapes) -> None:
        self.routine = scope
        self.scope = scope
        self.variables = found.variables
        self.constants = found.constants
        self.meanings: dict[str, Meaning] = {}
        self.text = ""
        self.at = 0
        self.parts: list[str] = []
        self.strings: list[str] = []  # in which case and blanks count
        self.calls = False

    def shape(self, stmt: s.Stmt, scope: Scope, hints: list[str]) -> int:
        """`hints` are the vendors' directives that govern it, which every copy must have."""
        if scope is not self.scope:
            self.scope, self.meanings = scope, {}
        self.text, self.at, self.calls = stmt.line.text, 0, False
        self.parts, self.strings = [], hints
        self.statement(stmt)
        self.parts.append(self.text[self.at :])
        key = "\0".join(self.parts).lower().replace(" ", "") + "\0".join(self.strings)
        data = key.encode("utf-8", "surrogateescape")
        return int.from_bytes(blake2b(data, digest_size=7).digest(), "big")

    def statement(self, stmt: s.Stmt) -> None:
        if isinstance(stmt, s.Guarded):
            self.visit(stmt.condition, False)
            self.statement(stmt.action)
        elif isinstance(stmt, s.Call):
            self.callee(stmt.callee)
            callee = stmt.callee
            builtin = self.builtin(callee.name) if isinstance(callee, e.Name) else None
            self.arguments(stmt.args, builtin, False)
        elif isinstance(stmt, s.Associate):
            self.visit_all([selector for _, selector in stmt.pairs], True)
        elif isinstance(stmt, s.Select):
            self.visit(stmt.selector, stmt.what != "case")
        elif isinstance(stmt, s.Allocate):
            self.visit_all(type_parts(stmt.type), True)
            self.visit_all([*stmt.objects, *stmt.options], False)
        elif isinstance(stmt, s.Arm):
            self.visit_all(expressions(stmt), self.text[:4].lower() != "else")
        else:
            self.visit_all(
                expressions(stmt), not isinstance(stmt, (s.Assignment, s.If, s.Do, s.Io))
            )
            for declaration in stmt.declarations if isinstance(stmt, s.Block) else []:
                self.strings.append(declaration.line.text.lower().replace(" ", ""))

    def put(self, leaf: e.Expr, mark: str) -> None:
        self.parts.append(self.text[self.at : leaf.start])
        self.parts.append(mark)
        self.at = leaf.end

    def visit_all(self, exprs: list[e.Expr], exact: bool) -> None:
        for expr in exprs:
            self.visit(expr, exact)

    def visit(self, expr: e.Expr, exact: bool) -> None:
        """With `exact`, no variable may take the place of a constant."""
        if isinstance(expr, e.Name):
            self.name(expr, exact)
        elif isinstance(expr, e.Literal):
            self.literal(expr, exact)
        elif isinstance(expr, e.Apply):
            base = expr.base
            if isinstance(base, e.Name) and not is_subscripted(self.mean(base.name).symbol, expr):
                self.calls = True
                self.callee(base)
                builtin = self.builtin(base.name)
                # A compiler may round a function of constants otherwise than the library does.
                folded = builtin is not None and not self.has_variable(expr.args)
                self.arguments(expr.args, builtin, exact or folded)
            else:
                self.visit(base, True)
                self.visit_all(expr.args, exact)
        elif isinstance(expr, e.Operation):
            self.visit_all(expr.operands, exact or expr.operators[0] == "**")
        else:
            whole = isinstance(expr, (e.ComplexPair, e.ArrayConstructor))
            self.visit_all(children(expr), exact or whole)

    def builtin(self, name: str) -> Intrinsic | None:
        symbol = self.mean(name).symbol
        is_free = symbol.kind == sym.VARIABLE or symbol.kind == sym.UNKNOWN
        return intrinsic(name) if is_free or symbol.attributes & sym.INTRINSIC else None

    def has_variable(self, exprs: list[e.Expr]) -> bool:
        for name in names_in(exprs):
            if self.mean(name.name).symbol.kind == sym.VARIABLE and intrinsic(name.name) is None:
                return True
        return False

    def arguments(self, args: list[e.Expr], builtin: Intrinsic | None, exact: bool) -> None:
        for index, arg in enumerate(args):
            keyword = arg.name if isinstance(arg, e.Keyword) else ""
            self.visit(
                arg, exact or (builtin is not None and builtin.role(index, keyword) != "read")
            )

    def callee(self, expr: e.Expr) -> None:
        if not isinstance(expr, e.Name):
            self.visit(expr, True)
            return
        meaning = self.mean(expr.name)
        symbol = meaning.symbol
        declared = symbol.kind == sym.VARIABLE or symbol.kind == sym.PROCEDURE
        own = symbol.attributes & (sym.DUMMY | sym.DEFINED | sym.POINTER)
        is_external = declared and symbol.scope.kind != sym.MODULE_SCOPE and not own
        self.put(expr, expr.name if is_external else f"{symbol.scope.key}::{expr.name}")

    def name(self, expr: e.Name, exact: bool) -> None:
        meaning = self.mean(expr.name)
        if meaning.symbol.kind == sym.VARIABLE:
            self.variables.append(meaning.identity)
            self.put(expr, meaning.mark)
        elif meaning.mark and not exact:
            self.constants.append(meaning.identity)
            self.put(expr, meaning.mark)
        else:
            self.callee(expr)

    def literal(self, expr: e.Literal, exact: bool) -> None:
        type = literal_type(expr, self.scope)
        text = self.text[expr.start : expr.end]
        text = text if expr.type == e.CHARACTER else text.lower()
        mark = "#" + type_mark(type)
        kind = expr.kind
        if kind is not None:
            mark += "_" + (self.mean(kind.name).identity if isinstance(kind, e.Name) else "")
        self.put(expr, mark)
        (self.strings if exact or not kind_key(type) else self.constants).append(text)

    def mean(self, name: str) -> Meaning:
        meaning = self.meanings.get(name)
        if meaning is None:
            meaning = self.meanings[name] = meaning_of(self.scope, self.routine, name)
        return meaning


def type_mark(type: Type) -> str:
    return f"{type.base}{kind_key(type)}{type.name}{'*' if type.polymorphic else ''}"


def meaning_of(scope: Scope, routine: Scope, name: str) -> Meaning:
    """Only the routine's own variables have an identity without `::`."""
    symbol = find(scope, name)
    if symbol is None:
        symbol = Symbol(name, sym.VARIABLE, routine)  # as `resolve` would, but declaring nothing
    identity = f"{symbol.scope.key}::{name}"
    if symbol.kind == sym.CONSTANT and symbol.rank == 0 and kind_key(type_of(symbol)):
        return Meaning(symbol, identity, "#" + type_mark(type_of(symbol)))
    if symbol.kind != sym.VARIABLE:
        return Meaning(symbol, identity, "")
    mark = f"${type_mark(type_of(symbol))}/{symbol.rank}/{symbol.attributes & _CARRIED}"
    # Two named kinds may be equal only in this configuration.
    kind = None if symbol.spec is None else symbol.spec.kind
    for part in names_in([] if kind is None else [kind]):
        constant = find(symbol.scope, part.name)
        if constant is not None and constant.scope.kind != sym.ROUTINE_SCOPE:
            mark += part.name if constant is PERHAPS else constant.key()
    if symbol.scope.kind == sym.CONSTRUCT_SCOPE:
        mark += name
    return Meaning(symbol, name if symbol.scope.owner() is routine else identity, mark)


def is_verb(stmt: s.Stmt, verb: str) -> bool:
    return isinstance(stmt, s.Simple) and stmt.verb == verb


def can_move(stmt: s.Stmt) -> bool:
    action = action_of(stmt)
    if stmt.line.label or stmt.line.flags & SENTINEL:
        return False
    if isinstance(action, s.Io):
        for control in action.controls:
            value = control.value
            is_number = isinstance(value, e.Literal) and value.type == e.INTEGER
            if is_number and control.name in _LABEL_CONTROLS:
                return False
    elif isinstance(action, s.Call):
        return not any(isinstance(arg, e.AlternateReturn) for arg in action.args)
    stays = (s.Opaque, s.MissingInclude, s.Directive, s.Jump, s.AssignLabel, s.Entry)
    return not isinstance(action, stays)


def guarded_callee(stmt: s.Stmt) -> str:
    action = stmt.action if isinstance(stmt, s.Guarded) else None
    callee = action.callee if isinstance(action, s.Call) else None
    return callee.name if isinstance(callee, e.Name) else ""


def tracer(body: list[s.Stmt]) -> str:
    """Return the procedure, if any, that is called under an IF on the way in and the way out."""
    last = len(body) - 1
    while last > 0 and is_verb(body[last], "return"):
        last -= 1
    for index in range(last):
        if name := guarded_callee(body[index]):
            return name if name == guarded_callee(body[last]) else ""
    return ""


def does_work(stmt: s.Stmt, calls: bool) -> bool:
    action = action_of(stmt)
    if not isinstance(action, s.Assignment):
        return isinstance(action, (s.Call, s.Io))
    value = action.value
    while isinstance(value, (e.Unary, e.Paren)):
        value = children(value)[0]
    return isinstance(value, e.Operation) or (calls and isinstance(value, e.Apply))


def nesting_role(stmt: s.Stmt) -> int:
    if isinstance(stmt, s.If):
        return OPENS | MASKS if stmt.masked else OPENS
    if isinstance(stmt, s.Concurrent):
        return OPENS | MASKS if stmt.forall else OPENS
    if isinstance(stmt, s.Opener):
        return OPENS
    return OPENS | CLOSES if isinstance(stmt, s.Arm) else CLOSES if isinstance(stmt, s.End) else 0


@final
class Gaps:
    """What the given configuration takes for no code, on some lines of the main file."""

    def __init__(self, source: Source) -> None:
        file = source.files[source.path]
        self.text = file.text
        self.starts = file.line_starts()
        self.layout = Layout(source.fixed, source.line_length)
        self.layout.vendors = True

    def has_cpp(self, first: int, last: int) -> bool:
        text = self.text[self.starts[first - 1] : self.starts[last]]
        return find_directive(text, 0, self.layout.fixed) < len(text)

    def hints(self, first: int, last: int) -> list[str]:
        found: list[str] = []
        text, layout = self.text, self.layout
        for number in range(first, last + 1):
            if (
                layout.classify(text, self.starts[number - 1], self.starts[number] - 1, True)
                == VENDOR
            ):
                found.append(text[layout.start : layout.stop].lower().replace(" ", ""))
        return found


def last_declared(unit: Unit) -> int:
    """Return a line of the specification part's last statement, in the unit's own file."""
    for stmt in reversed(unit.declarations):
        if stmt.line.file == unit.line.file:
            return stmt.line.last
    return unit.line.last


def regions_of(scope: Scope, unit: Unit) -> Regions | None:
    for stmt in unit.body:
        if isinstance(stmt, s.Directive):
            return Regions(scope, unit)
    return None


def fill_shapes(found: Shapes, scope: Scope, scopes: list[Scope], source: Source) -> None:
    """`scopes` has that of each statement, or is empty if all have the routine's."""
    unit = scope.unit
    assert unit is not None
    if scope.host is not None:
        declare_formulas(scope.host)
    formulas = set(declare_formulas(scope).values())
    shaper, traced = Shaper(scope, found), tracer(unit.body)
    gaps, regions = Gaps(source), regions_of(scope, unit)
    is_own = unit.line.file == unit.end.file == source.path
    may_have_cpp = not is_own or gaps.has_cpp(unit.line.first, unit.end.last)
    reached, depth = 0, 0
    for index, stmt in enumerate(unit.body):
        line, role = stmt.line, nesting_role(stmt)
        depth += (role & OPENS != 0) - (role & CLOSES != 0)
        is_held = regions is not None and len(regions.holding(index)) > 0
        hints: list[str] = []
        if line.file == source.path:
            if line.first == reached:
                role |= SHARES_LINE
            elif line.first > reached + 1:
                if may_have_cpp and reached and gaps.has_cpp(reached + 1, line.first - 1):
                    role |= AFTER_CPP
                hints = gaps.hints(reached + 1 if reached else last_declared(unit), line.first - 1)
            is_held = is_held or (may_have_cpp and gaps.has_cpp(line.first + 1, line.last))
            reached = line.last
        is_frame = (not depth and is_verb(stmt, "return")) or guarded_callee(stmt) == traced != ""
        shape = 0
        is_held = is_held or is_frame or line.file != source.path or stmt in formulas
        if is_held or not can_move(stmt):
            role |= PINNED
        else:
            inner = index + 1 if isinstance(stmt, s.Concurrent) else index
            shape = shaper.shape(stmt, scopes[inner] if scopes else scope, hints)
            role |= WORKS if does_work(stmt, shaper.calls) else 0
        found.shapes.append(shape)
        found.roles.append(role)
        found.first_lines.append(line.first)
        found.last_lines.append(line.last)
        found.variable_ends.append(len(found.variables))
        found.constant_ends.append(len(found.constants))
