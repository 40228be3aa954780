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
            "--private",
            multiple=True,
            metavar="VARIABLE",
            help="Trust that each iteration can have this variable to itself. It may be repeated.",
        ),
        click.option(
            "--waive",
            multiple=True,
            metavar="KIND[:NAME]",
            help="Pass over a kind of reason, such as io or io:log_*. It may be repeated.",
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
@click.option("--why", is_flag=True, help="Show the calls down to the cause of each reason.")
@format_option
def loops(
    run: Run,
    paths: tuple[str, ...],
    name: str | None,
    line: int | None,
    independent: tuple[str, ...],
    private: tuple[str, ...],
    waive: tuple[str, ...],
    reassociate: bool,
    why: bool,
    as_json: bool,
) -> None:
    """Say which loops are parallel, and what keeps the others serial."""
    chosen = chosen_loops(run.project(paths), name, line)
    found = fortflow.verdicts(
        chosen,
        independent=independent,
        private=private,
        waive=waive,
        reassociate=reassociate,
        why=why,
    )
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
        "trusted": verdict.trusted,
        "reasons": [
            {
                "kind": reason.kind,
                "message": reason.message,
                "variable": reason.variable,
                **place_fields(reason.location),
                "other": reason.other and place_fields(reason.other),
                "distance": reason.distance,
                "path": [_step_fields(step) for step in reason.path],
                "other_path": [_step_fields(step) for step in reason.other_path],
            }
            for reason in verdict.reasons
        ],
    }


def _step_fields(step: fortflow.Note) -> dict[str, object]:
    return {**place_fields(step.location), "message": step.message}


def _reason_lines(reason: fortflow.Reason) -> Iterator[str]:
    yield f"    {reason.message}"
    ends = {reason.path: reason.location, reason.other_path: reason.other}
    for path, start in ends.items():
        for depth, step in enumerate(path if start else ()):
            opening = f"from line {start.line}:" if start and not depth else ""
            at, text = step.location, step.location.source_line.strip()
            yield f"      {opening:<16}{at.file}:{at.line}, {step.message}: {text}"


def _lines(found: list[fortflow.Verdict]) -> Iterator[str]:
    for verdict in found:
        location, indent = verdict.location, "  " * (verdict.depth - 1)
        head = f"{location.file}:{location.line}: {indent}do {verdict.variable or ''}".rstrip()
        yield f"{head}: {'parallel' if verdict.parallel else 'serial'} {' '.join(verdict.clauses)}"
        for reason in verdict.reasons:
            yield from _reason_lines(reason)
        if verdict.trusted:
            yield f"    taken on trust: {'; '.join(verdict.trusted)}"
    parallel = sum(verdict.parallel for verdict in found)
    yield f"{counted(len(found), 'loop')}: {parallel:,} parallel, {len(found) - parallel:,} serial"
