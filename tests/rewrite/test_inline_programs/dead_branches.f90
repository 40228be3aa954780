module m
  implicit none
contains
  subroutine callee_shape(x)
    integer, intent(inout) :: x(0:)
    if (size(x) == 3) x = [1, 2, 3]
    x(1:) = x(1:) + ubound(x, 1)
  end subroutine
  subroutine callee_sizes(x, n, y, m)
    integer, intent(in) :: n, m, y(m)
    integer, intent(inout) :: x(n)
    integer :: work(n)
    work = 1
    if (n == m) then
      x = x + max(y, work)
      x(1:n) = y(:m)
    end if
  end subroutine
  subroutine callee_hands_on(x)
    integer, intent(inout) :: x(:)
    if (size(x) >= 6) call six(x)
    if (size(x) >= 6) print *, reshape(x, [2, 3]), dot_product(x, [1, 2, 3, 4, 5, 6])
    if (size(x) >= 9) x(9) = 0
  end subroutine
  subroutine six(x)
    integer, intent(inout) :: x(6)
    x = 6
  end subroutine
  subroutine callee_table(t, k)
    integer, intent(in) :: t(:), k
    if (k <= size(t)) print *, t(k)
  end subroutine
  subroutine callee_word(s)
    character(len=*), intent(inout) :: s
    if (len(s) >= 5) s(5:5) = '!'
  end subroutine
end module
program main
  use m
  implicit none
  integer, parameter :: five = 5, table(2) = [8, 9]
  integer :: a(five) = 1, b(3) = 2
  character(len=3) :: short = 'abc'
  call callee_shape(a)
  call callee_shape(b)
  call callee_shape(a(2:3))
  call callee_sizes(a, five, b, 3)
  call callee_sizes(a, 3, b, 3)
  call callee_hands_on(b)
  call callee_table(table, 3)
  call callee_word(short)
  print *, a, b, short
end
