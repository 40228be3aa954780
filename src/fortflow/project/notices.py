"""What the user should be told about the files.

Invariant: the lists only grow, and hold each notice once however often its file is read, and
in however many views. Nothing is said of a file that was merely found.
"""

from collections.abc import Iterable

from fortflow.project.parsing import Parsed
from fortflow.project.plan import Input
from fortflow.project.summaries import Note
from fortflow.source.problems import Problem, SourceError
from fortflow.timeline import Timeline


class Notices:
    def __init__(self, failed: list[Problem], trace: Timeline) -> None:
        self.warnings: list[Problem] = []
        self.failed = list(failed)
        self.failed_elsewhere: dict[str, Problem] = {}  # by file: only in another configuration
        self._trace = trace
        self._warned: set[Note] = set()
        self._files: set[tuple[str, bool]] = set()
        self._failed_files: set[str] = set()

    def warn(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note not in self._warned:
                self._warned.add(note)
                self.warnings.append(Problem(*note))

    def add_file(self, input: Input, failure: Note | None, warnings: list[Note]) -> None:
        is_known = (input.path, input.every_branch) in self._files
        if is_known or input.found or input.path in self._failed_files:
            return
        self._files.add((input.path, input.every_branch))
        if failure is None:
            self.warn(warnings if input.reported else [])
        elif input.every_branch:
            self._add_as_given(input.reading(False))
            if input.path not in self._failed_files:
                self.failed_elsewhere[input.path] = Problem(*failure)
        else:
            self._add_failure(input, *failure)

    def _add_as_given(self, input: Input) -> None:
        try:
            self.add_file(input, None, Parsed(input, self._trace).warnings())
        except SourceError as error:
            self.add_file(input, (error.file, error.line, error.message), [])

    def _add_failure(self, input: Input, file: str, line: int, message: str) -> None:
        self._failed_files.add(input.path)
        if file != input.path:
            message += f" (included from {input.path})"
        if input.reported:
            self.failed.append(Problem(file, line, message))
        else:  # it is not reported on, but what it defines will be missed
            self.warn([(file, line, message + "; the file is left out")])
