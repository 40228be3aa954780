"""Small files for the edit engine's tests, and ways to edit them."""

import io
import shlex
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

import fortflow
from fortflow.cli.main import run
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.spelling import Spelling, decoded
from fortflow.edit.splice import ordered, splice
from fortflow.edit.strings import masked
from fortflow.edit.writer import Writer
from fortflow.edit.written import KINDS
from fortflow.source.lines import Line
from fortflow.source.reader import Options, read_source


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class File:
    """A file in memory. Its name gives its form."""

    def __init__(self, text: str, name: str = "a.f90", length: int = 0, header: str = "") -> None:
        self.name = name
        options = Options(line_length=length, every_branch=True)
        self.source = read_source(name, encode(text), options, lambda _: encode(header) or None)
        self.lines = self.source.lines
        self.writer = Writer(SimpleNamespace(source=self.source))

    def spelling(self, index: int = 0) -> Spelling:
        return Spelling(self.source, self.lines[index])

    def edited(self, *edits: list[Edit]) -> str:
        text = decoded(self.source, self.name)
        return splice(text, ordered(text, [edit for group in edits for edit in group]))

    def changed(self, old: str, new: str, index: int = 0) -> str:
        """Replace the first `old` in a statement. If that is empty, append."""
        line = self.lines[index]
        start = line.text.index(old) if old else len(line.text)
        return self.edited(self.writer.change(line, [(start, start + len(old), new)]))

    def tokens(self) -> list[tuple[int, int, str]]:
        return [tokens(line) for line in self.lines]


def tokens(line: Line) -> tuple[int, int, str]:
    """Return a statement's label, its kind, and its text without the blanks between tokens."""
    pairs = zip(line.text, masked(line.text, False, False), strict=True)
    return line.label, line.flags & KINDS, "".join(own for own, shown in pairs if shown != " ")


def refusal(action: Callable[[], object]) -> str:
    with pytest.raises(Refused) as caught:
        action()
    return caught.value.code


def project_of(files: dict[str, str], **options: object) -> fortflow.Project:
    """Write the files in the working folder, and open them."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(encode(text))
    return fortflow.Project(*files, **{"jobs": 1, "cache": False, "config": False, **options})


def statement(project: fortflow.Project, text: str) -> fortflow.Statement:
    return next(s for routine in project.routines for s in routine.statements if s.text == text)


def command(arguments: str) -> tuple[int, str, str]:
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogateescape", "") for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = run(shlex.split(arguments))
    out.seek(0)
    err.seek(0)
    return code, out.read(), err.read()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
