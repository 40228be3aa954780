"""Cases that say which commands to run on them, and how they are built.

A case is a file, or a folder with a `script`. Each `!= build:` must print the same after the
`!= run:` commands as before. The patterns of `says` and `never says` are for what the commands
print, and those of `writes` and `never writes` for the files. `! expect: either` allows a refusal.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.cli_running import fortflow

HERE = Path(__file__).parent
SUITES = ("builds", "preserve", "outer", "reshape", "refactor")
CASES = [case for suite in SUITES for case in sorted((HERE / suite).iterdir())]
ANSWERS = re.compile(r"![=@] .*|^! expect:.*", re.MULTILINE)
THREADS = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}


def set_out(case, folder):
    """Copy a case without its answers, and return the text that holds them."""
    if case.is_dir():
        shutil.copytree(case, folder, ignore=shutil.ignore_patterns("script"), dirs_exist_ok=True)
        return (case / "script").read_text()
    (folder / f"case{case.suffix}").write_text(ANSWERS.sub("", case.read_text()))
    return case.read_text()


def output_of(*command):
    env = os.environ | THREADS
    done = subprocess.run(command, capture_output=True, errors="replace", env=env, timeout=120)
    assert done.returncode == 0, f"{shlex.join(command)}\n{done.stderr}"
    return done.stdout


def printed(build, request):
    """Build with gfortran, or with flang if the line begins so, and run the program if any."""
    words = shlex.split(build)
    compiler = request.getfixturevalue(words.pop(0) if words[0] == "flang" else "gfortran")
    if {"-c", "-fsyntax-only"} & set(words):
        return output_of(compiler, *words)
    output_of(compiler, *words, "-o", "program")
    return output_of("./program")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}-{case.stem}")
def test_script_holds(case, tmp_path, monkeypatch, request):
    script = set_out(case, tmp_path)
    monkeypatch.chdir(tmp_path)

    def given(key):
        return re.findall(rf"^!= {key}: (.*)$", script, re.MULTILINE)

    def found(key, text):
        return [each for each in given(key) if re.search(each, text, re.IGNORECASE)]

    files = [path for path in sorted(tmp_path.rglob("*")) if path.is_file()]
    before = "\n".join(path.read_text() for path in files)
    expected = {build: printed(build, request) for build in given("build")}

    results = [fortflow(f"{command} --no-cache") for command in given("run")]

    said = "".join(result.out + result.err for result in results)
    after = "\n".join(path.read_text() for path in files)
    assert "Usage:" not in said
    assert found("never says", said) == [], f"it says what it must not\n{said}"
    assert found("never writes", after) == [], f"it writes what it must not\n{after}"
    if after != before:
        print(after)  # shown if the case fails
        for build, output in expected.items():
            assert printed(build, request) == output, f"the output changes with {build}"
    elif any("--write" in command for command in given("run")):
        assert "! expect: either" in script, f"refused: {said}"
        return
    assert found("says", said) == given("says"), f"it does not say all\n{said}"
    assert found("writes", after) == given("writes"), "it does not write all"
