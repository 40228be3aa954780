! In the caller, a compiler sees more of a procedure than the callee let it.
module m
  implicit none
  procedure(), pointer :: hook => null()
contains
  subroutine callee_keep(action)
    procedure() :: action
    hook => action
  end subroutine
  subroutine callee_either(action, n)
    external :: action
    integer, intent(in) :: n
    if (n == 1) call action(n)
    if (n == 2) call action(n, n)
  end subroutine
  subroutine callee_once(action)
    external :: action
    call action(5)
  end subroutine
  subroutine show(n)
    integer, intent(in) :: n
    print *, n
  end subroutine
  subroutine show_all(n)
    integer, intent(in) :: n(:)
    print *, n
  end subroutine
  subroutine outer(again)
    logical, intent(in) :: again
    call callee_back(again) != inline-recursive
  end subroutine
  subroutine callee_back(again)
    logical, intent(in) :: again
    if (again) call outer(.false.)
    print *, 'back'
  end subroutine
end module
recursive subroutine callee_enrol(n)
  use m, only: hook
  implicit none
  integer, intent(in) :: n
  print *, n
  hook => callee_enrol
end subroutine
program p
  use m
  implicit none
  call callee_keep(show_all) != inline-mismatch
  call callee_keep(show)
  call hook(1)
  call callee_either(show, 1) != inline-mismatch
  call callee_once(show)
  call outer(.false.)
  call callee_enrol(2)
  call hook(3)
end program
