! The caller's defined output must not take a function's value in an implied DO.
! expect: either
module plain
  type date
    integer :: day
  end type
contains
  subroutine callee(n)
    if (n > 0) print *, (date(i), i = 1, n)
  end subroutine
end module
module pretty
  use plain
  interface write(formatted)
    module procedure put
  end interface
contains
  subroutine put(d, unit, iotype, v, iostat, iomsg)
    class(date), intent(in) :: d
    integer, intent(in) :: unit, v(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(a,i2)', iostat=iostat) 'day', d%day
  end subroutine
end module
program p
  use pretty
  call callee(2)
end program
