"""What stops a run. Each error reads as one line, and carries a position where there is one."""

from collections.abc import Iterable


class InputError(Exception):
    """The sources or the settings cannot be used."""

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        super().__init__(message, file, line)  # so that it can be pickled
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if self.file else self.message


class WorkerError(InputError):
    """A worker process ended before its work was done."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return a clause that offers the closest choice, or all of them if none is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), 1)
    return f"did you mean '{close[0]}'?" if close else "expected one of " + ", ".join(choices)
