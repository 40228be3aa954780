"""`check` with its real rules, on the faulty example."""

import multiprocessing
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from cli_running import ROOT, fortflow, in_a_copy_of_the_model  # noqa: F401

import fortflow as library


@pytest.fixture(autouse=True)
def beside_the_faults(in_a_copy_of_the_model):  # noqa: F811
    shutil.copytree(ROOT / "examples" / "faults", "faults")


def test_workers_find_and_fix_the_same():
    alone = library.Project("faults", jobs=1, cache=False)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        shared = library.Project("faults", executor=pool, cache=False)
        assert shared.check() == alone.check() != []
        assert shared.fix().diff() == alone.fix().diff() != ""


def test_the_fixed_model_prints_the_same_and_needs_no_more_fixes(gfortran):
    def output():
        files = ["state.f90", "surface.f90", "transport.F90", "vfall.f", "main.f90"]
        subprocess.run([gfortran, *files], cwd="model", check=True)
        return subprocess.check_output(["model/a.out"])

    main = Path("model/main.f90")
    declared = "  integer :: hour, i\n"
    text = main.read_text().replace(declared, declared + "  integer(int8) :: spare\n")
    main.write_text(text.replace("  use state", "  use iso_fortran_env, only: int8\n  use state"))
    before = output()
    assert fortflow("check model --fix --write").code == 0
    assert "int8" not in main.read_text() and output() == before
    assert fortflow("check model --fix")[:2] == (0, "")
