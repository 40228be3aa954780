"""Run a command as a child process and report what the kernel charged it."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from argparse import ArgumentTypeError
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

FIXED_SUFFIXES = {".f", ".for", ".ftn", ".f77"}
FREE_SUFFIXES = {".f90", ".f95", ".f03", ".f08", ".f18", ".f23"}
ALONE = ["--jobs", "1", "--no-cache"]


class Run(NamedTuple):
    wall: float  # seconds
    cpu: float  # user and system seconds, workers included
    megabytes: float  # the peak resident size of the largest process
    status: int
    output: str
    errors: str

    def complaint(self) -> str:
        return f"exit status {self.status}: " + "".join(self.errors.strip().splitlines()[-1:])


def measure(command: list[str], folder: Path | None = None) -> Run:
    # Files, not pipes: nothing reads from the child while it runs.
    with TemporaryFile("w+") as output, TemporaryFile("w+", errors="replace") as errors:
        began = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Run(wall, cpu, megabytes, child.returncode, output.read(), errors.read())


def checked(command: list[str], folder: Path | None = None) -> Run:
    """Measure a command, and end the benchmark if it fails. Findings are no failure."""
    run = measure(command, folder)
    if run.status not in (0, 1) or "Traceback" in run.errors:
        sys.exit(f"{shlex.join(command)} failed with {run.complaint()}")
    return run


def command_line(text: str) -> list[str]:
    """Split a command given as an option, so that it can run in any folder."""
    program, *arguments = shlex.split(text)
    found = shutil.which(program)
    if found is None:
        raise ArgumentTypeError(f"{program} was not found")
    return [os.path.abspath(found), *arguments]


def version(fortflow: list[str]) -> str:
    return subprocess.check_output([*fortflow, "--version"], text=True).strip()


def fortran_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    suffixes = FIXED_SUFFIXES | FREE_SUFFIXES
    return sorted(file for file in path.rglob("*") if file.suffix.lower() in suffixes)
