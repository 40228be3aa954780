! A USE may rename an intrinsic, in the callee or in the caller. A typed result may be a procedure.
module names
  intrinsic :: abs, sqrt
end module
module m
contains
  subroutine callee_root(x)
    use names, only: root => sqrt, sqrt => abs
    x = root(x) + sqrt(-x)
  end subroutine
  subroutine callee_size(x)
    x = abs(x) + 1
  end subroutine
  function callee_pick()
    pointer :: callee_pick
    external :: callee_pick
    real :: callee_pick
    real, external :: half
    callee_pick => half
  end function
end module
function half(x)
  half = x/2
end function
program p
  use m
  use names, only: abs => sqrt
  procedure(real), pointer :: chosen
  x = 9
  call callee_root(x)
  call callee_size(x)
  chosen => callee_pick() != inline-unsupported
  print *, x, abs(4.0), chosen(3.0)
end program
