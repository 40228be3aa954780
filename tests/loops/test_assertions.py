"""Tracing the reasons of a serial loop, and overruling them."""

import json

import pytest

import fortflow
from cli.cli_running import fortflow as run

PHYSICS = """module physics
contains
subroutine column(j, a, w)
  integer, intent(in) :: j
  real, intent(inout) :: a(:, :), w(:)
  call log_it(j)
  call mix(j, a)
  if (j > 1) w(1) = j
  a(2, j) = w(1)
end subroutine
end module
"""
BELOW = """subroutine log_it(j)
  print *, j
end
subroutine mix(j, a)
  real :: a(9, 9)
  a(1, j) = a(1, max(j - 1, 1))
end
"""
DRIVER = """subroutine driver(a)
  use physics
  real :: a(9, 9), w(9)
  {comment}
  do j = 1, 9
    call column(j, a, w)
  end do
end
"""
ALL = "--independent a --private w --waive io"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(comment=""):
        texts = {"physics": PHYSICS, "below": BELOW, "driver": DRIVER.format(comment=comment)}
        for name, text in texts.items():
            (tmp_path / f"{name}.f90").write_text(text)

    write()
    return write


def verdict(**options):
    return fortflow.verdicts(fortflow.Project(".", cache=False, jobs=1), **options)[0]


def steps(path):
    return [(each.location.source_line.strip(), each.message) for each in path]


def test_each_reason_leads_to_its_statement(folder):
    io, a, w = {each.variable: each for each in verdict(why=True).reasons}.values()
    assert steps(io.path) == [("call log_it(j)", "in column"), ("print *, j", "in log_it")]
    assert steps(a.path)[0] == ("call mix(j, a)", "in column")
    assert steps(w.path) == [("if (j > 1) w(1) = j", "in column")]
    assert steps(w.other_path) == [("a(2, j) = w(1)", "in column")]
    assert not any(each.path for each in verdict().reasons)


def test_the_command_shows_the_paths(folder):
    assert "below.f90:2, in log_it: print *, j" in run("loops . --why --no-cache").out
    (loop,) = json.loads(run("loops . --why --no-cache --format json").out)["loops"]
    assert [step["line"] for step in loop["reasons"][0]["path"]] == [6, 2]


@pytest.mark.parametrize("waiver", ["io", "IO:col*", "side-effects", "side-effects:column"])
def test_assertions_by_option(folder, waiver):
    found = verdict(independent="A", private=["w", "unused"], waive=[waiver, "stop"])
    assert found.clauses == ("firstprivate(w)",)
    assert found.trusted == ("independent(a)", "private(w)", f"waive({waiver.lower()})")


@pytest.mark.parametrize(
    "options", [{"waive": "stop"}, {"waive": "io:other"}, {"private": ()}, {"independent": ()}]
)
def test_each_assertion_is_needed(folder, options):
    assert not verdict(**{"independent": "a", "private": "w", "waive": "io"} | options).parallel


def test_a_comment_asserts_of_its_loop_and_the_summary_lists_it(folder):
    folder("! Fortflow: independent(a) private(W), waive(io)")
    result = run("parallelize . --target omp --all --no-cache --schedule Dynamic,4")
    assert "+  !$omp parallel do schedule(dynamic, 4) firstprivate(w)\n" in result.out
    assert "driver.f90:5: taken on trust: independent(a); private(w); waive(io)" in result.err


@pytest.mark.parametrize(
    ("comment", "options", "message"),
    [
        ("! fortflow: waive(oi)", "", "driver.f90:4: no reason of the kind 'oi'"),
        ("! fortflow: privat(w)", "", "driver.f90:4: no assertion 'privat'; did you mean"),
        ("", "--waive flow", "name its variable as independent or private"),
        ("", "--schedule often", "no schedule 'often'"),
        ("", "--schedule static,0", "the chunk size must be a number above 0"),
        ("", "--schedule auto,2", "takes no chunk size"),
    ],
)
def test_a_bad_assertion_is_an_error(folder, comment, options, message):
    folder(comment)
    result = run(f"parallelize . --target omp --no-cache {options}")
    assert result.code == 2 and message in result.err


def test_a_waiver_does_not_put_output_on_a_device(folder):
    result = run(f"parallelize . --target acc --all --no-cache {ALL}")
    assert "0 loops marked" in result.err and not result.out


def test_workers_give_the_same_verdicts(folder):
    assert run("loops . --why --no-cache -j 2").out == run("loops . --why --no-cache -j 1").out


@pytest.mark.parametrize(("first", "clauses"), [(1, ["private(w, i)"]), (2, [])])
def test_the_loop_may_update_what_another_file_fills(tmp_path, monkeypatch, first, clauses):
    monkeypatch.chdir(tmp_path)
    body = "call fill(w, j)\ndo i = 1, 9\nw(i) = 2 * w(i)\nend do\na(j) = sum(w)\n"
    driver = f"subroutine d(a)\nreal a(9), w(9)\nw = 1\ndo j = 1, 9\n{body}end do\nend\n"
    (tmp_path / "a.f90").write_text(driver)
    (tmp_path / "b.f90").write_text(f"subroutine fill(w, j)\nreal w(9)\nw({first}:9) = j\nend\n")
    assert (verdict().parallel, list(verdict().clauses)) == (first == 1, clauses)
