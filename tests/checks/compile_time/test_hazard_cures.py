"""Fixed programs have no findings left, and print what they did."""

from pathlib import Path

import pytest
from hazard_projects import check_cured

PROGRAMS = Path(__file__).parent / "programs"
SWITCHES = {"#ifdef OTHER": "-DOTHER", "!$omp": "-fopenmp"}


@pytest.mark.parametrize("name", sorted(path.name for path in PROGRAMS.iterdir()))
def test_program(name, gfortran, tmp_path):
    text = (PROGRAMS / name).read_text()
    switches = [flag for mark, flag in SWITCHES.items() if mark in text]
    check_cured(gfortran, tmp_path, {name: text}, *switches)
