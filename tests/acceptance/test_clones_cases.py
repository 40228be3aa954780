"""Programs whose repeats are folded, and which must then print what they did before.

Each copy of a repeat holds one IEOR, and a case's first line says how many may be left.
"""

import re
import subprocess
from pathlib import Path

import pytest

import fortflow

CASES = sorted((Path(__file__).parent / "clones").iterdir())


def printed(gfortran: str, source: Path, folder: Path) -> str:
    build = [gfortran, "-fcheck=all", "-fopenmp", source, "-o", "program"]
    subprocess.run(build, cwd=folder, check=True)
    return subprocess.check_output(["./program"], cwd=folder, text=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_folding_keeps_behaviour(case, tmp_path, gfortran):
    project = fortflow.Project(case, jobs=1, cache=False, config=False)
    change = fortflow.fold(project.clones())
    folded = tmp_path / case.name
    project.apply(change).write(folded)

    assert not change.refusals
    most = int(re.findall(r"expect: at most (\d+)", case.read_text())[0])
    assert folded.read_text().lower().count("ieor(") <= most
    assert printed(gfortran, folded, tmp_path) == printed(gfortran, case, tmp_path)
