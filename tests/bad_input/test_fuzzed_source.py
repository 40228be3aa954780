"""Damaged files go through every layer, and get answers or a failure with a position."""

from pathlib import Path
from random import Random

import pytest
from damage import DAMAGE

import fortflow
from marked_fortran import ask_everything

CASES = Path(__file__).parents[1] / "acceptance"


@pytest.mark.parametrize("suffix", [".f", ".f90"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_no_damage_raises(tmp_path, damage, suffix):
    files = [*CASES.glob(f"flow/*{suffix}"), *CASES.glob(f"inline/*{suffix}")]
    samples = [file.read_bytes() for file in sorted(files)]
    (tmp_path / "case.h").write_text("      x = 1\n")
    answers = 0
    for seed in range(40):
        rng = Random(seed)
        path = tmp_path / f"seed_{seed}{rng.choice([suffix, suffix.upper()])}"
        path.write_bytes(damage(rng, samples))
        defines = {"A": "1", "F(x)": "x"}
        project = fortflow.Project(path, defines=defines, jobs=1, cache=False, config=False)
        for failure in project.analyze().failed_files:
            assert failure.file == str(path) and failure.line > 0
        for routine in project.routines:
            answers += len(ask_everything(routine, len(routine.accesses) // 10 + 1))
    assert answers > 40
