"""Patterns that make compilers slow: each is reported, is fixed, and prints what it did."""

import subprocess
from pathlib import Path

import pytest

import fortflow

CASES = sorted((Path(__file__).parent / "hazards").iterdir())
SELECT = ["compile-time"]


def printed(gfortran: str, source: Path) -> str:
    subprocess.run([gfortran, "-fcheck=all", source, "-o", "a"], cwd=source.parent, check=True)
    return subprocess.check_output(["./a"], cwd=source.parent, text=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_fix_cures_and_keeps_behaviour(case, tmp_path, gfortran):
    source = tmp_path / case.name
    # At their own sizes, the originals take seconds to compile.
    source.write_text(case.read_text().replace("500000", "2000").replace("50000", "2000"))
    expected = printed(gfortran, source)
    project = fortflow.Project(source, jobs=1, cache=False, config=False)
    assert len(project.check(select=SELECT)) == 1

    fixed = project.fix(select=SELECT, unsafe=True)
    fixed.write()

    assert not fixed.check(select=SELECT)
    assert printed(gfortran, source) == expected
