! Statement functions that the caller cannot repeat are written out.
module m
  implicit none
  integer :: ticks = 0
contains
  subroutine callee_line(y, a, x)
    real, intent(inout) :: y(:)
    real, intent(in) :: a, x
    real :: line, twice, t
    integer :: cut, k
    line(t) = a*t - x
    twice(k) = line(k*a)*line(k - 1.0)
    cut(x) = x*2.6d0
    do k = 1, size(y)
      y(k) = twice(k + 1)/line(-x) + cut(y(k))/2
    end do
  end subroutine
  subroutine callee_plain(n)
    integer, intent(inout) :: n
    integer :: square, i
    square(i) = i*i
    n = square(square(n - 1))
  end subroutine
  subroutine callee_counts(n)
    integer, intent(inout) :: n
    integer :: scaled, i
    scaled(i) = n*i*i
    n = scaled(tick())
  end subroutine
  integer function tick()
    ticks = ticks + 1
    tick = ticks
  end function
end module
program p
  use m
  implicit none
  real :: y(3), t
  integer :: n(4), i, half, j
  half(j) = j/2
  y = [1, 2, 3]
  t = 4
  call callee_line(y, t - 2, t)
  n = [2, 3, 4, 5]
  !$omp parallel do
  do i = 1, 4
    call callee_plain(n(i))
  end do
  call callee_counts(n(1)) != inline-unsupported
  call callee_inner()
  print *, y, n, ticks
contains
  subroutine callee_inner()
    n(2) = half(n(2))
  end subroutine
end program
