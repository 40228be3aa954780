"""`fortflow run`: rewrites by a recipe, which is a Python script.

Invariant: whatever a recipe raises is reported in one line, at the recipe's own line.
"""

import gc
import os.path
import runpy
import sys
import traceback
from contextlib import redirect_stdout

import click

import fortflow
from fortflow.cli.options import paths_argument
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run


@rewrite_command
@click.argument("recipe", type=click.Path(exists=True, dir_okay=False), metavar="RECIPE.py")
@paths_argument
def run(run: Run, recipe: str, paths: tuple[str, ...]) -> Result:
    """Rewrite by the function transform(project) of a Python script.

    It prints a diff, unless --write or -o is given.
    """
    project = run.project(paths)
    gc.enable()  # a recipe may leave any number of snapshots behind
    sys.path.insert(0, os.path.dirname(os.path.abspath(recipe)))  # as for any script
    try:
        with redirect_stdout(sys.stderr):  # standard output is for the diff
            return _follow(recipe, project), ""
    except (Exception, SystemExit) as error:
        raise _blamed(recipe, error) from None


def _follow(recipe: str, project: fortflow.Project) -> fortflow.Project:
    transform = runpy.run_path(recipe, run_name="recipe").get("transform")
    if not callable(transform):
        raise fortflow.InputError("it defines no function transform(project)")
    result = transform(project)
    if isinstance(result, fortflow.Change):
        return project.apply(result)
    if result is None or result == 0:  # the second is the `sum` of no changes
        return project
    if not isinstance(result, fortflow.Project):
        kind = type(result).__name__
        raise fortflow.InputError(f"transform must return a Project, a Change or None, not {kind}")
    if project.verifies and not result.verifies:
        raise fortflow.InputError(
            "for --verify, transform must change the project that it is given"
        )
    return result


def _blamed(recipe: str, error: BaseException) -> fortflow.InputError:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == recipe]
    line = lines[-1] if lines else 0
    if isinstance(error, fortflow.InputError):
        return error if error.file == recipe else fortflow.InputError(str(error), recipe, line)
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename == recipe:
        message, line = error.msg, error.lineno or 0
    return fortflow.InputError(f"{type(error).__name__}: {message}".rstrip(": "), recipe, line)
