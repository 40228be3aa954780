"""Lets the analysis of a file's loops look into the other routines of that file."""

from collections.abc import Callable
from functools import partial

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.loops.callees import Callees
from fortflow.analysis.loops.routine import Options
from fortflow.project.loaded import LoadedFile


def options_for(
    file: LoadedFile,
    independent: set[str],
    reassociate: bool,
    varies: Callable[[Body], bool] | None = None,
) -> Options:
    """Callees of which `varies` is true are known by their effects only."""
    return Options(independent, reassociate, Callees(partial(_flow, file, varies)).treatment)


def _flow(file: LoadedFile, varies: Callable[[Body], bool] | None, key: str) -> Flow | None:
    found = file.routines.get(key, [])
    return found[0].flow if len(found) == 1 and not (varies and varies(found[0].body)) else None
