"""`fortflow calls`: each call, and the procedures that it may reach."""

import click

import fortflow
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import place_fields
from fortflow.cli.running import Run


@command
@paths_argument
@click.option("--routine", "name", metavar="NAME", help="Only the calls in this routine.")
@format_option
def calls(run: Run, paths: tuple[str, ...], name: str | None, as_json: bool) -> None:
    """List the calls, and the procedures that each may reach."""
    project = run.project(paths)
    found = project.calls() if name is None else project.routine(name).calls()
    if as_json:
        run.print_json({"calls": found}, _fields)
    else:
        run.print_lines(map(_line, found))


def _fields(call: fortflow.Call) -> dict[str, object]:
    return {
        **place_fields(call.location),
        "caller": call.caller.name,
        "name": call.name,
        "callees": call.callees,
        "complete": call.complete,
    }


def _line(call: fortflow.Call) -> str:
    location = call.location
    callees = call.callees
    reached = "" if callees in ([], [call.name]) else f" -> {', '.join(callees)}"
    doubt = "" if call.complete else " (incomplete)"
    return f"{location.file}:{location.line}: {call.caller.name} calls {call.name}{reached}{doubt}"
