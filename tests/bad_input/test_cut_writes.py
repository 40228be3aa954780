"""However `--write` is cut short, each source is whole, and the user is told."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from capped import in_an_empty_folder, launch  # noqa: F401

from fortflow import InputError
from fortflow.edit import disk

WRITE = "inline src --callee f --write"
SOURCE = "subroutine {}(x)\n{}contains\n  subroutine f\n    x = x*x + x*x + x*x\n  end\nend\n"
OLD = {"a.f90": SOURCE.format("a", "  call f\n"), "b.f90": SOURCE.format("b", "  call f\n" * 99)}
ROOM = len(OLD["b.f90"]) + 100  # enough for all but the new b.f90


@pytest.fixture(autouse=True)
def sources(in_an_empty_folder):  # noqa: F811
    os.mkdir("src")
    for name, text in OLD.items():
        Path("src", name).write_text(text)


@pytest.fixture(params=["swapped", "written in place"])
def either_way(request, sources):
    if request.param == "written in place":
        for name in OLD:
            os.link(f"src/{name}", name)


def on_disk() -> dict[str, str]:
    return {path.name: path.read_text() for path in Path("src").iterdir()}


@pytest.fixture
def signal_after(monkeypatch):
    """Makes the process that writes signal itself after each such step."""

    def patch(name: str, number: int) -> None:
        step = getattr(disk.Target, name)
        monkeypatch.setattr(disk.Target, name, lambda t: (step(t), signal.raise_signal(number)))

    return patch


def test_a_full_disk(either_way):
    ending = launch(WRITE, file_size=ROOM)
    message = "error: src/b.f90: cannot be written: File too large; no file was changed\n"
    assert (ending.code, ending.err, on_disk()) == (2, message, OLD)


def test_a_graph_that_cannot_be_written_leaves_the_old_one():
    Path("old.dot").write_text("digraph {}")
    ending = launch("graph src --routine b -o old.dot", file_size=100)
    assert (ending.code, Path("old.dot").read_text()) == (2, "digraph {}")


def test_a_disk_that_says_it_is_full_only_when_flushed(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"a\.f90: cannot be written: No space left"):
        disk.write_all([disk.Target("src/a.f90", b"new")])
    assert on_disk() == OLD


def test_ctrl_c_before_any_file_changes(either_way, signal_after):
    signal_after("stage", signal.SIGINT)
    ending = launch(WRITE)
    assert (ending.code, on_disk()) == (130, OLD)
    assert ending.err.strip() == "interrupted: nothing was written"


@pytest.mark.parametrize(
    ("number", "code", "message"),
    [
        (signal.SIGINT, 130, "interrupted: all the files were written"),
        (signal.SIGTERM, -signal.SIGTERM, ""),
    ],
)
def test_a_signal_waits_once_files_are_changing(either_way, signal_after, number, code, message):
    assert launch("inline src --callee f -o expected").code == 0
    signal_after("commit", number)
    ending = launch(WRITE)
    assert (ending.code, ending.err.strip()) == (code, message)
    assert OLD != on_disk() == {name: Path("expected", name).read_text() for name in OLD}


def test_ctrl_c_cannot_stop_files_being_put_back(signal_after):
    os.link("src/b.f90", "b.f90")
    signal_after("undo", signal.SIGINT)
    assert launch(WRITE, file_size=ROOM).code == 130
    assert on_disk() == OLD


def test_a_killed_process_leaves_the_old_text_beside_each_file(either_way, signal_after):
    signal_after("commit", signal.SIGKILL)
    assert launch(WRITE).code == -signal.SIGKILL
    assert on_disk()["a.f90"] != OLD["a.f90"] and on_disk()["b.f90"] == OLD["b.f90"]
    (backup,) = Path("src").glob(".a.f90.fortflow-*.old")
    assert backup.read_text() == OLD["a.f90"]


def test_a_killed_worker(monkeypatch):
    monkeypatch.setattr("fortflow.project.pool.MIN_SHARE", 1)
    monkeypatch.setattr("fortflow.project.workers._serve", lambda *_: signal.raise_signal(9))
    Path("m.f90").write_text("module m\ncontains\nsubroutine f\nend\nend\n")
    Path("n.f90").write_text("use m\ncall f\nend\n")
    ending = launch(f"{WRITE} n.f90 -p m.f90 --jobs 2")
    assert (ending.code, on_disk()) == (2, OLD)
    assert ending.err.startswith("error: a worker process was killed by signal 9")


def test_any_thread_can_write_and_the_handlers_are_left_as_they_were():
    handler = signal.getsignal(signal.SIGINT)
    disk.write_all([disk.Target("src/a.f90", b"a")])
    with ThreadPoolExecutor() as pool:
        pool.submit(disk.write_all, [disk.Target("src/b.f90", b"b")]).result()
    assert on_disk() == {"a.f90": "a", "b.f90": "b"}
    assert signal.getsignal(signal.SIGINT) is handler
