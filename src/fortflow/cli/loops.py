"""`fortflow loops`: whether each loop is parallel, and with which clauses or else why not."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import click

import fortflow
from fortflow.api.names import nearest_lines
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import counted, place_fields
from fortflow.cli.running import Run

T = TypeVar("T")


def loop_options(function: Callable[..., T]) -> Callable[..., T]:
    """Add the options that choose loops and say what may be assumed of them."""
    options = [
        click.option("--routine", "name", metavar="NAME", help="Only the loops of this routine."),
        click.option(
            "--line",
            type=click.IntRange(min=1),
            metavar="N",
            help="Only the loop whose DO is on this line, and those in it.",
        ),
        click.option(
            "--independent",
            multiple=True,
            metavar="VARIABLE",
            help="Trust that this variable carries no dependence. It may be repeated.",
        ),
        click.option(
            "--reassociate",
            is_flag=True,
            help="Allow floating-point reductions, which change rounding.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def chosen_loops(
    project: fortflow.Project, name: str | None, line: int | None
) -> fortflow.Project | list[fortflow.Loop]:
    if name is None and line is None:
        return project
    routines = project.routines if name is None else [project.routine(name)]
    found = [loop for routine in routines for loop in routine.loops]
    if line is None:
        return found
    for loop in found:
        found += loop.loops
    if on_line := [loop for loop in found if loop.location.line == line]:
        return on_line
    hint = nearest_lines(line, [loop.location.line for loop in found])
    raise fortflow.InputError(f"no loop begins on line {line}{hint}")


@command
@paths_argument
@loop_options
@format_option
def loops(
    run: Run,
    paths: tuple[str, ...],
    name: str | None,
    line: int | None,
    independent: tuple[str, ...],
    reassociate: bool,
    as_json: bool,
) -> None:
    """Say which loops are parallel, and what keeps the others serial."""
    chosen = chosen_loops(run.project(paths), name, line)
    found = fortflow.verdicts(chosen, independent=independent, reassociate=reassociate)
    if as_json:
        run.print_json({"loops": [_fields(each) for each in found]})
    else:
        run.print_lines(_lines(found))


def _fields(verdict: fortflow.Verdict) -> dict[str, object]:
    return {
        **place_fields(verdict.location),
        "routine": verdict.routine,
        "variable": verdict.variable,
        "depth": verdict.depth,
        "parallel": verdict.parallel,
        "clauses": verdict.clauses,
        "reasons": [
            {
                "kind": reason.kind,
                "message": reason.message,
                "variable": reason.variable,
                **place_fields(reason.location),
                "other": reason.other and place_fields(reason.other),
                "distance": reason.distance,
            }
            for reason in verdict.reasons
        ],
    }


def _lines(found: list[fortflow.Verdict]) -> Iterator[str]:
    for verdict in found:
        location, indent = verdict.location, "  " * (verdict.depth - 1)
        head = f"{location.file}:{location.line}: {indent}do {verdict.variable or ''}".rstrip()
        yield f"{head}: {'parallel' if verdict.parallel else 'serial'} {' '.join(verdict.clauses)}"
        yield from (f"    {reason.message}" for reason in verdict.reasons)
    parallel = sum(verdict.parallel for verdict in found)
    yield f"{counted(len(found), 'loop')}: {parallel:,} parallel, {len(found) - parallel:,} serial"
