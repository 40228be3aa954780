! Subscripts and offsets that a default integer cannot hold.
module m
  implicit none
  integer(8), parameter :: far = 5000000000_8
contains
  subroutine callee_far(x, low)
    integer(8), intent(inout) :: low
    integer, intent(inout) :: x(low:low + 2)
    low = low + 1
    x(low) = 7
  end subroutine
  subroutine callee_corner(x, n)
    integer, intent(in) :: n
    integer(1), intent(inout) :: x(n, n)
    x(n, n) = 9
  end subroutine
  subroutine callee_spread(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(n, n, 2)
    x(n, 1, 2) = 5
    x(1, n, 1) = 6
  end subroutine
  subroutine corner(work, n)
    integer, intent(in) :: n
    integer(1), intent(inout) :: work(*)
    call callee_corner(work, n)
  end subroutine
  subroutine reshaped(n)
    integer, intent(in) :: n
    integer :: grid(n + 1, n + 1)
    grid = 0
    call callee_spread(grid, n)
    print *, grid
  end subroutine
end module
program main
  use m
  implicit none
  integer, allocatable :: a(:)
  integer(1), allocatable :: huge_one(:)
  integer(8) :: k
  integer :: status
  allocate(a(far:far + 2), source=0)
  k = far
  call callee_far(a, k)
  print *, a
  call reshaped(2)
  allocate(huge_one(47000_8**2), stat=status)  ! only one page of it is touched
  if (status /= 0) stop
  huge_one(47000_8**2) = 0
  call corner(huge_one, 47000)
  print *, huge_one(47000_8**2)
end
