program heat
  use physics, only: flux
  implicit none
  integer, parameter :: n = 8
  real :: t(n), f(0:n)
  integer :: i

  t = 0.0
  t(4) = 16.0
  f = 0.0
  do i = 1, n - 1
    f(i) = flux(t(i), t(i + 1), 0.25)
  end do
  do i = 1, n
    t(i) = t(i) + f(i - 1) - f(i)
  end do
  print '(8f5.1)', t
end program heat
