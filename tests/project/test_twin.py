"""The view of every configuration, and the way to it from the objects that a user holds."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import fortflow
from fortflow.project import pool

WORK = """\
module work
contains
#ifdef OLD
  subroutine before()
  end subroutine
#endif
  subroutine add(x)
    real, intent(inout) :: x
    x = x + 1
  end subroutine
  subroutine run(x, a)
    real, intent(inout) :: x, a(40000)
    integer :: i
#ifdef OLD
    x = 0
#endif
    call add(x); call add(x)
    do i = 1, 40000
      a(i) = 0
    end do
  end subroutine
end module
"""
RIVALS = "#ifdef A\nsubroutine s\nend\n#else\nsubroutine s\nend\n#endif\n"
PLAIN = "subroutine plain(x)\n  real, intent(out) :: x\n  x = 1\nend\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("work.F90").write_text(WORK)


def names(view, file="work.F90"):
    return [unit.scope.key.rpartition("::")[2] for unit in view.load(file).units]


def seen(file):
    return file.library.every_build, len(file.units)


def test_each_view_has_its_own_cache_entries():
    for _ in range(2):
        first = fortflow.Project(".")._program
        assert not first.find("before")
        assert first.twin.find("before")
    assert first.twin.twin is first.twin


@pytest.mark.parametrize("executor", [False, True])
def test_every_process_sees_every_configuration(monkeypatch, executor):
    monkeypatch.setattr(pool, "MIN_SHARE", 1)
    for number in range(3):
        Path(f"w{number}.F90").write_text(WORK.replace("work", f"w{number}"))
    with ProcessPoolExecutor(2) as processes:
        first = fortflow.Project(".", jobs=2, executor=processes if executor else None)._program
        assert set(first.twin.sweep(seen).values()) == {(True, 4)}
        assert set(first.sweep(seen).values()) == {(False, 3)}


@pytest.mark.parametrize("twin_first", [False, True])
def test_a_file_without_cpp_is_parsed_once(twin_first):
    Path("plain.f90").write_text(PLAIN)
    project = fortflow.Project("plain.f90", cache=False)
    views = [project._program, project._program.twin][:: -1 if twin_first else 1]
    assert views[0].load("plain.f90").tree is views[1].load("plain.f90").tree
    assert project.counts["parse"] == 1


@pytest.mark.parametrize("work", [fortflow.Project.check, fortflow.parallelize])
def test_the_first_view_is_not_read_in_vain(work):
    project = fortflow.Project("work.F90", cache=False)
    work(project)
    assert project.counts["parse"] == 1


def test_warnings_come_once_and_only_for_the_given_configuration():
    Path("a.F90").write_text(RIVALS + '#ifdef B\n#include "gone.h"\n#endif\n')
    Path("b.F90").write_text(PLAIN + '#ifdef B\nsubroutine plain\nend\n#endif\n#include "lost.h"\n')
    Path("c.f90").write_text(PLAIN)
    project = fortflow.Project(".")
    project.check()
    warnings = project.warnings
    assert [(each.file, each.line) for each in warnings] == [("b.F90", 9), ("c.f90", 1)]
    project.analyze()
    assert project.warnings == warnings


def test_objects_are_found_by_position():
    project = fortflow.Project("work.F90")
    run = project.routine("run")
    change = run.calls()[1].statement.replace("x = 2") + fortflow.parallelize(run.loops)
    project.apply(change).write()
    rows = [row.strip() for row in Path("work.F90").read_text().splitlines()]
    assert rows[16:18] == ["call add(x)", "x = 2"]
    assert rows[18].startswith("!$omp parallel do")


def test_a_region_takes_the_inactive_statements_on_its_lines():
    project = fortflow.Project("work.F90")
    region = project.region("work.F90", 14, 17)
    counterparts = project._views.counterparts()
    assert counterparts.run(region._view, region._indexes, (14, 17)) == range(3)
    assert counterparts.run(region._view, region._indexes) == range(1, 3)


def test_both_views_follow_a_snapshot_even_after_it_is_written():
    old = fortflow.Project("work.F90")
    new = old.apply(fortflow.outline(old.region("work.F90", 18, 20), "clear"))
    new.write()
    assert names(new._program) == ["work", "add", "run", "clear"]
    assert names(new._program.twin) == ["work", "before", "add", "run", "clear"]
    assert names(old._program.twin) == ["work", "before", "add", "run"]


def test_a_file_that_fails_only_in_the_twin_is_refused(monkeypatch):
    from fortflow.project import parsing

    def read_source(path, data, options, load, read=parsing.read_source):
        if options.every_branch and path == "user.F90":
            raise parsing.SourceError(path, 2, "too much")
        return read(path, data, options, load)

    monkeypatch.setattr(parsing, "read_source", read_source)
    Path("user.F90").write_text(WORK.replace("work", "user").replace("call add", "call plain"))
    Path("plain.f90").write_text(PLAIN.replace(", intent(out)", ""))
    project = fortflow.Project("user.F90", "plain.f90")
    (refusal,) = fortflow.parallelize(project).refusals
    assert (refusal.code, "too much" in refusal.reason) == ("edit-unreadable", True)
    assert [each.code for each in project.fix().refusals] == ["intent-must-match"]
    assert [(each.file, each.line) for each in project.warnings] == [("user.F90", 2)]
    assert project.failed_files == []
