"""`fortflow outline`: makes a subroutine of a range of lines."""

import click

import fortflow
from fortflow.cli.options import split_place
from fortflow.cli.output import counted
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run


@rewrite_command
@click.argument("place", metavar="FILE:FIRST-LAST")
@click.option("--name", required=True, metavar="NAME", help="What to call the new subroutine.")
def outline(run: Run, place: str, name: str) -> Result:
    """Make a subroutine of a range of lines.

    It prints a diff, unless --write or -o is given. Give the rest of the program with -p, for
    tighter intents.
    """
    file, lines = split_place(place, "FILE:FIRST-LAST")
    project = run.project([file])
    change = fortflow.outline(project.region(file, lines[0], lines[-1]), name)
    return project.apply(change), f"{counted(1 - len(change.refusals), 'region')} outlined"
