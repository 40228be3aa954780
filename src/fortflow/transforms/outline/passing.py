"""What a cut's statements demand of the declarations of the variables that they pass on."""

from collections.abc import Iterator

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.edit.targets import associations, offered_to_externals
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, operation_call, resolve_operator
from fortflow.semantics.declare import root_name
from fortflow.semantics.derived import HAS_POINTERS, type_traits
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import find, find_type
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe, is_subscripted, resolve_binding, resolve_name
from fortflow.semantics.symbols import Scope
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration
from fortflow.syntax.expressions import (
    Apply,
    ArrayConstructor,
    Coindexed,
    Component,
    Expr,
    Name,
    Operation,
    Range,
    Unary,
)
from fortflow.syntax.walk import action_of, expressions, names_in, values_in
from fortflow.transforms.outline.cut import Cut, Piece, parts_of


class Passing:
    def __init__(self, cut: Cut, sites: list[Site]) -> None:
        self.definable: set[str] = set()  # they may go to a dummy that is declared as written
        self.sequences: set[str] = set()  # an element may stand for the rest of the array
        self.specifying: set[str] = set()  # a BLOCK declares something by them
        self.by_value: set[str] = set()  # they may go whole to a dummy with VALUE
        self.by_target: set[str] = set()  # they may go whole to a dummy that is no pointer
        self.joined: set[str] = set()  # they stand whole in an array constructor
        self.boxed: set[str] = set()  # they are the SOURCE of an unlimited polymorphic object
        self.constant: set[str] = set()  # a kind or a constant of a BLOCK depends on them
        self.coindexed: set[str] = set()
        self.aimed: set[str] = set()  # they may go to a dummy with TARGET
        self.after_call: set[str] = set()  # a CALL of them is followed by another kind of mention
        self.pointed: set[str] = set()  # a pointer may be taken from them, or aimed at them
        self.aims = False  # it has a pointer assignment
        called: set[str] = set()
        operating = {x.stmt.line for x in sites if x.name.startswith(("operator(", "assignment("))}
        for piece in cut.pieces:
            action = action_of(piece.stmt)
            if piece.stmt.line in operating:
                self._operate(piece)
            if isinstance(action, s.Call):
                self._call(piece, action.callee, action.args, False)
                called.add(root_name(action.callee))
            elif isinstance(action, Declaration):
                self.specifying.update(name.name for name in names_in(expressions(action)))
                self.constant.update(name.name for name in names_in(_constant_parts(action)))
            elif isinstance(action, s.Concurrent):
                self.definable.update(name.name for _, name in action.header.locality)
            elif isinstance(action, s.Allocate):
                bases = {describe(piece.scope, each).type.base for each in action.objects}
                sources = [x.value for x in action.options if x.name == "source"]
                self.boxed.update(map(root_name, sources if sym.UNLIMITED in bases else []))
                self._copy(piece.scope, sources)
            elif isinstance(action, s.Assignment):
                self._copy(piece.scope, [action.value])
            elif isinstance(action, s.Io) and action.verb == "read":
                for group in [find(piece.scope, root_name(x.value)) for x in action.controls]:
                    if group is not None and group.kind == sym.NAMELIST:
                        self.definable.update(group.details().members)
            elif isinstance(action, s.PointerAssignment):
                self.aims = True
                self.pointed.add(root_name(action.value))
                if isinstance(action.target, Apply):  # new bounds may need contiguous storage
                    self.sequences.add(root_name(action.value))
            callee = action.callee if isinstance(action, s.Call) else None
            for expr in parts_of(expressions(piece.stmt)):
                if isinstance(expr, Name) and expr.name in called and expr is not callee:
                    self.after_call.add(expr.name)
                elif isinstance(expr, Apply) and not _is_data(piece.scope, expr):
                    self._call(piece, expr.base, expr.args, True)
                    if _may_aim_a_component(piece.scope, expr):
                        self.pointed.update(map(root_name, values_in(expr.args)))
                elif isinstance(expr, Coindexed):
                    self.coindexed.add(root_name(expr.base))
                elif isinstance(expr, ArrayConstructor):
                    self.joined.update(item.name for item in expr.items if isinstance(item, Name))
        for site in sites:
            offered = offered_to_externals(cut.caller.program, site)
            self.definable.update(each.name.partition("%")[0] for each in offered)
            if site.form.traits & modes.VARIES:  # its dummies may be declared in any way
                passed = {each.name.partition("%")[0] for each in site.arguments if each}
                self.definable |= passed
                self.sequences |= passed
            if site.name == "assignment(=)" and site.arguments and site.arguments[0]:
                self.definable.add(site.arguments[0].name.partition("%")[0])

    def _copy(self, scope: Scope, values: list[Expr]) -> None:
        for value in values:
            if type_traits(describe(scope, value).type) & HAS_POINTERS:
                self.pointed.add(root_name(value))

    def _operate(self, piece: Piece) -> None:
        for call, operands in _operations(piece):
            for target in [] if call is None else call.callees:
                interface = signature(target.symbol)
                dummies = [] if interface is None else interface.dummies
                pairs = zip(dummies, operands, strict=False)
                self.pointed.update(root_name(x) for to, x in pairs if to.attributes & sym.POINTER)

    def _call(self, piece: Piece, callee: Expr, args: list[Expr], function: bool) -> None:
        scope = piece.scope
        if isinstance(callee, Component):
            call = resolve_binding(scope, describe(scope, callee.base), callee.name, args)
        elif isinstance(callee, Name):
            call = resolve_name(scope, callee.name, args, function, guard_of(piece.stmt.line))
        else:
            return
        values = values_in(args)
        if call.intrinsic is not None and call.intrinsic.name == "c_loc":
            self.pointed.update(map(root_name, values))
        if not call.callees and call.intrinsic is None:
            self.sequences.update(map(_array_of, values))
            self.by_target.update(each.name for each in values if isinstance(each, Name))
        for value, dummy in associations(call, callee, args):
            intent = 0 if dummy is None else dummy.attributes & (sym.INTENT_IN | sym.INTENT_OUT)
            if intent & sym.INTENT_OUT:
                self.definable.add(root_name(value))
            if dummy is not None and dummy.attributes & sym.VALUE and isinstance(value, Name):
                self.by_value.add(value.name)
            if dummy is not None and dummy.attributes & sym.TARGET:
                self.aimed.add(root_name(value))
            is_pointer = dummy is not None and dummy.attributes & sym.POINTER
            if is_pointer:
                self.pointed.add(root_name(value))
            elif isinstance(value, Name) and value is not callee:
                self.by_target.add(value.name)
            if dummy is None or dummy.rank:
                self.sequences.add(_array_of(value))


def _operations(piece: Piece) -> Iterator[tuple[Resolution | None, list[Expr]]]:
    """Yield the call behind each operation and assignment, if there is one, with its operands."""
    scope, action = piece.scope, action_of(piece.stmt)
    if isinstance(action, s.Assignment):
        sides = [action.target, action.value]
        yield resolve_operator(scope, "assignment(=)", [describe(scope, x) for x in sides]), sides
    for expr in parts_of(expressions(piece.stmt)):
        if isinstance(expr, Unary):
            operand = describe(scope, expr.operand)
            yield operation_call(scope, expr.operator, [operand]), [expr.operand]
        elif isinstance(expr, Operation):
            is_power = expr.operators[0] == "**"  # it groups from the right
            for at, operator in enumerate(expr.operators):
                left = _run(expr, at if is_power else 0, at)
                right = _run(expr, at + 1, len(expr.operators) if is_power else at + 1)
                both = [describe(scope, left), describe(scope, right)]
                yield operation_call(scope, operator, both), [left, right]


def _run(expr: Operation, first: int, last: int) -> Expr:
    """Return the part of a run of operators that reaches from one operand to another."""
    operands, operators = expr.operands[first : last + 1], expr.operators[first:last]
    start, end = operands[0].start, operands[-1].end
    return Operation(start, end, operands, operators) if operators else operands[0]


def _may_aim_a_component(scope: Scope, reference: Apply) -> bool:
    """Tell whether it may be the constructor of a structure that has pointers."""
    base = reference.base
    is_type = isinstance(base, Name) and find_type(scope, base.name) is not None
    return is_type and type_traits(describe(scope, reference).type) & HAS_POINTERS != 0


def _constant_parts(stmt: Declaration) -> list[Expr]:
    kind = None if stmt.type is None else stmt.type.kind
    return [part for part in (kind, *[each.initial for each in stmt.entities]) if part is not None]


def _is_data(scope: Scope, reference: Apply) -> bool:
    base = reference.base
    if isinstance(base, Name):
        symbol = find(scope, base.name)
        return symbol is not None and is_subscripted(symbol, reference)
    whole = describe(scope, base).symbol
    return whole is not None and whole.kind == sym.VARIABLE


def _array_of(expr: Expr) -> str:
    """Return the name of the array that an expression is an element of, or nothing."""
    if isinstance(expr, Apply) and isinstance(expr.base, Name):
        return "" if any(isinstance(arg, Range) for arg in expr.args) else expr.base.name
    return ""
