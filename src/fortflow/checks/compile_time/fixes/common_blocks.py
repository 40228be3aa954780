"""Splits an array of a BLOCK DATA into parts that each get one value, or none, or are small.

Invariant: the parts have the array's type and stand in its place in the COMMON block, so every
byte of the block keeps its address and its value. No other unit changes.
"""

from itertools import product
from math import prod
from typing import Final, NamedTuple

from fortflow.checks.compile_time.candidates import Variable
from fortflow.checks.compile_time.data_runs import Axis, boxes, section_of
from fortflow.checks.compile_time.data_sets import Initialised
from fortflow.checks.compile_time.fixes.configurations import (
    check_constant,
    check_one_reading,
    check_same_macros,
    check_unconditional,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.data_assignments import nest_of
from fortflow.checks.compile_time.fixes.data_statements import Taken, repeated, take_data
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.ranges import dimensions, extent, number
from fortflow.checks.compile_time.sizes import elements
from fortflow.edit.declarations import (
    brackets,
    type_text,
)
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Refused
from fortflow.edit.occurrences import Role
from fortflow.edit.patch import Patch
from fortflow.edit.rows import Row, code, shifted
from fortflow.edit.sheet import sheet_of
from fortflow.edit.terms import Sum, Text, level_of, sum_of
from fortflow.semantics.constants import element_width, type_of
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax import expressions as e
from fortflow.syntax.walk import children, present

_MOST_STRETCHES: Final = 500  # that one run may be scattered over


class Stretch(NamedTuple):
    """Consecutive elements with one value, or with none."""

    start: int
    length: int
    value: str


def fix_common(context: Context, patch: Patch, data: Initialised) -> str:
    array, caller = data.array, context.caller(data.unit)
    if caller.unit.kind != d.BLOCK_DATA:
        raise Refused("fix-common", "its DATA is not in a BLOCK DATA; move it into one")
    if len(data.group) > 1:
        raise Refused("fix-common", "it is in an EQUIVALENCE; give the DATA to the COMMON array")
    if array.scope.open:
        raise Refused("fix-unseen-use", "some declarations beside it cannot be seen or parsed")
    check_same_macros(caller, [each.stmt.line for each in data.sets], [caller.unit.end.first])
    taken = take_data(context, patch, data, False)
    stretches = sorted(stretch for each in taken for stretch in _stretches(each, array))
    parts = _parts(stretches, array, context.limit)
    check_constant(_numbers(array, taken, bool(parts[-1][0].value)), array.scope)
    _Parts(context, patch, caller, array).declare(parts)
    return ""


def _numbers(array: Symbol, taken: list[Taken], sets_the_end: bool) -> list[e.Expr]:
    """Return what the places of the parts depend on. A gap at the end keeps the array's bound."""
    *found, last = array.shape or []
    found += [last] if sets_the_end else present([last.low] if isinstance(last, e.Range) else [])
    for each in taken:
        item = each.item
        is_element = isinstance(item, e.Apply) and not any(
            isinstance(a, e.Range) for a in item.args
        )
        found += children(item)[1:] if is_element else [item]
    return found


def _stretches(taken: Taken, array: Symbol) -> list[Stretch]:
    """Return where the values of one object lie in the array."""
    base, strides, counts = _addresses(taken.item, array)
    found: list[Stretch] = []
    for run in taken.runs:
        for box in boxes(counts, run.offset, run.length):
            start, length, scattered = base, 1, []
            for stride, trips in sorted(zip(strides, box, strict=True), key=lambda x: abs(x[0])):
                start += min(stride * trips[0], stride * trips[-1])
                if abs(stride) == length:
                    length *= len(trips)
                else:
                    scattered.append(range(0, abs(stride) * len(trips), abs(stride)))
            if prod(map(len, scattered)) > _MOST_STRETCHES:
                reason = "its values are scattered; set them with a loop as the program begins"
                raise Refused("fix-scattered", reason)
            value = taken.text(run.value)
            found += [Stretch(start + sum(each), length, value) for each in product(*scattered)]
    return found


def _addresses(item: e.Expr, array: Symbol) -> tuple[int, list[int], list[int]]:
    """Return the place of an object's first element, and the stride and count of each axis."""
    scope, bounds = array.scope, dimensions(array) or []
    sizes = [prod(map(extent, bounds[:level])) for level in range(len(bounds))]
    loops, axes, item = nest_of(item, scope)
    if isinstance(item, e.Name):
        return 0, [1], [elements(array)]
    unclear = Refused(
        "fix-common", "DATA sets a part of an element, or its subscripts are not linear"
    )
    section = section_of(item, scope)
    if not isinstance(item, e.Apply) or not isinstance(item.base, e.Name) or section is None:
        raise unclear
    indices = {loop.control.variable.name: axis for loop, axis in zip(loops, axes, strict=True)}

    def term(expr: e.Expr) -> Sum:
        if isinstance(expr, e.Name) and expr.name in indices:
            return Sum.of(expr.name)
        if (value := number(expr, scope)) is None:
            raise unclear
        return Sum(value)

    address, triplets = Sum(0), iter(section.axes)
    for position, (arg, (low, _), size) in enumerate(zip(item.args, bounds, sizes, strict=True)):
        if isinstance(arg, e.Range):
            indices[str(position)] = next(triplets)
        subscript = Sum.of(str(position)) if isinstance(arg, e.Range) else sum_of(arg, term)
        address += (subscript - low).scaled(size)
    factors = [address.terms[name][0] if name in address.terms else 0 for name in indices]
    if not address.terms.keys() <= indices.keys() or (loops and section.axes):
        raise unclear
    steps: list[tuple[int, Axis]] = list(zip(factors, indices.values(), strict=True))
    base = address.constant + sum(factor * axis.first for factor, axis in steps)
    strides = [factor * axis.step if axis.trips > 1 else 1 for factor, axis in steps]
    if 0 in strides:
        raise unclear
    return base, strides, [axis.trips for _, axis in steps]


def _parts(stretches: list[Stretch], array: Symbol, limit: int) -> list[list[Stretch]]:
    """Return the stretches of each part, gaps included. Small ones that touch share a part."""
    whole: list[Stretch] = []
    reached = 0
    for each in [*stretches, Stretch(elements(array), 0, "")]:
        if each.start < reached:
            raise Refused("fix-counts", "DATA sets an element twice, or one outside the array")
        for part in (Stretch(reached, each.start - reached, ""), each):
            if whole and whole[-1].value == part.value:
                whole[-1] = whole[-1]._replace(length=whole[-1].length + part.length)
            elif part.length:
                whole.append(part)
        reached = each.start + each.length
    parts: list[list[Stretch]] = []
    for each in whole:
        joins = parts and parts[-1][0].value and each.value
        if joins and each.start + each.length - parts[-1][0].start <= limit:
            parts[-1].append(each)
        else:
            parts.append([each])
    return parts


class _Parts:
    def __init__(
        self, context: Context, patch: Patch, caller: EditedRoutine, array: Symbol
    ) -> None:
        self._context, self._patch, self._caller, self._array = context, patch, caller, array
        self._word, self._file = caller.writer.word, caller.routine.file
        self._declared = Variable(caller.routine, array).declarations()
        self._common, self._member = next(
            (stmt, entity)
            for stmt in caller.unit.declarations
            if isinstance(stmt, d.Grouping)
            for _, entities in stmt.groups
            for entity in entities
            if entity.name.name == array.name
        )

    def declare(self, parts: list[list[Stretch]]) -> None:
        caller, member, line = self._caller, self._member, self._common.line
        self._check_mentions()
        name = caller.spelling(line).slice(member.name.start, member.name.end)
        names = [name, *[caller.names.fresh(f"{name}_{k}") for k in range(2, len(parts) + 1)]]
        type, length = self._type()
        declarations: list[Row] = []
        values: list[Row] = []
        for new, part in zip(names, parts, strict=True):
            size = sum(each.length for each in part)
            if (
                part[0].value
                and size > self._context.limit
                and (text := self._string(new, part[0]))
            ):
                declarations.append(code(text))
                continue
            rest = self._size() - part[0].start
            bound = rest if part is parts[-1] else Sum(size)
            declarations.append(code(f"{type} {new}({bound}){length}"))
            if part[0].value:
                listed = ", ".join(repeated(each.length, each.value) for each in part)
                values.append(code(f"{self._word('data')} {new} /{listed}/"))
        for stmt, entity in self._declared:
            self._patch.remove(self._file, stmt, entity)
        end = brackets(line, member.shape)[1] if member.shape else member.name.end
        self._patch.change(self._file, line, (member.name.start, end, ", ".join(names)))
        lines = [line, *[stmt.line for stmt, _ in self._declared]]
        last = max(lines, key=sheet_of(caller.source, caller.file).indices.__getitem__)
        check_same_macros(caller, lines, [last.first])
        self._patch.whole += caller.writer.after(last, declarations)
        self._patch.whole += caller.writer.before(
            caller.unit.end, shifted(values, self._shift(last))
        )

    def _shift(self, model: Line) -> int:
        return (
            self._caller.spelling(model).indent
            - self._caller.spelling(self._caller.unit.end).indent
        )

    def _check_mentions(self) -> None:
        caller = self._caller
        for each in self._context.names(self._file).of(caller.unit).found[self._array.name]:
            check_unconditional(caller, each.stmt.line)
            check_one_reading(each.stmt.line)
            listed = isinstance(each.stmt, (d.Data, d.Grouping)) or each.role is Role.DECLARED
            if not listed or caller.spelling(each.stmt.line).has_macro:
                reason = f"line {each.stmt.line.first} needs the array whole, or uses a macro"
                raise Refused("fix-common", reason)

    def _type(self) -> tuple[str, str]:
        """Return what goes before the name of a part, and any `*length` that goes after it."""
        for stmt, entity in self._declared:
            if stmt.type is not None:
                spelling, length = self._caller.spelling(stmt.line), entity.length
                star = f"*({spelling.slice(length.start, length.end)})" if length else ""
                return type_text(spelling, stmt) + " ::" * ("::" in stmt.line.text), star
        return self._word("dimension"), ""  # the parts begin with the array's letter

    def _size(self) -> Sum:
        lines = [stmt.line for stmt, each in self._declared if each.shape or stmt.shape]
        spelling = self._caller.spelling((lines or [self._common.line])[0])

        def total(expr: e.Expr) -> Sum:
            return sum_of(expr, lambda x: Sum.of(Text(spelling.slice(x.start, x.end), level_of(x))))

        size = Sum(1)
        for bound in self._array.shape or []:
            low, high = (bound.low, bound.high) if isinstance(bound, e.Range) else (None, bound)
            size *= total(high or bound) - (total(low) - 1 if low else 0)
        return size

    def _string(self, name: str, stretch: Stretch) -> str:
        """Declare a long run of strings as one string. Return nothing for a run of numbers."""
        array, word = self._array, self._word
        type, width = type_of(array), element_width(array)
        if type.derived is None and type.base != e.CHARACTER:
            return ""
        if type.kind != 1 or width < 0 or stretch.value[0].isdigit():
            reason = "it has a long run of structures; set them with a loop as the program begins"
            raise Refused("fix-common", reason)
        check_constant([self._member.name], array.scope)
        repeat = builtin(self._caller.writer, array.scope, "repeat")
        transfer = builtin(self._caller.writer, array.scope, "transfer")
        blanks = f"{repeat}(' ', {width})"
        padded = f"{transfer}({stretch.value} // {blanks}, {blanks})"
        value = f"{repeat}({padded}, {stretch.length})"
        return f"{word('character')}({width * stretch.length}) :: {name} = {value}"
