! gfortran saves the stack for a BLOCK's automatic string at a point that an ENTRY jumps past.
module m
  implicit none
contains
  subroutine callee_pad(n)
    integer, intent(in) :: n
    character(n) :: text
    text = 'abc'
    print *, '[' // text // ']'
  end subroutine
  subroutine callee_count(n)
    integer, intent(in) :: n
    integer :: work(n)
    work = n
    print *, sum(work)
  end subroutine
  function callee_stars(n)
    integer, intent(in) :: n
    character(n) :: callee_stars
    callee_stars = '**'
  end function
  subroutine both(n)
    integer :: n
    integer, allocatable :: list(:)
    print *, 'above'
  entry second(n)
    allocate (list(n))
    n = n + 1
    call callee_pad(n)  != inline-unsupported
    call callee_count(n)
    print *, callee_stars(n + 1), size(list)  != inline-unsupported
  end subroutine
end module
program p
  use m
  implicit none
  integer :: n = 4
  call second(n)
  call both(n)
end program
