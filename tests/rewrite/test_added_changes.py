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
    "one name, given last": lambda p: fortflow.inline(p.calls("f")) + outline(p, 20, "t"),
    "one CONTAINS": lambda p: fortflow.localize(p.calls("f")) + outline(p, 20, "one"),
    "three rewrites": lambda p: (
        fortflow.localize(p.calls("g")) + outline(p, 24, "f_local") + fortflow.inline(p.calls("f"))
    ),
    "a recipe's name": lambda p: (
        fortflow.inline(p.calls("f") + p.calls("g"))
        + statement(p, "j = k + 1").insert_before("logical :: t\nt = .true.")
        + p.routine("p").declare("character :: t_1")
        + p.routine("p").use("iso_c_binding", "t_2 => c_int")
    ),
    "a recipe's name beside a copy": lambda p: (
        fortflow.inline(p.calls("f"))
        + statement(p, "call f(x)").insert_before("logical :: t\nt = .true.")
    ),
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


def test_a_statement_out_of_place_in_the_text_itself_is_an_error(project):
    change = statement(project, "call f(x)").insert_before("block\nk = 1\nreal :: y\nend block")

    with pytest.raises(fortflow.InputError, match="cannot follow `k = 1`"):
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


CROWDED = """\
module m
  integer :: total = 0
contains
  subroutine add(k)
    integer :: k, n
    n = k
    if (n > 3) go to 10
    !$omp atomic
    total = total + n
10  continue
  end subroutine
  subroutine twice(k)
    k = 2*k
  end subroutine
end module
program main; use m, only: add, twice; j = 1
  !$omp parallel default(none)
  !$omp single
  do i = 1, 4
    call other(i)
  end do
  call add(2)
  !$omp end single
  !$omp end parallel
  call add(j)
  call twice(j)
  if (j > 9) go to 99
  j = j + 1
  call show(j)
99 end
subroutine other(i)
end
subroutine show(j)
  use m
  print *, j, total
end
"""


def test_all_that_meets_in_one_unit_is_settled_together(gfortran, tmp_path):
    path = tmp_path / "a.f90"
    path.write_text(CROWDED)
    project = fortflow.Project(path, cache=False, jobs=1, config=False)
    main = project.routine("main")
    change = (
        fortflow.inline(project.calls("add"))
        + fortflow.localize(project.calls("twice"))
        + fortflow.outline([main.region(19, 21), main.region(27, 28)], ["n", "last"])
        + main.statements[-1].insert_before("use iso_c_binding\ngo to 100\nj = 0\n100 continue")
    )

    project.apply(change).write()

    assert change.refusals == []
    assert path.read_text().count("contains") == 2
    subprocess.run([gfortran, "-fopenmp", "a.f90", "-o", "a"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a", text=True).split() == ["3", "3"]


def test_a_variable_that_a_recipe_reads_is_not_moved_away(project, gfortran, tmp_path):
    change = fortflow.outline(project.region(project.files[0], 20, 25), "one")
    change += statement(project, "k = 3*j").insert_after("print *, j")

    project.apply(change).write()

    subprocess.run([gfortran, "a.f90", "-o", "a"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a", text=True).split() == ["8", "3.00000000", "24"]
