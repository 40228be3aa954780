"""Each fault stands beside correct code that looks like it."""

import subprocess
from pathlib import Path

import pytest

from marked_findings import check_findings

CASES = sorted(Path(__file__).with_name("cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_exactly_the_marked_findings(case):
    check_findings(case)


@pytest.mark.parametrize(
    "name",
    [
        "uninitialised_locals.f90",
        "configurations.F90",
        "legacy.f",
        "absent_optionals.f90",
        "deallocations.f90",
        "lost_values.f90",
        "skipped_outputs.f90",
        "unseen_mismatches.f90",
    ],
)
def test_case_and_line_ends_change_nothing(name, tmp_path):
    rows = [row.partition("!= ") for row in CASES[0].with_name(name).read_text().splitlines()]
    loud = [
        (code if code.startswith(("#", "! s")) else code.upper()) + a + b for code, a, b in rows
    ]
    (tmp_path / name).write_bytes("\r\n".join(loud).encode())
    check_findings(tmp_path / name)


def test_the_cases_are_fortran(gfortran, tmp_path):
    valid = [case for case in CASES if not case.name.startswith("unseen")]
    command = [gfortran, "-fsyntax-only", "-fopenmp", "-w", *valid]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
