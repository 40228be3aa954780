"""Flags for each file from a compilation database."""

import json
import os

import pytest
from project_runs import Run, refusal, write


def database(*entries: dict[str, object]) -> str:
    return json.dumps([{"directory": ".", "file": "a.F90"} | entry for entry in entries])


def test_each_file_has_its_own_flags_and_folder() -> None:
    build = os.path.abspath("build")
    write({
        "compile_commands.json": database(
            {"directory": build, "file": "../a.F90", "command": "fc -DN=1 -Igen"},
            {"file": os.path.abspath("b.F90"), "arguments": ["fc", "-D", "N=2"]},
            {"file": "b.F90", "command": "fc -DN=3"},
            {"file": "other.c", "command": "cc 'unclosed"},
        ),
        "a.F90": '#include "a.h"\n',
        "build/gen/a.h": "x = N\n",
        "b.F90": "x = N\n",
        "c.F90": "x = N\n",
    })  # fmt: skip
    run = Run(".")
    assert [run.text(file) for file in run.program.files] == [["x = 1"], ["x = 2"], ["x = N"]]


def test_it_ranks_between_the_settings_and_the_configuration() -> None:
    write({
        "fortflow.toml": 'compile-commands = "b/db.json"\ndefines = { A = 1, B = 1, C = 1, D = 1 }',
        "b/db.json": database({"directory": "..", "command": "fc -DB=2 -DC=2 -UD -UE"}),
        "a.F90": "x = A+B+C+D+E\n",
    })  # fmt: skip
    assert Run("a.F90", defines={"C": "3", "E": "3"}).text("a.F90") == ["x = 1+2+3+D+3"]


def test_where_it_is_looked_for(monkeypatch: pytest.MonkeyPatch) -> None:
    write({"fortflow.toml": "", "s/a.F90": "x = N\n"})
    write({"s/compile_commands.json": database({"command": "fc -DN=1"})})
    monkeypatch.chdir("s")
    assert Run("a.F90").text("a.F90") == ["x = 1"]
    write({"../compile_commands.json": database({"directory": "s", "command": "fc -DN=2"})})
    assert Run("a.F90").text("a.F90") == ["x = 2"]
    assert Run("a.F90", config=None).text("a.F90") == ["x = N"]
    write({"../fortflow.toml": 'compile-commands = ""'})
    assert Run("a.F90").text("a.F90") == ["x = N"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[\n oops]", ":2: not a compilation database: "),
        ("{}", ": not a compilation database: Expected `array`"),
        ('[{"file": "a.F90"}]', ": not a compilation database: Object missing required field"),
        (database({"command": "fc 'open"}), ": the command for a.F90: No closing quotation"),
    ],
)
def test_errors(text: str, message: str) -> None:
    write({"compile_commands.json": text, "a.F90": ""})
    assert refusal("a.F90").startswith("compile_commands.json" + message)
