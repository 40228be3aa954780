! An intrinsic crashes on an unallocated stand-in, so an absent argument is left out.
module m
  implicit none
contains
  subroutine callee_asks(grid, along, keep, limit)
    integer, intent(in) :: grid(0:, :)
    integer, intent(in), optional :: along, limit
    logical, intent(in), optional :: keep(:)
    print *, size(grid, along), findloc(grid(:, 2), 5, 1, mask=keep), sum(mask=keep, array=grid(:, 1))
    print *, cshift(grid, 1, along), max(1, 2, limit, grid(1, 1))
  end subroutine
  subroutine callee_gap(grid, fill, back)
    integer, intent(in) :: grid(:, :)
    integer, intent(in), optional :: fill
    logical, intent(in), optional :: back
    print *, eoshift(grid, 1, fill, 2), index('abab', 'b', back, 8)
  end subroutine
  subroutine callee_ninth(status)
    integer, intent(out), optional :: status
    character(len=8) :: text
    call get_command_argument(9, text, status=status)
    print *, text
  end subroutine
end module
program p
  use m
  implicit none
  integer :: a(2, 2)
  a = reshape([3, 4, 5, 6], [2, 2])
  call callee_asks(a)
  call callee_asks(a, 2, a(1, :) > 3, 8)
  call callee_gap(a)
  call callee_gap(a, 7, .true.)
  call callee_ninth()
end program
