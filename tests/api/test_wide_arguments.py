"""An actual with very many components has the chains that a narrow one has."""

import pytest

import fortflow

CALLER = """\
subroutine top(x, n, p)
  use shapes
  type(wide), target :: x
  real, pointer :: p
  real :: other
  x%c1 = 1
  x%c1 = 2
  call fill(x)
  do i = 1, n
    other = 3
    call show(x)
    p = 4
    x%c2 = 5
    call unknown()
  end do
  x%c3 = 6
end subroutine
"""


def routine(folder, width):
    names = [f"c{n}" for n in range(1, width + 1)]
    lines = ["module shapes", "type wide", *[f"real :: {name}" for name in names], "end type"]
    lines += ["contains", "subroutine show(x)", "type(wide) :: x"]
    lines += [*[f"print *, x%{name}" for name in names], "end subroutine"]
    lines += ["subroutine fill(x)", "type(wide) :: x"]
    lines += [*[f"if (x%c1 > 0) x%{name} = 0" for name in names[1:]], "end subroutine", "end"]
    (folder / "shapes.f90").write_text("\n".join(lines) + "\n")
    (folder / "top.f90").write_text(CALLER)
    return fortflow.Project(folder, cache=False).routine("top")


def lines_of(accesses):
    return sorted({each.location.line for each in accesses})


@pytest.mark.parametrize("width", [4, 40])
def test_the_writes_that_reach_it_and_the_reads_that_it_reaches(width, tmp_path):
    whole = [each for each in routine(tmp_path, width).accesses if each.name == "x"]
    filled, shown = [each for each in whole if each.location.line in (8, 11)]
    assert lines_of(shown.defs()) == [7, 8, 12, 13, 14]
    assert lines_of(filled.uses()) == [11, 14]
    assert lines_of(filled.defs()) == [7]
