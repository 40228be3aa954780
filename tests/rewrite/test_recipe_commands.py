"""The commands that rewrite, and the example builds."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from engine_files import command, in_an_empty_folder  # noqa: F401

import fortflow

EXAMPLE = Path(__file__).parents[2] / "examples" / "recipes"
SOURCE = """\
module m
  interface bump
    module procedure bump_real
  end interface
contains
  subroutine bump_real(x)
    real :: x
    x = x + 1
  end subroutine
  subroutine work(a, b)
    real :: a, b
    call bump(a)  ! caf\xe9
    call bump( &
      b)
    call absent(a)
  end subroutine
end module
"""


@pytest.fixture(autouse=True)
def source(in_an_empty_folder, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("a.f90").write_text(SOURCE, "latin-1")


def text(path: str = "a.f90") -> str:
    return Path(path).read_text("latin-1")


def recipe(body: str) -> tuple[int, str, str]:
    Path("recipe.py").write_text(body)
    return command("run recipe.py a.f90")


@pytest.mark.parametrize("callee", ["bump", "BUMP_REAL", "'b*'", "bump --callee bump_real"])
def test_a_diff_is_the_default(callee):
    code, out, err = command(f"inline a.f90 --callee {callee}")
    assert (code, err) == (0, "inline: 2 calls inlined, 1 file would change\n")
    assert "-    call bump(a)  ! caf\udce9\n" in out and "+    b = b + 1\n" in out
    assert text() == SOURCE


@pytest.mark.parametrize("line", [13, 14])
def test_one_call_by_any_of_its_lines(line):
    assert command(f"inline a.f90 --callee bump --line {line} -o b.f90")[:2] == (0, "")
    assert text("b.f90") == SOURCE.replace("call bump( &\n      b)", "b = b + 1")
    assert text() == SOURCE


def test_a_refusal_does_not_stop_the_rest():
    code, out, err = command("inline a.f90 --callee '*' --write")
    refusal, summary = err.splitlines()
    assert (code, out, summary) == (1, "", "inline: 2 calls inlined, 1 refused, 1 file changed")
    assert refusal.startswith("a.f90:15:10: refused: ") and refusal.endswith("[inline-no-body]")
    assert "call bump" not in text()


def test_json():
    code, out, _ = command("inline a.f90 --callee absent --format json -o out/")
    answer = json.loads(out)
    assert answer["refusals"][0].pop("reason")
    refusal = {"code": "inline-no-body", "file": "a.f90", "line": 15, "column": 10}
    assert (code, answer) == (1, {"schema": 1, "files": [], "refusals": [refusal], "diff": ""})
    assert text("out/a.f90") == SOURCE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--callee bumb", "did you mean 'bump'"),
        ("--callee bump --line 3", "the nearest are on 12, 13"),
        ("--callee bump --write -o b.f90", "not both"),
        ("--callee bump -o a.f90", "one of the sources"),
    ],
)
def test_bad_usage(arguments, message):
    code, out, err = command(f"inline a.f90 {arguments}")
    assert (code, out, text()) == (2, "", SOURCE) and message in err


@pytest.mark.parametrize("result", ["change", "project.apply(change)"])
def test_a_recipe_returns_a_change_or_a_project(result):
    code, out, err = recipe(
        "import fortflow\ndef transform(project):\n    print('hello')\n"
        f"    change = fortflow.inline(project.calls())\n    return {result}\n"
    )
    assert code == 1 and out.startswith("--- a/a.f90\n")
    assert err.startswith("hello\n") and err.endswith("run: 1 refused, 1 file would change\n")


def test_a_recipe_may_only_look_and_may_import_its_neighbours():
    Path("recipe_neighbour.py").write_text("def transform(project): pass\n")
    assert recipe("from recipe_neighbour import transform\n") == (
        0,
        "",
        "run: 0 files would change\n",
    )


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("x = 1\ndef transform(:\n", "recipe.py:2: SyntaxError: "),
        ("import not_there\n", "recipe.py:1: ModuleNotFoundError: "),
        ("def f(): 1 / 0\ndef transform(p): f()\n", "recipe.py:1: ZeroDivisionError: "),
        ("def transform(p):\n  p.routine('wrok')\n", "recipe.py:2: no routine is named 'wrok'"),
        ("def transform(p):\n  p.apply(3)\n", "recipe.py:2: TypeError: "),
        ("def transform(p):\n  raise SystemExit('no')\n", "recipe.py:2: SystemExit: no"),
        ("def transform(p): return []\n", "recipe.py: transform must return"),
        ("x = 1\n", "recipe.py: it defines no function"),
        (
            "def transform(p):\n  c = p.routine('work').statements[0].replace('= 1')\n  return c\n",
            "recipe.py:2: a.f90:12: the result would not be Fortran",
        ),
    ],
)
def test_an_error_points_at_the_recipe(body, start):
    code, out, err = recipe(body)
    assert (code, out, err.count("\n")) == (2, "", 1) and err.startswith("error: " + start)


@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_the_example_builds(tool, gfortran):
    if shutil.which(tool) is None and os.environ.get("FORTFLOW_REQUIRE_GFORTRAN") != "1":
        pytest.skip(f"{tool} is not installed")
    shutil.copytree(EXAMPLE, "example")
    words = [sys.executable, "-m", "fortflow"]
    steps = [["make", f"FORTFLOW={shlex.join(words)}", f"FC={gfortran}"]]
    if tool == "cmake":
        steps = [["cmake", "-B", "build", f"-DFORTFLOW={';'.join(words)}"]]
        steps.append(["cmake", "--build", "build"])
    package = str(Path(fortflow.__file__).parents[1])
    environment = os.environ | {"FC": gfortran, "PYTHONPATH": package}

    def run(step: list[str]) -> str:
        return subprocess.check_output(step, cwd="example", env=environment, text=True)

    for step in steps:
        run(step)
    assert run(["build/heat"]).split() == ["0.0", "0.0", "4.0", "8.0", "4.0", "0.0", "0.0", "0.0"]
    rewritten = next(Path("example/build").rglob("heat.f90")).read_text()
    assert "flux(" not in rewritten and rewritten.count("!GCC$ unroll 4") == 2

    physics = Path("example/src/physics.f90")
    physics.write_text(physics.read_text().replace("diffusivity *", "2 * diffusivity *"))
    run(steps[-1])
    assert run(["build/heat"]).split()[2:5] == ["8.0", "0.0", "8.0"]


@pytest.mark.parametrize("index", [0, 1])
def test_the_recipes_in_the_manual(index):
    manual = (EXAMPLE.parents[1] / "docs" / "recipes.md").read_text()
    Path("recipe.py").write_text(re.findall(r"(?s)```python\n(.*?)```", manual)[index])
    shutil.copytree(EXAMPLE.parent / "model", "model")
    assert command("run recipe.py model --write") == (0, "", "run: 1 file changed\n")
