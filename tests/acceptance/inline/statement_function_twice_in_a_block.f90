! expect: inlined
! Both uses convert their value, and the threads need the copy's locals in a BLOCK.
program p
  implicit none
  integer :: k(4), i
  k = [3, 5, 8, 13]
  !$omp parallel do
  do i = 1, 4
    call callee(k(i))
  end do
  print *, k
contains
  subroutine callee(n)
    integer :: n, half, m
    half(m) = 0.5*m + n
    n = half(7) + 1
    n = half(n)
  end subroutine
end program
