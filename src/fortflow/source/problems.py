"""What can be wrong with a source file, and how much of one is accepted.

Invariant: unusable input ends in `SourceError` and nothing else. The limits bound the
time and memory that any input can take, and lie far above real code.
"""

from typing import Final, final

MAX_FILE_BYTES: Final = 200_000_000
MAX_INCLUDE_DEPTH: Final = 200
MAX_INCLUDES: Final = 100_000  # for one main file
MAX_REPEATED_TEXT: Final = 30_000_000  # characters from second and later includes of a file
MAX_READINGS: Final = 64  # passes over a file, to take each alternative that cuts a statement
MAX_ARGUMENT_DEPTH: Final = 100  # macro calls within the arguments of macro calls
MAX_EXPANSION: Final = 10_000_000  # characters that macros may produce for one main file...
EXPANSION_RATIO: Final = 50  # ...and this many more for each character in the files


@final
class Problem:
    """A warning: reading went on."""

    def __init__(self, file: str, line: int, message: str) -> None:
        self.file = file
        self.line = line
        self.message = message


@final
class SourceError(Exception):
    """The file cannot be read as Fortran."""

    def __init__(self, file: str, line: int, message: str) -> None:
        super().__init__(file, line, message)  # so that it can be pickled
        self.file = file
        self.line = line
        self.message = message

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


@final
class PreprocessorError(Exception):
    """Raised where the position is not known. The preprocessor turns it into a `SourceError`."""
