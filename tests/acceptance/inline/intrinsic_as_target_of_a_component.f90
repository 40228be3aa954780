! An intrinsic that a component points at stays the intrinsic, where the caller hides it.
module m
  type rule
    procedure(real), pointer, nopass :: f
  end type
contains
  subroutine callee(r)
    type(rule), intent(inout) :: r
    r%f => cos
  end subroutine
end module
program p
  use m
  type(rule) :: r
  integer :: cos
  cos = 2
  call callee(r)
  print *, r%f(0.0), cos
end program
