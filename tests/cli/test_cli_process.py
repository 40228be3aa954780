"""The command as a process: its streams, its endings and what it imports."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cli_running import COMMAND, fortflow, in_a_copy_of_the_model  # noqa: F401

import fortflow as library
from fortflow.cli import main, progress


def launch(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([*COMMAND, *arguments], **(streams | options), timeout=120)


def test_version():
    form = "compiled" if library.COMPILED else "interpreted"
    assert launch("--version").stdout.decode() == f"fortflow {library.__version__} ({form})\n"


def test_help_lists_every_command():
    code, out, _ = fortflow("--help")
    commands = re.findall(r"^  (\w+) +\w", out.partition("Commands:")[2], re.MULTILINE)
    assert code == 0 and {"analyze", "flow", "explain"} <= set(commands)
    for command in set(commands) - {"explain"}:
        assert "--time-trace" in fortflow(f"{command} --help").out


@pytest.mark.parametrize("command", ["analyze model", "flow model/main.f90:24 rho", "check model"])
def test_the_common_path_imports_nothing_heavy(command):
    # Not by -p, because click imports difflib to parse any one-letter option.
    Path("fortflow.toml").write_text('sources = ["model"]')

    def imported(*arguments):
        done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True)
        assert done.returncode < 2 and b"Traceback" not in done.stderr
        return set(re.findall(r"\| +([\w.]+)$", done.stderr.decode(), re.MULTILINE))

    ours = imported("-m", "fortflow", *command.split()) - imported("-c", "import click, msgspec")
    assert not ours & {"pathlib", "dataclasses", "graphviz", "difflib", "rich", "islpy"}
    assert not ours & {f"fortflow.rewrite.{name}" for name in ("writer", "rows", "revisions")}


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_no_text_makes_output_fail(encoding):
    name = os.fsdecode(b'caf\xe9 "\\.f90')
    Path(name).write_bytes(b"subroutine s(x)\ninclude 'h'\nx = 1 !\xe9\xe2\x82\xac\x1b[2J\nend\n")
    environment = {**os.environ, "PYTHONIOENCODING": encoding}
    text = launch("flow", f"{name}:3", "x", env=environment)
    assert text.returncode == 0 and b"x = 1 !" in text.stdout and b"\x1b" not in text.stdout
    assert text.stderr.startswith(b"warning: caf")
    answer = launch("flow", f"{name}:3", "x", "--format", "json", env=environment)
    assert json.loads(answer.stdout)["accesses"][0]["file"] == name


def test_a_closed_pipe_is_a_quiet_exit():
    reader, writer = os.pipe()
    os.close(reader)
    done = launch("accesses", "model", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("command", ["accesses model", "--help"])
def test_an_unwritable_output_is_an_error(command):
    with open("model/main.f90") as read_only:
        done = launch(*command.split(), stdout=read_only)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: ") and done.stderr.count(b"\n") == 1


def test_an_interrupt_is_a_quiet_exit(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(library.Project, "analyze", interrupt)
    code, out, err = fortflow("analyze model")
    assert (code, out, err.strip()) == (130, "", "")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "patience", "shown"),
    [(Terminal, 0, True), (Terminal, 3600, False), (io.StringIO, 0, False)],
)
def test_only_a_long_run_on_a_terminal_shows_progress(monkeypatch, stream, patience, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "PATIENCE", patience)
    monkeypatch.setattr(sys, "stderr", stream())
    assert main.run(["analyze", "model", "--jobs", "1"]) == 0
    assert ("/5" in sys.stderr.getvalue()) == shown
