"""What the user should be told about the files.

Invariant: the lists only grow, and hold each notice once however often its file is read.
"""

from collections.abc import Iterable

from fortflow.project.plan import Input
from fortflow.project.summaries import Note
from fortflow.source.problems import Problem


class Notices:
    def __init__(self, failed: list[Problem]) -> None:
        self.warnings: list[Problem] = []
        self.failed = list(failed)
        self._warned: set[Note] = set()
        self._files: set[str] = set()

    def warn(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note not in self._warned:
                self._warned.add(note)
                self.warnings.append(Problem(*note))

    def add_file(self, input: Input, failure: Note | None, warnings: list[Note]) -> None:
        if input.path in self._files:
            return
        self._files.add(input.path)
        if failure is None:
            self.warn(warnings if input.reported else [])
            return
        file, line, message = failure
        if file != input.path:
            message += f" (included from {input.path})"
        if input.reported:
            self.failed.append(Problem(file, line, message))
        else:  # it is not reported on, but what it defines will be missed
            self.warn([(file, line, message + "; the file is left out")])
