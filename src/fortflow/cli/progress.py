"""A progress bar on the terminal. A short run never shows it, nor pays to import it."""

from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

PATIENCE = 0.7  # seconds
_REFRESH = 0.1


class Progress:
    def __init__(self) -> None:
        self._due = monotonic() + PATIENCE
        self._bar: rich.progress.Progress | None = None

    def __call__(self, phase: str, done: int, total: int) -> None:
        if monotonic() < self._due:
            return
        bar = self._bar or self._start()
        bar.update(bar.task_ids[0], description=phase, completed=done, total=total, refresh=True)
        self._due = monotonic() + _REFRESH

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _start(self) -> "rich.progress.Progress":
        from rich import progress
        from rich.console import Console

        # No thread refreshes it, because workers may be forked while it shows.
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task("")
        self._bar.start()
        return self._bar
