! select: missing-intent
module intents
  implicit none
  real, pointer :: kept
contains
  subroutine dummies(read, settled, copy, unknown, aimed, callback, f, inside, signal)
    real :: read != missing-intent
    real, intent(in) :: settled
    real, value :: copy
    real :: unknown, f
    real, target :: aimed
    real :: inside != missing-intent
    real, volatile :: signal
    external :: callback, elsewhere
    call elsewhere(unknown)
    call callback()
    kept => aimed
    print *, read, settled, copy, f(1.0), signal
    call inner()
  contains
    subroutine inner()
      inside = 1
    end subroutine inner
  end subroutine dummies
  subroutine placeholder(field, n)
    integer :: n
    real :: field(n)
  end subroutine placeholder
  subroutine hidden(relayed)
    real :: relayed
    real :: other(1)
    call placeholder(other, 1)
    call dummies(0.0, 0.0, 0.0, relayed, other(1), hidden_too, sine, other(1), other(1))
  end subroutine hidden
  subroutine hidden_too()
  end subroutine hidden_too
  real function sine(x)
    real, intent(in) :: x
    sine = sin(x)
  end function sine
end module intents
subroutine undeclared(callback, n) != missing-intent
  call callback(n + 1)
end subroutine undeclared
