module m
  implicit none
contains
  subroutine callee_outer(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(n)
    integer :: t
    t = callee_factorial(n)
    call callee_inner(x(2:), n - 1)
    x(1) = t
  end subroutine
  subroutine callee_inner(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(0:n - 1)
    integer :: t(n)
    t = x(n - 1:0:-1)
    if (n > 5) return
    x = t + 1
  end subroutine
  recursive integer function callee_factorial(n) result(r)
    integer, intent(in) :: n
    r = 1
    if (n > 1) r = n*callee_factorial(n - 1) != inline-recursive
  end function
end module
program main
  use m, only: callee_outer
  integer :: a(5) = [1, 2, 3, 4, 5], t = 4
  call callee_outer(a(2), t)
  print *, a
end
