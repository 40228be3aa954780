! A variable that a clause lists under one name must not be listed again under another.
module settings
  implicit none
  integer :: level = 3
end module
subroutine callee_add(k)
  use settings, only: level
  integer, intent(inout) :: k
  k = k + level
end subroutine
program main
  use settings, only: depth => level
  implicit none
  integer :: total
  total = 0
  !$omp parallel default(none) shared(depth) reduction(max: total)
  total = depth
  call callee_add(total)
  !$omp end parallel
  print *, total
end
