"""Array constructors as DO loops.

Invariant: the loops store straight into the target only where no item can see it. Otherwise they
fill a new allocatable array, which then stands in the constructor's place.
"""

from itertools import groupby
from typing import Final, NamedTuple

from fortflow.checks.compile_time.fixes.configurations import (
    check_form,
    varying_name,
)
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.fixes.item_types import ItemTypes, is_plain
from fortflow.checks.compile_time.fixes.preludes import Prelude
from fortflow.checks.compile_time.ranges import dimensions, extent, number, progression
from fortflow.edit.edits import Refused
from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.edit.terms import LOOSEST, PRIMARY, Sum, Text, level_of, sum_of
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import spec_type
from fortflow.semantics.declare import root_name
from fortflow.semantics.kinds import kind_range
from fortflow.semantics.lookup import find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import name_varies
from fortflow.syntax import expressions as e
from fortflow.syntax.walk import children, control_parts, descendants, names_in

_SHORT: Final = 3  # scalars in a row, which each get an assignment
_OTHER_FORM: Final = sym.OTHER_RANK | sym.OTHER_ATTRIBUTES | sym.OTHER_MEANING

Opened = tuple[dict[str, str], Row]  # the counters round a loop, and its DO statement


class Slots(NamedTuple):
    """The elements of an array or a section of rank one."""

    before: str
    after: str
    first: Sum
    stride: Sum

    def at(self, offset: Sum) -> str:
        return f"{self.before}{self.first + self.stride * offset}{self.after}"

    def run(self, offset: Sum, length: Sum) -> str:
        ends = [self.first + self.stride * each for each in (offset, offset + length - 1)]
        parts = ends if self.stride.equals(1) else [*ends, self.stride]
        return f"{self.before}{':'.join(map(str, parts))}{self.after}"


def flattened(items: list[e.Expr]) -> list[e.Expr]:
    """Return a list with the items of its inner constructors in their place."""
    found: list[e.Expr] = []
    for item in items:
        plain = isinstance(item, e.ArrayConstructor) and item.type is None
        found += flattened(children(item)) if plain else [item]
    return found


class Loops:
    """`free` holds the names that the code round the constructors needs, or is None for all."""

    def __init__(
        self,
        prelude: Prelude,
        scope: Scope,
        spelling: Spelling,
        free: set[str] | None,
        calls: list[int],
    ) -> None:
        self._prelude, self._scope, self._spelling = prelude, scope, spelling
        self._writer = prelude.caller.writer
        self._word = self._writer.word
        self._free = free
        self._calls = calls  # the offsets of the statement's calls
        self._declared: dict[tuple[str, str], str] = {}  # counters, by index and type
        self._renamed: dict[str, str] = {}  # the indices of the loops that are open
        self._counter = ""
        self._is_untyped = True  # so that any of its items can make a constructor together

    # Text.

    def text(self, expr: e.Expr) -> str:
        names = [name for name in names_in([expr]) if name.name in self._renamed]
        changes: list[Replacement] = [
            (name.start, name.end, self._renamed[name.name])
            for name in names
            if self._renamed[name.name].lower() != name.name
        ]
        return self._spelling.slice(expr.start, expr.end, sorted(changes))

    def _sum(self, expr: e.Expr) -> Sum:
        if self._spelling.has_macro:  # which may stand for anything
            text = self.text(expr)
            return Sum(int(text)) if text.isdigit() else Sum.of(Text(text, LOOSEST))
        return sum_of(expr, lambda term: Sum.of(Text(self.text(term), level_of(term))))

    def _call(self, name: str, arguments: str) -> str:
        return f"{builtin(self._writer, self._scope, name)}({arguments})"

    # Where the items go.

    def slots(self, target: e.Expr) -> Slots | None:
        """Return those of a target that cannot change its shape, if they are simple to name."""
        scope, piece = self._scope, self._spelling.slice
        if describe(scope, target).rank != 1 or name_varies(scope, root_name(target)):
            return None
        node = target
        while isinstance(node, (e.Name, e.Component, e.Apply)):
            whole = node.base if isinstance(node, e.Apply) else node
            symbol = describe(scope, whole).symbol
            if symbol is None or symbol.varies & _OTHER_FORM:
                return None
            head, tail = piece(target.start, whole.end) + "(", ")" + piece(node.end, target.end)
            if isinstance(node, e.Apply):
                ranks = [
                    -1 if isinstance(a, e.Range) else describe(scope, a).rank for a in node.args
                ]
                if symbol.rank != len(ranks) or max(ranks) > 0:
                    return None
                for index, arg in enumerate(node.args):
                    if isinstance(arg, e.Range):
                        others = [self.text(each) for each in node.args]
                        head += "".join(each + ", " for each in others[:index])
                        tail = "".join(", " + each for each in others[index + 1 :]) + tail
                        first = self._sum(arg.low) if arg.low else self._lower(whole, symbol, index)
                        return Slots(head, tail, first, self._sum(arg.step) if arg.step else Sum(1))
            elif symbol.rank:
                resizes = symbol.attributes & sym.ALLOCATABLE
                return None if resizes else Slots(head, tail, self._lower(whole, symbol, 0), Sum(1))
            if not isinstance(whole, e.Component):
                break
            node = whole.base
        return None

    def _lower(self, array: e.Expr, symbol: Symbol, dimension: int) -> Sum:
        movable = symbol.attributes & (sym.ALLOCATABLE | sym.POINTER | sym.ASSOCIATE)
        if symbol.shape and not movable and not symbol.varies & sym.OTHER_BOUNDS:
            bound = symbol.shape[dimension]
            low = bound.low if isinstance(bound, e.Range) else None
            if low is None:
                return Sum(1)
            if not names_in([low]) and (value := number(low, symbol.scope)) is not None:
                return Sum(value)
        return Sum.of(self._call("lbound", f"{self.text(array)}, {dimension + 1}"))

    def temporary(self, constructor: e.ArrayConstructor, target: e.Expr | None) -> str:
        """Return a new array with the constructor's value, which goes unchanged into `target`."""
        items, word = flattened(constructor.items), self._word
        types = ItemTypes(self._writer, self._scope, self._spelling)
        type = f"{types.of(constructor, target)}, {word('allocatable')}"
        name = self._prelude.declare(type, "values", "(:)")
        for expr in descendants([constructor]):
            parts = control_parts(expr.control) if isinstance(expr, e.ImpliedDo) else []
            self._check_repeatable(parts)
        size = self.size(items)
        if size is None:
            self._count(items, None)
            size = Sum.of(self._counter)
        self._prelude.allocate(self._scope, name, f"({size})")
        self.fill(constructor, Slots(f"{name}(", ")", Sum(1), Sum(1)))
        return name

    def _check_repeatable(self, parts: list[e.Expr]) -> None:
        if any(part.start <= offset < part.end for part in parts for offset in self._calls):
            reason = "a function would be called twice; assign its result to a variable first"
            raise Refused("fix-order", reason)

    # Loops.

    def fill(self, constructor: e.ArrayConstructor, slots: Slots) -> None:
        items, self._is_untyped = flattened(constructor.items), constructor.type is None
        if self.size(items) is not None and self._has_unit_steps(items):
            self._prelude.statements += self._placed(items, slots, Sum(0))
        else:
            self._count(items, slots)

    def fill_nest(self, constructor: e.ArrayConstructor, target: e.Expr) -> bool:
        """Fill a whole array, if the constructor is one nest with a loop for each dimension."""
        symbol = describe(self._scope, target).symbol if isinstance(target, e.Name) else None
        nest: list[e.ImpliedDo] = []
        items = constructor.items
        while len(items) == 1 and isinstance(items[0], e.ImpliedDo):
            nest.append(items[0])
            items = items[0].items
        steps = [progression(each.control, self._scope) for each in nest[::-1]]
        wanted = [(1, extent(each)) for each in (symbol and dimensions(symbol)) or []]
        if symbol is None or not wanted or [each and each[1:] for each in steps] != wanted:
            return False
        bounds = [part for each in nest for part in control_parts(each.control)[1:]]
        if len(items) > 1 or self._rank(items[0]) or self._varies([target, *bounds]):
            return False
        opened = [self.open(each) for each in nest]
        subscripts = [
            str(self._lower(target, symbol, dimension) + self._trip(each))
            for dimension, each in enumerate(nest[::-1])
        ]
        rows = [code(f"{self.text(target)}({', '.join(subscripts)}) = {self.text(items[0])}")]
        for each in opened[::-1]:
            rows = self.close(each, rows)
        self._prelude.statements += rows
        return True

    def _trip(self, loop: e.ImpliedDo) -> Sum:
        """Return how many trips an open loop with a step of one has made."""
        return Sum.of(self._renamed[loop.control.variable.name]) - self._sum(loop.control.low)

    def _has_unit_steps(self, items: list[e.Expr]) -> bool:
        loops = [item for item in items if isinstance(item, e.ImpliedDo)]
        return all(
            each.control.step is None and self._has_unit_steps(flattened(each.items))
            for each in loops
        )

    def size(self, items: list[e.Expr]) -> Sum | None:
        """Return how many items there are, if all are scalars and all bounds are constants."""
        total = Sum(0)
        for item in items:
            if not isinstance(item, e.ImpliedDo):
                if self._rank(item):
                    return None
                total += 1
                continue
            control, inner = item.control, self.size(flattened(item.items))
            steps = progression(control, self._scope)
            if inner is None or steps is None or not steps[2]:
                return None
            step = self._sum(control.step) if control.step else Sum(1)
            distance = self._sum(control.high) - self._sum(control.low) + step
            trips = (
                distance.over(step) if steps[1] > 0 else distance.scaled(-1).over(step.scaled(-1))
            )
            if self._varies(control_parts(control)[1:]):
                trips = Sum.of(Text(self._call("max", f"{trips}, 0"), PRIMARY))
            total += trips * inner
        return total

    def _varies(self, parts: list[e.Expr]) -> bool:
        return self._spelling.has_macro or varying_name(parts, self._scope) != ""

    def _rank(self, item: e.Expr) -> int:
        check_form([item], self._scope)
        rank = describe(self._scope, item).rank
        if rank not in (0, 1):
            reason = "an item is neither a scalar nor a vector, or its declaration is missing"
            raise Refused("fix-rank", reason)
        return rank

    def _placed(self, items: list[e.Expr], slots: Slots, offset: Sum) -> list[Row]:
        rows: list[Row] = []
        for item, *rest in self._runs(items):
            if rest:
                length = Sum(1 + len(rest))
                rows.append(code(f"{slots.run(offset, length)} = {self._listed([item, *rest])}"))
            elif isinstance(item, e.ImpliedDo):
                opened = self.open(item)
                inner = flattened(item.items)
                start = offset + self._trip(item) * (self.size(inner) or Sum(0))
                rows += self.close(opened, self._placed(inner, slots, start))
            else:
                rows.append(code(f"{slots.at(offset)} = {self.text(item)}"))
            offset += self.size([item, *rest]) or 0
        return rows

    def _runs(self, items: list[e.Expr]) -> list[list[e.Expr]]:
        """Return each item alone, but for long runs of scalars, which stay in a constructor."""
        found: list[list[e.Expr]] = []
        for is_scalar, run in groupby(items, self._is_scalar):
            members = list(run)
            stays = is_scalar and self._is_untyped and len(members) > _SHORT
            found += [members] if stays else [[each] for each in members]
        return found

    def _is_scalar(self, item: e.Expr) -> bool:
        return not isinstance(item, e.ImpliedDo) and not self._rank(item)

    def _listed(self, items: list[e.Expr]) -> str:
        return f"[{', '.join(map(self.text, items))}]"

    def _count(self, items: list[e.Expr], slots: Slots | None) -> None:
        """Store the items one after another, or without slots, only count them."""
        self._counter = self._counter or self._prelude.declare(self._word("integer"), "filled")
        rows = [code(f"{self._counter} = 0"), *self._counted(items, slots)]
        is_last_unread = slots is not None and not isinstance(items[-1], e.ImpliedDo)
        self._prelude.statements += rows[:-1] if is_last_unread else rows

    def _counted(self, items: list[e.Expr], slots: Slots | None) -> list[Row]:
        rows: list[Row] = []
        name, filled = self._counter, Sum.of(self._counter)
        for item, *rest in self._runs(items):
            if isinstance(item, e.ImpliedDo):
                opened = self.open(item)
                rows += self.close(opened, self._counted(flattened(item.items), slots))
                continue
            text = self._listed([item, *rest]) if rest else self.text(item)
            length = Sum(1 + len(rest))
            if self._rank(item):
                self._check_repeatable([item])
                length = Sum.of(self._call("size", text))
            if slots is not None:
                place = slots.at(filled) if length.equals(1) else slots.run(filled, length)
                rows.append(code(f"{place} = {text}"))
            rows.append(code(f"{name} = {filled + length}"))
        return rows

    def open(self, loop: e.ImpliedDo, bounds: str = "") -> Opened:
        """Begin a DO loop for an implied one. Until it is closed, `text` uses its counter."""
        self._check_counter(loop)
        bounds = bounds or ", ".join(self.text(part) for part in control_parts(loop.control)[1:])
        outer, index = self._renamed, self._index(loop)
        self._renamed = {**outer, loop.control.variable.name: index}
        return outer, code(f"{self._word('do')} {index} = {bounds}")

    def _check_counter(self, loop: e.ImpliedDo) -> None:
        """A DO variable takes one step more than the last value."""
        scope, variable = self._scope, loop.control.variable
        first, step, trips = progression(loop.control, scope) or (0, 0, 0)
        type = spec_type(loop.type, scope) if loop.type else describe(scope, variable).type
        kind = kind_range(type)[0]
        is_open = kind < 4 and self._varies(control_parts(loop.control)[1:])
        if kind and (is_open or abs(first + trips * step) >= 2 ** (8 * kind - 1)):
            raise Refused("fix-type", f"a DO loop would overflow `{variable.name}`; widen its kind")

    def close(self, opened: Opened, body: list[Row]) -> list[Row]:
        self._renamed, header = opened
        return [header, *shifted(body, self._writer.step), code(self._word("end do"))]

    def _index(self, loop: e.ImpliedDo) -> str:
        variable = loop.control.variable
        written = self._spelling.slice(variable.start, variable.end)
        type = self._word("integer")
        shadows = self._free is not None and variable.name not in self._free
        if loop.type is not None:
            kind = self.text(loop.type.kind) if loop.type.kind else loop.type.size
            type += f"({kind})" if kind else ""
        else:
            symbol = find(self._scope, variable.name) or Symbol(variable.name, 0, self._scope)
            if not is_plain(symbol) or varying_name([variable], self._scope):
                type, shadows = f"{type}({self._call('kind', written)})", False
        key = (variable.name, type)
        if key not in self._declared:
            self._declared[key] = self._prelude.declare(type, written, "", shadows)
        return self._declared[key]
