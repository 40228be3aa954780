! In a pure MODULE PROCEDURE body, dummies keep the intents that the interface gives them.
module m
  implicit none
  interface
    pure module subroutine step(n, x, y)
      integer, intent(in) :: n
      real, intent(inout) :: x(n)
      real, allocatable, intent(out) :: y(:)
    end subroutine
  end interface
end module
submodule(m) body
contains
  module procedure step
    integer :: i
    !<
    do i = 1, n
      x(i) = x(i) + i
    end do
    y = 2*x
    !>
  end procedure
end submodule
program p
  use m
  real :: x(2) = 1
  real, allocatable :: y(:)
  call step(2, x, y)
  print *, x, y
end program
