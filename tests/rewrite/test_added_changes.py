"""A sum of changes, or a recipe's own text, gives Fortran or an error."""

import subprocess

import pytest

import fortflow

SOURCE = """\
module m
  implicit none
contains
  subroutine f(x)
    real :: x, t
    t = x*2
    x = t + 1
  end subroutine
  subroutine g(k)
    integer :: k, t
    t = k*2
    k = t + 1
  end subroutine
end module
subroutine p(x, k)
  use m
  implicit none
  real :: x
  integer :: k, j
  j = k + 1
  k = j*j
  call f(x)
  call g(k)
  j = k - 1
  k = 3*j
end subroutine
program main
  x = 1
  k = 1
  call p(x, k)
  print *, x, k
end program
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "a.f90").write_text(SOURCE)
    return fortflow.Project(tmp_path / "a.f90", cache=False, jobs=1, config=False)


def outline(project, first, name):
    return fortflow.outline(project.region(project.files[0], first, first + 1), name)


def statement(project, text):
    return next(each for each in project.routine("p").statements if each.text == text)


SUMS = {
    "inline": lambda p: fortflow.inline(p.calls("f")) + fortflow.inline(p.calls("g")),
    "one call twice": lambda p: fortflow.inline(p.calls("f")) + fortflow.inline(p.calls("f")),
    "localize": lambda p: sum(fortflow.localize(p.calls(name)) for name in "fg"),
    "outline": lambda p: outline(p, 20, "one") + outline(p, 24, "two"),
    "one name": lambda p: outline(p, 20, "t") + fortflow.inline(p.calls("f")),
    "two rewrites": lambda p: outline(p, 20, "one") + fortflow.inline(p.calls("g")),
}


@pytest.mark.parametrize("name", SUMS)
def test_a_sum_keeps_the_output(name, project, gfortran, tmp_path):
    change = SUMS[name](project)

    project.apply(change).write()

    assert change and change.refusals == []
    subprocess.run([gfortran, "a.f90", "-o", "a"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a", text=True).split() == ["3.00000000", "24"]


def test_a_sum_gives_no_two_routines_one_name(project):
    change = outline(project, 20, "one") + outline(project, 24, "one")

    assert [each.code for each in change.refusals] == ["outline-name"]


@pytest.mark.parametrize(
    ("anchor", "text", "message"),
    [
        ("j = k + 1", "use iso_c_binding", "`use iso_c_binding` cannot follow"),
        ("j = k + 1", "implicit real (z)", "cannot follow `real :: x`"),
        ("call f(x)", "real :: y", "`real :: y` cannot follow `j = k . 1`"),
        ("call f(x)", "block\nk = 1\nreal :: y\nend block", "cannot follow `k = 1`"),
        ("j = k + 1", "real :: j", "'j' is declared twice"),
    ],
)
def test_a_statement_out_of_place_is_an_error(anchor, text, message, project):
    change = statement(project, anchor).insert_before(text)

    with pytest.raises(fortflow.InputError, match=message):
        project.apply(change)


@pytest.mark.parametrize(
    ("anchor", "text"),
    [
        ("j = k + 1", "real :: y"),
        ("j = k + 1", "real :: y\nparameter (y = 2)"),
        ("call f(x)", "block\nuse iso_c_binding\nreal :: j\nj = 1\nend block"),
        ("call f(x)", "data j /1/"),
    ],
)
def test_a_specification_statement_may_stand_in_its_place(
    anchor, text, project, gfortran, tmp_path
):
    project.apply(statement(project, anchor).insert_before(text)).write()

    assert text.splitlines()[-1] in (tmp_path / "a.f90").read_text()
    subprocess.run([gfortran, "-fsyntax-only", "a.f90"], cwd=tmp_path, check=True)
