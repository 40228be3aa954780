"""Lets the analysis of a file's loops look into the other routines of that file."""

from functools import partial

from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.loops.callees import Callees
from fortflow.analysis.loops.routine import Options
from fortflow.project.loaded import LoadedFile


def options_for(file: LoadedFile, independent: set[str], reassociate: bool) -> Options:
    callees = Callees(partial(_flow, file))
    options = Options(independent, reassociate, callees.treatment)
    options.forget_callees = callees.release
    return options


def _flow(file: LoadedFile, key: str) -> Flow | None:
    found = file.routines.get(key, [])
    return found[0].flow if len(found) == 1 else None
