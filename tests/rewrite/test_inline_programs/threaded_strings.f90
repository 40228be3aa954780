! gfortran crashes on a substring of a shared string whose length is deferred.
module m
  implicit none
contains
  subroutine callee_count(text)
    character(*), intent(in) :: text
    integer :: i, total
    total = 0
    !$omp parallel do reduction(+: total)
    do i = 1, 3
      total = total + iachar(text(i:i))
    end do
    print *, total
  end subroutine
end module
program p
  use m
  implicit none
  character(2) :: fixed = 'ab'
  character(:), allocatable :: growing
  integer :: times = 2
  growing = 'wxyz'
  call callee_count(fixed // 'cd')
  call callee_count(repeat(fixed, times))
  call callee_count(growing)  != inline-mismatch
end program
