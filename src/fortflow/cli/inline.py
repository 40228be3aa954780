"""`fortflow inline`: replaces calls by the bodies that they call."""

from fnmatch import fnmatchcase

import click

import fortflow
from fortflow.api.names import nearest_lines, suggestion
from fortflow.api.rewrites import callees_in, calls_to_rewrite
from fortflow.cli.options import paths_argument
from fortflow.cli.output import counted
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run

callee_option = click.option(
    "--callee",
    "callees",
    required=True,
    multiple=True,
    metavar="NAME",
    help="The routine that is called. It may be repeated, or be a glob such as '*'.",
)


@rewrite_command
@paths_argument
@callee_option
@click.option(
    "--line", type=click.IntRange(min=1), metavar="N", help="Only the calls on this line."
)
@click.option("--remove", is_flag=True, help="Then delete the routines that were called.")
def inline(
    run: Run, paths: tuple[str, ...], callees: tuple[str, ...], line: int | None, remove: bool
) -> Result:
    """Replace calls by the bodies that they call.

    It prints a diff, unless --write or -o is given.
    """
    project = run.project(paths)
    calls = chosen_calls(calls_to_rewrite(project), callees)
    if line is not None:
        calls = _on_line(calls, line)
    change = fortflow.inline(calls)
    project = project.apply(change)
    done = f"{counted(len(calls) - len(change.refusals), 'call')} inlined"
    if remove:
        routines = callees_in(project, calls)
        change = fortflow.remove(routines)
        project = project.apply(change)
        done += f", {counted(len(routines) - len(change.refusals), 'routine')} removed"
    return project, done


def chosen_calls(calls: list[fortflow.Call], callees: tuple[str, ...]) -> list[fortflow.Call]:
    """A call is known by the name that is written, and by those of its specific procedures."""
    names = {call: {call.name, *call.callees} for call in calls}
    called = set().union(*names.values())
    wanted: set[str] = set()
    for callee in callees:
        pattern = "".join(callee.lower().split())
        found = {pattern} & called or {name for name in called if fnmatchcase(name, pattern)}
        if not found:
            raise fortflow.InputError(f"nothing calls {callee!r}{suggestion(pattern, called)}")
        wanted |= found
    return [call for call in calls if not wanted.isdisjoint(names[call])]


def _on_line(calls: list[fortflow.Call], line: int) -> list[fortflow.Call]:
    """Any line of a continued statement will do, where no call is named on that very line."""
    found = [call for call in calls if call.location.line == line]
    found = found or [call for call in calls if line in _lines_of(call.statement)]
    if not found:
        hint = nearest_lines(line, [call.location.line for call in calls])
        raise fortflow.InputError(f"no such call is on line {line}{hint}")
    return found


def _lines_of(statement: fortflow.Statement) -> range:
    first = statement.location.line
    parts = [*statement.accesses, *statement.expressions]
    return range(first, max([part.location.line for part in parts], default=first) + 1)
