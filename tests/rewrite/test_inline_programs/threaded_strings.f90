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
  subroutine callee_maybe(wanted, text)
    logical, intent(in) :: wanted
    character(*), intent(in), optional :: text
    integer :: i, total
    total = 0
    if (wanted) then
      !$omp parallel do reduction(+: total)
      do i = 1, 3
        total = total + iachar(text(3:3))
      end do
    end if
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
  call callee_maybe(times > 5)  != inline-mismatch
end program
