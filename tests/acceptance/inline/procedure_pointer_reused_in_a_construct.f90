! gfortran rejects `f => g` after `call f` in one ASSOCIATE, so that call must stay.
! expect: either
module m
  implicit none
contains
  subroutine callee(action, k)
    procedure(show), pointer :: action
    integer, intent(in) :: k
    call action(k)
    nullify (action)
  end subroutine
  subroutine show(k)
    integer, intent(in) :: k
    print *, k
  end subroutine
end module
program p
  use m
  procedure(show), pointer :: f
  f => show
  call callee(f, 1)
  f => show
  associate (j => 2)
    call callee(f, j)
  end associate
  print *, associated(f)
end program
