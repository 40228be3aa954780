"""The public objects. `fortflow.__all__` lists what is promised.

Invariant: they wrap the engine's objects and never hand one out. A wrapper holds only
references, so making one costs next to nothing, and two of the same thing are equal.
"""

from fortflow import trace as _trace
from fortflow.api.accesses import Access, Accesses
from fortflow.api.calls import Call, Effects
from fortflow.api.changes import Change, Refusal
from fortflow.api.clones import CloneGroup, fold
from fortflow.api.location import Location
from fortflow.api.loops import Loop
from fortflow.api.moves import localize, remove
from fortflow.api.outlining import outline
from fortflow.api.project import Project
from fortflow.api.regions import Region
from fortflow.api.reports import MissingRoutine, Problem, Report
from fortflow.api.rewrites import inline
from fortflow.api.routines import Module, Routine
from fortflow.api.statements import Expression, Statement
from fortflow.project.errors import InputError

__all__ = [
    "COMPILED",
    "Access",
    "Accesses",
    "Call",
    "Change",
    "CloneGroup",
    "Effects",
    "Expression",
    "InputError",
    "Location",
    "Loop",
    "MissingRoutine",
    "Module",
    "Problem",
    "Project",
    "Refusal",
    "Region",
    "Report",
    "Routine",
    "Statement",
    "fold",
    "inline",
    "localize",
    "outline",
    "remove",
]

# Any question can make the project layer read a file, so its error is the public one.
InputError.__module__ = "fortflow"

COMPILED = not _trace.__file__.endswith((".py", ".pyc"))
