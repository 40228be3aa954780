"""Data-flow questions about Fortran. Start with `Project`.

`__all__` is the whole public API. It is loaded on first use, so that a worker process or
`fortflow --help` does not pay for what it never needs.
"""

from typing import TYPE_CHECKING

from fortflow._version import __version__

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
    "__version__",
    "fold",
    "inline",
    "localize",
    "outline",
    "remove",
]

if TYPE_CHECKING:
    from fortflow.api import (
        COMPILED,
        Access,
        Accesses,
        Call,
        Change,
        CloneGroup,
        Effects,
        Expression,
        InputError,
        Location,
        Loop,
        MissingRoutine,
        Module,
        Problem,
        Project,
        Refusal,
        Region,
        Report,
        Routine,
        Statement,
        fold,
        inline,
        localize,
        outline,
        remove,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'fortflow' has no attribute {name!r}")
        import fortflow.api

        value = globals()[name] = getattr(fortflow.api, name)
        return value

    def __dir__():
        return __all__
