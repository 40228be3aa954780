"""What the compile-time rules report. `!= rule` marks each line that has a finding."""

import re
import subprocess
import sys

import pytest
from hazard_projects import OPTIONS, project_of

MARKED = {
    "listed sizes": """
        subroutine s(a)
          integer, parameter :: dims(2:3) = [3, 30], few = dims(2), many = dims(3)
          integer :: a(:)
          a = [(i, i = 1, few)]
          a = [(i, i = 1, many)]  != large-constructor
          a = [(i, i = 1, minval(dims))]
          a = [(i, i = 1, product(dims))]  != large-constructor
          a = [(i, i = 1, ishft(1, 4))]
          a = [(i, i = 1, shiftl(1, 5))]  != large-constructor
        end
    """,
    "structures": """
        module m
          use sizes, only: n
          type, bind(c) :: big
            integer :: v(n)
          end type
          type, bind(c) :: small
            integer :: v(20)
          end type
          type, bind(c) :: nest
            type(small) :: two(2)
          end type
          type indirect
            integer, allocatable :: v(:)
            type(big), pointer :: p
          end type
          interface
            function f(x) bind(c)  != large-c-result
              import
              type(small), value :: x
              type(nest) :: f
            end function
          end interface
        contains
          subroutine a(x) bind(c)  != large-value-argument
            type(big), value :: x
          end subroutine
          type(big) function plain(x, y, z)
            type(big), value :: x
            type(small) :: y
            type(indirect) :: z
            plain = x
            call e(x, (y), (z), (x%v), (x%v(1)), (plain%v(2)) + 1)
            call e(1, ( x ))  != large-parenthesised-copy
            associate (w => x)
              call e(arg=(w))  != large-parenthesised-copy
            end associate
          end function
        end module
    """,
    "constructors": """
        subroutine s(a, k)
          use sizes
          integer :: a(:), b(n), huge_array(2000000000)
          a = [(i, i = 1, 20)]
          a = [(i, i = 1, k)]
          a = [(i, i = n, 1)]
          a = [(i, i = 1, n, 2)]
          print *, (i, i = 1, n), '[(i, i = 1, n)]'
          a = [(i, i = 1, 21)]  != large-constructor
          a = (/ (i, -i, i = 1, 11) /)  != large-constructor
          a = [((j, j = 1, i), i = 1, 9)]  != large-constructor
          a = [(i, i = lbound(b, 1), size(b))]  != large-constructor
          huge_array = [(i, i = 1, 2000000000)]  != large-constructor
          a = [(i, i = 1, n)]  ! fortflow: allow(large-constructor)
          block
            integer, parameter :: n = 2
            a = [(i, i = 1, n)]
          end block
        end
    """,
    "initial values": """
        subroutine s(given)
          use sizes
          type cell
            integer :: c = 7
          end type
          type holder
            type(cell) :: inner
          end type
          type bare
            integer :: c
          end type
          integer :: zeros(n) = 0
          integer :: listed(21) = [1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21]
          integer :: a(n) = [(i, i = 1, n)]  != large-initialiser
          character :: blanks(n) = ' '  != large-initialiser
          type(bare) :: same(n) = bare(1)  != large-initialiser
          type(cell) :: given(n), local(n)
          type(cell), allocatable, save :: later(:)
          type(bare), save :: undefined(n)
          type(holder), save :: kept(n)  != large-default-initialised
        end
    """,
    "data": """
        subroutine s
          use sizes
          integer :: numbers(n), looped(n), under(n), over
          character :: few(20), strings(n), listed(21)
          equivalence (under(2), over)
          data numbers(1) /1/, few /20*'a'/, listed /'a', 'b', 19*'c'/
          data strings(1) /'a'/  != large-data
          data over /1/  != large-data
          data (looped(i), i = 1, n) /n*0/  != large-data
        end
        block data
          use sizes
          integer :: none(n), uniform(n), also(n), part(n), runs(n)
          character :: text(n)
          common /a/ none, uniform, also, part, runs /b/ text
          data uniform, also /n*1, n*2/
          data part(3) /1/  != large-common-data
          data runs /1, 29*2/  != large-common-data
          data text /n*'a'/  != large-common-data
        end
    """,
    "other configurations": """
        module m
          use sizes
          type, bind(c) :: box
            integer :: small
        #ifdef OTHER
            integer :: v(n)
        #endif
          end type
          type, bind(c) :: large
            integer :: v(n)
          end type
          type cell
            integer :: c
        #ifdef OTHER
            integer :: count = 1
        #endif
          end type
          type(cell) :: cells(n)
          character :: one(n), both(n)
        #ifdef OTHER
          integer, parameter :: wide = 50, narrow = 2
          integer :: a(n) = [(i, i = 1, n)]
          character :: blanks(n) = ' '
          data one /n*'a'/, both /n*'a'/
        #else
          integer, parameter :: wide = 2, narrow = 50
          character :: blanks(n)
          data both /n*'b'/  != large-data
        #endif
        contains
          subroutine s(b, c) bind(c)
            type(box), value :: b
            type(large) :: c
        #ifdef OTHER
            value :: c
            print *, (c), [(i, i = 1, n)]
        #endif
            print *, (b), [(i, i = 1, wide)]
            print *, [(i, i = 1, narrow)]  != large-constructor
          end subroutine
        #ifdef OTHER
          type(large) function f() bind(c)
          end function
        #endif
        end module
    """.replace("        #", "#"),
}
SIZES = "module sizes\n  integer, parameter :: n = 30\nend module\n"


@pytest.mark.parametrize("text", MARKED.values(), ids=MARKED)
def test_exactly_the_marked_lines(text, tmp_path):
    project = project_of(tmp_path, {"sizes.f90": SIZES, "case.F90": text})
    lines = enumerate(text.split("\n"), 1)
    wanted = [(number, rule) for number, line in lines for rule in re.findall(r"!= (\S+)", line)]
    assert [(each.location.line, each.rule) for each in project.check(**OPTIONS)] == wanted


def test_what_is_declared_out_of_sight_is_not_reported(tmp_path):
    project = project_of(tmp_path, {"case.f90": MARKED["structures"] + MARKED["data"]})
    assert [each.rule for each in project.check(**OPTIONS)] == ["large-c-result"]


def test_finding_imports_no_fix(tmp_path):
    project_of(tmp_path, {"sizes.f90": SIZES, "case.f90": "".join(MARKED.values())})
    script = (
        "import fortflow, sys\n"
        f"project = fortflow.Project({str(tmp_path)!r}, jobs=1, cache=False, config=False)\n"
        f"assert project.check(**{OPTIONS})\n"
        "assert not [n for n in sys.modules if 'time.fixes' in n or n.endswith('writer')]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
