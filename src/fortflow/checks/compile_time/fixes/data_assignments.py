"""DATA as assignments that run on first entry: one for each run of a value, or a few."""

from fortflow.checks.compile_time.data_runs import Axis, Run, boxes, section_of
from fortflow.checks.compile_time.data_sets import Initialised
from fortflow.checks.compile_time.fixes.configurations import check_form
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.data_statements import Taken, take_data
from fortflow.checks.compile_time.fixes.first_entry import FirstEntry
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.fixes.loops import Loops
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.uses import Loss
from fortflow.checks.compile_time.ranges import intrinsic_name, progression
from fortflow.edit.edits import Refused
from fortflow.edit.patch import Patch
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Replacement
from fortflow.edit.writer import Writer
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import collect
from fortflow.semantics.kinds import default_name
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.syntax import expressions as e

_NUMERIC = (e.INTEGER, e.REAL, "complex")


def fix_data(context: Context, patch: Patch, data: Initialised) -> str:
    scope = data.array.scope
    group = [data.array, *[symbol for symbol in data.group if symbol is not data.array]]
    entry = FirstEntry(context, patch, data.unit, group, Loss.INITIAL_VALUE)
    taken = take_data(context, patch, data, True)
    entry.moved += [each.stmt.line for each in data.sets]
    free: set[str] = set()
    collect([part for each in data.sets for part in each.objects + each.values], True, {}, free)
    by_line: dict[object, Loops] = {}
    for each in taken:
        loops = by_line.setdefault(
            each.spelling, Loops(entry.prelude, scope, each.spelling, free, [])
        )
        assignments = _Assignments(entry.caller.writer, scope, loops, each)
        for run in each.runs:
            entry.prelude.statements += assignments.of(run)
    entry.state(entry.save)
    return entry.finish()


def nest_of(item: e.Expr, scope: Scope) -> tuple[list[e.ImpliedDo], list[Axis], e.Expr]:
    """Return the implied DOs round one object and their axes, the fastest first, and the object."""
    loops: list[e.ImpliedDo] = []
    axes: list[Axis] = []
    while isinstance(item, e.ImpliedDo):
        steps = progression(item.control, scope)
        if len(item.items) != 1 or steps is None:
            raise Refused("fix-shared-data", "an implied DO has several objects; give each its own")
        loops.insert(0, item)
        axes.insert(0, Axis(*steps))
        item = item.items[0]
    return loops, axes, item


def _ends(axis: Axis, trips: range) -> list[str]:
    ends = [axis.first + axis.step * trips[0], axis.first + axis.step * trips[-1]]
    return [str(each) for each in (ends if axis.step == 1 else [*ends, axis.step])]


class _Assignments:
    def __init__(self, writer: Writer, scope: Scope, loops: Loops, taken: Taken) -> None:
        self._writer, self._scope, self._loops, self._taken = writer, scope, loops, taken

    def of(self, run: Run) -> list[Row]:
        item = self._taken.item
        if len(self._taken.runs) == 1:
            return self._all(item, run.value)
        if not isinstance(item, e.ImpliedDo):
            return self._sections(item, run)
        loops, axes, inner = nest_of(item, self._scope)
        rows: list[Row] = []
        for box in boxes([axis.trips for axis in axes], run.offset, run.length):
            levels = list(zip(loops, axes, box, strict=True))[::-1]
            opened = [
                self._loops.open(loop, ", ".join(_ends(a, trips))) for loop, a, trips in levels
            ]
            body = self._all(inner, run.value)
            for each in opened[::-1]:
                body = self._loops.close(each, body)
            rows += body
        return rows

    def _all(self, item: e.Expr, value: e.Expr) -> list[Row]:
        if not isinstance(item, e.ImpliedDo):
            return [code(f"{self._loops.text(item)} = {self._value(item, value)}")]
        opened = self._loops.open(item)
        return self._loops.close(opened, [row for i in item.items for row in self._all(i, value)])

    def _sections(self, item: e.Expr, run: Run) -> list[Row]:
        section = section_of(item, self._scope)
        assert section is not None
        part, rows = section.part, []
        for box in boxes([axis.trips for axis in section.axes], run.offset, run.length):
            texts = [
                ":".join(_ends(axis, trips)[: 1 if len(trips) == 1 else None])
                for axis, trips in zip(section.axes, box, strict=True)
            ]
            slice = self._taken.spelling.slice
            if isinstance(part, e.Apply):
                triplets = [arg for arg in part.args if isinstance(arg, e.Range)]
                changes: list[Replacement] = [
                    (arg.start, arg.end, text) for arg, text in zip(triplets, texts, strict=True)
                ]
                target = slice(item.start, item.end, changes)
            else:
                target = (
                    f"{slice(item.start, part.end)}({', '.join(texts)}){slice(part.end, item.end)}"
                )
            rows.append(code(f"{target} = {self._value(item, run.value)}"))
        return rows

    def _value(self, item: e.Expr, value: e.Expr) -> str:
        """Return a value that an assignment stores as DATA did."""
        scope, text = self._scope, self._taken.text(value)
        ours, theirs = describe(scope, item).type, describe(scope, value)
        check_form([item], scope, types=True)
        check_plain_copy(scope, ours)
        is_boz = isinstance(value, e.Literal) and value.type == e.BOZ
        if is_boz and default_name(ours, scope) == e.INTEGER:
            return f"{builtin(self._writer, scope, 'int')}({text})"
        alike = ours.base == theirs.type.base or {ours.base, theirs.type.base} <= set(_NUMERIC)
        hollerith = theirs.type.base == e.CHARACTER and text[0].isdigit() and "_" not in text[:3]
        is_target = (
            isinstance(value, e.Name) and theirs.symbol and theirs.symbol.kind != sym.CONSTANT
        )
        if not alike or hollerith or is_target or intrinsic_name(value, scope):
            raise Refused("fix-type", f"no assignment stores the value {text} as DATA does")
        return text
