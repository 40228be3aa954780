"""`fortflow effects`: what a routine does through its whole call tree."""

from collections.abc import Iterator

import click

import fortflow
from fortflow.cli.excerpts import in_context
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import access_fields, listed, place_fields
from fortflow.cli.running import Run

_INDENT = 17


@command
@paths_argument
@click.option("--routine", "name", required=True, metavar="NAME", help="The routine to describe.")
@click.option("--why", metavar="NAME", help="Show the calls that lead to a write of this variable.")
@format_option
def effects(run: Run, paths: tuple[str, ...], name: str, why: str | None, as_json: bool) -> None:
    """Show what a routine and its callees read and write."""
    routine = run.project(paths).routine(name)
    found = routine.effects
    path = [] if why is None else found.write_path(why)
    if as_json:
        fields = _fields(routine, found)
        if why is not None:
            fields["write_path"] = [{**access_fields(step), "routine": _in(step)} for step in path]
        run.print_json(fields)
    elif why is None:
        run.print_lines(_summary(routine, found))
    else:
        run.print_lines(_path(routine, found, why.lower(), path))


def _fields(routine: fortflow.Routine, found: fortflow.Effects) -> dict[str, object]:
    return {
        "routine": routine.name,
        **place_fields(routine.location),
        "reads": found.reads,
        "writes": found.writes,
        "must_writes": found.must_writes,
        "pointer_targets": found.pointer_targets,
        "io": found.io,
        "stops": found.stops,
        "pure": found.pure,
        "unknown_calls": found.unknown_calls,
    }


def _summary(routine: fortflow.Routine, found: fortflow.Effects) -> Iterator[str]:
    yield f"{routine.name} ({routine.location.file}:{routine.location.line})"
    yield from listed("  may read", found.reads, _INDENT)
    yield from listed("  may write", found.writes, _INDENT)
    yield from listed("  must write", found.must_writes, _INDENT)
    for heading, holds in (("I/O", found.io), ("may stop", found.stops), ("pure", found.pure)):
        yield from listed(f"  {heading}", ["yes" if holds else "no"], _INDENT)
    yield from listed("  unknown calls", found.unknown_calls, _INDENT)
    if found.unknown_calls:
        yield "The unknown calls may touch more than is listed."
    if found.pointer_targets:
        yield "Through pointers, it may also touch any target."


def _path(
    routine: fortflow.Routine, found: fortflow.Effects, name: str, path: list[fortflow.Access]
) -> Iterator[str]:
    if not path:
        yield f"No write of {name} was found in {routine.name} or in what it calls."
        if found.unknown_calls:
            yield from listed("Unknown calls:", found.unknown_calls, 15)
        return
    yield f"{routine.name} may write {name}:"
    for step in path:
        location = step.location
        yield f"  {location.file}:{location.line}, in {_in(step)}"
        yield f"      {in_context(step)}"


def _in(access: fortflow.Access) -> str:
    routine = access.routine
    return "" if routine is None else routine.name
