"""`fortflow signature`: takes an argument from a routine, or gives it one."""

import click

import fortflow
from fortflow.cli.options import paths_argument
from fortflow.cli.output import counted
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run


@rewrite_command
@paths_argument
@click.option("--routine", required=True, metavar="NAME", help="The routine to change.")
@click.option("--remove", metavar="DUMMY", help="Drop this dummy, which must not be used.")
@click.option(
    "--pass",
    "passing",
    metavar="MODULE::VARIABLE",
    help="Pass this variable to the routine, and on to all below it that need it.",
)
def signature(
    run: Run, paths: tuple[str, ...], routine: str, remove: str | None, passing: str | None
) -> Result:
    """Drop an argument, or pass a module variable down the call tree.

    It prints a diff, unless --write or -o is given.
    """
    if (remove is None) == (passing is None):
        raise click.UsageError("give one of --remove and --pass")
    project = run.project(paths)
    change = fortflow.signature(project.routine(routine), remove=remove, passing=passing)
    verb = "passed" if remove is None else "removed"
    return project.apply(change), f"{counted(1 - len(change.refusals), 'argument')} {verb}"
