"""`fortflow inout`: the values that pass into and out of a range of lines."""

import click

from fortflow.cli.options import command, format_option, split_place
from fortflow.cli.output import listed
from fortflow.cli.running import Run

_INDENT = 15


@command
@click.argument("place", metavar="FILE:FIRST-LAST")
@format_option
def inout(run: Run, place: str, as_json: bool) -> None:
    """List the inputs, outputs and locals of a range of lines.

    Give the rest of the program with -p, so that calls are seen through.
    """
    file, lines = split_place(place, "FILE:FIRST-LAST")
    region = run.project([file]).region(file, lines[0], lines[-1])
    lists = {"inputs": region.inputs, "outputs": region.outputs, "locals": region.locals}
    if as_json:
        run.print_json({**lists, "unknown_calls": region.unknown_calls})
        return
    text = [line for heading, names in lists.items() for line in listed(heading, names, _INDENT)]
    if region.unknown_calls:
        text += listed("unknown calls", region.unknown_calls, _INDENT)
        text.append("The unknown calls may touch more than is listed.")
    run.print_lines(text)
