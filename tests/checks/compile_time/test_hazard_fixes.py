"""Fixed programs have no findings left, and print what they did."""

from pathlib import Path
from textwrap import dedent

import pytest
from hazard_projects import check_fixed

PROGRAMS = Path(__file__).parent / "programs"
SWITCHES = {"#ifdef OTHER": "-DOTHER", "!$omp": "-fopenmp"}


@pytest.mark.parametrize("name", sorted(path.name for path in PROGRAMS.iterdir()))
def test_program(name, gfortran, tmp_path):
    text = (PROGRAMS / name).read_text()
    switches = [flag for mark, flag in SWITCHES.items() if mark in text]
    check_fixed(gfortran, tmp_path, {name: text}, *switches)


FILES = {
    "a.f90": """\
        module tables
          integer, parameter :: n = 30
          type, bind(c) :: box
            integer :: v(n)
          end type
          integer :: i
          integer :: squares(n) = [(i*i, i = 1, n)]  ! gr\u00f6\u00dfer
        contains
          function boxed(k) result(r) bind(c)
            type(box) :: r
            r%v = k + squares
          end function
        end module
        module relay
          use tables, only: table => squares, wrap => boxed
        end module
    """.replace("\n", "\r\n"),
    "b.f": dedent("""\
        C     Fixed form, through a module that renames.
              SUBROUTINE SHOW
              USE RELAY
              TABLE(1) = 7
              PRINT *, TABLE(2),
             &   WRAP(1)
              END
    """),
    "c.f90": "call show\ncall show\nend\n",
}


def test_users_in_other_files(gfortran, tmp_path):
    check_fixed(gfortran, tmp_path, FILES)
    text = (tmp_path / "a.f90").read_bytes()
    assert text.count(b"\n") == text.count(b"\r\n")
    assert "! gr\u00f6\u00dfer".encode() in text
