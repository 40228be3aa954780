"""A sweep's job sees the whole program, wherever it runs, and nothing is built twice for it."""

import gc
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from project_runs import MODEL, Run, edit, write

import fortflow
from fortflow.analysis.accesses.body import Access, Body
from fortflow.analysis.effects.report import effect_report
from fortflow.project.memory import collector_paused
from fortflow.semantics.symbols import Scope

FILES = sorted(set(MODEL) - {"src/extra.h"})
KEYS = ["aside", "base", "base::tick", "leaf", "middle", "middle::step", "top"]
WRITES = {
    "src/aside.f90": {"aside": ["z"]},
    "src/base.f90": {"base::tick": ["counter"]},
    "src/leaf.f90": {"leaf": ["y"]},
    "src/middle.f90": {"middle::step": ["counter", "x"]},
    "src/top.F90": {"top": ["counter", "x", "y"]},
}


@pytest.fixture(autouse=True)
def model(empty_folder, eager_workers):
    write(MODEL)


def writes(file):
    reports = {key: effect_report(unit.flow) for key, [unit] in file.routines.items()}
    return {
        key: sorted(name.rpartition("::")[2] for name in report.writes)
        for key, report in reports.items()
    }


def callees(file):
    return [unit.flow.callees(site) for unit in file.units for site in unit.body.sites]


def process(file):
    return os.getpid()


def failure(file):
    raise ValueError(file.path)


@pytest.mark.parametrize("jobs", [1, 2, 3])
@pytest.mark.parametrize("cache", ["none", "cold", "warm"])
def test_each_file_is_parsed_and_built_once(jobs, cache):
    if cache == "warm":
        Run("src").analyzed()
    run = Run("src", jobs=jobs, cache=cache != "none")
    assert list(run.program.sweep(writes).items()) == list(WRITES.items())
    assert len(run.processes()) == jobs
    assert run.did("parse") == FILES
    assert run.did("body") == [k for k in KEYS if cache != "warm" or k not in ("base", "middle")]


@pytest.mark.parametrize(("budget", "again"), [(200_000_000, 0), (8_000, 1)])
def test_a_question_after_a_sweep_finds_its_bodies_if_all_trees_fit(budget, again, monkeypatch):
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", budget)
    run = Run("src")
    run.program.sweep(writes)
    before = run.did("body").count("top")
    assert writes(run.program.load("src/top.F90")) == WRITES["src/top.F90"]
    assert run.did("body").count("top") == before + again


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_agrees(kind):
    with kind(2) as executor:
        assert Run("src", executor=executor).program.sweep(writes) == WRITES


@pytest.mark.parametrize("jobs", [1, 2])
def test_without_room_for_trees_the_answers_agree(jobs, monkeypatch):
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    monkeypatch.setattr("fortflow.project.workers.TREE_BUDGET", 0)
    run = Run("src", jobs=jobs)
    assert run.program.sweep(writes) == WRITES
    assert run.did("parse").count("src/leaf.f90") == 2


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("paths", [["src/top.F90"], ["src/middle.f90", "src/top.F90"]])
def test_the_context_is_seen_but_not_swept(jobs, paths):
    run = Run(*paths, context=["src"], jobs=jobs)
    assert run.program.sweep(writes) == {path: WRITES[path] for path in paths}
    assert "aside" not in run.did("body")


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_procedure_from_the_context_is_found(jobs):
    write({f"own/{n}.f90": f"subroutine apply{n}(f)\ncall f(x)\nend\n" for n in range(3)})
    write({"src/giver.f90": "external leaf\ncall apply0(leaf); call apply1(leaf)\nend\n"})
    found = Run("own", context=["src"], jobs=jobs).program.sweep(callees)
    leaf = [([("leaf", "leaf")], False)]
    assert list(found.values()) == [leaf, leaf, [([], False)]]


def test_an_edit_to_a_callee_is_seen_through_the_cache():
    Run("src").program.sweep(writes)
    edit("src/base.f90", "counter = 1", "spare = 1")
    assert Run("src", jobs=2).program.sweep(writes)["src/top.F90"] == {"top": ["spare", "x", "y"]}


def test_a_program_can_be_swept_again_and_questioned():
    run = Run("src", jobs=2)
    run.program.load("src/middle.f90")
    assert run.program.sweep(writes) == WRITES
    assert run.program.sweep(process)["src/middle.f90"] == os.getpid()
    assert run.program.sweep(writes) == WRITES
    assert run.answers() == Run("src", cache=False).answers()


@pytest.mark.parametrize("path", ["src", "src/bad.f90"])
def test_a_failed_file_is_left_out(path):
    Path("src/bad.f90").write_text("\0")
    program = Run(path, jobs=2).program
    assert program.sweep(writes) == (WRITES if path == "src" else {})
    assert [problem.file for problem in program.failed] == ["src/bad.f90"]


def test_an_error_in_the_job_names_the_file():
    with pytest.raises(ValueError, match="src/") as caught:
        Run("src", jobs=2).program.sweep(failure)
    assert caught.value.__notes__[0] == f"while analysing {caught.value.args[0]}"


def test_swept_files_do_not_pile_up(monkeypatch):
    def scopes():
        return sum(type(each) is Scope for each in gc.get_objects())

    def count_at_the_end(phase, done, total):
        if (phase, done) == ("examining", total):
            left.append(scopes() - before)

    write({f"many/{n}.f90": f"subroutine s{n}(x)\ncall gone(x)\nend\n" for n in range(50)})
    monkeypatch.setattr("fortflow.project.memory.LITTER_ALLOWANCE", 20_000)
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    gc.collect()
    before, left = scopes(), []
    Run("many", progress=count_at_the_end).program.sweep(writes)
    assert left[0] == 0


def test_nothing_is_shed_if_all_trees_fit(monkeypatch):
    monkeypatch.setattr("fortflow.project.program.LOAN_BUDGET", 0)
    program = Run("src").program
    program.sweep(writes)
    file = program.load("src/top.F90")
    program.shed(pytest.fail)
    assert program.load("src/top.F90") is file


def test_only_files_loaded_after_a_sweep_are_shed(monkeypatch):
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    program, forgotten = Run("src").program, []
    before = program.load("src/base.f90")
    program.sweep(writes)
    after = program.load("src/top.F90")
    program.shed(lambda: forgotten.append("too early"))
    assert program.load("src/top.F90") is after
    monkeypatch.setattr("fortflow.project.program.LOAN_BUDGET", 0)
    program.shed(lambda: forgotten.append("now"))
    assert forgotten == ["now"]
    assert program.load("src/base.f90") is before
    assert program.load("src/top.F90") is not after
    assert writes(program.load("src/top.F90")) == WRITES["src/top.F90"]


def test_without_room_one_process_builds_the_routines_of_modules_once(monkeypatch):
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    run = Run("src", cache=False)
    assert list(run.program.sweep(writes).items()) == list(WRITES.items())
    assert [run.did("body").count(key) for key in ("middle::step", "top")] == [1, 1]
    assert run.did("parse").count("src/middle.f90") == 2  # for its head, and for all the rest


def test_a_dropped_file_is_freed_without_the_collector(monkeypatch):
    def bodies():
        return sum(type(each) in (Body, Access) for each in gc.get_objects())

    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    monkeypatch.setattr(gc, "collect", lambda *_: 0)
    with collector_paused():
        before, run = bodies(), Run("src", cache=False)
        assert run.program.sweep(writes) == WRITES
        assert bodies() == before


def test_effects_do_not_depend_on_the_order_of_questions():
    inner = "subroutine {0}()\nx%{0} = 0\nend subroutine\n"
    text = "module m\ntype t\nreal :: a, b\nend type\ncontains\nsubroutine s(x)\ntype(t) :: x\n"
    text += f"call a\ncall b\ncontains\n{inner.format('a')}{inner.format('b')}end subroutine\nend\n"
    write({"order/m.f90": text})

    def paths(first):
        solver = Run("order", cache=False).program.solver
        solver.effects(f"m::s::{first}")
        return list(solver.effects("m::s")[0].arguments["x"])

    assert paths("a") == paths("b") == ["%a", "%b"]


def test_a_later_snapshot_leaves_the_swept_files_that_a_user_holds():
    project = fortflow.Project("src", cache=False, jobs=1)
    leaf = project.routine("leaf")
    fortflow.verdicts(project)
    project.apply(leaf.statements[0].insert_before("continue"))
    assert [(each.name, each.kind) for each in leaf.accesses] == [("y", "write")]
    assert list(leaf.effects.writes) == list(project.routine("leaf").effects.writes) != []
