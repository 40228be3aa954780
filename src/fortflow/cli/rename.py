"""`fortflow rename`: gives what a name denotes on a line another name, everywhere."""

import os.path

import click

import fortflow
from fortflow.api.refactoring import configured_sources, is_source
from fortflow.cli.options import paths_argument, split_place
from fortflow.cli.output import counted
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run


@rewrite_command
@click.argument("place", metavar="FILE:LINE")
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@paths_argument
def rename(run: Run, place: str, old: str, new: str, paths: tuple[str, ...]) -> Result:
    """Rename a variable, dummy, component, type, routine or module.

    It prints a diff, unless --write or -o is given. It changes FILE, each PATH, what -p gives and
    the configured sources, and refuses if another file has the name too. Where OLD denotes
    several things on the line, write it as `x%OLD` or give FILE:LINE:COLUMN.
    """
    file, [line] = split_place(place, "FILE:LINE")
    column = place.removeprefix(f"{file}:").rstrip(":").partition(":")[2]
    others = [*paths, *click.get_current_context().params["context"]]
    others += configured_sources(run.project([file]))
    is_included = os.path.isfile(file) and others and not is_source(file)
    project = run.project(others if is_included else [file, *others])
    symbol = project.symbol(file, line, old, int(column) if column else None)
    change = fortflow.rename(symbol, new)
    return project.apply(change), f"{counted(1 - len(change.refusals), 'name')} changed"
