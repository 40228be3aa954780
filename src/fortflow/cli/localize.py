"""`fortflow localize`: copies routines into the modules that call them."""

import re

import fortflow
from fortflow.api.rewrites import calls_to_rewrite
from fortflow.cli.inline import callee_option, chosen_calls
from fortflow.cli.options import paths_argument
from fortflow.cli.output import counted
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run


@rewrite_command
@paths_argument
@callee_option
def localize(run: Run, paths: tuple[str, ...], callees: tuple[str, ...]) -> Result:
    """Copy routines into the modules that call them.

    It prints a diff, unless --write or -o is given.
    """
    project = run.project(paths)
    calls = calls_to_rewrite(project)
    # On a second run, the calls may be to a copy that had to take another name.
    names = {name for call in calls for name in [call.name, *call.callees]}
    renamed = {re.sub(r"_local\d*$", "", name) for name in names} - names
    calls = chosen_calls(calls, tuple(each for each in callees if each.lower() not in renamed))
    change = fortflow.localize(calls)
    done = len(calls) - len(change.refusals)
    return project.apply(change), f"{counted(done, 'call')} local"
