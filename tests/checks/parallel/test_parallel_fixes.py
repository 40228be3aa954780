"""A clause that a fix adds makes four threads print what a serial build does."""

import subprocess

import pytest
from parallel_cases import check

from marked_findings import project_of

PROGRAM = """\
program p
  implicit none
  integer :: a(1000), b(1000), i, t, s, h, scale
  a = [(i, i = 1, 1000)]
  s = 0
  h = 0
  scale = 3
{directive}
  do i = 1, 1000
{body}
  end do
  print *, sum(b), s, h
end program
"""
TEMPORARY = "    t = a(i)\n    b(i) = t*t"
SUM = "    b(i) = 1\n    s = s + a(i)"
LAST = "    h = a(i)\n    b(i) = h"


def fixed(path, unsafe=True):
    project = project_of(path).fix(select=["parallel"], unsafe=unsafe)
    project.write()
    return path.read_text()


def output(gfortran, path, *flags):
    program = path.with_suffix("")
    subprocess.run([gfortran, *flags, path, "-o", program], check=True)
    return subprocess.run([program], env={"OMP_NUM_THREADS": "4"}, capture_output=True).stdout


@pytest.mark.parametrize(
    ("before", "body", "after"),
    [
        ("", TEMPORARY, " private(t)"),
        ("", SUM, " reduction(+:s)"),
        ("", LAST, " lastprivate(h)"),
        (" private(h)", LAST, " lastprivate(h)"),
        (" private(scale, i)", "    b(i) = scale", " private(i) firstprivate(scale)"),
        (
            " default(none) shared(t, a, b, s)",
            TEMPORARY + "\n    s = max(s, t)",
            " default(none) shared(a, b) private(t) reduction(max:s)",
        ),
        (" shared(a, &\n  !$omp& t, b)", TEMPORARY, " shared(a, &\n  !$omp& b) private(t)"),
    ],
)
def test_the_result_is_the_serial_one(tmp_path, gfortran, before, body, after):
    path = tmp_path / "a.f90"
    path.write_text(PROGRAM.format(directive="  !$omp parallel do" + before, body=body))
    serial = output(gfortran, path)
    assert fixed(path) == PROGRAM.format(directive="  !$omp parallel do" + after, body=body)
    assert output(gfortran, path, "-fopenmp") == serial
    check(tmp_path, path.read_text())


@pytest.mark.parametrize(
    "body",
    [
        "    b(i) = t\n    t = a(i)",
        "    if (a(i) > 5) t = a(i)\n    b(i) = t",
        "    if (a(i) > 5) h = a(i)",
        "    s = s + a(i)\n    b(i) = s",
        "    a(i) = a(i - 1)",
    ],
)
def test_no_fix_where_no_clause_is_enough(tmp_path, body):
    path, text = tmp_path / "a.f90", PROGRAM.format(directive="  !$omp parallel do", body=body)
    path.write_text(text)
    assert list(project_of(path).check(select=["parallel"]))
    assert fixed(path) == text


def test_the_fixes_are_unsafe(tmp_path):
    path, text = tmp_path / "a.f90", PROGRAM.format(directive="  !$omp parallel do", body=SUM)
    path.write_text(text)
    assert fixed(path, unsafe=False) == text
