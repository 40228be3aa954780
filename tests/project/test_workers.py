"""The answers do not depend on where the work is done, and no failure of a worker hangs."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from project_runs import MODEL, Run, edit, write

import fortflow
from fortflow.project import spawned, stages
from fortflow.project.errors import WorkerError
from fortflow.project.parsing import Parsed
from fortflow.project.workers import Workers
from fortflow.semantics.symbols import Scope

FILES = sorted(set(MODEL) - {"src/extra.h"})
forked = pytest.mark.skipif(sys.platform != "linux", reason="a patch reaches only forked workers")


@pytest.fixture(autouse=True)
def model(empty_folder: None, eager_workers: None) -> None:
    write(MODEL)


@pytest.fixture(autouse=True)
def no_worker_is_left_behind(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    pids = []
    fork = os.fork

    def recorded() -> int:
        pids.append(fork())
        return pids[-1]

    monkeypatch.setattr(os, "fork", recorded)
    yield
    for pid in pids:
        with pytest.raises(ChildProcessError):
            os.waitpid(pid, os.WNOHANG)


def serial_answers() -> dict[str, object]:
    return Run("src", cache=False).answers()


@pytest.mark.parametrize("jobs", [2, 3, 50])
def test_workers_agree_and_parse_nothing_twice(jobs: int) -> None:
    run = Run("src", jobs=jobs).analyzed()
    assert len(run.processes()) == min(jobs, len(FILES))
    assert run.did("parse") == run.did("declare") == FILES
    assert run.answers() == serial_answers()
    assert Run("src").analyzed().did("parse") == []


def wait_for_workers(monkeypatch: pytest.MonkeyPatch) -> None:
    """Make the parent as slow as can be: after each file it waits for all that is handed out."""
    receive = Workers._receive
    monkeypatch.setattr(Workers, "_receive", lambda *arguments: receive(*arguments[:-1], True))


def test_a_slow_process_is_given_less(monkeypatch: pytest.MonkeyPatch) -> None:
    write({f"many/{n}.f90": f"subroutine s{n:02}()\nend\n" for n in range(40)})
    wait_for_workers(monkeypatch)
    run = Run("many", jobs=2).analyzed()
    parsers = [event[4] for event in run.trace.events if event[0] == "parse"]
    assert len(parsers) == 40
    assert parsers.count(os.getpid()) == 13


def test_an_idle_worker_takes_over_files_that_the_parent_holds(monkeypatch) -> None:
    write({f"many/{n}.f90": f"subroutine s{n:02}()\nuse gone\nend\n" for n in range(40)})
    truth = Run("many", cache=False).answers()
    monkeypatch.setattr("fortflow.project.schedule.MIN_BACKLOG", 1)
    wait_for_workers(monkeypatch)
    run = Run("many", jobs=2).analyzed()
    assert len(run.did("parse")) > len(run.did("body")) == 40
    assert run.answers() == truth


def test_workers_can_start_for_the_second_stage_alone() -> None:
    Run("src").analyzed()
    edit("src/base.f90", "spare", "extra")
    run = Run("src", jobs=2).analyzed()
    assert len(run.processes()) == 2
    assert run.did("parse") == ["src/base.f90", "src/middle.f90", "src/top.F90"]
    assert run.answers() == serial_answers()


def test_workers_summarise_all_that_may_supply_a_procedure() -> None:
    write({
        "src/apply.f90": "subroutine apply(f)\ncall f(x)\nend\n",
        "src/giver.f90": "subroutine giver()\nexternal leaf\ncall apply(leaf)\nend\n",
    })  # fmt: skip
    run = Run("src/apply.f90", context=["src"], jobs=2)
    [unit] = run.program.load("src/apply.f90").units
    assert unit.flow.callees(unit.body.sites[0]) == ([("leaf", "leaf")], False)
    assert run.did("body").count("apply") == 1
    assert len({event[4] for event in run.trace.events if event[0] == "body"}) == 2


def test_workers_that_are_not_forked_agree(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("fortflow.project.workers.processes", spawned)
    assert Run("src", jobs=2).answers() == serial_answers()


def test_a_bad_file_in_a_worker_is_only_a_failed_file() -> None:
    write({f"src/bad{number}.f90": "\0" for number in range(4)})
    assert Run("src", jobs=4).answers() == serial_answers()


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_agrees_and_is_left_running(kind: type[Executor]) -> None:
    with kind(2) as executor:
        run = Run("src", executor=executor).analyzed()
        assert run.did("declare") == FILES
        assert run.answers() == serial_answers()
        assert executor.submit(gc.isenabled).result()


def test_without_room_for_trees_only_users_of_modules_are_parsed_again(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    truth = serial_answers()
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    run = Run("src").analyzed()
    assert run.did("parse") == sorted([*FILES, "src/aside.f90", "src/middle.f90", "src/top.F90"])
    assert run.answers() == truth


def test_files_beyond_the_allowance_are_collected(monkeypatch: pytest.MonkeyPatch) -> None:
    def scopes() -> int:
        return sum(type(each) is Scope for each in gc.get_objects())

    def count_at_the_end(phase: str, done: int, total: int) -> None:
        if done == total:
            left.append(scopes() - before)

    write({f"many/{n}.f90": f"subroutine s{n}(x)\nx = 1\nend\n" for n in range(50)})
    monkeypatch.setattr("fortflow.project.memory.LITTER_ALLOWANCE", 20_000)
    gc.collect()
    before, left = scopes(), []
    Run("many", progress=count_at_the_end).analyzed()
    assert left[0] == 0


def test_progress_counts_the_files_of_every_process() -> None:
    steps = []
    Run("src", jobs=2, progress=lambda *step: steps.append(step)).analyzed()
    reading = [("reading", done, 5) for done in range(1, 6)]
    assert steps == reading + [("analysing", done, 3) for done in range(1, 4)]


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was(enabled: bool) -> None:
    during = set()
    (gc.enable if enabled else gc.disable)()
    try:
        Run("src", progress=lambda *_: during.add(gc.isenabled())).answers()
        assert (during, gc.isenabled()) == ({False}, enabled)
    finally:
        gc.enable()


def in_workers(monkeypatch: pytest.MonkeyPatch, action: object) -> None:
    parent = os.getpid()

    def patched(*arguments: object) -> Parsed:
        if os.getpid() != parent:
            action()
        return Parsed(*arguments)

    monkeypatch.setattr(stages, "Parsed", patched)


@forked
def test_a_killed_worker_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    in_workers(monkeypatch, lambda: signal.raise_signal(signal.SIGKILL))
    with pytest.raises(WorkerError, match="a worker process was killed by signal 9"):
        Run("src", jobs=3).analyzed()


@forked
def test_a_broken_executor_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    in_workers(monkeypatch, lambda: os._exit(1))
    executor = ProcessPoolExecutor(2, multiprocessing.get_context("fork"))
    with executor, pytest.raises(WorkerError, match="the executor stopped working"):
        Run("src", executor=executor).analyzed()


@forked
def test_a_bug_in_a_worker_names_the_file(monkeypatch: pytest.MonkeyPatch) -> None:
    in_workers(monkeypatch, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError) as caught:
        Run("src", jobs=2).analyzed()
    assert caught.value.__notes__[0].startswith("while analysing src/")


@forked
def test_an_interrupt_ends_busy_workers_and_the_run_can_be_repeated(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    interrupts = [signal.SIGINT]

    def interrupt_once(*step: object) -> None:
        if interrupts:
            raise KeyboardInterrupt(interrupts.pop())

    run = Run("src", jobs=2, progress=interrupt_once)
    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
        in_workers(patches, signal.pause)
        run.analyzed()
    assert gc.isenabled()
    assert run.answers() == serial_answers()


IMPORTS = """
import sys
before = set(sys.modules)
from fortflow.project.program import Program
from fortflow.project.settings import Settings
from fortflow.timeline import Timeline

Program(Settings(paths=["src"], jobs=int(sys.argv[1])), None, Timeline(False), None).analyze()
print(*set(sys.modules) - before)
"""


@pytest.mark.parametrize(("jobs", "padding"), [("8", 0), ("1", 1_000_000)])
def test_small_or_serial_runs_import_little(jobs: str, padding: int) -> None:
    write({"src/long.f90": "!" * padding})
    path = {"PYTHONPATH": str(Path(fortflow.__file__).parent.parent)}
    command = [sys.executable, "-c", IMPORTS, jobs]
    imported = subprocess.check_output(command, text=True, env=os.environ | path).split()
    assert not {"multiprocessing", "concurrent", "tomllib", "logging", "pathlib"} & set(imported)
