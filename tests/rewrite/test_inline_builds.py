"""Inlining under the flags of a build, and with state that no variable shows."""

import json
import subprocess
from textwrap import dedent

import pytest

import fortflow

TALLY = """
    subroutine callee(k, r)
      integer :: k, r, seen(3), total, scratch
      logical :: flag
      scratch = 2*k
      seen(k) = scratch
      total = total + k
      if (flag) total = -total
      flag = k == 1
      r = total + sum(seen)
    end subroutine
    program main
      integer :: k, r
      do k = 1, 3
        call callee(k, r)
        print *, r
      end do
    end program
    """
VALUES = """
    module m
    contains
      subroutine callee(v, s)
        real, intent(in) :: v(:)
        character(*), intent(in) :: s
        print *, v, s, s
      end subroutine
    end module
    program main
      use m
      real :: a(3) = 1
      character(3) :: word = 'abc'
      integer :: k
      do k = 1, 3
        call callee(a(:k) + k, word(:k)//'!')
      end do
    end program
    """
EARLY_RETURN = """
    module m
    contains
      subroutine callee(x)
        real, intent(inout) :: x
        LOCAL
        if (x < 1) return
        USE
      end subroutine
    end module
    program main
      use m
      real :: x = 3
      call callee(x)
      print *, x
    end program
    """


@pytest.fixture
def inlined(gfortran, tmp_path):
    """Return the codes of the refusals and the new text, which must print as the old one did."""
    path = tmp_path / "main.f90"

    def printed(flags):
        subprocess.run([gfortran, "-w", *flags.split(), path.name], cwd=tmp_path, check=True)
        return subprocess.run(tmp_path / "a.out", check=True, capture_output=True).stdout

    def inline(text, flags=None):
        path.write_text(dedent(text))
        database = tmp_path / "compile_commands.json"
        entry = {"directory": ".", "file": path.name, "command": f"gfortran {flags} -c main.f90"}
        if flags is not None:
            database.write_text(json.dumps([entry]))
        before = None if flags is None else printed(flags)
        project = fortflow.Project(path, cache=False, jobs=1)
        calls = [call for call in project.calls() if "callee" in call.callees]
        change = fortflow.inline(calls)
        project.apply(change).write()
        assert calls
        assert flags is None or printed(flags) == before
        return [each.code for each in change.refusals], path.read_text()

    return inline


def test_zeroed_locals_are_zeroed_at_each_call(inlined):
    codes, text = inlined(TALLY, "-finit-local-zero")
    assert not codes
    assert "total = 0" in text
    assert "scratch = 0" not in text


def test_a_result_that_is_not_set_is_zeroed_too(inlined):
    text = """
        function callee(k) result(m)
          if (k == 1) m = 7
        end function
        program main
          integer :: callee
          do k = 1, 2
            n = callee(k)
            print *, n
          end do
        end program
        """
    assert inlined(text, "-finit-local-zero")[0] == []


def test_only_the_static_locals_that_carry_a_value_move(inlined):
    codes, text = inlined(TALLY, "-fno-automatic -finit-local-zero")
    assert not codes
    module = text.partition("end module")[0]
    assert "total" in module
    assert "seen" in module
    assert "scratch" not in module


def test_a_read_before_any_write_needs_the_flags(inlined):
    assert inlined(TALLY)[0] == ["inline-unset"]


FIRST_CALL = """
    subroutine callee(k)
      integer :: table(2), status
      logical :: first = .true.
      table(1) = k
      if (first) then
        FILL
        call elsewhere(status)
        first = .false.
      end if
      call elsewhere(status)
      USE
    end subroutine
    subroutine fill(t)
      integer :: t(2)
      t(2) = 5
    end subroutine
    subroutine show(t)
      integer :: t(2)
      print *, t
    end subroutine
    call callee(1)
    end
    """


@pytest.mark.parametrize(
    ("fill", "use", "codes"),
    [
        ("table(2) = 5", "print *, table(2)", ["inline-unset"]),
        ("call fill(table)", "call show(table)", ["inline-unset"]),
        ("table(2) = 5", "print *, table(1)", []),
    ],
)
def test_a_table_that_the_first_call_fills_needs_the_flags(inlined, fill, use, codes):
    assert inlined(FIRST_CALL.replace("FILL", fill).replace("USE", use))[0] == codes


def test_a_local_that_is_set_and_read_behind_sentinels_needs_none(inlined):
    text = "subroutine callee(k)\n!$ n = 2*k\nk = 1\n!$ k = n\nend\nj = 1\ncall callee(j)\nend\n"
    assert inlined(text)[0] == []


def test_values_are_allocated_where_assignment_does_not(inlined):
    codes, text = inlined(VALUES, "-fno-realloc-lhs")
    assert not codes
    assert "source=" in text


def test_a_static_variable_is_not_allocated_twice(inlined):
    assert inlined(VALUES, "-fno-realloc-lhs -fno-automatic")[0] == []
    assert inlined(VALUES, "-fno-automatic")[0] == []


def test_fortran_95_gets_a_jump_and_no_block(inlined):
    plain = EARLY_RETURN.replace("LOCAL", "").replace("USE", "x = x/2")
    codes, text = inlined(plain, "-std=f95")
    assert not codes
    assert "go to" in text
    automatic = EARLY_RETURN.replace("LOCAL", "real :: w(int(x))").replace(
        "USE", "w = 2; x = sum(w)"
    )
    assert inlined(automatic, "-std=f95")[0] == ["inline-build"]


def test_a_pending_buffer_keeps_its_contiguous_copy(inlined):
    text = """
        subroutine callee(buffer, count)
          integer :: buffer(4), count, request, status(6), error
          call mpi_isend(buffer, 4, 7, 0, 1, 0, request, error)
          call mpi_wait(request, status, error)
        end subroutine
        subroutine rows(a)
          integer :: a(4, 4)
          call callee(a(1, :), 4)
          call callee(a(:, 1), 4)
        end subroutine
        """
    codes, after = inlined(text)
    assert codes == ["inline-mismatch"]
    assert "call callee(a(1, :), 4)" in after


def test_subscripts_do_not_run_past_an_extent_of_one(inlined):
    text = """
        subroutine callee(x, n)
          real :: x(n)
          x(n) = 0
        end subroutine
        subroutine old(a, b, n)
          real :: a(1), b(n, 1)
          call callee(a, n)
          call callee(b(1, 1), n)
        end subroutine
        """
    codes, after = inlined(text)
    assert codes == ["inline-mismatch"]
    assert "b(n, 1) = 0" in after


def test_arithmetic_under_a_rounding_mode_is_not_left_to_the_compiler(inlined):
    text = """
        module m
        contains
          real function callee(x)
            real, intent(in) :: x
            callee = 1/x
          end function
        end module
        program main
          use, intrinsic :: ieee_arithmetic
          use m
          call ieee_set_rounding_mode(ieee_down)
          print '(z8)', callee(3.0)
        end program
        """
    assert inlined(text, "")[0] == []


def test_a_template_is_not_copied_with_the_macros_of_its_next_use(tmp_path):
    body = "subroutine NAME(k)\n  integer :: k\n  k = k*GAIN\nend subroutine\n"
    (tmp_path / "body.inc").write_text(body)
    text = """\
        #define NAME callee
        #define GAIN 2
        #include "body.inc"
        #undef NAME
        #undef GAIN
        #define NAME other
        #define GAIN 3
        #include "body.inc"
        program main
          k = 1
          call callee(k)
        end program
        """
    (tmp_path / "main.F90").write_text(dedent(text))
    project = fortflow.Project(tmp_path / "main.F90", cache=False, jobs=1)
    assert [each.code for each in fortflow.inline(project.calls()).refusals] == ["inline-cpp"]
