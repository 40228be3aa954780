"""Small projects for the compile-time rules, in which twenty elements are already many."""

import subprocess
from pathlib import Path

import fortflow

OPTIONS = {"select": ["compile-time"], "size_threshold": 20}
BUILDS = (["-O0", "-fcheck=all"], ["-O2"])


def project_of(folder: Path, files: dict[str, str], **options: object) -> fortflow.Project:
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return fortflow.Project(folder, cache=False, config=False, jobs=1, **options)


def built_with(folder: Path, files: dict[str, str], flag: str) -> fortflow.Project:
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "fortflow.toml").write_text(f'compiler = "gfortran"\nflags = ["{flag}"]\n')
    return fortflow.Project(folder, cache=False, config=folder / "fortflow.toml", jobs=1)


def output(gfortran: str, files: list[Path], flags: list[str]) -> bytes:
    folder = files[0].parent
    command = [gfortran, "-w", *flags, *files, "-o", "program"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    environment = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
    ran = subprocess.run([folder / "program"], env=environment, capture_output=True, timeout=60)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def check_fixed(gfortran: str, folder: Path, files: dict[str, str], *switches: str) -> None:
    """Fix all that is found, and compare the programs with each switch and with none."""
    project = project_of(folder, files)
    paths = [folder / name for name in files]
    configurations = [[], *([each] for each in switches)]
    expected = [output(gfortran, paths, each) for each in configurations]
    assert project.check(**OPTIONS)
    fixed = project.fix(unsafe=True, **OPTIONS)
    assert [str(each) for each in fixed.refusals] == []
    assert fixed.check(**OPTIONS) == []
    fixed.write()
    for configuration, wanted in zip(configurations, expected, strict=True):
        for flags in BUILDS[bool(configuration) :]:
            assert output(gfortran, paths, flags + configuration) == wanted
