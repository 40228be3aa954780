"""Plain results: what `Project.analyze` found, and what was wrong with the input."""

from msgspec import Struct


class Problem(Struct, frozen=True):
    """Something wrong with a file. `line` is 0 if it concerns the whole file.

    `text` is the statement, for one that could not be parsed.
    """

    file: str
    line: int
    message: str
    text: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}"


class MissingRoutine(Struct, frozen=True):
    """A routine with no body: its call sites, and the routines whose effects it leaves unknown."""

    name: str
    calls: int
    routines: int


class Report(Struct, frozen=True, kw_only=True):
    """Counts over the project's files, and all that costs precision.

    `missing_routines` has the costliest first. `calls` counts call sites: the `total`, those
    `resolved` to one body, those with `several` possible bodies, and those with one `missing`.
    """

    files: int
    lines: int
    routines: int
    statements: int
    accesses: int
    calls: dict[str, int]
    opaque_statements: list[Problem]
    failed_files: list[Problem]
    unresolved_modules: list[str]
    missing_routines: list[MissingRoutine]
