"""`fortflow effects`: what a routine does through its whole call tree."""

from collections.abc import Iterator

import click

import fortflow
from fortflow.cli.excerpts import in_context
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import access_fields, listed, place_fields
from fortflow.cli.running import Run

_INDENT = 17
_KINDS = {"io": "do I/O", "stop": "stop", "state": "use the clock, random numbers or the like"}


@command
@paths_argument
@click.option("--routine", "name", required=True, metavar="NAME", help="The routine to describe.")
@click.option(
    "--why",
    metavar="NAME",
    help="Show the calls that lead to a write of this variable, or to :io, :stop or :state.",
)
@format_option
def effects(run: Run, paths: tuple[str, ...], name: str, why: str | None, as_json: bool) -> None:
    """Show what a routine and its callees read and write."""
    routine = run.project(paths).routine(name)
    found = routine.effects
    fields = _fields(routine, found)
    if why is None:
        lines = _summary(routine, found)
    elif isinstance(path := _write_path(found, why), str):
        notes = found.cause(path)
        fields["cause"] = [{**place_fields(n.location), "message": n.message} for n in notes]
        lines = _cause(routine, _KINDS[path], notes)
    else:
        fields["write_path"] = [{**access_fields(step), "routine": _in(step)} for step in path]
        lines = _path(routine, found, why.lower(), path)
    if as_json:
        run.print_json(fields)
    else:
        run.print_lines(lines)


def _write_path(found: fortflow.Effects, why: str) -> list[fortflow.Access] | str:
    """Return the path to a write of the variable, or else the kind of effect that is meant."""
    if why.startswith(":"):
        return why[1:].lower()
    try:
        return found.write_path(why)
    except fortflow.InputError:
        if why.lower() not in _KINDS:
            raise
        return why.lower()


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


def _cause(routine: fortflow.Routine, deed: str, notes: list[fortflow.Note]) -> Iterator[str]:
    yield f"{routine.name} may {deed}:" if notes else f"Nothing makes {routine.name} {deed}."
    for note in notes:
        yield f"  {note.location.file}:{note.location.line}, {note.message}"
        yield f"      {note.location.source_line.strip()}"


def _in(access: fortflow.Access) -> str:
    routine = access.routine
    return "" if routine is None else routine.name
