"""The storage that the designators of one frame name.

Invariant: a location is shared only if all the threads of the region reach the same one.
"""

from typing import TYPE_CHECKING, Final, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.loops.boxes import chain_of
from fortflow.analysis.loops.footprints import selector_of
from fortflow.analysis.loops.forms import ONE, Form, constant
from fortflow.analysis.loops.statements import Reference
from fortflow.analysis.loops.versions import is_within
from fortflow.analysis.races import regions
from fortflow.analysis.races import terms as t
from fortflow.analysis.races.directed import Directed
from fortflow.analysis.races.locations import (
    Index,
    Location,
    Part,
    key_of,
    seen_through,
)
from fortflow.analysis.races.regions import Region
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import expressions as x
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import names_in

if TYPE_CHECKING:
    from fortflow.analysis.races.frames import Frame

MAX_CHAIN: Final = 12  # temporaries and associate names that are followed, each through the next
_OTHER_STORAGE: Final = sym.ABSENT | sym.OTHER_MEANING | sym.OTHER_ATTRIBUTES


@final
class Designators:
    def __init__(self, frame: "Frame") -> None:
        self.frame = frame
        self.region: Region = frame.region
        self.routine: Directed = frame.routine
        self.terms: t.Terms = frame.terms
        self._lows: dict[Symbol, list[Form]] = {}
        self._passed: dict[Symbol, Location | None] = {}

    def locate(self, expr: Expr, position: int) -> Location | None:
        access = self.routine.versions.moment(position).access_of(expr)
        place, symbol = (None, None) if access is None else (access.place, access.symbol)
        if access is None or place is None or symbol is None:
            return None
        reference, names = Reference(expr), access.name.split("%")
        subscripts, chain = reference.subscripts, chain_of(place)
        if reference.is_remote or reference.has_substring or len(names) != len(subscripts):
            return None
        base = self.base(symbol, place.variable, names[0], position)
        if base is None or len(chain) < len(names):
            return None
        if base.is_own:
            return base
        found = base.with_parts(list(base.parts))
        last = self._select(found, symbol, self._indexes(found, subscripts[0], position))
        if last is None:
            return None
        found.parts[-1] = last
        for offset in range(1, len(names)):
            component = chain[len(chain) - len(names) + offset].symbol
            if component is None:
                return None
            indexes = self._indexes(found, subscripts[offset], position)
            found.parts.append(self._part(names[offset], component).with_indexes(indexes))
        return found

    def named(self, name: str, position: int) -> Location | None:
        """Return all of the variable that a clause names."""
        body = self.routine.body
        symbol = find(body.scopes[position // 2], name)
        variable = None if symbol is None else body.variables.get(symbol)
        if symbol is None or (variable is None and not symbol.attributes & sym.ASSOCIATE):
            return None
        if variable is None:
            return self._selected(name, position)
        return self.base(symbol, variable, name, position)

    def base(self, symbol: Symbol, variable: Variable, name: str, position: int) -> Location | None:
        """Return what the first name of a designator stands for."""
        attributes, region = symbol.attributes, self.region
        if symbol.kind != sym.VARIABLE or attributes & (sym.POINTEE | sym.COARRAY):
            return None
        if not variable.traits & places.TRANSIENT and symbol.varies & _OTHER_STORAGE:
            return None  # the given configuration may have another, which is THREADPRIVATE
        owner = self.routine.owner(name, variable, position // 2, region.family)
        is_copy = owner is not None and self.frame.is_inside(2 * owner.first)
        if attributes & sym.ASSOCIATE and not is_copy:
            return self._selected(name, position)
        if symbol in self.frame.actuals and not attributes & sym.VALUE and not is_copy:
            return self.passed(symbol)
        found = Location(key_of(variable), variable, [self._part(name, symbol)])
        found.is_own = attributes & sym.THREADPRIVATE != 0 or self._is_local(symbol, variable)
        if owner is not None and is_copy:
            found.copied_at = 2 * owner.first
            found.is_own |= self.frame.caller is not None or region.kind != regions.TASKS
        return found

    def passed(self, dummy: Symbol) -> Location | None:
        if dummy not in self._passed:
            assert self.frame.caller is not None
            found = self.frame.caller.designators.locate(
                self.frame.actuals[dummy], self.frame.called_at
            )
            self._passed[dummy] = None if found is None or found.is_strided else found
        return self._passed[dummy]

    def _is_local(self, symbol: Symbol, variable: Variable) -> bool:
        if not variable.traits & places.TRANSIENT and not variable.traits & places.UNSEEN_STORAGE:
            return False
        if self.frame.caller is not None:
            return self.frame.is_running(symbol.scope.owner().key)
        is_in_block = symbol.scope.kind == sym.CONSTRUCT_SCOPE
        return is_in_block and not is_within(
            self.routine.body.scopes[self.region.first], symbol.scope
        )

    def _selector(self, name: str, position: int) -> tuple[Expr | None, int]:
        structure = self.routine.structure
        context = structure.contexts[position]
        while context.outer is not None:
            made = 2 * (context if context.choice is None else context.choice.arms[0]).index
            if context.branch is None and made < position:
                selector = selector_of(structure.body[made // 2], name)
                if selector is not None:
                    return selector, made
            context = context.outer
        return None, 0

    def _selected(self, name: str, position: int) -> Location | None:
        selector, made = self._selector(name, position)
        if selector is None or self.frame.chain >= MAX_CHAIN:
            return None
        self.frame.chain += 1
        found = self.locate(selector, made)
        self.frame.chain -= 1
        return None if found is None or found.is_strided else found

    def _select(self, base: Location, symbol: Symbol, indexes: list[Index]) -> Part | None:
        """Apply the subscripts of a designator's first name."""
        last = base.parts[-1]
        is_view = symbol.attributes & sym.ASSOCIATE != 0 or symbol in self.frame.actuals
        keeps_bounds = symbol.attributes & (sym.ASSOCIATE | sym.ALLOCATABLE | sym.POINTER) != 0
        if not is_view or (keeps_bounds and not last.indexes):
            return last.with_indexes(indexes)
        if symbol.rank <= 0:
            return None if indexes or symbol.rank < 0 else last
        if indexes and len(indexes) != symbol.rank:
            return None
        lows = [ONE] * symbol.rank if keeps_bounds else self._lower_bounds(symbol)
        return seen_through(last, lows, indexes)

    def _part(self, name: str, symbol: Symbol) -> Part:
        return Part(name, [], self._lower_bounds(symbol), symbol.attributes & sym.POINTER != 0)

    def _lower_bounds(self, symbol: Symbol) -> list[Form]:
        found = self._lows.get(symbol)
        if found is None:
            found = self._lows[symbol] = []
            for dimension, bound in enumerate(symbol.shape or []):
                if symbol.attributes & (sym.ALLOCATABLE | sym.POINTER):
                    found.append(self.terms.fixed(f"lbound {symbol.key()} {dimension}"))
                elif isinstance(bound, x.Range) and bound.low is not None:
                    found.append(self._declared(bound.low, symbol))
                else:
                    found.append(ONE)
        return found

    def _declared(self, bound: Expr, array: Symbol) -> Form:
        value, caller = evaluate(bound, array.scope), self.frame.caller
        if value is not None:
            return constant(value)
        level = t.FIXED
        for name in names_in([bound]):
            symbol = find(array.scope, name.name)
            if caller is not None and symbol is not None and symbol in self.frame.actuals:
                given = caller.values.of(self.frame.actuals[symbol], self.frame.called_at)
                if name is bound:
                    return given
                is_number = symbol.type is None or symbol.type.base != sym.DERIVED
                level = t.DATA if given.level() and is_number else level
        return self.terms.unknown(f"bound {self.frame.number} {id(bound)}", level)

    def _indexes(self, location: Location, args: list[Expr], position: int) -> list[Index]:
        found: list[Index] = []
        for arg in args:
            if not isinstance(arg, x.Range):
                point = self.frame.values.of(arg, position)
                found.append(Index(point, point, False))
                continue
            low = None if arg.low is None else self.frame.values.of(arg.low, position)
            high = None if arg.high is None else self.frame.values.of(arg.high, position)
            if arg.step is None:
                found.append(Index(low, high, True))
            else:
                first = low or self.terms.unknown("", t.DATA)
                found.append(Index(first, first, False))
                location.is_strided = True
        return found
