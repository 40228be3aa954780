"""Which DATA values go to which variables, and which of those variables are large.

Invariant: repeat counts and implied DOs stay numbers. An array whose values are nearly all
written out is not called large, since no other way of writing them is shorter.
"""

from collections import Counter
from typing import NamedTuple

from fortflow.checks.compile_time.candidates import Candidates
from fortflow.checks.compile_time.sizes import elements, repetitions
from fortflow.project.loaded import Analyses
from fortflow.semantics.constants import type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import INACTIVE
from fortflow.syntax.declarations import Data, Declaration, Entity
from fortflow.syntax.expressions import CHARACTER, ArrayConstructor, Expr, ImpliedDo
from fortflow.syntax.statements import Stmt


class DataSet(NamedTuple):
    """`objects /values/`, in a DATA statement or, as an extension, in a type declaration."""

    stmt: Data | Declaration
    objects: list[Expr]
    values: list[Expr]

    def names(self) -> list[str]:
        return [name for each in self.objects for name in roots(each)]


class Initialised(NamedTuple):
    """Variables that share their storage and get DATA, of which `array` is the largest."""

    unit: Analyses
    array: Symbol
    group: list[Symbol]
    sets: list[DataSet]  # of the given configuration

    @property
    def in_common(self) -> bool:
        blocks = self.array.scope.commons.values()
        return any(symbol in members for members in blocks for symbol in self.group)

    def first_object(self) -> Expr:
        names = {symbol.name for symbol in self.group}
        return next(each for each in self.sets[0].objects if names.intersection(roots(each)))


def roots(item: Expr) -> list[str]:
    if isinstance(item, ImpliedDo):
        return [name for inner in item.items for name in roots(inner)]
    return [root_name(item)]


def slashed_values(stmt: Declaration, entity: Entity) -> list[Expr]:
    """Return the values of `a(n) /1, 2/`, and none for any other initial value."""
    value = entity.initial
    is_slashed = isinstance(value, ArrayConstructor) and stmt.line.text[value.start] == "/"
    return value.items if isinstance(value, ArrayConstructor) and is_slashed else []


def data_sets(declarations: list[Stmt]) -> list[DataSet]:
    found: list[DataSet] = []
    for stmt in declarations:
        if isinstance(stmt, Declaration):
            for entity in stmt.entities:
                if entity.initial is not None and (values := slashed_values(stmt, entity)):
                    found.append(DataSet(stmt, [entity.name], values))
        elif isinstance(stmt, Data):
            parts = [(each.start, False, each) for each in stmt.objects]
            parts += [(each.start, True, each) for each in stmt.values]
            after_value = True
            for _, is_value, part in sorted(parts, key=lambda each: each[0]):
                if after_value and not is_value:
                    found.append(DataSet(stmt, [], []))
                (found[-1].values if is_value else found[-1].objects).append(part)
                after_value = is_value
    return found


def large_data(candidates: Candidates, limit: int) -> list[Initialised]:
    """Return each piece of storage in which DATA leaves more than `limit` elements implied."""
    scopes = {each.symbol.scope for each in candidates.arrays if elements(each.symbol) > limit}
    found: list[Initialised] = []
    for unit, scope, declarations in candidates.scopes:
        if scope in scopes or scope.equivalences:
            given = [stmt for stmt in declarations if not stmt.line.flags & INACTIVE]
            found += _large_in(unit, scope, data_sets(given), limit)
    return found


def _large_in(unit: Analyses, scope: Scope, sets: list[DataSet], limit: int) -> list[Initialised]:
    groups = _equivalence_groups(scope) if sets else {}
    by_leader: dict[Symbol, list[DataSet]] = {}
    written: Counter[Symbol] = Counter()
    for each in sets:
        symbols = [scope.symbols[name] for name in each.names() if name in scope.symbols]
        for leader in dict.fromkeys(groups.get(symbol, [symbol])[0] for symbol in symbols):
            by_leader.setdefault(leader, []).append(each)
            written[leader] += len(each.values)
    found = []
    for leader, own in by_leader.items():
        group = groups.get(leader, [leader])
        array = max(group, key=elements)
        if elements(array) - written[leader] > limit:
            found.append(Initialised(unit, array, group, own))
    return found


def _equivalence_groups(scope: Scope) -> dict[Symbol, list[Symbol]]:
    groups: dict[Symbol, list[Symbol]] = {}
    for members in scope.equivalences:
        symbols = [scope.symbols[root_name(member)] for member in members]
        joined = max((groups.setdefault(symbol, [symbol]) for symbol in symbols), key=len)
        for symbol in symbols:
            if groups[symbol] is not joined:
                joined += groups[symbol]
                groups.update(dict.fromkeys(groups[symbol], joined))
    return groups


def is_composite(symbol: Symbol) -> bool:
    """Tell whether its elements are strings or structures, which flang sets one by one."""
    return type_of(symbol).base == CHARACTER or type_of(symbol).derived is not None


def longest_loop(data: Initialised) -> int:
    """Return the most elements that one implied DO sets."""
    names = {symbol.name for symbol in data.group}
    own = [item for each in data.sets for item in each.objects if names.intersection(roots(item))]
    return max(repetitions(item, data.array.scope) for item in own)
