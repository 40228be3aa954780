"""Programs print the same with their calls inlined, in every configuration.

Every call of a procedure whose name starts with `callee` is inlined. One that must be refused
has `!= CODE` on its line. An acceptance case marked `expect: either` may be refused.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import fortflow

HERE = Path(__file__).parent
PROGRAMS = sorted((HERE / "test_inline_programs").iterdir())
ACCEPTANCE = sorted((HERE.parent / "acceptance" / "inline").iterdir())
SWITCHES = {"def OTHER": "-DOTHER", "!$": "-fopenmp"}
CHECKED = ["-O0", "-fcheck=all"]


def chosen(project: fortflow.Project) -> list[fortflow.Call]:
    calls = project.calls()
    return [call for call in calls if any(name.startswith("callee") for name in call.callees)]


def inline_file(path: Path) -> set[tuple[int, str]]:
    project = fortflow.Project(path, cache=False, jobs=1)
    change = fortflow.inline(chosen(project))
    project.apply(change).write()
    return {(refusal.location.line, refusal.code) for refusal in change.refusals}


def output(gfortran: str, path: Path, flags: list[str]) -> str:
    def run(*command: str) -> str:
        environment = os.environ | {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
        done = subprocess.run(
            command, cwd=path.parent, env=environment, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(gfortran, "-w", *flags, path.name, "-o", "program")
    return run(str(path.parent / "program"))


def check_same(gfortran: str, before: Path, after: Path) -> None:
    text = before.read_text()
    for switch in [[], *([flag] for mark, flag in SWITCHES.items() if mark in text)]:
        expected = output(gfortran, before, CHECKED + switch)
        for build in (CHECKED, ["-O2"]):
            assert output(gfortran, after, build + switch) == expected, build + switch


def copies(case: Path, folder: Path) -> tuple[Path, Path]:
    before, after = (folder / f"{name}{case.suffix}" for name in ("before", "after"))
    return shutil.copyfile(case, before), shutil.copyfile(case, after)


@pytest.mark.parametrize("case", PROGRAMS + ACCEPTANCE, ids=lambda case: case.stem)
def test_program_prints_the_same(case, gfortran, tmp_path):
    before, after = copies(case, tmp_path)
    text = case.read_text()
    lines = enumerate(text.splitlines(), 1)
    marked = {(n, code) for n, line in lines for code in re.findall(r"!= ([a-z-]+)$", line)}
    refused = inline_file(after)
    assert refused == marked or "! expect: either" in text
    if after.read_text() != text:
        check_same(gfortran, before, after)


@pytest.mark.parametrize("name", ["control", "functions", "nested"])
def test_inlining_twice_with_crlf(name, gfortran, tmp_path):
    before, after = copies(HERE / "test_inline_programs" / f"{name}.f90", tmp_path)
    after.write_bytes(before.read_bytes().replace(b"\n", b"\r\n"))
    inline_file(after)
    inline_file(after)
    assert b"\n" not in after.read_bytes().replace(b"\r\n", b"")
    check_same(gfortran, before, after)
