"""The example model is real Fortran: it compiles, runs and obeys its physics."""

import os
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

MODEL = Path(__file__).parents[1] / "examples" / "model"
FILES = ["state.f90", "surface.f90", "transport.F90", "vfall.f", "main.f90"]


def run_model(gfortran: str, folder: Path, *flags: str) -> list[tuple[float, float]]:
    """Return the airborne and the deposited mass, hour by hour."""
    sources = [MODEL / name for name in FILES]
    subprocess.run(
        [gfortran, "-fcheck=all", *flags, *sources, "-o", "dust"], cwd=folder, check=True
    )
    environment = {**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    output = subprocess.check_output([folder / "dust"], env=environment, text=True)
    rows = [line.split() for line in output.splitlines()[1:]]
    return [(float(airborne), float(deposited)) for _, airborne, deposited, _ in rows]


@pytest.mark.parametrize("flags", [[], ["-fopenmp"], ["-DNO_SETTLING"]], ids=str)
def test_what_leaves_the_air_reaches_the_ground(gfortran, tmp_path, flags):
    hours = run_model(gfortran, tmp_path, *flags)
    assert len(hours) == 5
    for before, after in pairwise(hours):
        assert 0 < after[0] < before[0]
        assert sum(after) == pytest.approx(sum(before), rel=1e-10, abs=0)


def test_settling_deposits_more(gfortran, tmp_path):
    _, with_settling = run_model(gfortran, tmp_path)[-1]
    _, without = run_model(gfortran, tmp_path, "-DNO_SETTLING")[-1]
    assert with_settling > 2 * without
