"""How a file is to be read."""

from collections.abc import Callable
from typing import final


@final
class Options:
    """A key of `defines` may have parameters, as in `F(x)`, and `undefines` wins over it.

    `form` is `free`, `fixed`, or empty to go by the suffix. A `line_length` of 0 is not known:
    the given configuration then has 72 in fixed form, and no limit in free form.
    """

    def __init__(
        self,
        defines: dict[str, str] | None = None,
        undefines: list[str] | None = None,
        include: list[str] | None = None,
        form: str = "",
        line_length: int = 0,
        every_branch: bool = False,
    ) -> None:
        self.defines: dict[str, str] = defines or {}
        self.undefines: list[str] = undefines or []
        self.include: list[str] = include or []
        self.form = form
        self.line_length = line_length
        self.every_branch = every_branch  # read all configurations, and not only the given one
        self.free_length = 0  # a longer line of free form is an error, if this is known
        self.cpp = False  # preprocess it even if neither its suffix nor its text asks for that
        # In fixed form, a line with D in column 1 is code. None if that is not known.
        self.debug_lines: bool | None = None
        # The macros of each further way in which the build compiles the file.
        self.other_defines: list[dict[str, str]] = []
        self.other_includes: list[list[str]] = []  # likewise, the folders
        self.compiler = ""  # its family, which decides the order of the search for an include
        # Gives the copies, all alike, of an include that is in none of the folders.
        self.search: Callable[[str], list[str]] | None = None
