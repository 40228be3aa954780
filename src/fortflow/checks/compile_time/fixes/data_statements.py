"""Takes some variables out of DATA statements.

Invariant: every other object keeps its values, and a set without those variables keeps its text.
"""

from typing import NamedTuple

from fortflow.checks.compile_time.candidates import Variable
from fortflow.checks.compile_time.data_runs import Run, deal
from fortflow.checks.compile_time.data_sets import DataSet, Initialised, data_sets, roots
from fortflow.checks.compile_time.fixes.configurations import (
    check_constant,
    check_one_reading,
    check_unconditional,
)
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.edit.declarations import initial_cut
from fortflow.edit.edits import Refused
from fortflow.edit.patch import Patch
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.syntax.declarations import Data, Declaration
from fortflow.syntax.expressions import Apply, Expr, Literal, Operation, Range


class Taken(NamedTuple):
    """An object, with its values."""

    spelling: Spelling
    item: Expr
    runs: list[Run]

    def text(self, expr: Expr) -> str:
        return self.spelling.slice(expr.start, expr.end)


def repeated(length: int, value: str) -> str:
    return value if length == 1 else f"{length}*{value}"


def take_data(
    context: Context, patch: Patch, data: Initialised, cuts_declarations: bool
) -> list[Taken]:
    """Remove the DATA of a group, and return it."""
    caller, scope = context.caller(data.unit), data.array.scope
    names = {symbol.name for symbol in data.group}
    taken: list[Taken] = []
    kept: dict[Data, dict[Expr, str]] = {}  # what is left of each set, by its first object
    stmts = (Variable(data.unit, data.array).block() or caller.unit).declarations
    for stmt in stmts:
        for each in data_sets([stmt, *caller.unit.readings.get(stmt.line, [])]):
            if not names.isdisjoint(each.names()):
                check_unconditional(caller, stmt.line)
                check_one_reading(stmt.line)
    for each in data.sets:
        spelling = caller.spelling(each.stmt.line)
        dealt = deal(each, scope)
        if dealt is None:
            raise Refused("fix-counts", "its DATA objects and values cannot be counted, or differ")
        if len(each.objects) > 1 or len(dealt[0]) > 1:  # counts will be written as numbers
            _check_counts(data, each, spelling)
        others: list[Taken] = []
        for item, runs in zip(each.objects, dealt, strict=True):
            if not names.isdisjoint(roots(item)) and not names.issuperset(roots(item)):
                raise Refused(
                    "fix-shared-data", "an implied DO sets it and another array; split it"
                )
            (others if names.isdisjoint(roots(item)) else taken).append(Taken(spelling, item, runs))
        if isinstance(each.stmt, Data):
            kept.setdefault(each.stmt, {})[each.objects[0]] = _set_text(others)
        elif cuts_declarations:
            patch.change(data.unit.file, each.stmt.line, *_slashed_cut(each.stmt, each))
    for stmt, texts in kept.items():
        cuts = _cuts(stmt, texts)
        if cuts is None:
            patch.whole += caller.writer.replace(stmt.line, [])
        else:
            patch.change(data.unit.file, stmt.line, *cuts)
    return taken


def _check_counts(data: Initialised, each: DataSet, spelling: Spelling) -> None:
    repeats = [value.operands[0] for value in each.values if isinstance(value, Operation)]
    if (
        all(isinstance(item, Apply) and not _has_range(item) for item in each.objects)
        and all(isinstance(repeat, Literal) for repeat in repeats)
        and not spelling.has_macro
    ):
        return  # one value for each element
    if spelling.has_macro:
        raise Refused("fix-cpp", "the counts of its DATA may come from a macro; write them out")
    check_constant([*each.objects, *repeats], data.array.scope)


def _has_range(item: Apply) -> bool:
    return any(isinstance(arg, Range) for arg in item.args)


def _slashed_cut(stmt: Declaration, each: DataSet) -> list[Replacement]:
    return initial_cut(stmt, next(one for one in stmt.entities if one.name is each.objects[0]))


def _set_text(objects: list[Taken]) -> str:
    values = [repeated(run.length, each.text(run.value)) for each in objects for run in each.runs]
    items = ", ".join(each.text(each.item) for each in objects)
    return f"{items} /{', '.join(values)}/" if values else ""


def _cuts(stmt: Data, texts: dict[Expr, str]) -> list[Replacement] | None:
    """Return what gives some sets a new text or none, or None if no set is left."""
    line = stmt.line.text
    sets = data_sets([stmt])
    spans = [(each.objects[0].start, line.index("/", each.values[-1].end) + 1) for each in sets]
    new = [texts.get(each.objects[0]) for each in sets]
    last = max((index for index, text in enumerate(new) if text != ""), default=-1)
    if last < 0:
        return None
    cuts = [
        (start, end if text else spans[index + 1][0], text)
        for index, ((start, end), text) in enumerate(zip(spans[: last + 1], new, strict=False))
        if text is not None
    ]
    return cuts + ([(spans[last][1], len(line), "")] if last + 1 < len(sets) else [])
