"""Fixed programs have no findings left, and print what they did."""

from pathlib import Path
from textwrap import dedent

import pytest
from hazard_projects import OPTIONS, built_with, check_fixed, output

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


SEPARATE = {
    "a.f90": """\
        module m
          integer, private :: i
          integer, parameter, private :: squares(30) = [(i*i, i = 1, 30)]
          interface
            {}module integer function square(k)
              integer, intent(in) :: k
            end function
          end interface
        end module
    """,
    "b.f90": """\
        submodule (m) s
        contains
          module procedure square
            integer, parameter :: cubes(30) = [(i**3, i = 1, 30)]
            square = squares(k) + cubes(k)
          end procedure
        end submodule
    """,
    "c.f90": "use m\nprint *, square(3)\nend\n",
}


@pytest.mark.parametrize("prefix", ["", "pure "])
def test_a_separate_body_in_another_file(prefix, gfortran, tmp_path):
    check_fixed(gfortran, tmp_path, {name: text.format(prefix) for name, text in SEPARATE.items()})


TEMPORARIES = """\
subroutine s(k)
  type box
    integer :: v(30)
  end type
  type(box) :: b
  b%v = k
  print *, (b), sum([(k*i, i = 1, 30)])
  print *, 2*[(k, i = 1, 30)]
end
call s(1)
call s(2)
end
"""


def test_temporaries_suit_any_usual_build(gfortran, tmp_path):
    flags = ["-fno-automatic", "-fno-realloc-lhs", "-fdefault-integer-8", "-std=f2008"]
    check_fixed(gfortran, tmp_path, {"a.f90": TEMPORARIES}, *flags)


def test_automatic_locals_need_no_deallocation(tmp_path):
    diff = built_with(tmp_path, {"a.f90": TEMPORARIES}, "-O2").fix(**OPTIONS).diff()
    assert "allocate(values" in diff
    assert "deallocate" not in diff


def test_overlapping_arguments_get_a_temporary(gfortran, tmp_path):
    text = """\
        subroutine reverse(a, b)
          integer :: a(30), b(30)
          a = [(b(31 - i), i = 1, 30)]
        end
        integer :: x(30)
        x = [(i, i = 1, 30)]
        call reverse(x, x)
        print *, x
        end
    """
    check_fixed(gfortran, tmp_path, {"a.f90": text})


def test_a_build_with_openmp_gets_a_lock(gfortran, tmp_path):
    text = "subroutine s\ninteger :: a(30) = [(i, i = 1, 30)]\nprint *, a(3)\nend\ncall s\nend\n"
    built_with(tmp_path, {"a.f90": text}, "-fopenmp").fix(unsafe=True, **OPTIONS).write()
    assert "!$omp critical" in (tmp_path / "a.f90").read_text()
    assert output(gfortran, [tmp_path / "a.f90"], ["-fopenmp"]).split() == [b"3"]
