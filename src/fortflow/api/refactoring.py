"""The rewrites of names and of argument lists. Each plans a `Change` and alters nothing."""

from __future__ import annotations

import os.path
from typing import TYPE_CHECKING

from fortflow.api.changes import Change, Planned, change_of
from fortflow.api.counterparts import refusing
from fortflow.api.names import plain_name, suggestion
from fortflow.api.routines import Routine
from fortflow.api.symbols import Symbol
from fortflow.edit.edits import Plan
from fortflow.edit.new_names import is_name
from fortflow.project.build import SUFFIXES
from fortflow.project.configuration import read_configuration
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.modules import module_scope

if TYPE_CHECKING:
    from fortflow.api.project import Project
    from fortflow.project.program import Analyses, Program
    from fortflow.source.lines import Position
    from fortflow.transforms.rename.planner import Renaming
    from fortflow.transforms.signature.planner import Job


def rename(symbol: Symbol, name: str) -> Change:
    """Give a symbol another name wherever it is named, or refuse with a reason."""
    from fortflow.transforms.rename.planner import Renaming, plan_rename

    if not isinstance(symbol, Symbol):
        raise TypeError("rename takes a Symbol, as from Project.symbol(file, line, name)")
    if not isinstance(name, str) or not is_name(name):
        raise InputError(f"{name!r} is not a Fortran name")
    with collector_paused():
        token = symbol._at or symbol._definition or next(iter(symbol._found.tokens), None)
        if token is None:
            raise InputError(f"{symbol.name!r} is not named in the sources")
        job = Renaming(symbol._home, tuple(symbol._entities), name, token.position())
    return change_of(symbol._views.program, Planned(plan_rename, [job], _place, named=True))


def _place(renaming: Renaming) -> Position:
    return renaming.place


def signature(routine: Routine, *, remove: str | None = None, passing: str | None = None) -> Change:
    """Change a routine's arguments, with its interfaces and calls, or refuse with a reason.

    `remove` names a dummy that is not used. `passing` is a `module::variable`, which becomes an
    argument of the routine and of all below it that need it.
    """
    from fortflow.transforms.signature.planner import Job, plan_signature

    if not isinstance(routine, Routine):
        raise TypeError("signature takes a Routine, as from Project.routine(name)")
    if (remove is None) == (passing is None):
        raise InputError("give either a dummy to remove or a module variable to pass")
    view, left = routine._view, Plan()
    counterparts = view.views.counterparts()
    with collector_paused(), refusing(left, view.unit.line, view.unit.name.start):
        analyses = counterparts.analyses(view)
        if remove is not None:
            job = Job(analyses, _dummy(analyses, plain_name(remove)), None)
        else:
            job = Job(analyses, "", _variable(counterparts.program, analyses, passing or ""))
        return change_of(counterparts.program, Planned(plan_signature, [job], _place_of_job))
    return change_of(counterparts.program, left)


def _dummy(routine: Analyses, name: str) -> str:
    header = routine.scope.header
    names = [] if header is None else [each.name for each in header.dummies if each.name != "*"]
    if name not in names:
        raise InputError(f"{routine.scope.key} has no dummy {name!r}{suggestion(name, names)}")
    return name


def _variable(program: Program, routine: Analyses, given: str) -> sym.Symbol:
    module, _, name = plain_name(given).partition("::")
    if not module or not name:
        raise InputError(f"expected MODULE::VARIABLE, not {given!r}")
    if not program.find_module(module):
        raise InputError(
            f"no module is named {module!r}{suggestion(module, program.module_names())}"
        )
    scope = module_scope(routine.scope.library, module, routine.file.path)
    symbol = find(scope, name)
    if symbol is None or symbol.kind != sym.VARIABLE:
        names = [each.name for each in scope.symbols.values() if each.kind == sym.VARIABLE]
        raise InputError(f"{module} has no variable {name!r}{suggestion(name, names)}")
    return symbol


def _place_of_job(job: Job) -> Position:
    unit = job.routine.body.unit
    return unit.line.locate(unit.name.start)


def configured_sources(project: Project) -> list[str]:
    """Return the `sources` of its configuration file."""
    return [] if project._config is None else list(read_configuration(project._config).sources)


def is_source(path: str) -> bool:
    """Tell whether a file is named like one that is compiled, and not only included."""
    return os.path.splitext(path)[1].lower() in SUFFIXES
