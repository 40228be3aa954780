! Defined operators and assignments are calls like any other.
module m
  implicit none
  type pair
    integer :: a, b
  contains
    procedure :: callee_less
    generic :: operator(<) => callee_less
  end type
  interface operator(+)
    module procedure callee_add
  end interface
  interface operator(.size.)
    module procedure callee_size
  end interface
  interface assignment(=)
    module procedure callee_swapped, callee_fill
  end interface
contains
  logical function callee_less(x, y)
    class(pair), intent(in) :: x, y
    callee_less = x%a < y%a .or. x%b < y%b
  end function
  function callee_add(x, n) result(z)
    type(pair), intent(in) :: x
    integer, intent(in) :: n
    type(pair) :: z
    z%a = x%a + n
    z%b = x%b - n
  end function
  elemental integer function callee_size(x)
    type(pair), intent(in) :: x
    callee_size = x%a - x%b
  end function
  subroutine callee_swapped(x, both)
    type(pair), intent(inout) :: x
    logical, intent(in) :: both
    if (both) x%a = x%b
    x%b = 0
  end subroutine
  elemental subroutine callee_fill(x, n)
    type(pair), intent(inout) :: x
    integer, intent(in) :: n
    x%a = n + 1
    x%b = n
  end subroutine
end module
program p
  use m
  implicit none
  type(pair) :: u, v(2)
  class(pair), allocatable :: w
  u = 3
  u = u%a != inline-implied-call
  u = 4
  v = [7, 8]
  v = v(1)%a + 1
  print *, u, v
  if (u < v(1) .and. .not. v(2) < u) u = u%b > 0
  print *, 2*.size. u, .size. (u + 2*5), (u + 1) + 2
  print *, .size. v
  print *, u + 1 + 2 != inline-implied-call
  allocate(w, source=u)
  print *, w < u != inline-dispatch
end program
