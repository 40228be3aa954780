"""Small programs on disk, in each layout, that are compiled and run round a change."""

import re
import subprocess
from pathlib import Path

import fortflow

# The forms of the other files and of the last one, and the line end.
LAYOUTS = ["free free lf", "free free crlf", "fixed fixed crlf", "fixed free lf", "free fixed lf"]


def _laid_out(text: str, fixed: bool, end: str) -> bytes:
    lines = [line.strip() for line in text.strip().split("\n")]
    for index, line in enumerate(lines if fixed else []):
        match = re.match(r"(\d*) ?(.*)", line)
        assert match is not None
        lines[index] = line if line[:1] in "!#" else f"{match[1]:>5} {match[2]}"
    return end.join([*lines, ""]).encode()


class Sources:
    """The files are compiled in their order."""

    def __init__(
        self, folder: Path, texts: list[str], layout: str = LAYOUTS[0], suffix: str = ".f90"
    ) -> None:
        others, last, end = layout.split()
        self.folder = folder
        self.end = "\r\n" if end == "crlf" else "\n"
        self.configurations: list[list[str]] = [[]]
        self.paths: list[Path] = []
        for index, text in enumerate(texts):
            fixed = (last if index + 1 == len(texts) else others) == "fixed"
            self.paths.append(folder / f"file{index}{'.f' if fixed else suffix}")
            self.paths[-1].write_bytes(_laid_out(text, fixed, self.end))

    def project(self) -> fortflow.Project:
        return fortflow.Project(*self.paths, config=False, cache=False, jobs=1)

    def outputs(self) -> list[bytes]:
        found = []
        for flags in self.configurations:
            command = ["gfortran", *flags, *map(str, self.paths), "-o", "program"]
            built = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            assert built.returncode == 0, built.stderr + self.paths[-1].read_text()
            found.append(subprocess.check_output([self.folder / "program"]))
        return found

    def check(self, project: fortflow.Project, change: fortflow.Change) -> str:
        """Write a change, which must keep the output and the line ends. Return the last file."""
        assert change
        before = self.outputs()
        project.apply(change).write()
        assert self.outputs() == before
        for path in self.paths:
            data = path.read_bytes()
            assert data.count(b"\r\n") == data.count(b"\n") * (self.end == "\r\n")
        return self.paths[-1].read_text()
