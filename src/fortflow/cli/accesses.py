"""`fortflow accesses`: what each routine does with each name."""

from collections.abc import Iterator

import click

import fortflow
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import access_fields, listed, place_fields
from fortflow.cli.running import Run

_WIDEST_NAME = 32


@command
@paths_argument
@click.option("--routine", "name", metavar="NAME", help="Only this routine.")
@format_option
def accesses(run: Run, paths: tuple[str, ...], name: str | None, as_json: bool) -> None:
    """List each routine's accesses, declarations included."""
    project = run.project(paths)
    routines = project.routines if name is None else [project.routine(name)]
    if as_json:
        listing = [
            {"name": each.name, **place_fields(each.location), "accesses": list(each.accesses)}
            for each in routines
        ]
        run.print_json({"routines": listing}, access_fields)
    else:
        run.print_lines([line for routine in routines for line in _text(routine)][1:])


def _text(routine: fortflow.Routine) -> Iterator[str]:
    home = routine.location
    places: dict[tuple[str, str], dict[str, None]] = {}
    for access in routine.accesses:
        at = access.location
        place = str(at.line) if at.file == home.file else f"{at.file}:{at.line}"
        places.setdefault((access.name, access.kind), {})[place] = None
    yield ""
    yield f"{routine.name} ({home.file}:{home.line})"
    width = min(_WIDEST_NAME, max((len(name) for name, _ in places), default=0))
    previous = ""
    for name, kind in sorted(places):
        heading = f"  {'' if name == previous else name:{width}}  {kind}"
        yield from listed(heading, places[name, kind], width + 15, "")
        previous = name
