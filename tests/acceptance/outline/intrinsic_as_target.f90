! An intrinsic that is a pointer's target is no local variable.
module m
  abstract interface
    real function curve(x)
      real, intent(in) :: x
    end function
  end interface
contains
  subroutine choose(f)
    procedure(curve), pointer :: f
    !<
    f => cos
    !>
  end subroutine
end module
program p
  use m
  procedure(curve), pointer :: g
  call choose(g)
  print *, g(0.0)
end program
