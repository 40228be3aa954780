"""The public objects. `fortflow.__all__` lists what is promised.

Invariant: they wrap the engine's objects and never hand one out. A wrapper holds only
references, so making one costs next to nothing, and two of the same thing are equal.
"""

from fortflow import timeline as _timeline
from fortflow.project.errors import InputError

__all__ = ["COMPILED", "InputError"]

# Any question can make the project layer read a file, so its error is the public one.
InputError.__module__ = "fortflow"

COMPILED = not _timeline.__file__.endswith((".py", ".pyc"))
