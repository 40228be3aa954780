"""What a call or a declaration leaves unsaid: pending buffers, extents of 1, and intents."""

import pytest

from marked_fortran import check


@pytest.mark.parametrize("library", ["", "subroutine mpi_start; end\nsubroutine mpi_wait; end"])
def test_a_later_mpi_call_uses_a_pending_buffer(library):
    check(
        """
        subroutine s(y)
          real :: buffer, plain
          integer :: request, status(6)
          call mpi_send_init(buffer, 1, 0, 0, 0, 0, request, ierror)
          call mpi_send(plain, 1, 0, 0, 0, 0, ierror)
          buffer = 1                           !@ uses buffer: start wait
          plain = 1                            !@ uses plain:
          call mpi_start(request, ierror)      !@ start
          call mpi_wait(request, status, ierror)  !@ wait
          buffer = 2
        end
        """
        + library
    )


def test_a_wrapper_leaves_its_dummy_pending():
    check("""
        subroutine post(x, request)
          integer :: request
          call mpi_irecv(x, 1, 0, 0, 0, 0, request, ierror)
        end
        subroutine outer(x, request)
          integer :: request
          call post(x, request)
        end
        subroutine s(y)
          integer :: request, status(6)
          call outer(buffer, request)             !@ posted
          call mpi_wait(request, status, ierror)  !@ wait
          y = buffer                              !@ defs buffer: posted wait entry
        end
    """)


def test_a_dummy_of_extent_one_is_never_overwritten_whole():
    check("""
        subroutine s(x, y, z)  !@ must: y z
          real :: x(1), y(2)
          x = 0
          y = 0
          z = x(2)
        end
    """)


def test_callers_believe_an_input_that_goes_to_a_missing_routine():
    text = """
        subroutine s(x, y)  !@ writes: {}
          real, intent(in) :: x
          call unknown(x, y)
        end
    """
    check(text.format("y"))
    check(text.format("x y"), distrust_intent=True)


def test_the_path_to_a_write_does_not_take_the_name_for_a_missing_modules():
    check("""
        module m
          real, private :: hidden
          real, pointer :: p
        contains
          subroutine move
            p = 0
          end subroutine
          subroutine set
            hidden = 1  !@ write
          end subroutine
        end module
        subroutine s  !@ path hidden: call write
          use m
          use absent
          call move
          call set    !@ call
        end
    """)
