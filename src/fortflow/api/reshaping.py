"""The rewrites that change the shape of loops."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fortflow.api.changes import Change, Planned, change_of, counterparts_of
from fortflow.api.counterparts import is_given, refusing
from fortflow.api.loops import Loop, all_loops
from fortflow.api.names import nearest_lines
from fortflow.api.routines import Routine
from fortflow.api.statements import Statement, statement_at
from fortflow.edit.edits import Plan, Refused
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused
from fortflow.syntax import statements as syntax

if TYPE_CHECKING:
    from fortflow.api.counterparts import Counterparts
    from fortflow.api.project import Project
    from fortflow.api.views import View
    from fortflow.source.lines import Position
    from fortflow.transforms.reshape.planner import Job

WAYS = ("interchange", "fuse", "split", "tile", "loops")
MOST_TILED = 15  # loops

Target = Loop | Statement | Routine


def reshape(
    targets: Target | Iterable[Target],
    how: str,
    sizes: int | Iterable[int] = (),
    *,
    reassociate: bool = False,
) -> Change:
    """Reshape loops by `interchange`, `fuse`, `split` or `tile`, or refuse each with a reason.

    `sizes` are those of the tiles, from the outermost loop in. `loops` turns the array syntax of
    statements, loops or routines into DO loops. `reassociate` lets a sum of reals change its order.
    """
    from fortflow.transforms.reshape.planner import Reshaping

    tiles = _tiles(how, sizes)
    chosen = list(targets if isinstance(targets, Iterable) else [targets])
    kinds = (Loop, Statement, Routine) if how == "loops" else (Loop,)
    if not all(isinstance(each, kinds) for each in chosen):
        takes = (
            "Statements, Loops or Routines" if how == "loops" else "Loops, as from Routine.loops"
        )
        raise TypeError(f"reshape by {how} takes one or several {takes}")
    if not chosen:
        return Change()
    counterparts = counterparts_of([each._view.views for each in chosen], "loops")
    left, jobs = Plan(), []
    with collector_paused():
        for each in chosen:
            line = each._view.unit.line if isinstance(each, Routine) else _statement(each).line
            with refusing(left, line):
                jobs += _jobs(counterparts, each, how, tiles)
    return change_of(counterparts.program, Planned(Reshaping(reassociate), jobs, _place), left)


def _tiles(how: str, sizes: int | Iterable[int]) -> tuple[int, ...]:
    if how not in WAYS:
        raise InputError(f"no way to reshape is called {how!r}; they are {', '.join(WAYS)}")
    found = tuple(sizes) if isinstance(sizes, Iterable) else (sizes,)
    if not all(isinstance(each, int) and each > 0 for each in found) or len(found) > MOST_TILED:
        raise InputError(f"the sizes of tiles must be up to {MOST_TILED} positive integers")
    if bool(found) != (how == "tile"):
        raise InputError("give sizes to tile, and to nothing else")
    return found


def _statement(target: Loop | Statement) -> syntax.Stmt:
    return target._view.unit.body[target._index] if isinstance(target, Loop) else target._stmt


def _jobs(
    counterparts: Counterparts, target: Target, how: str, sizes: tuple[int, ...]
) -> list[Job]:
    from fortflow.transforms.reshape.planner import Job, array_statements

    view = target._view
    routine, body = counterparts.analyses(view), counterparts.unit(view).unit.body
    if isinstance(target, Routine):
        found = array_statements(routine, 0, len(body) - 1)
    else:
        first = counterparts.index(view, _index(view, _statement(target)))
        if how != "loops":
            return [Job(routine, first, how, sizes)]
        found = array_statements(routine, first, None) or [first]
    return [Job(routine, index, how) for index in found if is_given(body[index].line)]


def _index(view: View, stmt: syntax.Stmt) -> int:
    if stmt.line not in view.index_of:
        raise Refused("reshape-no-array", "it is no executable statement")
    return view.index_of[stmt.line]


def _place(job: Job) -> Position:
    return job.routine.body.unit.body[job.statement].line.locate(0)


def done(change: Change) -> int:
    """Return how many loops or statements a change of this module's rewrites."""
    return sum(plan.done for plan in change._outcome.trial.plans.values())


def loop_at(project: Project, file: str, number: int) -> Loop:
    """Return the first loop whose DO stands on a line."""
    loops = [loop for routine in project.routines for loop in all_loops(routine._view)]
    lines = {loop: _statement(loop).line for loop in loops}
    own = [loop for loop in loops if lines[loop].file == loop._view.source.path]
    for loop in own:
        if lines[loop].first <= number <= lines[loop].last:
            return loop
    project._index(file)  # if the file cannot be read, that is the error
    hint = nearest_lines(number, [lines[loop].first for loop in own])
    raise InputError(f"no loop begins on this line{hint}", file, number)


def statements_at(project: Project, file: str, number: int) -> list[Statement]:
    """Return those on a line that have array syntax, or else its first."""
    from fortflow.transforms.reshape.planner import array_statements

    region = project.region(file, number, number)
    view, indexes = region._view, region._indexes
    found = [each for each in indexes if array_statements(view.analyses, each, None)]
    return [statement_at(view, view.unit.body[each], 0) for each in found or indexes[:1]]
