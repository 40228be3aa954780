"""Offloaded programs print what the serial ones do: under gfortran, and on the emulated device."""

import os
import re

import device_random
import pytest
from device_runs import DIRECTIVE, FLAGS, HERE, Executable, cases_of, offloaded, on_emulator

# FORTFLOW_DEVICE_SEEDS=0:500 tries more.
SEEDS = range(*map(int, os.environ.get("FORTFLOW_DEVICE_SEEDS", "0:8").split(":")))
CONFIGURATIONS = [(), ("OTHER",)]


def acceptance_case(path):
    module = path.read_text().partition("program main")[0]
    return re.sub(r"\bm\b", f"m_{path.stem}", module).replace(
        "subroutine run", "subroutine case_run"
    )


SOURCES = {path.name: DIRECTIVE.sub("", path.read_text()) for path in (HERE / "programs").iterdir()}
SOURCES["random.f90"] = device_random.module("random", SEEDS)
for each in sorted((HERE.parent / "acceptance" / "parallel").glob("*.f90")):
    if "program main" in each.read_text():  # the others have no module that a driver can call
        SOURCES[each.name] = acceptance_case(each)
VARYING = ["branches.F90"]


def cases_in(names):
    return [case for name in names for case in cases_of(SOURCES[name])]


def names_for(defines):
    return VARYING if defines else sorted(SOURCES)


def compiled(gfortran, folder, texts, defines, flag):
    """Free-form files are compiled as one, which is several times quicker. `!$` lines run."""
    folder.mkdir()
    for suffix, name in [("90", "free.F90"), (".f", "fixed.f")]:
        (folder / name).write_text("".join(t for n, t in texts.items() if n.endswith(suffix)))
    flags = [flag, "-fopenmp", *[f"-D{name}" for name in defines]]
    return Executable(gfortran, folder, ["free.F90", "fixed.f"], cases_in(texts), *flags)


@pytest.fixture(scope="module")
def expected(gfortran, tmp_path_factory):
    found = {}
    for defines in CONFIGURATIONS:
        texts = {name: SOURCES[name] for name in names_for(defines)}
        folder = tmp_path_factory.mktemp("serial") / "build"
        serial = compiled(gfortran, folder, texts, defines, "-fopenmp")
        found[defines] = {case: serial.output(case) for case in cases_in(texts)}
        assert not [text for text in found[defines].values() if text.startswith("failed")]
    return found


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("target", FLAGS)
def test_same_output(gfortran, tmp_path, expected, target, asynchronous):
    texts = {
        name: offloaded(tmp_path / name, text, target, asynchronous=asynchronous)
        for name, text in SOURCES.items()
    }
    for name, text in texts.items():
        check_marked_loops(name, text, target)
    for defines in CONFIGURATIONS:
        names, tag = names_for(defines), "".join(defines)
        own = {name: texts[name] for name in names}
        real = compiled(gfortran, tmp_path / f"real{tag}", own, defines, FLAGS[target])
        paths = [tmp_path / name for name in names]
        device = on_emulator(gfortran, tmp_path / f"device{tag}", paths, cases_in(names), defines)
        for case, output in expected[defines].items():
            assert real.output(case) == output, case
            assert device.output(case) == output, case
            assert not asynchronous or device.output(case, "shared") == output, case


def check_marked_loops(name, text, target):
    lines = re.sub(r"(?i)&\n\s*!\$(acc|omp)|\n!\$(acc|omp)&", "", text).splitlines()
    for above, line in zip(lines, lines[1:], strict=False):
        if mark := re.search(r"!= (both|neither|acc|omp-target)$", line):
            taken = re.search("(?i)parallel (do|loop)", above) is not None
            assert taken == (mark[1] in ("both", target)), f"{name}: {above}\n{line}"


def test_same_output_without_regions(gfortran, tmp_path, expected):
    names = ["random.f90", "calls.f90", "storage.f90"]
    for name in names:
        offloaded(tmp_path / name, SOURCES[name], "acc", asynchronous=True, data_regions=False)
    device = on_emulator(
        gfortran, tmp_path / "build", [tmp_path / n for n in names], cases_in(names)
    )
    for case in cases_in(names):
        assert device.output(case) == device.output(case, "shared") == expected[()][case], case


@pytest.mark.parametrize("target", FLAGS)
def test_second_run_changes_nothing(tmp_path, target):
    for name in ["regions.f90", "substitutes.f90", "calls.f90", "branches.F90", "labelled.f"]:
        once = offloaded(tmp_path / name, SOURCES[name], target, asynchronous=True)
        assert offloaded(tmp_path / name, once, target, asynchronous=True) == once
