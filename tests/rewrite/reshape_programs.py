"""Reshapes the marked line of a routine, and runs that for several sizes before and after."""

import subprocess
from textwrap import dedent, indent

from cli.cli_running import fortflow

PROGRAM = """\
module data
  implicit none
  integer, parameter :: wp = kind(1d0), ik = selected_int_kind(9)
  integer :: shared = 0, level = 1
  type box
    integer :: v(0:9) = 1, k = 2
    integer, allocatable :: h(:)
  end type
contains
  subroutine tally(x)
    integer, intent(in) :: x
    shared = mod(3*shared + x, 1009)
  end subroutine
  integer function drawn()
    shared = shared + 1
    drawn = shared
  end function
  elemental integer function lifted(x)
    integer, intent(in) :: x
    lifted = x + level
  end function
  subroutine work(a, b, x, n, m)
    integer, intent(in) :: n, m
    integer :: a(0:9, 0:9), b(0:, 0:)
    real(wp) :: x(0:9)
    integer :: i, j, k, t, u
{text}
  end subroutine
end module
program main
  use data
  implicit none
  integer :: a(0:9, 0:9), b(0:9, 0:9), e, q
  real(wp) :: x(0:9)
  integer, parameter :: n(4) = [7, 0, 3, 1], m(4) = [5, 4, 0, 8]
  do q = 1, 4
    a = reshape([(mod(e*e, 89), e = 1, 100)], [10, 10])
    b = 97 - transpose(a)
    x = [(1d0/e, e = 3, 12)]
    call work(a, b, x, n(q), m(q))
    print *, a, b, x, shared, level
  end do
end program
"""


def printed(file, *flags):
    command = ["gfortran", "-w", "-fcheck=bounds,do,pointer", *flags, file.name]
    subprocess.run(command, cwd=file.parent, check=True)
    return subprocess.run(["./a.out"], cwd=file.parent, capture_output=True, check=True).stdout


def reshaped(file, text, options):
    """Return the file's new text, and what was said. The line to reshape ends in `!<`."""
    line = next(n for n, each in enumerate(text.split("\n"), 1) if "!<" in each)
    file.write_bytes(text.encode("latin-1"))
    result = fortflow(f"reshape {file.name}:{line} {options} --write --no-cache -j 1")
    return file.read_bytes().decode("latin-1"), result.err


def program(body):
    lines = indent(dedent(body).strip("\n"), "    ", lambda line: not line.startswith("#"))
    return PROGRAM.replace("{text}", lines)


def check_runs(file, before, after):
    builds = [[], *[["-DOTHER"]] * ("OTHER" in before), *[["-fopenmp"]] * ("!$" in before)]
    outputs = []
    for text in (before, after):
        file.write_bytes(text.encode("latin-1"))
        outputs.append([printed(file, *flags) for flags in builds])
    assert outputs[0] == outputs[1]
