! A function behind a binding or a generic may share its name with another module's.
module circles
  type circle
    real :: r = 2
  contains
    procedure :: measure => area
  end type
  interface show
    module procedure put
  end interface
contains
  real function area(c)
    class(circle), intent(in) :: c
    area = c%r**2
  end function
  subroutine put(c)
    type(circle), intent(in) :: c
    print *, c%r
  end subroutine
end module
module squares
  real :: area, put
end module
program p
  use squares
  use circles
  type(circle) :: c
  !<
  print *, c%measure()
  call show(c)
  !>
end program
