"""Each case of `reshape_cases.txt` is refused as it says, or prints what it did before."""

from pathlib import Path

import pytest

import fortflow
from cli.cli_running import fortflow as command
from generated import nests
from rewrite.reshape_programs import check_runs, program, reshaped

CASES = Path(__file__).with_name("reshape_cases.txt").read_text().split("\n== ")[1:]
FIXED = """\
      PROGRAM OLD
      DIMENSION A(6, 6), B(6, 6), W(6)
      DATA A, B /36*1.0, 36*2.0/
      DO 10 I = 2, 6
      DO 10 J = 1, 6
C        Gr\xf6\xdfe
         T = B(I, J) + I
         B(I, J) = T*J
   10 A(I, J) = A(I - 1, J) +
     &   B(I, J)
      DO 20 K = 1, 6
         W(K) = A(K, 1)
   20 CONTINUE
      DO 30 L = 1, 6
         T = W(L)
         B(L, 2) = T
         A(L, 3) = T + 1
   30 CONTINUE
      A(2:6, 1) = A(1:5, 1)
      PRINT *, A, B
      END
"""
NESTS = """\
subroutine s(a, b, n)
  integer :: n, i, j
  real :: a(n, n), b(n, n)
  do i = 1, n
    do j = 1, n
      a(i, j) = 0
      b(i, j) = 1
    end do
  end do
  do i = 1, n
    do j = 1, n
      a(i, j) = 2
    end do
  end do
end
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.split()[0])
def test_case(case, folder, gfortran):
    head, _, rest = case.partition("\n")
    body, _, expected = rest.partition("\n--")
    file, before = folder / "case.F90", program(body)
    after, said = reshaped(file, before, head.partition(" ")[2])
    if not expected.startswith("\n"):
        assert after == before and expected.strip() in said
        return
    assert expected.rstrip() in "\n".join(line.strip() for line in after.split("\n")), said + after
    check_runs(file, before, after)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "options", "expected"),
    [
        (4, "--interchange", "      DO 10 J = 1, 6\n      DO 10 I = 2, 6\n"),
        (4, "--tile 2,4", "      DO I_TILE = 2, 6, 2\n"),
        (11, "--fuse", "      DO 30 K = 1, 6\n         W_VALUE = A(K, 1)\n"),
        (14, "--split", "      END DO\n      DO 30 L = 1, 6\n"),
        (19, "--loops", "      DO I1 = 6, 2, -1\n"),
    ],
)
def test_fixed_form(line, options, expected, newline, folder, gfortran):
    file, before = folder / "old.f", FIXED.replace("\n", newline)
    file.write_bytes(before.encode("latin-1"))
    assert command(f"reshape old.f:{line} {options} --write --verify --no-cache").code == 0
    after = file.read_bytes().decode("latin-1")
    assert expected.replace("\n", newline) in after and "Gr\xf6\xdfe" + newline in after
    assert after.count("\n") == after.count(newline)
    check_runs(file, before, after)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("s.f90:4", "give one of"),
        ("s.f90:4 --fuse --split", "give one of"),
        ("s.f90:4 --tile 0", "positive numbers"),
        ("s.f90:4 --tile 2,x", "positive numbers"),
        ("s.f90 --fuse", "FILE:LINE"),
        ("s.f90:6 --fuse", "no loop begins on this line; the nearest are on 4, 5"),
        ("s.f90:2 --loops", "no executable statement"),
        ("none.f90:2 --split", "none.f90"),
    ],
)
def test_bad_request(arguments, message, folder):
    (folder / "s.f90").write_text(NESTS)
    result = command(f"reshape {arguments} --no-cache")
    assert result.code == 2 and message in result.err


@pytest.fixture
def project(folder):
    (folder / "s.f90").write_text(NESTS)
    return fortflow.Project("s.f90", cache=False, jobs=1)


def placed(loops):
    return [(loop.variable, loop.location.line) for loop in loops]


def test_a_recipe_finds_its_loops_again(project):
    first, second = project.routine("s").loops
    project = project.apply(fortflow.reshape(first, "fuse"))
    (joint,) = first.after(project)
    assert second.after(project) == [joint]
    project = project.apply(fortflow.reshape(joint.loops[0], "fuse"))
    project = project.apply(fortflow.reshape(first.after(project), "interchange"))
    assert placed(first.after(project)) == [("j", 4)]
    (inner,) = first.after(project)[0].loops
    project = project.apply(fortflow.reshape(inner, "split"))
    assert placed(inner.after(project)) == [("i", 5), ("i", 8), ("i", 11)]


def test_neighbours_that_are_tiled_together_are_told_apart(project):
    first, second = project.routine("s").loops
    later = project.apply(fortflow.reshape([first, second], "tile", 8))
    assert placed(first.after(later)) == [("i_tile", 5)]
    assert placed(second.after(later)) == [("i_tile", 13)]
    assert placed(second.loops[0].after(later)) == [("j", 15)]
    assert first.after(project) == [first]
    with pytest.raises(fortflow.InputError):
        first.after(later)[0].after(project)


def test_loops_that_overlap_are_not_reshaped_together(project):
    outer = project.routine("s").loops[0]
    change = fortflow.reshape(outer, "interchange") + fortflow.reshape(outer.loops[0], "split")
    assert change and [each.code for each in change.refusals] == ["reshape-overlap"]


def test_bad_arguments(project):
    routine = project.routine("s")
    for how, sizes in [("skew", ()), ("tile", ()), ("tile", [0]), ("fuse", 2)]:
        with pytest.raises(fortflow.InputError):
            fortflow.reshape(routine.loops, how, sizes)
    with pytest.raises(TypeError):
        fortflow.reshape(routine, "fuse")


@pytest.mark.parametrize("seed", [1, 2])
def test_random_nests(seed, tmp_path, gfortran):
    counts = nests.Counter()
    assert nests.faults(seed, tmp_path, counts, gfortran) == []
    assert all(counts[way] for way in nests.WAYS)
