"""What a call passes to an external routine and what that takes, as plain data to compare.

Invariant: what is not known, or varies between configurations, matches anything. Kinds are those
of the usual build.
"""

from typing import Final, NamedTuple

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.accesses.places import is_doubtful
from fortflow.analysis.accesses.storage import has_any_length
from fortflow.analysis.effects.outcomes import position_of
from fortflow.checks.dataflow.evidence.actuals import arguments_of
from fortflow.checks.dataflow.evidence.facts import ByKey
from fortflow.checks.dataflow.evidence.passes import is_active
from fortflow.checks.rule import Spot, spot_of
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count, type_of
from fortflow.semantics.kinds import USUAL_BUILDS, kind_in
from fortflow.semantics.lookup import find, has_no_implicit_type
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import describe, rank_of
from fortflow.source.lines import VARIES
from fortflow.syntax import expressions as e
from fortflow.syntax.declarations import FUNCTION, SUBROUTINE
from fortflow.syntax.statements import Call, Directive, Opaque
from fortflow.syntax.walk import action_of, descendants, expressions, names_in

SEQUENCE: Final = -2  # in the place of a rank: an element or a string, which may start an array
_BY_DESCRIPTOR: Final = sym.ALLOCATABLE | sym.POINTER


class Item(NamedTuple):
    """An actual, a dummy or a result."""

    name: str
    base: str  # with the name of a derived type; empty if it is not known
    kinds: tuple[int, ...]  # in each usual build; 0 if not known
    rank: int
    size: int  # its elements, or -1


class Passed(NamedTuple):
    key: str
    actuals: dict[int, Item]  # by the position of the dummy
    result: Item | None
    has_interface: bool
    constants: list[int]  # the positions that get one


class Taken(NamedTuple):
    spot: Spot
    dummies: list[Item]
    attributes: list[int]
    result: Item | None
    needs_interface: str  # why, if it does


def item(name: str, type: sym.Type, rank: int, size: int) -> Item:
    if type.varies or type.base == sym.UNLIMITED or type.polymorphic:
        return Item(name, "", (0,), rank, -1)
    if type.base == sym.DERIVED:  # a SEQUENCE type may be defined twice
        base = "" if type.derived is None else f"type({type.derived.name})"
        return Item(name, base, (0,), rank, size)
    kinds = tuple([kind_in(type, build) for build in range(len(USUAL_BUILDS))])
    return Item(name, type.base, kinds, rank, size)


def _anything(name: str) -> Item:
    return Item(name, "", (0,), sym.ANY_RANK, -1)


def is_parsed(unit: Analyses) -> bool:
    """Tell whether no statement that could not be parsed may be one of its declarations."""
    own = unit.scope.unit
    if own is None or not unit.file.tree.opaque:
        return True
    return not any(isinstance(stmt, Opaque) for stmt in own.declarations + own.body)


def _is_guessed(symbol: sym.Symbol) -> bool:
    """Tell whether its declaration may be one that is missing or could not be parsed."""
    scope = symbol.scope
    is_untyped = symbol.spec is None and (scope.open or has_no_implicit_type(scope, symbol.name))
    return is_doubtful(symbol, scope) or (is_untyped and symbol.kind == sym.VARIABLE)


def declared_item(symbol: sym.Symbol) -> Item:
    if symbol.kind != sym.VARIABLE or symbol.name == "*" or symbol.varies or _is_guessed(symbol):
        return _anything(symbol.name)
    size = -1 if has_any_length(symbol) else element_count(symbol)
    return item(symbol.name, type_of(symbol), rank_of(symbol), size)


def _actual(file: LoadedFile, scope: sym.Scope, expr: e.Expr, site: Site) -> Item:
    line = site.stmt.line
    text, operand = line.text[expr.start : expr.end].strip(), describe(scope, expr)
    symbol, rank, size = operand.symbol, operand.rank, operand.size
    if symbol is not None and symbol.kind != sym.CONSTANT:
        own = declared_item(symbol)
        if not own.base:
            return _anything(text)
        size = own.size if symbol.rank == rank else -1
    is_hollerith = False
    if isinstance(expr, e.Literal) and expr.type == e.CHARACTER:
        spot = spot_of(file, line, expr.start)  # the tree has it as a quoted string
        is_hollerith = spot.text[spot.column - 1 : spot.column] not in ("'", '"')
    is_untyped = isinstance(expr, e.AlternateReturn) or operand.type.base == e.BOZ
    named = [find(scope, each.name) for each in names_in([expr])]
    if is_hollerith or is_untyped or any(each and _is_guessed(each) for each in named):
        return _anything(text)
    is_element = isinstance(expr, e.Apply) and describe(scope, expr.base).rank != 0
    if rank == 0 and (is_element or operand.type.base == e.CHARACTER):
        rank = SEQUENCE
    return item(text, operand.type, rank, size)


def passed_by(unit: Analyses, site: Site, scope: sym.Scope) -> Passed | None:
    args, target = arguments_of(site), site.form.targets[0]
    if args is None or -1 in target.positions:
        return None
    symbol, stmt = find(scope, site.name), action_of(site.stmt)
    interface = None if symbol is None else signature(symbol)
    if symbol is not None and (symbol.kind == sym.GENERIC or symbol.varies):
        return None
    if any(isinstance(x, e.Keyword) and x.name[0] == "%" for x in descendants(expressions(stmt))):
        return None  # %VAL and its like
    actuals = {
        position_of(target, i): _actual(unit.file, scope, arg, site) for i, arg in enumerate(args)
    }
    if interface is not None and interface.elemental:
        actuals = {at: each._replace(rank=sym.ANY_RANK) for at, each in actuals.items()}
    result = None
    if not isinstance(stmt, Call) or stmt.callee.start != site.offset:
        type = describe(scope, e.Apply(0, 0, e.Name(0, 0, site.name), args)).type
        is_seen = not unit.scope.open and site.name not in unit.scope.doubtful
        is_known = is_seen or (symbol is not None and symbol.spec is not None)
        result = item(site.name, type if is_known else sym.UNKNOWN_TYPE, sym.ANY_RANK, -1)
    constants = [position_of(target, i) for i, arg in enumerate(args) if _is_constant(scope, arg)]
    return Passed(target.key, actuals, result, interface is not None, constants)


def _is_constant(scope: sym.Scope, expr: e.Expr) -> bool:
    symbol = find(scope, expr.name) if isinstance(expr, e.Name) else None
    is_named = symbol is not None and symbol.kind == sym.CONSTANT and not symbol.varies
    return is_named or isinstance(expr, e.Literal)


def taken_in(file: LoadedFile) -> ByKey:
    """Return the header of each external routine: None where it cannot be relied on."""
    found: ByKey = {}
    for key, units in file.routines.items():
        for unit in [each for each in units if each.host is None and is_active(each)]:
            found.setdefault(key, []).append(_taken(unit, key))
    return found


def _taken(unit: Analyses, key: str) -> Taken | None:
    header, scope = unit.body.unit, unit.scope
    line, name, names, returned = header.line, header.name, header.dummies, header.result
    for entry in header.entries:
        if entry.name.name == key:
            line, name, names, returned = entry.line, entry.name, entry.dummies, entry.result
    if header.kind not in (SUBROUTINE, FUNCTION) or name.name != key or line.flags & VARIES:
        return None
    if unit.file.parsed.input.stub or not is_parsed(unit):
        return None
    if any(isinstance(stmt, Directive) and stmt.sentinel for stmt in header.declarations):
        return None  # such as IGNORE_TKR
    dummies = [scope.declare(each.name) for each in names]
    if (dummies or header.entries) and not header.contains and not _uses_any(unit, set(dummies)):
        return None  # it only stands in for the real one
    called = {site.name for site in unit.body.sites}
    items = [_anything(x.name) if x.name in called else declared_item(x) for x in dummies]
    result = (
        declared_item(scope.declare((returned or name).name)) if header.kind == FUNCTION else None
    )
    reasons = [_why_interface(each) for each in dummies if not each.varies]
    attributes = [sym.OPTIONAL if each.varies else each.attributes for each in dummies]
    spot = spot_of(unit.file, line, name.start)
    return Taken(spot, items, attributes, result, next((each for each in reasons if each), ""))


def _uses_any(unit: Analyses, dummies: set[sym.Symbol]) -> bool:
    return any(each.symbol in dummies and not each.declares for each in unit.body.accesses)


def _why_interface(dummy: sym.Symbol) -> str:
    last = dummy.shape[-1] if dummy.shape else None
    if dummy.attributes & _BY_DESCRIPTOR:
        what = "a pointer" if dummy.attributes & sym.POINTER else "allocatable"
        return f"`{dummy.name}` is {what}"
    if isinstance(last, e.Range) and last.high is None:
        return f"`{dummy.name}` has an assumed shape"
    return f"`{dummy.name}` has VALUE" if dummy.attributes & sym.VALUE else ""


def type_clash(one: Item, other: Item) -> bool:
    if not one.base or not other.base:
        return False
    return one.base != other.base or 0 != one.kinds[0] != other.kinds[0] != 0


def spelled(one: Item, other: Item) -> str:
    """Return its type, with the kind where that is what differs."""
    return f"{one.base}({one.kinds[0]})" if one.base == other.base else one.base


def proviso(one: Item, other: Item) -> str:
    agree = one.base == other.base and any(
        a == b for a, b in zip(one.kinds, other.kinds, strict=True)
    )
    return ", unless the build changes the default kinds" if agree else ""


def mismatch(name: str, passed: Passed, taken: Taken) -> str:
    """Return what is wrong with a call, or nothing."""
    if (passed.result is None) != (taken.result is None):
        what, how = ("function", "subroutine") if taken.result else ("subroutine", "function")
        return f"`{name}` is a {what}, but is called as a {how}"
    count, given = len(taken.dummies), len(passed.actuals)
    missing = [at for at in range(count) if at not in passed.actuals]
    if any(at >= count for at in passed.actuals) or any(
        not (passed.has_interface and taken.attributes[at] & sym.OPTIONAL) for at in missing
    ):
        return f"`{name}` takes {count} argument{'s' * (count != 1)}, but is given {given}"
    if taken.needs_interface and not passed.has_interface:
        return f"`{name}` is called without an interface, but needs one: {taken.needs_interface}"
    ours, theirs = passed.result, taken.result
    if ours is not None and theirs is not None and type_clash(ours, theirs):
        types = f"{spelled(theirs, ours)}, but is taken for {spelled(ours, theirs)}"
        return f"`{name}` returns {types}{proviso(ours, theirs)}"
    for position, actual in passed.actuals.items():
        fault = _misfit(actual, taken.dummies[position])
        if fault:
            return f"`{name}` takes {fault}"
    for position in [at for at in passed.constants if taken.attributes[at] & sym.INTENT_OUT]:
        dummy, actual = taken.dummies[position], passed.actuals[position]
        return f"`{name}` is declared to set `{dummy.name}`, but `{actual.name}` is a constant"
    return ""


def _misfit(actual: Item, dummy: Item) -> str:
    middle = f"as `{dummy.name}`, but `{actual.name}`"
    if type_clash(actual, dummy):
        types = f"{spelled(dummy, actual)} {middle} is {spelled(actual, dummy)}"
        return types + proviso(actual, dummy)
    if dummy.rank == 0 and actual.rank > 0:
        return f"a scalar {middle} is an array"
    if dummy.rank > 0 and actual.rank == 0:
        return f"an array {middle} is a scalar"
    are_arrays = dummy.rank > 0 and actual.rank > 0 and actual.base != e.CHARACTER
    if are_arrays and 0 <= actual.size < dummy.size:
        return f"{dummy.size} elements {middle} has {actual.size}"
    return ""
