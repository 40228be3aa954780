! expect: inlined
! Both uses convert their value, and the caller's SAVE sends the copy's locals into a BLOCK.
program p
  implicit none
  integer :: k
  save
  k = 3
  call callee(k)
  print *, k
contains
  subroutine callee(n)
    integer :: n, half, m
    half(m) = 0.5*m + n
    n = half(7) + 1
    n = half(n)
  end subroutine
end program
