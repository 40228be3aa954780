! Constants that a compiler rejects, or fails on, where a variable of that value is fine.
module m
  implicit none
contains
  subroutine callee_log(unit, form, x)
    integer, intent(in) :: unit
    character(len=*), intent(in) :: form
    real, intent(in) :: x
    if (unit >= 0 .and. form /= '') write (unit, form) x
  end subroutine
  subroutine callee_try(form)
    character(len=*), intent(in) :: form
    character(len=9) :: text
    integer :: status
    write (text, form, iostat=status) 1
    print *, status == 0
  end subroutine
  real function callee_root(x)
    real, intent(in) :: x
    callee_root = x**0.5
  end function
  subroutine callee_wet(depths)
    integer, intent(in) :: depths(:)
    real :: work(count(depths > 1))
    print *, size(work)
  end subroutine
end module
program p
  use m
  implicit none
  integer, parameter :: levels(3) = [1, 2, 3]
  real, parameter :: cold = -4
  call callee_log(6, '(f4.1)', 1.0)
  call callee_log(-1, '', 2.0)
  call callee_try('(nonsense)')
  if (cold > 0) print *, callee_root(cold)
  call callee_wet(levels)
end program
