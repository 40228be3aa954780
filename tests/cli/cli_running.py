"""Two ways to run the command: in this process, which is quick, and as a user does."""

import io
import json
import os
import shlex
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from fortflow.cli.main import run

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "fortflow"]

needs_dot = pytest.mark.skipif(shutil.which("dot") is None, reason="Graphviz is not installed")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_a_copy_of_the_model(tmp_path, monkeypatch):
    """Import this to work in a folder that holds the example as `model`."""
    shutil.copytree(ROOT / "examples" / "model", tmp_path / "model")
    paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    if "PYTHONPATH" in os.environ:
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    monkeypatch.chdir(tmp_path)


def fortflow(arguments: str) -> Result:
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = run(shlex.split(arguments))
    out.seek(0)
    err.seek(0)
    return Result(code, out.read(), err.read())


def ask(arguments: str) -> Any:
    result = fortflow(f"{arguments} --format json")
    assert (result.code, result.err) == (0, "")
    answer = json.loads(result.out)
    assert answer.pop("schema") == 1
    return answer
